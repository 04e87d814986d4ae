# shellcheck shell=bash
# Runs pytest in several processes, since its tests mostly wait. Source this file from bash.

# in_lanes COUNT COMMAND... -- PATH...: runs COMMAND COUNT times at once, and shares out the paths.
in_lanes() {
  local count=$1 command=() paths own lane i pids=() status=0 scratch
  shift
  while [[ $1 != -- ]]; do
    command+=("$1")
    shift
  done
  paths=("${@:2}")
  scratch=$(mktemp -d)
  for ((lane = 0; lane < count; ++lane)); do
    own=()
    for ((i = lane; i < ${#paths[@]}; i += count)); do own+=("${paths[i]}"); done
    "${command[@]}" --basetemp="$scratch/$lane" "${own[@]}" &>"$scratch/$lane.log" &
    pids+=($!)
  done
  for ((lane = 0; lane < count; ++lane)); do
    wait "${pids[lane]}" || status=1
    cat "$scratch/$lane.log"
  done
  rm -rf "$scratch"
  return "$status"
}
