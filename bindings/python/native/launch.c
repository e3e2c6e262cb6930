// Calling a kernel. The arrays settle the device and the stream; the package is asked for the
// loaded kernel only the first time that a device is met.
#include "launch.h"

typedef struct Settings {
  OxLaunchOptions shape;
  bool check, has_grid, has_stream;
  void *stream;
} Settings;

/// A kernel, or one with a shape: `kernel[grid, block]`.
typedef struct Launcher {
  PyObject ob_base;
  struct Launcher *kernel; // NULL in the kernel itself
  PyObject *loaded;        // from a target to the kernel's handle there
  Settings settings;
} Launcher;

// A target is twice one of these or a GPU's number, plus 1 if the launch is checked.
enum { ANY_GPU = -3, ANYWHERE, CPU };

// ---- Settings ----

// ox would take a size of 0 for 1, so only a grid, which then does nothing, may have one.
static bool read_sizes(PyObject *object, const char *what, bool may_be_empty, uint32_t *sizes) {
  bool many = PyTuple_Check(object) || PyList_Check(object);
  Py_ssize_t count = many ? PySequence_Size(object) : 1;
  if (count < 1 || count > 3)
    return FAIL(ValueError, "the %s has one to three sizes", what);
  sizes[1] = sizes[2] = 1;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = many ? PySequence_GetItem(object, i) : Py_NewRef(object);
    uint64_t size;
    bool ok = item && to_bits(item, 32, OX_UNSIGNED, &size);
    Py_XDECREF(item);
    if (!ok)
      return false;
    if (!size && !may_be_empty)
      return FAIL(ValueError, "the %s cannot have a size of 0", what);
    sizes[i] = (uint32_t)size;
  }
  return true;
}

static bool read_truth(PyObject *object, bool *truth) {
  int answer = PyObject_IsTrue(object);
  *truth = answer > 0;
  return answer >= 0;
}

static bool read_stream(Settings *s, PyObject *object) {
  if (!(s->has_stream = object != Py_None))
    return true;
  PyObject *number = PyObject_CallFunctionObjArgs(package.stream, object, NULL);
  s->stream = number ? PyLong_AsVoidPtr(number) : NULL;
  Py_XDECREF(number);
  return !PyErr_Occurred();
}

enum { GRID, BLOCK_SIZE, SHARED, STREAM, CHECK, CLUSTER, COOPERATIVE, SPECIALISE, SETTINGS };

static bool read_setting(Settings *s, size_t which, PyObject *object) {
  switch (which) {
  case GRID:
    return s->has_grid = read_sizes(object, "grid", true, s->shape.grid);
  case BLOCK_SIZE:
    return read_sizes(object, "block", false, s->shape.block);
  case CLUSTER:
    return object == Py_None || read_sizes(object, "cluster", false, s->shape.cluster);
  case SHARED:
    return to_bits(object, 64, OX_UNSIGNED, &s->shape.shared);
  case STREAM:
    return read_stream(s, object);
  case CHECK:
    return read_truth(object, &s->check);
  case COOPERATIVE:
    return read_truth(object, &s->shape.cooperative);
  default:
    return read_truth(object, &s->shape.specialise);
  }
}

static bool read_keywords(Settings *s, PyObject *keywords) {
  static const char *const names[] = {"grid",  "block",   "shared",      "stream",
                                      "check", "cluster", "cooperative", "specialise"};
  PyObject *key, *value;
  for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &key, &value);) {
    size_t i = 0;
    while (i < SETTINGS &&
           (!PyUnicode_Check(key) || PyUnicode_CompareWithASCIIString(key, names[i])))
      i++;
    if (i == SETTINGS)
      return FAIL(TypeError, "a launch has no option %R", key);
    Py_INCREF(value);
    bool ok = read_setting(s, i, value);
    Py_DECREF(value);
    if (!ok)
      return false;
  }
  return (s->has_grid && s->shape.block[0]) ||
         FAIL(TypeError, "a launch needs its shape: kernel[grid, block](...)");
}

// ---- The device ----

static bool find_target(const Leaves *leaves, long *target) {
  const Leaf *first = NULL;
  *target = ANYWHERE;
  for (const Leaf *leaf = leaves->items; leaf < leaves->items + leaves->count; leaf++) {
    int place = leaf->is_array ? leaf->array.place : PINNED;
    // An ordinal of -1 is a GPU that the array does not name.
    long own = place == ON_HOST ? CPU : leaf->array.ordinal;
    if (place != ON_HOST && place != ON_GPU && place != PINNED && place != MANAGED)
      return FAIL(ValueError, "argument %zu is on a device that ox does not know", leaf->argument);
    if (place == PINNED || place == MANAGED)
      continue;
    bool named = place == ON_HOST || own >= 0;
    if (first && (place != first->array.place || (named && *target != ANYWHERE && own != *target)))
      return FAIL(ValueError, "arguments %zu and %zu are on different devices", first->argument,
                  leaf->argument);
    first = first ? first : leaf;
    *target = named ? own : *target;
  }
  *target = first && *target == ANYWHERE ? ANY_GPU : *target;
  return true;
}

static PyObject *find_loaded(Launcher *kernel, long target) {
  PyObject *key = PyLong_FromLong(target);
  PyObject *handle = key ? Py_XNewRef(PyDict_GetItem(kernel->loaded, key)) : NULL;
  if (key && !handle &&
      (handle = PyObject_CallMethod((PyObject *)kernel, "_load", "li", target >> 1, target & 1)) &&
      PyDict_SetItem(kernel->loaded, key, handle))
    Py_CLEAR(handle);
  Py_XDECREF(key);
  return handle;
}

// ---- Host memory ----

typedef struct Span {
  char *low, *high;
} Span;

static int compare_spans(const void *a, const void *b) {
  return (((const Span *)a)->low > ((const Span *)b)->low) -
         (((const Span *)a)->low < ((const Span *)b)->low);
}

// The CPU bounds a kernel exactly by registered memory. Arrays that overlap are registered as one.
static size_t find_spans(const Leaves *leaves, Span *spans) {
  size_t count = 0, kept = 0;
  for (const Leaf *leaf = leaves->items; leaf < leaves->items + leaves->count; leaf++)
    count += leaf->is_array && find_span(leaf, &spans[count].low, &spans[count].high);
  qsort(spans, count, sizeof *spans, compare_spans);
  for (size_t i = 0; i < count; i++)
    if (!kept || spans[i].low >= spans[kept - 1].high)
      spans[kept++] = spans[i];
    else if (spans[i].high > spans[kept - 1].high)
      spans[kept - 1].high = spans[i].high;
  return kept;
}

// ---- Launching ----

static bool run_on_cpu(OxDevice *device, OxKernel *kernel, const Settings *s, const Leaves *leaves,
                       const OxArgument *args, size_t count, Span *spans) {
  size_t wanted = find_spans(leaves, spans), done = 0;
  leave_python(s->shape.specialise);
  while (done < wanted &&
         ox_device_register(device, spans[done].low, (size_t)(spans[done].high - spans[done].low)))
    done++;
  bool ok = done == wanted && ox_kernel_launch(kernel, &s->shape, args, count, NULL);
  while (done)
    ox_device_unregister(device, spans[--done].low);
  enter_python();
  return ok;
}

// Work in one stream is in order. An array of another stream, or of none, is put in order by
// waiting before and after the kernel. A graph's capture runs nothing, so there is nothing to wait
// for.
static bool run_on_gpu(OxDevice *device, Handle *kernel, const Settings *s, const Leaves *leaves,
                       const OxArgument *args, size_t count) {
  bool captured = ox_stream_is_capturing(device, leaves->stream), waits = false, ok = true;
  if (captured && !kernel->is_captured)
    Py_INCREF((PyObject *)kernel);
  kernel->is_captured |= captured;
  leave_python(s->shape.specialise);
  for (size_t i = 0; ok && !captured && i < leaves->count; i++) {
    const Leaf *leaf = &leaves->items[i];
    bool is_elsewhere = leaf->has_stream && leaf->stream != leaves->stream;
    waits |= (is_elsewhere || leaf->is_foreign || leaf->array.place == PINNED) && !leaves->is_given;
    ok = !is_elsewhere || ox_device_wait(device, leaf->stream);
  }
  ok = ok && ox_kernel_launch(kernel->pointer, &s->shape, args, count, leaves->stream) &&
       (!waits || ox_device_wait(device, leaves->stream));
  enter_python();
  return ok;
}

static bool launch_held(PyObject *owner, Handle *handle, const Settings *s, const Leaves *leaves) {
  OxKernel *kernel;
  if (!may_edit() || !unwrap((PyObject *)handle, KERNEL, (void **)&kernel))
    return false;
  OxDevice *device = handle->owner->owner->pointer;
  bool on_gpu = ox_device_property(device, OX_DEVICE_IS_GPU);
  size_t count = 0, words = 0;
  for (const OxParam *param; (param = ox_kernel_param(kernel, count)); count++)
    words += (param->bytes + 7) / 8;
  // The parameters' bytes, an OxArgument for each, and a Span for each leaf.
  size_t total = words + 2 * count + 2 * leaves->count + 2;
  uint64_t few[256], *memory = total <= COUNT(few) ? few : PyMem_Malloc(total * sizeof *memory);
  if (!memory)
    return PyErr_NoMemory();
  OxArgument *args = (OxArgument *)(memory + words);
  memset(memory, 0, words * sizeof *memory);
  for (size_t i = 0, at = 0; i < count; at += (args[i++].size + 7) / 8)
    args[i] = (OxArgument){memory + at, ox_kernel_param(kernel, i)->bytes};
  bool ok = fill_parameters(owner, kernel, on_gpu, leaves, (char *)memory);
  // Nothing runs in a grid without blocks, as for an empty array.
  if (ok && s->shape.grid[0] && s->shape.grid[1] && s->shape.grid[2])
    ok = on_gpu ? run_on_gpu(device, handle, s, leaves, args, count)
                : run_on_cpu(device, kernel, s, leaves, args, count, (Span *)(args + count));
  if (memory != few)
    PyMem_Free(memory);
  return ok;
}

static PyObject *launch(PyObject *self, PyObject *args, PyObject *keywords) {
  Launcher *kernel = ((Launcher *)self)->kernel ? ((Launcher *)self)->kernel : (Launcher *)self;
  Settings s = ((Launcher *)self)->settings;
  if (!read_keywords(&s, keywords))
    return NULL;
  Leaves leaves;
  leaves.items = leaves.few;
  leaves.count = 0;
  leaves.capacity = COUNT(leaves.few);
  leaves.is_given = leaves.has_stream = s.has_stream;
  leaves.asked = NULL;
  leaves.stream = s.stream;
  long target;
  PyObject *handle = NULL, *result = NULL;
  Hold h;
  if (read_leaves(&leaves, args) && find_target(&leaves, &target) &&
      (handle = find_loaded(kernel, 2 * target + s.check)) && context_of(handle) &&
      hold(&h, context_of(handle))) {
    bool ok = launch_held((PyObject *)kernel, (Handle *)handle, &s, &leaves);
    result = finish(&h, ok ? Py_NewRef(Py_None) : NULL);
  }
  Py_XDECREF(handle);
  free_leaves(&leaves);
  return result;
}

// ---- The class ----

static PyObject *new_launcher(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  Launcher *self = (Launcher *)PyType_GenericAlloc(type, 0);
  if (self && !(self->loaded = PyDict_New()))
    Py_CLEAR(self);
  if (self)
    self->settings.shape.size = sizeof self->settings.shape;
  return (PyObject *)self;
}

static void free_launcher(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  Py_XDECREF((PyObject *)((Launcher *)self)->kernel);
  Py_XDECREF(((Launcher *)self)->loaded);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF((PyObject *)type);
}

static PyObject *with_shape(PyObject *object, PyObject *shape) {
  const Launcher *self = (Launcher *)object;
  Py_ssize_t count = PyTuple_Check(shape) ? PyTuple_Size(shape) : 0;
  if (count < 2 || count > 4)
    return FAIL(TypeError,
                "expected kernel[grid, block], and then perhaps shared bytes and a stream");
  Settings settings = self->settings;
  for (Py_ssize_t i = 0; i < count; i++)
    if (!read_setting(&settings, (size_t)i, PyTuple_GetItem(shape, i)))
      return NULL;
  Launcher *shaped = (Launcher *)PyType_GenericAlloc(launcher_type, 0);
  if (!shaped)
    return NULL;
  shaped->kernel = (Launcher *)Py_NewRef(self->kernel ? (PyObject *)self->kernel : object);
  shaped->settings = settings;
  return (PyObject *)shaped;
}

PyType_Spec launcher_spec = {"oxir._ox.Launcher", sizeof(Launcher), 0,
                             Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
                             (PyType_Slot[]){{Py_tp_new, new_launcher},
                                             {Py_tp_dealloc, free_launcher},
                                             {Py_tp_call, launch},
                                             {Py_mp_subscript, with_shape},
                                             {0}}};
