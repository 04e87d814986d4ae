"""The example whose main file is built without exceptions or RTTI."""

import pytest
from support.environment import clean_environment
from support.processes import run

pytestmark = pytest.mark.example


@pytest.fixture
def example(build_dir, emulator, tmp_path):
    emulator.apply(
        groups=[{"name": "workers"}],
        vms=[{"name": "worker-{n}", "count": 2, "ip": "10.0.0.2", "group": "workers"}],
    )
    program = build_dir / "examples/no_exceptions/roster-example-no_exceptions"

    def call(env, status):
        command = [program, "demo-project", "us-central1-a", "workers"]
        return run(command, env=clean_environment(tmp_path, env), status=status)

    return call


def test_lists_a_group_over_https(example, emulator):
    assert (
        example(emulator.env(vm="worker-0", https=True), 0).stdout
        == "10.0.0.2:8470\n10.0.0.3:8470\n"
    )


def test_an_untrusted_server_is_an_error_and_no_crash(example, emulator):
    env = {
        name: value
        for name, value in emulator.env(vm="worker-0", https=True).items()
        if "CERT" not in name
    }
    assert "certificate" in example(env, 1).stderr
