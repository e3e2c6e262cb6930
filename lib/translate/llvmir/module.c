// The writer's entry point: it writes the module's ops in parallel, then joins the pieces and
// gives each mark its number or name.
#include "ir/output.h"
#include "writer.h"

/// The text of one op of the module, in its writer's buffer.
typedef struct Piece {
  OxOp *op;
  const Writer *writer;
  size_t start, end;
} Piece;

/// What has been marked of one kind, in the order that it was met.
typedef OX_VEC(struct Marked {
  const OxAttr *attr;
  Mark mark;
  OxOp *op;
}) MarkedList;

// The bytes of text that make a batch.
enum { MUCH = 1 << 18 };

typedef struct Job {
  Module module;
  OxArena *arena;
  OxBuffer *out;
  OxOutput *file;
  OxBuffer batch; // the resolved text of some pieces
  OxBuffer spare; // takes turns with the joiner's
  size_t structs_done;
  Writer **writers; // one for each thread, made when it is first needed
  OX_VEC(Piece) pieces;
  Writer *joiner;
  MarkedList nodes, groups, structs, declarations;
  OX_VEC(uint32_t) numbers; // by an attribute's id: 1 more than its node's number, or 0
  size_t nodes_done;
  OX_VEC(size_t) late; // nodes that were passed over as stubs, and have since been defined
  bool has_debug_info;
} Job;

static Writer *create_writer(const Job *job) {
  OxContext *ctx = ox_op_context(job->module.op);
  OxArena *arena = ox_arena_create(ctx);
  Writer *w = OX_NEW(arena, Writer, 1);
  *w = (Writer){.ctx = ctx, .module = &job->module, .out = {.ctx = ctx}, .arena = arena};
  w->cache = (Cache){.entries = OX_NEW(arena, CacheEntry, 64), .mask = 63};
  w->op = job->module.op;
  w->nvvm = job->module.options.dialect != OX_LLVMIR_LLVM;
  w->typed = job->module.options.dialect == OX_LLVMIR_NVVM_TYPED;
  w->bf16_is_i16 = w->typed || job->module.bf16_is_i16;
  return w;
}

static void destroy_writer(Writer *w) {
  if (!w)
    return;
  ox_buffer_free(&w->out);
  ox_arena_destroy(w->scratch);
  ox_arena_destroy(w->arena);
}

static bool write_piece(void *data, size_t index, unsigned worker) {
  Job *job = data;
  Writer *w = job->writers[worker] ? job->writers[worker] : create_writer(job);
  job->writers[worker] = w;
  Piece *piece = &job->pieces.items[index];
  w->op = piece->op;
  w->failed = false;
  w->subprogram = w->declared = NULL;
  if (ox_op_body(piece->op)) {
    ox_arena_destroy(w->scratch);
    w->scratch = NULL;
    w->scratch = ox_arena_create(w->ctx);
  }
  piece->writer = w;
  piece->start = w->out.size;
  if (ox_llvm_op(piece->op) == OX_LLVM_FUNC)
    ox_ll_function(w, piece->op);
  else
    ox_ll_global(w, piece->op);
  piece->end = w->out.size;
  return !w->failed;
}

// ---- Joining ----

enum { ROLE_MARK = ROLE_FREE, ROLE_NAME = ROLE_MARK + MARK_DECLARE + 1, ROLE_CLASH, ROLE_CYCLE };

// Two structs may have one name, and so the later ones get a number after it.
static Text name_struct(Writer *w, OxType *type) {
  const OxAttr *wanted = ox_llvm_struct_name(type);
  const OxAttr *name = wanted = ox_attr_size(wanted) ? wanted : ox_string_attr(w->ctx, "struct");
  size_t start = w->out.size;
  while (cached(w, name, ROLE_NAME)) {
    ox_put(&w->out, ox_attr_bytes(wanted), ox_attr_size(wanted));
    PUT_FORMAT(w, ".%zu", cached(w, wanted, ROLE_NAME)->number++);
    name = ox_ll_take(w, start);
  }
  ox_ll_cache_add(w, name, ROLE_NAME);
  ox_ll_name(w, '%', name);
  return ox_ll_cut(w, start);
}

// An intrinsic may be named without its types, and so be called with several. It is then not
// declared, and LLVM works out the declarations.
static void note_declaration(Writer *w, const OxAttr *name) {
  CacheEntry *entry = cached(w, name, ROLE_CLASH);
  (entry ? entry : ox_ll_cache_add(w, name, ROLE_CLASH))->number++;
}

static uint32_t meet_node(Job *job, Mark mark, const OxAttr *attr) {
  Writer *w = job->joiner;
  const OxAttr *id = mark == MARK_NODE ? ox_ll_recursion_id(attr) : NULL;
  const CacheEntry *cycle = id ? cached(w, id, ROLE_CYCLE) : NULL;
  size_t number = cycle ? cycle->number : job->nodes.count;
  if (id && !cycle)
    ox_ll_cache_add(w, id, ROLE_CYCLE)->number = number;
  if (!cycle) {
    OX_PUSH(job->arena, job->nodes, (struct Marked){attr, mark, w->op});
  } else if (ox_ll_is_stub(job->nodes.items[number].attr) && !ox_ll_is_stub(attr)) {
    // All debug nodes with one `recId` are one node, and the first that is no stub defines it.
    job->nodes.items[number].attr = attr;
    if (number < job->nodes_done)
      OX_PUSH(job->arena, job->late, number);
  }
  return (uint32_t)number;
}

static uint32_t number_of(Job *job, Mark mark, const OxAttr *attr, uint32_t id) {
  while (job->numbers.count <= id)
    OX_PUSH(job->arena, job->numbers, 0);
  if (!job->numbers.items[id])
    job->numbers.items[id] = meet_node(job, mark, attr) + 1;
  return job->numbers.items[id] - 1;
}

static const CacheEntry *meet(Job *job, Mark mark, const OxAttr *attr) {
  Writer *w = job->joiner;
  MarkedList *list = mark == MARK_GROUP    ? &job->groups
                     : mark == MARK_STRUCT ? &job->structs
                                           : &job->declarations;
  OX_PUSH(job->arena, *list, (struct Marked){attr, mark, w->op});
  if (mark == MARK_DECLARE)
    note_declaration(w, ox_attr_at(attr, 0));
  Text name = mark == MARK_STRUCT ? name_struct(w, ox_attr_as_type(attr)) : (Text){0};
  CacheEntry *entry = ox_ll_cache_add(w, attr, ROLE_MARK + mark);
  if (mark == MARK_STRUCT)
    entry->text = name;
  else
    entry->number = list->count - 1;
  return entry;
}

// Appends text to `out` with its marks resolved. Meeting a mark may use the joiner's buffer.
static void resolve(Job *job, OxBuffer *out, const char *text, size_t size) {
  for (const char *end = text + size; text < end;) {
    const char *at = memchr(text, MARK_BYTE, (size_t)(end - text));
    ox_put(out, text, (size_t)((at ? at : end) - text));
    if (!at)
      return;
    Mark mark = (Mark)at[1];
    const OxAttr *attr;
    uint32_t id;
    memcpy((void *)&attr, at + 2, sizeof attr);
    memcpy(&id, at + 2 + sizeof attr, sizeof id);
    text = at + MARK_SIZE;
    if (mark == MARK_NODE || mark == MARK_SPELLED) {
      ox_put_char(out, '!');
      ox_put_uint(out, number_of(job, mark, attr, id));
      continue;
    }
    const CacheEntry *entry = cached(job->joiner, attr, ROLE_MARK + mark);
    entry = entry ? entry : meet(job, mark, attr);
    if (mark == MARK_STRUCT) {
      ox_put_padded(out, entry->text.data, entry->text.size);
    } else if (mark == MARK_GROUP) {
      ox_put_text(out, " #");
      ox_put_uint(out, entry->number);
    }
  }
}

// Moves what the joiner has written to `out`.
static void flush(Job *job, OxBuffer *out) {
  Writer *w = job->joiner;
  OxBuffer *spare = &job->spare, written = w->out;
  w->out = *spare;
  w->out.size = 0;
  *spare = written;
  if (written.size)
    resolve(job, out, written.data, written.size);
}

// Moves the batch to the output, after the structs that it is the first to use: LLVM wants their
// sizes.
static void end_batch(Job *job) {
  Writer *w = job->joiner;
  for (; job->structs_done < job->structs.count; job->structs_done++) {
    OxType *type = ox_attr_as_type(job->structs.items[job->structs_done].attr);
    w->op = job->structs.items[job->structs_done].op;
    put_type(w, type);
    put(w, " = type ");
    if (ox_llvm_is_opaque(type))
      put(w, "opaque");
    else
      ox_ll_struct_body(w, type);
    put_char(w, '\n');
    flush(job, job->out);
  }
  if (job->file && job->batch.size >= MUCH) {
    ox_output_write(job->file, job->out->data, job->out->size);
    ox_output_write(job->file, job->batch.data, job->batch.size);
    job->out->size = 0;
  } else if (job->batch.size) {
    ox_put_span(job->out, ox_buffer_span(&job->batch));
  }
  job->batch.size = 0;
}

static void put_attr_text(Writer *w, const OxAttr *string) {
  ox_put(&w->out, ox_attr_bytes(string), ox_attr_size(string));
}

static void join_node(Job *job, size_t number) {
  static const char unit[] = "distinct !DICompileUnit(";
  Writer *w = job->joiner;
  struct Marked node = job->nodes.items[number];
  w->op = node.op;
  put_char(w, '!');
  put_uint(w, number);
  put(w, " = ");
  size_t start = w->out.size;
  if (node.mark == MARK_SPELLED)
    put_attr_text(w, node.attr);
  else
    ox_ll_node(w, node.attr);
  put_char(w, '\n');
  const char *text = ox_buffer_string(&w->out) + start;
  bool is_unit = !strncmp(text, unit, strlen(unit));
  job->has_debug_info |= is_unit || !strncmp(text, "!DI", strlen("!DI"));
  if (is_unit)
    PUT_FORMAT(w, "!llvm.dbg.cu = !{!%zu}\n", number);
  flush(job, &job->batch);
}

// A node's text marks the nodes that it refers to, which so join the list.
static void join_nodes(Job *job) {
  while (job->late.count || job->nodes_done < job->nodes.count) {
    if (job->nodes_done + 8 < job->nodes.count)
      for (size_t i = 0; i < 3; i++)
        __builtin_prefetch((const char *)job->nodes.items[job->nodes_done + 8].attr + 64 * i);
    size_t number = job->late.count ? job->late.items[--job->late.count] : job->nodes_done++;
    if (!ox_ll_is_stub(job->nodes.items[number].attr))
      join_node(job, number);
    if (job->batch.size >= MUCH)
      end_batch(job);
  }
}

static void join_definitions(Job *job) {
  Writer *w = job->joiner;
  put_char(w, '\n');
  for (size_t i = 0; i < job->declarations.count; i++) {
    const OxAttr *pair = job->declarations.items[i].attr;
    if (cached(w, ox_attr_at(pair, 0), ROLE_CLASH)->number == 1)
      put_attr_text(w, ox_attr_at(pair, 1));
    flush(job, &job->batch);
  }
  ox_ll_module_lists(w);
  flush(job, &job->batch);
  for (size_t i = 0; i < job->groups.count; i++) {
    PUT_FORMAT(w, "attributes #%zu = {", i);
    put_attr_text(w, job->groups.items[i].attr);
    put(w, " }\n");
  }
  join_nodes(job);
  ox_ll_versions(w, job->has_debug_info);
  flush(job, &job->batch);
  join_nodes(job);
  for (size_t i = 0; i < job->nodes.count; i++)
    if (ox_ll_is_stub(job->nodes.items[i].attr))
      join_node(job, i);
}

static bool join_pieces(Job *job, bool is_large) {
  OxContext *ctx = job->joiner->ctx;
  bool ok = !is_large || ox_parallel_for(ctx, job->pieces.count, write_piece, job);
  for (size_t i = 0; !is_large && i < job->pieces.count; i++)
    ok &= write_piece(job, i, 0);
  for (size_t i = 0; ok && i < job->pieces.count; i++) {
    const Piece *piece = &job->pieces.items[i];
    job->joiner->op = piece->op;
    if (piece->end > piece->start)
      resolve(job, &job->batch, piece->writer->out.data + piece->start, piece->end - piece->start);
    if (job->batch.size >= MUCH)
      end_batch(job);
  }
  for (unsigned i = 0; i < ox_context_threads(ctx); i++)
    if (job->writers[i])
      job->writers[i]->out.size = 0;
  job->pieces.count = 0;
  return ok;
}

// The ops are written some at a time, so that their text is joined while it is in the cache.
static bool join(Job *job) {
  enum { FEW_OPS = 2000, BLOCKS_A_THREAD = 512 };
  OxOp *module = job->module.op;
  size_t blocks = 0, ops = 0;
  // A small module is written in less time than a thread takes to start.
  for (OxOp *op = module; op && ops < FEW_OPS; op = ox_walk_next(module, op))
    ops++;
  job->joiner = create_writer(job);
  ox_ll_module_header(job->joiner);
  flush(job, job->out);
  bool ok = true;
  OX_EACH_OP(op, ox_op_body(module)) {
    OX_PUSH(job->arena, job->pieces, (Piece){.op = op});
    blocks += 1 + ox_guess_blocks(op);
    if (blocks >= (size_t)BLOCKS_A_THREAD * ox_context_threads(ox_op_context(op)) ||
        !ox_op_next(op)) {
      ok &= join_pieces(job, ops == FEW_OPS);
      blocks = 0;
    }
  }
  if (!ok)
    return false;
  join_definitions(job);
  end_batch(job);
  return !job->joiner->failed;
}

static bool write_module(void *data) {
  Job *job = data;
  Module *module = &job->module;
  OxContext *ctx = ox_op_context(module->op);
  job->arena = ox_arena_create(ctx);
  job->writers = OX_NEW(job->arena, Writer *, ox_context_threads(ctx));
  module->symbols = ox_symbol_table_create(job->arena, module->op);
  module->for_gpu = ox_llvmir_is_for_gpu(module->op, &module->options);
  module->zero = ox_attr_get(ctx, "llvm.zero", NULL, 0);
  module->undef = ox_attr_get(ctx, "llvm.undef", NULL, 0);
  module->poison = ox_attr_get(ctx, "llvm.poison", NULL, 0);
  return module->symbols && join(job);
}

bool ox_llvmir_is_for_gpu(const OxOp *module, const OxLLVMIROptions *options) {
  const char *triple =
      options->triple ? options->triple : ox_attr_bytes(ox_op_attr(module, "llvm.target_triple"));
  return options->dialect || (triple && ox_starts_with(triple, "nvptx"));
}

bool ox_write_llvmir_as_is(OxBuffer *out, OxOp *module, const OxLLVMIROptions *options,
                           OxLlvmReader reader) {
  OxContext *ctx = ox_op_context(module);
  Job job = {.module = {module, *options, .is_llvm21 = reader.major == 21,
                        .bf16_is_i16 = reader.bf16_is_i16},
             .out = out,
             .file = reader.file,
             .batch = {.ctx = ctx},
             .spare = {.ctx = ctx}};
  size_t start = out->size;
  bool ok = ox_protect(ctx, write_module, &job);
  for (unsigned i = 0; job.writers && i < ox_context_threads(ctx); i++)
    destroy_writer(job.writers[i]);
  destroy_writer(job.joiner);
  ox_buffer_free(&job.batch);
  ox_buffer_free(&job.spare);
  ox_arena_destroy(job.arena);
  if (!ok)
    out->size = start;
  return ok;
}
