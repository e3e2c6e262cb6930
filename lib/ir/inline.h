// The core's public API with its hottest accessors inlined. The library's sources include this in
// place of "ir/ir.h". The layouts below are private to lib/ir: other layers use the functions.
#ifndef OX_IR_INLINE_H
#define OX_IR_INLINE_H

#include "ir/ir.h"
#include "support/util.h"

typedef struct OxAttrKind OxAttrKind;
typedef struct OxGroup OxGroup;
typedef struct OxSlot OxSlot;
typedef struct OxElement OxElement;

enum {
  OX_NODE_ALIASED = 1 << 0,    // printed through an alias, or numbered like a distinct attribute
  OX_NODE_HAS_ALIAS = 1 << 1,  // it or one of its parts is
  OX_NODE_IDENTIFIED = 1 << 2, // its first part alone identifies it
  OX_NODE_INCOMPLETE = 1 << 3,
};

/// One interned type or attribute. An OxType pointer points at one of these.
struct OxAttr {
  uint32_t hash;
  uint32_t id;
  uint8_t cls;
  uint8_t flags;
  uint16_t depth;
  uint32_t weight; // parts printed for it, capped by OX_MAX_ATTR_PARTS
  uint32_t count;  // of parts
  uint32_t size;   // of `data` where that is part of the value
  // An integer type's width and sign; a float type's width and format; a function's input count;
  // a number's low bits; an enumeration's value; the element count of dense data.
  int64_t word;
  OxAttr *type; // an attribute's type; a type's plain form
  const void *data;
  const OxAttrKind *kind;
  OxContext *ctx;
  OxAttr *parts[];
};

/// An op's kind, its attributes and the counts that never change, interned together: ops that agree
/// share one, and whatever is checked or printed for it is done once.
typedef struct OxProps {
  uint32_t hash;
  uint16_t set_count; // slots that differ from their default
  uint8_t has_alias;
  uint8_t verified;
  const OxOpKind *kind;
  const OxDialectDef *dialect_def; // this and `code` are the kind's
  int code;
  uint32_t result_count, edge_count, region_count;
  const struct OxProps *key; // the first that was made with this kind and these attributes
  OxAttr *extra;
  OxAttr *slots[];
} OxProps;

enum { OX_ARGUMENT_BIT = 1 << 30 };

/// Results lie just before their op, the first one last. Arguments are OxBlockArg.
struct OxValue {
  OxUse *first_use;
  OxType *type;
  uint32_t id;
  uint32_t index; // with OX_ARGUMENT_BIT for an argument
};

typedef struct OxBlockArg {
  OxValue value;
  OxBlock *block;
  OxLoc loc;
} OxBlockArg;

enum { OX_FAR_PLACE = (1 << 15) - 1 };

struct OxUse {
  OxValue *value;
  OxUse *next;
  uintptr_t link : 48;  // the address of the pointer to this use
  uintptr_t moved : 1;  // it lies in an OxMovedUses
  uintptr_t place : 15; // its index; OX_FAR_PLACE if it is that much more than another's
};

typedef struct OxMovedUses {
  OxOp *op;
  size_t home_count; // how many the op has room for
  OxUse uses[];
} OxMovedUses;

struct OxEdge {
  OxBlock *block;
  OxEdge *next;
  OxEdge **link;
  OxOp *op;
  uint32_t first, count; // the op's operands that go to the block's arguments
};

struct OxRegion {
  OxBlock *first, *last;
  OxOp *op;
  bool nests; // it holds an op with regions, or once did
};

struct OxBlock {
  OxBlock *prev, *next;
  OxOp *first, *last;
  OxRegion *region;
  OxEdge *first_edge;
  OxValue **args;
  uint32_t arg_count, arg_capacity;
  uint32_t id;
  bool ordered; // its ops' `order` fields rise
};

/// One allocation: regions, edges, results, this header, operands. If the number of operands
/// changes, they move to an allocation of their own, and a pointer to them follows the header.
struct OxOp {
  OxOp *prev, *next;
  OxBlock *block;
  const OxProps *props;
  OxLoc loc;
  uint32_t operand_count;
  uint32_t moved : 1;
  uint32_t order : 31;
};

typedef struct OxImplTable {
  const void **methods; // by interface number
  uint32_t count;
} OxImplTable;

/// One entry of a kind's table of declared names.
typedef struct OxDeclared {
  uint64_t key;        // from ox_name_key(); 0 in an empty entry
  int16_t slot, group; // of the attribute and of the operands with this name, or -1
} OxDeclared;

struct OxOpKind {
  OxContext *ctx;
  const OxDialectDef *dialect_def;
  OxDialect *dialect;
  uint32_t id;
  uint32_t name_size;
  uint8_t state; // an OxKindState
  uint8_t operand_groups, group_count;
  uint8_t fixed_operands, fixed_results;
  uint8_t loose_operands, loose_results; // groups that are optional or variadic
  uint8_t fixed_regions, fixed_edges;
  bool more_regions, more_edges;
  bool plain;
  bool all_in_syntax;   // attr-dict shows none of the declared attributes
  int16_t segment_slot; // of operandSegmentSizes, where several operand groups are loose; else -1
  int16_t symbol_slot;  // of sym_name, or -1
  uint16_t slot_count;
  uint16_t name_mask;
  OxDeclared *names;
  OxGroup *groups;
  OxSlot *slots;
  const OxElement *syntax;
  const OxProps *default_props;
  const char *edge_sizes_name; // what the generic form calls the sizes of variadic successors
  OxImplTable impls;
  const OxRowItem *items; // made when first asked for
  OxOpDef def;
};

typedef struct OxEnumCase {
  const char *keyword;
  int64_t value;
} OxEnumCase;

/// A dialect's type, attribute or enumeration.
struct OxAttrKind {
  const OxDialectDef *dialect_def;
  OxDialect *dialect;
  const char *mnemonic;
  uint8_t state;
  bool is_type, is_enum;
  uint16_t slot_count;
  OxSlot *slots;
  const OxElement *syntax;
  OxEnumCase *cases;
  size_t case_count;
  OxImplTable impls;
  OxAttrDef def;
  OxEnumDef enum_def;
};

// accessors.c compiles the definitions below once more, as the exported functions. Only those
// check for NULL throughout. One that may allocate is OX_INLINED, and is exported as others are.
#ifndef OX_ACCESSOR
#define OX_ACCESSOR extern inline __attribute__((gnu_inline, always_inline))
#define OX_INLINED OX_ACCESSOR
#define OX_IF_NULL(pointer, answer) ((void)0)
#endif
#define OX_NODE(type) ((OxAttr *)(type))
#define OX_EDGES(op)                                                                               \
  ((OxEdge *)((OxValue *)(op)-OX_PROPS(op)->result_count) - OX_PROPS(op)->edge_count)
#define OX_REGIONS(op) ((OxRegion *)OX_EDGES(op) - OX_PROPS(op)->region_count)
#define OX_RESULT(op, index) ((OxValue *)(op)-1 - (index))
// Threads read the attributes of a function while its own thread may set one. All that they read
// depends on this pointer, which orders it; an atomic load would only keep the compiler from
// sharing it.
#ifdef __SANITIZE_THREAD__
#define OX_PROPS(op) __atomic_load_n(&(op)->props, __ATOMIC_ACQUIRE)
#else
#define OX_PROPS(op) ((op)->props)
#endif
#define OX_USES(op) ((op)->moved ? *(OxUse **)((op) + 1) : (OxUse *)((op) + 1))

OX_ACCESSOR OxClass ox_attr_class(const OxAttr *attr) {
  return attr ? (OxClass)attr->cls : OX_CLASS_NONE;
}
OX_ACCESSOR OxContext *ox_attr_context(const OxAttr *attr) { return attr ? attr->ctx : NULL; }
OX_ACCESSOR uint32_t ox_attr_id(const OxAttr *attr) { return attr ? attr->id : 0; }
OX_ACCESSOR int64_t ox_attr_int(const OxAttr *attr) {
  return attr && (attr->cls == OX_ATTR_INTEGER || attr->cls == OX_ATTR_DIALECT) ? attr->word : 0;
}
OX_ACCESSOR OxType *ox_attr_type(const OxAttr *attr) {
  return attr && attr->cls >= OX_ATTR_UNIT ? (OxType *)attr->type : NULL;
}
OX_ACCESSOR OxType *ox_attr_as_type(const OxAttr *attr) {
  return attr && attr->cls < OX_ATTR_UNIT ? (OxType *)attr : NULL;
}
OX_ACCESSOR int ox_attr_code(const OxAttr *attr, const OxDialectDef *dialect) {
  return attr && attr->kind && attr->kind->dialect_def == dialect ? attr->kind->def.code : 0;
}
#define OX_IS_DENSE(attr) ((attr)->cls == OX_ATTR_DENSE || (attr)->cls == OX_ATTR_DENSE_ARRAY)
OX_ACCESSOR size_t ox_attr_count(const OxAttr *attr) {
  if (!attr)
    return 0;
  return OX_IS_DENSE(attr) ? (size_t)attr->word : attr->count >> (attr->cls == OX_ATTR_DICT);
}
OxAttr *ox_dense_at(const OxAttr *attr, size_t index);
OX_INLINED OxAttr *ox_attr_at(const OxAttr *attr, size_t index) {
  if (index >= ox_attr_count(attr))
    return NULL;
  return OX_IS_DENSE(attr) ? ox_dense_at(attr, index)
                           : attr->parts[attr->cls == OX_ATTR_DICT ? 2 * index + 1 : index];
}
OX_ACCESSOR OxAttr *ox_type_attr(const OxType *type) { return OX_NODE(type); }
OX_ACCESSOR OxContext *ox_type_context(const OxType *type) {
  return ox_attr_context(OX_NODE(type));
}
OX_ACCESSOR OxClass ox_type_class(const OxType *type) { return ox_attr_class(OX_NODE(type)); }
OX_ACCESSOR unsigned ox_type_width(const OxType *type) {
  return type && OX_NODE(type)->cls <= OX_TYPE_INDEX ? (uint32_t)OX_NODE(type)->word : 0;
}
OX_ACCESSOR OxSign ox_type_sign(const OxType *type) {
  return ox_type_class(type) == OX_TYPE_INTEGER ? (OxSign)(OX_NODE(type)->word >> 32) : OX_SIGNLESS;
}
OX_ACCESSOR bool ox_type_is_int(const OxType *type, unsigned width) {
  return ox_type_class(type) == OX_TYPE_INTEGER && (uint32_t)OX_NODE(type)->word == width;
}
OX_ACCESSOR OxFloatFormat ox_type_float_format(const OxType *type) {
  return ox_type_class(type) == OX_TYPE_FLOAT ? (OxFloatFormat)(OX_NODE(type)->word >> 32)
                                              : OX_NOT_FLOAT;
}
OX_ACCESSOR OxType *ox_type_scalar(const OxType *type) {
  return ox_type_class(type) == OX_TYPE_VECTOR ? (OxType *)OX_NODE(type)->parts[0] : (OxType *)type;
}
OX_ACCESSOR OxAttr *ox_type_param(const OxType *type, size_t index) {
  return type && index < OX_NODE(type)->count ? OX_NODE(type)->parts[index] : NULL;
}
OX_ACCESSOR int ox_type_code(const OxType *type, const OxDialectDef *dialect) {
  return ox_attr_code(OX_NODE(type), dialect);
}
OX_ACCESSOR const void *ox_type_data(const OxType *type) {
  return ox_type_class(type) == OX_TYPE_DIALECT ? OX_NODE(type)->data : NULL;
}
OX_ACCESSOR OxType *ox_type_plain(const OxType *type) {
  return type ? (OxType *)OX_NODE(type)->type : NULL;
}

OX_ACCESSOR OxType *ox_value_type(const OxValue *value) { return value ? value->type : NULL; }
OX_ACCESSOR OxOp *ox_value_op(const OxValue *value) {
  return !value || value->index & OX_ARGUMENT_BIT ? NULL : (OxOp *)(value + 1 + value->index);
}
OX_ACCESSOR OxBlock *ox_value_block(const OxValue *value) {
  if (!value)
    return NULL;
  return value->index & OX_ARGUMENT_BIT ? ((const OxBlockArg *)value)->block
                                        : ox_value_op(value)->block;
}
OX_ACCESSOR size_t ox_value_index(const OxValue *value) {
  OX_IF_NULL(value, 0);
  return value->index & (OX_ARGUMENT_BIT - 1);
}
OX_ACCESSOR uint32_t ox_value_id(const OxValue *value) {
  OX_IF_NULL(value, UINT32_MAX);
  return value->id;
}
OX_ACCESSOR void ox_value_set_id(OxValue *value, uint32_t id) {
  OX_IF_NULL(value, );
  value->id = id;
}
OX_ACCESSOR OxUse *ox_value_first_use(const OxValue *value) {
  return value ? value->first_use : NULL;
}
OX_ACCESSOR OxUse *ox_use_next(const OxUse *use) {
  OX_IF_NULL(use, NULL);
  return use->next;
}
OX_ACCESSOR size_t ox_use_index(const OxUse *use) {
  OX_IF_NULL(use, 0);
  size_t index = 0;
  for (; OX_UNLIKELY(use->place == OX_FAR_PLACE); use -= OX_FAR_PLACE)
    index += OX_FAR_PLACE;
  return index + use->place;
}
OX_ACCESSOR OxOp *ox_use_op(const OxUse *use) {
  OX_IF_NULL(use, NULL);
  const OxUse *first = use - ox_use_index(use);
  return use->moved ? ((const OxMovedUses *)first - 1)->op : (OxOp *)first - 1;
}

OX_ACCESSOR bool ox_loc_is_explicit(OxLoc loc) { return loc && !(loc & 1); }

OX_ACCESSOR OxContext *ox_op_context(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->kind->ctx;
}
OX_ACCESSOR const char *ox_op_name(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->kind->def.name;
}
OX_ACCESSOR const OxOpKind *ox_op_kind(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->kind;
}
OX_ACCESSOR uint32_t ox_kind_id(const OxOpKind *kind) {
  OX_IF_NULL(kind, UINT32_MAX);
  return kind->id;
}
OX_ACCESSOR const OxOpDef *ox_kind_def(const OxOpKind *kind) {
  OX_IF_NULL(kind, NULL);
  return &kind->def;
}
OX_ACCESSOR const OxDialectDef *ox_kind_dialect(const OxOpKind *kind) {
  OX_IF_NULL(kind, NULL);
  return kind->dialect_def;
}
OX_ACCESSOR int ox_op_code(const OxOp *op, const OxDialectDef *dialect) {
  return op && OX_PROPS(op)->dialect_def == dialect ? OX_PROPS(op)->code : 0;
}
OX_ACCESSOR const void *ox_op_data(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->kind->def.data;
}
OX_ACCESSOR bool ox_op_has_trait(const OxOp *op, uint64_t traits) {
  return op && (OX_PROPS(op)->kind->def.traits & traits) == traits;
}
OX_ACCESSOR const void *ox_op_interface(const OxOp *op, OxInterface id) {
  OX_IF_NULL(op, NULL);
  return id < OX_PROPS(op)->kind->impls.count ? OX_PROPS(op)->kind->impls.methods[id] : NULL;
}
OX_ACCESSOR OxLoc ox_op_loc(const OxOp *op) {
  OX_IF_NULL(op, OX_UNKNOWN_LOC);
  return op->loc;
}
OX_ACCESSOR OxBlock *ox_op_block(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return op->block;
}
OX_ACCESSOR OxOp *ox_op_parent(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return op->block ? op->block->region->op : NULL;
}
OX_ACCESSOR OxOp *ox_op_next(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  // Ops mostly lie in the order that they are walked in, and a large function is not in the cache.
  __builtin_prefetch((const char *)op + 4096);
  __builtin_prefetch((const char *)op + 4096 + 64);
  __builtin_prefetch((const char *)op + 4096 + 128);
  return op->next;
}
OX_ACCESSOR OxOp *ox_op_prev(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return op->prev;
}
OX_ACCESSOR size_t ox_op_operand_count(const OxOp *op) {
  OX_IF_NULL(op, 0);
  return op->operand_count;
}
OX_ACCESSOR OxValue *ox_op_operand(const OxOp *op, size_t index) {
  OX_IF_NULL(op, NULL);
  return index < op->operand_count ? OX_USES(op)[index].value : NULL;
}
OX_ACCESSOR OxType *ox_op_operand_type(const OxOp *op, size_t index) {
  OX_IF_NULL(op, NULL);
  return ox_value_type(ox_op_operand(op, index));
}
OX_ACCESSOR size_t ox_op_result_count(const OxOp *op) {
  OX_IF_NULL(op, 0);
  return OX_PROPS(op)->result_count;
}
OX_ACCESSOR OxValue *ox_op_result(const OxOp *op, size_t index) {
  return op && index < OX_PROPS(op)->result_count ? OX_RESULT(op, index) : NULL;
}
OX_ACCESSOR OxType *ox_op_result_type(const OxOp *op, size_t index) {
  return op && index < OX_PROPS(op)->result_count ? OX_RESULT(op, index)->type : NULL;
}
OX_ACCESSOR size_t ox_op_successor_count(const OxOp *op) {
  return op ? OX_PROPS(op)->edge_count : 0;
}
OX_ACCESSOR OxBlock *ox_op_successor(const OxOp *op, size_t index) {
  OX_IF_NULL(op, NULL);
  return index < OX_PROPS(op)->edge_count ? OX_EDGES(op)[index].block : NULL;
}
OX_ACCESSOR size_t ox_op_successor_args(const OxOp *op, size_t index, size_t *first) {
  OX_IF_NULL(first, 0);
  OX_IF_NULL(op, 0);
  *first = index < OX_PROPS(op)->edge_count ? OX_EDGES(op)[index].first : op->operand_count;
  return index < OX_PROPS(op)->edge_count ? OX_EDGES(op)[index].count : 0;
}
OX_ACCESSOR size_t ox_op_region_count(const OxOp *op) {
  OX_IF_NULL(op, 0);
  return OX_PROPS(op)->region_count;
}
OX_ACCESSOR OxRegion *ox_op_region(const OxOp *op, size_t index) {
  return op && index < OX_PROPS(op)->region_count ? OX_REGIONS(op) + index : NULL;
}
OX_ACCESSOR OxBlock *ox_op_body(const OxOp *op) {
  return op && OX_PROPS(op)->region_count ? OX_REGIONS(op)->first : NULL;
}
OX_ACCESSOR OxAttr *ox_op_attr_at(const OxOp *op, size_t slot) {
  OX_IF_NULL(op, NULL);
  return slot < OX_PROPS(op)->kind->slot_count ? OX_PROPS(op)->slots[slot] : NULL;
}
OX_ACCESSOR OxAttr *ox_op_extra_attrs(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->extra;
}
OX_ACCESSOR bool ox_op_has_attrs(const OxOp *op) {
  OX_IF_NULL(op, false);
  return OX_PROPS(op)->key != OX_PROPS(op)->kind->default_props;
}
OX_ACCESSOR const void *ox_op_attr_key(const OxOp *op) {
  OX_IF_NULL(op, NULL);
  return OX_PROPS(op)->key;
}

OX_ACCESSOR OxRegion *ox_block_region(const OxBlock *block) {
  OX_IF_NULL(block, NULL);
  return block->region;
}
OX_ACCESSOR OxOp *ox_block_parent(const OxBlock *block) {
  OX_IF_NULL(block, NULL);
  return block->region->op;
}
OX_ACCESSOR OxBlock *ox_block_next(const OxBlock *block) {
  OX_IF_NULL(block, NULL);
  return block->next;
}
OX_ACCESSOR OxBlock *ox_block_prev(const OxBlock *block) {
  OX_IF_NULL(block, NULL);
  return block->prev;
}
OX_ACCESSOR OxOp *ox_block_first(const OxBlock *block) { return block ? block->first : NULL; }
OX_ACCESSOR OxOp *ox_block_last(const OxBlock *block) { return block ? block->last : NULL; }
OX_ACCESSOR size_t ox_block_arg_count(const OxBlock *block) { return block ? block->arg_count : 0; }
OX_ACCESSOR OxValue *ox_block_arg(const OxBlock *block, size_t index) {
  return block && index < block->arg_count ? block->args[index] : NULL;
}
OX_ACCESSOR uint32_t ox_block_id(const OxBlock *block) {
  OX_IF_NULL(block, UINT32_MAX);
  return block->id;
}
OX_ACCESSOR OxEdge *ox_block_first_edge(const OxBlock *block) {
  OX_IF_NULL(block, NULL);
  return block->first_edge;
}
OX_ACCESSOR OxEdge *ox_edge_next(const OxEdge *edge) {
  OX_IF_NULL(edge, NULL);
  return edge->next;
}
OX_ACCESSOR OxOp *ox_edge_op(const OxEdge *edge) {
  OX_IF_NULL(edge, NULL);
  return edge->op;
}
OX_ACCESSOR size_t ox_edge_index(const OxEdge *edge) {
  OX_IF_NULL(edge, 0);
  return (size_t)(edge - OX_EDGES(edge->op));
}
OX_ACCESSOR OxOp *ox_region_op(const OxRegion *region) {
  OX_IF_NULL(region, NULL);
  return region->op;
}
OX_ACCESSOR OxBlock *ox_region_first(const OxRegion *region) {
  return region ? region->first : NULL;
}
OX_ACCESSOR OxBlock *ox_region_last(const OxRegion *region) { return region ? region->last : NULL; }

// ---- Declared attributes and operands, by the names in the op's row ----
//
// The compiler works out the key of a literal name, so these cost a few instructions. An op that
// does not declare the name has no such attribute or operand.

#define OX_QUICK static inline __attribute__((always_inline))

OX_QUICK uint64_t ox_name_key(const char *name) {
  size_t size = __builtin_strlen(name);
  uint64_t word = 0;
  if (size < 8)
    return ox_mix(1, (__builtin_memcpy(&word, name, size % 8), word)) | 1ULL << 63;
  word = ox_mix(ox_mix(size, ox_load64(name)), ox_load64(name + (size - 8) / 2));
  return ox_mix(word, ox_load64(name + size - 8)) | 1ULL << 63;
}

/// The entry with this key, or else an empty one.
static inline OxDeclared *ox_declared(const OxOpKind *kind, uint64_t key) {
  OxDeclared *entry = &kind->names[key & kind->name_mask];
  while (OX_UNLIKELY(entry->key != key) && entry->key)
    entry = &kind->names[(size_t)(entry - kind->names + 1) & kind->name_mask];
  return entry;
}

/// The position of an attribute, which ox_op_attr_at() and its kin take; SIZE_MAX if there is none.
OX_QUICK size_t ox_slot(const OxOpKind *kind, const char *name) {
  return (size_t)ox_declared(kind, ox_name_key(name))->slot;
}

OX_QUICK OxAttr *ox_get(const OxOp *op, const char *name) {
  int slot = ox_declared(OX_PROPS(op)->kind, ox_name_key(name))->slot;
  return slot < 0 ? NULL : OX_PROPS(op)->slots[slot];
}

OX_QUICK int64_t ox_get_int(const OxOp *op, const char *name) {
  return ox_attr_int(ox_get(op, name));
}
OX_QUICK uint64_t ox_get_uint(const OxOp *op, const char *name) {
  return (uint64_t)ox_get_int(op, name);
}
OX_QUICK OxType *ox_get_type(const OxOp *op, const char *name) {
  return ox_attr_as_type(ox_get(op, name));
}

/// The first operand of a group; NULL if the group is empty.
OX_QUICK OxValue *ox_operand(const OxOp *op, const char *name) {
  size_t first = (size_t)ox_declared(OX_PROPS(op)->kind, ox_name_key(name))->group;
  bool is_there = first != SIZE_MAX &&
                  (!OX_PROPS(op)->kind->loose_operands || ox_op_operand_group(op, first, &first));
  return is_there ? ox_op_operand(op, first) : NULL;
}

/// The position of a parameter in a dialect's type or attribute; past the last if there is none.
size_t ox_param_index(const OxAttr *attr, const char *name);

/// Starts to fetch what a location says.
static inline void ox_fetch_loc(OxLoc loc) {
  if (ox_loc_is_explicit(loc)) {
    __builtin_prefetch((const char *)(uintptr_t)loc);      // NOLINT(performance-no-int-to-ptr)
    __builtin_prefetch((const char *)(uintptr_t)loc + 72); // NOLINT(performance-no-int-to-ptr)
  }
}

/// Gives the op under construction an attribute that it declares. NULL leaves it unset.
void ox_add_attr_keyed(OxBuilder *b, uint64_t key, OxAttr *value);
OX_QUICK void ox_set(OxBuilder *b, const char *name, OxAttr *value) {
  ox_add_attr_keyed(b, ox_name_key(name), value);
}

OX_QUICK bool ox_parser_set(OxParser *p, const char *name, OxAttr *value) {
  return ox_parser_set_attr_at(p, ox_slot(ox_parser_kind(p), name), value);
}

OX_QUICK OxAttr *ox_parser_get(const OxParser *p, const char *name) {
  return ox_parser_attr_at(p, ox_slot(ox_parser_kind(p), name));
}

/// ox_run_passes() without verifying. On a function, it does not look at the rest of the module.
bool ox_run_unverified(OxOp *op, const char *text);

/// About how many blocks a function has, without a walk: the verifier has numbered them.
static inline size_t ox_guess_blocks(const OxOp *op) {
  const OxBlock *last = ox_region_last(ox_op_region(op, 0));
  return last ? (uint32_t)(last->id + 1) : 0;
}

/// False only if no op of the region has regions.
static inline bool ox_region_nests(const OxRegion *region) { return region->nests; }

/// ox_walk_next(), with its usual case inlined.
static inline OxOp *ox_walk_on(const OxOp *root, const OxOp *op) {
  return OX_LIKELY(!OX_PROPS(op)->region_count && op->next && op != root) ? ox_op_next(op)
                                                                          : ox_walk_next(root, op);
}

#define OX_EACH_BLOCK(block, region)                                                               \
  for (OxBlock *block = ox_region_first(region); block; block = ox_block_next(block))
#define OX_EACH_OP(op, block) for (OxOp *op = ox_block_first(block); op; op = ox_op_next(op))
#define OX_EACH_USE(use, value)                                                                    \
  for (OxUse *use = ox_value_first_use(value); use; use = ox_use_next(use))
#define OX_EACH_EDGE(edge, block)                                                                  \
  for (OxEdge *edge = ox_block_first_edge(block); edge; edge = ox_edge_next(edge))
#define OX_WALK(op, root) for (OxOp *op = (root); op; op = ox_walk_on(root, op))

#endif
