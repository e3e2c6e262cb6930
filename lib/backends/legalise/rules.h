// What the rules of the legalise step are written with. To work around a new fault, add an OxFault
// to one of this folder's files and to the list in legalise.c, and a case to
// test/gpu/cases/faults/.
#ifndef OX_BACKENDS_LEGALISE_RULES_H
#define OX_BACKENDS_LEGALISE_RULES_H

#include "backends/legalise/legalise.h"

typedef struct OxLegaliser {
  OxContext *ctx;
  OxArena *arena;
  OxBuilder *b; ///< it stands before the op at hand
  OxOp *module;
  OxTarget target;
  OxLlvmLayout *layout; ///< the target's
  OxSymbolTable *symbols;
  OxMap *memo;     ///< for the rules' own notes, by op or by type
  OxMap *carriers; ///< see calls.c
  bool again;      ///< a rule has built ops elsewhere in the function, so it needs another walk
  bool failed;
} OxLegaliser;

enum { OX_MOST_ARGUMENTS = 7 };

/// An instruction, or an intrinsic in any of the three ways to call one.
typedef struct OxOperation {
  OxOp *op;
  const char *name; ///< "fadd", or "sadd.sat" for a call of `llvm.sadd.sat.i16`
  OxType *result;   ///< NULL for none
  OxValue *args[OX_MOST_ARGUMENTS];
  size_t count;
} OxOperation;

/// Sets of types. A vector counts as its lanes do.
enum {
  I1 = 1 << 0,
  I8 = 1 << 1,
  I16 = 1 << 2,
  I32 = 1 << 3,
  I64 = 1 << 4,
  I128 = 1 << 5,
  SHORT_ODD = 1 << 6, ///< other integers of up to 24 bits
  LONG_ODD = 1 << 7,  ///< of up to 64
  HUGE_ODD = 1 << 8,  ///< of more
  F16 = 1 << 9,
  BF16 = 1 << 10,
  F32 = 1 << 11,
  F64 = 1 << 12,
  OTHER = 1 << 13,
  ODD = I1 | SHORT_ODD | LONG_ODD | HUGE_ODD,
  WIDE = I128 | HUGE_ODD,
  WORDS = I8 | I16 | I32 | I64,
  HALVES = F16 | BF16,
  REALS = HALVES | F32 | F64,
};

/// What to do with the operations that have one of these names and types. The first rule that takes
/// an operation decides, and what it builds meets the rules in turn.
typedef struct OxRule {
  const char *names;   ///< with spaces between them; "*" is any intrinsic
  unsigned from, to;   ///< the types of the first argument and of the result; 0 is any
  const char *formula; ///< for ox_formula(); or else
  /// Replaces or erases the op and returns true, or returns false to leave it to later rules.
  bool (*rewrite)(OxLegaliser *l, const OxOperation *o);
} OxRule;

/// A rule with neither a formula nor a function leaves the operation as it is.
#define KEEP NULL

typedef struct OxFault {
  const char *name;
  unsigned readers; ///< who has it
  const OxRule *rules;
  size_t rule_count;
  void (*first)(OxLegaliser *l); ///< changes the module before any rule runs
  void (*last)(OxLegaliser *l);  ///< or after all have
} OxFault;

#define RULES(...)                                                                                 \
  .rules = (const OxRule[]){__VA_ARGS__},                                                          \
  .rule_count = sizeof((const OxRule[]){__VA_ARGS__}) / sizeof(OxRule)

/// Two rules that write funnel shifts of these types as plain shifts.
#define FUNNELS(types)                                                                             \
  {"fshl", types, 0, FUNNEL("by", "rest", "a")}, { "fshr", types, 0, FUNNEL("rest", "by", "b") }
#define FUNNEL(left, right, whole)                                                                 \
  "by = urem(c, W); rest = sub(W, by);"                                                            \
  "select(eq(by, 0), " whole ", or(shl(a, " left "), lshr(b, " right ")))"

/// `minimum` or `maximum`, from "minnum" and "or", or from "maxnum" and "and".
#define NAN_WINS(op, combine)                                                                      \
  "zero = as:T(" combine "(as:I(a), as:I(b)));"                                                    \
  "select(uno(a, b), fadd(a, b), select(oeq(a, b), zero, " op "(a, b)))"

/// Reports an error at the op. Returns true, as the op is done with.
bool ox_give_up(OxLegaliser *l, const OxOp *op, const char *format, ...) OX_PRINTF(3);
/// Replaces the operation by a value, or erases it if it has no result. Returns true.
bool ox_becomes(OxLegaliser *l, const OxOperation *o, OxValue *value);
/// Rules: leave it out; do it lane by lane, if it is on vectors; do it in f32; reduce a vector lane
/// by lane.
bool ox_drop(OxLegaliser *l, const OxOperation *o);
bool ox_by_lanes(OxLegaliser *l, const OxOperation *o);
bool ox_in_f32(OxLegaliser *l, const OxOperation *o);
bool ox_reduce_in_order(OxLegaliser *l, const OxOperation *o);

/// The address of a load, a store or an atomic op, with its alignment made explicit.
OxPlace ox_place_of_access(OxLlvmLayout *layout, const OxOp *op);
/// Whether all bytes of the type belong to numbers and pointers that every reader has.
bool ox_is_dense(OxLegaliser *l, OxType *type);
/// Whether it is a vector of integers that are not 1, 2, 4, 8 or 16 bytes wide.
bool ox_has_odd_lanes(const OxType *type);
/// Gives in bytes every address, local and global whose type holds such a vector.
void ox_spell_out_odd_lanes(OxLegaliser *l);
/// Makes a global a row of bytes and pointers, with the contents that it has in `layout`.
void ox_flatten_global(OxLegaliser *l, OxOp *global, OxLlvmLayout *layout);
/// Gives a by-value parameter of a function or a call another type, and an explicit alignment.
void ox_retype_by_value(OxOp *op, size_t index, OxType *type, uint64_t alignment);

/// What global definitions are called while a declaration holds their name. See globals.c.
#define OX_DEFINITION_SUFFIX "$ox$definition"

#endif
