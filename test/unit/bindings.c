// What bindings to other languages rely on: rows that can be read back, public folding, inferred
// types, names of types that modules may reuse, and callbacks that no unwinding crosses.
#include "unit.h"

#include <math.h>
#include <ox/builders/llvm.h>
#include <ox/builders/mir.h>
#include <stdlib.h>

START_TEST(a_row_can_be_read_back) {
  const OxOpKind *kind = ox_find_op(ctx, "mir.atomic_rmw");
  OxBuffer text = {.ctx = ctx};
  const OxRowItem *item;
  for (size_t i = 0; (item = ox_kind_item(kind, i)); i++)
    ox_buffer_format(&text, "%c %s%s;", "orasg"[item->role], item -> name,
                     item -> enumeration ? item -> enumeration -> name : "");
  ASSERT_CONTAINS(ox_buffer_string(&text), "r result;a orderingmir.ordering;");
  item = ox_kind_item(ox_find_op(ctx, "mir.load"), 2);
  ck_assert(item->optional && item->form == OX_FORM_INTEGER && ox_type_is_int(item->type, 64));
  int64_t value;
  ck_assert_str_eq(ox_enum_case_at(ctx, "llvm.ordering", 3, &value), "acquire");
  ck_assert_int_eq(value, OX_LLVM_ORDERING_ACQUIRE);
}
END_TEST

START_TEST(an_op_with_two_results_folds) {
  OxOp *op = unit_find(unit_parse("mir.func @f(%x: ui8) {\n%a, %b = mir.checked_add %x, %x : ui8\n"
                                  "mir.return\n}"),
                       "mir.checked_add");
  OxAttr *big = ox_int_attr(ctx, ox_op_result_type(op, 0), 200);
  OxFolded results[2];
  ck_assert(!ox_op_fold(op, NULL, results));
  ck_assert(ox_op_fold(op, (OxAttr *[]){big, big}, results));
  ck_assert(ox_attr_int(results[0].constant) == 144 && ox_attr_int(results[1].constant) == 1);
}
END_TEST

START_TEST(builders_infer_types_and_set_optional_attributes) {
  OxOp *module =
      unit_parse("mir.func @f(%s: !mir.slice<mut tuple<ui8, f32>, shared>) {\nmir.return\n}");
  OxBuilder *b = ox_builder_create(ctx);
  ox_builder_before(b, unit_find(module, "mir.return"));
  OxValue *slice = ox_block_arg(ox_builder_block(b), 0);
  OxValue *one = ox_build_mir_const(b, NULL, ox_attr_from_text(ctx, "1 : ui32"));
  OxValue *element =
      ox_build_mir_elem_addr(b, NULL, ox_build_mir_subslice(b, NULL, slice, one, one), &one, 1);
  OxValue *field = ox_build_mir_field_addr(b, NULL, element, 1);
  ck_assert_str_eq(ox_type_str(ox_value_type(field)), "!mir.ptr<mut f32, shared>");
  OxOp *load = ox_value_op(ox_build_mir_load(b, element));
  ASSERT_OK(ox_set_mir_load_align(load, 2) && ox_set_mir_load_is_volatile(load, true));
  ck_assert(ox_get_mir_load_align(load) == 2 && ox_get_mir_load_address(load) == element);
  ck_assert(
      ox_type_is_int(ox_value_type(ox_build_mir_extract(b, NULL, ox_op_result(load, 0), 0)), 8));
  ASSERT_REFUSED(ox_build_mir_extract(b, NULL, ox_op_result(load, 0), 2), "no type for its result");
  ASSERT_OK(ox_verify(module));
  ASSERT_CONTAINS(unit_print(module), "mir.load volatile");
}
END_TEST

static OxOp *module_with_node(const char *value) {
  OxBuffer text = {.ctx = ctx};
  ox_buffer_format(&text,
                   "!Node = !mir.struct<\"Node\", (next: !mir.ptr<struct<\"Node\">>, value: %s)>\n"
                   "mir.func @%s(%%n: !Node) -> !mir.ptr<!Node> {\n"
                   "  %%next = mir.extract %%n[0] : !mir.ptr<!Node>\n  mir.return %%next\n}",
                   value, value);
  return unit_parse(ox_buffer_string(&text));
}

START_TEST(two_modules_have_structs_of_one_name) {
  OxOp *first = module_with_node("f32"), *second = module_with_node("f64");
  ck_assert_str_eq(ox_context_take_diagnostics(ctx), "");
  ASSERT_CONTAINS(unit_print(first), "\"Node\", (next: ptr<!mir.struct<\"Node\">>, value: f32)");
  ASSERT_CONTAINS(unit_print(second), "\"Node\", (next: ptr<!mir.struct<\"Node\">>, value: f64)");
  ox_op_move(unit_find(second, "mir.func"), ox_op_body(first), NULL);
  ASSERT_CONTAINS(unit_print(unit_parse(unit_print(first))), "\"Node.1\"");
  OxType *f32 = ox_float_type(ctx, OX_F32), *f64 = ox_float_type(ctx, OX_F64);
  OxType *narrow = ox_llvm_struct_type(ctx, "S", &f32, 1, false);
  OxType *wide = ox_llvm_struct_type(ctx, "S", &f64, 1, false);
  ck_assert(ox_llvm_member(narrow, 0) == f32 && ox_llvm_member(wide, 0) == f64);
  ck_assert(ox_llvm_struct_type(ctx, "S", &f64, 1, false) == wide);
}
END_TEST

// ---- Running out of memory in a callback ----

static bool is_out;
static int steps;

static void *allocate(void *data, void *memory, size_t size) {
  return !size ? (free(memory), NULL) : is_out ? NULL : realloc(memory, size);
}

static bool starve(OxPass *pass, OxOp *op) {
  is_out = true;
  steps += !ox_arena_alloc(ox_pass_arena(pass), 1, 1 << 20);
  is_out = false;
  steps += !ox_string_attr(ox_op_context(op), "later calls fail too");
  steps += ox_op_region_count(op) == 1;
  return true;
}

START_TEST(a_callback_always_returns_by_itself) {
  OxContext *own = ox_context_create_with_allocator(allocate, NULL);
  OxOp *module = ox_module_create(own, OX_UNKNOWN_LOC);
  ck_assert(ox_register_pass(own, &(OxPassDef){sizeof(OxPassDef), "starve", .run = starve}));
  ck_assert(!ox_run_passes(module, "starve"));
  ck_assert_int_eq(steps, 3);
  ASSERT_CONTAINS(ox_context_take_diagnostics(own), "out of memory");
  ck_assert(ox_string_attr(own, "the context still works"));
  ox_context_destroy(own);
}
END_TEST

// ---- A value that becomes two ----

static size_t halves(OxConversion *c, OxType *type, OxType **parts) {
  parts[0] = parts[1] = ox_int_type(ctx, 32, OX_SIGNLESS);
  return ox_type_is_int(type, 64) ? 2 : SIZE_MAX;
}

static bool split_xor(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  size_t count;
  OxValue *const *x = ox_converted_parts(c, ox_op_operand(op, 0), &count);
  OxValue *const *y = ox_converted_parts(c, ox_op_operand(op, 1), &count), *parts[2];
  for (size_t i = 0; i < count; i++)
    parts[i] = ox_build_llvm_xor(b, x[i], y[i]);
  return ox_set_converted_parts(c, ox_op_result(op, 0), parts, count);
}

START_TEST(a_conversion_turns_one_value_into_several) {
  OxOp *module =
      unit_parse("llvm.func @f(%p: !llvm.ptr, %c: i1) {\n"
                 "  %x = llvm.load %p : !llvm.ptr -> i64\n  llvm.br ^loop(%x, %c : i64, i1)\n"
                 "^loop(%y: i64, %d: i1):\n  %z = llvm.xor %y, %x : i64\n"
                 "  %e = llvm.xor %d, %c : i1\n"
                 "  llvm.cond_br %d, ^loop(%z, %e : i64, i1), ^end\n"
                 "^end:\n  llvm.store %z, %p : i64, !llvm.ptr\n  llvm.return\n}");
  OxConverter *converter = ox_converter_create(ox_arena_create(ctx), NULL);
  ASSERT_OK(ox_converter_split(converter, halves) &&
            ox_converter_add(converter, "llvm.xor", split_xor, NULL) &&
            ox_convert(converter, unit_find(module, "llvm.func"), NULL) && ox_verify(module));
  const char *text = unit_print(module);
  ASSERT_CONTAINS(text, "unrealized_conversion_cast %0 : i64 to i32, i32");
  ASSERT_CONTAINS(text, "^bb1(%2: i32, %3: i32, %4: i1):");
  ASSERT_CONTAINS(text, "unrealized_conversion_cast %5, %6 : i32, i32 to i64");
  ck_assert(!strstr(text, "%2, %3 : i32, i32 to i64"));
}
END_TEST

// ---- Floats ----

START_TEST(each_small_float_comes_back_and_halfway_goes_to_even) {
  for (OxFloatFormat format = OX_F8E4M3FN; format <= OX_F8E4M3B11FNUZ; format++) {
    unsigned width = ox_type_width(ox_float_type(ctx, format));
    for (uint64_t bits = 0; bits < 1U << width; bits++) {
      double value = ox_float_decode(format, bits), next = ox_float_decode(format, bits + 1);
      ck_assert(isnan(value) || ox_float_encode(format, value) == bits);
      if (value > 0 && next > value && isfinite(next) && format != OX_F8E8M0FNU)
        ck_assert_int_eq(ox_float_encode(format, (value + next) / 2), bits + bits % 2);
    }
  }
  ck_assert(ox_float_decode(OX_F8E4M3FN, 0x7e) == 448 && ox_float_decode(OX_F4E2M1FN, 7) == 6);
  ck_assert(ox_float_decode(OX_F8E5M2FNUZ, 0x7f) == 57344 &&
            ox_float_decode(OX_F8E8M0FNU, 127) == 1);
  ck_assert(ox_float_encode(OX_F8E4M3FN, 1e9) == 0x7f && ox_float_encode(OX_F6E2M3FN, 1e9) == 0x1f);
}
END_TEST

static void note_erased(void *erased, const void *object) { ox_map_set(erased, object, erased); }

START_TEST(a_watcher_hears_of_all_that_a_pass_erases) {
  OxOp *module = unit_parse("mir.func private @f(%x: ui8) {\nmir.br ^next(%x)\n^next(%y: ui8):\n"
                            "%z = mir.add %y, %y : ui8\nmir.return\n}");
  OxOp *add = unit_find(module, "mir.add"), *function = ox_op_parent(add);
  const void *inside[] = {add,      ox_op_result(add, 0),      ox_op_operand(add, 0),
                          function, ox_op_region(function, 0), ox_op_block(add)};
  OxMap *erased = ox_map_create(ox_arena_create(ctx));
  ox_context_watch_erasing(ctx, note_erased, erased);
  ASSERT_OK(ox_run_passes(module, "symbol-dce"));
  for (size_t i = 0; i < sizeof inside / sizeof *inside; i++)
    ck_assert(ox_map_get(erased, inside[i]));
  ck_assert(!ox_map_get(erased, module));
}
END_TEST

START_TEST(a_long_attribute_prints_whole) {
  char letters[1000] = {0};
  OxAttr *string = ox_string_attr(ctx, memset(letters, 'a', sizeof letters - 1));
  OxBuffer text = {.ctx = ctx};
  ASSERT_OK(ox_buffer_attr(&text, string));
  ck_assert_ptr_eq(ox_attr_from_text(ctx, ox_buffer_string(&text)), string);
}
END_TEST

UNIT_MAIN(a_watcher_hears_of_all_that_a_pass_erases, a_long_attribute_prints_whole,
          a_row_can_be_read_back, an_op_with_two_results_folds,
          builders_infer_types_and_set_optional_attributes, two_modules_have_structs_of_one_name,
          a_callback_always_returns_by_itself, a_conversion_turns_one_value_into_several,
          each_small_float_comes_back_and_halfway_goes_to_even)
