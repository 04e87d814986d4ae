"""Auto Scaling's actions."""

from aws_emulator.wire import numbered
from aws_emulator.world import ACCOUNT


def _is_member(instance):
    return instance.group and instance.state != "terminated"


def _member(world, instance):
    return {
        "InstanceId": instance.id,
        "InstanceType": "p5.48xlarge",
        "AvailabilityZone": world.region + instance.zone,
        "LifecycleState": instance.lifecycle,
        "HealthStatus": instance.health,
        "LaunchTemplate": {"LaunchTemplateId": "lt-0a1b2c3d4e5f60718", "Version": "1"},
        "ProtectedFromScaleIn": False,
        "WeightedCapacity": instance.weight,
    }


def _group(world, group):
    # Warm instances have the group's tag, but only a call of their own lists them.
    own = [each for each in world.instances if _is_member(each) and each.group == group.name]
    own = [each for each in own if not each.lifecycle.startswith("Warmed:")]
    arn = f"arn:aws:autoscaling:{world.region}:{ACCOUNT}:autoScalingGroup:0:autoScalingGroupName/"
    return {
        "AutoScalingGroupName": group.name,
        "AutoScalingGroupARN": arn + group.name,
        "MinSize": 0,
        "MaxSize": 100000,
        "DesiredCapacity": len(own) if group.desired is None else group.desired,
        "DefaultCooldown": 300,
        "AvailabilityZones": [world.region + "a", world.region + "b"],
        "HealthCheckType": "EC2",
        "Instances": [_member(world, each) for each in own],
        "CreatedTime": "2025-03-01T12:00:00.000Z",
        "DesiredCapacityType": group.capacity_type,
    }


def describe_groups(world, request):
    names = numbered(request.form, "AutoScalingGroupNames.member.{}") or world.groups
    groups = [_group(world, world.groups[name]) for name in names if name in world.groups]
    return {"AutoScalingGroups": groups}


def describe_instances(world, request):
    ids = numbered(request.form, "InstanceIds.member.{}")
    # This call alone spells health in capitals.
    members = [
        _member(world, each)
        | {"AutoScalingGroupName": each.group, "HealthStatus": each.health.upper()}
        for each in world.instances
        if _is_member(each) and (not ids or each.id in ids)
    ]
    return {"AutoScalingInstances": members}


ACTIONS = {
    "DescribeAutoScalingGroups": describe_groups,
    "DescribeAutoScalingInstances": describe_instances,
}
