// The names of values and blocks. A binding records the region that made it, so closing a region
// forgets its names without touching them. Numbered names, nearly all in real files, index arrays.
#include "ir/text/parser.h"

enum { PAGE = 64 };

// Names that differ only in their last character, as a frontend's counters do, lie side by side.
static size_t first_place(uint64_t key) {
  unsigned last = 56 - (unsigned)__builtin_clzll(key) / 8 * 8;
  return ox_mix(0, key & ~((uint64_t)0xf << last)) + (key >> last & 0xf);
}

static OX_NOINLINE void grow_names(OxParser *p) {
  OxScopes *s = &p->scopes;
  size_t capacity = OX_MAX(s->named_capacity * 2, 64U);
  OxNamed *table = memset(ox_alloc(p->ctx, capacity * sizeof *table), 0, capacity * sizeof *table);
  for (size_t i = 0; i < s->named_capacity; i++) {
    if (!s->named[i].key)
      continue;
    size_t at = first_place(s->named[i].key);
    while (table[at & (capacity - 1)].key)
      at++;
    table[at & (capacity - 1)] = s->named[i];
  }
  ox_free(p->ctx, s->named);
  s->named = table;
  s->named_capacity = capacity;
}

static OX_NOINLINE OxBinding *named_binding(OxParser *p, const char *text, size_t size) {
  OxScopes *s = &p->scopes;
  if (s->named_count * 2 >= s->named_capacity)
    grow_names(p);
  bool fits = size <= 8;
  uint64_t key = fits ? ox_load64(text) & UINT64_MAX >> (64 - 8 * size)
                      : ox_hash_bytes(0, text, size) | (uint64_t)1 << 63;
  for (size_t at = first_place(key);; at++) {
    OxNamed *entry = &s->named[at & (s->named_capacity - 1)];
    if (!entry->key) {
      *entry =
          (OxNamed){key, ox_arena_alloc(p->arena, 1, sizeof(OxBinding) + (fits ? 0 : size + 1))};
      memcpy(entry->binding + 1, text, fits ? 0 : size);
      s->named_count++;
    }
    const char *kept = (const char *)(entry->binding + 1);
    if (entry->key == key && (fits || (strncmp(kept, text, size) == 0 && !kept[size])))
      return entry->binding;
  }
}

static OX_NOINLINE void add_page(OxParser *p, bool block, size_t page) {
  while (p->scopes.pages[block].count <= page)
    OX_PUSH(p->arena, p->scopes.pages[block], NULL);
  p->scopes.pages[block].items[page] = OX_NEW(p->arena, OxBinding, PAGE);
}

static OX_NOINLINE OxBinding *other_binding(OxParser *p, const char *start, const char **end) {
  *end = ox_skip_class(*end, OX_CH_SUFFIX);
  if (*end == start + 1)
    return OX_FAIL_AT(p, start, "expected a name after '%c'", *start), NULL;
  return named_binding(p, start, (size_t)(*end - start));
}

// The binding for the name whose sigil is at `start`; `*end` gets the name's end.
OX_QUICK OxBinding *binding_at(OxParser *p, const char *start, bool block, const char **end) {
  const char *digits = start + 1;
  if (block && digits[0] == 'b' && digits[1] == 'b')
    digits += 2;
  uint32_t number;
  const char *at = *end = ox_short_number(digits, &number);
  // The bound on the number keeps the pages in proportion to the text.
  if (OX_UNLIKELY(at == digits || ox_is(*at, OX_CH_SUFFIX) || (*digits == '0' && at > digits + 1) ||
                  (block && digits == start + 1) || number > (size_t)(p->end - p->text) / 8))
    return other_binding(p, start, end);
  size_t page = number / PAGE;
  if (OX_UNLIKELY(page >= p->scopes.pages[block].count || !p->scopes.pages[block].items[page]))
    add_page(p, block, page);
  return &p->scopes.pages[block].items[page][number % PAGE];
}

static inline bool is_open(const OxScopes *s, const OxBinding *b) {
  return b->serial && s->open[b->depth] == b->serial;
}

static inline bool is_visible(const OxScopes *s, const OxBinding *b) {
  return b->depth >= s->isolated_depth && is_open(s, b);
}

static inline void rebind(OxParser *p, OxBinding *b, void *target, size_t count, uint32_t depth) {
  OxScopes *s = &p->scopes;
  *b = (OxBinding){target, s->open[depth], count & 0xffffff, depth & 0xff};
}

// Keeps a binding of an enclosing region that the current one is about to hide.
static inline void save_hidden(OxParser *p, OxBinding *b) {
  if (OX_UNLIKELY(is_open(&p->scopes, b)))
    OX_PUSH(p->arena, p->scopes.shadowed, (OxShadowed){b, *b});
}

bool ox_scope_open(OxParser *p, bool isolated, OxScopeMark *mark) {
  OxScopes *s = &p->scopes;
  // The module around it all does not count, as the printer adds one.
  if (s->depth == 1 && p->draft)
    s->in_module = strcmp(p->draft->kind->def.name, "builtin.module") == 0;
  if (s->depth > (unsigned)OX_MAX_REGION_DEPTH + s->in_module)
    return ox_parse_error(p, "regions nest deeper than the limit of %d", OX_MAX_REGION_DEPTH);
  *mark =
      (OxScopeMark){s->shadowed.count, s->forwards.count, s->block_uses.count, s->isolated_depth};
  s->open[++s->depth] = ++s->last_serial;
  if (isolated)
    s->isolated_depth = s->depth;
  return true;
}

static bool undefined(OxParser *p, const char *at, const char *noun) {
  return OX_FAIL_AT(p, at, "use of undefined %s '%.*s'", noun,
                    ox_shown(at, ox_skip_class(at + 1, OX_CH_SUFFIX)), at);
}

bool ox_scope_close(OxParser *p, const OxScopeMark *mark) {
  OxScopes *s = &p->scopes;
  for (size_t i = mark->block_uses; i < s->block_uses.count; i++)
    if (!s->block_uses.items[i].block->region)
      return undefined(p, s->block_uses.items[i].at, "block");
  s->block_uses.count = mark->block_uses;
  bool isolated = s->isolated_depth == s->depth;
  for (size_t i = mark->forwards; isolated && i < s->forwards.count; i++)
    if (!s->forwards.items[i]->resolved)
      return undefined(p, s->forwards.items[i]->at, "value");
  if (isolated)
    s->forwards.count = mark->forwards;
  // A value of another isolated region stays hidden until this one's own root closes.
  size_t kept = mark->shadowed;
  for (size_t i = mark->shadowed; i < s->shadowed.count; i++) {
    OxShadowed hidden = s->shadowed.items[i];
    if (isolated || (hidden.old.depth >= s->isolated_depth) || hidden.place->depth == s->depth)
      *hidden.place = hidden.old;
    else
      s->shadowed.items[kept++] = hidden;
  }
  s->shadowed.count = kept;
  s->open[s->depth--] = 0;
  s->isolated_depth = mark->isolated_depth;
  return true;
}

// ---- Values ----

static OX_NOINLINE OxValue *forward(OxParser *p, OxBinding *b, const char *at, uint32_t number) {
  OxScopes *s = &p->scopes;
  if (!is_visible(s, b)) {
    save_hidden(p, b);
    rebind(p, b, NULL, 0, s->isolated_depth);
  }
  OxForward *f = b->target;
  if (f && f->number == number)
    return &f->value;
  f = OX_NEW(p->arena, OxForward, 1);
  *f = (OxForward){{.index = (uint32_t)OX_FORWARD_INDEX}, b->target, at, number, false, false};
  b->target = f;
  OX_PUSH(p->arena, s->forwards, f);
  return &f->value;
}

OxValue *ox_use_value(OxParser *p) {
  const char *start = p->cur, *end;
  if (OX_UNLIKELY(*start != '%'))
    return ox_expected(p, "a value such as %name"), NULL;
  OxBinding *b = binding_at(p, start, false, &end);
  if (OX_UNLIKELY(!b))
    return NULL;
  uint32_t number = 0;
  if (OX_UNLIKELY(*end == '#' && ox_is(end[1], OX_CH_DIGIT)))
    while (ox_is(*++end, OX_CH_DIGIT))
      number = OX_MIN(number * 10 + (uint32_t)(*end - '0'), 1U << 24);
  ox_advance(p, end);
  if (OX_UNLIKELY(!b->count || !is_visible(&p->scopes, b)))
    return forward(p, b, start, number);
  if (OX_UNLIKELY(number >= b->count))
    return OX_FAIL_AT(p, start, "there is no result #%u", number), NULL;
  return (OxValue *)b->target - number;
}

OxValue *ox_defined_value(OxParser *p, const char *at) {
  const char *end;
  const OxBinding *b = binding_at(p, at, false, &end);
  return b && *end != '#' && b->count && is_visible(&p->scopes, b) ? b->target : NULL;
}

static bool mismatch(OxParser *p, const char *at, const char *state, OxType *actual,
                     OxType *wanted) {
  return OX_FAIL_AT(p, at, "'%.*s' %s %s, but is used here as %s",
                    ox_shown(at, ox_skip_class(at + 1, OX_CH_SUFFIX)), at, state,
                    ox_type_str(actual), ox_type_str(wanted));
}

bool ox_check_operand_slowly(OxParser *p, const OxOperandRef *operand, OxType *type, bool loose) {
  OxValue *value = operand->value;
  OxForward *f = value->index == (uint32_t)OX_FORWARD_INDEX ? (OxForward *)value : NULL;
  if (f && f->resolved) { // defined meanwhile, inside the op's own region
    value = (OxValue *)f->next;
    f = NULL;
  }
  if (f && (!value->type || (f->loose && ox_type_plain(value->type) == ox_type_plain(type)))) {
    value->type = type;
    f->loose = loose;
    f->at = operand->at;
  }
  return value->type == type || (loose && ox_type_plain(value->type) == ox_type_plain(type)) ||
         mismatch(p, operand->at, f ? "was used before as" : "has the type", value->type, type);
}

static OX_NOINLINE bool resolve(OxParser *p, OxForward *f, OxValue *first, size_t count) {
  for (OxForward *next; f; f = next) {
    if (f->number >= count)
      return OX_FAIL_AT(p, f->at, "there is no result #%u", f->number);
    OxValue *value = first - f->number;
    OxType *used = f->value.type;
    if (used && used != value->type &&
        !(f->loose && ox_type_plain(used) == ox_type_plain(value->type)))
      return mismatch(p, f->at, "has the type", value->type, used);
    ox_value_replace_uses(&f->value, value);
    next = f->next;
    // An op that is still being read may hold the placeholder: `next` now leads it to the value.
    f->next = (OxForward *)value;
    f->resolved = true;
  }
  return true;
}

bool ox_define_value(OxParser *p, const char *at, OxValue *first, size_t count) {
  const char *end;
  OxBinding *b = binding_at(p, at, false, &end);
  if (OX_UNLIKELY(!b))
    return false;
  if (OX_LIKELY(!is_visible(&p->scopes, b)))
    save_hidden(p, b);
  else if (b->count)
    return OX_FAIL_AT(p, at, "redefinition of the value '%.*s'", ox_shown(at, end), at);
  else if (!resolve(p, b->target, first, count))
    return false;
  rebind(p, b, first, count, p->scopes.depth);
  return true;
}

// ---- Blocks ----

OxBlock *ox_use_block(OxParser *p, bool define) {
  OxScopes *s = &p->scopes;
  const char *start = p->cur, *end;
  if (*start != '^')
    return ox_expected(p, "a block such as ^name"), NULL;
  OxBinding *b = binding_at(p, start, true, &end);
  if (!b)
    return NULL;
  ox_advance(p, end);
  if (b->depth != s->depth || !is_open(s, b)) {
    save_hidden(p, b);
    rebind(p, b, ox_block_alloc(p->ctx), 0, s->depth);
    if (!define)
      OX_PUSH(p->arena, s->block_uses, (OxBlockUse){b->target, start});
  }
  if (define && b->count)
    return OX_FAIL_AT(p, start, "redefinition of the block '%.*s'", ox_shown(start, end), start),
           NULL;
  b->count |= define;
  return b->target;
}

OxBlock *ox_block_at(OxParser *p, const char *at) {
  const char *cur = p->cur, *last_end = p->last_end;
  p->cur = at;
  OxBlock *block = ox_use_block(p, false);
  p->cur = cur;
  p->last_end = last_end;
  return block;
}
