"""`roster world-size` killed between its last write and its end."""

import pytest
from support.fleet import Fleet
from support.processes import wait_until


@pytest.fixture
def fleet(roster, emulator, tmp_path):
    """A fleet that such a run has left, and a template that has changed since."""
    made = Fleet(roster, emulator, tmp_path)
    emulator.fault(path="fl-client-2/setMetadata", action="stall", serve=True)
    running = roster.start(*made.arguments(), env=emulator.env())
    wait_until(lambda: made.metadata() == made.expected(), "the writes")
    running.kill()
    assert running.wait() < 0
    made.template.write_text("#!/bin/sh\nother {rank_arg}\n")
    return made


def test_the_next_backup_leads_back_to_the_original(fleet):
    done = fleet.run()
    assert "did not finish" in done.stderr
    fleet.restore(done.report["backup"])
    assert fleet.metadata() == fleet.original


def test_after_anothers_edit_it_says_which_to_restore_next(fleet, emulator):
    (first,) = fleet.backups()
    emulator.apply(vms=[{"name": "fl-client-1", "metadata": {"startup-script": "theirs"}}])
    edited = fleet.metadata()
    done = fleet.run()
    assert f"restore {first} next, with --force" in done.stderr
    fleet.restore(done.report["backup"])
    assert fleet.metadata() == edited
    fleet.restore(first, "--force")
    assert fleet.metadata() == fleet.original
