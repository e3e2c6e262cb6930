// The LLVM back end: parses the module's text, links, optimises and emits PTX, all in process.
#include "backends/llvm/api.h"

// The newest PTX version that LLVM knows. It would print a warning for a later one.
static unsigned newest_ptx(const OxLlvm *llvm) {
  return llvm->major == 21 ? 88 : llvm->major == 22 ? 90 : 93;
}

static bool make_machine(OxLlvmRun *run) {
  OxJob *job = run->job;
  LLVMTargetRef target;
  if (run->LLVMGetTargetFromTriple(OX_GPU_TRIPLE, &target, NULL))
    return ox_llvm_fail(run->llvm, "it lacks the NVPTX target");
  const char *features = ox_arena_format(job->arena, "+ptx%u", run->ptx_version);
  run->machine = run->LLVMCreateTargetMachine(target, OX_GPU_TRIPLE, ox_arch_name(job->arch),
                                              features, job->options.opt_level - OX_O0,
                                              OX_LLVMRelocDefault, OX_LLVMCodeModelDefault);
  run->LLVMSetTargetMachineAsmVerbosity(run->machine, false);
  LLVMTargetDataRef layout = run->LLVMCreateTargetDataLayout(run->machine);
  run->LLVMSetModuleDataLayout(run->module, layout);
  run->LLVMDisposeTargetData(layout);
  return true;
}

bool ox_llvm_run_passes(OxLlvmRun *run, const char *passes) {
  LLVMPassBuilderOptionsRef options = run->LLVMCreatePassBuilderOptions();
  // LLVM 21 compares packed bytes wrongly, and packs the accumulators of wgmma, which slows them.
  run->LLVMPassBuilderOptionsSetSLPVectorization(options, run->job->options.opt_level >= OX_O2 &&
                                                              run->llvm->major > 21);
  bool ok =
      ox_llvm_check(run->llvm, run->LLVMRunPasses(run->module, passes, run->machine, options));
  run->LLVMDisposePassBuilderOptions(options);
  return ok && !run->llvm->error[0];
}

static void hide_helpers(OxLlvmRun *run) {
  OX_EACH_FUNCTION(run, f, run->module) {
    if (run->LLVMIsDeclaration(f) || run->LLVMGetFunctionCallConv(f) == OX_LLVMPTXKernelCallConv)
      continue;
    run->LLVMSetComdat(f, NULL);
    run->LLVMSetLinkage(f, OX_LLVMInternalLinkage);
  }
}

// LLVM splits a private variable into one for each type that it is accessed as, and then misspells
// their initialisers; see globals.c in the legalise step. It leaves a visible variable whole.
static bool run_with_whole_globals(OxLlvmRun *run, const char *passes) {
  OX_VEC(const char *) names = {0};
  for (LLVMValueRef g = run->LLVMGetFirstGlobal(run->module); g; g = run->LLVMGetNextGlobal(g)) {
    unsigned linkage = run->LLVMGetLinkage(g);
    if ((linkage == OX_LLVMInternalLinkage || linkage == OX_LLVMPrivateLinkage) &&
        !run->LLVMIsGlobalConstant(g) && ox_avoids("initialisers")) {
      OX_PUSH(run->job->arena, names, ox_arena_format(run->job->arena, "%s", ox_llvm_name(run, g)));
      run->LLVMSetLinkage(g, OX_LLVMExternalLinkage);
    }
  }
  if (!ox_llvm_run_passes(run, passes))
    return false;
  for (size_t i = 0; i < names.count; i++)
    run->LLVMSetLinkage(run->LLVMGetNamedGlobal(run->module, names.items[i]),
                        OX_LLVMInternalLinkage);
  return !names.count || ox_llvm_run_passes(run, "globaldce");
}

// LLVM 21 carries a vector of f32 round a loop in pairs, each in a 64-bit register. Packing the
// accumulators of a wgmma reads them while it is in flight, so ptxas adds a wait. Pieces of 32 bits
// need no packing, and pairs of halves stay whole.
static bool split_accumulators(OxLlvmRun *run) {
  return run->llvm->major > 21 || run->job->options.opt_level == OX_O0 ||
         !strstr(run->job->ir.data, "wgmma.mma_async") ||
         ox_llvm_run_passes(run, "function(scalarizer<min-bits=32>)");
}

// LLVM 21 packs four small integers into a register, and then takes bits of it for known or unused
// that are not. So a module that has such vectors keeps no arithmetic on vectors.
static bool split_bytes(OxLlvmRun *run) {
  const char *at = run->llvm->major == 21 && ox_avoids("byte-vectors") ? run->job->ir.data : "";
  while ((at = strstr(at, " x i")) && !(at[4] > '1' && at[4] <= '8' && at[5] == '>'))
    at++;
  return !at || ox_llvm_run_passes(run, "function(scalarizer)");
}

// LLVM does not see the alignment of a shared variable through a generic pointer, and by itself
// finds the spaces of pointers only after it has stopped looking at alignments.
static bool align_shared(OxLlvmRun *run) {
  return run->job->options.opt_level < OX_O2 || !strstr(run->job->ir.data, "addrspace(3)") ||
         ox_llvm_run_passes(run, "function(infer-address-spaces,infer-alignment)");
}

static bool optimize(OxLlvmRun *run) {
  static const char *const pipelines[] = {[OX_O0] = "default<O0>,globaldce",
                                          [OX_O1] = "default<O1>",
                                          [OX_O2] = "default<O2>",
                                          [OX_O3] = "default<O3>"};
  // Approximate division takes no vectors.
  if (ox_job_has(run->job, OX_COMPILE_APPROX_DIV) &&
      !ox_llvm_run_passes(run, "function(scalarizer)"))
    return false;
  ox_llvm_apply_float_options(run);
  if (ox_job_has(run->job, OX_COMPILE_KERNELS_ONLY))
    hide_helpers(run);
  if (run->job->options.opt_level >= OX_O2 && ox_llvm_has_arrays(run)) {
    // This is the first half of the pipeline: it inlines and tidies loops, but unrolls none in
    // part.
    if (!run_with_whole_globals(run, "thinlto-pre-link<O2>"))
      return false;
    ox_llvm_hint_array_loops(run);
  }
  return run_with_whole_globals(run, pipelines[run->job->options.opt_level]) && align_shared(run) &&
         split_accumulators(run) && split_bytes(run) && ox_llvm_mend_late(run);
}

// LLVM 21 does not know `.blocksareclusters`, so the kernels that have it get it here.
static void put_ptx(OxLlvmRun *run, OxSpan ptx) {
  OxJob *job = run->job;
  const OxSymbolTable *symbols = run->llvm->major == 21 && job->ptx_version >= 90
                                     ? ox_symbol_table_create(job->arena, job->module)
                                     : NULL;
  OxPtxStatement s;
  for (OxSpan rest = ptx; symbols && ox_ptx_next(&rest, &s);) {
    OxSpan name = s.kind == OX_PTX_FUNCTION ? ox_ptx_declared_name(&s) : (OxSpan){""};
    if (!ox_op_attr(ox_symbol_lookup(symbols, ox_bytes_attr(job->ctx, name.data, name.size)),
                    "nvvm.blocksareclusters"))
      continue;
    ox_put_span(run->out, ox_span_between(ptx.data, ox_span_end(s.rest)));
    ox_put_text(run->out, "\n.blocksareclusters");
    ptx = ox_span_between(ox_span_end(s.rest), ox_span_end(ptx));
  }
  ox_put_span(run->out, ptx);
}

static bool emit(OxLlvmRun *run) {
  char *message = NULL;
  LLVMMemoryBufferRef *text = &run->llvm->emitted;
  run->reached_emitter = true;
  if (run->LLVMTargetMachineEmitToMemoryBuffer(run->machine, run->module, OX_LLVMAssemblyFile,
                                               &message, text))
    ox_llvm_fail(run->llvm, message);
  run->llvm->LLVMDisposeMessage(message);
  if (!run->llvm->error[0]) {
    run->out->size = 0;
    put_ptx(run, (OxSpan){run->LLVMGetBufferStart(*text), run->LLVMGetBufferSize(*text)});
  }
  return true;
}

static void print(OxLlvmRun *run) {
  OxJob *job = run->job;
  ox_put_text(&job->text, ox_llvm_hold(run->llvm, run->LLVMPrintModuleToString(run->module)));
  ox_end_stage(job, OX_STAGE_OPTIMIZED_LLVM_IR, "LLVM", &job->text);
}

static bool run_steps(void *data) {
  OxLlvmRun *run = data;
  OxJob *job = run->job;
  run->builder = run->LLVMCreateBuilderInContext(run->llvm->context);
  run->module = ox_llvm_parse(run->llvm, "<LLVM IR>", job->ir.data, job->ir.size);
  if (!run->module || !make_machine(run) || !ox_llvm_resolve(run) || !optimize(run))
    return false;
  if (!job->text.size && (!run->out || job->options.observer))
    print(run);
  return !run->out || emit(run);
}

// Compiles once, in an LLVM context of its own. A failure leaves the output as it was.
static bool attempt(OxLlvmRun *run, unsigned ptx_version) {
  if (!run->llvm->context && !ox_llvm_open(run->llvm, &run->job->tc))
    return false;
  run->ptx_version = ptx_version;
  run->reached_emitter = false;
  bool ok = ox_llvm_guard(run->llvm, run_steps, run);
  // A builder owns nothing of the context's, so it can go even after a fatal error.
  if (run->builder)
    run->LLVMDisposeBuilder(run->builder);
  if (run->machine && !run->llvm->wrecked)
    run->LLVMDisposeTargetMachine(run->machine);
  run->builder = NULL;
  run->machine = NULL;
  ox_llvm_close(run->llvm);
  return ok;
}

// Some plain LLVM instructions need a later PTX version, and LLVM tells only by failing. So bisect
// between the version that failed and the newest, if that one serves.
static bool find_version(OxLlvmRun *run, unsigned failed) {
  unsigned serves = newest_ptx(run->llvm);
  if (failed >= serves || !attempt(run, serves))
    return false;
  while (ox_next_ptx_version(failed) < serves) {
    unsigned middle = ox_next_ptx_version((failed + serves) / 2 - 1);
    if (middle <= failed || middle >= serves)
      middle = ox_next_ptx_version(failed);
    if (attempt(run, middle))
      serves = middle;
    else if (run->llvm->error[0])
      failed = middle;
    else
      return false;
  }
  return true;
}

// LLVM names the nodes that it cannot select by their addresses, which differ from run to run.
static const char *without_addresses(char *message) {
  char *end = message;
  for (const char *at = message; *at;) {
    size_t digits = ox_starts_with(at, " 0x") ? strspn(at + 3, "0123456789abcdef") : 0;
    if (digits >= 7 && digits <= 12)
      at += 3 + digits + (at[3 + digits] == ':');
    else
      *end++ = *at++;
  }
  *end = 0;
  return message;
}

static bool check_arch(const OxJob *job) {
  unsigned number = ox_arch_number(job->arch);
  if (job->llvm.major >= 22 || (number != 88 && number != 110))
    return true;
  return ox_error(job->ctx, OX_UNKNOWN_LOC,
                  "%s needs LLVM 22 or --backend=nvvm, and this is LLVM %u",
                  ox_arch_name(job->arch), job->llvm.major);
}

bool ox_llvm_start(OxJob *job) {
  job->target.reader = OX_FOR_EXPORT;
  if (job->options.format == OX_TO_LLVM_IR)
    return true;
  if (!ox_llvm_open(&job->llvm, &job->tc))
    return false;
  job->target.reader = OX_FOR_LLVM21 << (OX_MIN(job->llvm.major, 23U) - 21);
  return check_arch(job);
}

bool ox_llvm_compile(OxJob *job, OxFormat format, OxBuffer *out) {
  OxLlvmRun run = {.job = job, .llvm = &job->llvm, .out = format == OX_TO_PTX ? out : NULL};
  if (!ox_write_ir(job) ||
      !ox_load_symbols(&job->tc, OX_PART_LLVM, OX_LLVM_BACKEND_FUNCTIONS(OX_SYMBOL_NAME), &run) ||
      !ox_llvm_initialize(&job->llvm, "LLVMInitializeNVPTXTargetInfo\0LLVMInitializeNVPTXTarget\0"
                                      "LLVMInitializeNVPTXTargetMC\0"
                                      "LLVMInitializeNVPTXAsmPrinter\0"))
    return false;
  if (!ox_llvm_check_retired(&run))
    return false;
  ox_start_clock(job);
  unsigned version = OX_MIN(job->ptx_version, newest_ptx(&job->llvm));
  if (attempt(&run, version) || (run.reached_emitter && job->llvm.error[0] &&
                                 !job->options.ptx_version && find_version(&run, version)))
    return run.out || ox_buffer_append(out, job->text.data, job->text.size);
  if (!job->llvm.error[0])
    return false;
  const char *what =
      run.reached_emitter
          ? ox_arena_format(job->arena, "LLVM cannot compile this for %s", ox_arch_name(job->arch))
          : "LLVM refuses this";
  return ox_blame(job, what, without_addresses(job->llvm.error));
}
