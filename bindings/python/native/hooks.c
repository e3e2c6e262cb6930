// Dialects that are defined in Python. Their rows are copied into the context, and their hooks call
// the context's methods. The first exception of a hook fails the work, and reaches its caller.
#include "binding.h"

typedef struct Dialect {
  OxDialectDef def;
  OxOpDef *ops;
  OxAttrDef *types, *attrs;
  OxEnumDef *enums;
  size_t op_count, type_count, attr_count, enum_count;
  const char *constant; // the name of its op for constants, or NULL
} Dialect;

// ---- Calling Python ----

// Gives what the context's method answers for a subject and a list of attributes: a handle's
// pointer and kind, or NULL for None. The subject is an op, or else the name of a type.
static bool ask(const char *method, const OxOp *op, const char *name, OxAttr *const *attrs,
                size_t count, void **answer, Kind *kind) {
  Hold *h = held;
  PyThreadState *paused = h->paused;
  *answer = NULL;
  if (h->failure[0])
    return false;
  if (paused)
    PyEval_RestoreThread(paused);
  PyObject *list = PyList_New((Py_ssize_t)count), *result = NULL;
  for (size_t i = 0; list && i < count; i++) {
    PyObject *item = wrap(ATTRIBUTE, attrs[i]);
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item))
      Py_CLEAR(list);
  }
  if (list)
    result = PyObject_CallMethod((PyObject *)h->context, method, "NN",
                                 op ? wrap(OP, op) : PyUnicode_FromString(name), list);
  if (result && result != Py_None)
    unwrap(result,
           *kind = is_handle(result) && ((Handle *)result)->kind == VALUE ? VALUE : ATTRIBUTE,
           answer);
  Py_XDECREF(result);
  PyErr_Fetch(&h->failure[0], &h->failure[1], &h->failure[2]);
  if (paused)
    PyEval_SaveThread();
  return !h->failure[0];
}

static bool check_op(OxOp *op, const OxSymbolTable *symbols) {
  return ask("_check_op", op, NULL, NULL, 0, &(void *){0}, &(Kind){0});
}

static OxFolded fold_op(OxOp *op, OxAttr *const *constants) {
  void *answer;
  Kind kind = ATTRIBUTE;
  if (!ask("_fold_op", op, NULL, constants, constants ? ox_op_operand_count(op) : 0, &answer,
           &kind))
    answer = NULL;
  return kind == VALUE ? (OxFolded){.value = answer} : (OxFolded){.constant = answer};
}

static OxFolded fold_constant(OxOp *op, OxAttr *const *constants) {
  return (OxFolded){.constant = ox_op_attr_at(op, 0)};
}

// The builder stands before the op that has folded. If that op's dialect has no constants of its
// own, `arith` or `mir` gives one.
static OxValue *build_constant(OxBuilder *b, OxAttr *value, OxType *type) {
  const OxOp *folded = ox_builder_point(b);
  const Dialect *dialect = folded && is_python_op(folded) ? ox_op_data(folded) : NULL;
  if (!dialect || !dialect->constant) {
    if (ox_attr_type(value) != type)
      return NULL;
    ox_begin(b, ox_type_plain(type) == type ? "arith.constant" : "mir.const");
  } else {
    ox_begin(b, dialect->constant);
  }
  ox_add_attr_at(b, 0, value);
  ox_add_result(b, type);
  return ox_finish_value(b);
}

bool is_python_op(const OxOp *op) {
  const OxDialectDef *dialect = ox_kind_dialect(ox_op_kind(op));
  return dialect && dialect->constant == build_constant;
}

// ---- Types ----

// The answer is the type that the new one is stored as, if any.
static const char *start_type(size_t slot, OxAttr *const *params, const void **data) {
  const HookedType *type = &held->context->hooked_types[slot];
  Kind kind = ATTRIBUTE;
  void *answer;
  bool ok = ask("_start_type", NULL, type->name, params, type->param_count, &answer, &kind);
  *data = kind == ATTRIBUTE ? ox_attr_as_type(answer) : NULL;
  return ok ? NULL : "its check has raised an exception";
}

// `init` is not told which type it is called for, so each type needs a function of its own.
// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SLOTS(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) \
                 EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
#define DEFINE(n) \
  static const char *start_##n(OxContext *ctx, OxAttr *const *params, OxArena *arena, \
                               const void **data) { return start_type(n, params, data); }
#define NAME(n) start_##n,
SLOTS(DEFINE)
static __typeof__(start_000) *const starters[MOST_HOOKED_TYPES] = {SLOTS(NAME)};
// clang-format on

static OxType *stored_as(OxType *type) { return (OxType *)ox_type_data(type); }
static const OxImpl *const stored =
    OX_IMPLS({OX_STORED_AS_INTERFACE, &(OxStoredAsMethods){stored_as}});

// ---- Registering ----

static int keep(PyObject *object, void *field) {
  const char *text = object == Py_None ? NULL : to_text(object);
  *(const char **)field = text ? ox_arena_string(held->context->arena, text, strlen(text)) : NULL;
  return object == Py_None || *(const char **)field;
}

static bool read_op(PyObject *row, void *to, Dialect *dialect) {
  OxOpDef *op = to;
  int checks, folds;
  if (!PyArg_ParseTuple(row, "O&O&O&O&O&O&O&O&Kpp", keep, &op->name, keep, &op->summary, keep,
                        &op->operands, keep, &op->results, keep, &op->attributes, keep,
                        &op->regions, keep, &op->successors, keep, &op->syntax, &op->traits,
                        &checks, &folds))
    return false;
  op->data = dialect;
  op->verify = checks ? check_op : NULL;
  op->fold = op->traits & OX_CONSTANT ? fold_constant : folds ? fold_op : NULL;
  if (op->traits & OX_CONSTANT)
    dialect->constant = op->name;
  return true;
}

static bool read_type(PyObject *row, void *to, Dialect *dialect) {
  Context *c = held->context;
  OxAttrDef *def = to;
  unsigned char param_count;
  int hooked;
  if (!PyArg_ParseTuple(row, "O&O&O&O&bp", keep, &def->name, keep, &def->summary, keep,
                        &def->params, keep, &def->syntax, &param_count, &hooked))
    return false;
  if (!hooked)
    return true;
  if (c->hooked_count == MOST_HOOKED_TYPES)
    return FAIL(ValueError, "at most %d types of a context can have hooks", MOST_HOOKED_TYPES);
  c->hooked_types[c->hooked_count] = (HookedType){def->name, param_count};
  def->init = starters[c->hooked_count++];
  def->interfaces = stored;
  return true;
}

static bool read_enum(PyObject *row, void *to, Dialect *dialect) {
  OxEnumDef *def = to;
  return PyArg_ParseTuple(row, "O&O&", keep, &def->name, keep, &def->cases);
}

static void *read_rows(PyObject *rows, size_t size, size_t *count,
                       bool (*read)(PyObject *, void *, Dialect *), Dialect *dialect) {
  char *table =
      ox_arena_alloc(held->context->arena, (*count = (size_t)PyTuple_Size(rows)) + 1, size);
  for (size_t i = 0; table && i < *count; i++)
    if (!read(PyTuple_GetItem(rows, (Py_ssize_t)i), table + i * size, dialect))
      return NULL;
  return table;
}

// It is called while the dialect is registered, when that is the last one.
static bool load_dialect(OxDialect *into) {
  const Dialect *d = NULL;
  for (size_t i = 0; ox_dialect_at(ox_dialect_context(into), i); i++)
    d = (const Dialect *)ox_dialect_at(ox_dialect_context(into), i);
  return d && ox_dialect_add_enums(into, d->enums, d->enum_count, sizeof *d->enums) &&
         ox_dialect_add_types(into, d->types, d->type_count, sizeof *d->types) &&
         ox_dialect_add_attrs(into, d->attrs, d->attr_count, sizeof *d->attrs) &&
         ox_dialect_add_ops(into, d->ops, d->op_count, sizeof *d->ops);
}

bool register_dialect(OxContext *ctx, PyObject *description, PyObject *classes) {
  Context *c = held->context;
  PyObject *ops, *types, *attrs, *enums;
  Dialect *d = ox_arena_alloc(c->arena, 1, sizeof *d);
  if (!d || PyDict_Update(c->classes, classes))
    return false;
  if (description == Py_None)
    return true;
  c->has_hooks = true;
  d->def = (OxDialectDef){sizeof d->def, .load = load_dialect, .constant = build_constant};
  return PyArg_ParseTuple(description, "O&O&O!O!O!O!", keep, &d->def.name, keep, &d->def.summary,
                          &PyTuple_Type, &ops, &PyTuple_Type, &types, &PyTuple_Type, &attrs,
                          &PyTuple_Type, &enums) &&
         (d->ops = read_rows(ops, sizeof *d->ops, &d->op_count, read_op, d)) &&
         (d->types = read_rows(types, sizeof *d->types, &d->type_count, read_type, d)) &&
         (d->attrs = read_rows(attrs, sizeof *d->attrs, &d->attr_count, read_type, d)) &&
         (d->enums = read_rows(enums, sizeof *d->enums, &d->enum_count, read_enum, d)) &&
         ox_register_dialect(ctx, &d->def) && ox_check_dialect(ctx, d->def.name);
}
