"""What exists in the account, and how the services behave. Tests change these objects directly."""

import base64
import hashlib
import ipaddress
import math
import secrets
import time
from dataclasses import dataclass, field

ACCOUNT = "123456789012"


@dataclass
class Group:
    name: str
    desired: int | None = None  # None for as many as it has instances
    capacity_type: str | None = None  # units, vcpu or memory-mib


@dataclass
class Interruption:
    """Of a Spot instance."""

    time: float  # by `World.now`
    action: str = "terminate"  # or stop, or hibernate


@dataclass
class Event:
    """A scheduled event."""

    not_before: float  # by `World.now`
    code: str = "instance-stop"
    state: str = "active"  # or completed, or canceled


@dataclass
class Instance:
    id: str
    ip: str
    public_ip: str | None = None
    ipv6: str | None = None
    primary_ipv6: bool = True  # whether `ipv6` is also at the top of the item
    second_ip: str | None = None  # of another interface, which is listed first
    state: str = "running"
    zone: str = "a"
    tags: dict = field(default_factory=dict)
    topology: tuple = ()  # outermost first
    group: str | None = None
    lifecycle: str = "InService"
    health: str = "Healthy"
    weight: int | None = None
    lag: float = 0  # how many more listings of EC2 leave it out
    role: str | None = "node"
    interruption: Interruption | None = None
    events: list = field(default_factory=list)
    rebalance: float | None = None  # when it was recommended
    target_lifecycle: str = "InService"  # served only in a group

    def all_tags(self):
        return self.tags | ({"aws:autoscaling:groupName": self.group} if self.group else {})


@dataclass
class Key:
    owner: str
    id: str
    secret: str
    token: str | None
    expires: float

    def variables(self):
        token = {"AWS_SESSION_TOKEN": self.token} if self.token else {}
        return {"AWS_ACCESS_KEY_ID": self.id, "AWS_SECRET_ACCESS_KEY": self.secret} | token


def _random_text(size):
    """Always with the characters that need escaping in a form."""
    return f"{base64.b64encode(secrets.token_bytes(size)).decode()}+/="


@dataclass
class World:
    region: str = "eu-west-1"
    instances: list = field(default_factory=list)
    groups: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)
    denied: set = field(default_factory=set)  # permissions such as ec2:DescribeInstances
    web_token: str = field(default_factory=lambda: _random_text(60))
    container_token: str = field(default_factory=lambda: _random_text(30))
    metadata_tokens: dict = field(default_factory=dict)  # each one's instance and end
    lifetime: float = 6 * 3600  # of temporary keys
    skew: float = 0  # the seconds by which AWS's clock is ahead
    page_size: float = math.inf
    empty_pages: bool = False  # one comes before each other page
    pages: dict = field(default_factory=dict)  # what is left of each listing, by its token

    def now(self):
        return time.time() + self.skew

    def add(self, count=1, **fields):
        """Launches instances, and returns them. Their ids are in no order."""
        if group := fields.get("group"):
            self.groups.setdefault(group, Group(group))
        first = len(self.instances)
        for number in range(first, first + count):
            name = "i-0" + hashlib.sha256(str(number).encode()).hexdigest()[:16]
            address = str(ipaddress.ip_address("10.0.0.4") + number)
            self.instances.append(Instance(**{"id": name, "ip": address} | fields))
        return self.instances[first:]

    def issue(self, owner, *, temporary=False):
        """Makes a key."""
        name = ("ASIA" if temporary else "AKIA") + secrets.token_hex(8).upper()
        token = _random_text(300) if temporary else None
        expires = self.now() + self.lifetime if temporary else math.inf
        self.keys[name] = Key(owner, name, _random_text(27), token, expires)
        return self.keys[name]
