"""Every round of `roster run` reads the same input, or the job fails."""

import os
import socket
import subprocess
import sys

import pytest
from support.processes import run

NUMBERS = "".join(f"{n + 1}\n" for n in range(100_000))
FAIL_ONCE = "[ $ROSTER_ROUND -gt 1 ]"


def in_bash(roster, folder, line, **options):
    """`restarting SCRIPT` runs a job whose first round fails."""
    line_of_job = f'{roster.path} run --max-restarts=1 -- sh -c "$1; "\'{FAIL_ONCE}\' "$2"'
    define = f"restarting() {{ {line_of_job}; }}"
    (folder / "shards").write_text("head\na\nb\n")
    return run(["bash", "-c", f"{define}; {line}"], env=roster.env(), cwd=folder, **options)


@pytest.mark.parametrize(
    "line",
    [
        "{ read -r; restarting cat; } <shards",
        "{ read -ru 5; restarting 'cat <&5'; } 5<shards",
        "{ read -ru 5; restarting 'cat <&5'; } 5<>shards",
    ],
)
def test_every_round_reads_a_file_from_the_same_place(roster, tmp_path, line):
    assert in_bash(roster, tmp_path, line).stdout == "a\nb\n" * 2


def test_a_file_that_workers_write_to_is_not_rewound(roster, tmp_path):
    in_bash(roster, tmp_path, "restarting 'echo $ROSTER_ROUND >&5' 5<>rounds")
    assert (tmp_path / "rounds").read_text() == "1\n2\n"


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("restarting 'cat <&3' 3< <(seq 2)", "1\n2\n"),
        ("restarting 'head -n 1 <&3' 3< <(yes)", "y\n"),
        ("F=<(seq 2) restarting 'cat $F'", "1\n2\n"),
        ("restarting 'cat '<(seq 2)", "1\n2\n"),
        ("cat shards | restarting cat", "head\na\nb\n"),
        ("yes | restarting 'head -n 1'", "y\n"),
        ("restarting 'cat $0' <(cat shards)", "head\na\nb\n"),
    ],
)
def test_a_restart_after_a_pipe_was_read_is_an_error(roster, tmp_path, line, read):
    done = in_bash(roster, tmp_path, line, status=1)
    assert done.stdout == read
    assert "round 1 has ended: rank 0" in done.stderr
    assert "is a pipe" in done.stderr and "as a file" in done.stderr


def test_a_pipe_that_was_filled_and_emptied_within_the_round_has_been_read(job):
    job.source = ""
    job.script(f"echo >$JOB/reading; head -n 1; {FAIL_ONCE}")
    agent = job.launch("oak", "--max-restarts=1", stdin=subprocess.PIPE, log=job.folder / "oak.log")
    job.until(lambda: job.rows("reading"), "the worker")
    os.write(agent.stdin.fileno(), b"a\n")
    assert job.status("oak") == 1
    assert "standard input is a pipe" in job.said("oak")


@pytest.mark.parametrize("restarts", [1, 3])
def test_every_host_learns_that_a_pipe_is_spent(job, restarts):
    job.flags = [f"--max-restarts={restarts}"]
    job.script("if read -r _; then exit 7; fi; exec sleep 600")
    job.list("oak", "fir")
    job.start("oak", stdin=subprocess.DEVNULL, log=job.folder / "oak.log")
    fed = job.start("fir", stdin=subprocess.PIPE, log=job.folder / "fir.log")
    os.write(fed.stdin.fileno(), b"a\n")
    assert job.statuses() == {1}
    for host in ("oak", "fir"):
        *_, verdict, _ = job.said(host).splitlines()
        assert f"{job.address('fir')} could not restart: standard input is a pipe" in verdict
        assert "round 3" not in job.said(host)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_SEQPACKET])
def test_a_socket_is_passed_on_as_it_is_and_serves_one_round(job, kind):
    ours, theirs = socket.socketpair(type=kind)
    answer = "import socket; s = socket.socket(fileno=0); s.send(b'%d' % len(s.recv(20000))); 1 / 0"
    job.source = ""
    job.command = [sys.executable, "-c", answer]
    with ours, theirs:
        ours.sendall(b"x" * 10_000)
        job.launch("oak", "--max-restarts=1", stdin=theirs, log=job.folder / "oak.log")
        assert job.status("oak") == 1
        assert ours.recv(100, socket.MSG_DONTWAIT) == b"10000"
    assert "is a pipe" in job.said("oak")


def test_channels_and_idle_pipes_do_not_prevent_a_restart(roster):
    tokens, idle = os.pipe(), os.pipe()
    launcher, channel = socket.socketpair()
    os.write(tokens[1], b"+\n+\n")
    launcher.sendall(b"a\nb\n")
    script = f"read -ru {tokens[0]} && read -ru {channel.fileno()} && {FAIL_ONCE}"
    with launcher, channel:
        inherited = [*tokens, idle[0], channel.fileno()]
        roster("run", "--max-restarts=1", "--", "bash", "-c", script, pass_fds=inherited)
    for number in (*tokens, *idle):
        os.close(number)


@pytest.mark.parametrize(
    ("line", "read"),
    [
        (": | restarting cat", ""),
        ("{ restarting true; cat <&3; } 3< <(seq 2)", "1\n2\n"),
        ("cat shards | { restarting true; cat; }", "head\na\nb\n"),
        (f"cat shards | {{ restarting '{FAIL_ONCE} && read -r _'; cat; }}", "a\nb\n"),
    ],
)
def test_what_no_worker_has_read_stays_in_the_pipe(roster, tmp_path, line, read):
    assert in_bash(roster, tmp_path, line).stdout == read


def test_a_long_input_arrives_whole(roster):
    assert roster("run", "--", "cat", stdin=NUMBERS).stdout == NUMBERS
