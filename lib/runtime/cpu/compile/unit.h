// Turning one kernel, with all that it reaches, into a module for the host. The steps, in order:
//
//   extract.c    copies what the kernel reaches, and gives each function a pointer to its thread
//   pointers.c   gives each call through a pointer the functions that it may reach
//   flatten.c    inlines into the kernel each function that may stop, and finds spin loops
//   rewrite.c    gives `llvm` ops the GPU's meaning; nvvm.c, scalars.c and checks.c do their parts
//   instructions.c  expands the PTX instructions that only compute
//   guards.c     keeps it from harming the host, with values.c, assume.c and frames.c
//   split.c      cuts the kernel at its stops
//   idle.c       skips threads that have nothing to do before their next stop
//   loops.c      writes the loops over threads
//   jit.c        compiles and links with LLVM
//
// All of it runs under ox_protect().
#ifndef OX_RUNTIME_CPU_COMPILE_UNIT_H
#define OX_RUNTIME_CPU_COMPILE_UNIT_H

#include "dialects/llvm/make.h"
#include "runtime/cpu/cpu.h"

/// The module's own symbols get this in front, so that none can be taken for the host's.
#define OX_OWN_PREFIX "k."
/// The same for the executor's functions.
#define OX_HOST_PREFIX "host."

/// The parameters of the kernel's function once it is "step": it runs one thread to its next stop.
enum { OX_STEP_THREAD, OX_STEP_ARGS, OX_STEP_ROWS, OX_STEP_AT, OX_STEP_PARAMS };

typedef struct OxStop {
  OxOp *branch; // to the code after the stop
  uint32_t site;
  bool skips; // idle threads, after it
} OxStop;

/// The edge to a branch's successor number `index`.
typedef struct OxBranch {
  OxOp *branch;
  size_t index;
} OxBranch;
typedef OX_VEC(OxBranch) OxBranches;

/// Something that cannot run. It is an error only if LLVM finds no way to remove it.
typedef struct OxRefusal {
  OxLoc loc;
  const char *message;
  const char *symbol; // the undefined function that stands for it
} OxRefusal;

typedef OX_VEC(OxOp *) OxOps;
typedef OX_VEC(OxBlock *) OxBlocks;

typedef struct OxPointers OxPointers;

typedef struct OxUnit {
  OxContext *ctx;
  OxArena *arena;
  OxBuilder *b;
  OxProgram *program;
  OxCpuKernel *kernel; // its parts live in the program's arena
  OxLlvmLayout *layout;
  OxOp *module, *step; // `step` is NULL when only a global is compiled
  OxSymbolTable *symbols;
  OxOps functions;  // with bodies, the kernel's first
  OxOps globals;    // outside shared memory
  OxMap *shared;    // for ox_shared_variable()
  OxMap *declared;  // the names of host functions that the module declares
  OxMap *invariant; // ops that give one thread the same value all through a launch
  OxMap *polls;     // reads in spin loops
  OxOp *function;   // being rewritten
  OxPointers *pointers;
  const OxHostFunction *own_functions; // for the host's code: all that it calls, by their own names
  OX_VEC(OxStop) stops;
  OX_VEC(OxRefusal) refusals;
  uint32_t mail_words;
  uint32_t most_threads[4]; // in x, y and z, and in a block
  size_t static_shared, guard_tests;
  bool check, fences;
  bool unguarded;   // to measure what the guards cost
  bool is_cautious; // it assumes nothing of its launches
  bool is_trial;    // it is compiled only to learn whether LLVM removes all that cannot run
  bool one_loop;    // a loop for each stop would repeat too much code
  OxType *i1, *i8, *i32, *i64, *f32, *f64, *ptr;
} OxUnit;

bool ox_cpu_extract(OxUnit *u, OxOp *root);
bool ox_cpu_flatten(OxUnit *u);
bool ox_cpu_rewrite(OxUnit *u);
void ox_cpu_guard(OxUnit *u);
bool ox_cpu_split(OxUnit *u);
void ox_cpu_skip_idle(OxUnit *u);
/// The edges that a depth-first search finds leading to a block that it is still in. Each cycle has
/// one. It numbers the blocks.
OxBranches ox_find_back_edges(OxUnit *u, OxOp *function);
/// Puts a new block on an edge, and gives its branch.
OxOp *ox_make_edge_block(OxUnit *u, OxBranch edge);
/// Appends LLVM IR that defines the kernel's OxCpuCode under `name`.
void ox_cpu_write_loops(const OxUnit *u, OxBuffer *out, const char *name);
/// 1 more than the index of the shared variable whose address the op gives, or 0.
size_t ox_shared_variable(const OxUnit *u, const OxOp *op);

static inline bool ox_is_read_only(const OxOp *global) {
  return ox_get(global, "constant") || ox_get_int(global, "addr_space") == OX_CONSTANT_SPACE;
}

/// Whether the op becomes a stop, or tests something that another thread is to change.
bool ox_cpu_stops(const OxOp *op);
bool ox_cpu_polls(const OxOp *op);
/// These replace an op, or report that they cannot.
bool ox_cpu_rewrite_nvvm(OxUnit *u, OxOp *op);
bool ox_cpu_rewrite_scalar(OxUnit *u, OxOp *op, const char *name);
bool ox_cpu_rewrite_reflect(OxUnit *u, OxOp *op);
bool ox_cpu_rewrite_atomic(OxUnit *u, OxOp *op);
/// Whether it is the name of an intrinsic of some other processor's.
bool ox_is_foreign_intrinsic(const char *name);
/// Replaces every `nvvm.compute`, of which the steps before it make more.
void ox_cpu_expand_instructions(OxUnit *u);
/// Makes ordinary atomics of scoped atomic intrinsics. True if the op is done with.
bool ox_cpu_raise_access(OxUnit *u, OxOp *op);
/// What to call an op of `u->function` if it cannot run; else NULL. It also notes fences.
const char *ox_cpu_screen(OxUnit *u, OxOp *op);
/// Replaces a short copy by a load and a store, which are quicker to check, and lists those.
bool ox_cpu_expand_copy(OxUnit *u, OxOp *op, OxOps *list);
/// Puts the checker's code among the ops of each function, which are listed.
void ox_cpu_add_checks(OxUnit *u, const OxOps *lists);
/// Reports that the op cannot run. Returns false.
bool ox_cpu_refuse(const OxOp *op, const char *what);
/// Replaces the op by an OxRefusal. Any unit but a trial just drops it, as it is linked only if its
/// trial passed. Returns true.
bool ox_cpu_refuse_if_reached(OxUnit *u, OxOp *op, const char *what);

/// Replaces a cast between a number and a pointer to a cluster's memory; leaves any other alone.
bool ox_cpu_rewrite_cluster_cast(OxUnit *u, OxOp *op);
/// Puts a check before each use of wgmma's results.
void ox_cpu_add_tickets(OxUnit *u);
/// Adds an empty function to the unit, and leaves the builder in it.
OxOp *ox_make_function(OxUnit *u, OxAttr *name, OxType *result, OxType *const *params,
                       size_t count);

// ---- pointers.c ----

/// How extract.c finds a symbol of the program, and gets its copy.
typedef struct OxSource {
  void *data;
  OxOp *(*look_up)(void *data, const OxAttr *name);
  OxOp *(*copy)(void *data, OxOp *symbol);
} OxSource;

/// Replaces the op that takes a function's address.
bool ox_cpu_make_token(OxUnit *u, const OxSource *source, OxOp *op, OxOp *function);
/// Has the functions copied that a call through a pointer may reach.
void ox_cpu_note_pointer_call(OxUnit *u, const OxSource *source, OxOp *call);
/// Leads those calls to their functions, once all is copied.
bool ox_cpu_dispatch(OxUnit *u);
/// After inlining, makes those fail that would need a stop outside the step function.
void ox_cpu_drop_guesses(OxUnit *u);

// ---- jit.c ----

/// Loads LLVM, once for each device, and gives the program its library.
bool ox_jit_open(OxProgram *program);
/// The host's triple and data layout.
const char *ox_jit_triple(const OxJit *jit);
const char *ox_jit_layout(const OxJit *jit);
unsigned ox_jit_major(const OxJit *jit);
/// Compiles LLVM IR, adds it to the program, and finds the addresses of `count` symbols.
bool ox_jit_add(const OxUnit *u, OxBuffer *text, const char *const *names, size_t count,
                uint64_t *addresses);

// ---- make.c: building ops at the builder's point ----

/// The function with a body that a call names, or NULL.
OxOp *ox_callee(const OxUnit *u, const OxOp *op);
/// An f32 or a vector of them with subnormals flushed to zero; any other value as it is.
OxValue *ox_make_flush(OxUnit *u, OxValue *value);
/// How far a pointer lies into shared memory, as an i64.
OxValue *ox_make_shared_offset(OxUnit *u, OxValue *pointer);
/// `base + index * scale + offset`; `index` may be NULL.
OxValue *ox_make_address(OxUnit *u, OxValue *base, OxValue *index, size_t scale, size_t offset);
/// A field of the OxCpuThread.
OxValue *ox_make_field(OxUnit *u, OxType *type, size_t offset);
#define OX_FIELD(u, type, name) ox_make_field(u, (u)->type, offsetof(OxCpuThread, name))
/// The address of the thread's item in a row that starts `start` bytes into each thread's share.
OxValue *ox_make_item(OxUnit *u, size_t start, size_t size);
/// Makes threads stop just before `op`, and leaves the builder there.
void ox_make_stop(OxUnit *u, OxOp *op, OxSite site);
/// Calls a function of the executor. A pure one may be merged and moved.
OxValue *ox_make_host(OxUnit *u, const char *name, bool pure, OxType *result, OxValue *const *args,
                      size_t count);
/// Calls one of services.c, with each argument's bits as an i64.
OxValue *ox_make_service(OxUnit *u, const char *name, uint32_t site, OxValue *const *args,
                         size_t count);
/// Adds a site at the builder's location, and returns its index.
uint32_t ox_add_site(OxUnit *u, OxSite site);

#endif
