"""Times `roster doctor` on 1,000 members, half of them silent, beside one silent member.

Whole processes under `ulimit -n 1024`. `tests/bench/run doctor` runs it, isolated.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from interop.components.dns import Dns
from support.command import Roster
from support.doctor import Report
from support.ports import Ports, loopback, usual_file_limit
from support.processes import Processes

COMMAND = Path(os.environ["ROSTER_BUILD"]) / "examples/cli/roster"


def seconds(roster, members, silent):
    times = []
    for _ in range(3):
        start = time.monotonic()
        report = Report(roster, "file:-", stdin="\n".join(members), preexec_fn=usual_file_limit)
        times.append(time.monotonic() - start)
        accepted = f"{len(members) - silent} of {len(members)} accepted"
        report.expect("connections", "failed", accepted, f"; {silent} timed out")
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as home, Processes() as started, Ports("0.0.0.0") as ports:
        roster = Roster(COMMAND, home, started)
        addresses = [loopback(n) for n in range(1000)]
        names = [f"m{n}.test" for n in range(1000)]
        records = {name: [address] for name, address in zip(names, addresses, strict=True)}
        Dns(started, Path(home, "dnsmasq.log")).serve(records)
        pair = (ports.silent(), ports.open())
        print("| Members | Seconds | Times one silent member |\n|---|--:|--:|")
        one = None
        for label, hosts in (
            ("1, silent", addresses[:1]),
            ("1,000 addresses, half silent", addresses),
            ("1,000 names, half silent", names),
        ):
            members = [f"{host}:{pair[n % 2]}" for n, host in enumerate(hosts)]
            taken = seconds(roster, members, (len(hosts) + 1) // 2)
            one = one or taken
            print(f"| {label} | {taken:.2f} | {taken / one:.2f} |", flush=True)

        start = time.monotonic()
        report = Report(roster, env={"GCE_METADATA_HOST": f"127.0.0.1:{pair[1]}"})
        report.expect("metadata_server", "skipped", "not a GCE VM")
        print(
            f"\nWith a metadata server that accepts and is silent: {time.monotonic() - start:.2f} s"
        )


if __name__ == "__main__":
    main()
