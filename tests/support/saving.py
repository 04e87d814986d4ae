"""Runs examples/pytorch/train.py as a job's command, and checks that it loses no step."""

import re
from pathlib import Path

from support.components import component
from support.job import ANNOUNCE

TRAIN = Path(__file__).parents[2] / "examples/pytorch/train.py"


class Training:
    """Give `direct` or `wrapped` to `job.command`. It trains until `end_after` says otherwise."""

    def __init__(self, job):
        self._job = job
        self._last_step = job.folder / "last-step"
        self._last_step.write_text("1000000")
        self.checkpoint = job.folder / "checkpoint.pt"
        self.python = component("torch-jax") / "bin/python"
        # All rounds and hosts write to one file, which so has their lines in order.
        line = f'{self.python} {TRAIN} {self.checkpoint} --steps="$(cat {self._last_step})"'
        output = '"$JOB/training.log"'
        self.direct = ["sh", "-c", f"{ANNOUNCE}; exec {line} >>{output}"]
        script = f"set -e; {ANNOUNCE}; trap 'echo cleaned up' EXIT; {line} | tee -a {output}"
        self.wrapped = ["bash", "-c", f"{script}; echo went on >>{output}"]
        (job.folder / "training.log").touch()

    def said(self):
        return self._job.said("training")

    def steps(self):
        """Every step that was taken, in order."""
        return [int(each) for each in re.findall(r"step (\d+) with", self.said())]

    def saves(self):
        return [int(each) for each in re.findall(r"saved step (\d+)", self.said())]

    def signals(self, rank):
        """The names of those that a rank has got, in all rounds."""
        return re.findall(rf"rank {rank} got (SIG[A-Z]+\d?)", self.said())

    def until_training(self, size):
        """Waits for the next round, and for steps of it. Returns its workers."""
        workers = self._job.next_round(size)
        self.until_steps(2)
        assert re.findall(r"with (\d+) ranks", self.said())[-1] == str(size)
        return workers

    def until_steps(self, count):
        wanted = len(self.steps()) + count
        self._job.until(lambda: len(self.steps()) >= wanted, f"{count} more steps", timeout=180)

    def until_saves(self, count):
        self._job.until(lambda: len(self.saves()) >= count, f"save {count}")

    def end_after(self, count):
        """Has the next round finish the job in so many steps. Call it between rounds."""
        self._last_step.write_text(str(self.steps()[-1] + count))

    def check(self):
        """Once the workers have gone: each step was taken once, and the last is saved."""
        steps = self.steps()
        assert steps and steps == list(range(1, len(steps) + 1)), self._job.story()
        assert self.saves()[-1:] == steps[-1:], self._job.story()
