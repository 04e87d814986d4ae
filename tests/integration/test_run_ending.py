"""How a job under `roster run` ends, and that nothing of it is left."""

import contextlib
import fcntl
import os
import signal
import termios
from pathlib import Path

import pytest
from support.job import ANNOUNCE, OBEDIENT, STUBBORN, is_alive, with_helpers

# A child that ignores SIGTERM, and a daemon that has left the worker's session and its parent.
DESCENDANTS = """
(trap '' TERM; exec sh -c 'echo $$ >>"$JOB/descendants"; exec sleep 600') &
setsid -f sh -c 'echo $$ >>"$JOB/descendants"; exec sleep 600'
"""


def descendants(job, count):
    job.until(lambda: len(job.rows("descendants")) == count, "the descendants")
    return [int(pid) for (pid,) in job.rows("descendants")]


def test_a_host_that_has_finished_waits_for_the_others(job):
    first, second = job.begin("oak", "fir")
    first.finish()
    job.until_gone([first])
    second.fail()
    assert job.statuses() == {3}


def test_a_host_that_has_finished_may_be_preempted(job):
    job.flags = ["--lead"]
    job.list("oak", "fir")
    job.start("oak", "--verbose")
    job.until_said("oak", "waiting: 1 of 2")
    job.flags = []
    job.start("fir", "--verbose")
    first, second = job.next_round(2)
    second.finish()
    job.until_said("fir", "this host's workers have finished")
    job.agents["fir"].terminate()
    assert job.status("fir") == 143
    first.finish()
    assert job.status("oak") == 0 and len(job.workers()) == 2


def test_a_job_that_succeeds_says_nothing(job):
    job.flags = ["--max-restarts=5"]
    job.finish(job.begin("oak", "fir", "elm"))
    assert len(job.workers()) == 3
    assert [job.said(name) for name in job.agents] == [""] * 3


def test_every_host_reports_the_first_failure(job):
    workers = job.begin("oak", "fir", "elm")
    workers[1].fail()
    assert job.statuses() == {3}
    report = f"rank 1 on {job.address('fir')} exited with status 3; its last lines:\n"
    for name in job.agents:
        assert f"roster: error: {report}  rank 1 is out of luck\n" in job.said(name)
    assert [job.signals(each) for each in workers] == [["TERM"], [], ["TERM"]]


def test_a_signal_is_128_plus_its_number(job):
    job.begin("oak", "fir")[0].kill()
    assert job.statuses() == {137}
    assert f"rank 0 on {job.address('oak')}" in job.said("fir")


def test_a_command_that_one_host_lacks_ends_the_job_as_in_a_shell(job):
    job.flags = ["--run-id=mixed"]
    job.list("oak", "fir")
    job.start("oak")
    job.command = ["no-such-trainer"]
    job.start("fir")
    assert job.statuses() == {127}
    assert "no-such-trainer" in job.said("oak")


def test_a_command_that_cannot_be_run_is_126(roster, tmp_path):
    (tmp_path / "train").touch()
    assert "train" in roster("run", "--", tmp_path / "train", status=126).stderr


def test_a_worker_that_ignores_term_is_killed_after_the_grace(job):
    job.flags = ["--grace=1"]
    job.script(STUBBORN)
    first, second = job.begin("oak", "fir")
    first.fail()
    assert job.statuses() == {3}
    assert job.signals(second) == ["TERM"]
    assert not is_alive(second.pid)


@pytest.mark.parametrize(("ending", "status"), [("finish", 0), ("fail", 3), ("kill", 137)])
def test_what_a_worker_leaves_behind_ends_before_the_agent(job, ending, status):
    job.flags = ["--grace=0.1"]
    job.script(DESCENDANTS + OBEDIENT)
    (worker,) = job.begin("oak")
    left = descendants(job, 2) + with_helpers(job.agents["oak"])
    getattr(worker, ending)()
    assert job.status("oak") == status
    assert not any(map(is_alive, left))


def test_nothing_of_a_round_lives_into_the_next(job):
    job.flags = ["--grace=0.1", "--max-restarts=1"]
    job.script(DESCENDANTS + OBEDIENT)
    workers = job.begin("oak", "fir")
    left = descendants(job, 4)
    workers[0].fail()
    job.next_round(2)
    assert not any(map(is_alive, left))


@pytest.mark.parametrize("victim", [0, 1, 2], ids=["agent", "guard", "reaper"])
def test_nothing_outlives_kill_9(job, victim):
    job.script(DESCENDANTS + STUBBORN)
    (worker,) = job.begin("oak")
    own = with_helpers(job.agents["oak"])
    everything = [*own, worker.pid, *descendants(job, 2)]
    os.kill(own[victim], signal.SIGKILL)
    if victim == 1:  # Without the guard, the job goes on.
        job.agents["oak"].kill()
    job.until(lambda: not any(map(is_alive, everything)), "the end of every process")


def test_killing_by_command_line_leaves_the_helpers_to_clean_up(job):
    job.begin("oak")
    lines = [Path(f"/proc/{pid}/cmdline").read_text() for pid in with_helpers(job.agents["oak"])]
    assert [each.rstrip("\0") for each in lines[1:]] == ["job-guard", "job-keeper"]
    assert "\0run\0" in lines[0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_is_passed_on_and_is_no_success(job, number):
    job.script(f"trap 'echo got it; exit 0' {number.name[3:]}; sleep 600 & {ANNOUNCE}; wait")
    job.begin("oak")
    job.agents["oak"].send_signal(number)
    assert job.status("oak") == 128 + number
    assert job.said("oak") == "got it\n"


def test_sigterm_ends_a_wait_for_members(job):
    job.list("oak", "fir")
    job.start("oak", "--verbose")
    job.until_said("oak", "waiting: 1 of 2")
    job.agents["oak"].terminate()
    assert job.status("oak") == 143


@pytest.fixture
def keyboard(job):
    """Starts a job of two workers in the foreground of a terminal, and gives the terminal."""
    ours, theirs = os.openpty()

    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    def start():
        job.source = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        job.launch("oak", "--nproc-per-node=2", preexec_fn=take_terminal, **streams)
        return terminal

    with open(ours, "r+b", buffering=0) as terminal, contextlib.closing(open(theirs)):
        yield start


def test_ctrl_c_reaches_each_worker_once_and_restarts_nothing(job, keyboard):
    job.flags = ["--max-restarts=5"]
    terminal = keyboard()
    workers = job.next_round(2)
    terminal.write(b"\x03")
    assert job.status("oak") == -signal.SIGINT
    assert [job.signals(each) for each in job.workers()] == [["INT"]] * 2
    assert not any(is_alive(each.pid) for each in workers)


def test_a_second_ctrl_c_does_not_wait_for_the_grace(job, keyboard):
    job.flags = ["--grace=600"]
    job.script(STUBBORN)
    terminal = keyboard()
    workers = job.next_round(2)
    terminal.write(b"\x03")
    job.until(lambda: all(map(job.signals, workers)), "the first Ctrl-C")
    terminal.write(b"\x03")
    assert job.status("oak") == -signal.SIGINT
    assert not any(is_alive(each.pid) for each in workers)


def test_any_rank_can_read_the_terminal(job, keyboard):
    job.script('[ $RANK = 0 ] || { read -r status; exit "$status"; }')
    keyboard().write(b"42\n")
    assert job.status("oak") == 42


def test_closing_the_terminal_ends_the_job(job, keyboard):
    terminal = keyboard()
    workers = job.next_round(2)
    terminal.close()
    assert job.status("oak") == 128 + signal.SIGHUP
    assert not any(is_alive(each.pid) for each in workers)
