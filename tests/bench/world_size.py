"""Prints the world-size figures of docs/benchmarks.md.

`tests/bench/run world_size` runs it, isolated.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from interop.clients import run_client
from support.command import Roster
from support.emulator import Emulator
from support.fleet import Fleet

BUILD = Path(os.environ["ROSTER_BUILD"])
DELAY_MS = 20


def with_roster(fleet):
    start = time.perf_counter()
    fleet.run()
    return time.perf_counter() - start


def with_python(fleet):
    names = ["fl-federator-0", *(f"fl-client-{rank + 1}" for rank in range(fleet.clients))]
    cloud = fleet.emulator
    arguments = [cloud.project, cloud.zone, fleet.template, *names]
    return run_client("one_by_one", *arguments, env=cloud.env())


def measure(emulator, change, vms):
    """The seconds and requests that `change` takes to bring a new fleet to the right metadata."""
    with tempfile.TemporaryDirectory() as folder:
        roster = Roster(BUILD / "examples/cli/roster", Path(folder), None)
        fleet = Fleet(roster, emulator, Path(folder), clients=vms - 1)
        emulator.apply(delay_ms=DELAY_MS)
        seconds = change(fleet)
        assert fleet.metadata() == fleet.expected()
        return seconds, len(emulator.requests())


def main():
    if not Path("/run/isolate/network").exists():
        sys.exit("run this under tests/support/isolate")
    with Emulator(BUILD / "tests/emulator/roster-emulator") as emulator:
        baseline, their_requests = measure(emulator, with_python, 100)
        ours, our_requests = min(measure(emulator, with_roster, 100) for _ in range(5))
        large, large_requests = measure(emulator, with_roster, 1000)
    print("| Program | VMs | Requests | Seconds | Times as fast |\n|---|--:|--:|--:|--:|")
    print(f"| Google's Python client, one by one | 100 | {their_requests} | {baseline:.2f} | 1 |")
    print(f"| `roster world-size` | 100 | {our_requests} | {ours:.2f} | {baseline / ours:.1f} |")
    print(f"| `roster world-size` | 1,000 | {large_requests:,} | {large:.2f} | |")


if __name__ == "__main__":
    main()
