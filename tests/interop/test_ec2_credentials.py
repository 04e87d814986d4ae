"""How the source `ec2` finds keys and signs, beside `aws` and botocore."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from aws_emulator.api import service_of
from components.aws import (
    addresses,
    assert_no_secret,
    aws_command,
    boto3_program,
    pod_identity,
    web_identity,
    workers,
)
from support.doctor import Report
from support.processes import wait_until

ORDER = ["variables", "web", "file", "process", "config", "container", "node"]
IN_HOME = {"AWS_CONFIG_FILE": None, "AWS_SHARED_CREDENTIALS_FILE": None}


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


def test_the_order_is_that_of_aws_and_no_secret_is_shown(roster, aws, tmp_path):
    members = aws.world.add(2, group="g")
    setups = [offering(aws, tmp_path / kind, ORDER[n:]) for n, kind in enumerate(ORDER)]

    def theirs(env):
        key = aws_command("configure", "export-credentials", env=roster.env(env))
        return {aws.world.keys[key["AccessKeyId"]].owner}

    def ours(env):
        aws.requests.clear()
        done = roster("resolve", "ec2:g", "--format=json", "--verbose", env=env)
        assert workers(done) == addresses(members)
        assert "using credentials from" in done.stderr
        assert_no_secret(aws, done.stderr)
        return signers(aws)

    with ThreadPoolExecutor(2) as pool:
        wanted = list(pool.map(theirs, setups))
    assert list(map(ours, setups)) == wanted == [{kind} for kind in ORDER]


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("role_arn = arn:aws:iam::123456789012:role/r\nsource_profile = default\n", "role_arn"),
        ("sso_session = s\nsso_account_id = 123456789012\nsso_role_name = r\n", "SSO"),
        ("login_session = arn:aws:iam::123456789012:user/kim\n", "aws login"),
    ],
)
def test_other_kinds_are_refused_and_not_passed_over(roster, aws, tmp_path, config, name):
    aws.world.add(group="g")
    env = offering(aws, tmp_path, ["process", "container"], config)
    said = roster("resolve", "ec2:g", env=env, status=1).stderr
    assert name in said and "aws configure export-credentials" in said
    assert signers(aws) == set()

    # The way round that the message gives leaves the profile set.
    roster("resolve", "ec2:g", env=env | aws.world.issue("exported", temporary=True).variables())
    assert signers(aws) == {"exported"}


def test_signatures_are_botocores(roster, aws):
    aws.world.page_size = 1
    values = ["a b+c", "ü/é~*?\\", "=&%20;'\"<>", ""]
    for value in values:
        aws.world.add(2, group="g 1+é", tags={"k:e y": value}, topology=("t",))
    keys = [aws.key, aws.world.issue("temporary", temporary=True)]
    for key, path in zip(keys, ("", "/a path/"), strict=True):
        url = aws.api.url + path.replace(" ", "%20")
        env = aws.env() | key.variables() | {"AWS_ENDPOINT_URL": url}
        for source in ("ec2:g 1+é", *(f"ec2:tag:k:e y={value}" for value in values)):
            done = roster("resolve", source, "--order=topology", "--format=json", env=env)
            assert len(workers(done)) == (2 if "tag:" in source else 8), source

    assert {each.key.id for each in aws.requests} == {each.id for each in keys}
    recorded = [
        {
            "url": aws.api.url + each.target,
            "body": each.body.decode(),
            "type": each.headers["content-type"],
            "date": each.headers["x-amz-date"],
            "service": service_of(each),
            "region": aws.world.region,
            "key": [each.key.id, each.key.secret, each.key.token],
        }
        for each in aws.requests
    ]
    theirs = boto3_program("aws_signatures.py", roster.env(), recorded)
    assert [each.headers["authorization"] for each in aws.requests] == theirs


def test_a_key_is_kept_and_a_revoked_one_replaced(roster, aws):
    (own,) = aws.world.add(group="g")
    watcher = roster.start("watch", "ec2", "--interval=0.02", env=aws.env(own))
    wait_until(lambda: aws.steps().count("DescribeInstances") >= 3, "three polls")
    with aws.lock:
        (first,) = (key for key in aws.world.keys.values() if key.owner == "node")
        del aws.world.keys[first.id]
        (new,) = aws.world.add(group="g")
    assert any(new.ip in line for line in watcher.stdout)
    watcher.terminate()
    assert watcher.stderr.read() == ""


def test_a_key_is_renewed_by_its_expiry(roster, aws):
    (own,) = aws.world.add(group="g")
    # By roster's clock a key lasts 2 s. By AWS's it lasts a minute, so none is ever refused.
    aws.world.skew, aws.world.lifetime = -60, 62
    roster.start("watch", "ec2", "--interval=0.02", env=aws.env(own))
    wait_until(lambda: len({each.key.id for each in aws.requests if each.key}) > 1, "a new key")
    assert {each.status for each in aws.requests} <= {0, 200}


@pytest.mark.parametrize("kind", ["variables", "web", "container"])
def test_a_refused_secret_is_not_shown(roster, aws, tmp_path, kind):
    aws.world.add(group="g")
    env = offering(aws, tmp_path, [kind])
    hidden = aws.secrets()
    aws.world.keys.clear()
    aws.world.web_token = aws.world.container_token = "another"
    said = roster("resolve", "ec2:g", "--verbose", env=env, status=1).stderr
    assert [each for each in hidden if each[:16] in said] == []
    assert signers(aws) == set(), "it went on to the instance's role"


def test_doctor_checks_the_credentials(roster, aws):
    (own,) = aws.world.add(group="g", ip="127.0.0.1")

    def report(env):
        made = Report(roster, "ec2:eu-west-1/g", env=env)
        assert_no_secret(aws, made.output)
        return made

    report(aws.env(own)).expect("credentials", "passed", "role node")
    wrong = aws.env() | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    report(wrong).expect("credentials", "failed", fix="AWS_ACCESS_KEY_ID")
    report({}).expect("credentials", "failed", "no AWS credentials", fix="aws configure")
    aws.world.denied = {"ec2:DescribeInstances"}
    report(aws.env()).expect("credentials", "failed", fix="ec2:DescribeInstances")
