"""A real Slurm of three nodes, each a host of its own with four CPUs."""

import socket
from pathlib import Path

import pytest
from support.environment import clean_environment
from support.processes import Processes, run, wait_until

from components.network import GATEWAY, Hosts

NODES = {"node08": "10.3.0.8", "node09": "10.3.0.9", "node10": "10.3.0.10"}

CONFIGURATION = """
ClusterName=test
SlurmctldHost={controller}({gateway})
AuthType=auth/none
CredType=cred/none
SlurmUser=root
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=bf_interval=1,batch_sched_delay=0
StateSaveLocation={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
NodeName={nodes} CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm:
    nodes = NODES

    def __init__(self, folder, processes, hosts):
        self._folder = folder
        self.conf = folder / "slurm.conf"
        self.conf.write_text(
            CONFIGURATION.format(
                controller=socket.gethostname(),
                gateway=GATEWAY,
                folder=folder,
                nodes=",".join(NODES),
            )
        )
        self.hosts = {name: hosts.add(name, address) for name, address in NODES.items()}
        log = folder / "slurm.log"
        processes.start(["slurmctld", "-D"], env=self.env(), log=log)
        for name, host in self.hosts.items():
            (folder / name).mkdir()
            processes.start(host.command("slurmd", "-D", "-N", name), env=self.env(), log=log)
        wait_until(self._all_idle, "Slurm's nodes", log=log)

    def _all_idle(self):
        idle = self.run("sinfo", "--noheader", "--states=idle", "--format=%D", status=None)
        return idle.stdout.strip() == str(len(NODES))

    def env(self, extra=None):
        """The environment of Slurm's commands, which their tasks inherit."""
        return clean_environment(self._folder, {"SLURM_CONF": self.conf} | (extra or {}))

    def run(self, *command, env=None, **options):
        """Runs srun, salloc, sbatch, scontrol or the like, with the options of `run`."""
        return run(command, env=self.env(env), **{"cwd": self._folder} | options)


@pytest.fixture(scope="session")
def slurm(bridge, tmp_path_factory):
    if Path("/proc/self/setgroups").read_text().strip() == "deny":
        pytest.fail("Slurm's daemons call setgroups, so these tests must be started as root")
    with Hosts() as hosts, Processes() as processes:
        yield Slurm(tmp_path_factory.mktemp("slurm"), processes, hosts)
