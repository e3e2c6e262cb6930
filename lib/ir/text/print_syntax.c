// Printing by a compiled syntax string.
#include "ir/text/printer.h"

typedef struct Writer {
  OxPrinter *p;
  OxOp *op;
  const OxSlot *slots;
  OxAttr *const *values;
} Writer;

static inline void slot_item(OxPrinter *p, const OxSlot *slot, OxAttr *value, bool qualified) {
  const OxAlternative *a = slot->constraint.count == 1 ? slot->constraint.alternatives : NULL;
  if (a && a->exact) {
    ox_print_number(p, value);
  } else if (a && a->def && a->def->print) {
    a->def->print(p, value);
  } else if (!a || !a->kind || a->kind->is_type || qualified) {
    ox_print_attr(p, value);
  } else if (a->kind->is_enum) {
    ox_print_text(p, a->kind->enum_def.angled ? "<" : "");
    ox_print_enum_case(p, a->kind, value->word);
    ox_print_text(p, a->kind->enum_def.angled ? ">" : "");
  } else if (!ox_print_alias(p, value) && !(p->limit && p->out.size > p->limit)) {
    size_t start = p->out.size;
    ox_print_body(p, value);
    if (p->out.size == start)
      ox_print_attr(p, value);
    else if (p->out.data[start] == ' ')
      memmove(p->out.data + start, p->out.data + start + 1, --p->out.size - start);
  }
}

static void attribute(const Writer *w, const OxElement *e) {
  const OxSlot *slot = &w->slots[e->index];
  OxAttr *value = w->values[e->index];
  if (value && !slot->list)
    slot_item(w->p, slot, value, e->variant);
  for (size_t i = 0; value && slot->list && i < value->count; i++) {
    ox_print_text(w->p, i ? ", " : "");
    slot_item(w->p, slot, value->parts[i], e->variant);
  }
}

static inline bool has_value(const Writer *w, const OxElement *e) {
  return w->values[e->index] != w->slots[e->index].fallback;
}

// Whether the element has something to say that its absence would not.
static bool is_present(const Writer *w, const OxElement *e) {
  size_t first;
  switch (e->op) {
  case OX_EL_ATTR:
  case OX_EL_FLAG:
    return has_value(w, e);
  case OX_EL_OPERAND:
  case OX_EL_TYPE:
    return ox_group_range(w->op, e->index, &first);
  case OX_EL_FUNCTIONAL_TYPE:
    return ox_group_range(w->op, e->index, &first) || ox_group_range(w->op, e->second, &first);
  case OX_EL_REGION:
    return e->many ? e->index < w->op->props->region_count
                   : OX_REGIONS(w->op)[e->index].first != NULL;
  case OX_EL_SUCCESSOR:
    return e->index < w->op->props->edge_count;
  default:
    for (const OxElement *part = e->body; part && part->op != OX_EL_END; part++)
      if ((e->op != OX_EL_OPTIONAL || part->anchor) && is_present(w, part))
        return true;
    return false;
  }
}

static inline void space(const Writer *w, const OxElement *e) {
  if (e->space)
    ox_put_char(&w->p->out, ' ');
}

static void group(const Writer *w, const OxElement *e) {
  size_t first, count = ox_group_range(w->op, e->index, &first);
  if (!count)
    return;
  space(w, e);
  if (e->op == OX_EL_OPERAND) {
    ox_print_operands(w->p, w->op, first, count);
  } else if (e->index < ox_op_kind(w->op)->operand_groups || e->index == OX_ALL_OPERANDS) {
    ox_print_operand_types(w->p, w->op, first, count);
  } else {
    for (size_t i = 0; i < count; i++) {
      if (i)
        ox_put(&w->p->out, ", ", 2);
      ox_print_type(w->p, OX_RESULT(w->op, first + i)->type);
    }
  }
}

static void attribute_list(const Writer *w, const OxElement *e) {
  const OxElement *end = e->body;
  while (end->op != OX_EL_END)
    end++;
  while (end > e->body && !has_value(w, end - 1))
    end--;
  bool first = true;
  for (const OxElement *each = e->body; each < end; each++) {
    if (e->op == OX_EL_STRUCT && !has_value(w, each))
      continue;
    if (first)
      space(w, e);
    else
      ox_put(&w->p->out, ", ", 2);
    first = false;
    if (e->op == OX_EL_STRUCT) {
      ox_put(&w->p->out, w->slots[each->index].name->data, w->slots[each->index].name->size);
      ox_put(&w->p->out, " = ", 3);
    }
    attribute(w, each);
  }
}

static void regions_or_successors(const Writer *w, const OxElement *e) {
  size_t total = e->op == OX_EL_REGION ? w->op->props->region_count : w->op->props->edge_count;
  for (size_t i = e->index; i < (e->many ? total : e->index + 1U); i++) {
    ox_print_text(w->p, i > e->index ? ", " : e->space ? " " : "");
    if (e->op == OX_EL_REGION)
      ox_print_region(w->p, &OX_REGIONS(w->op)[i], true);
    else
      ox_print_successor(w->p, w->op, i);
  }
}

static void sequence(const Writer *w, const OxElement *e) {
  OxPrinter *p = w->p;
  for (size_t first, count;; e++)
    switch ((OxElementOp)e->op) {
    case OX_EL_END:
      return;
    case OX_EL_LITERAL:
      ox_put_padded(&p->out, e->text - e->space, (size_t)e->size + e->space);
      break;
    case OX_EL_SPACE:
      space(w, e);
      break;
    case OX_EL_NEWLINE:
      ox_print_newline(p, 0);
      break;
    case OX_EL_OPERAND:
    case OX_EL_TYPE:
      group(w, e);
      break;
    case OX_EL_FUNCTIONAL_TYPE:
      space(w, e);
      ox_put_char(&p->out, '(');
      count = ox_group_range(w->op, e->index, &first);
      ox_print_operand_types(p, w->op, first, count);
      ox_put(&p->out, ") -> ", 5);
      count = ox_group_range(w->op, e->second, &first);
      ox_print_arrow_types(p, w->op, first, count);
      break;
    case OX_EL_ATTR:
      if (w->values[e->index] && !(w->slots[e->index].list && !w->values[e->index]->count))
        space(w, e);
      attribute(w, e);
      break;
    case OX_EL_FLAG:
      break;
    case OX_EL_ATTR_DICT:
      ox_print_leftover_attrs(p, w->op, e->variant);
      break;
    case OX_EL_REGION:
    case OX_EL_SUCCESSOR:
      regions_or_successors(w, e);
      break;
    case OX_EL_OPTIONAL:
      if (is_present(w, e))
        sequence(w, e->body);
      else if (e->otherwise)
        sequence(w, e->otherwise);
      break;
    case OX_EL_CLAUSES:
      sequence(w, e->body);
      break;
    case OX_EL_STRUCT:
    case OX_EL_PARAMS:
      attribute_list(w, e);
      break;
    case OX_EL_CUSTOM:
      e->directive->print(p, w->op, e->args);
      break;
    }
}

void ox_print_syntax(OxPrinter *p, const OxElement *list, OxOp *op, const OxSlot *slots,
                     OxAttr *const *values) {
  sequence(&(Writer){p, op, slots, values}, list);
}
