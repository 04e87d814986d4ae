"""Counts how often `roster run` names the rank that has hung or failed, and spares healthy jobs.

A job has four hosts, which are network namespaces, with one rank each. The scripts are those of
blame_workers/, and know nothing of roster. `tests/bench/run blame` runs it, isolated.

A target that is missed shows in the tables. A trial that cannot be run ends it with an error.
"""

import argparse
import contextlib
import os
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from interop.components.network import Hosts, make_bridge
from support.command import Roster
from support.components import component, path_with
from support.control import read_events
from support.environment import clean_environment
from support.job import NetworkJob
from support.processes import Processes, run, wait_until

COMMAND = Path(os.environ["ROSTER_BUILD"]) / "examples/cli/roster"
PYTHON = component("torch-jax") / "bin/python"
WORKERS = Path(__file__).with_name("blame_workers")
SIZE = 4
PATIENCE = 120  # For one trial
HANG_TIMEOUT = 3  # A step takes a hundredth of this.
SILENCE = 200  # The default of --hang-warning is 180.
FAULTY_STEP = 6
PROGRESS = re.compile(r"time=([\d.]+) step=(\d+)")
VERDICTS = ("right", "nobody", "wrong")

# Each restart takes the next line of $JOB/plan as its arguments. After the last, the job succeeds.
WORKER = """
echo $TORCHELASTIC_RESTART_COUNT $ROSTER_ROUND $(date +%s.%N) >>"$JOB/started"
arguments=$(sed -n "$((TORCHELASTIC_RESTART_COUNT + 1))p" "$JOB/plan")
[ -z "$arguments" ] || exec "$@" $arguments
"""

PYTORCH_HANGS = {
    "sleeps": "PyTorch, a rank sleeps",
    "spins": "PyTorch, a rank spins",
    "holds-gil": "PyTorch, a rank holds the GIL",
    "is-stopped": "PyTorch, a rank is stopped by SIGSTOP",
}
JAX_HANGS = {"sleeps": "JAX, a rank sleeps"}
FAILURES = {
    "plainly": "A rank raises",
    "in-finally": "The same, and `finally` closes the group",
    "slowly": "The same, and it then takes 2.5 s to exit",
}
HABITS = {
    "long-save": "Rank 0 saves",
    "slow-start": "The start is slow",
    "one-printer": "Only rank 0 prints",
}


class Fleet(contextlib.ExitStack):
    """A job that runs `script` once for each line of arguments in `plan`."""

    def __init__(self, name, script, plan, flags, options):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        network = self.enter_context(Hosts())
        hosts = [network.add(f"{name}{n}") for n in range(SIZE)]
        processes = self.enter_context(Processes())
        (folder / "plan").write_text("".join(f"{line}\n" for line in plan))
        self.logs = folder / "logs"
        self.job = NetworkJob(Roster(COMMAND, folder, processes), processes, folder)
        self.job.flags = [f"--log-dir={self.logs}", *flags]
        self.job.variables = {"TMPDIR": folder, "OMP_NUM_THREADS": 1}
        if not options.without_py_spy:
            self.job.variables["PATH"] = path_with("py-spy")
        self.job.command = ["sh", "-c", WORKER, "sh", PYTHON, WORKERS / script]
        self.job.start_all(*hosts)

    def require(self, condition, problem):
        if not condition:
            raise SystemExit(f"{problem}\n{self.story()}")

    def story(self):
        return "\n".join(f"{name}:\n{self.job.said(name)[-2000:]}" for name in self.job.agents)

    def has_ended(self):
        return all(agent.poll() is not None for agent in self.job.agents.values())

    def await_round(self, restarts):
        """Gives the round's number, and the time at which its last worker's process started."""

        def starts():
            return [row for row in self.job.rows("started") if int(row[0]) == restarts]

        with contextlib.suppress(AssertionError):
            wait_until(lambda: len(starts()) >= SIZE or self.has_ended(), "", timeout=PATIENCE)
        rows = starts()
        self.require(len(rows) == SIZE, f"{len(rows)} workers started after {restarts} restarts")
        return int(rows[0][1]), max(float(row[2]) for row in rows)

    def events(self, kind, number=None):
        """Those of all hosts, for one round or for all."""
        every = (each for file in self.logs.glob("events.*") for each in read_events(file, kind))
        return [each for each in every if number in (None, each["round"])]

    def progress(self, number, rank=0):
        """The time and the step of each line of progress."""
        log = self.logs / f"round-{number}.rank-{rank}.log"
        found = PROGRESS.findall(log.read_text(errors="replace") if log.exists() else "")
        return [(float(at), int(step)) for at, step in found]


@dataclass
class Trial:
    fault: str
    culprit: int
    verdict: str = ""
    restart_seconds: float = 0  # From the last line of progress

    def judge(self, named):
        """`named` has the ranks that each host has named. The worst answer counts."""
        if any(ranks and ranks != [self.culprit] for ranks in named):
            self.verdict = "wrong"
        else:
            self.verdict = "right" if all(named) else "nobody"


def draw(faults, options, name):
    """A group has the same culprits for a seed, whichever other groups are run."""
    chance = random.Random(f"{options.seed} {name}")
    return [Trial(each, chance.randrange(SIZE)) for _ in range(options.trials) for each in faults]


def has_reached_fault(steps):
    """The fault may keep rank 0 from finishing the step before it."""
    return bool(steps) and FAULTY_STEP - 2 <= steps[-1] < FAULTY_STEP


def run_trials(script, trials, cause, flags, options):
    """Runs them as the rounds of one job."""
    plan = [f"{each.fault} {each.culprit}" for each in trials]
    flags = [f"--max-restarts={len(trials)}", "--max-backoff=0", *flags]
    with Fleet("host", script, plan, flags, options) as fleet:
        rounds = [fleet.await_round(restarts) for restarts in range(len(trials) + 1)]
        fleet.require(fleet.job.statuses() == {0}, "the job has not succeeded")
        for trial, ((number, _), (_, restarted)) in zip(trials, pairwise(rounds), strict=True):
            which = f"round {number} ({script} {trial.fault} {trial.culprit})"
            progress = fleet.progress(number)
            steps = [step for _, step in progress]
            fleet.require(has_reached_fault(steps), f"{which} has ended after the steps {steps}")
            causes = {each["cause"] for each in fleet.events("round-ended", number)}
            fleet.require(causes == {cause}, f"{which} has ended with {causes}, not {cause}")
            events = [each for each in fleet.events(cause, number) if each.get("ends_round", True)]
            fleet.require(events, f"{which} has no {cause} event")
            trial.judge([named_in(each) for each in events])
            trial.restart_seconds = restarted - progress[-1][0]
            if trial.verdict != "right":
                print(f"{trial.verdict}: {which}: {events[0]['reason']}", file=sys.stderr)
    return trials


def named_in(event):
    if "ranks" in event:
        return event["ranks"]
    return [] if event["rank"] is None else [event["rank"]]


def under_torchrun(trial):
    """At its best: one agent sees all four workers, and they have @record.

    Agents on several hosts would each name a worker of their own.
    """
    torchrun = [PYTHON, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={SIZE}"]
    line = [*torchrun, WORKERS / "fail.py", trial.fault, trial.culprit, "--record"]
    with tempfile.TemporaryDirectory() as folder:
        env = clean_environment(folder, {"TMPDIR": folder})
        done = run(line, env=env, status=1, timeout=PATIENCE)
    steps = [int(step) for _, step in PROGRESS.findall(done.stdout)]
    named = re.search(r"^Root Cause.*?^ +rank +: (\d+)", done.stderr, re.DOTALL | re.MULTILINE)
    if not (has_reached_fault(steps) and named):
        raise SystemExit(f"torchrun has not run {trial}:\n{done.stdout}{done.stderr}")
    trial.judge([[int(named[1])]])
    return trial


def print_table(title, head, rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (head, *rows)]
    lines.insert(1, "|---|" + "--:|" * (len(head) - 1))
    print("", title, "", *lines, sep="\n", flush=True)


def tally(trials):
    counts = Counter(each.verdict for each in trials)
    return [counts[verdict] for verdict in VERDICTS]


def with_fault(trials, fault):
    return [each for each in trials if each.fault == fault]


def hangs(name, script, faults, options):
    """Gives the trials of each row."""
    limits = [f"--hang-timeout={HANG_TIMEOUT}", f"--start-timeout={PATIENCE}", "--progress=step="]
    trials = run_trials(script, draw(faults, options, name), "hang", limits, options)
    return {label: with_fault(trials, fault) for fault, label in faults.items()}


def print_hangs(groups):
    def row(label, trials):
        seconds = [each.restart_seconds - HANG_TIMEOUT for each in trials]
        times = (f"{each:.2f} s" for each in (statistics.median(seconds), max(seconds)))
        return [label, *tally(trials), *times]

    every = [each for trials in groups.values() for each in trials]
    print_table(
        f"Hangs, with --hang-timeout {HANG_TIMEOUT}. The target is 48 "
        "right of 50, and none wrong.\nA restart runs from the last line of progress plus the "
        "timeout, until the process of every\nworker of the next round has started, before its "
        "imports. The target is under 2 s.",
        ["Hang", "Right", "Nobody", "Wrong", "Median restart", "Slowest restart"],
        [row(*each) for each in (groups | {"All": every}).items()],
    )


def failures(options):
    ours = run_trials("fail.py", draw(FAILURES, options, "fail"), "worker-failed", [], options)
    theirs = [under_torchrun(Trial(each.fault, each.culprit)) for each in ours]
    rows = [
        [label, *tally(with_fault(ours, fault)), tally(with_fault(theirs, fault))[0]]
        for fault, label in FAILURES.items()
    ]
    print_table(
        "Failures. The target is 29 right of 30. roster has four hosts, and no @record. torchrun "
        'has one\nagent with all four workers, and @record, and its "Root Cause" counts.',
        ["Failure", "Right", "Nobody", "Wrong", "torchrun is right"],
        [*rows, ["All", *tally(ours), tally(theirs)[0]]],
    )


def healthy_row(label, fleet):
    statuses = fleet.job.statuses(SILENCE + PATIENCE)
    causes = {each["cause"] for each in fleet.events("round-ended")}
    is_ended = "hang" in causes
    fleet.require(is_ended or statuses == {0}, f"{label}: the job has ended with {statuses}")
    number, started = fleet.await_round(0)
    ended = max(datetime.fromisoformat(each["time"]) for each in fleet.events("round-ended"))

    def longest_silence(ranks):
        lines = (at for rank in ranks for at, _ in fleet.progress(number, rank))
        return max(b - a for a, b in pairwise(sorted([started, *lines, ended.timestamp()])))

    silences = longest_silence(range(SIZE)), max(longest_silence([n]) for n in range(SIZE))
    warnings = [each for each in fleet.events("hang") if not each["ends_round"]]
    most = max(Counter(each["agent"] for each in warnings).values(), default=0)
    said = "; ".join(sorted({" ".join(each["reason"].split()) for each in warnings}))
    return [label, *(f"{each:.0f} s" for each in silences), "yes" if is_ended else "no", most, said]


def print_healthy(fleets):
    silences = ["The job's longest silence", "A rank's"]
    print_table(
        "Healthy jobs, with the default flags. The target is that none is ended.",
        ["Job", *silences, "Ended", "Warnings on a host", "What they say"],
        [healthy_row(label, fleet) for label, fleet in fleets.items()],
    )


def parse_options():
    groups = ["failures", "pytorch-hangs", "jax-hangs", "healthy"]
    parser = argparse.ArgumentParser(prog="tests/bench/run blame")
    parser.add_argument("--trials", type=int, default=10, help="of each fault (default: 10)")
    parser.add_argument("--only", nargs="+", choices=groups, default=groups, help="groups to run")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the culprits")
    parser.add_argument("--without-py-spy", action="store_true", help="do not add it to PATH")
    options = parser.parse_args()
    if options.trials < 1:
        parser.error("--trials must be 1 or more")
    return options


def main():
    options = parse_options()
    tool = "without" if options.without_py_spy else "with"
    print(f"Seed {options.seed}, {tool} py-spy.", flush=True)
    make_bridge()
    with contextlib.ExitStack() as running:
        # These mostly sleep. Their imports fall among the failures, where nothing is timed.
        healthy = {
            label: running.enter_context(
                Fleet(habit, "healthy.py", [f"{habit} {SILENCE}"], [], options)
            )
            for habit, label in HABITS.items()
            if "healthy" in options.only
        }
        if "failures" in options.only:
            failures(options)
        hung = {}
        if "pytorch-hangs" in options.only:
            hung |= hangs("pytorch", "hang_pytorch.py", PYTORCH_HANGS, options)
        if "jax-hangs" in options.only:
            hung |= hangs("jax", "hang_jax.py", JAX_HANGS, options)
        if hung:
            print_hangs(hung)
        if healthy:
            print_healthy(healthy)


if __name__ == "__main__":
    main()
