// A compiler from Kern, a small kernel language, to `mir`. docs/tutorial.md walks through it.
#ifndef KERN_H
#define KERN_H

#include <ox/ox.h>

/// Compiles a file to a verified module, which the caller owns, or reports an error and gives NULL.
OxOp *kern_compile(OxContext *ctx, const char *path);

#endif
