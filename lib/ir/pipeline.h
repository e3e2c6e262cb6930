// A pipeline is a flat list of passes, each with the path of op names that leads down to it.
#ifndef OX_IR_PIPELINE_H
#define OX_IR_PIPELINE_H

#include "ir/internal.h"

enum { OX_MAX_PIPELINE_DEPTH = 8 };

typedef struct OxStep {
  const OxPassDef *def;
  OxAttr *options; // a dictionary of strings, with every option
  const char *text;
  const char *anchors[OX_MAX_PIPELINE_DEPTH];
  size_t depth;
  uint64_t nanoseconds, verify_nanoseconds;
} OxStep;

struct OxPipeline {
  OxContext *ctx;
  OxArena *arena;
  OX_VEC(OxStep) steps;
  bool verify;
  OxPassObserver observer;
  void *observer_data;
};

#endif
