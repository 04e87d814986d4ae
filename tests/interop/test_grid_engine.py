"""The sge source in real jobs on two hosts."""

import json
import re
import shlex

import pytest
from components.mpi import REPORT, assert_ranked_as_launched, reports
from support.components import component


def sections(output):
    return [part.strip() for part in output.split("NEXT\n")]


@pytest.mark.parametrize("environment", ["fill", "spread"])
def test_the_tasks_are_the_slots_that_the_master_granted(grid_engine, roster, environment):
    commands = [
        "hostname",
        "qstat -g t",
        f"{roster.path} resolve sge --format json",
        f"{roster.path} resolve --format json",
    ]
    output = grid_engine.job("\necho NEXT\n".join(commands), "-pe", environment, "3")
    first, granted, named, detected = sections(output)
    hosts = [address.rpartition(":")[0] for address in json.loads(named)["worker"]]
    assert sorted(hosts) == sorted(re.findall(r"all\.q@(\w+)", granted))
    assert len(hosts) == 3 and hosts[0] == first
    assert detected == named


def test_mpich_starts_roster_through_grid_engine(grid_engine, roster):
    line = [component("mpich") / "bin/mpiexec", roster.path, "exec", "--", *REPORT]
    script = f"hostname\necho NEXT\n{shlex.join(map(str, line))} </dev/null\n"
    first, launched = sections(grid_engine.job(script, "-pe", "fill", "4"))
    (second,) = grid_engine.hosts.keys() - {first}
    assert_ranked_as_launched(reports(launched), [first, first, second, second])


def test_a_task_of_qrsh_is_told_that_it_has_no_list(grid_engine, roster):
    other = "$(awk 'NR == 2 { print $1 }' $PE_HOSTFILE)"
    script = f"qrsh -inherit {other} {roster.path} resolve sge </dev/null\necho status $?\n"
    output = grid_engine.job(script, "-pe", "spread", "2")
    assert "PE_HOSTFILE" in output and output.endswith("status 1\n")


def test_a_job_without_a_parallel_environment_is_no_cluster(grid_engine, roster):
    output = grid_engine.job(f"{roster.path} resolve sge\necho status $?\n")
    assert "PE_HOSTFILE" in output and output.endswith("status 1\n")
