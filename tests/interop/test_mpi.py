"""MPICH reads the same host lists as roster, and MPICH and Open MPI launch `roster exec`."""

import pytest
from components.mpi import REPORT, assert_ranked_as_launched, mpich, open_mpi, reports
from support.processes import run


@pytest.fixture
def launch(roster, hosts):
    """Runs a launcher on oak, beside fir and elm, and returns its processes' reports."""
    oak, *_ = [hosts.add(name) for name in ("oak", "fir", "elm")]

    def start(*words, env=None):
        return reports(run(oak.command(*words, *REPORT), env=roster.env(env)).stdout)

    return start


@pytest.fixture
def written(tmp_path):
    def write(text, name="hosts"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def hosts_by_rank(roster, *args, env=None):
    addresses = roster("resolve", *args, "--format=hosts", env=env).stdout.split()
    assert len(set(addresses)) == len(addresses)
    return [address.rpartition(":")[0] for address in addresses]


def pbs_job(written, text):
    return {"PBS_JOBID": "7.oak", "PBS_ENVIRONMENT": "PBS_BATCH", "PBS_NODEFILE": written(text)}


def lsf_job(_written, text):
    return {"LSB_JOBID": "7", "LSF_BINDIR": "/nowhere", "LSB_MCPU_HOSTS": text}


def sge_job(written, text):
    return {"JOB_ID": "7", "PE": "mpi", "PE_HOSTFILE": written(text)}


@pytest.mark.parametrize(
    ("source", "job", "text"),
    [
        ("pbs", pbs_job, "oak\noak\nfir\n"),
        ("pbs", pbs_job, "fir\noak\nfir\nelm\noak\n"),
        ("lsf", lsf_job, "oak 2 fir 2 "),
        ("lsf", lsf_job, "fir 1 oak 2 fir 2 elm 1"),
        ("sge", sge_job, "oak 2 all.q@oak UNDEFINED\nfir 1 all.q@fir UNDEFINED\n"),
        ("sge", sge_job, "fir 1 a.q@fir 0,0\nelm 2 a.q@elm <NULL>\nfir 2 b.q@fir 0,1:0,2\n"),
    ],
)
def test_a_schedulers_list_is_ranked_as_mpich_ranks_it(roster, launch, written, source, job, text):
    env = job(written, text)
    # Without -n, MPICH starts as many processes as it reads slots.
    mpiexec = [*mpich(), "-rmk", source]
    placed = [each.host for each in launch(*mpiexec, env=env)]
    assert len(set(placed)) > 1
    assert hosts_by_rank(roster, source, env=env) == placed
    assert hosts_by_rank(roster, env=env) == placed, "when detected"
    assert_ranked_as_launched(launch(*mpiexec, roster.path, "exec", "--", env=env), placed)


@pytest.mark.parametrize(
    "text",
    [
        "oak:2\nfir:3\n",
        "fir\noak:2\nelm:1\n",
        "oak:1\nfir:2\noak:2\n",
        "# The first has the data.\nfir:2\n\noak:1\n",
    ],
)
def test_an_mpich_host_file_is_ranked_as_mpich_ranks_it(roster, launch, written, text):
    path = written(text)
    source = [f"file:{path}", "--read-as=mpich"]
    placed = [each.host for each in launch(*mpich(), "-f", path)]
    assert hosts_by_rank(roster, *source) == placed
    launched = launch(*mpich(), "-f", path, roster.path, "exec", *source, "--")
    assert_ranked_as_launched(launched, placed)


def test_slots_that_were_taken_for_ports_stop_the_launch(roster, hosts, written):
    oak, _ = hosts.add("oak"), hosts.add("fir")
    path = written("oak:2\nfir:2\n")
    command = [*mpich(), "-f", path, roster.path, "exec", f"file:{path}", "--", "echo", "started"]
    done = run(oak.command(*command), env=roster.env(), status=1)
    assert not done.stdout and "--read-as mpich" in done.stderr


def test_open_mpi_5_launches_from_a_host_file(roster, launch, written):
    path = written("oak slots=2\nfir slots=1\nelm slots=2\n")
    launched = launch(*open_mpi(5), "--hostfile", path, roster.path, "exec", f"file:{path}", "--")
    assert_ranked_as_launched(launched, ["oak", "oak", "fir", "elm", "elm"])


def test_local_ranks_rise_with_the_ranks_whatever_open_mpi_5_says(roster, launch):
    # With a made-up machine of two cores, this one's own do not matter.
    machine = {"HWLOC_SYNTHETIC": "core:2 pu:1", "HWLOC_THISSYSTEM": "0"}
    mpirun = [*open_mpi(5), "--oversubscribe", "--map-by", "core", "-n", "3"]
    launched = launch(*mpirun, roster.path, "exec", "static:oak:1,oak:2,oak:3", "--", env=machine)
    assert [each.mpi_local_rank for each in launched] == [0, 2, 1]
    assert_ranked_as_launched(launched, ["oak"] * 3)


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize(
    ("source", "placed"),
    [
        (["static:oak,fir", "--tasks-per-host=2"], "oak oak fir fir"),
        (["static:fir:1,fir:2,elm:1"], "fir fir elm"),
    ],
)
def test_mpirun_starts_from_the_hostfile_format(roster, launch, written, version, source, placed):
    path = written(roster("resolve", *source, "--format=hostfile").stdout)
    launched = launch(*open_mpi(version), "--hostfile", path, roster.path, "exec", *source, "--")
    assert_ranked_as_launched(launched, placed.split())


def test_open_mpi_4_puts_its_own_host_first_and_roster_notices(roster, hosts, written):
    oak, _ = hosts.add("oak"), hosts.add("fir")
    path = written("fir slots=1\noak slots=1\n")
    command = [*open_mpi(4), "--hostfile", path, roster.path, "exec", f"file:{path}", "--"]
    done = run(oak.command(*command, "echo", "started"), env=roster.env(), status=1)
    assert not done.stdout and "OMPI_COMM_WORLD_RANK" in done.stderr
