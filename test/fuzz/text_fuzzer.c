// Any bytes as .oxir: they are refused with a message, or they print and parse back the same.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  OxContext *ctx = fuzz_context();
  OxOp *module = ox_parse_text(ctx, "input", (const char *)data, size);
  if (fuzz_succeeds(ctx, module, "parsing") && fuzz_succeeds(ctx, ox_verify(module), "verifying"))
    fuzz_round_trip(module, fuzz_context);
  else if (module)
    fuzz_print(module, OX_PRINT_GENERIC);
  ox_context_destroy(ctx);
  return 0;
}
