// Testing types and attributes against compiled constraints.
#include "ir/internal.h"

bool ox_accepts_type(const OxConstraint *constraint, OxType *type) {
  for (size_t i = 0; i < constraint->count; i++) {
    const OxAlternative *a = &constraint->alternatives[i];
    if (a->def    ? a->def->accepts_type(type)
        : a->kind ? OX_NODE(type)->kind == a->kind
                  : type == a->exact)
      return true;
  }
  return !constraint->count;
}

static bool alternative_accepts(const OxAlternative *a, OxAttr *value) {
  if (a->def && a->def->accepts_attr)
    return a->def->accepts_attr(value);
  if (a->def)
    return ox_attr_as_type(value) && a->def->accepts_type((OxType *)value);
  if (a->exact)
    return (value->cls == OX_ATTR_INTEGER || value->cls == OX_ATTR_FLOAT) &&
           value->type == OX_NODE(a->exact);
  if (!a->kind->enum_def.width)
    return value->kind == a->kind;
  return value->cls == OX_ATTR_INTEGER && value->type->word == a->kind->enum_def.width &&
         ox_attr_ready(a->kind) && ox_enum_holds(a->kind, value->word);
}

static bool accepts_attr(const OxConstraint *constraint, OxAttr *value) {
  for (size_t i = 0; i < constraint->count; i++)
    if (alternative_accepts(&constraint->alternatives[i], value))
      return true;
  return !constraint->count;
}

bool ox_slot_accepts(const OxSlot *slot, OxAttr *value) {
  if (!slot->list)
    return accepts_attr(&slot->constraint, value);
  bool ok = value->cls == OX_ATTR_ARRAY;
  for (size_t i = 0; ok && i < value->count; i++)
    ok = accepts_attr(&slot->constraint, value->parts[i]);
  return ok;
}

const char *ox_constraint_str(OxContext *ctx, const OxConstraint *constraint) {
  OxBuffer text = {.ctx = ctx};
  ox_buffer_text(&text, constraint->count ? "" : "anything");
  for (size_t i = 0; i < constraint->count; i++) {
    const OxAlternative *a = &constraint->alternatives[i];
    ox_buffer_text(&text, i == 0 ? "" : i + 1 < constraint->count ? ", " : " or ");
    if (a->def)
      ox_buffer_text(&text, a->def->summary ? a->def->summary : a->def->name);
    else if (a->exact)
      ox_buffer_text(&text, ox_type_str(a->exact));
    else if (a->kind->enum_def.width)
      ox_buffer_format(&text, "a case of %s, as an i%u", a->kind->def.name,
                       a->kind->enum_def.width);
    else
      ox_buffer_format(&text, "%c%s", a->kind->is_type ? '!' : '#', a->kind->def.name);
  }
  const char *words = ox_attr_bytes(ox_bytes_attr(ctx, text.data, text.size));
  ox_buffer_free(&text);
  return words ? words : "";
}

OxType *ox_implied_type(const OxOpKind *kind, unsigned g, OxType *const *types, uint32_t known) {
  const OxGroup *group = &kind->groups[g];
  if (known & group->same)
    return types[__builtin_ctz(known & group->same)];
  if (!group->derive)
    return group->exact;
  OxType *source = ox_implied_type(kind, group->source, types, known);
  return source ? group->derive->derive(kind->plain ? ox_type_plain(source) : source) : NULL;
}
