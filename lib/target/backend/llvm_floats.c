// The float options, for LLVM. Its own switches for them are global to the process, so they are
// written into the instructions instead, libdevice's included.
#include "target/backend/llvm_api.h"

static void replace(OxLlvmRun *run, LLVMValueRef instruction, LLVMValueRef value) {
  run->LLVMReplaceAllUsesWith(instruction, value);
  run->LLVMInstructionEraseFromParent(instruction);
}

static LLVMBuilderRef builder_before(OxLlvmRun *run, LLVMValueRef instruction) {
  if (!run->builder)
    run->builder = run->LLVMCreateBuilderInContext(run->llvm->context);
  run->LLVMPositionBuilderBefore(run->builder, instruction);
  return run->builder;
}

// Replaces an f32 instruction by an intrinsic of its first `count` operands.
static void approximate(OxLlvmRun *run, LLVMValueRef instruction, const char *name,
                        unsigned count) {
  LLVMTypeRef f32 = run->LLVMFloatTypeInContext(run->llvm->context), inputs[] = {f32, f32};
  if (run->LLVMTypeOf(instruction) != f32)
    return;
  LLVMTypeRef type = run->LLVMFunctionType(f32, inputs, count, false);
  LLVMValueRef callee = run->LLVMGetNamedFunction(run->module, name);
  if (!callee)
    callee = run->LLVMAddFunction(run->module, name, type);
  LLVMValueRef operands[] = {run->LLVMGetOperand(instruction, 0),
                             run->LLVMGetOperand(instruction, count - 1)};
  replace(run, instruction,
          run->LLVMBuildCall2(builder_before(run, instruction), type, callee, operands, count, ""));
}

static void split_fmuladd(OxLlvmRun *run, LLVMValueRef call) {
  LLVMBuilderRef b = builder_before(run, call);
  LLVMValueRef product =
      run->LLVMBuildFMul(b, run->LLVMGetOperand(call, 0), run->LLVMGetOperand(call, 1), "");
  replace(run, call, run->LLVMBuildFAdd(b, product, run->LLVMGetOperand(call, 2), ""));
}

// The constant string that a call's one argument points to, or NULL.
static const char *question_of(OxLlvmRun *run, LLVMValueRef call, size_t *size) {
  if (run->LLVMGetNumArgOperands(call) != 1 ||
      run->LLVMTypeOf(call) != run->LLVMInt32TypeInContext(run->llvm->context))
    return NULL;
  LLVMValueRef value = run->LLVMGetOperand(call, 0);
  if (run->LLVMIsAConstantExpr(value) || run->LLVMIsAAddrSpaceCastInst(value))
    value = run->LLVMGetOperand(value, 0);
  value = run->LLVMIsAGlobalVariable(value) ? run->LLVMGetInitializer(value) : NULL;
  return value && run->LLVMIsAConstantDataArray(value) ? run->LLVMGetAsString(value, size) : NULL;
}

// libdevice asks for the options by name. LLVM would answer 0 to most of its questions.
static void answer_reflect(OxLlvmRun *run, LLVMValueRef call) {
  const OxJob *job = run->job;
  const struct {
    const char *question;
    unsigned answer;
  } answers[] = {{"__CUDA_FTZ", ox_job_has(job, OX_COMPILE_FTZ)},
                 {"__CUDA_PREC_SQRT", !ox_job_has(job, OX_COMPILE_APPROX_SQRT)},
                 {"__CUDA_PREC_DIV", !ox_job_has(job, OX_COMPILE_APPROX_DIV)},
                 {"__CUDA_ARCH", ox_arch_number(job->arch) * 10}};
  size_t size;
  const char *question = question_of(run, call, &size);
  for (size_t i = 0; question && i < OX_COUNT(answers); i++)
    if (size == strlen(answers[i].question) + 1 && !memcmp(question, answers[i].question, size)) {
      replace(run, call, run->LLVMConstInt(run->LLVMTypeOf(call), answers[i].answer, false));
      return;
    }
}

static void visit_call(OxLlvmRun *run, LLVMValueRef call) {
  const OxJob *job = run->job;
  const char *name = ox_llvm_name(run, run->LLVMGetCalledValue(call));
  if (strcmp(name, "__nvvm_reflect") == 0 || strcmp(name, "llvm.nvvm.reflect") == 0)
    answer_reflect(run, call);
  else if (ox_job_has(job, OX_COMPILE_NO_FMAD) && ox_starts_with(name, "llvm.fmuladd."))
    split_fmuladd(run, call);
  else if (ox_job_has(job, OX_COMPILE_APPROX_SQRT) &&
           (strcmp(name, "llvm.sqrt.f32") == 0 || strcmp(name, "llvm.nvvm.sqrt.f") == 0))
    approximate(run, call,
                ox_job_has(job, OX_COMPILE_FTZ) ? "llvm.nvvm.sqrt.approx.ftz.f"
                                                : "llvm.nvvm.sqrt.approx.f",
                1);
}

static void visit(OxLlvmRun *run, LLVMValueRef instruction) {
  const OxJob *job = run->job;
  unsigned opcode = run->LLVMGetInstructionOpcode(instruction);
  if (opcode == OX_LLVMFAdd || opcode == OX_LLVMFSub || opcode == OX_LLVMFMul) {
    unsigned flags = run->LLVMGetFastMathFlags(instruction) | OX_LLVMFastMathAllowContract;
    if (ox_job_has(job, OX_COMPILE_NO_FMAD))
      flags ^= OX_LLVMFastMathAllowContract;
    run->LLVMSetFastMathFlags(instruction, flags);
  } else if (opcode == OX_LLVMFDiv && ox_job_has(job, OX_COMPILE_APPROX_DIV)) {
    approximate(run, instruction,
                ox_job_has(job, OX_COMPILE_FTZ) ? "llvm.nvvm.div.full.ftz" : "llvm.nvvm.div.full",
                2);
  } else if (opcode == OX_LLVMCall) {
    visit_call(run, instruction);
  }
}

void ox_llvm_apply_float_options(OxLlvmRun *run) {
  static const char unsafe[] = "unsafe-fp-math";
  OX_EACH_FUNCTION(run, f, run->module) {
    LLVMBasicBlockRef block = run->LLVMGetFirstBasicBlock(f);
    if (block && ox_job_has(run->job, OX_COMPILE_FTZ))
      run->LLVMAddTargetDependentFunctionAttr(f, "denormal-fp-math-f32",
                                              "preserve-sign,preserve-sign");
    if (block && ox_job_has(run->job, OX_COMPILE_NO_FMAD))
      run->LLVMRemoveStringAttributeAtIndex(f, (unsigned)OX_LLVMAttributeFunctionIndex, unsafe,
                                            sizeof unsafe - 1);
    for (; block; block = run->LLVMGetNextBasicBlock(block))
      for (LLVMValueRef at = run->LLVMGetFirstInstruction(block), next; at; at = next) {
        next = run->LLVMGetNextInstruction(at);
        visit(run, at);
      }
  }
}
