"""Times `roster run` beside torchrun, as jobs start and as workers and hosts die.

Hosts are network namespaces, with one worker each that only sleeps. Both launchers keep their
default timeouts. `tests/bench/run launcher` runs it, isolated.
"""

import array
import contextlib
import math
import mmap
import os
import random
import signal
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from interop.components.network import Hosts, leader_of, make_bridge
from support.components import component
from support.environment import clean_environment
from support.job import is_alive, with_helpers
from support.processes import Processes, kill

COMMAND = Path(os.environ["ROSTER_BUILD"]) / "examples/cli/roster"
PATIENCE = 60
# It travels in a variable, because torchrun turns $$ in an argument into $.
WORKER = 'echo $HOST $$ $RANK $(date +%s.%N) >>"$JOB/started"; exec sleep 3600'
SLEEPER = ("sh", "-c", 'eval "$WORKER"')


class Roster:
    runs = 5
    half_a_heartbeat = 1  # A cut comes, on average, this long after one.
    variables = {}

    def __init__(self, *flags):
        self.flags = flags

    def line(self, folder, size):
        flags = ["--max-restarts=9", f"--wait-for={size}", *self.flags]
        return [COMMAND, "run", f"file:{folder}/hosts", *flags, "--"]

    def own_processes(self, agent):
        return with_helpers(agent)

    def leader(self, hosts):
        return leader_of(hosts)


class Torchrun:
    runs = 1
    half_a_heartbeat = 2.5

    def __init__(self, **variables):
        self.variables = variables

    def program(self):
        return [component("torch-jax") / "bin/python", "-m", "torch.distributed.run"]

    def line(self, folder, size):
        meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=host0:29400", "--rdzv-id=bench"]
        return [*self.program(), *meeting, f"--nnodes={size}", "--max-restarts=9", "--no-python"]

    def own_processes(self, agent):
        return [agent.pid]

    def leader(self, hosts):
        """The one that serves the store."""
        return hosts[0]


@dataclass
class Worker:
    pid: int
    rank: int
    started: float


@dataclass
class Recovery:
    seconds: float  # Infinite if there was none.
    moved: int = 0
    ended: bool = False


def kill_all(workers):
    for each in workers.values():
        with contextlib.suppress(ProcessLookupError):
            os.kill(each.pid, signal.SIGKILL)


class Fleet(contextlib.ExitStack):
    """A job that is running, and one more host to replace another with."""

    def __init__(self, launcher, size, *, lists_spare=False, command=SLEEPER):
        super().__init__()
        self.launcher = launcher
        self.command = command
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        network = self.enter_context(Hosts())
        *self.hosts, self.spare = (network.add(f"host{n}") for n in range(size + 1))
        self.callback(lambda: kill_all(self.living_workers()))  # Those of torchrun outlive it.
        self.processes = self.enter_context(Processes())
        self.agents = {}
        self.workers = {}
        (self.folder / "started").touch()
        self.write_list(*[self.spare] * lists_spare)
        begun = time.time()
        for host in self.hosts:
            self.start(host)
        self.start_seconds = self.await_round(begun).seconds
        assert self.start_seconds < math.inf, (self.folder / "log").read_text()

    def write_list(self, *more):
        names = (each.name for each in (*self.hosts, *more))
        (self.folder / "draft").write_text("".join(f"{name}\n" for name in names))
        (self.folder / "draft").rename(self.folder / "hosts")

    def start(self, host):
        line = [*self.launcher.line(self.folder, len(self.hosts)), *self.command]
        own = {"HOST": host.name, "JOB": self.folder, "TMPDIR": self.folder, "WORKER": WORKER}
        env = clean_environment(self.folder, own | self.launcher.variables)
        log = self.folder / "log"
        self.agents[host.name] = self.processes.start(host.command(*line), env=env, log=log)

    def living_workers(self):
        rows = map(str.split, (self.folder / "started").read_text().split("\n")[:-1])
        every = [(host, Worker(int(pid), int(rank), float(at))) for host, pid, rank, at in rows]
        return {host: each for host, each in every if is_alive(each.pid)}

    def await_round(self, since):
        """Waits until every host has a worker that has started after `since`."""
        while time.time() < since + PATIENCE:
            time.sleep(0.1)
            new = {host: w for host, w in self.living_workers().items() if w.started > since}
            if new.keys() == self.agents.keys():
                old, self.workers = self.workers, new
                moved = sum(new[host].rank != old[host].rank for host in new.keys() & old.keys())
                return Recovery(max(each.started for each in new.values()) - since, moved)
            if any(agent.poll() is not None for agent in self.agents.values()):
                return Recovery(math.inf, ended=True)
        return Recovery(math.inf)

    def replace(self, host, *, silently=False):
        """A collective fails at once if a peer's connections close, but hangs on a silent peer."""
        begun = time.time()
        if silently:
            host.cut()
        kill(self.agents.pop(host.name))
        kill_all({host.name: self.workers[host.name]} if silently else self.workers)
        self.hosts = [*(each for each in self.hosts if each is not host), self.spare]
        self.write_list()
        self.start(self.spare)
        return self.await_round(begun)

    def follower(self):
        leader = self.launcher.leader(self.hosts)
        return next(each for each in self.hosts[1:] if each is not leader)


def resident_pages(pid):
    """A page of a file has the same key in every fork. Any other counts as the process's own."""
    present, of_a_file = 1 << 63, 1 << 61
    with open(f"/proc/{pid}/pagemap", "rb") as pagemap:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            first, end = (int(each, 16) // mmap.PAGESIZE for each in line.split()[0].split("-"))
            entries = array.array("Q", os.pread(pagemap.fileno(), 8 * (end - first), 8 * first))
            for page, entry in enumerate(entries, first):
                if entry & present:
                    yield (None if entry & of_a_file else pid, page)


def start(launcher):
    """The seconds, and the largest agent's resident MiB: each page once, and in each process."""
    with Fleet(launcher, 8) as fleet:
        pages = [
            [page for pid in launcher.own_processes(agent) for page in resident_pages(pid)]
            for agent in fleet.agents.values()
        ]
        counts = (max(len(set(each)) for each in pages), max(map(len, pages)))
        return fleet.start_seconds, *(each * mmap.PAGESIZE / 2**20 for each in counts)


def kill_worker(launcher):
    with Fleet(launcher, 4) as fleet:
        time.sleep(0.5)
        begun = time.time()
        os.kill(fleet.workers["host3"].pid, signal.SIGKILL)
        return fleet.await_round(begun)


def replace_follower(launcher, silently=False):
    with Fleet(launcher, 4) as fleet:
        if silently:
            time.sleep(launcher.half_a_heartbeat)
        return fleet.replace(fleet.follower(), silently=silently)


def replace_leader(launcher):
    with Fleet(launcher, 4) as fleet:
        return fleet.replace(launcher.leader(fleet.hosts))


def fall_back_on_spare(launcher):
    """The spare is waiting, and nothing happens but that a link goes dead."""
    with Fleet(launcher, 4, lists_spare=True) as fleet:
        victim = fleet.follower()
        fleet.start(fleet.spare)
        time.sleep(8 + random.uniform(0, 2 * launcher.half_a_heartbeat))
        begun = time.time()
        victim.cut()
        del fleet.agents[victim.name]
        return fleet.await_round(begun)


def print_row(work, figures, cells):
    ours, *theirs = figures
    ratio = f"{min(theirs) / ours:.3g}" if min(theirs) < math.inf else ""
    print(f"| {work} | {' | '.join(cells)} | {ratio} |", flush=True)


def print_recoveries(work, samples):
    """The median time of each launcher, and the most ranks that moved."""
    figures, cells = [], []
    for runs in samples:
        figures.append(statistics.median(each.seconds for each in runs))
        if any(each.ended for each in runs):
            cells.append("the job ends")
        elif any(each.seconds == math.inf for each in runs):
            cells.append(f"not within {PATIENCE} s")
        else:
            cells.append(f"{figures[-1]:.3g} s, {max(each.moved for each in runs)} ranks move")
    print_row(work, figures, cells)


def main():
    make_bridge()
    launchers = [Roster(), Torchrun(), Torchrun(TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1)]
    # So that no run waits for the disk.
    for each in launchers[:2]:
        Fleet(each, 1).close()

    def sample(work):
        return [[work(each) for _ in range(each.runs)] for each in launchers]

    print("| Work | roster | torchrun | torchrun, tuned | Times better |")
    print("|---|--:|--:|--:|--:|")
    starts = sample(start)
    rows = {
        "Start 8 hosts": "s",
        "An agent's memory": "MiB",
        "The same, as a sum of its processes' RSS": "MiB",
    }
    for column, (work, unit) in enumerate(rows.items()):
        figures = [statistics.median(each[column] for each in runs) for runs in starts]
        print_row(work, figures, [f"{each:.3g} {unit}" for each in figures])
    print_recoveries("A worker is killed", sample(kill_worker))
    print_recoveries("A host is replaced", sample(replace_follower))
    print_recoveries("The leader's host is replaced", sample(replace_leader))
    # Nearly all of this is waiting for timeouts, so once is enough.
    silent = [[replace_follower(each, silently=True)] for each in launchers]
    print_recoveries("A host falls silent, and is replaced", silent)
    by_default = [fall_back_on_spare(launchers[1])]
    tuned = [fall_back_on_spare(launchers[2]) for _ in range(3)]
    for work, ours in (
        ("A host falls silent, and a spare takes over", Roster()),
        ("The same with `--grace 120`", Roster("--grace=120")),
    ):
        print_recoveries(work, [[fall_back_on_spare(ours) for _ in range(3)], by_default, tuned])


if __name__ == "__main__":
    main()
