// Running kernels: one API for NVIDIA GPUs, through the CUDA driver, and for the CPU executor.
//
//   OxDevice *device = ox_device_open(ctx, "auto");
//   OxProgram *program = ox_program_load(device, module, NULL);
//   OxKernel *kernel = ox_program_kernel(program, "vecadd");
//   OxLaunchOptions shape = {.size = sizeof shape, .grid = {4}, .block = {256}};
//   ox_kernel_launch(kernel, &shape, args, count, NULL);
//   ox_device_wait(device, NULL);
//
// A device belongs to a context, reports its errors there, and is used by one thread at a time.
// Closing it frees all that was made on it. Close it before the context is destroyed.
#ifndef OX_RUNTIME_RUNTIME_H
#define OX_RUNTIME_RUNTIME_H

#include "../ir/operation.h"
#include "../target/compile.h"

OX_BEGIN_DECLS

typedef struct OxDevice OxDevice;
typedef struct OxProgram OxProgram;
typedef struct OxKernel OxKernel;
typedef struct OxLaunch OxLaunch;
/// A queue of work; NULL is the default one. On a GPU it is a CUstream, so another library's stream
/// may be cast to it. On the CPU all work is done before the call that asks for it returns.
typedef struct OxStream OxStream;
/// A point in a stream. On a GPU it is a CUevent.
typedef struct OxEvent OxEvent;

// ---- Devices ----

/// The number of usable GPUs; 0, without a diagnostic, if there is no driver.
OX_API size_t ox_gpu_count(OxContext *ctx);
/// Opens "cpu", "gpu", "gpu:N", or "auto": the first GPU if there is one, else the CPU. A GPU is
/// used through its primary context, which the CUDA runtime, PyTorch and CuPy share, and which
/// each call makes current on the calling thread. The caller closes the device.
OX_API OxDevice *ox_device_open(OxContext *ctx, const char *OX_OR_NULL name);
/// Frees the device with its programs, launches, memory, streams and events. NULL is allowed.
OX_API void ox_device_close(OxDevice *device);
/// The device's model, such as "NVIDIA H100 80GB HBM3". The device owns the string.
OX_API const char *ox_device_name(const OxDevice *device);

typedef enum OxDeviceProperty {
  OX_DEVICE_IS_GPU,
  OX_DEVICE_CAPABILITY, ///< 90 for compute capability 9.0; 0 on the CPU
  OX_DEVICE_PROCESSORS, ///< multiprocessors, or the context's threads when the CPU was opened
  OX_DEVICE_MEMORY,     ///< bytes
  OX_DEVICE_WARP_SIZE,
  OX_DEVICE_MAX_THREADS, ///< in a block
  OX_DEVICE_MAX_BLOCK_X,
  OX_DEVICE_MAX_BLOCK_Y,
  OX_DEVICE_MAX_BLOCK_Z,
  OX_DEVICE_MAX_GRID_X,
  OX_DEVICE_MAX_GRID_Y,
  OX_DEVICE_MAX_GRID_Z,
  OX_DEVICE_MAX_SHARED, ///< bytes in a block, static and dynamic together
  OX_DEVICE_HAS_COOPERATIVE,
  OX_DEVICE_HAS_CLUSTERS,
  OX_DEVICE_HAS_TENSOR_MAPS,
  OX_DEVICE_DRIVER_VERSION, ///< 13000 for CUDA 13.0; 0 on the CPU
} OxDeviceProperty;

/// One property, or -1 for an unknown one.
OX_API int64_t ox_device_property(const OxDevice *device, OxDeviceProperty property);
/// Waits for the work in `stream`. A kernel that failed on a GPU is reported here.
OX_API bool ox_device_wait(OxDevice *device, OxStream *stream);
/// Makes the launch that is running on the CPU fail soon, as Ctrl-C does. Any thread or signal
/// handler may call it. False, without a diagnostic, if none is running; so always on a GPU.
OX_API bool ox_device_cancel(OxDevice *device);

// ---- Memory ----

/// On the CPU all three are ordinary memory.
typedef enum OxMemoryKind {
  OX_MEMORY_DEVICE,
  OX_MEMORY_PINNED,  ///< page-locked host memory, which kernels can reach too
  OX_MEMORY_MANAGED, ///< moves between host and device on demand
} OxMemoryKind;

/// Allocates uninitialised memory, aligned to 256 bytes. The size may be 0.
OX_API void *ox_device_alloc(OxDevice *device, size_t size, OxMemoryKind kind);
/// Frees memory from ox_device_alloc(). NULL is allowed; any other pointer is an error.
OX_API bool ox_device_free(OxDevice *device, void *memory);
/// Lets kernels reach `size` bytes of the host's own memory, such as a NumPy array, as if they came
/// from ox_device_alloc(). They must not overlap other memory of the device, and must stay valid
/// until they are unregistered or the device is closed. A GPU locks their pages.
OX_API bool ox_device_register(OxDevice *device, void *OX_NOT_NULL memory, size_t size);
/// Undoes ox_device_register(). NULL is allowed; any other pointer is an error.
OX_API bool ox_device_unregister(OxDevice *device, void *memory);
/// Copies between any two of host and device memory, after the work in `stream`. With a NULL stream
/// it waits for the copy; with any other, both sides must stay valid until ox_device_wait().
OX_API bool ox_device_copy(OxDevice *device, void *to, const void *from, size_t size,
                           OxStream *stream);
/// Sets `size` bytes of device memory, after the work in `stream`. With a NULL stream it waits.
OX_API bool ox_device_fill(OxDevice *device, void *to, uint8_t byte, size_t size, OxStream *stream);

// ---- Streams and events ----

/// Makes a stream that does not wait for the default one. The device owns it.
OX_API OxStream *ox_stream_create(OxDevice *device);
/// Frees a stream from ox_stream_create() early. NULL is allowed.
OX_API bool ox_stream_destroy(OxDevice *device, OxStream *stream);
/// Makes later work in `stream` wait for a recorded event.
OX_API bool ox_stream_wait_event(OxDevice *device, OxStream *stream, OxEvent *event);
/// Whether a CUDA graph is capturing the stream. The graph then needs each program that is launched
/// there for as long as it lives, and the stream must not be waited for. False on the CPU.
OX_API bool ox_stream_is_capturing(OxDevice *device, OxStream *stream);
/// Makes an event. The device owns it.
OX_API OxEvent *ox_event_create(OxDevice *device);
/// Frees an event early. NULL is allowed.
OX_API bool ox_event_destroy(OxDevice *device, OxEvent *event);
/// Places the event after the work now in `stream`.
OX_API bool ox_event_record(OxDevice *device, OxEvent *event, OxStream *stream);
/// Waits for `end` and gives the seconds between two recorded events.
OX_API bool ox_event_elapsed(OxDevice *device, OxEvent *start, OxEvent *end, double *seconds);

// ---- Programs ----

/// Receives what a kernel prints on the CPU: one printf a call, on the launching thread.
typedef void (*OxOutputHandler)(void *data, const char *text, size_t size);

/// A zeroed field means the default.
typedef struct OxProgramOptions {
  size_t size; ///< sizeof(OxProgramOptions)
  /// How to compile. The output is the runtime's to choose, and the architecture is by default the
  /// device's.
  const OxCompileOptions *compile;
  /// The folder that keeps compiled code between runs; it is made if need be. NULL: no cache.
  const char *cache;
  /// CPU only: launches report bad accesses, races and misused barriers, and then fail. Global
  /// memory must then come from ox_device_alloc() or be registered.
  bool check;
  OxOutputHandler output; ///< NULL drops what kernels print on the CPU
  void *output_data;
  /// With `check`: a kernel may still reach the host memory that it could reach without. Those
  /// accesses are not checked for races.
  bool host_memory;
} OxProgramOptions;

/// Compiles a verified module for the device. The module is not changed and not kept. On the CPU a
/// kernel is compiled when it is first asked for. `options` may be NULL. The device owns the
/// result.
OX_API OxProgram *ox_program_load(OxDevice *device, OxOp *module, const OxProgramOptions *options);
/// Loads PTX on either device, or a cubin on a GPU. `name` is for messages; the bytes are not kept.
OX_API OxProgram *ox_program_load_image(OxDevice *device, const char *OX_OR_NULL name,
                                        const void *bytes, size_t size);
/// The same with options, which may be NULL: to check PTX on the CPU, to see what it prints, or to
/// link it with other inputs.
OX_API OxProgram *ox_program_load_image_with(OxDevice *device, const char *OX_OR_NULL name,
                                             const void *bytes, size_t size,
                                             const OxProgramOptions *options);
/// Frees a program early, with its kernels and their launches. NULL is allowed.
OX_API void ox_program_destroy(OxProgram *program);
/// The name of the program's kernel number `index`, or NULL past the last. The program owns it.
OX_API const char *ox_program_kernel_name(const OxProgram *program, size_t index);
/// The kernel of this name, ready to launch. The program owns it.
OX_API OxKernel *ox_program_kernel(OxProgram *program, const char *name);
/// The device address of a global variable and, if `size` is not NULL, its bytes.
OX_API void *ox_program_global(OxProgram *program, const char *name, size_t *OX_OR_NULL size);
/// Appends the cubin that a GPU runs for the program. It needs only the driver.
OX_API bool ox_program_cubin(OxProgram *program, OxBuffer *out);

/// Runs the function `entry` of a verified module on the host. It has no parameters, and may launch
/// the kernels of the module's `gpu.module` and `gpu.launch` ops on the device. What it prints goes
/// to the options' `output`, and so does its result. It needs LLVM. `options` may be NULL.
OX_API bool ox_run_host(OxDevice *device, OxOp *module, const char *entry,
                        const OxProgramOptions *options);

// ---- Kernels ----

typedef enum OxParamKind {
  OX_PARAM_BYTES, ///< only the size is known, as in a cubin
  OX_PARAM_INTEGER,
  OX_PARAM_FLOAT,
  OX_PARAM_POINTER,
  OX_PARAM_LENGTH,    ///< the 64-bit element count of the slice whose pointer comes before
  OX_PARAM_AGGREGATE, ///< a struct, array or vector, by value
  /// 64 more bits of the memref whose pointer comes before: the same pointer again, the offset,
  /// each size and then each stride
  OX_PARAM_MEMREF
} OxParamKind;

/// One parameter as the machine passes it: a slice is two, and a zero-sized value none.
typedef struct OxParam {
  OxParamKind kind;
  size_t bytes;
  OxType *type;    ///< as the module declares it; NULL in PTX and cubins
  OxType *element; ///< what a pointer or slice points to, if the module says
  size_t offset;   ///< of a field in its parameter
} OxParam;

/// The parameter number `index`, or NULL past the last. The program owns it.
OX_API const OxParam *ox_kernel_param(const OxKernel *kernel, size_t index);
/// The scalar or pointer number `index` inside an aggregate parameter, in declared order, or NULL
/// past the last. A union or an enum is one field of kind OX_PARAM_BYTES. The program owns it.
OX_API const OxParam *ox_kernel_param_field(const OxKernel *kernel, size_t param, size_t index);
/// The name and parameter types, for messages. The program owns the string.
OX_API const char *ox_kernel_signature(const OxKernel *kernel);
/// The kernel's CUfunction, for launching it with the driver's own API; NULL on the CPU.
OX_API void *ox_kernel_handle(const OxKernel *kernel);

typedef enum OxKernelProperty {
  OX_KERNEL_MAX_THREADS,   ///< in a block, given its launch bounds and registers
  OX_KERNEL_STATIC_SHARED, ///< bytes
  OX_KERNEL_REGISTERS,     ///< for each thread; 0 on the CPU
  OX_KERNEL_LOCAL_MEMORY,  ///< bytes for each thread; 0 on the CPU
} OxKernelProperty;

/// One property, or -1 for an unknown one.
OX_API int64_t ox_kernel_property(const OxKernel *kernel, OxKernelProperty property);
/// How many blocks of `threads` with `shared` dynamic bytes one processor runs at once: 0 if such a
/// block does not fit, -1 on failure.
OX_API int64_t ox_kernel_occupancy(OxKernel *kernel, uint32_t threads, size_t shared);

// ---- Launches ----

/// The shape of a launch. A size of 0 in y or z means 1.
typedef struct OxLaunchOptions {
  size_t size; ///< sizeof(OxLaunchOptions)
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t cluster[3]; ///< blocks in a cluster; all 0 for the kernel's own, or none
  bool cooperative;    ///< all blocks run at once, so that they may wait for each other
  size_t shared;       ///< dynamic shared memory in bytes
  /// Runs a variant of the kernel that is compiled for this shape, these integers and lengths, and
  /// the pointers' alignment. A kernel keeps up to 8 variants; where none serves, it runs itself.
  bool specialise;
} OxLaunchOptions;

/// The bytes of one parameter. For a pointer, `data` points at the pointer.
typedef struct OxArgument {
  const void *data;
  size_t size;
} OxArgument;

/// Checks the shape and the arguments, one for each OxParam, and copies them for any number of
/// runs. The kernel's program owns the result.
OX_API OxLaunch *ox_launch_create(OxKernel *kernel, const OxLaunchOptions *options,
                                  const OxArgument *args, size_t count);
/// Changes one argument for the runs to come.
OX_API bool ox_launch_set_arg(OxLaunch *launch, size_t index, const void *data, size_t size);
/// Queues the launch. On the CPU it returns when the kernel has ended, with false after a trap, a
/// failed assertion, a wild access, a stack overflow, a deadlock, ox_device_cancel() or a finding
/// of `check`.
OX_API bool ox_launch_run(OxLaunch *launch, OxStream *stream);
/// Whether a variant was chosen when the launch was created or last run.
OX_API bool ox_launch_is_specialised(const OxLaunch *launch);
/// Frees a launch early. NULL is allowed.
OX_API void ox_launch_destroy(OxLaunch *launch);
/// Creates a launch, runs it and destroys it.
OX_API bool ox_kernel_launch(OxKernel *kernel, const OxLaunchOptions *options,
                             const OxArgument *args, size_t count, OxStream *stream);

// ---- TMA descriptors ----

enum { OX_TENSOR_MAP_SIZE = 128, OX_TENSOR_MAP_MAX_RANK = 5 };

/// A view of a tensor in global memory. Dimension 0 is the innermost, as in PTX.
typedef struct OxTensorMapOptions {
  size_t size;     ///< sizeof(OxTensorMapOptions)
  void *data;      ///< the tensor's device address
  OxType *element; ///< an integer of 8 to 64 bits, an 8-bit float, f16, bf16, tf32, f32 or f64
  size_t rank;
  uint64_t sizes[OX_TENSOR_MAP_MAX_RANK];
  uint64_t strides[OX_TENSOR_MAP_MAX_RANK]; ///< bytes; 0 is dense, and the first must be
  uint32_t box[OX_TENSOR_MAP_MAX_RANK];     ///< the elements that one copy moves
  uint32_t steps[OX_TENSOR_MAP_MAX_RANK];   ///< take each nth element; 0 means 1
  uint32_t swizzle;                         ///< 0, 32, 64 or 128 bytes
  uint32_t l2_promotion;                    ///< 0, 64, 128 or 256 bytes
  bool fill_nan;                            ///< elements out of bounds read as NaN, not 0
  /// If not 0, the map is for im2col copies, which move `box[0]` channels of this many pixels. The
  /// tensor is then a batch of images, with the channels innermost.
  size_t pixels;
  /// For im2col: what is added to the first and to the last pixel along dimension 1, 2 and 3.
  int32_t lower_corner[3], upper_corner[3];
} OxTensorMapOptions;

/// Writes a CUtensorMap, OX_TENSOR_MAP_SIZE bytes, to host memory at `map`.
OX_API bool ox_tensor_map_encode(OxDevice *device, const OxTensorMapOptions *options,
                                 void *OX_NOT_NULL map);

OX_END_DECLS
#endif
