"""`roster::join` under Gloo's all-reduce, built with ThreadSanitizer."""

import signal
import time

import pytest
from support.all_reduce import AllReduce, build

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
HEARTBEAT = 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("gloo") / "all_reduce", "-g1", "-fsanitize=thread", *STRICT
    )


@pytest.fixture
def four(hosts):
    return [hosts.add(name) for name in ("oak", "fir", "elm", "ash")]


def ranks_of(rounds):
    return [each.rank for each in rounds]


def assert_right_sum(job, steps):
    numbers = 1000 * steps
    for member in job.members.values():
        assert member.wait() == 0, job.story()
        assert member.lines[-1] == f"the sum is {numbers * (numbers - 1) // 2}"
    for log in job.folder.glob("*.log"):
        assert "ThreadSanitizer" not in log.read_text(), log.read_text()


def test_the_sum_is_right_through_kills_a_cut_and_returns(program, four, processes, tmp_path):
    oak, fir, elm, ash = four
    job = AllReduce(program, [3, 4, 1200, HEARTBEAT], four, processes, tmp_path)
    assert ranks_of(job.next_round(four)) == [0, 1, 2, 3]

    job.kill(fir)
    rounds = job.next_round([oak, elm, ash])
    assert ranks_of(rounds) == [0, 2, 1]
    assert [each.lost for each in rounds] == [[1]] * 3
    job.start(fir)
    rounds = job.next_round(four)
    assert ranks_of(rounds) == [0, 3, 2, 1]
    assert rounds[1].step == rounds[0].step > 1

    job.kill(oak)
    rounds = job.next_round([fir, elm, ash])
    assert ranks_of(rounds) == [0, 2, 1]
    assert [each.lost for each in rounds] == [[0]] * 3
    job.start(oak)
    assert ranks_of(job.next_round(four)) == [3, 0, 2, 1]

    cut_off = job.members["elm"]
    told = cut_off.log.read_text()
    elm.cut()
    assert job.next_round([oak, fir, ash])[0].lost == [2]
    assert cut_off.log.read_text() != told
    elm.heal()
    assert ranks_of(job.next_round(four)) == [2, 0, 3, 1]

    assert_right_sum(job, 1200)


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_member_is_not_waited_for(program, four, processes, tmp_path, victim):
    job = AllReduce(program, [3, 4, 10**6, 600], four, processes, tmp_path)
    job.next_round(four)
    job.kill(four.pop(victim))
    assert job.next_round(four)[0].lost == [victim]


def test_nor_is_one_that_dies_with_heartbeats_unread(program, four, processes, tmp_path):
    """Its link to the leader is then reset, as that of a large process is while it is torn down."""
    job = AllReduce(program, [3, 4, 10**6, 30], four, processes, tmp_path)
    job.next_round(four)
    job.members["ash"].process.send_signal(signal.SIGSTOP)
    time.sleep(3.5)
    killed_at = time.time()
    job.kill(four.pop())
    assert job.next_round(four)[0].at < killed_at + 20


def test_a_firewalls_resets_do_not_pass_for_a_death(program, four, processes, tmp_path):
    """The member behind it could still be at work, so its deadline must pass first."""
    *others, ash = four
    job = AllReduce(program, [3, 4, 10**6, 4], four, processes, tmp_path)
    job.next_round(four)
    rejected_at = time.time()
    ash.reject([each.address for each in others])
    assert job.next_round(others)[0].at > rejected_at + 3


def test_a_frozen_member_is_left_behind_and_comes_back(program, four, processes, tmp_path):
    job = AllReduce(program, [3, 4, 600, HEARTBEAT], four, processes, tmp_path)
    job.next_round(four)
    frozen = job.members["oak"].process
    frozen.send_signal(signal.SIGSTOP)
    assert job.next_round(four[1:])[0].lost == [0]
    frozen.send_signal(signal.SIGCONT)
    assert ranks_of(job.next_round(four)) == [3, 1, 2, 0]
    assert_right_sum(job, 600)
