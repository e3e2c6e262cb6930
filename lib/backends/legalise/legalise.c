// Applies the rules for a target's faults to a module, in one walk of each function.
#include "backends/legalise/rules.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// Where rules of two faults take the same operation, the earlier one decides.
// clang-format off
#define FAULTS(X)                                                                                  \
  X(exceptions) X(rare_intrinsics) X(masked_accesses)                                              \
  X(many_variables) X(data_layout) X(initialisers) X(cyclic_initialisers) X(kernel_aliases)        \
  X(padding) X(nvvm_odd_lanes) X(odd_parameters) X(float_options) X(convergence) X(hidden_kernels) \
  X(names) X(libc) X(va_arg) X(wide_stores) X(memmove) X(byte_copies) X(unknown_scopes)            \
  X(local_atomics) X(weak_atomics) X(float_atomics) X(swap_scope) X(nvvm_atomics) X(bool_loads)    \
  X(bool_casts) X(bool_products) X(wide_casts) X(double_rounding) X(host_halves) X(wide_funnels)   \
  X(vector_funnels) X(nvvm_freeze) X(nvvm_spaces) X(nvvm_nans) X(nvvm_halves) X(varying_lanes)     \
  X(nvvm_division) X(bf16_as_bits) X(host_bf16) X(odd_lanes) X(byte_vectors) X(typed_libdevice)    \
  X(half_overflow) X(host_minimum) X(wide_shifts) X(thread_fences) X(direct_gaps) X(nvvm_gaps)
// clang-format on
#define DECLARE(name) extern const OxFault ox_fault_##name;
#define ADDRESS(name) &ox_fault_##name,
FAULTS(DECLARE)
static const OxFault *const faults[] = {FAULTS(ADDRESS)};

bool ox_avoids(const char *fault) {
  const char *kept = getenv("OX_KEEP_FAULT");
  return !kept || !ox_has_word(kept, fault);
}

bool ox_give_up(OxLegaliser *l, const OxOp *op, const char *format, ...) {
  char message[512];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  l->failed = true;
  return !ox_op_error(op, "%s", message);
}

// ---- Operations ----

// The first character of a type at the end of an intrinsic's name, or NULL.
static char *type_suffix(char *name) {
  char *dot = strrchr(name, '.');
  const char *digits = dot ? dot + 1 + strspn(dot + 1, "bfipv") : NULL;
  return dot && digits > dot + 1 && *digits >= '0' && *digits <= '9' ? dot + 1 : NULL;
}

static const char *name_of(OxArena *arena, const OxOp *op, bool *is_intrinsic) {
  const char *called = ox_after(ox_called_name(op), "llvm.");
  const char *own = ox_after(ox_op_name(op), "llvm.intr.");
  *is_intrinsic = called || own;
  if (!called)
    return own ? own : ox_op_name(op) + strlen("llvm.");
  char *name = ox_arena_string(arena, called, strlen(called));
  for (char *suffix; (suffix = type_suffix(name));)
    suffix[-1] = 0;
  return name;
}

static unsigned set_of(const OxType *type) {
  static const unsigned floats[OX_F80] = {OTHER, F16, BF16, F32, F64};
  type = ox_type_scalar(type);
  unsigned width = ox_type_width(type);
  if (ox_type_class(type) != OX_TYPE_INTEGER)
    return ox_type_float_format(type) < OX_F80 ? floats[ox_type_float_format(type)] : OTHER;
  if (width == 1 || (width >= 8 && width <= 128 && !(width & (width - 1))))
    return width == 1 ? I1 : I8 * width / 8;
  return width <= 24 ? SHORT_ODD : width <= 64 ? LONG_ODD : HUGE_ODD;
}

bool ox_becomes(OxLegaliser *l, const OxOperation *o, OxValue *value) {
  l->failed |= !ox_replace(l->b, o->op, value);
  return true;
}

// The same operation on other types. Where a call names its types, `change` spells them anew.
static OxValue *redo(OxLegaliser *l, const OxOperation *o, OxValue *const *args, OxType *result,
                     const char *(*change)(const char *type)) {
  if (!*ox_called_name(o->op)) {
    ox_begin_like(l->b, o->op);
    ox_add_operands(l->b, args, o->count);
    ox_add_result(l->b, result);
    return ox_finish_value(l->b);
  }
  char *name = ox_arena_format(l->arena, "%s", ox_called_name(o->op));
  const char *types = "";
  for (char *suffix; (suffix = type_suffix(name)); suffix[-1] = 0)
    types = ox_arena_format(l->arena, ".%s%s", change(suffix), types);
  return ox_make_intrinsic(l->b, ox_arena_format(l->arena, "%s%s", name, types), result, args,
                           o->count);
}

static const char *without_lanes(const char *type) { return type + strspn(type, "v0123456789"); }

static const char *widened(const char *type) {
  return ox_has_word("f16 bf16", type) ? "f32" : type;
}

static bool is_vector(const OxType *type) { return ox_type_class(type) == OX_TYPE_VECTOR; }

bool ox_has_odd_lanes(const OxType *type) { return is_vector(type) && set_of(type) & ODD; }

// The result is a vector, or a pair of them.
bool ox_by_lanes(OxLegaliser *l, const OxOperation *o) {
  bool pair = ox_llvm_type_kind(o->result) == OX_LLVM_STRUCT_TYPE;
  OxType *types[] = {pair ? ox_llvm_member(o->result, 0) : o->result, ox_llvm_member(o->result, 1)};
  if (!is_vector(types[0]) || o->count < ox_op_operand_count(o->op))
    return false;
  OxType *lane = ox_type_scalar(types[0]);
  if (pair)
    lane =
        ox_llvm_struct_type(l->ctx, NULL, (OxType *[]){lane, ox_type_scalar(types[1])}, 2, false);
  OxValue *all[] = {ox_make_undef(l->b, types[0]), pair ? ox_make_undef(l->b, types[1]) : NULL};
  for (size_t i = 0; i < (size_t)ox_type_length(types[0]); i++) {
    OxValue *args[OX_MOST_ARGUMENTS];
    for (size_t k = 0; k < o->count; k++)
      args[k] =
          is_vector(ox_value_type(o->args[k])) ? ox_make_extract(l->b, o->args[k], i) : o->args[k];
    OxValue *one = redo(l, o, args, lane, without_lanes);
    for (size_t k = 0; k <= pair; k++)
      all[k] = ox_make_insert(l->b, all[k], i, pair ? ox_make_extract(l->b, one, k) : one);
  }
  return ox_becomes(l, o, pair ? ox_make_whole(l->b, o->result, all, 2) : all[0]);
}

bool ox_in_f32(OxLegaliser *l, const OxOperation *o) {
  if (*ox_called_name(o->op) && ox_by_lanes(l, o))
    return true;
  OxType *f32 = ox_shaped_like(ox_fN(l->b, OX_F32), ox_value_type(o->args[0]));
  OxValue *args[OX_MOST_ARGUMENTS];
  for (size_t k = 0; k < o->count; k++)
    args[k] = set_of(ox_value_type(o->args[k])) & HALVES
                  ? ox_make_resize(l->b, o->args[k], f32, true)
                  : o->args[k];
  bool narrows = set_of(o->result) & HALVES;
  OxValue *result = redo(l, o, args, narrows ? f32 : o->result, widened);
  return ox_becomes(l, o, narrows ? ox_make_resize(l->b, result, o->result, true) : result);
}

// ---- The walk ----

// The rules that name an operation.
typedef struct Plan {
  const char *name;
  OX_VEC(const OxRule *) rules;
} Plan;

typedef struct Marked {
  const OxRule *rule;
  uint64_t marks; // of its names
} Marked;

typedef struct Run {
  OxLegaliser l;
  OX_VEC(const OxFault *) faults;
  OX_VEC(Marked) rules;
  OxMap *plans; // by the kind of op, or by the name that it calls
} Run;

static const Plan *make_plan(Run *run, const OxOp *op) {
  Plan *plan = OX_NEW(run->l.arena, Plan, 1);
  bool is_intrinsic;
  if (!ox_llvm_op(op))
    return plan;
  plan->name = name_of(run->l.arena, op, &is_intrinsic);
  uint64_t mark = ox_word_mark(ox_span(plan->name));
  for (size_t i = 0; i < run->rules.count; i++) {
    const OxRule *rule = run->rules.items[i].rule;
    if ((run->rules.items[i].marks & mark && ox_has_word(rule->names, plan->name)) ||
        (is_intrinsic && *rule->names == '*' && !strstr(rule->names, plan->name)))
      OX_PUSH(run->l.arena, plan->rules, rule);
  }
  return plan;
}

static const Plan *plan_of(Run *run, const OxOp *op) {
  const char *called = ox_called_name(op);
  const void *key = ox_starts_with(called, "llvm.") ? (const void *)called : ox_op_kind(op);
  const Plan *plan = ox_map_get(run->plans, key);
  if (!plan)
    ox_map_set(run->plans, key, (void *)(plan = make_plan(run, op)));
  return plan;
}

// Says whether the op is gone.
static bool visit(Run *run, OxOp *op) {
  OxLegaliser *l = &run->l;
  const Plan *plan = plan_of(run, op);
  if (!plan->rules.count)
    return false;
  OxOperation o = {op, plan->name, ox_op_result_type(op, 0)};
  for (; o.count < OX_MIN(ox_op_operand_count(op), (size_t)OX_MOST_ARGUMENTS); o.count++)
    o.args[o.count] = ox_op_operand(op, o.count);
  unsigned from = set_of(ox_value_type(o.args[0])), to = set_of(o.result);
  for (size_t i = 0; i < plan->rules.count; i++) {
    const OxRule *rule = plan->rules.items[i];
    if ((rule->from && !(rule->from & from)) || (rule->to && !(rule->to & to)))
      continue;
    ox_builder_before(l->b, op);
    if (!rule->formula && !rule->rewrite)
      return false;
    // A quoted instruction or intrinsic takes no vectors.
    if (rule->formula)
      return (strchr(rule->formula, '\'') && ox_by_lanes(l, &o)) ||
             ox_becomes(l, &o, ox_formula(l->b, rule->formula, o.result, o.args, o.count));
    if (rule->rewrite(l, &o))
      return true;
  }
  return false;
}

static OxOp *op_before(const OxOp *op) {
  return ox_op_prev(op) ? ox_op_prev(op) : ox_block_last(ox_block_prev(ox_op_block(op)));
}

// The walk goes backward. So what a rule builds before an op comes next, a rule sees its operands
// as they were written, and cutting a block moves only ops that are done with.
static void walk(Run *run, OxOp *function) {
  do {
    run->l.again = false;
    OxOp *done = ox_block_last(ox_region_last(ox_op_region(function, 0)));
    for (OxOp *op; !run->l.failed && (op = op_before(done));)
      if (!visit(run, op))
        done = op;
  } while (run->l.again && !run->l.failed);
}

static bool legalise(Run *run) {
  OxLegaliser *l = &run->l;
  for (size_t i = 0; i < OX_COUNT(faults); i++)
    if (faults[i]->readers & l->target.reader && ox_avoids(faults[i]->name) &&
        (!l->target.only || ox_has_word(l->target.only, faults[i]->name)))
      OX_PUSH(l->arena, run->faults, faults[i]);
  for (size_t i = 0; i < run->faults.count; i++)
    for (size_t k = 0; k < run->faults.items[i]->rule_count; k++) {
      const OxRule *rule = &run->faults.items[i]->rules[k];
      OX_PUSH(l->arena, run->rules, (Marked){rule, ox_word_marks(rule->names)});
    }
  for (size_t i = 0; i < run->faults.count && !l->failed; i++)
    if (run->faults.items[i]->first)
      run->faults.items[i]->first(l);
  if (l->failed || !(l->symbols = ox_symbol_table_create(l->arena, l->module)))
    return false;
  bool failed = false; // each function gets to report its first error
  OX_EACH_OP(op, ox_op_body(l->module)) {
    if (ox_llvm_op(op) == OX_LLVM_FUNC && ox_op_body(op))
      walk(run, op);
    failed |= l->failed;
    l->failed = false;
  }
  l->failed = failed;
  for (size_t i = 0; i < run->faults.count && !l->failed; i++)
    if (run->faults.items[i]->last)
      run->faults.items[i]->last(l);
  return !l->failed;
}

bool ox_legalise(OxOp *module, const OxTarget *target) {
  OxContext *ctx = ox_op_context(module);
  OxArena *arena = ox_arena_create(ctx);
  Run run = {{ctx, arena, ox_builder_create(ctx), module, *target,
              ox_llvm_layout_from(arena, ox_target_layout(target->reader)),
              .memo = ox_map_create(arena)},
             .plans = ox_map_create(arena)};
  bool ok = legalise(&run);
  ox_builder_destroy(run.l.b);
  ox_arena_destroy(arena);
  return ok;
}

// ---- As passes ----

static bool run_legalise(OxPass *pass, OxOp *module) {
  static const char readers[] = "llvm21 llvm22 llvm23 export nvvm7 nvvm20 cpu";
  const char *name = ox_pass_option(pass, "for");
  int index = ox_word_index(readers, ox_span(name));
  if (index < 0)
    return ox_error(ox_op_context(module), OX_UNKNOWN_LOC, "'for' is one of %s, not '%s'", readers,
                    name);
  return ox_legalise(module, &(OxTarget){1U << index});
}

static bool run_libc(OxPass *pass, OxOp *root) {
  bool ok = true;
  OX_WALK(op, root)
    if (ox_op_has_trait(op, OX_SYMBOL_TABLE) && ox_op_body(op))
      ok = ok && ox_legalise(op, &(OxTarget){OX_FOR_EXPORT, .only = "libc"});
  return ok;
}

bool ox_register_legalise(OxContext *ctx) {
  static const OxPassDef passes[] = {
      {sizeof(OxPassDef), "legalise", "Rewrites what a back end would get wrong or lacks.",
       "for=llvm22", .run = run_legalise},
      {sizeof(OxPassDef), "convert-libc-to-device",
       "Turns maths, printf and failed assertions into calls that a GPU has.", .run = run_libc}};
  return ox_register_pass(ctx, &passes[0]) && ox_register_pass(ctx, &passes[1]);
}
