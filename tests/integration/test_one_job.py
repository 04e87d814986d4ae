"""Which members are one job: their commands, their settings, and a job that is started twice."""

import sys

import pytest
from support.job import hosts_of
from support.meeting import REPORT, ranks, static

PAIR = static(1, 2)


def test_members_with_different_commands_never_meet(venue):
    old = venue.join(1, PAIR, command=[*REPORT, "--lr", "0.1"])
    new = venue.join(2, PAIR)
    old.says(f"another command: {venue.name(1, 2)}")
    new.says(f"another command: {venue.name(0, 1)}").says("give all members one --run-id")
    assert ranks([venue.join(1, PAIR), new]) == [0, 1]
    assert not old.has_started()


def test_one_run_id_lets_commands_differ(venue):
    members = [venue.join(n, PAIR, "--run-id=one", command=[*REPORT, str(n)]) for n in (1, 2)]
    assert ranks(members) == [0, 1]


def test_a_schedulers_job_number_does_not(venue):
    members = [venue.join(n, PAIR, env={"PBS_JOBID": 7}, command=[*REPORT, str(n)]) for n in (1, 2)]
    assert not members[0].says("another command").has_started()


def test_each_job_of_a_cluster_has_a_command_of_its_own(venue):
    def join(number, script):
        show = ["sh", "-c", "echo $ROSTER_MEETING; exec cat", script]
        return venue.join(number, PAIR, f"ps={static(3, 4)}", command=show)

    members = [join(1, "train"), join(2, "train"), join(3, "serve")]
    members[0].says("1 of 2 in job ps")
    stale = join(4, "serve-old")
    members[0].says("another command: ps:1")
    members.append(join(4, "serve"))
    for each in members:
        each.until(each.has_started, "its start")
    assert len({each.finish() for each in members}) == 1
    assert not stale.has_started()


def test_two_jobs_that_start_together_do_not_mix(job):
    job.list("oak", "fir")
    for lr, hosts in (("0.1", ["oak"]), ("0.2", ["fir", "oak"]), ("0.1", ["fir"])):
        job.script(f'echo {lr} $RANK $MASTER_PORT >>"$JOB/runs"')
        for host in hosts:
            job.agents[f"{host}-{lr}"] = job.start(host)
    assert job.statuses() == {0}
    runs = sorted(job.rows("runs"))
    assert [row[:2] for row in runs] == [["0.1", "0"], ["0.1", "1"], ["0.2", "0"], ["0.2", "1"]]
    assert runs[0][2] == runs[1][2] != runs[2][2] == runs[3][2]


def test_a_second_agent_of_a_running_job_fails_at_once(job):
    workers = job.begin("oak", "fir")
    first = dict(job.agents)
    for host in ("oak", "fir"):
        job.start(host, log=job.folder / f"second-{host}.log")
    assert job.statuses() == {1}
    for host in ("oak", "fir"):
        assert "already running" in job.said(f"second-{host}")
    job.agents = first
    job.finish(workers)
    assert len(job.workers()) == 2


@pytest.mark.parametrize(
    "flag", ["--master-port=4321", "--master-addr=oak", "--max-restarts=9", "--grace=1"]
)
def test_hosts_whose_settings_differ_name_the_flag_and_do_not_start(job, flag):
    job.flags = ["--verbose"]
    job.list("oak", "fir")
    job.start("oak")
    job.start("fir", flag)
    for host in ("oak", "fir"):
        job.until_said(host, f"other settings ({flag.partition('=')[0]})")
    assert job.workers() == []


def test_members_of_exec_must_agree_on_the_coordinator(venue):
    venue.join(1, PAIR, "--master-port=4321")
    assert not venue.join(2, PAIR).says("other settings (--master-port)").has_started()


def test_no_worker_and_no_coordinator_gets_the_meetings_port(job):
    job.write_hosts([f"{job.address('oak')}:{job.port - 1}"])
    job.start("oak", "--nproc-per-node=2")
    assert job.status("oak") == 1 and "a port on which the members meet" in job.said("oak")
    job.start("oak", f"--master-port={job.port}")
    assert job.status("oak") == 1 and "--master-port and --meet-port must differ" in job.said("oak")
    assert job.workers() == []


def test_a_host_that_is_listed_twice_has_two_ports(roster, job):
    show = "import json, os; print(*json.loads(os.environ['TF_CONFIG'])['cluster']['worker'])"
    flags = ["static:localhost,localhost", f"--meet-port={job.port}"]
    done = roster("run", *flags, "--", sys.executable, "-c", show)
    assert done.stdout.count("localhost:2222 localhost:2223") == 2


def test_spares_count_towards_the_majority(job):
    job.flags = ["--wait-for=2", "--verbose"]
    job.start_all("oak", "fir", "elm", "ash")
    lost, survivor = hosts_of(job.next_round(2))
    for spare in set(job.agents) - {lost, survivor}:
        job.until_said(spare, "is running without this host")
    job.kill(lost)
    workers = job.next_round(2)
    assert workers[1].host == survivor
    job.finish(workers)


def test_a_job_restarts_after_spares_have_been_added(job):
    job.flags = ["--wait-for=2", "--max-restarts=1", "--verbose"]
    workers = job.begin("oak", "fir")
    job.list("oak", "fir", "elm", "ash")
    for spare in ("elm", "ash"):
        job.start(spare)
        job.until_said(spare, "round 1 is running without this host")
    workers[0].fail()
    workers = job.next_round(2)
    assert hosts_of(workers) == ["oak", "fir"]
    job.finish(workers)
