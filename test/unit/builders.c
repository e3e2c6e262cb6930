// The typed builders, which are generated from the op tables.
#include "unit.h"

#include <ox/builders/llvm.h>
#include <ox/builders/mir.h>
#include <ox/builders/nvvm.h>

static OxBuilder *b;

static OxType *type(const char *text) { return ox_type_from_text(ctx, text); }

static OxOp *start_module(void) {
  OxOp *module = ox_module_create(ctx, OX_UNKNOWN_LOC);
  b = ox_builder_create(ctx);
  ox_builder_set_point(b, ox_op_body(module), NULL);
  return module;
}

static OxValue *enter_block(OxOp *function, const char *argument) {
  OxBlock *block = ox_block_create(ox_op_region(function, 0), NULL);
  ox_builder_set_point(b, block, NULL);
  return ox_block_add_arg(block, type(argument), OX_UNKNOWN_LOC);
}

static void assert_same(OxOp *built, const char *text) {
  ASSERT_OK(ox_verify(built));
  ck_assert_str_eq(unit_print(built), unit_print(unit_parse(text)));
}

START_TEST(llvm_ops_and_successors) {
  OxOp *module = start_module(), *f = ox_build_llvm_func(b, "f", type("!llvm.func<i32 (i32)>"));
  OxValue *x = enter_block(f, "i32");
  OxValue *seven = ox_build_llvm_mlir_constant(b, type("i32"), ox_i32_attr(ctx, 7));
  OxValue *chosen = ox_build_llvm_select(b, ox_build_llvm_icmp(b, x, seven, "ult"), x, seven);
  OxValue *result = enter_block(f, "i32");
  ox_build_llvm_return(b, result);
  OxBlock *end = ox_value_block(result);
  ox_builder_set_point(b, ox_op_body(f), NULL);
  OxOp *branch = ox_build_llvm_switch(b, x, end, &x, 1, (OxBlock *[]){end, end}, 2,
                                      (OxValue *[]){seven, chosen}, (size_t[]){1, 1});
  ox_op_set_attr(branch, "case_values", ox_attr_from_text(ctx, "dense<[1, 2]> : vector<2xi32>"));
  assert_same(module, "llvm.func @f(%x: i32) -> i32 {\n"
                      "  %seven = llvm.mlir.constant(7 : i32) : i32\n"
                      "  %less = llvm.icmp \"ult\" %x, %seven : i32\n"
                      "  %chosen = llvm.select %less, %x, %seven : i1, i32\n"
                      "  llvm.switch %x : i32, ^end(%x : i32) [\n"
                      "    1: ^end(%seven : i32), 2: ^end(%chosen : i32)]\n"
                      "^end(%result: i32):\n"
                      "  llvm.return %result : i32\n"
                      "}");
}
END_TEST

START_TEST(nvvm_ops_take_a_result_type_or_imply_it) {
  OxOp *module = start_module();
  OxValue *id = enter_block(ox_build_mir_func(b, "f", type("(ui32) -> ()")), "ui32");
  ox_build_nvvm_read_ptx_sreg_tid_x(b, NULL);
  OxValue *lane = ox_build_nvvm_read_ptx_sreg_laneid(b, type("ui32"));
  ox_build_mir_call(b, NULL, &lane, 1, "f");
  ox_build_mir_checked_add(b, lane, id);
  ox_build_mir_return(b, NULL);
  assert_same(module, "mir.func @f(%id: ui32) {\n"
                      "  %thread = nvvm.read.ptx.sreg.tid.x : i32\n"
                      "  %lane = nvvm.read.ptx.sreg.laneid : ui32\n"
                      "  mir.call @f(%lane)\n"
                      "  %sum, %overflow = mir.checked_add %lane, %id : ui32\n"
                      "  mir.return\n"
                      "}");
}
END_TEST

START_TEST(mistakes_are_reported_and_a_null_result_may_be_passed_on) {
  OxOp *module = start_module();
  OxValue *x = enter_block(ox_build_mir_func(b, "f", type("(f32) -> ()")), "f32");
  ASSERT_REFUSED(ox_build_mir_neg(b, ox_build_mir_add(b, x, NULL)),
                 "'mir.add': an operand is NULL");
  ASSERT_REFUSED(ox_build_mir_cast(b, NULL, x), "type is NULL");
  ASSERT_REFUSED(ox_build_mir_load(b, x), "mir.load");
  ASSERT_REFUSED(ox_build_mir_br(b, NULL, NULL, 0), "successor is NULL");
  ASSERT_REFUSED(ox_build_mir_cmp(b, x, x, "less"), "less");
  ASSERT_REFUSED(ox_build_mir_call(b, NULL, NULL, 0, NULL), "mir.call");
  ASSERT_REFUSED(ox_build_mir_aggregate(b, type("f32"), NULL, 2), "NULL");
  ck_assert(!ox_op_set_attr(ox_value_op(NULL), "checked", ox_unit_attr(ctx)));
  ox_build_mir_return(b, NULL);
  assert_same(module, "mir.func @f(%x: f32) { mir.return }");
}
END_TEST

UNIT_MAIN(llvm_ops_and_successors, nvvm_ops_take_a_result_type_or_imply_it,
          mistakes_are_reported_and_a_null_result_may_be_passed_on)
