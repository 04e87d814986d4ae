# shellcheck shell=bash
# The build that the quickstart and the tests share. Source this file from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/support/packages.sh
source "$root/tests/support/packages.sh"
export ROSTER_BUILD=${ROSTER_BUILD:-$root/build}

# configure [CMAKE-OPTION...]: nothing is optimised, since that would take twice as long. A folder
# that is configured already keeps its settings.
# shellcheck disable=SC2120
configure() {
  local defaults=()
  if [[ ! -f $ROSTER_BUILD/CMakeCache.txt ]]; then
    defaults=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
  fi
  cmake -S "$root" -B "$ROSTER_BUILD" --log-level=WARNING "${defaults[@]}" \
    -DROSTER_BUILD_EXAMPLES=ON -DROSTER_BUILD_TESTS=ON "$@" >/dev/null
}

# build TARGET...: one compiler a core, since each takes up to about 2 GB.
build() { cmake --build "$ROSTER_BUILD" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@"; }
