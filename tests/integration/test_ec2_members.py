"""Whom the source `ec2` lists, in what order and at which address, against the emulator."""

import json
import math

import pytest
from aws_emulator import AwsEmulator
from support.aws import addresses, workers
from support.certificates import Authority
from support.processes import wait_until

JSON, QUICK, ANY = "--format=json", "--interval=0.02", "--wait-for=any"


def info(done):
    return json.loads(done.stdout)


def test_a_thousand_instances_take_two_requests(roster, aws):
    members = aws.world.add(1000, group="g")
    aws.world.add(5, group="g2")
    assert workers(roster("resolve", "ec2:g", JSON, env=aws.env())) == addresses(members)
    assert sorted(aws.steps()) == ["DescribeAutoScalingGroups", "DescribeInstances"]


def test_short_and_empty_pages_are_followed(roster, aws):
    members = aws.world.add(20, group="g", tags={"job": "a"})
    aws.world.page_size, aws.world.empty_pages = 7, True
    for source in ("ec2:g", "ec2:eu-west-1/tag:job=a"):
        assert workers(roster("resolve", source, JSON, ANY, env=aws.env())) == addresses(members)
    assert aws.steps().count("DescribeInstances") == 12


def test_members_are_running_and_in_service(roster, aws):
    members = aws.world.add(2, group="g")
    waiting = {}
    for state in ("Pending:Wait", "Standby", "Terminating", "Detaching"):
        waiting[aws.world.add(group="g", lifecycle=state)[0].id] = state
    waiting[aws.world.add(group="g", state="stopped")[0].id] = "stopped"
    waiting[aws.world.add(group="g", lag=math.inf)[0].id] = "not listed by EC2"
    aws.world.add(group="g", lifecycle="Warmed:Running")
    aws.world.add(group="g", state="terminated")
    found = info(roster("resolve", "ec2:g", "--format=info", env=aws.env()))
    assert found["cluster"]["worker"] == addresses(members)
    assert {each["name"]: each["state"] for each in found["pending"]} == waiting


def test_every_tag_must_match_and_none_is_a_pattern(roster, aws):
    wanted = aws.world.add(2, tags={"job": "a*", "team": "x?"})
    for job, team in (("ab", "x?"), ("a*", "xy"), ("A*", "x?")):
        aws.world.add(tags={"job": job, "team": team})
    done = roster("resolve", "ec2:tag:job=a*,team=x?", JSON, ANY, env=aws.env())
    assert workers(done) == addresses(wanted)


@pytest.mark.parametrize("primary_ipv6", [True, False])
def test_each_kind_of_address_is_the_first_interfaces(roster, aws, primary_ipv6):
    own = {"public_ip": "192.0.2.1", "ipv6": "2001:db8::1", "primary_ipv6": primary_ipv6}
    aws.world.add(group="g", second_ip="10.9.9.9", **own)
    for kind, host in {
        "internal": "10.0.0.4",
        "external": "192.0.2.1",
        "internal-ipv6": "[2001:db8::1]",
        "external-ipv6": "[2001:db8::1]",
        "dns": "ip-10-0-0-4.eu-west-1.compute.internal",
        "global-dns": "ec2-192-0-2-1.eu-west-1.compute.amazonaws.com",
    }.items():
        done = roster("resolve", "ec2:g", f"--address={kind}", "--port=70", JSON, env=aws.env())
        assert workers(done) == [f"{host}:70"]


def test_a_member_without_the_address_is_an_error(roster, aws):
    aws.world.add(group="g", public_ip="192.0.2.1")
    (private,) = aws.world.add(group="g")
    done = roster("resolve", "ec2:g", "--address=external", env=aws.env(), status=1)
    assert done.stdout == "" and f"{private.id} has no public address" in done.stderr


def test_order_by_address(roster, aws):
    members = aws.world.add(12, group="g")
    done = roster("resolve", "ec2:g", "--order=address", JSON, env=aws.env())
    assert sorted(workers(done)) == workers(done) != addresses(members)


def test_order_by_topology_keeps_neighbours_together(roster, aws):
    members = aws.world.add(130, group="g")
    for number, each in enumerate(members):
        each.topology = (f"nn-{'ab'[number % 2]}", f"nn-{'cde'[number % 3]}", f"nn-{number % 5}")
    line = ["resolve", "ec2:g", "--order=topology", "--format=info"]
    done = roster(*line, env=aws.env())
    wanted = sorted(members, key=lambda each: (each.topology, each.id))
    places = [(each["name"], tuple(each["topology"])) for each in info(done)["members"]]
    assert places == [(each.id, each.topology) for each in wanted]
    assert info(done)["cluster"]["worker"] == [f"{each.ip}:8470" for each in wanted]
    assert "topology" not in done.stderr

    wanted[0].topology = ()
    done = roster(*line, env=aws.env())
    assert wanted[0].id in done.stderr and "topology" in done.stderr
    assert len(info(done)["members"]) == 130


def test_exec_on_an_instance_waits_for_its_own_group(roster, aws):
    members = aws.world.add(3, group="g")
    aws.world.add(2, group="other")
    members[1].lag = 2
    members[2].lifecycle = "Pending"
    report = ["sh", "-c", "echo $RANK $WORLD_SIZE $MASTER_ADDR"]
    line = ["exec", "ec2", "--no-meet", QUICK, "--", *report]
    started = roster.start(*line, env=aws.env(members[0]))
    wait_until(lambda: aws.steps().count("DescribeAutoScalingGroups") >= 2, "two looks")
    members[2].lifecycle = "InService"
    out, said = started.communicate(timeout=60)
    by_id = sorted(members, key=lambda each: each.id)
    assert out == f"{by_id.index(members[0])} 3 {by_id[0].ip}\n", said
    assert aws.steps().count("DescribeInstances") == 4


@pytest.mark.parametrize("fault", [{"lag": math.inf}, {"topology": ()}])
def test_a_range_is_met_although_one_instance_never_becomes_ready(roster, aws, fault):
    members = aws.world.add(2, group="g", topology=("a", "b"))
    aws.world.add(group="g", **{"topology": ("a", "b")} | fault)
    line = ["resolve", "ec2:g", "--order=topology", "--wait-for=2:3", "--settle=0.1", QUICK, JSON]
    assert workers(roster(*line, "--timeout=20", env=aws.env())) == addresses(members)


def test_tags_give_no_size_so_exec_needs_one(roster, aws):
    members = aws.world.add(2, tags={"job": "a"})
    line, env = ["exec", "ec2:tag:job=a", "--no-meet"], aws.env(members[0])
    assert "does not say how many" in roster(*line, "--", "true", env=env, status=1).stderr
    assert roster(*line, "--wait-for=2", "--", "true", env=env).stderr == ""


def test_an_instance_outside_the_group_gets_no_rank(roster, aws):
    aws.world.add(2, group="g")
    (loner,) = aws.world.add()
    env = aws.env(loner)
    assert "not in an Auto Scaling group" in roster("resolve", "ec2", env=env, status=1).stderr
    line = ["exec", "ec2:g", "--no-meet", "--timeout=5", "--", "echo", "started"]
    done = roster(*line, env=env, status=None)
    assert done.returncode != 0 and done.stdout == "" and loner.id in done.stderr


@pytest.mark.parametrize(("weight", "unit"), [(2, None), (None, "vcpu")])
def test_a_capacity_that_counts_no_instances_is_not_waited_for(roster, aws, weight, unit):
    members = aws.world.add(2, group="g", weight=weight)
    aws.world.groups["g"].desired, aws.world.groups["g"].capacity_type = 4, unit
    said = roster("resolve", "ec2:g", "--wait-for=all", env=aws.env(), status=1).stderr
    assert "not a number of instances" in said
    done = roster("resolve", "ec2:g", "--wait-for=2", JSON, env=aws.env())
    assert workers(done) == addresses(members)


def test_watch_sees_a_replacement(roster, aws):
    old, kept = sorted(aws.world.add(2, group="g"), key=lambda each: each.id)
    watcher = roster.start("watch", "ec2:g", "--keep-ranks", QUICK, env=aws.env())

    def change():
        return watcher.stdout.readline().split()[:3]

    assert change() == ["joined", "worker:0", f"{old.ip}:8470"]
    assert change() == ["joined", "worker:1", f"{kept.ip}:8470"]
    old.lifecycle = "Terminating"
    assert change() == ["left", "worker:0", f"{old.ip}:8470"]
    with aws.lock:
        (new,) = aws.world.add(group="g", lag=2)
    assert change() == ["joined", "worker:0", f"{new.ip}:8470"]


def test_each_service_has_its_own_endpoint_variable(roster, aws):
    members = aws.world.add(2, group="g")
    env = aws.env() | {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}
    env |= dict.fromkeys(("AWS_ENDPOINT_URL_EC2", "AWS_ENDPOINT_URL_AUTO_SCALING"), aws.api.url)
    env |= {"AWS_REGION": aws.world.region, "AWS_DEFAULT_REGION": "us-east-2"}
    assert workers(roster("resolve", "ec2:g", JSON, env=env)) == addresses(members)


def test_https_needs_a_trusted_certificate(roster, tmp_path):
    authority = Authority(tmp_path)
    with AwsEmulator(tls=authority.sign("/CN=aws", "subjectAltName=IP:127.0.0.1")) as aws:
        wanted, env = addresses(aws.world.add(2, group="g")), aws.env()
        assert "certificate" in roster("resolve", "ec2:g", env=env, status=1).stderr
        assert aws.requests == []
        line = ["resolve", "ec2:g", JSON]
        assert workers(roster(*line, env=env | {"AWS_CA_BUNDLE": authority.certificate})) == wanted
        assert workers(roster(*line, "--ca-file", authority.certificate, env=env)) == wanted
