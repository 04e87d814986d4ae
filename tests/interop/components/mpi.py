"""MPICH and Open MPI as launchers over the tests' hosts, and what their processes report."""

from typing import NamedTuple

from support.components import component

from components.network import Hosts

# One write, so that the lines of two processes never mix. The launcher's own numbers come first.
REPORT = [
    "sh",
    "-c",
    (
        "echo $PMI_RANK$OMPI_COMM_WORLD_RANK $MPI_LOCALRANKID$OMPI_COMM_WORLD_LOCAL_RANK"
        " $(hostname) ${RANK:--1} ${LOCAL_RANK:--1} ${WORLD_SIZE:--1} ${MASTER_ADDR:--}"
    ),
]


class Process(NamedTuple):
    mpi_rank: int
    mpi_local_rank: int
    host: str
    rank: int
    local_rank: int
    world_size: int
    master: str


def reports(output):
    """What the processes that ran REPORT printed, in the launcher's order of ranks."""
    kinds = Process.__annotations__.values()
    lines = [zip(kinds, line.split(), strict=True) for line in output.splitlines()]
    return sorted(Process(*(kind(word) for kind, word in line)) for line in lines)


def assert_ranked_as_launched(processes, hosts):
    """Holds the variables of `roster exec` against where the launcher really put each rank."""
    assert [each.host for each in processes] == hosts
    for rank, each in enumerate(processes):
        assert (each.mpi_rank, each.rank) == (rank, rank)
        assert each.local_rank == hosts[:rank].count(each.host)
        assert (each.world_size, each.master) == (len(hosts), hosts[0])


def mpich():
    return [component("mpich") / "bin/mpiexec", "-launcher", "rsh", "-launcher-exec", Hosts.rsh]


def open_mpi(version):
    """Version 4 is the system's."""
    program = {4: "mpirun", 5: component("openmpi") / "bin/mpirun"}[version]
    agent = {4: ["--mca", "plm_rsh_agent"], 5: ["--prtemca", "plm_ssh_agent"]}[version]
    return [program, "--allow-run-as-root", "--bind-to", "none", *agent, Hosts.rsh]
