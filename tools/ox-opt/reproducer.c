// Writing and reading reproducers. The text is made before each pass, so that a crash can save it.
#include "ox-opt/reproducer.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char marker[] = "// Replay with --run-reproducer: ";
static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// A signal handler has no other way to find these.
static const char *pending_path;
static OxBuffer pending;

static void save_and_crash(int number) {
  int file = pending.size ? open(pending_path, O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
  ssize_t written = 1;
  for (size_t done = 0; file >= 0 && done < pending.size && written > 0; done += (size_t)written)
    written = write(file, pending.data + done, pending.size - done);
  raise(number);
}

void reproducer_observe(const char *path, OxPassEvent event, const char *pass, OxOp *root) {
  OxContext *ctx = ox_op_context(root);
  if (event != OX_BEFORE_PASS) {
    if (event == OX_PASS_FAILED && ox_write_file(ctx, path, pending.data, pending.size))
      ox_reportf(ctx, OX_NOTE, OX_UNKNOWN_LOC, "wrote the reproducer '%s'", path);
    ox_buffer_free(&pending);
    return;
  }
  pending_path = path;
  pending = (OxBuffer){.ctx = ctx};
  ox_buffer_format(&pending, "%s%s\n", marker, pass);
  ox_print(&pending, root, OX_PRINT_ALL_LOCATIONS);
  struct sigaction action = {.sa_handler = save_and_crash, .sa_flags = (int)SA_RESETHAND};
  for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++)
    sigaction(crashes[i], &action, NULL);
}

bool reproducer_pipeline(const char *text, OxBuffer *passes) {
  if (strncmp(text, marker, strlen(marker)) != 0)
    return ox_error(passes->ctx, OX_UNKNOWN_LOC, "the input does not begin with '%s'", marker);
  text += strlen(marker);
  return ox_buffer_append(passes, text, strcspn(text, "\r\n"));
}
