"""`roster world-size` beside rivals and faults, and undoing it."""

import json
import signal

import pytest
from support.fleet import Fleet
from support.processes import wait_until

WRITE = "fl-client-2/setMetadata"
ONE_FAILED = ["updated", "updated", "failed", "updated"]


@pytest.fixture
def fleet(roster, emulator, tmp_path):
    return Fleet(roster, emulator, tmp_path)


def client_2(**changes):
    return {"vms": [{"name": "fl-client-2", **changes}]}


def request_ids(fleet):
    return [each["query"]["requestId"] for each in fleet.writes("fl-client-2")]


@pytest.mark.parametrize("in_operation", [False, True])
def test_a_rivals_key_survives(fleet, emulator, in_operation):
    emulator.apply(conflict_in_operation=in_operation)
    emulator.fault(path=WRITE, before=client_2(metadata={"note": "x"}))
    emulator.fault(path=WRITE, nth=2, before=client_2(metadata={"blank": None}))
    fleet.run()
    wanted = fleet.expected()
    wanted["fl-client-2"]["note"] = "x"
    del wanted["fl-client-2"]["blank"]
    assert fleet.metadata() == wanted
    assert len(set(request_ids(fleet))) == 3


def test_a_rivals_script_is_replaced_only_once_it_is_saved(fleet, emulator):
    theirs = {"startup-script": "theirs"}
    emulator.fault(path=WRITE, before=client_2(metadata=theirs))
    assert "someone else changed" in fleet.run(status=1).vms["fl-client-2"]["reason"]
    fleet.original["fl-client-2"] |= theirs
    assert fleet.metadata()["fl-client-2"] == fleet.original["fl-client-2"]
    fleet.restore(fleet.run().report["backup"])
    assert fleet.metadata() == fleet.original


@pytest.mark.parametrize("step", [r"instances\?", r"fl-client-2\?", WRITE, "/wait"])
def test_a_passing_fault_at_each_step(roster, emulator, tmp_path, step):
    for fault in ({"status": 503, "serve": True}, {"action": "lose_reply"}, {"action": "reset"}):
        fleet = Fleet(roster, emulator, tmp_path)
        emulator.fault(path=step, **fault)
        assert fleet.run().results == ["updated"] * 4
        assert fleet.metadata() == fleet.expected()
        assert sum(each["status"] != 200 for each in emulator.requests()) == 1
        assert len(set(request_ids(fleet))) == 1


def test_a_rank_that_a_rival_spoils_is_no_success(fleet, emulator):
    fleet.run()
    emulator.fault(path=WRITE, before=client_2(metadata={"roster-rank": "1"}))
    done = fleet.run(num_clients=2, status=1)
    assert "someone else changed roster-rank" in done.vms["fl-client-2"]["reason"]


def test_a_write_whose_reply_is_garbled_is_not_confirmed(fleet, emulator):
    emulator.fault(path=WRITE, body="<html>", serve=True)
    assert fleet.run(status=1).vms["fl-client-2"]["reason"].startswith("not confirmed")
    assert fleet.metadata() == fleet.expected()


def test_a_conflict_with_its_own_write_is_a_success(fleet, emulator):
    emulator.fault(path=WRITE, status=412, reason="conditionNotMet", serve=True)
    assert fleet.run().results == ["updated"] * 4
    assert fleet.metadata() == fleet.expected() and len(request_ids(fleet)) == 1


@pytest.mark.parametrize("metadata", [{}, {"fingerprint": "a", "items": {"k": "v"}}])
def test_a_garbled_read_never_leads_to_a_write(fleet, emulator, metadata):
    body = {"name": "fl-client-2", "id": "1", "metadata": metadata}
    emulator.fault(path=r"fl-client-2\?", body=body)
    assert "fl-client-2 came without" in fleet.run(status=1).stderr
    assert not fleet.writes()


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (client_2(operation_error="QUOTA_EXCEEDED"), "QUOTA_EXCEEDED"),
        (
            {"faults": [{"path": WRITE, "status": 403, "reason": "forbidden"}]},
            "compute.instances.setMetadata",
        ),
        ({"faults": [{"path": WRITE, "body": {}}]}, "not confirmed"),
        ({"faults": [{"path": WRITE, "action": "stall"}]}, "timed out"),
        (client_2(operation_error="RATE_LIMIT_EXCEEDED"), "timed out; before that, the operation"),
    ],
)
def test_one_failure_stops_no_other_and_a_second_run_finishes(fleet, emulator, scenario, reason):
    emulator.apply(scenario, operation_polls=2)
    done = fleet.run(status=1, timeout=2 if "timed out" in reason else None)
    assert done.results == ONE_FAILED and reason in done.vms["fl-client-2"]["reason"]
    assert fleet.metadata() == fleet.expected() | {"fl-client-2": fleet.original["fl-client-2"]}
    emulator.apply(client_2(operation_error=""), clear_faults=True)
    assert fleet.run().results == ["unchanged", "unchanged", "updated", "unchanged"]
    assert fleet.metadata() == fleet.expected()


def test_a_missing_right_to_act_as_the_vms_account_is_named(fleet, emulator):
    emulator.apply(denied=["iam.serviceAccounts.actAs"])
    assert "iam.serviceAccountUser" in fleet.run(status=1).vms["fl-client-2"]["reason"]
    assert fleet.metadata() == fleet.original


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("chosen", ["first", "second"])
def test_after_an_interruption_either_backup_undoes_it_all(fleet, roster, emulator, stop, chosen):
    emulator.fault(path=WRITE, action="stall")
    process = roster.start(*fleet.arguments(), env=emulator.env())
    wait_until(lambda: len(fleet.writes()) == 4, "the writes")
    process.send_signal(stop)
    out, _ = process.communicate(timeout=30)
    if stop == signal.SIGINT:
        assert process.returncode == 1 and "fl-client-2     failed: not confirmed" in out
    (first,) = fleet.backups()

    second = fleet.run().report["backup"]
    assert fleet.metadata() == fleet.expected()
    fleet.restore(first if chosen == "first" else second)
    assert fleet.metadata() == fleet.original


@pytest.mark.parametrize("clients", [2, 1])
def test_a_run_with_other_values_after_a_failure_still_leads_back(fleet, emulator, clients):
    emulator.fault(path=WRITE, status=403)
    fleet.run(status=1)
    fleet.restore(fleet.run(num_clients=clients).report["backup"])
    assert fleet.metadata() == fleet.original


def test_a_run_that_someone_else_finished_is_not_undone_with_the_next(fleet, emulator, tmp_path):
    emulator.fault(path=WRITE, status=403)
    fleet.run(status=1)
    fleet.run(nic="eth0", env={"XDG_STATE_HOME": tmp_path / "colleague"})
    healthy = fleet.metadata()
    fleet.restore(fleet.run(nic="eth1").report["backup"])
    assert fleet.metadata() == healthy


def test_restoring_another_backup_does_not_cut_the_way_back(fleet, emulator):
    other = fleet.run().report["backup"]
    fleet.restore(other)
    emulator.fault(path=WRITE, status=403)
    fleet.run(nic="eth0", status=1)
    fleet.restore(other, status=1)
    fleet.restore(fleet.run(nic="eth0").report["backup"])
    assert fleet.metadata() == fleet.original


def test_a_run_that_was_undone_is_no_longer_unfinished(fleet, emulator):
    emulator.fault(path=WRITE, status=403)
    backup = fleet.run(status=1).report["backup"]
    emulator.apply(vms=[{"name": "fl-client-3", "delete": True}])
    fleet.restore(backup, status=1)
    assert "did not finish" not in fleet.run(num_clients=2).stderr


def test_restoring_an_unfinished_run_can_be_undone(fleet, emulator):
    emulator.fault(path=WRITE, status=403)
    backup = fleet.run(status=1).report["backup"]
    halfway = fleet.metadata()
    undoing = fleet.restore(backup).report["backup"]
    assert fleet.metadata() == fleet.original
    fleet.restore(undoing)
    assert fleet.metadata() == halfway


def test_finished_runs_are_undone_one_by_one(fleet):
    first = fleet.run().report["backup"]
    second = fleet.run(nic="eth0").report["backup"]
    assert "changed after the backup" in fleet.restore(first, "--dry-run", status=1).stdout
    fleet.restore(second)
    assert fleet.metadata() == fleet.expected()
    undoing = fleet.restore(first).report["backup"]
    assert fleet.metadata() == fleet.original
    assert fleet.restore(first).results == ["unchanged"] * 4
    fleet.restore(undoing)
    assert fleet.metadata() == fleet.expected()


def test_restoring_spares_what_others_did_unless_forced(fleet, emulator):
    backup = fleet.run().report["backup"]
    emulator.apply(
        vms=[
            {"name": "fl-federator-0", "metadata": {"note": "x"}},
            {"name": "fl-client-1", "metadata": {"startup-script": "theirs"}},
            {"name": "fl-client-{n}", "first": 2, "count": 2, "delete": True},
            {"name": "fl-client-2"},
        ]
    )
    wanted = fleet.metadata()
    done = fleet.restore(backup, status=1)
    wanted["fl-federator-0"] = fleet.original["fl-federator-0"] | {"note": "x"}
    assert fleet.metadata() == wanted
    for rank, reason in enumerate(["startup-script changed", "recreated", "no longer exists"], 1):
        assert reason in done.vms[f"fl-client-{rank}"]["reason"]

    forced = fleet.restore(backup, "--force", status=1)
    assert forced.results == ["unchanged", "updated", "updated", "failed"]
    wanted["fl-client-1"] = fleet.original["fl-client-1"]
    wanted["fl-client-2"] = {"startup-script": wanted["fl-client-1"]["startup-script"]}
    assert fleet.metadata() == wanted


def test_a_restore_that_missed_only_a_deleted_vm_counts_as_finished(fleet, emulator):
    backup = fleet.run().report["backup"]
    emulator.apply(vms=[{"name": "fl-client-3", "delete": True}])
    fleet.restore(backup, status=1)
    restored = fleet.metadata()
    fleet.restore(fleet.run(num_clients=2).report["backup"])
    assert fleet.metadata() == restored


def test_a_damaged_backup_restores_nothing(fleet, tmp_path):
    fleet.run()
    saved = json.loads(fleet.backups()[0].read_text())
    del saved["vms"][3]["keys"]["startup-script"]["before"]
    (tmp_path / "b.json").write_text(json.dumps(saved))
    assert "b.json: vms[3]: startup-script" in fleet.restore(tmp_path / "b.json", status=1).stderr
    assert fleet.metadata() == fleet.expected()
