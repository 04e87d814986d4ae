"""Tests with real components. They change addresses and /etc/hosts, so they run isolated."""

import os
from pathlib import Path

import pytest

MARK = Path("/run/isolate/network")
if not MARK.exists() or MARK.read_text().strip() != os.readlink("/proc/self/ns/net"):
    raise pytest.UsageError("run these tests with `tests/run interop`, or under support/isolate")
