// The one pipeline from a module to what a device runs. compile.c has the steps in their order.
#ifndef OX_DRIVER_DRIVER_H
#define OX_DRIVER_DRIVER_H

#include "backends/job.h"

// ---- For the runtime. All run under ox_protect(), and change the module in place. ----

/// Lowers the dialects that were registered after `mir`, which leaves each kernel's parameters as
/// its author declared them.
bool ox_lower_front(OxOp *module, const OxCompileOptions *options, bool for_cpu);
/// Lowers all dialects, which leaves `llvm` and `nvvm` ops.
bool ox_lower_fully(OxOp *module, const OxCompileOptions *options, bool for_cpu);
/// Lowers, links and legalises a module for the CPU executor: `llvm` and `nvvm` ops are left.
bool ox_prepare_for_cpu(OxOp *module, const OxCompileOptions *options);
/// Replaces PTX by a cubin for `options->arch`.
bool ox_assemble_ptx(OxBuffer *code, const OxCompileOptions *options);

// ---- lower.c ----

/// Lowers the dialects that were registered after `floor`. With NULL it lowers all, and reports an
/// op that is left over. `module` is `&job->module`, or points at one that the job owns.
bool ox_lower_module(OxJob *job, OxOp **module, const OxDialectDef *floor);

// ---- prepare.c ----

/// Replaces the job's module by a copy, unless it may be changed already.
void ox_own_module(OxJob *job);
/// Only LLVM IR may be for the host. The answer holds once the module has been looked through.
bool ox_is_for_gpu(const OxJob *job);
/// Leaves the module with only the ops that its reader takes, linked and legalised.
bool ox_prepare_module(OxJob *job);

// ---- inputs.c, merge.c and adapt.c ----

/// Fills `job->modules` and `job->binaries`.
bool ox_read_inputs(OxJob *job);
/// Moves what `other` holds into the job's module. Both have been lowered.
bool ox_merge_module(OxJob *job, OxOp *other);
/// Whether two functions differ only in how they spell aggregates.
bool ox_calls_can_adapt(OxLlvmLayout *layout, const OxOp *one, const OxOp *other);
/// Makes each call of a function in `callees`, a map from references to ops, suit its type.
void ox_adapt_calls(OxJob *job, const OxMap *callees);

#endif
