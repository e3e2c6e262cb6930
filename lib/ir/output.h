// An output file that replaces its target only when it is closed without an error.
#ifndef OX_IR_OUTPUT_H
#define OX_IR_OUTPUT_H

#include "ir/context.h"

#include <signal.h>

/// Start it as `{ctx, path}`. The first write opens it.
typedef struct OxOutput {
  OxContext *ctx;
  const char *path;
  bool is_started;
  char *target, *temporary;
  int fd;
  int error;
  sigset_t held;
} OxOutput;

/// A failure is reported when the file is closed.
void ox_output_write(OxOutput *out, const void *bytes, size_t size);
/// Without `keep`, a file stays as it was. What went to a stream is then followed by a line that no
/// reader takes, so that it cannot pass for the whole.
bool ox_output_close(OxOutput *out, bool keep);

#endif
