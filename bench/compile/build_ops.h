// What build_ops_ox.c and build_ops_mlir.c both build and verify: a million `llvm` ops, in
// functions that repeat a constant, an addition, a multiplication, a comparison and a selection.
// Given an argument, each prints the module too, so that the two can be compared.
#ifndef OX_BENCH_BUILD_OPS_H
#define OX_BENCH_BUILD_OPS_H

enum { FUNCTIONS = 1000, ROUNDS = 200, SIGNED_LESS = 2 };

#endif
