#!/usr/bin/env bash
# Compiles a Rust file for the GPU with stock rustc, and prints its LLVM IR.
#
#   compile.sh [RUSTC_OPTION...] FILE.rs
#
# If rustc lacks `core` for the GPU, that is built once from its sources and kept in $OX_RUST_CACHE.
# $RUSTC names the compiler, and $RUST_SRC the sources' `library` folder if rustc does not have it.
set -euo pipefail

rustc=${RUSTC:-rustc}
target=nvptx64-nvidia-cuda
sysroot=$("$rustc" --print sysroot)
options=(--edition 2024 --crate-type lib --target "$target" -C opt-level=3 -C panic=abort)
export RUSTC_BOOTSTRAP=1 # kernels and thread indices are unstable features

build_core() {
  local library=${RUST_SRC:-$sysroot/lib/rustlib/src/rust/library} work
  if [ ! -f "$library/core/src/lib.rs" ]; then
    echo "$rustc has neither core for $target nor its sources. Run \`rustup target add $target\`," \
      "or install rust-src and set RUST_SRC to its library folder." >&2
    exit 1
  fi
  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$1.XXXXXX")
  # Generic code is compiled where it is used, so the crates' metadata is all that is needed.
  local meta=("${options[@]}" --emit metadata -Z always-encode-mir -Z force-unstable-if-unmarked
    --cap-lints allow --out-dir "$work/lib/rustlib/$target/lib" --sysroot "$work")
  "$rustc" "${meta[@]}" --crate-name core "$library/core/src/lib.rs"
  echo '#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]' |
    "$rustc" "${meta[@]}" --crate-name compiler_builtins -
  mv -T "$work" "$1" 2>/dev/null || rm -r "$work" # another run was first
}

if [ ! -d "$sysroot/lib/rustlib/$target" ]; then
  version=$("$rustc" --version | tr -cs 'a-zA-Z0-9.\n' -)
  cache=${OX_RUST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ox}/$version
  [ -d "$cache" ] || build_core "$cache"
  options+=(--sysroot "$cache")
fi
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"$rustc" "${options[@]}" -C target-cpu=sm_80 -C codegen-units=1 --out-dir "$scratch" \
  --emit llvm-ir=- "$@"
