// The LLVM IR writer through its public function.
#include "unit.h"

static const char source[] = "module attributes {llvm.target_triple = \"own\"} {\n"
                             "  llvm.func @f(%p: !llvm.ptr) { llvm.return }\n}";

static const char *written(const OxLLVMIROptions *options) {
  OxBuffer out = {.ctx = ctx};
  ox_buffer_text(&out, "; kept\n");
  ASSERT_OK(ox_write_llvmir(&out, unit_parse(source), options));
  return ox_buffer_string(&out);
}

START_TEST(text_is_appended) {
  ASSERT_CONTAINS(written(NULL), "; kept\ntarget triple = \"own\"\n");
}
END_TEST

START_TEST(options_count_as_far_as_their_size) {
  OxLLVMIROptions options = {sizeof options, "a\"b", "e-i64:64", OX_LLVMIR_NVVM_TYPED};
  ASSERT_CONTAINS(written(&options), "\"e-i64:64\"\ntarget triple = \"a\\22b\"");
  ASSERT_CONTAINS(written(&options), "@f(i8* ");
  options.size = offsetof(OxLLVMIROptions, dialect);
  ASSERT_CONTAINS(written(&options), "@f(ptr ");
}
END_TEST

START_TEST(a_failure_leaves_the_buffer) {
  OxBuffer out = {.ctx = ctx};
  ox_buffer_text(&out, "kept");
  OxOp *module = unit_parse(source);
  OxLLVMIROptions options = {sizeof options, .dialect = (OxLLVMIRDialect)3};
  ASSERT_REFUSED(ox_write_llvmir(&out, module, &options), "unknown dialect");
  ASSERT_REFUSED(ox_write_llvmir(&out, unit_find(module, "llvm.func"), NULL), "is not a module");
  ox_op_set_attr(module, "llvm.unheard_of", ox_unit_attr(ctx));
  ASSERT_REFUSED(ox_write_llvmir(&out, module, NULL), "llvm.unheard_of");
  ck_assert_str_eq(ox_buffer_string(&out), "kept");
}
END_TEST

UNIT_MAIN(text_is_appended, options_count_as_far_as_their_size, a_failure_leaves_the_buffer)
