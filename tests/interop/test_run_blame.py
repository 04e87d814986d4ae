"""`roster run` names the rank that has hung or failed, in scripts that know nothing of it."""

import json
import os
from pathlib import Path

import pytest
from support.components import component, path_with
from support.control import read_events
from support.job import ANNOUNCE, is_alive
from support.processes import run

WORKERS = Path(__file__).parents[1] / "bench/blame_workers"
ERROR = "ValueError: shard 17 is corrupt"


@pytest.fixture
def begin(job, hosts):
    """Starts a script on four hosts, of which elm has rank 2, and gives the hosts."""

    def start(script, *arguments, shell='exec "$@"'):
        made = [hosts.add(name) for name in ("oak", "fir", "elm", "ash")]
        line = [component("torch-jax") / "bin/python", WORKERS / script, *arguments]
        job.command = ["bash", "-c", f"{ANNOUNCE}; {shell}", "bash", *line]
        job.variables["PATH"] = path_with("py-spy")
        job.list(*made)
        for host in made:
            job.start(host, f"--events={job.folder}/{host.name}.jsonl")
        return made

    return start


def place(function, script, code):
    """How roster shows the only line of the script that has this code."""
    lines = (WORKERS / script).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.strip() == code)
    return f"in {function}, {script}:{number}"


def only_event(job, name, kind):
    (event,) = read_events(job.folder / f"{name}.jsonl", kind)
    return event


def final_error(job, name):
    """Without what the host's own worker has printed before."""
    return job.said(name).partition("roster: error: ")[2]


def assert_all_report_the_error_of_rank_2(job):
    assert job.statuses(timeout=120) == {1}, job.story()
    for name in job.agents:
        failed = only_event(job, name, "worker-failed")
        assert (failed["rank"], failed["host"]) == (2, "elm"), job.story()
        assert "rank 2 on elm" in final_error(job, name)
        assert ERROR in final_error(job, name)


def test_a_pytorch_rank_that_hangs_behind_a_pipeline_is_named_with_its_line(job, begin):
    job.flags = ["--hang-timeout=3", "--start-timeout=120", "--progress=step="]
    begin("hang_pytorch.py", "sleeps", "2", shell='"$@" 2>&1 | tee "$JOB/$HOST.copy"')
    assert job.statuses(timeout=150) == {124}, job.story()
    assert "step=5" in job.said("oak")
    sleeping = place("load_batch", "hang_pytorch.py", "time.sleep(3600)")
    for name in job.agents:
        heading, *groups = (" ".join(each.split()) for each in final_error(job, name).splitlines())
        assert heading == "no progress for 3 s; rank 2 on elm stands out:", job.story()
        assert f"rank 2 {sleeping}" in groups
        assert any(each.startswith("ranks 0-1,3 in ") for each in groups), groups
        hang = only_event(job, name, "hang")
        assert (hang["ranks"], hang["host"], hang["ends_round"]) == ([2], "elm", True)
        assert only_event(job, name, "round-ended")["cause"] == "hang"


def test_status_shows_the_stacks_of_a_hung_job_and_leaves_it_unharmed(job, roster, begin):
    pipe = job.folder / "batches"
    os.mkfifo(pipe)
    _, fir, _, _ = begin("hang_plain.py", pipe, "2")
    workers = job.next_round(4)
    reading = place("load_batch", "hang_plain.py", "with open(pipe) as batches:")
    waiting = place("barrier", "hang_plain.py", "server.recv(1)")

    def status(*flags):
        return run(fir.command(roster.path, "status", "--stacks", *flags), env=roster.env()).stdout

    def once_hung():
        stacks = json.loads(status("--format=json"))["stacks"]
        groups = {each["place"]: each["ranks"] for each in stacks["groups"]}
        return groups == {reading: [2], waiting: [0, 1, 3]} and stacks

    stacks = job.until(once_hung, f"rank 2 {reading}, and the others {waiting}", timeout=20)
    assert (stacks["stands_out"], stacks["problems"]) == ([2], [])
    shown = " ".join(status().split())
    assert f"rank 2 {reading}" in shown and f"ranks 0-1,3 {waiting}" in shown

    assert all(is_alive(each.pid) for each in workers)
    pipe.write_text("a batch")
    assert job.statuses() == {0}, job.story()
    assert len(job.workers()) == 4


def test_a_rank_that_fails_first_and_exits_last_is_named_with_its_error(job, begin):
    begin("fail.py", "slowly", "2")
    assert_all_report_the_error_of_rank_2(job)


def test_record_gives_the_error_of_a_script_whose_standard_error_is_lost(job, begin):
    begin("fail.py", "plainly", "2", "--record", shell='exec "$@" 2>/dev/null')
    assert_all_report_the_error_of_rank_2(job)
