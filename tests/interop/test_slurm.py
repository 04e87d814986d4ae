"""The slurm source in real steps, and its node lists against scontrol."""

import json
import random
import re

import pytest

# Each task reports in one write: its rank, its node, roster's exit status and what roster said.
REPORT = (
    'said=$("$0" resolve slurm --format tf-config "$@" 2>&1); status=$?; '
    "echo $SLURM_PROCID $SLURMD_NODENAME $status $(echo \"$said\" | tr -d '\\n')"
)


@pytest.fixture
def launch(slurm, roster):
    """Runs a Slurm command line, in which TASK stands for the report. Gives them by rank."""

    def run(line, *flags):
        task = ["sh", "-fc", REPORT, roster.path, *flags]
        words = [part for word in line.split() for part in (task if word == "TASK" else [word])]
        reports = [report.split(" ", 3) for report in slurm.run(*words).stdout.splitlines()]
        assert reports
        return [report[1:] for report in sorted(reports, key=lambda report: int(report[0]))]

    return run


def test_each_of_torchruns_processes_in_a_step_is_a_task(slurm, roster):
    torchrun = 'RANK=$((SLURM_PROCID * 2 + 1)) WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 exec "$@"'
    task = ["sh", "-c", torchrun, "sh", roster.path, "resolve", "--format=info"]
    views = map(json.loads, slurm.run("srun", "-N2", "-n2", *task).stdout.splitlines())
    places = sorted((view["rank"], view["local_rank"], view["world_size"]) for view in views)
    assert places == [(1, 1, 4), (3, 1, 4)]


def host(address):
    return address.rpartition(":")[0]


@pytest.mark.parametrize(
    "line",
    [
        "srun -N3 -n7 TASK",
        "srun -N3 -n7 -m cyclic TASK",
        "srun -N3 -n8 -m plane=2 TASK",
        "srun -N3 -n7 -m pack TASK",
        "srun -N3 -n7 -m *:cyclic,NoPack TASK",
        "srun -N3 -n7 -m cyclic:block,Pack TASK",
        "salloc -N3 -n7 -m nopack srun TASK",
        "srun -N3 -n14 -O -m cyclic TASK",
        "salloc -N3 -n9 srun --preserve-env -N2 -n3 -r1 TASK",
        "srun -w node10 -n2 TASK : -w node[08-09] -n2 TASK",
        "salloc -w node10 -n2 : -w node[08-09] -n2 srun --het-group=0,1 TASK",
        "salloc -w node10 -n2 : -w node[08-09] -n3 srun --het-group=1 TASK",
    ],
)
def test_every_task_sees_the_true_node_of_every_rank(launch, line):
    reports = launch(line)
    assert [status for _, status, _ in reports] == ["0"] * len(reports), reports
    views = [json.loads(said) for _, _, said in reports]
    addresses = views[0]["cluster"]["worker"]
    assert [host(address) for address in addresses] == [node for node, _, _ in reports]
    assert len(set(addresses)) == len(addresses)
    for rank, view in enumerate(views):
        assert view["cluster"] == {"worker": addresses}
        assert view["task"] == {"type": "worker", "index": rank}


@pytest.mark.parametrize(
    "line",
    [
        "srun -n3 -m arbitrary -w node08,node10,node09 TASK",
        "srun -w node[08-09] -n3 TASK : -w node10 -n1 -m cyclic TASK",
        "srun -w node[08-09] -n3 -m cyclic TASK : -w node10 -n1 -m block TASK",
    ],
)
def test_a_layout_that_cannot_be_known_fails_in_every_task(launch, line):
    for _, status, said in launch(line):
        assert status == "1", said
        assert "do not say which node has each rank" in said


def test_tasks_notice_a_layout_that_the_variables_hide(launch):
    line = "salloc -N3 -n12 srun -w node10 -N1 -n2 TASK : -w node[08-09] -N2 -n2 TASK"
    for _, status, said in launch(line):
        assert status == "1", said
        assert "did not place the ranks as its variables say" in said


def test_one_task_that_notices_can_end_the_whole_step(slurm, roster, tmp_path):
    # srun can drop the output that it relays from a step that it kills.
    task = [f"--error={tmp_path}/%N", roster.path, "exec", "slurm", "--", "sleep", "600"]
    hidden = ["-n2", "-m", "arbitrary", "-w", "node09,node08", *task]
    done = slurm.run("srun", "--kill-on-bad-exit", *hidden, ":", "-w", "node10", *task, status=None)
    assert done.returncode != 0
    errors = "".join(log.read_text() for log in tmp_path.iterdir())
    # srun passes "arbitrary" on in some runs only, so either of two refusals can come.
    assert re.search(r"roster: error: .* list the hosts in a file", errors), errors + done.stderr


def test_jobs_share_the_ranks_in_the_order_written(launch):
    reports = launch("srun -N3 -n3 TASK", "--jobs", "worker=2,chief=1", "--port", "7000")
    views = [json.loads(said) for _, _, said in reports]
    assert views[0]["cluster"] == {
        "worker": ["node08:7000", "node09:7000"],
        "chief": ["node10:7000"],
    }
    tasks = [(view["task"]["type"], view["task"]["index"]) for view in views]
    assert tasks == [("worker", 0), ("worker", 1), ("chief", 0)]


def test_two_jobs_on_one_node_get_different_ports(launch):
    first, second = (json.loads(launch("srun -w node08 -n2 TASK")[0][2]) for _ in range(2))
    assert len({*first["cluster"]["worker"], *second["cluster"]["worker"]}) == 4


def test_an_allocation_is_no_step(slurm, roster):
    done = slurm.run("salloc", "-n2", roster.path, "resolve", "slurm", status=1)
    assert "SLURM_STEP_NODELIST" in done.stderr
    assert "start the command with srun" in done.stderr


def random_ranges(rng):
    ranges, low = [], rng.choice([0, 7, 96, 998])
    for _ in range(rng.randint(1, 3)):
        high = low + rng.randint(0, 4)
        first = str(low).zfill(rng.randint(1, 4))
        ranges.append(first if high == low else f"{first}-{high}")
        low = high + rng.randint(1, 3)
    rng.shuffle(ranges)
    return f"[{','.join(ranges)}]"


def random_node_list(rng):
    """No name comes twice. Slurm 22.05 refuses a suffix, and has its own order for three groups."""
    items = []
    for stem in rng.sample(["elm", "oak-", "a1b", "gpu.x", "n_"], rng.randint(1, 4)):
        groups = [random_ranges(rng) for _ in range(rng.randint(0, 2))]
        items.append(stem + ("c".join(groups) or rng.choice(["z", "07"])))
    return rng.choice([",", " ", ",,"]).join(items)


def test_node_lists_expand_as_scontrol_expands_them(slurm, roster):
    rng = random.Random(1)
    for nodes in (random_node_list(rng) for _ in range(150)):
        expected = slurm.run("scontrol", "show", "hostnames", nodes)
        assert not expected.stderr
        names = expected.stdout.split()
        step = {
            "SLURM_JOB_ID": "1",
            "SLURM_STEP_ID": "0",
            "SLURM_PROCID": "0",
            "SLURM_STEP_NODELIST": nodes,
            "SLURM_STEP_NUM_TASKS": str(len(names)),
            "SLURM_STEP_TASKS_PER_NODE": f"1(x{len(names)})",
        }
        listed = roster("resolve", "slurm", "--format", "hosts", env=step).stdout.split()
        assert [host(address) for address in listed] == names, nodes
