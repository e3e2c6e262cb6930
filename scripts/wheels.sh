#!/bin/bash
# Builds the Python package's two wheels into dist/, or into the folder named. On Debian 12 it
# first installs what that needs.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_for_wheels
python3 -m pip wheel --no-deps --wheel-dir "$out" . bindings/python/llvm
