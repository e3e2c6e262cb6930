// Which instructions and intrinsics libNVVM takes as they are, and what stands for the others.
#include "nvvm.h"

#include <stdlib.h>

Operation ox_ll_operation_of(const OxOp *op, const char *name, size_t count) {
  Operation o = {.name = name, .result = ox_op_result_type(op, 0), .count = count};
  for (size_t i = 0; i < count; i++)
    o.types[i] = ox_op_operand_type(op, i);
  return o;
}

void ox_ll_helper_arguments(Writer *w, const OxOp *op, size_t count) {
  put_char(w, '(');
  for (size_t i = 0; i < count; i++) {
    put_comma(w, i);
    put_typed(w, ox_op_operand(op, i));
  }
  put_char(w, ')');
  end_instruction(w, &(Decor){0});
}

static bool is_short_float(const OxType *type) {
  return ox_type_class(type) == OX_TYPE_FLOAT && ox_type_width(type) == 16;
}

static bool needs_helper(const Writer *w, const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  const OxType *from = ox_type_scalar(ox_op_operand_type(op, 0));
  const OxType *to = ox_type_scalar(ox_op_result_type(op, 0));
  bool converts = code >= OX_LLVM_FPTRUNC && code <= OX_LLVM_SITOFP;
  bool computes = (code >= OX_LLVM_FADD && code <= OX_LLVM_FREM) || code == OX_LLVM_FCMP;
  if (converts && (is_short_float(from) || is_short_float(to)) &&
      OX_MAX(ox_type_width(from), ox_type_width(to)) > 64)
    return true;
  return ((converts || computes) && (is_soft(w, from) || is_soft(w, to))) ||
         (code == OX_LLVM_FNEG && w->typed);
}

bool ox_ll_nvvm_instruction(Writer *w, OxOp *op, const Decor *decor) {
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_VA_ARG || code == OX_LLVM_INDIRECTBR)
    return !ox_ll_fail(w, "is not supported by libNVVM");
  if (code >= OX_LLVM_LOAD && code <= OX_LLVM_FENCE && code != OX_LLVM_GEP &&
      ox_ll_nvvm_atomic(w, op))
    return true;
  if (!needs_helper(w, op))
    return w->typed && ox_ll_typed_instruction(w, op, decor);
  Operation o = ox_ll_operation_of(op, code == OX_LLVM_FCMP ? decor->opcode.data : ox_ll_opcode(op),
                                   ox_op_operand_count(op));
  begin_instruction(w, op);
  put(w, "call ");
  ox_ll_helper(w, &o);
  ox_ll_helper_arguments(w, op, o.count);
  return true;
}

// ---- Intrinsics ----

static bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

static bool is_listed(const char *list, const char *word) {
  return ox_ll_is_listed(list, word, strlen(word));
}

// The name without "llvm." and without the types at its end.
static char *base_name(Writer *w, const OxAttr *symbol) {
  char *name = ox_arena_format(w->scratch, "%s", ox_attr_bytes(symbol) + strlen("llvm."));
  for (char *dot; (dot = strrchr(name, '.')); *dot = 0) {
    const char *digits = dot + 1 + strspn(dot + 1, "bfipv");
    if (digits == dot + 1 || *digits < '0' || *digits > '9')
      break;
  }
  return name;
}

// libNVVM takes an intrinsic that it does not know for an external function, so each is checked.
static void check_nvidia(Writer *w, Call *call) {
  static const char families[] = " vote match membar barrier0 prmt isspacep reflect lohi ";
  static const char registers[] = " tid ntid ctaid nctaid laneid warpid nwarpid smid nsmid gridid "
                                  "lanemask clock clock64 warpsize pm0 pm1 pm2 pm3 ";
  static const char arithmetic[] =
      " add mul div fma rcp sqrt rsqrt ex2 lg2 sin cos fabs fmin fmax floor ceil trunc round "
      "saturate mulhi mul24 sad d2f d2i d2ui d2ll d2ull f2i f2ui f2ll f2ull i2d ui2d ll2d ull2d "
      "i2f ui2f ll2f ull2f ";
  const char *name = ox_attr_bytes(call->symbol) + strlen("llvm.nvvm.");
  const char *last = strrchr(ox_attr_bytes(call->symbol), '.') + 1;
  size_t family = strcspn(name, ".");
  bool known = ox_ll_is_listed(families, name, family) || !strcmp(name, "bar.warp.sync") ||
               (starts_with(name, "shfl.sync.") && is_listed(" i32 f32 ", last));
  if (starts_with(name, "read.ptx.sreg.")) {
    const char *reg = name + strlen("read.ptx.sreg.");
    known = ox_ll_is_listed(registers, reg, strcspn(reg, ".")) || starts_with(reg, "envreg");
  } else if (ox_ll_is_listed(arithmetic, name, family) && !strstr(name, "nan")) {
    known = is_listed(" f d i ui ll ull rn rz rm rp ftz hi lo f32 f64 ", last);
    // LLVM has since given some of these a suffix for their type.
    if (is_listed(" f32 f64 ", last))
      call->symbol =
          ox_string_attr(w->ctx, ox_arena_format(w->scratch, "llvm.nvvm.%.*s%s", (int)(last - name),
                                                 name, last[1] == '3' ? "f" : "d"));
  }
  if (!known || strstr(name, "cluster"))
    ox_ll_fail(w, "calls 'llvm.nvvm.%s', which libNVVM does not have; the LLVM back end does",
               name);
}

// Names the intrinsic `base`, with the types of the arguments whose numbers are in `overloads`.
static void rename_call(Writer *w, Call *call, const char *base, const char *overloads) {
  size_t start = w->out.size;
  PUT_FORMAT(w, "llvm.%s", base);
  for (const char *at = overloads; *at; at++) {
    put_char(w, '.');
    ox_ll_mangled_type(w, call->arguments[*at - '0'].type);
  }
  call->symbol = ox_ll_take(w, start);
}

// Without optimisation libNVVM takes a pointer that states no alignment for a fully aligned one.
static void state_alignments(Call *call) {
  for (size_t i = 0; i < call->count; i++)
    if (is_pointer(call->arguments[i].type) &&
        !ox_attr_find(ox_attr_at(call->arg_attrs, i), "llvm.align"))
      call->arguments[i].alignment = 1;
}

static void call_helper(Writer *w, Call *call, const char *base) {
  // The other arguments of these only allow more, or tell what is likely.
  if (is_listed(" abs ctlz cttz expect expect.with.probability ", base))
    call->count = OX_MIN(call->count, 1);
  Operation o = {.name = base, .result = call->result};
  for (; o.count < OX_MIN(call->count, MAX_HELPER_ARGUMENTS); o.count++)
    o.types[o.count] = call->arguments[o.count].type;
  size_t start = w->out.size;
  ox_ll_helper(w, &o);
  call->helper = ox_ll_cut(w, start);
  call->arg_attrs = NULL;
  call->result_attrs = (Text){0};
}

bool ox_ll_nvvm_intrinsic(Writer *w, Call *call) {
  static const char hints[] = " experimental.noalias.scope.decl invariant.start invariant.end "
                              "prefetch var.annotation dbg.label donothing sideeffect ";
  char *base = base_name(w, call->symbol);
  call->bundles = 0;
  if (is_listed(hints, base)) {
    if (gives_value(call->op)) {
      begin_instruction(w, call->op);
      ox_ll_expand(w, &(Operation){.result = call->result}, "bitcast $R null to $R\n");
    }
    return false;
  }
  if (w->typed && starts_with(base, "dbg.") && call->count == 3 &&
      !ox_ll_is_old_expression(w, call->arguments[2].attr))
    return false;
  if (starts_with(base, "nvvm.")) {
    check_nvidia(w, call);
  } else if (is_listed(" memcpy memcpy.inline memmove memset memset.inline ", base) &&
             call->count == 4) {
    base[strcspn(base, ".")] = 0;
    state_alignments(call);
    rename_call(w, call, base, strcmp(base, "memset") ? "012" : "02");
  } else if (starts_with(base, "lifetime.") && call->count == 1) {
    call->arguments[1] = call->arguments[0];
    call->arguments[0] = (Argument){.type = int_type(w, 64), .attr = ox_i64_attr(w->ctx, -1)};
    call->count = 2;
    call->arg_attrs = NULL;
    rename_call(w, call, base, "1");
  } else if (!strcmp(base, "ubsantrap")) {
    call->count = 0;
    rename_call(w, call, "trap", "");
  } else if (!is_listed(" assume trap debugtrap dbg.declare dbg.value ", base)) {
    call_helper(w, call, base);
  }
  return true;
}

// ---- Kernels ----

static void begin_annotation(Writer *w, OxOp *func, size_t *start) {
  put(w, "!nvvm.annotations = !{");
  *start = w->out.size;
  put(w, "!{");
  ox_ll_typed_symbol(w, func);
}

static void end_annotation(Writer *w, size_t start) {
  put_char(w, '}');
  ox_ll_mark_since(w, MARK_SPELLED, start);
  put(w, "}\n");
}

static void annotate(Writer *w, OxOp *func, const char *key, const char *axis, int64_t value) {
  size_t start;
  begin_annotation(w, func, &start);
  PUT_FORMAT(w, ", !\"%s%s\", i32 %d", key, axis, (int)value);
  end_annotation(w, start);
}

// The value of a string attribute in the function's `passthrough`, which is where clang's are.
static const char *passed(const OxOp *func, const char *key) {
  const OxAttr *list = ox_op_attr_at(func, OX_LLVM_FUNC_PASSTHROUGH);
  for (size_t i = 0; i < ox_attr_count(list); i++) {
    const OxAttr *pair = ox_attr_at(list, i);
    if (ox_attr_count(pair) == 2 && ox_attr_size(ox_attr_at(pair, 0)) &&
        !strcmp(ox_attr_bytes(ox_attr_at(pair, 0)), key))
      return ox_attr_bytes(ox_attr_at(pair, 1));
  }
  return NULL;
}

static const struct Bound {
  const char *ours, *passed, *key;
  bool has_axes;
} bounds[] = {
    {"nvvm.maxntid", "nvvm.maxntid", "maxntid", true},
    {"nvvm.reqntid", "nvvm.reqntid", "reqntid", true},
    {"nvvm.cluster_dim", "nvvm.cluster_dim", "cluster_dim_", true},
    {"nvvm.cluster_max_blocks", "nvvm.maxclusterrank", "cluster_max_blocks"},
    {"nvvm.minctasm", "nvvm.minctasm", "minctasm"},
    {"nvvm.maxnreg", "nvvm.maxnreg", "maxnreg"},
};

static void annotate_bound(Writer *w, OxOp *func, const struct Bound *bound) {
  static const char *const axes[] = {"x", "y", "z"};
  const OxAttr *value = ox_op_attr(func, bound->ours);
  const char *text = value ? NULL : passed(func, bound->passed);
  for (size_t i = 0; (value || text) && i < (bound->has_axes ? OX_COUNT(axes) : 1); i++) {
    int64_t number = 1;
    if (text && *text) {
      char *end;
      number = strtol(text, &end, 10);
      text = end + (*end == ',');
    } else if (value && !bound->has_axes) {
      number = ox_attr_int(value);
    } else if (i < ox_attr_count(value)) {
      number = ox_attr_int_at(value, i);
    }
    annotate(w, func, bound->key, bound->has_axes ? axes[i] : "", number);
  }
}

static void annotate_grid_constants(Writer *w, OxOp *func) {
  const OxAttr *list = ox_op_attr_at(func, OX_LLVM_FUNC_ARG_ATTRS);
  size_t start = 0, count = 0;
  for (size_t i = 0; i < ox_attr_count(list); i++) {
    if (!ox_attr_find(ox_attr_at(list, i), "nvvm.grid_constant"))
      continue;
    if (!count)
      begin_annotation(w, func, &start);
    PUT_FORMAT(w, count++ ? ", i32 %zu" : ", !\"grid_constant\", !{i32 %zu", i + 1);
  }
  if (count) {
    put_char(w, '}');
    end_annotation(w, start);
  }
}

static bool is_kernel(const OxOp *func) {
  return ox_op_attr(func, "nvvm.kernel") ||
         ox_attr_int(ox_op_attr_at(func, OX_LLVM_FUNC_CCONV)) == OX_LLVM_PTX_KERNEL;
}

void ox_ll_annotate(Writer *w, OxOp *func) {
  w->op = func;
  if (ox_op_attr(func, "nvvm.blocksareclusters"))
    ox_ll_fail(w, "has 'nvvm.blocksareclusters', which libNVVM does not support");
  if (is_kernel(func))
    annotate(w, func, "kernel", "", 1);
  for (size_t i = 0; i < OX_COUNT(bounds); i++)
    annotate_bound(w, func, &bounds[i]);
  annotate_grid_constants(w, func);
}

// ---- What link-time optimisation must keep ----

bool ox_ll_is_used_list(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_GLOBAL &&
         !strcmp(ox_attr_bytes(ox_symbol_name(op)), "llvm.used");
}

// The host reaches kernels, and globals in global and constant memory, by their names.
static bool is_for_host(const OxOp *op) {
  enum { GLOBAL = 1, CONSTANT = 4 };
  if (ox_llvm_op(op) == OX_LLVM_FUNC)
    return ox_op_body(op) && is_kernel(op);
  if (ox_llvm_op(op) != OX_LLVM_GLOBAL ||
      ox_attr_int(ox_op_attr_at(op, OX_LLVM_SYM_LINKAGE)) != OX_LLVM_EXTERNAL)
    return false;
  int64_t space = ox_attr_int(ox_op_attr_at(op, OX_LLVM_GLOBAL_ADDR_SPACE));
  return (space == GLOBAL || space == CONSTANT) &&
         (ox_op_body(op) || ox_op_attr_at(op, OX_LLVM_GLOBAL_VALUE));
}

static void put_used(Writer *w, const OxOp *symbol, size_t index) {
  OxType *generic = ox_llvm_ptr_type(w->ctx, 0);
  put_comma(w, index);
  put_type(w, generic);
  put(w, ox_ll_address_type(w, symbol) == generic ? " bitcast (" : " addrspacecast (");
  ox_ll_typed_symbol(w, symbol);
  put(w, " to ");
  put_type(w, generic);
  put_char(w, ')');
}

void ox_ll_used_list(Writer *w) {
  size_t start = w->out.size, count = 0;
  OX_EACH_OP(op, ox_op_body(w->module->op)) {
    if (is_for_host(op))
      put_used(w, op, count++);
    OX_EACH_OP(item, ox_ll_is_used_list(op) ? ox_op_body(op) : NULL)
      if (ox_llvm_op(item) == OX_LLVM_ADDRESSOF)
        put_used(w, ox_symbol_lookup(w->module->symbols, ox_op_attr_at(item, 0)), count++);
  }
  Text items = ox_ll_cut(w, start);
  if (!count)
    return;
  PUT_FORMAT(w, "@llvm.used = appending global [%zu x %s] [", count, w->typed ? "i8*" : "ptr");
  put_text(w, items);
  put(w, "], section \"llvm.metadata\"\n");
}
