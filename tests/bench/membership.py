"""Times a job of 8 from a killed member until the other 7 have all-reduced again.

Ours is the Gloo example, which goes on in its own processes. The peer is a PyTorch job on Gloo
under torchrun. `tests/bench/run membership` runs it, isolated.
"""

import contextlib
import math
import os
import signal
import statistics
import tempfile
import time
from pathlib import Path

from interop.components.network import Hosts, leader_of, make_bridge
from support.all_reduce import AllReduce, build
from support.components import component
from support.environment import clean_environment
from support.processes import Processes, kill, wait_until

SIZE = 8
PATIENCE = 120
TRAIN = """
import os, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.all_reduce(torch.ones(1))
with open(os.environ["REDUCED"], "a") as log:
    print(os.environ["HOST"], os.getpid(), dist.get_world_size(), time.time(), file=log)
while True:
    time.sleep(0.01)
    dist.all_reduce(torch.ones(1))
"""


@contextlib.contextmanager
def fleet():
    with tempfile.TemporaryDirectory() as folder, Hosts() as network, Processes() as processes:
        yield Path(folder), [network.add(f"host{n}") for n in range(SIZE)], processes


def roster(program, kills_leader):
    with fleet() as (folder, hosts, processes):
        job = AllReduce(program, [SIZE - 1, SIZE, 10**6], hosts, processes, folder)
        job.next_round(hosts)
        time.sleep(0.5)
        leader = leader_of(hosts)
        victim = leader if kills_leader else next(each for each in hosts[3:] if each is not leader)
        hosts.remove(victim)
        begun = time.time()
        job.kill(victim)
        return max(each.at for each in job.next_round(hosts)) - begun


def torchrun(*flags, **variables):
    """The victim is not the store's host, whose loss would end the job."""
    with fleet() as (folder, hosts, processes):
        reduced = folder / "reduced"
        reduced.touch()
        (folder / "train.py").write_text(TRAIN)
        line = [component("torch-jax") / "bin/python", "-m", "torch.distributed.run"]
        line += ["--rdzv-backend=c10d", "--rdzv-endpoint=host0:29400", "--rdzv-id=bench"]
        line += [f"--nnodes={SIZE - 1}:{SIZE}", "--max-restarts=9", *flags, folder / "train.py"]
        agents = {}
        for host in hosts:
            own = {"HOST": host.name, "REDUCED": reduced, "TMPDIR": folder, **variables}
            env = clean_environment(folder, own)
            agents[host.name] = processes.start(host.command(*line), env=env, log=folder / "log")

        def rows():
            return [each.split() for each in reduced.read_text().split("\n")[:-1]]

        def all_of(size, since):
            found = {row[0]: row for row in rows() if int(row[2]) == size and float(row[3]) > since}
            return len(found) == size and found

        try:
            workers = wait_until(lambda: all_of(SIZE, 0), "torchrun", timeout=300)
            time.sleep(0.5)
            begun = time.time()
            kill(agents["host3"])
            os.kill(int(workers["host3"][1]), signal.SIGKILL)
            while time.time() < begun + PATIENCE:
                if again := all_of(SIZE - 1, begun):
                    return max(float(row[3]) for row in again.values()) - begun
                time.sleep(0.1)
            return math.inf
        finally:
            for row in rows():  # They outlive their agents.
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(row[1]), signal.SIGKILL)


def main():
    make_bridge()
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder, "all_reduce"), "-O2")
        ours = {
            "roster, a follower": [roster(program, False) for _ in range(20)],
            "roster, the leader": [roster(program, True) for _ in range(20)],
        }
    theirs = {
        "torchrun, tuned": [
            torchrun("--rdzv-conf=last_call_timeout=1", TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1)
            for _ in range(3)
        ],
        "torchrun": [torchrun()],
    }
    best = min(statistics.median(runs) for runs in theirs.values())
    print("| Job, and who is killed | Median | Slowest | Times as fast as the better torchrun |")
    print("|---|--:|--:|--:|")
    for name, runs in (ours | theirs).items():
        middle = statistics.median(runs)
        cells = [
            f"{s:.3g} s" if s < math.inf else f"over {PATIENCE} s" for s in (middle, max(runs))
        ]
        ratio = f"{best / middle:.0f}" if name in ours else ""
        print(f"| {name} | {' | '.join(cells)} | {ratio} |")


if __name__ == "__main__":
    main()
