"""Who gets the signals that `roster run` passes on, and when."""

import os
import signal
import sys
import uuid
from pathlib import Path

import pytest
from support.job import ANNOUNCE, children, is_alive

# It notes signals, and saves when it is let go. Its loader dies of any signal.
PROGRAM = """
import os, signal, sys, time
from pathlib import Path
job = Path(os.environ["JOB"])

def note(*words):
    with (job / "notes").open("a") as notes:
        notes.write(" ".join(map(str, [os.environ["RANK"], *words])) + "\\n")

if sys.argv[1:]:
    from multiprocessing.shared_memory import SharedMemory
    segment = SharedMemory(sys.argv[1], create=True, size=4096)
loader = os.fork()
if loader == 0:
    time.sleep(600)
for each in (signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
    signal.signal(each, lambda number, _: note(signal.Signals(number).name))
note("ready")
while not (job / "go").exists():
    time.sleep(0.01)
note("saved" if os.waitpid(loader, os.WNOHANG) == (0, 0) else "failed")
print("last words")
"""
TRAIN = f'{sys.executable} "$JOB/train.py"'


@pytest.fixture(autouse=True)
def program(job):
    (job.folder / "train.py").write_text(PROGRAM)


def notes(job, rank):
    return [word for number, word in job.rows("notes") if int(number) == rank]


def until_noted(job, word, ranks):
    job.until(lambda: all(word in notes(job, rank) for rank in ranks), word)


@pytest.mark.parametrize(
    ("script", "afterwards"),
    [
        (f"exec {TRAIN}", []),
        (f"trap 'echo $RANK clean >>$JOB/notes' EXIT; {TRAIN} 2>&1 | tee; echo next", ["clean"]),
    ],
    ids=["direct", "wrapped"],
)
def test_every_hosts_program_gets_each_signal_once_and_saves(job, script, afterwards):
    job.command = ["bash", "-c", f"{ANNOUNCE}; {script}"]
    workers = job.begin("oak", "fir")
    until_noted(job, "ready", [0, 1])
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        for agent in job.agents.values():
            agent.send_signal(number)
        until_noted(job, number.name, [0, 1])
    assert all(is_alive(each.pid) for each in workers)

    job.agents["fir"].terminate()
    until_noted(job, "SIGTERM", [0, 1])
    job.agents["oak"].terminate()
    (job.folder / "go").touch()
    assert job.statuses() == {143}
    for rank, host in enumerate(job.agents):
        assert notes(job, rank) == ["ready", "SIGUSR1", "SIGUSR2", "SIGTERM", "saved", *afterwards]
        assert "last words\n" in job.said(host) and "next\n" not in job.said(host)


# It passes on more output than a pipe holds, and has no handler.
LAUNCHER = """
import shutil, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
shutil.copyfileobj(child.stdout, open("/dev/null", "wb"))
"""


def test_a_launcher_that_reads_the_output_is_not_suspended(job):
    (job.folder / "train.py").write_text(
        PROGRAM.replace('note("saved"', 'print("x" * 300000); note("saved"')
    )
    job.command = [sys.executable, "-c", LAUNCHER, sys.executable, job.folder / "train.py"]
    job.start_all("oak")
    until_noted(job, "ready", [0])
    job.agents["oak"].send_signal(signal.SIGHUP)
    until_noted(job, "SIGTERM", [0])
    (job.folder / "go").touch()
    assert job.status("oak") == 129 and notes(job, 0) == ["ready", "SIGTERM", "saved"]


def test_a_user_signal_does_not_end_a_worker_without_a_handler(job):
    job.script(f"{ANNOUNCE}; exec sleep 600")
    (worker,) = job.begin("oak")
    job.agents["oak"].send_signal(signal.SIGUSR1)
    job.until_said("oak", "did not pass SIGUSR1 on to what has no handler for it")
    assert is_alive(worker.pid) and job.agents["oak"].poll() is None


def test_a_program_that_waits_for_a_signal_gets_it(job):
    wait = (
        "from signal import *; s = [SIGUSR1]; pthread_sigmask(SIG_BLOCK, s); print(1); sigwait(s)"
    )
    job.script(f'{sys.executable} -c "{wait}"; echo next')
    job.start_all("oak")
    job.until_said("oak", "1\n")
    job.agents["oak"].send_signal(signal.SIGUSR1)
    assert job.status("oak") == 0 and job.said("oak") == "1\nnext\n"


def test_a_save_that_outlasts_the_grace_is_reported_and_its_segment_removed(job):
    segment = Path(f"/dev/shm/roster-{uuid.uuid4().hex}")
    job.flags = ["--grace=0.1"]
    job.script(f"{TRAIN} {segment.name}; echo next")
    job.start_all("oak")
    until_noted(job, "ready", [0])
    try:
        assert segment.exists()
        job.agents["oak"].terminate()
        assert job.status("oak") == 143
        assert not segment.exists()
    finally:
        segment.unlink(missing_ok=True)
    assert "train.py (pid " in job.said("oak") and "raise --grace" in job.said("oak")


def test_without_a_usable_proc_the_worker_alone_is_signalled(job):
    job.source = ""
    job.script(f"exec {TRAIN}")
    # /proc stays that of the outer namespace.
    outer = job.launch("oak", prefix=["unshare", "--map-root-user", "--pid", "--fork"])
    until_noted(job, "ready", [0])
    (agent,) = children(outer.pid)
    for number in (signal.SIGUSR1, signal.SIGTERM):
        os.kill(agent, number)
        until_noted(job, number.name, [0])
    (job.folder / "go").touch()
    assert job.status("oak") == 143
    assert notes(job, 0) == ["ready", "SIGUSR1", "SIGTERM", "saved"]
    assert job.said("oak") == "last words\n"
