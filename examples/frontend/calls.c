// Expressions that begin with a name: variables, calls, constructors and the built-in functions.
#include "compiler.h"

#include <ox/builders/nvvm.h>

// Reads `(a, b)` as values of these types. A NULL type takes any.
static void read_arguments(Compiler *c, OxLoc loc, OxType *const *types, size_t wanted,
                           OxValue **values) {
  size_t count = 0;
  for (expect(c, "("); more_items(c, ")", count); count++)
    values[count] = value_of(c, read_expression(c), count < wanted ? types[count] : NULL);
  if (count != wanted)
    fail(c, loc, "expected %zu arguments, not %zu", wanted, count);
  ox_builder_set_loc(c->b, loc);
}

// ---- Built-in functions. `nvvm` ops take `mir`'s unsigned integers as they are. ----

typedef struct Builtin {
  const char *name;
  size_t count;
  const char *types[2]; // NULL takes any
  OxValue *(*build)(Compiler *c, const char *detail, OxValue **args);
  const char *detail;
} Builtin;

static OxValue *build_register(Compiler *c, const char *op, OxValue **args) {
  return ox_op_result(ox_build(c->b, op, NULL, 0, named_type(c, "u32")), 0);
}

static OxValue *build_unary(Compiler *c, const char *op, OxValue **args) {
  return ox_op_result(ox_build(c->b, op, args, 1, NULL), 0);
}

static OxValue *build_barrier(Compiler *c, const char *detail, OxValue **args) {
  ox_build_nvvm_barrier0(c->b);
  return NULL;
}

static OxValue *build_shuffle(Compiler *c, const char *kind, OxValue **args) {
  OxType *u32 = named_type(c, "u32");
  OxValue *all_lanes = constant(c, u32, UINT32_MAX), *last_lane = constant(c, u32, 31);
  return ox_build_nvvm_shfl_sync(c->b, ox_value_type(args[0]), all_lanes, args[0], args[1],
                                 last_lane, kind);
}

static OxValue *build_ballot(Compiler *c, const char *kind, OxValue **args) {
  OxType *u32 = named_type(c, "u32");
  return ox_build_nvvm_vote_sync(c->b, u32, constant(c, u32, UINT32_MAX), args[0], kind);
}

static const Builtin builtins[] = {
    {"thread_id", 0, {0}, build_register, "nvvm.read.ptx.sreg.tid.x"},
    {"block_id", 0, {0}, build_register, "nvvm.read.ptx.sreg.ctaid.x"},
    {"block_dim", 0, {0}, build_register, "nvvm.read.ptx.sreg.ntid.x"},
    {"grid_dim", 0, {0}, build_register, "nvvm.read.ptx.sreg.nctaid.x"},
    {"lane_id", 0, {0}, build_register, "nvvm.read.ptx.sreg.laneid"},
    {"barrier", 0, {0}, build_barrier},
    {"shuffle", 2, {NULL, "u32"}, build_shuffle, "idx"},
    {"shuffle_down", 2, {NULL, "u32"}, build_shuffle, "down"},
    {"shuffle_xor", 2, {NULL, "u32"}, build_shuffle, "bfly"},
    {"ballot", 1, {"bool"}, build_ballot, "ballot"},
    {"count_ones", 1, {0}, build_unary, "mir.count_ones"},
    {"sqrt", 1, {0}, build_unary, "mir.sqrt"},
    {"len", 1, {0}, build_unary, "mir.len"},
    {0},
};

static OxValue *read_builtin(Compiler *c, const Builtin *builtin, OxLoc loc) {
  OxType *types[2];
  OxValue *args[MAX_ITEMS];
  for (size_t i = 0; i < 2; i++)
    types[i] = builtin->types[i] ? named_type(c, builtin->types[i]) : NULL;
  read_arguments(c, loc, types, builtin->count, args);
  return builtin->build(c, builtin->detail, args);
}

// ---- The program's own names ----

// `f(a, b)`, `Point(x, y)`, `Shape::Circle(r)` or `Shape::Empty`.
static OxValue *read_call(Compiler *c, const Name *name, OxLoc loc) {
  OxType *types[MAX_ITEMS];
  OxValue *args[MAX_ITEMS];
  if (name->kind == ENUM) {
    expect(c, "::");
    size_t variant = read_member(c, name);
    const Member *member = &name->members[variant];
    ox_builder_set_loc(c->b, loc);
    if (member->count)
      read_arguments(c, loc, member->types, member->count, args);
    return ox_build_mir_variant(c->b, name->type, args, member->count, (int64_t)variant);
  }
  size_t count = name->kind == STRUCT ? name->count : ox_type_input_count(name->type);
  for (size_t i = 0; i < count; i++)
    types[i] = name->kind == STRUCT ? name->members[i].types[0] : ox_type_input(name->type, i);
  read_arguments(c, loc, types, count, args);
  if (name->kind == STRUCT)
    return ox_build_mir_aggregate(c->b, name->type, args, count);
  OxOp *call = ox_build_mir_call(c->b, ox_type_result(name->type, 0), args, count, name->text);
  return ox_op_result(call, 0);
}

Operand read_named(Compiler *c) {
  Token word = expect_word(c);
  for (const Builtin *builtin = builtins; builtin->name; builtin++)
    if (strcmp(builtin->name, word.text) == 0 && next_is(c, "("))
      return (Operand){word.loc, read_builtin(c, builtin, word.loc)};
  const Name *name = look_up(c, word);
  if (name->kind == VARIABLE)
    return (Operand){word.loc, .address = name->address, .is_mutable = name->is_mutable};
  return (Operand){word.loc, read_call(c, name, word.loc)};
}
