// Names and types. Kern's types are `mir` types, so two are equal when their pointers are.
#include "compiler.h"

#include <stdlib.h>

static const struct {
  const char *kern, *mir;
} scalars[] = {{"bool", "i1"},  {"i32", "si32"}, {"u32", "ui32"}, {"i64", "si64"},
               {"u64", "ui64"}, {"f32", "f32"},  {"f64", "f64"}};
enum { SCALAR_COUNT = sizeof scalars / sizeof scalars[0] };

Name *declare(Compiler *c, NameKind kind, const char *text, OxType *type) {
  Name *name = ox_arena_alloc(c->arena, 1, sizeof *name);
  *name = (Name){.older = c->names, .kind = kind, .text = text, .type = type};
  return c->names = name;
}

Name *look_up(Compiler *c, Token word) {
  for (Name *name = c->names; name; name = name->older)
    if (strcmp(name->text, word.text) == 0)
      return name;
  fail(c, word.loc, "'%s' is not defined", word.text);
}

const Name *record_of(Compiler *c, OxType *type, NameKind kind, OxLoc loc) {
  for (const Name *name = c->names; name; name = name->older)
    if (name->kind == kind && name->type == type)
      return name;
  fail(c, loc, "expected %s, not %s", kind == ENUM ? "an enum" : "a struct", type_name(c, type));
}

size_t read_member(Compiler *c, const Name *record) {
  Token word = expect_word(c);
  for (size_t i = 0; i < record->count; i++)
    if (strcmp(record->members[i].name, word.text) == 0)
      return i;
  fail(c, word.loc, "%s has no '%s'", record->text, word.text);
}

OxType *named_type(Compiler *c, const char *name) {
  for (size_t i = 0; i < SCALAR_COUNT; i++)
    if (strcmp(scalars[i].kern, name) == 0)
      return ox_type_from_text(c->ctx, scalars[i].mir);
  return NULL;
}

const char *type_name(Compiler *c, OxType *type) {
  for (size_t i = 0; i < SCALAR_COUNT; i++)
    if (type == named_type(c, scalars[i].kern))
      return scalars[i].kern;
  for (const Name *name = c->names; name; name = name->older)
    if (name->kind >= STRUCT && name->type == type)
      return name->text;
  const char *element = type_name(c, ox_mir_element(type));
  if (strcmp(ox_attr_name(ox_type_attr(type)), "mir.slice") == 0)
    return ox_arena_format(c->arena, "&%s[%s]", ox_mir_is_mutable(type) ? "mut " : "", element);
  return ox_arena_format(c->arena, "an array of %s", element);
}

// `&[T]`, `&mut [T]`, `[T; N]` or a name.
OxType *read_type(Compiler *c) {
  if (c->token.kind == WORD) {
    Token word = take_token(c);
    OxType *scalar = named_type(c, word.text);
    if (!scalar && look_up(c, word)->kind < STRUCT)
      fail(c, word.loc, "'%s' is not a type", word.text);
    return scalar ? scalar : look_up(c, word)->type;
  }
  bool is_slice = consume(c, "&"), is_mutable = is_slice && consume(c, "mut");
  if (!consume(c, "["))
    fail(c, c->token.loc, "expected a type");
  descend(c);
  OxType *element = read_type(c), *type;
  c->depth--;
  if (is_slice) {
    type = ox_mir_slice_type(c->ctx, element, is_mutable, OX_MIR_GENERIC);
  } else {
    expect(c, ";");
    if (c->token.kind != NUMBER || strchr(c->token.text, '.'))
      fail(c, c->token.loc, "expected a length");
    type = ox_mir_array_type(c->ctx, element, strtoll(take_token(c).text, NULL, 10));
  }
  if (!type)
    fail(c, c->token.loc, "this type cannot be laid out");
  expect(c, "]");
  return type;
}

static OxAttr *read_field(Compiler *c, Member *member) {
  expect(c, ":");
  member->types[member->count++] = read_type(c);
  return ox_mir_field(c->ctx, member->name, member->types[0], OX_MIR_AUTO);
}

static OxAttr *read_variant(Compiler *c, Member *member) {
  OxAttr *fields[MAX_ITEMS];
  if (consume(c, "("))
    for (; more_items(c, ")", member->count); member->count++) {
      member->types[member->count] = read_type(c);
      fields[member->count] = ox_mir_field(c->ctx, NULL, member->types[member->count], OX_MIR_AUTO);
    }
  return ox_mir_variant(c->ctx, member->name, fields, member->count, NULL, NULL);
}

// `Name { x: f32, y: f32 }` or `Name { None, Some(f32) }`. ox works out the layout.
void read_record(Compiler *c, NameKind kind) {
  Token word = expect_word(c);
  Member *members = ox_arena_alloc(c->arena, MAX_ITEMS, sizeof *members);
  OxAttr *parts[MAX_ITEMS];
  size_t count = 0;
  for (expect(c, "{"); more_items(c, "}", count); count++) {
    Token member = expect_word(c);
    for (size_t i = 0; i < count; i++)
      if (strcmp(members[i].name, member.text) == 0)
        fail(c, member.loc, "'%s' is defined twice", member.text);
    members[count].name = member.text;
    parts[count] = (kind == STRUCT ? read_field : read_variant)(c, &members[count]);
  }
  OxType *type = kind == STRUCT ? ox_mir_record_type(c->ctx, OX_MIR_STRUCT, word.text, parts, count,
                                                     OX_MIR_AUTO, OX_MIR_AUTO, OX_MIR_AUTO)
                                : ox_mir_enum_type(c->ctx, word.text, parts, count, NULL,
                                                   OX_MIR_AUTO, OX_MIR_AUTO);
  if (!type)
    fail(c, word.loc, "'%s' cannot be defined", word.text);
  Name *name = declare(c, kind, word.text, type);
  name->members = members;
  name->count = count;
}
