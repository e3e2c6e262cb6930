#!/bin/bash
# Lints the files named, or all that git knows. clang-tidy takes its flags from build/.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH="$PWD/.venv/bin:$PATH"

files=("$@")
[ $# -gt 0 ] || mapfile -t files < <(git ls-files --cached --others --exclude-standard)
status=0

# each PATTERN COMMAND...: runs the command on the files whose names match, a job on each core.
each() {
  local pattern=$1
  shift
  printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } |
    xargs -r -d '\n' -n "${batch:-1000}" -P "$(nproc)" "$@" 2>&1 |
    { grep -vE '^[0-9]+ warnings? generated' || true; } || status=1
}

each '\.(c|h|cu|cpp)$' clang-format --dry-run --Werror
# Inputs/ holds programs for the tests to compile, some of them odd on purpose, and
# examples/embed includes a header that only its own build makes.
batch=8 each '^((lib|tools|bindings|examples/(dialect|frontend))/.*|(bench/[^/]*|test/(unit|plugin|fuzz))/[^/]*)\.c$' \
  clang-tidy --quiet -p build "--extra-arg=-I$PWD/build/include" "--extra-arg=-I$PWD/build/generated" \
  --extra-arg=-isystem/usr/lib/llvm-22/include
each '\.py$' ruff check --quiet
each '\.py$' ruff format --quiet --diff
each '(\.(sh|bash)|^\.ci/run)$' shellcheck --external-sources
# Debian's Rust does this, so that a new release of rustup's cannot change the result.
for workspace in {bindings,examples,bench}/rust test/rust/Inputs; do
  printf '%s\n' "${files[@]}" | grep -E "^$workspace/" >/dev/null || continue
  (
    export PATH=/usr/bin:$PATH:/usr/local/cuda/bin OX_BUILD=$PWD/build CARGO_TARGET_DIR=$PWD/build/rust/lint
    case $workspace in
    bindings/*) targets=(--lib --bins) ;;
    test/*) targets=(--lib --tests) ;; # its examples are meant not to compile
    *) targets=(--examples) ;;
    esac
    cd "$workspace" && cargo fmt --check --all &&
      cargo clippy --quiet --workspace "${targets[@]}" -- --deny warnings
  ) || status=1
done
# Scripts import their neighbours, so mypy takes a folder at a time.
while read -r folder; do
  each "^$folder/[^/]*\.py$" mypy --no-error-summary
done < <(printf '%s\n' "${files[@]}" | sed -n 's|/[^/]*\.py$||p' | grep -vE '^(bindings|bench|examples|test)/python' | sort -u)
# The package's stubs are generated, so mypy reads it from the build, beside all that uses it.
if printf '%s\n' "${files[@]}" | grep -E '^(bindings|bench|examples|test)/python/' >/dev/null; then
  mypy --strict --no-error-summary build/python/oxir bindings/python/*.py {bench,examples}/python \
    test/python/Inputs || status=1
fi
exit $status
