"""Runs clients that are not ours. Each program here prints JSON.

`env` is what `Emulator.env()` returns.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from support.components import component
from support.environment import clean_environment


class ClientError(Exception):
    """A client failed. The message is its standard error."""


def _run(command, env, stdin=""):
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [str(word) for word in command],
            env=clean_environment(home, env),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
    if done.returncode != 0:
        raise ClientError(done.stderr)
    return json.loads(done.stdout or "null")


def run_client(name, *arguments, env=None, stdin=""):
    """The output of one of the programs in this folder."""
    program = Path(__file__).with_name(f"{name}.py")
    return _run([component("tensorflow") / "bin/python", program, *arguments], env, stdin)


def gcloud(*arguments, env):
    """The output of a gcloud command."""
    binaries = component("gcloud") / "bin"
    env = {"CLOUDSDK_PYTHON": binaries / "python", **env}
    return _run([binaries / "gcloud", *arguments, "--format=json", "--quiet"], env)


def discovery_problems(requests):
    """What Google's discovery documents find wrong in the Compute and TPU requests of a log."""
    report = run_client("check_requests", stdin=json.dumps(requests))
    assert report["checked"] > 0, "the log holds no Compute or TPU request"
    return report["problems"]
