#!/bin/bash
# Stands for a fault that needs a pass and a chain of ops: after mem2reg, a product of floats that is
# converted to an integer and stored.
ox-opt --mem2reg "$1" | awk '
  $1 == "llvm.func" { split("", product); split("", converted) }
  $3 == "llvm.fmul" { product[$1] }
  $3 == "llvm.fptosi" && $4 in product { converted[$1 ","] }
  $1 == "llvm.store" && $2 in converted { found = 1 }
  END { exit !found }'
