"""`roster run` gives the ranks of a host that fails its check, or keeps failing, to a spare."""

import pytest
from support.control import read_events, roles
from support.job import OBEDIENT, hosts_of, is_alive

CHECK = """--check=echo $HOST >>"$JOB/checks"
if [ -e "$JOB/bad.$HOST" ]; then echo looking; echo "Xid 79 on $HOST"; exit 4; fi"""


def start(job, name, *flags):
    job.start(name, f"--events={job.folder}/{name}.jsonl", *flags)


def begin_with_spare(job, control, *flags):
    """oak leads, and elm is the spare."""
    job.flags = ["--wait-for=2", "--max-restarts=9", "--max-backoff=0", *flags]
    job.list("oak", "fir", "elm")
    start(job, "oak", "--lead")
    start(job, "fir")
    workers = job.next_round(2)
    start(job, "elm")
    job.until(lambda: read_events(job.folder / "elm.jsonl", "round-started"), "the spare")
    control.until_roles("oak", "member", "member", "spare")
    return workers


def fail(job, workers, rank, times=1):
    for _ in range(times):
        workers[rank].fail()
        workers = job.next_round(len(workers))
    return workers


def set_aside(job, name):
    events = read_events(job.folder / f"{name}.jsonl", "host-set-aside")
    return [(each["host"], each["reason"]) for each in events]


@pytest.mark.parametrize(("rank", "after"), [(1, ["oak", "elm"]), (0, ["elm", "fir"])])
def test_a_host_that_is_blamed_twice_gives_its_ranks_to_a_spare(job, control, rank, after):
    workers = fail(job, begin_with_spare(job, control), rank)
    assert hosts_of(workers) == ["oak", "fir"]
    bad = job.address(workers[rank].host)
    workers = fail(job, workers, rank)
    assert hosts_of(workers) == after
    shown = control.until_roles("fir", "member", "member", "set-aside")
    reason = f"it was blamed for 2 failures in a row; the last: rank {rank} on {bad} exited"
    assert shown["hosts"][2]["reason"].startswith(reason)
    assert "2 members, 0 spares, 1 set aside" in control.ask("elm", "status").stdout
    job.finish(workers)
    for name in job.agents:
        assert [host for host, _ in set_aside(job, name)] == [bad]
        assert f"warning: {bad} is set aside: {reason}" in job.said(name)


def test_failures_of_different_hosts_set_none_aside(job, control):
    workers = begin_with_spare(job, control)
    for rank in (0, 1, 0, 1):
        workers = fail(job, workers, rank)
    assert hosts_of(workers) == ["oak", "fir"]


def test_a_failure_that_follows_the_rank_clears_the_host(job, control):
    workers = fail(job, begin_with_spare(job, control), 1, times=2)
    workers = fail(job, workers, 1, times=4)
    assert hosts_of(workers) == ["oak", "elm"]
    assert roles(control.status("oak")) == ["member", "member", "spare"]


def test_strikes_outlive_the_leader(job, control):
    workers = fail(job, begin_with_spare(job, control), 1)
    job.kill("elm")
    job.kill("oak")
    start(job, "oak")
    workers = job.next_round(2)
    start(job, "elm")
    control.until_roles("fir", "member", "member", "spare")
    workers = fail(job, workers, hosts_of(workers).index("fir"))
    assert "fir" not in hosts_of(workers)


def test_a_host_that_is_set_aside_votes_and_is_used_if_need_be(job, control):
    fail(job, begin_with_spare(job, control), 1, times=2)
    job.kill("oak")
    assert hosts_of(job.next_round(2)) == ["fir", "elm"]
    assert control.status("elm")["hosts"][0]["reason"].startswith("needed, although it was blamed")


def test_a_job_that_may_shrink_goes_on_without_a_bad_host(job):
    job.flags = ["--wait-for=1:2", "--max-restarts=2", "--settle=1"]
    job.start_all("oak", "fir")
    workers = job.next_round(2)
    good = workers[0].host
    fail(job, workers, 1)[1].fail()
    # One of two hosts would have no majority without the other's vote.
    assert hosts_of(job.next_round(1)) == [good]


def test_the_check_runs_before_each_round_and_keeps_a_host_out(job, control):
    workers = begin_with_spare(job, control, CHECK)
    assert job.rows("checks").count(["fir"]) == 1
    (job.folder / "bad.fir").touch()
    workers = fail(job, workers, 0)
    assert hosts_of(workers) == ["oak", "elm"]
    assert job.rows("checks").count(["oak"]) == 2
    reason = "its check exited with status 4: Xid 79 on fir"
    assert (
        control.until_roles("oak", "member", "member", "set-aside")["hosts"][2]["reason"] == reason
    )

    (job.folder / "bad.fir").unlink()
    control.until_roles("oak", "member", "member", "spare")
    job.finish(workers)
    assert set_aside(job, "elm") == [(job.address("fir"), reason)]


def test_a_spare_is_checked_while_it_waits(job, control):
    workers = begin_with_spare(job, control, CHECK)
    (job.folder / "bad.elm").touch()
    control.until_roles("oak", "member", "member", "set-aside")
    job.finish(workers)


def test_a_job_waits_for_a_host_to_pass(job, control):
    (job.folder / "bad.fir").touch()
    job.flags = [CHECK]
    job.start_all("oak", "fir")
    shown = control.until("oak", lambda now: "Xid" in (now["waiting"] or ""), "the reason")
    assert "set aside (its check exited with status 4: Xid 79 on fir)" in shown["waiting"]
    assert job.workers() == []
    (job.folder / "bad.fir").unlink()
    job.finish(job.next_round(2))


def test_a_job_does_not_grow_for_a_host_that_fails_its_check(job, control):
    (job.folder / "bad.elm").touch()
    job.flags = ["--wait-for=2:3", "--settle=0.1", CHECK.replace("--check=", "--check=sleep 1;")]
    job.list("oak", "fir", "elm")
    start(job, "oak")
    start(job, "fir")
    workers = job.next_round(2)
    start(job, "elm")
    assert control.until_roles("oak", "member", "member", "set-aside")["round"] == workers[0].round
    job.finish(workers)


def test_a_check_has_a_time_limit(roster):
    flags = ["--check=sleep 600", "--check-timeout=0.2", "--timeout=2"]
    done = roster("run", *flags, "--", "true", status=1)
    assert "set aside (its check did not end within 0.2 s)" in done.stderr


def test_a_check_leaves_nothing_running(job):
    job.flags = ['--check=sleep 600 >/dev/null 2>&1 & echo $! >"$JOB/left"']
    job.begin("oak")
    job.until(lambda: not is_alive(int(job.rows("left")[0][0])), "the check's child to go")


def test_a_spare_that_lacks_the_command_is_known_before_it_is_needed(job, control):
    program = job.folder / "bin/train"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{OBEDIENT}")
    program.chmod(0o755)
    job.command = ["train"]
    job.flags = ["--wait-for=1"]
    job.list("oak", "fir")
    job.variables["PATH"] = f"{program.parent}:/usr/bin:/bin"
    start(job, "oak", "--lead")
    job.variables["PATH"] = "/usr/bin:/bin"
    start(job, "fir")
    shown = control.until_roles("oak", "member", "set-aside")
    assert shown["hosts"][1]["reason"] == 'cannot run "train": it is not on the PATH'
    job.finish(job.next_round(1))
