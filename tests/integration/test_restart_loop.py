"""The script in docs/watching.md, run from the manual's own text."""

import fcntl
import os
import re
import signal
from pathlib import Path

import pytest
from support.processes import wait_until

MANUAL = (Path(__file__).parents[2] / "docs/watching.md").read_text()
LOOP = re.search(r"## Restarting.*?```sh\n(.*?)```", MANUAL, re.DOTALL)[1]

# It ends when told to by a file, or with the test. On SIGTERM it exits with 0, as one does that
# saves a checkpoint. Its child outlives it and ignores SIGTERM, and holds a lock while it lives.
TRAIN = """#!/bin/sh
trap 'echo stopped >>events; exit 0' TERM
exec 9>lock
flock 9
(trap '' TERM; exec sleep 120) &
echo "started $WORLD_SIZE $MASTER_ADDR" >>events
while [ ! -e status ]; do sleep 0.02; done
status=$(cat status)
[ -e for-good ] || rm status
exit "$status"
"""


def can_lock(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Member:
    """One of two hosts, running the script."""

    def __init__(self, roster, processes, folder):
        self._folder = folder
        self.log = folder / "log"
        self.write("events", "")
        self.write("train", TRAIN).chmod(0o755)
        self.list_beside("oak.invalid")
        path = f"{Path(roster.path).parent}:{os.environ['PATH']}"
        env = roster.env({"SOURCE": f"file:{folder}/hosts", "SIZE": 2, "PATH": path})
        self.shell = processes.start(["sh", "-c", LOOP], env=env, cwd=folder, log=self.log)

    def write(self, name, text):
        (self._folder / "draft").write_text(text)
        return (self._folder / "draft").rename(self._folder / name)

    def list_beside(self, *peers):
        self.write("hosts", "\n".join([*peers, os.uname().nodename]))

    def events(self):
        return (self._folder / "events").read_text().splitlines()

    def expect(self, *events):
        wait_until(lambda: len(self.events()) >= len(events), events[-1], log=self.log)
        assert self.events() == list(events)

    def ends_with(self):
        """The script's status, once all that it started is gone."""
        status = self.shell.wait(timeout=60)
        with pytest.raises(ProcessLookupError):
            os.killpg(self.shell.pid, 0)
        with (self._folder / "lock").open() as lock:
            wait_until(lambda: can_lock(lock), "the end of the trainer's child", log=self.log)
        return status


@pytest.fixture
def member(roster, processes, tmp_path):
    running = Member(roster, processes, tmp_path)
    try:
        running.expect("started 2 oak.invalid")
        yield running
    finally:
        running.write("for-good", "")
        running.write("status", "0")


def test_a_survivor_waits_for_a_replacement(member):
    member.list_beside()
    wait_until(lambda: "waiting: 1 of 2" in member.log.read_text(), "the wait", log=member.log)
    member.expect("started 2 oak.invalid", "stopped")
    member.list_beside("fir.invalid")
    member.expect("started 2 oak.invalid", "stopped", "started 2 fir.invalid")


def test_a_dead_trainer_is_restarted_and_a_finished_one_is_not(member):
    member.write("status", "3")
    member.expect("started 2 oak.invalid", "started 2 oak.invalid")
    member.write("status", "0")
    assert member.ends_with() == 0
    assert len(member.events()) == 2
    assert "error" not in member.log.read_text()


def test_a_trainer_that_keeps_failing_is_given_up(member):
    member.write("for-good", "")
    member.write("status", "3")
    assert member.ends_with() == 1
    assert len(member.events()) == 5


def test_sigterm_ends_a_wait_for_members(member):
    member.list_beside()
    wait_until(lambda: "waiting: 1 of 2" in member.log.read_text(), "the wait", log=member.log)
    member.shell.terminate()
    assert member.ends_with() == 1


def test_ctrl_c_ends_everything(member):
    os.killpg(member.shell.pid, signal.SIGINT)
    assert member.ends_with() == 1
    assert member.events() == ["started 2 oak.invalid", "stopped"]
