"""The small programs under examples/."""

import json

import pytest
from support.processes import run

pytestmark = pytest.mark.example


@pytest.fixture
def example(build_dir, roster):
    def call(name, env=None, **options):
        (program,) = build_dir.glob(f"examples/**/roster-example-{name}")
        return run([program], env=roster.env(env), **options)

    return call


def test_static_list(example, roster):
    written = example("static_list", text=False).stdout
    hosts = roster("resolve", "file:-", "--format", "hosts", stdin=written, text=False).stdout
    assert hosts == b"oak:2222\nfir:2222\nelm:2222\n"


def test_own_policy(example):
    assert example("own_policy", {"RACK": "r7"}).stdout == "r7-0:2222\nr7-1:2222\n"
    in_slot_1 = example("own_policy", {"RACK": "r7", "RACK_SLOT": "1"})
    assert in_slot_1.stdout.endswith("This process has rank 1.\n")
    assert example("own_policy").stdout == "localhost:2222\n"
    assert "r 7" in example("own_policy", {"RACK": "r 7"}, status=1).stderr


@pytest.mark.parametrize("name", ["gce_member", "compile_once"])
def test_gce_member(example, emulator, name):
    emulator.apply(
        groups=[{"name": "g", "managed": True}],
        vms=[{"name": "w-{n}", "count": 2, "ip": "10.0.0.1", "group": "g"}],
    )
    env = emulator.env(vm="w-1", https=True, token=False)
    assert json.loads(example(name, env).stdout) == {
        "cluster": {"worker": ["10.0.0.1:8470", "10.0.0.2:8470"]},
        "task": {"type": "worker", "index": 1},
    }
