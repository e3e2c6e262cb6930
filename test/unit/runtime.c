// The launch API from C, on a mock of the CUDA driver.
#include "runtime/runtime.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

static const char vecadd[] =
    "mir.kernel @vecadd(%a: !mir.slice<f32>, %b: !mir.slice<f32>, %c: !mir.slice<mut f32>) {\n"
    "  %t = nvvm.read.ptx.sreg.tid.x : ui32\n"
    "  %i = mir.cast %t : ui64\n"
    "  %pa = mir.elem_addr checked %a[%i] : !mir.ptr<f32>\n"
    "  %pb = mir.elem_addr checked %b[%i] : !mir.ptr<f32>\n"
    "  %pc = mir.elem_addr checked %c[%i] : !mir.ptr<mut f32>\n"
    "  %x = mir.load %pa : f32\n"
    "  %y = mir.load %pb : f32\n"
    "  %z = mir.add %x, %y : f32\n"
    "  mir.store %z, %pc\n"
    "  mir.return\n"
    "}\n";

static const char *const devices[] = {"gpu"};
enum { DEVICES = sizeof devices / sizeof *devices };

static OxDevice *open_device(const char *name) {
  char path[4096] = "";
  ck_assert(readlink("/proc/self/exe", path, sizeof path - 64) > 0);
  memcpy(strrchr(path, '/'), "/../lib/mock-cuda.so", sizeof "/../lib/mock-cuda.so");
  setenv("OX_CUDA_DRIVER", path, true);
  OxDevice *device = ox_device_open(ctx, name);
  ASSERT_OK(device);
  return device;
}

static OxKernel *load_vecadd(OxDevice *device) {
  OxOp *module = unit_parse(vecadd);
  const char *before = unit_print(module);
  OxProgram *program = ox_program_load(device, module, NULL);
  ck_assert_str_eq(unit_print(module), before);
  ox_op_erase(module);
  OxKernel *kernel = ox_program_kernel(program, "vecadd");
  ASSERT_OK(kernel);
  return kernel;
}

START_TEST(devices_are_chosen_by_name) {
  OxDevice *device = open_device("auto");
  ck_assert_uint_eq(ox_gpu_count(ctx), 1);
  ck_assert_int_eq(ox_device_property(device, OX_DEVICE_CAPABILITY), 90);
  ck_assert_int_eq(ox_device_property(device, OX_DEVICE_MAX_BLOCK_Z), 64);
  ck_assert_int_eq(ox_device_property(device, (OxDeviceProperty)1000), -1);
  ox_device_close(device);
  ASSERT_REFUSED(ox_device_open(ctx, "gpu:x"), "expected auto, cpu, gpu or gpu:N");
  setenv("MOCK_FAIL", "cuInit=100", true);
  ck_assert_uint_eq(ox_gpu_count(ctx), 0);
  ck_assert_str_eq(ox_context_take_diagnostics(ctx), "");
}

START_TEST(memory_is_tracked) {
  for (size_t d = 0; d < DEVICES; d++) {
    OxDevice *device = open_device(devices[d]);
    for (OxMemoryKind kind = OX_MEMORY_DEVICE; kind <= OX_MEMORY_MANAGED; kind++) {
      char *memory = ox_device_alloc(device, 8, kind), back[9] = "";
      ck_assert(memory && (uintptr_t)memory % 256 == 0 && ox_device_alloc(device, 0, kind));
      ASSERT_OK(ox_device_fill(device, memory, 'x', 8, NULL) &&
                ox_device_copy(device, memory + 2, "abc", 3, NULL) &&
                ox_device_copy(device, back, memory, 8, NULL));
      ck_assert_str_eq(back, "xxabcxxx");
      ASSERT_REFUSED(ox_device_copy(device, memory + 6, "abc", 3, NULL), "do not fit");
      ASSERT_REFUSED(ox_device_free(device, memory + 1), "did not come from");
      ASSERT_REFUSED(ox_stream_destroy(device, (OxStream *)memory), "did not come from");
      ASSERT_OK(ox_device_free(device, memory));
      ASSERT_REFUSED(ox_device_free(device, memory), "freed already");
    }
    ox_device_close(device);
  }
}

START_TEST(a_prepared_launch_repeats) {
  for (size_t d = 0; d < DEVICES; d++) {
    OxDevice *device = open_device(devices[d]);
    OxKernel *kernel = load_vecadd(device);
    OxStream *stream = ox_stream_create(device);
    OxEvent *start = ox_event_create(device), *end = ox_event_create(device);
    float *a = ox_device_alloc(device, 8, OX_MEMORY_MANAGED), own[] = {0, 0}, *foreign = own;
    uint64_t length = 2;
    a[0] = 1, a[1] = 2;
    OxArgument args[] = {{&a, 8}, {&length, 8}, {&a, 8}, {&length, 8}, {&a, 8}, {&length, 8}};
    OxLaunchOptions shape = {.size = sizeof shape, .grid = {1}, .block = {2}};
    OxLaunch *launch = ox_launch_create(kernel, &shape, args, 6);
    double seconds;
    ASSERT_OK(ox_event_record(device, start, stream) && ox_launch_run(launch, stream) &&
              ox_launch_run(launch, stream) && ox_launch_set_arg(launch, 4, &foreign, 8) &&
              ox_launch_run(launch, stream) && ox_event_record(device, end, stream) &&
              ox_stream_wait_event(device, NULL, end) && ox_device_wait(device, stream) &&
              ox_event_elapsed(device, start, end, &seconds));
    ck_assert(a[0] == 4 && a[1] == 8 && own[0] == 8 && own[1] == 16 && seconds > 0);
    ASSERT_REFUSED(ox_launch_set_arg(launch, 6, &a, 8), "no parameter 6");
    ASSERT_REFUSED(ox_launch_set_arg(launch, 1, &length, 4), "the kernel is vecadd(!mir.slice");
    ASSERT_REFUSED(ox_kernel_launch(kernel, &shape, args, 3, NULL), "takes 6 arguments, but got 3");
    ASSERT_REFUSED(ox_kernel_launch(kernel, NULL, args, 6, NULL), "grid's size in x");
    shape.size = 0;
    ASSERT_REFUSED(ox_kernel_launch(kernel, &shape, args, 6, NULL), "set the `size`");
    ox_device_close(device);
  }
}

START_TEST(kernels_describe_themselves) {
  for (size_t d = 0; d < DEVICES; d++) {
    OxDevice *device = open_device(devices[d]);
    OxKernel *kernel = load_vecadd(device);
    ck_assert_int_eq(ox_kernel_param(kernel, 4)->kind, OX_PARAM_POINTER);
    ck_assert_int_eq(ox_kernel_param(kernel, 5)->kind, OX_PARAM_LENGTH);
    ck_assert_ptr_eq(ox_kernel_param(kernel, 4)->element, ox_float_type(ctx, OX_F32));
    ck_assert_ptr_null(ox_kernel_param(kernel, 6));
    ck_assert_int_eq(ox_kernel_occupancy(kernel, 256, 0), 8);
    ck_assert_int_gt(ox_kernel_occupancy(kernel, 256, 100000), 0);
    ck_assert_int_eq(ox_kernel_occupancy(kernel, 2048, 0), 0);
    ox_device_close(device);
  }
}

UNIT_MAIN(devices_are_chosen_by_name, memory_is_tracked, a_prepared_launch_repeats,
          kernels_describe_themselves)
