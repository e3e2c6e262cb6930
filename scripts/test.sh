#!/bin/bash
# On Debian 12: installs what the tests need, builds, and runs them.
#
#   scripts/test.sh [--sanitize] [lit's options and paths]
#
# --sanitize builds into build-sanitize/ with ASan and UBSan.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

build=build
options=()
if [ "${1:-}" = --sanitize ]; then
  shift
  build="build-sanitize"
  options=("-DOX_SANITIZE=address,undefined" -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_C_FLAGS_DEBUG=-g1 -O1")
fi
[[ " $*" == *" test"* ]] || set -- "$@" test

install_to_test
cmake -B "$build" "${options[@]}" --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target all unit-tests >/dev/null
/usr/lib/llvm-22/bin/lit --succinct --verbose --no-progress-bar "-Dbuild=$build" "$@"
