"""Members of a meeting, as processes of the command."""

import collections
import contextlib
import itertools
import random
import socket
import subprocess

from support.processes import wait_until

Seat = collections.namedtuple("Seat", "rank size fingerprint meeting")

# Says where it sits, and then runs for as long as its input is open.
REPORT = ["sh", "-c", 'echo "$RANK $WORLD_SIZE $ROSTER_FINGERPRINT ${ROSTER_MEETING:--}"; exec cat']
TURNED_AWAY = "the job has started without this member"


class Member:
    """One process, whose output goes to files."""

    def __init__(self, processes, command, stem, **options):
        self._out, self._log = stem.with_suffix(".out"), stem.with_suffix(".log")
        with self._out.open("w") as out, self._log.open("w") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": log}
            self.process = processes.start(command, **streams | options)

    def log(self):
        return self._log.read_text()

    def has_started(self):
        return self._out.read_text().endswith("\n")

    def until(self, condition, what):
        """Waits for `condition`, but not once the process has ended without it."""
        wait_until(lambda: self.process.poll() is not None or condition(), what, log=self._log)
        assert condition(), f"it exited with {self.process.returncode} before {what}:\n{self.log()}"
        return self

    def says(self, text):
        """Waits until `text` is on standard error."""
        return self.until(lambda: text in self.log(), repr(text))

    def seat(self):
        """Waits for the line of REPORT."""
        self.until(self.has_started, "the command's start")
        rank, size, *rest = self._out.read_text().split()
        return Seat(int(rank), int(size), *rest)

    def finish(self, status=0, timeout=60):
        """Lets the command end, and returns its output."""
        self.process.stdin.close()
        wait_until(
            lambda: self.process.poll() is not None, "its end", timeout=timeout, log=self._log
        )
        assert self.process.returncode == status, self.log()
        return self._out.read_text()

    def error(self):
        """Waits for it to fail without having started, and returns the message."""
        assert self.finish(status=1) == ""
        return self.log().rpartition("roster: error: ")[2]


def ranks(members):
    """The ranks of `members`, which must be the whole of one meeting."""
    seats = [each.seat() for each in members]
    assert len({(each.fingerprint, each.meeting) for each in seats}) == 1, seats
    assert sorted(each.rank for each in seats) == list(range(seats[0].size)), seats
    return [each.rank for each in seats]


def host(number):
    """The address of one of the hosts on loopback."""
    return f"127.2.0.{number}"


def static(*numbers):
    return "static:" + ",".join(map(host, numbers))


def ulimit(flags):
    """The words that go before a command, to run it under a limit."""
    return ["sh", "-c", f'ulimit {flags} && exec "$@"', "-"]


def _reserve_ports(count):
    """A UDP socket on the first of `count` free TCP ports, which keeps other tests off them."""
    while True:
        first = random.SystemRandom().randrange(12000, 27000, count)  # below the ephemeral ports
        marker = socket.socket(type=socket.SOCK_DGRAM)
        with contextlib.suppress(OSError):
            marker.bind(("127.0.0.1", first))
            for port in range(first, first + count):
                with socket.socket() as probe:
                    probe.bind(("", port))
            return marker
        marker.close()


class Venue(contextlib.ExitStack):
    """Starts members on loopback, with a meeting port that no other test has."""

    def __init__(self, roster, processes, folder):
        super().__init__()
        self.port = self.enter_context(_reserve_ports(20)).getsockname()[1]
        self._roster, self._processes = roster, processes
        self._stems = (folder / f"member-{number}" for number in itertools.count())

    def flags(self, address):
        return ["--meet", f"--meet-port={self.port}", f"--meet-address={address}", "--verbose"]

    def start(self, *words, env=None, **options):
        """Any command line."""
        env = self._roster.env(env)
        return Member(self._processes, words, next(self._stems), env=env, **options)

    def join(self, number, *words, command=REPORT, prefix=(), **options):
        """`roster exec WORDS --meet` on a host. Takes `env` and Popen's options."""
        line = ["exec", *words, *self.flags(host(number)), "--", *command]
        return self.start(*prefix, self._roster.path, *line, **options)

    def door(self, number, above=0):
        return host(number), self.port + above

    def is_open(self, number, above=0):
        with socket.socket() as probe:
            return probe.connect_ex(self.door(number, above)) == 0

    def await_door(self, number, above=0):
        wait_until(lambda: self.is_open(number, above), f"a listener at {self.door(number, above)}")

    def name(self, index, number, above=0):
        """How messages name a worker."""
        return f"worker:{index} ({host(number)}:{self.port + above})"
