// kernc FILE: prints a Kern program as `mir`, for ox-opt, ox-translate or ox-run.
#include "kern.h"

#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("Usage: kernc FILE\n", stderr);
    return 2;
  }
  OxContext *ctx = ox_context_create();
  OxOp *module = ox_register_all(ctx) ? kern_compile(ctx, argv[1]) : NULL;
  bool ok = module && ox_print_to_file("-", module, 0);
  fputs(ox_context_take_diagnostics(ctx), stderr);
  ox_context_destroy(ctx);
  return !ok;
}
