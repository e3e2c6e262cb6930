// Passes, analyses, patterns and conversions, written as a user would write them.
#include "plugin/dialect.h"
#include "unit.h"

static OxOp *parse(const char *text) {
  ASSERT_OK(ox_plugin_register(ctx));
  return unit_parse(text);
}

static const char doubling[] = "test.func @f(%x: i32) -> i32 {\n"
                               "  %one = test.constant(1 : i32) : i32\n"
                               "  %minus = test.constant(-1 : i32) : i32\n"
                               "  %zero = test.add %one, %minus : i32\n"
                               "  %same = test.add %x, %zero : i32\n"
                               "  %twice = test.add %x, %same : i32\n"
                               "  test.br ^end(%twice : i32)\n"
                               "^end(%y: i32):\n"
                               "  test.return %y : i32\n"
                               "}";

// ---- Passes ----

static int computed;

static void *analyse(OxPass *pass, OxArena *arena, void *unit) {
  computed++;
  return ox_arena_alloc(arena, 1, 1);
}

static bool use_analysis(OxPass *pass, OxOp *op) {
  void *first = ox_pass_analysis(pass, analyse, op);
  if (ox_pass_int_option(pass, "keep"))
    ox_pass_preserve(pass, analyse);
  return first == ox_pass_analysis(pass, analyse, op) &&
         ox_dom_count(ox_pass_dom_tree(pass, ox_op_region(op, 0))) == 2;
}

static bool drop_terminator(OxPass *pass, OxOp *op) {
  ox_op_erase(unit_find(op, ox_pass_data(pass)));
  return true;
}

START_TEST(analyses_last_while_they_are_preserved) {
  OxOp *module = parse(doubling);
  OxPassDef def = {sizeof def, "use", .options = "keep=false", .per_function = true,
                   .run = use_analysis};
  ASSERT_OK(ox_register_pass(ctx, &def));
  ASSERT_OK(ox_run_passes(module, "use{keep=true},use,use"));
  ck_assert_int_eq(computed, 2);
}
END_TEST

static void note_event(void *data, OxPassEvent event, const char *pass, OxOp *root) {
  ox_buffer_format(data, "%d:%s ", (int)event, pass);
}

START_TEST(a_pass_that_breaks_the_ir_is_caught) {
  OxOp *module = parse(doubling);
  OxPassDef def = {sizeof def, "drop", .run = drop_terminator, .data = "test.br"};
  OxBuffer events = {.ctx = ctx};
  OxPipeline *pipeline = ox_pipeline_create(ctx);
  ASSERT_OK(ox_register_pass(ctx, &def) && ox_pipeline_add(pipeline, "test-mark,drop,test-mark"));
  ox_pipeline_observe(pipeline, note_event, &events);
  ASSERT_REFUSED(ox_pipeline_run(pipeline, module), "not a terminator");
  ck_assert_str_eq(ox_buffer_string(&events), "0:test-mark 1:test-mark 0:drop 2:drop ");
  ox_pipeline_destroy(pipeline);
  ASSERT_REFUSED(ox_run_passes(module, "unheard-of"), "unheard-of");
  ck_assert(!ox_run_passes(NULL, "drop"));
}
END_TEST

// ---- Patterns ----

// x + x becomes a call of @twice.
static bool call_twice(OxBuilder *b, OxOp *op, void *data) {
  if (ox_op_operand(op, 0) != ox_op_operand(op, 1))
    return false;
  ox_begin(b, "test.call");
  ox_add_attr(b, "callee", data);
  ox_add_operand(b, ox_op_operand(op, 0));
  ox_add_result(b, ox_op_result_type(op, 0));
  OxValue *call = ox_finish_value(b);
  return ox_replace_op(b, op, &call, 1);
}

static bool rebuild(OxBuilder *b, OxOp *op, void *data) {
  OxValue *copy = ox_op_result(ox_insert(b, ox_op_clone(op, NULL)), 0);
  return ox_replace_op(b, op, &copy, 1);
}

START_TEST(patterns_see_what_folds_uncover) {
  OxOp *module = parse(doubling);
  OxPatternSet *set = ox_patterns_create(ox_arena_create(ctx));
  ASSERT_OK(ox_patterns_add(set, "test.add", call_twice, ox_attr_from_text(ctx, "@f")));
  bool changed = true;
  ASSERT_OK(ox_apply_patterns(module, set, 0, &changed) && !changed);
  ASSERT_OK(ox_apply_patterns(module, set, OX_REWRITE_FOLD | OX_REWRITE_ERASE_DEAD, &changed));
  ck_assert(changed && ox_verify(module));
  ASSERT_CONTAINS(unit_print(module),
                  "{\n    %0 = test.call @f(%arg0) : (i32) -> i32\n    test.br");
}
END_TEST

START_TEST(endless_patterns_are_stopped) {
  OxOp *module = parse(doubling);
  OxPatternSet *set = ox_patterns_create(ox_arena_create(ctx));
  ASSERT_OK(ox_patterns_add(set, "test.add", rebuild, NULL));
  ASSERT_REFUSED(ox_apply_patterns(module, set, 0, NULL), "error");
}
END_TEST

// ---- Conversion ----

static OxType *to_i64(OxConversion *c, OxType *type) {
  return ox_type_is_int(type, 32) ? ox_int_type(ox_type_context(type), 64, OX_SIGNLESS) : type;
}

static bool convert_add(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  OxValue *operands[] = {ox_converted_operand(c, op, 0), ox_converted_operand(c, op, 1)};
  ++*(int *)ox_conversion_state(c);
  return ox_set_converted(
      c, ox_op_result(op, 0),
      ox_op_result(ox_build(b, data, operands, 2, ox_value_type(operands[0])), 0));
}

START_TEST(a_conversion_bridges_the_ops_that_it_leaves) {
  OxOp *module = parse(doubling), *func = unit_find(module, "test.func");
  OxConverter *converter = ox_converter_create(ox_arena_create(ctx), to_i64);
  int converted = 0;
  ASSERT_OK(ox_converter_add(converter, "test.add", convert_add, "test.any"));
  ASSERT_OK(ox_convert(converter, func, &converted));
  ox_op_set_attr(func, "function_type", ox_attr_from_text(ctx, "(i64) -> i32"));
  ASSERT_OK(ox_verify(module));
  ck_assert_int_eq(converted, 3);
  const char *text = unit_print(module);
  ASSERT_CONTAINS(text, ": (i64, i64) -> i64");
  ASSERT_CONTAINS(text, ": i32 to i64");
  ASSERT_CONTAINS(text, ": i64 to i32");
  ck_assert(!strstr(text, "test.add"));
  ASSERT_OK(ox_converter_forbid(converter, "test"));
  ASSERT_REFUSED(ox_convert(converter, func, &converted), "test.oxir:2:10: error: 'test.constant'");
}
END_TEST

UNIT_MAIN(analyses_last_while_they_are_preserved, a_pass_that_breaks_the_ir_is_caught,
          patterns_see_what_folds_uncover, endless_patterns_are_stopped,
          a_conversion_bridges_the_ops_that_it_leaves)
