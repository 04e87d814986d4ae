"""What the tests of the source `ec2` share."""

import json
import shlex

IN_HOME = {"AWS_CONFIG_FILE": None, "AWS_SHARED_CREDENTIALS_FILE": None}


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


def key_lines(key):
    return "".join(f"{name.lower()} = {value}\n" for name, value in key.variables().items())


def process_line(key, folder):
    printed = {"Version": 1, "AccessKeyId": key.id, "SecretAccessKey": key.secret}
    (folder / "the key").write_text(json.dumps(printed | {"SessionToken": key.token}))
    return f"credential_process = cat {shlex.quote(str(folder / 'the key'))}\n"


def offering(aws, home, kinds, more_config=""):
    """The variables of a process on an instance that also has these kinds of credentials."""
    (home / ".aws").mkdir(parents=True)
    env = aws.env(aws.world.instances[0]) | IN_HOME | {"HOME": home, "AWS_PROFILE": "work"}
    keys = f"[default]\n{key_lines(aws.world.issue('another profile'))}"
    config = f"[profile work]\nregion = {aws.world.region}\n{more_config}"
    if "variables" in kinds:
        env |= aws.world.issue("variables").variables()
    if "web" in kinds:
        env |= web_identity(aws, home)
    if "file" in kinds:
        keys += f"[work]\n{key_lines(aws.world.issue('file', temporary=True))}"
    if "process" in kinds:
        config += process_line(aws.world.issue("process", temporary=True), home)
    if "config" in kinds:
        config += key_lines(aws.world.issue("config"))
    if "container" in kinds:
        env |= pod_identity(aws, home)
    (home / ".aws/credentials").write_text(keys)
    (home / ".aws/config").write_text(config)
    return env


def signers(aws):
    return {each.key.owner for each in aws.requests if each.key}
