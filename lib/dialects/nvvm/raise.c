// Raises calls of `llvm.nvvm.*` intrinsics to ops, by reading the rows' `calls` backwards: a call
// becomes the op that would be converted to that very call.
#include "dialects/nvvm/rows.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 8 };

typedef struct Raising {
  OxOp *root;
  OxBuilder *b;
  OxBuffer name;
  OxOp *call;         // the one at hand
  const char *wanted; // its name, without "llvm.nvvm."
  bool ok, raised;
} Raising;

// The argument of `call` that `args` gives this name, or NULL.
static OxValue *argument_named(OxOp *call, const char *args, const char *name, size_t size) {
  size_t index = 0;
  for (const char *at = args; *at; index++) {
    size_t length = strcspn(at, " ");
    if (length == size && strncmp(at, name, size) == 0)
      return ox_op_operand(call, index);
    at += length + (at[length] == ' ');
  }
  return NULL;
}

// Whether the call has as many arguments as `args`, and the constants that it asks for.
static bool arguments_fit(OxOp *call, const char *args) {
  size_t index = 0;
  for (const char *at = args; *at; index++) {
    OxAttr *constant = ox_value_constant(ox_op_operand(call, index));
    if (isdigit((unsigned char)*at) && (!constant || ox_attr_int(constant) != strtol(at, NULL, 10)))
      return false;
    at += strcspn(at, " ");
    at += *at == ' ';
  }
  return index == ox_op_operand_count(call);
}

// Builds the op without attributes, or returns NULL if the arguments cannot be its operands.
static OxOp *build_op(OxBuilder *b, OxOp *call, const OxOpDef *def, const char *args) {
  OxValue *groups[MOST_ARGUMENTS];
  size_t count = 0;
  for (const char *at = def->operands; at; at = strchr(at, ','), count++) {
    at += strspn(at, ", ");
    groups[count] =
        args ? argument_named(call, args, at, strcspn(at, ":")) : ox_op_operand(call, count);
  }
  bool variadic = def->operands && strchr(def->operands, '*');
  if (args       ? !arguments_fit(call, args)
      : variadic ? count > ox_op_operand_count(call)
                 : count != ox_op_operand_count(call))
    return NULL;
  ox_builder_before(b, call);
  ox_begin(b, def->name);
  for (size_t i = 0; variadic && i < ox_op_operand_count(call); i++)
    ox_add_operand(b, ox_op_operand(call, i));
  for (size_t i = 0; !variadic && i < count; i++)
    ox_add_operand_group(b, &groups[i], groups[i] != NULL);
  if (ox_op_result_count(call))
    ox_add_result(b, ox_op_result_type(call, 0));
  return ox_finish(b);
}

// Value number `index` of an attribute declared as `type`: first none, if it may be left out, then
// the flag, an enumeration's cases or the sizes 1, 2, 4, ... False if there is no such value.
static bool choice(OxContext *ctx, const char *type, int64_t index, OxAttr **value) {
  Text name = {0};
  size_t size = strcspn(type, " ,?");
  memcpy(name.chars, type, OX_MIN(size, sizeof name - 1));
  *value = NULL;
  if (index == 0)
    return type[size] == '?' || type[size] == ' ';
  if (strcmp(name.chars, "unit") == 0 && index == 1)
    *value = ox_unit_attr(ctx);
  else if (strcmp(name.chars, "bool") == 0 && index == 1)
    *value = ox_bool_attr(ctx, true);
  else if (strcmp(name.chars, "i32") == 0)
    *value = ox_i32_attr(ctx, 1 << (index - 1));
  else if (strncmp(type, "nvvm.", 5) == 0 && ox_enum_keyword(ctx, name.chars, index - 1))
    *value = ox_enum_attr(ctx, name.chars, index - 1);
  return *value != NULL;
}

// A matrix's sizes stand in the name, as in m16n8k4, so only those need trying.
static bool may_be_size(const Raising *r, const char *attribute, const OxAttr *value) {
  if (attribute[1])
    return true;
  Text spelt = {{*attribute}};
  size_t size =
      (size_t)(ox_write_uint(spelt.chars + 1, (uint64_t)ox_attr_int(value)) - spelt.chars);
  const char *at = strstr(r->wanted, spelt.chars);
  return at && !isdigit((unsigned char)at[size]);
}

// Tries the values of the attributes declared from `rest` on, until the op equals the call.
static bool choose_attributes(Raising *r, OxOp *op, const Call *call, const char *rest) {
  enum { MOST_CASES = 12 };
  if (!rest) {
    r->name.size = 0;
    return ox_nvvm_holds(op, call->when) && ox_nvvm_expand(&r->name, op, call->name) &&
           strcmp(ox_buffer_string(&r->name), r->wanted) == 0 && !ox_nvvm_broken_rule(op, false);
  }
  rest += strspn(rest, ", ");
  Text attribute = {0};
  memcpy(attribute.chars, rest, strcspn(rest, ":"));
  OxValue *given =
      call->args ? argument_named(r->call, call->args, rest, strcspn(rest, ":")) : NULL;
  OxAttr *value = ox_value_constant(given);
  if (given)
    return value && ox_op_set_attr(op, attribute.chars, value) &&
           choose_attributes(r, op, call, strchr(rest, ','));
  for (int64_t i = 0; i < MOST_CASES; i++)
    if (choice(ox_op_context(op), strchr(rest, ':') + 2, i, &value) &&
        may_be_size(r, attribute.chars, value) && ox_op_set_attr(op, attribute.chars, value) &&
        choose_attributes(r, op, call, strchr(rest, ',')))
      return true;
  return false;
}

static void keep_range(OxOp *op, OxOp *call) {
  OxAttr *range = ox_attr_find(ox_attr_at(ox_op_attr(call, "res_attrs"), 0), "llvm.range");
  if (range && ox_kind_slot(ox_op_kind(op), "range") >= 0)
    ox_op_set_attr(op, "range", range);
}

// Where the intrinsic has i1, the op has i32. Returns the result as the intrinsic has it.
static OxValue *widen_flags(OxBuilder *b, OxOp *op) {
  OxType *i32 = ox_int_type(ox_op_context(op), 32, OX_SIGNLESS), *type = ox_op_result_type(op, 0);
  OxValue *result = ox_op_result(op, 0);
  ox_builder_before(b, op);
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    if (ox_type_is_int(ox_op_operand_type(op, i), 1))
      ox_op_set_operand(
          op, i,
          ox_op_result(ox_build(b, "llvm.zext", &(OxValue *){ox_op_operand(op, i)}, 1, i32), 0));
  if (!ox_type_is_int(type, 1))
    return result;
  ox_value_set_type(result, i32);
  ox_builder_after(b, op);
  return ox_op_result(ox_build(b, "llvm.trunc", &result, 1, type), 0);
}

static bool raise_to(Raising *r, const OxOpDef *def) {
  const Row *row = def->data;
  for (const Call *each = row->calls; each && each->name; each++) {
    bool may_match = strncmp(r->wanted, each->name, strcspn(each->name, "<")) == 0;
    OxOp *op = may_match ? build_op(r->b, r->call, def, each->args) : NULL;
    if (op && ox_op_result_count(op) == ox_op_result_count(r->call) &&
        choose_attributes(r, op, each, def->attributes)) {
      OxValue *result = each->has_flags ? widen_flags(r->b, op) : ox_op_result(op, 0);
      keep_range(op, r->call);
      r->ok &= ox_replace_op(r->b, r->call, &result, ox_op_result_count(op));
      r->raised = true;
      return true;
    }
    if (op)
      ox_erase_op(r->b, op);
  }
  return false;
}

static bool raise_all(void *data) {
  static const char prefix[] = "llvm.nvvm.";
  Raising *r = data;
  OxContext *ctx = r->name.ctx;
  const OxOpKind *kind = ox_find_op(ctx, "llvm.call_intrinsic");
  r->b = ox_builder_create(ctx);
  for (OxOp *op = ox_walk_next(r->root, r->root), *next; op; op = next) {
    next = ox_walk_next(r->root, op);
    const char *name = ox_op_kind(op) == kind ? ox_attr_bytes(ox_op_attr(op, "intrin")) : NULL;
    if (!name || strncmp(name, prefix, strlen(prefix)) != 0)
      continue;
    r->call = op;
    r->wanted = name + strlen(prefix);
    const OxOpDef *def;
    for (size_t i = 0; (def = ox_dialect_op_at(ctx, "nvvm", i)) && !raise_to(r, def);)
      i++;
  }
  return r->ok && (!r->raised || ox_verify(r->root));
}

bool ox_nvvm_raise(OxOp *root) {
  if (!root)
    return false;
  Raising r = {root, .name.ctx = ox_op_context(root), .ok = true};
  bool ok = ox_protect(r.name.ctx, raise_all, &r);
  ox_buffer_free(&r.name);
  ox_builder_destroy(r.b);
  return ok;
}
