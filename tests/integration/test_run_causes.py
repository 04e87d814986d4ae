"""Of the workers that fail together, `roster run` reports the one that has caused it."""

import json
import signal
import sys
import time
from pathlib import Path

import pytest
from support.control import read_events
from support.job import ANNOUNCE

HOSTS = ("oak", "fir", "elm")
LOST = "RuntimeError: [gloo/transport/tcp/pair.cc:547] Connection closed by peer"

# Rank 1 does as the test says once the others have failed for lack of it.
VICTIMS_FIRST = f"""
touch "$JOB/up.$RANK"
until [ -e "$JOB/up.1" ]; do sleep 0.01; done
if [ $RANK != 1 ]; then echo "{LOST}" >&2; touch "$JOB/down.$RANK"; exit 1; fi
until [ -e "$JOB/down.0" ] && [ -e "$JOB/down.2" ]; do sleep 0.01; done
sleep 0.3
"""

TRACEBACK = r"printf 'Traceback (most recent call last):\n  File x\nValueError: bad shard\n' >&2"


def run_all(job, script, *flags):
    job.flags = [*flags]
    job.script(script)
    job.list(*HOSTS)
    for name in HOSTS:
        job.start(name, f"--events={job.folder}/{name}.jsonl")
    (status,) = job.statuses()
    failures = [read_events(job.folder / f"{name}.jsonl", "worker-failed") for name in HOSTS]
    assert len({json.dumps([each["reason"] for each in own]) for own in failures}) == 1
    return status, failures[0]


def test_the_cause_comes_first_although_its_victims_exit_before_it(job):
    status, (failed,) = run_all(job, VICTIMS_FIRST + "echo 'bad shard' >&2; exit 7")
    assert (status, failed["rank"], failed["status"]) == (7, 1, 7)
    for name in HOSTS:
        assert job.said(name).endswith(
            f"error: rank 1 on {job.address('fir')} exited with status 7; its last lines:\n"
            "  bad shard\nits victims: ranks 0,2\n"
        )


def test_a_signal_that_roster_did_not_send_is_the_cause(job):
    status, (failed,) = run_all(job, VICTIMS_FIRST + "kill -KILL $$")
    assert (status, failed["rank"]) == (137, 1)


def test_an_error_counts_although_its_rank_never_gets_to_exit(job):
    script = f"{VICTIMS_FIRST}{TRACEBACK}; exec sleep 600"
    status, (failed,) = run_all(job, script, "--grace=2")
    assert (status, failed["rank"]) == (1, 1)
    assert failed["last_lines"].endswith("ValueError: bad shard")


def test_the_rank_for_which_all_others_have_waited_is_named(job):
    _, (failed,) = run_all(job, VICTIMS_FIRST + "exec sleep 600", "--grace=2")
    assert (failed["rank"], failed["host"]) == (1, job.address("fir"))
    assert "was still running when all the others had lost touch with it" in failed["reason"]


def test_a_rank_that_has_lived_through_its_error_is_not_blamed_for_it(job):
    script = f"if [ $RANK = 2 ]; then {TRACEBACK}; while sleep 0.1; do echo step; done; fi\n"
    script += f'if [ $RANK = 0 ]; then echo "{LOST}" >&2; exit 1; fi; exec sleep 600'
    _, (failed,) = run_all(job, script, "--grace=2")
    assert failed["rank"] is None


def test_a_rank_that_has_finished_too_early_is_named(job):
    status, (failed,) = run_all(job, VICTIMS_FIRST + "exit 0", "--grace=2")
    assert (status, failed["rank"]) == (1, 1)
    assert "exited with 0 while the others still needed it" in failed["reason"]


def test_nobody_is_blamed_if_all_are_victims(job):
    _, (failed,) = run_all(job, VICTIMS_FIRST + f'echo "{LOST}" >&2; exit 1', "--grace=2")
    assert failed["rank"] is None
    assert "no rank stands out as the cause" in job.said("elm")


def test_what_a_worker_records_is_used_and_no_file_stays(job):
    record = {"message": {"message": "KeyError: 3", "extraInfo": {"py_callstack": "KeyError: 3\n"}}}
    (job.folder / "record.json").write_text(json.dumps(record))
    script = """
    echo "$TORCHELASTIC_ERROR_FILE" >>"$JOB/files"
    if [ $RANK != 2 ]; then exec sleep 600; fi
    until [ $(wc -l <"$JOB/files") = 3 ]; do sleep 0.01; done
    cp "$JOB/record.json" "$TORCHELASTIC_ERROR_FILE"; echo noise >&2; exit 1
    """
    _, (failed,) = run_all(job, script)
    assert failed["last_lines"] == "KeyError: 3"
    files = {Path(path) for (path,) in job.rows("files")}
    assert len(files) == 3 and not any(each.parent.exists() for each in files)


def test_the_error_files_go_even_if_the_agent_is_killed(job):
    record = 'echo "$TORCHELASTIC_ERROR_FILE" | tee -a "$JOB/files" | xargs touch'
    job.script(f"{record}; {ANNOUNCE}; sleep 600")
    job.begin("oak")
    folder = Path(job.rows("files")[0][0]).parent
    assert folder.stat().st_mode & 0o044 == 0
    job.kill("oak")
    job.until(lambda: not folder.exists(), "the folder to go")


def test_a_crash_of_python_shows_its_line_and_not_the_whole_dump(roster):
    program = "import ctypes, sys\nprint('before', file=sys.stderr)\nctypes.string_at(0)"
    line = ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", sys.executable, "-c", program]
    report = roster("run", "--", *line, status=139).stderr.partition("roster: error: ")[2]
    assert "  before\n  Fatal Python error: Segmentation fault\n" in report
    assert report.endswith("in <module>, <string>:3\n")


@pytest.mark.parametrize("fatal", ["7", "2,7"])
def test_a_fatal_status_is_never_retried(job, fatal):
    flags = ["--max-restarts=5", f"--fatal-status={fatal}"]
    status, failures = run_all(job, VICTIMS_FIRST + "exit 7", *flags)
    assert (status, len(failures)) == (7, 1)


def test_a_fatal_status_also_holds_for_a_command_that_cannot_start(roster):
    line = ["run", "--max-restarts=2", "--", "no-such-program"]
    assert "round 2" in roster(*line, status=127).stderr
    assert "round" not in roster(line[0], "--fatal-status=127", *line[1:], status=127).stderr


def fail_twice(job, *flags):
    """Rank 1 is reported first, although rank 2 has exited with 42. Rank 3 is slow to stop."""
    job.flags = ["--max-restarts=5", "--fatal-status=42", *flags]
    job.script(f"""
    [ $RANK = 3 ] && trap 'until [ -e "$JOB/go" ]; do sleep 0.02; done; exit' TERM
    {ANNOUNCE}
    until [ -e "$JOB/fail.$RANK" ]; do sleep 0.01; done
    exit $(cat "$JOB/fail.$RANK")""")
    job.list(*HOSTS, "ash")
    job.start("oak", "--lead")
    for name in ("fir", "elm", "ash"):
        job.start(name)
    workers = job.next_round(4)
    job.agents["elm"].send_signal(signal.SIGSTOP)
    for rank, status in ((2, 42), (1, 3)):
        (job.folder / "draft").write_text(str(status))
        (job.folder / "draft").rename(job.folder / f"fail.{rank}")
        job.until_gone([workers[rank]])
    job.until_gone(workers[:1])
    job.agents["elm"].send_signal(signal.SIGCONT)
    for name in HOSTS:
        job.until_said(name, "round 1 has ended: rank 1")


def test_a_fatal_status_counts_although_its_host_leaves_before_the_verdict(job):
    fail_twice(job)
    job.agents["elm"].terminate()
    job.status("elm")
    (job.folder / "go").touch()
    assert {job.status(name) for name in ("oak", "fir", "ash")} == {42}


def test_a_fatal_status_outlives_the_leader(job):
    fail_twice(job)
    job.kill("oak")
    for rank in (1, 2):
        (job.folder / f"fail.{rank}").unlink()
    (job.folder / "go").touch()
    job.start("oak")
    assert job.statuses() == {42}


def test_nobody_waits_for_the_verdict_of_a_leader_that_has_left(job):
    fail_twice(job, "--fatal-status=3", "--heartbeat-timeout=100")
    job.agents["oak"].terminate()
    assert job.status("fir") == 3
    (job.folder / "go").touch()
    assert job.status("ash") == 3


def test_other_statuses_are_retried(roster):
    script = "echo try; exit $((5 + TORCHELASTIC_RESTART_COUNT))"
    done = roster(
        "run", "--max-restarts=5", "--fatal-status", "7", "--", "sh", "-c", script, status=7
    )
    assert done.stdout == "try\n" * 3


def test_a_hang_can_be_fatal(roster):
    flags = ["--max-restarts=5", "--fatal-status=124", "--start-timeout=0.2"]
    done = roster("run", *flags, "--", "sleep", "600", status=124)
    assert "restart 1" not in done.stderr


def test_restarts_outside_the_window_are_forgiven(job, control):
    job.flags = ["--max-restarts=1", "--restart-window=2"]
    job.begin("oak")[0].fail()
    (second,) = job.next_round(1)
    control.until("oak", lambda shown: shown["restarts"] == 0, "the window to pass")
    second.fail()
    (third,) = job.next_round(1)
    assert third.restarts == 2
    third.fail()
    assert job.status("oak") == 3
    assert job.said("oak").count("restart 1 of 1") == 2


def test_the_job_pauses_while_a_host_keeps_dying(job):
    job.flags = ["--max-backoff=2"]
    job.begin("oak", "fir")
    for _ in range(8):
        job.kill("fir")
        began = time.monotonic()
        job.start("fir")
        workers = job.next_round(2)
    assert time.monotonic() - began >= 2
    assert workers[0].restarts == 0


@pytest.mark.parametrize(
    ("flags", "words", "status"),
    [
        (["--fatal-status=0"], "--fatal-status", 2),
        (["--fatal-status=oom"], "--fatal-status", 2),
        (["--hang-timeout=5m"], "not a number of seconds", 2),
        (["--progress", ""], "it is empty", 2),
        (["--progress=a\nb"], "--progress must be a part of one line", 1),
        (["--restart-window=5", "--max-restarts=1001"], "may be at most 1000", 1),
    ],
)
def test_wrong_flags_are_named(roster, flags, words, status):
    assert words in roster("run", *flags, "--", "true", status=status).stderr
