// Compiles the strings of a table row, other than its syntax, into groups, slots and cases.
#include "ir/internal.h"

#include <errno.h>
#include <stdlib.h>

typedef struct Row {
  OxContext *ctx;
  OxArena *arena;
  OxDialect *dialect;
  const char *name;
} Row;

// One item of "name: constraint? = default, ...", cut out of a private copy of the string.
typedef struct Item {
  char *name, *constraint, *fallback;
  OxArity arity;
} Item;

#define FAULT(row, format, ...)                                                                    \
  ox_error((row)->ctx, OX_UNKNOWN_LOC, "in the definition of '%s': " format, (row)->name,          \
           __VA_ARGS__)

static char *trim(char *text) {
  while (*text == ' ' || *text == '\n')
    text++;
  size_t size = strlen(text);
  while (size && (text[size - 1] == ' ' || text[size - 1] == '\n'))
    text[--size] = 0;
  return text;
}

// Ends `*rest` at its first `separator` outside brackets, returns that piece and moves past it.
static char *cut(char **rest, char separator) {
  static const signed char brackets[256] = {
      ['<'] = 1, ['('] = 1, ['['] = 1, ['{'] = 1, ['>'] = -1, [')'] = -1, [']'] = -1, ['}'] = -1};
  char *start = *rest, *at = start;
  for (int depth = 0; *at && (*at != separator || depth); at++)
    depth += brackets[(unsigned char)*at];
  *rest = *at ? at + 1 : NULL;
  *at = 0;
  return trim(start);
}

static char *private_copy(const Row *row, const char *text) {
  return text && *text ? ox_arena_string(row->arena, text, strlen(text)) : NULL;
}

static bool next_item(const Row *row, char **rest, Item *item) {
  char *text = cut(rest, ',');
  *item = (Item){.name = cut(&text, ':')};
  if (!text || !*item->name)
    return FAULT(row, "expected 'name: constraint' at '%s'", item->name);
  item->constraint = cut(&text, '=');
  item->fallback = text ? trim(text) : NULL;
  size_t size = strlen(item->constraint);
  if (size && strchr("?*", item->constraint[size - 1])) {
    item->arity = item->constraint[size - 1] == '?' ? OX_OPTIONAL : OX_VARIADIC;
    item->constraint[size - 1] = 0;
  }
  return true;
}

static void *lookup_near(const Row *row, OxSpace space, const char *name) {
  const char *own = row->dialect ? row->dialect->def.name : "builtin";
  size_t size = strlen(name);
  void *found = ox_lookup_in(row->ctx, space, own, strlen(own), name, size);
  if (!found)
    found = ox_lookup(row->ctx, space, name, size);
  return found ? found : ox_lookup_in(row->ctx, space, "builtin", 7, name, size);
}

static bool compile_constraint(const Row *row, char *text, bool for_type, OxConstraint *out) {
  if (strcmp(text, "any") == 0)
    return true;
  size_t most = 1;
  for (const char *at = text; (at = strchr(at, '|')); at++)
    most++;
  out->alternatives = OX_NEW(row->arena, OxAlternative, most);
  while (text) {
    const char *word = cut(&text, '|');
    OxAlternative *a = &out->alternatives[out->count++];
    if ((a->def = lookup_near(row, OX_SPACE_CONSTRAINT, word))) {
      if (!a->def->accepts_type && (for_type || !a->def->accepts_attr))
        return FAULT(row, "the constraint '%s' does not apply here", word);
    } else if (strchr(word, '.') && !strchr(word, '!')) {
      a->kind = for_type ? NULL : ox_lookup(row->ctx, OX_SPACE_ATTR, word, strlen(word));
      if (!a->kind && !(a->kind = ox_lookup(row->ctx, OX_SPACE_TYPE, word, strlen(word))))
        return FAULT(row, "unknown constraint '%s'", word);
    } else if (!(a->exact = ox_type_from_text(row->ctx, word))) {
      return FAULT(row, "unknown constraint '%s'", word);
    }
  }
  return true;
}

// ---- Attributes and parameters ----

static bool compile_slots(const Row *row, const char *spec, size_t limit, OxSlot **slots,
                          uint16_t *count) {
  size_t most = 2; // with one for operandSegmentSizes
  for (const char *at = spec; at && (at = strchr(at, ',')); at++)
    most++;
  *slots = OX_NEW(row->arena, OxSlot, most);
  for (char *rest = private_copy(row, spec); rest;) {
    Item item;
    if (!next_item(row, &rest, &item))
      return false;
    if (*count == limit)
      return FAULT(row, "more than %zu attributes or parameters", limit);
    OxSlot *slot = &(*slots)[(*count)++];
    slot->name = ox_string_attr(row->ctx, cut(&item.name, '/'));
    slot->role = item.name;
    slot->list = item.arity == OX_VARIADIC;
    slot->optional = item.arity != OX_ONE || item.fallback;
    if (!compile_constraint(row, item.constraint, false, &slot->constraint))
      return false;
    if (slot->list)
      slot->fallback = ox_array_attr(row->ctx, NULL, 0);
    if (item.fallback && !(slot->fallback = ox_slot_from_text(row->ctx, slot, item.fallback)))
      return FAULT(row, "the default of '%s' does not parse", ox_attr_bytes(slot->name));
  }
  return true;
}

static bool add_interfaces(const Row *row, const OxImpl *impls, OxImplTable *table) {
  for (; impls && impls->name; impls++)
    if (!ox_impl_add(row->ctx, table, impls->name, impls->methods))
      return false;
  return true;
}

static bool compile_cases(const Row *row, OxAttrKind *kind) {
  char *rest = private_copy(row, kind->enum_def.cases);
  if (!rest)
    return FAULT(row, "%s", "an enumeration needs cases");
  OX_VEC(OxEnumCase) cases = {0};
  for (uint64_t value = 0; rest;) {
    char *word = cut(&rest, ' '), *keyword = cut(&word, '='), *end = NULL;
    errno = 0;
    if (word)
      value = (uint64_t)strtoll(word, &end, 0);
    if (word && (errno || end == word || *end))
      return FAULT(row, "the value of '%s' is not an integer of 64 signed bits", keyword);
    if (*keyword)
      OX_PUSH(row->arena, cases, (OxEnumCase){keyword, (int64_t)value++});
  }
  kind->cases = cases.items;
  kind->case_count = cases.count;
  return true;
}

static bool compile_attr_kind(void *data) {
  OxAttrKind *kind = data;
  const OxAttrDef *def = &kind->def;
  Row row = {kind->dialect->ctx, kind->dialect->ctx->arena, kind->dialect, def->name};
  kind->mnemonic = def->name + strlen(kind->dialect->def.name) + 1;
  if (kind->is_enum)
    return compile_cases(&row, kind);
  if (!compile_slots(&row, def->params, OX_MAX_PARAMS, &kind->slots, &kind->slot_count))
    return false;
  if (!def->parse != !def->print || (def->identified && !(kind->is_type && kind->slot_count)))
    return FAULT(&row, "%s", "`parse` needs `print`, and `identified` a type with parameters");
  const char *syntax = def->syntax ? def->syntax : kind->slot_count ? "`<` params `>`" : "";
  OxSyntaxScope scope = {kind->dialect, def->name, .slots = kind->slots,
                         .slot_count = kind->slot_count};
  return (def->parse || (kind->syntax = ox_compile_syntax(&scope, syntax))) &&
         add_interfaces(&row, def->interfaces, &kind->impls);
}

// ---- Operands and results ----

static bool declare_groups(const Row *row, OxOpKind *kind, const char *spec, char **constraints,
                           uint8_t *fixed, uint8_t *loose) {
  for (char *rest = private_copy(row, spec); rest;) {
    Item item;
    if (!next_item(row, &rest, &item))
      return false;
    if (kind->group_count == OX_MAX_GROUPS)
      return FAULT(row, "more than %d operands and results", OX_MAX_GROUPS);
    constraints[kind->group_count] = item.constraint;
    kind->groups[kind->group_count] =
        (OxGroup){.name = item.name, .arity = item.arity, .same = 1U << kind->group_count};
    kind->group_count++;
    ++*(item.arity == OX_ONE ? fixed : loose);
  }
  return true;
}

static void tie(OxOpKind *kind, uint32_t groups) {
  for (unsigned g = 0; g < kind->group_count; g++)
    if (groups >> g & 1)
      kind->groups[g].same = groups;
}

static bool constrain_group(const Row *row, OxOpKind *kind, OxGroup *group, char *text) {
  char *open = text;
  while ((*open >= 'a' && *open <= 'z') || (*open >= '0' && *open <= '9') || *open == '_' ||
         *open == '.')
    open++;
  if (*open != '(' || open == text) {
    if (!compile_constraint(row, text, true, &group->constraint))
      return false;
    group->exact = group->constraint.count == 1 ? group->constraint.alternatives->exact : NULL;
    return true;
  }
  *open++ = 0;
  open[strcspn(open, ")")] = 0;
  while (group->source < kind->group_count && strcmp(kind->groups[group->source].name, open) != 0)
    group->source++;
  if (group->source == kind->group_count)
    return FAULT(row, "no operand or result is named '%s'", open);
  if (strcmp(text, "same") == 0) {
    tie(kind, group->same | kind->groups[group->source].same);
    return true;
  }
  group->derive = lookup_near(row, OX_SPACE_CONSTRAINT, text);
  return (group->derive && group->derive->derive) || FAULT(row, "'%s' derives no type", text);
}

static bool compile_groups(const Row *row, OxOpKind *kind) {
  OxGroup groups[OX_MAX_GROUPS];
  char *constraints[OX_MAX_GROUPS] = {0};
  kind->groups = groups;
  bool ok = declare_groups(row, kind, kind->def.operands, constraints, &kind->fixed_operands,
                           &kind->loose_operands);
  kind->operand_groups = kind->group_count;
  ok = ok && declare_groups(row, kind, kind->def.results, constraints, &kind->fixed_results,
                            &kind->loose_results);
  kind->groups = OX_NEW(row->arena, OxGroup, kind->group_count);
  memcpy(kind->groups, groups, kind->group_count * sizeof *groups);
  for (size_t g = 0; ok && g < kind->group_count; g++)
    ok = constrain_group(row, kind, &kind->groups[g], constraints[g]);
  if (kind->def.traits & OX_SAME_TYPES)
    tie(kind, (1U << kind->group_count) - 1);
  // Groups of one type share what is known about it.
  for (size_t g = 0; ok && g < kind->group_count; g++)
    for (size_t other = 0; other < kind->group_count; other++) {
      OxGroup *to = &kind->groups[g];
      const OxGroup *from = &kind->groups[other];
      if (!(to->same >> other & 1))
        continue;
      to->exact = to->exact ? to->exact : from->exact;
      if (from->derive && !to->derive) {
        to->derive = from->derive;
        to->source = from->source;
      }
    }
  for (size_t g = 0; ok && g < kind->group_count; g++)
    if (kind->groups[g].derive && kind->groups[kind->groups[g].source].derive)
      return FAULT(row, "'%s' is derived from a derived type", kind->groups[g].name);
  return ok && (kind->loose_results < 2 || FAULT(row, "%s", "only one result may be variadic"));
}

// Reads "first, second, rest* extra_word" into a list of names that ends with NULL.
static bool compile_names(const Row *row, const char *spec, const char **names, uint8_t *fixed,
                          bool *more, const char **extra_word) {
  for (char *rest = private_copy(row, spec); rest;) {
    if (*more || *fixed == OX_MAX_GROUPS)
      return FAULT(row, "'%s' is too long, or goes on after a variadic name", spec);
    char *word = cut(&rest, ',');
    names[*fixed] = cut(&word, '*');
    *more = word != NULL;
    *fixed += !word;
    if (word && *trim(word))
      *extra_word = trim(word);
  }
  return true;
}

static OxDeclared *declare_name(OxOpKind *kind, const char *name) {
  OxDeclared *entry = ox_declared(kind, ox_name_key(name));
  entry->key = ox_name_key(name);
  return entry;
}

static void index_names(const Row *row, OxOpKind *kind) {
  size_t size = 4;
  while (size < 3 * ((size_t)kind->slot_count + kind->operand_groups))
    size *= 2;
  kind->name_mask = (uint16_t)(size - 1);
  kind->names = OX_NEW(row->arena, OxDeclared, size);
  for (size_t i = 0; i < size; i++)
    kind->names[i] = (OxDeclared){0, -1, -1};
  for (int16_t g = kind->operand_groups; g--;)
    declare_name(kind, kind->groups[g].name)->group = g;
  for (int16_t i = (int16_t)kind->slot_count; i--;) {
    declare_name(kind, kind->slots[i].name->data)->slot = i;
    if (kind->slots[i].role)
      declare_name(kind, kind->slots[i].role)->slot = i;
  }
}

static bool compile_op_kind(void *data) {
  OxOpKind *kind = data;
  const OxOpDef *def = &kind->def;
  Row row = {kind->ctx, kind->ctx->arena, kind->dialect, def->name};
  const char *regions[OX_MAX_GROUPS + 1] = {0}, *successors[OX_MAX_GROUPS + 1] = {0}, *unused;
  kind->name_size = (uint32_t)strlen(def->name);
  kind->plain = kind->dialect && kind->dialect->def.plain_types;
  kind->edge_sizes_name = "successor_operand_segments";
  if (!compile_groups(&row, kind) ||
      !compile_slots(&row, def->attributes, OX_MAX_SLOTS - 1, &kind->slots, &kind->slot_count) ||
      !compile_names(&row, def->regions, regions, &kind->fixed_regions, &kind->more_regions,
                     &unused) ||
      !compile_names(&row, def->successors, successors, &kind->fixed_edges, &kind->more_edges,
                     &kind->edge_sizes_name))
    return false;
  if (!def->parse != !def->print)
    return FAULT(&row, "%s", "`parse` and `print` go together");
  kind->segment_slot = -1;
  if (kind->loose_operands > 1) {
    if (successors[0])
      return FAULT(&row, "%s", "an op with successors may have only one variadic operand");
    kind->segment_slot = (int16_t)kind->slot_count++;
    kind->slots[kind->segment_slot] =
        (OxSlot){.name = ox_string_attr(row.ctx, "operandSegmentSizes"), .in_syntax = true};
  }
  index_names(&row, kind);
  kind->symbol_slot = (int16_t)ox_kind_slot(kind, "sym_name");
  kind->default_props = ox_props_get(
      kind, (OxCounts){kind->fixed_results, kind->fixed_edges, kind->fixed_regions}, NULL, 0, NULL);
  OxSyntaxScope scope = {kind->dialect,    def->name, kind,      kind->slots,
                         kind->slot_count, regions,   successors};
  if (def->syntax && !def->parse && !(kind->syntax = ox_compile_syntax(&scope, def->syntax)))
    return false;
  kind->all_in_syntax = true;
  for (size_t i = 0; i < kind->slot_count; i++)
    kind->all_in_syntax &= kind->slots[i].in_syntax;
  return add_interfaces(&row, def->interfaces, &kind->impls);
}

static bool compile_once(OxContext *ctx, uint8_t *state, const char *name, bool (*compile)(void *),
                         void *kind) {
  ox_lock(ctx);
  if (*state == OX_RAW) {
    OX_RELEASE(*state, OX_COMPILING);
    OX_RELEASE(*state, ox_protect_step(ctx, compile, kind) ? OX_READY : OX_BROKEN);
  } else if (*state == OX_COMPILING && OX_ACQUIRE(ctx->ran_out)) {
    ox_out_of_memory(ctx);
  } else if (*state != OX_READY) {
    ox_refuse(ctx, "the definition of '%s' is faulty, or depends on itself", name);
  }
  bool ready = *state == OX_READY;
  ox_unlock(ctx);
  return ready;
}

bool ox_compile_op(OxOpKind *kind) {
  return compile_once(kind->ctx, &kind->state, kind->def.name, compile_op_kind, kind);
}

bool ox_compile_attr(OxAttrKind *kind) {
  return compile_once(kind->dialect->ctx, &kind->state, kind->def.name, compile_attr_kind, kind);
}
