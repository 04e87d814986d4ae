"""Real agents in network namespaces, under random faults. `tests/soak/run` runs it, isolated.

It fails if a rank has two live workers, two commands share a round, a job that has succeeded runs
again, or a job does not run once its faults have ended. A failed trial's folder is kept.
"""

import collections
import contextlib
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faults
from components.etcd import Etcd
from components.network import Hosts, make_bridge
from support.command import Roster
from support.job import ANNOUNCE, SOLE_OWNER, NetworkJob, hosts_of, is_alive
from support.processes import Processes

COMMAND = Path(os.environ["ROSTER_BUILD"]) / "examples/cli/roster"
HEARTBEAT = 1.5

# Every other one outlasts SIGTERM. It has succeeded only if it had not been told to stop.
WORKER = f"""{SOLE_OWNER}
(trap '' TERM; exec sleep 3600) &
trap 'told=yes; [ $(($$ % 2)) = 0 ] || {{ kill -9 $!; exit 1; }}' TERM
trap 'kill -9 $!; [ -z "$told" ] || exit 1; echo $$ >>"$JOB/succeeded"; exit 0' USR1
{ANNOUNCE}
while kill -0 $!; do wait $!; done
"""


def rounds_of(job):
    """The workers of each round. Its coordinator tells it from another of the same number."""
    rounds = collections.defaultdict(list)
    for each in job.workers():
        rounds[each.round, each.master_addr, each.master_port].append(each)
    return rounds


class Trial:
    """One job from its start to its success, and perhaps a second one on the same hosts."""

    def __init__(self, seed, machines, etcd, folder, processes):
        chance = self.chance = random.Random(seed)
        self.size = chance.randint(2, 4)
        self.hosts = machines[: self.size + chance.choice([0, 1, 1, 2])]
        self.counts = collections.Counter(trials=1)
        self._diary = folder / "diary"
        self._begun = time.monotonic()
        secret, leased, shared = (chance.random() < odds for odds in (0.5, 0.3, 0.3))
        self.counts.update(
            {"with a secret": secret, "with a lease": leased, "with two jobs": shared}
        )
        flags = [f"--wait-for={self.size}", f"--heartbeat-timeout={HEARTBEAT}", "--verbose"]
        flags += [
            f"--grace={chance.choice([0.2, 2, 5])}",
            "--max-restarts=999",
            "--max-backoff=0.2",
        ]
        self.jobs = []
        for name in ["first", "second"][: 1 + shared]:
            (folder / name).mkdir()
            job = NetworkJob(Roster(COMMAND, folder, processes), processes, folder / name)
            job.flags = flags + [f"--lease=etcd:{etcd.url}/{seed}-{name}"] * leased
            job.variables = {"ROSTER_SECRET": f"the secret of trial {seed}"} if secret else {}
            job.command = ["sh", "-c", WORKER, name]
            job.list(*self.hosts)
            self.jobs.append(job)
        self.job = self.jobs[0]
        self.note(f"{len(self.hosts)} hosts, {' '.join(self.job.flags)}, {dict(self.counts)}")

    def note(self, text):
        with self._diary.open("a") as diary:
            diary.write(f"{time.monotonic() - self._begun:6.2f} {text}\n")

    def peers_of(self, host):
        return [each.address for each in self.hosts if each is not host]

    @staticmethod
    def signal(pid, number):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)

    def run(self):
        agents = list(itertools.product(self.jobs, self.hosts))
        for job, host in self.chance.sample(agents, len(agents)):
            job.start(host)
        for _ in range(self.chance.randint(1, 4)):
            self.await_round()
            with contextlib.ExitStack() as mending:
                for host in self.chance.sample(self.hosts, self.chance.randint(1, 2)):
                    mending.enter_context(self.fault(faults.ALL, host))
                    time.sleep(self.chance.choice([0, 0.05, 1]) * HEARTBEAT)
                time.sleep(self.chance.uniform(0, 4) * HEARTBEAT)
        while not self.try_to_finish():
            self.counts["ends that came too late"] += 1

    @contextlib.contextmanager
    def fault(self, kinds, host):
        kind = self.chance.choice(kinds)
        self.note(f"{kind.__name__} on {host.name}")
        self.counts["faults"] += 1
        mend = kind(self, host)
        yield
        self.note(f"{host.name} is mended")
        host.heal()
        if mend:
            mend()

    def await_round(self):
        """The workers of a round that is whole, and whose agents have all had time to start."""

        def whole_round():
            self.check()
            for name, agent in self.job.agents.items():
                assert agent.poll() is None, f"{name} has exited with {agent.returncode}"
            living = ([w for w in each if is_alive(w.pid)] for each in rounds_of(self.job).values())
            return next((each for each in living if len(each) == self.size), None)

        time.sleep(0.3)
        workers = sorted(self.job.until(whole_round, "a round"), key=lambda each: each.rank)
        self.note(f"round {workers[0].round} runs on {hosts_of(workers)}")
        return workers

    def try_to_finish(self):
        """Tells the workers to succeed, around a fault. Returns whether all of them did."""
        workers = self.await_round()
        early = self.chance.randint(0, self.size)
        for each in workers[:early]:
            self.signal(each.pid, signal.SIGUSR1)
        with self.fault(faults.PASSING, self.chance.choice(self.hosts)):
            for each in workers[early:]:
                self.signal(each.pid, signal.SIGUSR1)
            self.job.until_gone(workers)
            time.sleep(self.chance.uniform(0, 4) * HEARTBEAT)
        if not {each.pid for each in workers} <= {
            int(pid) for (pid,) in self.job.rows("succeeded")
        }:
            return False
        self.note("all workers have succeeded")

        def have_ended(names):
            assert self.job.workers()[-1] in workers, "a job that had succeeded has run again"
            return all(self.job.agents[name].poll() is not None for name in names)

        self.job.until(lambda: have_ended(hosts_of(workers)), "the members' end")
        # A spare that came too late to join the last round takes its end for another job's.
        until = time.monotonic() + 3 * HEARTBEAT
        while not have_ended(self.job.agents) and time.monotonic() < until:
            time.sleep(0.1)
        statuses = [each.poll() for each in self.job.agents.values()]
        assert set(statuses) <= {0, None}, f"the agents exited with {statuses}"
        self.counts["spares that came too late"] += statuses.count(None)
        self.counts["rounds"] += len(rounds_of(self.job))
        self.check()
        return True

    def check(self):
        for job in self.jobs:
            assert not job.rows("overlaps"), f"a rank has two live workers: {job.rows('overlaps')}"
        rounds = [key for job in self.jobs for key in rounds_of(job)]
        assert len(rounds) == len(set(rounds)), "two commands have shared a round"


def main(seconds=600, first_seed=0, lanes=6):
    make_bridge()
    until = time.monotonic() + seconds
    seeds, turn = itertools.count(first_seed), threading.Lock()

    def run_trial(machines, etcd):
        with turn:
            seed = next(seeds)
        folder = Path(tempfile.mkdtemp(prefix=f"roster-soak-{seed}-"))
        try:
            with Processes() as processes:
                trial = Trial(seed, machines, etcd, folder, processes)
                trial.run()
        except AssertionError as broken:
            print(f"Seed {seed}: {str(broken).splitlines()[0]}; see {folder}", flush=True)
            trial.counts["failed"] += 1
        else:
            shutil.rmtree(folder, ignore_errors=True)
        for host in machines:
            host.heal()
        return trial.counts

    def run_lane(machines):
        counts = run_trial(machines, etcd)
        while time.monotonic() < until:
            counts += run_trial(machines, etcd)
        return counts

    with Hosts() as hosts, Processes() as servers, tempfile.TemporaryDirectory() as data:
        etcd = Etcd(Path(data), servers)
        lanes = lanes if seconds else 1
        machines = [[hosts.add(f"lane{lane}-{n}") for n in range(6)] for lane in range(lanes)]
        with ThreadPoolExecutor(lanes) as pool:
            counts = sum(pool.map(run_lane, machines), collections.Counter())
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
