"""What `roster run` costs with up to 1,000 real agents, at rest and as workers and leaders die.

Each agent has a loopback address and one worker that only sleeps, and keeps its default timeouts.
`tests/bench/run agents` runs it, isolated, so that all traffic on loopback is the agents'.
"""

import contextlib
import os
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.command import Roster
from support.job import Job, with_helpers
from support.ports import loopback
from support.processes import Processes

COMMAND = Path(os.environ["ROSTER_BUILD"]) / "examples/cli/roster"
WORKER = 'echo $HOST $$ $ROSTER_ROUND $RANK $WORLD_SIZE 0 - 0 >>"$JOB/started"; exec sleep 3600'
REST_SECONDS, PATIENCE = 20, 300


class Fleet(contextlib.ExitStack):
    """A job that is running, with one spare."""

    def __init__(self, size):
        super().__init__()
        self.size = size
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        processes = self.enter_context(Processes())
        self.roster = Roster(COMMAND, folder, processes)
        job = self.job = Job(self.roster, processes, folder)
        job.flags = [f"--wait-for={size}", "--max-restarts=9"]
        job.script(WORKER)
        self.addresses = [loopback(number) for number in range(size + 1)]
        job.write_hosts(self.addresses)
        self._rounds = 0

    def start(self):
        for address in self.addresses[:-1]:
            self.start_agent(address)

    def start_agent(self, address):
        return self.job.launch(address, f"--meet-address={address}")

    def seconds_to_next_round(self, cause):
        """Counts lines first, since parsing them all would take the agents' CPU."""
        begun = time.monotonic()
        cause()
        self._rounds += 1
        started = self.job.folder / "started"
        started.touch()
        wanted = self._rounds * self.size
        self.job.until(lambda: started.read_bytes().count(b"\n") >= wanted, "a round", PATIENCE)
        seconds = time.monotonic() - begun
        self.workers = self.job.next_round(self.size)
        assert len(self.job.workers()) == wanted, "there was a round that nobody asked for"
        return seconds

    def seconds_for_status(self, agent):
        """The whole command, which here has to find its agent among all the others too."""
        slowest = 0
        for _ in range(10):
            begun = time.monotonic()
            shown = self.roster("status", f"--pid={agent.pid}").stdout
            slowest = max(slowest, time.monotonic() - begun)
            assert f"{self.size} members, 1 spare" in shown, shown[-1000:]
        return slowest

    def leader(self):
        """The one with a connection to each of the others."""
        agents = self.job.agents
        return max(agents, key=lambda name: len(os.listdir(f"/proc/{agents[name].pid}/fd")))


def threads_of(agent):
    return [each for pid in with_helpers(agent) for each in Path(f"/proc/{pid}/task").iterdir()]


def wake_ups(agent):
    lines = (
        line for each in threads_of(agent) for line in (each / "status").read_text().split("\n")
    )
    return sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt"))


def cpu_seconds(agent):
    ticks = 0
    for pid in with_helpers(agent):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def counter(file, group, name):
    names, values = (
        line.split() for line in Path(file).read_text().splitlines() if line.startswith(group)
    )
    return int(values[names.index(name)])


def bytes_sent():
    """By all agents, without the 52 bytes of each packet's headers."""
    packets = counter("/proc/net/snmp", "Ip:", "OutRequests")
    return counter("/proc/net/netstat", "IpExt:", "OutOctets") - 52 * packets


def measure(size):
    with Fleet(size) as fleet:
        figures = {"Seconds to start": fleet.seconds_to_next_round(fleet.start)}
        spare = fleet.start_agent(fleet.addresses[-1])
        time.sleep(10)

        leader = fleet.leader()
        agents = fleet.job.agents
        followers = [agents[name] for name in fleet.addresses[:-1] if name != leader][:9]

        def spent():
            return [cpu_seconds(agents[leader]), *map(wake_ups, [spare, *followers])]

        before = spent()
        time.sleep(REST_SECONDS)
        cpu, of_spare, *of_each = (
            (b - a) / REST_SECONDS for a, b in zip(before, spent(), strict=True)
        )
        figures["An idle agent's wake-ups a second"] = statistics.median(of_each)
        figures["An idle spare's"] = of_spare
        figures["An idle leader's share of a core, in %"] = 100 * cpu

        figures["Seconds for `roster status`, the slowest of 10"] = fleet.seconds_for_status(spare)

        before, victim = bytes_sent(), fleet.workers[-1].pid
        seconds = fleet.seconds_to_next_round(lambda: os.kill(victim, signal.SIGKILL))
        figures["Bytes an agent for a restart"] = (bytes_sent() - before) / size
        figures["Seconds to restart after a worker is killed"] = seconds

        time.sleep(2)
        old = fleet.workers
        seconds = fleet.seconds_to_next_round(lambda: fleet.job.kill(leader))
        figures["Seconds until the spare has replaced a killed leader"] = seconds
        moved = [a.host for a, b in zip(old, fleet.workers, strict=True) if a.host != b.host]
        assert moved == [leader], moved

        time.sleep(2)
        begun = time.monotonic()
        fleet.roster("stop", f"--pid={spare.pid}", timeout=PATIENCE)
        figures["Seconds for `roster stop`"] = time.monotonic() - begun
        assert fleet.job.statuses(PATIENCE) == {143}
        return figures


def main(sizes):
    columns = [measure(size) for size in sizes]
    print(f"| Agents | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'--:|' * len(sizes)}")
    for name in columns[0]:
        figures = (each[name] for each in columns)
        cells = (f"{each:.0f}" if each >= 100 else f"{each:.3g}" for each in figures)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [250, 500, 1000])
