"""Fixtures for every test of the command."""

import os
import signal
from pathlib import Path

import pytest
from support.command import Roster
from support.meeting import Venue
from support.processes import Processes


def pytest_configure():
    # nohup and a shell's & ignore these. Children would inherit that, but they inherit no handler.
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def build_dir():
    """The build tree: $ROSTER_BUILD, or build/ at the top of the repository."""
    return Path(os.environ.get("ROSTER_BUILD") or Path(__file__).parents[1] / "build").resolve()


@pytest.fixture
def processes():
    """Starts background processes that are ended with the test."""
    with Processes() as started:
        yield started


@pytest.fixture
def roster(build_dir, processes, tmp_path_factory):
    """The command under test."""
    return Roster(build_dir / "examples/cli/roster", tmp_path_factory.mktemp("home"), processes)


@pytest.fixture
def venue(roster, processes, tmp_path):
    """Starts the members of a meeting."""
    with Venue(roster, processes, tmp_path) as made:
        yield made


@pytest.fixture
def emulator(build_dir):
    """A fresh emulator of Google's services."""
    from support.emulator import Emulator

    with Emulator(build_dir / "tests/emulator/roster-emulator") as running:
        yield running


@pytest.fixture
def aws():
    """A fresh emulator of AWS's services."""
    from aws_emulator import AwsEmulator

    with AwsEmulator() as running:
        yield running
