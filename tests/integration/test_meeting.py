"""`--meet`: who starts, with which list, and who does not."""

import functools
import json
import signal
import time

import pytest
from support.meeting import REPORT, TURNED_AWAY, host, ranks, static
from support.processes import kill

THREE = static(1, 2, 3)


def write_hosts(path, *numbers):
    path.with_suffix(".new").write_text("".join(f"{host(each)}\n" for each in numbers))
    path.with_suffix(".new").replace(path)
    return f"file:{path}"


def test_each_member_gets_what_resolve_gives_its_task(roster, venue):
    sources = [static(3, 1), f"ps={static(4)}", f"chief={static(2)}", "--format=info"]
    tasks = {3: "worker:0", 1: "worker:1", 4: "ps:0", 2: "chief:0"}
    members = {
        number: venue.start(roster.path, "resolve", *sources, *venue.flags(host(number)))
        for number in tasks
    }
    for number, task in tasks.items():
        alone = roster("resolve", *sources, "--task", task).stdout
        assert json.loads(members[number].finish()) == json.loads(alone)


def test_the_command_gets_the_variables_of_plain_exec(roster, venue):
    members = [venue.join(number, static(1, 2), command=["env"]) for number in (1, 2)]
    met = set(members[1].finish().splitlines())
    plain = roster("exec", static(1, 2), "--task=worker:1", "--", "env").stdout.splitlines()
    assert [line.partition("=")[0] for line in met ^ set(plain)] == ["ROSTER_MEETING"]


def test_nobody_starts_until_the_last_has_come(venue):
    early = [venue.join(number, THREE) for number in (2, 3)]
    for each in early:
        each.says(f"2 of 3 members have come; refusing connections: {venue.name(0, 1)}")
    assert not any(each.has_started() for each in early)
    assert ranks([venue.join(1, THREE), *early]) == [0, 1, 2]


def test_a_member_that_never_comes_is_replaced_in_the_list(venue, tmp_path):
    source = write_hosts(tmp_path / "hosts", 1, 2, 3)
    early = [venue.join(number, source) for number in (1, 3)]
    for each in early:
        each.says("2 of 3")
    replacement = venue.join(4, source).says("this member is not listed")
    write_hosts(tmp_path / "hosts", 1, 4, 3)
    assert ranks([*early, replacement]) == [0, 2, 1]


def test_a_list_that_is_half_rewritten_starts_nobody(venue, tmp_path):
    source = write_hosts(tmp_path / "hosts", 1, 2, 3)
    first = venue.join(1, source).says("1 of 3")
    write_hosts(tmp_path / "hosts", 1)
    first.says("the list has only just become shorter")
    write_hosts(tmp_path / "hosts", 1, 2, 3)
    assert ranks([first, venue.join(2, source), venue.join(3, source)]) == [0, 1, 2]


def test_a_list_that_stays_shorter_is_taken(venue, tmp_path):
    flags = [write_hosts(tmp_path / "hosts", 1, 2, 3), "--settle=0.3"]
    members = [venue.join(number, *flags) for number in (1, 2)]
    members[0].says("2 of 3")
    write_hosts(tmp_path / "hosts", 1, 2)
    assert ranks(members) == [0, 1]


def test_a_member_that_freezes_before_it_accepts_is_named(venue):
    leader, frozen = venue.join(1, THREE, "--lead"), venue.join(2, THREE)
    frozen.says("2 of 3").process.send_signal(signal.SIGSTOP)
    for each in (leader, venue.join(3, THREE)):
        each.says(f"yet to accept the list: {venue.name(1, 2)}")


@pytest.mark.parametrize("victim", ["leader", "follower"])
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
def test_a_member_is_lost_while_they_wait(venue, tmp_path, victim, fate):
    flags = [write_hosts(tmp_path / "hosts", 1, 2, 3), "--heartbeat-timeout=0.5"]
    lost = venue.join(1, *flags, *["--lead"] * (victim == "leader"))
    survivor = venue.join(2, *flags, *["--lead"] * (victim == "follower"))
    for each in (lost, survivor):
        each.says("2 of 3")
    lost.process.send_signal(fate)
    write_hosts(tmp_path / "hosts", 4, 2, 3)
    assert ranks([venue.join(4, *flags), survivor, venue.join(3, *flags)]) == [0, 1, 2]


def test_a_dead_member_does_not_count_until_it_is_back(venue):
    leader, survivor = venue.join(1, THREE, "--lead"), venue.join(2, THREE)
    survivor.says("2 of 3")
    kill(leader.process)
    last = venue.join(3, THREE)
    for each in (survivor, last):
        each.says(f"2 of 3 members have come; refusing connections: {venue.name(0, 1)}")
    assert ranks([venue.join(1, THREE), survivor, last]) == [0, 1, 2]


def test_a_range_starts_without_the_absent_and_turns_them_away_later(roster, venue):
    flags = [THREE, "--wait-for=1:3", "--settle=0.2"]
    first = venue.join(3, *flags).says("not a majority of the 3 listed")
    assert "--allow-minority" in first.log()
    job = [venue.join(1, *flags), first]
    assert ranks(job) == [0, 1]
    same_list = roster("resolve", static(1, 3), "--format=fingerprint").stdout
    assert first.seat().fingerprint == same_list.strip()

    # Not even one that would be content alone.
    late = venue.join(2, *flags, "--allow-minority", "--timeout=2").error()
    assert f"running already: {venue.name(0, 1)}, {venue.name(2, 3)}" in late
    assert TURNED_AWAY in late


def test_a_minority_starts_if_it_is_allowed_to(venue):
    assert ranks([venue.join(2, THREE, "--wait-for=1:3", "--settle=0", "--allow-minority")]) == [0]


def test_a_spare_is_told_that_the_job_has_started(venue):
    job = [venue.join(number, THREE, "--wait-for=2") for number in (1, 2)]
    assert ranks(job) == [0, 1]
    assert not venue.join(3, THREE, "--wait-for=2").says(TURNED_AWAY).has_started()


def test_spares_count_towards_the_majority_and_are_turned_away_at_once(venue):
    flags = [static(1, 2, 3, 4), "--wait-for=2"]
    job = [venue.join(1, *flags, "--lead"), venue.join(2, *flags)]
    job[0].says("not a majority of the 4 listed")
    assert TURNED_AWAY in venue.join(3, *flags).error()
    assert ranks(job) == [0, 1]


def test_a_restarted_member_gets_its_place_back_whatever_is_listed_by_then(venue, tmp_path):
    source = write_hosts(tmp_path / "hosts", 1, 2, 3)
    job = [venue.join(number, source) for number in (1, 2, 3)]
    assert ranks(job) == [0, 1, 2]
    write_hosts(tmp_path / "hosts", 4, 3, 2, 1)
    stranger = venue.join(4, source)
    for each in (job[0], job[2]):
        kill(each.process)
    job[0], job[2] = venue.join(1, source), venue.join(3, source)
    assert ranks(job) == [0, 1, 2]
    assert "has taken its place back" in job[0].log()
    assert not stranger.says(TURNED_AWAY).has_started()


def test_the_next_step_of_a_script_is_not_taken_for_a_restart(venue):
    def step(number, name):
        return venue.join(number, static(1, 2), "--run-id=one", command=[*REPORT, name])

    first = [step(number, "prepare") for number in (1, 2)]
    assert ranks(first) == [0, 1]
    first[0].finish()
    early = step(1, "train").says(TURNED_AWAY)
    time.sleep(3)  # Longer than a job must be seen running before a place is given back.
    assert not early.has_started()
    first[1].finish()
    assert ranks([early, step(2, "train")]) == [0, 1]


def test_a_restarted_member_takes_only_a_vacant_place_of_its_host(venue):
    def join(local_rank):
        return venue.join(1, static(1), "--tasks-per-host=3", env={"LOCAL_RANK": local_rank})

    job = [join(local_rank) for local_rank in range(3)]
    assert ranks(job) == [0, 1, 2]
    kill(job[1].process)
    twin = join(2).says(TURNED_AWAY)
    kill(job[0].process)
    job[0] = join(0)
    assert job[0].seat() == job[1].seat()._replace(rank=0)
    assert not twin.has_started()


def test_a_list_that_has_lost_a_member_is_not_passed_on_for_ever(venue, tmp_path):
    source = write_hosts(tmp_path / "hosts", 1, 2, 3)
    old = [venue.join(number, source) for number in (1, 2, 3)]
    assert ranks(old) == [0, 1, 2]
    write_hosts(tmp_path / "hosts", 1, 2, 4)
    old[0].finish()
    readmitted = venue.join(1, source)
    assert readmitted.seat() == old[0].seat()
    old[1].finish()
    old[2].finish()
    waiting = [venue.join(number, source).says(TURNED_AWAY) for number in (2, 4)]
    time.sleep(3)  # Longer than a job must be seen running before a place is given back.
    readmitted.finish()
    assert ranks([venue.join(1, source), *waiting]) == [0, 1, 2]


def test_a_wrong_fingerprint_is_found_before_anyone_starts(venue):
    first = venue.join(1, static(1, 2))
    wrong = venue.join(2, static(1, 2), "--expect-fingerprint=0123456789abcdef")
    assert "not the expected 0123456789abcdef" in wrong.error()
    assert ranks([first, venue.join(2, static(1, 2))]) == [0, 1]


def test_a_source_without_a_size_needs_one(venue, roster):
    flags = ["dns:localhost", "--format=hosts", *venue.flags("127.0.0.1")]
    refused = roster("resolve", *flags, status=1).stderr
    assert "does not say how many members" in refused and "--wait-for N" in refused
    assert roster("resolve", *flags, "--wait-for=1").stdout == "127.0.0.1:2222\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "term"])
def test_an_interrupted_leader_leaves_the_others_waiting(venue, number):
    leader, survivor = venue.join(1, THREE, "--lead"), venue.join(2, THREE)
    for each in (leader, survivor):
        each.says("2 of 3")
    leader.process.send_signal(number)
    assert leader.error().startswith("cancelled")
    assert not venue.is_open(1)
    assert ranks([venue.join(1, THREE), survivor, venue.join(3, THREE)]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--lead"], 2, "--lead requires --meet"),
        (["--meet", "--meet-port=0"], 2, "--meet-port"),
        (["--meet", "--meet-address=oak"], 1, "--meet-address must be an IP address"),
        (["--meet", "--meet-address=192.0.2.1"], 1, "of 192.0.2.1: Cannot assign"),
        (["--meet", "--heartbeat-timeout=0.01"], 1, "--heartbeat-timeout must be at least"),
        (["--meet", "--wait-for=1:3", "--tasks-per-host=2"], 2, "use `roster run`"),
    ],
)
def test_mistaken_flags_are_named(roster, flags, status, message):
    assert message in roster("resolve", THREE, *flags, status=status).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([f"static:{host(1)},192.0.2.1"], "cannot reach the loopback address"),
        ([f"static:{host(1)}:70", f"ps=static:{host(1)}:70"], "listed twice"),
        ([static(1), "--wait-for=0"], "0 members"),
        ([static(1), "--wait-for=worker=0"], "--wait-for leaves no member"),
        ([static(1), "--task=wroker:0"], "wroker:0, but a static list has no such job"),
    ],
)
def test_a_list_that_cannot_meet_fails_at_once(venue, words, message):
    assert message in venue.join(1, *words).error()


def test_a_task_cannot_have_the_meetings_port(venue):
    message = venue.join(1, f"static:{host(1)}:{venue.port}").error()
    assert "a port on which the members meet" in message and "--meet-port" in message


class TestManagedGroup:
    @pytest.fixture
    def boot(self, venue, emulator):
        emulator.apply(groups=[{"name": "g", "managed": True, "target_size": 3}])

        def start(number, *flags, secret_file=None):
            flags += (f"--secret-file={secret_file}",) if secret_file else ()
            emulator.apply(vms=[{"name": f"w-{number}", "ip": host(number), "group": "g"}])
            env = emulator.env(vm=f"w-{number}", token=False)
            return venue.join(number, "gce", "--interval=0.1", *flags, env=env)

        return start

    def test_it_waits_for_the_target_size_and_outlasts_a_replacement(self, boot, emulator, roster):
        leader, survivor = boot(1, "--lead"), boot(3)
        survivor.says("2 of 3 members have come; not listed: 1 more")
        kill(leader.process)
        emulator.apply(vms=[{"name": "w-1", "delete": True}])
        assert ranks([boot(2, "--lead"), survivor, boot(4)]) == [0, 1, 2]
        listed = roster("resolve", "gce", "--format=fingerprint", env=emulator.env(vm="w-2"))
        assert survivor.seat().fingerprint == listed.stdout.strip()

    def test_with_a_secret_followers_need_no_answer_from_the_api(
        self, boot, emulator, venue, tmp_path
    ):
        (tmp_path / "secret").write_text("0123456789abcdef")
        boot = functools.partial(boot, secret_file=tmp_path / "secret")
        emulator.apply(vms=[{"name": f"w-{n}", "ip": host(n), "group": "g"} for n in (1, 2, 3)])
        leader = boot(1, "--lead").says(venue.name(1, 2).replace("(", "(w-2 at "))
        emulator.fault(path="/compute/", action="stall", count=-1)
        assert ranks([leader, boot(2), boot(3)]) == [0, 1, 2]

    def test_a_refusal_of_the_api_ends_the_wait(self, boot, emulator):
        emulator.fault(path="/compute/", status=403, message="not for you", count=-1)
        assert "not for you" in boot(1, "--lead").error()

    def test_a_size_that_may_not_be_read_is_not_guessed(self, boot, emulator):
        emulator.apply(denied=["compute.instanceGroupManagers.get"])
        assert "--wait-for N" in boot(1, "--lead").error()
