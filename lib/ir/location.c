// Locations. A place in parsed text is an offset; its line and column are worked out on demand.
#include "ir/internal.h"

#include <sys/mman.h>

OxSource *ox_source_add(OxContext *ctx, const char *name, size_t *index) {
  ox_lock(ctx);
  OxSource *source = OX_NEW(ctx->arena, OxSource, 1);
  *source = (OxSource){.name = ox_arena_string(ctx->arena, name, strlen(name)), .first_line = 1};
  *index = ctx->sources.count;
  OX_PUSH(ctx->arena, ctx->sources, source);
  ox_unlock(ctx);
  return source;
}

static size_t scan_lines(const OxSource *source, uint32_t *starts) {
  size_t count = 0;
  if (!source->text) {
    const uint8_t *size = source->line_sizes;
    for (uint32_t at = 0; starts && count < source->line_count; starts[count++] = at)
      do
        at += *size;
      while (*size++ == UINT8_MAX);
    return source->line_count;
  }
  const char *end = source->text + source->size;
  for (const char *at = source->text; at; at = memchr(at, '\n', (size_t)(end - at))) {
    at += count ? 1 : source->skipped;
    if (starts)
      starts[count] = (uint32_t)(at - source->text);
    count++;
  }
  return count;
}

static bool index_lines(OxContext *ctx, OxSource *source) {
  if (!source->line_starts && (source->text || source->line_sizes)) {
    source->line_count = scan_lines(source, NULL);
    if ((source->line_starts = ox_try_alloc(ctx, source->line_count * sizeof(uint32_t))))
      scan_lines(source, source->line_starts);
  }
  return source->line_starts;
}

static const OxSource *with_lines(OxContext *ctx, size_t index) {
  ox_lock(ctx);
  bool found = index < ctx->sources.count && index_lines(ctx, ctx->sources.items[index]);
  const OxSource *source = found ? ctx->sources.items[index] : NULL;
  ox_unlock(ctx);
  return source;
}

// ---- Letting go of text ----
//
// Ops may outlive the module that they were parsed in, so a source always keeps the sizes of its
// lines, at about a byte each. Its text serves only to quote a line, and is kept for a while.

static size_t write_line_sizes(const OxSource *source, uint8_t *sizes) {
  size_t count = 0;
  for (size_t i = 0; i < source->line_count; i++) {
    size_t size = source->line_starts[i] - (i ? source->line_starts[i - 1] : 0),
           full = size / UINT8_MAX;
    if (sizes)
      memset(sizes + count, UINT8_MAX, full), sizes[count + full] = (uint8_t)(size % UINT8_MAX);
    count += full + 1;
  }
  return count;
}

static void drop_text(OxContext *ctx, OxSource *source) {
  if (!index_lines(ctx, source) ||
      !(source->line_sizes = ox_try_alloc(ctx, write_line_sizes(source, NULL))))
    return;
  write_line_sizes(source, source->line_sizes);
  ox_free(ctx, source->line_starts);
  if (source->mapped_size)
    munmap((void *)source->text, source->mapped_size);
  else
    ox_free(ctx, (void *)source->text);
  source->text = NULL;
  source->line_starts = NULL;
  source->mapped_size = 0;
}

void ox_source_spend(OxContext *ctx, OxSource *source) {
  enum { MOST_SPENT = 4 << 20 };
  if (!source || !source->text)
    return;
  *(ctx->first_spent ? &ctx->last_spent->next_spent : &ctx->first_spent) = source;
  ctx->last_spent = source;
  ctx->spent_size += source->size + OX_TEXT_PADDING;
  for (OxSource *old; ctx->spent_size > MOST_SPENT && (old = ctx->first_spent) != source;) {
    ctx->first_spent = old->next_spent;
    ctx->spent_size -= old->size + OX_TEXT_PADDING;
    drop_text(ctx, old);
  }
}

void ox_source_own(OxContext *ctx, const void *owner, OxSource *source) {
  OxSource *old = ox_map_get(ctx->source_owners, owner);
  if (old || source)
    ox_map_set(ctx->source_owners, owner, source);
  ox_source_spend(ctx, old);
}

// ---- Places ----

// The source of a place in parsed text, and the index of the place's line.
static const OxSource *find_line(OxContext *ctx, OxLoc loc, size_t *line) {
  const OxSource *source = with_lines(ctx, loc >> 32);
  if (!source)
    return NULL;
  size_t low = 0;
  for (size_t high = source->line_count; high - low > 1;) {
    size_t middle = (low + high) / 2;
    *(source->line_starts[middle] <= (uint32_t)loc >> 1 ? &low : &high) = middle;
  }
  *line = low;
  return source;
}

typedef struct Addition {
  OxContext *ctx;
  const char *file, *text;
  size_t size, index;
} Addition;

static bool add_source(void *data) {
  Addition *a = data;
  char *text = memcpy(ox_alloc(a->ctx, a->size + 1), a->text, a->size);
  text[a->size] = 0;
  OxSource *source = ox_source_add(a->ctx, a->file, &a->index);
  *source = (OxSource){source->name,   text, a->size, .first_line = 1, .skipped = ox_bom_size(text),
                       .foreign = true};
  ox_source_own(a->ctx, ox_string_attr(a->ctx, a->file), source);
  return true;
}

OxLoc ox_context_add_source(OxContext *ctx, const char *file, const char *text, size_t size) {
  if (!file || !text || size > OX_MAX_FILE_SIZE)
    return ox_error(ctx, OX_UNKNOWN_LOC, "a source needs a name, and text of at most 2 GiB");
  Addition addition = {ctx, file, text, size};
  return ox_protect(ctx, add_source, &addition) ? ox_source_loc(addition.index, 0) : OX_UNKNOWN_LOC;
}

OxLoc ox_loc_advance(OxLoc loc, size_t bytes) { return loc & 1 ? loc + 2 * bytes : loc; }

// The frontend's source that an explicit location lies in.
static const OxSource *find_foreign(OxContext *ctx, OxLoc loc, size_t *line, size_t *offset) {
  const char *file;
  unsigned number, column;
  if (!ox_loc_position(ctx, loc, &file, &number, &column))
    return NULL;
  size_t index = ctx->sources.count;
  while (index-- && !(ctx->sources.items[index]->foreign &&
                      strcmp(ctx->sources.items[index]->name, file) == 0))
    continue;
  const OxSource *source = with_lines(ctx, index);
  *line = (size_t)number - 1;
  *offset = column ? column - 1 : 0;
  return source && *line < source->line_count ? source : NULL;
}

const char *ox_source_line(OxContext *ctx, OxLoc loc, size_t *size, size_t *offset) {
  size_t line;
  const OxSource *source =
      loc & 1 ? find_line(ctx, loc, &line) : find_foreign(ctx, loc, &line, offset);
  if (!source || !source->text)
    return NULL;
  size_t start = source->line_starts[line];
  size_t end = line + 1 < source->line_count ? source->line_starts[line + 1] - 1 : source->size;
  *size = end - start - (end > start && source->text[end - 1] == '\r');
  *offset = loc & 1 ? ((uint32_t)loc >> 1) - start : OX_MIN(*offset, *size);
  return source->text + start;
}

bool ox_loc_position(OxContext *ctx, OxLoc loc, const char **file, unsigned *line,
                     unsigned *column) {
  if (loc & 1) {
    size_t index;
    const OxSource *source = find_line(ctx, loc, &index);
    if (!source)
      return false;
    *file = source->name;
    *line = source->first_line + (unsigned)index;
    *column = ((uint32_t)loc >> 1) - source->line_starts[index] + 1;
    return true;
  }
  const OxAttr *attr = loc ? ((const OxAttr *)(uintptr_t)loc)->type : NULL;
  if (!attr)
    return false;
  const uint32_t *range = attr->data;
  *file = attr->parts[0]->data;
  *line = range[0];
  *column = range[1];
  return true;
}

OxLoc ox_attr_loc(OxAttr *attr) {
  return ox_attr_class(attr) > OX_LOC_UNKNOWN ? (OxLoc)(uintptr_t)attr : OX_UNKNOWN_LOC;
}

OxAttr *ox_file_loc_attr(OxContext *ctx, OxAttr *file, const uint32_t range[4]) {
  OxNodeKey key = ox_file_loc_key(&file, range);
  return file ? ox_intern(ctx, &key) : NULL;
}

OxLoc ox_loc_file(OxContext *ctx, const char *file, unsigned line, unsigned column) {
  uint32_t range[4] = {line, column, line, column};
  return ox_attr_loc(ox_file_loc_attr(ctx, ox_string_attr(ctx, file), range));
}

OxAttr *ox_loc_attr(OxContext *ctx, OxLoc loc) {
  const char *file;
  unsigned line, column;
  if (loc & 1)
    loc = ox_loc_position(ctx, loc, &file, &line, &column) ? ox_loc_file(ctx, file, line, column)
                                                           : OX_UNKNOWN_LOC;
  return loc ? (OxAttr *)(uintptr_t)loc : ox_intern(ctx, &(OxNodeKey){.cls = OX_LOC_UNKNOWN});
}

static OxLoc pair(OxContext *ctx, OxClass cls, OxAttr *first, OxLoc second) {
  OxAttr *parts[] = {first, ox_loc_attr(ctx, second)};
  if (!parts[0] || !parts[1])
    return OX_UNKNOWN_LOC;
  return ox_attr_loc(ox_intern(ctx, &(OxNodeKey){.cls = cls, .parts = parts, .count = 2}));
}

OxLoc ox_loc_named(OxContext *ctx, const char *name, OxLoc child) {
  return pair(ctx, OX_LOC_NAMED, ox_string_attr(ctx, name), child);
}

OxLoc ox_loc_call_site(OxContext *ctx, OxLoc callee, OxLoc caller) {
  return pair(ctx, OX_LOC_CALL_SITE, ox_loc_attr(ctx, callee), caller);
}

OxLoc ox_loc_fused(OxContext *ctx, const OxLoc *locs, size_t count, OxAttr *metadata) {
  OxAttr **parts = ox_alloc(ctx, (count + 1) * sizeof *parts);
  if (!parts)
    return OX_UNKNOWN_LOC;
  parts[0] = metadata;
  bool ok = true;
  for (size_t i = 0; i < count; i++)
    ok &= (parts[i + 1] = ox_loc_attr(ctx, locs[i])) != NULL;
  OxNodeKey key = {.cls = OX_LOC_FUSED, .parts = parts, .count = count + 1};
  OxAttr *fused = ok ? ox_intern(ctx, &key) : NULL;
  ox_free(ctx, parts);
  return ox_attr_loc(fused);
}
