"""The manual's PyTorch job saves when `roster run` stops it, with its data loaders at work."""

import os
import uuid
from pathlib import Path

import pytest
from support.clouds import group_on
from support.job import ANNOUNCE, hosts_of
from support.processes import run
from support.saving import TRAIN, Training

# Runs a program that owns a segment, as one does that stages its checkpoint in shared memory.
WITH_SEGMENT = """
import runpy, sys
from multiprocessing.shared_memory import SharedMemory
segment = SharedMemory(sys.argv[1], create=True, size=4096)
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def training(job):
    return Training(job)


def test_sigterm_to_one_agent_loses_no_step(job, hosts, training):
    def preempt(name, workers):
        job.agents[name].terminate()
        assert job.status(name) == 143
        del job.agents[name]
        job.until_gone(workers)
        training.check()

    job.flags = ["--run-id=saving"]
    oak, fir, elm, ash = map(hosts.add, ("oak", "fir", "elm", "ash"))
    job.command = training.direct
    job.start_all(oak, fir)
    preempt("oak", training.until_training(2))

    # The replacement takes rank 0, which saves, and has the wrapper.
    job.command = training.wrapped
    job.list(fir, elm)
    job.start(elm)
    workers = training.until_training(2)
    assert hosts_of(workers) == ["elm", "fir"]
    preempt("fir", workers)
    assert "went on" not in training.said()
    job.until_said("elm", "cleaned up")

    training.end_after(3)
    job.list(elm, ash)
    job.start(ash, "--nproc-per-node=2")
    assert job.statuses(timeout=180) == {0}, job.story()
    training.check()
    assert len(training.saves()) == 3 and training.said().count("with 3 ranks") == 3


@pytest.fixture
def launch(job, hosts):
    """Makes a machine of a cloud's group, and starts its agent."""

    def call(group, name):
        host = hosts.add(name)
        job.source = group.source
        job.variables, ports = group.add(name, host.address)
        for port in ports:
            host.forward(port)
        job.start(host)
        return host

    return call


def test_growth_a_drain_a_preemption_and_a_stop_lose_no_step(
    job, roster, training, launch, request
):
    group = group_on("gce", request)
    job.flags = ["--wait-for=2:3", "--settle=1"]
    job.command = training.wrapped
    launch(group, "oak")
    launch(group, "fir")
    training.until_training(2)

    elm = launch(group, "elm")
    training.until_training(3)

    def ask(*words):
        return run(elm.command(roster.path, *words), env=roster.env()).stdout

    launch(group, "ash")
    job.until(lambda: "1 spare" in ask("status"), "the spare")
    ask("drain", "oak")
    group.remove("oak")
    assert "ash" in hosts_of(training.until_training(3))

    group.preempt("fir")
    assert "fir" not in hosts_of(training.until_training(2))

    ask("stop")
    assert job.statuses() == {143}
    training.check()
    assert len(training.saves()) == 4 and {each.restarts for each in job.workers()} == {0}


def test_a_spot_notice_on_ec2_loses_no_step(job, training, launch, request):
    group = group_on("ec2", request)
    job.flags = ["--wait-for=2"]
    job.command = training.direct
    launch(group, "oak")
    launch(group, "fir")
    training.until_training(2)
    launch(group, "elm")
    group.preempt("oak")
    assert job.status("oak") == 143
    workers = training.until_training(2)
    assert hosts_of(workers) == ["elm", "fir"]
    job.agents["fir"].terminate()
    job.until_gone(workers)
    training.check()
    assert len(training.saves()) == 2


@pytest.mark.parametrize("wrapper", ["runuser -u root -- sh", "su root"])
def test_a_wrapper_that_changes_the_user_does_not_kill_a_slow_save(job, wrapper):
    save = 'sleep 2.5; touch "$JOB/saved"; exit 0'
    job.command = [*wrapper.split(), "-c", f"trap '{save}' TERM; {ANNOUNCE}; sleep 600 & wait"]
    job.source = ""
    agent = job.launch("oak")
    job.next_round(1)
    agent.terminate()
    assert job.status("oak") == 143 and (job.folder / "saved").exists(), job.story()


def test_a_save_that_outlasts_the_grace_is_reported_and_leaves_no_segment(job, training):
    segment = Path(f"/dev/shm/roster-{uuid.uuid4().hex}")
    os.mkfifo(f"{training.checkpoint}.new")  # Nobody reads it, so the save never ends.
    line = [training.python, "-c", WITH_SEGMENT, segment.name, TRAIN, training.checkpoint]
    job.command = ["sh", "-c", f'{ANNOUNCE}; exec "$@" >>"$JOB/training.log"', "sh", *line]
    job.source = ""
    agent = job.launch("oak", "--grace=1")
    (worker,) = training.until_training(1)
    try:
        assert segment.exists()
        agent.terminate()
        assert job.status("oak") == 143
        assert not segment.exists(), job.story()
    finally:
        segment.unlink(missing_ok=True)
    assert f"ran out: python (pid {worker.pid}); if it needs longer, raise --grace" in job.said(
        "oak"
    )
    assert not training.checkpoint.exists()
