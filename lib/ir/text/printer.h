// The printer's state.
#ifndef OX_IR_TEXT_PRINTER_H
#define OX_IR_TEXT_PRINTER_H

#include "ir/implied.h"
#include "ir/internal.h"
#include "ir/text/chars.h"

/// The name that one type or attribute is printed by: a base, then `number` unless it is 0.
typedef struct OxAlias {
  uint32_t number;
  uint32_t order : 31; // its definition's position, from 1; 0 without one
  bool visited : 1;
} OxAlias;

/// Worked out before printing begins, and shared by the threads.
typedef struct OxAliases {
  OxAlias *by_id;
  size_t id_count;
  const OxAttr **defined;
  size_t count;
  OxMap *bases;             // of the types that have a name
  OX_VEC(OxAttr *) renamed; // pairs of a type and its own name
} OxAliases;
/// Gives types their own names back, and frees what the arena does not hold.
void ox_end_aliases(OxContext *ctx, const OxAliases *aliases);

/// A piece of the printer's `spellings`.
typedef struct OxPiece {
  uint32_t offset, size;
} OxPiece;

typedef struct OxAttrPiece {
  const OxAttr *attr;
  OxPiece piece;
} OxAttrPiece;

typedef struct OxDictPiece {
  const OxProps *props;
  const void *elided;
  OxPiece piece;
} OxDictPiece;

enum { OX_MEMO_ENTRIES = 4093, OX_NAMED_ARG = 1 << 30 };

typedef struct OxMemoEntry {
  uint32_t hash;
  uint32_t place : 28; // 1 more than its offset in `memo_store`, or 0
  uint32_t challenges : 4;
} OxMemoEntry;

struct OxPrinter {
  OxBuffer out;
  OxContext *ctx;
  OxOutput *file; // where full buffers go, if anywhere
  unsigned flags, indent;
  uint32_t next_value, next_argument;
  const OxAliases *aliases;
  uint32_t aliases_ready; // how many definitions have been printed
  size_t limit;           // for a message: the size past which nothing more is printed
  OxBuffer spellings;
  OxAttrPiece *pieces; // by a hash of the address; NULL while nothing is remembered
  OxDictPiece *dicts;
  size_t dict_mask;   // of `pieces` too
  OxMemoEntry *memos; // NULL while nothing is remembered
  OxBuffer memo_store;
  OX_APART(from_the_next);
};

/// Writes a value's name, of at most 31 characters, and returns its end.
static inline char *ox_write_value(char *to, const OxValue *value) {
  *to++ = '%';
  if (OX_UNLIKELY(!value))
    return mempcpy(to, "<<NULL>>", 8);
  if (value->id & OX_NAMED_ARG)
    to = mempcpy(to, "arg", 3);
  to = ox_write_uint(to, value->id & (OX_NAMED_ARG - 1));
  const OxOp *op = ox_value_op(value);
  if (OX_UNLIKELY(op && op->props->result_count > 1)) {
    *to++ = '#';
    to = ox_write_uint(to, value->index);
  }
  return to;
}

static inline char *ox_write_label(char *to, const OxBlock *block) {
  return ox_write_uint(mempcpy(to, "^bb", 3), block ? block->id : UINT32_MAX);
}

/// Whether an op's or an argument's location is printed.
static inline bool ox_shows_loc(unsigned flags, OxLoc loc) {
  return OX_UNLIKELY(flags & OX_PRINT_ALL_LOCATIONS || ox_loc_is_explicit(loc)) &&
         !(flags & OX_PRINT_NO_LOCATIONS);
}

void ox_collect_aliases(OxArena *arena, OxOp *root, unsigned flags, OxAliases *aliases);
void ox_print_alias_definitions(OxPrinter *p, size_t first, size_t end);
void ox_print_base(OxPrinter *p, const OxAttr *attr);

/// Prints the attribute's alias, if it has one by now.
OX_QUICK bool ox_print_alias(OxPrinter *p, const OxAttr *attr) {
  if (!(attr->flags & OX_NODE_ALIASED) || !p->aliases || attr->id >= p->aliases->id_count)
    return false;
  OxAlias alias = p->aliases->by_id[attr->id];
  if (alias.order - 1U >= p->aliases_ready)
    return false;
  if (attr->cls > OX_LOC_UNKNOWN)
    ox_put_text(&p->out, "#loc");
  else
    ox_print_base(p, attr);
  if (alias.number)
    ox_put_uint(&p->out, alias.number);
  return true;
}

/// Prints a type or attribute in full, not through its alias.
void ox_spell(OxPrinter *p, const OxAttr *attr);
void ox_print_string(OxPrinter *p, const char *bytes, size_t size);
void ox_print_loc(OxPrinter *p, OxLoc loc);
/// Prints `name = value`, or only the name for a unit.
void ox_print_entry(OxPrinter *p, const OxAttr *name, const OxAttr *value);
/// Prints what follows the mnemonic of a dialect's type or attribute.
void ox_print_body(OxPrinter *p, const OxAttr *attr);
void ox_print_enum_case(OxPrinter *p, const OxAttrKind *kind, int64_t value);
/// Keeps the output from `start` on, for printing again.
OxPiece ox_keep_piece(OxPrinter *p, size_t start);

/// Follows a syntax for `op` or, if that is NULL, for a type or attribute.
void ox_print_syntax(OxPrinter *p, const OxElement *list, OxOp *op, const OxSlot *slots,
                     OxAttr *const *values);
/// ox_print_attr_dict() for the attributes that the op's syntax string leaves over.
void ox_print_leftover_attrs(OxPrinter *p, const OxOp *op, bool keyword);
/// Prints the types of a run of results as they follow a `->`.
void ox_print_arrow_types(OxPrinter *p, const OxOp *op, size_t first, size_t count);
/// Prints what `spell` would for the op, from memory if an op like it was printed before.
void ox_print_remembered(OxPrinter *p, OxOp *op, void (*spell)(OxPrinter *p, OxOp *op));
void ox_print_op(OxPrinter *p, OxOp *op);
/// Prints the ops of a symbol table's block, on several threads if that pays.
void ox_print_symbols(OxPrinter *p, const OxBlock *block);
void ox_printer_flush(OxPrinter *p);

// memref.c
/// Spells a memref type or a layout.
void ox_spell_memref(OxPrinter *p, const OxAttr *attr);

#endif
