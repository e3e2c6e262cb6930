// The functions of NVIDIA's libraries that the back ends call. Enumerations are `unsigned`.
#ifndef OX_TARGET_CUDA_API_H
#define OX_TARGET_CUDA_API_H

#include "target/toolchain/toolchain.h"

#define OX_DEVICE_FUNCTIONS(X)                                                                     \
  X(unsigned, cuInit, (unsigned))                                                                  \
  X(unsigned, cuDeviceGet, (int *, int))                                                           \
  X(unsigned, cuDeviceGetAttribute, (int *, unsigned, int))

#define OX_CUDA_CONSTANTS(X)                                                                       \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)
enum { OX_CUDA_CONSTANTS(OX_CONSTANT_VALUE) };

#endif
