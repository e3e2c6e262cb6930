// Defining dialects: faulty rows, rows of other sizes, interfaces, and reading the tables back.
#include "plugin/dialect.h"
#include "unit.h"

#include <stddef.h>

static const OxOpDef *rows;
static size_t row_size = sizeof(OxOpDef);

static bool load(OxDialect *d) { return ox_dialect_add_ops(d, rows, 1, row_size); }
static const OxDialectDef mine = {.size = sizeof(OxDialectDef), .name = "my", .load = load};

START_TEST(faulty_rows_are_explained) {
  static const struct {
    OxOpDef row;
    const char *message;
  } faults[] = {
      {{"other.op"}, "other.op"},
      {{"my.op", .operands = "x"}, "expected 'name: constraint'"},
      {{"my.op", .operands = "x: nonsense"}, "unknown constraint 'nonsense'"},
      {{"my.op", .operands = "x: string"}, "does not apply"},
      {{"my.op", .operands = "x: same(y)"}, "named 'y'"},
      {{"my.op", .operands = "x: any, y: int(x)"}, "derives no type"},
      {{"my.op", .operands = "x: element(x)"}, "derived from a derived"},
      {{"my.op", .results = "a: any*, b: any*"}, "only one result"},
      {{"my.op", .attributes = "a: i32 = x"}, "default of 'a'"},
      {{"my.op", .regions = "many*, last"}, "after a variadic"},
      {{"my.op", .syntax = ""}, "leaves out 'attr-dict'"},
      {{"my.op", .operands = "x: i1", .syntax = "attr-dict"}, "leaves out 'x'"},
      {{"my.op", .results = "r: i1", .syntax = "$r attr-dict"}, "only stand in type()"},
      {{"my.op", .syntax = "$x attr-dict"}, "nothing has this name"},
      {{"my.op", .syntax = "`open attr-dict"}, "does not end"},
      {{"my.op", .syntax = "(`a`)? attr-dict"}, "needs an anchor"},
      {{"my.op", .syntax = "custom<x>() attr-dict"}, "unknown directive"},
      {{"my.op", .syntax = "attr-dict )"}, "unexpected text"},
  };
  for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
    unit_end();
    unit_begin();
    rows = &faults[i].row;
    ASSERT_OK(ox_register_dialect(ctx, &mine));
    ASSERT_REFUSED(ox_check_dialect(ctx, "my"), faults[i].message);
    ASSERT_REFUSED(ox_parse_text(ctx, "x", "my.op", 5), "error");
  }
}
END_TEST

static OxEnumDef enumeration = {.name = "my.e"};

static bool load_enumeration(OxDialect *d) {
  return ox_dialect_add_enums(d, &enumeration, 1, sizeof enumeration);
}

START_TEST(an_enumerations_values_are_64_bit_integers) {
  static const OxDialectDef def = {.size = sizeof def, .name = "my", .load = load_enumeration};
  static const char *const faults[] = {"a=9223372036854775808", "a=1x", "a="};
  enumeration.cases = "a=0x7fffffffffffffff b c=-1";
  ASSERT_OK(ox_register_dialect(ctx, &def) && ox_check_dialect(ctx, "my"));
  for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
    unit_end();
    unit_begin();
    enumeration.cases = faults[i];
    ASSERT_OK(ox_register_dialect(ctx, &def));
    ASSERT_REFUSED(ox_check_dialect(ctx, "my"), "the value of 'a' is not an integer");
  }
}
END_TEST

START_TEST(a_row_from_an_older_program_is_shorter) {
  OxOpDef old = {.name = "my.op", .operands = "x: i1*", .results = "not read"};
  rows = &old;
  row_size = offsetof(OxOpDef, results);
  ASSERT_OK(ox_register_dialect(ctx, &mine) && ox_register_dialect(ctx, &mine));
  ck_assert(!ox_kind_def(ox_find_op(ctx, "my.op"))->results);
  OxDialectDef rival = mine;
  ASSERT_REFUSED(ox_register_dialect(ctx, &rival), "my");
}
END_TEST

START_TEST(the_tables_can_be_read) {
  ASSERT_OK(ox_plugin_register(ctx));
  for (size_t i = 0; ox_dialect_at(ctx, i); i++)
    ASSERT_OK(ox_check_dialect(ctx, ox_dialect_at(ctx, i)->name));
  ck_assert_str_eq(ox_dialect_op_at(ctx, "test", 0)->name, "test.func");
  ck_assert_str_eq(ox_dialect_type_at(ctx, "test", 1)->name, "test.box");
  ck_assert_str_eq(ox_dialect_enum_at(ctx, "test", 3)->name, "test.bits");
  ck_assert(!ox_dialect_enum_at(ctx, "test", 4) && !ox_find_op(ctx, "test.none"));
  const OxOpKind *paint = ox_find_op(ctx, "test.paint");
  ck_assert_str_eq(ox_kind_dialect(paint)->name, "test");
  ck_assert(ox_kind_slot(paint, "weight") == 4 && ox_kind_slot(paint, "height") == -1);
  ck_assert(!ox_kind_slot_name(paint, 5) && ox_attr_float(ox_kind_slot_default(paint, 4)) == 1);
  ck_assert_str_eq(ox_context_take_diagnostics(ctx), "");
}
END_TEST

START_TEST(interfaces_and_effects) {
  ASSERT_OK(ox_plugin_register(ctx));
  OxOp *module = unit_parse("%r = \"test.any\"() : () -> !test.ref\n"
                            "%a = test.load %r[0] : !test.ref -> i32\n"
                            "%b = test.load volatile %r[0] : !test.ref -> i32\n"
                            "%c = test.add %a, %a : i32");
  OxOp *read = unit_find(module, "test.load"), *add = unit_find(module, "test.add");
  OxInterface cost = ox_interface(ctx, TEST_COST_INTERFACE);
  const TestCostMethods *methods = ox_op_interface(add, cost), attached = {5};
  ck_assert(methods->cost == 1 && !ox_op_interface(read, cost));
  ck_assert(!ox_op_interface(add, ox_interface(ctx, "my.unheard_of")));
  ASSERT_OK(ox_attach_interface(ctx, "test.load", TEST_COST_INTERFACE, &attached));
  ck_assert(ox_op_interface(read, cost) == &attached);
  methods = ox_type_interface(ox_type_from_text(ctx, "!test.box<i1>"), cost);
  ck_assert(methods->cost == 10 && !ox_type_interface(ox_index_type(ctx), cost));
  ck_assert(ox_op_effects(read) == OX_READS_MEMORY && !ox_op_is_dead(read));
  ck_assert(!ox_op_is_dead(ox_op_next(read)) && ox_op_is_dead(add));
}
END_TEST

UNIT_MAIN(faulty_rows_are_explained, an_enumerations_values_are_64_bit_integers,
          a_row_from_an_older_program_is_shorter, the_tables_can_be_read, interfaces_and_effects)
