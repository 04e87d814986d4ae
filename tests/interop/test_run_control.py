"""Asking and telling a job whose hosts have their own networks, and other users."""

import json
import os
import shutil
import sys
import tempfile

import pytest
from support.components import component
from support.job import hosts_of, is_alive
from support.processes import run, wait_until

KIM, LEE = 4001, 4002

# A client that does not look at whose socket it is.
RUDE_CLIENT = """
import socket, sys
(name,) = {row.split()[-1] for row in open("/proc/net/unix") if "@roster/agent/" in row}
with socket.socket(socket.AF_UNIX) as agent:
    agent.connect("\\0" + name[1:])
    try:
        agent.send(bytes.fromhex("08017801"))  # stop
        agent.shutdown(socket.SHUT_WR)
    except ConnectionError:
        pass
    sys.stdout.buffer.write(agent.recv(1000))
"""


@pytest.fixture
def ask(roster):
    def call(host, *words, **options):
        return run(host.command(roster.path, *words), env=roster.env(), **options)

    return call


def begin_with_spare(job, hosts, ask, *flags):
    oak, fir, elm = (hosts.add(name) for name in ("oak", "fir", "elm"))
    job.flags = ["--wait-for=2", *flags]
    job.list(oak, fir, elm)
    job.start(oak, "--lead")
    job.start(fir)
    workers = job.next_round(2)
    job.start(elm)
    job.until(lambda: "1 spare" in ask(elm, "status", status=None).stdout, "the spare")
    return oak, fir, elm, workers


def test_no_flag_is_needed_on_a_host_with_one_job(job, hosts, ask):
    assert "no job is running" in ask(hosts.add("ash"), "status", status=1).stderr
    oak, fir, elm, _ = begin_with_spare(job, hosts, ask)
    ask(elm, "drain", "OAK")
    assert hosts_of(job.next_round(2)) == ["elm", "fir"]
    job.start(oak)
    job.until(lambda: "1 spare" in ask(fir, "status").stdout, "the new spare")
    ask(fir, "drain")
    assert hosts_of(job.next_round(2)) == ["elm", "oak"]
    ask(oak, "stop")
    assert job.statuses() == {143}


def test_a_stop_on_a_host_that_is_cut_off_says_that_the_job_goes_on(job, hosts, ask):
    oak, _, elm, workers = begin_with_spare(job, hosts, ask, "--heartbeat-timeout=2")
    elm.cut()
    refused = ask(elm, "stop", status=1).stderr
    assert "may go on" in refused and "oak" in refused and "fir" in refused
    job.until_said("fir", "the spare elm has fallen silent")
    assert job.status("elm") == 143
    assert all(is_alive(each.pid) for each in workers)
    assert "too few to go on by themselves: elm" in ask(oak, "stop").stderr


def test_only_the_jobs_user_and_root_are_served(roster, hosts, processes):
    oak = hosts.add("oak")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = shutil.copy(roster.path, folder)

        def as_user(user, *words):
            return oak.command(
                "setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *words
            )

        def ask_as(user, *words, **options):
            return run(as_user(user, command, *words), env=roster.env(), cwd=folder, **options)

        agent = processes.start(
            as_user(KIM, command, "run", "--", "sleep", "600"), env=roster.env(), cwd=folder
        )
        wait_until(lambda: "running" in ask_as(KIM, "status", status=None).stdout, "the job")
        for verb in ("status", "stop", "restart", "drain"):
            refused = ask_as(LEE, verb, status=1)
            assert f"belongs to the user {KIM}" in refused.stderr and refused.stdout == ""
        rude = run(as_user(LEE, sys.executable, "-c", RUDE_CLIENT), cwd=folder, text=False)
        assert b"only its own user and root" in rude.stdout
        assert json.loads(ask_as(0, "status", "--format=json").stdout)["round"] == 1
        run(as_user(KIM, sys.executable, "-c", RUDE_CLIENT), cwd=folder, text=False)
        assert agent.wait(timeout=60) == 143


def test_promtool_accepts_the_metrics(job, hosts, ask):
    odd = '--run-id=a"b\\c\n{é}'
    oak, fir, _, workers = begin_with_spare(job, hosts, ask, odd, "--max-restarts=3")
    workers[1].fail()
    job.next_round(2)
    job.kill("elm")
    job.until_said("oak", "the spare elm has gone")
    metrics = ask(fir, "status", "--format=prometheus").stdout
    check = [component("prometheus") / "usr/bin/promtool", "check", "metrics"]
    run(check, stdin=metrics)
    run(check, stdin=metrics.replace('\\"', '"'), status=1)
    label = 'run_id="a\\"b\\\\c {é}"'
    for line in [
        f'roster_state{{{label},state="running"}} 1',
        f"roster_restarts{{{label}}} 1",
        f'roster_hosts{{{label},role="missing"}} 1',
        f'roster_host_ranks{{{label},host="{oak.name}",address="{oak.name}",role="member"}} 1',
    ]:
        assert line in metrics.splitlines()
