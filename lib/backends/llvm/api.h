// The part of LLVM's C API that the back end calls, and the state of one run through LLVM.
#ifndef OX_TARGET_LLVM_API_H
#define OX_TARGET_LLVM_API_H

#include "backends/job.h"

struct LLVMComdat;

#define OX_LLVM_BACKEND_FUNCTIONS(X)                                                               \
  X(LLVMBool, LLVMGetTargetFromTriple, (const char *, LLVMTargetRef *, char **))                   \
  X(LLVMTargetMachineRef, LLVMCreateTargetMachine,                                                 \
    (LLVMTargetRef, const char *, const char *, const char *, unsigned, unsigned, unsigned))       \
  X(void, LLVMDisposeTargetMachine, (LLVMTargetMachineRef))                                        \
  X(void, LLVMSetTargetMachineAsmVerbosity, (LLVMTargetMachineRef, LLVMBool))                      \
  X(LLVMTargetDataRef, LLVMCreateTargetDataLayout, (LLVMTargetMachineRef))                         \
  X(void, LLVMDisposeTargetData, (LLVMTargetDataRef))                                              \
  X(LLVMTargetDataRef, LLVMGetModuleDataLayout, (LLVMModuleRef))                                   \
  X(void, LLVMSetModuleDataLayout, (LLVMModuleRef, LLVMTargetDataRef))                             \
  X(void, LLVMSetTarget, (LLVMModuleRef, const char *))                                            \
  X(LLVMBool, LLVMTargetMachineEmitToMemoryBuffer,                                                 \
    (LLVMTargetMachineRef, LLVMModuleRef, unsigned, char **, LLVMMemoryBufferRef *))               \
  X(const char *, LLVMGetBufferStart, (LLVMMemoryBufferRef))                                       \
  X(size_t, LLVMGetBufferSize, (LLVMMemoryBufferRef))                                              \
  X(char *, LLVMPrintModuleToString, (LLVMModuleRef))                                              \
  X(LLVMPassBuilderOptionsRef, LLVMCreatePassBuilderOptions, (void))                               \
  X(void, LLVMDisposePassBuilderOptions, (LLVMPassBuilderOptionsRef))                              \
  X(void, LLVMPassBuilderOptionsSetSLPVectorization, (LLVMPassBuilderOptionsRef, LLVMBool))        \
  X(LLVMErrorRef, LLVMRunPasses,                                                                   \
    (LLVMModuleRef, const char *, LLVMTargetMachineRef, LLVMPassBuilderOptionsRef))                \
  X(LLVMBool, LLVMCreateMemoryBufferWithContentsOfFile,                                            \
    (const char *, LLVMMemoryBufferRef *, char **))                                                \
  X(LLVMBool, LLVMGetBitcodeModuleInContext2,                                                      \
    (LLVMContextRef, LLVMMemoryBufferRef, LLVMModuleRef *))                                        \
  X(LLVMBool, LLVMLinkModules2, (LLVMModuleRef, LLVMModuleRef))                                    \
  X(LLVMValueRef, LLVMGetFirstFunction, (LLVMModuleRef))                                           \
  X(LLVMValueRef, LLVMGetNextFunction, (LLVMValueRef))                                             \
  X(LLVMValueRef, LLVMGetNamedFunction, (LLVMModuleRef, const char *))                             \
  X(LLVMValueRef, LLVMAddFunction, (LLVMModuleRef, const char *, LLVMTypeRef))                     \
  X(LLVMBasicBlockRef, LLVMGetFirstBasicBlock, (LLVMValueRef))                                     \
  X(LLVMBasicBlockRef, LLVMGetNextBasicBlock, (LLVMBasicBlockRef))                                 \
  X(LLVMValueRef, LLVMGetFirstInstruction, (LLVMBasicBlockRef))                                    \
  X(LLVMValueRef, LLVMGetNextInstruction, (LLVMValueRef))                                          \
  X(unsigned, LLVMGetInstructionOpcode, (LLVMValueRef))                                            \
  X(void, LLVMInstructionEraseFromParent, (LLVMValueRef))                                          \
  X(const char *, LLVMGetValueName2, (LLVMValueRef, size_t *))                                     \
  X(LLVMBool, LLVMIsDeclaration, (LLVMValueRef))                                                   \
  X(unsigned, LLVMLookupIntrinsicID, (const char *, size_t))                                       \
  X(unsigned, LLVMGetIntrinsicID, (LLVMValueRef))                                                  \
  X(unsigned, LLVMGetFunctionCallConv, (LLVMValueRef))                                             \
  X(unsigned, LLVMGetLinkage, (LLVMValueRef))                                                      \
  X(void, LLVMSetLinkage, (LLVMValueRef, unsigned))                                                \
  X(void, LLVMSetComdat, (LLVMValueRef, struct LLVMComdat *))                                      \
  X(LLVMUseRef, LLVMGetFirstUse, (LLVMValueRef))                                                   \
  X(void, LLVMReplaceAllUsesWith, (LLVMValueRef, LLVMValueRef))                                    \
  X(LLVMValueRef, LLVMGetOperand, (LLVMValueRef, unsigned))                                        \
  X(LLVMValueRef, LLVMGetCalledValue, (LLVMValueRef))                                              \
  X(unsigned, LLVMGetNumArgOperands, (LLVMValueRef))                                               \
  X(LLVMValueRef, LLVMIsAConstantExpr, (LLVMValueRef))                                             \
  X(LLVMValueRef, LLVMIsAAddrSpaceCastInst, (LLVMValueRef))                                        \
  X(LLVMValueRef, LLVMIsAGlobalVariable, (LLVMValueRef))                                           \
  X(LLVMValueRef, LLVMIsAConstantDataArray, (LLVMValueRef))                                        \
  X(LLVMValueRef, LLVMGetInitializer, (LLVMValueRef))                                              \
  X(const char *, LLVMGetAsString, (LLVMValueRef, size_t *))                                       \
  X(LLVMTypeRef, LLVMTypeOf, (LLVMValueRef))                                                       \
  X(LLVMTypeRef, LLVMGlobalGetValueType, (LLVMValueRef))                                           \
  X(LLVMTypeRef, LLVMFloatTypeInContext, (LLVMContextRef))                                         \
  X(LLVMTypeRef, LLVMInt32TypeInContext, (LLVMContextRef))                                         \
  X(LLVMTypeRef, LLVMFunctionType, (LLVMTypeRef, LLVMTypeRef *, unsigned, LLVMBool))               \
  X(char *, LLVMPrintTypeToString, (LLVMTypeRef))                                                  \
  X(LLVMValueRef, LLVMConstInt, (LLVMTypeRef, unsigned long long, LLVMBool))                       \
  X(unsigned, LLVMGetFastMathFlags, (LLVMValueRef))                                                \
  X(void, LLVMSetFastMathFlags, (LLVMValueRef, unsigned))                                          \
  X(void, LLVMAddTargetDependentFunctionAttr, (LLVMValueRef, const char *, const char *))          \
  X(void, LLVMRemoveStringAttributeAtIndex, (LLVMValueRef, unsigned, const char *, unsigned))      \
  X(LLVMBool, LLVMIsConstant, (LLVMValueRef))                                                      \
  X(LLVMValueRef, LLVMIsAConstantInt, (LLVMValueRef))                                              \
  X(LLVMValueRef, LLVMIsABranchInst, (LLVMValueRef))                                               \
  X(LLVMValueRef, LLVMIsAMDNode, (LLVMValueRef))                                                   \
  X(int, LLVMGetNumOperands, (LLVMValueRef))                                                       \
  X(LLVMUseRef, LLVMGetNextUse, (LLVMUseRef))                                                      \
  X(LLVMValueRef, LLVMGetUser, (LLVMUseRef))                                                       \
  X(LLVMValueRef, LLVMGetCondition, (LLVMValueRef))                                                \
  X(LLVMBasicBlockRef, LLVMGetIncomingBlock, (LLVMValueRef, unsigned))                             \
  X(LLVMValueRef, LLVMGetBasicBlockTerminator, (LLVMBasicBlockRef))                                \
  X(LLVMTypeRef, LLVMGetAllocatedType, (LLVMValueRef))                                             \
  X(unsigned, LLVMGetIntTypeWidth, (LLVMTypeRef))                                                  \
  X(long long, LLVMConstIntGetSExtValue, (LLVMValueRef))                                           \
  X(unsigned long long, LLVMABISizeOfType, (LLVMTargetDataRef, LLVMTypeRef))                       \
  X(unsigned, LLVMGetMDKindIDInContext, (LLVMContextRef, const char *, unsigned))                  \
  X(LLVMValueRef, LLVMGetMetadata, (LLVMValueRef, unsigned))                                       \
  X(void, LLVMSetMetadata, (LLVMValueRef, unsigned, LLVMValueRef))                                 \
  X(const char *, LLVMGetMDString, (LLVMValueRef, unsigned *))                                     \
  X(LLVMMetadataRef, LLVMValueAsMetadata, (LLVMValueRef))                                          \
  X(LLVMValueRef, LLVMMetadataAsValue, (LLVMContextRef, LLVMMetadataRef))                          \
  X(LLVMMetadataRef, LLVMMDStringInContext2, (LLVMContextRef, const char *, size_t))               \
  X(LLVMMetadataRef, LLVMMDNodeInContext2, (LLVMContextRef, LLVMMetadataRef *, size_t))            \
  X(LLVMMetadataRef, LLVMTemporaryMDNode, (LLVMContextRef, LLVMMetadataRef *, size_t))             \
  X(void, LLVMMetadataReplaceAllUsesWith, (LLVMMetadataRef, LLVMMetadataRef))                      \
  X(void, LLVMSetOperand, (LLVMValueRef, unsigned, LLVMValueRef))                                  \
  X(LLVMValueRef, LLVMBuildIntCast, (LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, const char *))     \
  X(LLVMValueRef, LLVMBuildAdd, (LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *))        \
  X(LLVMValueRef, LLVMBuildExtractElement,                                                         \
    (LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *))                                    \
  X(LLVMValueRef, LLVMBuildInsertElement,                                                          \
    (LLVMBuilderRef, LLVMValueRef, LLVMValueRef, LLVMValueRef, const char *))                      \
  X(LLVMTypeRef, LLVMVectorType, (LLVMTypeRef, unsigned))                                          \
  X(unsigned, LLVMGetVectorSize, (LLVMTypeRef))                                                    \
  X(LLVMTypeRef, LLVMInt16TypeInContext, (LLVMContextRef))                                         \
  X(LLVMTypeRef, LLVMInt64TypeInContext, (LLVMContextRef))                                         \
  X(LLVMValueRef, LLVMBuildFreeze, (LLVMBuilderRef, LLVMValueRef, const char *))                   \
  X(unsigned, LLVMGetTypeKind, (LLVMTypeRef))                                                      \
  X(LLVMTypeRef, LLVMGetElementType, (LLVMTypeRef))                                                \
  X(LLVMTypeRef, LLVMVoidTypeInContext, (LLVMContextRef))                                          \
  X(unsigned, LLVMGetPointerAddressSpace, (LLVMTypeRef))                                           \
  X(LLVMBool, LLVMGetNSW, (LLVMValueRef))                                                          \
  X(LLVMBool, LLVMGetNUW, (LLVMValueRef))                                                          \
  X(void, LLVMSetNSW, (LLVMValueRef, LLVMBool))                                                    \
  X(LLVMBool, LLVMGetVolatile, (LLVMValueRef))                                                     \
  X(unsigned, LLVMGetOrdering, (LLVMValueRef))                                                     \
  X(unsigned, LLVMGetEnumAttributeKindForName, (const char *, size_t))                             \
  X(LLVMAttributeRef, LLVMGetCallSiteEnumAttribute, (LLVMValueRef, unsigned, unsigned))            \
  X(LLVMAttributeRef, LLVMGetEnumAttributeAtIndex, (LLVMValueRef, unsigned, unsigned))             \
  X(uint64_t, LLVMGetEnumAttributeValue, (LLVMAttributeRef))                                       \
  X(unsigned, LLVMCountParams, (LLVMValueRef))                                                     \
  X(LLVMValueRef, LLVMGetParam, (LLVMValueRef, unsigned))                                          \
  X(unsigned long long, LLVMConstIntGetZExtValue, (LLVMValueRef))                                  \
  X(LLVMValueRef, LLVMGetInlineAsm,                                                                \
    (LLVMTypeRef, const char *, size_t, const char *, size_t, LLVMBool, LLVMBool, unsigned,        \
     LLVMBool))                                                                                    \
  X(LLVMValueRef, LLVMGetFirstGlobal, (LLVMModuleRef))                                             \
  X(LLVMValueRef, LLVMGetNextGlobal, (LLVMValueRef))                                               \
  X(LLVMValueRef, LLVMGetNamedGlobal, (LLVMModuleRef, const char *))                               \
  X(LLVMBool, LLVMIsGlobalConstant, (LLVMValueRef))                                                \
  X(void, LLVMAddAttributeAtIndex, (LLVMValueRef, unsigned, LLVMAttributeRef))                     \
  X(LLVMAttributeRef, LLVMGetStringAttributeAtIndex,                                               \
    (LLVMValueRef, unsigned, const char *, unsigned))                                              \
  X(const char *, LLVMGetStringAttributeValue, (LLVMAttributeRef, unsigned *))                     \
  X(LLVMBuilderRef, LLVMCreateBuilderInContext, (LLVMContextRef))                                  \
  X(void, LLVMDisposeBuilder, (LLVMBuilderRef))                                                    \
  X(void, LLVMPositionBuilderBefore, (LLVMBuilderRef, LLVMValueRef))                               \
  X(LLVMValueRef, LLVMBuildCall2,                                                                  \
    (LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, LLVMValueRef *, unsigned, const char *))

// clang-format off
#define OX_LLVM_CONSTANTS(X) \
  X(LLVMFAdd, 9) X(LLVMFSub, 11) X(LLVMFMul, 13) X(LLVMFDiv, 16) X(LLVMAdd, 8) X(LLVMMul, 12) \
  X(LLVMShl, 20) X(LLVMAShr, 22) X(LLVMAnd, 23) X(LLVMOr, 24) X(LLVMZExt, 31) X(LLVMSExt, 32) \
  X(LLVMSelect, 46) X(LLVMIntegerTypeKind, 8) X(LLVMVectorTypeKind, 13) X(LLVMPrivateLinkage, 9) \
  X(LLVMAlloca, 26) X(LLVMLoad, 27) X(LLVMStore, 28) X(LLVMGetElementPtr, 29) X(LLVMFPTrunc, 37) \
  X(LLVMICmp, 42) X(LLVMPHI, 44) X(LLVMAddrSpaceCast, 60) X(LLVMCall, 45) \
  X(LLVMFastMathAllowContract, 32) X(LLVMExternalLinkage, 0) X(LLVMLinkOnceODRLinkage, 3) \
  X(LLVMInternalLinkage, 8) X(LLVMPTXKernelCallConv, 71) X(LLVMAttributeFunctionIndex, -1) \
  X(LLVMAssemblyFile, 0) X(LLVMRelocDefault, 0) X(LLVMCodeModelDefault, 0) X(LLVMInsertElement, 51)
// clang-format on
enum { OX_LLVM_CONSTANTS(OX_CONSTANT_VALUE) };

typedef struct OxLlvmRun {
  OX_LLVM_BACKEND_FUNCTIONS(OX_SYMBOL_FIELD)
  OxJob *job;
  OxLlvm *llvm;
  OxBuffer *out;
  unsigned ptx_version;
  bool reached_emitter;
  LLVMModuleRef module;
  LLVMTargetMachineRef machine;
  LLVMBuilderRef builder;
} OxLlvmRun;

#define OX_EACH_FUNCTION(run, f, module)                                                           \
  for (LLVMValueRef f = (run)->LLVMGetFirstFunction(module); f; (f) = (run)->LLVMGetNextFunction(f))

static inline const char *ox_llvm_name(const OxLlvmRun *run, LLVMValueRef value) {
  size_t size;
  const char *name = run->LLVMGetValueName2(value, &size);
  return size ? name : "";
}

bool ox_llvm_run_passes(OxLlvmRun *run, const char *passes);
/// Keeps the optimised module clear of the code generator's faults.
bool ox_llvm_mend_late(OxLlvmRun *run);
/// Before parsing: refuses the calls of retired intrinsics on which LLVM would crash.
bool ox_llvm_check_retired(OxLlvmRun *run);
/// Checks the intrinsics that the module calls, and links what it uses of libdevice.
bool ox_llvm_resolve(OxLlvmRun *run);
/// Makes the module's arithmetic follow the float options.
void ox_llvm_apply_float_options(OxLlvmRun *run);
/// Whether some function has a local array that would fit in registers.
bool ox_llvm_has_arrays(OxLlvmRun *run);
/// Asks for the loops that index such arrays to be unrolled. The module has been simplified.
void ox_llvm_hint_array_loops(OxLlvmRun *run);

#endif
