"""Hosts for multi-host launches: each has its own name, network namespace and address."""

import contextlib
import ctypes
import ipaddress
import itertools
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.processes import run

BRIDGE = "bridge0"
SUBNET = ipaddress.ip_network("10.0.0.0/8")
GATEWAY = "10.255.255.254"  # the address at which hosts reach the tests' own namespace
NOWHERE = "02:00:00:00:00:02"  # a hardware address that nothing has
FOLDER = Path("/run/hosts")
HOSTS_FILE = Path("/etc/hosts")

RSH = f"""#!/bin/sh
host=$1
shift
exec nsenter --net={FOLDER}/"$host"/net --uts={FOLDER}/"$host"/uts sh -c "$*"
"""

_serial = itertools.count(1)


def ip(*commands, prefix=()):
    """Runs several `ip` commands in one process."""
    run([*prefix, "ip", "-batch", "-"], stdin="\n".join(commands) + "\n")


class Host:
    """A machine on the bridge. It shares the tests' files, and has a loopback of its own."""

    def __init__(self, name, address=None, *, listed=True):
        serial = next(_serial)
        self.name = name
        self.address = address or str(ipaddress.ip_address("10.1.0.0") + serial)
        assert ipaddress.ip_address(self.address) in SUBNET, f"{address} is outside {SUBNET}"
        self._link = f"veth{serial}"
        self._folder = FOLDER / (name if listed else self._link)
        self._entry = f"{self.address} {name}\n" if listed else ""
        self._listeners = []
        self._is_cut = False
        self._lost = set()
        self._folder.mkdir()
        self._net, self._uts = self._folder / "net", self._folder / "uts"
        self._net.touch()
        self._uts.touch()
        run(["unshare", f"--net={self._net}", f"--uts={self._uts}", "hostname", name])
        ip(
            f"link add name {self._link} type veth peer name eth0 netns {self._net}",
            f"link set {self._link} master {BRIDGE} up",
            f"neighbour flush to {self.address}",  # an earlier host may have had the address
        )
        ip(
            "link set lo up",
            f"address add {self.address}/{SUBNET.prefixlen} dev eth0",
            "link set eth0 up",
            prefix=self.command(),
        )
        with HOSTS_FILE.open("a") as hosts:
            hosts.write(self._entry)

    def command(self, *words):
        """The command line that runs `words` on this host."""
        return ["nsenter", f"--net={self._net}", f"--uts={self._uts}", *map(str, words)]

    def forward(self, port):
        """Makes the tests' 127.0.0.1:port, such as an emulator's, answer on this host's too."""
        with ThreadPoolExecutor(1) as thread:  # setns moves only the thread that calls it
            listener = thread.submit(self._listen, port).result()
        self._listeners.append(listener)
        threading.Thread(target=_relay, args=(listener, port), daemon=True).start()

    def _listen(self, port):
        with self._net.open() as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
                raise OSError(ctypes.get_errno(), "setns")
        return socket.create_server(("127.0.0.1", port))

    def cut(self):
        """Unplugs the far end of the link. The host sees no change, and nobody is told."""
        ip(f"link set {self._link} nomaster")
        self._is_cut = True

    def lose(self, addresses):
        """Makes all that this host sends to these addresses vanish, and the GATEWAY's replies."""
        ip(*(_misdirect(each, "eth0") for each in addresses), prefix=self.command())
        if GATEWAY in addresses:
            ip(_misdirect(self.address, BRIDGE))
        self._lost.update(addresses)

    def heal(self):
        """Undoes `cut` and `lose`."""
        if self._is_cut:
            ip(f"link set {self._link} master {BRIDGE}")
        if GATEWAY in self._lost:
            ip(f"neighbour delete {self.address} dev {BRIDGE}")
        if self._lost:
            ip(*(f"neighbour delete {each} dev eth0" for each in self._lost), prefix=self.command())
        self._is_cut = False
        self._lost.clear()

    def remove(self):
        self.heal()
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        ip(f"link delete {self._link}")
        run(["umount", "--lazy", self._net, self._uts])
        shutil.rmtree(self._folder)
        if self._entry:
            HOSTS_FILE.write_text(HOSTS_FILE.read_text().replace("\n" + self._entry, "\n"))


def _misdirect(address, device):
    """Drops packets as silently as a firewall, which not every kernel has."""
    return f"neighbour replace {address} lladdr {NOWHERE} dev {device} nud permanent"


def _relay(listener, port):
    with contextlib.suppress(OSError):
        while True:
            client, _ = listener.accept()
            threading.Thread(target=_connect, args=(client, port), daemon=True).start()


def _connect(client, port):
    with contextlib.suppress(OSError), client, socket.socket() as server:
        server.connect(("127.0.0.1", port))
        replies = threading.Thread(target=_copy, args=(server, client), daemon=True)
        replies.start()
        _copy(client, server)
        replies.join()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class Hosts:
    """Makes hosts, listed in /etc/hosts, and removes them on leaving the `with` block."""

    rsh = FOLDER / "rsh"  # `rsh HOST COMMAND...` stands in for ssh, as mpirun's plm_rsh_agent

    def __init__(self):
        self._made = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in self._made:
            host.remove()

    def add(self, name, address=None):
        self._made.append(Host(name, address))
        return self._made[-1]

    def remove(self, host):
        """Frees a host's name and address for a replacement."""
        self._made.remove(host)
        host.remove()

    def split(self, one, other, *, without_gateway=()):
        """Parts two lists of hosts, without a word. Those `without_gateway` lose the GATEWAY too.

        A host in neither list still reaches both, and a forwarded port still answers.
        """
        for near, far in ((one, other), (other, one)):
            for host in near:
                host.lose([each.address for each in far])
        for host in without_gateway:
            host.lose([GATEWAY])

    def heal(self):
        """Undoes every split and cut."""
        for host in self._made:
            host.heal()


def make_bridge():
    """Joins the hosts to each other and to the tests."""
    FOLDER.mkdir()
    Hosts.rsh.write_text(RSH)
    Hosts.rsh.chmod(0o755)
    ip(
        # Without a fixed hardware address, a bridge's changes as hosts come and go.
        f"link add name {BRIDGE} address 02:00:00:00:00:01 type bridge",
        f"address add {GATEWAY}/{SUBNET.prefixlen} dev {BRIDGE}",
        f"link set {BRIDGE} up",
    )


@pytest.fixture(scope="session")
def bridge():
    make_bridge()


@pytest.fixture
def hosts(bridge):
    with Hosts() as made:
        yield made
