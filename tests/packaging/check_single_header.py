"""Checks .packaging/single_header.py: check_single_header.py EMULATOR

Each backend in include/roster/source is written out alone, in a folder of its name under the
current one. A program of two source files is built from it, linked with no more than the script
says, and run. Run this under tests/support/isolate.

Beast costs more to compile than any backend, so only gce's header holds it. The other clouds are
written out in their basic_ form, and borrow the transport from gce's object file.
"""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".packaging"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import headers
from aws_emulator import AwsEmulator
from support.emulator import Emulator
from support.environment import clean_environment

MAIN = """\
#include "roster.hpp"
#include <cstdio>

roster::result<roster::cluster_spec> find_cluster();

int main() {
  const auto spec = find_cluster();
  if (!spec) return std::puts(spec.error().message().c_str()), 1;
  std::puts(spec->task_address("worker", 0).value_or("no worker").c_str());
}
"""
FINDER = """\
#include "roster.hpp"
using namespace roster;

%s
result<cluster_spec> find_cluster() { return resolver{%s}.cluster_spec(); }
"""
OWN_POLICY = """\
struct own_policy {
  result<resolution> resolve(const context&) const {
    return resolution{cluster_spec::make({{"worker", {"oak:2222"}}}).value()};
  }
};
"""
LENDS = "net::any_transport beast() { return net::any_transport{net::beast_transport{}}; }\n"
BORROWS = "net::any_transport beast();\n"


def variables(**values):
    return lambda: nullcontext(values)


@contextmanager
def google():
    with Emulator(sys.argv[1]) as emulator:
        emulator.apply(
            groups=[{"name": "workers"}],
            vms=[{"name": "worker-0", "ip": "10.0.0.2", "group": "workers"}],
            tpus=[{"name": "pod", "node": {"networkEndpoints": [{"ipAddress": "10.0.0.3"}]}}],
        )
        yield emulator.env(https=True)


@contextmanager
def amazon():
    with AwsEmulator() as emulator:
        emulator.world.add(group="workers", ip="10.0.0.4")
        yield emulator.env()


@contextmanager
def kubernetes():
    """A file server with one list of pods, and a kubectl that points to it."""
    folder = Path("kubernetes").resolve()
    pod = {"metadata": {"name": "oak"}, "status": {"phase": "Running", "podIP": "10.0.0.5"}}
    listing = folder / "api/v1/namespaces/default/pods"
    listing.parent.mkdir(parents=True, exist_ok=True)
    listing.write_text(json.dumps({"metadata": {}, "items": [pod]}))
    files = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster = {"server": f"http://127.0.0.1:{server.server_port}"}
        config = json.dumps({"clusters": [{"cluster": cluster}], "users": [{"user": {}}]})
        (folder / "kubectl").write_text(f"#!/bin/sh\necho '{config}'\n")
        (folder / "kubectl").chmod(0o755)
        yield {"PATH": folder, "KUBECONFIG": folder / "kubectl"}
        server.shutdown()


class Use(NamedTuple):
    """How a program uses a header, and what it should then print."""

    policy: str
    surroundings: object = variables()
    prints: str = "oak:2222"
    also: tuple = ()
    declarations: str = ""


HOSTS = ("format/hosts.hpp",)
FILES = {"hosts": "oak\n", "pe_hosts": "oak 1 q@oak UNDEFINED\n"}
SLURM_STEP = variables(
    SLURM_JOB_ID=7,
    SLURM_STEP_ID=0,
    SLURM_STEP_NODELIST="oak",
    SLURM_STEP_TASKS_PER_NODE=1,
    SLURM_STEP_NUM_TASKS=1,
    SLURM_PROCID=0,
)
CLUSTER = '{"cluster": {"%s": ["oak:2222"]}}'
COMBINATORS = {"any_policy", "cached", "first_of", "merge"}
# A header that has no use here is still built into a program, beside a policy of the program's own.
ONLY_INCLUDED = Use("own_policy{}", declarations=OWN_POLICY)
USES = {
    "gce": Use(
        'gce{{"demo-project", "us-central1-a", "workers"}}', google, "10.0.0.2:8470", (), LENDS
    ),
    "ec2": Use(
        'basic_ec2<net::any_transport, aws::default_credentials>{{"", "workers"}, beast()}',
        amazon,
        "10.0.0.4:8470",
        ("aws/default_credentials.hpp",),
        BORROWS,
    ),
    "kubernetes": Use(
        'basic_kubernetes{{"app=trainer"}, beast()}', kubernetes, "10.0.0.5:2222", (), BORROWS
    ),
    "tpu": Use(
        "basic_tpu<net::any_transport, google::default_credentials>"
        '{{"demo-project", "us-central1-a", "pod"}, beast()}',
        google,
        "10.0.0.3:8470",
        ("google/default_credentials.hpp",),
        BORROWS,
    ),
    "command": Use('command<format::hosts>{{"echo", "oak"}}', also=HOSTS),
    "detected": Use("detected{}", variables(TF_CONFIG=CLUSTER % "worker")),
    "dns": Use('dns{{"localhost"}}', prints="127.0.0.1:2222"),
    "env": Use('env<format::hosts>{"PEERS"}', variables(PEERS="oak"), also=HOSTS),
    "file": Use('file<format::hosts>{"../hosts"}', also=HOSTS),
    "known_env": Use("known_env{}", variables(TF_CONFIG=CLUSTER % "worker")),
    "lsf": Use("lsf{}", variables(LSB_MCPU_HOSTS="oak 1")),
    "pbs": Use("pbs{}", variables(PBS_NODEFILE="../hosts")),
    "sagemaker": Use("sagemaker{}", variables(SM_HOSTS='["oak"]')),
    "sge": Use("sge{}", variables(PE_HOSTFILE="../pe_hosts")),
    "skypilot": Use("skypilot{}", variables(SKYPILOT_NODE_IPS="oak")),
    "slurm": Use("slurm{}", SLURM_STEP, "oak:16527"),
    "static_list": Use('static_list{{"worker", {"oak"}}}'),
    "tpu_env": Use("tpu_env{}", variables(TPU_WORKER_HOSTNAMES="oak"), "oak:8470"),
    "vertex_ai": Use("vertex_ai{}", variables(CLUSTER_SPEC=CLUSTER % "workerpool1")),
}


def generate(*words, folder="."):
    command = [sys.executable, "-B", headers.ROOT / ".packaging/single_header.py", *words]
    return subprocess.run(command, cwd=folder, text=True, capture_output=True, check=False)


def backends():
    """The names of the headers in source/, less those that are only a part of a backend."""
    for path in sorted((headers.FOLDER / "source").glob("*.hpp")):
        is_part = path.stem.startswith("basic_") or path.stem.endswith("_options")
        if headers.is_public(f"source/{path.name}") and not (is_part or path.stem in COMBINATORS):
            yield path.stem


def check_backend(name):
    use = USES.get(name, ONLY_INCLUDED)
    borrows = use.declarations == BORROWS
    folder = Path(name).resolve()
    folder.mkdir(exist_ok=True)
    run = partial(subprocess.run, cwd=folder, check=True)

    header = f"source/basic_{name}.hpp" if borrows else f"source/{name}.hpp"
    said = generate("roster.hpp", "resolver.hpp", header, *use.also, folder=folder)
    assert said.returncode == 0, said.stderr
    text = (folder / "roster.hpp").read_text()
    assert all(f"// {line}\n" in text for line in said.stderr.splitlines()[1:]), said.stderr
    libraries = "".join(re.findall(r"(?m)^Link with: (.*)", said.stderr)).split()
    if borrows:
        libraries += ["../gce/finder.o", "-lboost_json", "-lssl", "-lcrypto"]

    (folder / "main.cpp").write_text(MAIN)
    (folder / "finder.cpp").write_text(FINDER % (use.declarations, use.policy))
    # The header is parsed once, and each source file still gets all of its definitions.
    clang = ["clang++", "-std=c++17", "-Wall", "-Wextra", "-Werror", f"-Dfind_cluster=find_{name}"]
    run([*clang, "-fpch-instantiate-templates", "roster.hpp", "-o", "roster.pch"])
    run([*clang, "-include-pch", "roster.pch", "-c", "main.cpp", "finder.cpp"])
    (folder / "roster.pch").unlink()
    run([*clang, "main.o", "finder.o", *libraries, "-o", "program"])
    with use.surroundings() as extra:
        env = clean_environment(folder, extra)
        ran = run(["./program"], env=env, text=True, capture_output=True, timeout=60, check=False)
    assert (ran.returncode, ran.stdout) == (0, f"{use.prints}\n"), f"{name}: {ran}"


def check_arguments():
    def written(*words):
        said = generate("spelt.hpp", *words)
        assert said.returncode == 0, said.stderr
        return Path("spelt.hpp").read_text()

    plain = written("source/detected.hpp")
    assert "class detected " in plain and "class static_list " not in plain
    assert plain == written("roster/source/detected.hpp", "./include/roster/source/detected.hpp")
    assert "Link with: -lcrypto\n" in written("meeting/hmac_signer.hpp")
    assert "// Include it in exactly one source file.\n" in written("compiled/gce_src.hpp")

    refusals = {
        ("out.hpp", "gce"): "Did you mean source/gce.hpp?",
        ("out.hpp", "resolver.hpp", "source/kubernets.hpp"): "Did you mean source/kubernetes.hpp?",
        ("out.hpp", "zzz.hpp"): "Give a path under include/roster",
        ("out.hpp", "source/detail/union.hpp"): "such as source/merge.hpp",
        ("out.hpp", "src.hpp"): "<boost/json/src.hpp>",
        ("resolver.hpp", "source/gce.hpp"): "is one of roster's headers",
        ("core.hpp",): "is one of roster's headers",
        (headers.FOLDER / "none/out.hpp", "resolver.hpp"): "is in roster itself",
        ("none/out.hpp",): "Cannot write none/out.hpp",
    }
    for words, advice in refusals.items():
        said = generate(*words)
        assert said.returncode == 2 and advice in said.stderr, said
        assert not Path(words[0]).exists(), words

    Path("mine.cpp").write_text("int mine;")
    assert "not a generated header" in generate("mine.cpp").stderr
    assert Path("mine.cpp").read_text() == "int mine;"


def main():
    assert USES.keys() <= set(backends()), "a header that has a use here is gone"
    check_arguments()
    for name, content in FILES.items():
        Path(name).write_text(content)
    for name in sorted(backends(), key=lambda name: name != "gce"):
        print(name, flush=True)
        check_backend(name)


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) == 2 else __doc__)
