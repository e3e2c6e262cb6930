// The `llvm` dialect's folds. Where LLVM would give poison, any value is right.
#include "dialects/folding.h"
#include "dialects/llvm/internal.h"
#include "dialects/llvm/optimise/hooks.h"

OxFolded ox_llvm_fold_binary(OxOp *op, OxAttr *const *constants) {
  static const OxArith kinds[OX_LLVM_FREM + 1] = {
      [OX_LLVM_ADD] = OX_ARITH_ADD,  [OX_LLVM_SUB] = OX_ARITH_SUB,  [OX_LLVM_MUL] = OX_ARITH_MUL,
      [OX_LLVM_UDIV] = OX_ARITH_DIV, [OX_LLVM_SDIV] = OX_ARITH_DIV, [OX_LLVM_UREM] = OX_ARITH_REM,
      [OX_LLVM_SREM] = OX_ARITH_REM, [OX_LLVM_AND] = OX_ARITH_AND,  [OX_LLVM_OR] = OX_ARITH_OR,
      [OX_LLVM_XOR] = OX_ARITH_XOR,  [OX_LLVM_SHL] = OX_ARITH_SHL,  [OX_LLVM_LSHR] = OX_ARITH_SHR,
      [OX_LLVM_ASHR] = OX_ARITH_SHR, [OX_LLVM_FADD] = OX_ARITH_ADD, [OX_LLVM_FSUB] = OX_ARITH_SUB,
      [OX_LLVM_FMUL] = OX_ARITH_MUL, [OX_LLVM_FDIV] = OX_ARITH_DIV,
  };
  OxLlvmOp code = ox_llvm_op(op);
  return ox_fold_arith(op, constants, kinds[code],
                       code == OX_LLVM_SDIV || code == OX_LLVM_SREM || code == OX_LLVM_ASHR);
}

// The operand of the op that gives `value`, if that has one of two codes.
static OxValue *through(const OxValue *value, OxLlvmOp code, OxLlvmOp other) {
  const OxOp *op = ox_value_op(value);
  return ox_llvm_op(op) == code || ox_llvm_op(op) == other ? ox_op_operand(op, 0) : NULL;
}

OxFolded ox_llvm_fold_cast(OxOp *op, OxAttr *const *constants) {
  OxLlvmOp code = ox_llvm_op(op);
  OxType *type = ox_op_result_type(op, 0);
  OxValue *value = ox_op_operand(op, 0);
  if (constants[0] && code <= OX_LLVM_SITOFP)
    return (OxFolded){ox_convert_number(constants[0],
                                        code == OX_LLVM_SEXT || code == OX_LLVM_SITOFP, type,
                                        code == OX_LLVM_FPTOSI)};
  if (code == OX_LLVM_TRUNC)
    value = through(value, OX_LLVM_ZEXT, OX_LLVM_SEXT);
  else if (code == OX_LLVM_BITCAST && ox_value_type(value) != type)
    value = through(value, code, code);
  return (OxFolded){.value = ox_value_type(value) == type ? value : NULL};
}

OxFolded ox_llvm_fold_icmp(OxOp *op, OxAttr *const *constants) {
  static const uint8_t orders[] = {OX_LESS, OX_LESS | OX_EQUAL, OX_GREATER, OX_GREATER | OX_EQUAL};
  int64_t predicate = ox_get_int(op, "predicate");
  OxU128 bits;
  if (predicate == OX_LLVM_NE && ox_int_bits(constants[1], false, &bits) && !bits) {
    OxValue *truth = through(ox_op_operand(op, 0), OX_LLVM_ZEXT, OX_LLVM_SEXT);
    if (ox_type_is_int(ox_value_type(truth), 1) && !constants[0])
      return (OxFolded){.value = truth};
  }
  unsigned holds = predicate == OX_LLVM_EQ   ? OX_EQUAL
                   : predicate == OX_LLVM_NE ? OX_LESS | OX_GREATER
                                             : orders[(predicate - OX_LLVM_SLT) % 4];
  return ox_fold_compare(op, constants, holds, predicate < OX_LLVM_ULT);
}

OxFolded ox_llvm_fold_fcmp(OxOp *op, OxAttr *const *constants) {
  // No NaN is folded, so the ordered and unordered predicates agree.
  enum { L = OX_LESS, E = OX_EQUAL, G = OX_GREATER };
  static const uint8_t holds[] = {0, E, G,     G | E, L,     L | E, L | G, L | E | G,
                                  E, G, G | E, L,     L | E, L | G, 0,     L | E | G};
  return ox_fold_compare(op, constants, holds[ox_get_int(op, "predicate")], false);
}

OxFolded ox_llvm_fold_select(OxOp *op, OxAttr *const *constants) {
  return ox_fold_select(op, constants);
}

OxFolded ox_llvm_fold_extractvalue(OxOp *op, OxAttr *const *constants) {
  enum { MAX_STEPS = 64 };
  const OxAttr *position = ox_get(op, "position");
  OxSpan wanted = {ox_attr_bytes(position), ox_attr_size(position)};
  const OxOp *insert = ox_value_op(ox_op_operand(op, 0));
  for (size_t n = 0; n < MAX_STEPS && ox_llvm_op(insert) == OX_LLVM_INSERTVALUE; n++) {
    const OxAttr *set = ox_get(insert, "position");
    bool overlaps =
        !memcmp(ox_attr_bytes(set), wanted.data, OX_MIN(ox_attr_size(set), wanted.size));
    if (overlaps && ox_attr_size(set) >= wanted.size)
      return (OxFolded){.value =
                            ox_attr_size(set) == wanted.size ? ox_op_operand(insert, 1) : NULL};
    if (overlaps) // it lies within the member
      wanted = ox_span_between(wanted.data + ox_attr_size(set), ox_span_end(wanted));
    insert = ox_value_op(ox_op_operand(insert, overlaps));
  }
  return (OxFolded){0};
}

OxFolded ox_llvm_fold_gep(OxOp *op, OxAttr *const *constants) {
  const OxAttr *indices = ox_get(op, "rawConstantIndices");
  bool same = ox_op_result_type(op, 0) == ox_op_operand_type(op, 0) && ox_op_operand_count(op) == 1;
  for (size_t i = 0; same && i < ox_attr_count(indices); i++)
    same = !ox_attr_int_at(indices, i);
  return (OxFolded){.value = same ? ox_op_operand(op, 0) : NULL};
}

// Whether the index is a constant that MLIR can keep in the op, which has 29 bits for one.
static bool is_small_index(const OxValue *value, int32_t *index) {
  OxU128 bits;
  if (!ox_int_bits(ox_value_constant(value), true, &bits) || bits + (1 << 28) >= 1 << 29)
    return false;
  *index = (int32_t)bits;
  return true;
}

bool ox_llvm_simplify_gep(OxBuilder *b, OxOp *op) {
  enum { MAX_INDICES = 16 };
  const OxAttr *old = ox_get(op, "rawConstantIndices");
  size_t count = ox_attr_count(old), kept = 1, next = 1;
  if (ox_op_operand_count(op) == 1 || count > MAX_INDICES)
    return false;
  int32_t indices[MAX_INDICES];
  OxValue *operands[MAX_INDICES + 1] = {ox_op_operand(op, 0)};
  for (size_t i = 0; i < count; i++)
    if ((indices[i] = (int32_t)ox_attr_int_at(old, i)) == OX_LLVM_DYNAMIC_INDEX &&
        !is_small_index(operands[kept] = ox_op_operand(op, next++), &indices[i]))
      kept++;
  if (kept == next)
    return false;
  ox_begin_like(b, op);
  ox_add_operands(b, operands, kept);
  ox_set(b, "rawConstantIndices",
         ox_dense_array_attr(ox_op_context(op), ox_attr_type(old), indices, count));
  ox_add_result(b, ox_op_result_type(op, 0));
  OxValue *simpler = ox_finish_value(b);
  return ox_replace_op(b, op, &simpler, 1);
}
