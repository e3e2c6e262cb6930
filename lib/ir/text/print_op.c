// Printing ops, blocks and regions. A value's id holds the number that it is printed by.
#include "ir/implied.h"
#include "ir/text/printer.h"

#include <stdlib.h>

void ox_print_newline(OxPrinter *p, unsigned extra) {
  size_t spaces = 2 * (size_t)(p->indent + extra);
  char *to = ox_room(&p->out, spaces + 17);
  *to++ = '\n';
  for (size_t i = 0; i < spaces; i += 16)
    memset(to + i, ' ', 16);
  p->out.size += spaces + 1;
}

// ---- Values ----

void ox_print_value(OxPrinter *p, const OxValue *value) {
  char *end = ox_write_value(ox_room(&p->out, 32), value);
  p->out.size = (size_t)(end - p->out.data);
}

void ox_print_operands(OxPrinter *p, const OxOp *op, size_t first, size_t count) {
  char *to = ox_room(&p->out, count * 32);
  for (size_t i = 0; i < count; i++)
    to = ox_write_value(i ? mempcpy(to, ", ", 2) : to, ox_op_operand(op, first + i));
  p->out.size = (size_t)(to - p->out.data);
}

void ox_print_operand_types(OxPrinter *p, const OxOp *op, size_t first, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (i)
      ox_put(&p->out, ", ", 2);
    ox_print_type(p, ox_op_operand_type(op, first + i));
  }
}

void ox_print_arrow_types(OxPrinter *p, const OxOp *op, size_t first, size_t count) {
  bool bare = count == 1 && ox_type_class(OX_RESULT(op, first)->type) != OX_TYPE_FUNCTION;
  if (!bare)
    ox_put_char(&p->out, '(');
  for (size_t i = 0; i < count; i++) {
    if (i)
      ox_put(&p->out, ", ", 2);
    ox_print_type(p, OX_RESULT(op, first + i)->type);
  }
  if (!bare)
    ox_put_char(&p->out, ')');
}

void ox_print_result_types(OxPrinter *p, const OxOp *op) {
  ox_print_arrow_types(p, op, 0, op->props->result_count);
}

// ---- Attribute dictionaries ----

static bool is_listed(const char *names, const OxAttr *name) {
  for (const char *at = names; at && (at = strstr(at, name->data)); at++)
    if ((at == names || at[-1] == ' ') && (!at[name->size] || at[name->size] == ' '))
      return true;
  return false;
}

static int compare_entries(const void *a, const void *b) {
  return strcmp((*(const OxAttr *const *)a)->data, (*(const OxAttr *const *)b)->data);
}

// Which of an op's attributes a dictionary shows. Any other choice is a list of names to leave out.
static const char leftover[] = "", declared[] = "", undeclared[] = "";

static void spell_dict(OxPrinter *p, const OxProps *props, const char *choice) {
  const OxOpKind *kind = props->kind;
  size_t extras = props->extra && choice != declared ? props->extra->count : 0, count = 0;
  const OxAttr **pairs = ox_alloc(p->ctx, (extras + (size_t)2 * kind->slot_count) * sizeof *pairs);
  for (int i = 0; choice != undeclared && i < kind->slot_count; i++) {
    const OxSlot *slot = &kind->slots[i];
    bool hidden = props->slots[i] == slot->fallback || i == kind->segment_slot ||
                  (choice == leftover ? slot->in_syntax : is_listed(choice, slot->name));
    if (props->slots[i] && (choice == declared || !hidden)) {
      pairs[count++] = slot->name;
      pairs[count++] = props->slots[i];
    }
  }
  for (size_t i = 0; i < extras; i += 2)
    if (!is_listed(kind->dialect ? choice : "<>", props->extra->parts[i])) {
      pairs[count++] = props->extra->parts[i];
      pairs[count++] = props->extra->parts[i + 1];
    }
  qsort(pairs, count / 2, 2 * sizeof *pairs, compare_entries);
  for (size_t i = 0; i < count; i += 2) {
    ox_print_text(p, i ? ", " : "");
    ox_print_entry(p, pairs[i], pairs[i + 1]);
  }
  ox_free(p->ctx, pairs);
}

// Prints the chosen entries between `open` and `close`, if there are any.
static inline void print_dict(OxPrinter *p, const OxOp *op, const char *choice, const char *open,
                              const char *close) {
  const OxProps *props = op->props;
  if (choice != declared && !props->set_count && !props->extra)
    return;
  if (choice == leftover && !props->extra && props->kind->all_in_syntax)
    return;
  OxDictPiece *known = &p->dicts[(props->hash + (uintptr_t)choice) & p->dict_mask];
  bool hit = known->props == props && known->elided == choice;
  if (hit && !known->piece.size)
    return;
  size_t before = p->out.size;
  ox_put_text(&p->out, open);
  size_t start = p->out.size;
  if (hit) {
    ox_put_padded(&p->out, p->spellings.data + known->piece.offset, known->piece.size);
  } else {
    spell_dict(p, props, choice);
    OxPiece piece = ox_keep_piece(p, start);
    if (piece.size == p->out.size - start)
      *known = (OxDictPiece){props, choice, piece};
  }
  if (p->out.size == start)
    p->out.size = before;
  else
    ox_put_text(&p->out, close);
}

void ox_print_attr_dict(OxPrinter *p, const OxOp *op, const char *elided, bool keyword) {
  if (keyword)
    print_dict(p, op, elided, " attributes {", "}");
  else
    print_dict(p, op, elided, " {", "}");
}

void ox_print_leftover_attrs(OxPrinter *p, const OxOp *op, bool keyword) {
  ox_print_attr_dict(p, op, leftover, keyword);
}

// ---- Blocks and regions ----

static void print_label(OxPrinter *p, const OxBlock *block) {
  char *end = ox_write_label(ox_room(&p->out, 32), block);
  p->out.size = (size_t)(end - p->out.data);
}

void ox_print_successor(OxPrinter *p, const OxOp *op, size_t index) {
  size_t first, count = ox_op_successor_args(op, index, &first);
  print_label(p, ox_op_successor(op, index));
  if (!count)
    return;
  ox_put_char(&p->out, '(');
  ox_print_operands(p, op, first, count);
  ox_put(&p->out, " : ", 3);
  ox_print_operand_types(p, op, first, count);
  ox_put_char(&p->out, ')');
}

void ox_print_argument_end(OxPrinter *p, const OxValue *argument) {
  if (argument && ox_shows_loc(p->flags, ox_value_loc(argument)))
    ox_print_loc(p, ox_value_loc(argument));
}

static void print_block_header(OxPrinter *p, const OxBlock *block) {
  ox_print_newline(p, 0);
  print_label(p, block);
  for (size_t i = 0; i < block->arg_count; i++) {
    ox_print_text(p, i ? ", " : "(");
    ox_print_value(p, block->args[i]);
    ox_put(&p->out, ": ", 2);
    ox_print_type(p, block->args[i]->type);
    ox_print_argument_end(p, block->args[i]);
  }
  ox_print_text(p, block->arg_count ? "):" : ":");
}

static void print_region(OxPrinter *p, OxRegion *region, bool entry_args, const OxOp *hidden) {
  ox_put_char(&p->out, '{');
  if (p->indent > OX_MAX_REGION_DEPTH) {
    ox_print_text(p, "<<nested too deeply>>}");
    return;
  }
  OX_EACH_BLOCK(block, region) {
    bool implied = !block->first &&
                   ox_op_has_trait(region->op, OX_SINGLE_BLOCK | OX_NO_TERMINATOR) &&
                   !(p->flags & OX_PRINT_GENERIC);
    if (block->prev || block->first_edge ||
        (entry_args && (block->arg_count || (!block->first && !implied))))
      print_block_header(p, block);
    p->indent++;
    if (ox_op_has_trait(region->op, OX_SYMBOL_TABLE)) {
      ox_print_symbols(p, block);
    } else {
      for (OxOp *op = block->first; op != NULL && op != hidden; op = op->next) {
        ox_print_newline(p, 0);
        ox_print_op(p, op);
      }
    }
    p->indent--;
    ox_printer_flush(p);
  }
  ox_print_newline(p, 0);
  ox_put_char(&p->out, '}');
}

void ox_print_region(OxPrinter *p, OxRegion *region, bool entry_args) {
  print_region(p, region, entry_args, NULL);
}

void ox_print_region_ending(OxPrinter *p, OxRegion *region, bool entry_args) {
  const OxOp *last = ox_block_last(region->last);
  bool is_bare =
      last && !last->operand_count && !last->props->region_count && !ox_op_has_attrs(last);
  print_region(p, region, entry_args, is_bare ? last : NULL);
}

static void print_typed(OxPrinter *p, const OxType *type, const OxAttr *dicts, size_t index) {
  ox_print_type(p, type);
  if (!ox_attr_count(ox_attr_at(dicts, index)))
    return;
  ox_put_char(&p->out, ' ');
  ox_print_attr(p, ox_attr_at(dicts, index));
}

void ox_print_signature(OxPrinter *p, const OxSignature *s, const OxBlock *entry) {
  size_t inputs = ox_type_input_count(s->type), results = ox_type_result_count(s->type);
  ox_put_char(&p->out, '(');
  for (size_t i = 0; i < inputs; i++) {
    ox_print_text(p, i ? ", " : "");
    if (entry) {
      ox_print_value(p, ox_block_arg(entry, i));
      ox_put(&p->out, ": ", 2);
    }
    print_typed(p, ox_type_input(s->type, i), s->arg_attrs, i);
    ox_print_argument_end(p, ox_block_arg(entry, i));
  }
  ox_print_text(p, !s->variadic ? ")" : inputs ? ", ...)" : "...)");
  bool bare = results == 1 && !ox_attr_count(ox_attr_at(s->result_attrs, 0)) &&
              ox_type_class(ox_type_result(s->type, 0)) != OX_TYPE_FUNCTION;
  for (size_t i = 0; i < results; i++) {
    ox_print_text(p, i ? ", " : bare ? " -> " : " -> (");
    print_typed(p, ox_type_result(s->type, i), s->result_attrs, i);
  }
  ox_print_text(p, results && !bare ? ")" : "");
}

// ---- Ops ----

// The generic form of a branch says in attributes how its operands are shared out.
static OxAttr *branch_properties(OxPrinter *p, const OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  OxType *i32 = ox_int_type(p->ctx, 32, OX_SIGNLESS);
  OxAttr *dict = ox_dict_attr(p->ctx, NULL, 0);
  for (size_t i = 0; i < kind->slot_count; i++)
    dict = ox_dict_with(p->ctx, dict, kind->slots[i].name->data, op->props->slots[i]);
  size_t count = 0, first, fixed = OX_MIN(op->props->edge_count, kind->fixed_edges);
  int32_t sizes[2 * OX_MAX_GROUPS + 1], rest = 0;
  int32_t *shares = ox_alloc(p->ctx, op->props->edge_count * sizeof *shares);
  for (unsigned g = 0; g < kind->operand_groups; g++)
    sizes[count++] = (int32_t)ox_group_range(op, g, &first);
  for (size_t i = 0; i < op->props->edge_count; i++) {
    shares[i] = (int32_t)OX_EDGES(op)[i].count;
    if (i < fixed)
      sizes[count++] = shares[i];
    else
      rest += shares[i];
  }
  if (kind->more_edges) {
    sizes[count++] = rest;
    dict = ox_dict_with(
        p->ctx, dict, kind->edge_sizes_name,
        ox_dense_array_attr(p->ctx, i32, shares + fixed, op->props->edge_count - fixed));
  }
  ox_free(p->ctx, shares);
  if (kind->loose_operands + kind->fixed_edges + kind->more_edges < 2)
    return dict;
  return ox_dict_with(p->ctx, dict, "operandSegmentSizes",
                      ox_dense_array_attr(p->ctx, i32, sizes, count));
}

static void print_generic(OxPrinter *p, OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  ox_print_string(p, kind->def.name, kind->name_size);
  ox_put_char(&p->out, '(');
  ox_print_operands(p, op, 0, op->operand_count);
  ox_put_char(&p->out, ')');
  for (size_t i = 0; i < op->props->edge_count; i++) {
    ox_print_text(p, i ? ", " : "[");
    print_label(p, OX_EDGES(op)[i].block);
  }
  ox_print_text(p, op->props->edge_count ? "]" : "");
  const OxAttr *properties = !kind->dialect          ? ox_attr_find(op->props->extra, "<>")
                             : op->props->edge_count ? branch_properties(p, op)
                                                     : NULL;
  if (!properties) {
    print_dict(p, op, declared, " <{", "}>");
  } else if (properties->count) {
    ox_put(&p->out, " <", 2);
    ox_print_attr(p, properties);
    ox_put_char(&p->out, '>');
  }
  for (size_t i = 0; i < op->props->region_count; i++) {
    ox_print_text(p, i ? ", " : " (");
    ox_print_region(p, &OX_REGIONS(op)[i], true);
  }
  ox_print_text(p, op->props->region_count ? ")" : "");
  print_dict(p, op, undeclared, " {", "}");
  ox_put(&p->out, " : (", 4);
  ox_print_operand_types(p, op, 0, op->operand_count);
  ox_put(&p->out, ") -> ", 5);
  ox_print_result_types(p, op);
}

// Names what is directly inside the op's regions. Deeper regions go on from there, side by side.
static void name_values(OxPrinter *p, OxOp *op) {
  for (size_t r = 0; r < op->props->region_count; r++) {
    uint32_t blocks = 0;
    OX_EACH_BLOCK(block, &OX_REGIONS(op)[r]) {
      block->id = blocks++;
      for (size_t i = 0; i < block->arg_count; i++)
        block->args[i]->id = block->prev ? p->next_value++ : p->next_argument++ | OX_NAMED_ARG;
      OX_EACH_OP(inner, block) {
        ox_fetch_loc(inner->loc);
        for (size_t i = 0; i < inner->props->result_count; i++)
          OX_RESULT(inner, i)->id = p->next_value;
        p->next_value += inner->props->result_count > 0;
      }
    }
  }
}

static void spell_op(OxPrinter *p, OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  uint32_t next_value = p->next_value, next_argument = p->next_argument;
  if (op->props->region_count)
    name_values(p, op);
  if (p->flags & OX_PRINT_GENERIC || (!kind->syntax && !kind->def.print)) {
    print_generic(p, op);
  } else {
    size_t skip = kind->dialect_def == &ox_builtin_dialect && op->props->region_count ? 8 : 0;
    ox_put(&p->out, kind->def.name + skip, kind->name_size - skip);
    if (kind->syntax)
      ox_print_syntax(p, kind->syntax, op, kind->slots, op->props->slots);
    else
      kind->def.print(p, op);
  }
  p->next_value = next_value;
  p->next_argument = next_argument;
}

void ox_print_op(OxPrinter *p, OxOp *op) {
  if (op->props->result_count) {
    char *to = ox_room(&p->out, 48);
    *to++ = '%';
    to = ox_write_uint(to, OX_RESULT(op, 0)->id & (OX_NAMED_ARG - 1));
    if (OX_UNLIKELY(op->props->result_count > 1)) {
      *to++ = ':';
      to = ox_write_uint(to, op->props->result_count);
    }
    p->out.size = (size_t)((char *)mempcpy(to, " = ", 3) - p->out.data);
  }
  ox_print_remembered(p, op, spell_op);
  if (ox_shows_loc(p->flags, op->loc))
    ox_print_loc(p, op->loc);
}
