"""Fixtures for the tests on loopback."""

import contextlib

import pytest
from support.control import Control
from support.job import LoopbackJob


@pytest.fixture
def job(roster, processes, tmp_path):
    """A job for `roster run`, with no host yet."""
    with contextlib.closing(LoopbackJob(roster, processes, tmp_path)) as made:
        yield made


@pytest.fixture
def control(roster, job):
    """Asks and tells that job."""
    return Control(roster, job)
