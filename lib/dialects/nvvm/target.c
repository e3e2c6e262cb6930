// Works out what a module needs of its target, and checks it against an architecture.
#include "dialects/nvvm/rows.h"

// The function attributes that not every architecture has.
static const Need attribute_needs[] = {
    {SM90, 78, "nvvm.cluster_dim"},
    {SM90, 78, "nvvm.cluster_max_blocks"},
    {SM90, 90, "nvvm.blocksareclusters"},
};

static void require(Need *sum, Need need) {
  sum->archs &= need.archs;
  sum->ptx = OX_MAX(sum->ptx, need.ptx);
}

static void require_of_function(Need *sum, OxOp *op) {
  for (size_t i = 0; i < OX_COUNT(attribute_needs); i++)
    if (ox_attr_find(ox_op_extra_attrs(op), attribute_needs[i].when)) {
      require(sum, attribute_needs[i]);
      sum->when = attribute_needs[i].when;
    }
  OxAttr *args = ox_op_attr(op, "arg_attrs");
  for (size_t i = 0; i < ox_attr_count(args); i++)
    if (ox_attr_find(ox_attr_at(args, i), "nvvm.grid_constant"))
      require(sum, (Need){SM80, 77});
}

// What one op needs. `when` names the attribute or intrinsic that is the cause, if one is.
static Need need_of(OxOp *op, const OxOpKind *intrinsic_call) {
  Need sum = {SM80};
  if (ox_op_code(op, &ox_nvvm_dialect)) {
    const Row *row = ox_op_data(op);
    for (const Need *need = row->needs; need && need->archs; need++)
      if (ox_nvvm_holds(op, need->when))
        require(&sum, *need);
  } else if (ox_op_kind(op) == intrinsic_call) {
    sum.when = ox_attr_bytes(ox_op_attr(op, "intrin"));
    require(&sum, ox_nvvm_intrinsic_need(sum.when));
  } else if (ox_op_has_trait(op, OX_FUNCTION)) {
    require_of_function(&sum, op);
  }
  return sum;
}

static void report(OxOp *op, OxSeverity severity, Need need, const char *ending, const char *arch) {
  OxBuffer text = {.ctx = ox_op_context(op)};
  ox_buffer_format(&text, "'%s' op ", ox_op_name(op));
  if (need.when)
    ox_buffer_format(&text, "with '%s' ", need.when);
  ox_buffer_text(&text, "needs ");
  ox_nvvm_put_archs(&text, need.archs);
  ox_buffer_format(&text, "%s%s", ending, arch);
  ox_report(text.ctx, severity, ox_op_loc(op), ox_buffer_string(&text));
  ox_buffer_free(&text);
}

static const OxOpKind *intrinsic_call_kind(OxOp *root) {
  return ox_find_op(ox_op_context(root), "llvm.call_intrinsic");
}

unsigned ox_nvvm_check_and_list(OxOp *root, const OxArch *arch, OxArena *arena, OpList *ops) {
  const OxOpKind *call = intrinsic_call_kind(root);
  Need sum = {ox_nvvm_arch_bit(arch), ox_arch_ptx(arch)};
  for (OxOp *op = root; op; op = ox_walk_next(root, op)) {
    Need need = need_of(op, call);
    if (!(need.archs & ox_nvvm_arch_bit(arch)))
      report(op, OX_ERROR, need, ", but the target is ", ox_arch_name(arch));
    require(&sum, need);
    if (ops && op != root && ox_op_code(op, &ox_nvvm_dialect))
      OX_PUSH(arena, *ops, op);
  }
  return sum.archs ? sum.ptx : 0;
}

unsigned ox_nvvm_check_arch(OxOp *root, const OxArch *arch) {
  return root && arch ? ox_nvvm_check_and_list(root, arch, NULL, NULL) : 0;
}

// Reports `op`, and the earlier ops that rule out the architectures that it needs.
static void report_conflict(OxOp *root, OxOp *op, const OxOpKind *call) {
  Need need = need_of(op, call);
  report(op, OX_ERROR, need, need.archs ? ", and no such target has the rest of the module" : "",
         "");
  for (OxOp *other = root; need.archs; other = ox_walk_next(root, other)) {
    Need rival = need_of(other, call);
    if (need.archs & ~rival.archs)
      report(other, OX_NOTE, rival, "", "");
    need.archs &= rival.archs;
  }
}

const OxArch *ox_nvvm_lowest_arch(OxOp *root) {
  if (!root)
    return NULL;
  const OxOpKind *call = intrinsic_call_kind(root);
  ArchSet archs = SM80;
  for (OxOp *op = root; op; op = ox_walk_next(root, op))
    if (!(archs &= need_of(op, call).archs)) {
      report_conflict(root, op, call);
      return NULL;
    }
  return ox_arch_at((size_t)__builtin_ctz(archs));
}

// ---- For reference pages ----

static bool put_need(OxBuffer *out, Need need) {
  if (need.archs != SM80 || !need.when)
    ox_nvvm_put_archs(out, need.archs);
  return !need.ptx ||
         ox_buffer_format(out, "%sPTX %u.%u", need.archs != SM80 || !need.when ? ", " : "",
                          need.ptx / 10, need.ptx % 10);
}

bool ox_nvvm_describe_targets(OxBuffer *out, const OxOpDef *def) {
  if (!out || !def || def->verify != ox_nvvm_verify_row)
    return false;
  const Row *row = def->data;
  Need base = {SM80, ox_arch_ptx(ox_arch_at(0))};
  for (const Need *need = row->needs; need && need->archs; need++)
    if (!need->when)
      require(&base, *need);
  bool ok = put_need(out, base);
  for (const Need *need = row->needs; ok && need && need->archs; need++)
    if (need->when)
      ok = ox_buffer_format(out, "; with `%s`: ", need->when) && put_need(out, *need);
  return ok;
}
