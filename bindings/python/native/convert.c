// Python's strings and numbers as ox's text, types and attributes. The common cases are here, and
// the package converts the rest.
#include "binding.h"

const char *to_text(PyObject *object) {
  Py_ssize_t size;
  if (!PyUnicode_Check(object))
    return FAIL(TypeError, "expected a string, not %R", Py_TYPE(object));
  const char *text = PyUnicode_AsUTF8AndSize(object, &size);
  return !text || strlen(text) == (size_t)size ? text : FAIL(ValueError, "embedded null character");
}

PyObject *from_text(const char *text, size_t size) {
  return PyUnicode_DecodeUTF8(text ? text : "", (Py_ssize_t)size, "surrogateescape");
}

// The answer for a name changes when that is defined again, so text with quotes is not remembered.
static OxType *read_type(PyObject *object) {
  const Context *c = held->context;
  PyObject *known = PyUnicode_CheckExact(object) ? PyDict_GetItem(c->types, object) : NULL;
  if (known)
    return PyLong_AsVoidPtr(known);
  const char *text = to_text(object);
  OxType *type = text ? ox_type_from_text(c->ctx, text) : NULL;
  if (!type || strchr(text, '"') || !PyUnicode_CheckExact(object))
    return type;
  PyObject *address = PyLong_FromVoidPtr(type);
  bool ok = address && !PyDict_SetItem(c->types, object, address);
  Py_XDECREF(address);
  return ok ? type : NULL;
}

OxType *to_type(PyObject *object) {
  if (PyUnicode_Check(object))
    return read_type(object);
  const Handle *handle = is_handle(object) ? (Handle *)object : NULL;
  OxType *type = handle && handle->kind == ATTRIBUTE ? ox_attr_as_type(handle->pointer) : NULL;
  OxContext *ctx = held->context->ctx;
  if (!type)
    return FAIL(TypeError, "expected a type or its text, not %R", Py_TYPE(object));
  if (ox_type_context(type) == ctx)
    return type;
  // So that `oxir.f32` serves everywhere. Types never change, so this needs no hold on the other.
  switch (ox_type_class(type)) {
  case OX_TYPE_INTEGER:
    return ox_int_type(ctx, ox_type_width(type), ox_type_sign(type));
  case OX_TYPE_FLOAT:
    return ox_float_type(ctx, ox_type_float_format(type));
  case OX_TYPE_INDEX:
    return ox_index_type(ctx);
  default:
    return FAIL(ValueError, "the type belongs to another context");
  }
}

static bool fits(PyObject *number, unsigned width, OxSign sign, uint64_t *word) {
  int overflow;
  int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
  *word = (uint64_t)value;
  if (overflow > 0 && width == 64 && sign != OX_SIGNED) {
    *word = PyLong_AsUnsignedLongLong(number);
    return !PyErr_Occurred() || (PyErr_Clear(), false);
  }
  if (overflow || !width)
    return !overflow && !value;
  return value < 0 ? sign != OX_UNSIGNED && value >> (width - 1) == -1
                   : value >> (width - 1) <= (sign != OX_SIGNED);
}

bool to_bits(PyObject *object, unsigned width, OxSign sign, uint64_t *words) {
  PyObject *number = PyNumber_Index(object), *top = Py_XNewRef(number);
  if (number && width > 64) {
    words[0] = PyLong_AsUnsignedLongLongMask(number);
    Py_DECREF(top);
    top = PyObject_CallMethod(number, "__rshift__", "i", 64);
  }
  bool ok = top && (fits(top, width > 64 ? width - 64 : width, sign, words + (width > 64)) ||
                    FAIL(OverflowError, "%S does not fit %si%u", number,
                         (const char *[]){"", "s", "u"}[sign], width));
  Py_XDECREF(number);
  Py_XDECREF(top);
  return ok;
}

OxAttr *to_number(OxType *type, PyObject *object) {
  OxContext *ctx = held->context->ctx;
  unsigned width = ox_type_width(type);
  uint64_t words[2] = {0};
  if (!width || width > 128)
    return FAIL(TypeError, "a number cannot have the type %s", ox_type_str(type));
  if (!ox_type_float_format(type))
    return to_bits(object, width, ox_type_sign(type), words) ? ox_bits_attr(ctx, type, words, 2)
                                                             : NULL;
  double value = PyFloat_AsDouble(object);
  return value == -1 && PyErr_Occurred() ? NULL : ox_float_attr(ctx, type, value);
}

static OxAttr *ask_package(PyObject *object, const OxRowItem *item, OxType *type) {
  const OxEnumDef *cases = item ? item->enumeration : NULL;
  PyObject *made =
      PyObject_CallFunction(package.convert, "OONiz", held->context, object, wrap(ATTRIBUTE, type),
                            item ? item->form : OX_FORM_ANY, cases ? cases->name : NULL);
  void *attr = NULL;
  if (made && !unwrap(made, ATTRIBUTE, &attr))
    attr = NULL;
  Py_XDECREF(made);
  return attr;
}

OxAttr *to_attribute(PyObject *object, const OxRowItem *item, OxType *type) {
  OxContext *ctx = held->context->ctx;
  OxAttrForm form = item ? item->form : OX_FORM_ANY;
  void *attr;
  type = item && item->type ? item->type : type;
  if (PyLong_Check(object) || PyFloat_Check(object)) {
    if (form == OX_FORM_UNIT && object == Py_True)
      return ox_unit_attr(ctx);
    if (form != OX_FORM_INTEGERS && ox_type_width(type) && ox_type_width(type) <= 128)
      return to_number(type, object);
  } else if (PyUnicode_Check(object) && form == OX_FORM_ENUM && !item->enumeration->separator) {
    const char *keyword = to_text(object);
    return keyword ? ox_enum_attr_named(ctx, item->enumeration->name, keyword) : NULL;
  } else if (is_handle(object) && ((Handle *)object)->kind == ATTRIBUTE) {
    if (ox_attr_as_type(((Handle *)object)->pointer))
      return ox_type_attr(to_type(object));
    return unwrap(object, ATTRIBUTE, &attr) ? attr : NULL;
  }
  return ask_package(object, item, type);
}
