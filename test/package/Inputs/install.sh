# shellcheck shell=bash
# source install.sh BUILD FOLDER: installs a build, moves it to FOLDER/ox, and sets up a user's shell
# in FOLDER, with no path into the build. `cc` is strict, and has the build's sanitizers.
rm -rf "$2" && mkdir -p "$2/bin" && cd "$2" || return
cmake --install "$1" --prefix first-place >/dev/null
mv first-place ox
sanitizers=$(sed -n 's/^OX_SANITIZE:STRING=\(..*\)/-fsanitize=\1/p' "$1/CMakeCache.txt")
if grep -q '^CMAKE_C_FLAGS_DEBUG:.*--coverage' "$1/CMakeCache.txt"; then sanitizers=--coverage; fi
printf '#!/bin/sh\nexec gcc -Wall -Werror %s "$@"\n' "$sanitizers" >bin/cc
chmod +x bin/cc
export PATH="$2/bin:$2/ox/bin:${PATH//"$1/bin:"/}" CC="$2/bin/cc" CMAKE_PREFIX_PATH="$2/ox"
export PKG_CONFIG_PATH="$2/ox/lib/pkgconfig" LD_LIBRARY_PATH="$2/ox/lib" CMAKE_GENERATOR=Ninja
cp -r ox/share/doc/ox/examples .

build_example() { cmake -S "examples/$1" -B "$1" >/dev/null && cmake --build "$1"; }
