"""`roster exec`, `--format env` and `roster check`."""

import json
import signal
import socket
import subprocess
import sys

import pytest

SHOW = ["--", sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


def seen_by_command(roster, *args, env=None):
    return json.loads(roster("exec", *args, *SHOW, env=env).stdout)


def test_the_command_gets_the_jobs_variables(roster):
    args = ["static:oak:7000,fir:7000", "--tasks-per-host", "2", "--master-port", "9"]
    seen = seen_by_command(roster, *args, env={"PMI_RANK": "3", "PMI_SIZE": "4", "KEPT": "yes"})
    assert json.loads(seen["TF_CONFIG"]) == {
        "cluster": {"worker": ["oak:7000", "oak:7001", "fir:7000", "fir:7001"]},
        "task": {"type": "worker", "index": 3},
    }
    names = ["RANK", "WORLD_SIZE", "LOCAL_RANK", "PET_NODE_RANK", "JAX_COORDINATOR_ADDRESS", "KEPT"]
    assert [seen[name] for name in names] == ["3", "4", "1", "1", "oak:9", "yes"]


def test_the_command_does_not_get_the_meetings_secret(roster):
    env = {"ROSTER_SECRET": "a secret of some length"}
    assert "ROSTER_SECRET" not in seen_by_command(roster, "static:localhost", env=env)


def test_a_task_on_another_host_is_refused(roster):
    line = ["exec", f"static:oak.test,{socket.gethostname()}", "--task"]
    refused = roster(*line, "worker:0", "--", "echo", "ran", status=1)
    assert refused.stdout == "" and "worker:1" in refused.stderr
    roster(*line, "worker:1", "--", "true")


def test_variables_that_do_not_apply_are_unset(roster):
    args = ["static:a", "ps=static:b", "--task", "ps:0"]
    seen = seen_by_command(roster, *args, env={"RANK": "5", "MASTER_ADDR": "stale"})
    assert "RANK" not in seen and "MASTER_ADDR" not in seen


def test_exports_give_a_shell_the_same_and_keep_text_as_text(roster, tmp_path):
    job = "it's $(touch made) `touch made`"
    args = [f"{job}=static:a", "--task", f"{job}:0"]
    exports = roster("resolve", *args, "--format", "env").stdout
    script = ["sh", "-c", 'eval "$0"; exec "$@"', exports, *SHOW[1:]]
    by_shell = json.loads(subprocess.check_output(script, cwd=tmp_path))
    assert by_shell["TF_CONFIG"] == seen_by_command(roster, *args)["TF_CONFIG"]
    assert json.loads(by_shell["TF_CONFIG"])["task"]["type"] == job
    assert not (tmp_path / "made").exists()


def test_the_rest_of_a_platforms_tf_config_survives(roster):
    config = {
        "cluster": {"worker": ["a:1", "b:1"]},
        "task": {"type": "worker", "index": 1, "trial": "7"},
        "environment": "cloud",
        "session_master": "grpc://b:1",
    }
    env = {"TF_CONFIG": json.dumps(config)}
    assert json.loads(seen_by_command(roster, env=env)["TF_CONFIG"]) == config
    assert "session_master" not in seen_by_command(roster, "--task=worker:0", env=env)["TF_CONFIG"]
    moved = seen_by_command(roster, "static:c:1", "--task", "worker:0", env=env)
    assert json.loads(moved["TF_CONFIG"]) == {
        "cluster": {"worker": ["c:1"]},
        "task": {"type": "worker", "index": 0, "trial": "7"},
        "environment": "cloud",
    }


def test_a_rank_that_roster_set_counts_only_under_the_same_launcher(roster):
    cluster = ["static:a", "ps=static:b", "chief=static:c"]
    mpi = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "3"}
    inside = seen_by_command(roster, *cluster, env=mpi)
    assert seen_by_command(roster, env=inside)["RANK"] == "1"
    inherited = inside | {"OMPI_COMM_WORLD_RANK": "2"}
    assert "unset RANK" in roster("exec", *cluster, *SHOW, env=inherited, status=1).stderr


def test_exports_never_stop_a_shell_from_running_programs(roster):
    hosts = "".join(f"a-long-host-name-{number}\n" for number in range(6000))
    done = roster("resolve", "file:-", "--task", "worker:0", "--format", "env", stdin=hosts)
    assert len(done.stdout) < 2000 and "too large" in done.stderr
    assert "export TF_CONFIG='roster: this job is too large" in done.stdout


def test_what_exec_would_refuse_is_refused_in_formats_that_start_a_process(roster):
    twice = ["resolve", "static:a,a", "--task", "worker:0", "--format"]
    for name in ("env", "server-def"):
        refused = roster(*twice, name, status=1)
        assert "duplicate" in refused.stderr and refused.stdout == ""
    assert "duplicate" in roster(*twice, "tf-config").stderr
    assert roster(*twice, "json").stderr == ""


def test_the_command_replaces_roster(roster):
    one = ["exec", "static:localhost", "--"]
    assert (
        roster(*one, "sh", "-c", 'echo "$@"; exit 7', "sh", "--help", "--", status=7).stdout
        == "--help --\n"
    )
    running = roster.start(*one, "sh", "-c", "echo $$; exec sleep 60")
    assert int(running.stdout.readline()) == running.pid
    running.terminate()
    assert running.wait() == -signal.SIGTERM
    assert "no-such-program" in roster(*one, "no-such-program", status=1).stderr


def test_a_managed_group_is_waited_for_and_no_socket_is_inherited(roster, emulator):
    emulator.apply(
        groups=[{"name": "g", "managed": True}],
        vms=[{"name": "a", "group": "g"}, {"name": "b", "group": "g", "status": "STAGING"}],
    )
    booted = {"vms": [{"name": "b", "status": "RUNNING"}]}
    emulator.fault(path="listManaged", nth=2, after=booted)
    script = ["--", "sh", "-c", "echo $RANK of $WORLD_SIZE; ls -l /proc/self/fd"]
    line = ["exec", "gce", "--no-meet", "--interval=0.01", *script]
    result = roster(*line, env=emulator.env(vm="a"))
    assert result.stdout.startswith("0 of 2\n") and "socket" not in result.stdout


def test_waiting_for_one_job_leaves_the_other_group_waited_for(roster, emulator):
    emulator.apply(
        groups=[{"name": "g", "managed": True, "target_size": 2}],
        vms=[{"name": "a", "group": "g"}, {"name": "b", "group": "p"}],
    )
    both = ["exec", "gce:us-central1-a/g", "ps=gce:us-central1-a/p", "--wait-for", "ps=1"]
    both.append("--no-meet")
    env, show = emulator.env(vm="a"), ["--", "printenv", "WORLD_SIZE"]
    early = roster(*both, "--timeout", "1", *show, env=env, status=1)
    assert "1 of 2 in job worker" in early.stderr
    assert roster(*both, "--wait-for", "worker=1", *show, env=env).stdout == "1\n"


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        (["static:a,a", "--task", "worker:0"], {}, "duplicate"),
        (["static:localhost,b"], {}, "loopback"),
        (["env:C", "--task", "worker:0"], {"C": '{"worker": {"0": "a", "2": "b"}}'}, "gaps"),
        (["chief=static:a,b", "--task", "chief:0"], {}, "2 chiefs"),
        (["static:a", "--task", "worker:1"], {}, "not in the cluster"),
        (["static:a,b"], {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "3"}, "3 processes"),
        (["static:localhost"], {"MASTER_PORT": "70000"}, "MASTER_PORT"),
    ],
)
def test_exec_refuses_what_check_fails(roster, args, env, words):
    assert words in roster("check", *args, env=env, status=1).stderr
    assert words in roster("resolve", *args, "--format=env", env=env, status=1).stderr
    result = roster("exec", *args, "--", "echo", "started", env=env, status=1)
    assert result.stdout == "" and words in result.stderr


def test_the_legacy_master_passes_with_a_warning_and_can_be_renamed(roster):
    sources = ["master=static:oak:70", "static:fir:70"]
    result = roster("check", *sources)
    assert result.stdout.startswith("ok: 2 tasks") and "legacy" in result.stderr
    assert "legacy" not in roster("check", *sources, "--rename-job", "master=chief").stderr


def test_connect_names_the_members_that_never_accept(roster):
    with socket.create_server(("127.0.0.1", 0)) as up, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        source = "static:" + ",".join(f"127.0.0.1:{each.getsockname()[1]}" for each in (up, down))
        message = roster("check", source, "--connect", "--timeout", "0.5", status=1).stderr
        assert "worker:1" in message and "refused" in message and "worker:0" not in message
        down.listen()
        assert "accepting" in roster("check", source, "--connect").stdout
