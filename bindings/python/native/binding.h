// What the files of the extension `oxir._ox` share. It uses only ox's public API and Python's
// limited one, and keeps these rules so that no use from Python can crash:
//
// - Each call holds its context. Other threads wait, so the GIL may be released at any point.
// - Only the outermost call may change the IR. Python code that runs inside a call (a hook, a
//   finaliser, `__index__`) can only read, and what it drops is freed when that call ends.
// - ox tells the context of each object that it frees, and the object's handle goes stale.
// - Only a module that has been verified reaches a pass, the custom printer or a compiler.
#ifndef OXIR_BINDING_H
#define OXIR_BINDING_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ox/ox.h>
#include <pthread.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
/// Raises, and gives a value that serves as NULL or as false.
#define FAIL(exception, ...) (PyErr_Format(PyExc_##exception, __VA_ARGS__), (void *)0)

/// The letters are those of the signatures in calls.c.
typedef enum Kind {
  OP = 'o',
  VALUE = 'v',
  BLOCK = 'b',
  REGION = 'r',
  ATTRIBUTE = 'a', ///< or a type
  LOCATION = 'l',
  TREE = 't', ///< owns an op that is in no block, and erases it when its last handle goes
  DEVICE = 'd',
  PROGRAM = 'p',
  KERNEL = 'k',
  MEMORY = 'm',
} Kind;

typedef struct Context Context;

typedef struct Handle {
  PyObject ob_base;
  void *pointer; ///< NULL once it is stale
  Context *context;
  /// The tree of a piece of IR, or NULL for IR that ox owns, which is only for reading. The device
  /// or program of what belongs to one.
  struct Handle *owner;
  uint64_t checked; ///< for a tree: twice the context's `edits` at the last check, plus its verdict
  Kind kind;
  bool is_captured; ///< for a kernel: a CUDA graph has it, so it is never dropped
} Handle;

typedef struct Entry {
  const void *key;
  Handle *handle;
} Entry;

/// Something that Python has dropped while its context was held.
typedef struct Garbage {
  struct Garbage *next;
  Kind kind;
  void *pointer;
  Handle *owner;
} Garbage;

/// A place in Python's bytecode that has built an op.
typedef struct Site {
  PyObject *code;
  long offset;
  OxLoc loc; ///< unknown for code of the package itself
} Site;

enum { MOST_HOOKED_TYPES = 64 };
typedef struct HookedType {
  const char *name;
  size_t param_count;
} HookedType;

struct Context {
  PyObject ob_base;
  OxContext *ctx;
  OxArena *arena;
  OxBuilder *builder;
  uint64_t serial; ///< no two contexts share one
  uint64_t edits;
  uint64_t dropped; ///< the edits that were only the erasing of garbage
  unsigned threads;
  bool has_hooks; ///< ox may call Python, so it must keep to one thread

  pthread_t holder;
  unsigned depth;
  struct Waiter *waiters;
  Garbage *garbage;

  /// The handle of each piece of IR that has one. The lock is for taking entries out, which ox's
  /// threads do without the GIL.
  Entry *table;
  size_t mask, count;
  pthread_mutex_t table_lock;

  PyObject *classes; ///< from the name of an op, type or attribute defined in Python to its class
  PyObject *types;   ///< from a type's text to its address
  OxMap *plans;      ///< from a kind of op to its builder's parameters
  HookedType hooked_types[MOST_HOOKED_TYPES];
  size_t hooked_count;
  Site sites[1024];
  const OxOp *named; ///< the op whose values had their names at `named_at` edits
  uint64_t named_at;
};

/// One call's hold on a context.
typedef struct Hold {
  Context *context;
  struct Hold *outer;
  PyThreadState *paused; ///< while the GIL is released
  struct Note *notes, **notes_end;
  bool has_errors;
  PyObject *failure[3]; ///< the exception of a hook
} Hold;

/// The classes and functions of the package that the extension uses.
typedef struct Package {
  PyObject *operation, *module, *value, *block, *region, *type, *attribute, *location;
  PyObject *report, *convert, *folder, *readers, *stream;
} Package;

extern Package package;
extern PyTypeObject *context_type, *handle_type, *launcher_type;
extern PyType_Spec context_spec, handle_spec, launcher_spec;
extern _Thread_local Hold *held;

// ---- context.c ----

/// Waits for the context. False if a signal's handler has raised meanwhile.
bool hold(Hold *hold, Context *context);
/// Ends the hold and gives the call's result. Diagnostics become an exception or warnings, and so
/// does a NULL without an exception.
PyObject *finish(Hold *hold, PyObject *result);
void drop_notes(void);
void note_output(void *data, const char *text, size_t size);
/// Releases the GIL. If the work `may_hook`, it gets threads only in a context without hooks.
void leave_python(bool may_hook);
void enter_python(void);
bool may_edit(void);

// ---- handles.c ----

PyObject *new_handle(Kind kind, const void *pointer, Handle *owner);
/// The handle of a piece of IR, an attribute or a location of the held context.
PyObject *wrap(Kind kind, const void *pointer);
/// The same for new IR in `tree`, or for a new op that is in no block if `tree` is NULL.
PyObject *wrap_new(Kind kind, void *pointer, Handle *tree);
/// The object as a live handle of the held context. An op with one result serves as a value.
bool unwrap(PyObject *object, Kind kind, void **pointer);
/// The same for IR that is to be changed, or to be used by IR that is.
bool unwrap_own(PyObject *object, Kind kind, void **pointer);
Context *context_of(PyObject *object);
Handle *plant_tree(OxOp *root);
/// Says that `op`, or else `block`, and all inside it now lies in `tree`.
void transplant(OxOp *op, OxBlock *block, Handle *tree);
/// Says that a tree no longer owns its root.
void uproot(Handle *tree);
void forget(void *context, const void *pointer);
void collect_garbage(Context *context);

static inline bool is_handle(PyObject *object) {
  return Py_TYPE(object) == (PyTypeObject *)package.value ||
         PyObject_TypeCheck(object, handle_type);
}

// ---- convert.c ----

const char *to_text(PyObject *object);
PyObject *from_text(const char *text, size_t size);
OxType *to_type(PyObject *object);
OxAttr *to_number(OxType *type, PyObject *object);
/// `item` may be NULL. `type` is that of a number which the item leaves open.
OxAttr *to_attribute(PyObject *object, const OxRowItem *item, OxType *type);
/// The bits of an integer of up to 128, if it is in range.
bool to_bits(PyObject *object, unsigned width, OxSign sign, uint64_t *words);

// ---- The functions that calls.c lists ----

PyObject *make_builder(PyObject *module, PyObject *args);
PyObject *enter_scope(PyObject *module, PyObject *args);
PyObject *leave_scope(PyObject *module, PyObject *slot);
PyObject *read_scope(PyObject *module, PyObject *slot);
OxLoc caller_location(void);
PyObject *describe_op(OxContext *ctx, const char *name);
PyObject *create_op(OxContext *ctx, const char *name, PyObject *parts);
bool register_dialect(OxContext *ctx, PyObject *description, PyObject *classes);
bool is_python_op(const OxOp *op);
bool add_calls(PyObject *module);

/// A function of calls.c's table.
typedef struct Call {
  const char *name, *signature;
  void (*function)(void);
} Call;
#define CALL(function, signature)                                                                  \
  { #function, signature, (void (*)(void))(function) }
extern const Call edit_calls[], work_calls[];

#endif
