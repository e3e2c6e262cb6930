// The faults of LLVM's code generator that its own optimiser can lead to, whatever ox gave it. So
// these rules run between the two. Most hide one value behind a `freeze`, which costs no
// instruction and stops the pattern from matching.
#include "backends/llvm/api.h"

typedef struct Late {
  OxLlvmRun *run;
  LLVMValueRef function;
  OxOp *copies; // a module with a function for each kind of large copy
  OxBuilder *b;
  OxMap *sums; // from a value to the number of sums that it is in so far, as an offset from here
  unsigned tests;
} Late;

static unsigned opcode_of(const OxLlvmRun *run, LLVMValueRef value) {
  return run->LLVMGetInstructionOpcode(value);
}

static void freeze_operand(OxLlvmRun *run, LLVMValueRef user, unsigned index) {
  run->LLVMPositionBuilderBefore(run->builder, user);
  run->LLVMSetOperand(user, index,
                      run->LLVMBuildFreeze(run->builder, run->LLVMGetOperand(user, index), ""));
}

// A stronger way to hide a value, which ptxas sees through.
static LLVMValueRef copy_by_ptx(OxLlvmRun *run, LLVMValueRef value, const char *move,
                                const char *constraints) {
  LLVMTypeRef type = run->LLVMTypeOf(value),
              signature = run->LLVMFunctionType(type, &type, 1, false);
  LLVMValueRef callee = run->LLVMGetInlineAsm(signature, move, strlen(move), constraints,
                                              strlen(constraints), 0, 0, 0, 0);
  return run->LLVMBuildCall2(run->builder, signature, callee, &value, 1, "");
}

static unsigned lane_width(const OxLlvmRun *run, LLVMValueRef value) {
  LLVMTypeRef type = run->LLVMTypeOf(value);
  if (run->LLVMGetTypeKind(type) == OX_LLVMVectorTypeKind)
    type = run->LLVMGetElementType(type);
  return run->LLVMGetTypeKind(type) == OX_LLVMIntegerTypeKind ? run->LLVMGetIntTypeWidth(type) : 0;
}

// `n < 64 ? x << n : 0` becomes PTX's clamping shift, which sees only 32 bits of `n`, and the guard
// is dropped even where it tests another range.
static void shift_guard(Late *late, LLVMValueRef select) {
  OxLlvmRun *run = late->run;
  for (unsigned i = 1; i <= 2; i++) {
    LLVMValueRef shift = run->LLVMGetOperand(select, i);
    if (opcode_of(run, shift) >= OX_LLVMShl && opcode_of(run, shift) <= OX_LLVMAShr &&
        lane_width(run, shift) > 32 && !run->LLVMIsConstant(run->LLVMGetOperand(shift, 1)) &&
        run->LLVMIsConstant(run->LLVMGetOperand(select, 3 - i)))
      freeze_operand(run, select, i);
  }
}

// Widened, a shift into the sign bit becomes a signed product with a negative number.
static void sign_shift(Late *late, LLVMValueRef shift) {
  OxLlvmRun *run = late->run;
  LLVMValueRef amount = run->LLVMGetOperand(shift, 1);
  if (run->LLVMIsConstant(amount) && lane_width(run, shift) <= 32 &&
      (!run->LLVMIsAConstantInt(amount) ||
       run->LLVMConstIntGetSExtValue(amount) == lane_width(run, shift) - 1))
    run->LLVMSetNSW(shift, false);
}

static LLVMValueRef hide_byte(OxLlvmRun *run, LLVMValueRef byte) {
  LLVMTypeRef wide = run->LLVMInt16TypeInContext(run->llvm->context);
  LLVMValueRef copy = copy_by_ptx(run, run->LLVMBuildIntCast(run->builder, byte, wide, ""),
                                  "mov.b16 $0, $1;", "=h,h");
  return run->LLVMBuildIntCast(run->builder, copy, run->LLVMTypeOf(byte), "");
}

// What LLVM 21 knows of the first byte of a vector, it takes to hold for the other three.
static void insert_byte(Late *late, LLVMValueRef insert) {
  OxLlvmRun *run = late->run;
  unsigned width = lane_width(run, insert);
  if (run->job->target.reader != OX_FOR_LLVM21 || width < 2 || width > 8)
    return;
  run->LLVMPositionBuilderBefore(run->builder, insert);
  run->LLVMSetOperand(insert, 1, hide_byte(run, run->LLVMGetOperand(insert, 1)));
  LLVMValueRef base = run->LLVMGetOperand(insert, 0), vector = base;
  for (unsigned i = 0;
       run->LLVMIsConstant(base) && i < run->LLVMGetVectorSize(run->LLVMTypeOf(base)); i += 2) {
    LLVMValueRef at = run->LLVMConstInt(run->LLVMInt32TypeInContext(run->llvm->context), i, false);
    LLVMValueRef byte = hide_byte(run, run->LLVMBuildExtractElement(run->builder, base, at, ""));
    vector = run->LLVMBuildInsertElement(run->builder, vector, byte, at, "");
  }
  run->LLVMSetOperand(insert, 0, vector);
}

// LLVM 21 compares two bytes that come from vectors as if they had no sign, even behind a `freeze`.
// So a byte passes through inline PTX, and whole vectors are widened and doubled, which keeps their
// order.
static void compare_bytes(Late *late, LLVMValueRef compare) {
  OxLlvmRun *run = late->run;
  LLVMValueRef first = run->LLVMGetOperand(compare, 0);
  if (run->job->target.reader != OX_FOR_LLVM21 || lane_width(run, first) != 8 ||
      run->LLVMIsConstant(run->LLVMGetOperand(compare, 1)))
    return;
  LLVMTypeRef type = run->LLVMTypeOf(first), wide = run->LLVMInt16TypeInContext(run->llvm->context);
  run->LLVMPositionBuilderBefore(run->builder, compare);
  if (run->LLVMGetTypeKind(type) != OX_LLVMVectorTypeKind) {
    run->LLVMSetOperand(compare, 0, hide_byte(run, first));
    return;
  }
  wide = run->LLVMVectorType(wide, run->LLVMGetVectorSize(type));
  for (unsigned i = 0; i < 2 && opcode_of(run, compare) == OX_LLVMICmp; i++) {
    LLVMValueRef x = run->LLVMBuildIntCast(run->builder, run->LLVMGetOperand(compare, i), wide, "");
    run->LLVMSetOperand(compare, i, run->LLVMBuildAdd(run->builder, x, x, ""));
  }
}

// LLVM 21 merges the narrowing of two floats into their store, which then only cuts off bits.
static void narrow_floats(Late *late, LLVMValueRef narrowed) {
  OxLlvmRun *run = late->run;
  if (run->job->target.reader != OX_FOR_LLVM21 ||
      run->LLVMGetTypeKind(run->LLVMTypeOf(narrowed)) != OX_LLVMVectorTypeKind)
    return;
  run->LLVMPositionBuilderBefore(run->builder, run->LLVMGetNextInstruction(narrowed));
  LLVMValueRef frozen = run->LLVMBuildFreeze(run->builder, narrowed, "");
  run->LLVMReplaceAllUsesWith(narrowed, frozen);
  run->LLVMSetOperand(frozen, 0, narrowed);
}

// The optimiser can make a large load and store of two copies. See wide-stores in copies.c.
static void wide_store(Late *late, LLVMValueRef store) {
  OxLlvmRun *run = late->run;
  LLVMValueRef value = run->LLVMGetOperand(store, 0);
  if (opcode_of(run, value) == OX_LLVMLoad &&
      run->LLVMABISizeOfType(run->LLVMGetModuleDataLayout(run->module), run->LLVMTypeOf(value)) >=
          OX_LARGE_COPY)
    freeze_operand(run, store, 0);
}

// `x + 7`, which cannot wrap, and `x + 8`, which may, are taken for neighbours once extended, and
// their accesses are merged.
static void wrapping_index(Late *late, LLVMValueRef extension) {
  enum { MOST_USES = 64 };
  OxLlvmRun *run = late->run;
  LLVMBool (*cannot_wrap)(LLVMValueRef) =
      opcode_of(run, extension) == OX_LLVMSExt ? run->LLVMGetNSW : run->LLVMGetNUW;
  LLVMValueRef sum = run->LLVMGetOperand(extension, 0);
  if (opcode_of(run, sum) != OX_LLVMAdd || cannot_wrap(sum) ||
      run->LLVMIsConstant(run->LLVMGetOperand(sum, 0)))
    return;
  int count = 0;
  for (LLVMUseRef use = run->LLVMGetFirstUse(run->LLVMGetOperand(sum, 0)); use;
       use = run->LLVMGetNextUse(use))
    if (++count > MOST_USES ||
        (cannot_wrap == run->LLVMGetNSW && opcode_of(run, run->LLVMGetUser(use)) == OX_LLVMSExt) ||
        (opcode_of(run, run->LLVMGetUser(use)) == OX_LLVMAdd &&
         cannot_wrap(run->LLVMGetUser(use)))) {
      freeze_operand(run, extension, 0);
      return;
    }
}

// Strength reduction compares each sum or product with all earlier ones that share an operand, at
// great cost.
static void many_sums(Late *late, LLVMValueRef sum) {
  enum { MOST_SUMS = 48 };
  OxLlvmRun *run = late->run;
  LLVMValueRef operands[] = {run->LLVMGetOperand(sum, 0), run->LLVMGetOperand(sum, 1)};
  bool is_offset = opcode_of(run, sum) == OX_LLVMAdd && run->LLVMIsConstant(operands[1]);
  for (unsigned i = 0; i < 2 && !is_offset && !run->LLVMIsConstant(operands[i]); i++) {
    char *count = ox_map_get(late->sums, operands[i]);
    if (count == (char *)late + MOST_SUMS)
      freeze_operand(run, sum, i);
    else
      ox_map_set(late->sums, operands[i], (count ? count : (char *)late) + 1);
  }
}

// `a < n && b < n` becomes `max(a, b) < n`, which in 64 bits takes the GPU twice the instructions.
// A `freeze` does not stop that, so the limit of each test passes through inline PTX of its own.
static void joined_tests(Late *late, LLVMValueRef both) {
  OxLlvmRun *run = late->run;
  for (unsigned i = 0; i < 2; i++) {
    LLVMValueRef test = run->LLVMGetOperand(both, i);
    LLVMValueRef limit = opcode_of(run, test) == OX_LLVMICmp ? run->LLVMGetOperand(test, 1) : NULL;
    if (!limit || run->LLVMTypeOf(limit) != run->LLVMInt64TypeInContext(run->llvm->context) ||
        run->LLVMIsConstant(limit))
      continue;
    const char *move = ox_arena_format(run->job->arena, "mov.b64 $0, $1; // %u", late->tests++);
    run->LLVMPositionBuilderBefore(run->builder, test);
    run->LLVMSetOperand(test, 1, copy_by_ptx(run, limit, move, "=l,l"));
  }
}

static LLVMAttributeRef attribute_of(const OxLlvmRun *run, LLVMValueRef value, unsigned param,
                                     const char *name) {
  unsigned kind = run->LLVMGetEnumAttributeKindForName(name, strlen(name));
  return opcode_of(run, value) ? run->LLVMGetCallSiteEnumAttribute(value, param + 1, kind)
                               : run->LLVMGetEnumAttributeAtIndex(value, param + 1, kind);
}

// Any load through a read-only parameter is marked invariant. An atomic one then crashes LLVM, and
// a volatile one becomes plain.
static void invariant_load(Late *late, LLVMValueRef load) {
  OxLlvmRun *run = late->run;
  if (!run->LLVMGetVolatile(load) && !run->LLVMGetOrdering(load))
    return;
  LLVMValueRef base = run->LLVMGetOperand(load, 0);
  while (opcode_of(run, base) == OX_LLVMGetElementPtr ||
         opcode_of(run, base) == OX_LLVMAddrSpaceCast)
    base = run->LLVMGetOperand(base, 0);
  bool is_merged = opcode_of(run, base) == OX_LLVMPHI || opcode_of(run, base) == OX_LLVMSelect;
  bool hidden = run->LLVMIsAGlobalVariable(base) && run->LLVMIsGlobalConstant(base);
  for (unsigned i = 0; i < run->LLVMCountParams(late->function) && !hidden; i++)
    hidden = (is_merged || base == run->LLVMGetParam(late->function, i)) &&
             attribute_of(run, late->function, i, "noalias") &&
             attribute_of(run, late->function, i, "readonly");
  if (hidden)
    freeze_operand(run, load, 0);
}

// ---- Large copies ----

static bool is_copy(const char *name) {
  return (ox_starts_with(name, "llvm.memcpy.") || ox_starts_with(name, "llvm.memmove.") ||
          ox_starts_with(name, "llvm.memset.")) &&
         !strstr(name, "element") && !strstr(name, "pattern");
}

static OxType *own_type(const Late *late, LLVMValueRef value) {
  unsigned width = lane_width(late->run, value);
  return width ? ox_iN(late->b, width)
               : ox_ptr_in(late->b,
                           late->run->LLVMGetPointerAddressSpace(late->run->LLVMTypeOf(value)));
}

// Defines a function with the intrinsic's type that does this one copy.
static void define_copy(Late *late, LLVMValueRef call, const char *name, const char *op,
                        const uint64_t *align) {
  OxLlvmRun *run = late->run;
  OxContext *ctx = run->job->ctx;
  OxType *types[4];
  for (unsigned i = 0; i < 4; i++)
    types[i] = own_type(late, run->LLVMGetOperand(call, i));
  ox_builder_set_point(late->b, NULL, NULL);
  OxOp *function = ox_make_declaration(late->b, ox_string_attr(ctx, name),
                                       ox_llvm_func_type(ctx, NULL, types, 4, false));
  ox_op_set_attr(function, "linkage", ox_enum_attr(ctx, "llvm.linkage", OX_LLVM_LINKONCE_ODR));
  ox_op_set_attr(function, "always_inline", ox_unit_attr(ctx));
  ox_op_move(function, ox_op_body(late->copies), NULL);
  OxBlock *body = ox_block_create(ox_op_region(function, 0), NULL);
  for (size_t i = 0; i < 4; i++)
    ox_block_add_arg(body, types[i], OX_UNKNOWN_LOC);
  ox_builder_set_point(late->b, body, NULL);
  LLVMValueRef size = run->LLVMGetOperand(call, 2);
  bool is_volatile = run->LLVMConstIntGetZExtValue(run->LLVMGetOperand(call, 3));
  ox_make_bulk(late->b, op, (OxPlace){ox_block_arg(body, 0), align[0], is_volatile},
               (OxPlace){ox_block_arg(body, 1), align[1]},
               run->LLVMIsAConstantInt(size)
                   ? ox_make_bits(late->b, types[2], run->LLVMConstIntGetZExtValue(size))
                   : ox_block_arg(body, 2));
  ox_make(late->b, "llvm.return", NULL, NULL, 0);
}

// LLVM's C API cannot split a block, so the loops come from the legalise step, by inlining.
static void large_copy(Late *late, LLVMValueRef call) {
  OxLlvmRun *run = late->run;
  LLVMValueRef callee = run->LLVMGetCalledValue(call);
  const char *name = ox_llvm_name(run, callee);
  if (!is_copy(name))
    return;
  LLVMValueRef size = run->LLVMGetOperand(call, 2);
  unsigned long long bytes =
      run->LLVMIsAConstantInt(size) ? run->LLVMConstIntGetZExtValue(size) : 0;
  const char *op = name[8] == 'c'   ? "llvm.intr.memcpy"
                   : name[8] == 'm' ? "llvm.intr.memmove"
                                    : "llvm.intr.memset";
  if ((run->LLVMIsAConstantInt(size) && bytes < OX_LARGE_COPY) ||
      !ox_avoids(name[8] == 'm' ? "memmove" : "byte-copies"))
    return;
  uint64_t align[2];
  for (unsigned i = 0; i < 2; i++) {
    LLVMAttributeRef stated = attribute_of(run, call, i, "align");
    align[i] = stated ? OX_MIN(run->LLVMGetEnumAttributeValue(stated), 16U) : 1;
  }
  name =
      ox_arena_format(run->job->arena, "ox.%s.%llu.%d.%d.%llu", name, bytes, (int)align[0],
                      (int)align[1], run->LLVMConstIntGetZExtValue(run->LLVMGetOperand(call, 3)));
  LLVMValueRef helper = run->LLVMGetNamedFunction(run->module, name);
  if (!helper) {
    helper = run->LLVMAddFunction(run->module, name, run->LLVMGlobalGetValueType(callee));
    define_copy(late, call, name, op, align);
  }
  run->LLVMSetOperand(call, (unsigned)run->LLVMGetNumOperands(call) - 1, helper);
}

static bool inline_copies(Late *late) {
  OxLlvmRun *run = late->run;
  OxBuffer *text = &run->job->log;
  OxLLVMIROptions options = {sizeof options, OX_GPU_TRIPLE,
                             ox_target_layout(run->job->target.reader)};
  text->size = 0;
  if (!ox_legalise(late->copies, &(OxTarget){OX_FOR_COPIES}) ||
      !ox_write_llvmir_as_is(text, late->copies, &options, (OxLlvmReader){0}))
    return false;
  LLVMModuleRef copies = ox_llvm_parse(run->llvm, "<copies>", ox_buffer_string(text), text->size);
  return copies && !run->LLVMLinkModules2(run->module, copies) &&
         ox_llvm_run_passes(run, "always-inline,globaldce");
}

// ---- Parameters ----

// Says whether a pointer, or one that is computed from it, has a use other than an access or a
// call.
static bool has_odd_use(OxLlvmRun *run, LLVMValueRef pointer) {
  OxMap *seen = ox_map_create(run->job->arena);
  OX_VEC(LLVMValueRef) work = {0};
  OX_PUSH(run->job->arena, work, pointer);
  while (work.count)
    for (LLVMUseRef use = run->LLVMGetFirstUse(work.items[--work.count]); use;
         use = run->LLVMGetNextUse(use)) {
      LLVMValueRef user = run->LLVMGetUser(use);
      unsigned opcode = opcode_of(run, user);
      if (opcode != OX_LLVMGetElementPtr && opcode != OX_LLVMAddrSpaceCast) {
        if (opcode != OX_LLVMLoad && opcode != OX_LLVMStore && opcode != OX_LLVMCall)
          return true;
      } else if (!ox_map_get(seen, user) && ox_map_set(seen, user, user)) {
        OX_PUSH(run->job->arena, work, user);
      }
    }
  return false;
}

// A kernel's by-value parameter that is compared or frozen counts as only read, and moving it to
// the parameter space then fails. An empty use of its address makes LLVM keep a copy.
static void by_value_uses(OxLlvmRun *run, LLVMValueRef kernel) {
  for (unsigned i = 0; i < run->LLVMCountParams(kernel); i++) {
    LLVMValueRef param = run->LLVMGetParam(kernel, i);
    if (!attribute_of(run, kernel, i, "byval") || !has_odd_use(run, param))
      continue;
    LLVMTypeRef pointer = run->LLVMTypeOf(param);
    LLVMTypeRef type =
        run->LLVMFunctionType(run->LLVMVoidTypeInContext(run->llvm->context), &pointer, 1, false);
    run->LLVMPositionBuilderBefore(
        run->builder, run->LLVMGetFirstInstruction(run->LLVMGetFirstBasicBlock(kernel)));
    run->LLVMBuildCall2(run->builder, type,
                        run->LLVMGetInlineAsm(type, "", 0, "l", 1, true, false, 0, false), &param,
                        1, "");
  }
}

// ---- The walk ----

static void mend_call(Late *late, LLVMValueRef call) {
  const char *name = ox_llvm_name(late->run, late->run->LLVMGetCalledValue(call));
  if (ox_starts_with(name, "llvm.scmp.") && ox_avoids("byte-vectors"))
    compare_bytes(late, call);
  large_copy(late, call);
}

static const struct {
  const char *fault;
  unsigned opcode;
  void (*mend)(Late *late, LLVMValueRef instruction);
} rules[] = {
    {"shift-guard", OX_LLVMSelect, shift_guard},
    {"sign-shift", OX_LLVMShl, sign_shift},
    {"wide-stores", OX_LLVMStore, wide_store},
    {"wrapping-index", OX_LLVMSExt, wrapping_index},
    {"wrapping-index", OX_LLVMZExt, wrapping_index},
    {"invariant-loads", OX_LLVMLoad, invariant_load},
    {"many-sums", OX_LLVMAdd, many_sums},
    {"many-sums", OX_LLVMMul, many_sums},
    {"joined-tests", OX_LLVMAnd, joined_tests},
    {"joined-tests", OX_LLVMOr, joined_tests},
    {"narrowing-stores", OX_LLVMFPTrunc, narrow_floats},
    {"byte-vectors", OX_LLVMICmp, compare_bytes},
    {"byte-vectors", OX_LLVMInsertElement, insert_byte},
    {"", OX_LLVMCall, mend_call},
};

bool ox_llvm_mend_late(OxLlvmRun *run) {
  OxContext *ctx = run->job->ctx;
  Late late = {run, .copies = ox_module_create(ctx, OX_UNKNOWN_LOC), .b = ox_builder_create(ctx),
               .sums = ox_map_create(run->job->arena)};
  void (*by_opcode[128])(Late *, LLVMValueRef) = {0};
  for (size_t i = 0; i < OX_COUNT(rules); i++)
    by_opcode[rules[i].opcode] = ox_avoids(rules[i].fault) ? rules[i].mend : NULL;
  OX_EACH_FUNCTION(run, f, run->module) {
    late.function = f;
    for (LLVMBasicBlockRef block = run->LLVMGetFirstBasicBlock(f); block;
         block = run->LLVMGetNextBasicBlock(block))
      for (LLVMValueRef at = run->LLVMGetFirstInstruction(block); at;
           at = run->LLVMGetNextInstruction(at)) {
        void (*mend)(Late *, LLVMValueRef) = by_opcode[opcode_of(run, at) % OX_COUNT(by_opcode)];
        if (mend)
          mend(&late, at);
      }
  }
  bool ok = !ox_block_first(ox_op_body(late.copies)) || inline_copies(&late);
  OX_EACH_FUNCTION(run, f, run->module)
  if (ok && !run->LLVMIsDeclaration(f) &&
      run->LLVMGetFunctionCallConv(f) == OX_LLVMPTXKernelCallConv && ox_avoids("by-value-uses"))
    by_value_uses(run, f);
  ox_op_erase(late.copies);
  ox_builder_destroy(late.b);
  return ok;
}
