// Two passes that use what is known of shared memory: it is small, and only one block reaches it.
#include "dialects/llvm/optimise/passes.h"
#include "dialects/nvvm/rows.h"
#include "passes/generic.h"

// ---- --split-shared-indices ----

// An index that stays within shared memory is small. If it is a sum with a small constant, then the
// other term is small too and nothing has wrapped, so the sum may be taken after the extension.
static bool split(OxBuilder *b, OxOp *gep) {
  enum { SMALL = 1 << 24 };
  const OxOp *extension = ox_value_op(ox_op_operand(gep, 1));
  const OxOp *sum = extension ? ox_value_op(ox_op_operand(extension, 0)) : NULL;
  int64_t constant;
  if ((ox_llvm_op(extension) != OX_LLVM_SEXT && ox_llvm_op(extension) != OX_LLVM_ZEXT) ||
      ox_llvm_op(sum) != OX_LLVM_ADD || !ox_type_is_int(ox_op_result_type(sum, 0), 32) ||
      !ox_llvm_is_number(ox_op_operand(sum, 1), &constant) || constant < -SMALL || constant > SMALL)
    return false;
  ox_builder_before(b, gep);
  OxType *wide = ox_op_result_type(extension, 0);
  ox_op_set_operand(gep, 1,
                    ox_make2(b, "llvm.add", ox_make_resize(b, ox_op_operand(sum, 0), wide, true),
                             ox_make_int(b, wide, constant)));
  return true;
}

static bool split_indices(OxPass *pass, OxOp *function) {
  OxLlvmLayout *layout = NULL;
  bool changed = false;
  OX_WALK(op, function) {
    if (ox_llvm_op(op) != OX_LLVM_GEP ||
        (ox_get_int(op, "noWrapFlags") & OX_LLVM_GEP_INBOUNDS) != OX_LLVM_GEP_INBOUNDS ||
        ox_op_operand_count(op) != 2 || ox_attr_count(ox_get(op, "rawConstantIndices")) != 1 ||
        ox_llvm_address_space(ox_value_type(ox_origin_of(ox_op_operand(op, 0)))) != OX_SHARED)
      continue;
    if (!layout && !(layout = ox_llvm_layout_create(ox_pass_arena(pass), function)))
      return false;
    changed |=
        ox_llvm_size(layout, ox_get_type(op, "elem_type")) && split(ox_pass_builder(pass), op);
  }
  return ox_pass_end(pass, changed);
}

const OxPassDef ox_nvvm_shared_indices_pass = {
    sizeof(OxPassDef), "split-shared-indices",
    "Takes constants out of the 32-bit indices into shared memory.", .per_function = true,
    .run = split_indices};

// ---- --narrow-atomics ----

typedef struct Variable {
  OX_VEC(OxOp *) addresses, atomics;
  bool escapes; // its address goes where it cannot be followed, perhaps to another block
  bool is_read; // in a way that could order other accesses
} Variable;

static void note_use(OxArena *arena, Variable *v, const OxUse *use) {
  OxOp *op = ox_use_op(use);
  OxLlvmOp code = ox_llvm_op(op);
  bool updates = code == OX_LLVM_ATOMICRMW || code == OX_LLVM_CMPXCHG;
  if (ox_use_index(use) != (code == OX_LLVM_STORE)) {
    v->escapes = true;
  } else if (code == OX_LLVM_GEP || code == OX_LLVM_ADDRSPACECAST) {
    OX_PUSH(arena, v->addresses, op);
  } else if (updates || code == OX_LLVM_LOAD || code == OX_LLVM_STORE) {
    if (ox_get_int(op, "ordering"))
      OX_PUSH(arena, v->atomics, op);
    v->is_read |= !ox_is_plain_access(op) && !ox_op_is_unused(op);
  } else {
    v->escapes |= code != OX_LLVM_MEMSET;
  }
}

static bool narrow(OxArena *arena, Variable *v) {
  for (size_t i = 0; i < v->addresses.count; i++)
    OX_EACH_USE(use, ox_op_result(v->addresses.items[i], 0))
      note_use(arena, v, use);
  for (size_t i = 0; !v->escapes && i < v->atomics.count; i++) {
    OxOp *op = v->atomics.items[i];
    OxContext *ctx = ox_op_context(op);
    const char *scope = ox_attr_bytes(ox_op_attr(op, "syncscope"));
    if (!scope || !*scope || ox_has_word(" device cluster ", scope))
      ox_op_set_attr(op, "syncscope", ox_string_attr(ctx, "block"));
    if (!v->is_read && ox_llvm_op(op) == OX_LLVM_ATOMICRMW)
      ox_op_set_attr(op, "ordering", ox_i64_attr(ctx, OX_LLVM_MONOTONIC));
  }
  return !v->escapes && v->atomics.count;
}

// Dynamic shared arrays are declarations or have no size, and they all lie in one place.
static bool is_own_shared(OxLlvmLayout *layout, const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_GLOBAL && ox_get_uint(op, "addr_space") == OX_SHARED &&
         (ox_is_definition(op) || ox_is_local_symbol(op)) &&
         ox_llvm_size(layout, ox_get_type(op, "type"));
}

static bool narrow_atomics(OxPass *pass, OxOp *module) {
  OxArena *arena = ox_pass_arena(pass);
  OX_VEC(OxOp *) addresses = {0};
  OX_VEC(const char *) texts = {0};
  bool has_atomics = false, changed = false;
  OX_WALK(op, module) {
    OxLlvmOp code = ox_llvm_op(op);
    has_atomics |= code == OX_LLVM_ATOMICRMW || code == OX_LLVM_CMPXCHG;
    if (code == OX_LLVM_ADDRESSOF)
      OX_PUSH(arena, addresses, op);
    else if (code == OX_LLVM_INLINE_ASM)
      OX_PUSH(arena, texts, ox_attr_bytes(ox_get(op, "asm_string")));
  }
  OxLlvmLayout *layout = has_atomics ? ox_llvm_layout_create(arena, module) : NULL;
  if (!layout)
    return !has_atomics && ox_pass_end(pass, false);
  OxMap *variables = ox_map_create(arena);
  OX_EACH_OP(op, ox_op_body(module))
    if (is_own_shared(layout, op))
      ox_map_set(variables, ox_symbol_name(op), OX_NEW(arena, Variable, 1));
  for (size_t i = 0; i < addresses.count; i++) {
    OxOp *op = addresses.items[i];
    Variable *v = ox_map_get(variables, ox_attr_at(ox_get(op, "global_name"), 0));
    if (v)
      OX_PUSH(arena, v->addresses, op);
  }
  OX_EACH_OP(op, ox_op_body(module)) {
    Variable *v =
        ox_llvm_op(op) == OX_LLVM_GLOBAL ? ox_map_get(variables, ox_symbol_name(op)) : NULL;
    for (size_t i = 0; v && i < texts.count; i++)
      v->escapes |= strstr(texts.items[i], ox_attr_bytes(ox_symbol_name(op))) != NULL;
    changed |= v && narrow(arena, v);
  }
  return ox_pass_end(pass, changed);
}

const OxPassDef ox_nvvm_atomics_pass = {
    sizeof(OxPassDef), "narrow-atomics",
    "Gives the atomics on a shared variable no more scope and ordering than can be observed.",
    .run = narrow_atomics};
