"""An all-reduce in each framework, and what it prints."""

import re
from pathlib import Path

from support.components import component

PROGRAM = Path(__file__).parents[1] / "programs/all_reduce.py"


def all_reduce(framework):
    name = "tensorflow" if framework == "tensorflow" else "torch-jax"
    return [component(name) / "bin/python", PROGRAM, framework]


def sums(output):
    return sorted(re.findall(r"^rank .*", output, re.MULTILINE))
