// The ways of making a module smaller. They know little of any dialect: the verifier has the last
// word on what they make.
#ifndef OX_TOOLS_REDUCE_STEPS_H
#define OX_TOOLS_REDUCE_STEPS_H

#include "ox.h"

/// A step numbers its chances in a module from 0, and takes those in a range.
typedef struct Cut {
  OxOp *module;
  size_t first, end;
  size_t seen; ///< the chances met so far
  OxArena *arena;
  OxBuilder *b;
} Cut;

typedef struct Step {
  const char *name;
  void (*apply)(Cut *cut);
} Step;

/// Coarse ones first. The list ends with a zeroed row.
extern const Step reduce_steps[];

#endif
