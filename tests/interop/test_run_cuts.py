"""`roster run` where hosts are cut off, rejected or frozen, but not dead."""

import signal
import time

import pytest
from components.network import GATEWAY, leader_of
from support.job import ANNOUNCE, SOLE_OWNER, hosts_of, is_alive

HEARTBEAT = 2

# On SIGTERM it saves for as long as there is a file `saving.HOST`.
SAVING = f"""{SOLE_OWNER}
end() {{ {{ kill -9 $!; wait $!; }} 2>/dev/null; exit 0; }}
save() {{ while [ -e "$JOB/saving.$HOST" ]; do sleep 0.05; done; echo $HOST >>"$JOB/saved"; end; }}
sleep 600 &
trap save TERM
trap end USR1
{ANNOUNCE}
wait
"""


class Running:
    """Three members and a spare. The `victim` is the leader or a follower."""

    def __init__(self, job, hosts, role, *flags):
        job.flags = [f"--heartbeat-timeout={HEARTBEAT}", "--wait-for=3", "--verbose", *flags]
        job.script(SAVING)
        *members, self.spare = (hosts.add(name) for name in ("oak", "fir", "elm", "ash"))
        job.list(*members, self.spare)
        for host in members:
            job.start(host)
        self.workers = job.next_round(3)
        job.start(self.spare)
        job.until(lambda: self.spare.calls("sport"), "the call to the spare")
        leader = leader_of(members)
        members.remove(leader)
        members.insert(0 if role == "leader" else 1, leader)
        self.victim, *self.others = members
        (self.doomed,) = [each for each in self.workers if each.host == self.victim.name]

    def assert_spare_takes_over(self, job):
        after = job.next_round(3)
        assert job.rows("overlaps") == [], job.story()
        heir = {self.victim.name: self.spare.name}
        assert hosts_of(after) == [heir.get(each, each) for each in hosts_of(self.workers)]
        return after


both_roles = pytest.mark.parametrize("role", ["leader", "follower"])


@both_roles
@pytest.mark.parametrize("leased", [False, True], ids=["majority", "lease"])
def test_a_host_whose_packets_are_rejected_is_not_taken_for_dead(job, hosts, role, leased, request):
    lease = [f"--lease=etcd:{request.getfixturevalue('etcd').url}"] if leased else []
    running = Running(job, hosts, role, "--grace=600", *lease)
    (job.folder / f"saving.{running.victim.name}").touch()
    running.victim.reject([each.address for each in (*running.others, running.spare)])
    running.assert_spare_takes_over(job)


@both_roles
def test_a_suspended_agents_workers_are_gone_before_the_next_round(job, hosts, role):
    running = Running(job, hosts, role, "--grace=1")
    agent = job.agents[running.victim.name]
    agent.send_signal(signal.SIGSTOP)
    after = running.assert_spare_takes_over(job)
    agent.send_signal(signal.SIGCONT)
    job.until_said(running.victim.name, "out of touch")
    job.until(lambda: running.victim.calls("sport"), "its return")
    time.sleep(HEARTBEAT)
    assert all(is_alive(each.pid) for each in after), job.story()
    job.finish(after)


@both_roles
def test_a_job_that_succeeds_while_a_host_is_cut_off_does_not_run_again(job, hosts, role):
    running = Running(job, hosts, role, "--grace=0.1")
    running.victim.cut()
    for each in running.workers:
        each.finish()
    time.sleep(3 * HEARTBEAT)
    running.victim.heal()
    job.until(lambda: len(job.workers()) > 3 or job.agents["ash"].poll() is not None, "the end")
    assert len(job.workers()) == 3, job.story()
    assert job.statuses() == {0}, job.story()


@both_roles
def test_hosts_in_touch_have_their_whole_grace_while_another_is_silent(job, hosts, role):
    running = Running(job, hosts, role, "--grace=600")
    marks = [job.folder / f"saving.{each.host}" for each in running.workers]
    for each in marks:
        each.touch()
    running.victim.cut()
    job.until(lambda: not is_alive(running.doomed.pid), "the silent host's worker's end", 20)
    time.sleep(2 * HEARTBEAT)
    for each in marks:
        each.unlink()
    running.assert_spare_takes_over(job)
    saved = sorted(name for (name,) in job.rows("saved"))
    assert saved == sorted(each.name for each in running.others), job.story()


@pytest.mark.parametrize("fault", ["drop", "reject"])
def test_a_leader_that_alone_cannot_reach_a_member_gives_way(job, hosts, fault):
    oak, fir, elm = map(hosts.add, ("oak", "fir", "elm"))
    job.flags = [f"--heartbeat-timeout={HEARTBEAT}", "--verbose"]
    getattr(oak, fault)([elm.address])
    job.list(oak, fir, elm)
    job.start(oak, "--lead")
    job.start(fir)
    job.until(lambda: fir.calls("sport"), "oak's call")
    job.start(elm)
    workers = job.next_round(3, timeout=30)
    assert hosts_of(workers) == ["oak", "fir", "elm"]
    job.finish(workers)


def test_a_leader_that_alone_cannot_reach_etcd_gives_way(job, hosts, etcd):
    oak, fir = hosts.add("oak"), hosts.add("fir")
    job.flags = [f"--heartbeat-timeout={HEARTBEAT}", f"--lease=etcd:{etcd.url}", "--verbose"]
    oak.drop([GATEWAY])
    job.list(oak, fir)
    job.start(oak, "--lead")
    job.start(fir)
    before = job.next_round(2, timeout=30)

    # The same once the job runs.
    oak.heal()
    fir.drop([GATEWAY])
    after = job.next_round(2, timeout=30)
    assert hosts_of(before) == hosts_of(after) == ["oak", "fir"]
    job.finish(after)
