"""The Gloo example on hosts in network namespaces, for its tests and its benchmark."""

import re
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from support.environment import clean_environment
from support.processes import kill, run, wait_until

ROOT = Path(__file__).resolve().parents[2]
ANNOUNCEMENT = re.compile(r"round (\d+): rank (\d+) of (\d+) has done step (\d+); lost: (.*)")


def build(program, *flags):
    sources = sorted((ROOT / "examples/gloo").glob("*.cpp"))
    compiler = ["g++", "-std=c++17", f"-I{ROOT}/include", *flags]
    run([*compiler, *sources, "-lgloo", "-pthread", "-o", program], timeout=600)
    return program


@dataclass
class Round:
    """What a member says after its first all-reduce in a round."""

    number: int
    rank: int
    size: int
    step: int
    lost: list
    at: float


class Member:
    def __init__(self, process, log):
        self.process, self.log = process, log
        self.lines, self.rounds = [], []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line.strip())
            if said := ANNOUNCEMENT.match(line):
                lost = [int(each) for each in re.findall(r"\d+", said[5])]
                self.rounds.append(Round(*map(int, said.groups()[:4]), lost, time.time()))

    def wait(self):
        status = self.process.wait(120)
        self._reader.join()
        return status


class AllReduce:
    """One member on each host. `members` has those that run, by their host's name."""

    def __init__(self, program, arguments, hosts, processes, folder):
        self.processes, self.folder = processes, folder
        self.line = [program, folder / "hosts", *arguments]
        self.members = {}
        self.last = 0
        (folder / "hosts").write_text("".join(f"{each.name}\n" for each in hosts))
        for host in hosts:
            self.start(host)

    def start(self, host):
        log = self.folder / f"{host.name}.log"
        with log.open("a") as errors:
            process = self.processes.start(
                host.command(*self.line),
                env=clean_environment(self.folder, {}),
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.members[host.name] = Member(process, log)

    def kill(self, host):
        kill(self.members.pop(host.name).process)

    def next_round(self, hosts):
        """Waits until just these hosts have all-reduced in a new round. Gives each one's Round."""

        def agreed():
            latest = [self.members[each.name].rounds[-1:] for each in hosts]
            found = {(each[0].number, each[0].size) for each in latest if each}
            is_new = len(found) == 1 and min(found)[0] > self.last and min(found)[1] == len(hosts)
            return all(latest) and is_new and [each[0] for each in latest]

        try:
            rounds = wait_until(agreed, f"a round of {len(hosts)}")
        except AssertionError as late:
            raise AssertionError(f"{late}\n{self.story()}") from None
        self.last = rounds[0].number
        return rounds

    def story(self):
        told = (f"{name}: {m.lines}\n{m.log.read_text()}" for name, m in self.members.items())
        return "\n".join(told)
