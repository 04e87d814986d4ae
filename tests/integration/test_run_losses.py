"""`roster run` loses nothing with status 0: no output, and no work in the background."""

import os
import re
import resource
import signal
import subprocess
import sys

import pytest
from support.job import ANNOUNCE, children
from support.processes import run, wait_until

AWAIT_GO = 'until [ -e "$JOB/go" ]; do sleep 0.01; done'
NUMBERS = "".join(f"{n + 1}\n" for n in range(100_000))


def alone(job, script, *flags, **options):
    job.source = ""
    job.script(script)
    return job.launch("oak", *flags, **options)


@pytest.mark.parametrize("place", ["stdout", "stderr", "log"])
def test_a_full_disk_leaves_a_marked_gap_and_is_no_success(job, place):
    file = job.folder / ("logs/round-1.rank-0.log" if place == "log" else place)
    flags = [f"--log-dir={file.parent}"] if place == "log" else []
    stream = 2 if place == "stderr" else 1
    script = f"exec >&{stream}; {ANNOUNCE}; {AWAIT_GO}; seq 100000; echo >$JOB/written; "
    script += "until [ -e $JOB/room ]; do sleep 0.01; done; echo the end"
    with open(job.folder / place, "w") as sink:
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        agent = alone(job, script, *flags, **streams | ({} if flags else {place: sink}))
    job.next_round(1)
    room = resource.prlimit(agent.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, (1000, room[1]))
    (job.folder / "go").touch()
    job.until(lambda: file.exists() and file.stat().st_size == 1000, "the disk to fill")
    if agent.stderr:
        assert "File too large; the job goes on" in agent.stderr.readline()
    else:
        job.until(lambda: job.rows("written"), "the rest")
    resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, room)
    (job.folder / "room").touch()
    assert job.status("oak") == 1
    before, lost, after = re.split(r"\nroster: (\d+) bytes .* here: .*\n", file.read_text())
    # The agent's own warning may come between.
    resumed = re.sub(r"(\S+Z )?roster: .*\n", "", after)
    assert resumed.split() == (NUMBERS[1000 + int(lost) :] + "the end").split()
    assert before == NUMBERS[:1000].rstrip()
    said = agent.stderr.read() if agent.stderr else after
    assert f"error: the job succeeded, but {lost} bytes of output were lost" in said


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", "2>/dev/full", "2>&-"])
@pytest.mark.parametrize(("ending", "status"), [(0, 1), (7, 7)])
def test_a_stream_that_takes_nothing(roster, redirection, ending, status):
    line = f"{roster.path} run -- sh -c 'echo a; echo b >&2; exit {ending}' {redirection}"
    run(["sh", "-c", line], env=roster.env(), status=status)


def test_a_stream_that_gets_nothing_has_lost_nothing(roster):
    run(["sh", "-c", f"{roster.path} run -- true >&- 2>/dev/full"], env=roster.env())


@pytest.mark.parametrize("then", ["exit 0", "exec sleep 600"])
@pytest.mark.parametrize("reads", [True, False])
def test_a_slow_reader_has_the_grace_period_after_sigterm(job, then, reads):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    flags = ["--verbose", f"--grace={600 if reads else 0.1}"]
    agent = alone(job, f"seq 100000; {ANNOUNCE}; {then}", *flags, **pipes)
    workers = job.next_round(1)
    if then == "exit 0":
        job.until_gone(workers)
    agent.terminate()
    if reads:
        with pytest.raises(subprocess.TimeoutExpired):
            agent.wait(timeout=2)
        assert agent.communicate(timeout=60)[0] == NUMBERS
    else:
        assert job.status("oak") != 0
        out, err = agent.communicate()
        assert f"{len(NUMBERS) - len(out)} bytes of output were lost" in err


def test_a_second_ctrl_c_does_not_wait_for_a_slow_reader(job):
    script = f"seq 100000; {ANNOUNCE}; exec sleep 600"
    agent = alone(job, script, "--grace=600", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    workers = job.next_round(1)
    agent.send_signal(signal.SIGINT)
    job.until_gone(workers)
    agent.send_signal(signal.SIGINT)
    assert job.status("oak") == -signal.SIGINT
    assert b"output were lost" in agent.stderr.read()


def test_an_upload_in_the_background_may_finish(job):
    job.flags = ["--grace=600"]
    job.script(f"({AWAIT_GO}; echo uploaded) & {ANNOUNCE}")
    job.until_gone(job.begin("oak", "fir"))
    for host in job.agents:
        job.until_said(host, "waiting up to --grace for what is still running: sh (pid")
    (job.folder / "go").touch()
    assert job.statuses() == {0}
    assert job.said("oak").splitlines()[1:] == job.said("fir").splitlines()[1:] == ["uploaded"]


@pytest.mark.parametrize("then", ["read", "signal"])
def test_the_grace_does_not_run_while_a_slow_reader_holds_up_the_background(job, then):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    script = f"head -c 5000000 /dev/zero & {ANNOUNCE}"
    agent = alone(job, script, "--grace=1", **pipes)
    job.until_gone(job.next_round(1))
    with pytest.raises(subprocess.TimeoutExpired):
        agent.wait(timeout=2.5)
    if then == "read":
        assert len(agent.communicate(timeout=60)[0]) == 5_000_000
        assert agent.returncode == 0
    else:
        agent.terminate()
        assert job.status("oak") == 143


SLEEPER = "sleep 600 & until grep -q sleep /proc/$!/comm; do :; done"


def test_what_outlasts_the_grace_in_the_background_is_named(roster):
    done = roster("run", "--grace=0.1", "--", "sh", "-c", f"{SLEEPER}; echo $!")
    assert f": sleep (pid {done.stdout.strip()})" in done.stderr
    assert "raise --grace" in done.stderr


def test_a_process_whose_main_thread_has_gone_is_named(roster):
    program = (
        "import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); "
        "ctypes.CDLL(None).pthread_exit(None)"
    )
    script = '"$0" -c "$1" & until grep -q zombie /proc/$!/status; do sleep 0.01; done; echo $!'
    done = roster("run", "--grace=0.1", "--", "sh", "-c", script, sys.executable, program)
    assert re.search(rf"python\S* \(pid {done.stdout.strip()}\)", done.stderr)


def test_a_signal_that_cuts_the_background_short_is_no_success(job):
    agent = alone(job, SLEEPER, "--grace=600", "--verbose", log=job.folder / "oak.log")
    job.until_said("oak", "this host's workers have finished")
    agent.terminate()
    assert job.status("oak") == 143
    assert "sleep (pid" in job.said("oak")


def test_a_worker_that_outlasts_the_grace_is_named(job):
    script = f"trap '' TERM; {ANNOUNCE}; exec sleep 600"
    agent = alone(job, script, "--grace=0.1", log=job.folder / "oak.log")
    (worker,) = job.next_round(1)
    agent.terminate()
    assert job.status("oak") == 143
    assert re.search(rf"when --grace ran out: .* \(pid {worker.pid}\)", job.said("oak"))


def test_many_workers_fit_a_low_soft_limit_and_inherit_it(roster, tmp_path):
    def lower():
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))

    flags = ["--nproc-per-node=48", f"--log-dir={tmp_path}/logs"]
    roster("run", *flags, "--", "sh", "-c", "ulimit -n", preexec_fn=lower)
    assert [each.read_text() for each in (tmp_path / "logs").glob("*.log")] == ["64\n"] * 48


@pytest.mark.parametrize(("ending", "status"), [("go", 7), ("signal", 143)])
def test_as_process_1_it_reaps_orphans_that_are_not_the_jobs(job, ending, status):
    namespace = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    sidecar = ["sh", "-c", 'sleep 600 & exec "$@"', "sh"]
    outer = alone(job, f"{ANNOUNCE}; {AWAIT_GO}; exit 7", prefix=namespace + sidecar)
    job.next_round(1)
    (first,) = children(outer.pid)
    orphan = children(first)[0]
    os.kill(orphan, signal.SIGKILL)
    wait_until(lambda: orphan not in children(first), "the orphan to be reaped")
    if ending == "go":
        (job.folder / "go").touch()
    else:
        os.kill(first, signal.SIGTERM)
    assert job.status("oak") == status
