// Evaluates the conditions and templates of the op table against one op. rows.h describes them.
#include "dialects/nvvm/rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define APPEND(text, ...)                                                                          \
  (void)snprintf((text)->chars + strlen((text)->chars),                                            \
                 sizeof(text)->chars - strlen((text)->chars), __VA_ARGS__)

// ---- Names ----

// The position of `name` in "first: type, second: type", or -1.
static int position(const char *declarations, const char *name) {
  size_t size = strlen(name);
  int index = 0;
  for (const char *at = declarations; at; index++) {
    at += strspn(at, ", ");
    if (strncmp(at, name, size) == 0 && at[size] == ':')
      return index;
    at = strchr(at, ',');
  }
  return -1;
}

bool ox_nvvm_group(OxOp *op, const char *name, Group *group) {
  const OxOpDef *def = ox_kind_def(ox_op_kind(op));
  int index = position(def->operands, name);
  *group = (Group){.is_result = index < 0, .count = ox_op_result_count(op)};
  if (index >= 0)
    group->count = ox_op_operand_group(op, (size_t)index, &group->first);
  return index >= 0 || position(def->results, name) == 0;
}

OxValue *ox_nvvm_group_value(OxOp *op, Group group, size_t index) {
  return (group.is_result ? ox_op_result : ox_op_operand)(op, group.first + index);
}

static void append_simple_type(Text *text, OxType *type) {
  type = ox_type_plain(type);
  if (ox_type_class(type) == OX_TYPE_VECTOR)
    APPEND(text, "v%" PRId64, ox_type_length(type));
  type = ox_type_scalar(type);
  if (ox_nvvm_address_space(type) >= 0)
    APPEND(text, "p%d", ox_nvvm_address_space(type));
  else if (ox_type_class(type) == OX_TYPE_INTEGER)
    APPEND(text, "i%u", ox_type_width(type));
  else
    APPEND(text, "%s", ox_type_str(type));
}

Text ox_nvvm_type_text(OxType *type) {
  Text text = {0};
  type = ox_type_plain(type);
  size_t count = OX_MIN(ox_nvvm_field_count(type), sizeof text);
  if (ox_llvm_type_kind(type) == OX_LLVM_ARRAY_TYPE) // no intrinsic gives these three
    APPEND(&text, "array");
  else if (ox_llvm_is_packed(type) || ox_llvm_struct_name(type))
    APPEND(&text, ox_llvm_is_packed(type) ? "packed" : "named");
  for (size_t i = 0; i < count; i++) {
    APPEND(&text, i ? "," : "{");
    append_simple_type(&text, ox_nvvm_field(type, i));
  }
  if (count)
    APPEND(&text, "}");
  else
    append_simple_type(&text, type);
  return text;
}

static void attribute_text(OxAttr *attr, Text *text) {
  OxClass cls = ox_attr_class(attr);
  if (ox_attr_as_type(attr)) {
    *text = ox_nvvm_type_text(ox_attr_as_type(attr));
  } else if (cls == OX_ATTR_INTEGER && ox_type_width(ox_attr_type(attr)) > 1) {
    APPEND(text, "%" PRId64, ox_attr_int(attr));
  } else if (ox_attr_code(attr, &ox_nvvm_dialect)) { // a shape
    for (size_t i = 0; i < ox_attr_count(attr); i++)
      APPEND(text, "%c%" PRId64, "mnk"[i], ox_attr_int(ox_attr_at(attr, i)));
  } else if (cls == OX_ATTR_DIALECT) {
    const char *keyword =
        ox_enum_keyword(ox_attr_context(attr), ox_attr_name(attr), ox_attr_int(attr));
    APPEND(text, "%s", keyword ? keyword : "true");
  } else if (attr && (cls != OX_ATTR_INTEGER || ox_attr_int(attr))) {
    APPEND(text, "true");
  }
}

static size_t member_count(OxOp *op, Group group) {
  OxType *type = group.count == 1 ? ox_value_type(ox_nvvm_group_value(op, group, 0)) : NULL;
  if (ox_type_class(type) == OX_TYPE_VECTOR)
    return (size_t)ox_type_length(type);
  return OX_MAX(ox_nvvm_field_count(type), group.count);
}

Text ox_nvvm_text(OxOp *op, const char *name) {
  const Row *row = ox_op_data(op);
  Text text = {0};
  Group group;
  if (row->derive && row->derive(op, name, &text))
    return text;
  if (!ox_nvvm_group(op, name + (*name == '#' || *name == '*'), &group)) {
    int slot = ox_kind_slot(ox_op_kind(op), name);
    attribute_text(slot < 0 ? NULL : ox_op_attr_at(op, (size_t)slot), &text);
  } else if (*name == '#') {
    APPEND(&text, "%zu", member_count(op, group));
  } else if (group.count && *name == '*') {
    OxAttr *constant = ox_value_constant(ox_nvvm_group_value(op, group, 0));
    if (ox_attr_class(constant) == OX_ATTR_INTEGER)
      APPEND(&text, "%" PRId64, ox_attr_int(constant));
  } else if (group.count) {
    text = ox_nvvm_type_text(ox_value_type(ox_nvvm_group_value(op, group, 0)));
  }
  return text;
}

// Reads a name at `*at`, moves past it and gives its text.
static Text read_name(OxOp *op, const char **at) {
  Text name = {0};
  size_t size = strcspn(*at, " !=%?:>");
  memcpy(name.chars, *at, OX_MIN(size, sizeof name.chars - 1));
  *at += size;
  return ox_nvvm_text(op, name.chars);
}

// ---- Conditions ----

static bool matches(const char *text, const char *pattern, size_t size) {
  char *end;
  long long low = strtoll(pattern, &end, 10);
  if (end == pattern || strncmp(end, "..", 2) != 0)
    return strncmp(text, pattern, size) == 0 && !text[size];
  long long value = strtoll(text, NULL, 10);
  return *text && value >= low && value <= strtoll(end + 2, NULL, 10);
}

// Reads one test at `*at` and moves past it.
static bool read_test(OxOp *op, const char **at) {
  bool negated = **at == '!';
  *at += negated;
  Text text = read_name(op, at);
  if (**at == '%') {
    long long divisor = strtoll(*at + 1, NULL, 10);
    *at += strcspn(*at, " ?");
    return strtoll(text.chars, NULL, 10) % divisor != 0;
  }
  if (**at != '=' && **at != '!')
    return !*text.chars == negated;
  negated = **at == '!';
  *at += negated;
  bool found = false;
  do {
    size_t size = strcspn(++*at, " |?");
    found |= matches(text.chars, *at, size);
    *at += size;
  } while (**at == '|');
  return found != negated;
}

// A condition inside a template ends at its `?`.
bool ox_nvvm_holds(OxOp *op, const char *condition) {
  for (const char *at = condition; at && *at && *at != '?'; at += strspn(at, " "))
    if (!read_test(op, &at))
      return false;
  return true;
}

// ---- Templates ----

// The first of `stops` at `at` or after it that is in no nested hole, or the end of the string.
static const char *find_outside(const char *at, const char *stops) {
  for (int depth = 0; *at && (depth || !strchr(stops, *at)); at++)
    depth += (*at == '<') - (*at == '>');
  return at;
}

// Appends `text` with the replacements of ":a=b,c=d>" made.
static void put_replaced(OxBuffer *out, const char *text, const char *replacements) {
  while (*text) {
    const char *at = replacements;
    size_t size = 0;
    for (; *at != '>'; at += strcspn(at, ",>")) {
      size = strcspn(++at, "=");
      if (strncmp(text, at, size) == 0)
        break;
      size = 0;
    }
    if (size)
      ox_put(out, at + size + 1, strcspn(at + size + 1, ",>"));
    else
      ox_put_char(out, *text);
    text += size ? size : 1;
  }
}

bool ox_nvvm_expand(OxBuffer *out, OxOp *op, const char *template) {
  for (const char *at = template; *at; at++) {
    size_t plain = strcspn(at, "<~>");
    ox_put(out, at, plain);
    at += plain;
    if (!*at)
      break;
    if (*at == '~') // the end of the branch that was taken
      at = find_outside(at, ">");
    if (*at == '>')
      continue;
    const char *hole = ++at, *mark = hole + strcspn(hole, "?:>");
    if (*mark == '?') {
      at = ox_nvvm_holds(op, hole) ? mark : find_outside(mark, "~>");
      continue;
    }
    Text text = read_name(op, &at);
    if (*hole == '*' && !*text.chars)
      return ox_op_error(op, "operand '%.*s' must be a constant", (int)(mark - hole - 1), hole + 1);
    put_replaced(out, text.chars, mark);
    at = strchr(mark, '>');
  }
  return true;
}

// ---- Rules ----

const Rule *ox_nvvm_broken_rule(OxOp *op, bool constants) {
  const Row *row = ox_op_data(op);
  for (const Rule *rule = row->rules; rule && rule->when; rule++)
    if ((strchr(rule->when, '*') != NULL) == constants && ox_nvvm_holds(op, rule->when))
      return rule;
  return NULL;
}

bool ox_nvvm_check_rules(OxOp *op, bool constants) {
  const Rule *rule = ox_nvvm_broken_rule(op, constants);
  if (!rule)
    return true;
  OxBuffer message = {.ctx = ox_op_context(op)};
  if (ox_nvvm_expand(&message, op, rule->message))
    ox_op_error(op, "%s", ox_buffer_string(&message));
  ox_buffer_free(&message);
  return false;
}

bool ox_nvvm_verify_row(OxOp *op, const OxSymbolTable *symbols) {
  const Row *row = ox_op_data(op);
  return ox_nvvm_check_rules(op, false) && (!row->check || row->check(op));
}
