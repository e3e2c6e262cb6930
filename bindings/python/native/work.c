// The long calls, during which other threads run: parsing, verifying, printing, passes, compiling
// and loading. ox trusts the IR that most of them get, so each makes sure of it first.
#include "binding.h"

#include <dlfcn.h>

// ---- Verifying ----

// Passes follow uses and edges, so none may come from outside. In a valid module each operand and
// successor lies inside, so it is enough that there are as many of those as of uses and edges.
static bool is_closed(const OxOp *root) {
  size_t balance = 0;
  for (const OxOp *op = root; op; op = ox_walk_next(root, op)) {
    balance += ox_op_operand_count(op) + ox_op_successor_count(op);
    for (size_t i = 0; i < ox_op_result_count(op); i++)
      for (OxUse *use = ox_value_first_use(ox_op_result(op, i)); use; use = ox_use_next(use))
        balance--;
    for (size_t r = 0; r < ox_op_region_count(op); r++)
      for (OxBlock *b = ox_region_first(ox_op_region(op, r)); b; b = ox_block_next(b)) {
        for (OxEdge *edge = ox_block_first_edge(b); edge; edge = ox_edge_next(edge))
          balance--;
        for (size_t i = 0; i < ox_block_arg_count(b); i++)
          for (OxUse *use = ox_value_first_use(ox_block_arg(b, i)); use; use = ox_use_next(use))
            balance--;
      }
  }
  return !balance;
}

static uint64_t verdict(bool valid) { return 2 * held->context->edits + valid; }

// Verifies the module around an op, unless nothing has changed since it last passed.
static bool verify(Handle *handle) {
  void *op;
  if (!may_edit() || !unwrap_own((PyObject *)handle, OP, &op))
    return false;
  Handle *tree = handle->owner;
  if (!ox_op_is(tree->pointer, "builtin.module"))
    return FAIL(ValueError, "'%s' is in no module, so it cannot be verified", ox_op_name(op));
  if (tree->checked != verdict(true)) {
    leave_python(true);
    bool valid = ox_verify(tree->pointer);
    enter_python();
    tree->checked = verdict(valid);
  }
  return tree->checked == verdict(true);
}

static bool is_valid(Handle *op) {
  if (!op->owner || op->owner->checked == verdict(false) ||
      !ox_op_is(op->owner->pointer, "builtin.module"))
    return false;
  bool valid = verify(op);
  drop_notes();
  return valid;
}

// ---- Printing ----

static bool is_shallow(const OxOp *root) {
  for (const OxOp *op = root; op; op = ox_walk_next(root, op)) {
    size_t depth = 0;
    for (const OxOp *at = op; ox_op_region_count(op) && at != root; at = ox_op_parent(at))
      if (++depth > OX_MAX_REGION_DEPTH + 1)
        return ox_op_error(op, "nests deeper than the limit of %d regions", OX_MAX_REGION_DEPTH);
  }
  return true;
}

// An op alone gets the names that it has in its function, which printing that function assigns.
static bool print_in_place(OxBuffer *out, OxOp *op, unsigned flags) {
  Context *c = held->context;
  OxOp *around = ox_op_has_trait(op, OX_ISOLATED) ? NULL : ox_op_ancestor(op, OX_ISOLATED);
  if (around && (c->named != around || c->named_at != c->edits) &&
      (!is_shallow(around) || !ox_print(out, around, flags)))
    return false;
  c->named = ox_op_region_count(op) ? NULL : around;
  c->named_at = c->edits;
  out->size = 0;
  uint32_t number = ox_value_id(ox_op_result(op, 0));
  if (!ox_print(out, op, flags))
    return false;
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    ox_value_set_id(ox_op_result(op, i), number);
  if (!around || out->size < 2 || memcmp(out->data, "%0", 2) != 0)
    return true;
  OxBuffer plain = *out;
  *out = (OxBuffer){.ctx = c->ctx};
  bool ok = ox_buffer_format(out, "%%%u", number) &&
            ox_buffer_append(out, plain.data + 2, plain.size - 2);
  ox_buffer_free(&plain);
  return ok;
}

static bool print(OxBuffer *out, Handle *handle, unsigned flags) {
  OxOp *op;
  if (!unwrap((PyObject *)handle, OP, (void **)&op))
    return false;
  bool in_hook = held->context->depth > 1, valid = !in_hook && is_valid(handle);
  flags |= valid ? 0 : OX_PRINT_GENERIC;
  if (!valid && !is_shallow(op))
    return false;
  // Printing numbers the values, and a pass that has called a hook relies on its own numbers.
  OxOp *copy = in_hook ? ox_op_clone(op, NULL) : NULL;
  leave_python(true);
  bool ok = in_hook ? ox_print(out, copy, flags) : print_in_place(out, op, flags);
  ox_op_erase(copy);
  enter_python();
  return ok;
}

// ---- Passes ----

static void restore(OxOp *op, OxOp *backup) {
  for (size_t i = 0; i < ox_op_region_count(op); i++) {
    OxRegion *region = ox_op_region(op, i);
    while (ox_region_last(region))
      ox_block_erase(ox_region_last(region));
    ox_region_take(region, NULL, ox_op_region(backup, i));
  }
}

static bool check_pipeline(OxContext *ctx, const char *text) {
  OxPipeline *pipeline = ox_pipeline_create(ctx);
  bool ok = pipeline && ox_pipeline_add(pipeline, text);
  ox_pipeline_destroy(pipeline);
  return ok;
}

// What a failed pass leaves may only be erased, so a copy takes its place.
static bool run_passes(Handle *handle, const char *text) {
  if (!verify(handle) || !check_pipeline(held->context->ctx, text))
    return false;
  OxOp *op = handle->pointer;
  if (!ox_op_has_trait(op, OX_ISOLATED))
    return FAIL(ValueError, "passes run on a module or a function, not on '%s'", ox_op_name(op));
  if (!is_closed(handle->owner->pointer))
    return FAIL(ValueError, "an op outside the module, such as a clone or a detached one, uses a "
                            "value or a block of the module; insert or erase it first");
  leave_python(true);
  OxOp *backup = ox_op_clone(op, NULL);
  bool ok = backup && ox_run_passes(op, text) && !held->failure[0];
  if (backup && !ok)
    restore(op, backup);
  ox_op_erase(backup);
  enter_python();
  return ok;
}

static bool load_plugin(OxContext *ctx, const char *path) {
  // A plug-in finds ox's functions among the program's, so they must be visible there.
  Dl_info ox;
  dladdr(ox_version(), &ox);
  dlopen(ox.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  void *library = dlopen(path, RTLD_NOW);
  bool (*entry)(OxContext *) = library ? dlsym(library, "ox_plugin_register") : NULL;
  return entry ? entry(ctx) : FAIL(OSError, "%s", dlerror()) != NULL;
}

// ---- Compiling and loading ----

// The strings belong to the tuple. The caller frees the links.
static bool read_options(PyObject *tuple, OxCompileOptions *o) {
  PyObject *links;
  *o = (OxCompileOptions){.size = sizeof *o};
  if (!PyTuple_Check(tuple))
    return FAIL(TypeError, "expected a tuple of options");
  if (!PyArg_ParseTuple(tuple, "iiiIKzzzzO!", &o->format, &o->backend, &o->opt_level,
                        &o->ptx_version, &o->flags, &o->arch, &o->cuda_path, &o->llvm_path,
                        &o->cache, &PyTuple_Type, &links))
    return false;
  o->flags &= ~(uint64_t)OX_COMPILE_IN_PLACE;
  o->link_count = (size_t)PyTuple_Size(links);
  OxLinkInput *inputs = PyMem_Calloc(o->link_count, sizeof *inputs);
  if (!(o->links = inputs))
    return PyErr_NoMemory();
  for (size_t i = 0; i < o->link_count; i++)
    if (!PyArg_ParseTuple(PyTuple_GetItem(links, (Py_ssize_t)i), "sz#", &inputs[i].name,
                          &inputs[i].bytes, &inputs[i].size))
      return false;
  return true;
}

static bool compile(OxBuffer *out, Handle *module, PyObject *tuple) {
  OxCompileOptions options;
  bool ok = read_options(tuple, &options) && verify(module);
  if (ok) {
    leave_python(true);
    ok = ox_compile(module->pointer, &options, out);
    enter_python();
  }
  PyMem_Free((void *)options.links);
  return ok;
}

static PyObject *own(Kind kind, void *pointer, Handle *owner) {
  return pointer ? new_handle(kind, pointer, owner) : NULL;
}

// `source` is a module, or the bytes of PTX or a cubin.
static PyObject *load(Handle *device, PyObject *source, const char *name, PyObject *tuple,
                      bool check) {
  OxCompileOptions compiling;
  OxProgramOptions options = {sizeof options, &compiling, .check = check, .output = note_output};
  OxProgram *program = NULL;
  char *bytes = NULL;
  Py_ssize_t size = 0;
  void *on;
  if (read_options(tuple, &compiling) && unwrap((PyObject *)device, DEVICE, &on) &&
      (is_handle(source) ? verify((Handle *)source)
                         : !PyBytes_AsStringAndSize(source, &bytes, &size))) {
    leave_python(true);
    program = bytes ? ox_program_load_image_with(on, name, bytes, (size_t)size, &options)
                    : ox_program_load(on, ((Handle *)source)->pointer, &options);
    enter_python();
  }
  PyMem_Free((void *)compiling.links);
  return own(PROGRAM, program, device);
}

static PyObject *find_kernel(Handle *handle, const char *name) {
  void *program;
  if (!unwrap((PyObject *)handle, PROGRAM, &program))
    return NULL;
  leave_python(true);
  OxKernel *kernel = ox_program_kernel(program, name);
  enter_python();
  return own(KERNEL, kernel, handle);
}

static PyObject *find_global(OxProgram *program, const char *name) {
  size_t size;
  leave_python(true);
  void *address = ox_program_global(program, name, &size);
  enter_python();
  return address ? Py_BuildValue("Kn", address, size) : NULL;
}

static const char *default_cache(void) { return ox_default_cache(held->context->arena); }

static bool report_toolchain(OxBuffer *out) { return ox_toolchain_report(NULL, out), true; }

// ---- Devices ----

static PyObject *open_device(OxContext *ctx, const char *name) {
  leave_python(false);
  OxDevice *device = ox_device_open(ctx, name);
  enter_python();
  return own(DEVICE, device, NULL);
}

static void close_device(Handle *device) {
  if (device->kind != DEVICE)
    return;
  OxDevice *open = device->pointer;
  device->pointer = NULL;
  ox_device_close(open);
}

static PyObject *allocate(Handle *handle, size_t size) {
  void *device;
  return unwrap((PyObject *)handle, DEVICE, &device)
             ? own(MEMORY, ox_device_alloc(device, size, OX_MEMORY_DEVICE), handle)
             : NULL;
}

static uintptr_t address_of(void *memory) { return (uintptr_t)memory; }

static bool download(OxBuffer *out, OxDevice *device, const void *from, size_t size) {
  return ox_buffer_reserve(out, size) && ox_device_copy(device, out->data, from, size, NULL) &&
         (out->size = size, true);
}

static bool upload(OxDevice *device, void *to, const void *from, size_t size) {
  return ox_device_copy(device, to, from, size, NULL);
}

const Call work_calls[] = {CALL(ox_parse_text, "!&csx:n"),
                           CALL(ox_import_ptx, "!&csx:n"),
                           CALL(ox_import_llvm, "!&csx:n"),
                           CALL(verify, "#:+"),
                           CALL(print, ">#i:s"),
                           CALL(run_passes, "!#s:+"),
                           CALL(load_plugin, "!cs:+"),
                           CALL(compile, ">#@:x"),
                           CALL(default_cache, "C:S"),
                           CALL(report_toolchain, "!&C>:s"),
                           CALL(ox_gpu_count, "&c:i"),
                           CALL(open_device, "!cs:@"),
                           CALL(close_device, "!#:"),
                           CALL(ox_device_name, "d:s"),
                           CALL(ox_device_property, "di:q"),
                           CALL(ox_device_wait, "&di:+"),
                           CALL(allocate, "#i:@"),
                           CALL(address_of, "m:i"),
                           CALL(download, "&>dii:x"),
                           CALL(upload, "&dix:+"),
                           CALL(load, "!#@s@?:@"),
                           CALL(ox_program_kernel_name, "pi:S"),
                           CALL(ox_program_cubin, "&p>:x"),
                           CALL(find_global, "!ps:@"),
                           CALL(find_kernel, "!#s:@"),
                           CALL(ox_kernel_signature, "k:s"),
                           CALL(ox_kernel_property, "ki:q"),
                           {0}};
