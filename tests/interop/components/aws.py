"""AWS's own clients."""

import json
from pathlib import Path

from support.components import component
from support.processes import run

CLIENTS = Path(__file__).parents[1] / "clients"


def boto3_program(name, env, given=None):
    """Runs a program of clients/, with JSON for its input and its output."""
    line = [component("aws") / "bin/python", CLIENTS / name]
    return json.loads(run(line, env=env, stdin=json.dumps(given), timeout=180).stdout)


def aws_command(*words, env):
    """Runs `aws`, and returns the JSON that it prints."""
    return json.loads(run([component("aws") / "bin/aws", *words], env=env, timeout=180).stdout)
