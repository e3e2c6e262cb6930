// The module `oxir._ox`.
#include "binding.h"

Package package;
PyTypeObject *context_type, *handle_type, *launcher_type;

static PyObject *connect_ir(PyObject *module, PyObject *args) {
  Package *p = &package;
  if (!PyArg_ParseTuple(args, "OOOOOOOOOOU", &p->operation, &p->module, &p->value, &p->block,
                        &p->region, &p->type, &p->attribute, &p->location, &p->report, &p->convert,
                        &p->folder))
    return NULL;
  Py_INCREF(args);
  Py_RETURN_NONE;
}

static PyObject *connect_arrays(PyObject *module, PyObject *args) {
  if (!PyArg_ParseTuple(args, "O!O", &PyDict_Type, &package.readers, &package.stream))
    return NULL;
  Py_INCREF(args);
  Py_RETURN_NONE;
}

// It does not wait for the context, which the launch holds. The GIL keeps the device open.
static PyObject *cancel(PyObject *module, PyObject *object) {
  const Handle *device = is_handle(object) ? (Handle *)object : NULL;
  return PyBool_FromLong(device && device->kind == DEVICE && device->pointer &&
                         ox_device_cancel(device->pointer));
}

static PyMethodDef methods[] = {{"connect_ir", connect_ir, METH_VARARGS},
                                {"connect_arrays", connect_arrays, METH_VARARGS},
                                {"make_builder", make_builder, METH_VARARGS},
                                {"enter_scope", enter_scope, METH_VARARGS},
                                {"leave_scope", leave_scope, METH_O},
                                {"read_scope", read_scope, METH_O},
                                {"cancel", cancel, METH_O},
                                {0}};

static bool add_class(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
  return (*type = (PyTypeObject *)PyType_FromSpec(spec)) && !PyModule_AddType(module, *type);
}

PyMODINIT_FUNC PyInit__ox(void);
PyMODINIT_FUNC PyInit__ox(void) {
  static PyModuleDef def = {PyModuleDef_HEAD_INIT, "oxir._ox", NULL, -1, methods};
  PyObject *module = PyModule_Create(&def);
  if (module && !(add_class(module, &context_spec, &context_type) &&
                  add_class(module, &handle_spec, &handle_type) &&
                  add_class(module, &launcher_spec, &launcher_type) && add_calls(module) &&
                  !PyModule_AddStringConstant(module, "version", ox_version())))
    Py_CLEAR(module);
  return module;
}
