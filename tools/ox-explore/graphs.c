// The control-flow graphs of a module, laid out by one run of Graphviz.
#include "ox-explore/explore.h"
#include "target/graph.h"

#include <string.h>

// Layout takes far more than linear time, so the page has graphs only up to these sizes.
enum { MOST_BLOCKS = 200, MOST_BLOCKS_IN_ALL = 1500 };

static bool is_definition(const OxOp *op) {
  return ox_op_has_trait(op, OX_FUNCTION) && ox_op_body(op) && ox_symbol_name(op);
}

static bool fits(OxOp *function, size_t *total) {
  size_t blocks = ox_number_blocks(ox_op_region(function, 0));
  if (blocks > MOST_BLOCKS || *total + blocks > MOST_BLOCKS_IN_ALL)
    return false;
  *total += blocks;
  return true;
}

static void keep_message(void *data, OxContext *ctx, OxSeverity severity, OxLoc loc,
                         const char *message) {
  ox_buffer_format(data, "Graphs need Graphviz: install the package graphviz.\n\n%s", message);
}

void add_graphs(Exploration *e, OxOp *module, const char *title) {
  OxBuffer dot = {.ctx = e->ctx}, svg = dot, problem = dot;
  OxOp *first = ox_block_first(ox_op_body(module));
  size_t total = 0;
  for (OxOp *op = first; op; op = ox_op_next(op))
    if (is_definition(op) && fits(op, &total))
      ox_write_cfg(&dot, op);
  ox_context_set_handler(e->ctx, keep_message, &problem);
  if (dot.size)
    ox_draw_graph(&svg, dot.data, dot.size);
  ox_context_set_handler(e->ctx, keep_problem, e);

  const char *at = ox_buffer_string(&svg);
  ox_buffer_text(&e->graphs, "{");
  json_field(&e->graphs, "title", title);
  ox_buffer_text(&e->graphs, "\"graphs\":[");
  total = 0;
  for (OxOp *op = first; op; op = ox_op_next(op)) {
    if (!is_definition(op))
      continue;
    ox_buffer_text(&e->graphs, "{");
    json_field(&e->graphs, "name", ox_attr_bytes(ox_symbol_name(op)));
    const char *start = NULL, *end = NULL;
    if (!fits(op, &total))
      json_field(&e->graphs, "missing",
                 "This graph is too large for the page. Try:\n\n"
                 "ox-opt --view-cfg FILE | dot -Tsvg -o cfg.svg");
    else if ((start = strstr(at, "<svg")) && (end = strstr(start, "</svg>")))
      json_text(e, &e->graphs, start, (size_t)((at = end + strlen("</svg>")) - start));
    else
      json_field(&e->graphs, "missing", ox_buffer_string(&problem));
    json_close(&e->graphs, "},");
  }
  json_close(&e->graphs, "]},");
}
