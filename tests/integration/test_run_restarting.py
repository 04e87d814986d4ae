"""How a job under `roster run` goes on when workers fail, and hosts come and go."""

import os
import signal
import time

import pytest
from support.job import OBEDIENT, STUBBORN, hosts_of, is_alive, kibibytes, with_helpers


def test_restarts_are_counted_for_the_whole_job(job):
    job.flags = ["--max-restarts=2"]
    rounds = [job.begin("oak", "fir", "elm")]
    for rank in (2, 0):
        rounds[-1][rank].fail()
        rounds.append(job.next_round(3))
    for number, workers in enumerate(rounds):
        assert hosts_of(workers) == ["oak", "fir", "elm"]
        assert {(each.round, each.restarts) for each in workers} == {(number + 1, number)}
    assert rounds[0][0].master_port != rounds[1][0].master_port != rounds[2][0].master_port
    rounds[-1][1].kill()
    assert job.statuses() == {137}
    assert len(job.workers()) == 9
    assert "round 1 has ended: rank 2" in job.said("fir")


def test_workers_that_fail_together_are_one_restart(job):
    job.flags = ["--max-restarts=1", "--master-port=4321"]
    job.script(STUBBORN)
    for each in job.begin("oak", "fir", "elm"):
        each.fail()
    workers = job.next_round(3)
    assert {(each.restarts, each.master_port) for each in workers} == {(1, 4321)}
    job.finish(workers)
    assert "error" not in job.said("oak")


def test_a_host_that_had_finished_starts_again_too(job):
    job.flags = ["--max-restarts=1"]
    first, second = job.begin("oak", "fir")
    first.finish()
    job.until_gone([first])
    second.fail()
    job.finish(job.next_round(2))


def test_a_crash_loop_slows_down_and_is_given_up(roster):
    done = roster("run", "--max-restarts=5", "--", "sh", "-c", "date +%s.%N; exit 3", status=3)
    starts = [float(each) for each in done.stdout.split()]
    assert len(starts) == 6
    assert starts[5] - starts[4] >= 0.4  # No load can shorten a pause.


def test_each_host_in_turn_is_replaced_and_no_rank_moves(job):
    """One of them leads, and one has rank 0. With no restart allowed, none may be counted."""
    names = ["oak", "fir", "elm"]
    workers = job.begin(*names)
    for rank, newcomer in enumerate(["ash", "yew", "box"]):
        job.kill(names[rank])
        names[rank] = newcomer
        job.list(*sorted(names))
        job.start(newcomer)
        before, workers = workers, job.next_round(3)
        assert hosts_of(workers) == names
        assert {each.master_addr for each in workers} == {job.address(names[0])}
        assert not any(is_alive(each.pid) for each in before if each.host in names)
    job.finish(workers)


@pytest.mark.parametrize("victim", ["oak", "fir"])
def test_a_survivor_stops_and_waits_for_an_agent_to_return(job, victim):
    job.flags = ["--verbose"]
    workers = job.begin("oak", "fir")
    job.kill(victim)
    job.until_gone(workers)
    (survivor,) = job.agents
    job.until(lambda: "waiting: 1 of 2" in job.said(survivor).partition("ended")[2], "the wait")
    job.start(victim)
    workers = job.next_round(2)
    assert (hosts_of(workers), workers[0].round) == (["oak", "fir"], 2)
    job.finish(workers)


def test_a_survivor_that_waits_in_vain_says_what_happened(job):
    job.list("oak", "fir")
    job.start("fir")
    job.start("oak", "--timeout=3")
    job.next_round(2)
    job.kill("fir")
    assert job.status("oak") == 1
    error = job.said("oak").partition("error: ")[2]
    assert job.address("fir") in error and "has gone" in error


def test_a_failure_that_a_lost_host_causes_is_not_counted(job):
    first, _ = job.begin("oak", "fir")
    job.agents["fir"].send_signal(signal.SIGSTOP)
    first.fail()
    job.until_gone([first])
    job.kill("fir")
    job.start("fir")
    job.finish(job.next_round(2))


@pytest.mark.parametrize("lost", ["oak", "elm"])
def test_a_host_that_is_lost_after_the_last_failure_does_not_hide_it(job, lost):
    job.flags = ["--grace=600"]
    job.script(f"if [ $HOST = {lost} ]; then {STUBBORN} else {OBEDIENT} fi")
    workers = job.begin("oak", "fir", "elm")
    workers[1].fail()
    job.until_gone([each for each in workers if each.host != lost])
    job.until(lambda: job.signals(workers[0]) and job.signals(workers[2]), "the round's end")
    job.kill(lost)
    assert job.statuses() == {3}
    assert "error: rank 1 on 127.7.0.2 exited with status 3" in job.said("fir")


@pytest.mark.parametrize("spares", [[], ["ash", "yew"]], ids=["alone", "with-spares"])
def test_a_job_that_is_told_to_end_everywhere_has_its_whole_grace(job, spares):
    """Its deadlines are renewed, although the leader and most hosts have nothing left to do."""
    job.flags = ["--grace=600", "--heartbeat-timeout=1", "--wait-for=3", "--verbose"]
    job.script(f"if [ $HOST = elm ]; then {STUBBORN} else {OBEDIENT} fi")
    slow = job.begin("oak", "fir", "elm")[2]
    job.list("oak", "fir", "elm", *spares)
    for spare in spares:
        job.start(spare)
        job.until_said(spare, "is running without this host")
    for agent in job.agents.values():
        agent.terminate()
    time.sleep(3)  # Past a deadline that is not renewed.
    assert is_alive(slow.pid), job.story()
    slow.finish()
    assert job.statuses() == {143}


def test_a_host_that_has_lost_its_reaper_leaves_and_spends_no_restart(job):
    job.begin("oak", "fir")
    os.kill(with_helpers(job.agents["fir"])[2], signal.SIGKILL)
    assert job.status("fir") == 1 and "job-keeper" in job.said("fir")
    job.start("fir")
    job.finish(job.next_round(2))


def test_the_timeout_does_not_count_the_grace(job):
    job.flags = ["--grace=3", "--timeout=2"]
    job.script(STUBBORN)
    job.begin("oak", "fir")[0].fail()
    assert job.statuses() == {3}


@pytest.mark.parametrize("victim", ["oak", "elm"])
def test_an_agent_that_gets_term_tells_the_others_before_its_workers_have_ended(job, victim):
    job.flags = ["--grace=600", "--heartbeat-timeout=600", "--wait-for=2:3", "--settle=0"]
    # Two may start before the third comes, and their round must be able to end.
    job.script(f"if [ $HOST.$WORLD_SIZE = {victim}.3 ]; then {STUBBORN} else {OBEDIENT} fi")
    workers = job.begin("oak", "fir", "elm")
    (slow,) = [each for each in workers if each.host == victim]
    job.agents[victim].terminate()
    job.until_gone(set(workers) - {slow})
    job.until_said("fir", "is leaving")
    assert is_alive(slow.pid) and job.workers()[-1].round == slow.round
    slow.finish()
    assert job.status(victim) == 143
    del job.agents[victim]
    job.finish(job.next_round(2))


@pytest.mark.parametrize("victim", ["oak", "elm"])
def test_a_host_that_falls_silent_is_left_behind_and_may_return(job, victim):
    job.flags = ["--heartbeat-timeout=0.7", "--grace=0.1", "--wait-for=2:3", "--settle=0.3"]
    job.begin("oak", "fir", "elm")
    job.agents[victim].send_signal(signal.SIGSTOP)
    others = hosts_of(job.next_round(2))
    assert victim not in others
    job.agents[victim].send_signal(signal.SIGCONT)
    workers = job.next_round(3)
    assert hosts_of(workers) == [*others, victim]
    job.finish(workers)


def test_a_job_shrinks_by_moving_its_highest_rank_and_grows_at_the_end(job):
    job.flags = ["--wait-for=3:5", "--settle=0.3"]
    first, lost, third, fourth, last = hosts_of(job.begin("oak", "fir", "elm", "ash", "yew"))
    job.kill(lost)
    workers = job.next_round(4)
    assert hosts_of(workers) == [first, last, third, fourth]
    assert {each.world_size for each in workers} == {4}
    job.list("box", first, third, fourth, last)
    job.start("box")
    workers = job.next_round(5)
    assert hosts_of(workers) == [first, last, third, fourth, "box"]
    job.finish(workers)


def test_a_minority_starts_only_if_it_is_allowed(job):
    job.flags = ["--wait-for=1:3", "--settle=0"]
    job.list("oak", "fir", "elm")
    job.start("fir", "--timeout=1")
    assert job.status("fir") == 1
    assert "--allow-minority" in job.said("fir")
    job.start("fir", "--allow-minority")
    job.finish(job.next_round(1))


def test_a_spare_waits_and_takes_a_vacant_rank_and_another_ends_with_the_job(job):
    job.flags = ["--wait-for=3", "--verbose"]
    job.begin("oak", "fir", "elm")
    job.list("oak", "fir", "elm", "ash", "yew")
    for spare in ("ash", "yew"):
        job.start(spare)
    for spare in ("ash", "yew"):
        job.until_said(spare, "round 1 is running without this host")
    assert len(job.workers()) == 3
    job.kill("fir")
    workers = job.next_round(3)
    assert hosts_of(workers) in (["oak", "ash", "elm"], ["oak", "yew", "elm"])
    workers[0].fail()
    assert job.statuses() == {3}


def test_a_parameter_server_that_fails_restarts_the_job(job):
    job.source += f" ps=static:{job.address('fir')}"
    job.flags = ["--max-restarts=1"]
    job.list("oak")
    job.start("oak")
    job.start("fir")
    job.next_round(2)[0].fail()
    job.finish(job.next_round(2)[1:])
    assert "ps:0 on" in job.said("oak")


def start_on_vm(job, emulator, name):
    emulator.apply(vms=[{"name": name, "ip": job.address(name), "group": "g"}])
    job.variables = emulator.env(vm=name)
    job.start(name)


def test_a_job_that_runs_leaves_the_api_alone_and_outlasts_its_outage(job, emulator):
    job.source = f"gce:{emulator.project}/{emulator.zone}/g"
    # Without a secret, an agent that is started during the outage could not check its leader.
    (job.folder / "secret").write_text("0123456789abcdef")
    job.flags = ["--max-restarts=1", "--wait-for=3", f"--secret-file={job.folder}/secret"]
    job.script(f'(sleep 2.5; echo $RANK >>"$JOB/steady") &{OBEDIENT}')
    emulator.apply(groups=[{"name": "g", "managed": True, "target_size": 3}])
    for name in ("oak", "fir", "elm"):
        start_on_vm(job, emulator, name)
    workers = job.next_round(3)
    emulator.clear_requests()
    job.until((job.folder / "steady").exists, "the job to run for a while")
    assert [each["path"] for each in emulator.requests() if "/compute/" in each["path"]] == []

    emulator.fault(path="/compute/", status=503, count=-1)
    workers[1].fail()
    job.next_round(3)
    job.kill(workers[0].host)
    job.variables = emulator.env(vm=workers[0].host)
    job.start(workers[0].host)
    assert hosts_of(job.next_round(3)) == hosts_of(workers)

    emulator.apply(clear_faults=True, vms=[{"name": workers[2].host, "delete": True}])
    job.kill(workers[2].host)
    start_on_vm(job, emulator, "ash")
    after = job.next_round(3)
    assert hosts_of(after) == [*hosts_of(workers[:2]), "ash"]
    job.finish(after)


def test_memory_and_open_files_stay_flat_over_1000_restarts(job):
    job.flags = ["--max-restarts=1000", "--max-backoff=0", f"--log-dir={job.folder}/logs"]
    job.script(
        f"case $TORCHELASTIC_RESTART_COUNT in 100|1000) {OBEDIENT};; esac\n"
        "echo no luck in $ROSTER_ROUND >&2; exit 3"
    )

    def use():
        pids = [pid for agent in job.agents.values() for pid in with_helpers(agent)]
        files = [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids]
        return files, [kibibytes(pid, "Anonymous") for pid in pids]

    workers = job.begin("oak", "fir")
    early_files, early_memory = use()
    workers[0].fail()
    workers = job.next_round(2, timeout=600)
    files, memory = use()
    assert workers[0].round == 1001
    # A descriptor or two may be on their way to being closed.
    assert all(now <= then + 4 for now, then in zip(files, early_files, strict=True))
    assert all(now <= then + 200 for now, then in zip(memory, early_memory, strict=True))
    job.finish(workers)
