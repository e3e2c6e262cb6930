// The launch API from C, on the CPU executor and on a mock of the CUDA driver.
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

static const char *const devices[] = {"gpu", "cpu"};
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

static const char counting[] = "llvm.mlir.global @count(5 : i32) {addr_space = 1 : i32} : i32\n"
                               "llvm.func @add(%n: i32) attributes {nvvm.kernel} {\n"
                               "  %p = llvm.mlir.addressof @count : !llvm.ptr<1>\n"
                               "  %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr<1>, i32\n"
                               "  llvm.return\n"
                               "}\n"
                               "llvm.func @insist(%n: i32) attributes {nvvm.kernel} {\n"
                               "  nvvm.barrier0\n"
                               "  %p = llvm.mlir.addressof @count : !llvm.ptr<1>\n"
                               "  %count = llvm.load %p : !llvm.ptr<1> -> i32\n"
                               "  %same = llvm.icmp \"eq\" %count, %n : i32\n"
                               "  llvm.cond_br %same, ^good, ^bad\n"
                               "^bad:\n"
                               "  llvm.intr.trap\n"
                               "  llvm.unreachable\n"
                               "^good:\n"
                               "  llvm.return\n"
                               "}\n";

static bool launch_with(OxProgram *program, const char *name, int32_t n) {
  OxLaunchOptions shape = {.size = sizeof shape, .grid = {100}, .block = {50}};
  return ox_kernel_launch(ox_program_kernel(program, name), &shape, &(OxArgument){&n, 4}, 1, NULL);
}

START_TEST(kernels_and_the_host_share_globals_and_survive_traps) {
  ox_context_set_threads(ctx, 3);
  OxDevice *device = open_device("cpu");
  OxProgram *program = ox_program_load(device, unit_parse(counting), NULL);
  ASSERT_OK(launch_with(program, "add", 2) && launch_with(program, "insist", 10005));
  ASSERT_REFUSED(launch_with(program, "insist", 0),
                 "test.oxir:14:3: error: the kernel trapped, in block (0,0,0), thread (0,0,0)");
  size_t size;
  int32_t *count = ox_program_global(program, "count", &size);
  ck_assert(count && size == 4 && *count == 10005);
  *count = 1;
  ASSERT_OK(launch_with(program, "insist", 1));
  ASSERT_REFUSED(ox_program_global(program, "add", NULL), "no global 'add'");
  ASSERT_OK(launch_with(ox_program_load(device, unit_parse(counting), NULL), "insist", 5));
  ASSERT_REFUSED(ox_program_load_image(device, "k.ptx", "\177ELF", 4), "needs a GPU");
  ox_device_close(device);
}

// out[thread's place in the grid] = n + 1000 * the blocks + 100000 * the threads + out's low bits
static const char telling[] =
    "llvm.func @tell(%out: !llvm.ptr, %n: i32) attributes {nvvm.kernel} {\n"
    "  %t = nvvm.read.ptx.sreg.tid.x : i32\n"
    "  %threads = nvvm.read.ptx.sreg.ntid.x : i32\n"
    "  %b = nvvm.read.ptx.sreg.ctaid.x : i32\n"
    "  %blocks = nvvm.read.ptx.sreg.nctaid.x : i32\n"
    "  %k = llvm.mlir.constant(1000 : i32) : i32\n"
    "  %m = llvm.mlir.constant(100000 : i32) : i32\n"
    "  %15 = llvm.mlir.constant(15 : i32) : i32\n"
    "  %0 = llvm.mul %b, %threads : i32\n"
    "  %i = llvm.add %0, %t : i32\n"
    "  %1 = llvm.mul %blocks, %k : i32\n"
    "  %2 = llvm.mul %threads, %m : i32\n"
    "  %3 = llvm.ptrtoint %out : !llvm.ptr to i32\n"
    "  %4 = llvm.and %3, %15 : i32\n"
    "  %5 = llvm.add %1, %2 : i32\n"
    "  %6 = llvm.add %5, %4 : i32\n"
    "  %7 = llvm.add %6, %n : i32\n"
    "  %at = llvm.getelementptr %out[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32\n"
    "  llvm.store %7, %at : i32, !llvm.ptr\n"
    "  llvm.return\n"
    "}\n"
    "llvm.func @other() attributes {nvvm.kernel} { llvm.return }\n";

static void count_ptx(void *data, const OxStage *stage) {
  *(int *)data += stage->kind == OX_STAGE_PTX;
}

START_TEST(a_variant_serves_only_launches_that_fit_it) {
  // Four exact variants, one of them twice; then multiples of 16, any number, any pointer and any
  // grid; and then no room for another block.
  static const struct {
    int32_t n, skew, blocks, threads;
    bool is_specialised;
  } launches[] = {{16, 0, 2, 4, true}, {32, 0, 2, 4, true},  {16, 0, 2, 4, true},
                  {48, 0, 2, 4, true}, {-64, 0, 2, 4, true}, {80, 0, 2, 4, true},
                  {96, 0, 2, 4, true}, {97, 0, 2, 4, true},  {-5, 0, 2, 4, true},
                  {16, 1, 2, 4, true}, {16, 0, 3, 4, true},  {7, 3, 9, 4, true},
                  {7, 0, 2, 5, false}, {32, 0, 2, 4, true}};
  for (size_t d = 0; d < DEVICES; d++) {
    OxDevice *device = open_device(devices[d]);
    int observed = 0;
    OxCompileOptions compile = {sizeof compile, .observer = count_ptx, .observer_data = &observed};
    OxProgram *program = ox_program_load(device, unit_parse(telling),
                                         &(OxProgramOptions){sizeof(OxProgramOptions), &compile});
    int32_t *memory = ox_device_alloc(device, 256, OX_MEMORY_MANAGED);
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
      int32_t *out = memory + launches[i].skew, first = 16;
      int32_t blocks = launches[i].blocks, threads = launches[i].threads;
      OxLaunchOptions shape = {
          sizeof shape, {(uint32_t)blocks}, {(uint32_t)threads}, .specialise = true};
      OxLaunch *launch = ox_launch_create(ox_program_kernel(program, "tell"), &shape,
                                          (OxArgument[]){{&out, 8}, {&first, 4}}, 2);
      ASSERT_OK(launch && ox_launch_set_arg(launch, 1, &launches[i].n, 4) &&
                ox_launch_run(launch, NULL));
      ck_assert_int_eq(ox_launch_is_specialised(launch), launches[i].is_specialised);
      for (int32_t k = 0; d && k < blocks * threads; k++)
        ck_assert_int_eq(out[k],
                         launches[i].n + 1000 * blocks + 100000 * threads + 4 * launches[i].skew);
    }
    ck_assert_int_eq(observed, !d);
    ox_program_destroy(d ? program : NULL);
    ox_device_close(device);
  }
}

START_TEST(a_variant_still_checks_bounds_and_has_no_globals_of_its_own) {
  OxDevice *device = open_device("cpu");
  float *a = ox_device_alloc(device, 12, OX_MEMORY_DEVICE);
  uint64_t length = 2;
  a[0] = 1, a[1] = 2;
  OxArgument args[] = {{&a, 8}, {&length, 8}, {&a, 8}, {&length, 8}, {&a, 8}, {&length, 8}};
  OxLaunchOptions shape = {sizeof shape, {1}, {2}, .specialise = true};
  OxKernel *kernel = load_vecadd(device);
  ASSERT_OK(ox_kernel_launch(kernel, &shape, args, 6, NULL));
  ck_assert(a[0] == 2 && a[1] == 4);
  shape.block[0] = 3;
  ASSERT_REFUSED(ox_kernel_launch(kernel, &shape, args, 6, NULL), "test.oxir:4:9: error");

  OxProgram *program = ox_program_load(device, unit_parse(counting), NULL);
  OxLaunch *launch = ox_launch_create(ox_program_kernel(program, "add"), &shape,
                                      &(OxArgument){&(int32_t){2}, 4}, 1);
  ASSERT_OK(ox_launch_run(launch, NULL) && !ox_launch_is_specialised(launch));
  ck_assert_int_eq(*(int32_t *)ox_program_global(program, "count", NULL), 11);
  ox_device_close(device);
}

static void *fail_once(void *data, void *memory, size_t size) {
  long *left = data;
  if (size)
    return (*left)-- ? realloc(memory, size) : NULL;
  free(memory);
  return NULL;
}

START_TEST(running_out_of_memory_is_an_error) {
  for (long budget = 0, left = 0; left <= 0; budget += 1 + budget / 16) {
    left = -1;
    OxContext *own = ox_context_create_with_allocator(fail_once, &left);
    ck_assert(ox_register_all(own));
    OxOp *module = ox_parse_text(own, "test.oxir", counting, strlen(counting));
    OxProgramOptions options = {.size = sizeof options, .check = true};
    left = budget;
    OxDevice *device = ox_device_open(own, "cpu");
    bool ok = device && launch_with(ox_program_load(device, module, &options), "insist", 5);
    ck_assert(ok || strstr(ox_context_take_diagnostics(own), "out of memory"));
    ox_device_close(device);
    ox_context_destroy(own);
  }
}

START_TEST(a_gpu_gives_its_cubin_and_its_function) {
  for (size_t i = 0; i < DEVICES; i++) {
    OxDevice *device = open_device(devices[i]);
    OxProgram *program = ox_program_load(device, unit_parse(vecadd), NULL);
    OxBuffer cubin = {.ctx = ctx};
    ck_assert(ox_program_cubin(program, &cubin) == !i);
    ck_assert(i || strcmp(ox_buffer_string(&cubin), "\177ELF") == 0);
    ck_assert((ox_kernel_handle(ox_program_kernel(program, "vecadd")) == NULL) == i);
    ox_device_close(device);
  }
}
END_TEST

UNIT_MAIN(a_variant_serves_only_launches_that_fit_it,
          a_variant_still_checks_bounds_and_has_no_globals_of_its_own,
          a_gpu_gives_its_cubin_and_its_function,
          kernels_and_the_host_share_globals_and_survive_traps, running_out_of_memory_is_an_error,
          devices_are_chosen_by_name, memory_is_tracked, a_prepared_launch_repeats,
          kernels_describe_themselves)
