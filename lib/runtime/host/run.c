// ox_run_host(): parts a program into the host's code and that of each gpu.module, compiles the
// host's with the CPU executor's JIT, and calls it.
#include "backends/legalise/legalise.h"
#include "dialects/gpu/gpu.h"
#include "dialects/nvvm/rows.h"
#include "runtime/cpu/compile/unit.h"
#include "runtime/host/host.h"

#include <dlfcn.h>

_Thread_local OxHostRun *ox_host_run;

typedef struct Entry {
  OxHostRun run;
  OxCompileOptions compile;
  const char *entry;
  OxOp *given, *host;
  OX_VEC(OxOp *) modules;
  OxDevice *cpu;
  OxProgram *holder; // an empty program of the CPU, whose library gets the host's code
  OxBuffer ir;
} Entry;

// ---- Compiling ----

static bool take_device_code(Entry *call) {
  OxHostRun *run = &call->run;
  for (OxOp *op = call->host, *next; op; op = next) {
    next = gpu_op(op) == GPU_MODULE ? ox_walk_skip(call->host, op) : ox_walk_next(call->host, op);
    if (gpu_op(op) >= GPU_DEVICE || ox_op_code(op, &ox_nvvm_dialect) || ox_is_kernel(op))
      return ox_op_error(op, "is for the device, so it must stand in a gpu.module or a gpu.launch");
    if (ox_llvm_op(op) == OX_LLVM_GLOBAL_CTORS || ox_llvm_op(op) == OX_LLVM_GLOBAL_DTORS)
      return ox_op_error(op, "cannot run here: only the entry function is called");
    if (gpu_op(op) != GPU_MODULE)
      continue;
    OX_PUSH(run->arena, call->modules, ox_module_create(run->ctx, ox_op_loc(op)));
    OxOp *module = call->modules.items[call->modules.count - 1];
    ox_op_move(op, ox_op_body(module), NULL);
    ox_map_set(run->modules, ox_symbol_name(op), module);
  }
  return true;
}

// The launches name kernels that are no longer in the module, so it cannot be verified meanwhile.
static bool lower_host(Entry *call) {
  OxContext *ctx = call->run.ctx;
  const OxJit *jit = ((OxCpuProgram *)call->holder->state)->jit;
  ox_op_set_attr(call->host, "llvm.target_triple", ox_string_attr(ctx, ox_jit_triple(jit)));
  ox_op_set_attr(call->host, "llvm.data_layout", ox_string_attr(ctx, ox_jit_layout(jit)));
  ox_op_set_attr(call->host, "dlti.dl_spec", NULL);
  bool ok = (!call->run.options.check || ox_run_unverified(call->host, "memref-check-bounds")) &&
            ox_run_unverified(call->host, "memref-expand-parameters," OX_STANDARD_LOWERING);
  OxCompileOptions options = {sizeof options, OX_TO_LLVM_IR, .flags = OX_COMPILE_IN_PLACE};
  return ok && ox_verify(call->host) && ox_legalise(call->host, &(OxTarget){OX_FOR_HOST}) &&
         ox_compile(call->host, &options, &call->ir);
}

typedef OX_VEC(OxHostFunction) Functions;

// What the program does not define comes from these tables, or else from the C library, which also
// stands in for libdevice.
static bool find_functions(const Entry *call, const OxSymbolTable *symbols, Functions *found) {
  static const OxHostFunction *const tables[] = {ox_host_services, ox_host_printers};
  const OxHostRun *run = &call->run;
  OxMap *known = ox_map_create(run->arena);
  for (size_t i = 0; i < OX_COUNT(tables); i++)
    for (const OxHostFunction *row = tables[i]; row->name; row++) {
      OxAttr *name = ox_string_attr(run->ctx, row->name);
      if (ox_map_set(known, name, name) && !ox_op_body(ox_symbol_lookup(symbols, name)))
        OX_PUSH(run->arena, *found, *row);
    }
  OX_WALK(op, call->host) {
    OxAttr *name = ox_llvm_op(op) == OX_LLVM_CALL ? ox_attr_at(ox_get(op, "callee"), 0) : NULL;
    const char *text = ox_attr_bytes(name);
    if (!name || ox_map_get(known, name) || ox_op_body(ox_symbol_lookup(symbols, name)) ||
        ox_starts_with(text, "llvm."))
      continue;
    OxHostFunction row = {text};
    void *address = dlsym(RTLD_DEFAULT, text + (ox_starts_with(text, "__nv_") ? 5 : 0));
    // The body that stands for a function with a C interface is called only if the function is.
    if (!address && !ox_is_local_symbol(ox_op_ancestor(op, OX_FUNCTION)))
      return ox_error(run->ctx, ox_op_loc(op), "nothing defines '%s' for the host", text);
    memcpy((void *)&row.address, (void *)&address, sizeof address);
    if (ox_map_set(known, name, name) && address)
      OX_PUSH(run->arena, *found, row);
  }
  OX_PUSH(run->arena, *found, (OxHostFunction){0});
  return true;
}

// ---- Running ----

// Prints the result as mlir-runner does.
static void call_entry(uint64_t address, const OxType *result) {
  OxBuffer *text = &ox_host_run->text;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (!result)
    ((void (*)(void))address)();
  else if (ox_is_floats(result))
    ox_buffer_format(text, "%e\n",
                     ox_type_width(result) == 32 ? ((float (*)(void))address)()
                                                 : ((double (*)(void))address)());
  else
    ox_buffer_format(text, "%lld\n",
                     ox_type_width(result) == 32 ? ((int32_t(*)(void))address)()
                                                 : ((long long (*)(void))address)());
  // NOLINTEND(performance-no-int-to-ptr)
  ox_host_flush();
}

static bool run_entry(Entry *call) {
  OxHostRun *run = &call->run;
  const OxSymbolTable *symbols = ox_symbol_table_create(run->arena, call->host);
  const OxOp *entry = ox_symbol_lookup(symbols, ox_string_attr(run->ctx, call->entry));
  if (ox_llvm_op(entry) != OX_LLVM_FUNC || !ox_op_body(entry))
    return ox_error(run->ctx, OX_UNKNOWN_LOC, "the host's code defines no function '%s'",
                    call->entry);
  const OxType *type = ox_get_type(entry, "type"), *result = ox_llvm_func_result(type);
  if (ox_llvm_member_count(type) || ox_is_local_symbol(entry) ||
      (result && ox_type_width(result) != 32 && ox_type_width(result) != 64))
    return ox_error(run->ctx, ox_op_loc(entry),
                    "an entry function is public, has no parameters, and gives at most one number "
                    "of 32 or 64 bits");
  Functions functions = {0};
  if (!find_functions(call, symbols, &functions))
    return false;
  OxUnit unit = {run->ctx, run->arena, .program = call->holder, .module = call->host,
                 .own_functions = functions.items};
  uint64_t address;
  if (!ox_jit_add(&unit, &call->ir, &call->entry, 1, &address))
    return false;
  if (setjmp(run->failure))
    return false;
  call_entry(address, result);
  return true;
}

static bool start(void *data) {
  Entry *call = data;
  OxHostRun *run = &call->run;
  run->arena = ox_arena_create(run->ctx);
  run->modules = ox_map_create(run->arena);
  run->programs = ox_map_create(run->arena);
  run->owned = ox_map_create(run->arena);
  call->host = ox_op_clone(call->given, NULL);
  if (!ox_run_passes(call->host, "gpu-kernel-outlining") || !take_device_code(call))
    return false;
  call->cpu =
      run->device->properties[OX_DEVICE_IS_GPU] ? ox_device_open(run->ctx, "cpu") : run->device;
  OxOp *empty = ox_module_create(run->ctx, OX_UNKNOWN_LOC);
  OxCompileOptions compile = {sizeof compile, .opt_level = call->compile.opt_level,
                              .llvm_path = call->compile.llvm_path, .cache = call->compile.cache};
  OxProgramOptions options = {sizeof options, &compile, run->options.cache};
  call->holder = call->cpu ? ox_program_load(call->cpu, empty, &options) : NULL;
  ox_op_erase(empty);
  return call->holder && ox_jit_open(call->holder) && lower_host(call) && run_entry(call);
}

bool ox_run_host(OxDevice *device, OxOp *module, const char *entry,
                 const OxProgramOptions *options) {
  OxContext *ctx = device->ctx;
  Entry call = {
      {ctx, .device = device, .text = {ctx}}, .entry = entry, .given = module, .ir = {ctx}};
  if (!ox_op_is(module, "builtin.module") || ox_op_context(module) != ctx)
    return ox_error(ctx, OX_UNKNOWN_LOC, "a program is run from a module of the device's context");
  if (!OX_READ_OPTIONS(ctx, OxProgramOptions, &call.run.options, options) ||
      !OX_READ_OPTIONS(ctx, OxCompileOptions, &call.compile, call.run.options.compile))
    return false;
  // The host passes whole descriptors to its kernels.
  call.compile.size = sizeof call.compile;
  call.compile.flags &= ~(uint64_t)OX_COMPILE_BARE_POINTERS;
  call.run.options.size = sizeof call.run.options;
  call.run.options.compile = &call.compile;
  OxHostRun *outer = ox_host_run;
  ox_host_run = &call.run;
  bool ok = ox_protect(ctx, start, &call);
  ox_host_run = outer;
  ox_host_release(&call.run);
  for (size_t i = 0; i < call.modules.count; i++) {
    ox_program_destroy(ox_map_get(call.run.programs, call.modules.items[i]));
    ox_op_erase(call.modules.items[i]);
  }
  ox_program_destroy(call.holder);
  ox_device_close(call.cpu == device ? NULL : call.cpu);
  ox_op_erase(call.host);
  ox_buffer_free(&call.ir);
  ox_buffer_free(&call.run.text);
  ox_arena_destroy(call.run.arena);
  return ok;
}
