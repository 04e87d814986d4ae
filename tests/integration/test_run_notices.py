"""What a job does when a cloud announces the end of one of its machines."""

import pytest
from support.clouds import group_on
from support.control import read_events, seconds_between
from support.job import hosts_of

both_clouds = pytest.mark.parametrize("cloud", ["gce", "ec2"])


@pytest.fixture
def group(cloud, request):
    return group_on(cloud, request)


@pytest.fixture
def begin(job, group):
    """Starts oak and fir, and gives their workers and a function that starts the spare elm."""

    def call(*flags):
        job.source = group.source
        job.flags = ["--wait-for=2", "--grace=1", *flags]
        envs = {name: group.add(name, job.address(name))[0] for name in ("oak", "fir", "elm")}

        def start(name="elm", *more):
            job.variables = envs[name]
            job.start(name, f"--events={job.folder}/{name}.jsonl", *more)

        start("oak", "--lead")
        start("fir")
        return job.next_round(2), start

    return call


def events(job, name, kind):
    return read_events(job.folder / f"{name}.jsonl", kind)


@pytest.mark.parametrize(
    ("cloud", "end", "cause"),
    [
        ("gce", "preempt", "preemption"),
        ("gce", "scale_in", "scale-in"),
        ("ec2", "scale_in", "scale-in"),
    ],
)
def test_a_short_notice_stops_every_worker_at_once(job, group, begin, end, cause):
    workers, start_spare = begin()
    getattr(group, end)("fir")
    assert job.status("fir") == 143
    job.until_said("oak", f"is leaving before its {cause}")
    job.until_gone(workers)
    assert [job.signals(each) for each in workers] == [["TERM"]] * 2
    assert events(job, "fir", "notice")[0]["cause"].startswith(cause)
    assert events(job, "oak", "round-ended")[0]["cause"] == "notice"
    start_spare()
    assert job.next_round(2)[0].restarts == 0


@pytest.mark.parametrize(("cloud", "doomed"), [("gce", "oak"), ("ec2", "fir")])
def test_with_long_notice_a_host_stays_until_a_spare_is_there(job, control, group, begin, doomed):
    workers, start_spare = begin()
    group.schedule(doomed, 3600)
    shown = control.until("fir", lambda s: any(h["notice"] for h in s["hosts"]), "the notice")
    (notice,) = [each["notice"] for each in shown["hosts"] if each["notice"]]
    assert notice["cause"] == "maintenance" and 3000_000 < notice["ends_in_ms"] <= 3600_000
    assert "maintenance in " in control.ask("oak", "status").stdout
    assert (shown["state"], job.rows("signals")) == ("running", [])
    start_spare()
    assert job.status(doomed) == 143
    assert hosts_of(job.next_round(2)) == ["elm" if h == doomed else h for h in hosts_of(workers)]


@pytest.mark.parametrize("cloud", ["ec2"])
def test_without_a_spare_it_stays_until_only_the_grace_is_left(job, group, begin):
    workers, _ = begin()
    group.schedule("fir", 11)
    assert job.status("fir") == 143
    (notice,), (ended,) = events(job, "fir", "notice"), events(job, "fir", "round-ended")
    # The agent's own times, which a slow machine can only make later.
    assert seconds_between(notice, ended) > notice["ends_in_ms"] / 1000 - 7.5
    assert job.signals(workers[1]) == ["TERM"]


@pytest.mark.parametrize("cloud", ["gce"])
def test_a_migration_and_a_notice_that_is_withdrawn_end_nothing(job, control, group, begin):
    workers, start_spare = begin()
    group.migrate("oak")
    group.schedule("fir", 3600)
    job.until_said("fir", "gives notice of its maintenance")
    group.schedule("fir", None)
    job.until_said("fir", "has withdrawn its notice")
    start_spare()
    shown = control.until_roles("oak", "member", "member", "spare")
    assert [each["notice"] for each in shown["hosts"]] == [None] * 3
    job.finish(workers)
    assert len(job.workers()) == 2


@both_clouds
def test_a_failing_metadata_server_harms_nothing(job, control, group, begin):
    workers, _ = begin()
    group.break_metadata("oak", hangs=True)
    group.break_metadata("fir", hangs=False)
    since = control.status("oak")["running_ms"]
    control.until("oak", lambda s: s["running_ms"] > since + 1500, "both agents to ask again")
    job.finish(workers)
    assert len(job.workers()) == 2
