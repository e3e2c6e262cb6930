// Building ops. One function serves every builder: it reads the parameters from the op's row, and
// inserts at the thread's current point, with the location of the Python line that called.
#include "binding.h"

// ---- The scope ----

/// Each is a chain of pairs: the innermost `with` block's value, and the rest. A point is a block
/// and the op that it lies before, or None.
enum { CONTEXT, POINT, PLACE, SLOTS };
static _Thread_local PyObject *scope[SLOTS];
static PyObject *default_context;

static PyObject *innermost(size_t slot) {
  return scope[slot] ? PyTuple_GetItem(scope[slot], 0) : Py_None;
}

PyObject *enter_scope(PyObject *module, PyObject *args) {
  unsigned char slot;
  PyObject *value;
  if (!PyArg_ParseTuple(args, "bO", &slot, &value))
    return NULL;
  // Past the slots lies the context that serves outside every `with` block.
  if (slot >= SLOTS) {
    default_context = Py_NewRef(value);
    Py_RETURN_NONE;
  }
  PyObject *pair = PyTuple_New(2);
  if (!pair)
    return NULL;
  PyTuple_SetItem(pair, 0, Py_NewRef(value));
  PyTuple_SetItem(pair, 1, scope[slot] ? scope[slot] : Py_NewRef(Py_None));
  scope[slot] = pair;
  Py_RETURN_NONE;
}

PyObject *leave_scope(PyObject *module, PyObject *number) {
  size_t slot = PyLong_AsSize_t(number);
  if (slot >= SLOTS || !scope[slot])
    return FAIL(RuntimeError, "this thread is in no such `with` block");
  PyObject *pair = scope[slot], *rest = PyTuple_GetItem(pair, 1);
  scope[slot] = rest == Py_None ? NULL : Py_NewRef(rest);
  Py_DECREF(pair);
  Py_RETURN_NONE;
}

PyObject *read_scope(PyObject *module, PyObject *number) {
  size_t slot = PyLong_AsSize_t(number);
  if (slot >= SLOTS)
    return FAIL(ValueError, "there is no such scope");
  return Py_NewRef(slot == CONTEXT && !scope[slot] && default_context ? default_context
                                                                      : innermost(slot));
}

// ---- Locations ----

static bool learn_site(Site *site, PyObject *frame, PyObject *code, long offset) {
  PyObject *file = PyObject_GetAttrString(code, "co_filename");
  PyObject *bytes = file ? PyUnicode_AsEncodedString(file, "utf-8", "backslashreplace") : NULL;
  if (bytes) {
    PyObject *old = site->code;
    bool is_own = PyUnicode_Tailmatch(file, package.folder, 0, PY_SSIZE_T_MAX, -1) > 0;
    int line = PyFrame_GetLineNumber((PyFrameObject *)frame);
    OxLoc loc = is_own ? OX_UNKNOWN_LOC
                       : ox_loc_file(held->context->ctx, PyBytes_AsString(bytes),
                                     line < 0 ? 0 : (unsigned)line, 1);
    *site = (Site){Py_NewRef(code), offset, loc};
    Py_XDECREF(old);
  }
  Py_XDECREF(file);
  Py_XDECREF(bytes);
  return bytes != NULL;
}

// Python takes long to find a line, so each place in its bytecode is looked up only once.
static const Site *site_of(PyObject *frame) {
  static PyObject *name;
  name = name ? name : PyUnicode_InternFromString("f_lasti");
  PyObject *number = name ? PyObject_GetAttr(frame, name) : NULL;
  if (!number)
    return NULL;
  PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
  long offset = PyLong_AsLong(number);
  Site *sites = held->context->sites;
  Site *site =
      &sites[((uintptr_t)code / 16 * 31 + (uintptr_t)offset / 2) % COUNT(held->context->sites)];
  bool ok = (site->code == code && site->offset == offset) || learn_site(site, frame, code, offset);
  Py_DECREF(code);
  Py_DECREF(number);
  return ok ? site : NULL;
}

OxLoc caller_location(void) {
  Context *c = held->context;
  const Handle *given =
      scope[PLACE] && is_handle(innermost(PLACE)) ? (Handle *)innermost(PLACE) : NULL;
  if (given && given->kind == LOCATION && given->context == c)
    return (uintptr_t)given->pointer;
  OxLoc loc = OX_UNKNOWN_LOC;
  PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
  while (frame && frame != Py_None && !loc) {
    const Site *site = site_of(frame);
    PyObject *outer = site && !(loc = site->loc) ? PyObject_GetAttrString(frame, "f_back") : NULL;
    Py_DECREF(frame);
    frame = outer;
  }
  Py_XDECREF(frame);
  return loc;
}

// ---- A builder's parameters ----

typedef struct Parameter {
  const char *name;
  const OxRowItem *item; // NULL for `attributes` and `loc`
  int slot;
  bool required;
} Parameter;

enum { MOST_PARAMETERS = 24 + 95 + 25 + 1 + 2 }; // by the limits of a row

typedef struct Plan {
  const OxOpKind *kind;
  size_t count, positional;
  size_t item_count;
  uint8_t of_item[MOST_PARAMETERS + 24]; // each item's parameter, or UINT8_MAX
  bool gives_value;
  Parameter parameters[MOST_PARAMETERS];
} Plan;

static bool is_loose(const OxRowItem *item) { return item->optional || item->variadic; }

// Parameters come in the order of these ranks. Those from KEYWORDS on are keywords only.
enum { KEYWORDS = 6, RANKS = 8 };

static int rank_of(const OxRowItem *item) {
  switch (item->role) {
  case OX_ROLE_OPERAND:
    return is_loose(item) ? 3 : 0;
  case OX_ROLE_ATTRIBUTE:
    return is_loose(item) ? KEYWORDS : 1;
  case OX_ROLE_SUCCESSOR:
    return is_loose(item) ? 4 : 2;
  case OX_ROLE_RESULT:
    return 5;
  default:
    return is_loose(item) ? 7 : -1;
  }
}

static bool has_parameter(const Plan *plan, const char *name) {
  for (size_t i = 0; i < plan->count; i++)
    if (strcmp(plan->parameters[i].name, name) == 0)
      return true;
  return false;
}

static void add_parameter(Plan *plan, const char *name, const OxRowItem *item, bool required) {
  static const char keywords[] =
      " and as assert async await break class continue def del elif else "
      "except finally for from global if import in is lambda nonlocal "
      "not or pass raise return try while with yield ";
  OxArena *arena = held->context->arena;
  if (strstr(keywords, ox_arena_format(arena, " %s ", name)))
    name = ox_arena_format(arena, "%s_", name);
  while (has_parameter(plan, name))
    name = ox_arena_format(arena, "%s_", name);
  int slot = item ? ox_kind_slot(plan->kind, item->name) : -1;
  plan->parameters[plan->count++] = (Parameter){name, item, slot, required};
}

static void make_plan(Plan *plan) {
  const OxOpDef *def = ox_kind_def(plan->kind);
  const OxRowItem *item;
  size_t results = 0, fixed = 0, regions = 0;
  for (; (item = ox_kind_item(plan->kind, plan->item_count)); plan->item_count++) {
    results += item->role == OX_ROLE_RESULT;
    fixed += item->role == OX_ROLE_RESULT && !is_loose(item);
    regions += item->role == OX_ROLE_REGION;
  }
  plan->gives_value = results == 1 && fixed == 1 && !regions;
  memset(plan->of_item, UINT8_MAX, sizeof plan->of_item);
  for (int rank = 0; rank < RANKS; rank++) {
    plan->positional = rank <= KEYWORDS ? plan->count : plan->positional;
    for (size_t i = 0; (item = ox_kind_item(plan->kind, i)); i++) {
      if (rank_of(item) != rank)
        continue;
      const char *name = item->name;
      bool required = !is_loose(item);
      if (item->role == OX_ROLE_RESULT) {
        name = results > 1      ? ox_arena_format(held->context->arena, "%s_type", name)
               : item->variadic ? "types"
                                : "type";
        required &= !item->implied && !def->infer &&
                    (!plan->count || plan->parameters[plan->count - 1].required);
      }
      plan->of_item[i] = (uint8_t)plan->count;
      add_parameter(plan, name, item, required);
    }
  }
  add_parameter(plan, "attributes", NULL, false);
  add_parameter(plan, "loc", NULL, false);
}

static const Plan *plan_of(const char *name) {
  Context *c = held->context;
  const OxOpKind *kind = ox_find_op(c->ctx, name);
  if (!kind)
    return held->has_errors ? NULL : FAIL(ValueError, "this context has no op '%s'", name);
  Plan *plan = ox_map_get(c->plans, kind);
  if (plan)
    return plan;
  Plan whole = {.kind = kind};
  make_plan(&whole);
  size_t size = offsetof(Plan, parameters) + whole.count * sizeof(Parameter);
  plan = ox_arena_alloc(c->arena, 1, size);
  return plan && ox_map_set(c->plans, kind, memcpy(plan, &whole, size)) ? plan : NULL;
}

PyObject *describe_op(OxContext *ctx, const char *name) {
  const Plan *plan = plan_of(name);
  PyObject *items = plan ? PyTuple_New((Py_ssize_t)plan->item_count) : NULL;
  for (size_t i = 0; items && i < plan->item_count; i++) {
    const OxRowItem *item = ox_kind_item(plan->kind, i);
    size_t at = plan->of_item[i];
    const Parameter *p = at < plan->count ? &plan->parameters[at] : &(Parameter){0};
    PyObject *row =
        Py_BuildValue("siiiizszni", item->name, item->role, item->optional, item->variadic,
                      item->form, item->enumeration ? item->enumeration->name : NULL,
                      item->constraint, p->name, at, p->required);
    if (!row || PyTuple_SetItem(items, (Py_ssize_t)i, row))
      Py_CLEAR(items);
  }
  const OxOpDef *def = items ? ox_kind_def(plan->kind) : NULL;
  return def ? Py_BuildValue("zzNni", def->summary, def->example, items, plan->positional,
                             plan->gives_value)
             : NULL;
}

// ---- Adding the parts ----

static bool is_single(PyObject *object) {
  return is_handle(object) || PyUnicode_Check(object) || object == Py_None;
}

// Many things, or one, or none.
static PyObject *to_tuple(PyObject *object) {
  return !object || object == Py_None ? PyTuple_New(0)
         : is_single(object)          ? PyTuple_Pack(1, object)
                                      : PySequence_Tuple(object);
}

// Adds a group of operands, or else a successor with these arguments.
static bool add_values(OxBuilder *b, PyObject *object, OxBlock *successor) {
  PyObject *tuple = to_tuple(object);
  size_t count = tuple ? (size_t)PyTuple_Size(tuple) : 0, done = 0;
  void *few[8], **values = count <= COUNT(few) ? few : ox_alloc(held->context->ctx, count * 8);
  while (values && done < count &&
         unwrap_own(PyTuple_GetItem(tuple, (Py_ssize_t)done), VALUE, &values[done]))
    done++;
  bool ok = tuple && done == count;
  if (ok && successor)
    ox_add_successor(b, successor, (OxValue **)values, count);
  else if (ok)
    ox_add_operand_group(b, (OxValue **)values, count);
  if (values != few)
    ox_free(held->context->ctx, values);
  Py_XDECREF(tuple);
  return ok;
}

static bool add_operand(OxBuilder *b, PyObject *object) {
  void *value;
  return unwrap_own(object, VALUE, &value) && (ox_add_operand(b, value), true);
}

static bool add_operand_or_group(OxBuilder *b, PyObject *object) {
  return is_handle(object) ? add_operand(b, object) : add_values(b, object, NULL);
}

static bool add_result(OxBuilder *b, PyObject *object) {
  OxType *type = to_type(object);
  return type && (ox_add_result(b, type), true);
}

// A successor is a block, or a pair of a block and its arguments.
static bool add_successor(OxBuilder *b, PyObject *object) {
  bool is_pair = PyTuple_Check(object) && PyTuple_Size(object) == 2;
  void *block;
  return unwrap_own(is_pair ? PyTuple_GetItem(object, 0) : object, BLOCK, &block) &&
         add_values(b, is_pair ? PyTuple_GetItem(object, 1) : NULL, block);
}

static bool add_entry(OxBuilder *b, PyObject *pair) {
  const char *name = to_text(PyTuple_GetItem(pair, 0));
  OxAttr *value = name ? to_attribute(PyTuple_GetItem(pair, 1), NULL, NULL) : NULL;
  return value && (ox_add_attr(b, name, value), true);
}

static bool add_each(OxBuilder *b, PyObject *object, bool (*add)(OxBuilder *, PyObject *)) {
  PyObject *tuple = to_tuple(object);
  bool ok = tuple != NULL;
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(tuple); i++)
    ok = add(b, PyTuple_GetItem(tuple, i));
  Py_XDECREF(tuple);
  return ok;
}

static bool add_dictionary(OxBuilder *b, PyObject *dictionary) {
  if (!dictionary || dictionary == Py_None)
    return true;
  if (!PyDict_Check(dictionary))
    return FAIL(TypeError, "`attributes` must be a dict, not %R", Py_TYPE(dictionary));
  PyObject *pairs = PyDict_Items(dictionary);
  bool ok = pairs && add_each(b, pairs, add_entry);
  Py_XDECREF(pairs);
  return ok;
}

static bool add_regions(OxBuilder *b, PyObject *object) {
  uint64_t count;
  return !object || (to_bits(object, 24, OX_UNSIGNED, &count) && (ox_add_regions(b, count), true));
}

static bool add_items(OxBuilder *b, const Plan *plan, PyObject *const *given) {
  bool typed = false, ok = true;
  OxType *type = NULL;
  for (size_t i = 0; i < plan->positional; i++)
    typed |= given[i] && plan->parameters[i].item->role == OX_ROLE_RESULT;
  for (size_t i = 0; ok && i < plan->item_count; i++) {
    if (plan->of_item[i] == UINT8_MAX)
      continue;
    const Parameter *p = &plan->parameters[plan->of_item[i]];
    const OxRowItem *item = p->item;
    PyObject *object = given[plan->of_item[i]];
    OxAttr *attr;
    if (item->role == OX_ROLE_OPERAND) {
      ok = is_loose(item) ? add_values(b, object, NULL) : add_operand(b, object);
    } else if (item->role == OX_ROLE_SUCCESSOR) {
      ok = item->variadic ? add_each(b, object, add_successor) : add_successor(b, object);
    } else if (item->role == OX_ROLE_REGION) {
      ok = add_regions(b, object);
    } else if (item->role == OX_ROLE_RESULT && item->variadic) {
      ok = add_each(b, object, add_result);
    } else if (item->role == OX_ROLE_RESULT && (object || (typed && !item->optional))) {
      type = object ? to_type(object) : item->type;
      if ((ok = type || (!object && FAIL(TypeError, "`%s` must be given too", p->name))))
        ox_add_result(b, type);
    } else if (object && (object != Py_False || item->form != OX_FORM_UNIT)) {
      // A constant's value has the type of its result.
      attr = to_attribute(object, item, strcmp(item->name, "value") == 0 ? type : NULL);
      ok = attr && (ox_add_attr_at(b, (size_t)p->slot, attr), true);
    }
  }
  return ok && add_dictionary(b, given[plan->count - 2]);
}

// ---- Making the op ----

// Sets the builder's point and location, and gives the tree that the op will be in.
static bool prepare(PyObject *point, PyObject *place, Handle **tree) {
  Context *c = held->context;
  void *block = NULL, *before = NULL, *loc;
  *tree = NULL;
  if (!may_edit())
    return false;
  if (point != Py_None) {
    PyObject *first = PyTuple_GetItem(point, 0), *second = first ? PyTuple_GetItem(point, 1) : NULL;
    if (!second ||
        !(second == Py_None ? unwrap_own(first, BLOCK, &block) : unwrap_own(second, OP, &before)))
      return false;
    if (before && !(block = ox_op_block(before)))
      return FAIL(ValueError, "the insertion point is before an op that is in no block");
    *tree = ((Handle *)(before ? second : first))->owner;
  }
  ox_builder_set_point(c->builder, block, before);
  if (place && !unwrap(place, LOCATION, &loc))
    return false;
  ox_builder_set_loc(c->builder, place ? (uintptr_t)loc : caller_location());
  c->edits++;
  return !PyErr_Occurred();
}

static PyObject *complete(OxBuilder *b, bool ok, bool gives_value, Handle *tree) {
  if (!ok)
    ox_add_operand(b, NULL);
  if (!ok && PyErr_Occurred())
    drop_notes();
  OxOp *op = ox_finish(b);
  return gives_value ? wrap_new(VALUE, ox_op_result(op, 0), tree) : wrap_new(OP, op, tree);
}

PyObject *create_op(OxContext *ctx, const char *name, PyObject *parts) {
  PyObject *operands, *types, *attributes, *successors, *regions, *place;
  PyObject *point = Py_NewRef(innermost(POINT)), *made = NULL;
  OxBuilder *b = held->context->builder;
  Handle *tree;
  if (PyArg_ParseTuple(parts, "OOOOOO", &operands, &types, &attributes, &successors, &regions,
                       &place) &&
      prepare(point, place == Py_None ? NULL : place, &tree)) {
    ox_begin(b, name);
    made = complete(b,
                    add_each(b, operands, add_operand_or_group) && add_each(b, types, add_result) &&
                        add_dictionary(b, attributes) && add_each(b, successors, add_successor) &&
                        add_regions(b, regions),
                    false, tree);
  }
  Py_DECREF(point);
  return made;
}

// ---- The builders ----

typedef struct Builder {
  PyMethodDef method;
  const char *op;
  bool gives_op;
  uint64_t serial; // of the context that `plan` is for
  const Plan *plan;
} Builder;

static bool match(const Builder *builder, const Plan *plan, PyObject *const *args, size_t count,
                  PyObject *names, PyObject **given) {
  const char *name = builder->method.ml_name;
  if (count > plan->positional)
    return FAIL(TypeError, "%s() takes at most %zu positional arguments, but got %zu", name,
                plan->positional, count);
  for (size_t i = 0; i < plan->count; i++)
    given[i] = i < count && args[i] != Py_None ? args[i] : NULL;
  for (Py_ssize_t k = 0; names && k < PyTuple_Size(names); k++) {
    PyObject *keyword = PyTuple_GetItem(names, k);
    size_t i = 0;
    while (i < plan->count && PyUnicode_CompareWithASCIIString(keyword, plan->parameters[i].name))
      i++;
    if (i == plan->count || i < count)
      return FAIL(TypeError, i < count ? "%s() got two values for %R" : "%s() has no parameter %R",
                  name, keyword);
    given[i] = args[count + (size_t)k] == Py_None ? NULL : args[count + (size_t)k];
  }
  for (size_t i = 0; i < plan->positional; i++)
    if (!given[i] && plan->parameters[i].required)
      return FAIL(TypeError, "%s() needs the argument '%s'", name, plan->parameters[i].name);
  return true;
}

static PyObject *build_held(Builder *builder, PyObject *const *args, size_t count,
                            PyObject *names) {
  Context *c = held->context;
  const Plan *plan = builder->serial == c->serial ? builder->plan : plan_of(builder->op);
  if (!plan)
    return NULL;
  builder->plan = plan;
  builder->serial = c->serial;
  PyObject *given[MOST_PARAMETERS], *point = Py_NewRef(innermost(POINT)), *made = NULL;
  Handle *tree;
  if (match(builder, plan, args, count, names, given) &&
      prepare(point, given[plan->count - 1], &tree)) {
    ox_begin_kind(c->builder, plan->kind);
    made = complete(c->builder, add_items(c->builder, plan, given),
                    plan->gives_value && !builder->gives_op, tree);
  }
  Py_DECREF(point);
  return made;
}

static PyObject *build(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
  Py_ssize_t total = count + (names ? PyTuple_Size(names) : 0);
  // An iterator may build ops itself, which it cannot do while the context is held.
  for (Py_ssize_t i = 0; i < total; i++)
    if (!is_single(args[i]) && PyIter_Check(args[i]) && total <= MOST_PARAMETERS) {
      PyObject *settled[MOST_PARAMETERS];
      memcpy(settled, args, (size_t)total * sizeof *args);
      PyObject *list = settled[i] = PySequence_List(args[i]);
      PyObject *made = list ? build(self, settled, count, names) : NULL;
      Py_XDECREF(list);
      return made;
    }
  Context *c =
      context_of(scope[CONTEXT] || !default_context ? innermost(CONTEXT) : default_context);
  Hold h;
  if (!c || !hold(&h, c))
    return NULL;
  return finish(&h, build_held(PyCapsule_GetPointer(self, NULL), args, (size_t)count, names));
}

static void free_builder(PyObject *capsule) { free(PyCapsule_GetPointer(capsule, NULL)); }

PyObject *make_builder(PyObject *module, PyObject *args) {
  const char *op, *name, *doc;
  PyObject *home;
  int gives_op = 0;
  if (!PyArg_ParseTuple(args, "Usss|p", &home, &op, &name, &doc, &gives_op))
    return NULL;
  Builder *builder = malloc(sizeof *builder + strlen(op) + strlen(name) + strlen(doc) + 3);
  if (!builder)
    return PyErr_NoMemory();
  char *own_op = (char *)(builder + 1), *own_name = stpcpy(own_op, op) + 1;
  char *own_doc = stpcpy(own_name, name) + 1;
  stpcpy(own_doc, doc);
  *builder = (Builder){
      {own_name, (PyCFunction)(void (*)(void))build, METH_FASTCALL | METH_KEYWORDS, own_doc},
      own_op,
      gives_op};
  PyObject *capsule = PyCapsule_New(builder, NULL, free_builder);
  PyObject *function = capsule ? PyCFunction_NewEx(&builder->method, capsule, home) : NULL;
  Py_XDECREF(capsule);
  return function;
}
