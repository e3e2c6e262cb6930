// ox-opt as a function, for a tool of your own with more dialects and passes:
//
//   int main(int argc, char **argv) { return ox_opt_main(argc, argv, "my-opt", register_mine); }
//
// It is in libox-opt (`ox::opt` in CMake), not in libox, because it acts as a program does: it
// prints, sets signal handlers, and exits after --help or wrong usage.
#ifndef OX_TOOLS_OPT_H
#define OX_TOOLS_OPT_H

#include "../ir/context.h"

OX_BEGIN_DECLS

/// Adds dialects and passes to a context. A plug-in exports one as `ox_plugin_register`.
typedef bool (*OxRegistrar)(OxContext *ctx);

/// Runs the command line, which it may change, and returns the exit status. Each context that it
/// makes knows all of ox and what `registrar` adds, which may be NULL.
OX_API int ox_opt_main(int argc, char **argv, const char *name, OxRegistrar registrar);

OX_END_DECLS
#endif
