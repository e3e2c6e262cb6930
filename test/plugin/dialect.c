// A dialect that uses each feature of the tables' strings and each hook, through the public API.
#include "plugin/dialect.h"

#include <stdlib.h>
#include <string.h>

// ---- Types, attributes and constraints ----

static const char *init_box(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                            const void **data) {
  int64_t *bits = ox_arena_alloc(arena, 1, sizeof *bits);
  *bits = ox_attr_int(params[1]) * ox_type_width(ox_attr_as_type(params[0]));
  *data = bits;
  return ox_attr_int(params[1]) < 0 ? "a box cannot have a negative size" : NULL;
}

static OxType *plain_handle(OxContext *ctx, OxAttr *const *params) {
  return ox_int_type(ctx, 64, OX_SIGNLESS);
}

static bool parse_grid(OxParser *p, OxAttr **params) {
  int64_t size = 0;
  if (!ox_parse_token(p, "<") || !ox_parse_int(p, &size) || !ox_parse_times(p))
    return false;
  params[0] = ox_i64_attr(ox_parser_context(p), size);
  params[1] = ox_type_attr(ox_parse_type_in(p, "test"));
  return params[1] && ox_parse_token(p, ">");
}

static void print_grid(OxPrinter *p, OxAttr *grid) {
  ox_print_text(p, "<");
  ox_print_number(p, ox_attr_at(grid, 0));
  ox_print_text(p, " x ");
  ox_print_type_in(p, ox_attr_as_type(ox_attr_at(grid, 1)), "test");
  ox_print_text(p, ">");
}

static const TestCostMethods cheap = {1}, dear = {10};

static const OxAttrDef types[] = {
    {.name = "test.handle", .plain = plain_handle},
    {.name = "test.box",
     .params = "element: type, size: i32 = 1",
     .code = TEST_BOX,
     .init = init_box,
     .interfaces = OX_IMPLS({TEST_COST_INTERFACE, &dear})},
    {.name = "test.ref", .params = "space: i32 = 0", .syntax = "(`<` $space^ `>`)?"},
    {.name = "test.record",
     .params = "id: string?, fields: type*",
     .syntax = "`<` ($id^ `,` ` `)? `` `(` $fields `)` `>`",
     .identified = true},
    {.name = "test.grid",
     .params = "size: i64, element: type",
     .parse = parse_grid,
     .print = print_grid},
};

static const OxAttrDef attributes[] = {
    {.name = "test.point",
     .params = "x: i32, y: i32 = 0, label: string?, colour: test.colour?",
     .syntax = "`<` struct(params) `>`",
     .code = TEST_POINT},
    {.name = "test.tag", .params = "text: string, parent: test.tag?", .alias = "tag"},
};

static const OxEnumDef enums[] = {
    {.name = "test.colour", .cases = "red green blue=7 black"},
    {.name = "test.order", .cases = "less equal more", .width = 64, .quoted = true},
    {.name = "test.mode", .cases = "none=0 r=1 w=2 x=4", .separator = ", ", .angled = true},
    {.name = "test.bits", .cases = "no=0 low=1 high=2", .width = 32, .separator = "|"},
};

static bool is_even_int(OxType *type) {
  return ox_type_class(type) == OX_TYPE_INTEGER && ox_type_width(type) % 2 == 0;
}

static OxType *twice(OxType *type) {
  return ox_int_type(ox_type_context(type), 2 * ox_type_width(type), ox_type_sign(type));
}

static bool is_word(OxAttr *attr) { return ox_attr_class(attr) == OX_ATTR_STRING; }
static void print_word(OxPrinter *p, OxAttr *attr) { ox_print_keyword(p, attr); }

static const OxConstraintDef constraints[] = {
    {"even", "an integer of even width", .accepts_type = is_even_int},
    {"twice", "twice as wide", .derive = twice},
    {"word", "a word", .accepts_attr = is_word, .parse = ox_parse_keyword, .print = print_word},
};

// ---- Syntax in C ----

// `%base[4]`
static bool parse_indexed(OxParser *p, const unsigned *args) {
  OxType *i32 = ox_int_type(ox_parser_context(p), 32, OX_SIGNLESS);
  return ox_parse_operand(p, args[0]) && ox_parse_token(p, "[") &&
         ox_parser_set_attr_at(p, args[1], ox_parse_number(p, i32)) && ox_parse_token(p, "]");
}

static void print_indexed(OxPrinter *p, OxOp *op, const unsigned *args) {
  size_t first = 0;
  size_t count = ox_op_operand_group(op, args[0], &first);
  ox_print_text(p, " ");
  ox_print_operands(p, op, first, count);
  ox_print_text(p, "[");
  ox_print_int(p, ox_attr_int(ox_op_attr_at(op, args[1])));
  ox_print_text(p, "]");
}

static const OxDirectiveDef directives[] = {{"indexed", parse_indexed, print_indexed}};

static bool parse_func(OxParser *p) {
  OxSignature signature;
  return ox_parser_set_attr(p, "sym_name", ox_parse_symbol_name(p)) &&
         ox_parse_signature(p, &signature) &&
         ox_parser_set_attr(p, "function_type", ox_type_attr(signature.type)) &&
         (!signature.arg_attrs || ox_parser_set_attr(p, "arg_attrs", signature.arg_attrs)) &&
         ox_parse_attr_dict_with_keyword(p) && (ox_parser_peek(p) != '{' || ox_parse_region(p));
}

static bool verify_func(OxOp *op, const OxSymbolTable *symbols) {
  const OxType *type = ox_attr_as_type(ox_op_attr(op, "function_type"));
  const OxAttr *attrs = ox_op_attr(op, "arg_attrs");
  const OxBlock *entry = ox_op_body(op);
  size_t count = ox_type_input_count(type);
  bool ok =
      (!attrs || ox_attr_count(attrs) == count) && (!entry || ox_block_arg_count(entry) == count);
  for (size_t i = 0; ok && entry && i < count; i++)
    ok = ox_value_type(ox_block_arg(entry, i)) == ox_type_input(type, i);
  for (size_t i = 0; ok && attrs && i < count; i++)
    ok = ox_attr_class(ox_attr_at(attrs, i)) == OX_ATTR_DICT;
  return ok || ox_op_error(op, "has arguments or 'arg_attrs' that do not fit its type");
}

static void print_func(OxPrinter *p, OxOp *op) {
  OxSignature signature = {ox_attr_as_type(ox_op_attr(op, "function_type")),
                           ox_op_attr(op, "arg_attrs")};
  ox_print_text(p, " ");
  ox_print_symbol_name(p, ox_symbol_name(op));
  ox_print_signature(p, &signature, ox_op_body(op));
  ox_print_attr_dict(p, op, "sym_name function_type arg_attrs", true);
  if (ox_op_body(op)) {
    ox_print_text(p, " ");
    ox_print_region(p, ox_op_region(op, 0), false);
  }
}

// ---- Ops ----

static bool verify_call(OxOp *op, const OxSymbolTable *symbols) {
  OxAttr *callee = ox_op_attr(op, "callee");
  return ox_symbol_lookup(symbols, callee) ||
         ox_op_error(op, "cannot find %s", ox_attr_str(callee));
}

static OxFolded fold_constant(OxOp *op, OxAttr *const *constants) {
  return (OxFolded){.constant = ox_op_attr(op, "value")};
}

static OxFolded fold_add(OxOp *op, OxAttr *const *constants) {
  if (constants[0] && constants[1])
    return (OxFolded){.constant =
                          ox_int_attr(ox_op_context(op), ox_op_result_type(op, 0),
                                      ox_attr_int(constants[0]) + ox_attr_int(constants[1]))};
  return (OxFolded){.value =
                        constants[1] && !ox_attr_int(constants[1]) ? ox_op_operand(op, 0) : NULL};
}

static uint64_t load_effects(OxOp *op) {
  return ox_op_attr(op, "volatile") ? OX_SIDE_EFFECT : OX_READS_MEMORY;
}

static const OxOpDef ops[] = {
    {.name = "test.func",
     .attributes = "sym_name: string, function_type: function, arg_attrs: array?",
     .regions = "body",
     .traits = OX_ISOLATED | OX_SYMBOL | OX_FUNCTION,
     .verify = verify_func,
     .parse = parse_func,
     .print = print_func},
    {.name = "test.call",
     .operands = "args: any*",
     .results = "outs: any*",
     .attributes = "callee: symbol",
     .syntax = "$callee `(` $args `)` attr-dict `:` functional-type($args, results)",
     .verify = verify_call},
    {.name = "test.return",
     .operands = "values: any*",
     .syntax = "attr-dict ($values^ `:` type($values))?",
     .traits = OX_TERMINATOR | OX_RETURNS | OX_PURE},
    {.name = "test.br",
     .successors = "to",
     .syntax = "$to attr-dict",
     .traits = OX_TERMINATOR | OX_PURE},
    {.name = "test.switch",
     .operands = "flag: i32",
     .successors = "default, cases*",
     .syntax = "$flag `,` $default `[` $cases `]` attr-dict",
     .traits = OX_TERMINATOR | OX_PURE},
    {.name = "test.constant",
     .results = "out: int",
     .attributes = "value: int_attr",
     .syntax = "`(` $value `)` attr-dict `:` type($out)",
     .traits = OX_CONSTANT | OX_PURE,
     .fold = fold_constant},
    {.name = "test.add",
     .summary = "Adds two integers.",
     .operands = "lhs: int, rhs: int",
     .results = "sum: int",
     .attributes = "exact: unit?",
     .syntax = "(`exact` $exact^)? $lhs `,` $rhs attr-dict `:` type($sum)",
     .traits = OX_SAME_TYPES | OX_COMMUTATIVE | OX_PURE,
     .code = TEST_ADD,
     .data = &cheap,
     .fold = fold_add,
     .interfaces = OX_IMPLS({TEST_COST_INTERFACE, &cheap})},
    {.name = "test.compare",
     .operands = "lhs: int | float | vector, rhs: same(lhs)",
     .results = "out: bool_like(lhs)",
     .attributes = "order: test.order",
     .syntax = "$order $lhs `,` $rhs attr-dict `:` type($lhs)",
     .traits = OX_PURE},
    {.name = "test.widen",
     .operands = "in: even",
     .results = "out: twice(in)",
     .syntax = "$in attr-dict `:` type($in)",
     .traits = OX_PURE},
    {.name = "test.load",
     .operands = "base: test.ref",
     .results = "out: any",
     .attributes = "offset: i32, volatile: unit?",
     .syntax = "(`volatile` $volatile^)? custom<indexed>($base, $offset) attr-dict `:` "
               "qualified(type($base)) `->` type($out)",
     .effects = load_effects},
    {.name = "test.groups",
     .operands = "first: i32, maybe: f32?, some: any*, more: i64*",
     .syntax =
         "$first (`maybe` $maybe^)? `[` ($some^ `:` type($some))? `]` `(` $more `)` attr-dict"},
    {.name = "test.clauses",
     .operands = "limit: i32?",
     .attributes = "fast: unit?, name: word?, sizes: i32_array?",
     .syntax =
         "oilist(`fast` $fast | `name` `=` $name | `sizes` $sizes | `limit` $limit) attr-dict"},
    {.name = "test.paint",
     .attributes = "colour: test.colour = red, mode: test.mode?, bits: test.bits = no, "
                   "at: test.point?, weight: f32 = 1.0",
     .syntax = "(`in` $colour^):(`plainly`)? (`mode` $mode^)? (`bits` $bits^)? "
               "(`at` qualified($at)^)? attr-dict"},
    {.name = "test.fields",
     .attributes = "a: i32, b: string?, list: i64*",
     .syntax = "`<` struct($a, $b) `>` `` `[` $list `]` attr-dict-with-keyword"},
    {.name = "test.scope",
     .operands = "ins: any*",
     .results = "outs: any*",
     .regions = "body, others*",
     .syntax = "`(` operands `)` `:` functional-type(operands, results) $body "
               "(`\\n` `or` $others^)? attr-dict",
     .traits = OX_SINGLE_BLOCK | OX_RECURSIVE_EFFECTS},
    {.name = "test.any", .operands = "ins: any*", .results = "outs: any*"},
};

static OxValue *build_constant(OxBuilder *b, OxAttr *value, OxType *type) {
  ox_begin(b, "test.constant");
  ox_add_attr(b, "value", value);
  ox_add_result(b, type);
  return ox_finish_value(b);
}

static bool verify_attr(OxOp *op, const char *name, OxAttr *value) {
  return strcmp(name, "test.forbidden") != 0 || ox_op_error(op, "has a forbidden attribute");
}

static bool load(OxDialect *d) {
  return ox_dialect_add_types(d, OX_TABLE(types)) &&
         ox_dialect_add_attrs(d, OX_TABLE(attributes)) &&
         ox_dialect_add_enums(d, OX_TABLE(enums)) &&
         ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_directives(d, OX_TABLE(directives)) && ox_dialect_add_ops(d, OX_TABLE(ops));
}

const OxDialectDef test_dialect = {.size = sizeof(OxDialectDef),
                                   .name = "test",
                                   .load = load,
                                   .constant = build_constant,
                                   .verify_attr = verify_attr};

// ---- Passes ----

static bool run_mark(OxPass *pass, OxOp *op) {
  OxContext *ctx = ox_op_context(op);
  if (ox_pass_int_option(pass, "loud"))
    ox_reportf(ctx, OX_REMARK, ox_op_loc(op), "marked %s", ox_attr_bytes(ox_symbol_name(op)));
  return ox_op_set_attr(op, ox_pass_option(pass, "name"),
                        ox_i64_attr(ctx, ox_pass_int_option(pass, "value")));
}

static bool run_fail(OxPass *pass, OxOp *op) {
  if (ox_pass_int_option(pass, "crash"))
    abort();
  return ox_op_error(op, "was refused");
}

static const OxPassDef passes[] = {
    {sizeof(OxPassDef), "test-mark", "Sets an attribute on each function.",
     "name=test.mark value=1 loud=false", .per_function = true, .run = run_mark},
    {sizeof(OxPassDef), "test-fail", "Fails.", "crash=false", .run = run_fail},
};

bool ox_plugin_register(OxContext *context) {
  return ox_register_dialect(context, &test_dialect) && ox_register_pass(context, &passes[0]) &&
         ox_register_pass(context, &passes[1]);
}
