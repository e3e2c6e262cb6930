// The interfaces that the generic passes are written on. An op takes part by listing one in its
// row: `.interfaces = OX_IMPLS({OX_SLOT_INTERFACE, &methods})`. These structs never change: a
// later version of an interface has a new name.
#ifndef OX_IR_INTERFACES_H
#define OX_IR_INTERFACES_H

#include "dialect.h"

OX_BEGIN_DECLS

/// For an op whose first result is the address of a fresh local variable.
#define OX_SLOT_INTERFACE "ox.slot"
typedef struct OxSlotMethods {
  /// The type that the slot holds, or NULL if this slot must stay in memory.
  OxType *(*type)(OxOp *op);
  /// Builds the value that the slot holds before it is written.
  OxValue *(*undefined)(OxBuilder *b, OxOp *op, OxType *type);
} OxSlotMethods;

/// What an op does with a slot's address.
typedef enum OxSlotUse {
  OX_SLOT_ESCAPES,  ///< anything else: the slot stays in memory
  OX_SLOT_READS,    ///< its one result is read from the slot, and it does nothing else
  OX_SLOT_WRITES,   ///< it writes the slot, and does nothing else
  OX_SLOT_ALIASES,  ///< its one result is the same address
  OX_SLOT_MARKS,    ///< it can simply go, as a lifetime marker can
  OX_SLOT_OBSERVES, ///< it describes the variable to a debugger
  OX_SLOT_EXPANDS,  ///< it can be rewritten as reads and writes, as a whole copy can
} OxSlotUse;

/// For an op that takes an address. Only the methods that `classify` calls for are needed; the
/// pass erases the op afterwards.
#define OX_SLOT_USER_INTERFACE "ox.slot_user"
typedef struct OxSlotUserMethods {
  /// What the op does with operand `operand`, the address of a slot that holds `type`.
  OxSlotUse (*classify)(OxOp *op, size_t operand, OxType *type);
  /// The op's result when the slot holds `content`. NULL means `content` itself.
  OxValue *(*read)(OxBuilder *b, OxOp *op, OxValue *content);
  /// What the slot holds after the op. `old` is NULL on the first call; a partial write returns
  /// NULL then, and is asked again with the old content.
  OxValue *(*write)(OxBuilder *b, OxOp *op, OxType *type, OxValue *old);
  /// Records at the builder's place that the variable now has the value `content`.
  void (*observe)(OxBuilder *b, OxOp *op, OxValue *content);
  /// Builds the reads and writes of whole values of `type` that do what the op does.
  void (*expand)(OxBuilder *b, OxOp *op, OxType *type);
} OxSlotUserMethods;

OX_END_DECLS
#endif
