"""`--meet` among others: strangers on the port, secrets, and the reasons given for an absence."""

import contextlib
import http.client
import socket
import socketserver
import struct
import threading

import pytest
from support.meeting import ranks, static, ulimit
from support.processes import wait_until

PAIR = static(1, 2)
SECRET = "0123456789abcdef-oak"
HTTP_ERROR = b"HTTP/1.1 400 Bad Request\r\n\r\n"


def greeting(version=3):
    return b"roster\r\n" + bytes([version, 0]) + bytes(16)


@pytest.fixture
def serve(venue):
    """Puts a server on a host's meeting port, which gives every caller the same answer."""

    def start(number, answer):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with contextlib.suppress(OSError):
                    self.request.sendall(answer)
                    while self.request.recv(4096):
                        pass

        server = socketserver.ThreadingTCPServer(venue.door(number), Handler)
        server.daemon_threads = True
        venue.enter_context(server)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        venue.callback(server.shutdown)

    return start


def read_to_end(connection):
    received = b""
    with contextlib.suppress(ConnectionError):
        while block := connection.recv(4096):
            received += block
    return received


def test_every_members_timeout_names_who_is_missing_and_why(venue, serve):
    listed = static(*range(1, 13))
    flags = [listed, "--wait-for=13"]
    # Linux drops the packets for a listener whose queue is full.
    venue.enter_context(socket.create_server(venue.door(5), backlog=0))
    venue.enter_context(socket.create_connection(venue.door(5)))
    serve(6, b"")
    serve(7, HTTP_ERROR)
    serve(8, greeting(version=200))
    others = [
        venue.join(9, *flags, "--run-id=another"),
        venue.join(10, *flags, env={"ROSTER_SECRET": SECRET}),
        venue.join(11, static(*range(12, 0, -1)), "--wait-for=13"),
        venue.join(12, listed, "--wait-for=12"),
    ]
    for each in others:
        each.says("waiting")
    members = [venue.join(number, *flags, "--timeout=5") for number in (1, 2, 3)]
    unlisted = venue.join(13, *flags, "--timeout=5")

    reasons = {
        4: "refusing connections",
        5: "silent",
        6: "silent, though the port is open",
        7: "another program has the port",
        8: "another version of roster",
        9: "another job",
        10: "another secret",
        11: "another list",
        12: "other settings (--wait-for)",
    }
    for each in members:
        first, *parts = each.error().strip().split("; ")
        assert first.startswith("timed out") and first.endswith("3 of 13 members have come")
        absent = {f"{why}: {venue.name(number - 1, number)}" for number, why in reasons.items()}
        assert set(parts) == absent | {"not listed: 1 more"}
    assert "this member is not listed" in unlisted.error()


def test_a_scanner_and_an_http_client_learn_nothing_and_do_no_harm(venue):
    first = venue.join(1, PAIR).says("1 of 2")
    for _ in range(200):
        with socket.create_connection(venue.door(1)) as scan:
            scan.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    with contextlib.closing(http.client.HTTPConnection(*venue.door(1), timeout=60)) as client:
        client.request("GET", "/metrics")
        with pytest.raises(ConnectionError):
            client.getresponse()
    assert ranks([first, venue.join(2, PAIR)]) == [0, 1]


@pytest.mark.parametrize(
    "frame", [b"\xff\xff\xff\xff", b"\0\0\0\3abc", b"\0\0\0\0"], ids=["huge", "garbled", "empty"]
)
def test_a_malformed_frame_ends_only_its_connection(venue, frame):
    first = venue.join(1, PAIR).says("1 of 2")
    with socket.create_connection(venue.door(1), timeout=60) as stranger:
        stranger.sendall(greeting() + frame)
        assert len(read_to_end(stranger)) == len(greeting())
    assert ranks([first, venue.join(2, PAIR)]) == [0, 1]


@pytest.mark.parametrize("files", [1024, 24])
def test_silent_connections_do_not_keep_the_leader_out(venue, files):
    crowded = venue.join(2, PAIR, prefix=ulimit(f"-n {files}")).says("1 of 2")
    idle = [venue.enter_context(socket.create_connection(venue.door(2), 60)) for _ in range(300)]
    for each in idle[::2]:
        with contextlib.suppress(ConnectionError):
            each.sendall(greeting())
    assert ranks([venue.join(1, PAIR, "--lead"), crowded]) == [0, 1]
    assert read_to_end(idle[1]) == b""


def test_a_flood_does_not_keep_the_leader_out(venue):
    flooded = venue.join(2, PAIR).says("1 of 2")
    flowing, over = threading.Semaphore(0), threading.Event()

    def flood(opening):
        while not over.is_set():
            with contextlib.suppress(OSError), socket.create_connection(venue.door(2), 1) as link:
                link.sendall(opening)
                while not over.is_set():
                    link.sendall(bytes(1 << 16))
                    flowing.release()

    for opening in (b"", greeting(), greeting() + b"\0\0\xff\xff"):
        thread = threading.Thread(target=flood, args=[opening])
        thread.start()
        venue.callback(thread.join)
    venue.callback(over.set)
    for _ in range(100):
        assert flowing.acquire(timeout=60)
    assert ranks([venue.join(1, PAIR, "--lead"), flooded]) == [0, 1]


@pytest.mark.parametrize("answer", [HTTP_ERROR, b""], ids=["talkative", "silent"])
def test_members_meet_beside_a_server_that_has_the_port(venue, serve, answer):
    serve(1, answer)
    assert ranks([venue.join(number, PAIR) for number in (1, 2)]) == [0, 1]


def test_two_jobs_on_the_same_hosts_keep_apart(venue):
    def by_flag(number):
        return venue.join(number, PAIR, "--run-id=oak")

    def by_variable(number):
        return venue.join(number, PAIR, env={"ROSTER_RUN_ID": "fir"})

    # Each has the first port on one host.
    oak, fir = by_flag(1), by_variable(2)
    oak.says(f"another job: {venue.name(1, 2)}")
    fir.says(f"another job: {venue.name(0, 1)}")
    assert ranks([oak, by_flag(2)]) == ranks([by_variable(1), fir]) == [0, 1]
    assert oak.seat().meeting != fir.seat().meeting


def test_an_earlier_run_holds_up_only_one_of_the_same_name(venue):
    earlier = [venue.join(number, PAIR) for number in (1, 2)]
    assert ranks(earlier) == [0, 1]
    assert ranks([venue.join(number, PAIR, "--run-id=next") for number in (1, 2)]) == [0, 1]

    again = [venue.join(number, PAIR) for number in (1, 2)]
    for each in again:
        assert not each.says("give each job its own --run-id").has_started()
    for each in earlier:
        each.finish()
    assert ranks(again) == [0, 1]


def test_a_job_takes_the_ports_that_another_has_left_and_so_is_still_found(venue):
    other = [venue.join(number, PAIR, "--run-id=other") for number in (1, 2)]
    assert ranks(other) == [0, 1]
    assert ranks([venue.join(number, PAIR) for number in (1, 2)]) == [0, 1]
    for number, each in enumerate(other, 1):
        each.finish()
        wait_until(lambda n=number: not venue.is_open(n, above=1), "a move to the lower port")
    for each in [venue.join(number, PAIR) for number in (1, 2)]:
        assert not each.says("running already").has_started()


def test_a_secret_is_the_same_by_file_and_variable_and_is_kept_from_the_command(venue, tmp_path):
    (tmp_path / "unix").write_text(SECRET + "\n")
    (tmp_path / "windows").write_text(SECRET + "\r\n", encoding="utf-8-sig")
    listed, show = static(1, 2, 3), {"command": ["env"]}
    overridden = {"ROSTER_SECRET": "not " + SECRET}
    members = [
        venue.join(1, listed, env={"ROSTER_SECRET": SECRET}, **show),
        venue.join(2, listed, "--secret-file", tmp_path / "unix", env=overridden, **show),
        venue.join(3, listed, "--secret-file", tmp_path / "windows", **show),
    ]
    for each in members:
        variables = each.finish()
        assert "WORLD_SIZE=3" in variables
        assert SECRET not in variables + each.log()


def test_a_member_with_another_secret_is_not_let_in(venue):
    first = venue.join(1, PAIR, env={"ROSTER_SECRET": SECRET})
    wrong = venue.join(2, PAIR, env={"ROSTER_SECRET": "guess"})
    first.says(f"another secret: {venue.name(1, 2)}")
    wrong.says(f"another secret: {venue.name(0, 1)}")
    assert "short enough to guess" in wrong.log()
    assert ranks([first, venue.join(2, PAIR, env={"ROSTER_SECRET": SECRET})]) == [0, 1]
    assert not wrong.has_started()


def test_a_secret_that_is_missing_is_never_taken_for_none(venue, tmp_path):
    (tmp_path / "blank").write_text(" \n")
    assert "is empty" in venue.join(1, static(1), "--secret-file", tmp_path / "blank").error()
    assert "No such file" in venue.join(1, static(1), "--secret-file", tmp_path / "none").error()
    assert "is empty" in venue.join(1, static(1), env={"ROSTER_SECRET": ""}).error()
