"""Whom a member without a secret follows, and where it listens."""

import socket

import pytest
from support.job import hosts_of
from support.processes import run


def metered(folder, name, *listed, delay=0):
    """A source that members read only when they must."""
    (folder / name).write_text("".join(f"{each.address}\n" for each in listed))
    script = folder / f"{name}.sh"
    script.write_text(f"#!/bin/sh\nsleep {delay}; cat {folder / name}\n")
    script.chmod(0o755)
    return f"command:{script}"


def test_a_machine_that_the_source_does_not_list_cannot_enlist_a_member(job, hosts):
    oak, fir, stranger = map(hosts.add, ("oak", "fir", "stranger"))
    job.flags = ["--wait-for=2", "--verbose"]
    job.source = metered(job.folder, "theirs", stranger, oak)
    job.start(stranger, "--lead")
    job.until_said("stranger", "1 of 2")

    # The stranger's call comes before this source has answered.
    job.source = metered(job.folder, "ours", oak, fir, delay=2)
    job.start(oak)
    job.until(lambda: job.workers() or fir.address in job.said("oak"), "oak to miss fir")
    assert job.workers() == [], job.story()
    job.start(fir)
    assert hosts_of(job.next_round(2)) == ["oak", "fir"]


def behind_nat(hosts, name):
    """A host, and the one whose address is listed for it."""
    inside, router = hosts.add(name), hosts.add(f"{name}-router")
    inside.move_behind(router)
    return inside, router


def with_two_interfaces(hosts, name):
    host = hosts.add(name)
    host.add_interface()
    return host, host


@pytest.mark.parametrize("make", [behind_nat, with_two_interfaces])
def test_members_meet_though_they_call_from_addresses_that_are_not_listed(job, hosts, make):
    members, listed = zip(*(make(hosts, name) for name in ("oak", "fir", "elm")), strict=True)
    job.source = metered(job.folder, "list", *listed)
    job.flags = ["--wait-for=3", "--heartbeat-timeout=3", "--verbose"]
    job.start(members[0], "--lead")
    for host in members[1:]:
        job.start(host)
    assert hosts_of(job.next_round(3)) == ["oak", "fir", "elm"]

    job.kill("oak")
    job.start(members[0])
    workers = job.next_round(3)
    assert hosts_of(workers) == ["oak", "fir", "elm"]
    job.finish(workers)


@pytest.mark.parametrize("how", [["run"], ["exec", "--meet"]], ids=["run", "exec"])
@pytest.mark.parametrize(
    "source", [["static:localhost"], ["command:echo 127.0.0.1", "--wait-for=1"]]
)
def test_a_list_of_loopback_listens_only_there(roster, hosts, venue, how, source):
    oak = hosts.add("oak")
    line = [roster.path, *how, *source, "--lead", "--", "sh", "-c", "echo started; exec cat"]
    member = venue.start(*oak.command(*line))
    member.until(member.has_started, "the command's start")
    listening = run(oak.command("ss", "--no-header", "--numeric", "--tcp", "--listening")).stdout
    assert "127.0.0.1:27100" in listening or "127.0.0.1]:27100" in listening, listening
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((oak.address, 27100)).close()
    member.finish()
