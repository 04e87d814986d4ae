"""A part of a cluster gets no ranks, in any subcommand or format."""

import json

import pytest
from support.processes import wait_until

GROUP, QUICK, ANY = "gce:us-central1-a/g", "--interval=0.02", "--wait-for=any"
RANKED = ["json", "tf-config", "cluster-def", "server-def", "text", "hosts", "hostfile"]
RANKED += ["hostnames", "coordinator", "urls", "flags", "env", "fingerprint"]
ONE = "command:echo localhost"


@pytest.fixture
def env(emulator):
    """That of the first of four VMs of a managed group, while the others are starting."""
    late = {"name": "late-{n}", "count": 3, "group": "g", "status": "STAGING"}
    emulator.apply(groups=[{"name": "g", "managed": True}], vms=[{"name": "a", "group": "g"}, late])
    return emulator.env(vm="a")


def boot_the_rest(emulator):
    emulator.apply(vms=[{"name": "late-{n}", "count": 3, "status": "RUNNING"}])


def test_resolve_waits_for_a_managed_group(roster, emulator, env):
    assert len(roster("resolve", GROUP, "--format=hostfile", ANY, env=env).stdout.splitlines()) == 1
    waiting = roster.start("resolve", GROUP, "--format=hostfile", QUICK, "-v", env=env)
    assert any("1 of 4 members" in line for line in waiting.stderr)
    boot_the_rest(emulator)
    assert len(waiting.communicate(timeout=60)[0].splitlines()) == 4


def test_table_and_info_show_what_is_there_without_ranks(roster, env):
    table = roster("resolve", GROUP, env=env).stdout
    assert table.splitlines()[1].startswith("- ") and "<- this process" in table
    assert "3 STAGING" in table and "No ranks" in table and "--wait-for any" in table
    info = json.loads(roster("resolve", GROUP, "--format=info", env=env).stdout)
    assert (len(info["members"]), len(info["pending"])) == (1, 3)
    assert {info[key] for key in ("rank", "world_size", "coordinator", "task")} == {None}


def test_check_fails_until_the_group_is_whole(roster, emulator, env):
    assert "1 of 4" in roster("check", GROUP, env=env, status=1).stderr
    roster("check", GROUP, ANY, env=env)
    boot_the_rest(emulator)
    roster("check", GROUP, env=env)


def test_a_source_that_does_not_know_its_size_needs_one(roster):
    lines = [["resolve", f"--format={name}"] for name in RANKED]
    for line in [*lines, ["check"], ["watch", "--format=hosts"]]:
        refused = roster(*line, ONE, status=1)
        assert refused.stdout == "" and "--wait-for N" in refused.stderr, line
        assert "--wait-for any" in refused.stderr, line


@pytest.mark.parametrize("how", ["exec --no-meet", "exec", "run"])
def test_the_first_to_boot_does_not_start_alone(roster, job, how):
    line = [*how.split(), ONE]
    if "--no-meet" not in how:
        line += ["--lead", f"--meet-port={job.port}"]
    show = ["--", "printenv", "WORLD_SIZE"]
    assert "does not say how many" in roster(*line, *show, status=1).stderr
    other_job = ["ps=static:localhost:7", "--wait-for=ps=1"]
    assert "does not say how many" in roster(*line, *other_job, *show, status=1).stderr
    for size in ("--wait-for=1", ANY):
        assert roster(*line, size, *show).stdout == "1\n"


def test_an_unmanaged_group_needs_a_number_which_stopped_vms_are_not_in(roster, emulator):
    stopped = {"name": "off", "group": "g", "status": "TERMINATED"}
    emulator.apply(vms=[{"name": "w-{n}", "count": 2, "group": "g"}, stopped])
    show, env = ["--", "printenv", "RANK"], emulator.env(vm="w-1")
    line = ["exec", GROUP, "--no-meet"]
    assert "does not say how many" in roster(*line, *show, env=env, status=1).stderr
    assert roster(*line, "--wait-for=2", *show, env=env).stdout == "1\n"


def test_a_size_that_may_not_be_read_names_the_permission(roster, emulator, env):
    emulator.apply(
        denied=["compute.instanceGroupManagers.list", "compute.instanceGroupManagers.get"]
    )
    refused = roster("resolve", GROUP, "--format=hosts", env=env, status=1)
    assert "instanceGroupManagers" in refused.stderr and "--wait-for N" in refused.stderr


def test_a_saved_table_with_a_starting_machine_is_refused_at_once(roster):
    line, table = ["resolve", "file:-", "--format=hostnames"], "name,status\noak,RUNNING\nfir,"
    assert "1 of 2" in roster(*line, stdin=table + "STAGING", status=1).stderr
    assert roster(*line, ANY, stdin=table + "STAGING").stdout == "oak\n"
    assert roster(*line, stdin=table + "TERMINATED").stdout == "oak\n"


def test_a_fingerprint_says_more_than_a_number(roster):
    known = roster("resolve", "static:localhost", "--format=fingerprint").stdout.strip()
    roster("exec", ONE, "--expect-fingerprint", known, "--", "true")
    roster("exec", ONE, "--expect-fingerprint", "0" * 16, "--", "true", status=1)
    line = ["exec", "file:-", "--expect-fingerprint", known, "--", "true"]
    assert (
        "1 of 2" in roster(*line, stdin="host,status\nlocalhost,up\nfir,pending", status=1).stderr
    )


def test_a_wait_that_nobody_asked_for_names_the_way_out(roster, env):
    gave_up = roster("resolve", GROUP, "--format=hosts", "--timeout=2", env=env, status=1)
    assert "timed out" in gave_up.stderr and "--wait-for any" in gave_up.stderr


@pytest.mark.parametrize("flags", [[], ["--keep-ranks"], ["--tasks-per-host=2"]])
def test_watch_keeps_the_last_whole_list(roster, tmp_path, flags):
    hosts, output = tmp_path / "hosts", tmp_path / "cluster.json"

    def write(names):
        (tmp_path / "draft").write_text("".join(f"n{number}\n" for number in names))
        (tmp_path / "draft").rename(hosts)

    write(range(8))
    watcher = roster.start("watch", f"file:{hosts}", "--wait-for=8", "-o", output, QUICK, *flags)
    wait_until(output.exists, "the first list")
    whole = output.read_text()
    (tmp_path / "draft").write_text(hosts.read_text()[:-2])
    (tmp_path / "draft").rename(hosts)
    assert "half written" in watcher.stderr.readline()
    write(range(3))
    assert any("keeping the last whole list" in line for line in watcher.stderr)
    assert output.read_text() == whole
    write([*range(7), 9])
    wait_until(lambda: "n9" in output.read_text(), "the next whole list")


def test_watch_publishes_a_managed_group_only_when_it_is_whole(roster, emulator, env, tmp_path):
    output = tmp_path / "cluster.json"
    watcher = roster.start("watch", GROUP, "-o", output, QUICK, env=env)
    assert watcher.stdout.readline().startswith("joined") and not output.exists()
    boot_the_rest(emulator)
    wait_until(output.exists, "the whole list")
    assert len(json.loads(output.read_text())["worker"]) == 4
