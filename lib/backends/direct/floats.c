// Floats. Arithmetic is on f16, f32 and f64; that on bf16 has been legalised into f32.
#include "backends/direct/direct.h"

#include <stdio.h>

// In these opcodes, `*` is the type of the operands, and `^` is `.rn` where ptxas must not fuse.
static const char *const arithmetic[] = {[OX_LLVM_FADD] = "add^~.*",
                                         [OX_LLVM_FSUB] = "sub^~.*",
                                         [OX_LLVM_FMUL] = "mul^~.*",
                                         [OX_LLVM_FDIV] = "div.rn~.*",
                                         [OX_LLVM_FNEG] = "neg~.*"};

static const char *const comparisons[] = {
    NULL,          "setp.eq~.*",  "setp.gt~.*",  "setp.ge~.*",  "setp.lt~.*",  "setp.le~.*",
    "setp.ne~.*",  "setp.num~.*", "setp.equ~.*", "setp.gtu~.*", "setp.geu~.*", "setp.ltu~.*",
    "setp.leu~.*", "setp.neu~.*", "setp.nan~.*", NULL};

typedef struct Opcode {
  char text[48];
} Opcode;

static const char *name_of(Emitter *e, const OxType *type) {
  static const char *const names[] = {[OX_F16] = "f16", [OX_F32] = "f32", [OX_F64] = "f64"};
  OxFloatFormat format = ox_type_float_format(type);
  if (format <= OX_F64 && names[format])
    return names[format];
  ox_lacks(e, "computes with %s, which the GPU does not have", ox_type_str(type));
  return "f32";
}

// Only f32 has subnormals flushed.
static Opcode spell(const Emitter *e, const char *pattern, const char *type) {
  Opcode opcode;
  char *at = opcode.text;
  for (; *pattern; pattern++)
    if (*pattern == '*')
      at = stpcpy(at, type);
    else if (*pattern == '^')
      at = stpcpy(at, ox_job_has(e->job, OX_COMPILE_NO_FMAD) ? ".rn" : "");
    else if (*pattern != '~' || type[1] == '3')
      *at++ = *pattern;
  *at = 0;
  return opcode;
}

static void convert(Emitter *e, const Lane *l) {
  Slot from = *ox_shape_of(e, l->from)->held.at, to = *ox_shape_of(e, l->to)->held.at;
  char sign = l->code == OX_LLVM_FPTOSI || l->code == OX_LLVM_SITOFP ? 's' : 'u';
  Opcode opcode;
  Part x = *l->x[0];
  if (l->code >= OX_LLVM_UITOFP) {
    snprintf(opcode.text, sizeof opcode, "cvt.rn.%s.%c#", name_of(e, l->to), sign);
    x = sign == 's' ? ox_spread_sign(e, x, from.bits) : x;
  } else if (l->code >= OX_LLVM_FPTOUI) {
    snprintf(opcode.text, sizeof opcode, "cvt.rzi%s.%c%d.%s", from.bits == 32 ? "~" : "", sign,
             to.cls == B64 ? 64 : 32, name_of(e, l->from));
  } else {
    snprintf(opcode.text, sizeof opcode, "cvt%s%s.%s.%s", l->code == OX_LLVM_FPTRUNC ? ".rn" : "",
             from.bits == 32 || to.bits == 32 ? "~" : "", name_of(e, l->to), name_of(e, l->from));
  }
  x = MAKE(e, to.cls, opcode.text, x);
  *l->result = to.cls == B16 ? x : ox_cut_to(e, x, to.bits);
}

void ox_emit_float(Emitter *e, const Lane *l) {
  if (l->code >= OX_LLVM_FPTRUNC && l->code <= OX_LLVM_SITOFP) {
    convert(e, l);
    return;
  }
  const char *type = name_of(e, l->from);
  const char *pattern = l->opcode                 ? l->opcode
                        : l->code == OX_LLVM_FCMP ? comparisons[l->predicate]
                                                  : arithmetic[l->code];
  if (l->code == OX_LLVM_FDIV && type[1] == '3' && ox_job_has(e->job, OX_COMPILE_APPROX_DIV))
    pattern = "div.full~.*";
  Part x[3];
  size_t count = 0;
  for (; count < 3 && l->x[count]; count++)
    x[count] = *l->x[count];
  // ptxas has a shorter way to the same result, which it takes only if it is asked to.
  if (pattern == arithmetic[OX_LLVM_FDIV] && x[0].is_constant &&
      x[0].bits == (x[0].cls == B64 ? 0x3ffULL << 52 : 0x7fU << 23))
    pattern = "rcp.rn~.*", x[0] = x[--count];
  *l->result = !pattern ? ox_number(PRED, l->predicate != OX_LLVM_F_FALSE)
                        : ox_instruction(e, l->code == OX_LLVM_FCMP ? PRED : x[0].cls,
                                         spell(e, pattern, type).text, x, count);
}

bool ox_emit_packed(Emitter *e, const char *opcode) {
  OxLlvmOp code = ox_llvm_op(e->op);
  OxType *type = ox_value_type(ox_op_result(e->op, 0));
  const char *pattern = code >= OX_LLVM_FADD && code <= OX_LLVM_FMUL ? arithmetic[code] : opcode;
  if (!pattern || ox_type_length(type) % 2 || ox_type_float_format(ox_type_scalar(type)) != OX_F16)
    return false;
  Part *result = ox_define(e, ox_op_result(e->op, 0)), x[3];
  size_t count = ox_op_operand_count(e->op);
  for (size_t i = 0; i < ox_llvm_member_count(type) / 2; i++) {
    for (size_t k = 0; k < count; k++)
      x[k] = ox_parts_of(e, ox_op_operand(e->op, k))[i];
    result[i] = ox_instruction(e, B32, spell(e, pattern, "f16x2").text, x, count);
  }
  return true;
}
