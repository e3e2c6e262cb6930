// The part of the CUDA driver API that the runtime calls, declared here so that building needs no
// CUDA. test/runtime/prototypes.test holds each line of this file against cuda.h.
#ifndef OX_RUNTIME_GPU_DRIVER_H
#define OX_RUNTIME_GPU_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifndef CUDA_VERSION
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUlinkState_st *CUlinkState;
typedef struct CUtensorMap_st CUtensorMap;
typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute, CUjit_option, CUjitInputType,
    CUtensorMapDataType, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
    CUtensorMapFloatOOBfill, CUstreamCaptureMode, CUstreamCaptureStatus;
typedef struct OxCuLaunchConfig CUlaunchConfig;
#endif

typedef struct OxCuLaunchAttribute {
  unsigned id, padding;
  _Alignas(8) unsigned value[16];
} OxCuLaunchAttribute;

typedef struct OxCuLaunchConfig {
  unsigned grid[3], block[3], shared;
  CUstream stream;
  OxCuLaunchAttribute *attributes;
  unsigned attribute_count;
} OxCuLaunchConfig;

#define OX_CUDA_FUNCTIONS(X)                                                                       \
  X(CUresult, cuInit, (unsigned))                                                                  \
  X(CUresult, cuDriverGetVersion, (int *))                                                         \
  X(CUresult, cuGetErrorName, (CUresult, const char **))                                           \
  X(CUresult, cuGetErrorString, (CUresult, const char **))                                         \
  X(CUresult, cuDeviceGetCount, (int *))                                                           \
  X(CUresult, cuDeviceGet, (CUdevice *, int))                                                      \
  X(CUresult, cuDeviceGetName, (char *, int, CUdevice))                                            \
  X(CUresult, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))                         \
  X(CUresult, cuDeviceTotalMem_v2, (size_t *, CUdevice))                                           \
  X(CUresult, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                   \
  X(CUresult, cuDevicePrimaryCtxRelease_v2, (CUdevice))                                            \
  X(CUresult, cuCtxSetCurrent, (CUcontext))                                                        \
  X(CUresult, cuMemAlloc_v2, (CUdeviceptr *, size_t))                                              \
  X(CUresult, cuMemAllocManaged, (CUdeviceptr *, size_t, unsigned))                                \
  X(CUresult, cuMemAllocHost_v2, (void **, size_t))                                                \
  X(CUresult, cuMemFree_v2, (CUdeviceptr))                                                         \
  X(CUresult, cuMemHostRegister_v2, (void *, size_t, unsigned))                                    \
  X(CUresult, cuMemHostUnregister, (void *))                                                       \
  X(CUresult, cuMemFreeHost, (void *))                                                             \
  X(CUresult, cuMemcpyAsync, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                         \
  X(CUresult, cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream))                     \
  X(CUresult, cuStreamCreate, (CUstream *, unsigned))                                              \
  X(CUresult, cuStreamDestroy_v2, (CUstream))                                                      \
  X(CUresult, cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus *))                            \
  X(CUresult, cuStreamSynchronize, (CUstream))                                                     \
  X(CUresult, cuStreamWaitEvent, (CUstream, CUevent, unsigned))                                    \
  X(CUresult, cuEventCreate, (CUevent *, unsigned))                                                \
  X(CUresult, cuEventDestroy_v2, (CUevent))                                                        \
  X(CUresult, cuEventRecord, (CUevent, CUstream))                                                  \
  X(CUresult, cuEventSynchronize, (CUevent))                                                       \
  X(CUresult, cuEventElapsedTime, (float *, CUevent, CUevent))                                     \
  X(CUresult, cuModuleLoadDataEx, (CUmodule *, const void *, unsigned, CUjit_option *, void **))   \
  X(CUresult, cuLinkCreate_v2, (unsigned, CUjit_option *, void **, CUlinkState *))                 \
  X(CUresult, cuLinkAddData_v2,                                                                    \
    (CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned, CUjit_option *,          \
     void **))                                                                                     \
  X(CUresult, cuLinkComplete, (CUlinkState, void **, size_t *))                                    \
  X(CUresult, cuLinkDestroy, (CUlinkState))                                                        \
  X(CUresult, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *))                          \
  X(CUresult, cuModuleUnload, (CUmodule))                                                          \
  X(CUresult, cuModuleGetFunction, (CUfunction *, CUmodule, const char *))                         \
  X(CUresult, cuModuleGetFunctionCount, (unsigned *, CUmodule))                                    \
  X(CUresult, cuModuleEnumerateFunctions, (CUfunction *, unsigned, CUmodule))                      \
  X(CUresult, cuModuleGetGlobal_v2, (CUdeviceptr *, size_t *, CUmodule, const char *))             \
  X(CUresult, cuFuncGetName, (const char **, CUfunction))                                          \
  X(CUresult, cuFuncGetParamInfo, (CUfunction, size_t, size_t *, size_t *))                        \
  X(CUresult, cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction))                       \
  X(CUresult, cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int))                         \
  X(CUresult, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, CUfunction, int, size_t))       \
  X(CUresult, cuLaunchKernel,                                                                      \
    (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,   \
     void **, void **))                                                                            \
  X(CUresult, cuLaunchKernelEx, (const CUlaunchConfig *, CUfunction, void **, void **))            \
  X(CUresult, cuTensorMapEncodeIm2col,                                                             \
    (CUtensorMap *, CUtensorMapDataType, uint32_t, void *, const uint64_t *, const uint64_t *,     \
     const int *, const int *, uint32_t, uint32_t, const uint32_t *, CUtensorMapInterleave,        \
     CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill))                         \
  X(CUresult, cuTensorMapEncodeTiled,                                                              \
    (CUtensorMap *, CUtensorMapDataType, uint32_t, void *, const uint64_t *, const uint64_t *,     \
     const uint32_t *, const uint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle,                \
     CUtensorMapL2promotion, CUtensorMapFloatOOBfill))

/// X(cuda.h's name, its value). The runtime writes the name with OX_ in front.
#define OX_CUDA_CONSTANTS(X)                                                                       \
  X(CUDA_ERROR_INVALID_VALUE, 1)                                                                   \
  X(CUDA_ERROR_NOT_FOUND, 500)                                                                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                  \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                                                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                                                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                         \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                                         \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                                         \
  X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                             \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                  \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                              \
  X(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95)                                                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                     \
  X(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)                                                       \
  X(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 127)                                          \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                    \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                        \
  X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                         \
  X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                                 \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                            \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11)                                                  \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12)                                                 \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13)                                                  \
  X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                                       \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                    \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                         \
  X(CU_JIT_INPUT_PTX, 1)                                                                           \
  X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                                                            \
  X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                                                      \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                                                       \
  X(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                                               \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                             \
  X(CU_STREAM_NON_BLOCKING, 1)                                                                     \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                                                              \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                                                             \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                                                             \
  X(CU_TENSOR_MAP_DATA_TYPE_INT32, 3)                                                              \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                                                             \
  X(CU_TENSOR_MAP_DATA_TYPE_INT64, 5)                                                              \
  X(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 6)                                                            \
  X(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 7)                                                            \
  X(CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8)                                                            \
  X(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 9)                                                           \
  X(CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 11)                                                          \
  X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                                                              \
  X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                                                                 \
  X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                                                                  \
  X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                                                                  \
  X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                                                                 \
  X(CU_TENSOR_MAP_L2_PROMOTION_NONE, 0)                                                            \
  X(CU_TENSOR_MAP_L2_PROMOTION_L2_64B, 1)                                                          \
  X(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                                                         \
  X(CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 3)                                                         \
  X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)                                                          \
  X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, 1)

#define OX_CUDA_CONSTANT(name, value) OX_##name = (value),
enum { OX_CUDA_CONSTANTS(OX_CUDA_CONSTANT) };

#endif
