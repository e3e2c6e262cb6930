#!/bin/bash
# On Debian 12: installs what is missing, builds ox into build/, compiles a kernel to PTX, and runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_to_build
cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build --parallel "$(nproc)"

set -x
build/bin/ox-opt --mem2reg --lower-to-llvm examples/vecadd.oxir | build/bin/ox-translate --to-ptx
build/bin/ox-run examples/vecadd.oxir --block=32 --arg iota=f32,4 --arg fill=f32,4,0.5 \
  --arg zeros=f32,4 --print 2 --expect 2=0.5,1.5,2.5,3.5
