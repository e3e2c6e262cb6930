// The `llvm` dialect's enumerations and small attributes, and those of functions and parameters.
#include "dialects/llvm/internal.h"

static const OxEnumDef enums[] = {
    {"llvm.overflow", "none nsw nuw", 32, ", ", .angled = true},
    {"llvm.gep_flags", "none inbounds=3 nusw=2 nuw=4", 32, "|"},
    {"llvm.fastmath", "none nnan ninf nsz=4 arcp=8 contract=16 afn=32 reassoc=64 fast=127", 0, ", ",
     .angled = true},
    {"llvm.icmp_predicate", OX_LLVM_ICMP_PREDICATES, 64, .quoted = true},
    {"llvm.fcmp_predicate", OX_LLVM_FCMP_PREDICATES, 64, .quoted = true},
    {"llvm.ordering", "not_atomic unordered monotonic acquire=4 release acq_rel seq_cst", 64},
    {"llvm.atomic_op",
     "xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap "
     "usub_cond usub_sat fmaximum fminimum",
     64},
    {"llvm.linkage",
     "external available_externally linkonce linkonce_odr weak weak_odr appending internal private "
     "extern_weak common",
     .angled = true},
    {"llvm.cconv",
     "ccc fastcc=8 coldcc cc_10 cc_11 anyregcc=13 preserve_mostcc preserve_allcc swiftcc "
     "cxx_fast_tlscc tailcc cfguard_checkcc swifttailcc x86_stdcallcc=64 x86_fastcallcc arm_apcscc "
     "arm_aapcscc arm_aapcs_vfpcc msp430_intrcc x86_thiscallcc ptx_kernelcc ptx_devicecc "
     "spir_funccc=75 spir_kernelcc intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc "
     "x86_intrcc=83 amdgpu_kernelcc=91 x86_regcallcc aarch64_vectorcallcc=97",
     .angled = true},
    {"llvm.tailcallkind", "none tail musttail notail", .angled = true},
    {"llvm.visibility", "default hidden protected", 64},
    {"llvm.unnamed_addr", "named_addr local_unnamed_addr unnamed_addr", 64},
    {"llvm.comdat_kind", "any exactmatch largest nodeduplicate samesize", 64},
    {"llvm.asm_dialect", "att intel", 64},
    {"llvm.mod_ref", "none read write readwrite", 64},
    {"llvm.flag_behavior", "error=1 warning require override append append_unique max min", 64},
    {"llvm.framePointerKind", "none non-leaf all reserved non-leaf-no-reserve", .angled = true},
    {"llvm.uwtableKind", "none sync async", .angled = true},
};

// ---- Attributes ----

static bool parse_range(OxParser *p, OxAttr **params) {
  OxType *type = ox_parse_token(p, "<") ? ox_parse_type(p) : NULL;
  if (type && !is_int(type))
    return ox_parse_error(p, "a range has a signless integer type");
  return type && ox_parse_token(p, ",") && (params[0] = ox_parse_number(p, type)) &&
         ox_parse_token(p, ",") && (params[1] = ox_parse_number(p, type)) && ox_parse_token(p, ">");
}

static void print_range(OxPrinter *p, OxAttr *range) {
  ox_print_text(p, "<");
  ox_print_type(p, ox_attr_type(ox_attr_at(range, 0)));
  for (size_t i = 0; i < 2; i++) {
    ox_print_text(p, ", ");
    ox_llvm_print_signed(p, ox_attr_at(range, i));
  }
  ox_print_text(p, ">");
}

void ox_llvm_print_signed(OxPrinter *p, const OxAttr *number) {
  if (ox_type_width(ox_attr_type(number)) == 1)
    ox_print_int(p, -ox_attr_int(number));
  else
    ox_print_number(p, number);
}

static const char *init_range(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                              const void **data) {
  if (ox_attr_type(params[0]) != ox_attr_type(params[1]))
    return "the bounds have one type";
  return params[0] == params[1] && params[0] != ox_int_attr(ctx, ox_attr_type(params[0]), 0)
             ? "the bounds are equal only in the empty range, where they are 0"
             : NULL;
}

static const char *init_features(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                                 const void **data) {
  for (size_t i = 0; i < ox_attr_count(params[0]); i++) {
    const char *feature = ox_attr_bytes(ox_attr_at(params[0], i));
    if ((*feature != '+' && *feature != '-') || strchr(feature, ','))
      return "a feature begins with + or -, and has no comma";
  }
  return NULL;
}

static const char *init_vscale(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                               const void **data) {
  uint64_t least = (uint64_t)ox_attr_int(params[0]), most = (uint64_t)ox_attr_int(params[1]);
  bool powers = least && !(least & (least - 1)) && !(most & (most - 1));
  return powers && (!most || least <= most) && (least | most) <= UINT32_MAX
             ? NULL
             : "the bounds are rising powers of two, and the upper one may be 0 for none";
}

static const char *init_flag(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                             const void **data) {
  const char *behavior = ox_enum_keyword(ctx, "llvm.flag_behavior", ox_attr_int(params[0]));
  if (strncmp(behavior, "append", 6) == 0 || strcmp(behavior, "require") == 0)
    return "this behaviour needs a list, and a flag's value is an integer or a string";
  const char *key = ox_attr_bytes(params[1]);
  if (ox_attr_class(params[2]) != OX_ATTR_INTEGER &&
      (!strcmp(key, "wchar_size") || !strcmp(key, "SemanticInterposition")))
    return "this flag needs an integer";
  if (!strcmp(key, "CG Profile") || !strcmp(key, "Linker Options"))
    return "this flag needs a list, and a flag's value is an integer or a string";
  return *behavior == 'm' && (ox_attr_class(params[2]) != OX_ATTR_INTEGER ||
                              (behavior[1] == 'i' && ox_attr_int(params[2]) < 0))
             ? "max needs an integer, and min one that is not negative"
             : NULL;
}

static const OxAttrDef attrs[] = {
    {"llvm.zero", "A constant whose bits are all zero.", "#llvm.zero", .code = OX_LLVM_ZERO_ATTR},
    {"llvm.undef", "A constant with unspecified bits.", "#llvm.undef", .code = OX_LLVM_UNDEF_ATTR},
    {"llvm.poison", "The poison constant.", "#llvm.poison", .code = OX_LLVM_POISON_ATTR},
    {"llvm.memory_effects", "What a function may do to each kind of memory.",
     "#llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, "
     "targetMem0 = none, targetMem1 = none>",
     "other: llvm.mod_ref, argMem: llvm.mod_ref, inaccessibleMem: llvm.mod_ref, "
     "errnoMem: llvm.mod_ref, targetMem0: llvm.mod_ref, targetMem1: llvm.mod_ref",
     NAMED_PARAMS, .code = OX_LLVM_MEMORY_EFFECTS_ATTR},
    {"llvm.target_features", "The processor's features that a function may use.",
     "#llvm.target_features<[\"+ptx80\"]>", "features: string*", "`<` `[` $features `]` `>`",
     .code = OX_LLVM_TARGET_FEATURES_ATTR, .init = init_features},
    {"llvm.constant_range", "The integers from a lower bound up to an upper one; it may wrap.",
     "#llvm.constant_range<i32, 0, 1024>", "lower: int_attr, upper: int_attr",
     .code = OX_LLVM_CONSTANT_RANGE_ATTR, .init = init_range, .parse = parse_range,
     .print = print_range},
    {"llvm.dereferenceable", "How many bytes a pointer surely points at.",
     "#llvm.dereferenceable<bytes = 16>", "bytes: i64, mayBeNull: bool = false", NAMED_PARAMS,
     .code = OX_LLVM_DEREFERENCEABLE_ATTR},
    {"llvm.vscale_range", "The bounds of the hardware's vector scale.",
     "#llvm.vscale_range<minRange = 1 : i32, maxRange = 2 : i32>",
     "minRange: int_attr, maxRange: int_attr", NAMED_PARAMS, .code = OX_LLVM_VSCALE_RANGE_ATTR,
     .init = init_vscale},
    {"llvm.mlir.module_flag", "A module flag, and how it merges when modules are linked.",
     "#llvm.mlir.module_flag<error, \"wchar_size\", 4 : i32>",
     "behavior: llvm.flag_behavior, key: string, value: int_attr|string",
     .code = OX_LLVM_MODULE_FLAG_ATTR, .init = init_flag},
    {"llvm.blocktag", "A number for a block whose address is taken.", "#llvm.blocktag<id = 1>",
     "id: i32", NAMED_PARAMS, .code = OX_LLVM_BLOCKTAG_ATTR},
    {"llvm.blockaddress", "A tagged block of a function.",
     "#llvm.blockaddress<function = @f, tag = <id = 1>>", "function: symbol, tag: llvm.blocktag",
     NAMED_PARAMS, .code = OX_LLVM_BLOCKADDRESS_ATTR},
    {"llvm.dependent_libraries", "Libraries that the linker is to add.",
     "#llvm.dependent_libraries<\"m\">", "libs: string*", "`<` $libs `>`",
     .code = OX_LLVM_DEPENDENT_LIBRARIES_ATTR},
};

// ---- Constraints ----

static bool is_list(const OxAttr *attr, OxClass cls) {
  bool ok = ox_attr_class(attr) == OX_ATTR_ARRAY;
  for (size_t i = 0; ok && i < ox_attr_count(attr); i++)
    ok = ox_attr_class(ox_attr_at(attr, i)) == cls;
  return ok;
}

bool ox_llvm_is_list_of(const OxAttr *attr, OxLlvmAttr code) {
  bool ok = ox_attr_class(attr) == OX_ATTR_ARRAY;
  for (size_t i = 0; ok && i < ox_attr_count(attr); i++)
    ok = ox_llvm_attr(ox_attr_at(attr, i)) == code;
  return ok;
}

bool ox_llvm_is_string_list(OxAttr *attr) { return is_list(attr, OX_ATTR_STRING); }
static bool is_dict_list(OxAttr *attr) { return is_list(attr, OX_ATTR_DICT); }
static bool is_symbol_list(OxAttr *attr) { return is_list(attr, OX_ATTR_SYMBOL); }
static bool is_int_list(OxAttr *attr) { return is_list(attr, OX_ATTR_INTEGER); }
static bool is_flags(OxAttr *attr) { return ox_llvm_is_list_of(attr, OX_LLVM_MODULE_FLAG_ATTR); }

static bool is_passthrough(OxAttr *attr) {
  bool ok = ox_attr_class(attr) == OX_ATTR_ARRAY;
  for (size_t i = 0; ok && i < ox_attr_count(attr); i++) {
    OxAttr *item = ox_attr_at(attr, i);
    ok = ox_attr_class(item) == OX_ATTR_STRING ||
         (ox_llvm_is_string_list(item) && ox_attr_count(item) == 2);
  }
  return ok;
}

static bool is_alignment(OxAttr *attr) {
  uint64_t bytes = (uint64_t)ox_attr_int(attr);
  return ox_attr_class(attr) == OX_ATTR_INTEGER && ox_type_width(ox_attr_type(attr)) <= 64 &&
         bytes && !(bytes & (bytes - 1)) && bytes <= 1ULL << 32;
}

static const OxConstraintDef constraints[] = {
    {"strings", "an array of strings", .accepts_attr = ox_llvm_is_string_list, .starts = "["},
    {"dicts", "an array of dictionaries", .accepts_attr = is_dict_list, .starts = "["},
    {"symbols", "an array of symbols", .accepts_attr = is_symbol_list, .starts = "["},
    {"integers", "an array of integers", .accepts_attr = is_int_list, .starts = "["},
    {"module_flags", "an array of #llvm.mlir.module_flag", .accepts_attr = is_flags},
    {"passthrough", "an array of strings and pairs of strings", .accepts_attr = is_passthrough},
    {"alignment", "a power of two, at most 2^32", .accepts_attr = is_alignment},
};

bool ox_llvm_add_attrs(OxDialect *d) {
  return ox_dialect_add_enums(d, OX_TABLE(enums)) &&
         ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_attrs(d, OX_TABLE(attrs));
}

// ---- Functions and parameters ----

const OxLlvmAttrName ox_llvm_func_attrs[] = {
    {"convergent", "convergent", 'u'},
    {"no_inline", "noinline", 'u'},
    {"always_inline", "alwaysinline", 'u'},
    {"inline_hint", "inlinehint", 'u'},
    {"no_unwind", "nounwind", 'u'},
    {"will_return", "willreturn", 'u'},
    {"optimize_none", "optnone", 'u'},
    {"target_cpu", "target-cpu", 's'},
    {"tune_cpu", "tune-cpu", 's'},
    {"reciprocal_estimates", "reciprocal-estimates", 's'},
    {"prefer_vector_width", "prefer-vector-width", 's'},
    {"denormal_fp_math", "denormal-fp-math", 's'},
    {"denormal_fp_math_f32", "denormal-fp-math-f32", 's'},
    {"fp_contract", "fp-contract", 's'},
    {"instrument_function_entry", "instrument-function-entry", 's'},
    {"instrument_function_exit", "instrument-function-exit", 's'},
    {"no_infs_fp_math", "no-infs-fp-math", 'b'},
    {"no_nans_fp_math", "no-nans-fp-math", 'b'},
    {"no_signed_zeros_fp_math", "no-signed-zeros-fp-math", 'b'},
    {0},
};

const OxLlvmAttrName ox_llvm_param_attrs[] = {
    {"llvm.noundef", "noundef", 'u'},
    {"llvm.align", "align", 'i', 'p'},
    {"llvm.nonnull", "nonnull", 'u', 'p'},
    {"llvm.dereferenceable", "dereferenceable", 'i', 'p'},
    {"llvm.signext", "signext", 'u', 'i'},
    {"llvm.zeroext", "zeroext", 'u', 'i'},
    {"llvm.noalias", "noalias", 'u', 'p'},
    {"llvm.nocapture", "captures(none)", 'u', 'p'},
    {"llvm.readonly", "readonly", 'u', 'p'},
    {"llvm.writeonly", "writeonly", 'u', 'p'},
    {"llvm.readnone", "readnone", 'u', 'p'},
    {"llvm.range", "range", 'r', 'i'},
    {"llvm.dereferenceable_or_null", "dereferenceable_or_null", 'i', 'p'},
    {"llvm.byval", "byval", 't', 'p'},
    {"llvm.sret", "sret", 't', 'p'},
    {"llvm.byref", "byref", 't', 'p'},
    {"llvm.inalloca", "inalloca", 't', 'p'},
    {"llvm.preallocated", "preallocated", 't', 'p'},
    {"llvm.elementtype", "elementtype", 't', 'p'},
    {"llvm.returned", "returned", 'u'},
    {"llvm.nofree", "nofree", 'u', 'p'},
    {"llvm.nest", "nest", 'u', 'p'},
    {"llvm.inreg", "inreg", 'u'},
    {"llvm.alignstack", "alignstack", 'i'},
    {"llvm.allocalign", "allocalign", 'u', 'i'},
    {"llvm.allocptr", "allocptr", 'u', 'p'},
    {"llvm.writable", "writable", 'u', 'p'},
    {"llvm.dead_on_unwind", "dead_on_unwind", 'u', 'p'},
    {"llvm.dead_on_return", "dead_on_return", 'u', 'p'},
    {"llvm.nofpclass", "nofpclass", 'i', 'f'},
    {0},
};

const OxLlvmAttrName *ox_llvm_param_attr(const char *ours) {
  for (const OxLlvmAttrName *row = ox_llvm_param_attrs; row->ours; row++)
    if (strcmp(row->ours, ours) == 0)
      return row;
  return NULL;
}

// What the value of a parameter's attribute should have been, or NULL.
static const char *wanted_value(const OxLlvmAttrName *row, OxAttr *value, const OxType *type) {
  switch (row->kind) {
  case 'u':
    return ox_attr_class(value) == OX_ATTR_UNIT ? NULL : "a unit attribute";
  case 't':
    return ox_llvm_is_sized(ox_attr_as_type(value)) ? NULL : "an LLVM type with a size";
  case 'r':
    return ox_llvm_attr(value) == OX_LLVM_CONSTANT_RANGE_ATTR &&
                   ox_attr_type(ox_attr_at(value, 0)) == ox_type_scalar(type)
               ? NULL
               : "a #llvm.constant_range of the value's type";
  default:
    if (row->theirs[0] == 'a')
      return is_alignment(value) ? NULL : "a power of two, at most 2^32";
    if (row->applies_to == 'f' && ox_attr_int(value) > 1023)
      return "a mask of the ten classes of floats";
    return ox_attr_class(value) == OX_ATTR_INTEGER && ox_attr_int(value) > 0 ? NULL
                                                                             : "a positive integer";
  }
}

static bool is_listed(const char *list, const char *word) {
  const char *at = strstr(list, word);
  return at && at[-1] == ' ' && at[strlen(word)] == ' ';
}

static bool verify_exclusions(OxOp *op, const OxAttr *dict) {
  static const char *const groups[] = {
      " llvm.signext llvm.zeroext ", " llvm.readonly llvm.writeonly llvm.readnone ",
      " llvm.byval llvm.sret llvm.byref llvm.inalloca "
      "llvm.preallocated llvm.nest ",
      " llvm.sret llvm.returned ", " llvm.writable llvm.readonly llvm.readnone "};
  for (size_t g = 0; ox_attr_count(dict) > 1 && g < OX_COUNT(groups); g++) {
    const char *first = NULL;
    for (size_t i = 0; i < ox_attr_count(dict); i++) {
      const char *name = ox_attr_bytes(ox_dict_name(dict, i));
      if (!*name || *name == ' ' || !is_listed(groups[g], name))
        continue;
      if (first)
        return ox_op_error(op, "has both '%s' and '%s' on one value", first, name);
      first = name;
    }
  }
  return true;
}

bool ox_llvm_verify_param(OxOp *op, const OxAttr *attrs_of_one, OxType *type, bool is_result) {
  static const char params_only[] =
      " byval sret byref inalloca preallocated nest returned nofree captures(none) readonly "
      "writeonly readnone allocalign allocptr elementtype writable dead_on_unwind dead_on_return ";
  size_t count = ox_attr_count(attrs_of_one);
  for (size_t i = 0; i < count; i++) {
    const char *name = ox_attr_bytes(ox_dict_name(attrs_of_one, i));
    const OxLlvmAttrName *row = ox_llvm_param_attr(name);
    if (!row) // another dialect's
      continue;
    const OxType *scalar = ox_type_scalar(type);
    const char *wanted = wanted_value(row, ox_attr_at(attrs_of_one, i), type);
    if (row->applies_to == 'p' ? !is_ptr(scalar)
        : row->applies_to == 'i'
            ? !is_int(scalar)
            : row->applies_to == 'f' && !is_float(scalar) && !is_aggregate(scalar))
      return ox_op_error(op, "has '%s', which is for %s, on %s", name,
                         row->applies_to == 'p'   ? "pointers"
                         : row->applies_to == 'i' ? "integers"
                                                  : "floats",
                         ox_type_str(type));
    if (wanted)
      return ox_op_error(op, "attribute '%s' must be %s", name, wanted);
    if (is_result && row != ox_llvm_param_attrs && is_listed(params_only, row->theirs))
      return ox_op_error(op, "has '%s', which is for parameters, on its result", name);
  }
  return count < 2 || verify_exclusions(op, attrs_of_one);
}

bool ox_llvm_verify_result_attrs(OxOp *op, const OxAttr *list, OxType *type) {
  if (ox_attr_count(list) > 1 || (!type && ox_attr_count(ox_attr_at(list, 0))))
    return ox_op_error(op, "has 'res_attrs' for a result that it does not have");
  return ox_llvm_verify_param(op, ox_attr_at(list, 0), type, true);
}

bool ox_llvm_verify_arg_attrs(OxOp *op, size_t first, size_t count) {
  const OxAttr *args = ox_get(op, "arg_attrs"), *results = ox_get(op, "res_attrs");
  if (args && ox_attr_count(args) != count)
    return ox_op_error(op, "has %zu 'arg_attrs' for %zu arguments", ox_attr_count(args), count);
  for (size_t i = 0; args && i < count; i++)
    if (!ox_llvm_verify_param(op, ox_attr_at(args, i), ox_op_operand_type(op, first + i), false))
      return false;
  return !results || ox_llvm_verify_result_attrs(op, results, ox_op_result_type(op, 0));
}
