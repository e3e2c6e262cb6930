// The mutator of module_fuzzer.c: random edits of the IR, of which only the valid ones are kept.
#include "fuzz.h"

#include <ctype.h>

typedef struct Edit {
  OxContext *ctx;
  OxOp *module;
  uint64_t *random;
} Edit;

#define PICK(e, bound) fuzz_pick((e)->random, bound)
#define PICK_FROM(e, items) (items)[PICK(e, sizeof(items) / sizeof((items)[0]))]

// A random op inside `root`, with this name if there is one; NULL if there is none.
static OxOp *any_op(Edit *e, OxOp *root, const char *name) {
  OxOp *chosen = NULL;
  size_t seen = 0;
  for (OxOp *op = root; op && (op = ox_walk_next(root, op));)
    if ((!name || ox_op_is(op, name)) && !PICK(e, ++seen))
      chosen = op;
  return chosen;
}

static OxOp *neighbour(Edit *e, OxOp *op) {
  return any_op(e, ox_op_ancestor(op, OX_ISOLATED), NULL);
}

static OxValue *any_value(Edit *e, OxOp *op, OxType *type) {
  OxValue *value = NULL;
  for (int i = 0; i < 16 && (!value || ox_value_type(value) != type); i++) {
    OxOp *other = neighbour(e, op);
    value = PICK(e, 2) ? ox_op_result(other, 0)
                       : ox_op_operand(other, PICK(e, ox_op_operand_count(other)));
  }
  return value;
}

static void change_operand(Edit *e, OxOp *op) {
  size_t index = PICK(e, ox_op_operand_count(op));
  if (ox_op_operand(op, index))
    ox_op_set_operand(op, index, any_value(e, op, ox_op_operand_type(op, index)));
}

static void change_successor(Edit *e, OxOp *op) {
  OxOp *branch = ox_block_last(ox_op_block(op));
  if (ox_op_successor_count(branch))
    ox_op_set_successor(branch, PICK(e, ox_op_successor_count(branch)),
                        ox_op_block(neighbour(e, op)));
}

static void erase(Edit *e, OxOp *op) {
  OxValue *result = ox_op_result(op, 0), *other = any_value(e, op, ox_value_type(result));
  if (result && other)
    ox_value_replace_uses(result, other);
  ox_op_erase(op);
}

// Puts a copy of the op elsewhere; a copy of a terminator takes the place of the one there.
static void copy(Edit *e, OxOp *op) {
  OxOp *place = neighbour(e, op), *twin = ox_op_clone(op, NULL);
  OxBlock *block = ox_op_block(place);
  bool ends = ox_op_has_trait(op, OX_TERMINATOR);
  if (ends)
    ox_op_erase(ox_block_last(block));
  ox_op_move(twin, block, ends ? NULL : place);
}

static void move(Edit *e, OxOp *op) {
  OxOp *place = neighbour(e, op);
  if (place != op && !ox_op_region_count(op))
    ox_op_move(op, ox_op_block(place), place);
}

// Another op of the same dialect, near this one in its table, on the same operands.
static void change_kind(Edit *e, OxOp *op) {
  const OxDialectDef *dialect = ox_kind_dialect(ox_op_kind(op));
  size_t row = 0;
  while (dialect && strcmp(ox_dialect_op_at(e->ctx, dialect->name, row)->name, ox_op_name(op)) != 0)
    row++;
  const OxOpDef *def =
      dialect ? ox_dialect_op_at(e->ctx, dialect->name, row + PICK(e, 33) - 16) : NULL;
  if (!def || ox_op_region_count(op))
    return;
  OxBuilder *b = ox_builder_create(e->ctx);
  ox_builder_before(b, op);
  ox_begin(b, def->name);
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    ox_add_operand(b, ox_op_operand(op, i));
  if (ox_op_result_count(op))
    ox_add_result(b, ox_op_result_type(op, 0));
  OxValue *result = ox_finish_value(b);
  ox_replace_op(b, op, &result, result != NULL);
}

// Takes an attribute from another op of the kind, drops it, sets a flag, or picks a hard number.
static void change_attribute(Edit *e, OxOp *op) {
  static const int64_t numbers[] = {
      0,   1,    -1,  2,    3,     4,         7,         8,          31,        32,       64,
      127, -128, 255, 4096, 65536, INT32_MIN, INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX};
  size_t slots = 0;
  while (ox_kind_slot_name(ox_op_kind(op), slots))
    slots++;
  const char *name = ox_kind_slot_name(ox_op_kind(op), PICK(e, slots));
  if (!name)
    return;
  OxAttr *old = ox_op_attr(op, name), *value;
  int64_t number = PICK_FROM(e, numbers);
  if (!PICK(e, 3))
    value = ox_op_attr(any_op(e, e->module, ox_op_name(op)), name);
  else if (ox_attr_class(old) == OX_ATTR_INTEGER)
    value = ox_int_attr(e->ctx, ox_attr_type(old), number);
  else if (ox_attr_class(old) == OX_ATTR_FLOAT)
    value = ox_float_attr(e->ctx, ox_attr_type(old), (double)number);
  else
    value = old ? NULL : PICK(e, 2) ? ox_unit_attr(e->ctx) : ox_i64_attr(e->ctx, number);
  ox_op_set_attr(op, name, value);
}

// Replaces one type by another wherever the text spells it.
static const char *swap_types(Edit *e, const char *text) {
  static const char *const types[] = {
      "i1",  "i8",   "i16",  "i32",   "i64",           "i128",         "i7",  "si8",
      "ui8", "si32", "ui32", "si64",  "ui64",          "ui128",        "f16", "bf16",
      "f32", "f64",  "ui16", "si128", "vector<2xf32>", "vector<3xi32>"};
  const char *from = PICK_FROM(e, types), *to = PICK_FROM(e, types);
  OxBuffer out = {.ctx = e->ctx};
  for (const char *at = text; *at; at++) {
    bool starts = at != text && (!isalnum((unsigned char)at[-1]) || at[-1] == 'x');
    if (starts && !strncmp(at, from, strlen(from)) && !isalnum((unsigned char)at[strlen(from)])) {
      ox_buffer_text(&out, to);
      at += strlen(from) - 1;
    } else {
      ox_buffer_append(&out, at, 1);
    }
  }
  return ox_buffer_string(&out);
}

// The text after one edit, or NULL if that broke it.
static const char *try_edit(Edit *e, const char *text) {
  static void (*const edits[])(Edit *, OxOp *) = {
      change_operand, change_operand, change_successor, erase,           copy,
      move,           change_kind,    change_attribute, change_attribute};
  bool retype = !PICK(e, 8);
  if (retype)
    text = swap_types(e, text);
  e->module = ox_parse_text(e->ctx, "input", text, strlen(text));
  OxOp *op = ox_verify(e->module) ? any_op(e, e->module, NULL) : NULL;
  if (op && !retype)
    PICK_FROM(e, edits)(e, op);
  return op && ox_verify(e->module) ? fuzz_print(e->module, OX_PRINT_GENERIC) : NULL;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  uint64_t random = seed;
  for (int attempt = 0, changed = 0; attempt < 8 && !changed; attempt++) {
    Edit e = {fuzz_context(), .random = &random};
    const char *old = ox_arena_string(ox_arena_create(e.ctx), (const char *)data, size);
    const char *text = try_edit(&e, old);
    changed = text && strlen(text) <= most && strcmp(text, old) != 0;
    if (changed)
      memcpy(data, text, size = strlen(text));
    ox_context_destroy(e.ctx);
  }
  return size;
}
