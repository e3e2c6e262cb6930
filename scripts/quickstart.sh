#!/bin/bash
# On Debian 12: installs what is missing, builds ox into build/, and compiles a kernel to PTX.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_to_build
cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build --parallel "$(nproc)"

set -x
build/bin/ox-opt --mem2reg --lower-to-llvm examples/vecadd.oxir | build/bin/ox-translate --to-ptx
