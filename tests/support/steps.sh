# shellcheck shell=bash
# Runs shell functions as named steps, one on each core. Source this file from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/support/packages.sh
source "$root/tests/support/packages.sh"

# Outside the checkout, so that no consumer can reach roster by a relative path.
if [[ -n ${ROSTER_WORK:-} ]]; then
  work=$ROSTER_WORK
  mkdir -p "$work"
else
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
fi

# run_step NAME COMMAND...: runs in a folder of its own, and shows its output only on failure.
run_step() {
  local name=$1 start=$SECONDS status
  mkdir -p "$work/$name"
  # As the condition of an `if` or `||`, the subshell would ignore errexit.
  set +e
  (set -ex && cd "$work/$name"; "${@:2}") >"$work/$name.log" 2>&1
  status=$?
  if ((status == 0)); then
    times >"$work/$name.times"
    echo "ok    $name ($((SECONDS - start)) s; user and system time $(tail -n 1 "$work/$name.times"))"
  else
    tail -n 60 "$work/$name.log"
    echo "FAIL  $name"
  fi
  return "$status"
}

# run_steps FUNCTION...: fails if any does. Name the slowest first.
run_steps() {
  local step pid pids=() status=0
  for step; do
    while (($(jobs -rp | wc -l) >= ${ROSTER_JOBS:-$(nproc)})); do sleep 0.1; done
    run_step "$step" "$step" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=1; done
  return "$status"
}

# unity FILE SOURCE...: writes one source file that includes the others.
unity() { printf '#include "%s"\n' "${@:2}" >"$1"; }
