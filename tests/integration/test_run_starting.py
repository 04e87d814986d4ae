"""How `roster run` starts workers, and what becomes of their output."""

import json
import os
import re
import socket
import subprocess

import pytest
from support.job import ANNOUNCE, OBEDIENT, hosts_of, is_alive

SAVE_VARIABLES = 'env -0 >"$JOB/variables.$HOST.${RANK:-none}"'


def parse_variables(text):
    return dict(each.split("=", 1) for each in text.split("\0")[:-1])


def variables(job, host, rank):
    return parse_variables((job.folder / f"variables.{host}.{rank}").read_text())


def test_with_no_source_it_runs_on_this_machine(roster):
    show = "echo $RANK $LOCAL_RANK $WORLD_SIZE $MASTER_ADDR $ROSTER_ROUND"
    done = roster("run", "--nproc-per-node", "4", "--", "sh", "-c", show)
    assert sorted(done.stdout.splitlines()) == [f"[{n}] {n} {n} 4 127.0.0.1 1" for n in range(4)]


def test_an_only_worker_has_the_streams_to_itself(roster):
    data = b"\xff\x00 with no end of line"
    done = roster("run", "--", "sh", "-c", "cat; echo aside >&2", stdin=data, text=False)
    assert (done.stdout, done.stderr) == (data, b"aside\n")


def test_two_jobs_on_one_machine_do_not_meet(job):
    job.source = ""
    job.launch("one")
    job.launch("other")
    workers = job.next_round(2)
    assert [each.world_size for each in workers] == [1, 1]
    job.finish(workers)


def test_one_of_a_launchers_processes_does_not_run_alone(roster):
    env = {"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 2}
    assert roster("run", "--", "echo", "ran", env=env, status=1).stdout == ""


@pytest.mark.parametrize(
    "sign",
    [
        "PET_NNODES=2",
        "PET_NNODES=1:4",
        "PET_RDZV_ENDPOINT=oak:29400",
        "NODE_RANK=1",
        "RANK=1",
        "SLURM_HET_SIZE=2",
        "OMPI_MCA_orte_default_hostfile=/etc/mpi/hostfile",
        "WORLD_SIZE=16",
        "MASTER_ADDR=oak",
        "JAX_COORDINATOR_ADDRESS=oak:1234",
        "SLURM_JOB_NUM_NODES=4",
        "AWS_BATCH_JOB_NUM_NODES=2",
        "--master-addr=oak",
        "--task=worker:1",
        "--nic=1",
    ],
)
def test_a_job_that_is_meant_for_several_hosts_does_not_run_alone(roster, job, sign):
    name, value = sign.split("=")
    flags, env = ([sign], {}) if name.startswith("--") else ([], {name: value})
    refused = roster("run", *flags, "--", "echo", "ran", env=env, status=1)
    assert refused.stdout == "" and name in refused.stderr and "static:localhost" in refused.stderr
    alone = ["run", "static:localhost", f"--meet-port={job.port}", "--", "echo", "ran"]
    assert roster(*alone, env=env).stdout == "ran\n"


@pytest.mark.parametrize(
    "env",
    [
        {"PET_NNODES": "1", "MASTER_ADDR": "oak"},
        {"SLURM_JOB_NUM_NODES": "1", "MASTER_ADDR": "oak"},
        {"WORLD_SIZE": "1", "RANK": "0", "MASTER_ADDR": "oak"},
        {"MASTER_ADDR": "localhost", "NODE_RANK": "0", "WORLD_SIZE": "1"},
    ],
)
def test_a_set_up_for_one_host_runs_alone(roster, env):
    assert roster("run", "--", "echo", "ran", env=env).stdout == "ran\n"


def test_a_detected_cluster_of_one_host_is_not_taken_for_several(roster):
    env = {"TF_DIST_GRPC_SERVER_URLS": "grpc://localhost:2222", "PET_NNODES": "2"}
    for how in ("run", "exec"):
        assert "PET_NNODES" in roster(how, "--", "true", env=env, status=1).stderr


@pytest.mark.parametrize("how", ["run", "exec"])
@pytest.mark.parametrize(
    "env",
    [{"NNODES": 2}, {"PET_NNODES": "2:4"}, {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": 2}],
)
def test_a_list_of_too_few_hosts_is_refused(roster, job, how, env):
    line = [how, f"static:{socket.gethostname()}", *[f"--meet-port={job.port}"] * (how == "run")]
    refused = roster(*line, "--", "echo", "ran", env=env, status=1)
    assert refused.stdout == "" and re.search("has (only )?1 ", refused.stderr)


def test_one_node_of_a_scheduler_does_not_excuse_a_larger_world(roster):
    env = {"SLURM_JOB_NUM_NODES": 1, "WORLD_SIZE": 16}
    assert "WORLD_SIZE" in roster("run", "--", "true", env=env, status=1).stderr


def test_a_slurm_jobs_shell_is_not_taken_for_a_step(roster):
    step = {"JOB_ID": 7, "STEP_ID": 4294967290, "STEP_NODELIST": "localhost", "PROCID": 0}
    step |= {"STEP_NUM_TASKS": 1, "STEP_TASKS_PER_NODE": 1, "JOB_NUM_NODES": 4}
    env = {f"SLURM_{name}": value for name, value in step.items()}
    assert "srun" in roster("run", "--", "true", env=env, status=1).stderr


def test_torchruns_variable_gives_the_number_of_workers(roster):
    show, env = ["--", "printenv", "WORLD_SIZE"], {"PET_NPROC_PER_NODE": "8"}
    assert roster("run", *show, env=env).stdout.count("] 8\n") == 8
    assert roster("run", "--nproc-per-node=1", *show, env=env).stdout == "1\n"
    refused = roster("run", *show, env={"PET_NPROC_PER_NODE": "many"}, status=1)
    assert "PET_NPROC_PER_NODE" in refused.stderr


@pytest.mark.parametrize("source", ["", "static:127.0.0.1"])
def test_a_worker_that_asks_roster_hears_of_the_real_coordinator(roster, source):
    ask = f'echo $MASTER_PORT $("$0" resolve {source} --format info)'
    done = roster("run", "--nproc-per-node=2", "--", "sh", "-c", ask, roster.path)
    for line in done.stdout.splitlines():
        _, port, info = line.split(" ", 2)
        assert json.loads(info)["coordinator"] == f"127.0.0.1:{port}"
    assert len(done.stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "no command"),
        ("--nproc-per-node 0 -- true", "--nproc-per-node"),
        ("--nproc-per-node many -- true", "--nproc-per-node"),
        ("--max-restarts -1 -- true", "--max-restarts"),
        ("--lease zookeeper:oak -- true", "k8s: or etcd:"),
    ],
)
def test_wrong_usage(roster, words, complaint):
    assert complaint in roster("run", *words.split(), status=2).stderr


def test_cpu_counts_those_that_it_may_use(roster):
    def keep_to_one():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    line = ["run", "--nproc-per-node=cpu", "--", "printenv", "WORLD_SIZE"]
    assert roster(*line, preexec_fn=keep_to_one).stdout == "1\n"


def test_gpu_is_refused_where_none_is_visible(roster):
    line = ["run", "--nproc-per-node=gpu", "--", "true"]
    assert "GPU" in roster(*line, env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stderr


def test_hosts_may_differ_and_the_flag_beats_the_source(job):
    oak, fir, elm = map(job.address, ("oak", "fir", "elm"))
    job.write_hosts([f"{oak} slots=2", fir, f"{elm} slots=5"])
    job.script(SAVE_VARIABLES + OBEDIENT)
    job.start("elm", "--nproc-per-node=3")
    job.start("fir")
    job.start("oak")
    workers = job.next_round(6)
    assert hosts_of(workers) == ["oak", "oak", "fir", "elm", "elm", "elm"]
    assert len({(each.master_addr, each.master_port, each.world_size) for each in workers}) == 1
    seen = [variables(job, each.host, each.rank) for each in workers]
    for name, values in [
        ("LOCAL_RANK", "010012"),
        ("LOCAL_WORLD_SIZE", "221333"),
        ("GROUP_RANK", "001222"),
        ("GROUP_WORLD_SIZE", "333333"),
        ("JAX_PROCESS_ID", "012345"),
    ]:
        assert "".join(each[name] for each in seen) == values, name
    assert len({each["ROSTER_FINGERPRINT"] for each in seen}) == 1
    job.finish(workers)


def test_workers_get_all_that_exec_sets_but_not_the_secret(job, roster):
    job.flags = ["--master-port=4321"]
    job.script(SAVE_VARIABLES)
    job.variables = {"ROSTER_SECRET": "long enough to be safe"}
    job.start_all("oak", "fir")
    assert job.statuses() == {0}
    of_exec = roster("exec", job.source, *job.flags, "--task=worker:1", "--", "env", "-0").stdout
    seen = variables(job, "fir", 1)
    assert parse_variables(of_exec).items() <= seen.items()
    assert "ROSTER_SECRET" not in seen


@pytest.mark.parametrize("ps_host", ["elm", "oak"])
def test_a_parameter_server_is_stopped_when_the_workers_have_finished(job, ps_host):
    job.source += f" ps=static:{job.address(ps_host)}:3333"
    job.script(SAVE_VARIABLES + OBEDIENT)
    job.list("oak", "fir")
    for name in {"oak", "fir", ps_host}:
        job.start(name)
    ps, *workers = job.next_round(3)
    config = json.loads(variables(job, ps_host, "none")["TF_CONFIG"])
    assert config["task"] == {"type": "ps", "index": 0}
    assert [len(config["cluster"][each]) for each in ("ps", "worker")] == [1, 2]
    job.finish(workers)
    assert job.signals(ps) == ["TERM"]


def test_a_wait_that_times_out_names_who_is_missing(job):
    job.list("oak", "fir")
    job.start("oak", "--timeout=0.5")
    assert job.status("oak") == 1
    assert job.address("fir") in job.said("oak")
    assert job.workers() == []


def test_a_host_with_other_settings_is_named(job):
    job.list("oak", "fir")
    job.start("oak", "--verbose")
    job.start("fir", "--max-restarts=1")
    job.until_said("oak", "other settings")
    assert job.workers() == []


def test_lines_stay_whole(roster):
    halves = "for i in $(seq 300); do printf 'from '; printf '%s\\n' $RANK; done; printf last"
    lines = roster("run", "--nproc-per-node=3", "--", "sh", "-c", halves).stdout.splitlines()
    expected = [f"[{n}] {text}" for n in range(3) for text in [f"from {n}"] * 300 + ["last"]]
    assert sorted(lines) == expected


def test_the_log_folder_has_a_file_for_each_rank_and_round(job):
    job.flags = ["--nproc-per-node=2", "--max-restarts=1", f"--log-dir={job.folder}/a/b"]
    job.script("echo $ROSTER_ROUND.$RANK" + OBEDIENT)
    job.list("oak")
    job.start("oak")
    job.next_round(2)[1].fail()
    job.finish(job.next_round(2))
    files = {each.name: each.read_text() for each in (job.folder / "a/b").glob("*.log")}
    assert files == {
        "round-1.rank-0.log": "1.0\n",
        "round-1.rank-1.log": "1.1\nrank 1 is out of luck\n",
        "round-2.rank-0.log": "2.0\n",
        "round-2.rank-1.log": "2.1\n",
    }


def test_a_log_folder_that_cannot_be_made_is_refused_at_once(roster):
    done = roster("run", "--log-dir=/dev/null/logs", "--", "echo", "ran", status=1)
    assert "--log-dir" in done.stderr and done.stdout == ""


def test_a_slow_reader_costs_no_heartbeat_and_no_output(job):
    lines = 1_000_000  # Far more than the pipes and the agent hold.
    job.flags = ["--heartbeat-timeout=1"]
    job.script(f"{ANNOUNCE}; if [ $HOST = oak ]; then seq {lines}; else sleep 2.5; fi")
    job.list("oak", "fir")
    oak = job.start("oak", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    job.start("fir")
    loud, quiet = job.next_round(2)
    job.until_gone([quiet])
    assert is_alive(loud.pid)
    assert oak.communicate(timeout=60)[0].split() == [b"%d" % (n + 1) for n in range(lines)]
    assert job.statuses() == {0}
    assert len(job.workers()) == 2


def test_a_host_whose_output_is_unread_still_restarts(job):
    job.flags = ["--max-restarts=1"]
    job.script("[ $HOST = fir ] || yes &" + OBEDIENT)
    job.list("oak", "fir")
    job.start("oak", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    job.start("fir")
    job.next_round(2)[1].fail()
    assert hosts_of(job.next_round(2)) == ["oak", "fir"]
    job.agents["oak"].terminate()
    assert job.status("oak") == 143


def test_a_reader_that_has_gone_does_not_end_the_job(job):
    job.script("seq 100000; exit 7")
    job.list("oak")
    agent = job.start("oak", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    agent.stdout.close()
    assert "the job goes on" in agent.stderr.read()
    assert job.status("oak") == 7
