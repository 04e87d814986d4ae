"""The data sets that the models train on here, and what a run that passed must show."""

import re
from pathlib import Path

from support.components import component

DATA = {
    "MNIST": Path("/usr/share/datasets/fashion-mnist"),
    "CENSUS_WIDENDEEP": component("census") / "adult.csv",
}


def assert_trained(output, what, workers=2):
    assert f"training: {what} replicas" in output, output
    assert re.findall(r"worker \d+ at \S+: (\d+) steps", output) == ["150"] * workers
    accuracy, guessing = re.search(r"accuracy: (\S+) \(guessing: (\S+),", output).groups()
    assert float(accuracy) > max(0.7, float(guessing) + 0.05)
    assert output.endswith("PASSED\n")
