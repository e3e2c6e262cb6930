// Atomic operations and fences for libNVVM, which refuses some and forgets the ordering and scope
// of the others. They are written as PTX, or as a loop around a compare-and-swap where PTX has
// none.
#include "nvvm.h"

/// What all the instructions for one atomic op share.
typedef struct Atomic {
  int64_t ordering;
  const char *scope;
  OxType *pointer;
} Atomic;

static const char *scope_of(Writer *w, const OxAttr *name) {
  static const char *const scopes[][2] = {{"", "sys"},
                                          {"device", "gpu"},
                                          {"cluster", "cluster"},
                                          {"block", "cta"},
                                          {"singlethread", "cta"}};
  for (size_t i = 0; i < OX_COUNT(scopes); i++)
    if (!strcmp(name ? ox_attr_bytes(name) : "", scopes[i][0]))
      return scopes[i][1];
  ox_ll_fail(w, "has the scope %s, which the GPU does not have", ox_attr_str(name));
  return "sys";
}

static const char *space_of(Writer *w, const OxType *pointer) {
  static const char *const spaces[] = {
      [0] = "", [1] = ".global", [3] = ".shared", [7] = ".shared::cluster"};
  unsigned space = ox_llvm_address_space(pointer);
  if (space < OX_COUNT(spaces) && spaces[space])
    return spaces[space];
  ox_ll_fail(w, "is atomic in address space %u, which the GPU does not allow", space);
  return "";
}

static char constraint_of(const OxType *type) {
  unsigned width = ox_type_width(type);
  return (char)(width <= 16 ? 'h' : width == 32 ? 'r' : width == 64 ? 'l' : 'q');
}

// A sequentially consistent access is a fence, then the strongest of the other forms.
static void put_ptx(Writer *w, const Atomic *a, const char *opcode, const char *strongest) {
  static const char *const names[] = {
      [OX_LLVM_ACQUIRE] = "acquire", [OX_LLVM_RELEASE] = "release", [OX_LLVM_ACQ_REL] = "acq_rel"};
  bool sequential = a->ordering == OX_LLVM_SEQ_CST;
  put(w, "asm sideeffect \"");
  if (sequential)
    PUT_FORMAT(w, "fence.sc.%s; ", a->scope);
  PUT_FORMAT(w, "%s.%s.%s%s", opcode,
             sequential                      ? strongest
             : a->ordering < OX_LLVM_ACQUIRE ? "relaxed"
                                             : names[a->ordering],
             a->scope, space_of(w, a->pointer));
}

static Operation named(Writer *w, const Atomic *a, const char *what, OxType *type, size_t count) {
  const char *name = ox_arena_format(w->arena, "%s.%d.%s", what, (int)a->ordering, a->scope);
  return (Operation){name, type, {a->pointer, type, type}, count};
}

// ---- Helpers on integers. The pointer is `%a`. ----

static void write_load(Writer *w, const Operation *o, const void *data) {
  bool byte = ox_type_width(o->result) == 8;
  ox_ll_expand(w, o, byte ? "%x = call i16 " : "%r = call $R ");
  put_ptx(w, data, "ld", "acquire");
  PUT_FORMAT(w, ".b%u $0, [$1];\", \"=%c,l,~{memory}\"", ox_type_width(o->result),
             constraint_of(o->result));
  ox_ll_expand(w, o, byte ? "($T %a)|%r = trunc i16 %x to i8" : "($T %a)");
}

static void write_store(Writer *w, const Operation *o, const void *data) {
  bool byte = ox_type_width(o->types[1]) == 8;
  ox_ll_expand(w, o, byte ? "%x = zext i8 %b to i16|call void " : "call void ");
  put_ptx(w, data, "st", "release");
  PUT_FORMAT(w, ".b%u [$0], $1;\", \"l,%c,~{memory}\"", ox_type_width(o->types[1]),
             constraint_of(o->types[1]));
  ox_ll_expand(w, o, byte ? "($T %a, i16 %x)" : "($T %a, $U %b)");
}

static void put_swap(Writer *w, const Atomic *a, OxType *type);

// A byte is swapped within its word, again until the other bytes hold still.
static void write_byte_swap(Writer *w, const Operation *o, const void *data) {
  ox_ll_expand(w, o,
               "%address = ptrtoint $T %a to i64|%low = and i64 %address, 3|"
               "%back = sub i64 0, %low|%word = getelementptr i8, $T %a, i64 %back|"
               "%bytes = trunc i64 %low to i32|%shift = shl i32 %bytes, 3|"
               "%mask = shl i32 255, %shift|%keep = xor i32 %mask, -1|%b32 = zext i8 %b to i32|"
               "%c32 = zext i8 %c to i32|%expected = shl i32 %b32, %shift|"
               "%wanted = shl i32 %c32, %shift|br label %again\n"
               "again:|%others = phi i32 [0, %entry], [%now, %again]|"
               "%from = or i32 %others, %expected|%to = or i32 %others, %wanted|%old = call ");
  put_swap(w, data, int_type(w, 32));
  ox_ll_expand(w, o,
               "($T %word, i32 %from, i32 %to)|%now = and i32 %old, %keep|"
               "%moved = icmp ne i32 %now, %others|br i1 %moved, label %again, label %done\n"
               "done:|%down = lshr i32 %old, %shift|%r = trunc i32 %down to i8");
}

static void write_swap(Writer *w, const Operation *o, const void *data) {
  char c = constraint_of(o->result);
  ox_ll_expand(w, o, "%r = call $R ");
  put_ptx(w, data, "atom", "acq_rel");
  PUT_FORMAT(w, ".cas.b%u $0, [$1], $2, $3;\", \"=%c,l,%c,%c,~{memory}\"", ox_type_width(o->result),
             c, c, c);
  ox_ll_expand(w, o, "($T %a, $R %b, $R %c)");
}

// A compare-and-swap that returns the old value.
static void put_swap(Writer *w, const Atomic *a, OxType *type) {
  Operation o = named(w, a, "swap", type, 3);
  ox_ll_define_helper(w, &o, ox_type_width(type) == 8 ? write_byte_swap : write_swap, a);
}

// ---- The ops. Each helper turns its values into integers, and its result back. ----

// `types` lists the PTX instruction's types that have 16, 32, 64 and 128 bits. `update` gives
// `%new` from `%old` and `%b`, all of the value's type.
#define COMPARED(predicate)                                                                        \
  "%p = icmp " predicate " $R %old, %b|%new = select i1 %p, $R %old, $R %b"
#define CALLED(name) "%new = call $(" name " R R R)($R %old, $R %b)"
static const struct Update {
  const char *name, *ptx, *types[4], *update;
} updates[] = {
    {"xchg", "exch", {NULL, "b32", "b64", "b128"}, "%new = bitcast $R %b to $R"},
    {"add", "add", {NULL, "u32", "u64"}, "%new = add $R %old, %b"},
    {"sub", "add", {NULL, "u32", "u64"}, "%new = sub $R %old, %b"},
    {"and", "and", {NULL, "b32", "b64"}, "%new = and $R %old, %b"},
    {"nand", .update = "%both = and $R %old, %b|%new = xor $R %both, -1"},
    {"or", "or", {NULL, "b32", "b64"}, "%new = or $R %old, %b"},
    {"xor", "xor", {NULL, "b32", "b64"}, "%new = xor $R %old, %b"},
    {"max", "max", {NULL, "s32", "s64"}, COMPARED("sgt")},
    {"min", "min", {NULL, "s32", "s64"}, COMPARED("slt")},
    {"umax", "max", {NULL, "u32", "u64"}, COMPARED("ugt")},
    {"umin", "min", {NULL, "u32", "u64"}, COMPARED("ult")},
    {"fadd", "add", {"noftz.f16", "f32", "f64"}, CALLED("fadd")},
    {"fsub", .update = CALLED("fsub")},
    {"fmax", .update = CALLED("maxnum")},
    {"fmin", .update = CALLED("minnum")},
    {"uinc_wrap",
     "inc",
     {NULL, "u32"},
     "%p = icmp uge $R %old, %b|%next = add $R %old, 1|%new = select i1 %p, $R 0, $R %next"},
    {"udec_wrap",
     "dec",
     {NULL, "u32"},
     "%next = sub $R %old, 1|%p = icmp uge $R %next, %b|%new = select i1 %p, $R %b, $R %next"},
    {"usub_cond", .update = "%p = icmp uge $R %old, %b|%less = sub $R %old, %b|"
                            "%new = select i1 %p, $R %less, $R %old"},
    {"usub_sat", .update = CALLED("usub.sat")},
    {"fmaximum", .update = CALLED("maximum")},
    {"fminimum", .update = CALLED("minimum")},
};

typedef struct Access {
  Atomic atomic;
  OxType *value, *bits;
  const struct Update *update;
} Access;

// Writes `%to = %from`, converted to the integer of its bits or back from that.
static void convert(Writer *w, const Access *access, const char *to, const char *from, bool back) {
  const char *cast = !is_pointer(access->value) ? "bitcast" : back ? "inttoptr" : "ptrtoint";
  PUT_FORMAT(w, "\n  %%%s = %s ", to, cast);
  put_type(w, back ? access->bits : access->value);
  PUT_FORMAT(w, " %%%s to ", from);
  put_type(w, back ? access->value : access->bits);
  put(w, "\n  ");
}

static void put_load(Writer *w, const Atomic *atomic, OxType *bits) {
  Operation load = named(w, atomic, "load.bits", bits, 1);
  put(w, "%loaded = call ");
  ox_ll_define_helper(w, &load, write_load, atomic);
  ox_ll_expand(w, &load, "($T %a)");
}

static void write_atomic_load(Writer *w, const Operation *o, const void *data) {
  const Access *access = data;
  put_load(w, &access->atomic, access->bits);
  convert(w, access, "r", "loaded", true);
}

// As in LLVM, the value comes before the pointer.
static void write_atomic_store(Writer *w, const Operation *o, const void *data) {
  const Access *access = data;
  Operation store = named(w, &access->atomic, "store.bits", access->bits, 2);
  store.result = NULL;
  convert(w, access, "x", "a", false);
  put(w, "call ");
  ox_ll_define_helper(w, &store, write_store, &access->atomic);
  ox_ll_expand(w, &store, "($T %b, $U %x)");
}

static void write_exchange(Writer *w, const Operation *o, const void *data) {
  const Access *access = data;
  Operation swap = named(w, &access->atomic, "swap", access->bits, 3);
  convert(w, access, "x", "b", false);
  convert(w, access, "y", "c", false);
  put(w, "%z = call ");
  put_swap(w, &access->atomic, access->bits);
  ox_ll_expand(w, &swap, "($T %a, $R %x, $R %y)|%ok = icmp eq $R %z, %x");
  convert(w, access, "old", "z", true);
  ox_ll_expand(w, o, "%s = insertvalue $R undef, $U %old, 0|%r = insertvalue $R %s, i1 %ok, 1");
}

static void write_update_loop(Writer *w, const Operation *o, const Access *access) {
  Atomic relaxed = {OX_LLVM_MONOTONIC, access->atomic.scope, access->atomic.pointer};
  Operation swap = named(w, &access->atomic, "swap", access->bits, 3);
  put_load(w, &relaxed, access->bits);
  ox_ll_expand(w, &swap, "|br label %again\nagain:|%seen = phi $R [%loaded, %entry], [%z, %again]");
  convert(w, access, "old", "seen", true);
  ox_ll_expand(w, o, access->update->update);
  convert(w, access, "y", "new", false);
  put(w, "%z = call ");
  put_swap(w, &access->atomic, access->bits);
  ox_ll_expand(w, &swap,
               "($T %a, $R %seen, $R %y)|%ok = icmp eq $R %z, %seen|"
               "br i1 %ok, label %done, label %again\ndone:");
}

static void write_update(Writer *w, const Operation *o, const void *data) {
  const Access *access = data;
  unsigned width = ox_type_width(access->bits);
  bool scalar = ox_type_class(access->value) != OX_TYPE_VECTOR &&
                ox_type_float_format(access->value) != OX_BF16;
  const char *type = scalar && width > 8 ? access->update->types[__builtin_ctz(width) - 4] : NULL;
  if (type) {
    Operation bits = named(w, &access->atomic, "", access->bits, 2);
    bool negate = access->update == &updates[OX_LLVM_RMW_SUB];
    convert(w, access, "x", "b", false);
    ox_ll_expand(w, &bits, negate ? "%y = sub $R 0, %x|%z = call $R " : "%z = call $R ");
    put_ptx(w, &access->atomic, "atom", "acq_rel");
    PUT_FORMAT(w, ".%s.%s $0, [$1], $2;\", \"=%c,l,%c,~{memory}\"", access->update->ptx, type,
               constraint_of(access->bits), constraint_of(access->bits));
    ox_ll_expand(w, &bits, negate ? "($T %a, $R %y)" : "($T %a, $R %x)");
  } else {
    write_update_loop(w, o, access);
  }
  convert(w, access, "r", "z", true);
}

static void put_fence(Writer *w, OxOp *op) {
  const OxAttr *scope = ox_op_attr_at(op, OX_LLVM_FENCE_SYNCSCOPE);
  bool sequential = ox_attr_int(ox_op_attr_at(op, OX_LLVM_FENCE_ORDERING)) == OX_LLVM_SEQ_CST;
  put(w, "  call void asm sideeffect \"");
  if (!scope || strcmp(ox_attr_bytes(scope), "singlethread") != 0)
    PUT_FORMAT(w, "fence.%s.%s;", sequential ? "sc" : "acq_rel", scope_of(w, scope));
  put(w, "\", \"~{memory}\"");
  ox_ll_helper_arguments(w, op, 0);
}

// One instruction serves for success and failure, so it takes what either asks for.
static int64_t merged_ordering(int64_t success, int64_t failure) {
  if (success == OX_LLVM_RELEASE && failure == OX_LLVM_ACQUIRE)
    return OX_LLVM_ACQ_REL;
  return OX_MAX(success, failure);
}

static Access describe(Writer *w, OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  Access access = {{ox_attr_int(ox_op_attr_at(op, OX_LLVM_ORDERING)),
                    scope_of(w, ox_op_attr_at(op, OX_LLVM_SYNCSCOPE)),
                    ox_op_operand_type(op, code == OX_LLVM_STORE)},
                   code == OX_LLVM_LOAD ? ox_op_result_type(op, 0)
                                        : ox_op_operand_type(op, code != OX_LLVM_STORE)};
  int64_t detail = ox_attr_int(ox_op_attr_at(op, OX_LLVM_RMW_OPERATION));
  if (code == OX_LLVM_CMPXCHG)
    access.atomic.ordering = merged_ordering(access.atomic.ordering, detail);
  access.update = code == OX_LLVM_ATOMICRMW ? &updates[detail] : NULL;
  int64_t width = is_pointer(access.value) ? 64 : ox_type_width(ox_type_scalar(access.value));
  width *= ox_type_class(access.value) == OX_TYPE_VECTOR ? ox_type_length(access.value) : 1;
  if (width < 8 || width > 128 || width & (width - 1))
    ox_ll_fail(w, "is atomic on %s, which the GPU does not allow", ox_type_str(access.value));
  else
    access.bits = int_type(w, (unsigned)width);
  return access;
}

// These libNVVM writes as a plain `atom`, which is what they are, and it finds their space.
static bool is_native(const Access *access) {
  return access->update && access->atomic.ordering == OX_LLVM_MONOTONIC &&
         !strcmp(access->atomic.scope, "gpu") && access->update <= &updates[OX_LLVM_RMW_UMIN] &&
         access->update->ptx && ox_llvm_address_space(access->atomic.pointer) <= 3 &&
         (ox_type_is_int(access->value, 32) || ox_type_is_int(access->value, 64));
}

// LLVM 22 writes each update as a plain `atom`, which is relaxed and reaches the whole GPU.
bool ox_ll_is_weakened(const OxOp *update) {
  enum { LOCAL = 5 };
  return ox_type_width(ox_op_result_type(update, 0)) <= 64 &&
         ox_llvm_address_space(ox_op_operand_type(update, 0)) != LOCAL &&
         (ox_attr_int(ox_op_attr_at(update, OX_LLVM_ORDERING)) > OX_LLVM_MONOTONIC ||
          !ox_attr_size(ox_op_attr_at(update, OX_LLVM_SYNCSCOPE)));
}

bool ox_ll_nvvm_atomic(Writer *w, OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_FENCE) {
    put_fence(w, op);
    return true;
  }
  if (ox_attr_int(ox_op_attr_at(op, OX_LLVM_ORDERING)) == OX_LLVM_NOT_ATOMIC)
    return false;
  Access access = describe(w, op);
  if (w->failed || is_native(&access))
    return w->failed;
  const char *what = access.update ? access.update->name : ox_ll_opcode(op);
  Operation o =
      ox_ll_operation_of(op, named(w, &access.atomic, what, NULL, 0).name, ox_op_operand_count(op));
  begin_instruction(w, op);
  put(w, "call ");
  ox_ll_define_helper(w, &o,
                      code == OX_LLVM_LOAD      ? write_atomic_load
                      : code == OX_LLVM_STORE   ? write_atomic_store
                      : code == OX_LLVM_CMPXCHG ? write_exchange
                                                : write_update,
                      &access);
  ox_ll_helper_arguments(w, op, o.count);
  return true;
}
