"""Watches the servers, because TensorFlow may wait for ever on one that is gone."""

import socket
import threading
import time
from collections.abc import Callable


def unreachable(cluster: dict[str, list[str]]) -> list[str]:
    """Describes each server that does not accept a connection."""
    problems = []
    for job, addresses in cluster.items():
        for index, address in enumerate(addresses):
            host, _, port = address.rpartition(":")
            try:
                socket.create_connection((host.strip("[]"), int(port)), timeout=3).close()
            except (OSError, UnicodeError) as error:
                problems.append(f"{job} {index} at {address} does not answer ({error})")
    return problems


def wait_for(cluster: dict[str, list[str]], seconds: float) -> list[str]:
    """Waits until every server answers, and describes those that still do not after `seconds`."""
    deadline = time.monotonic() + seconds
    while (problems := unreachable(cluster)) and time.monotonic() < deadline:
        time.sleep(0.2)
    return problems


def watch(cluster: dict[str, list[str]], seconds: float, fail: Callable[[str], object]) -> None:
    """Calls `fail` from another thread once a server stops answering, or after `seconds`."""
    deadline = time.monotonic() + seconds

    def run() -> None:
        while not (problems := wait_for(cluster, 1)) and time.monotonic() < deadline:
            time.sleep(0.5)
        fail("; ".join(problems) or f"training did not end within {seconds:g} s")

    threading.Thread(target=run, daemon=True).start()
