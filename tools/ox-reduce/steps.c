#include "ox-reduce/steps.h"

#include <string.h>

#define EACH_OP(op, root) for (OxOp *op = ox_walk_next(root, root); op; op = ox_walk_next(root, op))

static bool takes(Cut *cut) {
  size_t number = cut->seen++;
  return number >= cut->first && number < cut->end;
}

static bool is_in(const OxOp *op, const char *prefix) {
  return strncmp(ox_op_name(op), prefix, strlen(prefix)) == 0;
}

// ---- Stand-ins for the values that go ----

static OxValue *build_zero(Cut *cut, const OxOp *scope, OxType *type) {
  if (!is_in(scope, "mir.") && ox_llvm_is_value_type(type))
    return ox_op_result(ox_build(cut->b, "llvm.mlir.zero", NULL, 0, type), 0);
  bool is_mir = ox_mir_size_of(type) >= 0;
  ox_begin(cut->b, is_mir ? "mir.const" : "builtin.unrealized_conversion_cast");
  if (is_mir)
    ox_add_attr_at(cut->b, 0, ox_attr_get(ox_type_context(type), "mir.zero", NULL, 0));
  ox_add_result(cut->b, type);
  return ox_finish_value(cut->b);
}

// Gives each operand that has lost its value a zero from the start of its function.
static void mend(Cut *cut, OxMap *lost_types) {
  const OxOp *scope = NULL;
  OxMap *zeros = NULL;
  EACH_OP(op, cut->module) {
    OxType **types = ox_map_get(lost_types, op);
    for (size_t i = 0; types && i < ox_op_operand_count(op); i++) {
      if (ox_op_operand(op, i))
        continue;
      if (scope != ox_op_ancestor(op, OX_ISOLATED)) {
        scope = ox_op_ancestor(op, OX_ISOLATED);
        zeros = ox_map_create(cut->arena);
      }
      ox_builder_before(cut->b, ox_block_first(ox_op_body(scope)));
      if (!ox_map_get(zeros, types[i]))
        ox_map_set(zeros, types[i], build_zero(cut, scope, types[i]));
      ox_op_set_operand(op, i, ox_map_get(zeros, types[i]));
    }
  }
}

// Notes the type of a value that is about to go, at each of its uses.
static void lose(Cut *cut, OxMap *lost_types, const OxValue *value) {
  for (OxUse *use = ox_value_first_use(value); use; use = ox_use_next(use)) {
    const OxOp *op = ox_use_op(use);
    OxType **types = ox_map_get(lost_types, op);
    if (!types)
      ox_map_set(lost_types, op,
                 types = ox_arena_alloc(cut->arena, ox_op_operand_count(op), sizeof(OxType *)));
    types[ox_use_index(use)] = ox_value_type(value);
  }
}

// Erases each op for which `goes` holds.
static void erase_ops(Cut *cut, bool (*goes)(Cut *cut, OxOp *op, const void *data),
                      const void *data) {
  OxMap *lost_types = ox_map_create(cut->arena);
  for (OxOp *op = ox_walk_next(cut->module, cut->module), *next; op; op = next) {
    bool erase = goes(cut, op, data);
    next = (erase ? ox_walk_skip : ox_walk_next)(cut->module, op);
    for (size_t i = 0; erase && i < ox_op_result_count(op); i++)
      lose(cut, lost_types, ox_op_result(op, i));
    if (erase)
      ox_op_erase(op);
  }
  mend(cut, lost_types);
}

// ---- Symbols ----

static bool names_any(const OxAttr *attr, OxMap *gone, OxMap *clean) {
  OxClass cls = ox_attr_class(attr);
  if (cls == OX_ATTR_SYMBOL)
    return ox_map_get(gone, ox_attr_at(attr, 0));
  if ((cls != OX_ATTR_ARRAY && cls != OX_ATTR_DICT && cls != OX_ATTR_DIALECT) ||
      ox_map_get(clean, attr))
    return false;
  for (size_t i = 0; i < ox_attr_count(attr); i++)
    if (names_any(ox_attr_at(attr, i), gone, clean))
      return true;
  return !ox_map_set(clean, attr, clean);
}

typedef struct Gone {
  OxMap *names, *clean;
  bool *more;
} Gone;

static bool goes_with_symbol(Cut *cut, OxOp *op, const void *data) {
  const Gone *gone = data;
  OxAttr *name = ox_op_parent(op) == cut->module ? ox_symbol_name(op) : NULL;
  if (name && ox_map_get(gone->names, name))
    return true;
  if (ox_map_get(gone->clean, ox_op_attr_key(op)) ||
      !names_any(ox_op_attrs(op), gone->names, gone->clean))
    return !ox_map_set(gone->clean, ox_op_attr_key(op), op);
  *gone->more |= name && ox_map_set(gone->names, name, name);
  return !ox_op_has_trait(op, OX_TERMINATOR);
}

static void drop_symbols(Cut *cut) {
  bool more = false;
  Gone gone = {ox_map_create(cut->arena), .more = &more};
  for (OxOp *op = ox_block_first(ox_op_body(cut->module)); op; op = ox_op_next(op))
    if (ox_symbol_name(op) && takes(cut))
      more = ox_map_set(gone.names, ox_symbol_name(op), op);
  while (more) {
    more = false;
    gone.clean = ox_map_create(cut->arena);
    erase_ops(cut, goes_with_symbol, &gone);
  }
}

static void drop_bodies(Cut *cut) {
  static const char *const only_for_definitions[] = {"linkage", "comdat", "sym_visibility"};
  EACH_OP(op, cut->module) {
    if (!ox_op_has_trait(op, OX_FUNCTION) || !ox_op_body(op) || !takes(cut))
      continue;
    while (ox_op_body(op))
      ox_block_erase(ox_op_body(op));
    for (size_t i = 0; i < sizeof only_for_definitions / sizeof *only_for_definitions; i++)
      ox_op_set_attr(op, only_for_definitions[i], NULL);
  }
}

// ---- Control flow ----

static void drop_unreachable(Cut *cut) {
  EACH_OP(op, cut->module)
  for (size_t r = 0; r < ox_op_region_count(op); r++)
    ox_erase_unreachable(ox_dom_tree_create(cut->arena, ox_op_region(op, r)), ox_op_region(op, r));
}

static void choose_successors(Cut *cut, bool last) {
  OxInterface branch = ox_interface(ox_op_context(cut->module), OX_BRANCH_INTERFACE);
  EACH_OP(op, cut->module) {
    const OxBranchMethods *methods = ox_op_interface(op, branch);
    size_t count = ox_op_successor_count(op), first;
    // A two-way branch has one chance in each of two steps; a wider one has one for each successor.
    for (size_t k = 0; methods && count > 1 && k < (count == 2 ? 1 : last ? 0 : count); k++) {
      if (!takes(cut))
        continue;
      size_t chosen = count == 2 ? last : k, size = ox_op_successor_args(op, chosen, &first);
      OxValue **args = ox_arena_alloc(cut->arena, size, sizeof(OxValue *));
      for (size_t i = 0; i < size; i++)
        args[i] = ox_op_operand(op, first + i);
      ox_builder_before(cut->b, op);
      OxOp *jump = methods->jump(cut->b, op, ox_op_successor(op, chosen), args, size);
      ox_op_erase(op);
      op = jump;
      break;
    }
  }
  drop_unreachable(cut);
}

static void take_first_successors(Cut *cut) { choose_successors(cut, false); }
static void take_second_successors(Cut *cut) { choose_successors(cut, true); }

static void end_early(Cut *cut) {
  EACH_OP(op, cut->module) {
    bool known = is_in(op, "llvm.") || is_in(op, "mir.");
    if (!known || !ox_op_successor_count(op) || !takes(cut))
      continue;
    ox_builder_before(cut->b, op);
    OxOp *end =
        ox_build(cut->b, is_in(op, "mir.") ? "mir.trap" : "llvm.unreachable", NULL, 0, NULL);
    ox_op_erase(op);
    op = end;
  }
  drop_unreachable(cut);
}

static void join_blocks(Cut *cut) {
  drop_unreachable(cut);
  for (OxOp *op = cut->module; op;) {
    OxBlock *block = ox_op_block(op),
            *next = ox_op_successor_count(op) == 1 ? ox_op_successor(op, 0) : NULL;
    if (!next || next == block || ox_edge_next(ox_block_first_edge(next)) || !takes(cut)) {
      op = ox_walk_next(cut->module, op);
      continue;
    }
    size_t first;
    for (size_t i = ox_op_successor_args(op, 0, &first); i--;)
      ox_value_replace_uses(ox_block_arg(next, i), ox_op_operand(op, first + i));
    ox_op_erase(op);
    for (op = ox_block_first(next); ox_block_first(next);)
      ox_op_move(ox_block_first(next), block, NULL);
    ox_block_erase(next);
  }
}

// ---- Ops and attributes ----

static bool is_taken(Cut *cut, OxOp *op, const void *data) {
  return !ox_op_has_trait(op, OX_TERMINATOR) && !ox_symbol_name(op) && takes(cut);
}

static void drop_ops(Cut *cut) { erase_ops(cut, is_taken, NULL); }

// Puts in an op's place one of its operands, or an argument of its function.
static bool is_bypassed(Cut *cut, OxOp *op, const void *data) {
  const OxBlock *entry = ox_op_body(ox_op_ancestor(op, OX_ISOLATED));
  size_t operands = ox_op_operand_count(op);
  for (size_t i = 0; ox_op_result_count(op) == 1 && i < operands + ox_block_arg_count(entry); i++) {
    OxValue *value = i < operands ? ox_op_operand(op, i) : ox_block_arg(entry, i - operands);
    if (ox_value_type(value) == ox_op_result_type(op, 0) && takes(cut)) {
      ox_value_replace_uses(ox_op_result(op, 0), value);
      return true;
    }
  }
  return false;
}

static void bypass_ops(Cut *cut) { erase_ops(cut, is_bypassed, NULL); }

static void drop_attributes(Cut *cut) {
  for (OxOp *op = cut->module; op; op = ox_walk_next(cut->module, op)) {
    const OxAttr *attrs = ox_op_attrs(op);
    for (size_t i = 0; i < ox_attr_count(attrs); i++) {
      const char *name = ox_attr_bytes(ox_dict_name(attrs, i));
      int slot = ox_kind_slot(ox_op_kind(op), name);
      if ((slot < 0 ||
           ox_kind_slot_default(ox_op_kind(op), (size_t)slot) != ox_attr_at(attrs, i)) &&
          takes(cut))
        ox_op_set_attr(op, name, NULL);
    }
  }
}

static void drop_locations(Cut *cut) {
  for (OxOp *op = cut->module; op; op = ox_walk_next(cut->module, op))
    if (ox_loc_is_explicit(ox_op_loc(op)) && takes(cut))
      ox_op_set_loc(op, OX_UNKNOWN_LOC);
}

static void run_passes(Cut *cut) {
  static const char *const passes[] = {"dce", "symbol-dce",   "mem2reg",
                                       "cse", "canonicalize", "inline,symbol-dce"};
  for (size_t i = 0; i < sizeof passes / sizeof *passes; i++)
    if (takes(cut))
      ox_run_passes(cut->module, passes[i]);
}

const Step reduce_steps[] = {
    {"symbols", drop_symbols},
    {"bodies", drop_bodies},
    {"ops", drop_ops},
    {"early ends", end_early},
    {"first successors", take_first_successors},
    {"second successors", take_second_successors},
    {"straight blocks", join_blocks},
    {"passes", run_passes},
    {"bypasses", bypass_ops},
    {"locations", drop_locations},
    {"attributes", drop_attributes},
    {0},
};
