// What the runtime's two devices share. The common code checks every request, so a device's hooks
// see only valid ones.
#ifndef OX_RUNTIME_INTERNAL_H
#define OX_RUNTIME_INTERNAL_H

#include "runtime/runtime.h"
#include "support/cache.h"

enum { OX_DEVICE_PROPERTIES = OX_DEVICE_DRIVER_VERSION + 1 };
enum { OX_KERNEL_PROPERTIES = OX_KERNEL_LOCAL_MEMORY + 1 };

/// The kinds of memory come first, with the values of OxMemoryKind.
typedef enum OxResourceKind {
  OX_RESOURCE_DEVICE,
  OX_RESOURCE_PINNED,
  OX_RESOURCE_MANAGED,
  OX_RESOURCE_REGISTERED, ///< the host's own memory
  OX_RESOURCE_STREAM,
  OX_RESOURCE_EVENT
} OxResourceKind;

typedef struct OxResource {
  void *handle;
  size_t size; ///< 0 for streams and events
  OxResourceKind kind;
  void *memory; ///< on the CPU, the allocation that holds it
  bool read_only;
  /// For the CPU's checker: 0 unless it was filled with blanks, and where the program put some.
  uint64_t blanked, kept[2];
} OxResource;

typedef struct OxDeviceHooks {
  void (*close)(OxDevice *device);
  bool (*wait)(OxDevice *device, OxStream *stream);
  /// Sets `resource->handle`, unless the memory is registered.
  bool (*acquire)(OxDevice *device, OxResource *resource);
  void (*release)(OxDevice *device, const OxResource *resource);
  bool (*copy)(OxDevice *device, void *to, const void *from, size_t size, OxStream *stream);
  bool (*fill)(OxDevice *device, void *to, uint8_t byte, size_t size, OxStream *stream);
  bool (*record)(OxDevice *device, OxEvent *event, OxStream *stream);
  bool (*await)(OxDevice *device, OxEvent *event, OxStream *stream);
  bool (*elapsed)(OxDevice *device, OxEvent *start, OxEvent *end, double *seconds);
  /// These two run under ox_protect(). `load` may change the module, which is the program's own.
  bool (*load)(OxProgram *program);
  bool (*prepare_kernel)(OxKernel *kernel);
  /// Also called after a failed load.
  void (*unload)(OxProgram *program);
  void *(*global)(OxProgram *program, const char *name, size_t *size);
  int64_t (*occupancy)(OxKernel *kernel, uint32_t threads, size_t shared);
  bool (*prepare_launch)(OxLaunch *launch);
  bool (*run)(OxLaunch *launch, OxStream *stream);
  /// The options have all their strides and steps.
  bool (*encode_tensor_map)(OxDevice *device, const OxTensorMapOptions *options, void *map);
  /// May be NULL.
  bool (*cancel)(OxDevice *device);
} OxDeviceHooks;

struct OxDevice {
  OxContext *ctx;
  const OxDeviceHooks *hooks;
  void *state; ///< the hooks' own
  char name[128];
  int64_t properties[OX_DEVICE_PROPERTIES];
  OxResource *resources; ///< sorted by handle
  size_t resource_count, resource_capacity;
  OxProgram *programs;
  struct {
    void *stamps;
    size_t size;
    uint64_t next_stamp, other_launches;
  } checked; ///< what the CPU's checker keeps from launch to launch
};

typedef OX_VEC(OxParam) OxParams;
typedef struct OxVariant OxVariant;

struct OxKernel {
  OxProgram *program;
  const char *name;
  const char *signature;
  OxLoc loc;
  OxParam *params;
  size_t param_count;
  OxParams *fields; ///< for each parameter; NULL for an image
  int64_t properties[OX_KERNEL_PROPERTIES];
  uint32_t required_block[3], required_cluster[3]; ///< all 0 if any will do
  bool counts_clusters; ///< `blocksareclusters`: the grid's sizes are in clusters, not blocks
  bool ready;
  void *state;
  OxVariant *variants;
  size_t variant_count;
};

struct OxProgram {
  OxDevice *device;
  OxProgram *next;
  OxArena *arena;
  OxProgramOptions options; ///< `compile` points at the next field
  OxCompileOptions compile; ///< its links and its observer are valid only while loading
  OxProgram *general;       ///< the program that this one holds a variant for, or NULL
  OxOp *source;             ///< what variants are made from; NULL if there can be none
  OxOp *module;             ///< a copy of the caller's; NULL for an image
  OxSpan image;             ///< on a GPU, the PTX or cubin that the driver was given
  OX_VEC(OxKernel) kernels;
  OxLaunch *launches;
  void *state;
};

/// Each argument starts at a multiple of this in a launch's block of bytes.
enum { OX_ARGUMENT_ALIGNMENT = 16 };

struct OxLaunch {
  OxKernel *general, *kernel; ///< the one that was asked for, and it or the variant that runs
  OxLaunch *next, **link;
  OxLaunchOptions shape; ///< with no size of 0, but in `cluster` if there is none
  void *args[];          ///< each parameter's bytes, which follow this array
};

static inline void *ox_address(uint64_t address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t ox_volume(const uint32_t *sizes) {
  return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

/// Checks that a cooperative launch has at most `most` blocks.
bool ox_check_resident(const OxLaunch *launch, int64_t most);

/// The resource that starts at or nearest below `address`, or NULL.
const OxResource *ox_resource_below(const OxDevice *device, const void *address);

/// Sets `launch->kernel` to the variant for its shape and arguments, and compiles that if need be.
bool ox_choose_variant(OxLaunch *launch);
/// Loads a specialised module, and takes it over. The result is its kernel, ready to launch.
OxKernel *ox_load_variant(const OxKernel *general, OxOp *module);

bool ox_gpu_open(OxDevice *device, int ordinal);
bool ox_gpu_load_image(OxProgram *program, const char *name, const void *bytes, size_t size);
bool ox_cpu_open(OxDevice *device);

/// Adds the kernels of `program->module`, with their parameters and launch bounds.
bool ox_read_module_kernels(OxProgram *program);
/// Adds the kernels that PTX text declares. If they have been added from its import, it only gives
/// them the parameters that the text states, so that they take the same arguments on any device.
void ox_read_ptx_kernels(OxProgram *program, OxSpan text);
/// Adds a kernel with no parameters yet. The pointer lasts until the next is added.
OxKernel *ox_add_kernel(OxProgram *program, const char *name, size_t size);

#endif
