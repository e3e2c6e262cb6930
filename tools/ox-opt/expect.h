// --verify-diagnostics: checks diagnostics against comments such as
// `// expected-error @+1 {{part of the message}}`.
#ifndef OX_TOOLS_EXPECT_H
#define OX_TOOLS_EXPECT_H

#include "common/tool.h"

typedef struct Expectations Expectations;

/// Reads the expectations in text that starts at `first_line` of the file `name`, and takes over
/// the context's diagnostics. They live as long as the context.
Expectations *expect_begin(OxContext *ctx, const char *name, unsigned first_line, const char *text,
                           size_t size);
/// Reports the expectations that were not met, and says whether all went as expected.
bool expect_end(Expectations *expectations);

#endif
