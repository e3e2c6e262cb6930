# shellcheck shell=bash
# The Debian 12 packages that each job needs, and how the other scripts install them.

install_to_build() { install_packages gcc libc6-dev make cmake libllvm22; }

install_for_wheels() {
  install_packages gcc g++ libc6-dev make python3-dev python3-pip llvm-22-dev libzstd-dev zlib1g-dev
}

install_to_test() {
  install_for_wheels
  install_packages gcc g++ libc6-dev make cmake ninja-build pkg-config git file dpkg-dev check \
    llvm-22 llvm-22-dev llvm-22-tools clang-22 mlir-22-tools libmlir-22-dev \
    libstb-dev libxxhash-dev fonts-dejavu-core sound-theme-freedesktop \
    gdb chromium graphviz rustc-web cargo-web python3 python3-venv time
  if ! cmp -s scripts/requirements.txt .venv/requirements.txt; then
    echo "Installing into .venv/: $(grep -v '^#' scripts/requirements.txt | xargs)"
    python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt .venv/
  fi
  export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
}

# Makes the tests use another major version of LLVM.
install_llvm() {
  export OX_LLVM="$PWD/build-llvm$1"
  [ -d "$OX_LLVM/lib" ] || micromamba create --quiet --yes --prefix "$OX_LLVM" -c conda-forge "libllvm$1"
}

install_to_lint() { install_packages clang-format clang-tidy shellcheck rustfmt-web rust-web-clippy; }

# Debian 12 has LLVM 22 in its security suite, which a root made by debootstrap does not list.
add_security_suite() {
  local mirror list=/etc/apt/sources.list.d/bookworm-security.list
  mirror=$(apt-get indextargets --format "\$(REPO_URI)" 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  if [ -z "$mirror" ]; then
    echo "This script is for Debian 12. Elsewhere, see the README." >&2
    return 1
  fi
  echo "Adding Debian's security suite, which has LLVM 22, in $list"
  echo "deb ${mirror%/}-security bookworm-security main" | "$@" tee "$list" >/dev/null
  "$@" apt-get update -qq
}

install_packages() {
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt: ${missing[*]}"
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  apt-cache show libllvm22 &>/dev/null || add_security_suite "${sudo[@]}"
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
