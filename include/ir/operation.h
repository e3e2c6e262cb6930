// Operations, values, blocks and regions: reading and changing the IR.
//
// An op owns its results and regions, a region its blocks, a block its arguments and ops. An op
// in no block belongs to the caller until it is inserted or erased, or the context ends. An index
// out of range gives NULL. So that a failure can be noticed later, a function that is given a NULL
// op, block, region or value does nothing, and answers NULL, false or 0.
#ifndef OX_IR_OPERATION_H
#define OX_IR_OPERATION_H

#include "attributes.h"

OX_BEGIN_DECLS

/// Facts about an op that generic code relies on. An op that declares no effect may do anything.
typedef enum OxTrait {
  OX_TERMINATOR = 1 << 0,         ///< ends a block
  OX_ISOLATED = 1 << 1,           ///< its regions use no value from outside
  OX_SYMBOL = 1 << 2,             ///< defines the symbol in its `sym_name` attribute
  OX_SYMBOL_TABLE = 1 << 3,       ///< its region is a scope of symbols
  OX_NO_TERMINATOR = 1 << 4,      ///< its blocks need no terminator
  OX_GRAPH_REGIONS = 1 << 5,      ///< in its regions a use may come before the definition
  OX_SINGLE_BLOCK = 1 << 6,       ///< each region has at most one block
  OX_SAME_TYPES = 1 << 7,         ///< all operands and results have one type
  OX_COMMUTATIVE = 1 << 8,        ///< its two operands may be swapped
  OX_CONSTANT = 1 << 9,           ///< has no operands, and its `fold` hook gives its value
  OX_RETURNS = 1 << 10,           ///< a terminator that hands its operands to the parent op
  OX_FUNCTION = 1 << 11,          ///< its first region is a function's body, empty in a declaration
  OX_NO_MEMORY_EFFECT = 1 << 12,  ///< may be removed if unused, and merged with an equal op
  OX_SPECULATABLE = 1 << 13,      ///< may also run where it would not have: it never traps
  OX_READS_MEMORY = 1 << 14,      ///< reads memory and, without other flags, does nothing else
  OX_WRITES_MEMORY = 1 << 15,     ///< writes memory and, without other flags, does nothing else
  OX_ALLOCATES = 1 << 16,         ///< gives fresh memory; may be removed if unused
  OX_SIDE_EFFECT = 1 << 17,       ///< is never removed, merged or moved: volatile, atomic, I/O
  OX_CONVERGENT = 1 << 18,        ///< the set of threads that reach it together must not change
  OX_RECURSIVE_EFFECTS = 1 << 19, ///< has the effects of the ops in its regions
  OX_LOOP = 1 << 20,              ///< its regions may run many times
  OX_DEBUG_RECORD = 1 << 21,      ///< only informs a debugger: it is kept, but costs nothing
  OX_KERNEL = 1 << 22,            ///< a function that the host launches
  /// With OX_SIDE_EFFECT: that effect is only to trap on some operands, so an equal op that has run
  /// before stands for it.
  OX_ONLY_TRAPS = 1 << 23,
  OX_PURE = OX_NO_MEMORY_EFFECT | OX_SPECULATABLE,
} OxTrait;

// ---- Operations ----

/// The context that owns the op.
OX_API OxContext *ox_op_context(const OxOp *op);
/// The op's full name, such as "llvm.add". The context owns the string.
OX_API const char *ox_op_name(const OxOp *op);
/// What all ops of this name share.
OX_API const OxOpKind *ox_op_kind(const OxOp *op);
/// Whether the op has this name. NULL has none.
OX_API bool ox_op_is(const OxOp *op, const char *name);
/// The `code` of the op's definition if it belongs to `dialect`, else 0. NULL gives 0.
OX_API int ox_op_code(const OxOp *op, const OxDialectDef *dialect);
/// The `data` of the op's definition.
OX_API const void *ox_op_data(const OxOp *op);
/// Whether the op's definition has all of these OxTrait bits.
OX_API bool ox_op_has_trait(const OxOp *op, uint64_t traits);
/// The effect bits of OxTrait that hold for this very op; OX_SIDE_EFFECT if none is declared.
OX_API uint64_t ox_op_effects(OxOp *op);
/// Where the op comes from.
OX_API OxLoc ox_op_loc(const OxOp *op);
/// Changes where the op comes from.
OX_API void ox_op_set_loc(OxOp *op, OxLoc loc);
/// Reports "'name' op message" at the op. Returns false.
OX_API bool ox_op_error(const OxOp *op, const char *format, ...) OX_PRINTF(2);

/// The block that holds the op, or NULL.
OX_API OxBlock *ox_op_block(const OxOp *op);
/// The op whose region holds this one, or NULL.
OX_API OxOp *ox_op_parent(const OxOp *op);
/// The nearest enclosing op that has all these traits, or NULL.
OX_API OxOp *ox_op_ancestor(const OxOp *op, uint64_t traits);
/// The next op of the block, or NULL.
OX_API OxOp *ox_op_next(const OxOp *op);
/// The previous op of the block, or NULL.
OX_API OxOp *ox_op_prev(const OxOp *op);
/// Whether `op` comes before `other`, which is in the same block.
OX_API bool ox_op_is_before(OxOp *op, OxOp *other);

/// The number of operands. The arguments of successors count, and come last.
OX_API size_t ox_op_operand_count(const OxOp *op);
/// One operand.
OX_API OxValue *ox_op_operand(const OxOp *op, size_t index);
/// The type of one operand.
OX_API OxType *ox_op_operand_type(const OxOp *op, size_t index);
/// The size of the declared operand group `group`, and in `*first` its first operand's index.
OX_API size_t ox_op_operand_group(const OxOp *op, size_t group, size_t *first);
/// The first operand of the declared group with this name, or NULL if the group is empty.
OX_API OxValue *ox_op_operand_named(const OxOp *op, const char *name);
/// Changes one operand.
OX_API void ox_op_set_operand(OxOp *op, size_t index, OxValue *value);
/// Replaces all operands. `edge_counts` gives each successor's share of the last values; NULL
/// keeps the shares.
OX_API bool ox_op_set_operands(OxOp *op, OxValue *const *values, size_t count,
                               const size_t *OX_OR_NULL edge_counts);

/// The number of results.
OX_API size_t ox_op_result_count(const OxOp *op);
/// One result. NULL has none.
OX_API OxValue *ox_op_result(const OxOp *op, size_t index);
/// The type of one result.
OX_API OxType *ox_op_result_type(const OxOp *op, size_t index);
/// Whether no result has a use.
OX_API bool ox_op_is_unused(const OxOp *op);

/// The number of successors.
OX_API size_t ox_op_successor_count(const OxOp *op);
/// One successor.
OX_API OxBlock *ox_op_successor(const OxOp *op, size_t index);
/// How many operands go to a successor's arguments, and in `*first` the first one's index.
OX_API size_t ox_op_successor_args(const OxOp *op, size_t index, size_t *first);
/// Points a successor elsewhere, keeping its arguments.
OX_API void ox_op_set_successor(OxOp *op, size_t index, OxBlock *block);
/// Replaces the arguments of one successor, in time linear in the op's operands.
OX_API bool ox_op_set_successor_args(OxOp *op, size_t index, OxValue *const *values, size_t count);

/// The number of regions.
OX_API size_t ox_op_region_count(const OxOp *op);
/// One region.
OX_API OxRegion *ox_op_region(const OxOp *op, size_t index);
/// The first block of the first region, or NULL.
OX_API OxBlock *ox_op_body(const OxOp *op);

/// An attribute by name, declared or not; a declared default counts. NULL if there is none.
OX_API OxAttr *ox_op_attr(const OxOp *op, const char *name);
/// A declared attribute by its position in the definition: the quick way.
OX_API OxAttr *ox_op_attr_at(const OxOp *op, size_t slot);
/// The dictionary of the attributes that the definition does not declare, or NULL.
OX_API OxAttr *ox_op_extra_attrs(const OxOp *op);
/// Whether the op has any attribute that is not at its default.
OX_API bool ox_op_has_attrs(const OxOp *op);
/// A dictionary of all attributes.
OX_API OxAttr *ox_op_attrs(const OxOp *op);
/// Sets an attribute, or removes it if `value` is NULL.
OX_API bool ox_op_set_attr(OxOp *op, const char *name, OxAttr *value);
/// A key that two ops share exactly when their names and all their attributes are equal.
OX_API const void *ox_op_attr_key(const OxOp *op);

/// Takes the op out of its block, if any, and puts it into `block` before `before` (NULL: last).
OX_API void ox_op_move(OxOp *OX_NOT_NULL op, OxBlock *block, OxOp *before);
/// Takes the op out of its block. The caller now owns it.
OX_API void ox_op_detach(OxOp *op);
/// Frees the op and all that it holds. Operands that still use its values become NULL, which the
/// verifier reports.
OX_API void ox_op_erase(OxOp *op);

/// Is told of each op, result, region, block and argument just before it is freed, by whatever
/// erases it. It may be called from any of the context's threads, and must not use the library.
typedef void (*OxEraseWatcher)(void *data, const void *object);
/// Sets the watcher, with which a binding can tell that a handle has gone stale. NULL removes it.
/// Destroying the context does not call it.
OX_API void ox_context_watch_erasing(OxContext *ctx, OxEraseWatcher watcher, void *data);

// ---- Values and uses ----

/// The value's type. NULL has none.
OX_API OxType *ox_value_type(const OxValue *value);
/// Changes the value's type in place.
OX_API void ox_value_set_type(OxValue *OX_NOT_NULL value, OxType *type);
/// The op that gives the value, or NULL for a block's argument.
OX_API OxOp *ox_value_op(const OxValue *value);
/// The block that defines the value.
OX_API OxBlock *ox_value_block(const OxValue *value);
/// The value's position among its op's results or its block's arguments.
OX_API size_t ox_value_index(const OxValue *value);
/// Where the value is defined.
OX_API OxLoc ox_value_loc(const OxValue *value);
/// The constant that the value is known to be, or NULL.
OX_API OxAttr *ox_value_constant(const OxValue *value);
/// Makes all uses of `value` use `replacement`.
OX_API void ox_value_replace_uses(OxValue *OX_NOT_NULL value, OxValue *replacement);
/// The first use, or NULL. Uses come in no particular order.
OX_API OxUse *ox_value_first_use(const OxValue *value);
/// The next use of the same value, or NULL.
OX_API OxUse *ox_use_next(const OxUse *use);
/// The op that uses the value.
OX_API OxOp *ox_use_op(const OxUse *use);
/// Which operand of that op the use is.
OX_API size_t ox_use_index(const OxUse *use);

/// Numbers from 0 the values defined inside `op`, not those inside nested isolated ops, and
/// returns how many there are. The numbers last until the op is numbered or printed again.
OX_API size_t ox_number_values(OxOp *op);
/// The value's number, for indexing side arrays. A value made since has UINT32_MAX.
OX_API uint32_t ox_value_id(const OxValue *value);
/// Gives a value a number of the caller's choosing.
OX_API void ox_value_set_id(OxValue *value, uint32_t id);

// ---- Blocks and regions ----

/// Makes an empty block in `region`, before `before` (NULL: last).
OX_API OxBlock *ox_block_create(OxRegion *region, OxBlock *before);
/// Moves a block into `region`, before `before` (NULL: last).
OX_API void ox_block_move(OxBlock *OX_NOT_NULL block, OxRegion *region, OxBlock *before);
/// Moves `op` and all after it to a new block that follows its own, and returns that block.
OX_API OxBlock *ox_block_split(OxOp *op);
/// Frees the block and all that it holds, as ox_op_erase() does.
OX_API void ox_block_erase(OxBlock *block);
/// The region that holds the block.
OX_API OxRegion *ox_block_region(const OxBlock *block);
/// The op that holds the block.
OX_API OxOp *ox_block_parent(const OxBlock *block);
/// The next block of the region, or NULL.
OX_API OxBlock *ox_block_next(const OxBlock *block);
/// The previous block of the region, or NULL.
OX_API OxBlock *ox_block_prev(const OxBlock *block);
/// The first op, or NULL.
OX_API OxOp *ox_block_first(const OxBlock *block);
/// The last op, or NULL.
OX_API OxOp *ox_block_last(const OxBlock *block);
/// The number of arguments.
OX_API size_t ox_block_arg_count(const OxBlock *block);
/// One argument.
OX_API OxValue *ox_block_arg(const OxBlock *block, size_t index);
/// Adds an argument at the end.
OX_API OxValue *ox_block_add_arg(OxBlock *block, OxType *type, OxLoc loc);
/// Frees each argument `i` for which `erase[i]` is set. Predecessors are the caller's to mend.
OX_API void ox_block_erase_args(OxBlock *block, const bool *erase);
/// The first edge into the block, or NULL. Edges come in no particular order.
OX_API OxEdge *ox_block_first_edge(const OxBlock *block);
/// The next edge into the same block, or NULL.
OX_API OxEdge *ox_edge_next(const OxEdge *edge);
/// The terminator that the edge leaves from.
OX_API OxOp *ox_edge_op(const OxEdge *edge);
/// Which successor of that op the edge is.
OX_API size_t ox_edge_index(const OxEdge *edge);

/// The op that holds the region.
OX_API OxOp *ox_region_op(const OxRegion *region);
/// The entry block, or NULL.
OX_API OxBlock *ox_region_first(const OxRegion *region);
/// The last block, or NULL.
OX_API OxBlock *ox_region_last(const OxRegion *region);
/// Moves all blocks of `from` into `region`, before `before` (NULL: last).
OX_API void ox_region_take(OxRegion *OX_NOT_NULL region, OxBlock *before,
                           OxRegion *OX_NOT_NULL from);
/// Numbers the region's blocks from 0, in order, and returns how many there are.
OX_API size_t ox_number_blocks(OxRegion *region);
/// The block's number from the last ox_number_blocks(). A block made since has UINT32_MAX.
OX_API uint32_t ox_block_id(const OxBlock *block);

// ---- Walking, cloning, symbols, verifying ----

/// The op after `op` in a pre-order walk of `root`, or NULL at the end. It uses no stack:
/// `for (OxOp *op = root; op; op = ox_walk_next(root, op))`.
OX_API OxOp *ox_walk_next(const OxOp *root, const OxOp *op);
/// The same, but not entering `op`'s regions. Ask before erasing `op`.
OX_API OxOp *ox_walk_skip(const OxOp *root, const OxOp *OX_NOT_NULL op);

/// A hash map between pointers that lives in an arena. NULL is no key.
typedef struct OxMap OxMap;
/// Makes an empty map.
OX_API OxMap *ox_map_create(OxArena *arena);
/// The value for `key`, or NULL.
OX_API void *ox_map_get(const OxMap *map, const void *key);
/// Sets the value for `key`.
OX_API bool ox_map_set(OxMap *map, const void *key, void *value);

/// Copies an op and all that it holds; the caller owns the copy. `map` (which may be NULL) gives
/// replacements for values and blocks, and learns each one that is copied.
OX_API OxOp *ox_op_clone(const OxOp *op, OxMap *OX_OR_NULL map);
/// Copies `count` blocks, which may refer to each other in any order, into `region` before
/// `before`. An argument that `map` already replaces is left out of its block's copy.
OX_API bool ox_clone_blocks(OxBlock *const *blocks, size_t count, OxRegion *region, OxBlock *before,
                            OxMap *OX_OR_NULL map);

/// An index of the symbols directly inside an op, as they were when it was made.
typedef struct OxSymbolTable OxSymbolTable;
/// Indexes the symbols of `op`, in `arena`. Reports a symbol that is defined twice.
OX_API OxSymbolTable *ox_symbol_table_create(OxArena *arena, OxOp *op);
/// The op that a string or symbol reference names, or NULL. Threads may look up at once.
OX_API OxOp *ox_symbol_lookup(const OxSymbolTable *OX_OR_NULL table, const OxAttr *name);
/// The same, but it reports at `user` if there is none, with the nearest name that exists.
OX_API OxOp *ox_symbol_require(const OxSymbolTable *OX_OR_NULL table, const OxAttr *name,
                               const OxOp *user);
/// Adds a symbol op to the index and, unless it is in a block, to the end of the table's op. If
/// its name is taken it gets a fresh one. Returns the name.
OX_API OxAttr *ox_symbol_insert(OxSymbolTable *table, OxOp *symbol);
/// The string attribute that names a symbol op, or NULL.
OX_API OxAttr *ox_symbol_name(const OxOp *op);

/// Makes an empty `builtin.module`. The caller owns it.
OX_API OxOp *ox_module_create(OxContext *ctx, OxLoc loc);
/// Checks the op and all that it holds: structure, types, dominance, isolation and symbols.
/// It indexes the symbols around the op anew, so verify a module once, not each of its functions.
OX_API bool ox_verify(OxOp *op);
/// Reports each undeclared attribute, in the op and all that it holds, whose name is nearly that of
/// a declared one, such as `volatil`. False if it has reported an error. Compiling runs this.
OX_API bool ox_check_attr_names(OxOp *op, OxSeverity severity);

OX_END_DECLS
#endif
