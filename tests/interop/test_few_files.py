"""The command with no descriptor to spare, which a build with sanitizers cannot bear."""

import resource

from support.ports import Ports


def test_with_no_socket_to_be_had_no_member_is_blamed(roster):
    def only_the_standard_streams_and_asios_three():
        resource.setrlimit(resource.RLIMIT_NOFILE, (6, 6))

    with Ports() as ports:
        members = f"static:127.0.0.1:{ports.open()},127.0.0.1:{ports.open()}"
        limit = only_the_standard_streams_and_asios_three
        said = roster("check", "--connect", members, preexec_fn=limit, status=1).stderr
    assert "cannot probe: Too many open files" in said
