"""Tests with real components. They change addresses and /etc/hosts, so they run isolated."""

import os
from pathlib import Path

import pytest
from components.dns import dns
from components.etcd import etcd, secure_etcd
from components.grid_engine import grid_engine
from components.kubernetes import kubernetes, namespace
from components.network import bridge, hosts
from components.node import node
from components.slurm import slurm
from support.job import NetworkJob

__all__ = [
    "bridge",
    "dns",
    "etcd",
    "grid_engine",
    "hosts",
    "kubernetes",
    "namespace",
    "node",
    "secure_etcd",
    "slurm",
]

MARK = Path("/run/isolate/network")
if not MARK.exists() or MARK.read_text().strip() != os.readlink("/proc/self/ns/net"):
    raise pytest.UsageError("run these tests with `tests/run interop`, or under support/isolate")


@pytest.fixture
def job(roster, processes, tmp_path):
    """A job for `roster run`, with no host yet."""
    return NetworkJob(roster, processes, tmp_path)
