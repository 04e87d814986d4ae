"""boto3 as the witness of the AWS emulator: it must get what the other tests take for granted."""

import json
import math
from types import SimpleNamespace

import pytest
from aws_emulator import AwsEmulator, Event, Fault, Interruption
from components.aws import boto3_program
from support.aws import pod_identity, web_identity
from support.environment import clean_environment

LIST = ("ec2", "describe_instances")
GROUPS = ("autoscaling", "describe_auto_scaling_groups")
WHO = ("sts", "get_caller_identity", {})


def tagged(value):
    return {"Filters": [{"Name": "tag:job", "Values": [value]}]}


def instances(answer):
    return {i["InstanceId"]: i for each in answer["Reservations"] for i in each["Instances"]}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """boto3's `answers` by name, from one process, and the `world` that it asked about."""
    home = tmp_path_factory.mktemp("boto3")
    with AwsEmulator() as aws, AwsEmulator() as late, AwsEmulator() as busy:
        world = aws.world
        world.empty_pages = True
        members = world.add(25, group="g", tags={"job": "a*"}, topology=("top", "leaf"))
        first = members[0]
        first.public_ip, first.ipv6, first.second_ip = "192.0.2.1", "2001:db8::1", "10.9.9.9"
        first.lifecycle, first.health, first.weight = "Standby", "Unhealthy", 2
        world.groups["g"].capacity_type = "units"
        world.add(tags={"job": "a<&>é"})
        world.add(tags={"job": "a*"}, lag=math.inf)
        late.world.skew = 3600
        busy.faults = [Fault("DescribeInstances", "throttle", times=1)]
        busy.faults += [Fault("DescribeAutoScalingGroups", "throttle")]
        busy.world.denied = {"ec2:DescribeInstances", "autoscaling:DescribeAutoScalingInstances"}

        user, ids = aws.env(), [each.id for each in members]
        wrong = user | {"AWS_SECRET_ACCESS_KEY": "wrong"}
        bare = {"AWS_ENDPOINT_URL": aws.api.url}
        calls = {
            "pages": (user, *LIST, tagged(r"a\*") | {"PaginationConfig": {"PageSize": 10}}),
            "wildcard": (user, *LIST, tagged("?*")),
            "topology": (user, "ec2", "describe_instance_topology", {"InstanceIds": ids}),
            "groups": (user, *GROUPS, {"AutoScalingGroupNames": ["g", "none"]}),
            "own": (
                user,
                "autoscaling",
                "describe_auto_scaling_instances",
                {"InstanceIds": ids[:1]},
            ),
            "user": (user, *WHO),
            "node": (aws.env(first), *WHO),
            "web": (bare | web_identity(aws, home), *WHO),
            "container": (bare | pod_identity(aws, home), *WHO),
            "AuthFailure": (wrong, *LIST, {}),
            "SignatureDoesNotMatch: The request": (wrong, *GROUPS, {}),
            "SignatureDoesNotMatch: Credential": (user | {"AWS_DEFAULT_REGION": "eu-west-2"}, *WHO),
            "RequestExpired": (late.env(), *LIST, {}),
            "SignatureDoesNotMatch: Signature expired": (late.env(), *GROUPS, {}),
            "RequestLimitExceeded": (busy.env(), *LIST, {}),
            "Throttling": (busy.env(), *GROUPS, {}),
            "UnauthorizedOperation": (busy.env(), *LIST, {}),
            "AccessDenied": (busy.env(), "autoscaling", "describe_auto_scaling_instances", {}),
        }
        given = [[{k: str(v) for k, v in env.items()}, *rest] for env, *rest in calls.values()]
        env = clean_environment(home, {"AWS_DEFAULT_REGION": world.region})
        answers = dict(zip(calls, boto3_program("aws_calls.py", env, given), strict=True))
    return SimpleNamespace(answers=answers, world=world, ids=ids, steps=aws.steps())


def test_listings_come_in_pages_and_heed_filters(seen):
    assert sorted(instances(seen.answers["pages"])) == sorted(seen.ids)
    others = instances(seen.answers["wildcard"]).keys() - set(seen.ids)
    assert others == {seen.world.instances[25].id}
    assert seen.steps[:9] == ["DescribeInstances"] * 8 + ["DescribeInstanceTopology"]


def test_an_instance_has_its_addresses(seen):
    first = instances(seen.answers["pages"])[seen.ids[0]]
    assert first["State"] == {"Code": 16, "Name": "running"}
    assert first["Placement"]["AvailabilityZone"] == "eu-west-1a"
    assert (first["PrivateIpAddress"], first["PublicIpAddress"]) == ("10.0.0.4", "192.0.2.1")
    assert first["PrivateDnsName"].startswith("ip-10-0-0-4.")
    assert first["PublicDnsName"].startswith("ec2-192-0-2-1.")
    second, own = first["NetworkInterfaces"]
    assert (second["PrivateIpAddress"], second["Attachment"]["DeviceIndex"]) == ("10.9.9.9", 1)
    assert first["Ipv6Address"] == own["Ipv6Addresses"][0]["Ipv6Address"] == "2001:db8::1"


def test_topology_comes_twenty_at_a_time(seen):
    nodes = {i["InstanceId"]: i["NetworkNodes"] for i in seen.answers["topology"]["Instances"]}
    assert nodes == dict.fromkeys(seen.ids, ["top", "leaf"])
    assert seen.steps.count("DescribeInstanceTopology") == 4, "two pages, and two empty ones"


def test_a_group_has_its_members(seen):
    (group,) = seen.answers["groups"]["AutoScalingGroups"]
    assert (group["DesiredCapacity"], group["DesiredCapacityType"]) == (25, "units")
    assert [each["InstanceId"] for each in group["Instances"]] == seen.ids
    wanted = {"LifecycleState": "Standby", "HealthStatus": "Unhealthy", "WeightedCapacity": "2"}
    assert wanted.items() <= group["Instances"][0].items()
    (own,) = seen.answers["own"]["AutoScalingInstances"]
    assert own["AutoScalingGroupName"] == "g"


def test_each_kind_of_credentials_is_accepted(seen):
    for owner in ("user", "node", "web", "container"):
        assert seen.answers[owner]["Arn"].split("/")[1] == owner


def test_errors_have_their_codes(seen):
    errors = {name: answer for name, answer in seen.answers.items() if name[0].isupper()}
    assert len(errors) == 9
    assert {name: str(answer)[: len(name)] for name, answer in errors.items()} == {
        name: name for name in errors
    }


def test_botocore_reads_the_notices_of_one_instance(aws, tmp_path):
    doomed, spared, broken = aws.world.add(3, group="g")
    doomed.interruption = Interruption(1935817689, "stop")
    doomed.events = [Event(1935817689, "system-reboot")]
    doomed.target_lifecycle, doomed.rebalance = "Terminated", 1935817689
    aws.faults.append(Fault(None, "error", instance=broken))

    def read(instance):
        return boto3_program("imds_notices.py", clean_environment(tmp_path, aws.env(instance)))

    spot, events, state, hint = read(doomed)
    assert json.loads(spot) == {"action": "stop", "time": "2031-05-06T07:08:09Z"}
    (event,) = json.loads(events)
    assert (event["Code"], event["State"]) == ("system-reboot", "active")
    assert event["NotBefore"] == "6 May 2031 07:08:09 GMT"
    assert (state, json.loads(hint)) == ("Terminated", {"noticeTime": "2031-05-06T07:08:09Z"})
    assert read(spared) == [None, "[]", "InService", None]
    assert read(broken) == [None] * 4
