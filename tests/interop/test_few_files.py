"""The command with no descriptor to spare, which a build with sanitizers cannot bear."""

import resource

import pytest
from support.doctor import Report
from support.ports import Ports


def file_limit(count):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_with_no_socket_to_be_had_no_member_is_blamed(roster, host):
    with Ports() as ports:
        members = f"static:{host}:{ports.open()},{host}:{ports.open()}"
        # The standard streams take three, and so does Asio.
        done = roster("check", "--connect", members, preexec_fn=file_limit(6), status=1)
    assert "cannot probe: Too many open files" in done.stderr


def test_nor_is_python(roster):
    report = Report(roster, python="/bin/true", preexec_fn=file_limit(8))
    report.expect("cpu_hello_world", "failed", "Too many open files", fix="ulimit -n")
