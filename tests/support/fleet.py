"""A coordinator and its clients in the emulator, for tests of `roster world-size`."""

import json

OTHER_KEYS = {"ssh-keys": "kim:ssh-ed25519 AAAA é\n", "enable-oslogin": "TRUE", "blank": ""}
OLD_SCRIPT = "#!/bin/sh\r\necho 'old' \\ \"quoted\"\n"
TEMPLATE = "#!/bin/sh\ntrain {rank_arg} {world_size_arg} {host_arg} {nic_arg}\n"
HOST = "10.9.0.2"


class Fleet:
    """Creates the VMs, and runs the command over them."""

    def __init__(self, roster, emulator, folder, clients=3):
        self.roster, self.emulator, self.clients = roster, emulator, clients
        self.template = folder / "template.sh"
        self.template.write_text(TEMPLATE)
        metadata = OTHER_KEYS | {"startup-script": OLD_SCRIPT}
        emulator.reset(
            vms=[
                {"name": "fl-federator-0", "ip": HOST, "metadata": metadata},
                {"name": "fl-client-{n}", "first": 1, "count": clients, "metadata": metadata},
                {"name": "bystander", "metadata": metadata},
            ]
        )
        self.original = self.metadata()

    def metadata(self):
        return {vm["name"]: vm["metadata"] for vm in self.emulator.vms()}

    def expected(self):
        """All metadata after a whole run."""
        wanted = {name: dict(keys) for name, keys in self.original.items()}
        size = self.clients + 1
        for rank in range(size):
            keys = wanted[f"fl-client-{rank}" if rank else "fl-federator-0"]
            keys["roster-rank"], keys["roster-world-size"] = str(rank), str(size)
            keys["roster-coordinator"] = HOST
            if rank:
                keys["startup-script"] = f"#!/bin/sh\ntrain {rank} {size} {HOST} ens4\n"
        return wanted

    def arguments(self, **changes):
        """The command line. A change to None drops that flag."""
        flags = {
            "project": self.emulator.project,
            "zone": self.emulator.zone,
            "coordinator_name": "fl-federator-{rank}",
            "client_name": "fl-client-{rank}",
            "num_clients": self.clients,
            "template": self.template,
        } | changes
        given = {name.replace("_", "-"): flags[name] for name in flags if flags[name] is not None}
        return ["world-size", *(f"--{name}={value}" for name, value in given.items())]

    def run(self, *more, status=0, env=None, **changes):
        return self.command(*self.arguments(**changes), *more, status=status, env=env)

    def restore(self, backup, *more, status=0):
        return self.command("world-size", "--restore", backup, *more, status=status)

    def command(self, *words, status=0, env=None):
        """The finished process, with its `report` and each VM's entry in `vms`."""
        env = self.emulator.env() | (env or {})
        done = self.roster(*words, "--format=json", env=env, status=status)
        done.report = json.loads(done.stdout or "{}")
        done.vms = {vm["name"]: vm for vm in done.report.get("vms", [])}
        done.results = [vm["result"] for vm in done.vms.values()]
        return done

    def writes(self, vm=""):
        path = f"{vm}/setMetadata"
        return [each for each in self.emulator.requests() if each["path"].endswith(path)]

    def backups(self):
        return sorted(self.roster.home.glob(".local/state/roster/world-size/*.json"))
