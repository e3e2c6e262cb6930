// Describes a kernel's accesses to memory for the checker: their sizes and kinds, and what their
// addresses are based on. Imported PTX computes addresses as integers, so those are followed too.
#include "runtime/cpu/compile/checks.h"
#include "runtime/cpu/compile/nvvm.h"

enum { FURTHEST = 64, DEEPEST = 6 };

static bool is_pointer(const OxValue *value) {
  return ox_llvm_type_kind(ox_value_type(value)) == OX_LLVM_PTR_TYPE;
}

// ---- What an address is based on ----

// Whether an integer is surely a distance within one object.
// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST
static bool is_distance(const OxValue *value, int depth) {
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_ADD || code == OX_LLVM_SUB)
    return depth < DEEPEST && is_distance(ox_op_operand(op, 0), depth + 1) &&
           is_distance(ox_op_operand(op, 1), depth + 1);
  if (code == OX_LLVM_ZEXT || code == OX_LLVM_SEXT)
    return ox_type_width(ox_value_type(value)) == 64 ||
           ox_type_width(ox_op_operand_type(op, 0)) < 32;
  return code == OX_LLVM_CONSTANT || code == OX_LLVM_MUL || code == OX_LLVM_SHL;
}

// The same address as another type, or NULL.
static OxValue *uncast(const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  return code == OX_LLVM_ADDRSPACECAST || code == OX_LLVM_INTTOPTR || code == OX_LLVM_PTRTOINT
             ? ox_op_operand(op, 0)
             : NULL;
}

// What a pointer is a plain offset from; for a variable its name, as several ops may give that.
static const void *object_of(const OxValue *pointer) {
  const OxOp *op = ox_value_op(pointer);
  for (int i = 0; i < FURTHEST && (uncast(op) || ox_llvm_op(op) == OX_LLVM_GEP); i++)
    op = ox_value_op(pointer = ox_op_operand(op, 0));
  return ox_llvm_op(op) == OX_LLVM_ADDRESSOF ? (const void *)ox_get(op, "global_name") : pointer;
}

// Whether the address of another object is a term of an integer. In the loops of PTX, LLVM may
// reach one array by adding the difference of two pointers to another.
// NOLINTNEXTLINE(misc-no-recursion): to DEEPEST
static bool leaves_object(const OxValue *value, const void *object, int depth) {
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_PTRTOINT || depth == DEEPEST)
    return code == OX_LLVM_PTRTOINT && object_of(value) != object;
  const OxEdge *edge = op ? NULL : ox_block_first_edge(ox_value_block(value));
  for (int i = 0; edge && i < 2; i++, edge = ox_edge_next(edge))
    if (leaves_object(ox_passed_value(edge, value), object, depth + 1))
      return true;
  bool sums =
      code == OX_LLVM_ADD || code == OX_LLVM_SUB || code == OX_LLVM_SEXT || code == OX_LLVM_ZEXT;
  for (size_t i = 0; sums && i < ox_op_operand_count(op); i++)
    if (leaves_object(ox_op_operand(op, i), object, depth + 1))
      return true;
  return false;
}

// A slice is packed and unpacked again on its way to a function.
static OxValue *unpack(const OxOp *op) {
  OxAttr *position = ox_llvm_op(op) == OX_LLVM_EXTRACTVALUE ? ox_get(op, "position") : NULL;
  while (ox_attr_count(position) == 1 &&
         ox_llvm_op(op = ox_value_op(ox_op_operand(op, 0))) == OX_LLVM_INSERTVALUE)
    if (ox_attr_int_at(ox_get(op, "position"), 0) == ox_attr_int_at(position, 0))
      return ox_op_operand(op, 1);
  return NULL;
}

// The address that an op's result is derived from, or NULL.
static OxValue *source_of(const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_GEP && ox_op_operand_count(op) == 2 &&
      leaves_object(ox_op_operand(op, 1), object_of(ox_op_operand(op, 0)), 0))
    return NULL;
  if (code == OX_LLVM_GEP || uncast(op))
    return ox_op_operand(op, 0);
  for (size_t i = 0; code == OX_LLVM_ADD && i < 2; i++)
    if (is_distance(ox_op_operand(op, !i), 0))
      return ox_op_operand(op, i);
  return unpack(op);
}

// What an address is derived from on all paths, as when a loop steps through an array; else itself.
static OxValue *root_of(OxValue *address, OxValue **last) {
  OxValue *seen[FURTHEST] = {address}, *root = NULL;
  size_t count = 1;
  for (size_t i = 0; i < count; i++) {
    OxValue *value = seen[i], *user = value;
    for (int k = 0; k < FURTHEST && source_of(ox_value_op(value)); k++)
      value = source_of(ox_value_op(user = value));
    const OxEdge *edge = ox_value_op(value) ? NULL : ox_block_first_edge(ox_value_block(value));
    if (!edge && root && root != value)
      return address;
    if (!edge)
      root = value, *last = user;
    for (; edge; edge = ox_edge_next(edge)) {
      size_t k = 0;
      while (k < count && seen[k] != ox_passed_value(edge, value))
        k++;
      if (k == FURTHEST)
        return address;
      seen[k] = ox_passed_value(edge, value);
      count += k == count;
    }
  }
  return root ? root : address;
}

// An integer among the arguments counts only if it is itself made a pointer, as by PTX's cvta.
static OxOrigin origin_of(const OxUnit *u, OxValue *pointer) {
  OxValue *last = pointer, *root = root_of(pointer, &last);
  OxOp *op = ox_value_op(root);
  OxOrigin origin = {root, ox_llvm_op(op) == OX_LLVM_ALLOCA ? op : NULL, ox_shared_variable(u, op)};
  OxBlock *entry = ox_op_body(u->step);
  origin.parameter = root == ox_block_arg(entry, OX_STEP_ARGS);
  origin.global =
      (ox_llvm_op(op) == OX_LLVM_ADDRESSOF && !origin.variable) ||
      (ox_llvm_op(op) == OX_LLVM_LOAD && ox_op_block(op) == entry &&
       (is_pointer(root) || (is_pointer(last) && ox_type_width(ox_value_type(root)) == 64)));
  OxOp *symbol = ox_llvm_op(op) == OX_LLVM_ADDRESSOF
                     ? ox_symbol_lookup(u->symbols, ox_get(op, "global_name"))
                     : NULL;
  origin.constant = ox_llvm_op(symbol) == OX_LLVM_GLOBAL && ox_get(symbol, "constant");
  return origin;
}

static uint32_t space_of(const OxValue *pointer, const OxOrigin *origin) {
  unsigned space = ox_llvm_address_space(ox_value_type(pointer));
  if (space == OX_SHARED || (space == OX_GENERIC && origin->variable))
    return OX_ACCESS_SHARED;
  return space == OX_GLOBAL || origin->global ? OX_ACCESS_GLOBAL : 0;
}

bool ox_is_global_address(const OxUnit *u, OxValue *pointer) {
  OxOrigin origin = origin_of(u, pointer);
  return space_of(pointer, &origin) == OX_ACCESS_GLOBAL;
}

// ---- Addresses at fixed distances ----

static OxValue *without_casts(OxValue *value) {
  for (int i = 0; i < FURTHEST && uncast(ox_value_op(value)); i++)
    value = uncast(ox_value_op(value));
  return value;
}

static OxValue *without_offsets(OxValue *value) {
  for (int i = 0; i < FURTHEST; i++) {
    const OxOp *op = ox_value_op(value = without_casts(value));
    if (!(ox_llvm_op(op) == OX_LLVM_GEP && ox_op_operand_count(op) == 1) &&
        !(ox_llvm_op(op) == OX_LLVM_ADD && ox_value_constant(ox_op_operand(op, 1))))
      break;
    value = ox_op_operand(op, 0);
  }
  return value;
}

// A base that has several addresses maps to the checker itself.
static void note_neighbour(OxChecker *c, OxValue *pointer, bool store) {
  OxValue *base = without_offsets(pointer), *address = without_casts(pointer);
  const void *known = ox_map_get(c->neighbours[store], base);
  ox_map_set(c->neighbours[store], base, !known || known == address ? (void *)address : c);
}

bool ox_is_one_of_several(const OxChecker *c, OxValue *pointer, bool store) {
  const OxOp *op = ox_value_op(without_casts(pointer));
  return ox_map_get(c->neighbours[store], without_offsets(pointer)) == c ||
         (ox_llvm_op(op) == OX_LLVM_GEP && ox_attr_count(ox_get(op, "rawConstantIndices")) > 1 &&
          ox_llvm_type_kind(ox_get_type(op, "elem_type")) == OX_LLVM_STRUCT_TYPE);
}

// ---- What the kernel writes ----

// Marks the arguments that a load takes: all of them, if it is not at a plain offset.
static void mark_arguments(OxUnit *u, const OxOp *load) {
  OxValue *args = ox_block_arg(ox_op_body(u->step), OX_STEP_ARGS);
  uint64_t start = 0, size = ox_llvm_size(u->layout, ox_op_result_type(load, 0));
  for (OxValue *at = without_casts(ox_op_operand(load, 0)); at != args;) {
    const OxOp *op = ox_value_op(at);
    const OxAttr *indices = ox_llvm_op(op) == OX_LLVM_GEP ? ox_get(op, "rawConstantIndices") : NULL;
    if (ox_attr_count(indices) != 1 || ox_op_operand_count(op) != 1) {
      start = 0, size = u->kernel->arg_bytes;
      break;
    }
    start += (uint64_t)ox_attr_int_at(indices, 0) *
             ox_llvm_size(u->layout, ox_get_type(op, "elem_type"));
    at = without_casts(ox_op_operand(op, 0));
  }
  for (uint64_t i = start / 8; i < u->kernel->arg_bytes / 8 && 8 * i < start + size; i++)
    u->kernel->written_args[i] = true;
}

// This is only a hint. An object that is written against it is watched from then on.
static void trace_write(OxChecker *c, OxValue *pointer) {
  OxUnit *u = c->u;
  OX_VEC(OxValue *) pending = {0};
  OX_PUSH(u->arena, pending, pointer);
  while (pending.count) {
    OxValue *value = pending.items[--pending.count];
    OxOp *op = ox_value_op(value);
    OxLlvmOp code = ox_llvm_op(op);
    unsigned width = ox_type_width(ox_value_type(value));
    if ((width && width < 64) || is_distance(value, 0) || ox_map_get(c->traced, value))
      continue;
    ox_map_set(c->traced, value, value);
    if (source_of(op)) {
      OX_PUSH(u->arena, pending, source_of(op));
    } else if (!op) {
      u->kernel->writes_anywhere |= !ox_block_first_edge(ox_value_block(value));
      OX_EACH_EDGE(edge, ox_value_block(value))
        OX_PUSH(u->arena, pending, ox_passed_value(edge, value));
    } else if (code == OX_LLVM_LOAD && origin_of(u, ox_op_operand(op, 0)).parameter) {
      mark_arguments(u, op);
    } else if (code == OX_LLVM_ADDRESSOF) {
      u->kernel->writes_variables |= !ox_shared_variable(u, op);
    } else if (ox_op_has_trait(op, OX_PURE)) {
      for (size_t i = 0; i < ox_op_operand_count(op); i++)
        OX_PUSH(u->arena, pending, ox_op_operand(op, i));
    } else if (code != OX_LLVM_ALLOCA) {
      u->kernel->writes_anywhere = true;
    }
  }
}

static void limit_granule(uint32_t *log, uint64_t bytes) {
  *log = OX_MIN(*log, (uint32_t)__builtin_ctzll(bytes));
}

static void note_write(OxChecker *c, const OxMemoryAccess *a) {
  OxCpuKernel *kernel = c->u->kernel;
  uint64_t bytes = a->length ? 1 : a->size | a->align;
  if (a->origin.local || a->origin.parameter ||
      ox_llvm_address_space(ox_value_type(a->pointer)) == OX_LOCAL)
    return;
  if (!(a->mode & OX_ACCESS_GLOBAL))
    limit_granule(&kernel->granule_log, bytes);
  if (a->mode & OX_ACCESS_SHARED)
    return;
  limit_granule(&kernel->global_granule_log, bytes);
  trace_write(c, a->pointer);
}

// ---- Accesses ----

static OxMemoryAccess describe_bulk(OxOp *op, size_t index) {
  OxMemoryAccess a = {op, ox_op_operand(op, index), ox_op_operand(op, 2),
                      .mode = index ? OX_ACCESS_READ | OX_ACCESS_PADDED : OX_ACCESS_WRITE};
  a.mode |= ox_llvm_op(op) == OX_LLVM_MEMSET ? OX_ACCESS_FILL : 0;
  a.size = (uint64_t)ox_attr_int(ox_op_attr(op, "len"));
  a.align = OX_MAX(1, (uint64_t)ox_attr_int(ox_arg_attr(op, index, "llvm.align")));
  if (ox_op_attr(op, "len") || ox_value_constant(a.length)) {
    a.size = a.size ? a.size : (uint64_t)ox_attr_int(ox_value_constant(a.length));
    a.length = NULL;
  }
  return a;
}

bool ox_cpu_expand_copy(OxUnit *u, OxOp *op, OxOps *list) {
  enum { WORD = 4, LONGEST = 32 };
  if (ox_llvm_op(op) != OX_LLVM_MEMCPY || ox_get_int(op, "isVolatile"))
    return false;
  OxMemoryAccess to = describe_bulk(op, 0), from = describe_bulk(op, 1);
  if (to.length || !to.size || to.size > LONGEST || (to.size | to.align | from.align) % WORD)
    return false;
  ox_builder_before(u->b, op);
  OxType *words = ox_vector_type(u->ctx, u->i32, (int64_t)(to.size / WORD));
  OxValue *value = ox_make_load(u->b, words, (OxPlace){from.pointer, from.align});
  OxOp *store = ox_make_store(u->b, value, (OxPlace){to.pointer, to.align});
  OX_PUSH(u->arena, *list, ox_value_op(value));
  OX_PUSH(u->arena, *list, store);
  return ox_replace(u->b, op, NULL);
}

// Whether a load gives a compare-and-swap its first guess.
static bool is_first_guess(const OxValue *value, int depth) { // NOLINT(misc-no-recursion)
  OX_EACH_USE(use, value) {
    const OxOp *user = ox_use_op(use);
    const OxValue *onward =
        ox_llvm_op(user) == OX_LLVM_BITCAST ? ox_op_result(user, 0) : ox_receiver_of(use);
    if ((ox_llvm_op(user) == OX_LLVM_CMPXCHG && ox_use_index(use) == 1) ||
        (onward && depth < 3 && is_first_guess(onward, depth + 1)))
      return true;
  }
  return false;
}

// A volatile store passes for atomic, and so does a volatile load that is spun on. So does a plain
// load that only looks whether an atomic on the same struct or word is worth trying.
static uint32_t mode_of(OxChecker *c, OxOp *op, OxValue *pointer) {
  OxLlvmOp code = ox_llvm_op(op);
  bool is_volatile = ox_get(op, "volatile_"), used = !ox_op_is_unused(op);
  bool atomic = ox_get_int(op, "ordering") ||
                (is_volatile && (code != OX_LLVM_LOAD || ox_map_get(c->u->polls, op)));
  bool peeks = code == OX_LLVM_LOAD && (ox_map_get(c->exchanged, without_offsets(pointer)) ||
                                        is_first_guess(ox_op_result(op, 0), 0));
  // Cooperative groups set up a barrier by having each warp clear its own bit.
  int64_t combines = code == OX_LLVM_ATOMICRMW && !used ? ox_get_int(op, "bin_op") : -1;
  bool only_writes =
      code == OX_LLVM_STORE || combines == OX_LLVM_RMW_XCHG || combines == OX_LLVM_RMW_AND;
  if (code == OX_LLVM_ATOMICRMW || code == OX_LLVM_CMPXCHG)
    ox_map_set(c->exchanged, without_offsets(pointer), op);
  return (only_writes ? 0 : OX_ACCESS_READ) | (code == OX_LLVM_LOAD ? 0 : OX_ACCESS_WRITE) |
         (atomic || peeks ? OX_ACCESS_ATOMIC : 0) | (is_volatile ? OX_ACCESS_VOLATILE : 0) |
         ((atomic || is_volatile) && used ? OX_ACCESS_LISTENS : 0);
}

static OxMemoryAccess describe_plain(OxChecker *c, OxOp *op) {
  OxUnit *u = c->u;
  OxLlvmOp code = ox_llvm_op(op);
  OxType *type = code == OX_LLVM_LOAD ? ox_op_result_type(op, 0)
                                      : ox_op_operand_type(op, code != OX_LLVM_STORE);
  OxValue *pointer = ox_op_operand(op, code == OX_LLVM_STORE);
  uint64_t bits = ox_llvm_bits(u->layout, type), align = ox_get_uint(op, "alignment");
  if (code == OX_LLVM_LOAD || code == OX_LLVM_STORE)
    note_neighbour(c, pointer, code == OX_LLVM_STORE);
  return (OxMemoryAccess){op,
                          pointer,
                          .size = bits ? (bits + 7) / 8 : ox_llvm_size(u->layout, type),
                          .align = align ? align : ox_llvm_alignment(u->layout, type),
                          .mode = mode_of(c, op, pointer) | (bits ? 0 : OX_ACCESS_PADDED),
                          .ordering = ox_get_int(op, "ordering")};
}

static void add(OxChecker *c, OxMemoryAccesses *list, OxMemoryAccess a) {
  a.origin = origin_of(c->u, a.pointer);
  a.mode |= space_of(a.pointer, &a.origin);
  // A number that began as another kind of address says nothing of this one.
  if (a.mode & OX_ACCESS_SHARED && !a.origin.variable)
    a.origin = (OxOrigin){0};
  // A volatile load of shared memory is how code counts on a warp's running in step.
  if (a.mode & OX_ACCESS_SHARED && !(a.mode & OX_ACCESS_ATOMIC))
    a.mode &= ~(uint32_t)OX_ACCESS_LISTENS;
  if (a.origin.parameter || (!a.length && !a.size))
    return;
  if (a.mode & OX_ACCESS_WRITE)
    note_write(c, &a);
  c->accesses += !a.origin.local;
  OX_PUSH(c->u->arena, *list, a);
}

void ox_describe_accesses(OxChecker *c, OxOp *op, OxMemoryAccesses *list) {
  OxLlvmOp code = ox_llvm_op(op);
  if (ox_is_bulk(op))
    add(c, list, describe_bulk(op, 0));
  if (code == OX_LLVM_MEMCPY || code == OX_LLVM_MEMMOVE)
    add(c, list, describe_bulk(op, 1));
  if (code == OX_LLVM_LOAD || code == OX_LLVM_STORE || code == OX_LLVM_ATOMICRMW ||
      code == OX_LLVM_CMPXCHG)
    add(c, list, describe_plain(c, op));
  // What the executor writes for an `nvvm` op is in whole words.
  for (size_t i = 0; (!code || ox_nvvm_name(op)) && i < ox_op_operand_count(op); i++)
    if (is_pointer(ox_op_operand(op, i)))
      limit_granule(&c->u->kernel->granule_log, 4);
}
