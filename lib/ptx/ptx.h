// What ox knows of PTX itself: architectures, versions, legal names, and the one reader of its
// text. Nothing here knows the IR.
#ifndef OX_PTX_PTX_H
#define OX_PTX_PTX_H

#include "support/util.h"
#include "target/arch.h"

// ---- arch.c ----

/// A set of architectures: bit i stands for ox_arch_at(i).
typedef uint32_t ArchSet;
enum {
  ARCH_COUNT = 22,
  SM80 = (1 << ARCH_COUNT) - 1, // SMnn is that architecture and all later ones
  SM86 = SM80 >> 1 << 1,
  SM89 = SM80 >> 4 << 4,
  SM90 = SM80 >> 5 << 5,
  SM100 = SM80 >> 7 << 7,
  SM90A = 1 << 6, // SMnnA is that one alone
  SM100A = 1 << 8,
  SM103A = 1 << 11,
  SM110A = 1 << 14,
  SM120A = 1 << 17,
  SM121A = 1 << 20,
  SM100F = 3 * SM100A | 3 * SM103A, // SMnnF is the family's `a` and `f` architectures
  SM103F = 3 * SM103A,
  SM110F = 3 * SM110A,
  SM120F = 3 * SM120A | 3 * SM121A,
  TCGEN05 = SM100F | SM110F,
  BLACKWELL = SM100F | SM110F | SM120F,
};

/// What an op needs, always or `when` a condition holds. `ptx` is a version times ten.
typedef struct Need {
  ArchSet archs;
  unsigned ptx;
  const char *when;
} Need;

/// The one-bit set of an architecture.
ArchSet ox_arch_bit(const OxArch *arch);
/// Appends "sm_90 or later" or "sm_100a, sm_100f or sm_103a".
void ox_put_archs(OxBuffer *out, ArchSet archs);

// ---- versions.c. A version is written times ten: 83 is PTX 8.3. ----

/// The version after `version`, or 0 if none is known. The one after 0 is the oldest in use.
unsigned ox_next_ptx_version(unsigned version);
/// The newest version that a driver reads. `release` is 12040 for CUDA 12.4.
unsigned ox_ptx_version_of_driver(unsigned release);
/// The `.version` of PTX text, or 0.
unsigned ox_ptx_version_of(OxSpan ptx);
/// Changes the `.version` of PTX text in place.
void ox_set_ptx_version(OxBuffer *ptx, unsigned version);
/// The version that the kernels' parameters and the instructions' names need, if it is above this.
unsigned ox_ptx_version_needed(const char *whole, unsigned needed);

// ---- names.c ----

bool ox_is_ptx_name(OxSpan name);
/// Appends a legal name for one that is not.
bool ox_escape_ptx_name(OxBuffer *out, OxSpan name);
/// Whether ptxas or the driver defines this function.
bool ox_ptx_provides(const char *name);

// ---- reader.c ----
//
// The reader cuts text into statements and tokens, which point into it. It allocates nothing, takes
// linear time, and accepts any bytes: judging what it finds is up to its callers.

typedef enum OxPtxKind {
  OX_PTX_DIRECTIVE, ///< any that is not one of the next two
  OX_PTX_VARIABLE,
  OX_PTX_FUNCTION, ///< a header; OX_PTX_OPEN follows it if it has a body
  OX_PTX_INSTRUCTION,
  OX_PTX_LABEL,
  OX_PTX_OPEN,
  OX_PTX_CLOSE,
} OxPtxKind;

typedef struct OxPtxStatement {
  OxPtxKind kind;
  OxSpan text;    ///< all of it, with its `;`
  OxSpan prefix;  ///< an instruction's guard, such as `@!%p1`, or a symbol's linkage; may be empty
  OxSpan name;    ///< the opcode with its modifiers, the label, the directive, or the state space
  OxSpan rest;    ///< what follows `name`, without the `;`
  bool is_closed; ///< it has the `;` that it needs, or needs none
} OxPtxStatement;

/// Takes the first statement off `*text`. False at the end.
bool ox_ptx_next(OxSpan *text, OxPtxStatement *statement);
/// Takes off the first token: a word, a directive, a number, a string or one other character. It is
/// empty at the end.
OxSpan ox_ptx_token(OxSpan *text);
/// Takes off the first token if it is this one.
bool ox_ptx_take(OxSpan *text, const char *token);
/// Takes off the text up to the next comma that is in no brackets, and that comma.
OxSpan ox_ptx_item(OxSpan *text);
/// Takes off a pair of brackets if `open` comes first, and gives what is inside; else `data` is
/// NULL.
OxSpan ox_ptx_brackets(OxSpan *text, const char *open);
/// The value of an integer token, in any of PTX's bases.
bool ox_ptx_integer(OxSpan token, uint64_t *value);
/// The bytes of a type such as ".f16x2", or 0 if it is none.
unsigned ox_ptx_type_bytes(OxSpan type);

/// The declaration of a variable or a parameter.
typedef struct OxPtxVariable {
  OxSpan space, type, name;
  OxSpan pointee_space; ///< after `.ptr`, if one is named
  bool is_pointer, is_array;
  uint64_t align;     ///< as stated, else that of the type
  uint64_t lanes;     ///< 1 unless it is `.v2` or longer
  uint64_t count;     ///< of an array's elements, 0 if it is left open; else 1
  uint64_t registers; ///< N in `%r<N>`, else 0
  OxSpan initializer; ///< what follows `=`; `data` is NULL if there is none
  OxSpan rest;        ///< what else follows the name, which valid text does not have
} OxPtxVariable;

/// Takes off one declaration and its comma. Start `*variable` as zero; in `.reg .b32 a, b` the
/// second call keeps what the first has read. False if no name follows.
bool ox_ptx_variable(OxSpan *text, OxPtxVariable *variable);

static inline uint64_t ox_ptx_variable_bytes(const OxPtxVariable *variable) {
  return ox_ptx_type_bytes(variable->type) * variable->lanes * variable->count;
}

/// The parts of an OX_PTX_FUNCTION. `results` and `params` are lists for ox_ptx_variable().
typedef struct OxPtxFunction {
  OxSpan name, results, params, directives;
  bool is_kernel, has_body;
} OxPtxFunction;

OxPtxFunction ox_ptx_function(const OxPtxStatement *statement);
/// Whether a function has a directive such as ".reqntid". `sizes`, if not NULL, gets its three
/// numbers, with 1 for those left out.
bool ox_ptx_directive(const OxPtxFunction *function, const char *name, uint32_t *sizes);
/// The name that a variable or a function declares; empty for other statements.
OxSpan ox_ptx_declared_name(const OxPtxStatement *statement);

#endif
