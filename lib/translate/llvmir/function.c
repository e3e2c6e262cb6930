// Functions: the header, the numbers of values, and block arguments as phis.
//
// Values are numbered in the order that they are written, before anything is, so a use may come
// before its definition. Block N is `%bN`.
#include "writer.h"

/// An edge of the control-flow graph.
typedef struct Edge {
  OxOp *op;
  struct Edge *next; // into the same block, in the order of the text
  uint32_t index;
  // A phi has one value for each predecessor. An edge whose arguments differ from those of an
  // earlier edge between the same two blocks therefore gets a block of its own, `%bN.index`.
  bool split;
} Edge;

typedef struct Block {
  Edge *out; // one for each successor
  Edge *first_in, *last_in;
  Edge *first_of_last; // the first edge from the predecessor that was seen last
} Block;

struct Body {
  Block *blocks;
};

static bool same_arguments(const OxOp *op, size_t a, size_t b) {
  size_t first_a, first_b, count = ox_op_successor_args(op, a, &first_a);
  ox_op_successor_args(op, b, &first_b);
  for (size_t i = 0; i < count; i++)
    if (ox_op_operand(op, first_a + i) != ox_op_operand(op, first_b + i))
      return false;
  return true;
}

static void link_edges(Writer *w, Block *from, OxOp *op) {
  from->out = OX_NEW(w->scratch, Edge, ox_op_successor_count(op));
  for (uint32_t i = 0; i < ox_op_successor_count(op); i++) {
    Block *to = &w->body->blocks[ox_block_id(ox_op_successor(op, i))];
    Edge *edge = &from->out[i];
    *edge = (Edge){.op = op, .index = i};
    if (to->first_of_last && to->first_of_last->op == op)
      edge->split = !same_arguments(op, to->first_of_last->index, i);
    else
      to->first_of_last = edge;
    *(to->last_in ? &to->last_in->next : &to->first_in) = edge;
    to->last_in = edge;
  }
}

static uint32_t add_constant(Writer *w, Text text) {
  OX_PUSH(w->arena, w->constants, text);
  return (uint32_t)(w->constants.count - 1) | CONSTANT_BIT;
}

static uint32_t add_poison(Writer *w, OxType *type) {
  size_t start = w->out.size;
  ox_ll_constant(w, type, w->module->poison, 0);
  return add_constant(w, ox_ll_cut(w, start));
}

static void number_values(Writer *w, OxRegion *region) {
  uint32_t next = 0;
  w->constants.count = w->temporaries = 0;
  OX_EACH_BLOCK(block, region) {
    bool entered = !ox_block_prev(block) || ox_block_first_edge(block);
    for (size_t i = 0; i < ox_block_arg_count(block); i++) {
      OxValue *argument = ox_block_arg(block, i);
      ox_value_set_id(argument, entered ? next++ : add_poison(w, ox_value_type(argument)));
    }
    OX_EACH_OP(op, block) {
      ox_fetch_loc(ox_op_loc(op));
      if (is_constant_op(op))
        ox_value_set_id(ox_op_result(op, 0), add_constant(w, ox_ll_constant_op(w, op)));
      else
        for (size_t i = 0; i < ox_op_result_count(op); i++)
          ox_value_set_id(ox_op_result(op, i), gives_value(op) ? next++ : 0);
    }
    if (ox_op_successor_count(ox_block_last(block)))
      link_edges(w, &w->body->blocks[ox_block_id(block)], ox_block_last(block));
  }
}

static void put_label(Writer *w, const OxBlock *block) {
  put_char(w, 'b');
  put_uint(w, ox_block_id(block));
}

// The block that the edge leaves from in LLVM IR.
static void put_source(Writer *w, const Edge *edge) {
  put_label(w, ox_op_block(edge->op));
  if (edge->split) {
    put_char(w, '.');
    put_uint(w, edge->index);
  }
}

void ox_ll_successor(Writer *w, OxOp *op, size_t index) {
  const Edge *edge = &w->body->blocks[ox_block_id(ox_op_block(op))].out[index];
  put(w, "label %");
  if (!edge->split)
    put_label(w, ox_op_successor(op, index));
  else if (ox_llvm_op(op) == OX_LLVM_INDIRECTBR)
    ox_ll_fail(w, "names one block twice with different arguments");
  else
    put_source(w, edge);
}

static void put_phis(Writer *w, OxBlock *block) {
  const Edge *edges = w->body->blocks[ox_block_id(block)].first_in;
  for (size_t i = 0; edges && i < ox_block_arg_count(block); i++) {
    put(w, "  ");
    put_value(w, ox_block_arg(block, i));
    put(w, " = phi ");
    put_type(w, ox_value_type(ox_block_arg(block, i)));
    for (const Edge *edge = edges; edge; edge = edge->next) {
      size_t first;
      ox_op_successor_args(edge->op, edge->index, &first);
      put(w, edge == edges ? " [" : ", [");
      put_value(w, ox_op_operand(edge->op, first + i));
      put(w, ", %");
      put_source(w, edge);
      put_char(w, ']');
    }
    put_char(w, '\n');
  }
}

static void put_split_edges(Writer *w, OxBlock *block) {
  OxOp *op = ox_block_last(block);
  const Edge *edges = w->body->blocks[ox_block_id(block)].out;
  for (size_t i = 1; i < ox_op_successor_count(op); i++) {
    if (!edges[i].split)
      continue;
    put_source(w, &edges[i]);
    put(w, ":\n  br label %");
    put_label(w, ox_op_successor(op, i));
    put_text(w, decor_of(w, op)->parts[PART_LOOP]);
    put_char(w, '\n');
  }
}

static void cast_parameters(Writer *w, OxBlock *entry) {
  const OxAttr *attrs = ox_get(ox_block_parent(entry), "arg_attrs");
  for (size_t i = 0; i < ox_block_arg_count(entry); i++)
    if (ox_ll_by_value(w, attrs, i))
      ox_ll_receive(w, ox_block_arg(entry, i), attrs, i);
}

static void put_blocks(Writer *w, OxRegion *region) {
  OX_EACH_BLOCK(block, region) {
    put_label(w, block);
    put(w, ":\n");
    if (ox_block_prev(block))
      put_phis(w, block);
    else
      cast_parameters(w, block);
    OX_EACH_OP(op, block) {
      if (w->failed)
        return;
      ox_ll_instruction(w, op);
    }
    if (!w->failed)
      put_split_edges(w, block);
  }
}

static void check_passed(Writer *w, const OxType *type) {
  if (w->nvvm && ox_type_class(type) == OX_TYPE_VECTOR && ox_type_width(ox_type_element(type)) > 64)
    ox_ll_fail(w, "passes %s, which libNVVM cannot", ox_type_str(type));
}

static void put_parameters(Writer *w, OxOp *func) {
  OxType *type = ox_get_type(func, "type");
  const OxAttr *attrs = ox_get(func, "arg_attrs");
  size_t count = ox_llvm_member_count(type);
  check_passed(w, ox_llvm_func_result(type));
  put_char(w, '(');
  for (size_t i = 0; i < count; i++) {
    put_comma(w, i);
    check_passed(w, ox_llvm_member(type, i));
    ox_ll_parameter_type(w, ox_llvm_member(type, i), attrs, i);
    put_text(w, ox_ll_parameter_attrs(w, attrs, i));
    if (ox_op_body(func)) {
      put(w, " %");
      if (w->typed)
        put(w, ox_ll_as_array(w, attrs, i) ? "p" : ox_ll_by_value(w, attrs, i) ? "u" : "v");
      put_uint(w, i);
    }
  }
  if (ox_llvm_is_variadic(type))
    put(w, count ? ", ..." : "...");
  put_char(w, ')');
}

static void put_header(Writer *w, OxOp *func) {
  const Decor *decor = decor_of(w, func);
  put(w, ox_op_body(func) ? "\ndefine" : "\ndeclare");
  if (!ox_op_body(func) && !w->nvvm) {
    put_text(w, decor->parts[PART_METADATA]);
    ox_ll_subprogram(w, func);
  }
  put_text(w, decor->parts[PART_PREFIX]);
  put_text(w, decor->parts[PART_FLAGS]);
  put_text(w, ox_ll_parameter_attrs(w, ox_get(func, "res_attrs"), 0));
  put_char(w, ' ');
  put_result_type(w, ox_llvm_func_result(ox_get_type(func, "type")));
  put_char(w, ' ');
  ox_ll_name(w, '@', ox_symbol_name(func));
  put_parameters(w, func);
  put_text(w, decor->parts[PART_ADDRESS]);
  put_text(w, decor->parts[PART_GROUP]);
  put_text(w, decor->parts[PART_SUFFIX]);
  if (ox_op_body(func)) {
    put_text(w, decor->parts[PART_METADATA]);
    ox_ll_subprogram(w, func);
  }
}

void ox_ll_function(Writer *w, OxOp *func) {
  put_header(w, func);
  if (ox_op_body(func)) {
    OxRegion *region = ox_op_region(func, 0);
    w->body = OX_NEW(w->scratch, Body, 1);
    w->body->blocks = OX_NEW(w->scratch, Block, ox_number_blocks(region));
    number_values(w, region);
    put(w, " {\n");
    put_blocks(w, region);
    put_char(w, '}');
  }
  put_char(w, '\n');
  if (w->nvvm && ox_op_body(func))
    ox_ll_annotate(w, func);
  else if (w->module->is_llvm21 && ox_op_body(func))
    ox_ll_annotate_grid_constants(w, func);
}
