"""`--meet` and the machine: several members on a host, IPv6, open files, and the port holder."""

import os
import select
import socket
import subprocess
import sys
import uuid

import pytest
from support.meeting import REPORT, TURNED_AWAY, host, ranks, static, ulimit
from support.processes import kill, wait_until

TWO_BY_TWO = "static:" + ",".join(f"{host(n)}:{port}" for n in (1, 2) for port in (70, 71))


def join_in_reverse(venue, claim):
    """Two members on each of two hosts, of which the later rank has the lower port."""
    members = []
    for rank in (3, 2, 1, 0):
        words, env = claim(rank)
        members.insert(0, venue.join(1 + rank // 2, *words, env=env))
        if rank % 2:
            venue.await_door(1 + rank // 2)
    return members


def under_mpirun(rank):
    numbers = {"RANK": rank, "SIZE": 4, "LOCAL_RANK": rank % 2, "LOCAL_SIZE": 2}
    return {f"OMPI_COMM_WORLD_{name}": value for name, value in numbers.items()}


CLAIMS = {
    "task": lambda rank: ([TWO_BY_TWO, f"--task=worker:{rank}"], {}),
    "launcher": lambda rank: ([TWO_BY_TWO], {"RANK": rank, "WORLD_SIZE": 4}),
    "launcher-with-hosts": lambda rank: ([static(1, 2)], under_mpirun(rank)),
    "local-rank": lambda rank: ([TWO_BY_TWO], {"LOCAL_RANK": rank % 2}),
    "tasks-per-host": lambda rank: (
        [static(1, 2), "--tasks-per-host=2", "--wait-for=2"],
        {"LOCAL_RANK": rank % 2},
    ),
}


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_members_of_one_host_get_the_tasks_that_they_claim(venue, claim):
    assert ranks(join_in_reverse(venue, claim)) == [0, 1, 2, 3]


def test_members_that_claim_nothing_share_their_hosts_tasks(venue):
    members = [venue.join(n, static(1, 2), "--tasks-per-host=8") for n in (1, 2) for _ in range(8)]
    assert [rank // 8 for rank in ranks(members)] == [0] * 8 + [1] * 8


def test_two_processes_never_get_one_task(venue):
    flags = [static(1), "--tasks-per-host=2"]
    twins = [venue.join(1, *flags, "--task=worker:0") for _ in range(2)]
    for each in twins:
        each.says("a second process for a task that has already joined: worker:1")
    kill(twins[0].process)
    assert ranks([twins[1], venue.join(1, *flags, "--task=worker:1")]) == [0, 1]


def test_an_exact_number_takes_whole_hosts(venue):
    flags = [static(1, 2, 3), "--tasks-per-host=2", "--wait-for=2"]
    half = venue.join(1, *flags, "--lead")
    whole = [venue.join(2, *flags) for _ in range(2)]
    also_whole = [venue.join(3, *flags)]
    half.says("2 of 4 members")
    also_whole.append(venue.join(3, *flags))
    assert [rank // 2 for rank in ranks(whole + also_whole)] == [0, 0, 1, 1]
    assert TURNED_AWAY in half.error()


def test_a_task_of_another_host_is_not_taken(venue):
    first = venue.join(1, static(1, 2))
    mistaken = venue.join(2, static(1, 2), "--task=worker:0")
    first.says(f"a task that is listed at another address: {venue.name(1, 2)}")
    assert not mistaken.says("the task comes from --task").has_started()


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("listen", [[], ["--meet-address=::1"]], ids=["any", "one"])
def test_ipv6_works_or_fails_at_once(venue, roster, listen):
    flags = ["static:[::1]:70,[::1]:71", "--meet", f"--meet-port={venue.port}", *listen]
    if not has_ipv6():
        failed = roster("resolve", *flags, "--meet-address=::1", status=1)
        assert "cannot listen on" in failed.stderr
        return
    members = [venue.start(roster.path, "exec", *flags, "--", *REPORT) for _ in range(2)]
    assert sorted(ranks(members)) == [0, 1]


def test_a_member_that_listens_everywhere_takes_one_place(venue, roster):
    flags = [static(1, 2, 3), "--meet", f"--meet-port={venue.port}"]
    members = [venue.start(roster.path, "exec", *flags, "--", *REPORT) for _ in range(3)]
    assert sorted(ranks(members)) == [0, 1, 2]


def test_a_soft_limit_on_files_is_raised_for_the_meeting_alone(venue):
    listed, show = static(*range(1, 25)), ["sh", "-c", "ulimit -Sn"]
    members = [venue.join(n, listed, command=show, prefix=ulimit("-Sn 16")) for n in range(1, 25)]
    assert {each.finish() for each in members} == {"16\n"}
    assert [each.log() for each in members if "latecomers will not be told" in each.log()] == []


def test_a_hard_limit_on_files_fails_at_once(venue):
    message = venue.join(1, static(*range(1, 101)), prefix=ulimit("-n 64")).error()
    assert "100 members needs 112 open files, but the limit is 64" in message
    assert "ulimit -n" in message


def test_the_port_holder_ends_with_the_command(venue):
    for end in (lambda member: member.finish(), lambda member: kill(member.process)):
        member = venue.join(1, static(1))
        assert ranks([member]) == [0] and venue.is_open(1)
        end(member)
        wait_until(lambda: not venue.is_open(1), "the port to close")


def test_the_port_holder_stays_for_a_job_in_the_background(venue):
    in_background = ["sh", "-c", 'exec 3<&0; "$@" <&3 &', "-", *REPORT]
    member = venue.join(1, static(1), "--run-id=one", command=in_background)
    assert member.process.wait(60) == 0
    waiting = venue.join(1, static(1), "--run-id=one").says(TURNED_AWAY)
    member.finish()
    assert ranks([waiting]) == [0]


def test_the_port_holder_stays_for_a_command_that_closes_its_files(venue):
    as_ssh_does = "import os, sys; os.closerange(3, 4096); os.execvp(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", as_ssh_does, *REPORT]
    assert ranks([venue.join(1, static(1), command=command)])
    assert not venue.join(1, static(1), command=command).says(TURNED_AWAY).has_started()


def test_the_port_holder_holds_no_pipe_open(venue):
    reader, writer = os.pipe()
    closes_all = ["bash", "-c", f"exec >&- 2>&- {writer}>&-; read"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pass_fds": [writer]}
    process = venue.join(1, static(1), command=closes_all, **pipes).process
    os.close(writer)
    with open(reader, "rb") as other:
        for pipe in (process.stdout, process.stderr, other):
            while select.select([pipe], [], [], 30)[0] or pytest.fail("a pipe stays open"):
                if not os.read(pipe.fileno(), 4096):
                    break
    assert process.poll() is None and venue.is_open(1)


def test_the_command_has_no_child_and_no_socket_that_it_did_not_make(venue):
    look = "import os; os.system('ls -l /proc/$PPID/fd/'); os.wait()"
    member = venue.join(1, static(1), command=[sys.executable, "-c", look])
    files = member.finish(status=1)
    assert "pipe:" in files and "socket:" not in files
    assert "ChildProcessError" in member.log()


def test_one_meeting_after_another(venue, roster):
    def loop(number):
        once = [roster.path, "exec", static(1, 2), *venue.flags(host(number))]
        script = 'for _ in 1 2 3 4 5; do "$@" -- printenv ROSTER_MEETING || exit; done'
        return venue.start("sh", "-c", script, "-", *once)

    first, second = (each.finish().split() for each in [loop(1), loop(2)])
    assert first == second and len(set(first)) == 5


def test_a_command_can_hold_a_meeting_of_its_own(venue, roster):
    def nested(number):
        inner = [roster.path, "exec", static(1, 2), *venue.flags(host(number)), "--", *REPORT]
        return venue.join(number, static(1, 2), env={"ROSTER_RUN_ID": "one"}, command=inner)

    assert ranks([nested(1), nested(2)]) == [0, 1]


@pytest.mark.example
class TestShareIdExample:
    @pytest.fixture
    def start(self, venue, build_dir, tmp_path):
        (tmp_path / "hosts").write_text("localhost\n" * 6)
        # The example has no flag for the port, so only the run id keeps it apart from others.
        run = {"ROSTER_RUN_ID": uuid.uuid4()}
        line = [build_dir / "examples/roster-example-share_id", tmp_path / "hosts"]
        return lambda **env: venue.start(*line, env=run | env)

    def test_all_get_the_id_of_rank_0(self, start):
        lines = sorted(each.finish() for each in [start() for _ in range(6)])
        shared = lines[0].split()[-1]
        assert shared.isdigit()
        assert lines == [f"rank {rank} of 6 has the id {shared}\n" for rank in range(6)]

    def test_a_secret_that_it_cannot_use_is_not_ignored(self, start):
        assert "nothing to sign with" in start(ROSTER_SECRET="oak").error()
