"""EC2's actions."""

import math

from aws_emulator.filters import matching
from aws_emulator.instance_item import item_of
from aws_emulator.paging import next_page, page_size
from aws_emulator.wire import ApiError, numbered
from aws_emulator.world import ACCOUNT


def _selected(world, form):
    known = [each for each in world.instances if each.lag <= 0]
    if ids := set(numbered(form, "InstanceId.{}")):
        if unknown := ids - {each.id for each in known}:
            message = f"The instance ID '{min(unknown)}' does not exist"
            raise ApiError(400, "InvalidInstanceID.NotFound", message)
        known = [each for each in known if each.id in ids]
    return matching(known, form)


def describe_instances(world, request):
    def list_all():
        found = _selected(world, request.form)
        for each in world.instances:
            each.lag = max(each.lag - 1, 0)
        return found

    page, token = next_page(world, request.form, page_size(request.form, 5, math.inf), list_all)
    reservations = [
        {
            "reservationId": f"r-{page[first].id[2:]}",
            "ownerId": ACCOUNT,
            "groupSet": [],
            "instancesSet": [item_of(each, world.region) for each in page[first : first + 3]],
        }
        for first in range(0, len(page), 3)
    ]
    return {"reservationSet": reservations, "nextToken": token}


def describe_instance_topology(world, request):
    def list_all():
        found = _selected(world, request.form)
        return [each for each in found if each.topology and each.state == "running"]

    if "InstanceId.101" in request.form:
        raise ApiError(400, "InvalidParameterValue", "At most 100 instance IDs may be given")
    size = page_size(request.form, 1, 20, most=100)
    page, token = next_page(world, request.form, size, list_all)
    items = [
        {
            "instanceId": each.id,
            "instanceType": "p5.48xlarge",
            "networkNodeSet": list(each.topology),
            "availabilityZone": world.region + each.zone,
        }
        for each in page
    ]
    return {"instanceSet": items, "nextToken": token}


ACTIONS = {
    "DescribeInstances": describe_instances,
    "DescribeInstanceTopology": describe_instance_topology,
}
