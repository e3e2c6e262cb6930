#!/bin/bash
# On Debian 12: installs what the tests need, builds, and runs them.
#
#   scripts/test.sh [MODE] [lit's options and paths]
#
# Each mode has a build folder of its own:
#   --sanitize   under ASan and UBSan
#   --races      under ThreadSanitizer; by default the tests that use many threads
#   --llvm21, --llvm23   the back end's tests with that LLVM, from conda-forge; these share build/
#   --coverage   then reports the lines of lib/ that ran
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

mode=${1:-} build=build options=() tests=(test)
case $mode in
--sanitize) options=("-DOX_SANITIZE=address,undefined" "-DCMAKE_C_FLAGS_DEBUG=-g1 -O1") ;;
--races)
  options=(-DOX_SANITIZE=thread "-DCMAKE_C_FLAGS_DEBUG=-g1 -O1")
  tests=(test/unit test/passes test/llvmir)
  ;;
--llvm21 | --llvm23)
  install_llvm "${mode#--llvm}"
  shift
  # What clang 22 and rustc write is too new for LLVM 21, and two tests list LLVM 22's intrinsics.
  set -- -Dbackends=llvm --filter-out='import|executor/(threads|pointers)|asynchronous|nvvm/intrinsics' "$@"
  tests=(test/gpu/cases test/nvvm test/random/edges.test test/target/{floats.oxir,versions.test})
  ;;
--coverage)
  install_packages gcovr
  options=("-DCMAKE_C_FLAGS_DEBUG=--coverage -fprofile-update=atomic")
  ;;
esac
if [ ${#options[@]} -gt 0 ]; then
  build="build${mode#-}"
  options+=(-DCMAKE_BUILD_TYPE=Debug)
  shift
fi
# Python cannot load a library that needs a sanitizer's runtime.
[[ ${options[*]} == *OX_SANITIZE* ]] || options+=(-DOX_PYTHON=ON)
[[ " $*" != *" test"* ]] || tests=()

install_to_test
cmake -B "$build" -DOX_ASSERTIONS=ON "${options[@]}" --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target all unit-tests >/dev/null
find "$build" -name '*.gcda' -delete
status=0
/usr/lib/llvm-22/bin/lit --succinct --verbose --no-progress-bar "-Dbuild=$build" "$@" "${tests[@]}" ||
  status=$?

if [ "$mode" = --coverage ]; then
  echo "Code that only a GPU's driver reaches, here run against a mock:"
  gcovr "$build" --filter lib/runtime/gpu/
  echo "The rest of lib/:"
  gcovr "$build" --filter lib/ --exclude lib/runtime/gpu/ --sort-uncovered
fi
exit $status
