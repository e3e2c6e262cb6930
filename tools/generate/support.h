// What the generated builders are written with. Each has its OxBuilder in `builder`.
#ifndef OX_GENERATE_SUPPORT_H
#define OX_GENERATE_SUPPORT_H

#define CTX ox_builder_context(builder)
#define SYMBOL(name) ox_symbol_attr(CTX, ox_string_attr(CTX, name))
#define REQUIRE(name, op, value)                                                                   \
  OxAttr *attribute_##name = value;                                                                \
  if (!attribute_##name)                                                                           \
  return ox_error(CTX, ox_builder_loc(builder), "cannot build '" op "' without '" #name "'"), NULL
#define SUCCESSORS(blocks, count, args, counts)                                                    \
  for (size_t i = 0, first = 0; i < (count); i++) {                                                \
    size_t share = (counts) ? (counts)[i] : 0;                                                     \
    ox_add_successor(builder, (blocks)[i], share ? (args) + first : NULL, share);                  \
    first += share;                                                                                \
  }

#endif
