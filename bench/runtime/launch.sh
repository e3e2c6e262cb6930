#!/bin/sh
# Times a launch on the GPU through ox and through the driver. It needs a GPU, the CUDA toolkit
# (in $CUDA_HOME or /usr/local/cuda) and a build in build/.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
cuda=${CUDA_HOME:-/usr/local/cuda}
cc -O2 -I"$root/include" -I"$cuda/include" "$root/bench/runtime/launch.c" \
  -o "$root/build/bench-launch" -L"$root/build/lib" -Wl,-rpath,"$root/build/lib" -lox \
  -L"$cuda/lib64/stubs" -lcuda
"$root/build/bench-launch"
