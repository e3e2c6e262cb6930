// shapes shapes.kern: compiles the kernel, runs it on a GPU or else on the CPU, and checks it.
#include "kern.h"

#include <math.h>
#include <stdio.h>

enum { SHAPES = 1000, BLOCKS = 4, THREADS = 64 };

typedef struct Data {
  uint32_t kinds[SHAPES];
  struct {
    float width, height;
  } sizes[SHAPES];
  float totals[BLOCKS];
} Data;

// Makes up the shapes, and works out each block's total.
static void prepare(Data *data, double *totals) {
  for (int i = 0; i < SHAPES; i++) {
    double width = 1 + i % 7, height = 0.5 * (i % 5);
    double areas[] = {0, 3.14159265 * width * width / 4, width * height};
    data->kinds[i] = i % 3;
    data->sizes[i].width = (float)width;
    data->sizes[i].height = (float)height;
    totals[i / THREADS % BLOCKS] += areas[i % 3];
  }
}

static bool run(OxDevice *device, OxOp *module, Data *data) {
  OxKernel *kernel = ox_program_kernel(ox_program_load(device, module, NULL), "total_area");
  Data *copy = ox_device_alloc(device, sizeof *data, OX_MEMORY_DEVICE);
  if (!kernel || !copy)
    return false;
  // A slice is two arguments: a pointer and a length.
  void *kinds = copy->kinds, *sizes = copy->sizes, *totals = copy->totals;
  uint64_t shapes = SHAPES, blocks = BLOCKS;
  OxArgument args[] = {{&kinds, 8},  {&shapes, 8}, {&sizes, 8},
                       {&shapes, 8}, {&totals, 8}, {&blocks, 8}};
  OxLaunchOptions launch = {.size = sizeof launch, .grid = {BLOCKS}, .block = {THREADS}};
  return ox_device_copy(device, copy, data, sizeof *data, NULL) &&
         ox_kernel_launch(kernel, &launch, args, 6, NULL) &&
         ox_device_copy(device, data, copy, sizeof *data, NULL);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("Usage: shapes shapes.kern\n", stderr);
    return 2;
  }
  static Data data;
  double wanted[BLOCKS] = {0};
  prepare(&data, wanted);
  OxContext *ctx = ox_context_create();
  OxOp *module = ox_register_all(ctx) ? kern_compile(ctx, argv[1]) : NULL;
  OxDevice *device = module ? ox_device_open(ctx, "auto") : NULL;
  bool ok = device && run(device, module, &data);
  for (int i = 0; ok && i < BLOCKS; i++) {
    ok = fabs(data.totals[i] - wanted[i]) < 1e-5 * wanted[i];
    printf("block %d: %.2f, %s\n", i, data.totals[i], ok ? "correct" : "wrong");
  }
  fputs(ox_context_take_diagnostics(ctx), stderr);
  ox_device_close(device);
  ox_context_destroy(ctx);
  return !ok;
}
