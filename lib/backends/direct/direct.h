// The direct back end, which writes PTX from legalised `llvm` ops in one walk. ptxas allocates
// registers and schedules, so each value simply gets new registers. Read the files in this order:
//
//   compile.c    the steps: link libdevice, optimise, write
//   libdevice.c  maths functions, compiled once by another back end and kept
//   module.c     the header, variables and their initialisers
//   function.c   blocks and branches, and which file takes which op
//   parts.c      how a value is cut into registers, and writing one instruction
//   integers.c, floats.c, memory.c, calls.c, assembly.c   the ops
//   ties.c       when inline PTX may change its input in place
//
// What PTX has no instruction for is gone by now: see legalise/direct.c.
#ifndef OX_BACKENDS_DIRECT_H
#define OX_BACKENDS_DIRECT_H

#include "backends/job.h"

/// The kinds of register. Integers of up to 32 bits are all held in B32, which keeps ptxas's faulty
/// 16-bit arithmetic out of use. B16 is for halves, and B128 only for inline PTX.
typedef enum Class { NONE, PRED, B16, B32, B64, B128, CLASS_COUNT } Class;

/// A register or a constant. The bits of an integer above its width are always zero.
typedef struct Part {
  uint8_t cls;
  bool is_constant;
  uint32_t number; ///< of the register
  uint64_t bits;   ///< of the constant. Only address_of() gives a register that has some, to add.
} Part;

/// Where one part of a value lies in memory, counted in bits.
typedef struct Slot {
  uint64_t start;
  uint8_t bits, cls;
} Slot;

typedef struct Slots {
  const Slot *at;
  size_t count;
} Slots;

/// How the values of a type are held. An integer of more than 64 bits takes a B64 for each word.
typedef struct Shape {
  Slots held;    ///< what a value has. Lanes of 16 bits are held in pairs, as PTX takes them.
  Slots lanes;   ///< the same with each lane by itself
  Slots moved;   ///< what loads and stores move: also lanes of 8 bits in fours
  size_t *first; ///< of a struct, the index in `held` of each field
} Shape;

/// The address of an access. `name`, if set, stands in place of the register.
typedef struct Address {
  Part base;
  const char *name;
} Address;

typedef struct Held {
  Part one, *all;
  const OxBlock *judged_in; ///< these three are for ties.c
  bool is_sole, ends;
} Held;

/// The two B16 that a register was put together from, so that taking it apart again is free.
typedef struct Pair {
  Part halves[2];
} Pair;

typedef struct Emitter {
  OxJob *job;
  OxContext *ctx;
  OxArena *arena;
  OxLlvmLayout *layout;
  OxSymbolTable *symbols;
  OxMap *shapes, *files;
  OxBuffer *out;     ///< the module so far
  OxBuffer *body;    ///< the instructions of the function at hand
  OxBuffer *sources; ///< the `.file` lines
  unsigned file_count, version;
  bool failed;

  // The function at hand.
  OxOp *function, *op;
  OxArena *scratch;
  Held *values; ///< by ox_value_id()
  uint32_t registers[CLASS_COUNT], labels;
  bool flushes, *is_written; ///< the latter by a block's id
  OX_VEC(Pair) pairs; ///< by the number of a B32; shorter than those where there is nothing to say
  const OxDomTree *tree;
  const OxLiveness *liveness; ///< NULL if no operand is tied
} Emitter;

// ---- parts.c ----

#define NO_PART ((Part){0})

static inline Part ox_number(Class cls, uint64_t bits) {
  return (Part){(uint8_t)cls, true, 0, cls == B64 ? bits : (uint32_t)bits};
}

static inline Part ox_register(Emitter *e, Class cls) {
  return (Part){(uint8_t)cls, false, e->registers[cls]++};
}

static inline uint64_t ox_low_bits(unsigned count) {
  return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/// Reports an error at the op at hand. The function's other ops are then passed over.
void ox_lacks(Emitter *e, const char *format, ...) OX_PRINTF(2);
const Shape *ox_shape_of(Emitter *e, OxType *type);
/// The parts of a value, as its shape holds them, and the same lane by lane.
const Part *ox_parts_of(Emitter *e, const OxValue *value);
const Part *ox_lanes_of(Emitter *e, const OxValue *value);
/// A pointer as a register and a constant to add.
static inline Part ox_address_of(const Emitter *e, const OxValue *value) {
  return *e->values[ox_value_id(value)].all;
}
/// Room for the parts of a value, for the caller to fill.
Part *ox_define(Emitter *e, const OxValue *value);
/// Defines a value from parts that lie as `slots` says.
void ox_define_from(Emitter *e, const OxValue *value, Slots slots, const Part *parts);
/// Cuts the same bits another way. Those that `from` does not cover are zero.
void ox_regroup(Emitter *e, Slots from, const Part *parts, Slots to, Part *result);
/// The same bits in another class, cut or extended with zeros.
Part ox_reclass(Emitter *e, Part part, Class cls);
Part ox_in_register(Emitter *e, Part part);

/// Writes a line. In the text, `$` stands for the next of `parts`.
void ox_line(Emitter *e, const char *text, const Part *parts);
#define LINE(e, text, ...) ox_line(e, text, (const Part[]){__VA_ARGS__})
void ox_put_part(Emitter *e, Part part, bool is_float);
/// Writes an instruction with a new result of this class, and gives that. In the opcode, `#` is the
/// width of the first operand's class, and `~` is `.ftz` if the function flushes subnormals.
Part ox_instruction(Emitter *e, Class cls, const char *opcode, const Part *operands, size_t count);
#define MAKE(e, cls, opcode, ...)                                                                  \
  ox_instruction(e, cls, opcode, (const Part[]){__VA_ARGS__},                                      \
                 sizeof((const Part[]){__VA_ARGS__}) / sizeof(Part))
Part ox_choose(Emitter *e, Part condition, Part yes, Part no);

// ---- The ops. Each function takes the op at hand. ----

/// One lane of an operation. Each operand and the result has a part for each of its words.
typedef struct Lane {
  OxLlvmOp code;
  const char *opcode; ///< of an intrinsic
  int64_t predicate;
  OxType *from, *to; ///< of the first operand and of the result
  const Part *x[3];
  Part *result;
} Lane;

/// integers.c: arithmetic, comparisons and casts of integers and pointers.
void ox_emit_integer(Emitter *e, const Lane *lane);
/// Clears the bits above `bits`, or fills them with the sign.
Part ox_cut_to(Emitter *e, Part part, unsigned bits);
Part ox_spread_sign(Emitter *e, Part part, unsigned bits);
/// Whether two integers of this width are in the relation, as a predicate.
Part ox_compare(Emitter *e, int64_t predicate, unsigned width, const Part *a, const Part *b);

/// floats.c: the same where a float is involved.
void ox_emit_float(Emitter *e, const Lane *lane);
/// Does the op on pairs of halves if PTX has that, and says whether it has.
bool ox_emit_packed(Emitter *e, const char *opcode);

/// memory.c
void ox_emit_memory(Emitter *e, OxLlvmOp code);
/// `how` is the instruction without its type, such as "ld.global.nc".
void ox_load_parts(Emitter *e, const char *how, Address from, uint64_t align, Slots slots,
                   Part *result);
void ox_store_parts(Emitter *e, const char *how, Address to, uint64_t align, Slots slots,
                    const Part *parts);
/// Slots that cover this many bytes in the widest words.
Slots ox_words(Emitter *e, uint64_t bytes, uint64_t align);
/// Gives the casts of a generic pointer to this space the address that it was made from. Says
/// whether it has no other use.
bool ox_define_casts(Emitter *e, const OxValue *pointer, unsigned space, Part address);
/// Declares room on the stack, and gives its local address.
Part ox_frame_slot(Emitter *e, uint64_t bytes, uint64_t align);

/// calls.c. The head of a function, up to its body or its `;`, under the name of `symbol`.
void ox_put_head(Emitter *e, const OxOp *function, const OxOp *symbol);
void ox_receive_parameters(Emitter *e);
/// The address of the variable arguments of the function at hand.
Part ox_variable_arguments(Emitter *e);
void ox_emit_call(Emitter *e);
void ox_emit_return(Emitter *e);

/// assembly.c
void ox_emit_assembly(Emitter *e);

/// ties.c. The last notes whether the result of the op at hand has its registers to itself.
void ox_prepare_ties(Emitter *e);
/// Whether nothing needs the value's registers after the op at hand.
bool ox_is_spent(Emitter *e, const OxValue *value);
void ox_pass_on_registers(Emitter *e, OxLlvmOp code);

/// function.c: appends the definition to the module.
void ox_emit_function(Emitter *e, OxOp *function);

/// module.c
bool ox_emit_module(OxJob *job, OxBuffer *out);
/// ".global" and its kin, or "" for a generic address; NULL after an error.
const char *ox_space_name(Emitter *e, unsigned space);
/// `.visible ` or its kin, for a function or a global.
const char *ox_linkage_of(const OxOp *symbol);

/// libdevice.c: gives a body to each function of libdevice that the module declares.
bool ox_link_libdevice(OxJob *job);

#endif
