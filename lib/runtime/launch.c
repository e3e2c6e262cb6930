// Launches: checked once against the kernel and the device, then run any number of times.
#include "runtime/internal.h"

#include <inttypes.h>

static OxContext *context_of(const OxKernel *kernel) { return kernel->program->device->ctx; }

static bool check_sizes(const OxKernel *kernel, const char *what, uint32_t *sizes,
                        const int64_t *limits) {
  for (int i = 0; i < 3; i++) {
    sizes[i] += i && !sizes[i];
    if (!sizes[i] || sizes[i] > limits[i])
      return ox_error(context_of(kernel), OX_UNKNOWN_LOC,
                      "the %s's size in %c must be from 1 to %" PRId64 ", but is %u", what,
                      "xyz"[i], limits[i], sizes[i]);
  }
  return true;
}

static bool check_required(const OxKernel *kernel, const char *what, const uint32_t *sizes,
                           const uint32_t *required) {
  if (!required[0] || memcmp(sizes, required, 3 * sizeof *sizes) == 0)
    return true;
  return ox_error(context_of(kernel), kernel->loc,
                  "kernel '%s' requires a %s of %u,%u,%u, but the launch has %u,%u,%u",
                  kernel->name, what, required[0], required[1], required[2], sizes[0], sizes[1],
                  sizes[2]);
}

static bool check_block(const OxKernel *kernel, OxLaunchOptions *shape) {
  const OxDevice *device = kernel->program->device;
  if (!check_sizes(kernel, "block", shape->block, device->properties + OX_DEVICE_MAX_BLOCK_X) ||
      !check_required(kernel, "block", shape->block, kernel->required_block))
    return false;
  int64_t most = kernel->properties[OX_KERNEL_MAX_THREADS];
  if (ox_volume(shape->block) > (uint64_t)most)
    return ox_error(device->ctx, kernel->loc,
                    "kernel '%s' runs at most %" PRId64
                    " threads in a block, but the launch has %" PRIu64,
                    kernel->name, most, ox_volume(shape->block));
  int64_t fixed = kernel->properties[OX_KERNEL_STATIC_SHARED];
  most = device->properties[OX_DEVICE_MAX_SHARED];
  if (fixed > most || shape->shared > (uint64_t)(most - fixed))
    return ox_error(device->ctx, kernel->loc,
                    "kernel '%s' would use %" PRId64 " static and %zu dynamic bytes of shared "
                    "memory, but the device has %" PRId64 " for a block",
                    kernel->name, fixed, shape->shared, most);
  return true;
}

static bool check_cluster(const OxKernel *kernel, OxLaunchOptions *shape) {
  const OxDevice *device = kernel->program->device;
  uint32_t *cluster = shape->cluster;
  if (!(cluster[0] | cluster[1] | cluster[2]))
    memcpy(cluster, kernel->required_cluster, sizeof shape->cluster);
  if (!(cluster[0] | cluster[1] | cluster[2]))
    return true;
  if (!device->properties[OX_DEVICE_HAS_CLUSTERS])
    return ox_error(device->ctx, kernel->loc, "%s cannot launch clusters", device->name);
  if (!check_sizes(kernel, "cluster", cluster, device->properties + OX_DEVICE_MAX_GRID_X) ||
      !check_required(kernel, "cluster", cluster, kernel->required_cluster))
    return false;
  for (int i = 0; i < 3 && !kernel->counts_clusters; i++)
    if (shape->grid[i] % cluster[i])
      return ox_error(device->ctx, OX_UNKNOWN_LOC,
                      "the grid's size in %c, %u, is not a multiple of the cluster's, %u", "xyz"[i],
                      shape -> grid[i], cluster[i]);
  return true;
}

static bool check_shape(const OxKernel *kernel, OxLaunchOptions *shape) {
  const OxDevice *device = kernel->program->device;
  if (shape->cooperative && !device->properties[OX_DEVICE_HAS_COOPERATIVE])
    return ox_error(device->ctx, OX_UNKNOWN_LOC, "%s has no cooperative launches", device->name);
  return check_sizes(kernel, "grid", shape->grid, device->properties + OX_DEVICE_MAX_GRID_X) &&
         check_block(kernel, shape) && check_cluster(kernel, shape);
}

bool ox_check_resident(const OxLaunch *launch, int64_t most) {
  return ox_volume(launch->shape.grid) <= (uint64_t)most ||
         ox_error(context_of(launch->kernel), launch->kernel->loc,
                  "a cooperative launch needs all its %" PRIu64 " blocks at once, but the device "
                  "holds %" PRId64 " of this size",
                  ox_volume(launch->shape.grid), most);
}

static bool show_signature(const OxKernel *kernel) {
  ox_reportf(context_of(kernel), OX_NOTE, kernel->loc, "the kernel is %s", kernel->signature);
  return false;
}

bool ox_launch_set_arg(OxLaunch *launch, size_t index, const void *data, size_t size) {
  const OxKernel *kernel = launch->general;
  if (index >= kernel->param_count) {
    ox_error(context_of(kernel), OX_UNKNOWN_LOC, "there is no parameter %zu", index);
    return show_signature(kernel);
  }
  if (!data || size != kernel->params[index].bytes) {
    ox_error(context_of(kernel), OX_UNKNOWN_LOC,
             "parameter %zu takes %zu bytes, but its argument has %zu", index,
             kernel->params[index].bytes, data ? size : 0);
    return show_signature(kernel);
  }
  memcpy(launch->args[index], data, size);
  return true;
}

static OxLaunch *allocate(OxKernel *kernel) {
  size_t start = sizeof(OxLaunch) + kernel->param_count * sizeof(void *);
  start = ox_align_up(start, OX_ARGUMENT_ALIGNMENT);
  size_t size = start;
  for (size_t i = 0; i < kernel->param_count; i++)
    size += ox_align_up(kernel->params[i].bytes, OX_ARGUMENT_ALIGNMENT);
  OxLaunch *launch = ox_alloc(context_of(kernel), size);
  if (!launch)
    return NULL;
  OxLaunch **first = &kernel->program->launches;
  *launch = (OxLaunch){kernel, kernel, .next = *first, .link = first};
  if (launch->next)
    launch->next->link = &launch->next;
  *first = launch;
  for (size_t i = 0; i < kernel->param_count; i++) {
    launch->args[i] = (char *)launch + start;
    start += ox_align_up(kernel->params[i].bytes, OX_ARGUMENT_ALIGNMENT);
  }
  return launch;
}

OxLaunch *ox_launch_create(OxKernel *kernel, const OxLaunchOptions *options, const OxArgument *args,
                           size_t count) {
  OxLaunchOptions shape;
  if (!kernel || !OX_READ_OPTIONS(context_of(kernel), OxLaunchOptions, &shape, options) ||
      !check_shape(kernel, &shape))
    return NULL;
  if (count != kernel->param_count) {
    ox_error(context_of(kernel), OX_UNKNOWN_LOC, "kernel '%s' takes %zu arguments, but got %zu",
             kernel->name, kernel->param_count, count);
    show_signature(kernel);
    return NULL;
  }
  OxLaunch *launch = allocate(kernel);
  if (!launch)
    return NULL;
  launch->shape = shape;
  size_t done = 0;
  while (done < count && ox_launch_set_arg(launch, done, args[done].data, args[done].size))
    done++;
  if (done == count && (!shape.specialise || ox_choose_variant(launch)) &&
      kernel->program->device->hooks->prepare_launch(launch))
    return launch;
  ox_launch_destroy(launch);
  return NULL;
}

bool ox_launch_run(OxLaunch *launch, OxStream *stream) {
  if (!launch)
    return false;
  const OxKernel *before = launch->kernel;
  const OxDeviceHooks *hooks = before->program->device->hooks;
  // An argument may have changed.
  if (launch->shape.specialise &&
      (!ox_choose_variant(launch) || (launch->kernel != before && !hooks->prepare_launch(launch))))
    return false;
  return hooks->run(launch, stream);
}

bool ox_launch_is_specialised(const OxLaunch *launch) { return launch->kernel != launch->general; }

void ox_launch_destroy(OxLaunch *launch) {
  if (!launch)
    return;
  *launch->link = launch->next;
  if (launch->next)
    launch->next->link = launch->link;
  ox_free(context_of(launch->general), launch);
}

bool ox_kernel_launch(OxKernel *kernel, const OxLaunchOptions *options, const OxArgument *args,
                      size_t count, OxStream *stream) {
  OxLaunch *launch = ox_launch_create(kernel, options, args, count);
  bool ok = ox_launch_run(launch, stream);
  ox_launch_destroy(launch);
  return ok;
}
