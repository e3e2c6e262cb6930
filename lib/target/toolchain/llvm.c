// Working with libLLVM. LLVM has one fatal-error handler and one registry of targets for the whole
// process, which is why this file has the two variables below.
#include "target/toolchain/llvm.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

enum { SEVERITY_ERROR = 0, VERIFIER_RETURNS_STATUS = 2 };

typedef struct Guard {
  OxLlvm *llvm;
  bool (*body)(void *data);
  void *data;
  void *stack_end;
  jmp_buf landing;
} Guard;

static _Thread_local Guard *current_guard;
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

bool ox_llvm_fail(OxLlvm *llvm, const char *message) {
  if (!llvm->error[0])
    snprintf(llvm->error, sizeof llvm->error, "%s", *message ? message : "unknown error");
  return false;
}

bool ox_llvm_check(OxLlvm *llvm, LLVMErrorRef error) {
  if (!error)
    return true;
  char *message = llvm->LLVMGetErrorMessage(error);
  ox_llvm_fail(llvm, message);
  llvm->LLVMDisposeErrorMessage(message);
  return false;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>

// What the abandoned frames own is lost on purpose. A copy of them tells the leak checker so.
__attribute__((no_sanitize_address)) static void excuse_leaks(const Guard *guard) {
  void *const volatile *frames = __builtin_frame_address(0);
  size_t count = ((uintptr_t)guard->stack_end - (uintptr_t)frames) / sizeof *frames;
  void **copy = calloc(count + 1, sizeof *copy);
  for (size_t i = 0; i < count; i++)
    copy[i] = frames[i];
  copy[count] = guard->llvm->context;
  __lsan_ignore_object(copy);
}
#else
static void excuse_leaks(const Guard *guard) {}
#endif

// LLVM ends the process if this returns. Outside a guard the error belongs to another user of
// LLVM in this process, who gets what LLVM would have done without a handler.
static void on_fatal_error(const char *message) {
  Guard *guard = current_guard;
  if (!guard) {
    fprintf(stderr, "LLVM ERROR: %s\n", message);
    return;
  }
  ox_llvm_fail(guard->llvm, message);
  guard->llvm->wrecked = true;
  excuse_leaks(guard);
  longjmp(guard->landing, 1);
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *data) {
  OxLlvm *llvm = data;
  if (llvm->LLVMGetDiagInfoSeverity(info) != SEVERITY_ERROR)
    return;
  char *message = llvm->LLVMGetDiagInfoDescription(info);
  ox_llvm_fail(llvm, message);
  llvm->LLVMDisposeMessage(message);
}

bool ox_llvm_open(OxLlvm *llvm, OxToolchain *tc) {
  *llvm = (OxLlvm){.tc = tc};
  if (!ox_load_symbols(tc, OX_PART_LLVM, OX_LLVM_CORE_FUNCTIONS(OX_SYMBOL_NAME), llvm))
    return false;
  unsigned minor, patch;
  llvm->LLVMGetVersion(&llvm->major, &minor, &patch);
  llvm->LLVMInstallFatalErrorHandler(on_fatal_error);
  llvm->context = llvm->LLVMContextCreate();
  llvm->LLVMContextSetDiagnosticHandler(llvm->context, on_diagnostic, llvm);
  return true;
}

const char *ox_llvm_hold(OxLlvm *llvm, char *message) {
  if (llvm->message)
    llvm->LLVMDisposeMessage(llvm->message);
  return llvm->message = message;
}

void ox_llvm_close(OxLlvm *llvm) {
  ox_llvm_hold(llvm, NULL);
  if (llvm->emitted)
    llvm->LLVMDisposeMemoryBuffer(llvm->emitted);
  llvm->emitted = NULL;
  if (llvm->context && !llvm->wrecked)
    llvm->LLVMContextDispose(llvm->context);
  llvm->context = NULL;
}

static bool run_guarded(void *data) {
  Guard *guard = data;
  if (setjmp(guard->landing))
    return false;
  guard->stack_end = __builtin_frame_address(0);
  current_guard = guard;
  return guard->body(guard->data);
}

bool ox_llvm_guard(OxLlvm *llvm, bool (*body)(void *data), void *data) {
  Guard guard = {llvm, body, data};
  bool ok = ox_protect(llvm->tc->ctx, run_guarded, &guard);
  current_guard = NULL;
  return ok && !llvm->error[0];
}

bool ox_llvm_initialize(OxLlvm *llvm, const char *names) {
  size_t count = 0;
  for (const char *name = names; *name; name += strlen(name) + 1)
    count++;
  void (**functions)(void) = ox_arena_alloc(llvm->tc->arena, count, sizeof *functions);
  if (!ox_load_symbols(llvm->tc, OX_PART_LLVM, names, (void *)functions))
    return false;
  pthread_mutex_lock(&registry_lock);
  for (size_t i = 0; i < count; i++)
    functions[i]();
  pthread_mutex_unlock(&registry_lock);
  return true;
}

static LLVMModuleRef parse(OxLlvm *llvm, LLVMContextRef context, const char *name,
                           const char *bytes, size_t size) {
  LLVMMemoryBufferRef buffer = llvm->LLVMCreateMemoryBufferWithMemoryRange(bytes, size, name, true);
  LLVMModuleRef module = NULL;
  char *message = NULL;
  bool failed = llvm->LLVMParseIRInContext(context, buffer, &module, &message) ||
                llvm->LLVMVerifyModule(module, VERIFIER_RETURNS_STATUS, &message);
  if (failed)
    ox_llvm_fail(llvm, message);
  llvm->LLVMDisposeMessage(message);
  return failed ? NULL : module;
}

// Given debug info, LLVM's parser runs the verifier itself, which prints what it finds. So first
// check a copy whose module flag is misspelt: the parser then drops the debug info instead.
static bool check_quietly(OxLlvm *llvm, const char *name, const char *bytes, size_t size) {
  static const char flag[] = "!\"Debug Info Version\"";
  const char *found = memmem(bytes, size, flag, sizeof flag - 1);
  if (!found)
    return true;
  char *copy = memcpy(ox_alloc(llvm->tc->ctx, size + 1), bytes, size + 1);
  copy[found - bytes + 2] = 'd';
  LLVMContextRef context = llvm->LLVMContextCreate();
  llvm->LLVMContextSetDiagnosticHandler(context, on_diagnostic, llvm);
  bool ok = parse(llvm, context, name, copy, size);
  llvm->LLVMContextDispose(context);
  ox_free(llvm->tc->ctx, copy);
  return ok;
}

LLVMModuleRef ox_llvm_parse(OxLlvm *llvm, const char *name, const char *bytes, size_t size) {
  return check_quietly(llvm, name, bytes, size) ? parse(llvm, llvm->context, name, bytes, size)
                                                : NULL;
}
