// Mends PTX on its way to ptxas or the driver. The faults are those of CUDA 13.0's ptxas, whose
// optimiser runs whoever wrote the text, so each rule rewrites one instruction in a way that keeps
// its meaning and takes it out of the fault's reach.
#include "backends/legalise/rules.h"

#include <stdlib.h>

// What is known of a register, from all the instructions of its function.
enum {
  CONSTANT = 1 << 0, // a number is moved into it
  NEGATED = 1 << 1,
  ORED = 1 << 2,
  COMPARED = 1 << 3, // it is tested for equality, as an integer
  AS_BITS = 1 << 4,  // something other than float arithmetic reads it
  UNPACKED = 1 << 5, // it is a part that was moved out of a 64-bit register
  UNSIGNED = 1 << 6, // it is ordered as an unsigned number
};

enum { MOST_OPERANDS = 5 };

typedef struct Register {
  OxSpan name;
  unsigned facts, additions;
  unsigned float_bits; // its width, while the last instruction that set it gave a float
  uint64_t number;     // the last one that is moved into it
} Register;

typedef struct Instruction {
  OxPtxStatement s;
  const struct Rule *rule;
  bool is_inline; // a user wrote it, not a back end
  OxSpan operands[MOST_OPERANDS];
} Instruction;

typedef struct Mender {
  OxArena *arena;
  OxBuffer out;
  const char *done; // the text up to here has been copied
  unsigned writer;  // one of ox's back ends, as an OX_FOR bit; else 0
  OX_VEC(Instruction) body;
  bool has_rules; // some instruction of the body may need mending
  Register *registers;
  size_t mask;
  struct {
    OxSpan opcode;
    const struct Rule *rule;
  } seen[128];
  uint64_t *marks; // of each rule's opcodes
} Mender;

static Register *find(const Mender *m, OxSpan name) {
  size_t at = ox_hash_bytes(0, name.data, name.size);
  while (m->registers[at & m->mask].name.size &&
         !ox_spans_equal(m->registers[at & m->mask].name, name))
    at++;
  m->registers[at & m->mask].name = name;
  return &m->registers[at & m->mask];
}

// The next token of an operand that may name a register; empty at the end.
static OxSpan next_register(OxSpan *rest) {
  OxSpan token;
  do
    token = ox_ptx_token(rest);
  while (token.size == 1 && (unsigned)((*token.data | 0x20) - 'a') >= 26);
  return token;
}

// A number counts as a register that holds it.
static Register known(const Mender *m, OxSpan operand) {
  Register r = {operand, CONSTANT};
  bool negative = ox_ptx_take(&operand, "-");
  if (!ox_ptx_integer(ox_ptx_token(&operand), &r.number))
    return r.name.size ? *find(m, r.name) : (Register){0};
  r.number = negative ? 0 - r.number : r.number;
  return r;
}

// ---- When a rule applies ----

static unsigned facts(const Mender *m, const Instruction *i, size_t operand) {
  return known(m, i->operands[operand]).facts;
}

static bool takes_negation(const Mender *m, const Instruction *i) {
  return (facts(m, i, 1) | facts(m, i, 2)) & NEGATED;
}

// A ballot that is overwritten by the very next instruction meets no test, whatever else its
// register holds. CUB's radix sort does that for each bit of each key.
static bool consumes_ballot(const Mender *m, const Instruction *i) {
  if (i == m->body.items || !ox_spans_equal(i->operands[0], i->operands[1]))
    return false;
  const Instruction *before = i - 1;
  OxSpan gap = ox_span_between(ox_span_end(before->s.text), i->s.text.data);
  return ox_span_starts(before->s.name, "vote.") && !before->s.prefix.size &&
         ox_spans_equal(before->operands[0], i->operands[0]) && !ox_ptx_token(&gap).size;
}

static bool inverts_compared(const Mender *m, const Instruction *i) {
  bool inverts = !i->operands[2].size || facts(m, i, 2) & CONSTANT;
  return inverts && facts(m, i, 1) & COMPARED && !consumes_ballot(m, i) &&
         (!i->operands[2].size || (uint32_t)known(m, i->operands[2]).number == UINT32_MAX);
}

static bool mixes_signs(const Mender *m, const Instruction *i) {
  unsigned a = facts(m, i, 1), b = facts(m, i, 2);
  return (a | b) & UNSIGNED && a & (UNSIGNED | CONSTANT) && b & (UNSIGNED | CONSTANT);
}

static bool unpacks(const Instruction *i) { return ox_span_starts(i->operands[0], "{"); }

static bool unpacks_compared(const Mender *m, const Instruction *i) {
  return unpacks(i) && facts(m, i, 1) & COMPARED;
}

static bool unpacks_again(const Mender *m, const Instruction *i) {
  return unpacks(i) && facts(m, i, 1) & UNPACKED;
}

static bool spreads_signs(const Mender *m, const Instruction *i) {
  return known(m, i->operands[3]).number & 0x8888 && !ox_span_is(i->operands[2], "0");
}

static bool shifts_ored(const Mender *m, const Instruction *i) { return facts(m, i, 1) & ORED; }

static bool takes_constant(const Mender *m, const Instruction *i) {
  return known(m, i->operands[1]).number || known(m, i->operands[2]).number;
}

static bool is_added_often(const Mender *m, const Instruction *i) {
  return known(m, i->operands[0]).additions > 2;
}

// A user's own `.ftz` asks for more than the sign.
static bool shows_bits(const Mender *m, const Instruction *i) {
  return m->writer && !i->is_inline && facts(m, i, 0) & AS_BITS;
}

// The width in an opcode's last type, such as 16 for `st.global.u16`.
static unsigned last_width(OxSpan opcode) {
  const char *dot = memrchr(opcode.data, '.', opcode.size);
  return dot ? (unsigned)strtoul(dot + 1 + strspn(dot + 1, "bfsu"), NULL, 10) : 0;
}

static bool cuts_float(const Mender *m, const Instruction *i) {
  for (OxSpan rest = i->operands[1], name; (name = next_register(&rest)).size;)
    if (find(m, name)->float_bits > last_width(i->s.name))
      return true;
  return false;
}

static bool has_fixed_field(const Mender *m, const Instruction *i) {
  uint64_t start, length;
  return ox_ptx_integer(i->operands[3], &start) && ox_ptx_integer(i->operands[4], &length) &&
         (start | length) < 64;
}

// libNVVM writes a rotation as two shifts into registers of these names, and their sum.
static bool is_in_rotation(const Mender *m, const Instruction *i) {
  OxSpan name = i->operands[ox_span_starts(i->s.name, "add")];
  return m->writer && !i->is_inline && ox_word_index("%lhs %rhs", name) >= 0;
}

// ---- The rules ----

// The opcode `st` stands for every store. In a replacement, `$0` to `$4` are the operands, `$o` is
// the opcode and `$t` its last type. The
// registers `%ox_a` to `%ox_c` have 32 bits, `%ox_w` and `%ox_x` have 64, and `%ox_p` is a
// predicate.
typedef struct Rule {
  const char *fault, *opcodes, *replacement;
  bool (*applies)(const Mender *m, const Instruction *i);
} Rule;

// A copy that ptxas does not see through until its optimiser is done.
#define HIDE(to, from) "lop3.b32 " to ", " from ", 0, 0, 0xf0;"
#define SPLIT(from)                                                                                \
  "mov.b64 %ox_x, " from "; cvt.u32.u64 %ox_a, %ox_x; shr.u64 %ox_x, %ox_x, 32;"                   \
  "cvt.u32.u64 %ox_b, %ox_x;"
#define HIDE_WIDE(to, from)                                                                        \
  SPLIT(from) HIDE("%ox_a", "%ox_a") HIDE("%ox_b", "%ox_b") "mov.b64 " to ", {%ox_a, %ox_b};"
#define HIDE_BOTH HIDE("%ox_a", "$1") HIDE("%ox_b", "$2")
#define SIGN(opcodes, op, bits, mask)                                                              \
  { "float-signs", opcodes, op ".b" bits " $0, $1, " mask ";", shows_bits }

static const Rule rules[] = {
    // Fused with a later test for equality, which it then gets wrong.
    {"min-max-16", "min.u16 min.s16", "setp.lt$t %ox_p, $1, $2; selp.b16 $0, $1, $2, %ox_p;"},
    {"min-max-16", "max.u16 max.s16", "setp.gt$t %ox_p, $1, $2; selp.b16 $0, $1, $2, %ox_p;"},
    // Done in 32 bits without wrapping, so that -32768 becomes 32768.
    {"negate-16", "neg.s16", "mul.lo.s16 $0, $1, -1;"},
    {"negate-16", "sub.s16 sub.u16", "mad.lo.s16 $0, $2, -1, $1;"},
    {"negate-16", "abs.s16", "cvt.s32.s16 %ox_a, $1; abs.s32 %ox_a, %ox_a; cvt.u16.u32 $0, %ox_a;"},
    // A constant is lost if half of the result is unused, or its low half goes to both lanes.
    {"packed-16",
     "add.s16x2 add.u16x2 min.s16x2 min.u16x2 max.s16x2 max.u16x2 min.relu.s16x2 max.relu.s16x2 "
     "min.s16x2.relu max.s16x2.relu",
     HIDE_BOTH "$o %ox_c, %ox_a, %ox_b;" HIDE("$0", "%ox_c")},
    // Two in a row become one instruction with three operands, which loses a negation.
    {"min-max-3", "min.s32 max.s32", HIDE_BOTH "$o $0, %ox_a, %ox_b;", takes_negation},
    // Taken for never negative, though the least integer stays so.
    {"abs-wraps", "abs.s32", "$o %ox_a, $1;" HIDE("$0", "%ox_a")},
    {"abs-wraps", "abs.s64", "$o %ox_w, $1;" HIDE_WIDE("$0", "%ox_w")},
    // A branch on the signed order of two numbers is taken to decide one on their unsigned order.
    {"mixed-signs", "setp.lt.s32 setp.le.s32 setp.gt.s32 setp.ge.s32",
     HIDE_BOTH "$o $0, %ox_a, %ox_b;", mixes_signs},
    // Where `x == C` holds, ~x becomes C.
    {"not-equal", "not.b32 xor.b32", HIDE("%ox_a", "$1") "$o $0, %ox_a$,;", inverts_compared},
    {"not-equal", "not.b16",
     "cvt.u32.u16 %ox_a, $1;" HIDE("%ox_a", "%ox_a") "not.b32 %ox_a, %ox_a; cvt.u16.u32 $0, %ox_a;",
     inverts_compared},
    {"not-equal", "not.b64 xor.b64", HIDE_WIDE("%ox_w", "$1") "$o $0, %ox_w$,;", inverts_compared},
    // Where `x == C` holds, both halves of x become the low half of C. A half that is unpacked in
    // turn may get a part of the other.
    {"unpacking", "mov.b64", SPLIT("$1") "mov.b64 %ox_w, {%ox_a, %ox_b}; $o $0, %ox_w;",
     unpacks_compared},
    {"unpacking", "mov.b32", HIDE("%ox_a", "$1") "$o $0, %ox_a;", unpacks_again},
    // Merged with a later mask, it loses the operand whose signs it spreads.
    {"prmt-signs", "prmt.b32", "$o %ox_a, $1, $2, $3;" HIDE("$0", "%ox_a"), spreads_signs},
    // A number that is known to be negative gets the range of a logical shift.
    {"shift-range", "shr.s32", HIDE("%ox_a", "$1") "$o $0, %ox_a, $2;", shifts_ored},
    // The carry is wrong for some constants, and saturation is lost in a chain of sums.
    {"carries", "add.cc.u32 add.cc.s32 sub.cc.u32 sub.cc.s32", HIDE_BOTH "$o $0, %ox_a, %ox_b;",
     takes_constant},
    {"carries", "add.sat.s32 sub.sat.s32", HIDE_BOTH "$o %ox_c, %ox_a, %ox_b;" HIDE("$0", "%ox_c")},
    // Of three sums in a row that add it, one is lost.
    {"high-product", "mul.hi.u32 mul.hi.s32", "$o %ox_a, $1, $2;" HIDE("$0", "%ox_a"),
     is_added_often},
    // A store of a float's low bytes converts the number to an integer.
    {"cut-floats", "st", NULL, cuts_float},
    // Where it merges the loads of the fields, one half of the result overwrites the other.
    {"wide-fields", "bfi.b64",
     "shl.b64 %ox_x, -1, $4; not.b64 %ox_x, %ox_x; shl.b64 %ox_x, %ox_x, $3; shl.b64 %ox_w, $1, $3;"
     "xor.b64 %ox_w, %ox_w, $2; and.b64 %ox_w, %ox_w, %ox_x; xor.b64 $0, %ox_w, $2;",
     has_fixed_field},
    // libNVVM does not take the amount modulo 64, and removes a mask that does.
    {"rotations", "shl.b64 shr.b64", "and.b32 %ox_a, $2, 63; $o $0, $1, %ox_a;", is_in_rotation},
    {"rotations", "add.u64", "or.b64 $0, $1, $2;", is_in_rotation},
    // These change a NaN's other bits, and back ends make them of integer masks too.
    SIGN("neg.f16 neg.bf16 neg.ftz.f16", "xor", "16", "0x8000"),
    SIGN("abs.f16 abs.bf16 abs.ftz.f16", "and", "16", "0x7fff"),
    SIGN("neg.f16x2 neg.bf16x2 neg.ftz.f16x2", "xor", "32", "0x80008000"),
    SIGN("abs.f16x2 abs.bf16x2 abs.ftz.f16x2", "and", "32", "0x7fff7fff"),
    SIGN("neg.f32 neg.ftz.f32", "xor", "32", "0x80000000"),
    SIGN("abs.f32 abs.ftz.f32", "and", "32", "0x7fffffff"),
    SIGN("neg.f64", "xor", "64", "0x8000000000000000"),
    SIGN("abs.f64", "and", "64", "0x7fffffffffffffff"),
};

static const Rule *rule_for(Mender *m, OxSpan opcode) {
  size_t place = ox_hash_bytes(0, opcode.data, opcode.size) % OX_COUNT(m->seen);
  if (!ox_spans_equal(m->seen[place].opcode, opcode)) {
    m->seen[place].opcode = opcode;
    m->seen[place].rule = NULL;
    OxSpan word = ox_span_starts(opcode, "st.") ? ox_span("st") : opcode;
    for (const Rule *rule = rules; rule < rules + OX_COUNT(rules); rule++)
      if (m->marks[rule - rules] & ox_word_mark(word) && ox_word_index(rule->opcodes, word) >= 0 &&
          ox_avoids(rule->fault))
        m->seen[place].rule = rule;
  }
  return m->seen[place].rule;
}

// Copies the text before a statement, and leaves the statement out.
static void drop(Mender *m, OxSpan statement) {
  ox_put_span(&m->out, ox_span_between(m->done, statement.data));
  m->done = ox_span_end(statement);
}

// `$,` is a comma and operand 2, if there is one.
static void put_hole(Mender *m, const Instruction *i, char hole) {
  if (hole == 'o')
    ox_put_span(&m->out, i->s.name);
  else if (hole == 't')
    ox_put_span(&m->out, ox_span_between(memrchr(i->s.name.data, '.', i->s.name.size),
                                         ox_span_end(i->s.name)));
  else if (hole != ',')
    ox_put_span(&m->out, i->operands[hole - '0']);
  else if (i->operands[2].size)
    ox_buffer_format(&m->out, ", %.*s", OX_SPAN(i->operands[2]));
}

// The replacement stays on one line, so that ptxas's messages and `.loc` still fit.
static void replace(Mender *m, const Instruction *i) {
  const char *text = i->rule->replacement;
  drop(m, i->s.text);
  ox_put_text(&m->out, "{ ");
  ox_put_text(&m->out, strstr(text, "%ox_a") ? ".reg .b32 %ox_a, %ox_b, %ox_c; " : "");
  ox_put_text(&m->out, strstr(text, "%ox_w") ? ".reg .b64 %ox_w, %ox_x; " : "");
  ox_put_text(&m->out, strstr(text, "%ox_p") ? ".reg .pred %ox_p; " : "");
  for (const char *at = text; *at; at += strspn(at, " ")) {
    if (i->s.prefix.size)
      ox_buffer_format(&m->out, "%.*s ", OX_SPAN(i->s.prefix));
    for (bool ended = false; !ended; at++) {
      ended = *at == ';';
      if (*at == '$')
        put_hole(m, i, *++at);
      else
        ox_put_char(&m->out, *at);
    }
    ox_put_char(&m->out, ' ');
  }
  ox_put_char(&m->out, '}');
}

// The rule without a replacement: each float is moved onto itself as bits, before the store.
static void retype_floats(Mender *m, const Instruction *i) {
  drop(m, (OxSpan){i->s.text.data, 0});
  for (OxSpan rest = i->operands[1], name; (name = next_register(&rest)).size;) {
    Register *r = find(m, name);
    if (r->float_bits)
      ox_buffer_format(&m->out, "mov.b%u %.*s, %.*s; ", r->float_bits, OX_SPAN(name),
                       OX_SPAN(name));
  }
}

// ---- What is known of registers ----

static OxSpan stem_of(const Instruction *i) {
  const char *dot = memchr(i->s.name.data, '.', i->s.name.size);
  return dot ? ox_span_between(i->s.name.data, dot) : i->s.name;
}

// Adds facts to each register that the operands name, and gives those that they had.
static unsigned mark(const Mender *m, const OxSpan *operands, size_t count, unsigned added) {
  unsigned had = 0;
  for (size_t k = 0; k < count; k++)
    for (OxSpan rest = operands[k], name; (name = next_register(&rest)).size;) {
      Register *r = find(m, name);
      had |= r->facts;
      r->facts |= added;
    }
  return had;
}

// The first type in an opcode is the result's. Packed numbers do not count as a float.
static unsigned float_result(OxSpan opcode) {
  static const char types[] =
      "f16 bf16 f32 f64 f16x2 bf16x2 b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 "
      "e4m3x2 e5m2x2 e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4";
  static const unsigned widths[] = {16, 16, 32, 64};
  for (const char *at = opcode.data, *end; at < ox_span_end(opcode); at = end + 1) {
    end = memchr(at, '.', (size_t)(ox_span_end(opcode) - at));
    end = end ? end : ox_span_end(opcode);
    int type = end[-1] <= '9' ? ox_word_index(types, ox_span_between(at, end)) : -1;
    if (type >= 0)
      return type < (int)OX_COUNT(widths) ? widths[type] : 0;
  }
  return 0;
}

static void note_floats(const Mender *m, const Instruction *i) {
  OxSpan rest = i->operands[0];
  if (ox_ptx_take(&rest, "["))
    return;
  // A matrix of halves is held in pairs.
  unsigned bits = float_result(i->s.name);
  bits = bits == 16 && memmem(i->s.name.data, i->s.name.size, "mma", 3) ? 0 : bits;
  for (OxSpan name; (name = next_register(&rest)).size;)
    find(m, name)->float_bits = bits;
}

static void learn_from_result(const Mender *m, const Instruction *i) {
  OxSpan stem = stem_of(i);
  Register first = known(m, i->operands[1]), second = known(m, i->operands[2]);
  unsigned added = 0;
  if (ox_word_index("mov cvt", stem) >= 0) {
    added = mark(m, i->operands + 1, 1, 0) | (first.facts & CONSTANT);
    added |= unpacks(i) && last_width(i->s.name) == 64 ? UNPACKED : 0;
    if (first.facts & CONSTANT && i->operands[0].size)
      find(m, i->operands[0])->number = first.number;
  } else if (ox_span_is(stem, "neg") || (ox_span_is(stem, "sub") && first.facts & CONSTANT) ||
             (ox_span_is(stem, "mul") &&
              ((int32_t)first.number == -1 || (int32_t)second.number == -1))) {
    added = NEGATED;
  } else if (ox_span_is(stem, "or")) {
    added = ORED;
  } else if (ox_span_is(stem, "add")) {
    for (size_t k = 1; k < 3 && i->operands[k].size; k++)
      find(m, i->operands[k])->additions++;
  }
  mark(m, i->operands, 1, added & ~AS_BITS);
}

static void learn_from_operands(const Mender *m, const Instruction *i) {
  static const char arithmetic[] =
      "add sub mul div fma mad min max rcp sqrt rsqrt ex2 lg2 sin cos tanh set setp";
  OxSpan stem = stem_of(i);
  bool passes_on = ox_word_index("mov selp neg abs", stem) >= 0;
  bool on_floats = memmem(i->s.name.data, i->s.name.size, ".f", 2) ||
                   memmem(i->s.name.data, i->s.name.size, ".bf", 3);
  unsigned wanted = mark(m, i->operands, 1, 0), added = passes_on ? wanted & AS_BITS : AS_BITS;
  if (on_floats && (ox_span_is(stem, "cvt") || ox_word_index(arithmetic, stem) >= 0))
    added = 0;
  if (!on_floats && (ox_span_starts(i->s.name, "setp.eq") || ox_span_starts(i->s.name, "setp.ne")))
    added |= COMPARED;
  else if (ox_span_is(stem, "setp") && ox_span_ends(i->s.name, ".u32"))
    added |= UNSIGNED;
  if (ox_word_index("mov cvt", stem) >= 0)
    added |= wanted & (COMPARED | UNSIGNED);
  OxSpan rest = i->s.rest;
  ox_ptx_item(&rest);
  mark(m, &rest, 1, added);
}

// Facts flow along copies, forward and backward. A second round takes them round a loop.
static void mend_body(Mender *m) {
  size_t tokens = 16;
  for (size_t k = 0; k < m->body.count; k++) {
    Instruction *i = &m->body.items[k];
    OxSpan rest = i->s.rest;
    tokens += rest.size / 2 + MOST_OPERANDS;
    for (size_t n = 0; n < MOST_OPERANDS; n++)
      i->operands[n] = ox_ptx_item(&rest);
  }
  OxArena *arena = ox_arena_create(m->out.ctx);
  m->mask = SIZE_MAX >> __builtin_clzll(tokens);
  m->registers = OX_NEW(arena, Register, m->mask + 1);
  for (int round = 0; round < 2; round++) {
    for (size_t k = m->body.count; k--;)
      learn_from_operands(m, &m->body.items[k]);
    for (size_t k = 0; k <= m->mask && round; k++)
      m->registers[k].additions = 0;
    for (size_t k = 0; k < m->body.count; k++)
      learn_from_result(m, &m->body.items[k]);
  }
  for (const Instruction *i = m->body.items; i < m->body.items + m->body.count; i++) {
    if (i->rule && i->operands[1].size && (!i->rule->applies || i->rule->applies(m, i)))
      (i->rule->replacement ? replace : retype_floats)(m, i);
    note_floats(m, i);
  }
  ox_arena_destroy(arena);
}

// ---- Outside functions ----

// See declare_ahead() in globals.c. The declaration must have the very type of the definition, so
// it is written anew from that, at the place of the first such declaration.
static void declare_definitions(Mender *m, OxSpan text) {
  for (OxPtxStatement s; ox_ptx_next(&text, &s);) {
    OxSpan name = s.kind == OX_PTX_VARIABLE ? ox_ptx_declared_name(&s) : (OxSpan){0};
    if (!ox_span_ends(name, OX_DEFINITION_SUFFIX))
      continue;
    const char *equals = memchr(name.data, '=', (size_t)(ox_span_end(s.rest) - name.data));
    ox_buffer_format(
        &m->out, ".extern %.*s%.*s;\n",
        OX_SPAN(ox_span_between(s.name.data, ox_span_end(name) - strlen(OX_DEFINITION_SUFFIX))),
        OX_SPAN(ox_span_between(ox_span_end(name), equals ? equals : ox_span_end(s.rest))));
  }
}

static void name_definitions(Mender *m, OxSpan all) {
  OxMap *defined = ox_map_create(m->arena);
  OxContext *ctx = m->out.ctx;
  OxPtxStatement s;
  for (int round = 0; round < 2; round++)
    for (OxSpan text = all; ox_ptx_next(&text, &s);) {
      OxSpan name = s.kind == OX_PTX_VARIABLE ? ox_ptx_declared_name(&s) : (OxSpan){0};
      bool is_definition = ox_span_ends(name, OX_DEFINITION_SUFFIX);
      name.size -= is_definition ? strlen(OX_DEFINITION_SUFFIX) : 0;
      if (is_definition && !round) {
        ox_map_set(defined, ox_bytes_attr(ctx, name.data, name.size), m);
      } else if (is_definition) {
        drop(m, (OxSpan){ox_span_end(name), strlen(OX_DEFINITION_SUFFIX)});
      } else if (round && name.size &&
                 ox_map_get(defined, ox_bytes_attr(ctx, name.data, name.size))) {
        bool is_first = m->done == all.data;
        drop(m, s.text);
        if (is_first)
          declare_definitions(m, all);
      }
    }
}

// Most functions need no closer look. The direct back end cuts a float before it stores a part of
// it, and writes a constant into the instruction that uses it.
static bool may_apply(const Mender *m, const Rule *rule, const OxPtxStatement *s, bool is_inline) {
  if (ox_span_starts(s->name, "mov"))
    return *s->rest.data == '{';
  if (rule->applies == is_in_rotation)
    return memmem(s->rest.data, s->rest.size, "hs,", 3);
  bool is_direct = m->writer == OX_FOR_DIRECT && !is_inline;
  if (rule->applies == cuts_float)
    return !is_direct && last_width(s->name) < 64;
  return !is_direct || !ox_span_starts(s->name, "xor") || ox_span_ends(s->rest, "-1");
}

static void mend_functions(Mender *m, OxSpan text) {
  bool is_inline = false;
  size_t depth = 0;
  OxPtxStatement s;
  for (const char *gap = text.data; ox_ptx_next(&text, &s); gap = text.data) {
    const char *note = memmem(gap, (size_t)(s.text.data - gap), " inline asm", 11);
    for (; note; note = memmem(note + 1, (size_t)(s.text.data - note - 1), " inline asm", 11))
      is_inline = note[-1] == 'n'; // "begin", not "end"
    depth += s.kind == OX_PTX_OPEN;
    if (s.kind == OX_PTX_INSTRUCTION && depth && s.is_closed) {
      // Text that has been mended before stays, as a second scope would hide these registers.
      const Rule *rule = rule_for(m, s.name);
      rule = rule && s.rest.size && may_apply(m, rule, &s, is_inline) &&
                     !memmem(s.rest.data, s.rest.size, "%ox_", 4)
                 ? rule
                 : NULL;
      OX_PUSH(m->arena, m->body, (Instruction){s, rule, is_inline});
      m->has_rules |= rule != NULL;
    } else if (s.kind == OX_PTX_CLOSE && depth && !--depth) {
      if (m->has_rules)
        mend_body(m);
      m->body.count = 0;
      m->has_rules = false;
    }
  }
}

// Runs a step that copies the text with its changes, and keeps the copy if there were any.
static void rewrite(Mender *m, OxBuffer *ptx, void (*step)(Mender *m, OxSpan text)) {
  m->done = ptx->data;
  m->out.size = 0;
  step(m, ox_buffer_span(ptx));
  if (m->done == ptx->data)
    return;
  ox_put_span(&m->out, ox_span_between(m->done, ptx->data + ptx->size));
  OxBuffer old = *ptx;
  *ptx = m->out;
  m->out = old;
  memset(m->seen, 0, sizeof m->seen);
}

void ox_mend_ptx(OxBuffer *ptx, unsigned writer) {
  uint64_t marks[OX_COUNT(rules)];
  for (size_t i = 0; i < OX_COUNT(rules); i++)
    marks[i] = ox_word_marks(rules[i].opcodes);
  Mender m = {ox_arena_create(ptx->ctx), {ptx->ctx}, .writer = writer, .marks = marks};
  if (strstr(ox_buffer_string(ptx), OX_DEFINITION_SUFFIX))
    rewrite(&m, ptx, name_definitions);
  rewrite(&m, ptx, mend_functions);
  ox_buffer_string(ptx);
  ox_buffer_free(&m.out);
  ox_arena_destroy(m.arena);
}
