"""Lines for torchrun under `roster run`.

The first part has the cases of PyTorch's test/distributed/launcher/test_run.py. Those that need
PyTorch itself are in interop/test_run_frameworks.py.
"""

import json
import os
import re
import shlex
import socket
import sys

import pytest
from support.processes import run

SCRIPT = """
import json, os, sys
with open(f"{os.environ['SEEN']}/{os.environ['RANK']}", "x") as file:
    json.dump({"argv": sys.argv, "python": sys.executable, **os.environ}, file)
print("hello from", os.environ["RANK"])
sys.exit("--fail" in sys.argv)
"""
TUNING = "--monitor-interval=1 --start-method=spawn"


class Torchrun:
    """Runs lines in a folder with train.py and train.sh."""

    def __init__(self, roster, folder):
        self.roster = roster
        self.folder = folder
        self.variables = {"SEEN": folder / "seen", "PYTHON_EXEC": sys.executable}
        (folder / "seen").mkdir()
        (folder / "train.py").write_text(SCRIPT)
        (folder / "train.sh").write_text(f'#!/bin/sh\nexec {sys.executable} train.py "$@"')
        (folder / "train.sh").chmod(0o755)

    def __call__(self, line, status=0, **variables):
        env = self.variables | variables
        return self.roster("run", *shlex.split(line), env=env, cwd=self.folder, status=status)

    def workers(self):
        """What each has seen, by rank. It forgets them."""
        files = sorted((self.folder / "seen").iterdir(), key=lambda each: int(each.name))
        seen = [json.loads(each.read_text()) for each in files]
        for each in files:
            each.unlink()
        assert [each["RANK"] for each in seen] == [str(n) for n in range(len(seen))]
        return seen


@pytest.fixture
def torchrun(roster, tmp_path):
    return Torchrun(roster, tmp_path)


@pytest.mark.parametrize(
    "flags",
    [
        "--nnodes=1 --rdzv-id=71 train.py",
        "--nnodes=1 --master-addr=localhost --master-port={port} --node-rank=0 train.py",
        "--nnodes=1 --rdzv-id=72 --no-python ./train.sh",
        "--nnodes=1:2 --rdzv-backend=c10d --rdzv-endpoint=localhost:{port} "
        "--rdzv-conf='join_timeout=5,last_call_timeout=1' --rdzv-id=73 train.py",
        "--nnodes=1 --standalone train.py",
        "--run-path --no-python --nnodes=1 train.py",
        "--run-path --nnodes=1 --logs_specs=default train.py",
        "--nnodes=1 --redirect=3 --tee=3 --no-python ./train.sh",
    ],
)
def test_four_workers_run(torchrun, job, flags):
    line = f"--nproc-per-node=4 {TUNING} {flags.format(port=job.port)} --dir=x"
    done = torchrun(line, FROM_THE_PARENT="yes")
    workers = torchrun.workers()
    assert [each["argv"] for each in workers] == [["train.py", "--dir=x"]] * 4
    assert all(each["FROM_THE_PARENT"] and each["TORCHELASTIC_RUN_ID"] for each in workers)
    assert sorted(done.stdout.splitlines()) == [f"[{n}] hello from {n}" for n in range(4)]
    assert "--monitor-interval is ignored" in done.stderr


def test_there_is_one_worker_by_default(torchrun):
    torchrun(f"--nnodes=1 {TUNING} --no-python ./train.sh")
    assert len(torchrun.workers()) == 1


def test_variables_stand_for_flags(torchrun):
    given = {"PET_NNODES": 1, "PET_NPROC_PER_NODE": 4, "PET_RDZV_ID": "74", "PET_NO_PYTHON": 1}
    given |= {"PET_MONITOR_INTERVAL": 1, "PET_START_METHOD": "spawn"}
    refused = torchrun("./train.sh", status=2, PET_MODULE=1, **given)
    assert "PET_MODULE and PET_NO_PYTHON exclude each other" in refused.stderr
    done = torchrun("./train.sh", PET_MODULE=0, **given)
    assert [each["TORCHELASTIC_RUN_ID"] for each in torchrun.workers()] == ["74"] * 4
    assert "PET_START_METHOD is ignored" in done.stderr


def test_auto_counts_the_cpus_where_there_is_no_gpu(torchrun):
    counts = []
    for kind in ("auto", "cpu"):
        torchrun(f"--nnodes=1 --nproc-per-node={kind} train.py", CUDA_VISIBLE_DEVICES="-1")
        counts.append(len(torchrun.workers()))
    assert 1 <= counts[0] == counts[1] <= len(os.sched_getaffinity(0))


def test_a_worker_that_fails_fails_the_job(torchrun, job):
    line = f"--nnodes=1:2 --rdzv-endpoint=localhost:{job.port} --max-restarts=0 train.py --fail"
    assert "exited with status 1" in torchrun(line, status=1).stderr


def test_several_agents_make_one_job_once_a_source_lists_them(torchrun, job):
    job.variables = torchrun.variables
    job.list("oak", "fir")
    flags = ["--nnodes=1:2", "--nproc-per-node=4", "--rdzv_backend=c10d", "--rdzv-id=75"]
    flags += [f"--rdzv-endpoint=localhost:{job.port}", "--rdzv_conf=timeout=5"]
    job.command = []
    for name in ("oak", "fir"):
        job.start(name, *flags, torchrun.folder / "train.py")
    assert job.statuses() == {0}, job.story()
    assert [each["GROUP_RANK"] for each in torchrun.workers()] == ["0"] * 4 + ["1"] * 4


def test_a_second_agent_at_a_local_endpoint_does_not_run_the_job_again(job):
    job.flags = ["--nnodes=1:2", f"--rdzv-endpoint=localhost:{job.port}"]
    job.source = ""
    job.launch("oak")
    workers = job.next_round(1)
    job.launch("fir")
    assert job.status("fir") == 1 and "already running" in job.said("fir")
    assert job.workers() == workers


def test_jobs_at_the_port_0_do_not_meet_even_with_one_id(job):
    job.flags = ["--rdzv-backend=c10d", "--rdzv-endpoint=localhost:0", "--rdzv-id=76"]
    job.source = ""
    for name in ("oak", "fir"):
        job.launch(name)
    job.finish(job.next_round(2))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--no-python --module ./train.sh", "exclude each other"),
        ("--nproc-per-node=unknown train.py", "not a number of processes"),
        ("--nnodes=2:20:30 train.py", "not a number of hosts"),
        ("--nnodes=0 train.py", "not a number of hosts"),
        ("--logs_specs=no_such_plugin train.py", "write:\n  roster run train.py\n"),
        ("--virtual-local-rank --nnodes 1 train.py", "write:\n  roster run --nnodes 1 train.py\n"),
        # From here on, the cases are roster's own.
        ("--standalone --nnodes=2 train.py", "this machine alone"),
        ("--standalone static:oak,fir train.py", "this machine alone"),
        ("--nnodes=2 --wait-for=2 static:oak,fir train.py", "excludes"),
        ("--local-ranks-filter=0,x train.py", '"x" is not a rank'),
        ("python3 train.py", "put -- before a command"),
        ("train.sh", "put -- before a command"),
        ("oak,fir train.py", "did you mean static:oak,fir?"),
        ("hosts.txt train.py", "did you mean file:hosts.txt?"),
        ("--master=1 train.py", "not expected"),
        ("--event=x train.py", "not expected"),
        ("--node-rank=1 static:oak train.py", "needs --nnodes above 1"),
    ],
)
def test_wrong_usage(torchrun, line, complaint):
    assert complaint in torchrun(line, status=2).stderr
    assert torchrun.workers() == []


@pytest.mark.parametrize("script", ["train.py", "-m train", "--module train", "train"])
def test_what_follows_the_script_is_the_scripts(torchrun, script):
    (torchrun.folder / "train").write_text("#!/usr/bin/env python3" + SCRIPT)
    words = ["--nnodes", "3", "-m", "gce", "--help", "", "a b", *["--", "x"] * (script != "train")]
    torchrun(f"--nproc_per_node 1 {script} {shlex.join(words)}")
    (seen,) = torchrun.workers()
    assert seen["argv"][1:] == words and seen["python"] == sys.executable


def test_a_program_may_have_the_name_of_a_source(torchrun):
    assert "RANK=0" in torchrun("--no-python env").stdout.splitlines()


def test_without_python_exec_it_takes_the_python_of_the_path(torchrun):
    (torchrun.folder / "python3").symlink_to(sys.executable)
    torchrun("train.py", PYTHON_EXEC=None, PATH=torchrun.folder)
    assert torchrun.workers()[0]["python"] == str(torchrun.folder / "python3")


@pytest.mark.parametrize("spelling", ["hyphens", "underscores", "variables"])
def test_flags_have_their_meaning_in_each_spelling(torchrun, job, spelling):
    given = {"nproc_per_node": 3, "master_addr": "127.0.0.9", "master_port": job.port}
    given |= {"max_restarts": 4, "log_dir": "logs", "local_ranks_filter": "0,2", "role": "rank"}
    given |= {"rdzv_id": f"id{job.port}", "nnodes": "1:1"}
    if spelling == "variables":
        variables = {f"PET_{name.upper()}": value for name, value in given.items()}
        done = torchrun("train.py", PET_STANDALONE=1, **variables)
    else:
        flags = " ".join(f"--{name} {value}" for name, value in given.items())
        done = torchrun((flags.replace("_", "-") if spelling == "hyphens" else flags) + " train.py")
    names = "MASTER_ADDR MASTER_PORT TORCHELASTIC_MAX_RESTARTS ROLE_NAME TORCHELASTIC_RUN_ID"
    seen = [[each[name] for name in names.split()] for each in torchrun.workers()]
    assert seen == [["127.0.0.9", str(job.port), "4", "rank", f"id{job.port}"]] * 3
    assert sorted(done.stdout.splitlines()) == ["[0] hello from 0", "[2] hello from 2"]
    assert (torchrun.folder / "logs/round-1.rank-1.log").read_text() == "hello from 1\n"
    assert "ignored" not in done.stderr


def test_the_last_flag_wins_over_an_earlier_one_and_over_its_variable(torchrun):
    torchrun("--nproc 3 --local_ranks_filter= --nproc_per_node 2 train.py", PET_NPROC_PER_NODE=4)
    assert len(torchrun.workers()) == 2


def test_a_static_list_that_is_too_short_is_not_waited_for(torchrun):
    assert "has only 1" in torchrun("--nnodes=2 static:localhost train.py", status=1).stderr


def test_a_bad_variable_is_named(torchrun):
    assert "PET_MAX_RESTARTS" in torchrun("train.py", status=1, PET_MAX_RESTARTS="x").stderr


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        (
            "--nnodes 2 --rdzv_endpoint oak:29400 --rdzv_backend=c10d --nproc_per_node 8",
            "static:oak,HOST2 --nnodes 2 --nproc-per-node 8",
        ),
        (
            "--nnodes=3 --node_rank 0 --master_addr oak --master_port 1234",
            "static:oak,HOST2,HOST3 --nnodes=3 --master-port 1234",
        ),
        ("--nnodes=1 --rdzv-endpoint=oak", "static:oak --nnodes=1"),
        ("--nnodes=2 --rdzv-endpoint=localhost:0", "static:HOST1,HOST2 --nnodes=2"),
        ("--nnodes=1:64", "static:HOST1,HOST2,HOST3,HOST4,... --nnodes=1:64"),
        ("--node-rank=1 -t 3", "static:HOST1,HOST2"),
    ],
)
def test_several_hosts_without_a_source_get_the_line_to_write(torchrun, flags, shown):
    refused = torchrun(f"{flags} train.py --token=secret", status=1)
    assert refused.stderr.endswith(f"write:\n  roster run {shown} train.py ...\n")
    assert torchrun.workers() == []


@pytest.mark.parametrize(
    "flags",
    [
        "--standalone --rdzv-endpoint=oak --master-addr=oak",
        "--nnodes=1 --rdzv-endpoint={host}:29400",
    ],
)
def test_one_host_that_is_asked_for_runs_alone_in_a_larger_allocation(torchrun, flags):
    line = flags.format(host=socket.gethostname()) + " train.py"
    torchrun(line, SLURM_JOB_ID=7, SLURM_JOB_NUM_NODES=4)
    assert len(torchrun.workers()) == 1


@pytest.mark.parametrize("how", ["flag", "variable"])
def test_nnodes_is_the_number_of_hosts_and_the_rest_are_spares(job, how):
    job.flags = ["--nnodes=2"] * (how == "flag")
    job.variables = {"PET_NNODES": 2} if how == "variable" else {}
    job.list("oak", "fir", "elm")
    for name in ("oak", "elm"):
        job.start(name)
    job.finish(job.next_round(2))


def test_a_master_that_is_another_ranks_host_is_refused(job):
    job.flags = [f"--master_addr={job.address('fir')}"]
    job.start_all("oak", "fir")
    assert job.statuses() == {126} and job.workers() == []
    assert re.search(f"--master-addr is .* but rank 0 is on {job.address('oak')}", job.said("oak"))


def test_the_coordinator_follows_rank_0_whatever_an_operator_has_set(job):
    job.variables = {"PET_NNODES": "2", "PET_MASTER_ADDR": job.address("oak")}
    job.list("oak", "fir", "elm")
    for name in ("oak", "fir"):
        job.start(name, f"--role={name}")
    job.next_round(2)
    job.start("elm")
    job.kill("oak")
    assert {each.master_addr for each in job.next_round(2)} == {job.address("elm")}
    assert "PET_MASTER_ADDR is ignored" in job.said("fir")


@pytest.mark.parametrize(("master", "is_doubted"), [("127.7.0.1", False), ("127.7.0.9", True)])
def test_a_master_that_seems_to_be_elsewhere_gets_a_warning(job, master, is_doubted):
    job.flags = [f"--master_addr={master}"]
    job.finish(job.begin("oak", "fir"))
    assert ("wait in vain" in job.said("oak")) == is_doubted


@pytest.mark.parametrize("sign", [{"SLURM_JOB_NUM_NODES": 2}, {"PET_NODE_RANK": 1}])
def test_a_local_endpoint_does_not_hide_that_other_hosts_may_come(torchrun, job, sign):
    line = f"--nnodes=1:2 --rdzv-endpoint=0.0.0.0:{job.port} train.py"
    assert "write:" in torchrun(line, status=1, **sign).stderr
    assert "runs on this machine alone" in torchrun(line).stderr


@pytest.mark.parametrize("flag", ["--rdzv-endpoint=oak:29400", "--node-rank=1"])
def test_an_allocation_of_one_node_is_not_taken_for_all_of_an_elastic_job(torchrun, flag):
    (torchrun.folder / "nodes").write_text("localhost\n")
    allocation = {"PBS_JOBID": "7", "PBS_NODEFILE": torchrun.folder / "nodes"}
    refused = torchrun(f"--nnodes=1:4 --settle=0 {flag} train.py", status=1, **allocation)
    assert "write:" in refused.stderr and torchrun.workers() == []


def test_a_script_for_one_host_may_export_its_own_name_as_the_master(torchrun):
    torchrun(f"--master_addr={socket.gethostname()} train.py", MASTER_ADDR=socket.gethostname())
    assert len(torchrun.workers()) == 1


def test_a_pytorchjobs_pod_without_a_source_gets_the_line_to_write(torchrun):
    pod = {"PET_NNODES": 2, "PET_NODE_RANK": 0, "RANK": 0, "WORLD_SIZE": 2}
    refused = torchrun("train.py", status=1, PET_MASTER_ADDR="oak", **pod)
    assert "k8s:" in refused.stderr and "run static:oak,HOST2 train.py" in refused.stderr


def test_a_link_called_torchrun_is_roster_run(torchrun, roster):
    link = torchrun.folder / "torchrun"
    link.symlink_to(roster.path)
    line = [link, "--standalone", "--nproc_per_node=2", "train.py"]
    run(line, env=roster.env(torchrun.variables), cwd=torchrun.folder)
    assert len(torchrun.workers()) == 2
