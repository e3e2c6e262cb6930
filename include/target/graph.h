// Control-flow graphs, for Graphviz.
#ifndef OX_TARGET_GRAPH_H
#define OX_TARGET_GRAPH_H

#include "../ir/operation.h"

OX_BEGIN_DECLS

/// Appends one graph in the DOT language: the blocks of a verified function, or of each function
/// inside `op`. A node shows its block's ops, and its tooltip their `file:line`s.
OX_API bool ox_write_cfg(OxBuffer *out, OxOp *op);

/// Lays out DOT text with Graphviz's `dot`, and appends an SVG document for each graph in it.
OX_API bool ox_draw_graph(OxBuffer *out, const char *dot, size_t size);

OX_END_DECLS
#endif
