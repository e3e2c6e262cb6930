// The `llvm` dialect's types and their layout. The figures are those of clang for each target.
#include "unit.h"

#include "dialects/llvm.h"

static OxLlvmLayout *layout_of(const char *module) {
  OxLlvmLayout *layout = ox_llvm_layout_create(ox_arena_create(ctx), unit_parse(module));
  ASSERT_OK(layout);
  return layout;
}

static OxType *type(const char *text) { return ox_type_from_text(ctx, text); }

static void expect(OxLlvmLayout *layout, const char *text, uint64_t size, uint64_t alignment) {
  ck_assert_uint_eq(ox_llvm_size(layout, type(text)), size);
  ck_assert_uint_eq(ox_llvm_alignment(layout, type(text)), alignment);
}

START_TEST(default_is_nvptx) {
  OxLlvmLayout *layout = layout_of("");
  ck_assert_ptr_null(ox_llvm_layout_string(layout));
  expect(layout, "i1", 1, 1);
  expect(layout, "i24", 4, 4);
  expect(layout, "i128", 16, 16);
  expect(layout, "!llvm.ptr<6>", 4, 4);
  expect(layout, "vector<3xf32>", 16, 16);
  expect(layout, "vector<8xi1>", 1, 1);
  expect(layout, "!llvm.struct<()>", 0, 1);
  expect(layout, "!llvm.struct<packed (i8, i32)>", 5, 1);
  expect(layout, "!llvm.array<3 x struct<(i64, i8)>>", 48, 8);
  ck_assert_uint_eq(ox_llvm_offset(layout, type("!llvm.struct<(i8, i16, f64)>"), 2), 8);
  ck_assert_uint_eq(ox_llvm_offset(layout, type("!llvm.array<4 x i16>"), 3), 6);
  expect(layout, "!llvm.array<4611686018427387904 x i64>", UINT64_MAX, 8);
}
END_TEST

START_TEST(from_a_string) {
  OxLlvmLayout *layout = layout_of("module attributes {llvm.data_layout = "
                                   "\"e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128\"} {}");
  expect(layout, "!llvm.struct<(i8, i64, f64)>", 20, 4);
  expect(layout, "f80", 12, 4);
  expect(layout, "i256", 32, 16);
  ck_assert_uint_eq(ox_llvm_bits(layout, type("vector<2x!llvm.ptr<1>>")), 64);
  ck_assert(!ox_llvm_is_big_endian(layout));
}
END_TEST

START_TEST(from_a_spec) {
  OxLlvmLayout *layout =
      layout_of("module attributes {dlti.dl_spec = #dlti.dl_spec<i64 = dense<64> : vector<2xi64>, "
                "!llvm.ptr<3> = dense<32> : vector<4xi64>, #dlti.dl_entry<\"dlti.endianness\", "
                "\"big\">>} {}");
  ck_assert_str_eq(ox_llvm_layout_string(layout), "i64:64:64-p3:32:32:32:32-E");
  expect(layout, "!llvm.struct<(ptr<3>, i64)>", 16, 8);
  ck_assert(ox_llvm_is_big_endian(layout));
}
END_TEST

START_TEST(constructors_and_queries) {
  OxType *fields[] = {ox_llvm_ptr_type(ctx, 3), ox_llvm_array_type(ctx, type("i8"), 5)};
  OxType *pair = ox_llvm_struct_type(ctx, "pair", fields, 2, true);
  ck_assert_ptr_eq(pair, type("!llvm.struct<\"pair\", packed (ptr<3>, array<5 x i8>)>"));
  ck_assert_str_eq(ox_attr_bytes(ox_llvm_struct_name(pair)), "pair");
  ck_assert_uint_eq(ox_llvm_address_space(ox_llvm_member(pair, 0)), 3);
  ck_assert_uint_eq(ox_llvm_member_count(fields[1]), 5);
  ck_assert_ptr_null(ox_llvm_member(pair, 2));
  OxType *function = ox_llvm_func_type(ctx, NULL, &pair, 1, true);
  ck_assert(ox_llvm_is_variadic(function) && !ox_llvm_func_result(function));
  ck_assert(!ox_llvm_is_value_type(function) && !ox_llvm_is_value_type(NULL));
  ASSERT_REFUSED(ox_llvm_array_type(ctx, function, 1), "elementType");
  ASSERT_REFUSED(ox_llvm_array_type(ctx, NULL, 1), "elementType");
}
END_TEST

UNIT_MAIN(default_is_nvptx, from_a_string, from_a_spec, constructors_and_queries)
