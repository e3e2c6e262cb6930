// Atomic operations and fences. Where a back end refuses one, or forgets its ordering or its scope,
// it becomes inline PTX, or a loop around a compare-and-swap if PTX has no instruction for it.
#include "backends/legalise/rules.h"

// Each update, by OX_LLVM_RMW_*: the new value from the old one and the operand, and the PTX
// instruction with its types for 16, 32, 64 and 128 bits.
static const struct {
  const char *formula, *ptx, *types[4];
} updates[] = {
    {"b", "exch", {NULL, "b32", "b64", "b128"}},
    {"add(a, b)", "add", {NULL, "u32", "u64"}},
    {"sub(a, b)", "add", {NULL, "u32", "u64"}},
    {"and(a, b)", "and", {NULL, "b32", "b64"}},
    {"xor(and(a, b), -1)"},
    {"or(a, b)", "or", {NULL, "b32", "b64"}},
    {"xor(a, b)", "xor", {NULL, "b32", "b64"}},
    {"smax(a, b)", "max", {NULL, "s32", "s64"}},
    {"smin(a, b)", "min", {NULL, "s32", "s64"}},
    {"umax(a, b)", "max", {NULL, "u32", "u64"}},
    {"umin(a, b)", "min", {NULL, "u32", "u64"}},
    {"fadd(a, b)", "add", {"noftz.f16", "f32", "f64"}},
    {"fsub(a, b)"},
    {"maxnum(a, b)"},
    {"minnum(a, b)"},
    {"select(uge(a, b), 0, add(a, 1))", "inc", {NULL, "u32"}},
    {"less = sub(a, 1); select(uge(less, b), b, less)", "dec", {NULL, "u32"}},
    {"select(uge(a, b), sub(a, b), a)"},
    {"usub.sat(a, b)"},
    {"maximum(a, b)"},
    {"minimum(a, b)"},
};

static int64_t ordering_of(const OxOp *op) { return ox_get_int(op, "ordering"); }
static int64_t update_of(const OxOp *op) { return ox_attr_int(ox_op_attr(op, "bin_op")); }

static OxType *value_type(const OxOperation *o) {
  return ox_llvm_op(o->op) == OX_LLVM_LOAD
             ? o->result
             : ox_value_type(o->args[ox_llvm_op(o->op) != OX_LLVM_STORE]);
}

// ---- Where a pointer points ----

enum { MOST_SOURCES = 64, ANYWHERE = 0xff };

typedef struct Trace {
  const OxValue *seen[MOST_SOURCES];
  size_t count;
  unsigned spaces; // a bit for each
} Trace;

static void reach(Trace *t, const OxValue *value) {
  for (size_t i = 0; i < t->count; i++)
    if (t->seen[i] == value)
      return;
  if (t->count == MOST_SOURCES)
    t->spaces = ANYWHERE;
  else
    t->seen[t->count++] = value;
}

static void follow(Trace *t, const OxValue *value) {
  const OxOp *op = ox_value_op(value), *function = ox_block_parent(ox_value_block(value));
  OxLlvmOp code = ox_llvm_op(op);
  unsigned space = ox_llvm_address_space(ox_value_type(value));
  size_t index = ox_value_index(value), first;
  if (space || code == OX_LLVM_ALLOCA || code == OX_LLVM_ADDRESSOF) {
    t->spaces |= 1U << (space ? space % 8 : code == OX_LLVM_ALLOCA ? OX_LOCAL : OX_GLOBAL);
  } else if (code == OX_LLVM_GEP || code == OX_LLVM_ADDRSPACECAST) {
    reach(t, ox_op_operand(op, 0));
  } else if (code == OX_LLVM_SELECT) {
    reach(t, ox_op_operand(op, 1));
    reach(t, ox_op_operand(op, 2));
  } else if (!op && ox_block_prev(ox_value_block(value))) {
    OX_EACH_EDGE(edge, ox_value_block(value)) {
      ox_op_successor_args(ox_edge_op(edge), ox_edge_index(edge), &first);
      reach(t, ox_op_operand(ox_edge_op(edge), first + index));
    }
  } else {
    bool from_host = !op && ox_is_kernel(function) && !ox_arg_attr(function, index, "llvm.byval");
    t->spaces |= from_host ? 1U << OX_GLOBAL : ANYWHERE;
  }
}

static unsigned spaces_of(const OxValue *pointer) {
  Trace t = {{pointer}, 1};
  for (size_t i = 0; i < t.count && t.spaces != ANYWHERE; i++)
    follow(&t, t.seen[i]);
  return t.spaces;
}

// ---- Local memory ----

// No other thread can reach a thread's own memory, so plain accesses do.
static OxValue *do_plainly(OxLegaliser *l, const OxOperation *o, OxPlace place) {
  OxLlvmOp code = ox_llvm_op(o->op);
  if (code == OX_LLVM_STORE)
    return ox_op_result(ox_make_store(l->b, o->args[0], place), 0);
  OxValue *old = ox_make_load(l->b, value_type(o), place);
  if (code == OX_LLVM_ATOMICRMW)
    ox_make_store(
        l->b,
        ox_formula(l->b, updates[update_of(o->op)].formula, o->result, OX_VALUES(old, o->args[1])),
        place);
  if (code != OX_LLVM_CMPXCHG)
    return old;
  OxValue *same = ox_make_compare(l->b, OX_LLVM_EQ, old, o->args[1]);
  ox_make_store(l->b, ox_make_select(l->b, same, o->args[2], old), place);
  return ox_make_whole(l->b, o->result, OX_VALUES(old, same));
}

static bool avoid_local(OxLegaliser *l, const OxOperation *o) {
  if (ordering_of(o->op) == OX_LLVM_NOT_ATOMIC || ox_map_get(l->memo, ox_op_block(o->op)) == o->op)
    return false;
  OxPlace place = ox_place_of_access(l->layout, o->op);
  unsigned spaces = spaces_of(place.address);
  if (!(spaces & 1U << OX_LOCAL))
    return false;
  if (spaces == 1U << OX_LOCAL)
    return ox_becomes(l, o, do_plainly(l, o, place));
  OxValue *is_local =
      ox_make_intrinsic(l->b, "llvm.nvvm.isspacep.local", ox_iN(l->b, 1), &place.address, 1);
  OxBlock *rest = ox_make_cut(l->b, o->op), *own = ox_make_block(l->b, rest, NULL);
  OxBlock *others = ox_make_block(l->b, rest, NULL);
  ox_make_cond_br(l->b, is_local, own, others, NULL);
  OxValue *result = ox_op_result(o->op, 0);
  if (result)
    ox_value_replace_uses(result, ox_block_add_arg(rest, o->result, ox_op_loc(o->op)));
  ox_op_move(o->op, others, NULL);
  ox_map_set(l->memo, others, o->op);
  ox_builder_set_point(l->b, others, NULL);
  ox_make_br(l->b, rest, &result, result != NULL);
  ox_builder_set_point(l->b, own, NULL);
  result = do_plainly(l, o, place);
  ox_make_br(l->b, rest, &result, result != NULL);
  return true;
}

// PTX has no atomics on local memory, and the GPU faults on one through a generic address.
const OxFault ox_fault_local_atomics = {
    "local-atomics", OX_FOR_GPU, RULES({"load store atomicrmw cmpxchg", .rewrite = avoid_local})};

// ---- As PTX ----

typedef struct Atomic {
  OxLegaliser *l;
  OxOp *op;
  int64_t ordering;
  const char *scope;
  OxValue *address;
} Atomic;

static const char *scope_of(OxLegaliser *l, const OxOp *op) {
  static const char *const scopes[] = {"gpu", "cluster", "cta", "cta"};
  const OxAttr *name = ox_op_attr(op, "syncscope");
  if (!ox_attr_size(name))
    return "sys";
  int index = ox_word_index("device cluster block singlethread", ox_span(ox_attr_bytes(name)));
  if (index < 0)
    ox_give_up(l, op, "has the scope %s, which the GPU does not have", ox_attr_str(name));
  return scopes[OX_MAX(index, 0)];
}

// A sequentially consistent access is a fence, then the strongest of the other forms.
static OxValue *instruction(const Atomic *a, const char *opcode, const char *strongest,
                            const char *rest, OxType *result, OxValue *const *args, size_t count) {
  static const char *const orders[] = {
      [OX_LLVM_ACQUIRE] = "acquire", [OX_LLVM_RELEASE] = "release", [OX_LLVM_ACQ_REL] = "acq_rel"};
  static const char *const spaces[] = {
      "", ".global", [OX_SHARED] = ".shared", [OX_CLUSTER] = ".shared::cluster"};
  OxLegaliser *l = a->l;
  bool sequential = a->ordering == OX_LLVM_SEQ_CST;
  const char *order = sequential                      ? strongest
                      : a->ordering < OX_LLVM_ACQUIRE ? "relaxed"
                                                      : orders[a->ordering];
  const char *text = ox_arena_format(
      l->arena, "%s%s.%s.%s%s.%s;",
      sequential ? ox_arena_format(l->arena, "fence.sc.%s; ", a->scope) : "", opcode, order,
      a->scope, spaces[ox_llvm_address_space(ox_value_type(a->address))], rest);
  return ox_make_ptx(l->b, text, true, result, args, count);
}

// These work on integers. A byte travels in a register of 16 bits.

static OxValue *load(const Atomic *a, OxType *type) {
  OxBuilder *b = a->l->b;
  const char *rest = ox_arena_format(a->l->arena, "b%u $0, [$1]", ox_type_width(type));
  OxType *held = ox_iN(b, OX_MAX(ox_type_width(type), 16U));
  return ox_make_as(b, instruction(a, "ld", "acquire", rest, held, &a->address, 1), type);
}

static void store(const Atomic *a, OxValue *value) {
  unsigned width = ox_type_width(ox_value_type(value));
  value = ox_make_as(a->l->b, value, ox_iN(a->l->b, OX_MAX(width, 16U)));
  instruction(a, "st", "release", ox_arena_format(a->l->arena, "b%u [$0], $1", width), NULL,
              OX_VALUES(a->address, value));
}

// Starts a loop before the op that carries one value, and gives that.
static OxValue *begin_loop(const Atomic *a, OxValue *start) {
  OxBuilder *b = a->l->b;
  OxOp *point = ox_builder_point(b);
  OxBlock *loop = ox_make_block(b, ox_make_cut(b, point), ox_value_type(start));
  ox_make_br(b, loop, &start, 1);
  ox_builder_set_point(b, loop, NULL);
  ox_builder_set_point(b, loop, ox_make_br(b, ox_op_block(point), NULL, 0));
  return ox_block_arg(loop, 0);
}

// Goes round again with `now`, until that is the value that the loop carries.
static void end_loop(const Atomic *a, OxValue *carried, OxValue *now) {
  OxBuilder *b = a->l->b;
  OxOp *jump = ox_builder_point(b);
  OxBlock *after = ox_op_successor(jump, 0);
  ox_make_cond_br(b, ox_make_compare(b, OX_LLVM_EQ, now, carried), after, ox_value_block(carried),
                  now);
  ox_op_erase(jump);
  ox_builder_set_point(b, after, ox_block_first(after));
}

// Gives the old value. A byte is swapped within its word, again until the other bytes hold still.
static OxValue *swap(const Atomic *a, OxValue *expected, OxValue *wanted) {
  OxBuilder *b = a->l->b;
  OxType *type = ox_value_type(wanted), *i32 = ox_iN(b, 32);
  if (ox_type_width(type) > 8)
    return instruction(
        a, "atom", "acq_rel",
        ox_arena_format(a->l->arena, "cas.b%u $0, [$1], $2, $3", ox_type_width(type)), type,
        OX_VALUES(a->address, expected, wanted));
  Atomic word = *a;
  word.address = ox_formula(b, "offset(a, sub(0, and(as:i64(a), 3)))", NULL, &a->address, 1);
  OxValue *shift = ox_formula(b, "shl(and(as:i32(a), 3), 3)", i32, &a->address, 1);
  OxValue *others = begin_loop(a, ox_make_int(b, i32, 0));
  const char *place = "or(a, shl(zext:T(b), c))";
  OxValue *old = swap(&word, ox_formula(b, place, i32, OX_VALUES(others, expected, shift)),
                      ox_formula(b, place, i32, OX_VALUES(others, wanted, shift)));
  end_loop(a, others, ox_formula(b, "and(a, xor(shl(255, b), -1))", i32, OX_VALUES(old, shift)));
  return ox_formula(b, "zext:R(lshr(a, b))", type, OX_VALUES(old, shift));
}

static bool adds_half_pair(const OxOp *op) {
  const OxType *type = ox_op_result_type(op, 0);
  return update_of(op) == OX_LLVM_RMW_FADD && ox_type_length(type) == 2 &&
         ox_type_float_format(ox_type_element(type)) == OX_F16;
}

static OxValue *update(const Atomic *a, OxValue *operand, OxType *bits) {
  OxBuilder *b = a->l->b;
  OxType *type = ox_value_type(operand);
  int64_t kind = update_of(a->op);
  bool has_form = ox_type_width(bits) > 8 && ox_type_class(type) != OX_TYPE_VECTOR &&
                  (ox_type_float_format(type) != OX_BF16 || kind == OX_LLVM_RMW_XCHG);
  const char *form = has_form ? updates[kind].types[__builtin_ctz(ox_type_width(bits)) - 4] : NULL;
  form = adds_half_pair(a->op) ? "noftz.f16x2" : form;
  if (form) {
    operand = ox_formula(b, kind == OX_LLVM_RMW_SUB ? "sub(0, a)" : "as:R(a)", bits, &operand, 1);
    return instruction(a, "atom", "acq_rel",
                       ox_arena_format(a->l->arena, "%s.%s $0, [$1], $2", updates[kind].ptx, form),
                       bits, OX_VALUES(a->address, operand));
  }
  Atomic relaxed = *a;
  relaxed.ordering = OX_LLVM_MONOTONIC;
  OxValue *seen = begin_loop(a, load(&relaxed, bits));
  OxValue *next =
      ox_formula(b, updates[kind].formula, type, OX_VALUES(ox_make_as(b, seen, type), operand));
  OxValue *old = swap(a, seen, ox_make_as(b, next, bits));
  end_loop(a, seen, old);
  return old;
}

static OxValue *exchange(Atomic *a, const OxOperation *o, OxType *bits) {
  OxBuilder *b = a->l->b;
  // One instruction serves for success and failure, so it takes what either asks for.
  int64_t failure = ox_attr_int(ox_op_attr(o->op, "failure_ordering"));
  a->ordering = a->ordering == OX_LLVM_RELEASE && failure == OX_LLVM_ACQUIRE
                    ? OX_LLVM_ACQ_REL
                    : OX_MAX(a->ordering, failure);
  OxValue *expected = ox_make_as(b, o->args[1], bits);
  OxValue *old = swap(a, expected, ox_make_as(b, o->args[2], bits));
  return ox_formula(b, "whole:R(as:T(b), eq(b, c))", o->result,
                    OX_VALUES(o->args[1], old, expected));
}

static bool as_ptx(OxLegaliser *l, const OxOperation *o) {
  if (ordering_of(o->op) == OX_LLVM_NOT_ATOMIC)
    return false;
  OxLlvmOp code = ox_llvm_op(o->op);
  Atomic a = {l, o->op, ordering_of(o->op), scope_of(l, o->op), o->args[code == OX_LLVM_STORE]};
  OxType *type = value_type(o);
  unsigned width = (unsigned)ox_llvm_bits(l->layout, type);
  unsigned space = ox_llvm_address_space(ox_value_type(a.address));
  if (width > 128)
    return ox_give_up(l, o->op, "is atomic on %s, which the GPU does not allow", ox_type_str(type));
  if (space > OX_GLOBAL && space != OX_SHARED && space != OX_CLUSTER)
    return ox_give_up(l, o->op, "is atomic in address space %u, which the GPU does not allow",
                      space);
  // The instruction names its space, as LLVM cannot infer that through inline PTX.
  if (spaces_of(a.address) == 1U << OX_SHARED)
    a.address = ox_make_as(l->b, a.address, ox_ptr_in(l->b, OX_SHARED));
  OxType *bits = ox_iN(l->b, width);
  if (code == OX_LLVM_STORE) {
    store(&a, ox_make_as(l->b, o->args[0], bits));
    return ox_becomes(l, o, NULL);
  }
  if (code == OX_LLVM_CMPXCHG)
    return ox_becomes(l, o, exchange(&a, o, bits));
  OxValue *old = code == OX_LLVM_LOAD ? load(&a, bits) : update(&a, o->args[1], bits);
  return ox_becomes(l, o, ox_make_as(l->b, old, type));
}

// A plain `atom` is relaxed and reaches the whole GPU.
static bool is_plain(const OxOp *op) {
  const char *scope = ox_attr_bytes(ox_op_attr(op, "syncscope"));
  return ordering_of(op) == OX_LLVM_MONOTONIC && scope && *scope;
}

static bool strong_as_ptx(OxLegaliser *l, const OxOperation *o) {
  return (!is_plain(o->op) || adds_half_pair(o->op)) && as_ptx(l, o);
}

// LLVM 21 and 22 write each update as a plain `atom`. 23 gets the same code, so that all agree.
const OxFault ox_fault_weak_atomics = {"weak-atomics", OX_FOR_LLVM,
                                       RULES({"atomicrmw", .rewrite = strong_as_ptx})};

static bool add_as_ptx(OxLegaliser *l, const OxOperation *o) {
  if (update_of(o->op) != OX_LLVM_RMW_FADD || ox_type_class(o->result) == OX_TYPE_VECTOR)
    return false;
  OxOperation placed = *o;
  if (spaces_of(o->args[0]) == 1U << OX_GLOBAL)
    placed.args[0] = ox_make_as(l->b, o->args[0], ox_ptr_in(l->b, OX_GLOBAL));
  return as_ptx(l, &placed);
}

// LLVM 23 makes a loop of the addition, because the instruction flushes subnormal f32 values.
const OxFault ox_fault_float_atomics = {
    "float-atomics", OX_FOR_LLVM23, RULES({"atomicrmw", .to = F16 | F32, .rewrite = add_as_ptx})};

// LLVM 21 drops the scope.
const OxFault ox_fault_swap_scope = {"swap-scope", OX_FOR_LLVM21,
                                     RULES({"cmpxchg", .rewrite = as_ptx})};

// The few that libNVVM gets right stay, so that it can find their space.
static bool rare_as_ptx(OxLegaliser *l, const OxOperation *o) {
  int64_t kind = update_of(o->op);
  bool is_right = l->target.reader != OX_FOR_DIRECT && is_plain(o->op) &&
                  strcmp(scope_of(l, o->op), "gpu") == 0 && kind <= OX_LLVM_RMW_UMIN &&
                  updates[kind].ptx &&
                  ox_llvm_address_space(ox_value_type(o->args[0])) <= OX_SHARED &&
                  (ox_type_is_int(o->result, 32) || ox_type_is_int(o->result, 64));
  return !is_right && as_ptx(l, o);
}

static bool fence_as_ptx(OxLegaliser *l, const OxOperation *o) {
  const char *scope = ox_attr_bytes(ox_op_attr(o->op, "syncscope"));
  bool sequential = ox_attr_int(ox_op_attr(o->op, "ordering")) == OX_LLVM_SEQ_CST;
  const char *text = scope && strcmp(scope, "singlethread") == 0
                         ? ""
                         : ox_arena_format(l->arena, "fence.%s.%s;", sequential ? "sc" : "acq_rel",
                                           scope_of(l, o->op));
  return ox_becomes(l, o, ox_make_ptx(l->b, text, true, NULL, NULL, 0));
}

// libNVVM refuses atomic loads, stores and fences, and forgets the ordering and scope of the rest.
const OxFault ox_fault_nvvm_atomics = {"nvvm-atomics", OX_FOR_NVVM | OX_FOR_DIRECT,
                                       RULES({"load store cmpxchg", .rewrite = as_ptx},
                                             {"atomicrmw", .rewrite = rare_as_ptx},
                                             {"fence", .rewrite = fence_as_ptx})};

static bool thread_fence_as_ptx(OxLegaliser *l, const OxOperation *o) {
  const char *scope = ox_attr_bytes(ox_op_attr(o->op, "syncscope"));
  return scope && strcmp(scope, "singlethread") == 0 && fence_as_ptx(l, o);
}

// LLVM gives up on a fence that only restrains the compiler, such as Rust's `compiler_fence`.
const OxFault ox_fault_thread_fences = {"thread-fences", OX_FOR_LLVM,
                                        RULES({"fence", .rewrite = thread_fence_as_ptx})};

static bool update_in_loop(OxLegaliser *l, const OxOperation *o) {
  OxType *bits = ox_iN(l->b, (unsigned)ox_llvm_bits(l->layout, o->result));
  Atomic a = {l};
  OxValue *seen = begin_loop(&a, ox_make_int(l->b, bits, 0));
  OxValue *next = ox_formula(l->b, updates[update_of(o->op)].formula, o->result,
                             OX_VALUES(ox_make_as(l->b, seen, o->result), o->args[1]));
  next = ox_make_as(l->b, next, bits);
  ox_begin(l->b, "llvm.cmpxchg");
  ox_add_operands(l->b, OX_VALUES(o->args[0], seen, next));
  ox_set(l->b, "ordering", ox_i64_attr(l->ctx, OX_LLVM_SEQ_CST));
  ox_set(l->b, "failure_ordering", ox_i64_attr(l->ctx, OX_LLVM_SEQ_CST));
  OxValue *old = ox_make_extract(l->b, ox_finish_value(l->b), 0);
  end_loop(&a, seen, old);
  return ox_becomes(l, o, ox_make_as(l->b, old, o->result));
}

// The rest of what bf16-as-bits in numbers.c leaves for a host.
const OxFault ox_fault_host_bf16 = {
    "bf16-as-bits", OX_FOR_JIT,
    RULES({"atomicrmw", .to = BF16, .rewrite = update_in_loop}, {"*", BF16, .rewrite = ox_in_f32})};

static bool check_scope(OxLegaliser *l, const OxOperation *o) {
  scope_of(l, o->op);
  return l->failed;
}

// LLVM 21 gives up on a scope that it does not know, and does not say where that is.
const OxFault ox_fault_unknown_scopes = {
    "unknown-scopes", OX_FOR_LLVM21,
    RULES({"load store atomicrmw cmpxchg fence", .rewrite = check_scope})};
