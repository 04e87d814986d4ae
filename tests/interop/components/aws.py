"""AWS's own clients, and what the tests of the source `ec2` share."""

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


def workers(done):
    """The addresses that `roster resolve --format json` printed."""
    return json.loads(done.stdout)["worker"]


def addresses(instances):
    """What these instances of the emulator must resolve to by default."""
    return [f"{each.ip}:8470" for each in sorted(instances, key=lambda each: each.id)]


def web_identity(aws, folder):
    """The variables of a pod whose service account has the role `web`."""
    (folder / "web-token").write_text(aws.world.web_token)
    return {
        "AWS_WEB_IDENTITY_TOKEN_FILE": folder / "web-token",
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/web",
    }


def pod_identity(aws, folder):
    """The variables of a container that has a role."""
    (folder / "pod-token").write_text(aws.world.container_token)
    return {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": aws.container_url,
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": folder / "pod-token",
    }


def assert_no_secret(aws, text):
    # A part is enough to tell, and shows also where the rest was escaped or cut off.
    assert [each for each in aws.secrets() if each[:16] in text] == []
