// Programs and launches on a GPU. The driver compiles PTX for the device as it loads it.
#include "dialects/nvvm.h"
#include "driver/driver.h"
#include "runtime/gpu/gpu.h"

#include <elf.h>

typedef struct Function {
  CUfunction handle;
  size_t dynamic_shared; // as much as the driver now allows
} Function;

static OxGpu *gpu_of(const OxProgram *program) { return program->device->state; }

static const OxArch *arch_of(const OxDevice *device) {
  unsigned capability = (unsigned)device->properties[OX_DEVICE_CAPABILITY];
  return ox_arch_of_device(capability / 10, capability % 10);
}

// ---- Loading ----

static bool load_module(OxProgram *program, const char *name, const void *image, size_t size) {
  OxGpu *gpu = gpu_of(program);
  char log[4096] = "";
  CUjit_option options[] = {OX_CU_JIT_ERROR_LOG_BUFFER, OX_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, ox_address(sizeof log - 1)};
  CUmodule module;
  if (OX_CUDA(gpu, cuModuleLoadDataEx, &module, image, OX_COUNT(options), options, values)) {
    program->state = module;
    program->image = (OxSpan){ox_arena_string(program->arena, image, size), size};
    return true;
  }
  if (log[0])
    ox_reportf(gpu->ctx, OX_NOTE, OX_UNKNOWN_LOC, "the driver says of %s: %s", name, log);
  return false;
}

static unsigned driver_ptx(const OxProgram *program) {
  return ox_ptx_version_of_driver((unsigned)program->device->properties[OX_DEVICE_DRIVER_VERSION]);
}

// A driver runs a cubin from any toolkit of its major release, but reads only the PTX of its day.
static bool suit_driver(OxProgram *program, OxBuffer *code) {
  unsigned version = ox_ptx_version_of(ox_buffer_span(code)), known = driver_ptx(program);
  if (version <= known || ox_assemble_ptx(code, &program->compile))
    return true;
  ox_reportf(code->ctx, OX_NOTE, OX_UNKNOWN_LOC,
             "the code is PTX %u.%u and the driver reads at most %u.%u, so ptxas must assemble it",
             version / 10, version % 10, known / 10, known % 10);
  return false;
}

bool ox_gpu_load(OxProgram *program) {
  OxContext *ctx = program->device->ctx;
  unsigned capability = (unsigned)program->device->properties[OX_DEVICE_CAPABILITY];
  const OxArch *arch = arch_of(program->device);
  if (program->options.check)
    return ox_error(ctx, OX_UNKNOWN_LOC,
                    "only the CPU checks launches; on a GPU, run under compute-sanitizer");
  if (!arch)
    return ox_error(ctx, OX_UNKNOWN_LOC, "%s has compute capability %u.%u, but ox needs 8.0",
                    program->device->name, capability / 10, capability % 10);
  if (!program->compile.arch || strcmp(program->compile.arch, "native") == 0)
    program->compile.arch = ox_arch_name(arch);
  bool links = program->compile.link_count; // which may be machine code
  program->compile.format = links ? OX_TO_CUBIN : OX_TO_PTX;
  program->compile.flags |= OX_COMPILE_IN_PLACE | (links ? 0 : OX_COMPILE_KERNELS_ONLY);
  OxBuffer code = {.ctx = ctx};
  bool ok = ox_compile(program->module, &program->compile, &code) && suit_driver(program, &code) &&
            load_module(program, "the compiled module", ox_buffer_string(&code), code.size);
  ox_buffer_free(&code);
  ox_op_erase(program->module);
  program->module = NULL;
  return ok;
}

static bool fits(uint64_t offset, uint64_t bytes, size_t size) {
  return offset <= size && bytes <= size - offset;
}

// The driver is given no size, and trusts the file's tables.
static bool is_whole_elf(const char *bytes, size_t size) {
  Elf64_Ehdr header;
  Elf64_Shdr section;
  if (size < sizeof header)
    return false;
  memcpy(&header, bytes, sizeof header);
  if (header.e_machine != EM_CUDA || header.e_shentsize != sizeof section ||
      !fits(header.e_shoff, header.e_shnum * sizeof section, size) ||
      !fits(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, size))
    return false;
  for (size_t i = 0; i < header.e_shnum; i++) {
    memcpy(&section, bytes + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type < SHT_NOBITS && !fits(section.sh_offset, section.sh_size, size))
      return false;
  }
  return true;
}

// A cubin has the sizes of its kernels' parameters, but not their types.
static bool read_cubin_kernel(OxProgram *program, CUfunction function) {
  OxGpu *gpu = gpu_of(program);
  const char *name;
  if (!OX_CUDA(gpu, cuFuncGetName, &name, function) ||
      !OX_CUDA(gpu, cuModuleGetFunction, &function, program->state, name))
    return false;
  OxParams params = {0};
  size_t offset, size;
  CUresult result;
  while (!(result = gpu->cuFuncGetParamInfo(function, params.count, &offset, &size)))
    OX_PUSH(program->arena, params, (OxParam){.kind = OX_PARAM_BYTES, .bytes = size});
  OxKernel *kernel = ox_add_kernel(program, name, strlen(name));
  kernel->params = params.items;
  kernel->param_count = params.count;
  kernel->counts_clusters = true; // a cubin does not tell, so the driver must judge the grid
  return result == OX_CUDA_ERROR_INVALID_VALUE || ox_cuda_failed(gpu, "cuFuncGetParamInfo", result);
}

static bool load_cubin(OxProgram *program, const char *name, const char *bytes, size_t size) {
  OxGpu *gpu = gpu_of(program);
  unsigned count;
  if (!is_whole_elf(bytes, size))
    return ox_error(gpu->ctx, OX_UNKNOWN_LOC, "%s is not a cubin, or is cut short", name);
  if (!load_module(program, name, bytes, size) ||
      !OX_CUDA(gpu, cuModuleGetFunctionCount, &count, program->state))
    return false;
  CUfunction *functions = OX_NEW(program->arena, CUfunction, count);
  if (count && !OX_CUDA(gpu, cuModuleEnumerateFunctions, functions, count, program->state))
    return false;
  for (unsigned i = 0; i < count; i++)
    if (!read_cubin_kernel(program, functions[i]))
      return false;
  return true;
}

bool ox_gpu_load_image(OxProgram *program, const char *name, const void *bytes, size_t size) {
  char *copy = OX_NEW(program->arena, char, size + 1); // aligned, and with a NUL
  memcpy(copy, bytes, size);
  if (size >= SELFMAG && memcmp(copy, ELFMAG, SELFMAG) == 0)
    return load_cubin(program, name, copy, size);
  while (size && !copy[size - 1]) // NVRTC counts the NUL at the end
    size--;
  if (strlen(copy) != size || !strstr(copy, ".version"))
    return ox_error(program->device->ctx, OX_UNKNOWN_LOC, "%s is neither PTX nor a cubin", name);
  if (strncmp(copy, "\xef\xbb\xbf", 3) == 0)
    copy += 3;
  ox_read_ptx_kernels(program, ox_span(copy));
  OxBuffer code = {.ctx = program->device->ctx};
  ox_put_text(&code, copy);
  ox_mend_ptx(&code, 0);
  const OxArch *arch = arch_of(program->device);
  program->compile =
      (OxCompileOptions){sizeof program->compile, .arch = arch ? ox_arch_name(arch) : NULL};
  bool ok =
      suit_driver(program, &code) && load_module(program, name, ox_buffer_string(&code), code.size);
  ox_buffer_free(&code);
  return ok;
}

void ox_gpu_unload(OxProgram *program) {
  OxGpu *gpu = gpu_of(program);
  if (!program->state || gpu->cuCtxSetCurrent(gpu->context))
    return;
  // In any other mode, unloading spoils a graph that some stream is capturing.
  CUstreamCaptureMode mode = OX_CU_STREAM_CAPTURE_MODE_RELAXED;
  gpu->cuThreadExchangeStreamCaptureMode(&mode);
  gpu->cuModuleUnload(program->state);
  gpu->cuThreadExchangeStreamCaptureMode(&mode);
}

void *ox_gpu_global(OxProgram *program, const char *name, size_t *size) {
  OxGpu *gpu = gpu_of(program);
  OxBuffer symbol = {.ctx = gpu->ctx};
  CUdeviceptr address = 0;
  if (ox_ptx_name(&symbol, name) && ox_cuda_enter(gpu)) {
    CUresult result =
        gpu->cuModuleGetGlobal_v2(&address, size, program->state, ox_buffer_string(&symbol));
    if (result == OX_CUDA_ERROR_NOT_FOUND)
      ox_error(gpu->ctx, OX_UNKNOWN_LOC, "the program has no global '%s'", name);
    else
      ox_cuda_ok(gpu, "cuModuleGetGlobal", result);
  }
  ox_buffer_free(&symbol);
  return ox_address(address);
}

// The driver's linker runs the same compiler as loading did, so no toolkit is needed.
bool ox_program_cubin(OxProgram *program, OxBuffer *out) {
  OxSpan image = program->image;
  if (!image.data)
    return ox_error(program->device->ctx, OX_UNKNOWN_LOC, "a program on the CPU has no cubin");
  if (ox_starts_with(image.data, ELFMAG))
    return ox_buffer_append(out, image.data, image.size);
  OxGpu *gpu = gpu_of(program);
  CUlinkState state;
  void *cubin;
  size_t size;
  if (!OX_CUDA(gpu, cuLinkCreate_v2, 0, NULL, NULL, &state))
    return false;
  bool ok = OX_CUDA(gpu, cuLinkAddData_v2, state, OX_CU_JIT_INPUT_PTX, (void *)image.data,
                    image.size + 1, NULL, 0, NULL, NULL) &&
            OX_CUDA(gpu, cuLinkComplete, state, &cubin, &size) &&
            ox_buffer_append(out, cubin, size);
  gpu->cuLinkDestroy(state);
  return ok;
}

// ---- Kernels ----

void *ox_kernel_handle(const OxKernel *kernel) {
  return kernel->program->image.data ? ((const Function *)kernel->state)->handle : NULL;
}

static bool read_attributes(OxKernel *kernel, Function *function) {
  static const unsigned attributes[OX_KERNEL_PROPERTIES] = {
      [OX_KERNEL_MAX_THREADS] = OX_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      [OX_KERNEL_STATIC_SHARED] = OX_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
      [OX_KERNEL_REGISTERS] = OX_CU_FUNC_ATTRIBUTE_NUM_REGS,
      [OX_KERNEL_LOCAL_MEMORY] = OX_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
  };
  static const unsigned cluster[] = {OX_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                     OX_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                     OX_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
  OxGpu *gpu = gpu_of(kernel->program);
  int value;
  for (size_t i = 0; i < OX_KERNEL_PROPERTIES; i++) {
    if (!OX_CUDA(gpu, cuFuncGetAttribute, &value, attributes[i], function->handle))
      return false;
    kernel->properties[i] = value;
  }
  for (size_t i = 0; i < 3; i++) {
    if (!OX_CUDA(gpu, cuFuncGetAttribute, &value, cluster[i], function->handle))
      return false;
    kernel->required_cluster[i] = (uint32_t)value;
  }
  if (!OX_CUDA(gpu, cuFuncGetAttribute, &value, OX_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               function->handle))
    return false;
  function->dynamic_shared = (size_t)value;
  return true;
}

bool ox_gpu_prepare_kernel(OxKernel *kernel) {
  OxGpu *gpu = gpu_of(kernel->program);
  Function *function = kernel->state = OX_NEW(kernel->program->arena, Function, 1);
  OxBuffer symbol = {.ctx = gpu->ctx};
  bool ok = ox_ptx_name(&symbol, kernel->name) &&
            OX_CUDA(gpu, cuModuleGetFunction, &function->handle, kernel->program->state,
                    ox_buffer_string(&symbol));
  ox_buffer_free(&symbol);
  return ok && read_attributes(kernel, function);
}

// More than 48 KB is there only for a kernel that asks.
static bool allow_shared(OxKernel *kernel, size_t bytes) {
  Function *function = kernel->state;
  if (bytes <= function->dynamic_shared)
    return true;
  if (!OX_CUDA(gpu_of(kernel->program), cuFuncSetAttribute, function->handle,
               OX_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes))
    return false;
  function->dynamic_shared = bytes;
  return true;
}

int64_t ox_gpu_occupancy(OxKernel *kernel, uint32_t threads, size_t shared) {
  const Function *function = kernel->state;
  int blocks;
  if (!allow_shared(kernel, shared) ||
      !OX_CUDA(gpu_of(kernel->program), cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
               function->handle, (int)threads, shared))
    return -1;
  return blocks;
}

// ---- Launches ----

enum { PORTABLE_CLUSTER_SIZE = 8 };

bool ox_gpu_prepare_launch(OxLaunch *launch) {
  OxKernel *kernel = launch->kernel;
  const OxLaunchOptions *shape = &launch->shape;
  const Function *function = kernel->state;
  if (!allow_shared(kernel, shape->shared))
    return false;
  if (ox_volume(shape->cluster) > PORTABLE_CLUSTER_SIZE &&
      !OX_CUDA(gpu_of(kernel->program), cuFuncSetAttribute, function->handle,
               OX_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1))
    return false;
  if (!shape->cooperative)
    return true;
  int64_t each = ox_gpu_occupancy(kernel, (uint32_t)ox_volume(shape->block), shape->shared);
  return each >= 0 && ox_check_resident(
                          launch, each * kernel->program->device->properties[OX_DEVICE_PROCESSORS]);
}

static OX_NOINLINE bool run_with_attributes(OxLaunch *launch, CUstream stream) {
  const OxLaunchOptions *shape = &launch->shape;
  const Function *function = launch->kernel->state;
  OxCuLaunchAttribute attributes[2];
  OxCuLaunchConfig config = {
      .shared = (unsigned)shape->shared, .stream = stream, .attributes = attributes};
  memcpy(config.grid, shape->grid, sizeof config.grid);
  memcpy(config.block, shape->block, sizeof config.block);
  if (shape->cooperative)
    attributes[config.attribute_count++] =
        (OxCuLaunchAttribute){.id = OX_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
  if (shape->cluster[0] && !launch->kernel->required_cluster[0])
    attributes[config.attribute_count++] =
        (OxCuLaunchAttribute){.id = OX_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                              .value = {shape->cluster[0], shape->cluster[1], shape->cluster[2]}};
  return OX_CUDA(gpu_of(launch->kernel->program), cuLaunchKernelEx, &config, function->handle,
                 launch->args, NULL);
}

bool ox_gpu_run(OxLaunch *launch, OxStream *stream) {
  const OxLaunchOptions *shape = &launch->shape;
  const Function *function = launch->kernel->state;
  if (shape->cooperative || shape->cluster[0])
    return run_with_attributes(launch, (CUstream)stream);
  return OX_CUDA(gpu_of(launch->kernel->program), cuLaunchKernel, function->handle, shape->grid[0],
                 shape->grid[1], shape->grid[2], shape->block[0], shape->block[1], shape->block[2],
                 (unsigned)shape->shared, (CUstream)stream, launch->args, NULL);
}
