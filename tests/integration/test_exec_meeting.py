"""When `roster exec` meets without being asked to."""

import json

import pytest
from support.meeting import REPORT, host, ranks

PAIR = f"command:echo {host(1)}; echo {host(2)}"
RAN = ["--", "echo", "ran"]


@pytest.fixture
def start(venue, roster):
    """Runs `roster exec WORDS` on a host, without --meet."""

    def on_host(number, *words, command=REPORT, **options):
        place = [f"--meet-port={venue.port}", f"--meet-address={host(number)}", "--verbose"]
        return venue.start(roster.path, "exec", *words, *place, "--", *command, **options)

    return on_host


def test_members_that_read_different_orders_start_with_one(start):
    backwards = f"command:echo {host(2)}; echo {host(1)}"
    members = [start(1, PAIR, "--wait-for=2", "--lead"), start(2, backwards, "--wait-for=2")]
    ranks(members)
    assert members[0].seat().meeting != "-"


def test_the_vms_of_a_group_meet(start, emulator):
    vms = [{"name": f"w-{n}", "ip": host(n), "group": "g"} for n in (1, 2)]
    emulator.apply(groups=[{"name": "g", "managed": True}], vms=vms)
    first = start(1, "gce", "--lead", env=emulator.env(vm="w-1")).says("1 of 2")
    assert ranks([first, start(2, "gce", env=emulator.env(vm="w-2"))]) == [0, 1]


def test_a_meeting_that_nobody_asked_for_names_the_way_out(start, roster):
    alone = start(1, PAIR, "--wait-for=2", "--lead", "--timeout=0.5")
    assert "--no-meet" in alone.error()
    line = ["exec", PAIR, "--wait-for=2", "--task=worker:0", "--no-meet"]
    assert roster(*line, *RAN).stdout == "ran\n"


def test_a_list_that_is_the_same_for_all_needs_no_meeting(roster):
    listed = f"static:{host(1)},{host(2)}"
    known = roster("resolve", listed, "--format=fingerprint").stdout.strip()
    tpu = f"tpu:grpc://{host(1)},grpc://{host(2)}"
    for source in ([listed], [tpu], [PAIR, "--expect-fingerprint", known]):
        assert roster("exec", *source, "--task=worker:0", "--timeout=5", *RAN).stdout == "ran\n"


def test_a_flag_of_the_meeting_is_never_ignored(roster):
    assert "requires --meet" in roster("exec", "static:localhost", "--lead", *RAN, status=2).stderr
    for flag in ("--meet", "--lead"):
        assert "--no-meet" in roster("exec", PAIR, "--no-meet", flag, *RAN, status=2).stderr


def test_an_evaluator_meets_only_if_it_is_listed(start):
    command = ["printenv", "TF_CONFIG"]
    outside = start(3, PAIR, "--wait-for=2", "--task=evaluator:0", command=command)
    assert json.loads(outside.finish())["task"] == {"type": "evaluator", "index": 0}

    sources = [f"command:echo {host(1)}", f"evaluator=static:{host(2)}", "--wait-for=2"]
    command = ["printenv", "ROSTER_MEETING"]
    worker = start(1, *sources, "--lead", command=command)
    assert start(2, *sources, "--task=evaluator:0", command=command).finish() == worker.finish()


def test_a_sparse_view_is_told_of_the_way_out(start):
    config = {"sparseCluster": {"worker": {"3": host(1)}}, "task": {"type": "worker", "index": 3}}
    sources = ["env:TF_CONFIG", f"ps=command:echo {host(2)}", "--wait-for=ps=1", "--lead"]
    message = start(1, *sources, env={"TF_CONFIG": json.dumps(config)}).error()
    assert "cannot meet" in message and "--no-meet" in message


@pytest.mark.parametrize(
    ("text", "mode", "words"),
    [(None, 0, "No such file"), ("true", 0o644, "denied"), ("#!/bin/sh\r\n", 0o755, "/bin/sh\\")],
)
def test_a_command_that_cannot_run_is_found_before_the_meeting(start, tmp_path, text, mode, words):
    script = tmp_path / "train"
    if text:
        script.write_text(text)
        script.chmod(mode)
    message = start(1, PAIR, "--wait-for=2", command=[script]).error()
    assert f"cannot run {script}" in message and words in message
