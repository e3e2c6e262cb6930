// The ways into the parser: files, text in memory, and single types and attributes.
#include "ir/text/parser.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void start(OxParser *p, OxContext *ctx, const char *text, size_t size) {
  *p = (OxParser){.last_end = text, .text = text, .end = text + size, .released = text, .ctx = ctx};
  p->worker = ox_worker(ctx);
  p->errors_before = p->worker->errors;
  p->arena = ox_arena_create(ctx);
  size_t pages = size / 16 / OX_LOCATION_PAGE + 1;
  p->shared = (OxParserShare){p->arena, ox_map_create(p->arena), ox_map_create(p->arena),
                              OX_NEW(p->arena, OxAttr **, pages), pages * OX_LOCATION_PAGE};
  p->cur = ox_skip_blank(text);
}

void ox_parser_start(OxParser *p, OxContext *ctx, OxSource *source, size_t index) {
  start(p, ctx, source->text, source->size);
  p->cur = ox_skip_blank(source->text + source->skipped);
  p->source = source;
  p->source_index = index;
  size_t spellings = source->size > 1 << 16 ? 4096 : 128, lines = spellings * 2;
  p->spellings = OX_NEW(p->arena, OxSpelling, spellings);
  p->spelling_mask = spellings - 2;
  p->lines = OX_NEW(p->arena, OxLineEntry, lines);
  p->line_mask = lines - 1;
  p->line_budget = (1 << 20) + source->size / 8;
}

void ox_parser_end(OxParser *p) {
  ox_free(p->ctx, p->scopes.named);
  ox_arena_destroy(p->arena);
}

void ox_release_text(const OxParser *p, const char *end) {
  // Touching one page may bring back some megabytes around it, so each call reaches that far back.
  enum { PAGE = 64 << 10, REACH = 4 << 20 }; // multiples of the real size of a page
  size_t to = (size_t)(end - p->text) / PAGE * PAGE, size = OX_MIN(to, (size_t)REACH);
  if (p->source->mapped_size && size)
    madvise((void *)(p->text + to - size), size, MADV_DONTNEED);
}

// ---- Modules ----

typedef struct Input {
  OxContext *ctx;
  const char *name, *text; // without text, `name` is a file to read
  size_t size;
  unsigned first_line;
  OxOp *module;
} Input;

// Says what to do with a file that is plainly something else.
static bool check_format(OxParser *p) {
  static const char utf16[] = "this file is UTF-16; save it as UTF-8";
  static const char llvm[] =
      "this is LLVM IR, not .oxir; convert it with ox-translate --import-llvm";
  static const struct {
    const char *start, *advice;
  } formats[] = {
      {"\xff\xfe", utf16},
      {"\xfe\xff", utf16},
      {"ML\xefR", "this is MLIR bytecode; turn it into text with mlir-opt"},
      {"BC\xc0\xde", "this is LLVM bitcode; convert it with ox-translate --import-llvm"},
      {";", llvm},
      {"define ", llvm},
      {"declare ", llvm},
      {"target ", llvm},
      {"source_filename", llvm},
      {".version", "this is PTX, not .oxir"},
      {"\177ELF", "this is a compiled binary, not .oxir"},
  };
  const char *advice = p->end - p->text >= 2 && (!p->text[0] || !p->text[1]) ? utf16 : NULL;
  for (size_t i = 0; i < OX_COUNT(formats); i++)
    if (strncmp(p->cur, formats[i].start, strlen(formats[i].start)) == 0)
      advice = formats[i].advice;
  return !advice || ox_parse_error(p, "%s", advice);
}

static OxOp *top_level(OxParser *p) {
  OxOp *module = ox_module_create(p->ctx, ox_parser_loc(p));
  OxBlock *body = ox_op_body(module);
  OxScopeMark mark;
  bool ok = check_format(p) && ox_scope_open(p, true, &mark);
  while (ok && (ox_parse_symbols(p, body), p->cur != p->end)) {
    if (strncmp(p->cur, "{-#", 3) == 0)
      ok = ox_parse_error(p, "resources and other file metadata are not supported");
    else
      ok = *p->cur == '#' || *p->cur == '!' ? ox_parse_alias_definition(p) : ox_parse_op(p, body);
  }
  if (!ok || !ox_scope_close(p, &mark) || !ox_resolve_locations(p) || ox_failed(p))
    return NULL;
  OxOp *only = body->first;
  if (only != body->last || !ox_op_is(only, "builtin.module"))
    return module;
  ox_op_detach(only);
  ox_op_erase(module);
  return only;
}

// Maps a large regular file, with a page of zeros after it.
static void map_file(OxSource *source, const char *path) {
  struct stat status;
  if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size <= 1 << 20)
    return;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  size_t size = (size_t)status.st_size, total = size + (size_t)sysconf(_SC_PAGESIZE) * 2;
  char *text =
      fd < 0 ? MAP_FAILED : mmap(NULL, total, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (text != MAP_FAILED && mmap(text, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == text)
    *source = (OxSource){source->name, text, size, total, .first_line = 1};
  else if (text != MAP_FAILED)
    munmap(text, total);
  if (fd >= 0)
    close(fd);
}

static bool load(const Input *in, OxSource *source) {
  if (!in->text && in->ctx->maps_files)
    map_file(source, in->name);
  if (OX_MAX(in->size, source->size) > OX_MAX_FILE_SIZE)
    return ox_error(in->ctx, OX_UNKNOWN_LOC, "'%s' is larger than the limit of 2 GiB", in->name);
  if (source->text)
    return true;
  OxBuffer file = {.ctx = in->ctx};
  if (!in->text && !ox_read_file(&file, in->name))
    return ox_buffer_free(&file), false;
  source->size = in->text ? in->size : file.size;
  // A buffer has room to spare, which is not worth keeping for a small file.
  bool copies = file.size < 1 << 20;
  char *text = copies ? memcpy(ox_alloc(in->ctx, source->size + OX_TEXT_PADDING),
                               in->text ? in->text : file.data, source->size)
                      : ox_room(&file, OX_TEXT_PADDING) - file.size;
  memset(text + source->size, 0, OX_TEXT_PADDING);
  source->text = text;
  if (copies)
    ox_buffer_free(&file);
  return true;
}

static bool parse_input(void *data) {
  Input *in = data;
  size_t index;
  bool standard = !in->text && strcmp(in->name, "-") == 0;
  OxSource *source = ox_source_add(in->ctx, standard ? "<stdin>" : in->name, &index);
  if (!load(in, source))
    return false;
  source->first_line = in->first_line;
  source->skipped = ox_bom_size(source->text);
  for (size_t errors = ox_worker(in->ctx)->errors;; ox_worker(in->ctx)->errors = errors) {
    OxParser p;
    if (!in->ctx->parallel)
      in->ctx->parsed_from = in->ctx->node_count + 1;
    ox_parser_start(&p, in->ctx, source, index);
    in->module = top_level(&p);
    ox_parser_end(&p);
    if (!in->ctx->must_reparse)
      break;
    in->ctx->must_reparse = false;
    ox_forget_type_names(in->ctx);
  }
  if (source->mapped_size)
    madvise((void *)source->text, source->size, MADV_DONTNEED);
  in->module ? ox_source_own(in->ctx, in->module, source) : ox_source_spend(in->ctx, source);
  return true;
}

static OxOp *parse(Input in) {
  ox_protect(in.ctx, parse_input, &in);
  if (!in.ctx->parallel)
    in.ctx->parsed_from = 0;
  ox_worker(in.ctx)->loc = OX_UNKNOWN_LOC;
  return in.module;
}

OxOp *ox_parse_fragment(OxContext *ctx, const char *name, unsigned first_line, const char *text,
                        size_t size) {
  return parse(
      (Input){ctx, name ? name : "<text>", text ? text : "", text ? size : 0, first_line, 0});
}

OxOp *ox_parse_text(OxContext *ctx, const char *name, const char *text, size_t size) {
  return ox_parse_fragment(ctx, name, 1, text, size);
}

OxOp *ox_parse_file(OxContext *ctx, const char *path) {
  return parse((Input){.ctx = ctx, .name = path ? path : "", .first_line = 1});
}

// ---- Single types and attributes ----

typedef struct Snippet {
  OxContext *ctx;
  const char *text;
  const OxSlot *slot;
  bool is_type;
  OxAttr *result;
} Snippet;

static bool parse_snippet(void *data) {
  Snippet *s = data;
  size_t size = strlen(s->text);
  char *text = memset(ox_alloc(s->ctx, size + OX_TEXT_PADDING), 0, size + OX_TEXT_PADDING);
  OxParser p;
  start(&p, s->ctx, memcpy(text, s->text, size), size);
  OxAttr *result = s->slot      ? ox_parse_slot(&p, s->slot)
                   : s->is_type ? OX_NODE(ox_parse_type(&p))
                                : ox_parse_attr(&p);
  s->result = result && (p.cur == p.end || ox_expected(&p, "the end of the text")) ? result : NULL;
  ox_arena_destroy(p.arena);
  ox_free(s->ctx, text);
  return true;
}

static OxAttr *from_text(Snippet s) {
  if (!s.text)
    return ox_refuse(s.ctx, "the text to parse is NULL");
  ox_protect_step(s.ctx, parse_snippet, &s);
  return s.result;
}

OxType *ox_type_from_text(OxContext *ctx, const char *text) {
  return (OxType *)from_text((Snippet){ctx, text, .is_type = true});
}

OxAttr *ox_attr_from_text(OxContext *ctx, const char *text) {
  return from_text((Snippet){.ctx = ctx, .text = text});
}

OxAttr *ox_slot_from_text(OxContext *ctx, const OxSlot *slot, const char *text) {
  return from_text((Snippet){.ctx = ctx, .text = text, .slot = slot});
}
