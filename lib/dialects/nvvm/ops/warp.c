// Collectives of a warp: shuffles, votes, matches, reductions and elections.
#include "dialects/nvvm/rows.h"

static const OxEnumDef enums[] = {
    {"nvvm.shfl_kind", "bfly up down idx"},
};

static bool check_shuffle(OxOp *op) {
  OxType *value = ox_type_plain(ox_op_operand_type(op, 1));
  OxType *result = ox_type_plain(ox_op_result_type(op, 0));
  if (!ox_op_attr(op, "return_value_and_is_valid"))
    return result == value || ox_op_error(op, "must give its value's type, %s, not %s",
                                          ox_type_str(value), ox_type_str(result));
  return (ox_nvvm_field_count(result) == 2 && ox_nvvm_field(result, 0) == value &&
          ox_type_is_int(ox_nvvm_field(result, 1), 1)) ||
         ox_op_error(op, "with 'return_value_and_is_valid' must give a struct of %s and i1, not %s",
                     ox_type_str(value), ox_type_str(result));
}

#define SHUFFLE(to, from)                                                                          \
  "shfl.sync.<kind>.b32 " to ", " from ", $offset, $mask_and_clamp, $thread_mask; "
#define IS_VALID "<return_value_and_is_valid?|$res.1>"

static const OxOpDef ops[] = {
    {"nvvm.shfl.sync", "Gives the value that another lane of the warp holds.",
     "%0 = nvvm.shfl.sync bfly %mask, %value, %offset, %clamp : f32 -> f32",
     "thread_mask: i32, val: i32|f32|i64|f64, offset: i32, mask_and_clamp: i32", "res: any",
     "kind: nvvm.shfl_kind, return_value_and_is_valid: unit?",
     .syntax = "$kind $thread_mask `,` $val `,` $offset `,` $mask_and_clamp attr-dict `:` "
               "type($val) `->` type($res)",
     .traits = COLLECTIVE,
     PTX("<val=i32|f32?" SHUFFLE("$res.0" IS_VALID,
                                 "$val") "~{ .reg .b32 lo, hi; "
                                         "mov.b64 {lo, hi}, $val; " SHUFFLE("lo", "lo") SHUFFLE(
                                             "hi" IS_VALID, "hi") "mov.b64 $res.0, {lo, hi}; }>",
         .check = check_shuffle,
         CALLS({FOR_BOTH, "shfl.sync.<kind>.<val>", NULL, "val=i32|f32 !return_value_and_is_valid"},
               {FOR_LLVM, "shfl.sync.<kind>.<val>p", NULL,
                "res={i32,i1}|{f32,i1} return_value_and_is_valid"}))},
};

FAMILY(warp, ops, enums);
