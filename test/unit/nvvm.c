// The nvvm dialect's architectures and target queries.
#include "unit.h"

static const char *of_device(unsigned major, unsigned minor) {
  const OxArch *arch = ox_arch_of_device(major, minor);
  return arch ? ox_arch_name(arch) : "none";
}

START_TEST(architectures) {
  const OxArch *hopper = ox_arch_find("sm_90a");
  ck_assert_ptr_eq(hopper, ox_arch_find("compute_90a"));
  ck_assert_uint_eq(ox_arch_number(hopper), 90);
  ck_assert_uint_eq(ox_arch_ptx(hopper), 80);
  ck_assert_ptr_null(ox_arch_find("sm_90f"));
  ck_assert_ptr_null(ox_arch_find("90"));
  ASSERT_REFUSED(ox_arch_parse(ctx, "sm_75"), "unknown architecture 'sm_75'");

  ck_assert_str_eq(of_device(7, 5), "none");
  ck_assert_str_eq(of_device(8, 6), "sm_86");
  ck_assert_str_eq(of_device(9, 0), "sm_90a");
  ck_assert_str_eq(of_device(10, 7), "sm_103f"); // a later member of a known family
  ck_assert_str_eq(of_device(13, 0), "sm_121");  // a later family
}
END_TEST

START_TEST(targets_of_a_module) {
  OxOp *module = unit_parse("llvm.func @f() {\n"
                            "  nvvm.fence.proxy.release <gpu>\n"
                            "  nvvm.setmaxregister decrease 24\n"
                            "  llvm.return\n"
                            "}");
  const OxArch *lowest = ox_nvvm_lowest_arch(module);
  ck_assert_str_eq(ox_arch_name(lowest), "sm_90a");
  ck_assert_uint_eq(ox_nvvm_check_arch(module, lowest), 83);
  ck_assert_uint_eq(ox_nvvm_check_arch(module, ox_arch_find("sm_120f")), 88);
  ASSERT_REFUSED(ox_nvvm_check_arch(module, ox_arch_find("sm_100")), "but the target is sm_100");
  ck_assert_uint_eq(ox_nvvm_convert(module, lowest, 0), 83);
  ASSERT_OK(ox_verify(module));
  ASSERT_CONTAINS(unit_print(module), "\"setmaxnreg.dec.sync.aligned.u32 24;\"");
}
END_TEST

START_TEST(targets_of_a_row) {
  OxBuffer text = {.ctx = ctx};
  ck_assert(!ox_nvvm_describe_targets(&text, ox_kind_def(ox_find_op(ctx, "llvm.add"))));
  ASSERT_OK(ox_nvvm_describe_targets(&text, ox_kind_def(ox_find_op(ctx, "nvvm.memory.barrier"))));
  ck_assert_str_eq(ox_buffer_string(&text),
                   "sm_80 or later, PTX 7.0; with `scope=cluster`: sm_90 or later, PTX 7.8");
  ox_buffer_free(&text);
}
END_TEST

UNIT_MAIN(architectures, targets_of_a_module, targets_of_a_row)
