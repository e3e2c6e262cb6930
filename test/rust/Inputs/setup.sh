# shellcheck shell=bash
# setup.sh ROOT BUILD: installs `cargo ox` from the checkout, with the library that is being tested.
# All tests share that program, and one folder of built crates.
export OX_BUILD=$2 XDG_DATA_HOME=$2/rust/data CARGO_TARGET_DIR=$2/rust/target
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_NET_OFFLINE=true RUST_BACKTRACE=0
export PATH=$2/rust/bin:$PATH:$2/rust/new/bin
mkdir -p "$2/rust/bin"
(
  flock 9
  cargo install --quiet --debug --path "$1/bindings/rust/cargo-ox" --root "$2/rust/new" || exit
  # A new copy would have all crates built again.
  cmp -s "$2"/rust/{new/,}bin/cargo-ox || cp "$2"/rust/{new/,}bin/cargo-ox
) 9>"$2/rust/lock"
