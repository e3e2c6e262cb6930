// Handles: the Python objects that stand for ox's. A piece of IR has at most one, which keeps the
// tree of ops around it alive. Each handle keeps its context alive.
#include "binding.h"

static bool is_ir(Kind kind) {
  return kind == OP || kind == VALUE || kind == BLOCK || kind == REGION;
}

// ---- The table ----

// A tree is filed beside its root's own handle.
static const void *tree_key(const void *root) { return (const char *)root + 1; }

static size_t home_of(const Context *c, const void *key) {
  return (size_t)((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32) & c->mask;
}

static Entry *find(const Context *c, const void *key) {
  size_t i = home_of(c, key);
  while (c->table[i].key && c->table[i].key != key)
    i = (i + 1) & c->mask;
  return &c->table[i];
}

static bool insert(Context *c, const void *key, Handle *handle) {
  if (2 * c->count > c->mask) {
    Entry *old = c->table, *larger = calloc(4 * (c->mask + 1), sizeof *larger);
    if (!larger)
      return PyErr_NoMemory();
    size_t size = c->mask + 1;
    c->table = larger;
    c->mask = 4 * size - 1;
    for (size_t i = 0; i < size; i++)
      if (old[i].key)
        *find(c, old[i].key) = old[i];
    free(old);
  }
  Entry *entry = find(c, key);
  if (entry->key)
    entry->handle->pointer = NULL;
  c->count += !entry->key;
  *entry = (Entry){key, handle};
  return true;
}

static void remove_key(Context *c, const void *key) {
  Entry *entry = find(c, key);
  if (!entry->key)
    return;
  entry->handle->pointer = NULL;
  size_t gap = (size_t)(entry - c->table);
  for (size_t i = (gap + 1) & c->mask; c->table[i].key; i = (i + 1) & c->mask)
    if (((i - home_of(c, c->table[i].key)) & c->mask) >= ((i - gap) & c->mask)) {
      c->table[gap] = c->table[i];
      gap = i;
    }
  c->table[gap] = (Entry){0};
  c->count--;
}

void forget(void *context, const void *pointer) {
  Context *c = context;
  pthread_mutex_lock(&c->table_lock);
  remove_key(c, pointer);
  pthread_mutex_unlock(&c->table_lock);
}

// ---- Trees ----

Handle *plant_tree(OxOp *root) {
  Handle *tree = (Handle *)new_handle(TREE, root, NULL);
  if (tree && !insert(tree->context, tree_key(root), tree)) {
    tree->pointer = NULL;
    Py_CLEAR(tree);
  }
  return tree;
}

void uproot(Handle *tree) { remove_key(tree->context, tree_key(tree->pointer)); }

static Handle *tree_of(const Context *c, Kind kind, const void *pointer) {
  const OxOp *op = kind == OP       ? pointer
                   : kind == BLOCK  ? ox_block_parent(pointer)
                   : kind == REGION ? ox_region_op(pointer)
                                    : ox_value_op(pointer);
  if (!op)
    op = ox_block_parent(ox_value_block(pointer));
  while (ox_op_block(op))
    op = ox_op_parent(op);
  return find(c, tree_key(op))->handle;
}

static void adopt(const void *pointer, Handle *tree) {
  Handle *handle = find(tree->context, pointer)->handle, *old = handle ? handle->owner : NULL;
  if (handle)
    handle->owner = (Handle *)Py_NewRef((PyObject *)tree);
  Py_XDECREF((PyObject *)old);
}

static void adopt_block(const OxBlock *block, Handle *tree) {
  adopt(block, tree);
  for (size_t i = 0; i < ox_block_arg_count(block); i++)
    adopt(ox_block_arg(block, i), tree);
}

void transplant(OxOp *root, OxBlock *block, Handle *tree) {
  if (block)
    adopt_block(block, tree);
  for (OxOp *op = ox_block_first(block); op; op = ox_op_next(op))
    transplant(op, NULL, tree);
  for (OxOp *op = root; op; op = ox_walk_next(root, op)) {
    adopt(op, tree);
    for (size_t i = 0; i < ox_op_result_count(op); i++)
      adopt(ox_op_result(op, i), tree);
    for (size_t i = 0; i < ox_op_region_count(op); i++) {
      adopt(ox_op_region(op, i), tree);
      for (OxBlock *b = ox_region_first(ox_op_region(op, i)); b; b = ox_block_next(b))
        adopt_block(b, tree);
    }
  }
}

// ---- From ox to Python ----

static PyObject *class_named(const char *name, PyObject *usual) {
  PyObject *own =
      name && held->context->has_hooks ? PyDict_GetItemString(held->context->classes, name) : NULL;
  return own && PyType_IsSubtype((PyTypeObject *)own, (PyTypeObject *)usual) ? own : usual;
}

static PyObject *class_of(Kind kind, const void *pointer) {
  switch (kind) {
  case VALUE:
    return package.value;
  case OP:
    return is_python_op(pointer) ? class_named(ox_op_name(pointer), package.operation)
           : ox_op_is(pointer, "builtin.module") ? package.module
                                                 : package.operation;
  case BLOCK:
    return package.block;
  case REGION:
    return package.region;
  case ATTRIBUTE:
    return class_named(ox_attr_name(pointer),
                       ox_attr_as_type(pointer) ? package.type : package.attribute);
  case LOCATION:
    return package.location;
  default:
    return (PyObject *)handle_type;
  }
}

PyObject *new_handle(Kind kind, const void *pointer, Handle *owner) {
  // Allocating may collect garbage, and with it the owner's last handle.
  Py_XINCREF((PyObject *)owner);
  PyObject *class = class_of(kind, pointer);
  Handle *handle = (Handle *)PyType_GenericAlloc((PyTypeObject *)class, 0);
  if (!handle) {
    Py_XDECREF((PyObject *)owner);
    return NULL;
  }
  // These have no dictionary, so they are in no cycle, and a frontend keeps very many.
  if ((class == package.value || class == package.operation) &&
      PyObject_GC_IsTracked((PyObject *)handle))
    PyObject_GC_UnTrack(handle);
  handle->pointer = (void *)pointer;
  handle->context = (Context *)Py_NewRef((PyObject *)held->context);
  handle->owner = owner;
  handle->kind = kind;
  return (PyObject *)handle;
}

static PyObject *new_entry(Kind kind, const void *pointer, Handle *tree) {
  Handle *handle = (Handle *)new_handle(kind, pointer, tree);
  if (handle && !insert(held->context, pointer, handle)) {
    handle->pointer = NULL;
    Py_CLEAR(handle);
  }
  return (PyObject *)handle;
}

PyObject *wrap_new(Kind kind, void *pointer, Handle *tree) {
  if (tree || !pointer)
    return pointer ? new_entry(kind, pointer, tree) : NULL;
  tree = plant_tree(kind == OP ? pointer : ox_value_op(pointer));
  PyObject *handle = tree ? new_entry(kind, pointer, tree) : NULL;
  Py_XDECREF((PyObject *)tree);
  return handle;
}

PyObject *wrap(Kind kind, const void *pointer) {
  if (!pointer && kind != LOCATION)
    Py_RETURN_NONE;
  if (!is_ir(kind))
    return new_handle(kind, pointer, NULL);
  const Context *c = held->context;
  Handle *known = find(c, pointer)->handle;
  // A handle whose dictionary is being cleared is still in the table.
  if (!known || !Py_REFCNT((PyObject *)known))
    return new_entry(kind, pointer, tree_of(c, kind, pointer));
  // A hook may have met an op before a pass had inserted it.
  if (!known->owner)
    known->owner = (Handle *)Py_XNewRef((PyObject *)tree_of(c, kind, pointer));
  return Py_NewRef((PyObject *)known);
}

// ---- From Python to ox ----

static const char *noun_of(Kind kind) {
  static const char *const nouns[] = {[OP] = "op",
                                      [VALUE] = "value",
                                      [BLOCK] = "block",
                                      [REGION] = "region",
                                      [ATTRIBUTE] = "type or attribute",
                                      [LOCATION] = "location",
                                      [DEVICE] = "device",
                                      [PROGRAM] = "program",
                                      [KERNEL] = "kernel",
                                      [MEMORY] = "array"};
  return nouns[kind];
}

Context *context_of(PyObject *object) {
  if (is_handle(object) && ((Handle *)object)->context)
    return ((Handle *)object)->context;
  if (PyObject_TypeCheck(object, context_type))
    return (Context *)object;
  return FAIL(TypeError, "expected an object of oxir, not %R", Py_TYPE(object));
}

bool unwrap(PyObject *object, Kind kind, void **pointer) {
  const Handle *handle = is_handle(object) ? (Handle *)object : NULL;
  if (!handle || (handle->kind != kind && (handle->kind != OP || kind != VALUE)))
    return FAIL(TypeError, "expected %s %s, not %R", kind == OP ? "an" : "a", noun_of(kind),
                Py_TYPE(object));
  if (handle->context != held->context)
    return FAIL(ValueError, "the %s belongs to another context", noun_of(kind));
  *pointer = handle->pointer;
  if (is_ir(kind) && !handle->pointer)
    return FAIL(ReferenceError, "the %s was erased", noun_of(handle->kind));
  for (const Handle *h = handle; !is_ir(kind) && kind != LOCATION && h; h = h->owner)
    if (!h->pointer)
      return FAIL(ValueError, "the device is closed");
  if (handle->kind == kind)
    return true;
  *pointer = ox_op_result(handle->pointer, 0);
  return ox_op_result_count(handle->pointer) == 1 ||
         FAIL(TypeError, "expected a value, but '%s' has %zu results", ox_op_name(handle->pointer),
              ox_op_result_count(handle->pointer));
}

bool unwrap_own(PyObject *object, Kind kind, void **pointer) {
  return unwrap(object, kind, pointer) &&
         (!is_ir(kind) || ((Handle *)object)->owner ||
          FAIL(ValueError, "the %s is part of ox's own copy of a module, which is only for reading",
               noun_of(kind)));
}

// ---- Letting go ----

void collect_garbage(Context *c) {
  for (Garbage *g; (g = c->garbage); free(g)) {
    c->garbage = g->next;
    if (g->kind == TREE) {
      // Its values may have had uses in other trees.
      c->edits++;
      c->dropped++;
      ox_op_erase(g->pointer);
    } else if (g->kind == DEVICE) {
      ox_device_close(g->pointer);
    } else if (g->owner->pointer && g->kind == PROGRAM) {
      ox_program_destroy(g->pointer);
    } else if (g->owner->pointer) {
      ox_device_free(g->owner->pointer, g->pointer);
    }
    Py_XDECREF((PyObject *)g->owner);
  }
}

// If there is no memory to note it, the object stays until its context goes.
static void discard(Handle *handle) {
  Context *c = handle->context;
  Garbage *garbage = malloc(sizeof *garbage);
  if (garbage) {
    *garbage = (Garbage){c->garbage, handle->kind, handle->pointer, handle->owner};
    c->garbage = garbage;
    handle->owner = NULL;
  }
  if (handle->kind == TREE)
    forget(c, tree_key(handle->pointer));
  Hold h;
  if (!c->depth && hold(&h, c)) {
    collect_garbage(c);
    drop_notes();
    Py_DECREF(finish(&h, Py_NewRef(Py_None)));
  }
}

static void free_handle(PyObject *self) {
  Handle *handle = (Handle *)self;
  Context *c = handle->context;
  Kind kind = handle->kind;
  if (is_ir(kind)) {
    // Only in a held context can another thread be erasing.
    if (c->depth)
      pthread_mutex_lock(&c->table_lock);
    if (handle->pointer)
      remove_key(c, handle->pointer);
    if (c->depth)
      pthread_mutex_unlock(&c->table_lock);
  } else if (handle->pointer && kind != ATTRIBUTE && kind != LOCATION && kind != KERNEL) {
    discard(handle);
  }
  Py_XDECREF((PyObject *)handle->owner);
  Py_XDECREF((PyObject *)c);
  PyTypeObject *type = Py_TYPE(self);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF((PyObject *)type);
}

// ---- The class ----

// A number's type is the same in every context. Its identity is odd, so it is no address.
static uintptr_t identity_of(PyObject *object) {
  const Handle *handle = (Handle *)object;
  if (handle->kind != ATTRIBUTE)
    return (uintptr_t)object;
  const OxType *type = ox_attr_as_type(handle->pointer);
  uintptr_t sort = ox_type_class(type) << 8 | ox_type_float_format(type) << 2 | ox_type_sign(type);
  return ox_type_width(type) ? sort << 32 | ox_type_width(type) << 3 | 1
                             : (uintptr_t)handle->pointer;
}

static Py_hash_t hash_handle(PyObject *self) { return (Py_hash_t)(identity_of(self) / 8); }

static PyObject *compare_handles(PyObject *self, PyObject *other, int how) {
  if ((how != Py_EQ && how != Py_NE) || !is_handle(other))
    Py_RETURN_NOTIMPLEMENTED;
  return PyBool_FromLong((identity_of(self) == identity_of(other)) == (how == Py_EQ));
}

static PyObject *get_context(PyObject *self, void *closure) {
  return Py_XNewRef((PyObject *)context_of(self));
}

static PyGetSetDef properties[] = {{"context", get_context, NULL, "The context that owns it."},
                                   {0}};

PyType_Spec handle_spec = {"oxir._ox.Handle", sizeof(Handle), 0,
                           Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE |
                               Py_TPFLAGS_DISALLOW_INSTANTIATION,
                           (PyType_Slot[]){{Py_tp_dealloc, free_handle},
                                           {Py_tp_hash, hash_handle},
                                           {Py_tp_richcompare, compare_handles},
                                           {Py_tp_getset, properties},
                                           {0}}};
