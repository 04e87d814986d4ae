"""`roster run` where a scheduler starts the agents: real Slurm, and the Kubernetes stand-in."""

import os
import re
import signal
from pathlib import Path

import pytest
from support.components import component
from support.job import OBEDIENT, hosts_of, is_alive
from support.saving import Training

ALL_REDUCE = Path(__file__).with_name("programs") / "all_reduce.py"
WORKER = ["sh", "-c", "HOST=$(hostname)" + OBEDIENT]


@pytest.fixture
def submit(job, roster, slurm, processes):
    """Starts a Slurm command line that ends in `roster run` and its flags."""

    def start(line, command=WORKER):
        words = [roster.path if word == "roster" else word for word in line.split()]
        env = slurm.env({"JOB": job.folder})
        log = job.folder / "slurm.log"
        job.agents["slurm"] = processes.start([*words, "--", *command], env=env, log=log)

    yield start
    slurm.run("scancel", "--user=root")


def test_srun_restarts_inside_its_step_and_ends_with_the_workers_status(job, slurm, submit):
    submit("srun -N3 --ntasks-per-node=1 roster run --nproc-per-node=2 --max-restarts=1")
    for rank in (3, 0):
        workers = job.next_round(6)
        assert hosts_of(workers) == [node for node in slurm.nodes for _ in range(2)]
        workers[rank].fail()
    assert job.status("slurm") == 3
    assert job.said("slurm").count("error: rank 0 on node08 exited with status 3") == 3


@pytest.mark.parametrize("framework", ["pytorch", "bare_jax"])
def test_a_framework_under_srun_has_rosters_ranks_and_not_slurms(job, submit, framework):
    command = [component("torch-jax") / "bin/python", ALL_REDUCE, framework]
    submit("srun -N2 --ntasks-per-node=1 roster run --nproc-per-node=2", command)
    assert job.status("slurm", timeout=180) == 0
    for rank, node in enumerate(["node08", "node08", "node09", "node09"]):
        assert f"[{rank}] rank {rank} on {node}: 10\n" in job.said("slurm")


def test_two_steps_of_one_job_are_two_jobs(job, roster, slurm):
    # No worker ends before those of both steps have started.
    (job.folder / "worker").write_text(
        'echo $SLURM_STEP_ID $MASTER_ADDR:$MASTER_PORT $RANK >>"$JOB/steps"\n'
        'until [ "$(wc -l <"$JOB/steps")" -ge 4 ]; do sleep 0.05; done\n'
    )
    # At first, one node has only the first step's agent, and the other only the second's.
    (job.folder / "agent").write_text(
        "[ $SLURM_NODEID = $SLURM_STEP_ID ] || sleep 2\n"
        f'exec {roster.path} run static:node08,node09 -- sh "$JOB/worker"\n'
    )
    step = 'srun --overlap --ntasks-per-node=1 sh "$JOB/agent"'
    both = f"{step} & {step} && wait $!"
    try:
        slurm.run("salloc", "-wnode0[8-9]", "sh", "-c", both, env={"JOB": job.folder}, timeout=30)
    finally:
        slurm.run("scancel", "--user=root")
    rows = sorted(job.rows("steps"))
    assert [(step, rank) for step, _, rank in rows] == [(s, r) for s in "01" for r in "01"]
    assert rows[0][1] == rows[1][1] != rows[2][1] == rows[3][1]


def test_an_agent_for_each_task_is_refused(roster, slurm):
    refused = slurm.run("srun", "-N3", "-n7", roster.path, "run", "--", "echo", "ran", status=None)
    assert refused.returncode != 0 and refused.stdout == ""
    assert refused.stderr.count("has started 7 agents on 3 hosts") == 7


def test_a_job_script_that_lacks_srun_is_refused(roster, slurm):
    line, show = ["salloc", "-N3", roster.path, "run"], ["--", "printenv", "WORLD_SIZE"]
    refused = slurm.run(*line, *show, status=1)
    assert refused.stdout == "" and "srun --ntasks-per-node=1" in refused.stderr
    assert slurm.run(*line, "static:localhost", *show).stdout == "1\n"


def test_scancel_leaves_no_worker(job, slurm, submit):
    submit("srun -N3 --ntasks-per-node=1 roster run --max-restarts=5")
    workers = job.next_round(3)
    slurm.run("scancel", "--user=root")
    assert job.status("slurm") != 0
    job.until_gone(workers)
    assert len(job.workers()) == 3


def test_slurms_warning_reaches_every_rank_once_and_ends_nothing(job, slurm, submit):
    training = Training(job)
    submit("srun -N3 --ntasks-per-node=1 env HOST=node roster run", training.direct)
    workers = training.until_training(3)
    number = slurm.run("squeue", "--noheader", "--states=running", "--format=%A").stdout.strip()
    for count in range(1, 21):
        saves = len(training.saves())
        slurm.run("scancel", "--signal=USR1", number)
        job.until(lambda n=count: all(len(training.signals(r)) >= n for r in range(3)), "SIGUSR1")
        training.until_saves(saves + 1)
        training.until_steps(2)
    assert [training.signals(rank) for rank in range(3)] == [["SIGUSR1"] * 20] * 3
    assert len(job.workers()) == 3 and all(is_alive(each.pid) for each in workers)
    assert job.agents["slurm"].poll() is None and "roster:" not in job.said("slurm")


def test_a_step_that_has_lost_an_agent_frees_its_allocation(job, slurm, submit):
    submit("srun -N3 --ntasks-per-node=1 roster run --max-restarts=5 --run-id=mine")
    workers = job.next_round(3)
    agent = workers[1].pid
    for _ in ("keeper", "guard", "agent"):
        agent = int(Path(f"/proc/{agent}/stat").read_text().rpartition(")")[2].split()[1])
    os.kill(agent, signal.SIGKILL)
    assert job.status("slurm") != 0
    assert "its scheduler starts no others" in job.said("slurm")
    assert re.search(r"(?m)^\d{4}-\S+Z roster: ", job.said("slurm"))


def test_an_indexed_job_outlives_a_deleted_pod(job, roster, namespace, node):
    namespace.allow("list", "pods")
    namespace.allow("get,create,update", "leases")
    flags = ["--wait-for=3", "--lease=k8s:train", "--heartbeat-timeout=2", "--grace=0.5"]
    line = [str(roster.path), "run", "k8s:job-name=train", *flags, "--", *WORKER]
    container = {
        "name": "main",
        "image": "tensorflow/tensorflow",
        "command": ["sh", "-c", 'exec "$@" 2>>"$JOB/$HOSTNAME.log"', "sh"],
        "args": [word.replace("$", "$$") for word in line],
        "env": [{"name": "JOB", "value": str(job.folder)}],
    }
    spec = {"completionMode": "Indexed", "completions": 3, "parallelism": 3}
    spec["template"] = {"spec": {"restartPolicy": "OnFailure", "containers": [container]}}
    body = {"metadata": {"name": "train"}, "spec": spec}
    namespace.api("POST", "jobs", body, group="apis/batch/v1")
    names = ["train-0", "train-1", "train-2"]

    first = job.next_round(3)
    assert hosts_of(first) == names
    pods = sorted(namespace.pods())

    node.kill(pods[1])  # Its container starts again, at the same address.
    assert hosts_of(job.next_round(3)) == names

    namespace.api("DELETE", f"pods/{pods[0]}")
    last = job.next_round(3)
    assert hosts_of(last) == names
    assert last[0].master_addr != first[0].master_addr
    assert {each for each in job.workers() if is_alive(each.pid)} == set(last)

    for each in last:
        each.finish()
    namespace.kubectl("wait", "--for=condition=Complete", "--timeout=50s", "job/train")
