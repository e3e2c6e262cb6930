#!/bin/bash
# agree.sh FILE [FLAGS]: in the custom and the generic form, each of ox-opt and mlir-opt reads from
# the other's output just what it reads from FILE, and what ox-opt prints is a fixed point.
set -euo pipefail
file=$1
shift
for form in false true; do
  flags=(--allow-unregistered-dialect "--mlir-print-op-generic=$form" "$@")
  ours=$(ox-opt "${flags[@]}" "$file")
  theirs=$(mlir-opt "${flags[@]}" "$file")
  again=$(mlir-opt "${flags[@]}" <<<"$ours")
  diff <(echo "$theirs") <(echo "$again")
  diff <(echo "$ours") <(ox-opt "${flags[@]}" <<<"$theirs")
  diff <(echo "$ours") <(ox-opt "${flags[@]}" <<<"$ours")
done
