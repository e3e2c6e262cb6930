// --lower-to-llvm. Functions are lowered at once on the context's threads, each changing only
// itself; what they add to the module is added afterwards, in their order.
#include "dialects/mir/lower/lower.h"
#include "dialects/mir/passes/entries.h"

typedef struct Job {
  OxOp *op, *lowered;
  Needs needs;
  bool needs_guard;
} Job;

typedef struct Run {
  OxContext *ctx;
  OxArena *arena;
  OxConverter *converter;
  bool reports;
  const OxSymbolTable *symbols;
  const OxOp *dynamic_shared;
  OX_VEC(Job) jobs;
  Lower **workers;
} Run;

// ---- The converter ----

// An aggregate keeps its type, and so stays out of the driver's way: see ox_lower_set().
static OxType *convert_type(OxConversion *c, OxType *type) {
  (void)c;
  return mir_is_aggregate(type) || ox_mir_type_fault(type) ? type : ox_mir_machine_type(type);
}

static Lower *stand_before(OxConversion *c, OxOp *op) {
  Lower *l = ox_conversion_state(c);
  l->c = c;
  ox_builder_before(l->b, op);
  return l;
}

// Gives the op's fast-math flags to the ops that it has become, which follow `before`.
static bool pass_on_flags(OxOp *op, OxOp *before) {
  OxAttr *flags = ox_op_attr(op, ox_op_attr(op, "fastmath") ? "fastmath" : "fastmathFlags");
  if (!flags)
    return true;
  if (ox_attr_class(flags) != OX_ATTR_DIALECT || !strstr(ox_attr_name(flags), ".fastmath"))
    return ox_op_error(op, "needs fast-math flags such as #llvm.fastmath<fast>, not %s",
                       ox_attr_str(flags));
  flags = ox_enum_attr(ox_op_context(op), "llvm.fastmath", ox_attr_int(flags));
  for (OxOp *made = ox_op_prev(op); made && made != before; made = ox_op_prev(made)) {
    bool on_floats = ox_op_result_count(made) && ox_is_floats(ox_op_result_type(made, 0));
    if ((on_floats || ox_llvm_op(made) == OX_LLVM_FCMP) &&
        ox_kind_slot(ox_op_kind(made), "fastmathFlags") >= 0)
      ox_op_set_attr(made, "fastmathFlags", flags);
  }
  return true;
}

static bool apply_rule(OxConversion *c, OxBuilder *b, OxOp *op, const void *rule) {
  (void)b;
  Lower *l = stand_before(c, op);
  OxOp *before = ox_op_prev(op);
  return (*(const Rule *)rule)(l, op) && !l->failed &&
         (!ox_op_extra_attrs(op) || pass_on_flags(op, before));
}

static OxValue *to_plain(Lower *l, OxValue *value) {
  const OxType *type = ox_value_type(value);
  if (mir_type(type) == MIR_PTR)
    return ox_emit_space_cast(l, ox_converted(l->c, value), ox_mir_space(type));
  if (!mir_is_aggregate(type))
    return ox_converted(l->c, value);
  Parts whole = ox_lower_get(l, value);
  OxValue *plain = ox_emit_undef(l, ox_type_plain(type));
  for (uint64_t i = 0; i < ox_mir_part_count(type); i++)
    plain = ox_make_insert(l->b, plain, i, ox_lower_take(l, type, whole, ox_mir_part(type, i))[0]);
  return plain;
}

static bool from_plain(Lower *l, OxValue *old, OxValue *plain) {
  const OxType *type = ox_value_type(old);
  if (mir_type(type) == MIR_PTR)
    plain = ox_emit_space_cast(l, plain, ox_llvm_address_space(ox_mir_machine_type(type)));
  if (!mir_is_aggregate(type))
    return ox_set_converted(l->c, old, plain);
  Parts whole = ox_lower_fresh(l, type);
  for (uint64_t i = 0; i < ox_mir_part_count(type); i++)
    ox_lower_put(l, type, whole, ox_mir_part(type, i),
                 ox_lower_one(l, ox_make_extract(l->b, plain, i)));
  return ox_lower_set(l, old, whole);
}

// An op with plain types takes and gives pointers in their own space, and LLVM's aggregates.
static bool apply_plain(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  (void)b, (void)data;
  Lower *l = stand_before(c, op);
  ox_begin_like(l->b, op);
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    ox_add_operand(l->b, to_plain(l, ox_op_operand(op, i)));
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    ox_add_result(l->b, ox_type_plain(ox_op_result_type(op, i)));
  OxOp *copy = ox_finish(l->b);
  bool ok = copy != NULL;
  for (size_t i = 0; ok && i < ox_op_result_count(op); i++)
    ok = mir_is_aggregate(ox_op_result_type(copy, i))
             ? ox_op_error(op, "gives %s, which LLVM has no type for",
                           ox_type_str(ox_op_result_type(op, i)))
             : from_plain(l, ox_op_result(op, i), ox_op_result(copy, i));
  return ok && !l->failed;
}

static bool apply_cast(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  Lower *l = stand_before(c, op);
  if (lower_is_idle_cast(op))
    return ox_lower_set(l, ox_op_result(op, 0), ox_lower_get(l, ox_op_operand(op, 0)));
  // A pointer may be cast to the `llvm` pointer that it becomes, and back.
  OxType *from = ox_op_operand_type(op, 0), *to = ox_op_result_type(op, 0);
  if (ox_op_operand_count(op) == 1 && ox_op_result_count(op) == 1 &&
      (mir_type(from) == MIR_PTR ? ox_type_plain(from) == to
                                 : mir_type(to) == MIR_PTR && ox_type_plain(to) == from))
    return from_plain(l, ox_op_result(op, 0), to_plain(l, ox_op_operand(op, 0)));
  OxOp *copy = ox_insert(b, ox_op_clone(op, NULL));
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    ox_value_replace_uses(ox_op_result(op, i), ox_op_result(copy, i));
  return true;
}

static bool add_named_rules(Run *run, const RuleRow *row) {
  for (; row->names; row++)
    for (const char *at = row->names; *at; at += strspn(at, " ")) {
      char name[32] = "mir.";
      size_t size = strcspn(at, " ");
      memcpy(name + strlen(name), at, size);
      at += size;
      if (!ox_converter_add(run->converter, name, apply_rule, &row->rule))
        return false;
    }
  return true;
}

static bool add_rules(Run *run) {
  static const RuleRow *const tables[] = {
      ox_lower_arithmetic_rules, ox_lower_aggregate_rules, ox_lower_memory_rules,
      ox_lower_constant_rules,   ox_lower_call_rules,      ox_lower_branch_rules,
      ox_lower_device_rules,     ox_lower_cast_rules,      ox_lower_check_rules};
  run->converter = ox_converter_create(run->arena, convert_type);
  bool ok =
      ox_converter_forbid(run->converter, "mir") &&
      ox_converter_add(run->converter, "builtin.unrealized_conversion_cast", apply_cast, NULL);
  const OxDialectDef *dialect;
  for (size_t d = 0; ok && (dialect = ox_dialect_at(run->ctx, d)); d++) {
    bool is_mir = dialect == &ox_mir_dialect;
    const OxOpDef *def;
    for (size_t i = 0; ok && (is_mir || dialect->plain_types) &&
                       (def = ox_dialect_op_at(run->ctx, dialect->name, i));
         i++)
      if (is_mir && def->data)
        ok = ox_converter_add(run->converter, def->name, apply_rule, &ox_lower_by_recipe);
      else if (!is_mir && !def->regions && !def->successors)
        ok = ox_converter_add(run->converter, def->name, apply_plain, NULL);
  }
  for (size_t t = 0; ok && t < OX_COUNT(tables); t++)
    ok = add_named_rules(run, tables[t]);
  return ok;
}

// ---- One function ----

static Lower *worker_at(Run *run, unsigned index) {
  if (!run->workers[index]) {
    OxArena *arena = ox_arena_create(run->ctx);
    ox_lower_init(run->workers[index] = OX_NEW(arena, Lower, 1), run->ctx, arena);
  }
  run->workers[index]->reports = run->reports;
  run->workers[index]->symbols = run->symbols;
  run->workers[index]->dynamic_shared = run->dynamic_shared;
  return run->workers[index];
}

static void use_stored_type(OxValue *value) {
  if (mir_stored(ox_value_type(value)) != ox_value_type(value))
    ox_value_set_type(value, mir_stored(ox_value_type(value)));
}

// Gives each value of another dialect's type the type that it is stored as. The casts that that
// dialect's lowering has left between the two then do nothing.
static void use_stored_types(OxOp *function) {
  OX_WALK(op, function) {
    for (size_t i = 0; i < ox_op_result_count(op); i++)
      use_stored_type(ox_op_result(op, i));
    for (size_t r = 0; r < ox_op_region_count(op); r++)
      OX_EACH_BLOCK(block, ox_op_region(op, r))
        for (size_t i = 0; i < ox_block_arg_count(block); i++)
          use_stored_type(ox_block_arg(block, i));
  }
}

static bool lower_body(Run *run, Lower *l, OxOp *op) {
  l->function = op;
  l->entry = ox_op_body(op);
  l->hoisted = ox_map_create(l->arena);
  use_stored_types(op);
  return ox_lower_begin_blocks(l) && ox_convert(run->converter, op, l) && ox_lower_end_blocks(l);
}

static bool lower_job(void *data, size_t index, unsigned worker) {
  Run *run = data;
  Job *job = &run->jobs.items[index];
  Lower *l = worker_at(run, worker);
  l->arena = ox_arena_create(l->ctx);
  l->needs = &job->needs;
  ox_builder_set_point(l->b, NULL, NULL);
  ox_builder_set_loc(l->b, ox_op_loc(job->op));
  if (mir_op(job->op))
    job->lowered = mir_op(job->op) == MIR_GLOBAL ? ox_lower_global(l, job->op)
                                                 : ox_lower_signature(l, job->op);
  bool ok =
      (job->lowered || !mir_op(job->op)) && (!ox_op_body(job->op) || lower_body(run, l, job->op));
  if (ok && job->lowered && ox_op_body(job->op))
    ox_region_take(ox_op_region(job->lowered, 0), NULL, ox_op_region(job->op, 0));
  job->needs_guard = ok && job->lowered && ox_lower_guard_function(l, job->lowered);
  ox_arena_destroy(l->arena);
  ox_lower_leave_function(l);
  return ok;
}

// ---- One module ----

static bool has_mir_types(const OxOp *op) {
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    if (ox_type_plain(ox_op_result_type(op, i)) != ox_op_result_type(op, i))
      return true;
  return false;
}

static bool needs_lowering(OxOp *function) {
  OX_WALK(op, function)
    if (mir_op(op) || has_mir_types(op))
      return true;
  return false;
}

static bool find_jobs(Run *run, OxOp *module) {
  OX_EACH_OP(op, ox_op_body(module)) {
    if (mir_op(op) > MIR_GLOBAL)
      return ox_op_error(op, "must stand in a function to be lowered");
    if (ox_op_has_trait(op, OX_SYMBOL_TABLE) || !needs_lowering(op))
      continue;
    if (!mir_op(op) && !ox_op_has_trait(op, OX_FUNCTION))
      return ox_op_error(op, "holds mir ops or types, but is not a function");
    OX_PUSH(run->arena, run->jobs, (Job){op});
    // These all have one address, but LLVM takes different symbols for different objects.
    if (lower_is_dynamic(op) &&
        (!run->dynamic_shared || lower_global_align(op) > lower_global_align(run->dynamic_shared)))
      run->dynamic_shared = op;
  }
  return true;
}

static size_t count_blocks(const OxOp *module) {
  size_t count = 0;
  OX_EACH_OP(op, ox_op_body(module))
    for (const OxBlock *block = mir_op(op) ? ox_op_body(op) : NULL; block;
         block = ox_block_next(block))
      count++;
  return count;
}

// A private function that only dead arms called need not be valid for the target either.
static bool prune(OxOp *module) {
  size_t blocks = count_blocks(module);
  return !blocks || (ox_run_unverified(module, "prune-branches") &&
                     (count_blocks(module) == blocks || ox_run_unverified(module, "symbol-dce")));
}

static bool lower_module(Run *run, OxOp *module) {
  run->jobs.count = 0;
  run->dynamic_shared = NULL;
  if (!prune(module) || !find_jobs(run, module))
    return false;
  if (!run->jobs.count)
    return true;
  if ((!run->converter && !add_rules(run)) ||
      !(run->symbols = ox_symbol_table_create(run->arena, module)) ||
      !ox_parallel_for(run->ctx, run->jobs.count, lower_job, run))
    return false;
  OX_VEC(OxOp *) functions = {0};
  for (const Job *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++)
    if (job->lowered) {
      if (job->needs_guard)
        OX_PUSH(run->arena, functions, job->lowered);
      ox_op_move(job->lowered, NULL, job->op);
      ox_op_erase(job->op);
    }
  OxSymbolTable *symbols = ox_symbol_table_create(run->arena, module);
  OxMap *tables = ox_map_create(run->arena);
  bool ok = (run->symbols = symbols) != NULL;
  for (size_t i = 0; ok && i < run->jobs.count; i++)
    ok = ox_lower_meet_needs(worker_at(run, 0), symbols, tables, &run->jobs.items[i].needs);
  if (ok)
    ox_lower_guard_callers(worker_at(run, 0), symbols, functions.items, functions.count);
  return ok;
}

// Modules nest only as deep as regions may.
static bool lower_modules(Run *run, OxOp *module) {
  OX_EACH_OP(op, ox_op_body(module))
    if (ox_op_has_trait(op, OX_SYMBOL_TABLE) && ox_op_body(op) && !lower_modules(run, op))
      return false;
  return lower_module(run, module);
}

bool ox_lower_to_llvm(OxPass *pass, OxOp *module) {
  if (!ox_op_has_trait(module, OX_SYMBOL_TABLE) || !ox_op_body(module))
    return ox_op_error(module, "is not a module, which --lower-to-llvm runs on");
  if (!ox_expand_collectives(pass, module))
    return false;
  Run run = {ox_op_context(module), ox_pass_arena(pass),
             .reports = ox_pass_int_option(pass, "reports")};
  run.workers = OX_NEW(run.arena, Lower *, ox_context_threads(run.ctx));
  bool ok = lower_modules(&run, module);
  for (unsigned i = 0; i < ox_context_threads(run.ctx); i++)
    if (run.workers[i]) {
      ox_builder_destroy(run.workers[i]->b);
      ox_arena_destroy(run.workers[i]->lasting);
    }
  if (!run.converter)
    ox_pass_unchanged(pass);
  return ok;
}
