// Filling a kernel's parameters from a launch's arguments, with every check that the parameter's
// type allows. PTX says little more than sizes.
#include "launch.h"

typedef struct Filler {
  PyObject *owner; // the package's kernel
  const OxKernel *kernel;
  bool on_gpu;
  const Leaf *leaf;
} Filler;

static bool refuse(const Filler *f, PyObject *exception, const char *format, ...) {
  va_list args;
  va_start(args, format);
  PyObject *why = PyUnicode_FromFormatV(format, args);
  va_end(args);
  if (why)
    PyErr_Format(exception, "argument %zu of %s %U", f->leaf->argument,
                 ox_kernel_signature(f->kernel), why);
  Py_XDECREF(why);
  return false;
}

static bool is_named(const OxType *type, const char *name) {
  const char *own = ox_attr_name(ox_type_attr(type));
  return own && strcmp(own, name) == 0;
}

// ---- Elements ----

static const struct {
  const char *name;
  OxFloatFormat format;
} codes[] = {{"int"},
             {"uint"},
             {"float"},
             {"void"},
             {"bfloat", OX_BF16},
             {"complex"},
             {"bool"},
             {"float8_e3m4", OX_F8E3M4},
             {"float8_e4m3", OX_F8E4M3},
             {"float8_e4m3b11fnuz", OX_F8E4M3B11FNUZ},
             {"float8_e4m3fn", OX_F8E4M3FN},
             {"float8_e4m3fnuz", OX_F8E4M3FNUZ},
             {"float8_e5m2", OX_F8E5M2},
             {"float8_e5m2fnuz", OX_F8E5M2FNUZ},
             {"float8_e8m0fnu", OX_F8E8M0FNU}};

static OxFloatFormat format_of_size(size_t bytes) {
  return bytes == 2 ? OX_F16 : bytes == 4 ? OX_F32 : bytes == 8 ? OX_F64 : OX_NOT_FLOAT;
}

static bool holds_scalars(const Leaf *leaf, const OxType *type) {
  unsigned code = leaf->array.code, width = ox_type_width(type);
  OxSign sign = ox_type_sign(type);
  if (ox_type_class(type) == OX_TYPE_COMPLEX)
    return code == COMPLEX &&
           ox_type_float_format(ox_type_element(type)) == format_of_size(leaf->item / 2);
  if (width == 1 || code >= COUNT(codes) || leaf->array.lanes != 1)
    return width == 1 && code == BOOLEAN;
  if (ox_type_float_format(type))
    return ox_type_float_format(type) ==
           (code == FLOAT ? format_of_size(leaf->item) : codes[code].format);
  // Some frontends keep their halves and their truths in signless integers.
  return width == 8 * leaf->item && (code == INTEGER    ? sign != OX_UNSIGNED
                                     : code == UNSIGNED ? sign != OX_SIGNED
                                                        : sign == OX_SIGNLESS && width <= 16);
}

// The bytes of an element, if the array's own elements are such or make it up; else 0.
static size_t check_element(const Filler *f, const OxType *element) {
  const Leaf *leaf = f->leaf;
  const OxType *scalar = element;
  while (ox_type_class(scalar) == OX_TYPE_VECTOR || is_named(scalar, "mir.array"))
    scalar = ox_mir_element(scalar);
  bool is_number = ox_type_width(scalar) || ox_type_class(scalar) == OX_TYPE_COMPLEX;
  bool is_scalar = is_number && scalar == element;
  int64_t size = is_scalar ? (int64_t)leaf->item : ox_mir_size_of(element);
  unsigned code = leaf->array.code;
  // PyTorch and CuPy have no records, so an array of numbers may serve as the bytes of structs.
  bool fits = code == RECORD ? !is_scalar && leaf->item == (size_t)size
                             : !is_number || holds_scalars(leaf, scalar);
  if (size > 0 && leaf->item && fits)
    return (size_t)size;
  return refuse(f, PyExc_TypeError,
                code < BOOLEAN ? "must hold %s, but holds %s%zu" : "must hold %s, but holds %s",
                ox_type_str(element), code < COUNT(codes) ? codes[code].name : "something else",
                8 * leaf->item);
}

// ---- Arrays ----

// Only mir's types say whether a kernel writes. For any other, the package looks at the kernel.
static bool check_access(const Filler *f, const OxType *type) {
  if (!f->leaf->read_only ||
      ((is_named(type, "mir.ptr") || is_named(type, "mir.slice")) && !ox_mir_is_mutable(type)))
    return true;
  PyObject *writes = PyObject_CallMethod(f->owner, "_may_write", "n", f->leaf->argument);
  Py_XDECREF(writes);
  return writes == Py_False ||
         (writes && refuse(f, PyExc_ValueError,
                           "is read-only, but the kernel may write to it; if it does not, pass "
                           "oxir.unchecked(array)"));
}

static bool fill_memref(const Filler *f, const OxType *type, size_t size, bool bare,
                        int64_t *words) {
  const Tensor *t = &f->leaf->array;
  // A vector's lanes are one more dimension of the array.
  int64_t lanes = (int64_t)(size / f->leaf->item), strides[OX_MAX_RANK], offset, step = lanes;
  size_t rank = ox_type_rank(type), extra = ox_type_class(ox_type_element(type)) == OX_TYPE_VECTOR;
  bool empty = !find_span(f->leaf, &(char *){0}, &(char *){0});
  if ((size_t)t->rank != rank + extra || (extra && t->sizes[rank] != lanes) ||
      (!extra && lanes != 1))
    return refuse(f, PyExc_ValueError, "must have %zu dimensions, but has %d", rank + extra,
                  t->rank);
  if (!ox_memref_strides(type, strides, &offset) ||
      ((!ox_memref_layout(type) || extra) && !is_contiguous(f->leaf)))
    return refuse(f, PyExc_ValueError, "must be contiguous");
  for (size_t i = rank; i--; step *= t->sizes[i]) {
    int64_t wanted = ox_type_dim(type, i);
    int64_t stride = (t->strides && ox_memref_layout(type) ? t->strides[i] : step) / lanes;
    if (wanted >= 0 && wanted != t->sizes[i])
      return refuse(f, PyExc_ValueError, "must have size %lld in dimension %zu, but has %lld",
                    wanted, i, t->sizes[i]);
    if (strides[i] != OX_DYNAMIC && strides[i] != stride && t->sizes[i] > 1 && !empty)
      return refuse(f, PyExc_ValueError, "must have stride %lld in dimension %zu, but has %lld",
                    strides[i], i, stride);
    if (!bare) {
      words[3 + i] = t->sizes[i];
      words[3 + rank + i] = strides[i] == OX_DYNAMIC ? stride : strides[i];
    }
  }
  offset = offset == OX_DYNAMIC ? 0 : offset;
  words[0] -= offset * (int64_t)size;
  if (!bare) {
    words[1] = words[0];
    words[2] = offset;
  }
  return true;
}

// `next` is what follows the pointer in its list: a slice's length, or more of a memref.
static bool fill_array(const Filler *f, const OxParam *param, const OxParam *next, char *to) {
  const Leaf *leaf = f->leaf;
  bool is_slice = next && next->kind == OX_PARAM_LENGTH;
  bool is_memref = ox_type_class(param->type) == OX_TYPE_MEMREF;
  bool typed = param->element && (!leaf->unchecked || is_memref || is_slice);
  char *low, *high;
  // The CPU would let a kernel reach all the memory around an empty array.
  bool has_elements = find_span(leaf, &low, &high);
  char *data = has_elements ? leaf->array.data : NULL;
  if (has_elements && !data)
    return refuse(f, PyExc_ValueError, "has elements, but no memory for them");
  size_t size = typed ? check_element(f, param->element) : leaf->item;
  if ((typed && !size) || (!leaf->unchecked && !check_access(f, param->type)))
    return false;
  int64_t alignment = !typed                                ? 1
                      : ox_type_width(param->element)       ? (int64_t)size
                      : ox_mir_align_of(param->element) > 0 ? ox_mir_align_of(param->element)
                                                            : (int64_t)size / 2;
  if ((uintptr_t)data % (uint64_t)alignment)
    return refuse(f, PyExc_ValueError, "must be aligned to %lld bytes", alignment);
  memcpy(to, &data, sizeof data);
  if (is_memref)
    return fill_memref(f, param->type, size, !next || next->kind != OX_PARAM_MEMREF, (int64_t *)to);
  if ((is_slice || !leaf->unchecked) && !is_contiguous(leaf))
    return refuse(f, PyExc_ValueError, "must be contiguous%s",
                  is_slice ? "" : "; if the kernel knows its strides, pass oxir.unchecked(array)");
  uint64_t bytes = data ? (uint64_t)(high - low) : 0, count = size ? bytes / size : 0;
  if (typed && bytes % size)
    return refuse(f, PyExc_ValueError, "must hold whole elements of %zu bytes", size);
  if (is_slice)
    memcpy(to + 8, &count, sizeof count);
  return true;
}

// ---- Numbers and bytes ----

static bool fill_number(const Filler *f, const OxParam *param, char *to) {
  PyObject *object = f->leaf->object;
  uint64_t words[2] = {0};
  OxFloatFormat format =
      param->type ? ox_type_float_format(param->type)
      : param->kind == OX_PARAM_FLOAT || (param->kind == OX_PARAM_BYTES && PyFloat_Check(object))
          ? format_of_size(param->bytes)
          : OX_NOT_FLOAT;
  if (format == OX_F16 && param->kind == OX_PARAM_BYTES && !(format = f->leaf->half))
    return refuse(f, PyExc_TypeError,
                  "may be an f16 or a bf16, so it takes a NumPy scalar of its type, or bytes");
  if (format && param->bytes <= 8 && (PyFloat_Check(object) || PyLong_Check(object))) {
    double value = PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred())
      return false;
    words[0] = ox_float_encode(format, value);
  } else if (format || !PyLong_Check(object) || param->bytes > sizeof words) {
    return refuse(f, PyExc_TypeError, "must be %s, not %R",
                  format                        ? "a number"
                  : param->bytes > sizeof words ? "bytes"
                                                : "an integer",
                  Py_TYPE(object));
  } else {
    unsigned width = ox_type_width(param->type) ? ox_type_width(param->type) : 8 * param->bytes;
    if (!to_bits(object, width, width == 1 ? OX_UNSIGNED : ox_type_sign(param->type), words))
      return PyErr_Clear(), refuse(f, PyExc_OverflowError, "cannot be %R", object);
  }
  memcpy(to, words, param->bytes);
  return true;
}

static bool fill_one(const Filler *f, const OxParam *param, const OxParam *next, char *to) {
  const Leaf *leaf = f->leaf;
  bool is_pointer = param->kind == OX_PARAM_POINTER;
  bool is_view = is_pointer && (ox_type_class(param->type) == OX_TYPE_MEMREF ||
                                (next && next->kind == OX_PARAM_LENGTH));
  bool may_point =
      is_pointer || (param->kind == OX_PARAM_BYTES && param->bytes == 8 && !param->type);
  if (leaf->is_array)
    return may_point ? fill_array(f, param, next, to)
                     : refuse(f, PyExc_TypeError, "must be a number, not an array");
  if (leaf->object == Py_None && may_point && !is_view)
    return true;
  // The CPU trusts a pointer that it is given, so only a GPU takes a bare address.
  if (is_pointer && (is_view || !f->on_gpu || !PyLong_Check(leaf->object)))
    return refuse(f, PyExc_TypeError, "must be an array, not %R", Py_TYPE(leaf->object));
  if (!PyBytes_Check(leaf->object))
    return fill_number(f, param, to);
  if ((size_t)PyBytes_Size(leaf->object) != param->bytes)
    return refuse(f, PyExc_ValueError, "must have %zu bytes, but has %zd", param->bytes,
                  PyBytes_Size(leaf->object));
  memcpy(to, PyBytes_AsString(leaf->object), param->bytes);
  return true;
}

// ---- All the parameters ----

static bool takes_leaf(const OxParam *param) {
  return param->kind != OX_PARAM_LENGTH && param->kind != OX_PARAM_MEMREF;
}

// An aggregate takes its bytes, or a leaf for each of its fields.
static bool fill_argument(Filler *f, size_t index, size_t count, char *to) {
  const OxParam *param = ox_kernel_param(f->kernel, index), *field;
  size_t wanted = 0;
  bool has_pointers = false;
  for (size_t i = 0; (field = ox_kernel_param_field(f->kernel, index, i)); i++) {
    wanted += takes_leaf(field);
    has_pointers |= field->kind == OX_PARAM_POINTER;
  }
  if (count == 1 && (!wanted || (PyBytes_Check(f->leaf->object) && (f->on_gpu || !has_pointers))))
    return fill_one(f, param, ox_kernel_param(f->kernel, index + 1), to);
  if (count != wanted)
    return refuse(f, PyExc_TypeError, "must have %zu fields, but has %zu", wanted + !wanted, count);
  Filler part = *f;
  for (size_t i = 0; (field = ox_kernel_param_field(f->kernel, index, i)); i++) {
    if (!takes_leaf(field))
      continue;
    if (!fill_one(&part, field, ox_kernel_param_field(f->kernel, index, i + 1), to + field->offset))
      return false;
    part.leaf++;
  }
  return true;
}

bool fill_parameters(PyObject *owner, const OxKernel *kernel, bool on_gpu, const Leaves *leaves,
                     char *bytes) {
  const Leaf *end = leaves->items + leaves->count;
  const OxParam *param;
  size_t wanted = 0, given = 0;
  for (size_t i = 0; (param = ox_kernel_param(kernel, i)); i++)
    wanted += takes_leaf(param);
  for (const Leaf *leaf = leaves->items; leaf < end; leaf++)
    given += leaf == leaves->items || leaf->argument != leaf[-1].argument;
  if (given != wanted)
    return FAIL(TypeError, "%s takes %zu arguments, but got %zu", ox_kernel_signature(kernel),
                wanted, given);
  Filler f = {owner, kernel, on_gpu, leaves->items};
  for (size_t i = 0; (param = ox_kernel_param(kernel, i)); i++) {
    size_t count = 0;
    while (takes_leaf(param) && f.leaf + count < end && f.leaf[count].argument == f.leaf->argument)
      count++;
    if (count && !fill_argument(&f, i, count, bytes))
      return false;
    f.leaf += count;
    bytes += (param->bytes + 7) / 8 * 8;
  }
  return true;
}
