// Reading a launch's arguments. The package says once for each class how to read its objects:
//
// - A capsule holds DLPack's table of C functions, which PyTorch has.
// - A pair of functions does the same: one gives a DLPack capsule, one a GPU's current stream.
// - `read(object, the launch's stream or None)` serves for all the rest. It gives a number, bytes,
//   a DLPack capsule or a description; flags; and the array's own stream or None.
#include "launch.h"

typedef struct Managed {
  Tensor tensor;
  void *manager;
  void (*deleter)(void *);
} Managed;

typedef struct Versioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(void *);
  uint64_t flags;
  Tensor tensor;
} Versioned;

typedef struct Exchange {
  uint32_t major, minor;
  void *previous, *allocator;
  int (*export)(PyObject *object, Versioned **out);
  void *import, *borrow;
  int (*current_stream)(int place, int32_t ordinal, void **out);
} Exchange;

// The first two flags are DLPack's.
enum { READ_ONLY = 1, COPIED = 2, UNCHECKED = 4, FOREIGN = 8, IS_F16 = 16, IS_BF16 = 32 };
enum { MOST_LEAVES = 1 << 16, MOST_NESTING = 32 };

static bool is_empty(const Tensor *t) {
  for (int32_t i = 0; i < t->rank; i++)
    if (t->sizes[i] <= 0)
      return true;
  return false;
}

bool is_contiguous(const Leaf *leaf) {
  const Tensor *t = &leaf->array;
  int64_t step = 1;
  for (int32_t i = t->rank; t->strides && i--; step *= t->sizes[i])
    if (t->sizes[i] != 1 && t->strides[i] != step)
      return is_empty(t);
  return true;
}

bool find_span(const Leaf *leaf, char **low, char **high) {
  const Tensor *t = &leaf->array;
  int64_t below = 0, above = 0, step = 1;
  for (int32_t i = t->rank; i--; step *= t->sizes[i]) {
    int64_t reach = (t->sizes[i] - 1) * (t->strides ? t->strides[i] : step);
    *(reach < 0 ? &below : &above) += reach;
  }
  *low = t->data + below * (int64_t)leaf->item;
  *high = t->data + (above + 1) * (int64_t)leaf->item;
  return !is_empty(t);
}

// ---- One array ----

static bool take_tensor(Leaf *leaf, const Tensor *tensor) {
  leaf->array = *tensor;
  leaf->array.data += tensor->offset;
  leaf->item = (size_t)tensor->bits * tensor->lanes / 8;
  leaf->is_array = true;
  return true;
}

static bool take_versioned(Leaf *leaf, const Versioned *v) {
  if (v->major != 1 || v->flags & COPIED)
    return FAIL(BufferError, "the array's DLPack export is a copy, or of an unknown version");
  leaf->read_only |= v->flags & READ_ONLY;
  return take_tensor(leaf, &v->tensor);
}

// The capsule is not marked as used, so it frees the export when the launch lets go of it.
static bool take_capsule(Leaf *leaf) {
  if (PyCapsule_IsValid(leaf->object, "dltensor_versioned"))
    return take_versioned(leaf, PyCapsule_GetPointer(leaf->object, "dltensor_versioned"));
  const Managed *managed = PyCapsule_GetPointer(leaf->object, "dltensor");
  return managed && take_tensor(leaf, &managed->tensor);
}

// A description is a list, whose first item keeps the memory alive.
static bool take_description(Leaf *leaf) {
  PyObject *tuple = PyList_AsTuple(leaf->object), *owner;
  Tensor *t = &leaf->array;
  Py_ssize_t size = 0;
  leaf->is_array = tuple && PyArg_ParseTuple(tuple, "OKiibny#", &owner, &t->data, &t->place,
                                             &t->ordinal, &t->code, &leaf->item, &t->sizes, &size);
  Py_XDECREF(tuple);
  t->rank = (int32_t)(size / 16);
  t->strides = t->sizes + t->rank;
  t->lanes = 1;
  return leaf->is_array;
}

static void replace(Leaf *leaf, PyObject *object) {
  PyObject *old = leaf->object;
  leaf->object = object;
  Py_DECREF(old);
}

// Gives 1, 0, or -1 after an exception. Only PyTorch's tensors have these methods.
static int ask(PyObject *tensor, const char *method) {
  if (!PyObject_HasAttrString(tensor, method))
    return 0;
  PyObject *answer = PyObject_CallMethod(tensor, method, NULL);
  Py_XDECREF(answer);
  return answer ? answer == Py_True : -1;
}

// PyTorch's export does not say that memory is pinned, or that a negation or a conjugation is
// pending. Only complex tensors and views of their parts have one of those.
static bool read_flags(PyObject *tensor, Leaf *leaf) {
  Tensor *t = &leaf->array;
  bool has_unit_stride = t->rank && (!t->strides || t->strides[t->rank - 1] == 1);
  int pending = t->code == COMPLEX ? ask(tensor, "is_conj")
                : has_unit_stride  ? 0
                                   : ask(tensor, "is_neg");
  if (pending > 0)
    return FAIL(ValueError, "call resolve_conj() or resolve_neg() on the tensor first");
  int pinned = !pending && t->place == ON_HOST ? ask(tensor, "is_pinned") : 0;
  t->place = pinned > 0 ? PINNED : t->place;
  return !pending && pinned >= 0;
}

// The first array that has a stream gives it to the launch. DLPack calls the default one 1.
static void take_stream(Leaves *leaves, Leaf *leaf, void *stream) {
  leaf->has_stream = true;
  leaf->stream = (uintptr_t)stream == 1 ? NULL : stream;
  leaves->stream = leaves->has_stream ? leaves->stream : leaf->stream;
  leaves->has_stream = true;
}

static bool read_quickly(Leaves *leaves, Leaf *leaf, PyObject *reader) {
  const Exchange *api =
      PyTuple_Check(reader) ? NULL : PyCapsule_GetPointer(reader, "dlpack_exchange_api");
  if (api && api->major != 1)
    return FAIL(BufferError, "the array's DLPack functions are of an unknown version");
  if (api) {
    Versioned *v;
    if (api->export(leaf->object, &v))
      return false;
    leaf->managed = v;
    leaf->deleter = v->deleter;
    if (!take_versioned(leaf, v) || !read_flags(leaf->object, leaf))
      return false;
  } else {
    PyObject *tensor = leaf->object;
    leaf->object = PyObject_CallFunctionObjArgs(PyTuple_GetItem(reader, 0), tensor, NULL);
    bool ok = leaf->object && take_capsule(leaf) && read_flags(tensor, leaf);
    Py_DECREF(tensor);
    if (!ok)
      return false;
  }
  if (leaves->is_given || leaves->asked == reader ||
      (leaf->array.place != ON_GPU && leaf->array.place != MANAGED))
    return true;
  leaves->asked = reader;
  void *stream = NULL;
  if (api) {
    api->current_stream(ON_GPU, leaf->array.ordinal, &stream);
  } else {
    PyObject *number = PyObject_CallFunction(PyTuple_GetItem(reader, 1), "i", leaf->array.ordinal);
    stream = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
  }
  take_stream(leaves, leaf, stream);
  return !PyErr_Occurred();
}

// ---- All the arguments ----

static PyObject *reader_of(PyObject *object) {
  PyObject *type = (PyObject *)Py_TYPE(object);
  PyObject *reader = Py_XNewRef(PyDict_GetItem(package.readers, type));
  return reader ? reader : PyObject_GetItem(package.readers, type);
}

static bool is_plain(PyObject *object) {
  return PyLong_CheckExact(object) || PyFloat_CheckExact(object) || PyBool_Check(object) ||
         object == Py_None || PyBytes_CheckExact(object);
}

static Leaf *add_leaf(Leaves *leaves, PyObject *object, size_t argument) {
  if (leaves->count == leaves->capacity) {
    Leaf *larger =
        leaves->count < MOST_LEAVES ? PyMem_Malloc(4 * leaves->count * sizeof *larger) : 0;
    if (!larger)
      return FAIL(ValueError, "the arguments have too many parts");
    memcpy(larger, leaves->items, leaves->count * sizeof *larger);
    if (leaves->items != leaves->few)
      PyMem_Free(leaves->items);
    leaves->items = larger;
    leaves->capacity *= 4;
  }
  Leaf *leaf = &leaves->items[leaves->count++];
  *leaf = (Leaf){Py_NewRef(object), argument};
  return leaf;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool gather(Leaves *leaves, PyObject *object, size_t argument, int depth) {
  if (PyTuple_Check(object)) {
    bool ok = depth < MOST_NESTING || FAIL(ValueError, "an argument nests too deeply");
    if (depth == 1 && !PyTuple_Size(object))
      return FAIL(TypeError, "argument %zu is empty; a parameter without bytes takes none",
                  argument);
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(object); i++)
      ok = gather(leaves, PyTuple_GetItem(object, i), depth ? argument : (size_t)i, depth + 1);
    return ok;
  }
  Leaf *leaf = add_leaf(leaves, object, argument);
  if (!leaf || is_plain(object))
    return leaf;
  PyObject *reader = reader_of(object);
  bool ok = reader && (PyCallable_Check(reader) || read_quickly(leaves, leaf, reader));
  Py_XDECREF(reader);
  return ok;
}

static bool read_slowly(Leaves *leaves, Leaf *leaf) {
  PyObject *reader = reader_of(leaf->object), *answer = NULL, *object, *stream;
  int flags;
  if (reader)
    answer = PyObject_CallFunction(reader, "ON", leaf->object,
                                   leaves->has_stream ? PyLong_FromVoidPtr(leaves->stream)
                                                      : Py_NewRef(Py_None));
  Py_XDECREF(reader);
  bool ok = answer && PyArg_ParseTuple(answer, "OiO", &object, &flags, &stream);
  if (ok) {
    replace(leaf, Py_NewRef(object));
    leaf->read_only = flags & READ_ONLY;
    leaf->unchecked = flags & UNCHECKED;
    leaf->is_foreign = flags & FOREIGN;
    leaf->half = flags & IS_F16 ? OX_F16 : flags & IS_BF16 ? OX_BF16 : OX_NOT_FLOAT;
    if (stream != Py_None)
      take_stream(leaves, leaf, PyLong_AsVoidPtr(stream));
    ok = !PyErr_Occurred() && (PyList_Check(object)           ? take_description(leaf)
                               : PyCapsule_CheckExact(object) ? take_capsule(leaf)
                                                              : true);
  }
  Py_XDECREF(answer);
  return ok;
}

// Arrays whose library has a current stream come first, so that the others can wait for that one.
bool read_leaves(Leaves *leaves, PyObject *args) {
  bool ok = gather(leaves, args, 0, 0);
  for (size_t i = 0; ok && i < leaves->count; i++)
    if (!leaves->items[i].is_array && !is_plain(leaves->items[i].object))
      ok = read_slowly(leaves, &leaves->items[i]);
  return ok;
}

void free_leaves(Leaves *leaves) {
  PyObject *failure[3];
  PyErr_Fetch(&failure[0], &failure[1], &failure[2]);
  for (size_t i = 0; i < leaves->count; i++) {
    if (leaves->items[i].deleter)
      leaves->items[i].deleter(leaves->items[i].managed);
    Py_XDECREF(leaves->items[i].object);
  }
  if (leaves->items != leaves->few)
    PyMem_Free(leaves->items);
  PyErr_Restore(failure[0], failure[1], failure[2]);
}
