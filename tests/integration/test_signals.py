"""A signal ends the command, whatever it is doing, and leaves nothing behind."""

import array
import fcntl
import os
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from support.fleet import Fleet
from support.processes import wait_until

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def unread(pipe):
    count = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return count[0]


@pytest.fixture
def full_pipe():
    """The writing end of a pipe that has no room, and that nobody reads."""
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    yield writer
    os.close(reader)
    os.close(writer)


def catches(process, number):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (number - 1) & 1


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize(("subcommand", "status"), [("resolve", 1), ("watch", 0)])
def test_a_reader_that_has_stopped_reading(roster, subcommand, status, number):
    running = roster.start(subcommand, "static:a", "--tasks-per-host=20000", "--format=hosts")
    wait_until(lambda: unread(running.stdout) > 60_000, "the pipe to fill")
    running.send_signal(number)
    assert running.wait(timeout=30) == status


def test_errors_that_go_to_a_full_pipe_too(roster, full_pipe):
    args = ["resolve", "static:a", "--wait-for=2", "--verbose"]
    running = roster.start(*args, stdout=full_pipe, stderr=full_pipe)
    wait_until(lambda: catches(running, signal.SIGTERM), "the handler")
    running.terminate()
    assert running.wait(timeout=30) == 1


def test_a_slow_reader_gets_everything_from_a_pipe_that_does_not_block(roster):
    args = ["resolve", "static:a", "--tasks-per-host=20000", "--format=hosts"]
    running = roster.start(*args, preexec_fn=lambda: os.set_blocking(1, False))
    wait_until(lambda: unread(running.stdout) > 60_000, "the pipe to fill")
    assert len(running.communicate(timeout=30)[0].split()) == 20_000
    assert running.returncode == 0


@pytest.mark.parametrize(
    ("words", "number", "status"),
    [
        ("check", signal.SIGTERM, 1),
        ("resolve", signal.SIGINT, 1),
        ("exec --task=worker:0 -- echo started", signal.SIGHUP, 1),
        ("watch", signal.SIGTERM, 0),
    ],
)
def test_the_work_on_a_million_tasks_is_dropped(roster, words, number, status):
    subcommand, *rest = words.split()
    args = [subcommand, "file:-", "--tasks-per-host=1000", *rest]
    running = roster.start(*args, stdin=subprocess.PIPE)
    running.stdin.write("".join(f"10.0.{n // 250}.{n % 250 + 1}\n" for n in range(1000)))
    running.stdin.close()
    memory = Path(f"/proc/{running.pid}/statm")
    wait_until(lambda: catches(running, number), "the handler")
    before = int(memory.read_text().split()[1])
    wait_until(lambda: int(memory.read_text().split()[1]) > before + 2000, "the work to begin")
    running.send_signal(number)
    assert running.wait(timeout=30) == status
    assert running.stdout.read() == ""
    assert ("error: cancelled" in running.stderr.read()) == bool(status)


def test_world_size_ends_though_its_report_cannot_be_written(roster, emulator, tmp_path, full_pipe):
    fleet = Fleet(roster, emulator, tmp_path)
    running = roster.start(*fleet.arguments(), env=emulator.env(), stdout=full_pipe)
    wait_until(lambda: fleet.metadata() == fleet.expected(), "the writes")
    running.terminate()
    assert running.wait(timeout=30) == 1
    assert str(fleet.backups()[0]) in running.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_doctors_python_does_not_outlive_it(roster, tmp_path, number):
    python, noted = tmp_path / "python", tmp_path / "id"
    python.write_text(f"#!/bin/sh\nread -r _\nsleep 600 &\necho $! >{noted}\nwait\n")
    python.chmod(0o755)
    doctor = roster.start("doctor", "--python", python)
    child = wait_until(lambda: noted.exists() and noted.read_text().strip(), "Python")
    command = Path(f"/proc/{child}/cmdline")

    def runs():
        try:
            return command.read_bytes().startswith(b"sleep")
        except OSError:
            return False

    wait_until(runs, "its own child")
    doctor.send_signal(number)
    wait_until(lambda: not runs(), "the end of what Python started", timeout=30)
