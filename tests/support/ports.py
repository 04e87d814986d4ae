"""Ports that accept a connection, refuse it, or never answer."""

import contextlib
import resource
import socket


class Ports(contextlib.ExitStack):
    """Each method returns a port on `host` that behaves so until the `with` block ends."""

    def __init__(self, host="127.0.0.1"):
        super().__init__()
        self._host = host

    def _bind(self, backlog=None):
        server = self.enter_context(socket.socket())
        server.bind((self._host, 0))
        if backlog is not None:
            server.listen(backlog)
        return server.getsockname()[1]

    def open(self):
        """Takes connections, and says nothing on them."""
        return self._bind(4096)

    def closed(self):
        return self._bind()

    def silent(self):
        """Linux drops the packets for a listener whose queue is full, as a firewall would."""
        port = self._bind(0)
        self.enter_context(socket.create_connection(("127.0.0.1", port)))
        return port


def loopback(number):
    """One of many addresses of this machine. Only a port on 0.0.0.0 serves them all."""
    return f"127.1.{number // 250}.{number % 250 + 1}"


def usual_file_limit():
    """As `preexec_fn`, does what `ulimit -n 1024` does."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
