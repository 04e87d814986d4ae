"""What `roster run` leaves on record: its events, and its own lines."""

import os
import re
import resource
import signal
from datetime import UTC, datetime, timedelta

import pytest
from support.control import read_events
from support.job import ANNOUNCE


def kinds(events):
    return [each["event"] for each in events]


def test_every_host_has_the_whole_story(job, control):
    job.flags = ["--wait-for=2", "--max-restarts=5"]
    job.list("oak", "fir", "elm", "ash")

    def start(name, *flags):
        job.start(name, f"--events={job.folder}/{name}.jsonl", *flags)

    start("oak", "--lead")
    start("fir")
    start("elm")
    first = job.next_round(2)
    start("ash")
    for name in job.agents:
        job.until(lambda n=name: read_events(job.folder / f"{n}.jsonl", "round-started"), name)
    first[1].fail()
    job.next_round(2)
    job.kill("ash")
    job.until_said("fir", f"warning: the spare {job.address('ash')} has gone")
    start("ash")
    control.until_roles("oak", "member", "member", "spare", "spare")
    job.kill("fir")
    job.finish(job.next_round(2))

    for name in ("oak", "elm"):
        events = read_events(job.folder / f"{name}.jsonl")
        assert kinds(events) == [
            *["agent-started", "round-started", "worker-failed", "round-ended"],
            *["round-started", "host-lost", "host-lost", "round-ended"],
            *["round-started", "round-ended", "job-ended"],
        ]
        failed = {"round": 1, "rank": 1, "host": job.address("fir"), "status": 3}
        assert failed.items() <= events[2].items()
        assert [(each["host"], each["role"]) for each in events[5:7]] == [
            (job.address("ash"), "spare"),
            (job.address("fir"), "member"),
        ]
        causes = [each["cause"] for each in events if each["event"] == "round-ended"]
        assert causes == ["worker-failed", "host-lost", "succeeded"]
        assert (events[4]["restarts"], events[-1]["status"], events[-1]["rounds"]) == (1, 0, 3)
        assert {each["version"] for each in events} == {1}
        times = [datetime.fromisoformat(each["time"]) for each in events]
        assert times == sorted(times) and datetime.now(UTC) - times[0] < timedelta(minutes=5)
        parts = sum(events[-1][f"{x}_ms"] for x in ("running", "meeting", "starting", "stopping"))
        assert abs(timedelta(milliseconds=parts) - (times[-1] - times[0])) < timedelta(seconds=1)

    lines = job.said("oak").splitlines()
    assert sum(line.endswith("; restart 1 of 5") for line in lines) == 1
    stamp = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ roster: "
    assert all(re.match(stamp, line) for line in lines if "roster: " in line)
    shares = r"3 rounds in .*: .* running \(\d+%\), .* meeting, .* starting, .* stopping"
    assert re.fullmatch(stamp + shares, lines[-1])


def test_a_workers_bytes_stay_text(roster, tmp_path):
    script = r"printf 'a\042b\\c\377\033[31m\001d\n}{\303\251\n' >&2; exit 9"
    flags = [f"--events={tmp_path}/events", f"--log-dir={tmp_path}/logs"]
    roster("run", *flags, "--", "sh", "-c", script, status=9, errors="replace")
    (failed,) = read_events(tmp_path / "events", "worker-failed")
    assert failed["last_lines"] == 'a"b\\c? d\n}{é'
    (kept,) = (tmp_path / "logs").glob("events.*.jsonl")
    assert read_events(kept) == read_events(tmp_path / "events")
    assert read_events(kept)[-1]["status"] == 9


def test_lines_are_whole_after_kill_9_and_a_later_run_appends(job):
    events = job.folder / "events"
    job.source = ""
    job.script("exit 1")
    for more in (20, 50, 110):
        wanted = len(read_events(events)) + more
        job.launch("oak", f"--events={events}", "--max-restarts=9999", "--max-backoff=0")
        job.until(lambda n=wanted: events.exists() and events.read_text().count("\n") > n, "events")
        job.kill("oak")
    assert len(read_events(events, "agent-started")) == 3


def test_a_line_that_was_cut_short_spoils_no_other(roster, tmp_path):
    (tmp_path / "events").write_text('{"version": 1, "ti')
    roster("run", f"--events={tmp_path}/events", "--", "true")
    (tmp_path / "rest").write_text((tmp_path / "events").read_text().partition("\n")[2])
    assert kinds(read_events(tmp_path / "rest"))[0] == "agent-started"


def test_a_full_disk_leaves_whole_lines_and_is_no_success(job):
    events = job.folder / "events"
    events.write_text("{}\n" * 1000)
    job.source = ""
    agent = job.launch("oak", f"--events={events}")
    (worker,) = job.next_round(1)
    job.until(lambda: "round-started" in events.read_text(), "the first events")
    before = events.read_text()
    resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, (len(before) + 10,) * 2)
    worker.finish()
    assert job.status("oak") == 1
    assert events.read_text() == before and f"cannot write to {events}" in job.said("oak")


@pytest.mark.parametrize("place", ["missing/events", "pipe"])
def test_a_file_that_cannot_be_opened_is_refused_at_once(roster, tmp_path, place):
    os.mkfifo(tmp_path / "pipe")
    refused = roster("run", f"--events={tmp_path / place}", "--", "echo", "ran", status=1)
    assert "--events" in refused.stderr and place in refused.stderr and refused.stdout == ""


def test_signals_and_kills_are_on_record(job):
    events = job.folder / "events"
    job.flags = [f"--events={events}", "--grace=0.1"]
    job.script(f"trap '' TERM USR1; {ANNOUNCE}; exec sleep 600")
    job.begin("oak", "fir")
    job.agents["oak"].send_signal(signal.SIGUSR1)
    (passed,) = job.until(lambda: read_events(events, "signal"), "the signal")
    assert (passed["signal"], passed["had_workers"]) == (signal.SIGUSR1, True)
    job.agents["oak"].terminate()
    assert job.status("oak") == 143
    assert "after SIGTERM" in read_events(events, "agent-left")[0]["reason"]
    assert "after SIGTERM" in job.said("oak") and not read_events(events, "job-ended")
    assert "--grace" in read_events(events, "workers-killed")[0]["reason"]
