// Running external programs, without a shell.
#ifndef OX_TARGET_PROCESS_H
#define OX_TARGET_PROCESS_H

#include "support/util.h"

/// One run. Its files live in memory, so nothing is left behind, whatever happens.
typedef struct OxProcess {
  const char *const *argv; // ends with NULL; a program without a slash is looked for on PATH
  const void *input;       // its standard input, which it may also open as OX_INPUT_FILE
  size_t input_size;
  OxBuffer *output; // gets its standard output; NULL sends that to `log`
  OxBuffer *result; // gets what it writes to OX_RESULT_FILE; may be NULL
  OxBuffer *log;    // gets its standard error
  int status;       // afterwards, its exit status
} OxProcess;

#define OX_INPUT_FILE "/proc/self/fd/0"
#define OX_RESULT_FILE "/proc/self/fd/3"

/// Runs the program to its end. It is an error if it cannot start or a signal ends it; an exit
/// status is the caller's to judge.
bool ox_run_process(OxContext *ctx, OxProcess *process);

#endif
