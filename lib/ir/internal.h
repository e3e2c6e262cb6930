// What the files of the core share.
#ifndef OX_IR_INTERNAL_H
#define OX_IR_INTERNAL_H

#include "ir/inline.h"
#include "ir/output.h"
#include "support/floats.h"

#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#if defined(__SANITIZE_ADDRESS__)
#define OX_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define OX_ASAN 1
#endif
#endif
#ifdef OX_ASAN
#include <sanitizer/asan_interface.h>
#define OX_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define OX_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define OX_POISON(memory, size) ((void)0)
#define OX_UNPOISON(memory, size) ((void)0)
#endif

#define OX_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define OX_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

// ---- The context ----

enum { OX_POOL_LIMIT = 512, OX_POOL_CLASSES = OX_POOL_LIMIT / 8 + 1, OX_MAX_THREADS = 64 };

typedef struct OxFreeList {
  void *first, *last;
} OxFreeList;

/// A diagnostic that waits for its turn while threads run.
typedef struct OxHeldDiagnostic {
  struct OxHeldDiagnostic *next;
  OxSeverity severity;
  OxLoc loc;
  char message[];
} OxHeldDiagnostic;

/// One thread's share of a context. Worker 0 is whichever thread the user calls from.
typedef struct OxWorker {
  OX_APART(before);
  OxContext *ctx;
  char *bump, *bump_end;
  size_t pooled; // bytes taken for IR so far
  OxFreeList free[OX_POOL_CLASSES];
  struct OxChunk *spare_chunks;
  char *slab;
  size_t slab_chunks; // that are left in it
  unsigned lock_depth;
  size_t errors;
  OxLoc loc; // where a constructor's error is reported
  OxHeldDiagnostic **held_end;
  bool lost_memory;
  bool guessing;          // it reads text out of order, so it may not define a named type
  uint64_t verified[512]; // hashes of ops' props and types that have met their definition
  OX_APART(after);
} OxWorker;

/// A hash set that threads read without a lock. Its entries begin with a 32-bit hash.
typedef struct OxSetTable {
  size_t mask;
  void **entries;
  // A byte of each entry's hash, or 0 where there is none. Being small, they stay in the cache.
  uint8_t marks[];
} OxSetTable;

typedef struct OxSet {
  OxSetTable *table;
  OX_APART(apart);
  size_t count;
  OX_APART(after);
} OxSet;

/// Parsed text, kept for diagnostics. At least OX_TEXT_PADDING zero bytes follow it.
typedef struct OxSource {
  const char *name;
  const char *text;
  size_t size;
  size_t mapped_size; // 0 unless it is a mapped file
  unsigned first_line;
  unsigned skipped; // the bytes of a byte order mark
  bool foreign;     // a frontend's, not parsed here
  uint32_t *line_starts;
  size_t line_count;
  uint8_t *line_sizes; // in place of the text and the starts, once those are dropped
  struct OxSource *next_spent;
} OxSource;
enum { OX_TEXT_PADDING = 64 };

static inline unsigned ox_bom_size(const char *text) {
  return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

typedef struct OxHeapBlock {
  struct OxHeapBlock *prev, *next;
} OxHeapBlock;

struct OxContext {
  bool parallel; // threads are at work, so shared state needs the lock
  bool allow_unregistered;
  bool has_aliases;
  bool ran_out; // of memory, at some time: what was being set up then stays half done
  unsigned threads;
  OxWorker main;
  OxWorker *workers[OX_MAX_THREADS];
  OxFreeList shared_free[OX_POOL_CLASSES];
  OxSet nodes, props, names;
  OxType *small_ints[3][129];
  OxAttr *small_numbers[2][130]; // of i32 and i64
  OxAttr *unit;
  OX_APART(before_lock);
  pthread_mutex_t lock;
  OxAllocator allocator;
  void *allocator_data;
  OxHeapBlock heap;
  OxArena *arena; // what lives as long as the context; under the lock
  uint32_t node_count, kind_count, interface_count;
  int64_t distinct_count;
  OX_VEC(OxDialect *) dialects;
  OX_VEC(OxPassDef *) passes;
  OX_VEC(OxSource *) sources;
  OxMap *source_owners; // from a module, or a frontend's name for a file, to its source
  OxSource *first_spent, *last_spent; // those without an owner that still have their text
  size_t spent_size;
  bool maps_files;
  uint32_t parsed_from; // the id of the first node of the module being parsed, or 0
  bool must_reparse;
  OxDiagnosticHandler handler;
  void *handler_data;
  OxEraseWatcher watcher;
  void *watcher_data;
  OxBuffer collected;
  bool reporting_no_memory, lost_diagnostics;
  locale_t c_locale;
};

extern _Thread_local OxWorker *ox_thread_worker;

static inline OxWorker *ox_worker(OxContext *ctx) {
  return ctx->parallel ? ox_thread_worker : &ctx->main;
}

void ox_take_lock(OxContext *ctx);

static inline void ox_lock(OxContext *ctx) {
  if (ctx->parallel && ox_thread_worker->lock_depth++ == 0)
    ox_take_lock(ctx);
}

static inline void ox_unlock(OxContext *ctx) {
  if (ctx->parallel && --ox_thread_worker->lock_depth == 0)
    pthread_mutex_unlock(&ctx->lock);
}

/// Where a failed allocation lands: in ox_protect(), or where a callback entered the library.
typedef struct OxGuard {
  jmp_buf landing;
  struct OxGuard *outer;
  OxWorker *worker;
  unsigned lock_depth;
  bool failed; // memory ran out in a call from a callback
} OxGuard;
extern _Thread_local OxGuard *ox_guard;
/// How many threads have a guard. Reading this is quicker than reading a thread's own variable.
extern size_t ox_guarded_threads;
void ox_guard_enter(OxGuard *guard, OxWorker *w);
void ox_guard_leave(OxGuard *guard);

/// Reports the failure and leaves for the nearest guard; without one, returns NULL.
void *ox_out_of_memory(OxContext *ctx);
/// ox_protect() for a step inside other work: running out of memory abandons that work too.
bool ox_protect_step(OxContext *ctx, bool (*body)(void *data), void *data);
/// ox_alloc() that returns NULL quietly.
void *ox_try_alloc(OxContext *ctx, size_t size);
void ox_heap_destroy(OxContext *ctx);
OxContext *ox_arena_context(const OxArena *arena);
bool ox_buffer_vformat(OxBuffer *buffer, const char *format, va_list args);
void ox_vreport(OxContext *ctx, OxSeverity severity, OxLoc loc, const char *op_name,
                const char *format, va_list args);
/// Reports an error where the parser stands, if one is at work, and returns NULL.
void *ox_refuse(OxContext *ctx, const char *format, ...) OX_PRINTF(2);
/// ox_parallel_for() over parts of the IR. It starts no thread for a small module.
bool ox_parallel_ir(OxContext *ctx, size_t count, bool (*job)(void *, size_t, unsigned),
                    void *data);

/// Makes room for one more item of a vector, outside ox_protect(), and says whether it could.
#define OX_HAS_ROOM(arena, vec)                                                                    \
  (OX_LIKELY((vec).count < (vec).capacity) ||                                                      \
   ox_vec_try_grow(arena, &(vec).items, &(vec).capacity, sizeof *(vec).items))

static inline bool ox_vec_try_grow(OxArena *arena, void *items_field, size_t *capacity,
                                   size_t item_size) {
  void *items;
  memcpy(&items, items_field, sizeof items);
  if (!(items = ox_vec_grow(arena, items, capacity, item_size)))
    return false;
  memcpy(items_field, &items, sizeof items);
  return true;
}

/// Memory for ops, blocks, arguments and attributes: recycled by size, which is a multiple of 8.
void *ox_pool_refill(OxWorker *w, size_t size);
void ox_pool_free(OxContext *ctx, void *memory, size_t size);
/// Hands a worker's free memory to the context, for whichever thread needs it next.
void ox_pool_share(OxWorker *w);

static inline void *ox_pool_alloc(OxContext *ctx, size_t size) {
  OxWorker *w = ox_worker(ctx);
  assert(size && size % 8 == 0);
  if (OX_UNLIKELY(size > OX_POOL_LIMIT))
    return ox_alloc(ctx, size);
  void *memory = w->free[size / 8].first;
  if (memory) {
    OX_UNPOISON(memory, size);
    w->free[size / 8].first = *(void **)memory;
    return memory;
  }
  if (OX_UNLIKELY((size_t)(w->bump_end - w->bump) < size ||
                  __atomic_load_n(&ctx->shared_free[size / 8].first, __ATOMIC_RELAXED)))
    return ox_pool_refill(w, size);
  memory = w->bump;
  w->bump += size;
  __builtin_prefetch((char *)memory + 2048, 1);
  __builtin_prefetch((char *)memory + 2048 + 64, 1);
  OX_UNPOISON(memory, size);
  return memory;
}

/// A place in parsed text has its low bit set; any other location is a pointer to an attribute.
static inline OxLoc ox_source_loc(size_t source, size_t offset) {
  return (OxLoc)source << 32 | (OxLoc)offset << 1 | 1;
}
/// Registers text for diagnostics, and gives its number in `*index`.
OxSource *ox_source_add(OxContext *ctx, const char *name, size_t *index);
/// Ties a source's text to the life of `owner`. The one that it had before, if any, is spent.
void ox_source_own(OxContext *ctx, const void *owner, OxSource *source);
/// Says that a source's text is not needed for long. Places in it keep their lines and columns.
void ox_source_spend(OxContext *ctx, OxSource *source);
/// The text of the line that holds a place in parsed text, and the place's offset in that line.
const char *ox_source_line(OxContext *ctx, OxLoc loc, size_t *size, size_t *offset);
OxAttr *ox_file_loc_attr(OxContext *ctx, OxAttr *file, const uint32_t range[4]);

// ---- Interning ----

static inline uint8_t ox_set_mark(uint32_t hash) { return (uint8_t)(hash >> 24 | 1); }

#define OX_SET_EACH(entry, type, set, wanted)                                                      \
  const OxSetTable *table_ = OX_ACQUIRE((set).table);                                              \
  size_t index_ = (wanted);                                                                        \
  type *entry;                                                                                     \
  for (uint8_t mark_; (mark_ = OX_ACQUIRE(table_->marks[index_ &= table_->mask])); index_++)       \
    if (mark_ == ox_set_mark(wanted) && (entry = table_->entries[index_]))

bool ox_set_init(OxContext *ctx, OxSet *set, size_t capacity);
/// Makes room for `count` entries in all. The caller holds the lock.
bool ox_set_reserve(OxContext *ctx, OxSet *set, size_t count);
/// Adds an entry that is not there yet. The caller holds the lock.
bool ox_set_insert(OxContext *ctx, OxSet *set, void *entry);

typedef struct OxNodeKey {
  OxClass cls;
  const OxAttrKind *kind;
  OxType *type;
  int64_t word;
  OxAttr *const *parts;
  size_t count;
  const void *data;
  size_t size;
} OxNodeKey;

OxAttr *ox_intern(OxContext *ctx, const OxNodeKey *key);
/// Starts to fetch the memory that interning this key will need.
void ox_intern_soon(OxContext *ctx, const OxNodeKey *key);

static inline OxNodeKey ox_file_loc_key(OxAttr *const *file, const uint32_t range[4]) {
  return (OxNodeKey){.cls = OX_LOC_FILE, .parts = file, .count = 1, .data = range, .size = 16};
}

/// Interns a dialect's type or attribute. `params` has every slot, and gains the defaults.
OxAttr *ox_intern_dialect(const OxAttrKind *kind, OxAttr **params);
OxAttr *ox_intern_declared(const OxAttrKind *kind, OxAttr *id);
OxAttr *ox_enum_value(const OxAttrKind *kind, int64_t value);
bool ox_enum_holds(const OxAttrKind *kind, int64_t value);
/// The bytes that one element of dense data takes, or 0 if the type cannot be one.
size_t ox_element_size(const OxType *element);

/// The encoding of the decimal literal at `text`.
OxU128 ox_float_from_decimal(OxContext *ctx, OxFloatFormat format, const char *text);
/// Writes the shortest usual spelling that reads back as the same bits.
void ox_float_spell(OxContext *ctx, OxFloatFormat format, OxU128 bits, char text[48]);
/// An integer constant from digits in base 10 or 16, or NULL if it is out of the type's range.
OxAttr *ox_int_from_digits(OxContext *ctx, OxType *type, bool negative, unsigned base,
                           const char *digits, size_t count);

static inline unsigned ox_digit_value(char c) {
  return c <= '9' ? (unsigned)(c - '0') : (unsigned)((c | 32) - 'a' + 10);
}

// ---- Dialects ----

typedef enum OxSpace {
  OX_SPACE_DIALECT,
  OX_SPACE_OP,
  OX_SPACE_TYPE,
  OX_SPACE_ATTR,
  OX_SPACE_CONSTRAINT,
  OX_SPACE_DIRECTIVE,
  OX_SPACE_INTERFACE,
  OX_SPACE_UNREGISTERED_OP,
} OxSpace;

typedef enum OxKindState { OX_RAW, OX_COMPILING, OX_READY, OX_BROKEN } OxKindState;

struct OxDialect {
  OxContext *ctx;
  const OxDialectDef *origin;
  OxDialectDef def;
  uint8_t state;
  bool is_partial; // see ox_mark_partial()
  OX_VEC(OxOpKind *) ops;
  OX_VEC(OxAttrKind *) types;
  OX_VEC(OxAttrKind *) attrs;
  OX_VEC(OxAttrKind *) enums;
};

/// What a name stands for, loading its dialect if need be. A kind may not be compiled yet.
void *ox_lookup(OxContext *ctx, OxSpace space, const char *name, size_t size);
// False only if no op of this name has ever been parsed or built.
bool ox_has_met_op(OxContext *ctx, const char *name);
/// The same for "dialect.name".
void *ox_lookup_in(OxContext *ctx, OxSpace space, const char *dialect, size_t dialect_size,
                   const char *name, size_t size);
/// The registered dialect that a name's first part names.
OxDialect *ox_dialect_of(OxContext *ctx, const char *name, size_t size);
/// The compiled kind of op for a name, unregistered if that is allowed. It reports if there is
/// none.
const OxOpKind *ox_require_op(OxContext *ctx, const char *name, size_t size);
/// The compiled type, attribute or enumeration for a name. It reports if there is none.
const OxAttrKind *ox_require_attr_kind(OxContext *ctx, OxSpace space, const char *name);
bool ox_compile_op(OxOpKind *kind);
bool ox_compile_attr(OxAttrKind *kind);
bool ox_impl_add(OxContext *ctx, OxImplTable *table, const char *name, const void *methods);
extern const OxDialectDef ox_builtin_dialect;

static inline bool ox_op_ready(const OxOpKind *kind) {
  return OX_LIKELY(OX_ACQUIRE(kind->state) == OX_READY) || ox_compile_op((OxOpKind *)kind);
}

static inline bool ox_attr_ready(const OxAttrKind *kind) {
  return OX_LIKELY(OX_ACQUIRE(kind->state) == OX_READY) || ox_compile_attr((OxAttrKind *)kind);
}

enum { OX_MAX_GROUPS = 24, OX_MAX_SLOTS = 96, OX_MAX_PARAMS = 24 };
typedef enum OxArity { OX_ONE, OX_OPTIONAL, OX_VARIADIC } OxArity;

/// One alternative of a constraint; exactly one field is set.
typedef struct OxAlternative {
  OxType *exact; // this type or, for an attribute, a number of this type
  const OxAttrKind *kind;
  const OxConstraintDef *def;
} OxAlternative;

typedef struct OxConstraint {
  OxAlternative *alternatives;
  size_t count; // 0 allows anything
} OxConstraint;

/// A declared operand or result, or a run of them.
struct OxGroup {
  const char *name;
  OxArity arity;
  OxConstraint constraint;
  OxType *exact;
  uint32_t same; // the groups that have this one's type, itself among them
  const OxConstraintDef *derive;
  uint8_t source; // the group that `derive` looks at
};

/// A declared attribute or parameter.
struct OxSlot {
  OxAttr *name;
  const char *role; // from "name/role": a second name for ox_get(), which several ops can share
  OxAttr *fallback;
  OxConstraint constraint;
  bool optional, list;
  bool in_syntax; // so attr-dict leaves it out
};

bool ox_accepts_type(const OxConstraint *constraint, OxType *type);
bool ox_slot_accepts(const OxSlot *slot, OxAttr *value);
/// Words that complete "must be ...". The context owns them.
const char *ox_constraint_str(OxContext *ctx, const OxConstraint *constraint);
/// The type that group `g` must have, given `types[i]` for each group in the mask `known`.
OxType *ox_implied_type(const OxOpKind *kind, unsigned g, OxType *const *types, uint32_t known);

typedef enum OxElementOp {
  OX_EL_END,
  OX_EL_LITERAL,
  OX_EL_SPACE, // printed, never read
  OX_EL_NEWLINE,
  OX_EL_OPERAND,
  OX_EL_TYPE,
  OX_EL_FUNCTIONAL_TYPE,
  OX_EL_ATTR,
  OX_EL_FLAG, // a unit attribute that the literal before it spells
  OX_EL_ATTR_DICT,
  OX_EL_REGION,
  OX_EL_SUCCESSOR,
  OX_EL_OPTIONAL,
  OX_EL_CLAUSES, // oilist: `body` is a list of optional groups, in any order
  OX_EL_STRUCT,  // `body` is a list of attributes, as `name = value` in any order
  OX_EL_PARAMS,  // the same, in order and without names
  OX_EL_CUSTOM,  // `body` is the list of its arguments
} OxElementOp;

/// One step of a compiled syntax string. Lists end with OX_EL_END.
struct OxElement {
  uint8_t op;
  bool space;   // a space comes before it
  bool variant; // a keyword literal; a qualified type or attribute; attr-dict-with-keyword
  bool many;
  bool anchor;
  uint8_t index, second;
  uint16_t size;
  const char *text; // a literal, after one space and before 32 readable bytes
  OxElement *body, *otherwise;
  const OxDirectiveDef *directive;
  const unsigned *args;
};

/// The names that a syntax string can use.
typedef struct OxSyntaxScope {
  OxDialect *dialect;
  const char *owner;
  const OxOpKind *op; // NULL for a type or attribute
  OxSlot *slots;
  size_t slot_count;
  const char *const *regions, *const *successors;
} OxSyntaxScope;
const OxElement *ox_compile_syntax(const OxSyntaxScope *scope, const char *text);
/// Reads a slot's value in its custom spelling from a string in a definition.
OxAttr *ox_slot_from_text(OxContext *ctx, const OxSlot *slot, const char *text);

// ---- Operations ----

enum { OX_ORDER_STEP = 16 };
#define OX_ADDRESS_MASK (((uintptr_t)1 << 48) - 1)

typedef struct OxSlotValue {
  size_t slot;
  OxAttr *value;
} OxSlotValue;

typedef struct OxCounts {
  size_t results, edges, regions;
} OxCounts;

static inline OxCounts ox_counts_of(const OxProps *props) {
  return (OxCounts){props->result_count, props->edge_count, props->region_count};
}

static inline bool ox_has_counts(const OxProps *props, OxCounts counts) {
  return props->result_count == counts.results && props->edge_count == counts.edges &&
         props->region_count == counts.regions;
}

/// Interns an op's attributes. Each slot is named at most once; `values` is used as scratch.
const OxProps *ox_props_get(const OxOpKind *kind, OxCounts counts, OxSlotValue *values,
                            size_t count, OxAttr *extra);
/// Lists the slots that differ from their default, and returns how many there are.
size_t ox_props_list(const OxProps *props, OxSlotValue *values);
int ox_slot_named(const OxOpKind *kind, const OxAttr *name);

/// The bytes of an op that lie before its header, and those from there on.
static inline size_t ox_front_size(const OxProps *props) {
  return props->result_count * sizeof(OxValue) + props->edge_count * sizeof(OxEdge) +
         props->region_count * sizeof(OxRegion);
}
static inline size_t ox_back_size(size_t operands) {
  return sizeof(OxOp) + OX_MAX(operands * sizeof(OxUse), sizeof(OxUse *));
}

/// Makes an op whose operands, edges and result types the caller then fills in.
OX_QUICK OxOp *ox_op_alloc(OxContext *ctx, const OxProps *props, OxLoc loc, size_t operands) {
  size_t front = ox_front_size(props), results = props->result_count, regions = props->region_count;
  char *memory = OX_LIKELY(operands < OX_ARGUMENT_BIT)
                     ? ox_pool_alloc(ctx, front + ox_back_size(operands))
                     : ox_out_of_memory(ctx);
  if (!memory)
    return NULL;
  OxOp *op = (OxOp *)(void *)(memory + front);
  *op = (OxOp){.props = props, .loc = loc, .operand_count = (uint32_t)operands};
  for (uint32_t i = 0; i < results; i++)
    *OX_RESULT(op, i) = (OxValue){NULL, NULL, UINT32_MAX, i};
  for (size_t i = 0; OX_UNLIKELY(i < regions); i++)
    ((OxRegion *)(void *)memory)[i] = (OxRegion){.op = op};
  return op;
}

void ox_edge_init(OxOp *op, size_t index, OxBlock *block, size_t first, size_t count);
/// Makes a block that is in no region.
OxBlock *ox_block_alloc(OxContext *ctx);
void ox_block_free(OxContext *ctx, OxBlock *block);
OxValue *ox_block_append_arg(OxContext *ctx, OxBlock *block, OxType *type, OxLoc loc);
void ox_block_unlink(OxBlock *block);
/// Frees an argument that has no uses.
void ox_argument_free(OxContext *ctx, OxValue *argument);
/// The size of a declared group of operands or results, and its first member's index.
size_t ox_group_range(const OxOp *op, unsigned g, size_t *first);

static inline size_t ox_own_operands(const OxOp *op) {
  return op->props->edge_count ? OX_EDGES(op)->first : op->operand_count;
}

/// Puts a use that is in no list at the head of the value's.
static inline void ox_use_link(OxUse *use, size_t index, bool moved, OxValue *value) {
  OxUse *next = value ? value->first_use : NULL;
  *use = (OxUse){value, next, (uintptr_t)value & OX_ADDRESS_MASK, moved,
                 OX_MIN(index, (size_t)OX_FAR_PLACE) & OX_FAR_PLACE};
  if (next)
    next->link = (uintptr_t)&use->next & OX_ADDRESS_MASK;
  if (OX_LIKELY(value))
    value->first_use = use;
}
_Static_assert(offsetof(OxValue, first_use) == 0, "a first use links to its value");

/// Sets an operand of an op from ox_op_alloc().
static inline void ox_operand_init(OxOp *op, size_t index, OxValue *value) {
  ox_use_link((OxUse *)(op + 1) + index, index, false, value);
}

static inline void ox_use_unlink(OxUse *use) {
  OxUse **link = (OxUse **)(uintptr_t)use->link; // NOLINT(performance-no-int-to-ptr)
  if (!use->value)
    return;
  assert(*link == use);
  *link = use->next;
  if (use->next)
    use->next->link = use->link;
  use->value = NULL;
}

/// Puts an op that is in no block at the end of one.
static inline void ox_op_append(OxOp *op, OxBlock *block) {
  OxOp *last = block->last;
  uint32_t low = last ? last->order : 0;
  op->block = block;
  op->prev = last;
  op->order = (low + OX_ORDER_STEP) & INT32_MAX;
  *(last ? &last->next : &block->first) = block->last = op;
  if (OX_UNLIKELY(low > INT32_MAX - OX_ORDER_STEP))
    block->ordered = false;
  if (OX_UNLIKELY(op->props->region_count))
    block->region->nests = true;
}

/// What a builder tells the driver that lent it out.
typedef enum OxChange { OX_INSERTED, OX_CHANGED, OX_REPLACING, OX_ERASING } OxChange;
void ox_builder_listen(OxBuilder *b, void (*listener)(void *data, OxChange change, OxOp *op),
                       void *data);

/// Verifies an op whose siblings may be changing, given the symbols around it.
bool ox_verify_within(OxOp *op, const OxSymbolTable *symbols);

#endif
