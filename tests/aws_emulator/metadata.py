"""An instance's metadata service, IMDSv2 only, and a container's credentials."""

import json
import secrets
import time

from aws_emulator.wire import Reply, timestamp
from aws_emulator.world import ACCOUNT

TOKEN_PATH = "/latest/api/token"
ROLES_PATH = "/latest/meta-data/iam/security-credentials/"
CONTAINER_PATH = "/v1/credentials"


def _text(text):
    return Reply(text.encode(), headers={"Content-Type": "text/plain"})


def _credentials(key):
    return {
        "AccessKeyId": key.id,
        "SecretAccessKey": key.secret,
        "Token": key.token,
        "Expiration": timestamp(key.expires),
    }


def _new_token(world, instance, request):
    seconds = request.headers.get("x-aws-ec2-metadata-token-ttl-seconds", "")
    if request.method != "PUT":
        return Reply(status=405)
    if not seconds.isdigit() or not 1 <= int(seconds) <= 21600:
        return Reply(status=400)
    token = secrets.token_urlsafe(40) + "=="
    world.metadata_tokens[token] = (instance, world.now() + int(seconds))
    reply = _text(token)
    reply.headers["X-Aws-Ec2-Metadata-Token-Ttl-Seconds"] = seconds
    return reply


def _event(number, event):
    def text(seconds):
        return time.strftime("%d %b %Y %H:%M:%S GMT", time.gmtime(seconds)).lstrip("0")

    return {
        "NotBefore": text(event.not_before),
        "Code": event.code,
        "Description": "scheduled maintenance",
        "EventId": f"instance-event-{number:017x}",
        "NotAfter": text(event.not_before + 7200),
        "State": event.state,
    }


def _notices(instance):
    """What the service says of the instance's end, by path."""
    events = [_event(*each) for each in enumerate(instance.events, 1)]
    values = {"events/maintenance/scheduled": json.dumps(events, indent=2)}
    if spot := instance.interruption:
        action = {"action": spot.action, "time": timestamp(spot.time)}
        values["spot/instance-action"] = json.dumps(action)
    if instance.rebalance:
        hint = {"noticeTime": timestamp(instance.rebalance)}
        values["events/recommendations/rebalance"] = json.dumps(hint)
    if instance.group:
        values["autoscaling/target-lifecycle-state"] = instance.target_lifecycle
    return {f"/latest/meta-data/{path}": value for path, value in values.items()}


def answer_instance(world, instance, request):
    if request.path == TOKEN_PATH:
        return _new_token(world, instance, request)
    token = request.headers.get("x-aws-ec2-metadata-token")
    owner, end = world.metadata_tokens.get(token, (None, 0))
    if owner is not instance or world.now() > end:
        return Reply(status=401)
    if instance.role and request.path == ROLES_PATH + instance.role:
        key = world.issue(instance.role, temporary=True)
        head = {"Code": "Success", "LastUpdated": timestamp(world.now()), "Type": "AWS-HMAC"}
        return _text(json.dumps(head | _credentials(key), indent=2))
    identity = {
        "accountId": ACCOUNT,
        "availabilityZone": world.region + instance.zone,
        "billingProducts": None,
        "instanceId": instance.id,
        "privateIp": instance.ip,
        "region": world.region,
        "version": "2017-09-30",
    }
    value = {
        "/latest/meta-data/instance-id": instance.id,
        "/latest/meta-data/placement/region": world.region,
        "/latest/meta-data/placement/availability-zone": identity["availabilityZone"],
        "/latest/dynamic/instance-identity/document": json.dumps(identity, indent=2),
        ROLES_PATH.rstrip("/"): instance.role,
        **_notices(instance),
    }.get(request.path.rstrip("/"))
    return _text(value) if value else Reply(b"<html>404 - Not Found</html>", 404)


def answer_container(world, request):
    if request.headers.get("authorization") != world.container_token:
        return Reply(b"Service account token cannot be validated", 401)
    return _text(json.dumps(_credentials(world.issue("container", temporary=True))))
