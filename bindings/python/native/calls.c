// The functions of the module, each one row of a table. A row's signature says how to check and
// convert the arguments, so most rows name a function of ox's own:
//
//   o v b r    an op, value, block or region; in capitals, it may be None
//   a y l      an attribute, a type or its text, a location; A and Y may be None
//   d p k m    a device, program, kernel or allocation
//   c          the context; `C` takes one too, but does not pass it on
//   i q ?      a count or an index, a signed integer, a truth
//   s S x      a string, one or None, bytes and their size
//   *          before a letter: a sequence of those, and their count
//   @ #        any object; a handle, which is not checked
//   >          a buffer, which takes no argument and becomes the result
//
// After the colon comes the result: those letters again, `u` for an unsigned int, `f` for a float,
// `+` for a success, `n` for a new op, or nothing. The first argument settles the context. In
// front,
// `!` marks a change to the IR, and `&` work during which other threads run.
#include "binding.h"

enum { MOST_WORDS = 8 };

typedef struct Arguments {
  uint64_t words[MOST_WORDS];
  size_t count;
  void *arrays[MOST_WORDS];
  OxBuffer out;
  bool edits;
} Arguments;

static bool push(Arguments *a, const void *pointer) {
  a->words[a->count++] = (uintptr_t)pointer;
  return true;
}

static bool read_word(char letter, PyObject *object, bool edits, uint64_t *word) {
  void **pointer = (void **)word;
  if (letter >= 'A' && letter <= 'Z' && object == Py_None)
    return *word = 0, true;
  switch (letter |= ' ') {
  case 'i':
  case 'q':
    return to_bits(object, 64, letter == 'q' ? OX_SIGNED : OX_UNSIGNED, word);
  case '?':
    return (int)(*word = (uint64_t)PyObject_IsTrue(object)) >= 0;
  case 's':
    return (*pointer = (void *)to_text(object));
  case 'y':
    return (*pointer = to_type(object));
  default:
    return (edits ? unwrap_own : unwrap)(object, (Kind)letter, pointer);
  }
}

static bool read_items(Arguments *a, char letter, PyObject *object) {
  PyObject *tuple = PySequence_Tuple(object);
  size_t count = tuple ? (size_t)PyTuple_Size(tuple) : 0, done = 0;
  uint64_t *items = a->arrays[a->count] = tuple ? ox_alloc(a->out.ctx, count * 8) : NULL;
  while (items && done < count &&
         read_word(letter, PyTuple_GetItem(tuple, (Py_ssize_t)done), a->edits, &items[done]))
    done++;
  Py_XDECREF(tuple);
  push(a, items);
  a->words[a->count++] = count;
  return items && done == count;
}

static bool read_argument(Arguments *a, const char *letter, PyObject *object) {
  char *bytes;
  switch (*letter) {
  case 'c':
    return push(a, a->out.ctx);
  case 'C':
    return true;
  case '#':
    return is_handle(object) ? push(a, object) : FAIL(TypeError, "expected a handle") != NULL;
  case '@':
    return push(a, object);
  case '*':
    return read_items(a, letter[1], object);
  case 'x':
    return !PyBytes_AsStringAndSize(object, &bytes, (Py_ssize_t *)&a->words[a->count + 1]) &&
           push(a, bytes) && ++a->count;
  default:
    return read_word(*letter, object, a->edits, &a->words[a->count++]);
  }
}

static PyObject *convert_result(char letter, uint64_t word, Arguments *a) {
  void *pointer = (void *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
  if (letter != '@' && PyErr_Occurred())
    return NULL;
  switch (letter) {
  case 0:
    Py_RETURN_NONE;
  case '+':
    return word & 0xff ? Py_NewRef(Py_None) : NULL;
  case '?':
    return PyBool_FromLong((long)(word & 0xff));
  case 'i':
  case 'u':
    return PyLong_FromUnsignedLongLong(letter == 'u' ? (uint32_t)word : word);
  case 'q':
    return PyLong_FromLongLong((int64_t)word);
  case '@':
    return pointer;
  case 'l':
    return wrap(LOCATION, pointer);
  case 'n':
    return wrap_new(OP, pointer, NULL);
  }
  if (a->out.data)
    return !(word & 0xff)  ? NULL
           : letter == 's' ? from_text(a->out.data, a->out.size)
                           : PyBytes_FromStringAndSize(a->out.data, (Py_ssize_t)a->out.size);
  if (!pointer)
    return letter <= 'Z' ? Py_NewRef(Py_None) : NULL;
  if ((letter |= ' ') == 's')
    return from_text(pointer, strlen(pointer));
  return wrap(letter == 'y' ? ATTRIBUTE : (Kind)letter, pointer);
}

// All these arguments travel in integer registers, where a function ignores those that it lacks.
static PyObject *invoke(const Call *row, char result, bool pauses, Arguments *a) {
  const uint64_t *w = a->words;
  if (result == 'f')
    return PyFloat_FromDouble(((double (*)(uint64_t))row->function)(w[0]));
  if (pauses)
    leave_python(true);
  uint64_t word =
      ((uint64_t(*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                    uint64_t))row->function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
  if (pauses)
    enter_python();
  return convert_result(result, word, a);
}

static PyObject *call(PyObject *self, PyObject *const *args, Py_ssize_t count) {
  const Call *row = PyLong_AsVoidPtr(self);
  Context *c = count ? context_of(args[0]) : FAIL(TypeError, "%s() needs arguments", row->name);
  Hold h;
  if (!c || !hold(&h, c))
    return NULL;
  const char *at = row->signature;
  Arguments a = {.out = {.ctx = c->ctx}, .edits = *at == '!'};
  bool pauses = at[a.edits] == '&', ok = !a.edits || may_edit();
  Py_ssize_t used = 0;
  for (at += a.edits + pauses; ok && *at != ':'; at += 1 + (*at == '*'))
    ok = *at == '>'     ? ox_buffer_reserve(&a.out, 1) && push(&a, &a.out)
         : used < count ? read_argument(&a, at, args[used++])
                        : FAIL(TypeError, "%s() needs more arguments", row->name) != NULL;
  PyObject *result = ok ? invoke(row, at[1], pauses, &a) : NULL;
  c->edits += ok && a.edits;
  ox_buffer_free(&a.out);
  for (size_t i = 0; i < a.count; i++)
    if (a.arrays[i])
      ox_free(c->ctx, a.arrays[i]);
  return finish(&h, result);
}

// ---- What takes more than one call of ox ----

static uint64_t count_edits(void) { return held->context->edits - held->context->dropped; }
static void set_threads(unsigned threads) { held->context->threads = threads; }
static bool is_alive(const Handle *handle) { return handle->pointer != NULL; }
static uint64_t op_traits(const OxOp *op) { return ox_kind_def(ox_op_kind(op))->traits; }
static OxType *as_type(OxType *type) { return type; }

static const char *dialect_name(OxContext *ctx, size_t index) {
  return ox_dialect_at(ctx, index) ? ox_dialect_at(ctx, index)->name : NULL;
}

static const char *dialect_summary(OxContext *ctx, size_t index) {
  return ox_dialect_at(ctx, index) ? ox_dialect_at(ctx, index)->summary : NULL;
}

static const char *dialect_op(OxContext *ctx, const char *dialect, size_t index) {
  const OxOpDef *def = ox_dialect_op_at(ctx, dialect, index);
  return def ? def->name : NULL;
}

static PyObject *enum_case(OxContext *ctx, const char *name, size_t index) {
  int64_t value = 0;
  const char *keyword = ox_enum_case_at(ctx, name, index, &value);
  return keyword ? Py_BuildValue("sL", keyword, value) : Py_NewRef(Py_None);
}

static bool enum_is_set(OxContext *ctx, const char *dialect, const char *name) {
  const OxEnumDef *def;
  for (size_t i = 0; (def = ox_dialect_enum_at(ctx, dialect, i)) && strcmp(def->name, name) != 0;)
    i++;
  return def && def->separator;
}

static PyObject *position(OxLoc loc) {
  const char *file;
  unsigned line, column;
  if (!ox_loc_position(held->context->ctx, loc, &file, &line, &column))
    Py_RETURN_NONE;
  return Py_BuildValue("NII", from_text(file, strlen(file)), line, column);
}

static PyObject *attr_bytes(const OxAttr *attr) {
  return PyBytes_FromStringAndSize(ox_attr_bytes(attr), (Py_ssize_t)ox_attr_size(attr));
}

static OxAttr *dict_attr(OxContext *ctx, OxAttr *const *pairs, size_t count) {
  return ox_dict_attr(ctx, pairs, count / 2);
}

static OxAttr *dense_array_attr(OxContext *ctx, OxType *element, const void *items, size_t size) {
  size_t item = (ox_type_width(element) + 7) / 8;
  return ox_dense_array_attr(ctx, element, items, item ? size / item : 0);
}

static OxType *mir_record(OxContext *ctx, OxMirRecord kind, const char *name, OxAttr *const *fields,
                          size_t count) {
  return ox_mir_record_type(ctx, kind, name, fields, count, OX_MIR_AUTO, OX_MIR_AUTO, OX_MIR_AUTO);
}

static PyObject *operand_group(const OxOp *op, size_t group) {
  size_t first, count = ox_op_operand_group(op, group, &first);
  return Py_BuildValue("nn", first, count);
}

static PyObject *successor_args(const OxOp *op, size_t index) {
  size_t first, count = ox_op_successor_args(op, index, &first);
  return Py_BuildValue("nn", first, count);
}

static void append(PyObject **list, PyObject *item) {
  if (!item || PyList_Append(*list, item))
    Py_CLEAR(*list);
  Py_XDECREF(item);
}

static PyObject *uses(const OxValue *value) {
  PyObject *list = PyList_New(0);
  for (OxUse *use = ox_value_first_use(value); list && use; use = ox_use_next(use))
    append(&list, Py_BuildValue("Nn", wrap(OP, ox_use_op(use)), ox_use_index(use)));
  return list;
}

static PyObject *predecessors(const OxBlock *block) {
  PyObject *list = PyList_New(0);
  for (OxEdge *edge = ox_block_first_edge(block); list && edge; edge = ox_edge_next(edge))
    if (ox_op_block(ox_edge_op(edge)))
      append(&list, wrap(BLOCK, ox_op_block(ox_edge_op(edge))));
  return list;
}

static PyObject *block_ops(const OxBlock *block) {
  PyObject *list = PyList_New(0);
  for (OxOp *op = ox_block_first(block); list && op; op = ox_op_next(op))
    append(&list, wrap(OP, op));
  return list;
}

static PyObject *walk(const OxOp *root, const char *const *names, size_t count) {
  PyObject *list = PyList_New(0);
  for (const OxOp *op = root; list && op; op = ox_walk_next(root, op)) {
    bool wanted = !count;
    for (size_t i = 0; i < count; i++)
      wanted |= ox_op_is(op, names[i]);
    if (wanted)
      append(&list, wrap(OP, op));
  }
  return list;
}

static const Call calls[] = {CALL(ox_context_allow_unregistered, "c?:"),
                             CALL(set_threads, "Ci:"),
                             CALL(count_edits, "C:i"),
                             CALL(is_alive, "#:?"),
                             CALL(dialect_name, "ci:S"),
                             CALL(dialect_summary, "ci:S"),
                             CALL(dialect_op, "csi:S"),
                             CALL(enum_case, "csi:@"),
                             CALL(enum_is_set, "css:?"),
                             CALL(describe_op, "cs:@"),
                             CALL(register_dialect, "!c@@:+"),

                             CALL(caller_location, "C:l"),
                             CALL(position, "l:@"),
                             CALL(ox_loc_file, "csii:l"),
                             CALL(ox_loc_named, "csl:l"),
                             CALL(ox_loc_call_site, "cll:l"),
                             CALL(ox_loc_fused, "c*lA:l"),
                             CALL(ox_loc_attr, "cl:a"),

                             CALL(as_type, "Cy:y"),
                             CALL(ox_function_type, "c*y*y:y"),
                             CALL(ox_shaped_type, "ciy*q:y"),
                             CALL(ox_memref_type, "cy*qAA:y"),
                             CALL(ox_type_get, "cs*A:y"),
                             CALL(ox_type_width, "y:u"),
                             CALL(ox_type_sign, "y:u"),
                             CALL(ox_type_element, "y:Y"),
                             CALL(ox_type_rank, "y:i"),
                             CALL(ox_type_dim, "yi:q"),
                             CALL(ox_type_input_count, "y:i"),
                             CALL(ox_type_input, "yi:y"),
                             CALL(ox_type_result_count, "y:i"),
                             CALL(ox_type_result, "yi:y"),
                             CALL(ox_memref_layout, "y:A"),
                             CALL(ox_memref_space, "y:A"),
                             CALL(ox_mir_element, "y:Y"),
                             CALL(ox_mir_size_of, "y:q"),
                             CALL(ox_mir_align_of, "y:q"),
                             CALL(ox_mir_offset_of, "yi:q"),
                             CALL(ox_mir_field, "cSyq:a"),
                             CALL(mir_record, "ciS*a:y"),

                             CALL(ox_attr_from_text, "cs:a"),
                             CALL(ox_unit_attr, "c:a"),
                             CALL(ox_bool_attr, "c?:a"),
                             CALL(to_number, "Cy@:a"),
                             CALL(ox_bytes_attr, "cx:a"),
                             CALL(ox_array_attr, "c*a:a"),
                             CALL(dict_attr, "c*a:a"),
                             CALL(ox_symbol_named, "cs:a"),
                             CALL(ox_dense_attr, "cyx:a"),
                             CALL(dense_array_attr, "cyx:a"),
                             CALL(ox_strided_attr, "c*qq:a"),
                             CALL(ox_enum_attr, "csq:a"),
                             CALL(ox_enum_attr_named, "css:a"),
                             CALL(ox_attr_get, "cs*A:a"),
                             CALL(ox_attr_class, "a:u"),
                             CALL(ox_attr_type, "a:Y"),
                             CALL(ox_attr_int, "a:q"),
                             CALL(ox_attr_word, "ai:i"),
                             CALL(ox_attr_float, "a:f"),
                             CALL(attr_bytes, "a:@"),
                             CALL(ox_attr_count, "a:i"),
                             CALL(ox_attr_at, "ai:A"),
                             CALL(ox_dict_name, "ai:a"),
                             CALL(ox_attr_find, "as:A"),
                             CALL(ox_attr_name, "a:S"),
                             CALL(ox_buffer_attr, ">a:s"),

                             CALL(ox_op_name, "o:s"),
                             CALL(op_traits, "o:i"),
                             CALL(ox_op_loc, "o:l"),
                             CALL(ox_op_block, "o:B"),
                             CALL(ox_op_parent, "o:O"),
                             CALL(ox_op_next, "o:O"),
                             CALL(ox_op_prev, "o:O"),
                             CALL(ox_op_operand_count, "o:i"),
                             CALL(ox_op_operand, "oi:V"),
                             CALL(operand_group, "oi:@"),
                             CALL(ox_op_result_count, "o:i"),
                             CALL(ox_op_result, "oi:v"),
                             CALL(ox_op_successor_count, "o:i"),
                             CALL(ox_op_successor, "oi:B"),
                             CALL(successor_args, "oi:@"),
                             CALL(ox_op_region_count, "o:i"),
                             CALL(ox_op_region, "oi:r"),
                             CALL(ox_op_attr, "os:A"),
                             CALL(ox_op_attrs, "o:a"),
                             CALL(ox_op_total_effects, "o:i"),
                             CALL(ox_op_is_dead, "o:?"),
                             CALL(walk, "o*s:@"),

                             CALL(ox_value_type, "v:y"),
                             CALL(ox_value_op, "v:O"),
                             CALL(ox_value_block, "v:B"),
                             CALL(ox_value_index, "v:i"),
                             CALL(ox_value_loc, "v:l"),
                             CALL(ox_value_constant, "v:A"),
                             CALL(uses, "v:@"),

                             CALL(ox_block_region, "b:r"),
                             CALL(ox_block_next, "b:B"),
                             CALL(ox_block_first, "b:O"),
                             CALL(ox_block_last, "b:O"),
                             CALL(ox_block_arg_count, "b:i"),
                             CALL(ox_block_arg, "bi:v"),
                             CALL(block_ops, "b:@"),
                             CALL(predecessors, "b:@"),
                             CALL(ox_region_op, "r:o"),
                             CALL(ox_region_first, "r:B"),
                             {0}};

// Each function's documentation is its signature, from which the build makes the type stubs.
bool add_calls(PyObject *module) {
  static PyMethodDef methods[256];
  PyMethodDef *method = methods;
  const Call *tables[] = {calls, edit_calls, work_calls};
  for (size_t t = 0; t < COUNT(tables); t++)
    for (const Call *row = tables[t]; row->name; row++, method++) {
      *method = (PyMethodDef){row->name + (strncmp(row->name, "ox_", 3) == 0 ? 3 : 0),
                              (PyCFunction)(void (*)(void))call, METH_FASTCALL, row->signature};
      PyObject *self = PyLong_FromVoidPtr((void *)row);
      PyObject *function = self ? PyCFunction_New(method, self) : NULL;
      Py_XDECREF(self);
      if (!function || PyModule_AddObject(module, method->ml_name, function))
        return false;
    }
  return true;
}
