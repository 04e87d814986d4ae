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
        self._has_rules = self._is_slow = False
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

    def drop(self, addresses, *, inward=True, outward=True):
        """Has this host's firewall discard TCP from and to these addresses."""
        self._filter(addresses, "drop", inward, outward)

    def reject(self, addresses):
        """Has this host's firewall answer TCP from and to these addresses with a reset."""
        self._filter(addresses, "reject with tcp reset", True, True)

    def _filter(self, addresses, verdict, inward, outward):
        listed = "{ " + ", ".join(addresses) + " }"
        rules = ["add table ip faults"]
        for hook, end, wanted in (("input", "saddr", inward), ("output", "daddr", outward)):
            rules.append(f"add chain ip faults {hook} {{ type filter hook {hook} priority 0; }}")
            # The firewall's own resets must get through.
            packets = "meta l4proto tcp" if verdict == "drop" else "tcp flags & rst == 0"
            if wanted:
                rules.append(f"add rule ip faults {hook} ip {end} {listed} {packets} {verdict}")
        self.nft(*rules)
        self._has_rules = True

    def nft(self, *commands):
        run(self.command("nft", "--file=-"), stdin="\n".join(commands) + "\n")

    def slow_down(self, rate):
        """Limits what this host sends to a rate such as 64kbit."""
        shape = ["tbf", "rate", rate, "burst", "1600", "latency", "2s"]
        run(self.command("tc", "qdisc", "replace", "dev", "eth0", "root", *shape))
        self._is_slow = True

    def add_interface(self):
        """Gives it a second address on the bridge, from which it makes all its calls."""
        serial = next(_serial)
        address = str(ipaddress.ip_address("10.1.0.0") + serial)
        ip(
            f"link add name veth{serial} type veth peer name eth1 netns {self._net}",
            f"link set veth{serial} master {BRIDGE} up",
        )
        ip(
            f"address add {address}/32 dev eth1",
            "link set eth1 up",
            f"route add 10.1.0.0/16 dev eth1 src {address}",
            prefix=self.command(),
        )
        return address

    def move_behind(self, router):
        """Leaves the bridge for a private network behind `router`, whose address then leads here.

        Every such host has the same private address, and its calls come from yet another one.
        """
        outward = router.add_interface()
        ip(
            f"link add name inside type veth peer name private netns {self._net}",
            "address add 192.168.0.1/24 dev inside",
            "link set inside up",
            prefix=router.command(),
        )
        run(router.command("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"))
        router.nft(
            "add table ip nat",
            "add chain ip nat inward { type nat hook prerouting priority dstnat; }",
            f"add rule ip nat inward ip daddr {router.address} dnat to 192.168.0.2",
            "add chain ip nat outward { type nat hook postrouting priority srcnat; }",
            f"add rule ip nat outward ip saddr 192.168.0.2 snat to {outward}",
        )
        ip(
            "address flush dev eth0",
            "address add 192.168.0.2/24 dev private",
            "link set private up",
            "route add default via 192.168.0.1",
            prefix=self.command(),
        )

    def calls(self, end="dport"):
        """How many connections it has made to the meeting's port, or with "sport" has taken."""
        listing = ["ss", "--no-header", "--numeric", "--tcp", "state", "established", end, ":27100"]
        return len(run(self.command(*listing)).stdout.splitlines())

    def heal(self):
        """Undoes `cut`, `lose`, `drop`, `reject` and `slow_down`."""
        if self._has_rules:
            self.nft("delete table ip faults")
        if self._is_slow:
            run(self.command("tc", "qdisc", "delete", "dev", "eth0", "root"))
        if self._is_cut:
            ip(f"link set {self._link} master {BRIDGE}")
        if GATEWAY in self._lost:
            ip(f"neighbour delete {self.address} dev {BRIDGE}")
        if self._lost:
            ip(*(f"neighbour delete {each} dev eth0" for each in self._lost), prefix=self.command())
        self._is_cut = self._has_rules = self._is_slow = False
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
    """Drops packets as silently as a firewall."""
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


def leader_of(hosts):
    """The host that has called the others."""
    return max(hosts, key=Host.calls)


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
