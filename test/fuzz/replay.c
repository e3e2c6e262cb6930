// A stand-in for libFuzzer with fixed seeds, for any compiler: `fuzz-NAME ROUNDS FOLDER` runs each
// `seed-*` there and ROUNDS mutations of it. The input being tried is kept there as `last-input`.
#include "fuzz.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

// Overwrites a byte, or copies a run of bytes in over another of any length.
__attribute__((weak)) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most,
                                                     unsigned seed) {
  uint64_t random = seed;
  size_t at = fuzz_pick(&random, size), from = fuzz_pick(&random, size);
  size_t gone = fuzz_pick(&random, 12), added = fuzz_pick(&random, 12);
  if (at + gone > size || from + added > size || size + added > most || !fuzz_pick(&random, 4)) {
    data[at] = (uint8_t)fuzz_pick(&random, 256);
    return size;
  }
  uint8_t run[12];
  memcpy(run, data + from, added);
  memmove(data + at + added, data + at + gone, size - at - gone);
  memcpy(data + at, run, added);
  return size + added - gone;
}

static void try_input(int record, const uint8_t *data, size_t size) {
  uint8_t *exact = memcpy(malloc(size + !size), data, size);
  if (pwrite(record, data, size, 0) != (ssize_t)size || ftruncate(record, (off_t)size) != 0)
    abort();
  LLVMFuzzerTestOneInput(exact, size);
  free(exact);
}

int main(int argc, char **argv) {
  glob_t files;
  if (argc != 3 || chdir(argv[2]) || glob("seed-*", 0, NULL, &files))
    return 2;
  unsigned rounds = (unsigned)strtoul(argv[1], NULL, 10), seed = 0;
  int record = open("last-input", O_WRONLY | O_CREAT, 0666);
  OxContext *ctx = ox_context_create();
  for (size_t i = 0; i < files.gl_pathc; i++) {
    OxBuffer file = {.ctx = ctx};
    fuzz_require(ctx, ox_read_file(&file, files.gl_pathv[i]), "the input can be read", "");
    size_t most = 4 * file.size + 4096, size = 0;
    uint8_t *data = ox_alloc(ctx, most);
    try_input(record, (const uint8_t *)ox_buffer_string(&file), file.size);
    for (unsigned round = 0; round < rounds; round++) {
      if (round % 4 == 0)
        memcpy(data, ox_buffer_string(&file), size = file.size);
      size = LLVMFuzzerCustomMutator(data, size, most, seed++);
      try_input(record, data, size);
    }
  }
  ox_context_destroy(ctx);
  globfree(&files);
  return 0;
}
