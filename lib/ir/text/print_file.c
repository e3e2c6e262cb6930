// The ways into the printer, and printing a module's aliases and functions on several threads.
#include "ir/text/printer.h"

enum { FLUSH_SIZE = 1 << 16, BATCH_BYTES = 1 << 19, ALIAS_RUN = 256, RUNS_A_THREAD = 32 };

void ox_printer_flush(OxPrinter *p) {
  if (!p->file || p->out.size < FLUSH_SIZE)
    return;
  ox_output_write(p->file, p->out.data, p->out.size);
  p->out.size = 0;
}

static void start_remembering(OxPrinter *p, OxArena *arena) {
  ox_lock(p->ctx);
  size_t dicts = p->ctx->node_count < 2048 ? 256 : 2048;
  ox_unlock(p->ctx);
  p->spellings = (OxBuffer){.ctx = p->ctx};
  p->pieces = OX_NEW(arena, OxAttrPiece, dicts);
  p->dicts = OX_NEW(arena, OxDictPiece, dicts);
  p->dict_mask = dicts - 1;
  p->memos = OX_NEW(arena, OxMemoEntry, OX_MEMO_ENTRIES);
  p->memo_store = (OxBuffer){.ctx = p->ctx};
}

static void stop_remembering(OxPrinter *p) {
  ox_buffer_free(&p->spellings);
  ox_buffer_free(&p->memo_store);
}

// ---- Threads ----

typedef struct Job {
  OxOp *op; // if NULL, it prints a run of aliases
  size_t first_alias;
  unsigned worker;
  size_t start, end;
} Job;

typedef struct Team {
  OxArena *arena;
  OxPrinter *printers;
  OX_VEC(Job) jobs;
} Team;

static bool print_job(void *data, size_t index, unsigned worker) {
  Team *team = data;
  OxPrinter *p = &team->printers[worker];
  Job *job = &team->jobs.items[index];
  size_t start = p->out.size;
  if (job->op) {
    ox_print_newline(p, 0);
    ox_print_op(p, job->op);
  } else {
    ox_print_alias_definitions(p, job->first_alias,
                               OX_MIN(job->first_alias + ALIAS_RUN, p->aliases->count));
  }
  *job = (Job){.worker = worker, .start = start, .end = p->out.size};
  return true;
}

// Prints a batch, and returns its size.
static size_t print_batch(OxPrinter *p, Team *team) {
  size_t total = 0;
  ox_parallel_ir(p->ctx, team->jobs.count, print_job, team);
  for (size_t i = 0; i < team->jobs.count; i++) {
    const Job *job = &team->jobs.items[i];
    ox_put(&p->out, team->printers[job->worker].out.data + job->start, job->end - job->start);
    ox_printer_flush(p);
    total += job->end - job->start;
  }
  for (size_t i = 0; i < p->ctx->threads; i++)
    team->printers[i].out.size = 0;
  team->jobs.count = 0;
  return total;
}

static Team start_team(const OxPrinter *p) {
  OxArena *arena = ox_arena_create(p->ctx);
  Team team = {arena, OX_NEW(arena, OxPrinter, p->ctx->threads)};
  for (size_t i = 0; i < p->ctx->threads; i++) {
    team.printers[i] = *p;
    team.printers[i].out = (OxBuffer){.ctx = p->ctx};
    team.printers[i].file = NULL;
    if (p->pieces)
      start_remembering(&team.printers[i], arena);
  }
  return team;
}

static void end_team(const OxPrinter *p, Team *team) {
  for (size_t i = 0; i < p->ctx->threads; i++) {
    ox_buffer_free(&team->printers[i].out);
    if (p->pieces)
      stop_remembering(&team->printers[i]);
  }
  ox_arena_destroy(team->arena);
}

static void print_aliases(OxPrinter *p) {
  size_t count = p->aliases->count, threads = p->ctx->parallel ? 1 : p->ctx->threads;
  if (threads < 2 || count < 4 * ALIAS_RUN) {
    ox_print_alias_definitions(p, 0, count);
    return;
  }
  Team team = start_team(p);
  for (size_t first = 0; first < count; first += ALIAS_RUN) {
    OX_PUSH(team.arena, team.jobs, (Job){.first_alias = first});
    if (team.jobs.count == RUNS_A_THREAD * threads || first + ALIAS_RUN >= count)
      print_batch(p, &team);
  }
  p->aliases_ready = (uint32_t)count;
  end_team(p, &team);
}

void ox_print_symbols(OxPrinter *p, const OxBlock *block) {
  OxContext *ctx = p->ctx;
  if (ctx->threads < 2 || ctx->parallel || block->first == block->last) {
    OX_EACH_OP(op, block) {
      ox_print_newline(p, 0);
      ox_print_op(p, op);
      ox_printer_flush(p);
    }
    return;
  }
  Team team = start_team(p);
  // A batch holds about a quarter of a megabyte of text for each thread. Blocks stand in for size.
  size_t blocks = 0, budget = 2048;
  OX_EACH_OP(op, block) {
    OX_PUSH(team.arena, team.jobs, (Job){.op = op});
    blocks += 1 + ox_guess_blocks(op);
    if (blocks >= budget || !op->next) {
      size_t bytes = print_batch(p, &team);
      budget = OX_MIN(blocks * 4, blocks * BATCH_BYTES / (bytes + 1) * ctx->threads / 2 + 1);
      blocks = 0;
    }
  }
  end_team(p, &team);
}

// ---- Whole ops ----

typedef struct Printing {
  OxPrinter printer;
  OxOp *op;
} Printing;

static bool print_root(void *data) {
  OxPrinter *p = &((Printing *)data)->printer;
  OxOp *op = ((Printing *)data)->op;
  OxArena *arena = ox_arena_create(p->ctx);
  OxAliases aliases = {0};
  ox_collect_aliases(arena, op, p->flags, &aliases);
  p->aliases = &aliases;
  start_remembering(p, arena);
  print_aliases(p);
  // Values from outside the op keep whatever numbers they have.
  for (size_t i = 0; i < op->props->result_count; i++)
    OX_RESULT(op, i)->id = 0;
  p->next_value = op->props->result_count > 0;
  ox_print_op(p, op);
  ox_put_char(&p->out, '\n');
  p->aliases = NULL;
  ox_end_aliases(p->ctx, &aliases);
  stop_remembering(p);
  ox_arena_destroy(arena);
  return true;
}

bool ox_print(OxBuffer *out, OxOp *op, unsigned flags) {
  if (!op)
    return false;
  Printing job = {{.out = *out, .ctx = ox_op_context(op), .flags = flags}, op};
  bool ok = ox_protect(ox_op_context(op), print_root, &job);
  *out = job.printer.out;
  return ok;
}

bool ox_print_to_file(const char *path, OxOp *op, unsigned flags) {
  if (!op)
    return false;
  OxOutput file = {ox_op_context(op), path};
  Printing job = {{.out = {.ctx = file.ctx}, .ctx = file.ctx, .file = &file, .flags = flags}, op};
  bool ok = ox_protect(file.ctx, print_root, &job);
  if (ok)
    ox_output_write(&file, job.printer.out.data, job.printer.out.size);
  ox_buffer_free(&job.printer.out);
  return ox_output_close(&file, ok);
}
