// Building, reading and changing IR through the public API.
#include "plugin/dialect.h"
#include "unit.h"

static OxOp *module, *func;
static OxBuilder *b;
static OxValue *x, *y;

// Leaves `b` before the end of the entry block of a function that counts in a loop.
static void start(void) {
  ASSERT_OK(ox_plugin_register(ctx));
  module = unit_parse("test.func @f(%x: i32, %y: f32) -> i32 {\n"
                      "  test.br ^loop(%x : i32)\n"
                      "^loop(%i: i32):\n"
                      "  %next = test.add %i, %x : i32\n"
                      "  test.switch %next, ^loop(%next : i32)[^done]\n"
                      "^done:\n"
                      "  test.return %i : i32\n"
                      "}");
  func = ox_block_first(ox_op_body(module));
  x = ox_block_arg(ox_op_body(func), 0);
  y = ox_block_arg(ox_op_body(func), 1);
  b = ox_builder_create(ctx);
  ox_builder_before(b, unit_find(func, "test.br"));
}

static size_t uses(const OxValue *value) {
  size_t count = 0;
  for (OxUse *use = ox_value_first_use(value); use; use = ox_use_next(use), count++)
    ck_assert(ox_op_operand(ox_use_op(use), ox_use_index(use)) == value);
  return count;
}

static size_t edges(const OxBlock *block) {
  size_t count = 0;
  for (OxEdge *edge = ox_block_first_edge(block); edge; edge = ox_edge_next(edge), count++)
    ck_assert(ox_op_successor(ox_edge_op(edge), ox_edge_index(edge)) == block);
  return count;
}

static void assert_text(const char *part) {
  ASSERT_OK(ox_verify(module));
  ASSERT_CONTAINS(unit_print(module), part);
}

START_TEST(reading) {
  start();
  OxOp *add = unit_find(func, "test.add"), *branch = ox_op_next(add);
  OxBlock *loop = ox_op_block(add);
  ck_assert(ox_op_parent(add) == func && ox_op_ancestor(add, OX_SYMBOL_TABLE) == module);
  ck_assert(ox_op_code(add, &test_dialect) == TEST_ADD && !ox_op_code(module, &test_dialect));
  ck_assert(ox_op_operand_named(add, "rhs") == x && !ox_op_operand_named(add, "other"));
  ck_assert(!ox_op_operand(add, 2) && !ox_op_result(add, 1) && !ox_op_region(add, 0));
  ck_assert(!ox_op_successor(branch, 2) && !ox_block_arg(loop, 1) && !ox_op_body(add));
  ck_assert(ox_op_is_before(add, branch) && !ox_op_is_before(branch, add));
  ck_assert(uses(x) == 2 && uses(y) == 0 && edges(loop) == 2 && edges(ox_op_body(func)) == 0);
  ck_assert(!ox_value_op(y) && ox_value_index(y) == 1 && ox_value_block(y) == ox_op_body(func));
  size_t first = 0;
  ck_assert(ox_op_successor_args(branch, 0, &first) == 1 && first == 1);
  ck_assert(ox_number_values(func) == 4 && ox_number_values(module) == 0);
  ck_assert(ox_number_blocks(ox_op_region(func, 0)) == 3 && ox_block_id(loop) == 1);
  ck_assert(ox_walk_next(module, module) == func && !ox_walk_skip(module, func));
  ck_assert(ox_op_effects(add) == OX_PURE && ox_op_effects(func) == OX_SIDE_EFFECT);
}
END_TEST

START_TEST(building_nests_and_implies_results) {
  start();
  ox_begin(b, "test.compare");
  ox_add_operand(b, ox_op_result(ox_build(b, "test.widen", &x, 1, NULL), 0));
  ox_add_attr(b, "order", ox_enum_attr_named(ctx, "test.order", "more"));
  ox_add_operand(b,
                 test_dialect.constant(b, ox_i64_attr(ctx, 3), ox_int_type(ctx, 64, OX_SIGNLESS)));
  ox_add_attr(b, "note", ox_unit_attr(ctx));
  OxOp *compare = ox_finish(b);
  ck_assert(ox_type_is_int(ox_op_result_type(compare, 0), 1));
  ck_assert(ox_value_constant(ox_op_operand(compare, 1)) == ox_i64_attr(ctx, 3));
  assert_text("test.compare \"more\" %0, %1 {note} : i64");

  ox_begin(b, "test.groups");
  ox_add_operand(b, x);
  ox_add_operand_group(b, NULL, 0);
  ox_add_operand_group(b, (OxValue *[]){x, y}, 2);
  OxOp *groups = ox_finish(b);
  size_t first = 0;
  ck_assert(ox_op_operand_group(groups, 2, &first) == 2 && first == 1);
  ck_assert(!ox_op_operand_named(groups, "maybe"));
  ox_begin_like(b, groups);
  ox_add_operands(b, (OxValue *[]){x, y, y}, 3);
  ASSERT_OK(ox_finish(b));
  assert_text("test.groups %arg0[%arg1, %arg1 : f32, f32] ()");
}
END_TEST

START_TEST(misuse_of_the_builder_is_reported) {
  start();
  const char *before = unit_print(module);
  ASSERT_REFUSED(ox_build(b, "test.nothing", NULL, 0, NULL), "test.oxir:2:3: error: ");
  ASSERT_REFUSED(ox_build(b, NULL, NULL, 0, NULL), "NULL");
  ASSERT_REFUSED(ox_build(b, "test.add", (OxValue *[]){x, NULL}, 2, NULL), "operand is NULL");
  ASSERT_REFUSED(ox_build(b, "test.widen", (OxValue *[]){x, x}, 2, NULL), "more operands");
  ASSERT_REFUSED(ox_build(b, "test.load", &x, 1, NULL), "type must be given");
  ASSERT_REFUSED(ox_finish(b), "ox_begin");
  ox_begin(b, "test.br");
  ox_add_successor(b, NULL, NULL, 0);
  ASSERT_REFUSED(ox_finish(b), "successor is NULL");
  ox_begin(b, "test.add");
  ox_add_attr_at(b, 5, ox_unit_attr(ctx));
  ASSERT_REFUSED(ox_finish(b), "no attribute");
  ASSERT_REFUSED(ox_replace_op(b, unit_find(func, "test.add"), NULL, 0), "1 results");
  ck_assert_str_eq(unit_print(module), before);
}
END_TEST

START_TEST(attributes_of_ops) {
  start();
  OxOp *paint = ox_build(b, "test.paint", NULL, 0, NULL);
  OxOp *twin = ox_insert(b, ox_op_clone(paint, NULL));
  OxAttr *red = ox_enum_attr(ctx, "test.colour", 0), *blue = ox_enum_attr(ctx, "test.colour", 7);
  ck_assert(ox_op_attr(paint, "colour") == red && !ox_op_attr(paint, "mode"));
  ck_assert(ox_op_set_attr(paint, "colour", blue) && ox_op_set_attr(paint, "extra", red));
  ck_assert(ox_op_attr_at(paint, 0) == blue && ox_attr_count(ox_op_extra_attrs(paint)) == 1);
  ck_assert(ox_attr_find(ox_op_attrs(paint), "extra") == red);
  ck_assert(ox_op_attr_key(paint) != ox_op_attr_key(twin));
  ck_assert(ox_op_set_attr(paint, "colour", NULL) && ox_op_set_attr(paint, "extra", NULL));
  ck_assert(ox_op_attr_key(paint) == ox_op_attr_key(twin) && !ox_op_extra_attrs(paint));
  ck_assert(ox_op_set_attr(paint, "colour", ox_unit_attr(ctx)));
  ASSERT_REFUSED(ox_verify(module), "attribute 'colour'");
}
END_TEST

START_TEST(changing_edges_and_blocks) {
  start();
  OxOp *add = unit_find(func, "test.add"), *branch = ox_op_next(add);
  OxBlock *done = ox_op_successor(branch, 1);
  ck_assert(ox_block_add_arg(done, ox_value_type(y), OX_UNKNOWN_LOC));
  ck_assert(ox_block_add_arg(done, ox_value_type(x), OX_UNKNOWN_LOC));
  ck_assert(ox_op_set_successor_args(branch, 1, (OxValue *[]){y, x}, 2));
  assert_text("^bb1(%1 : i32)[^bb2(%arg1, %arg0 : f32, i32)]");
  ox_block_erase_args(done, (bool[]){true, false});
  OxValue *sum = ox_op_result(add, 0);
  ck_assert(ox_op_set_operands(branch, (OxValue *[]){x, sum, sum}, 3, (size_t[]){1, 1}));
  assert_text("test.switch %arg0, ^bb1(%1 : i32)[^bb2(%1 : i32)]");
  ck_assert(uses(y) == 0 && uses(sum) == 2 && ox_value_index(ox_block_arg(done, 0)) == 0);
  ox_op_set_successor(branch, 0, done);
  ck_assert(edges(done) == 2 && edges(ox_op_block(add)) == 1);

  OxBlock *tail = ox_block_split(branch);
  ox_builder_set_point(b, ox_op_block(add), NULL);
  ox_begin(b, "test.br");
  ox_add_successor(b, tail, NULL, 0);
  ASSERT_OK(ox_finish(b));
  ox_block_move(tail, ox_op_region(func, 0), NULL);
  assert_text("test.br ^bb3");
  ck_assert(ox_replace_op(b, add, &x, 1));
  assert_text("^bb2(%arg0 : i32)[^bb2(%arg0 : i32)]");
}
END_TEST

START_TEST(the_verifier_finds_what_edits_broke) {
  start();
  OxOp *other = ox_op_clone(func, NULL), *add = unit_find(func, "test.add");
  ox_op_move(other, ox_op_body(module), NULL);
  ASSERT_REFUSED(ox_verify(module), "redefinition of symbol 'f'");
  ck_assert(ox_op_set_attr(other, "sym_name", ox_string_attr(ctx, "g")));
  ox_op_set_operand(add, 1, ox_block_arg(ox_op_body(other), 0));
  ASSERT_REFUSED(ox_verify(module), "operand #1");
  ox_op_erase(other);
  ck_assert(!ox_op_operand(add, 1));
  ASSERT_REFUSED(ox_verify(module), "operand #1");
  OxBuffer text = {.ctx = ctx};
  ASSERT_OK(ox_print(&text, module, OX_PRINT_GENERIC));
  ox_op_set_operand(add, 1, x);
  ASSERT_OK(ox_verify(module));
  ox_block_erase(ox_region_last(ox_op_region(func, 0)));
  ASSERT_REFUSED(ox_verify(module), "successor #1 was erased");
  ASSERT_OK(ox_print(&text, module, OX_PRINT_GENERIC));
}
END_TEST

START_TEST(copies_and_moved_ops_outlive_their_source) {
  start();
  const char *text = unit_print(func);
  OxArena *arena = ox_arena_create(ctx);
  OxMap *map = ox_map_create(arena);
  OxOp *copy = ox_op_clone(func, map), *home = ox_module_create(ctx, OX_UNKNOWN_LOC);
  ck_assert(ox_map_get(map, x) == ox_block_arg(ox_op_body(copy), 0));
  ox_builder_set_point(b, NULL, NULL);
  ox_begin_like(b, func);
  OxOp *shell = ox_finish(b);
  ox_region_take(ox_op_region(shell, 0), NULL, ox_op_region(func, 0));
  ox_op_erase(module);
  ck_assert_str_eq(unit_print(copy), text);
  ck_assert_str_eq(unit_print(shell), text);

  OxSymbolTable *symbols = ox_symbol_table_create(arena, home);
  ck_assert_str_eq(ox_attr_bytes(ox_symbol_insert(symbols, copy)), "f");
  OxAttr *fresh = ox_symbol_insert(symbols, shell);
  ck_assert(fresh == ox_symbol_name(shell) && fresh != ox_symbol_name(copy));
  ck_assert(ox_symbol_lookup(symbols, ox_symbol_attr(ctx, fresh)) == shell);
  ASSERT_OK(ox_verify(home));
}
END_TEST

enum { BLOCKS = 12 };

static unsigned reachable(unsigned targets[BLOCKS][2], unsigned without) {
  unsigned seen = without == 0 ? 0 : 1;
  for (int round = 0; round < BLOCKS; round++)
    for (unsigned from = 0; from < BLOCKS; from++)
      if (seen >> from & 1)
        seen |= (1U << targets[from][0] | 1U << targets[from][1]) & ~(1U << without);
  return seen;
}

// A block dominates those that cannot be reached without it.
START_TEST(dominance_on_random_graphs) {
  start();
  OxArena *arena = ox_arena_create(ctx);
  for (unsigned seed = 1, round = 0; round < 300; round++) {
    OxRegion *region = ox_op_region(ox_build(b, "test.scope", NULL, 0, NULL), 0);
    OxBlock *blocks[BLOCKS];
    unsigned targets[BLOCKS][2];
    for (size_t i = 0; i < BLOCKS; i++)
      blocks[i] = ox_block_create(region, NULL);
    for (size_t i = 0; i < BLOCKS; i++) {
      ox_begin(b, "test.switch");
      ox_add_operand(b, x);
      for (size_t k = 0; k < 2; k++) {
        seed = seed * 1103515245 + 12345;
        targets[i][k] = 1 + (seed >> 16) % (BLOCKS - 1);
        ox_add_successor(b, blocks[targets[i][k]], NULL, 0);
      }
      ox_op_move(ox_finish(b), blocks[i], NULL);
    }
    OxDomTree *tree = ox_dom_tree_create(arena, region);
    ck_assert_uint_eq(ox_dom_count(tree), __builtin_popcount(reachable(targets, BLOCKS)));
    for (unsigned i = 0; i < BLOCKS; i++)
      for (unsigned k = 0, free = reachable(targets, i); k < BLOCKS; k++)
        if (ox_dominates(tree, blocks[i], blocks[k]) == (free >> k & 1))
          ck_abort_msg("round %u: block %u over block %u", round, i, k);
  }
}
END_TEST

UNIT_MAIN(reading, building_nests_and_implies_results, misuse_of_the_builder_is_reported,
          attributes_of_ops, changing_edges_and_blocks, the_verifier_finds_what_edits_broke,
          copies_and_moved_ops_outlive_their_source, dominance_on_random_graphs)
