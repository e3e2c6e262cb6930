// Statements and control flow. Where no path leads, the builder has no block.
#include "compiler.h"

OxBlock *new_block(Compiler *c) { return ox_block_create(ox_op_region(c->function, 0), NULL); }

// Ends the current block, if there is one, with a branch.
static void jump(Compiler *c, OxBlock *target) {
  if (ox_builder_block(c->b))
    ox_build_mir_br(c->b, target, NULL, 0);
  ox_builder_set_point(c->b, NULL, NULL);
}

// Goes on in `block`, unless nothing branches to it.
static void enter(Compiler *c, OxBlock *block) {
  bool reached = ox_block_first_edge(block) != NULL;
  if (reached)
    ox_block_move(block, ox_block_region(block), NULL);
  else
    ox_block_erase(block);
  ox_builder_set_point(c->b, reached ? block : NULL, NULL);
}

// Goes on where `condition` holds, and branches to `otherwise` where it does not.
static void guard(Compiler *c, OxValue *condition, OxBlock *otherwise) {
  OxBlock *then = new_block(c);
  ox_build_mir_cond_br(c->b, condition, then, NULL, 0, otherwise, NULL, 0);
  enter(c, then);
}

static OxValue *read_condition(Compiler *c) {
  return value_of(c, read_expression(c), named_type(c, "bool"));
}

// ---- Variables. Each gets a slot, and --mem2reg makes values of them. ----

void define_variable(Compiler *c, Token name, OxValue *value, bool is_mutable) {
  ox_builder_set_loc(c->b, name.loc);
  Name *variable = declare(c, VARIABLE, name.text, ox_value_type(value));
  variable->address = spill(c, value, name.text);
  variable->is_mutable = is_mutable;
}

// let [mut] name [: type] = value;
static void read_let(Compiler *c) {
  bool is_mutable = consume(c, "mut");
  Token name = expect_word(c);
  OxType *type = consume(c, ":") ? read_type(c) : NULL;
  expect(c, "=");
  define_variable(c, name, value_of(c, read_expression(c), type), is_mutable);
  expect(c, ";");
}

// shared name: type;
static void read_shared(Compiler *c) {
  Token name = expect_word(c);
  expect(c, ":");
  OxType *type = read_type(c);
  expect(c, ";");
  OxBlock *here = ox_builder_block(c->b);
  ox_builder_set_point(c->b, NULL, NULL);
  OxOp *global = ox_build_mir_global(c->b, ox_arena_format(c->arena, "shared.%s", name.text), type);
  ox_op_set_attr(global, "mutable", ox_unit_attr(c->ctx));
  ox_op_set_attr(global, "space", ox_enum_attr_named(c->ctx, "mir.space", "shared"));
  const char *symbol = ox_attr_bytes(ox_symbol_insert(c->symbols, global));
  ox_builder_set_point(c->b, here, NULL);
  Name *variable = declare(c, VARIABLE, name.text, type);
  variable->address =
      ox_build_mir_addr_of(c->b, ox_mir_ptr_type(c->ctx, type, true, OX_MIR_SHARED), symbol);
  variable->is_mutable = true;
}

// place = value;  or  expression;
static void read_assignment(Compiler *c) {
  Operand place = read_expression(c);
  if (consume(c, "=")) {
    if (!place.is_mutable)
      fail(c, place.loc, "this cannot be assigned to");
    OxValue *value = value_of(c, read_expression(c), ox_mir_element(ox_value_type(place.address)));
    ox_builder_set_loc(c->b, place.loc);
    ox_build_mir_store(c->b, value, place.address);
  }
  expect(c, ";");
}

// ---- Control flow ----

static void read_if(Compiler *c) {
  OxBlock *end = new_block(c);
  bool more;
  do {
    OxBlock *otherwise = new_block(c);
    guard(c, read_condition(c), otherwise);
    read_block(c);
    jump(c, end);
    enter(c, otherwise);
    more = consume(c, "else");
  } while (more && consume(c, "if"));
  if (more)
    read_block(c);
  jump(c, end);
  enter(c, end);
}

static void read_loop_body(Compiler *c, OxBlock *next, OxBlock *exit) {
  OxBlock *outer_next = c->loop_next, *outer_exit = c->loop_exit;
  c->loop_next = next;
  c->loop_exit = exit;
  read_block(c);
  jump(c, next);
  c->loop_next = outer_next;
  c->loop_exit = outer_exit;
}

static void read_while(Compiler *c) {
  OxBlock *header = new_block(c), *exit = new_block(c);
  jump(c, header);
  enter(c, header);
  guard(c, read_condition(c), exit);
  read_loop_body(c, header, exit);
  enter(c, exit);
}

// for name in from..to { ... }
static void read_for(Compiler *c) {
  Token name = expect_word(c);
  expect(c, "in");
  Operand first = read_expression(c);
  OxValue *from = first.number ? NULL : value_of(c, first, NULL);
  expect(c, "..");
  OxValue *to = value_of(c, read_expression(c), ox_value_type(from));
  OxType *type = ox_value_type(to);
  if (!ox_type_sign(type))
    fail(c, first.loc, "a loop counts in integers, not %s", type_name(c, type));
  OxValue *counter = spill(c, from ? from : value_of(c, first, type), NULL);
  OxBlock *header = new_block(c), *exit = new_block(c);
  jump(c, header);
  enter(c, header);
  OxValue *current = ox_build_mir_load(c->b, counter);
  guard(c, ox_build_mir_cmp(c->b, current, to, "lt"), exit);
  ox_build_mir_store(c->b, ox_build_mir_add(c->b, current, constant(c, type, 1)), counter);
  Name *outer = c->names;
  define_variable(c, name, current, false);
  read_loop_body(c, header, exit);
  c->names = outer;
  enter(c, exit);
}

// Variant(a, b) => { ... }, from after the variant's name.
static void read_arm(Compiler *c, OxValue *subject, const Member *member, size_t variant) {
  Name *outer = c->names;
  for (size_t i = 0; i < member->count; i++) {
    expect(c, i ? "," : "(");
    OxValue *field =
        ox_build_mir_payload(c->b, member->types[i], subject, (int64_t)variant, (int64_t)i);
    define_variable(c, expect_word(c), field, false);
  }
  if (member->count)
    expect(c, ")");
  expect(c, "=>");
  read_block(c);
  c->names = outer;
}

// The arms are built first, and then the switch that ends the block before them.
static void read_match(Compiler *c) {
  OxLoc loc = c->token.loc;
  OxValue *subject = value_of(c, read_expression(c), NULL);
  const Name *record = record_of(c, ox_value_type(subject), ENUM, loc);
  OxBlock *start = ox_builder_block(c->b), *end = new_block(c), *arms[MAX_ITEMS] = {0},
          *rest = NULL;
  for (expect(c, "{"); !rest && !next_is(c, "}"); jump(c, end)) {
    Token word = c->token;
    OxBlock *arm = new_block(c);
    ox_builder_set_point(c->b, arm, NULL);
    ox_builder_set_loc(c->b, word.loc);
    if (consume(c, "_")) {
      rest = arm;
      read_arm(c, subject, &(Member){0}, 0);
      continue;
    }
    size_t variant = read_member(c, record);
    if (arms[variant])
      fail(c, word.loc, "'%s' is matched twice", word.text);
    arms[variant] = arm;
    read_arm(c, subject, &record->members[variant], variant);
  }
  expect(c, "}");
  OxType *u32 = named_type(c, "u32");
  OxAttr *cases[MAX_ITEMS];
  for (size_t i = 0; i < record->count; i++) {
    if (!arms[i] && !(arms[i] = rest))
      fail(c, loc, "this match leaves out '%s'", record->members[i].name);
    cases[i] = ox_int_attr(c->ctx, u32, (int64_t)i);
  }
  ox_builder_set_loc(c->b, loc);
  OxBlock *never = new_block(c);
  ox_builder_set_point(c->b, never, NULL);
  ox_build_mir_unreachable(c->b);
  ox_builder_set_point(c->b, start, NULL);
  ox_build_mir_switch(c->b, ox_build_mir_discriminant(c->b, u32, subject),
                      ox_array_attr(c->ctx, cases, record->count), never, NULL, 0, arms,
                      record->count, NULL, NULL);
  enter(c, end);
}

static void leave_turn(Compiler *c, OxBlock *target) {
  if (!target)
    fail(c, ox_builder_loc(c->b), "this is not in a loop");
  jump(c, target);
  expect(c, ";");
}

static void read_break(Compiler *c) { leave_turn(c, c->loop_exit); }
static void read_continue(Compiler *c) { leave_turn(c, c->loop_next); }

static void read_return(Compiler *c) {
  ox_build_mir_return(c->b, c->result ? value_of(c, read_expression(c), c->result) : NULL);
  ox_builder_set_point(c->b, NULL, NULL);
  expect(c, ";");
}

static void read_assert(Compiler *c) {
  OxOp *check = ox_build_mir_assert(c->b, read_condition(c));
  ox_op_set_attr(check, "message", ox_string_attr(c->ctx, "assertion failed"));
  expect(c, ";");
}

static void read_statement(Compiler *c) {
  static const struct {
    const char *keyword;
    void (*read)(Compiler *c);
  } forms[] = {{"let", read_let},       {"shared", read_shared}, {"if", read_if},
               {"while", read_while},   {"for", read_for},       {"match", read_match},
               {"break", read_break},   {"return", read_return}, {"continue", read_continue},
               {"assert", read_assert}, {NULL, read_assignment}};
  if (!ox_builder_block(c->b))
    fail(c, c->token.loc, "this is never reached");
  ox_builder_set_loc(c->b, c->token.loc);
  size_t i = 0;
  while (forms[i].keyword && !consume(c, forms[i].keyword))
    i++;
  forms[i].read(c);
}

void read_block(Compiler *c) {
  Name *outer = c->names;
  descend(c);
  for (expect(c, "{"); !next_is(c, "}");)
    read_statement(c);
  ox_builder_set_loc(c->b, take_token(c).loc);
  c->depth--;
  c->names = outer;
}
