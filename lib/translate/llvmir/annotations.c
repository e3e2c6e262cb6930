// What libNVVM reads from metadata and lists, where LLVM has attributes.
#include "writer.h"

#include <stdlib.h>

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
  const char *text = value ? NULL : ox_llvm_passed(func, bound->passed);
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

void ox_ll_annotate_grid_constants(Writer *w, OxOp *func) {
  const OxAttr *list = ox_get(func, "arg_attrs");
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

void ox_ll_annotate(Writer *w, OxOp *func) {
  w->op = func;
  if (ox_op_attr(func, "nvvm.blocksareclusters"))
    ox_ll_fail(w, "has 'nvvm.blocksareclusters', which libNVVM does not support");
  if (ox_is_kernel(func))
    annotate(w, func, "kernel", "", 1);
  for (size_t i = 0; i < OX_COUNT(bounds); i++)
    annotate_bound(w, func, &bounds[i]);
  ox_ll_annotate_grid_constants(w, func);
}

// ---- What link-time optimisation must keep ----

bool ox_ll_is_used_list(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_GLOBAL &&
         !strcmp(ox_attr_bytes(ox_symbol_name(op)), "llvm.used");
}

// The host reaches kernels, and globals in global and constant memory, by their names. One that
// names no space lies in global memory.
static bool is_for_host(const OxOp *op) {
  enum { GENERIC = 0, GLOBAL = 1, CONSTANT = 4 };
  if (ox_llvm_op(op) == OX_LLVM_FUNC)
    return ox_op_body(op) && ox_is_kernel(op);
  if (ox_llvm_op(op) != OX_LLVM_GLOBAL || ox_get_int(op, "linkage") != OX_LLVM_EXTERNAL)
    return false;
  int64_t space = ox_get_int(op, "addr_space");
  return (space == GENERIC || space == GLOBAL || space == CONSTANT) &&
         (ox_op_body(op) || ox_get(op, "value"));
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
        put_used(w, ox_symbol_lookup(w->module->symbols, ox_get(item, "global_name")), count++);
  }
  Text items = ox_ll_cut(w, start);
  if (!count)
    return;
  PUT_FORMAT(w, "@llvm.used = appending global [%zu x %s] [", count, w->typed ? "i8*" : "ptr");
  put_text(w, items);
  put(w, "], section \"llvm.metadata\"\n");
}
