// Takes address space 7, a cluster's shared memory, out of libNVVM's hands. It does not know that
// space, and without a word treats its addresses as generic ones and casts to it as null.
#include "dialects/llvm/ops.h"
#include "dialects/nvvm/rows.h"

enum { GENERIC_SPACE = 0, CLUSTER_SPACE = 7 };

static OxValue *unary(OxBuilder *b, const char *name, OxValue *value, OxType *type) {
  return ox_op_result(ox_build(b, name, &value, 1, type), 0);
}

// A block's own shared addresses are cluster addresses as they stand.
static OxValue *cast(OxBuilder *b, OxArena *arena, OxValue *pointer, OxType *to) {
  OxContext *ctx = ox_builder_context(b);
  OxType *i64 = ox_int_type(ctx, 64, OX_SIGNLESS);
  bool from_generic = ox_nvvm_address_space(ox_value_type(pointer)) == GENERIC_SPACE;
  OxValue *address = unary(b, "llvm.ptrtoint", pointer, i64);
  if (from_generic || ox_nvvm_address_space(to) == GENERIC_SPACE) {
    Asm a = {b, arena};
    OxBuffer text = {.ctx = ctx};
    ox_buffer_format(&text, "cvta%s.shared::cluster.u64 $0, $1;", from_generic ? ".to" : "");
    ox_nvvm_asm_output(&a, i64);
    ox_nvvm_asm_input(&a, address, NULL);
    ox_nvvm_asm_finish(&a, &text, OX_PURE, &i64, 1, &address);
    ox_buffer_free(&text);
  }
  return unary(b, "llvm.inttoptr", address, to);
}

static bool is_address(OxOp *op, size_t operand) {
  switch (ox_llvm_op(op)) {
  case OX_LLVM_LOAD:
  case OX_LLVM_ATOMICRMW:
  case OX_LLVM_CMPXCHG:
    return operand == 0;
  case OX_LLVM_STORE:
    return operand == 1;
  default:
    return strncmp(ox_op_name(op), "llvm.intr.mem", strlen("llvm.intr.mem")) == 0;
  }
}

void ox_nvvm_avoid_cluster_space(OxBuilder *b, OxArena *arena, OxOp *root) {
  OxType *generic = ox_llvm_ptr_type(ox_op_context(root), GENERIC_SPACE);
  for (OxOp *op = ox_walk_next(root, root), *next; op; op = next) {
    next = ox_walk_next(root, op);
    for (size_t i = 0; i < ox_op_operand_count(op); i++)
      if (ox_nvvm_address_space(ox_op_operand_type(op, i)) == CLUSTER_SPACE && is_address(op, i)) {
        ox_builder_before(b, op);
        ox_op_set_operand(op, i, cast(b, arena, ox_op_operand(op, i), generic));
      }
    if (ox_llvm_op(op) == OX_LLVM_ADDRSPACECAST && ox_nvvm_casts_cluster_space(op)) {
      ox_builder_before(b, op);
      OxValue *result = cast(b, arena, ox_op_operand(op, 0), ox_op_result_type(op, 0));
      ox_replace_op(b, op, &result, 1);
    }
  }
}

bool ox_nvvm_casts_cluster_space(OxOp *op) {
  return ox_nvvm_address_space(ox_op_operand_type(op, 0)) == CLUSTER_SPACE ||
         ox_nvvm_address_space(ox_op_result_type(op, 0)) == CLUSTER_SPACE;
}
