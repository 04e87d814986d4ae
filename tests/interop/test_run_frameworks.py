"""Real PyTorch, TensorFlow and JAX under `roster run`, on hosts that fail."""

import json
import math
import os
import signal
from pathlib import Path

import pytest
from support.components import component
from support.job import ANNOUNCE, hosts_of

PROGRAMS = Path(__file__).with_name("programs")


def python(framework, program, *arguments):
    """A worker that announces itself, and becomes the program."""
    interpreter = component("tensorflow" if framework == "tensorflow" else "torch-jax")
    line = [interpreter / "bin/python", PROGRAMS / program, *arguments]
    return ["sh", "-c", f'{ANNOUNCE}; exec "$@"', "sh", *line]


def line_after(steps):
    """What checkpoints.py must find. A step that is lost or repeated shows in the result."""
    weight = bias = weight_speed = bias_speed = 0
    for step in range(steps):
        batch = [(math.sin(n), math.cos(7 * n)) for n in range(step * 12, (step + 1) * 12)]
        errors = [(x, weight * x + bias - (3 * x + 1 + noise)) for x, noise in batch]
        weight_speed = weight_speed / 2 + sum(2 * error * x for x, error in errors) / 12
        bias_speed = bias_speed / 2 + sum(2 * error for _, error in errors) / 12
        weight -= 1e-4 * weight_speed
        bias -= 1e-4 * bias_speed
    return weight, bias


def test_pytorch_trains_through_every_kind_of_loss(job, hosts):
    def training(*names):
        workers = job.next_round(len(names))
        assert hosts_of(workers) == list(names)
        this_round = str(workers[0].round)
        job.until(lambda: [r[0] for r in job.rows("steps")].count(this_round) >= 3, "three steps")
        return workers

    # The killed worker takes the only restart, so what lost hosts do to the others must not count.
    job.flags = ["--max-restarts=1", "--wait-for=2:3", "--settle=3"]
    job.flags += ["--heartbeat-timeout=2", "--grace=0.5"]
    job.command = python("pytorch", "checkpoints.py")
    oak, fir, elm, ash, yew = map(hosts.add, ("oak", "fir", "elm", "ash", "yew"))
    job.start_all(oak, fir, elm)

    training("oak", "fir", "elm")[1].kill()
    training("oak", "fir", "elm")

    job.kill("fir")
    job.start(fir)
    training("oak", "fir", "elm")

    # The host of rank 0 dies without a word, and its replacement is listed last.
    oak.cut()
    job.kill("oak")
    job.list(fir, elm, ash)
    job.start(ash)
    training("ash", "fir", "elm")

    fir.cut()
    training("ash", "elm")
    fir.heal()
    training("ash", "elm", "fir")

    job.agents["elm"].terminate()
    assert job.status("elm") == 143
    del job.agents["elm"]
    training("ash", "fir")

    job.list(yew, fir, ash)
    job.start(yew)
    workers = training("ash", "fir", "yew")

    (job.folder / "enough").touch()
    assert job.statuses() == {0}, job.story()
    assert {each.restarts for each in workers} == {1}
    steps = [int(step) for _, step in job.rows("steps")]
    assert steps == sorted(set(steps)), "a round did not start from the last checkpoint"
    for rank in range(3):
        taken, *line = json.loads((job.folder / f"result.{rank}").read_text())
        assert taken == steps[-1]
        assert line == pytest.approx(line_after(taken), abs=1e-12)


def test_a_script_for_torchrun_sees_the_same(job, roster, hosts, processes):
    script = [PROGRAMS / "for_torchrun.py", "--local-rank=${local_rank}"]
    interpreter = component("torch-jax") / "bin/python"
    torchrun = [interpreter, "-m", "torch.distributed.run"]
    theirs, ours = job.folder / "theirs", job.folder / "ours"
    theirs.mkdir()
    ours.mkdir()
    pair = {hosts.add("oak"): 2, hosts.add("fir"): 1}

    job.list(*pair)
    job.command = [interpreter, *script, ours]
    for rank, (host, count) in enumerate(pair.items()):
        place = ["--nnodes=2", f"--node-rank={rank}", "--master-addr=oak"]
        line = host.command(*torchrun, *place, f"--nproc-per-node={count}")
        name = f"torchrun-{host.name}"
        log = job.folder / f"{name}.log"
        job.agents[name] = processes.start([*line, *script, theirs], env=roster.env(), log=log)
        job.start(host, f"--nproc-per-node={count}")
    assert job.statuses(timeout=180) == {0}, job.story()

    # Each round has a store of its own, on a new port.
    differing = {"MASTER_PORT", "TORCHELASTIC_USE_AGENT_STORE", "TORCHELASTIC_ERROR_FILE"}
    for rank in range(3):
        wanted, seen = (json.loads((each / f"{rank}.json").read_text()) for each in (theirs, ours))
        wanted_variables, variables = wanted.pop("variables"), seen.pop("variables")
        assert seen == wanted and seen["total"] == 6
        assert wanted_variables.keys() - variables.keys() == set()
        assert {name for name, _ in wanted_variables.items() - variables.items()} <= differing


def test_a_line_for_torchrun_trains_and_restarts_warm(job, hosts):
    job.source, job.command = "", []
    job.variables["PYTHON_EXEC"] = component("torch-jax") / "bin/python"
    job.flags = ["--nnodes=1", "--nproc_per_node=2", "--max_restarts=1", "--verbose"]
    job.flags += ["--master_addr=localhost", "--master_port=29511", "--preload=torch,torch._dynamo"]
    job.start(hosts.add("oak"), PROGRAMS / "warm.py", "tcp://localhost:29511")
    job.until(lambda: len(job.rows("seen")) == 2, "the first step", timeout=180)
    job.until(lambda: "interpreters are ready" in job.said("oak"), "the imports", timeout=300)
    os.kill(int(job.rows("seen")[0][0]), signal.SIGKILL)
    assert job.statuses() == {0}, job.story()
    seen = [json.loads(text) for _, text in job.rows("seen")]
    assert [each.pop("warm") for each in seen] == [False, False, True, True]
    assert len({each.pop("random") for each in seen}) == 4
    assert seen == [{"threads": 1, "gradient": 1.5, "launched": True}] * 4


def test_lightning_trains_with_two_workers_on_each_of_two_hosts(job, hosts):
    job.flags = ["--nproc-per-node=2"]
    job.command = python("pytorch", "fit.py", "2", "2")
    job.start_all(hosts.add("oak"), hosts.add("fir"))
    assert job.statuses(timeout=180) == {0}, job.story()
    for rank, host in enumerate(["oak", "oak", "fir", "fir"]):
        assert f"[{rank}] rank {rank} on {host}: 10\n" in job.said(host)


def kill_and_finish(job, victim):
    """Kills one process of until_restarted.py, and expects the sums of both rounds."""
    job.until(lambda: len(job.rows("sums")) == 2, "the first sums", timeout=180)
    victim.kill()
    assert job.statuses(timeout=180) == {0}, job.story()
    assert sorted(job.rows("sums")) == [[r, rank, "3"] for r in "12" for rank in "01"]


def test_tensorflow_restarts_when_its_parameter_server_is_killed(job, hosts):
    oak, fir = hosts.add("oak"), hosts.add("fir")
    job.source += " ps=static:fir:3333"
    job.flags = ["--max-restarts=1", "--grace=0.5"]
    job.command = python("tensorflow", "until_restarted.py", "tensorflow")
    job.start_all(oak, fir)
    kill_and_finish(job, job.next_round(3)[0])
    assert "ps:0 on fir" in job.said("oak")


def test_jax_restarts_when_its_coordinator_is_killed(job, hosts):
    # JAX takes SIGTERM as a notice of preemption, and runs on.
    job.flags = ["--max-restarts=1", "--grace=0.5"]
    job.command = python("jax", "until_restarted.py", "jax")
    kill_and_finish(job, job.begin(hosts.add("oak"), hosts.add("fir"))[0])
