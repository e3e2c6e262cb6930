// The aliases of a text, and locations that name one before it is defined.
//
// Files have aliases by the hundred thousand that differ only in a number at the end. Those with
// neighbouring numbers share a page, so that neither their names nor their order costs anything.
#include "ir/text/parser.h"

enum { PAGE = 32 };

// `read` is what the quick way took for the stem, with its size in place of an id.
static OX_NOINLINE OxAliasName any_name(OxParser *p, const char *start, const char **end,
                                        OxStem *stem, OxStem read) {
  const char *digits = start + 1;
  while ((ox_char_classes[(unsigned char)*digits] & (OX_CH_SUFFIX | OX_CH_DIGIT)) == OX_CH_SUFFIX)
    digits++;
  uint32_t number;
  const char *at = ox_short_number(digits, &number);
  if (at == digits || *digits == '0' || ox_is(*at, OX_CH_SUFFIX)) {
    at = ox_skip_class(at, OX_CH_SUFFIX);
    digits = at -= at[-1] == '-' && *at == '>';
    number = 0;
  }
  *end = at;
  uint64_t id = (uint64_t)ox_recent_string(p, start, (size_t)(digits - start))->id << 32;
  if (digits == start + read.id)
    *stem = read, stem->id = id;
  return id | number;
}

// The usual stem is short, and all its characters have bit 6, which digits and most marks lack.
OX_QUICK uint64_t stem_word(const char *start, size_t *size) {
  uint64_t word = ox_load64(start + *size);
  uint64_t others = ~(word | (*size ? 0 : 0x40)) & 0x4040404040404040U;
  *size += others ? (size_t)__builtin_ctzll(others) / 8 : 8;
  return word & (((others & -others) >> 6) - 1);
}

OxAliasName ox_other_alias_name(OxParser *p, const char *start, const char **end) {
  size_t size = 0;
  uint64_t first = stem_word(start, &size), second = size == 8 ? stem_word(start, &size) : 0;
  uint64_t third = size == 16 ? stem_word(start, &size) : 0;
  OxStem *stem = &p->stems[(first + second) * 0x9e3779b97f4a7c15U >> 58];
  uint32_t number;
  *end = ox_short_number(start + size, &number);
  if (OX_LIKELY(stem->words[0] == first && stem->words[1] == second && stem->words[2] == third &&
                start[size] != '0' && !ox_is(**end, OX_CH_SUFFIX)))
    return stem->id | number;
  return any_name(p, start, end, stem, (OxStem){{first, second, third}, size});
}

static const void *page_key(OxAliasName name) {
  return (const void *)(uintptr_t)(name / PAGE); // NOLINT(performance-no-int-to-ptr)
}

static inline OxAttr **page_of(OxParser *p, OxAliasName name) {
  OxAliasPage *known =
      &p->alias_pages[(name / PAGE + (name >> 32) * 11) % OX_COUNT(p->alias_pages)];
  if (known->key != name / PAGE || !known->values)
    *known = (OxAliasPage){name / PAGE, ox_map_get(p->shared.aliases, page_key(name))};
  return known->values;
}

OxAttr *ox_find_other_alias(OxParser *p, OxAliasName name) {
  OxAttr **page = page_of(p, name);
  return page ? page[name % PAGE] : NULL;
}

OxAttr **ox_alias_place(OxParser *p, OxAliasName name) {
  if (name < p->shared.location_limit) {
    OxAttr ***page = &p->shared.locations[name / OX_LOCATION_PAGE];
    *page = *page ? *page : OX_NEW(p->shared.arena, OxAttr *, OX_LOCATION_PAGE);
    return *page + name % OX_LOCATION_PAGE;
  }
  OxAttr **page = page_of(p, name);
  if (!page)
    ox_map_set(p->shared.aliases, page_key(name), page = OX_NEW(p->shared.arena, OxAttr *, PAGE));
  return page + name % PAGE;
}

bool ox_parse_alias_definition(OxParser *p) {
  enum { MANY = 2000, BYTES_A_NODE = 128 };
  // So many aliases are debug information, which would make the set grow again and again.
  if (p->alias_count >= MANY && !p->ctx->parallel)
    ox_set_reserve(p->ctx, &p->ctx->nodes, (size_t)(p->end - p->text) / BYTES_A_NODE);
  ox_release_behind(p);
  size_t count = ox_parse_plain_locations(p);
  p->alias_count += OX_MAX(count, 1U);
  if (count)
    return !ox_failed(p);
  const char *at = p->cur, *end;
  __builtin_prefetch(at + 2048);
  __builtin_prefetch(at + 2048 + 64);
  OxAliasName name = ox_alias_name(p, at, &end);
  if (end == at + 1 || memchr(at, '.', (size_t)(end - at)))
    return ox_parse_error(p, "an alias needs a name without dots");
  OxAttr **place = ox_alias_place(p, name);
  if (*place)
    return ox_parse_error(p, "redefinition of the alias '%.*s'", ox_shown(at, end), at);
  ox_advance(p, end);
  return ox_expect(p, '=') && (*place = *at == '!' ? OX_NODE(ox_parse_type(p)) : ox_parse_attr(p));
}

// The name's place was not kept, so this looks for where it first stands in brackets.
static bool not_a_location(OxParser *p, OxAliasName name) {
  const char *at = p->text, *end = at;
  for (; (at = memchr(at, '(', (size_t)(p->end - at))); at++) {
    p->cur = ox_skip_blank(at + 1);
    if (*p->cur == '#' && ox_alias_name(p, p->cur, &end) == name)
      break;
  }
  return ox_parse_error(p, "'%.*s' is not defined as a location", ox_shown(p->cur, end), p->cur);
}

bool ox_resolve_locations(OxParser *p) {
  enum { AHEAD = 16 };
  for (size_t i = 0; i < p->pending_locs.count; i++) {
    OxLoc *place = p->pending_locs.items[i];
    if (i + (size_t)2 * AHEAD < p->pending_locs.count) {
      __builtin_prefetch(p->pending_locs.items[i + (size_t)2 * AHEAD]);
      __builtin_prefetch(ox_find_alias(p, *p->pending_locs.items[i + AHEAD]));
    }
    OxAttr *attr = ox_find_alias(p, *place);
    if (ox_attr_class(attr) < OX_LOC_UNKNOWN)
      return not_a_location(p, *place);
    *place = attr->cls == OX_LOC_UNKNOWN ? OX_UNKNOWN_LOC : (OxLoc)(uintptr_t)attr;
  }
  return true;
}
