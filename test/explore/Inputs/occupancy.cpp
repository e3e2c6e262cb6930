// Prints blocks per multiprocessor as NVIDIA's calculator has them, as JSON rows
// [architecture, registers, shared bytes, threads, blocks].
#include <cstdio>
#include <cuda_occupancy.h>
#include <initializer_list>

int main() {
  const int gpus[][3] = {{80, 2048, 164}, {86, 1536, 100},  {89, 1536, 100},
                         {90, 2048, 228}, {100, 2048, 228}, {120, 1536, 100}};
  const char *separator = "[";
  for (auto [arch, threads_in_all, shared_kib] : gpus)
    for (int registers : {8, 33, 72, 129, 255})
      for (int shared : {0, 5000, 49152})
        for (int threads : {32, 100, 256, 1024}) {
          cudaOccDeviceProp gpu;
          gpu.computeMajor = arch / 10;
          gpu.computeMinor = arch % 10;
          gpu.maxThreadsPerBlock = 1024;
          gpu.maxThreadsPerMultiprocessor = threads_in_all;
          gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
          gpu.warpSize = 32;
          gpu.numSms = 1;
          gpu.sharedMemPerBlock = 49152;
          gpu.reservedSharedMemPerBlock = 1024;
          gpu.sharedMemPerMultiprocessor = shared_kib * 1024;
          gpu.sharedMemPerBlockOptin = (shared_kib - 1) * 1024;
          cudaOccFuncAttributes kernel;
          kernel.maxThreadsPerBlock = 1024;
          kernel.numRegs = registers;
          kernel.sharedSizeBytes = shared;
          cudaOccDeviceState state;
          cudaOccResult result;
          if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, threads, 0))
            return 1;
          printf("%s[%d,%d,%d,%d,%d]", separator, arch, registers, shared, threads,
                 result.activeBlocksPerMultiprocessor);
          separator = ",";
        }
  puts("]");
}
