// Types, attributes, locations and diagnostics through the public API.
#include "plugin/dialect.h"
#include "unit.h"

#include <math.h>

static OxType *type(const char *text) { return ox_type_from_text(ctx, text); }
static OxAttr *attr(const char *text) { return ox_attr_from_text(ctx, text); }

START_TEST(built_types_are_the_parsed_ones) {
  OxType *u8 = ox_int_type(ctx, 8, OX_UNSIGNED), *f32 = ox_float_type(ctx, OX_F32);
  OxType *function = ox_function_type(ctx, (OxType *[]){u8, f32}, 2, &f32, 1);
  OxType *tensor = ox_shaped_type(ctx, OX_TYPE_TENSOR, u8, (int64_t[]){2, -1}, 2);
  ck_assert(function == type("(ui8, f32) -> f32") && tensor == type("tensor<2x?xui8>"));
  ck_assert(ox_vector_type(ctx, f32, 4) == type("vector<4xf32>"));
  ck_assert(ox_index_type(ctx) == type("index") && ox_none_type(ctx) == type("none"));
  ck_assert(ox_type_input_count(function) == 2 && ox_type_input(function, 0) == u8);
  ck_assert(ox_type_result_count(function) == 1 && ox_type_result(function, 0) == f32);
  ck_assert(!ox_type_input(function, 2) && !ox_type_result(function, 1));
  ck_assert(ox_type_rank(tensor) == 2 && ox_type_dim(tensor, 1) == -1);
  ck_assert(ox_type_length(tensor) == -1 && ox_type_length(type("vector<2x3xi1>")) == 6);
  ck_assert(ox_type_scalar(type("vector<4xf32>")) == f32 && ox_type_scalar(tensor) == tensor);
  ck_assert(ox_type_width(ox_index_type(ctx)) == 64 && ox_type_width(type("bf16")) == 16);
  ck_assert(ox_type_plain(u8) == type("i8") && ox_type_context(u8) == ctx);
  ck_assert(ox_type_plain(type("vector<2xsi8>")) == type("vector<2xi8>"));
  ck_assert(ox_attr_as_type(ox_type_attr(u8)) == u8 && !ox_attr_as_type(ox_unit_attr(ctx)));
}
END_TEST

START_TEST(queries_on_the_wrong_class_answer_nothing) {
  OxAttr *const wrong[] = {NULL, ox_unit_attr(ctx), attr("loc(unknown)"), attr("none")};
  for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
    OxAttr *a = wrong[i];
    OxType *t = ox_attr_as_type(a);
    ck_assert(!ox_attr_int(a) && !ox_attr_word(a, 0) && ox_attr_float(a) == 0 && !ox_attr_type(a));
    ck_assert(!ox_attr_bytes(a) && !ox_attr_size(a) && !ox_attr_count(a) && !ox_attr_at(a, 0));
    ck_assert(!ox_attr_find(a, "x") && !ox_dict_name(a, 0) && !ox_attr_int_at(a, 0));
    ck_assert(!ox_attr_is_splat(a) && !ox_attr_code(a, &test_dialect) && !ox_attr_name(a));
    ck_assert(!ox_type_width(t) && !ox_type_element(t) && !ox_type_rank(t) && !ox_type_dim(t, 0));
    ck_assert(!ox_type_input_count(t) && !ox_type_result(t, 0) && !ox_type_param(t, 0));
    ck_assert(!ox_type_data(t) && !ox_type_float_format(t) && !ox_type_sign(t));
  }
}
END_TEST

START_TEST(constructors_refuse_parts_that_do_not_fit) {
  OxType *i8 = type("i8");
  OxAttr *key = ox_string_attr(ctx, "k");
  ASSERT_REFUSED(ox_int_type(ctx, OX_MAX_INT_WIDTH + 1, OX_SIGNLESS), "bits");
  ASSERT_REFUSED(ox_int_type(ctx, 8, (OxSign)9), "error");
  ASSERT_REFUSED(ox_float_type(ctx, OX_NOT_FLOAT), "error");
  ASSERT_REFUSED(ox_vector_type(ctx, NULL, 4), "error");
  ASSERT_REFUSED(ox_vector_type(ctx, i8, 0), "positive");
  ASSERT_REFUSED(ox_function_type(ctx, (OxType *[]){NULL}, 1, NULL, 0), "error");
  ASSERT_REFUSED(ox_int_attr(ctx, type("f32"), 1), "error");
  ASSERT_REFUSED(ox_float_attr(ctx, i8, 1), "error");
  ASSERT_REFUSED(ox_string_attr(ctx, NULL), "error");
  ASSERT_REFUSED(ox_array_attr(ctx, (OxAttr *[]){NULL}, 1), "error");
  ASSERT_REFUSED(ox_dict_attr(ctx, (OxAttr *[]){key, key, key, key}, 2), "duplicate");
  ASSERT_REFUSED(ox_dict_attr(ctx, (OxAttr *[]){ox_unit_attr(ctx), key}, 1), "error");
  ASSERT_REFUSED(ox_symbol_attr(ctx, ox_unit_attr(ctx)), "error");
  ASSERT_REFUSED(ox_dense_attr(ctx, type("tensor<3xi8>"), "ab", 2), "do not fill");
  ASSERT_REFUSED(ox_type_get(ctx, "no.such", NULL, 0), "no.such");
  ASSERT_REFUSED(ox_type_from_text(ctx, "i8 i8"), "error");
}
END_TEST

START_TEST(numbers_wrap_and_round) {
  ck_assert(ox_int_attr(ctx, type("i8"), 0x1ff) == attr("-1 : i8"));
  ck_assert(ox_attr_int(attr("255 : i8")) == -1 && ox_attr_int(attr("255 : ui8")) == 255);
  ck_assert(ox_attr_int(ox_bool_attr(ctx, true)) == 1 && ox_i32_attr(ctx, 5) == attr("5 : i32"));
  OxAttr *wide = ox_bits_attr(ctx, type("ui128"), (uint64_t[]){0, 1}, 2);
  ck_assert_str_eq(ox_attr_str(wide), "18446744073709551616 : ui128");
  ck_assert(ox_attr_word(wide, 1) == 1 && ox_attr_word(wide, 2) == 0);
  ck_assert(ox_attr_word(ox_int_attr(ctx, type("i200"), -2), 3) == UINT64_MAX);
  static const struct {
    const char *type;
    double value;
    uint64_t bits;
  } floats[] = {
      {"f16", 2049, 0x6800},           {"f16", 2051, 0x6802}, // ties go to even
      {"f16", 65520, 0x7c00},          {"f16", 0x1p-24, 1},          {"f16", 0x1p-25, 0},
      {"bf16", 1.00390625, 0x3f80},    {"bf16", 1.00390626, 0x3f81}, {"f32", -0.0, 0x80000000},
      {"f64", 0.1, 0x3fb999999999999a}};
  for (size_t i = 0; i < sizeof floats / sizeof floats[0]; i++)
    ck_assert_uint_eq(ox_attr_word(ox_float_attr(ctx, type(floats[i].type), floats[i].value), 0),
                      floats[i].bits);
  ck_assert(isnan(ox_attr_float(ox_float_attr(ctx, type("bf16"), NAN))));
  ck_assert(ox_attr_float(ox_float_attr(ctx, type("f128"), 0.1)) == 0.1);
  ck_assert(ox_attr_float(ox_float_attr(ctx, type("f80"), -0x1p-1074)) == -0x1p-1074);
}
END_TEST

START_TEST(every_small_float_survives_its_text) {
  OxType *const types[] = {type("f16"), type("bf16")};
  for (size_t t = 0; t < 2; t++)
    for (uint64_t bits = 0; bits < 0x10000; bits += 7) {
      OxAttr *number = ox_bits_attr(ctx, types[t], &bits, 1);
      if (attr(ox_attr_str(number)) != number)
        ck_abort_msg("%s changed", ox_attr_str(number));
    }
}
END_TEST

START_TEST(containers) {
  OxAttr *one = ox_i64_attr(ctx, 1), *z = ox_string_attr(ctx, "z");
  OxAttr *dict = ox_dict_attr(ctx, (OxAttr *[]){z, one, ox_string_attr(ctx, "a"), z}, 2);
  ck_assert(dict == attr("{a = \"z\", z = 1}") && ox_dict_name(dict, 1) == z);
  ck_assert(ox_attr_find(dict, "z") == one && !ox_attr_find(dict, "b"));
  ck_assert(ox_dict_with(ctx, dict, "a", NULL) == ox_dict_with(ctx, NULL, "z", one));
  ck_assert(ox_array_attr(ctx, (OxAttr *[]){one, z}, 2) == attr("[1, \"z\"]"));
  ck_assert(ox_symbol_attr(ctx, z) == attr("@z"));
  ck_assert(ox_attr_size(ox_bytes_attr(ctx, "a\0b", 3)) == 3);
  ck_assert(ox_distinct_attr(ctx, one) != ox_distinct_attr(ctx, one));
  OxType *vector = type("vector<3xi16>");
  OxAttr *dense = ox_dense_attr(ctx, vector, (int16_t[]){1, -2, 3}, 6);
  ck_assert(ox_attr_int_at(dense, 1) == -2 && ox_attr_at(dense, 2) == attr("3 : i16"));
  ck_assert(!ox_attr_at(dense, 3) && !ox_attr_is_splat(dense));
  OxAttr *splat = ox_dense_attr(ctx, vector, (int16_t[]){7, 7, 7}, 6);
  ck_assert(splat == attr("dense<7> : vector<3xi16>") && ox_attr_is_splat(splat));
  ck_assert(ox_attr_count(splat) == 3 && ox_attr_int_at(splat, 2) == 7);
  ck_assert(ox_dense_array_attr(ctx, type("f32"), (float[]){0.5F}, 1) == attr("array<f32: 0.5>"));
}
END_TEST

START_TEST(a_dialects_types_and_attributes) {
  ASSERT_OK(ox_plugin_register(ctx));
  OxAttr *params[] = {attr("i8"), ox_i32_attr(ctx, 4)};
  OxType *box = ox_type_get(ctx, "test.box", params, 2);
  ck_assert(box == type("!test.box<i8, 4>") && ox_type_param(box, 1) == params[1]);
  ck_assert(ox_type_code(box, &test_dialect) == TEST_BOX);
  ck_assert_int_eq(*(const int64_t *)ox_type_data(box), 32);
  ck_assert(ox_type_get(ctx, "test.box", params, 1) == type("!test.box<i8, 1>"));
  ck_assert(ox_type_plain(type("!test.handle")) == type("i64"));
  ASSERT_REFUSED(ox_type_get(ctx, "test.box", NULL, 0), "element");
  ASSERT_REFUSED(ox_type_get(ctx, "test.box", &params[1], 1), "element");
  ASSERT_REFUSED(ox_type_get(ctx, "test.handle", params, 1), "test.handle");

  OxType *list = ox_type_declare(ctx, "test.record", "list");
  ck_assert(!ox_type_is_complete(list));
  OxAttr *next = ox_type_attr(list);
  OxAttr *body[] = {ox_string_attr(ctx, "list"), ox_array_attr(ctx, &next, 1)};
  ck_assert(ox_type_get(ctx, "test.record", body, 2) == list && ox_type_is_complete(list));
  ASSERT_CONTAINS(ox_type_str(list), "\"list\"");

  OxAttr *point = ox_attr_get(ctx, "test.point", &params[1], 1);
  ck_assert(ox_attr_find(point, "y") == ox_i32_attr(ctx, 0) && !ox_attr_find(point, "label"));
  ck_assert(ox_attr_code(point, &test_dialect) == TEST_POINT);
  ck_assert_str_eq(ox_attr_name(point), "test.point");
  ck_assert(ox_enum_attr(ctx, "test.colour", 8) == ox_enum_attr_named(ctx, "test.colour", "black"));
  ck_assert(ox_enum_attr(ctx, "test.order", 1) == ox_i64_attr(ctx, 1));
  ck_assert_str_eq(ox_enum_keyword(ctx, "test.colour", 7), "blue");
  ASSERT_REFUSED(ox_enum_attr(ctx, "test.colour", 3), "test.colour");
  ASSERT_REFUSED(ox_enum_attr_named(ctx, "test.colour", "pink"), "pink");
}
END_TEST

START_TEST(diagnostics_name_their_place) {
  OxLoc callee = ox_loc_file(ctx, "inner.rs", 3, 4), caller = ox_loc_file(ctx, "outer.rs", 9, 1);
  OxLoc site = ox_loc_call_site(ctx, ox_loc_named(ctx, "f", callee), caller);
  const char *file = NULL;
  unsigned line = 0, column = 0;
  ck_assert(ox_loc_position(ctx, ox_loc_fused(ctx, (OxLoc[]){OX_UNKNOWN_LOC, site}, 2, NULL), &file,
                            &line, &column));
  ck_assert(strcmp(file, "inner.rs") == 0 && line == 3 && column == 4);
  ck_assert(!ox_loc_position(ctx, OX_UNKNOWN_LOC, &file, &line, &column));
  ck_assert(ox_attr_loc(ox_loc_attr(ctx, site)) == site && ox_loc_is_explicit(site));
  ck_assert(!ox_error(ctx, callee, "%d%%", 100));
  ox_report(ctx, OX_NOTE, OX_UNKNOWN_LOC, "%s");
  ck_assert_str_eq(ox_context_take_diagnostics(ctx), "inner.rs:3:4: error: 100%\nnote: %s\n");
  ck_assert_str_eq(ox_context_take_diagnostics(ctx), "");
  ASSERT_REFUSED(ox_parse_fragment(ctx, "host.c", 40, "\n\t?", 3), "host.c:41:2: error: ");
}
END_TEST

START_TEST(numbers_are_spelt_as_printf_spells_them) {
  OxBuffer ours = {.ctx = ctx}, theirs = {.ctx = ctx};
  for (uint64_t n = 0; n < 200000; n++) {
    uint64_t power = 1;
    for (uint64_t i = 0; i < n % 20; i++)
      power *= 10;
    const uint64_t values[] = {n, n * 509, power - n / 20 % 2, n * 0x9e3779b97f4a7c15U >> n % 64};
    for (size_t i = 0; i < 4; i++) {
      ox_buffer_uint(&ours, values[i]);
      ox_buffer_format(&theirs, "%llu", (unsigned long long)values[i]);
    }
  }
  ck_assert(strcmp(ox_buffer_string(&ours), ox_buffer_string(&theirs)) == 0);
}
END_TEST

START_TEST(text_may_fail_at_any_token) {
  static const char *const texts[] = {"!no.such<1>", "#no.such<1>", "!test.nothing<i8>",
                                      " {a = [#test.x<1>, !test.box<i8>]}", "\nloc(#a1)"};
  for (size_t t = 0; t < sizeof texts / sizeof *texts; t++)
    for (size_t size = 0; size <= strlen(texts[t]); size++) {
      const char *text = ox_attr_bytes(ox_bytes_attr(ctx, texts[t], size));
      ASSERT_REFUSED(ox_attr_from_text(ctx, text), "error");
      ASSERT_REFUSED(ox_type_from_text(ctx, text), "error");
    }
}
END_TEST

UNIT_MAIN(text_may_fail_at_any_token, numbers_are_spelt_as_printf_spells_them,
          built_types_are_the_parsed_ones, queries_on_the_wrong_class_answer_nothing,
          constructors_refuse_parts_that_do_not_fit, numbers_wrap_and_round,
          every_small_float_survives_its_text, containers, a_dialects_types_and_attributes,
          diagnostics_name_their_place)
