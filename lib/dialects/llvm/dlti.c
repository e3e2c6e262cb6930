// The `dlti` dialect: the data layout of a module, as MLIR's importer writes it.
#include "dialects/llvm/internal.h"

enum { SPEC = 1, ENTRY };

// ---- As LLVM spells it ----

// The string keys that stand for a letter and a number.
static const struct {
  const char *key;
  char letter;
} numbered[] = {{"dlti.stack_alignment", 'S'},
                {"dlti.alloca_memory_space", 'A'},
                {"dlti.program_memory_space", 'P'},
                {"dlti.global_memory_space", 'G'}};

static bool put_numbers(OxBuffer *out, const OxAttr *numbers, size_t least, size_t most) {
  OxClass cls = ox_attr_class(numbers);
  size_t count = ox_attr_count(numbers);
  if ((cls != OX_ATTR_DENSE && cls != OX_ATTR_DENSE_ARRAY) || count < least || count > most ||
      ox_attr_class(ox_attr_at(numbers, 0)) != OX_ATTR_INTEGER)
    return false;
  for (size_t i = 0; i < count; i++)
    ox_buffer_format(out, "%s%lld", i ? ":" : "", (long long)ox_attr_int_at(numbers, i));
  return true;
}

static bool put_type_entry(OxBuffer *out, const OxType *type, const OxAttr *value) {
  if (is_ptr(type))
    return ox_buffer_format(out, "-p%u:", ox_llvm_address_space(type)) &&
           put_numbers(out, value, 3, 4);
  if (ox_type_class(type) == OX_TYPE_INDEX) // LLVM has no such type
    return true;
  return (is_int(type) || is_float(type)) &&
         ox_buffer_format(out, "-%c%u:", is_int(type) ? 'i' : 'f', ox_type_width(type)) &&
         put_numbers(out, value, 1, 2);
}

static bool put_named_entry(OxBuffer *out, const char *key, const OxAttr *value) {
  const char *text = ox_attr_class(value) == OX_ATTR_STRING ? ox_attr_bytes(value) : "";
  for (size_t i = 0; i < OX_COUNT(numbered); i++)
    if (strcmp(key, numbered[i].key) == 0)
      return ox_attr_class(value) == OX_ATTR_INTEGER &&
             ox_buffer_format(out, "-%c%lld", numbered[i].letter, (long long)ox_attr_int(value));
  if (strcmp(key, "dlti.endianness") == 0)
    return (strcmp(text, "little") == 0 || strcmp(text, "big") == 0) &&
           ox_buffer_text(out, *text == 'l' ? "-e" : "-E");
  if (strcmp(key, "dlti.mangling_mode") == 0)
    return strlen(text) == 1 && ox_buffer_format(out, "-m:%s", text);
  if (strcmp(key, "dlti.legal_int_widths") == 0)
    return ox_buffer_text(out, "-n") && put_numbers(out, value, 1, 16);
  if (strcmp(key, "dlti.function_pointer_alignment") == 0)
    return strcmp(ox_attr_name(value) ? ox_attr_name(value) : "", key) == 0 &&
           ox_buffer_format(out, "-F%c%lld", ox_attr_int(ox_attr_at(value, 1)) ? 'n' : 'i',
                            (long long)ox_attr_int(ox_attr_at(value, 0)));
  return strcmp(key, "dlti.default_memory_space") == 0 && !ox_attr_int(value);
}

const char *ox_dlti_layout_string(OxArena *arena, const OxAttr *spec, const char **fault) {
  if (ox_attr_code(spec, &ox_dlti_dialect) != SPEC) {
    *fault = "'dlti.dl_spec' must be a #dlti.dl_spec";
    return NULL;
  }
  OxBuffer out = {.ctx = ox_attr_context(spec)};
  const OxAttr *entries = ox_attr_at(spec, 0);
  const char *text = "";
  for (size_t i = 0; text && i < ox_attr_count(entries); i++) {
    const OxAttr *entry = ox_attr_at(entries, i);
    const OxAttr *key = ox_attr_at(entry, 0), *value = ox_attr_at(entry, 1);
    if (ox_attr_as_type(key) ? put_type_entry(&out, ox_attr_as_type(key), value)
                             : put_named_entry(&out, ox_attr_bytes(key), value))
      continue;
    *fault = ox_arena_format(arena, "%s = %s means nothing in LLVM's data layout", ox_attr_str(key),
                             ox_attr_str(value));
    text = NULL;
  }
  if (text && out.size)
    text = ox_arena_string(arena, out.data + 1, out.size - 1);
  ox_buffer_free(&out);
  return text;
}

// ---- Syntax ----

// Reads `key = value`, or a whole #dlti.dl_entry.
static OxAttr *parse_entry(OxParser *p) {
  OxAttr *pair[2] = {ox_parse_attr(p)};
  if (!pair[0] || ox_attr_code(pair[0], &ox_dlti_dialect) == ENTRY)
    return pair[0];
  pair[1] = ox_parse_token(p, "=") ? ox_parse_attr(p) : NULL;
  return pair[1] ? ox_attr_get(ox_parser_context(p), "dlti.dl_entry", pair, 2) : NULL;
}

static void print_entry(OxPrinter *p, OxAttr *entry) {
  ox_print_attr(p, ox_attr_at(entry, 0));
  ox_print_text(p, " = ");
  ox_print_attr(p, ox_attr_at(entry, 1));
}

static bool is_entry(OxAttr *attr) { return ox_attr_code(attr, &ox_dlti_dialect) == ENTRY; }

static const OxConstraintDef constraints[] = {
    {"entry", "a #dlti.dl_entry", .accepts_attr = is_entry, .parse = parse_entry,
     .print = print_entry},
};

static const OxAttrDef attrs[] = {
    {"dlti.dl_spec", "A data layout: sizes and alignments by type, and facts by name.",
     "#dlti.dl_spec<i64 = dense<64> : vector<2xi64>, \"dlti.endianness\" = \"little\">",
     "entries: entry*", "`<` $entries `>`", .code = SPEC},
    {"dlti.dl_entry", "One entry of a data layout.", "#dlti.dl_entry<\"dlti.endianness\", \"big\">",
     "key: type|string, value: any", .code = ENTRY},
    {"dlti.function_pointer_alignment", "The alignment of function pointers, in bits.",
     "#dlti.function_pointer_alignment<32, function_dependent = true>",
     "alignment: i64, function_dependent: bool",
     "`<` $alignment `,` `function_dependent` `=` $function_dependent `>`"},
};

static bool load(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_attrs(d, OX_TABLE(attrs));
}

static bool verify_attr(OxOp *op, const char *name, OxAttr *value) {
  return strcmp(name, "dlti.dl_spec") == 0
             ? ox_llvm_verify_layout(op)
             : ox_op_error(op, "has the unknown attribute '%s'", name);
}

const OxDialectDef ox_dlti_dialect = {.size = sizeof(OxDialectDef),
                                      .name = "dlti",
                                      .summary = "The data layout of a module.",
                                      .load = load,
                                      .verify_attr = verify_attr};
