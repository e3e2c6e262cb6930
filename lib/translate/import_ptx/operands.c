// Takes the modifiers and operands of the instruction at hand, and reads and writes operands.
#include "translate/import_ptx/lifter.h"

// ---- Modifiers ----

bool ox_lift_has(Lifter *l, const char *modifier) {
  for (size_t i = 0; i < l->in.modifier_count; i++)
    if (ox_span_is(l->in.modifiers[i], modifier))
      return l->in.taken |= 1U << i;
  return false;
}

int ox_lift_pick(Lifter *l, const char *list) {
  for (size_t i = 0; i < l->in.modifier_count; i++) {
    int index = l->in.taken >> i & 1 ? -1 : ox_word_index(list, l->in.modifiers[i]);
    if (index >= 0) {
      l->in.taken |= 1U << i;
      return index;
    }
  }
  return -1;
}

unsigned ox_lift_space(Lifter *l) {
  static const unsigned spaces[] = {OX_GENERIC, OX_GLOBAL,  OX_SHARED,  OX_CONSTANT_SPACE,
                                    OX_LOCAL,   OX_CLUSTER, PARAM_SPACE};
  return spaces[1 + ox_lift_pick(l, "global shared const local shared::cluster param")];
}

Type ox_lift_type(Lifter *l) {
  const char *list = "pred b8 u8 s8 b16 u16 s16 f16 bf16 b32 u32 s32 f32 f16x2 bf16x2 b64 u64 s64 "
                     "f64 b128";
  int index = ox_lift_pick(l, list);
  if (index < 0)
    ox_lift_unsupported(l);
  Type t = {0};
  while (index-- >= 0)
    t.word = ox_next_word(&list);
  char dotted[8] = ".";
  memcpy(dotted + 1, t.word.data, t.word.size);
  unsigned bits = *t.word.data == 'p' ? 1 : 8 * ox_ptx_type_bytes(ox_span(dotted));
  bool is_float = *t.word.data == 'f' && bits > 16 && !ox_span_ends(t.word, "x2");
  t.type = is_float ? ox_fN(l->b, bits == 32 ? OX_F32 : OX_F64) : ox_iN(l->b, bits);
  t.is_signed = *t.word.data == 's';
  return t;
}

size_t ox_lift_lanes(Lifter *l) { return (size_t)1 << (1 + ox_lift_pick(l, "v2 v4 v8")); }

void ox_lift_unsupported(Lifter *l) {
  ox_lift_refuse(
      l, l->in.opcode,
      ox_arena_format(l->arena, "the PTX instruction %s", ox_lift_quote(l, l->in.opcode)));
}

void ox_lift_done(Lifter *l) {
  if (l->in.taken != (1U << l->in.modifier_count) - 1)
    ox_lift_unsupported(l);
  if (ox_lift_left(l))
    ox_lift_fail(l, ox_lift_next(l), "%s has too many operands", ox_lift_quote(l, l->in.opcode));
}

// ---- The shapes of operands ----

OxSpan ox_lift_next(Lifter *l) {
  if (!ox_lift_left(l))
    ox_lift_fail(l, l->in.opcode, "%s has too few operands", ox_lift_quote(l, l->in.opcode));
  return l->in.operands[l->in.next++];
}

OxSpan ox_lift_second(OxSpan *text) {
  OxSpan rest = *text, first = ox_ptx_token(&rest);
  if (!ox_ptx_take(&rest, "|"))
    return (OxSpan){0};
  *text = first;
  return ox_ptx_item(&rest);
}

OxSpan ox_lift_inside(Lifter *l, OxSpan text, const char *open) {
  OxSpan rest = text, inside = ox_ptx_brackets(&rest, open);
  char close = (char)(*open == '(' ? ')' : *open + 2);
  if (!inside.data || rest.data[-1] != close)
    ox_lift_fail(l, text, "expected an operand between '%s' and '%c'", open, close);
  ox_lift_end_of(l, rest);
  return inside;
}

// A lane of a vector register is `v.x`, or a colour.
Register *ox_lift_named_register(Lifter *l, OxSpan text) {
  OxSpan rest = text, token = ox_ptx_token(&rest);
  if (!ox_lift_is_name(token) || ox_ptx_token(&rest).size)
    return NULL;
  const char *dot = memchr(token.data, '.', token.size);
  Register *lanes;
  const Name *name = ox_lift_find(l, dot ? ox_span_between(token.data, dot) : token, &lanes);
  if (!lanes || name->is_param || !dot)
    return lanes && !name->is_param ? lanes : NULL;
  int lane = ox_word_index(".x .y .z .w .r .g .b .a", ox_span_between(dot, ox_span_end(token)));
  return lane >= 0 && name->lanes > 1 && (size_t)lane % 4 < name->lanes ? lanes + lane % 4 : NULL;
}

static bool is_vector_register(Lifter *l, OxSpan text, size_t *lanes) {
  const Register *r = ox_lift_named_register(l, text);
  *lanes = r && !memchr(text.data, '.', text.size) ? r->name->lanes : 1;
  return *lanes > 1;
}

// The lanes of a vector register get names that are not in the text, and errors do not blame them.
Spans ox_lift_items(Lifter *l, OxSpan text, size_t count) {
  Spans items = {0};
  size_t lanes;
  if (ox_span_starts(text, "{")) {
    for (OxSpan list = ox_lift_inside(l, text, "{"); list.size;) {
      if (items.count == MOST_ITEMS)
        ox_lift_fail(l, text, "a list has at most %d items", MOST_ITEMS);
      OX_PUSH(l->scratch, items, ox_ptx_item(&list));
    }
  } else if (is_vector_register(l, text, &lanes)) {
    for (size_t i = 0; i < OX_MIN(lanes, 4); i++)
      OX_PUSH(l->scratch, items,
              ox_span(ox_arena_format(l->scratch, "%.*s.%c", OX_SPAN(text), "xyzw"[i])));
  } else {
    OX_PUSH(l->scratch, items, text);
  }
  if (count ? items.count != count : !items.count)
    ox_lift_fail(l, text, "expected %zu items, but found %zu", OX_MAX(count, 1), items.count);
  return items;
}

// ---- Special registers ----

static OxValue *read_special(Lifter *l, const char *name) {
  const OxOpKind *kind =
      ox_find_op(l->ctx, ox_arena_format(l->scratch, "nvvm.read.ptx.sreg.%s", name));
  if (!kind)
    return NULL;
  ox_begin_kind(l->b, kind);
  return ox_finish_value(l->b);
}

// The ops have the registers' names, with dots for underscores.
static OxValue *special_register(Lifter *l, OxSpan token) {
  enum { LONGEST = 40 };
  static const char *const derived[][3] = {
      {"clock.hi", "clock64", "lshr(a, 32)"},
      {"globaltimer.hi", "globaltimer", "lshr(a, 32)"},
      {"tid.w", "tid.x", "and(a, 0)"},
      {"ctaid.w", "tid.x", "and(a, 0)"},
      {"is.explicit.cluster", "cluster.nctarank", "ugt(a, 1)"}};
  if (*token.data != '%' || token.size > LONGEST)
    return NULL;
  char *name = ox_arena_string(l->scratch, token.data + 1, token.size - 1);
  for (char *at = name; (at = strchr(at, '_'));)
    *at = '.';
  for (size_t i = 0; i < OX_COUNT(derived); i++)
    if (strcmp(name, derived[i][0]) == 0)
      return ox_formula(l->b, derived[i][2], NULL, OX_VALUES(read_special(l, derived[i][1])));
  if (strcmp(name, "reserved.smem.offset.1") == 0)
    return ox_make_as(l->b, ox_lift_reserved_memory(l), ox_iN(l->b, 32));
  if (ox_starts_with(name, "reserved.smem") || ox_starts_with(name, "current.graph") ||
      (ox_starts_with(name, "pm") && name[2] >= '0' && name[2] <= '7'))
    ox_lift_refuse(l, token, ox_arena_format(l->arena, "the register %s", ox_lift_quote(l, token)));
  return read_special(l, name);
}

// ---- Values ----

static unsigned width_of(const Lifter *l, const OxType *type) {
  return (unsigned)ox_llvm_bits(l->layout, type);
}

static void check_width(Lifter *l, OxSpan text, const Register *r, const OxType *type) {
  unsigned has = ox_type_width(r->name->type), needs = width_of(l, type);
  size_t lanes;
  if (r->name->lanes > 1 && is_vector_register(l, text, &lanes))
    ox_lift_fail(l, text, "%s is a vector", ox_lift_quote(l, text));
  if ((has == 1) != (needs == 1))
    ox_lift_fail(l, text, "%s is %s predicate", ox_lift_quote(l, text), has == 1 ? "a" : "no");
  if (has < needs)
    ox_lift_fail(l, text, "%s has %u bits, but %u are needed", ox_lift_quote(l, text), has, needs);
}

// What follows a name in an address: nothing, `+4` or `[1]`.
static int64_t offset_after(Lifter *l, const Name *name, OxSpan rest) {
  OxSpan index = ox_ptx_brackets(&rest, "["), more = rest, next = ox_ptx_token(&more);
  uint64_t offset = index.data ? (uint64_t)ox_lift_integer(l, index) * name->element : 0;
  if (ox_word_index("+ -", next) < 0 || (index.data && !name->element))
    ox_lift_end_of(l, index.data && !name->element ? index : rest);
  return (int64_t)(offset + (next.size ? (uint64_t)ox_lift_integer(l, rest) : 0));
}

static OxValue *plus(Lifter *l, OxValue *value, int64_t offset) {
  return offset ? ox_make2(l->b, "llvm.add", value, ox_make_int(l->b, ox_value_type(value), offset))
                : value;
}

// A kernel's parameters have generic addresses. Those of other functions are in local memory.
static unsigned real_space(const Lifter *l, unsigned space) {
  return space != PARAM_SPACE ? space : ox_is_kernel(l->function) ? OX_GENERIC : OX_LOCAL;
}

static _Noreturn void fail_undeclared(Lifter *l, OxSpan token) {
  ox_lift_fail(l, token, "%s is not declared", ox_lift_quote(l, token));
}

OxValue *ox_lift_source(Lifter *l, OxSpan text, OxType *type) {
  OxSpan rest = text, token = ox_ptx_token(&rest), next = rest;
  OxType *bits = ox_iN(l->b, width_of(l, type));
  if (ox_span_is(token, "!") && ox_lift_is_name(ox_ptx_token(&next))) {
    Register *r = ox_lift_named_register(l, rest);
    if (!r || !ox_type_is_int(r->name->type, 1) || r->name->type != type)
      ox_lift_fail(l, text, "'!' stands only before a predicate");
    return ox_make2(l->b, "llvm.xor", ox_lift_read(l, r), ox_make_int(l->b, type, 1));
  }
  if (!ox_lift_is_name(token)) {
    OxType *scalar = ox_type_width(type) ? type : bits;
    return ox_make_as(l->b, ox_make_bits(l->b, scalar, ox_lift_constant(l, text, scalar)), type);
  }
  Register *r = ox_lift_named_register(l, token);
  if (r) {
    check_width(l, token, r, type);
    int64_t offset = offset_after(l, r->name, rest);
    OxValue *value = ox_lift_read(l, r);
    return ox_lift_as(l, offset ? plus(l, ox_lift_as(l, value, bits), offset) : value, type);
  }
  Name *name = ox_lift_find(l, token, NULL);
  OxValue *value = name ? ox_lift_pointer_to(l, token, name) : special_register(l, token);
  if (!value)
    fail_undeclared(l, token);
  if (name && name->meaning != SYMBOL)
    value = ox_make_as(l->b, value,
                       ox_ptr_in(l->b, real_space(l, name->is_input ? PARAM_SPACE : OX_LOCAL)));
  value = plus(l, ox_make_as(l->b, value, bits), offset_after(l, name ? name : &(Name){0}, rest));
  return ox_make_as(l->b, value, type);
}

// A fragment that goes from one product to the next is not taken apart in between.
OxValue *ox_lift_whole(Lifter *l, OxSpan text, OxType *type) {
  size_t count = ox_llvm_member_count(type);
  Spans items = ox_lift_items(l, text, OX_MAX(count, 1));
  if (!count)
    return ox_lift_source(l, *items.items, type);
  OxValue **members = OX_NEW(l->scratch, OxValue *, count), *same = NULL;
  for (size_t i = 0; i < count; i++) {
    OxOp *op = ox_value_op(members[i] = ox_lift_source(l, items.items[i], ox_llvm_member(type, i)));
    bool is_member = ox_llvm_op(op) == OX_LLVM_EXTRACTVALUE && ox_op_operand_type(op, 0) == type &&
                     ox_attr_int_at(ox_get(op, "position"), 0) == (int64_t)i;
    same = is_member && (!i || same == ox_op_operand(op, 0)) ? ox_op_operand(op, 0) : NULL;
  }
  return same ? same : ox_make_whole(l->b, type, members, count);
}

void ox_lift_assign(Lifter *l, OxSpan text, OxValue *value, bool is_signed) {
  if (ox_span_is(text, "_"))
    return;
  Register *r = ox_lift_named_register(l, text);
  if (!r)
    ox_lift_fail(l, text, "expected a register that is declared, but found %s",
                 ox_lift_quote(l, text));
  check_width(l, text, r, ox_value_type(value));
  if (is_signed)
    value = ox_make_resize(l->b, value, ox_iN(l->b, ox_type_width(r->name->type)), true);
  ox_lift_write(l, r, value);
}

void ox_lift_spread(Lifter *l, OxSpan text, OxValue *whole, bool is_signed) {
  size_t count = ox_llvm_member_count(ox_value_type(whole));
  Spans items = ox_lift_items(l, text, OX_MAX(count, 1));
  for (size_t i = 0; i < items.count; i++)
    ox_lift_assign(l, items.items[i], count ? ox_make_extract(l->b, whole, i) : whole, is_signed);
}

// ---- Addresses ----

// The pointer that an integer was just made from, if that is in a space with the same numbers.
static OxValue *pointer_behind(OxValue *value, unsigned space) {
  OxOp *op = ox_value_op(value);
  OxValue *pointer = ox_llvm_op(op) == OX_LLVM_PTRTOINT ? ox_op_operand(op, 0) : NULL;
  unsigned own = ox_llvm_address_space(ox_value_type(pointer));
  bool is_whole = ox_type_is_int(ox_value_type(value), 64) || own > OX_GLOBAL;
  return is_whole && (own == space || (own | space) == OX_GLOBAL) ? pointer : NULL;
}

OxValue *ox_lift_pointer(Lifter *l, OxSpan text, unsigned space) {
  OxType *type = ox_ptr_in(l->b, real_space(l, space));
  OxSpan rest = text, token = ox_ptx_token(&rest);
  if (!ox_lift_is_name(token))
    return ox_make_as(l->b, ox_lift_source(l, text, ox_iN(l->b, 64)), type);
  Register *r = ox_lift_named_register(l, token);
  Name *name = r ? NULL : ox_lift_find(l, token, NULL);
  if (!r && !name)
    fail_undeclared(l, token);
  int64_t offset = offset_after(l, r ? r->name : name, rest);
  OxValue *pointer = name ? ox_lift_pointer_to(l, token, name) : NULL;
  if (r) {
    bool is_long = ox_type_width(r->name->type) > 32 || space <= OX_GLOBAL;
    OxValue *value = ox_lift_source(l, token, ox_iN(l->b, is_long ? 64 : 32));
    // The sum may wrap around, so it is made before the pointer is.
    if (!(pointer = pointer_behind(value, ox_llvm_address_space(type))))
      return ox_make_as(l->b, plus(l, value, offset), type);
  }
  unsigned own = ox_llvm_address_space(ox_value_type(pointer));
  if (own && space && own != space && (own != OX_SHARED || space != OX_CLUSTER) && name)
    ox_lift_fail(l, token, "%s is in another state space", ox_lift_quote(l, token));
  if (space != PARAM_SPACE || r)
    pointer = ox_make_as(l->b, pointer, type);
  return ox_make_offset(l->b, pointer, offset, false);
}

OxValue *ox_lift_address(Lifter *l, unsigned space) {
  OxSpan text = ox_lift_next(l), rest = text;
  bool is_element = ox_lift_is_name(ox_ptx_token(&rest)) && ox_ptx_take(&rest, "[");
  return ox_lift_pointer(l, is_element ? text : ox_lift_inside(l, text, "["), space);
}
