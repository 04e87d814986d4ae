"""The source `command:`, which reads what a program prints."""

import json

import pytest
from support.job import LoopbackJob, hosts_of
from support.meeting import host, ranks

QUICK = "--interval=0.01"


def cluster(done):
    return json.loads(done.stdout)


@pytest.fixture
def script(tmp_path):
    """Replaces a discovery script, and returns its SOURCE."""

    def replace(text):
        draft = tmp_path / "draft"
        draft.write_text(f"#!/bin/sh\n{text}\n")
        draft.chmod(0o755)
        return f"command:{draft.rename(tmp_path / 'discover.sh')}"

    return replace


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["ps=command:A=oak:2000,fir; echo $A | cat"], {"ps": ["oak:2000", "fir:70"]}),
        (["""command:echo '{"chief": ["oak:1"]}'"""], {"chief": ["oak:1"]}),
        ([r"command:printf 'a,b\nx,oak\n'", "--column=b"], {"worker": ["oak:70"]}),
        (["command:echo oak:2"], {"worker": ["oak:70", "oak:71"]}),
        (["command:echo oak:2", "--read-as=list"], {"worker": ["oak:2"]}),
        (["command:cat; echo oak"], {"worker": ["oak:70"]}),
    ],
)
def test_a_line_goes_whole_to_the_shell(roster, words, wanted):
    done = roster(
        "resolve", *words, "--port=70", "--format=json", "--wait-for=any", stdin="not-for-it\n"
    )
    assert (cluster(done), done.stderr) == (wanted, "")


def test_a_failure_gives_no_list(roster, script):
    done = roster("resolve", script("echo oak; echo please log in >&2; exit 4"), status=1)
    assert done.stdout == "" and "status 4; it said: please log in" in done.stderr
    assert "give a line" in roster("resolve", "command", status=2).stderr


def test_a_wait_outlasts_a_failure_but_not_a_missing_program(roster, script):
    source = script('test -e "$0.ran" || { : >"$0.ran"; exit 1; }; echo oak; echo fir')
    line = ["--wait-for=2", QUICK, "--task=worker:1", "--", "sh", "-c", "echo $RANK/$WORLD_SIZE"]
    assert roster("exec", source, "--no-meet", *line).stdout == "1/2\n"
    assert "not found" in roster("resolve", f"{source}.none", "--wait-for=2", status=1).stderr


def test_a_watch_keeps_the_last_list_through_a_failure(roster, script):
    watcher = roster.start("watch", script("echo oak"), QUICK)
    assert watcher.stdout.readline() == "joined worker:0 oak:2222\n"
    script("echo fir; exit 1")
    assert "keeping the last good list" in watcher.stderr.readline()
    script("echo oak; echo elm")
    assert watcher.stdout.readline() == "joined worker:1 elm:2222\n"


def test_members_meet_though_each_sees_another_order(venue):
    def join(number, *flags):
        source = f"command:echo {host(number)}; echo {host(3 - number)}"
        return venue.join(number, source, *flags)

    assert "give the number with --wait-for N" in join(1, "--lead").error()
    assert sorted(ranks([join(1, "--wait-for=2", "--lead"), join(2, "--wait-for=2")])) == [0, 1]


def test_run_starts_a_worker_for_each_slot(roster, processes, tmp_path, script):
    job = LoopbackJob(roster, processes, tmp_path)
    job.source = script(f"echo {job.address('oak')}:2; echo {job.address('fir')}:1")
    job.flags = ["--wait-for=2"]
    job.start("oak", "--lead")
    job.start("fir")
    workers = job.next_round(3)
    assert hosts_of(workers) == ["oak", "oak", "fir"]
    job.finish(workers)
    job.close()


def test_the_command_does_not_get_the_meetings_secret(roster):
    line = ["resolve", "command:echo oak$ROSTER_SECRET", "--format=hostnames", "--wait-for=1"]
    assert roster(*line, env={"ROSTER_SECRET": "hush"}).stdout == "oak\n"
