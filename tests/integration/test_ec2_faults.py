"""The source `ec2` when AWS fails, throttles, refuses or disagrees about the time."""

import collections
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from aws_emulator import AwsEmulator, Fault
from aws_emulator.metadata import TOKEN_PATH
from support.aws import addresses, assert_no_secret, pod_identity, web_identity, workers

JSON = "--format=json"
KINDS = ["error", "throttle", "close", "cut", "half", "page", "hang"]
LOGINS = {"instance": lambda *_: {}, "web": web_identity, "container": pod_identity}


class Trial:
    """Resolves an instance's own group, in two pages and with its topology, under one fault."""

    def __init__(self, roster, folder, login, fault=None, timeout=60):
        with AwsEmulator() as aws:
            members = aws.world.add(4, group="g", topology=("top", "leaf"))
            aws.world.page_size = 2
            aws.faults = [fault] if fault else []
            folder.mkdir()
            env = aws.env(members[0]) | LOGINS[login](aws, folder)
            line = ["resolve", "ec2", "--order=topology", JSON, "-v", f"--timeout={timeout}"]
            self.done = roster(*line, env=env, status=None, timeout=timeout + 60)
            assert_no_secret(aws, self.done.stderr)
        self.steps = aws.steps()
        self.is_whole = self.done.returncode == 0 and workers(self.done) == addresses(members)
        self.gave_nothing = self.done.returncode == 1 and self.done.stdout == ""


def under_each_fault(roster, folder, kinds, times, timeout):
    """A Trial for each kind of fault at each request of each way to log in."""
    places = {}
    for login in LOGINS:
        sound = Trial(roster, folder / login, login)
        assert sound.is_whole, sound.done.stderr
        for step, count in collections.Counter(sound.steps).items():
            for skip in range(count):
                places.setdefault((step, skip), login)
    assert len(places) >= 12, places
    cases = [(*place, kind) for place in places for kind in kinds]

    def trial(number, case):
        step, skip, kind = case
        fault = Fault(step, kind, skip, times)
        return Trial(roster, folder / str(number), places[step, skip], fault, timeout)

    # They spend their time waiting.
    with ThreadPoolExecutor(24) as pool:
        return dict(zip(cases, pool.map(trial, range(len(cases)), cases), strict=True))


def test_a_lasting_fault_at_any_step_gives_no_list(roster, tmp_path):
    trials = under_each_fault(roster, tmp_path, KINDS, math.inf, timeout=1.5)
    assert {case: each.done for case, each in trials.items() if not each.gave_nothing} == {}


def test_a_passing_fault_at_any_step_is_outlasted(roster, tmp_path):
    trials = under_each_fault(roster, tmp_path, KINDS[:4], 1, timeout=60)
    assert {case: each.done for case, each in trials.items() if not each.is_whole} == {}


def test_lasting_throttling_is_named_and_not_hammered(roster, aws):
    aws.world.add(group="g")
    aws.faults = [Fault("DescribeInstances", "throttle")]
    said = roster("resolve", "ec2:g", "--timeout=2", env=aws.env(), status=1).stderr
    assert "RequestLimitExceeded" in said
    assert aws.steps().count("DescribeInstances") <= 10


@pytest.mark.parametrize("skew", [-3600, 3600, 10 * 86400])
def test_a_wrong_clock_is_corrected(roster, aws, skew):
    members = aws.world.add(2, group="g")
    aws.world.skew = skew
    for source, env in (("ec2:g", aws.env()), ("ec2", aws.env(members[0]))):
        done = roster("resolve", source, JSON, env=env)
        assert workers(done) == addresses(members)
        assert ("behind" if skew > 0 else "ahead of") in done.stderr


@pytest.mark.parametrize(
    "permission",
    [
        "ec2:DescribeInstances",
        "ec2:DescribeInstanceTopology",
        "autoscaling:DescribeAutoScalingGroups",
        "autoscaling:DescribeAutoScalingInstances",
    ],
)
def test_a_refusal_names_the_permission_and_ends_a_wait(roster, aws, permission):
    (own,) = aws.world.add(group="g", topology=("top",))
    aws.world.denied = {permission}
    line = ["resolve", "ec2", "--order=topology", "--wait-for=all"]
    said = roster(*line, env=aws.env(own), status=1).stderr
    assert f"allow {permission} " in said and "role node" in said


def test_a_silent_metadata_service_names_the_hop_limit(roster, aws):
    (own,) = aws.world.add(group="g")
    aws.faults = [Fault(TOKEN_PATH, "hang")]
    env = aws.env(own) | {"AWS_REGION": aws.world.region}
    started = [roster.start("resolve", source, env=env) for source in ("ec2", "ec2:g")]
    for each in started:
        out, said = each.communicate(timeout=60)
        assert (each.returncode, out) == (1, "") and "hop limit" in said


def test_an_instance_without_a_role_is_told_so(roster, aws):
    (own,) = aws.world.add(group="g", role=None)
    assert "has no role" in roster("resolve", "ec2", env=aws.env(own), status=1).stderr
