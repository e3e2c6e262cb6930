// Any bytes as a .npy file: it is refused with a message, or it is written and read back the same.
#include "fuzz.h"
#include "ox-run/run.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static char path[64];
  if (!*path)
    snprintf(path, sizeof path, "fuzz-%d.npy", (int)getpid());
  OxContext *ctx = ox_context_create();
  Array first, second;
  fuzz_require(ctx, ox_write_file(ctx, path, data, size), "the folder can be written", path);
  if (fuzz_succeeds(ctx, npy_read(ctx, path, &first), "reading") &&
      fuzz_succeeds(ctx, npy_write(ctx, path, &first), "writing"))
    fuzz_require(ctx,
                 npy_read(ctx, path, &second) && first.scalar == second.scalar &&
                     first.count == second.count &&
                     memcmp(first.data, second.data, array_bytes(&first)) == 0,
                 "what is written reads back the same", "");
  unlink(path);
  ox_context_destroy(ctx);
  return 0;
}
