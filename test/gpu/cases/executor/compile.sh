#!/bin/sh
# Prints the .oxir of a CUDA C++ file. The arguments are clang's.
clang++-22 -x cuda --cuda-device-only --cuda-gpu-arch=sm_90 --cuda-feature=+ptx83 -nocudainc \
  -nocudalib -Wno-unknown-cuda-version -I"$(dirname "$0")" -S -emit-llvm -o - "$@" |
  ox-translate --import-llvm
