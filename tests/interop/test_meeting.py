"""`--meet` between hosts: names that mislead, and real frameworks afterwards."""

import pytest
from components.frameworks import all_reduce, sums
from components.group import Group
from support.meeting import REPORT, ranks


@pytest.fixture
def join(venue, roster):
    """Runs `roster exec WORDS` on a host, where nothing else has the meeting's usual port."""

    def start(host, *words, prefix=()):
        line = [*prefix, roster.path, "exec", *words, "--verbose", "--", *REPORT]
        return venue.start(*host.command(*line))

    return start


def named(name):
    """The words that go before a command, to run it under another host name."""
    return ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', name]


def test_hosts_with_each_others_names_get_their_own_ranks(hosts, join):
    oak, fir, elm = (hosts.add(name) for name in ("oak", "fir", "elm"))
    wrong = {oak: "fir", fir: "oak", elm: "localhost"}
    members = [
        join(host, "static:oak,fir,elm", "--meet", prefix=named(wrong[host])) for host in wrong
    ]
    assert ranks(members) == [0, 1, 2]


def test_a_containers_first_process_can_wait_for_all_its_children(venue, roster):
    container = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    reap = ["perl", "-e", "fork or exit; 1 while wait != -1; print qq($$\\n)"]
    member = venue.join(1, "static:" + venue.door(1)[0], prefix=container, command=reap)
    assert member.finish() == "1\n"


def test_an_unlisted_host_with_a_members_name_does_not_take_its_place(hosts, join):
    oak, fir, elm = (hosts.add(name) for name in ("oak", "fir", "elm"))
    first = join(oak, "static:oak,fir", "--meet")
    clone = join(elm, "static:oak,fir", "--meet", "--lead", prefix=named("fir"))
    clone.says("this member is not listed")
    assert ranks([first, join(fir, "static:oak,fir", "--meet")]) == [0, 1]
    assert not clone.has_started()


def test_a_host_that_takes_its_own_name_for_loopback_can_lead(hosts, join, tmp_path):
    oak, fir = hosts.add("oak"), hosts.add("fir")
    (tmp_path / "hosts").write_text(f"{oak.address} oak\n127.0.1.1 fir\n")
    mount = 'mount --bind "$0" /etc/hosts && exec "$@"'
    as_on_debian = ["unshare", "--mount", "sh", "-c", mount, tmp_path / "hosts"]
    leader = join(fir, "static:oak,fir", "--meet", "--lead", prefix=as_on_debian).says("1 of 2")
    assert ranks([join(oak, "static:oak,fir", "--meet"), leader]) == [0, 1]


@pytest.mark.parametrize("framework", ["tensorflow", "pytorch", "jax"])
def test_all_reduce_after_a_meeting(framework, roster, emulator, hosts, processes, tmp_path):
    machines = [hosts.add("oak", "10.2.0.2"), hosts.add("fir", "10.2.0.1")]
    group = Group(roster, emulator, machines)
    group.begin(processes, tmp_path, target_size=2)
    command = all_reduce(framework)
    members = [group.boot(host, "--lead", command=command) for host in machines]
    output = "".join(each.finish(timeout=180) for each in members)
    assert sums(output) == ["rank 0 on fir: 3", "rank 1 on oak: 3"]
