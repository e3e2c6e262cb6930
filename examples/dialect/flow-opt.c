// An opt tool with the `flow` dialect built in.
#include "flow.h"

#include <ox/tools/opt.h>

int main(int argc, char **argv) { return ox_opt_main(argc, argv, "flow-opt", ox_plugin_register); }
