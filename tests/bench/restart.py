"""Times the restart of a real DDP job, from the kill to every rank's next optimiser step.

`tests/bench/run restart` runs it, isolated. It includes ft_launcher if that is on the PATH.
"""

import math
import os
import shutil
import signal
import statistics
import sys
import time
from pathlib import Path

from interop.components.network import make_bridge
from launcher import PATIENCE, Fleet, Roster, Torchrun
from support.components import component
from support.job import children, kibibytes, with_helpers
from support.processes import kill, wait_until

SCRIPT = Path(__file__).with_name("restart_worker.py")
PYTHON = component("torch-jax") / "bin/python"
PRELOAD = "--preload=torch,torch._dynamo"
HOSTS = 4
# Each host has two cores to share with the others. One thread a worker is fair to every launcher.
THREADS = {"OMP_NUM_THREADS": 1}


class FtLauncher(Torchrun):
    def program(self):
        return [shutil.which("ft_launcher")]


def start_job(launcher, **options):
    launcher.variables = launcher.variables | THREADS
    return Fleet(launcher, HOSTS, command=[PYTHON, "-u", SCRIPT], **options)


def settle(fleet, imports):
    """Waits until the job runs steadily, and so many hosts in all have finished preloading."""
    log = fleet.folder / "log"
    if PRELOAD in getattr(fleet.launcher, "flags", ()):
        wait_until(lambda: log.read_text().count("are ready") >= imports, "imports", timeout=180)
    time.sleep(1)


def kill_worker(launcher):
    """Five times in one job, unless it does not come back."""
    seconds = []
    with start_job(launcher) as fleet:
        while len(seconds) < 5 and math.inf not in seconds:
            settle(fleet, HOSTS * (len(seconds) + 1))
            begun = time.time()
            os.kill(fleet.workers["host3"].pid, signal.SIGKILL)
            seconds.append(fleet.await_round(begun).seconds)
    return seconds


def kill_host_once(launcher):
    with start_job(launcher, lists_spare=True) as fleet:
        victim = fleet.follower().name
        fleet.start(fleet.spare)
        time.sleep(8)
        settle(fleet, HOSTS + 1)
        begun = time.time()
        os.kill(fleet.agents[victim].pid, signal.SIGKILL)
        os.kill(fleet.workers[victim].pid, signal.SIGKILL)
        kill(fleet.agents.pop(victim))
        return fleet.await_round(begun).seconds


def kill_host(launcher):
    seconds = []
    while len(seconds) < 3 and math.inf not in seconds:
        seconds.append(kill_host_once(launcher))
    return seconds


def print_row(work, samples):
    """The median of the restarts that came. The ratios are to the best of the peers."""
    came = [[each for each in runs if each < math.inf] for runs in samples]
    medians = [statistics.median(runs) if runs else math.inf for runs in came]
    cells = [f"{each:.3g} s" if each < math.inf else f"not within {PATIENCE} s" for each in medians]
    for n, runs in enumerate(samples):
        if came[n] and came[n] != runs:
            cells[n] += ", then none"
    warm, cold, *peers = medians
    print(f"| {work} | {' | '.join(cells)} | {min(peers) / warm:.3g} | {min(peers) / cold:.3g} |")
    print(f"Every run, in seconds: {samples}", file=sys.stderr)


def print_memory(launcher):
    with start_job(launcher) as fleet:
        settle(fleet, HOSTS)
        reaper = with_helpers(fleet.agents["host0"])[-1]
        (waiting,) = set(children(reaper)) - {fleet.workers["host0"].pid}
        private, resident = (kibibytes(waiting, each) / 1024 for each in ("Anonymous", "Rss"))
    print(f"\nA waiting interpreter has {private:.0f} MiB of its own, and {resident:.0f} resident.")


def main():
    make_bridge()
    warm = Roster(PRELOAD, "--verbose")
    launchers = {"With `--preload`": warm, "Without": Roster(), "torchrun": Torchrun()}
    launchers["torchrun, tuned"] = Torchrun(TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1)
    if shutil.which("ft_launcher"):
        launchers["ft_launcher"] = FtLauncher()
    start_job(Roster()).close()  # So that no run waits for the disk.

    print(f"| Until the next step | {' | '.join(launchers)} | Times better with | And without |")
    print("|---|" + "--:|" * (len(launchers) + 2))
    print_row("A worker is killed", [kill_worker(each) for each in launchers.values()])
    print_row("A spare takes over a killed host", [kill_host(each) for each in launchers.values()])
    print_memory(warm)


if __name__ == "__main__":
    main()
