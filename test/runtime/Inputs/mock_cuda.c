// A stand-in for libcuda.so.1, chosen with OX_CUDA_DRIVER. It acts as one sm_90 GPU whose memory is
// the heap, holds callers to the driver's rules about contexts and shared memory, and writes each
// launch to standard output. The only kernel that does anything is `vecadd`, over three slices.
//
//   MOCK_PARAMS  the sizes of the kernel's parameters, such as "8,8,4"
//   MOCK_RELEASE the driver's release, if not 13000
//   MOCK_FAIL    a function that is to fail, and its error: "cuInit=100"
#include "runtime/gpu/driver.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr, readability-non-const-parameter)
#define DECLARE(result, name, parameters)                                                          \
  __attribute__((visibility("default"))) result name parameters;
OX_CUDA_FUNCTIONS(DECLARE)

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500 };

struct CUfunc_st {
  char name[256];
  int dynamic_shared, large_clusters;
};

struct CUmod_st {
  struct CUfunc_st function;
  int counter;
  void *report; // where a Rust kernel would describe a panic
};

static _Thread_local CUcontext current;
static int references;
static float now;
// For a test in the same process: the last launch's stream, one to call captured, and a count.
__attribute__((visibility("default"))) CUstream mock_last_stream, mock_captured_stream;
__attribute__((visibility("default"))) size_t mock_waits;

static CUresult planted(const char *function) {
  const char *fail = getenv("MOCK_FAIL");
  size_t length = strlen(function);
  bool named = fail && strncmp(fail, function, length) == 0 && fail[length] == '=';
  return named ? (CUresult)strtoul(fail + length + 1, NULL, 10) : 0;
}

static CUresult enter(const char *function) {
  return current && references ? planted(function) : INVALID_CONTEXT;
}

// Most functions do one thing, if there is a context and they are not meant to fail.
#define IN_CONTEXT(action) (enter(__func__) ? enter(__func__) : ((void)(action), 0))

// ---- Devices ----

CUresult cuInit(unsigned flags) { return planted(__func__); }
CUresult cuDriverGetVersion(int *version) {
  return *version = getenv("MOCK_RELEASE") ? (int)strtol(getenv("MOCK_RELEASE"), NULL, 10) : 13000,
         0;
}
CUresult cuDeviceGetCount(int *count) { return *count = 1, 0; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, 0; }
CUresult cuDeviceTotalMem_v2(size_t *size, CUdevice device) { return *size = 1UL << 30, 0; }
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { return references--, 0; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, 0; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return references++, *context = (CUcontext)&references, 0;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return snprintf(name, (size_t)size, "Mock GPU"), 0;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = error == 2             ? "CUDA_ERROR_OUT_OF_MEMORY"
          : error == 100         ? "CUDA_ERROR_NO_DEVICE"
          : error == INVALID_PTX ? "CUDA_ERROR_INVALID_PTX"
          : error == 700         ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                 : NULL;
  return !*name;
}

CUresult cuGetErrorString(CUresult error, const char **text) { return *text = "as planted", 0; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  static const int values[128] = {
      [1] = 1024, [2] = 1024, [3] = 1024, [4] = 64, [5] = 0x7fffffff, [6] = 65535, [7] = 65535,
      [10] = 32,  [16] = 4,   [75] = 9,   [95] = 1, [97] = 232448,    [120] = 1,   [127] = 1};
  return *value = values[attribute % 128], 0;
}

// ---- Memory, streams and events ----

static void *allocate(size_t size) { return aligned_alloc(256, (size + 255) / 256 * 256); }

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t size) {
  return size ? IN_CONTEXT(*memory = (uintptr_t)allocate(size)) : INVALID_VALUE;
}

CUresult cuMemAllocManaged(CUdeviceptr *memory, size_t size, unsigned flags) {
  return flags ? cuMemAlloc_v2(memory, size) : INVALID_VALUE;
}

CUresult cuMemAllocHost_v2(void **memory, size_t size) {
  return IN_CONTEXT(*memory = allocate(size));
}
CUresult cuMemFree_v2(CUdeviceptr memory) { return IN_CONTEXT(free((void *)memory)); }
CUresult cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
  return IN_CONTEXT((void)0);
}
CUresult cuMemHostUnregister(void *memory) { return IN_CONTEXT((void)0); }
CUresult cuMemFreeHost(void *memory) { return IN_CONTEXT(free(memory)); }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return IN_CONTEXT(memcpy((void *)to, (void *)from, size));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
  return IN_CONTEXT(memset((void *)to, byte, size));
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return IN_CONTEXT(*stream = malloc(1));
}
CUresult cuStreamDestroy_v2(CUstream stream) { return IN_CONTEXT(free(stream)); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return IN_CONTEXT(*status = stream == mock_captured_stream);
}
CUresult cuStreamSynchronize(CUstream stream) {
  mock_waits++;
  return now > 0 ? enter(__func__) : 0;
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return enter(__func__);
}
CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return IN_CONTEXT(*event = malloc(sizeof now));
}
CUresult cuEventDestroy_v2(CUevent event) { return IN_CONTEXT(free(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return IN_CONTEXT(*(float *)event = now); }
CUresult cuEventSynchronize(CUevent event) { return enter(__func__); }

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return IN_CONTEXT(*milliseconds = *(float *)end - *(float *)start);
}

// ---- Modules ----

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  if (!strstr(image, "not.an.instruction"))
    return IN_CONTEXT(*module = calloc(1, sizeof **module));
  if (count == 2 && options[0] == OX_CU_JIT_ERROR_LOG_BUFFER)
    snprintf(values[0], (size_t)values[1], "line 7; error: unknown instruction");
  return INVALID_PTX;
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *state) {
  return IN_CONTEXT(*state = NULL);
}
CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values) {
  return type != OX_CU_JIT_INPUT_PTX || ((char *)data)[size - 1] || !strstr(data, ".version");
}
CUresult cuLinkComplete(CUlinkState state, void **cubin, size_t *size) {
  return IN_CONTEXT((*cubin = "\177ELF", *size = 4));
}
CUresult cuLinkDestroy(CUlinkState state) { return 0; }

static _Thread_local CUstreamCaptureMode capture_mode;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  CUstreamCaptureMode old = capture_mode;
  capture_mode = *mode;
  return *mode = old, 0;
}

CUresult cuModuleUnload(CUmodule module) {
  if (capture_mode != OX_CU_STREAM_CAPTURE_MODE_RELAXED)
    abort(); // the driver would spoil any capture that is under way
  return IN_CONTEXT(free(module));
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module) {
  return IN_CONTEXT(*count = 1);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  module->function = (struct CUfunc_st){.dynamic_shared = 48 << 10};
  snprintf(module->function.name, sizeof module->function.name, "%s", name);
  return IN_CONTEXT(*function = &module->function);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module) {
  return IN_CONTEXT(*functions = &module->function);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module,
                              const char *name) {
  if (strcmp(name, "ox_report") == 0)
    return IN_CONTEXT((*size = sizeof module->report, *address = (uintptr_t)&module->report));
  if (strcmp(name, "counter") != 0)
    return NOT_FOUND;
  *size = sizeof module->counter;
  return IN_CONTEXT(*address = (uintptr_t)&module->counter);
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
  return IN_CONTEXT(*name = "vecadd");
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  char *at = getenv("MOCK_PARAMS");
  for (*offset = 0; at && *at; at += *at == ',') {
    *size = strtoul(at, &at, 10);
    if (!index--)
      return 0;
    *offset += *size;
  }
  return INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  int values[16] = {[0] = 512, [4] = 24, [8] = function->dynamic_shared};
  return IN_CONTEXT(*value = values[attribute % 16]);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return IN_CONTEXT(*(attribute == 8 ? &function->dynamic_shared : &function->large_clusters) =
                        value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return IN_CONTEXT(*blocks = shared > (size_t)function->dynamic_shared ? 0 : 2048 / threads);
}

// ---- Launches ----

static void print_arguments(CUfunction function, void **args) {
  size_t offset, size;
  for (size_t i = 0; !cuFuncGetParamInfo(function, i, &offset, &size); i++) {
    printf(i ? " " : " args=");
    for (size_t j = 0; j < size; j++)
      printf("%02x", ((unsigned char *)args[i])[j]);
  }
  printf("\n");
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **args, void **extra) {
  if (enter(__func__) || (int)c->shared > function->dynamic_shared)
    return INVALID_VALUE;
  mock_last_stream = c->stream;
  printf("launch %s grid=%u,%u,%u block=%u,%u,%u shared=%u", function->name, c->grid[0], c->grid[1],
         c->grid[2], c->block[0], c->block[1], c->block[2], c->shared);
  for (unsigned i = 0; i < c->attribute_count; i++) {
    const unsigned *value = c->attributes[i].value;
    if (c->attributes[i].id == OX_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      printf(" cooperative=%u", value[0]);
    else if (value[0] * value[1] * value[2] <= 8 || function->large_clusters)
      printf(" cluster=%u,%u,%u", value[0], value[1], value[2]);
  }
  print_arguments(function, args);
  for (size_t i = 0; strcmp(function->name, "vecadd") == 0 && i < *(size_t *)args[5]; i++)
    (*(float **)args[4])[i] = (*(float **)args[0])[i] + (*(float **)args[2])[i];
  now += 0.25F;
  return 0;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **args,
                        void **extra) {
  return cuLaunchKernelEx(&(CUlaunchConfig){{gx, gy, gz}, {bx, by, bz}, shared, stream}, function,
                          args, extra);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, uint32_t rank,
                                void *data, const uint64_t *sizes, const uint64_t *strides,
                                const uint32_t *box, const uint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  if ((uintptr_t)map % 64)
    return INVALID_VALUE;
  printf("tensor map type=%u swizzle=%u", type, swizzle);
  for (uint32_t i = 0; i < rank; i++)
    printf(" [size=%zu stride=%zu box=%u step=%u]", sizes[i], i ? strides[i - 1] : 0, box[i],
           steps[i]);
  printf("\n");
  return IN_CONTEXT(memset(map, 0xab, 128));
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, uint32_t rank,
                                 void *data, const uint64_t *sizes, const uint64_t *strides,
                                 const int *lower, const int *upper, uint32_t channels,
                                 uint32_t pixels, const uint32_t *steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  printf("im2col map lower=%d upper=%d channels=%u pixels=%u\n", *lower, *upper, channels, pixels);
  return IN_CONTEXT(memset(map, 0xab, 128));
}
// NOLINTEND(performance-no-int-to-ptr, readability-non-const-parameter)
