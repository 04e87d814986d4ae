"""A job under `roster run`, with an agent on each host and workers that say what they are."""

import os
import signal
import socket
from dataclasses import dataclass
from pathlib import Path

from support.processes import wait_until

# The line of `Worker`. HOST and JOB are the test's own variables.
ANNOUNCE = (
    "echo $HOST $$ $ROSTER_ROUND ${RANK:--1} ${WORLD_SIZE:-0} ${TORCHELASTIC_RESTART_COUNT:-0} "
    '${MASTER_ADDR:--} ${MASTER_PORT:-0} >>"$JOB/started"'
)

# It runs until it is told to end. On SIGTERM it exits with 0, as one does that saves a checkpoint.
OBEDIENT = f"""
end() {{ {{ kill -9 $!; wait $!; }} 2>/dev/null; exit $1; }}
sleep 600 &
trap 'echo $$ TERM >>"$JOB/signals"; end 0' TERM
trap 'echo $$ INT >>"$JOB/signals"; end 0' INT
trap 'end 0' USR1
trap 'echo "rank $RANK is out of luck" >&2; end 3' USR2
{ANNOUNCE}
wait
"""

# Goes before a script. The rank's lock is held until all of the worker's processes have ended.
SOLE_OWNER = """
exec 9>"$JOB/rank.$RANK"
flock --nonblock 9 || echo $HOST $ROSTER_ROUND $RANK >>"$JOB/overlaps"
"""

# It notes signals, and goes on.
STUBBORN = f"""
trap 'echo $$ TERM >>"$JOB/signals"' TERM
trap 'echo $$ INT >>"$JOB/signals"' INT
trap 'exit 0' USR1
trap 'exit 3' USR2
{ANNOUNCE}
while :; do sleep 0.05 & wait $! 2>/dev/null; done
"""


def is_alive(pid):
    """A zombie is not."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def with_helpers(agent):
    """The process ids of an agent, its guard and its reaper."""
    (guard,) = children(agent.pid)
    (reaper,) = children(guard)
    return [agent.pid, guard, reaper]


def kibibytes(pid, field):
    """A line of smaps_rollup, such as Rss."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


@dataclass(frozen=True)
class Worker:
    host: str
    pid: int
    round: int
    rank: int  # -1 for none
    world_size: int
    restarts: int
    master_addr: str
    master_port: int

    def finish(self):
        os.kill(self.pid, signal.SIGUSR1)

    def fail(self):
        os.kill(self.pid, signal.SIGUSR2)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)


def hosts_of(workers):
    return [each.host for each in workers]


class Job:
    """`flags`, `variables` and `command` are every agent's. A failed wait shows what they said."""

    def __init__(self, roster, processes, folder):
        self.flags = []
        self.variables = {}
        self.command = ["sh", "-c", OBEDIENT]
        self.agents = {}
        self.folder = folder
        self.source = f"file:{folder}/hosts"
        self._roster = roster
        self._processes = processes
        self._round = 0

    def script(self, text):
        self.command = ["sh", "-c", text]

    def write_hosts(self, lines):
        draft = self.folder / "draft"
        draft.write_text("".join(f"{line}\n" for line in lines))
        draft.rename(self.folder / "hosts")

    def launch(self, name, *flags, prefix=(), **options):
        """Starts an agent. Its output goes to `said`, unless `options` say where."""
        words = [self._roster.path, "run", *self.source.split(), *self.flags, *flags]
        variables = self._roster.env({"HOST": name, "JOB": self.folder} | self.variables)
        options = options or {"log": self.folder / f"{name}.log"}
        line = [*prefix, *words, "--", *self.command]
        self.agents[name] = self._processes.start(line, env=variables, **options)
        return self.agents[name]

    def start_all(self, *hosts):
        self.list(*hosts)
        for host in hosts:
            self.start(host)

    def begin(self, *hosts):
        """Lists and starts these hosts, and returns their workers."""
        self.start_all(*hosts)
        return self.next_round(len(hosts))

    def kill(self, name):
        agent = self.agents.pop(name)
        agent.kill()
        agent.wait()

    def said(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def until(self, condition, what, timeout=60):
        try:
            return wait_until(condition, what, timeout=timeout)
        except AssertionError as late:
            raise AssertionError(f"{late}\n{self.story()}") from None

    def story(self):
        """The end of every log, and the last workers."""
        logs = sorted(self.folder.glob("*.log"))
        ends = [f"{each.name}:\n{self.said(each.stem)[-2000:]}" for each in logs]
        return "\n".join([*ends, *map(str, self.workers()[-12:])])

    def until_said(self, name, words):
        self.until(lambda: words in self.said(name), f"{name} to say {words!r}")

    def rows(self, name):
        """The words of each whole line that workers have added to a file of $JOB."""
        file = self.folder / name
        file.touch()
        return [line.split() for line in file.read_text().split("\n")[:-1]]

    def workers(self):
        """All that have ever started."""
        rows = self.rows("started")
        return [Worker(r[0], *map(int, r[1:6]), r[6], int(r[7])) for r in rows]

    def signals(self, worker):
        return [name for pid, name in self.rows("signals") if int(pid) == worker.pid]

    def next_round(self, size, timeout=60):
        """Waits for a later round than the last one returned, and gives its workers by rank."""

        def whole_round():
            workers = self.workers()
            latest = max((each.round for each in workers), default=0)
            own = [each for each in workers if each.round == latest]
            is_whole = len(own) == size and all(each.world_size <= size for each in own)
            return latest > self._round and is_whole and own

        workers = self.until(whole_round, f"a round of {size} after {self._round}", timeout)
        self._round = workers[0].round
        return sorted(workers, key=lambda each: each.rank)

    def until_gone(self, workers):
        self.until(lambda: not any(is_alive(each.pid) for each in workers), "the workers' end")

    def status(self, name, timeout=60):
        """Waits for an agent's end."""
        agent = self.agents[name]
        self.until(lambda: agent.poll() is not None, f"the end of {name}", timeout)
        return agent.returncode

    def statuses(self, timeout=60):
        return {self.status(name, timeout) for name in self.agents}

    def finish(self, workers):
        """Lets the job succeed."""
        for each in workers:
            each.finish()
        assert self.statuses() == {0}, self.story()


class LoopbackJob(Job):
    """Its hosts are addresses of this machine, and its port is kept from other tests."""

    NAMES = ("oak", "fir", "elm", "ash", "yew", "box")

    def __init__(self, *args):
        super().__init__(*args)
        self._held = socket.socket()
        self._held.bind(("", 0))
        self._held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port = self._held.getsockname()[1]

    def close(self):
        self._held.close()

    def address(self, name):
        return f"127.7.0.{self.NAMES.index(name) + 1}"

    def list(self, *names):
        self.write_hosts(map(self.address, names))

    def start(self, name, *flags, **options):
        place = [f"--meet-address={self.address(name)}", f"--meet-port={self.port}"]
        return self.launch(name, *place, *flags, **options)


class NetworkJob(Job):
    """Its hosts are those of the `hosts` fixture."""

    def list(self, *hosts):
        self.write_hosts(each.name for each in hosts)

    def start(self, host, *flags, **options):
        return self.launch(host.name, *flags, prefix=host.command(), **options)
