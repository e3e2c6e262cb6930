// What a row of the nvvm op table says beyond the core's fields: which variants are valid, which
// targets have them, and the PTX or intrinsic that each becomes.
//
// A *condition* is a list of tests, separated by spaces, that must all hold:
//
//   name        the attribute is set and not false, or the operand or result is there
//   !name       the opposite
//   name=a|b    its text is one of these; `1..5` is a range. `name!=a|b` is the opposite
//   name%8      its value is no multiple of 8
//
// The text of an attribute is its keyword, number, type or shape (m16n8k16); that of an operand or
// result is its type (i32, p3, v2f16, {i32,i1}). `#name` is the number of operands in a group or of
// elements in a vector or struct, and `*name` the value of a constant operand.
//
// A *template* is text with holes:
//
//   <name>  <name:a=b,c=d>     the text of `name`, with each `a` replaced by `b` and `c` by `d`
//   <condition?yes~no>         one of two templates; `~no` may be left out
//   $name                      the registers of an operand or result, with commas
//   $name.1  $name.1+4         one of them, or four from that one on
//   $&name                     the same, but a generic pointer is first cast to shared memory
#ifndef OX_NVVM_ROWS_H
#define OX_NVVM_ROWS_H

#include "dialects/llvm/make.h"
#include "dialects/nvvm.h"
#include "ptx/ptx.h"

extern const OxDialectDef ox_nvvm_dialect;

// ---- Targets ----

/// What a call of the intrinsic `name` needs.
Need ox_nvvm_intrinsic_need(const char *name);

// ---- Rows ----

/// A mistake: if the condition holds, the template is reported. A rule about constant operands is
/// checked at conversion, since the optimiser may still have to find them.
typedef struct Rule {
  const char *when, *message;
} Rule;

typedef enum CallUse { FOR_LLVM = 1, FOR_LIBNVVM = 2, FOR_BOTH = 3, ONLY_RAISED = 0 } CallUse;

/// An intrinsic that equals the op `when` a condition holds. It serves in place of the PTX where
/// LLVM optimises it better, and calls of it are raised to the op. If it is only raised, its `args`
/// may also have these:
///
///   name*2   two shares of the arguments that are left over
///   name*r   as many as the result has fields
///   ?name    a flag that says whether the earlier argument `name` counts
///   &name    the first operand, which may be a generic pointer where the op takes a shared one
typedef struct Call {
  CallUse use;
  const char *name; ///< a template for what follows "llvm.nvvm."
  const char *args; ///< operands or attributes by name, or i32 constants; NULL: all operands
  const char *when;
  bool has_flags; ///< it takes and gives i1 where the op has i32
} Call;

typedef struct Text {
  char chars[48];
} Text;

/// An op's part in a computation whose registers are in flight for a while.
typedef enum Role { NO_ROLE, FENCE, ASYNCHRONOUS, WAIT } Role;

typedef struct Row {
  const char *ptx; ///< a template
  const Need *needs;
  Need (*need)(OxOp *op); ///< for what `needs` cannot say
  const Rule *rules;
  const Call *calls;
  const char *tied; ///< the operand whose registers are also the result's
  Role role;
  /// Gives the text of a name that is no attribute or operand, or hides one; false if it has none.
  bool (*derive)(OxOp *op, const char *name, Text *text);
  /// Checks what rules cannot say, once they hold.
  bool (*check)(OxOp *op);
  /// The values that the result can have, where its function limits them: `*least` to `*most`.
  bool (*bounds)(OxOp *op, int64_t *least, int64_t *most);
  /// Converts the op in place of `ptx`, and erases it.
  bool (*convert)(OxBuilder *b, OxOp *op, OxArena *arena);
} Row;

bool ox_nvvm_verify_row(OxOp *op, const OxSymbolTable *symbols);

/// Ends a row of the op table. The arguments are the fields of a Row.
#define PTX(...)                                                                                   \
  .code = 1, .verify = ox_nvvm_verify_row, .data = &(const Row) { __VA_ARGS__ }
#define NEEDS(...) .needs = ((const Need[]){__VA_ARGS__, {0}})
#define RULES(...) .rules = ((const Rule[]){__VA_ARGS__, {0}})
/// A rule: where the condition holds, `name` is among the `|`-separated values.
#define ONLY(when, name, values)                                                                   \
  { when " " name "!=" values, "with " when ", '" name "' must be " values ", not <" name ">" }
/// The same for every variant.
#define ALWAYS(name, values)                                                                       \
  { name " " name "!=" values, "'" name "' must be " values ", not <" name ">" }
#define CALLS(...) .calls = ((const Call[]){__VA_ARGS__, {0}})

/// Effects. An op that is not OX_PURE is never removed, merged or moved.
enum {
  VOLATILE = OX_SIDE_EFFECT,                                    ///< touches no memory
  MEMORY = OX_SIDE_EFFECT | OX_READS_MEMORY | OX_WRITES_MEMORY, ///< accesses or orders memory
  COLLECTIVE = VOLATILE | OX_CONVERGENT, ///< threads do it together, in registers
  SYNC = MEMORY | OX_CONVERGENT,         ///< threads do it together, and it involves memory
};

/// Guards an instruction by the optional operand `predicate`.
#define IF_PREDICATE "<predicate?@$predicate >"
/// An operand, as a number if it is constant.
#define IMMEDIATE(name) "<*" name "?<*" name ">~$" name ">"

#define GENERIC "!llvm.ptr"
#define GLOBAL "!llvm.ptr<1>"
#define SHARED "!llvm.ptr<3>"
#define TENSOR "!llvm.ptr<6>"
#define CLUSTER "!llvm.ptr<7>"

/// One file's share of the dialect.
typedef struct Family {
  const OxOpDef *ops;
  size_t op_count;
  const OxEnumDef *enums;
  size_t enum_count;
  const OxDirectiveDef *directives;
  size_t directive_count;
} Family;
#define FAMILY(name, ops, enums)                                                                   \
  const Family ox_nvvm_##name = {ops, OX_COUNT(ops), enums, OX_COUNT(enums)}

// ---- Conditions and templates ----

/// The operands or results that one name stands for.
typedef struct Group {
  bool is_result;
  size_t first, count;
} Group;

/// Finds the operands or results with this name.
bool ox_nvvm_group(OxOp *op, const char *name, Group *group);
/// One value of a group.
OxValue *ox_nvvm_group_value(OxOp *op, Group group, size_t index);
/// The text of a name; empty if the op lacks it.
Text ox_nvvm_text(OxOp *op, const char *name);
/// The text of a type.
Text ox_nvvm_type_text(OxType *type);
/// Whether a condition holds. NULL does.
bool ox_nvvm_holds(OxOp *op, const char *condition);
/// Appends a template with its `<...>` holes filled. It reports an operand that is not constant.
bool ox_nvvm_expand(OxBuffer *out, OxOp *op, const char *template);
/// The first of the op's rules about constant operands, or of the others, that it breaks; or NULL.
const Rule *ox_nvvm_broken_rule(OxOp *op, bool constants);
/// Checks the op's rules: those about constant operands, or the others.
bool ox_nvvm_check_rules(OxOp *op, bool constants);

// ---- Types and inline PTX ----

/// A pointer type's address space, or -1.
int ox_nvvm_address_space(OxType *type);
/// The number of fields of a struct or an array; 0 for other types.
size_t ox_nvvm_field_count(OxType *type);
/// One of those, or a vector's element.
OxType *ox_nvvm_field(OxType *type, size_t index);
/// Whether the type goes into one PTX register.
bool ox_nvvm_fits_register(OxType *type);

/// An `llvm.inline_asm` in the making. Add its outputs first, then its inputs.
typedef struct Asm {
  OxBuilder *b;
  OxArena *arena;
  bool writes_early; ///< the text may write an output before it has read all inputs
  OX_VEC(OxType *) outputs;
  OX_VEC(OxValue *) inputs;
  OX_VEC(OxType *) registers; ///< the type that each numbered register stands for
  OX_VEC(size_t) ties;        ///< for each input, one more than the output that it shares, or 0
} Asm;

/// The numbered registers that hold a value.
typedef struct Registers {
  size_t first, count;
} Registers;

/// Adds the registers for a result of this type.
Registers ox_nvvm_asm_output(Asm *a, OxType *type);
/// Adds the registers for a value. With `tied` they are those of that output.
Registers ox_nvvm_asm_input(Asm *a, OxValue *value, const Registers *tied);
/// Appends the name of a register.
void ox_nvvm_asm_put(const Asm *a, OxBuffer *text, size_t index);
/// Builds the op from `text`, and gives in `results` one value for each of the outputs' `types`.
bool ox_nvvm_asm_finish(Asm *a, OxBuffer *text, uint64_t effects, OxType *const *types,
                        size_t count, OxValue **results);

/// Appends the name of each register of a value, with commas.
void ox_nvvm_asm_put_all(const Asm *a, OxBuffer *text, Registers registers);

// ---- Conversion ----

/// Raises a call of `llvm.nvvm.NAME` if it is one of libNVVM's with an argument for the mode.
bool ox_nvvm_raise_moded(OxBuilder *b, OxOp *call, const char *name);
/// The pass `convert-nvvm-to-llvm`.
extern const OxPassDef ox_nvvm_convert_pass;
/// The pass `nvvm-return-updates`.
extern const OxPassDef ox_nvvm_updates_pass, ox_nvvm_prefetch_pass, ox_nvvm_sweeps_pass,
    ox_nvvm_shared_indices_pass, ox_nvvm_atomics_pass;
/// If `op` is inline PTX that updates operands in place, replaces it by one that returns their new
/// values, which later uses then take. Returns the op that stands there now. `trees` is a cache.
OxOp *ox_nvvm_return_updates(OxBuilder *b, OxOp *op, OxArena *arena, OxMap *trees);

typedef OX_VEC(OxOp *) OpList;
/// ox_nvvm_check_arch() under ox_protect(), which also lists the `nvvm` ops.
unsigned ox_nvvm_check_and_list(OxOp *root, const OxArch *arch, OxArena *arena, OpList *ops);
/// Ties the values that asynchronous ops take and give to their fences and waits.
void ox_nvvm_pin_registers(OxBuilder *b, OxArena *arena, const OpList *ops);
/// Whether a cast goes from or to `!llvm.ptr<7>`.
bool ox_nvvm_casts_cluster_space(OxOp *op);
/// Makes accesses through `!llvm.ptr<7>` generic, and its casts inline PTX.
void ox_nvvm_avoid_cluster_space(OxBuilder *b, OxArena *arena, OxOp *root);

#endif
