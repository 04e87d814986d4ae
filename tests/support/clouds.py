"""A group of machines in either emulator, whose agents can be given notice."""

from aws_emulator import Event, Fault, Interruption


class GoogleGroup:
    def __init__(self, emulator):
        self.source = f"gce:{emulator.project}/{emulator.zone}/g"
        self._emulator = emulator
        emulator.apply(groups=[{"name": "g"}])

    def add(self, name, address):
        """Gives the variables of its agent, and the emulator's ports that this calls."""
        self._change(name, ip=address, group="g")
        env = self._emulator.env(vm=name)
        hosts = (self._emulator.host, env["GCE_METADATA_HOST"])
        return env, [int(each.rpartition(":")[2]) for each in hosts]

    def _change(self, name, **fields):
        self._emulator.apply(vms=[{"name": name, **fields}])

    def preempt(self, name):
        self._change(name, preempted=True)

    def remove(self, name):
        self._change(name, delete=True)

    def scale_in(self, name):
        self._change(name, stop_state="PENDING_STOP")

    def schedule(self, name, seconds):
        """Announces maintenance. None withdraws it."""
        self._change(name, on_host_maintenance="TERMINATE", maintenance_in=seconds)

    def migrate(self, name):
        self._change(name, maintenance_event="MIGRATE_ON_HOST_MAINTENANCE")

    def break_metadata(self, name, hangs):
        how = {"action": "stall"} if hangs else {"status": 503}
        self._emulator.fault(vm=name, path="computeMetadata", count=-1, **how)


class AwsGroup:
    source = "ec2"

    def __init__(self, aws):
        self._aws = aws
        self._instances = {}

    def add(self, name, address):
        aws = self._aws
        with aws.lock:
            (instance,) = aws.world.add(group="g", id=f"i-{len(self._instances):017}", ip=address)
        self._instances[name] = instance
        return aws.env(instance), [aws.api.port, aws.metadata(instance).port]

    def preempt(self, name):
        self._instances[name].interruption = Interruption(self._aws.world.now() + 120)

    def scale_in(self, name):
        self._instances[name].target_lifecycle = "Terminated"

    def schedule(self, name, seconds):
        now = self._aws.world.now()
        self._instances[name].events = [] if seconds is None else [Event(now + seconds)]

    def break_metadata(self, name, hangs):
        self._aws.faults.append(
            Fault(None, "hang" if hangs else "error", instance=self._instances[name])
        )


def group_on(cloud, request):
    if cloud == "gce":
        return GoogleGroup(request.getfixturevalue("emulator"))
    return AwsGroup(request.getfixturevalue("aws"))
