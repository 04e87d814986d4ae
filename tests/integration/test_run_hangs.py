"""`roster run` notices that a job makes no progress, and names the rank that holds it up."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from support.control import read_events
from support.job import ANNOUNCE, hosts_of, is_alive

HOSTS = ("oak", "fir", "elm", "ash")

# Rank 2 stalls, and the others wait for it as for a collective. Line 7 and line 10 are reported.
STALLING = """\
import os, signal, threading, time


def load_batch():
    if os.environ.get("STALL") == "stop":
        os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(600)

def step():
    threading.Event().wait()

threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
open(f"{os.environ['JOB']}/up.{os.environ['RANK']}", "w").close()
while sum(name.startswith("up.") for name in os.listdir(os.environ["JOB"])) < 4:
    time.sleep(0.01)
print("step 1")
load_batch() if os.environ["RANK"] == os.environ.get("CULPRIT", "2") else step()
"""


def start_stalling(job, wrapper="exec {python}", *flags):
    (job.folder / "train.py").write_text(STALLING)
    job.flags = [*flags, "--start-timeout=60", "--progress=step"]
    job.script(wrapper.format(python=f"{sys.executable} {job.folder}/train.py"))
    job.list(*HOSTS)
    for name in HOSTS:
        job.start(name, f"--events={job.folder}/{name}.jsonl")


def hangs(job, name):
    return read_events(job.folder / f"{name}.jsonl", "hang")


def alone(roster, tmp_path, script, *flags, status=0):
    events = tmp_path / "events.jsonl"
    done = roster("run", f"--events={events}", *flags, "--", "sh", "-c", script, status=status)
    return done, read_events(events, "hang")


LAUNCH = 'subprocess.run(sys.argv[1:]); open(os.environ["JOB"] + "/went-on", "w")'
LAUNCHER = f"{sys.executable} -c 'import os, subprocess, sys; {LAUNCH}'"


@pytest.mark.parametrize(
    "wrapper",
    ["exec {python}", '{python} 2>&1 | cat; touch "$JOB/went-on"', LAUNCHER + " {python}"],
    ids=["plain", "script", "launcher"],
)
def test_a_hung_round_names_the_rank_and_its_line(job, wrapper):
    start_stalling(job, wrapper, "--hang-timeout=1")
    assert job.statuses() == {124}
    elm = job.address("elm")
    for name in HOSTS:
        assert job.said(name).endswith(
            f"; rank 2 on {elm} stands out:\n"
            "  rank 2      in load_batch, train.py:7\n"
            "  ranks 0-1,3 in wait, from train.py:10\n"
        )
        (hang,) = hangs(job, name)
        assert {"ranks": [2], "host": elm, "ends_round": True, "round": 1}.items() <= hang.items()
        assert hang["silent_ms"] >= 1000
        assert read_events(job.folder / f"{name}.jsonl", "round-ended")[0]["cause"] == "hang"
    assert not (job.folder / "went-on").exists()


def test_a_stopped_python_is_named_with_its_line(job):
    job.variables["STALL"] = "stop"
    start_stalling(job, "exec {python}", "--hang-timeout=1")
    assert job.statuses() == {124}
    assert "rank 2      stopped by a signal, in load_batch, train.py:6\n" in job.said("oak")


def test_a_helper_is_not_taken_for_its_rank(roster, tmp_path):
    (tmp_path / "t.py").write_text(
        "import os, signal, subprocess, sys, time\n"
        "if os.environ['RANK'] == '0':\n"
        "    subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])\n"
        "    subprocess.Popen(['sleep', '600']).send_signal(signal.SIGSTOP)\n"
        "print('up')\n"
        "time.sleep(600)\n"
    )
    flags = ["--nproc-per-node=3", "--hang-timeout=2"]
    done, _ = alone(roster, tmp_path, f"exec {sys.executable} {tmp_path}/t.py", *flags, status=124)
    assert done.stderr.endswith("no rank stands out:\n  ranks 0-2 in <module>, t.py:6\n")


def test_nobody_is_named_if_all_wait_alike(job):
    job.variables["CULPRIT"] = "none"
    start_stalling(job, "exec {python}", "--hang-timeout=1")
    assert job.statuses() == {124}
    assert job.said("fir").endswith("no rank stands out:\n  ranks 0-3 in wait, from train.py:10\n")
    assert (hangs(job, "fir")[0]["ranks"], hangs(job, "fir")[0]["host"]) == ([], None)


def test_a_rank_whose_stack_is_hidden_is_not_blamed_for_that(job):
    job.variables["CULPRIT"] = "none"
    start_stalling(job, "[ $RANK = 0 ] && exec 2>/dev/null; exec {python}", "--hang-timeout=1")
    assert job.statuses() == {124}
    assert "no rank stands out" in job.said("oak")


@pytest.mark.parametrize(
    ("stall", "state"),
    [("kill -STOP $$", "stopped by a signal"), ("while :; do :; done", "running")],
)
def test_any_program_is_named_by_its_state(roster, tmp_path, stall, state):
    script = f'echo up; [ $RANK = 1 ] && eval "{stall}"; exec sleep 600'
    flags = ["--nproc-per-node=3", "--hang-timeout=1"]
    done, _ = alone(roster, tmp_path, script, *flags, status=124)
    assert (
        f"rank 1 on 127.0.0.1 stands out:\n  rank 1    {state}\n  ranks 0,2 waiting" in done.stderr
    )


def test_a_hang_is_a_failure_and_a_host_that_hangs_twice_is_set_aside(job, control):
    job.flags = ["--wait-for=2", "--max-restarts=2", "--hang-timeout=0.5", "--start-timeout=60"]
    job.script(
        f"{ANNOUNCE}; echo up; [ $HOST = fir ] && kill -STOP $$\n"
        "[ $TORCHELASTIC_RESTART_COUNT = 2 ] || exec sleep 600; while sleep 0.02; do echo on; done"
    )
    job.list("oak", "fir", "elm")
    job.start("oak", "--lead")
    job.start("fir")
    job.next_round(2)
    job.start("elm")
    job.until(lambda: "elm" in hosts_of(job.workers()), "the spare's turn")
    shown = control.until_roles("oak", "member", "member", "set-aside")
    assert [each["name"] for each in shown["hosts"]] == [*map(job.address, ("oak", "elm", "fir"))]
    assert (shown["restarts"], shown["last_failure"]["status"]) == (2, 124)


def test_each_stall_gets_a_warning_and_nothing_is_killed(job):
    job.flags = ["--hang-warning=0.5", "--wait-for=2", "--progress=step"]
    stall = 'echo step; until [ -e "$JOB/$n" ]; do sleep 0.02; done'
    job.script(f"{ANNOUNCE}; for n in 1 2; do {stall}; done; echo step")
    job.list("oak", "fir", "elm")
    for name in ("oak", "fir", "elm"):
        job.start(name, f"--events={job.folder}/{name}.jsonl")
    for count in (1, 2):
        for name in ("oak", "fir", "elm"):
            # A spare that has come late has missed the first.
            wanted = count if name in {each.host for each in job.workers()} else count - 1
            job.until(lambda n=name, w=wanted: len(hangs(job, n)) >= w, f"warning {count}")
        member = job.until(job.workers, "a worker")[0].host
        job.until(lambda m=member, c=count: len(hangs(job, m)) == c, f"warning {count}")
        (job.folder / str(count)).touch()
    assert job.statuses() == {0}
    assert [each["ends_round"] for each in hangs(job, member)] == [False, False]
    assert job.said(member).count("nothing is stopped") == 2
    assert len(job.workers()) == 2


def test_one_rank_that_prints_keeps_the_job_going(job):
    job.flags = ["--hang-timeout=1.5"]
    job.script("for i in $(seq 40); do [ $RANK = 1 ] && echo step; sleep 0.1; done")
    job.start_all("oak", "fir", "elm")
    assert job.statuses() == {0}


def test_with_progress_other_output_does_not_count(roster, tmp_path):
    script = "printf lo; sleep 0.1; echo ss 0.3; while sleep 0.05; do echo retrying >&2; done"
    flags = ["--progress=loss", "--hang-timeout=0.5", "--start-timeout=600"]
    _, (hang,) = alone(roster, tmp_path, script, *flags, status=124)
    assert hang["silent_ms"] >= 500


def test_the_start_has_a_longer_limit_of_its_own(roster, tmp_path):
    alone(roster, tmp_path, "sleep 2; echo up", "--hang-timeout=1")
    _, (hang,) = alone(roster, tmp_path, "sleep 600", "--hang-timeout=0.1", status=124)
    assert hang["silent_ms"] >= 1000
    flags = ["--start-timeout=0.2", "--progress=loss="]
    done, _ = alone(roster, tmp_path, "echo loss: 1; sleep 600", *flags, status=124)
    assert 'no line has held "loss=" since the round began' in done.stderr
    alone(roster, tmp_path, "echo up; sleep 2", "--start-timeout=1")


def test_the_clock_stops_while_a_reader_holds_the_output_up(job):
    job.source = ""
    job.flags = ["--hang-timeout=1"]
    job.script("head -c 20000000 /dev/zero")
    agent = job.launch("oak", stdout=subprocess.PIPE)
    time.sleep(3)
    assert len(agent.stdout.read()) == 20_000_000
    assert job.status("oak") == 0


def test_the_clock_stops_during_a_planned_end(job, control):
    job.flags = ["--hang-timeout=1"]
    save = 'trap "sleep 2.5; touch $JOB/saved; exit" TERM'
    job.script(f"{save}; {ANNOUNCE}; while :; do echo step; sleep 0.05; done")
    job.begin("oak")
    control.ask("oak", "restart")
    assert (job.folder / "saved").exists()
    assert job.next_round(1)[0].restarts == 0


@pytest.mark.parametrize("pause", ["breakpoint()", "input()"])
def test_the_clock_stops_for_a_debugger_at_a_terminal(job, pause):
    job.source = ""
    job.flags = ["--hang-timeout=1"]
    job.command = [sys.executable, "-c", f"print('step')\n{pause}\nprint('done')"]
    ours, theirs = os.openpty()
    with contextlib.closing(os.fdopen(ours, "wb", 0)) as keys:
        job.launch("oak", stdin=theirs, log=job.folder / "oak.log")
        os.close(theirs)
        job.until_said("oak", "step")
        time.sleep(3)
        keys.write(b"continue\n")
        assert job.status("oak") == 0, job.story()


def test_a_job_that_was_suspended_has_not_hung(job):
    job.flags = ["--hang-timeout=2"]
    job.script(f"{ANNOUNCE}; echo step; kill -STOP $$; sleep 0.5; echo step")
    (worker,) = job.begin("oak")
    job.agents["oak"].send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    job.agents["oak"].send_signal(signal.SIGCONT)
    os.kill(worker.pid, signal.SIGCONT)
    assert job.status("oak") == 0, job.story()


def test_stacks_without_py_spy_show_states_and_say_what_is_needed(job, control):
    job.variables["PATH"] = "/usr/bin:/bin"
    job.variables["STALL"] = "stop"
    start_stalling(job, ANNOUNCE.replace("{", "{{").replace("}", "}}") + "; exec {python}")
    workers = job.next_round(4)

    def look():
        stacks = json.loads(control.ask("fir", "status", "--stacks", "--format=json").stdout)
        return stacks["stacks"]["groups"][0]["place"] == "stopped by a signal" and stacks["stacks"]

    stacks = job.until(look, "a stopped rank")
    assert (stacks["stands_out"], stacks["host"]) == ([2], job.address("elm"))
    shown = control.ask("oak", "status", "--stacks").stdout
    assert "on 4 hosts: Python's stacks need py-spy on the agent's PATH" in shown
    assert all(is_alive(each.pid) for each in workers)


def test_there_are_no_stacks_between_rounds(job, control):
    job.list("oak", "fir")
    job.start("oak")
    control.until("oak", lambda shown: shown["leader"], "a leader")
    done = control.ask("oak", "status", "--stacks", status=1)
    assert "Waiting:" in done.stdout and "no round is known to run" in done.stderr


def test_hosts_must_judge_hangs_alike(job):
    job.flags = ["--timeout=2"]
    job.list("oak", "fir")
    job.start("oak", "--hang-timeout=300")
    job.start("fir")
    assert job.statuses() == {1}
    assert "other settings (--hang-timeout)" in job.said("oak") + job.said("fir")
