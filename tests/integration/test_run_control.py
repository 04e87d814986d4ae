"""`roster status`, `stop`, `restart` and `drain`."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import uuid
from pathlib import Path

import pytest
from support.control import read_events, roles
from support.job import ANNOUNCE, STUBBORN, hosts_of, is_alive

# It saves until the test lets it end.
SAVING = f"""
save() {{ echo $$ TERM >>"$JOB/signals"; until [ -e "$JOB/saved" ]; do sleep 0.02; done; exit 0; }}
trap save TERM
{ANNOUNCE}
while :; do sleep 0.05 & wait $!; done
"""


@pytest.fixture
def three(job, control):
    """Starts oak, which leads, fir, and the spare elm. Gives the workers."""

    def start(*flags, size=2):
        job.flags = ["--wait-for=2", *flags]
        job.list("oak", "fir", "elm")
        job.start("oak", "--lead")
        job.start("fir")
        workers = job.next_round(size)
        job.start("elm")
        control.until_roles("elm", "member", "member", "spare")
        return workers

    return start


def test_status_shows_ranks_after_a_failure_and_a_failover(job, control, three):
    workers = three("--nproc-per-node=2", "--max-restarts=5", size=4)
    workers[3].fail()
    job.next_round(4)
    job.kill("oak")
    workers = job.next_round(4)
    oak, fir, elm = map(job.address, ["oak", "fir", "elm"])
    for name in job.agents:
        shown = control.status(name)
        assert [(h["name"], h["role"], h["ranks"]) for h in shown["hosts"]] == [
            (elm, "member", [0, 1]),
            (fir, "member", [2, 3]),
            (oak, "missing", []),
        ]
        assert [h["name"] for h in shown["hosts"] if h["self"]] == [job.address(name)]
        assert [h["name"] for h in shown["hosts"] if h["leader"]] == [shown["leader"]]
        wanted = {"version": 1, "state": "running", "round": workers[0].round, "world_size": 4}
        wanted |= {"restarts": 1, "max_restarts": 5}
        wanted["coordinator"] = f"{workers[0].master_addr}:{workers[0].master_port}"
        assert wanted.items() <= shown.items()
        assert {"rank": 3, "host": fir, "status": 3}.items() <= shown["last_failure"].items()
    table = control.ask("fir", "status").stdout
    assert re.search(rf"{fir} +member +2-3 .*this host\n", table)
    assert re.search(rf"{oak} +missing +- +\w", table)
    assert "1 of 5 used, 4 left" in table and "rank 3 is out of luck" in table


def test_status_says_who_is_missing_and_why(job, control):
    job.list("oak", "fir", "elm")
    job.start("oak")
    job.start("fir", "--max-restarts=9")
    shown = control.until("oak", lambda s: "other settings" in (s["waiting"] or ""), "the reason")
    assert (shown["state"], shown["round"], shown["coordinator"]) == ("meeting", 0, None)
    assert roles(shown) == ["member", "missing", "missing"]
    assert "--max-restarts" in shown["waiting"]
    assert "no agent" in shown["hosts"][2]["reason"]


def test_status_says_what_this_host_knows_while_the_leader_is_frozen(job, control, three):
    three()
    job.agents["oak"].send_signal(signal.SIGSTOP)
    shown = control.status("fir")
    assert (shown["state"], shown["round"], shown["leader"]) == ("running", 1, None)
    assert [(h["ranks"], h["self"]) for h in shown["hosts"]] == [([0], False), ([1], True)]
    assert "none has answered" in control.ask("elm", "status").stdout


def test_status_names_a_source_that_fails(job, control, tmp_path):
    job.source = f"file:{tmp_path}/nowhere"
    job.start("oak", "--wait-for=2")
    shown = control.until("oak", lambda s: "nowhere" in (s["waiting"] or ""), "the reason")
    assert shown["leader"] is None


@pytest.mark.parametrize("asked", ["oak", "fir", "elm"])
def test_stop_ends_every_agent_and_returns_when_all_have_saved(
    job, control, three, roster, processes, asked
):
    job.script(SAVING)
    workers = three()
    client = processes.start([roster.path, *control.words(asked, "stop")], env=roster.env())
    job.until(lambda: all(map(job.signals, workers)), "the signals")
    assert control.status("fir")["state"] == "ending" and client.poll() is None
    (job.folder / "saved").touch()
    assert client.wait(timeout=60) == 0
    assert not any(is_alive(each.pid) for each in workers)
    assert job.statuses() == {143}
    assert [job.signals(each) for each in job.workers()] == [["TERM"]] * 2
    for name in job.agents:
        assert f"the job was stopped from {job.address(asked)}" in job.said(name)
        assert "error" not in job.said(name)


def test_stop_ends_a_job_that_has_yet_to_start(job, control):
    job.list("oak", "fir", "elm")
    job.start("oak")
    job.start("fir")
    control.until_roles("fir", "member", "member", "missing")
    assert "warning" not in control.ask("fir", "stop").stderr
    assert job.statuses() == {143}


def test_stop_outlasts_its_leader(job, control, three, roster, processes):
    job.script(SAVING)
    workers = three()
    client = processes.start([roster.path, *control.words("elm", "stop")], env=roster.env())
    job.until(lambda: all(map(job.signals, workers)), "the signals")
    job.kill("oak")
    (job.folder / "saved").touch()
    assert client.wait(timeout=60) == 0
    assert job.statuses() == {143}
    assert len(job.workers()) == 2


@pytest.mark.parametrize("variables", [{}, {"PBS_JOBID": "17.oak"}], ids=["plain", "scheduler"])
def test_stop_outlasts_both_its_asker_and_its_leader(
    job, control, three, roster, processes, variables
):
    job.variables = variables
    job.script(SAVING)
    workers = three("--heartbeat-timeout=2")
    processes.start([roster.path, *control.words("oak", "stop")], env=roster.env())
    job.until(lambda: all(map(job.signals, workers)), "the signals")
    job.kill("oak")
    (job.folder / "saved").touch()
    assert job.statuses() == {143}
    assert len(job.workers()) == 2


def test_stop_ends_an_agent_whose_source_does_not_answer(job, control):
    job.source = f"file:{job.folder}/nowhere"
    job.start("oak", "--wait-for=2", "--heartbeat-timeout=0.2")
    control.until("oak", lambda s: s["waiting"], "the agent")
    assert "only its own agent has stopped" in control.ask("oak", "stop", status=1).stderr
    assert job.status("oak") == 143


def test_stop_names_the_hosts_that_it_could_not_tell(job, control, three):
    three("--heartbeat-timeout=1")
    job.agents["elm"].send_signal(signal.SIGSTOP)
    assert job.address("elm") in control.ask("fir", "stop").stderr
    assert job.status("oak") == job.status("fir") == 143


def test_restart_is_not_counted_and_an_exit_with_0_is_no_success(job, control, three):
    first = three()
    control.ask("elm", "restart")
    assert control.status("elm")["round"] == 2
    second = job.next_round(2)
    assert hosts_of(second) == hosts_of(first) and second[0].restarts == 0
    assert [job.signals(each) for each in first] == [["TERM"]] * 2
    assert f"a restart was asked for on {job.address('elm')}" in job.said("oak")
    job.finish(second)


@pytest.mark.parametrize(
    ("asked", "drained"), [("oak", "fir"), ("elm", "oak"), ("fir", None), ("fir", "fir")]
)
def test_drain_gives_a_hosts_ranks_to_the_spare(job, control, three, asked, drained):
    first = three()
    control.ask(asked, "drain", *([job.address(drained)] if drained else []))
    gone = drained or asked
    assert not any(is_alive(each.pid) for each in first if each.host == gone)
    assert job.status(gone) == 143 and "this host is being drained" in job.said(gone)
    second = job.next_round(2)
    assert hosts_of(second) == ["elm" if each == gone else each for each in ["oak", "fir"]]
    assert second[0].restarts == 0
    assert [job.signals(each) for each in first] == [["TERM"]] * 2
    assert "is being drained" in job.said("oak" if gone == "fir" else "fir")


def test_draining_a_spare_leaves_the_round_alone(job, control, three):
    workers = three()
    control.ask("fir", "drain", job.address("elm"))
    assert job.status("elm") == 143
    assert control.status("oak")["hosts"][2]["reason"] == "drained"
    del job.agents["elm"]
    job.finish(workers)
    assert len(job.workers()) == 2


def test_drain_says_that_the_job_now_waits_and_refuses_what_it_cannot_do(job, control):
    job.begin("oak", "fir")
    assert 'no host called "birch"' in control.ask("oak", "drain", "birch", status=1).stderr
    assert "it is empty" in control.ask("oak", "drain", "", status=2).stderr
    assert "the job now waits: 1 of 2" in control.ask("oak", "drain", job.address("fir")).stderr
    assert "not in touch" in control.ask("oak", "drain", job.address("fir"), status=1).stderr


def test_what_outlasts_the_grace_of_a_stop_is_reported(job, control):
    job.flags = ["--grace=0.1"]
    job.script(STUBBORN)
    job.begin("oak")
    for verb in ("restart", "drain"):
        assert "raise --grace" in control.ask("oak", verb).stderr
        job.until(lambda: len(job.workers()) == 2, "the second round")
    assert job.status("oak") == 143 and "raise --grace" in job.said("oak")


def test_a_save_that_fails_on_another_host_is_reported(job, control):
    job.flags = [f"--events={job.folder}/events"]
    job.script(SAVING.replace("exit 0", "echo disk full >&2; exit $RANK"))
    (job.folder / "saved").touch()
    job.begin("oak", "fir")
    report = f"rank 1 on {job.address('fir')} exited with status 1 after it was told to stop"
    assert report in control.ask("oak", "restart").stderr
    assert job.next_round(2)[0].restarts == 0
    assert report in control.ask("oak", "status").stdout
    assert report in control.ask("oak", "stop").stderr
    assert job.statuses() == {143} and "  disk full" in job.said("fir")
    assert len(read_events(job.folder / "events", "worker-failed-to-stop")) == 2


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT])
def test_a_later_signal_does_not_cut_a_save_short(job, control, roster, processes, number):
    job.script(SAVING)
    workers = job.begin("oak", "fir")
    processes.start([roster.path, *control.words("oak", "restart")], env=roster.env())
    job.until(lambda: all(map(job.signals, workers)), "the signals")
    job.agents["fir"].send_signal(number)
    control.until("oak", lambda s: s["hosts"][1]["reason"] == "leaving", "the leave")
    assert control.status("oak")["state"] == "stopping" and is_alive(workers[1].pid)
    (job.folder / "saved").touch()
    assert job.status("fir") in (128 + number, -number)


def test_a_reader_that_is_stuck_does_not_outlast_a_stop(job, control):
    job.source = ""
    job.script(f"{ANNOUNCE}; exec yes")
    job.launch("oak", "--grace=0.1", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    job.next_round(1)
    control.ask("oak", "stop")
    assert job.status("oak") == 143


def test_a_run_id_chooses_among_the_jobs_of_a_host(job, roster):
    job.source = ""
    first, second = (f'{uuid.uuid4()} "é\\' for _ in range(2))
    job.launch("oak", f"--run-id={first}")
    job.launch("fir", f"--run-id={second}")
    job.until(lambda: len(job.workers()) == 2, "both jobs")
    refused = roster("status", status=1).stderr
    assert "--run-id" in refused and all(str(each.pid) in refused for each in job.agents.values())
    assert "no job on this host has" in roster("stop", "--run-id=third", status=1).stderr
    shown = roster("status", "--format=json", env={"ROSTER_RUN_ID": second})
    assert json.loads(shown.stdout)["run_id"] == second
    roster("stop", f"--run-id={first}")
    assert job.status("oak") == 143 and job.agents["fir"].poll() is None


def socket_of(agent):
    sockets = {each.resolve().name for each in Path(f"/proc/{agent.pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    names = [row[-1] for row in rows if f"socket:[{row[6]}]" in sockets]
    return "\0" + next(each for each in names if each.startswith("@roster/agent/"))[1:]


def test_slow_and_confused_clients_cost_no_heartbeat(job, control, three):
    workers = three("--heartbeat-timeout=2")
    name = socket_of(job.agents["oak"])
    with contextlib.ExitStack() as held:
        for words in [b"", b"\x08", b"x" * 5000, b"\xff" * 20] * 40:
            client = held.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(name)
            with contextlib.suppress(ConnectionError):
                client.send(words)
        control.until("oak", lambda s: s["running_ms"] > 3000, "more than a heartbeat timeout")
    job.finish(workers)
    assert len(job.workers()) == 2


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_under_a_scheduler_a_job_that_has_lost_a_host_for_good_fails_at_once(job, ending):
    job.variables = {"PBS_JOBID": "17.oak"}
    workers = job.begin("oak", "fir", "elm")
    getattr(job.agents.pop("fir"), ending)()
    assert job.statuses() == {1}
    assert "its scheduler starts no others" in job.said("oak") + job.said("elm")
    assert job.signals(workers[0]) == job.signals(workers[2]) == ["TERM"]


def test_under_a_scheduler_no_drain_ends_the_job(job, control, three):
    job.variables = {"PBS_JOBID": "17.oak"}
    three()
    control.ask("fir", "drain")
    del job.agents["fir"]
    workers = job.next_round(2)
    for words in (["drain"], ["drain", job.address("oak")]):
        assert "nothing was drained" in control.ask("elm", *words, status=1).stderr
    job.finish(workers)


@pytest.mark.parametrize("flag", ["--wait-for-replacement", "--run-id=mine", "--wait-for=2:3"])
def test_under_a_scheduler_a_job_that_can_go_on_does(job, control, flag):
    job.variables = {"PBS_JOBID": "17.oak"}
    job.flags = [flag]
    job.begin("oak", "fir", "elm")
    job.kill("fir")
    control.until("oak", lambda s: "refusing" in (s["waiting"] or ""), "the loss")
    job.start("fir")
    job.finish(job.next_round(3))
