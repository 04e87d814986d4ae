"""A real dnsmasq."""

import ipaddress
import socket

import pytest
from support.processes import kill, wait_until


def start_dnsmasq(processes, address, log, options):
    """Starts a server on port 53 that knows only what `options` tell it."""
    # --no-daemon also keeps it from changing user, which a user namespace would refuse.
    alone = ["--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/"]
    listen = [f"--listen-address={address}", "--bind-interfaces"]
    process = processes.start(["dnsmasq", *alone, *listen, *options], log=log)
    wait_until(lambda: _accepts(address), "dnsmasq", timeout=10, log=log)
    return process


def _accepts(address):
    with socket.socket() as probe:
        return probe.connect_ex((address, 53)) == 0


class Dns:
    """The name server of /etc/resolv.conf."""

    def __init__(self, processes, log):
        self._processes = processes
        self._log = log
        self._server = None

    def serve(self, addresses=None, srv=None, forward=None):
        """Replaces all records.

        `addresses` maps a name to IPv4 and IPv6 addresses, for A and AAAA records. `srv` maps
        a name to tuples of (target, port), to which a priority and a weight may be added.
        `forward` maps a domain to the loopback port of the server that is asked about it.
        """
        options = [
            f"--host-record={name},{ipaddress.ip_address(address)}"
            for name, values in (addresses or {}).items()
            for address in values
        ] + [
            f"--srv-host={name},{','.join(map(str, record))}"
            for name, records in (srv or {}).items()
            for record in records
        ]
        options += [f"--server=/{name}/127.0.0.1#{port}" for name, port in (forward or {}).items()]
        self.stop()
        self._server = start_dnsmasq(self._processes, "127.0.0.1", self._log, options)

    def stop(self):
        if self._server:
            kill(self._server)


@pytest.fixture
def dns(processes, tmp_path):
    return Dns(processes, tmp_path / "dnsmasq.log")
