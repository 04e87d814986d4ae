"""A managed instance group of the emulator, whose VMs are hosts on the bridge."""

from support.meeting import REPORT, Member
from support.processes import kill


class Group:
    """Each of `machines` is a host that may become a VM of the same name."""

    def __init__(self, roster, emulator, machines):
        self._roster, self._emulator = roster, emulator
        self.machines = machines
        self._env = {}
        for host in machines:
            emulator.apply(vms=[{"name": host.name}])
            env = self._env[host] = roster.env(emulator.env(vm=host.name, token=False))
            for address in (emulator.host, env["GCE_METADATA_HOST"]):
                host.forward(int(address.rpartition(":")[2]))

    def begin(self, processes, folder, **group):
        """Empties the group. Its next members are among `processes`, and log to `folder`."""
        self._processes, self._folder = processes, folder
        self.members = {}
        self._emulator.reset(groups=[{"name": "g", "managed": True, **group}], delay_ms=20)
        for host in self.machines:
            host.heal()

    def boot(self, host, *flags, command=REPORT):
        """Lists a VM, and runs `roster exec gce` on it."""
        self._emulator.apply(vms=[{"name": host.name, "ip": host.address, "group": "g"}])
        line = host.command(self._roster.path, "exec", "gce", "--verbose", *flags, "--", *command)
        stem = self._folder / host.name
        self.members[host] = Member(self._processes, line, stem, env=self._env[host])
        return self.members[host]

    def delete(self, host, *, silently):
        """Ends a VM. If `silently`, its peers are not told that its connections have closed."""
        if silently:
            host.cut()
        kill(self.members[host].process)
        self._emulator.apply(vms=[{"name": host.name, "delete": True}])
