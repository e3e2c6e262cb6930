// What a launch through ox costs the host, beside cuLaunchKernel. launch.sh builds and runs it.
//
// Batches of an empty kernel with six parameters take turns. A batch is short enough for the
// driver's queue, and the wait for the GPU is not timed.
#include "runtime/runtime.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PARAMS = 6, BATCH = 200, ROUNDS = 301, WAYS = 3 };

static const char ptx[] = ".version 7.0\n.target sm_80\n.address_size 64\n"
                          ".visible .entry empty(.param .u64 a, .param .u64 b, .param .u64 c,\n"
                          "  .param .u64 d, .param .u64 e, .param .u64 f) { ret; }\n";

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec * 1e-3;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
  OxContext *ctx = ox_context_create();
  OxDevice *device = ox_device_open(ctx, "gpu");
  OxProgram *program = device ? ox_program_load_image(device, "empty", ptx, sizeof ptx - 1) : NULL;
  OxKernel *kernel = ox_program_kernel(program, "empty");
  uint64_t zero = 0;
  OxArgument args[PARAMS];
  void *params[PARAMS];
  for (int i = 0; i < PARAMS; i++)
    args[i] = (OxArgument){params[i] = &zero, sizeof zero};
  OxLaunchOptions shape = {.size = sizeof shape, .grid = {1}, .block = {32}};
  OxLaunch *launch = ox_launch_create(kernel, &shape, args, PARAMS);
  CUmodule module;
  CUfunction function;
  bool ok =
      launch && !cuModuleLoadData(&module, ptx) && !cuModuleGetFunction(&function, module, "empty");
  static double times[WAYS][ROUNDS];
  for (int round = 0; ok && round < ROUNDS * WAYS; round++) {
    int way = round % WAYS;
    double start = now();
    for (int i = 0; i < BATCH; i++)
      ok &= way == 0   ? !cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, NULL, params, NULL)
            : way == 1 ? ox_launch_run(launch, NULL)
                       : ox_kernel_launch(kernel, &shape, args, PARAMS, NULL);
    times[way][round / WAYS] = (now() - start) / BATCH;
    ok &= ox_device_wait(device, NULL);
  }
  if (!ok) {
    fprintf(stderr, "the launches failed\n%s", ox_context_take_diagnostics(ctx));
    return 1;
  }
  const char *names[] = {"cuLaunchKernel", "ox_launch_run", "ox_kernel_launch"};
  printf("%s; median of %d batches of %d launches\n", ox_device_name(device), ROUNDS, BATCH);
  for (int way = 0; way < WAYS; way++) {
    qsort(times[way], ROUNDS, sizeof(double), by_value);
    printf("%-18s %6.3f us  %+6.3f us\n", names[way], times[way][ROUNDS / 2],
           times[way][ROUNDS / 2] - times[0][ROUNDS / 2]);
  }
  ox_device_close(device);
  ox_context_destroy(ctx);
  return 0;
}
