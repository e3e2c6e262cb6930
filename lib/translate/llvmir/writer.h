// What the parts of the LLVM IR writer share.
//
// Each op of the module is written by itself, on any thread, into that thread's buffer. Text that
// needs a module-wide number or definition (a metadata node, a named struct) holds a mark in its
// place: a control byte, which escaping keeps out of all other text, a pointer and its id. One
// thread copies the pieces in the module's order and numbers the marks as it meets them, so the
// result does not depend on the threads.
#ifndef OX_TARGET_LLVMIR_WRITER_H
#define OX_TARGET_LLVMIR_WRITER_H

#include "dialects/llvm/ops.h"
#include "translate/llvmir/llvmir.h"

/// A kept spelling. At least 32 readable bytes follow it, and the first is a NUL.
typedef struct Text {
  const char *data;
  size_t size;
} Text;

/// What a mark's attribute is.
typedef enum Mark {
  MARK_NODE,    // an attribute that stands for a metadata node
  MARK_SPELLED, // a string: the text of a metadata node
  MARK_GROUP,   // a string: the text of an attribute group
  MARK_STRUCT,  // a struct type that has a name
  MARK_DECLARE, // two strings: an intrinsic's name and its declaration. It takes no room.
} Mark;
enum { MARK_BYTE = 1, MARK_SIZE = 2 + sizeof(OxAttr *) + sizeof(uint32_t) };

/// The places in an instruction or a definition where attributes are spelled.
typedef enum Part {
  PART_PREFIX,   // before the opcode; a symbol's linkage
  PART_FLAGS,    // after the opcode
  PART_ADDRESS,  // a symbol's unnamed_addr
  PART_GROUP,    // function attributes
  PART_SUFFIX,   // after the operands
  PART_METADATA, // attachments
  PART_LOOP,     // the attachment that follows a branch into the block that splits its edge
  PART_COUNT,
} Part;

/// The spelling of one set of an op's attributes.
typedef struct Decor {
  Text parts[PART_COUNT];
  Text opcode;           // with the flags
  const char *unwritten; // the name of an attribute that means nothing to LLVM, or NULL
} Decor;

/// A hash table from two words to a text or a pointer. The first word is never NULL.
typedef struct CacheEntry {
  const void *key;
  uintptr_t role;
  union {
    Text text;
    void *pointer;
    size_t number;
  };
} CacheEntry;

typedef struct Cache {
  CacheEntry *entries;
  size_t mask, count;
} Cache;

/// The second word of a key, where it is not a pointer.
enum {
  ROLE_TYPE,
  ROLE_DECOR,
  ROLE_PLAN,
  ROLE_PARAMETER,
  ROLE_PASSTHROUGH,
  ROLE_TAGS,
  ROLE_UNIT,
  ROLE_SCOPE,
  ROLE_SYMBOL,
  ROLE_FLAG,
  ROLE_FIELDS,
  ROLE_FREE, // the first of the numbers that a file may use with keys of its own
};

typedef struct Module Module;
typedef struct Body Body;

/// One thread's state.
typedef struct Writer {
  OxContext *ctx;
  const Module *module;
  OxBuffer out;
  OxArena *arena;   // lasts as long as the writer
  OxArena *scratch; // lasts for one op of the module
  Cache cache;
  OxLlvmLayout *layout;     // made when it is first needed
  OX_VEC(Text) constants;   // the spellings of the current function's constant values
  Body *body;               // the blocks and edges of the current function
  const OxAttr *subprogram; // the current function's debug node, or NULL if it has none
  const char *file;         // that node's
  const OxAttr *declared;   // the debug intrinsic that the current function marked last
  size_t temporaries;       // how many the current function has
  bool nvvm, typed;         // the text is for libNVVM; it is LLVM 7's
  bool bf16_is_i16;
  OxOp *op; // where an error is reported
  bool failed;
} Writer;

struct Module {
  OxOp *op;
  OxLLVMIROptions options;
  OxSymbolTable *symbols;
  const OxAttr *zero, *undef, *poison;
  bool for_gpu;
  bool bf16_is_i16;
  bool is_llvm21;
};

/// A value whose number has this bit is spelled by `constants`; any other is `%number`,
/// or `%vnumber` with typed pointers.
#define CONSTANT_BIT 0x80000000U

// ---- text.c ----

/// Reports an error at the current op, unless one has been reported. Returns false.
bool ox_ll_fail(Writer *w, const char *format, ...) OX_PRINTF(2);
/// Takes what was written since `start` out of the buffer and keeps it.
Text ox_ll_cut(Writer *w, size_t start);
/// The same, as a string attribute.
OxAttr *ox_ll_take(Writer *w, size_t start);
/// Adds a key that is not there. The entry is valid until the next is added.
CacheEntry *ox_ll_cache_add(Writer *w, const void *key, uintptr_t role);
/// ox_ll_cut(), and unless an error has been reported, caches the text.
Text ox_ll_remember(Writer *w, size_t start, const void *key, uintptr_t role);
void ox_ll_escaped(Writer *w, const char *bytes, size_t size);
/// Writes a string attribute in quotes.
void ox_ll_quoted(Writer *w, const OxAttr *string);
/// Writes `sigil` and a string or a symbol's name, quoted if it must be.
void ox_ll_name(Writer *w, char sigil, const OxAttr *name);
void ox_ll_mark(Writer *w, Mark mark, const OxAttr *attr);
/// Replaces what was written since `start` with a mark for it.
void ox_ll_mark_since(Writer *w, Mark mark, size_t start);

/// The same for the declaration of the function `name`.
void ox_ll_declare_since(Writer *w, OxAttr *name, size_t start);

static inline CacheEntry *cache_slot(const Cache *cache, const void *key, uintptr_t role) {
  size_t at = (((uintptr_t)key + role * 31) * 0x9e3779b97f4a7c15U) >> 36;
  for (;; at++) {
    CacheEntry *entry = &cache->entries[at & cache->mask];
    if (OX_LIKELY(entry->key == key && entry->role == role) || !entry->key)
      return entry;
  }
}

static inline CacheEntry *cached(const Writer *w, const void *key, uintptr_t role) {
  CacheEntry *entry = cache_slot(&w->cache, key, role);
  return entry->key ? entry : NULL;
}

static inline void put(Writer *w, const char *text) { ox_put_text(&w->out, text); }
static inline void put_char(Writer *w, char c) { ox_put_char(&w->out, c); }
static inline void put_uint(Writer *w, uint64_t value) { ox_put_uint(&w->out, value); }
static inline void put_int(Writer *w, int64_t value) { ox_buffer_int(&w->out, value); }
#define PUT_FORMAT(w, ...) ((void)ox_buffer_format(&(w)->out, __VA_ARGS__))

static inline void put_text(Writer *w, Text text) {
  if (text.size)
    ox_put_padded(&w->out, text.data, text.size);
}

/// Writes a comma before each item of a list but the first.
static inline void put_comma(Writer *w, size_t index) {
  if (index)
    put(w, ", ");
}

// ---- types.c ----

Text ox_ll_spell_type(Writer *w, OxType *type);
/// Writes the suffix that a type gives to the name of an overloaded intrinsic.
void ox_ll_mangled_type(Writer *w, OxType *type);
/// Writes a struct's fields in their brackets.
void ox_ll_struct_body(Writer *w, OxType *type);
/// The bracket that opens or closes a constant of an aggregate type.
const char *ox_ll_bracket(OxType *type, bool close);

static inline Text type_text(Writer *w, OxType *type) {
  const CacheEntry *entry = cached(w, type, ROLE_TYPE);
  return OX_LIKELY(entry) ? entry->text : ox_ll_spell_type(w, type);
}

static inline bool is_pointer(const OxType *type) {
  return ox_type_code(type, &ox_llvm_dialect) == OX_LLVM_PTR_TYPE;
}

/// Whether this is bf16 and LLVM has no such type, so that an i16 holds its bits.
static inline bool is_soft(const Writer *w, const OxType *type) {
  return w->bf16_is_i16 && ox_type_float_format(type) == OX_BF16;
}

static inline void put_type(Writer *w, OxType *type) { put_text(w, type_text(w, type)); }

/// Writes a type, or `void` for NULL.
static inline void put_result_type(Writer *w, OxType *type) {
  if (type)
    put_type(w, type);
  else
    put(w, "void");
}

// ---- attributes.c, parameters.c ----

const Decor *ox_ll_spell_decor(Writer *w, OxOp *op);
/// The attributes of one of the parameters or results in `list`, each with a space before it.
Text ox_ll_parameter_attrs(Writer *w, const OxAttr *list, size_t index);
/// Writes the function attributes in a `passthrough` list.
void ox_ll_passthrough(Writer *w, const OxAttr *list);
/// Where LLVM packs the two bits (read, write) for each kind of memory.
enum { MEMORY_ARGUMENT, MEMORY_INACCESSIBLE, MEMORY_ERRNO, MEMORY_OTHER };
void ox_ll_memory_effects(Writer *w, unsigned effects);
/// Whether an attribute that the writer does not know must not be passed over.
bool ox_ll_is_reserved(const char *name);

static inline const Decor *decor_of(Writer *w, OxOp *op) {
  const CacheEntry *entry = cached(w, ox_op_attr_key(op), ROLE_DECOR);
  const Decor *decor = OX_LIKELY(entry) ? entry->pointer : ox_ll_spell_decor(w, op);
  if (OX_UNLIKELY(decor->unwritten))
    ox_reportf(w->ctx, OX_WARNING, ox_op_loc(op), "attribute '%s' has no meaning in LLVM IR",
               decor->unwritten);
  return decor;
}

// ---- constants.c, initializers.c ----

enum { MAX_CONSTANT_PARTS = 1 << 27 };

/// Whether the op is no instruction in LLVM IR, but spelled at each of its uses.
static inline bool is_constant_op(const OxOp *op) {
  return ox_llvm_op(op) >= OX_LLVM_CONSTANT && ox_llvm_op(op) <= OX_LLVM_BLOCKADDRESS;
}

/// Writes a constant of `type`, without the type. Of a string or dense data it takes the elements
/// from `offset` on.
void ox_ll_constant(Writer *w, OxType *type, const OxAttr *value, size_t offset);
/// The constant of a member of such a constant; it updates `*offset`.
const OxAttr *ox_ll_constant_member(OxType *type, const OxAttr *value, size_t index,
                                    size_t *offset);
/// Writes the address of a symbol.
void ox_ll_address(Writer *w, const OxAttr *symbol);
/// The value of a constant op as an attribute; NULL for a block's address.
const OxAttr *ox_ll_constant_attr(Writer *w, const OxOp *op);
/// The spelling of a constant op's result.
Text ox_ll_constant_op(Writer *w, OxOp *op);
/// Writes the value that the region of a global or an alias returns, without its type.
void ox_ll_initializer(Writer *w, OxOp *global);

// ---- function.c, instructions.c, calls.c ----

void ox_ll_function(Writer *w, OxOp *func);
/// Writes `label %name` for a successor of the terminator that is being written.
void ox_ll_successor(Writer *w, OxOp *op, size_t index);
void ox_ll_instruction(Writer *w, OxOp *op);
const char *ox_ll_opcode(const OxOp *op);
void ox_ll_gep_indices(Writer *w, const OxOp *op);

/// An argument of a call: a value or else an attribute. Without a type it is metadata.
typedef struct Argument {
  OxType *type;
  const OxValue *value;
  const OxAttr *attr;
  uint64_t alignment;
  Text cast; // what to write in place of the value, if anything
} Argument;

/// A call of a symbol, of an address or, with neither, of the op's assembly text.
typedef struct Call {
  OxOp *op;
  OxAttr *symbol;
  const OxValue *address;
  Text cast; // what to write in place of either, if anything
  OxType *result;
  OxType *variadic; // the callee's type, if that is variadic
  Argument *arguments;
  size_t count;
  const OxAttr *arg_attrs;
  Text result_attrs;
  bool bundles;
  bool forwards_varargs;
} Call;

static inline bool is_call_op(const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  return (code >= OX_LLVM_CALL && code <= OX_LLVM_INLINE_ASM) ||
         (code >= OX_LLVM_DBG_DECLARE && code <= OX_LLVM_ASSUME) || code >= OX_LLVM_MEMCPY;
}

void ox_ll_call(Writer *w, OxOp *op, const Decor *decor);
/// Marks the declaration that the call implies, unless the module has its own.
void ox_ll_declare(Writer *w, const Call *call);
/// Whether a declared attribute of an intrinsic's op is one of the call's arguments.
bool ox_ll_is_argument(const OxOp *op, size_t slot);
void ox_ll_intrinsic(Writer *w, OxOp *op, const Decor *decor);

static inline void put_value(Writer *w, const OxValue *value) {
  uint32_t id = ox_value_id(value);
  if (id & CONSTANT_BIT) {
    put_text(w, w->constants.items[id & ~CONSTANT_BIT]);
    return;
  }
  char *at = ox_room(&w->out, 24);
  at[0] = '%';
  at[1] = 'v';
  w->out.size = (size_t)(ox_write_uint(at + 1 + w->typed, id) - w->out.data);
}

/// Writes `type value`.
static inline void put_typed(Writer *w, const OxValue *value) {
  put_type(w, ox_value_type(value));
  put_char(w, ' ');
  put_value(w, value);
}

/// Whether the op gives a value. MLIR's importer gives `!llvm.void` results to some that do not.
static inline bool gives_value(const OxOp *op) {
  return ox_op_result_count(op) &&
         ox_type_code(ox_op_result_type(op, 0), &ox_llvm_dialect) != OX_LLVM_VOID_TYPE;
}

/// Starts the line of the instruction that gives the op's result, if it has one.
static inline void begin_instruction(Writer *w, const OxOp *op) {
  put(w, "  ");
  if (gives_value(op)) {
    put_value(w, ox_op_result(op, 0));
    put(w, " = ");
  }
}

/// Writes the op's `!dbg` attachment, in a function that has a subprogram.
void ox_ll_location(Writer *w, const OxOp *op);

/// Ends an instruction's line with its attachments.
static inline void end_instruction(Writer *w, const Decor *decor) {
  put_text(w, decor->parts[PART_METADATA]);
  put_text(w, decor->parts[PART_LOOP]);
  if (w->subprogram)
    ox_ll_location(w, w->op);
  put_char(w, '\n');
}

// ---- globals.c, metadata.c ----

/// Writes one op of the module that is not a function.
void ox_ll_global(Writer *w, OxOp *op);
/// Writes the target and the module's assembly text.
void ox_ll_module_header(Writer *w);
/// Writes the lists that the whole module contributes to: constructors and named metadata.
void ox_ll_module_lists(Writer *w);
/// Writes the versions of the debug info and of libNVVM's format, where they apply.
void ox_ll_versions(Writer *w, bool debug_info);
/// Adds to named metadata a node of one item, or of an array's items.
void ox_ll_named_list(Writer *w, const char *name, const OxAttr *item);
/// Writes the definition of the metadata node that an attribute stands for.
void ox_ll_node(Writer *w, const OxAttr *attr);
/// Writes a metadata operand: a string, a number, a symbol or a list of them.
void ox_ll_metadata(Writer *w, const OxAttr *value);

// ---- debug/ ----

/// Writes the definition of a `#llvm.di_*` node; false if the attribute is none.
bool ox_ll_debug_node(Writer *w, const OxAttr *attr);
/// Whether LLVM 7 knows each step of a `#llvm.di_expression`.
bool ox_ll_is_old_expression(Writer *w, const OxAttr *expression);
/// The debug node itself or its nearest scope of this kind, or NULL.
const OxAttr *ox_ll_outer_scope(const OxAttr *scope, OxLlvmAttr kind);
bool ox_ll_is_definition(const OxAttr *subprogram);
/// The `recId` of a debug node, or NULL.
const OxAttr *ox_ll_recursion_id(const OxAttr *attr);
/// Whether the debug node only stands for another with the same `recId`.
bool ox_ll_is_stub(const OxAttr *attr);
/// Settles the function's subprogram, and writes its attachment if it has one.
void ox_ll_subprogram(Writer *w, OxOp *func);
/// Writes a comma and the location of a loop's start or end, if that has a scope.
void ox_ll_loop_location(Writer *w, const OxAttr *loc);
void ox_ll_file(Writer *w, const char *file);
/// Writes the name of a file or a folder in quotes.
void ox_ll_path(Writer *w, OxSpan path);
/// The text of the unit that the nodes made here belong to.
const OxAttr *ox_ll_own_unit(Writer *w);
/// The name and `mir` type of the variable that an op holds, if it is to be described; or NULL.
const OxAttr *ox_ll_variable_of(Writer *w, const OxOp *op);
/// Writes the call that describes the variable in a slot, if there is one.
void ox_ll_declare_variable(Writer *w, const OxOp *alloca);
/// Writes the node of the variable that a global holds.
void ox_ll_global_variable(Writer *w, const OxOp *global);
/// Writes the list of all those, which the unit attribute stands for.
void ox_ll_global_variables(Writer *w);
void ox_ll_mir_type(Writer *w, const OxType *type);

// ---- annotations.c and typed.c: the forms of libNVVM and of older LLVMs ----

/// Writes the annotations that make a function a kernel and bound its launch.
void ox_ll_annotate(Writer *w, OxOp *func);
void ox_ll_annotate_grid_constants(Writer *w, OxOp *func);
/// Writes `@llvm.used`, with what the module's own has and all that the host may look up.
void ox_ll_used_list(Writer *w);
bool ox_ll_is_used_list(const OxOp *op);
bool ox_ll_typed_instruction(Writer *w, OxOp *op, const Decor *decor);
/// Writes the casts that a call of a function needs, and notes them in `call`.
void ox_ll_typed_call(Writer *w, Call *call);
/// Writes the type of a typed pointer, with the space and the shape of `like`, which may be NULL.
void ox_ll_pointer_to(Writer *w, OxType *pointee, const OxType *like);
/// With typed pointers, the type that a parameter passes by value or its `ox.pointee`; else NULL.
OxType *ox_ll_by_value(const Writer *w, const OxAttr *arg_attrs, size_t index);
/// The array that stands for such a parameter, if one must; else NULL.
OxType *ox_ll_as_array(Writer *w, const OxAttr *arg_attrs, size_t index);
/// Defines the pointer to such a parameter, at the start of its function.
void ox_ll_receive(Writer *w, const OxValue *value, const OxAttr *arg_attrs, size_t index);
void ox_ll_parameter_type(Writer *w, OxType *type, const OxAttr *arg_attrs, size_t index);
/// Defines a value from its typed pointer.
void ox_ll_cast_back(Writer *w, const OxValue *value, OxType *pointee);
/// Writes a type and a value, which for a slot is the slot itself and no cast of it.
void ox_ll_variable_address(Writer *w, const OxValue *value);
/// Writes a symbol's own type and its name.
void ox_ll_typed_symbol(Writer *w, const OxOp *symbol);
OxType *ox_ll_address_type(const Writer *w, const OxOp *symbol);
OxType *ox_ll_gep_pointee(const OxOp *gep);

#endif
