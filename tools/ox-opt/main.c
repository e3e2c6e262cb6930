// ox-opt: reads .oxir, verifies it, runs passes and prints the result.
#include "tools/opt.h"

int main(int argc, char **argv) { return ox_opt_main(argc, argv, "ox-opt", NULL); }
