// The builtin dialect: the module, the bridge between type systems, and the common constraints.
#include "ir/internal.h"

#define TYPE_TEST(name, test)                                                                      \
  static bool name(OxType *type) { return test; }
#define ATTR_TEST(name, test)                                                                      \
  static bool name(OxAttr *attr) { return test; }

TYPE_TEST(is_type, type != NULL)
TYPE_TEST(is_int, ox_type_class(type) == OX_TYPE_INTEGER)
TYPE_TEST(is_signless, is_int(type) && ox_type_sign(type) == OX_SIGNLESS)
TYPE_TEST(is_float, ox_type_class(type) == OX_TYPE_FLOAT)
TYPE_TEST(is_vector, ox_type_class(type) == OX_TYPE_VECTOR)
TYPE_TEST(is_function, ox_type_class(type) == OX_TYPE_FUNCTION)

static bool is_array_of(OxAttr *attr, unsigned width) {
  return attr->cls == OX_ATTR_DENSE_ARRAY && is_signless(ox_attr_type(attr)) &&
         ox_type_width(ox_attr_type(attr)) == width;
}

ATTR_TEST(is_unit, attr->cls == OX_ATTR_UNIT)
ATTR_TEST(is_bool, attr->cls == OX_ATTR_INTEGER && attr->type->word == 1)
ATTR_TEST(is_string, attr->cls == OX_ATTR_STRING)
ATTR_TEST(is_symbol, attr->cls == OX_ATTR_SYMBOL && attr->count == 1)
ATTR_TEST(is_nested_symbol, attr->cls == OX_ATTR_SYMBOL)
ATTR_TEST(is_int_attr, attr->cls == OX_ATTR_INTEGER)
ATTR_TEST(is_float_attr, attr->cls == OX_ATTR_FLOAT)
ATTR_TEST(is_array, attr->cls == OX_ATTR_ARRAY)
ATTR_TEST(is_dict, attr->cls == OX_ATTR_DICT)
ATTR_TEST(is_dense, attr->cls == OX_ATTR_DENSE)
ATTR_TEST(is_distinct, attr->cls == OX_ATTR_DISTINCT)
ATTR_TEST(is_location, attr->cls >= OX_LOC_UNKNOWN)
ATTR_TEST(is_i32_array, is_array_of(attr, 32))
ATTR_TEST(is_i64_array, is_array_of(attr, 64))

// Reads `[1, 2]`, or the same as `array<...>`.
static OxAttr *parse_int_array(OxParser *p, unsigned width) {
  if (!ox_parse_optional_token(p, "["))
    return ox_parse_attr(p);
  OxContext *ctx = ox_parser_context(p);
  OxType *type = ox_int_type(ctx, width, OX_SIGNLESS);
  OxBuffer bytes = {.ctx = ctx};
  bool ok = true;
  while (ok && !ox_parse_optional_token(p, "]")) {
    const OxAttr *item = !bytes.size || ox_parse_token(p, ",") ? ox_parse_number(p, type) : NULL;
    if ((ok = item != NULL))
      ox_put(&bytes, &item->word, width / 8);
  }
  OxAttr *array = ok ? ox_dense_array_attr(ctx, type, bytes.data, bytes.size * 8 / width) : NULL;
  ox_buffer_free(&bytes);
  return array;
}

static OxAttr *parse_i32_array(OxParser *p) { return parse_int_array(p, 32); }
static OxAttr *parse_i64_array(OxParser *p) { return parse_int_array(p, 64); }
static void print_symbol_name(OxPrinter *p, OxAttr *name) { ox_print_symbol_name(p, name); }

static void print_int_array(OxPrinter *p, OxAttr *array) {
  ox_print_text(p, "[");
  for (size_t i = 0; i < ox_attr_count(array); i++) {
    ox_print_text(p, i ? ", " : "");
    ox_print_int(p, ox_attr_int_at(array, i));
  }
  ox_print_text(p, "]");
}

static OxType *bool_like(OxType *other) {
  OxContext *ctx = ox_type_context(other);
  OxType *i1 = ox_int_type(ctx, 1, OX_SIGNLESS);
  return is_vector(other)
             ? ox_shaped_type(ctx, OX_TYPE_VECTOR, i1, OX_NODE(other)->data, ox_type_rank(other))
             : i1;
}

static OxType *element_of(OxType *other) { return ox_type_element(other); }

static const OxConstraintDef constraints[] = {
    {"type", "a type", .accepts_type = is_type},
    {"int", "an integer", .accepts_type = is_int},
    {"signless", "a signless integer", .accepts_type = is_signless},
    {"float", "a float", .accepts_type = is_float},
    {"vector", "a vector", .accepts_type = is_vector},
    {"function", "a function type", .accepts_type = is_function},
    {"bool_like", "i1, or a vector of i1 of the same shape", .derive = bool_like},
    {"element", "the vector's element type", .derive = element_of},
    {"unit", "a unit attribute", .accepts_attr = is_unit, .starts = "u"},
    {"bool", "true or false", .accepts_attr = is_bool, .starts = "tf"},
    {"string", "a string", .accepts_attr = is_string, .starts = "\""},
    {"symbol", "a reference such as @name", .accepts_attr = is_symbol, .starts = "@"},
    {"nested_symbol", "a reference such as @a::@b", .accepts_attr = is_nested_symbol,
     .starts = "@"},
    {"symbol_name", "a string", .accepts_attr = is_string, .parse = ox_parse_symbol_name,
     .print = print_symbol_name, .starts = "@"},
    {"int_attr", "an integer", .accepts_attr = is_int_attr, .starts = "-0123456789"},
    {"float_attr", "a float", .accepts_attr = is_float_attr, .starts = "-0123456789"},
    {"array", "an array", .accepts_attr = is_array, .starts = "["},
    {"dict", "a dictionary", .accepts_attr = is_dict, .starts = "{"},
    {"dense", "dense elements", .accepts_attr = is_dense, .starts = "d"},
    {"distinct", "a distinct attribute", .accepts_attr = is_distinct, .starts = "d"},
    {"location", "a location", .accepts_attr = is_location, .starts = "l#"},
    {"i32_array", "array<i32: ...>", .accepts_attr = is_i32_array, .parse = parse_i32_array,
     .print = print_int_array, .starts = "["},
    {"i64_array", "array<i64: ...>", .accepts_attr = is_i64_array, .parse = parse_i64_array,
     .print = print_int_array, .starts = "["},
};

static bool verify_module(OxOp *op, const OxSymbolTable *symbols) {
  (void)symbols;
  if (!ox_op_body(op) || ox_block_arg_count(ox_op_body(op)))
    return ox_op_error(op, "needs one block, without arguments");
  const OxAttr *extra = ox_op_extra_attrs(op);
  for (size_t i = 0; i < ox_attr_count(extra); i++)
    if (!strchr(ox_attr_bytes(ox_dict_name(extra, i)), '.'))
      return ox_op_error(op, "attribute '%s' must begin with a dialect's name and a dot",
                         ox_attr_bytes(ox_dict_name(extra, i)));
  return true;
}

static OxFolded fold_cast(OxOp *op, OxAttr *const *constants) {
  (void)constants;
  OxValue *value = op->operand_count == 1 ? ox_op_operand(op, 0) : NULL;
  const OxOp *before = ox_value_op(value);
  if (before && ox_op_kind(before) == ox_op_kind(op) && before->operand_count == 1 &&
      before->props->result_count == 1)
    value = ox_op_operand(before, 0);
  return (OxFolded){.value = ox_value_type(value) == ox_op_result_type(op, 0) ? value : NULL};
}

static const OxOpDef ops[] = {
    {.name = "builtin.module",
     .summary = "A container of functions and globals, and a scope for their names.",
     .attributes = "sym_name: symbol_name?, sym_visibility: string?",
     .regions = "body",
     .syntax = "($sym_name^)? attr-dict-with-keyword $body",
     .traits =
         OX_ISOLATED | OX_SYMBOL_TABLE | OX_NO_TERMINATOR | OX_GRAPH_REGIONS | OX_SINGLE_BLOCK,
     .verify = verify_module},
    {.name = "builtin.unrealized_conversion_cast",
     .summary = "Stands between two type systems while a conversion is incomplete.",
     .operands = "inputs: any*",
     .results = "outputs: any*",
     .syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
     .traits = OX_PURE,
     .fold = fold_cast},
};

static bool load(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_ops(d, OX_TABLE(ops));
}

const OxDialectDef ox_builtin_dialect = {.size = sizeof(OxDialectDef),
                                         .name = "builtin",
                                         .summary = "The ops that every context knows.",
                                         .load = load};

OxOp *ox_module_create(OxContext *ctx, OxLoc loc) {
  const OxOpKind *kind = ox_find_op(ctx, "builtin.module");
  OxOp *module = kind ? ox_op_alloc(ctx, kind->default_props, loc, 0) : NULL;
  return module && ox_block_create(OX_REGIONS(module), NULL) ? module : NULL;
}
