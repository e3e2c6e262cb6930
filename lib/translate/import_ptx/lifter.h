// What the parts of the PTX importer share. The steps, in order:
//
//   module.c     declares the module's functions and, with variables.c, its variables
//   body.c       goes through a function's statements; inline.c has it do so for inline PTX
//   names.c      keeps the scopes, and each register's value
//   operands.c   reads and writes operands; constants.c works out numbers
//   control.c, memory.c, device.c and matrices.c   lift the instructions that do not just compute
//   pointers.c   turns arithmetic on addresses back into arithmetic on pointers
//
// An instruction is lifted only if each of its modifiers and operands has been taken, so none can
// be overlooked. A failure jumps to `failure`, and must not happen while an op is half built.
#ifndef OX_TRANSLATE_IMPORT_PTX_LIFTER_H
#define OX_TRANSLATE_IMPORT_PTX_LIFTER_H

#include "dialects/llvm/make.h"
#include "ptx/ptx.h"
#include "translate/import_ptx/import_ptx.h"

#include <setjmp.h>

/// PTX's parameter space, which has no number among LLVM's address spaces here.
enum { PARAM_SPACE = 8 };
enum { MOST_MODIFIERS = 24, MOST_OPERANDS = 12, MOST_ITEMS = 256, MOST_BYTES_LOG = 40 };

typedef struct Name Name;

/// Between two labels a register's value is simply known. It goes through `slot` to get past one.
typedef struct Register {
  const Name *name;
  OxValue *slot, *value;
  size_t stretch; ///< the one in which `value` holds
  bool is_dirty;  ///< `slot` does not have it yet
} Register;

typedef enum Meaning { REGISTER, STORED, SYMBOL, LABEL, UNSUPPORTED } Meaning;

struct Name {
  Meaning meaning;
  OxAttr *key;
  Name *shadowed;
  size_t order; ///< its place in Lifter.declared
  bool is_closed, is_param, is_input;
  OxType *type;              ///< of a register, or of all of a variable in memory
  uint64_t lanes;            ///< of a register
  uint64_t range;            ///< N in `%r<N>`, else 0
  OxMap *registers;          ///< from 1 more than the index in that range to the lanes
  OxValue *address;          ///< of STORED
  uint64_t element;          ///< the bytes of one of a variable's elements
  uint64_t align;            ///< of STORED
  OxOp *op;                  ///< a SYMBOL's function or global
  OxBlock *block;            ///< where a LABEL leads
  OxPtxStatement *directive; ///< or else the list of targets or the prototype that it names
};

typedef struct Instruction {
  OxSpan opcode, name;
  OxSpan modifiers[MOST_MODIFIERS], operands[MOST_OPERANDS];
  size_t modifier_count, operand_count, next;
  uint32_t taken; ///< a bit for each modifier
} Instruction;

typedef struct Write {
  Register *to;
  OxValue *before;
} Write;

typedef OX_VEC(Name *) Names;

typedef struct Lifter {
  OxContext *ctx;
  OxArena *arena;
  OxArena *scratch; ///< for what lasts as long as one function
  OxBuilder *b;
  OxBuffer spelling;
  OxOp *module;
  OxSymbolTable *symbols;
  OxLlvmLayout *layout;
  OxMap *opcodes;

  OxSpan text;
  OxLoc origin;     ///< of `text`
  OxLoc source;     ///< from the last `.loc`, or of the inline PTX
  OxMap *files;     ///< from the number of a `.file`, as an attribute, to its name
  OxMap *positions; ///< from a place in the source to the calls that last led there
  bool is_inline, defers;

  jmp_buf *failure;
  const char *message; ///< NULL if the failure has been reported
  OxSpan culprit;
  bool is_unsupported;

  OxMap *names, *ranges;
  Names declared;
  OX_VEC(size_t) scopes; ///< for each that is open, how many names came before it

  OxOp *function;
  OxOp *prologue;   ///< slots and addresses go before this op
  OxBlock *end;     ///< new blocks go before this one, if it is not NULL
  OxMap *addresses; ///< of the module's symbols
  Names results;
  Name *carry;
  size_t stretch;
  OX_VEC(Register *) dirty;
  bool has_slots;

  Instruction in;
  OxValue *guard; ///< a write takes effect only if this holds
  OxOp *fork;     ///< or else the branch that skips the instruction
  OX_VEC(Write) writes;
} Lifter;

// ---- module.c ----

/// Fails, because the text at `culprit` is not valid.
_Noreturn void ox_lift_fail(Lifter *l, OxSpan culprit, const char *format, ...) OX_PRINTF(3);
/// Fails, because `what` is valid but not supported.
_Noreturn void ox_lift_refuse(Lifter *l, OxSpan culprit, const char *what);
/// A piece of the text in quotes, shortened if it is long.
const char *ox_lift_quote(Lifter *l, OxSpan text);
/// Fails unless only blanks and comments are left.
void ox_lift_end_of(Lifter *l, OxSpan rest);
/// Gives a zeroed lifter, with `ctx` set, what it needs to work in `module`; and frees that.
void ox_lift_open(Lifter *l, OxOp *module);
void ox_lift_close(Lifter *l);
/// Starts on the body of a function, with a scope of its own.
void ox_lift_enter(Lifter *l, OxOp *function);
/// Drops its unreachable blocks, and runs these passes on it unless they are NULL.
bool ox_lift_tidy(Lifter *l, const char *passes);

static inline OxLoc ox_lift_loc(const Lifter *l, OxSpan piece) {
  return l->is_inline ? l->source : ox_loc_advance(l->origin, (size_t)(piece.data - l->text.data));
}

static inline OxAttr *ox_lift_key(const Lifter *l, OxSpan text) {
  return ox_bytes_attr(l->ctx, text.data, text.size);
}

// ---- variables.c ----

/// Takes off a declaration, and checks it. False at the end of the list.
bool ox_lift_next_variable(Lifter *l, OxSpan *list, OxPtxVariable *variable);
/// The type in which a parameter or a result is passed: for an array, that of its bytes.
OxType *ox_lift_passed_type(Lifter *l, const OxPtxVariable *variable);
/// Declares a register, a parameter or a local variable. `given` is an argument, or NULL.
Name *ox_lift_local(Lifter *l, const OxPtxVariable *variable, OxValue *given);
/// Declares the variables of a statement. At the top of a module, initialisers are left out.
void ox_lift_variables(Lifter *l, const OxPtxStatement *statement);
/// Adds those, once all the names that they may use are known.
void ox_lift_initialisers(Lifter *l, const OxPtxStatement *statement);
/// A pointer to the shared memory that `%reserved_smem_offset_1` names.
OxValue *ox_lift_reserved_memory(Lifter *l);
/// The linkage that a statement states.
OxAttr *ox_lift_linkage(Lifter *l, const OxPtxStatement *statement);
/// Declares a function or a global, whose earlier declaration it may replace.
void ox_lift_symbol(Lifter *l, OxSpan name, OxOp *op, bool defines);

// ---- names.c ----

void ox_lift_open_scope(Lifter *l);
void ox_lift_close_scope(Lifter *l);
/// Adds a name to the innermost scope.
Name *ox_lift_declare(Lifter *l, OxSpan text, Name name);
/// What a name stands for, or NULL. If it is a register, `*lanes` gets its first lane.
Name *ox_lift_find(Lifter *l, OxSpan text, Register **lanes);
/// The first lane of one register of a name.
Register *ox_lift_register(Lifter *l, Name *name, uint64_t index);
OxValue *ox_lift_read(Lifter *l, Register *from);
/// The value has the register's width.
void ox_lift_write(Lifter *l, Register *to, OxValue *value);
/// Stores the registers that have changed, as must be done before a branch or a label.
void ox_lift_flush(Lifter *l);
/// A new block, after all others of the text.
OxBlock *ox_lift_block(Lifter *l);
/// Goes on in a block that knows no register's value.
void ox_lift_resume(Lifter *l, OxBlock *block);
/// Room for a value, which lasts as long as the function runs.
OxValue *ox_lift_slot(Lifter *l, OxType *type, uint64_t align);
/// A pointer to a variable or a function, in its own space.
OxValue *ox_lift_pointer_to(Lifter *l, OxSpan text, Name *name);
/// ox_make_as(), which undoes a cast in place of adding its opposite.
OxValue *ox_lift_as(Lifter *l, OxValue *value, OxType *type);

// ---- constants.c ----

/// The bits of a constant expression as a number of this type.
uint64_t ox_lift_constant(Lifter *l, OxSpan text, const OxType *type);

static inline int64_t ox_lift_integer(Lifter *l, OxSpan text) {
  return (int64_t)ox_lift_constant(l, text, ox_iN(l->b, 64));
}

/// Whether a token is a name, and no number.
bool ox_lift_is_name(OxSpan token);

// ---- operands.c ----

typedef struct Type {
  OxType *type;
  OxSpan word; ///< such as "f16x2"
  bool is_signed;
} Type;

typedef OX_VEC(OxSpan) Spans;

/// Takes the modifier, if the instruction has it.
bool ox_lift_has(Lifter *l, const char *modifier);
/// Takes the first modifier that is left and is in a list of words, and gives its place there; or
/// -1.
int ox_lift_pick(Lifter *l, const char *list);
/// Takes the state space, or gives OX_GENERIC.
unsigned ox_lift_space(Lifter *l);
/// Takes the next type.
Type ox_lift_type(Lifter *l);
/// Takes `.v2`, `.v4` or `.v8` and gives its number; else 1.
size_t ox_lift_lanes(Lifter *l);
/// Refuses the instruction as a whole.
_Noreturn void ox_lift_unsupported(Lifter *l);
/// Fails if a modifier or an operand is left.
void ox_lift_done(Lifter *l);
/// Takes the next operand.
OxSpan ox_lift_next(Lifter *l);

static inline size_t ox_lift_left(const Lifter *l) { return l->in.operand_count - l->in.next; }

/// Cuts `*text` at a `|`, and gives what follows; `data` is NULL if there is none.
OxSpan ox_lift_second(OxSpan *text);
/// The items of `{a, b}`, or the lanes of a vector register, or else the operand alone. Unless
/// `count` is 0 there must be that many.
Spans ox_lift_items(Lifter *l, OxSpan text, size_t count);
/// The register that an operand names, or NULL.
Register *ox_lift_named_register(Lifter *l, OxSpan text);
/// The value of an operand. A register that is wider is cut.
OxValue *ox_lift_source(Lifter *l, OxSpan text, OxType *type);
/// The values of an operand's items, as a vector or a struct; or its value as any other type.
OxValue *ox_lift_whole(Lifter *l, OxSpan text, OxType *type);
/// Writes a register, or nothing for `_`. A register that is wider gets the value extended.
void ox_lift_assign(Lifter *l, OxSpan text, OxValue *value, bool is_signed);
/// Writes each member of a vector or a struct to one of an operand's items.
void ox_lift_spread(Lifter *l, OxSpan text, OxValue *whole, bool is_signed);
/// The pointer for an address in a space, without its brackets.
OxValue *ox_lift_pointer(Lifter *l, OxSpan text, unsigned space);
/// What is inside the brackets of an operand.
OxSpan ox_lift_inside(Lifter *l, OxSpan text, const char *open);
/// Takes the next operand, which is an address in brackets.
OxValue *ox_lift_address(Lifter *l, unsigned space);

static inline OxValue *ox_lift_next_int(Lifter *l, unsigned width) {
  return ox_lift_source(l, ox_lift_next(l), ox_iN(l->b, width));
}

// ---- Instructions ----

/// How an instruction behaves under a guard.
typedef enum Effect {
  ACTS,     ///< it is branched around
  COMPUTES, ///< it runs anyway, and its results are selected
  LEAVES,   ///< it ends its block
  BRANCHES, ///< it looks at `guard` itself
} Effect;

typedef struct Form Form;

/// A kind of instruction. device.c explains the strings.
struct Form {
  const char *words;
  void (*lift)(Lifter *l, const Form *form);
  Effect effect;
  const char *op, *operands, *attributes;
};

/// Each ends with a zeroed row.
extern const Form ox_lift_control_forms[], ox_lift_memory_forms[], ox_lift_device_forms[],
    ox_lift_matrix_forms[];

/// Lifts statements at the builder's point, and leaves it where they end.
void ox_lift_body(Lifter *l, OxSpan text);
/// Returns from the function, with the values of its results.
void ox_lift_return(Lifter *l);
/// Loads only the lanes of a vector that are used. Compilers widen loads over memory that the
/// program neither reads nor wrote, and the checker must not blame it for that.
void ox_lift_narrow_loads(Lifter *l);
/// Gives pointers that are made from integers a root, where the function shows one.
void ox_lift_recover_pointers(Lifter *l);

// ---- drafts.c: an `nvvm` op whose operands and attributes come by name, in any order ----

typedef struct Part {
  OxSpan name;
  OxValue **values;
  size_t count;
  OxAttr *attr;
} Part;

typedef struct Draft {
  Lifter *l;
  const OxOpDef *def;
  OX_VEC(Part) parts;
} Draft;

/// `name` lacks "nvvm.". An op that does not exist makes the instruction unsupported.
Draft ox_draft(Lifter *l, const char *name);
void ox_draft_operand(Draft *d, const char *name, OxValue *value);
/// Adds each item of an operand to a group.
void ox_draft_items(Draft *d, const char *name, OxSpan text, OxType *type);
/// Sets an attribute that is a number or a flag.
void ox_draft_number(Draft *d, const char *name, int64_t value);
/// Sets an attribute that is an enumeration. False if it has no such keyword.
bool ox_draft_keyword(Draft *d, const char *name, OxSpan keyword);
/// Sets one from the first modifier that is left and is among its keywords, if there is any.
void ox_draft_modifier(Draft *d, const char *name);
void ox_draft_set(Draft *d, const char *name, OxAttr *attr);
/// Builds the op and checks it. `result` may be NULL.
OxValue *ox_draft_build(Draft *d, OxType *result);

#endif
