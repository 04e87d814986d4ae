"""VMs come and go while a managed group starts: `exec` splits it only with `--no-meet`.

ROSTER_TRIALS sets the number of trials of each kind. With `pytest -s` their outcomes are counted.
"""

import collections
import contextlib
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from components.group import Group
from support.emulator import Emulator
from support.meeting import TURNED_AWAY
from support.processes import Processes

TRIALS = int(os.environ.get("ROSTER_TRIALS", "4"))
AT_ONCE = 4
MEET = ["--heartbeat-timeout=3"]
SPLIT = "split"


def replacement(group, flags, moment, chance):
    """One of 8 VMs is replaced within 1.5 s of the last one's boot."""
    *early, last, spare = chance.sample(group.machines, 9)
    for each in [group.boot(host, *flags) for host in early]:
        each.says("7 of 8")
    group.boot(last, *flags)
    time.sleep(1.5 * moment)
    group.delete(chance.choice([*early, last]), silently=chance.random() < 0.5)
    return group.boot(spare, *flags)


def latecomer(group, flags, moment, chance):
    """Six to eight VMs are enough, and another boots about when they have settled."""
    flags = [*flags, "--wait-for=6:10", "--settle=1.5"]
    *early, late = chance.sample(group.machines, chance.randint(7, 9))
    first, *_ = [group.boot(host, *flags) for host in early]
    first.until(lambda: f"{len(early)} of " in first.log() or first.has_started(), "a count")
    time.sleep(2.5 * moment)
    return group.boot(late, *flags)


def judge(members, newcomer):
    """Waits until each member has started, has been killed or is turned away. Names the outcome."""
    for each in members:
        if each.process.returncode is None:
            each.until(lambda m=each: m.has_started() or TURNED_AWAY in m.log(), "an outcome")
    seats = [each.seat() for each in members if each.has_started()]
    assert seats, "nobody has started"
    lists = {(each.size, each.fingerprint, each.meeting) for each in seats}
    if len(lists) > 1 or len({each.rank for each in seats}) < len(seats):
        return SPLIT
    # Only one that was killed can have accepted the list and not started.
    killed = sum(each.process.returncode is not None for each in members)
    assert seats[0].size >= 6 and len(seats) >= seats[0].size - killed, seats
    return "newcomer taken in" if newcomer.has_started() else "newcomer turned away"


@pytest.fixture
def outcomes(roster, build_dir, hosts, tmp_path):
    """Runs the trials of a kind, several at once in groups of their own, and counts outcomes."""

    def run_lane(lane, group, trial, flags):
        for number in range(lane, TRIALS, AT_ONCE):
            folder, chance = tmp_path / f"trial-{number}", random.Random(number)
            folder.mkdir()
            with Processes() as processes:
                group.begin(processes, folder, **{"target_size": 8} if trial is replacement else {})
                # The trials share the window out between them, so that even a few cover it.
                newcomer = trial(group, flags, (number + chance.random()) / TRIALS, chance)
                yield judge(group.members.values(), newcomer)

    def count(trial, flags):
        with contextlib.ExitStack() as stack:
            lanes = []
            for lane in range(AT_ONCE):
                emulator = Emulator(build_dir / "tests/emulator/roster-emulator")
                machines = [hosts.add(f"g{lane}-{n}") for n in range(9)]
                group = Group(roster, stack.enter_context(emulator), machines)
                lanes.append(run_lane(lane, group, trial, flags))
            with ThreadPoolExecutor(AT_ONCE) as pool:
                counted = sum(pool.map(collections.Counter, lanes), collections.Counter())
        print(f"\n{trial.__name__} {' '.join(flags)}: {dict(counted)}")
        return counted

    return count


@pytest.mark.parametrize("trial", [replacement, latecomer])
def test_a_meeting_never_splits(outcomes, trial):
    counted = outcomes(trial, MEET)
    assert SPLIT not in counted and counted.total() == TRIALS


@pytest.mark.parametrize("trial", [replacement, latecomer])
def test_without_a_meeting_it_does(outcomes, trial):
    assert SPLIT in outcomes(trial, ["--no-meet"])
