"""Measures `roster exec gce` beside `exec --no-meet`, and `all_gather` beside TCPStore.

Each member is a process with a loopback address and a metadata server of its own. The emulator adds
20 ms to each request. `tests/bench/run meeting` runs it, isolated, on an optimised build.
"""

import collections
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from support.components import component
from support.emulator import Emulator
from support.environment import clean_environment
from support.ports import loopback
from support.processes import Processes, run

BUILD = Path(os.environ["ROSTER_BUILD"])
EXEC = [BUILD / "examples/cli/roster", "exec", "gce", "--timeout=300"]
GATHER = [Path("gather").resolve()]  # tests/bench/run has built it here
STORE = [component("torch-jax") / "bin/python", Path(__file__).with_name("gather") / "tcp_store.py"]
REPORT = ["printenv", "RANK", "ROSTER_FINGERPRINT"]
# Starts a command when its input closes, so that a busy machine does not stretch the arrivals.
HELD = ["sh", "-c", 'read _; exec "$@"', "-"]
BOOT_SECONDS, RUNS = 5, 3

Launch = collections.namedtuple("Launch", "requests seconds")


def vm(number):
    return {"name": f"w-{number}", "ip": loopback(number), "group": "g"}


def launch(size, *, meet, growing, secret=True):
    """Starts the members evenly, in a random order. If `growing`, each is listed only by then."""
    with (
        tempfile.TemporaryDirectory() as home,
        Emulator(BUILD / "tests/emulator/roster-emulator") as emulator,
        Processes() as processes,
    ):
        vms = [vm(number) for number in range(size)]
        group = {"groups": [{"name": "g", "managed": True, "target_size": size}]}
        emulator.reset(group, vms=vms)
        shared = {"ROSTER_SECRET": "a secret of some length"} if secret else {}
        own = (emulator.env(vm=each["name"], token=False) for each in vms)
        envs = [clean_environment(home, each | shared) for each in own]
        emulator.reset(group, vms=[] if growing else vms, delay_ms=20)

        members = []
        with open(f"{home}/out", "a") as out, open(f"{home}/log", "a") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": log}
            for number, env in enumerate(envs):
                flags = [f"--meet-address={loopback(number)}"] if meet else ["--no-meet"]
                line = [*HELD, *EXEC, *flags, "--", *REPORT]
                members.append(processes.start(line, env=env, **streams))

        start = time.monotonic()
        order = random.sample(range(size), size)
        # Else these swamp the emulator, and their retries count against them.
        sixteen_at_once = not meet and not growing
        for turn, number in enumerate(order):
            if sixteen_at_once and turn >= 16:
                members[order[turn - 16]].wait()
            time.sleep(max(0, start + BOOT_SECONDS * turn / size - time.monotonic()))
            if growing:
                emulator.apply(vms=[vms[number]])
            last_arrival = time.monotonic()
            members[number].stdin.close()
        statuses = {each.wait() for each in members}
        seconds = time.monotonic() - last_arrival

        assert statuses == {0}, Path(home, "log").read_text()[-2000:]
        words = Path(home, "out").read_text().split()
        assert sorted(map(int, words[::2])) == list(range(size)) and len(set(words[1::2])) == 1
        if not sixteen_at_once and last_arrival - start > 1.1 * BOOT_SECONDS:
            print(f"(This machine took {last_arrival - start:.1f} s to start {size} members.)")
        return Launch(sum(e["path"].startswith("/compute/") for e in emulator.requests()), seconds)


def row(work, ours, theirs, digits):
    def spread(figures):
        low, middle, high = (f"{f(figures):.{digits}f}" for f in (min, statistics.median, max))
        return middle if len(figures) == 1 else f"{middle} ({low} to {high})"

    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"| {work} | {spread(ours)} | {spread(theirs)} | {ratio:.1f} |", flush=True)


def beside_no_meeting(size, growing):
    ours = [launch(size, meet=True, growing=growing) for _ in range(RUNS)]
    return ours, launch(size, meet=False, growing=growing)


def gather(command):
    """The seconds to connect, and those to gather."""
    with tempfile.TemporaryDirectory() as home:
        output = run([*command, 1000], env=clean_environment(home)).stdout
    return tuple(map(float, output.split()))


def main():
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("| Work | `exec` | `exec --no-meet` | Ratio |\n|---|--:|--:|--:|")
    for size in (150, 1000):
        ours, plain = beside_no_meeting(size, growing=False)
        work = f"API requests of {size:,} members"
        row(f"{work}, with a secret", [each.requests for each in ours], [plain.requests], 0)
        trusting = launch(size, meet=True, growing=False, secret=False)
        row(f"{work}, without", [trusting.requests], [plain.requests], 0)
    ours, plain = beside_no_meeting(300, growing=True)
    work = "Seconds from the last of 300 arrivals until all have started"
    row(work, [each.seconds for each in ours], [plain.seconds], 2)
    row("API requests of those 300", [each.requests for each in ours], [plain.requests], 0)

    print("\n| Seconds for 1,000 members | roster | TCPStore | Ratio |\n|---|--:|--:|--:|")
    ours, theirs = zip(*((gather(GATHER), gather(STORE)) for _ in range(RUNS)), strict=True)
    row("To gather 128 bytes each", [each[1] for each in ours], [each[1] for each in theirs], 3)
    row("To meet or connect, and then gather", [*map(sum, ours)], [*map(sum, theirs)], 3)


if __name__ == "__main__":
    main()
