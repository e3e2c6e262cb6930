// A GPU through the CUDA driver: opening it, and its memory, streams and events.
#include "runtime/gpu/gpu.h"

bool ox_cuda_failed(const OxGpu *gpu, const char *function, CUresult result) {
  const char *name = NULL, *text = NULL;
  int length = (int)strcspn(function, "_");
  if (gpu->cuGetErrorName(result, &name) || gpu->cuGetErrorString(result, &text))
    return ox_error(gpu->ctx, OX_UNKNOWN_LOC, "%.*s failed with CUDA error %u", length, function,
                    result);
  return ox_error(gpu->ctx, OX_UNKNOWN_LOC, "%.*s failed with %s: %s", length, function, name,
                  text);
}

// ---- Memory, streams and events ----

static bool wait(OxDevice *device, OxStream *stream) {
  OxGpu *gpu = device->state;
  return OX_CUDA(gpu, cuStreamSynchronize, (CUstream)stream);
}

static bool acquire(OxDevice *device, OxResource *resource) {
  OxGpu *gpu = device->state;
  size_t size = OX_MAX(resource->size, 1);
  void *handle = &resource->handle;
  switch (resource->kind) {
  case OX_RESOURCE_DEVICE:
    return OX_CUDA(gpu, cuMemAlloc_v2, handle, size);
  case OX_RESOURCE_PINNED:
    return OX_CUDA(gpu, cuMemAllocHost_v2, handle, size);
  case OX_RESOURCE_MANAGED:
    return OX_CUDA(gpu, cuMemAllocManaged, handle, size, OX_CU_MEM_ATTACH_GLOBAL);
  case OX_RESOURCE_REGISTERED:
    return OX_CUDA(gpu, cuMemHostRegister_v2, resource->handle, size,
                   OX_CU_MEMHOSTREGISTER_DEVICEMAP);
  case OX_RESOURCE_STREAM:
    return OX_CUDA(gpu, cuStreamCreate, handle, OX_CU_STREAM_NON_BLOCKING);
  default:
    return OX_CUDA(gpu, cuEventCreate, handle, 0);
  }
}

static CUresult release_in_context(const OxGpu *gpu, const OxResource *resource) {
  switch (resource->kind) {
  case OX_RESOURCE_PINNED:
    return gpu->cuMemFreeHost(resource->handle);
  case OX_RESOURCE_REGISTERED:
    return gpu->cuMemHostUnregister(resource->handle);
  case OX_RESOURCE_STREAM:
    return gpu->cuStreamDestroy_v2(resource->handle);
  case OX_RESOURCE_EVENT:
    return gpu->cuEventDestroy_v2(resource->handle);
  default:
    return gpu->cuMemFree_v2((uintptr_t)resource->handle);
  }
}

// After a kernel has failed, so does every call, and the user has been told once already.
static void release(OxDevice *device, const OxResource *resource) {
  OxGpu *gpu = device->state;
  if (!gpu->cuCtxSetCurrent(gpu->context))
    release_in_context(gpu, resource);
}

static bool copy(OxDevice *device, void *to, const void *from, size_t size, OxStream *stream) {
  OxGpu *gpu = device->state;
  return OX_CUDA(gpu, cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, size, (CUstream)stream) &&
         (stream || wait(device, NULL));
}

static bool fill(OxDevice *device, void *to, uint8_t byte, size_t size, OxStream *stream) {
  OxGpu *gpu = device->state;
  return OX_CUDA(gpu, cuMemsetD8Async, (uintptr_t)to, byte, size, (CUstream)stream) &&
         (stream || wait(device, NULL));
}

static bool record(OxDevice *device, OxEvent *event, OxStream *stream) {
  OxGpu *gpu = device->state;
  return OX_CUDA(gpu, cuEventRecord, (CUevent)event, (CUstream)stream);
}

static bool await(OxDevice *device, OxEvent *event, OxStream *stream) {
  OxGpu *gpu = device->state;
  return OX_CUDA(gpu, cuStreamWaitEvent, (CUstream)stream, (CUevent)event, 0);
}

// The default stream cannot be captured. If the driver cannot answer, the stream's next use fails.
bool ox_stream_is_capturing(OxDevice *device, OxStream *stream) {
  if (!stream || !device->properties[OX_DEVICE_IS_GPU])
    return false;
  const OxGpu *gpu = device->state;
  CUstreamCaptureStatus status;
  return !gpu->cuCtxSetCurrent(gpu->context) &&
         !gpu->cuStreamIsCapturing((CUstream)stream, &status) && status;
}

static bool elapsed(OxDevice *device, OxEvent *start, OxEvent *end, double *seconds) {
  OxGpu *gpu = device->state;
  float milliseconds;
  if (!OX_CUDA(gpu, cuEventSynchronize, (CUevent)end) ||
      !OX_CUDA(gpu, cuEventElapsedTime, &milliseconds, (CUevent)start, (CUevent)end))
    return false;
  *seconds = milliseconds * 1e-3;
  return true;
}

// ---- Opening and closing ----

static void close_gpu(OxDevice *device) {
  OxGpu *gpu = device->state;
  if (gpu->context)
    gpu->cuDevicePrimaryCtxRelease_v2(gpu->device);
  ox_free(device->ctx, gpu);
}

static const OxDeviceHooks hooks = {
    .close = close_gpu,
    .wait = wait,
    .acquire = acquire,
    .release = release,
    .copy = copy,
    .fill = fill,
    .record = record,
    .await = await,
    .elapsed = elapsed,
    .load = ox_gpu_load,
    .unload = ox_gpu_unload,
    .global = ox_gpu_global,
    .prepare_kernel = ox_gpu_prepare_kernel,
    .occupancy = ox_gpu_occupancy,
    .prepare_launch = ox_gpu_prepare_launch,
    .run = ox_gpu_run,
    .encode_tensor_map = ox_gpu_encode_tensor_map,
};

typedef struct Loading {
  OxGpu *gpu;
  bool optional;
} Loading;

static bool load_driver(void *data) {
  const Loading *loading = data;
  OxToolchain tc = {.ctx = loading->gpu->ctx, .arena = ox_arena_create(loading->gpu->ctx)};
  bool ok = (!loading->optional || ox_find_part(&tc, OX_PART_DRIVER)->path) &&
            ox_load_symbols(&tc, OX_PART_DRIVER, OX_CUDA_FUNCTIONS(OX_SYMBOL_NAME), loading->gpu);
  ox_arena_destroy(tc.arena);
  return ok;
}

size_t ox_gpu_count(OxContext *ctx) {
  OxGpu gpu = {.ctx = ctx};
  int count = 0;
  if (!ox_protect(ctx, load_driver, &(Loading){&gpu, true}) || gpu.cuInit(0) ||
      gpu.cuDeviceGetCount(&count))
    return 0;
  return (size_t)count;
}

static bool read_properties(OxDevice *device, const OxGpu *gpu) {
  static const unsigned attributes[OX_DEVICE_PROPERTIES] = {
      [OX_DEVICE_CAPABILITY] = OX_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
      [OX_DEVICE_PROCESSORS] = OX_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
      [OX_DEVICE_WARP_SIZE] = OX_CU_DEVICE_ATTRIBUTE_WARP_SIZE,
      [OX_DEVICE_MAX_THREADS] = OX_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      [OX_DEVICE_MAX_BLOCK_X] = OX_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
      [OX_DEVICE_MAX_BLOCK_Y] = OX_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
      [OX_DEVICE_MAX_BLOCK_Z] = OX_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
      [OX_DEVICE_MAX_GRID_X] = OX_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
      [OX_DEVICE_MAX_GRID_Y] = OX_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
      [OX_DEVICE_MAX_GRID_Z] = OX_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
      [OX_DEVICE_MAX_SHARED] = OX_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
      [OX_DEVICE_HAS_COOPERATIVE] = OX_CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
      [OX_DEVICE_HAS_CLUSTERS] = OX_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH,
      [OX_DEVICE_HAS_TENSOR_MAPS] = OX_CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED,
  };
  int64_t *properties = device->properties;
  int value, version;
  size_t memory;
  for (size_t i = 0; i < OX_DEVICE_PROPERTIES; i++) {
    value = 0;
    if (attributes[i] &&
        !OX_CUDA_PLAIN(gpu, cuDeviceGetAttribute, &value, attributes[i], gpu->device))
      return false;
    properties[i] = value;
  }
  if (!OX_CUDA_PLAIN(gpu, cuDeviceGetAttribute, &value,
                     OX_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->device) ||
      !OX_CUDA_PLAIN(gpu, cuDriverGetVersion, &version) ||
      !OX_CUDA_PLAIN(gpu, cuDeviceTotalMem_v2, &memory, gpu->device))
    return false;
  properties[OX_DEVICE_IS_GPU] = 1;
  properties[OX_DEVICE_CAPABILITY] = 10 * properties[OX_DEVICE_CAPABILITY] + value;
  properties[OX_DEVICE_MEMORY] = (int64_t)memory;
  properties[OX_DEVICE_DRIVER_VERSION] = version;
  return OX_CUDA_PLAIN(gpu, cuDeviceGetName, device->name, sizeof device->name, gpu->device);
}

bool ox_gpu_open(OxDevice *device, int ordinal) {
  OxGpu *gpu = ox_alloc(device->ctx, sizeof *gpu);
  if (!gpu)
    return false;
  *gpu = (OxGpu){.ctx = device->ctx};
  device->state = gpu;
  device->hooks = &hooks;
  int count;
  if (!ox_protect(device->ctx, load_driver, &(Loading){gpu, false}) ||
      !OX_CUDA_PLAIN(gpu, cuInit, 0) || !OX_CUDA_PLAIN(gpu, cuDeviceGetCount, &count))
    return false;
  if (ordinal >= count)
    return ox_error(device->ctx, OX_UNKNOWN_LOC, "there is no GPU %d: the driver sees %d", ordinal,
                    count);
  return OX_CUDA_PLAIN(gpu, cuDeviceGet, &gpu->device, ordinal) && read_properties(device, gpu) &&
         OX_CUDA_PLAIN(gpu, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
}
