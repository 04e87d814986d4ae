"""The training programs' data readers and download, and the ways in which a run fails."""

import functools
import gzip
import json
import random
import signal
import struct
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.components import component
from support.environment import clean_environment
from support.processes import Processes, run

MODELS = Path(__file__).parents[2] / "examples/models"
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
CENSUS = ("--model-name", "CENSUS_WIDENDEEP")

# Loads a data set without TensorFlow, which is slow to import.
SUMMARISE = """
import hashlib, importlib, json, pathlib, sys
module, *path = sys.argv[1:]
data = importlib.import_module(module).SOURCE.load(pathlib.Path(*path) if path else None)
parts = data.training, data.held_out
content = b"".join(array.tobytes() for part in parts for array in (*part.features, part.labels))
print(json.dumps({"sizes": [len(part) for part in parts],
                  "label_sum": sum(int(part.labels.sum()) for part in parts),
                  "digest": hashlib.sha256(content).hexdigest()}))
"""


def python(*words):
    return [component("tensorflow") / "bin/python", "-B", *words]


@pytest.fixture
def load(tmp_path):
    def summary(*words, env=None):
        variables = clean_environment(tmp_path, env)
        return json.loads(run(python("-c", SUMMARISE, *words), env=variables, cwd=MODELS).stdout)

    return summary


@pytest.fixture
def train(tmp_path):
    def result(*flags, env=None, status=1):
        variables = clean_environment(tmp_path, env)
        return run(python(MODELS / "train.py", *flags), env=variables, status=status, timeout=120)

    return result


def made_up_census(rows=600):
    """A table laid out like UCI's adult.data, whose incomes have nothing to do with the rest."""
    pick = random.Random(1).choice
    return "".join(
        f"{pick(range(17, 90))}, {pick(['Private', 'State-gov', '?'])}, 1000, Masters, 14, "
        f"Divorced, {pick(['Sales', 'Tech-support'])}, Unmarried, Other, Female, "
        f"{pick([0, 5000])}, 0, 40, Peru, {pick(['<=50K', '<=50K', '>50K'])}\n"
        for _ in range(rows)
    )


def save(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def idx(*shape, fill=1):
    size = functools.reduce(int.__mul__, shape)
    return struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape) + bytes([fill]) * size


def write_images(folder, suffix="", pack=bytes):
    for part in ("train", "t10k"):
        save(folder / f"{part}-images-idx3-ubyte{suffix}", pack(idx(100, 2, 2)))
        save(folder / f"{part}-labels-idx1-ubyte{suffix}", pack(idx(100)))


def test_reads_fashion_mnist(load):
    summary = load("mnist", FASHION_MNIST)
    assert summary["sizes"] == [60_000, 10_000]
    assert summary["label_sum"] == 7_000 * sum(range(10))


def test_reads_the_labelled_rows_of_the_exported_census(load):
    summary = load("census", component("census") / "adult.csv")
    assert sum(summary["sizes"]) == 32_561
    assert summary["label_sum"] == 7_841


HEADER = (
    "age,workclass,fnlwgt,education,education-num,marital-status,occupation,relationship,race,sex,"
    "capital-gain,capital-loss,hours-per-week,native-country,income\n"
)
FORMS = {
    "adult.test": lambda text: "|1x3 Cross validator\n" + text.replace("K\n", "K.\n") + "\n",
    "export": lambda text: HEADER + text.replace(">50K", "large").replace("?", ""),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "exponents": lambda text: text.replace(" 5000,", " 5e+03,").replace(" 40,", " 40.0,"),
    "utf-16": lambda text: text.encode("utf-16"),
    "title-and-semicolons": lambda text: "Census\n\n" + (HEADER.upper() + text).replace(",", ";"),
    "other-column-order": lambda text: "\n".join(
        ",".join(reversed(line.split(","))) for line in (HEADER + text).splitlines()
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_census_reads_the_same_however_it_is_saved(load, tmp_path, form):
    text = made_up_census()
    plain = load("census", save(tmp_path / "adult.data", text))
    assert plain["label_sum"] == text.count(">50K")
    assert load("census", save(tmp_path / "saved", FORMS[form](text))) == plain


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row has an income"),
        (made_up_census(50), "too few"),
        (made_up_census(2) + "39, Private\n", "line 3: 2 columns"),
        (made_up_census(1).replace("50K", "60K"), "line 1: income is"),
        (made_up_census(1).replace(" 40,", " forty,"), "line 1: hours-per-week is 'forty'"),
        ("#REF!" + made_up_census(1)[2:], "line 1: age is '#ref!'"),
        (HEADER.replace("occupation", "job"), "line 1: the header lacks occupation"),
    ],
    ids=["empty", "short", "cut", "income", "number", "error-cell", "header"],
)
def test_bad_census_is_refused_with_its_place(train, tmp_path, content, message):
    stderr = train(*CENSUS, "--check", "--data", save(tmp_path / "table", content)).stderr
    assert stderr.startswith(f"train.py: {tmp_path}/table")
    assert message in stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Not found</html>", "not an IDX file"),
        (idx(100)[:-1], "promises 100 bytes, but 99 follow"),
        (gzip.compress(idx(100))[:-9], "damaged gzip"),
        (idx(99), "99 labels for 100 images"),
        (idx(100, fill=10), "label 10"),
    ],
    ids=["html", "cut", "cut-gzip", "count", "label"],
)
def test_bad_idx_file_is_refused_by_name(train, tmp_path, content, message):
    write_images(tmp_path)
    damaged = save(tmp_path / "t10k-labels-idx1-ubyte", content)
    stderr = train("--check", "--data", tmp_path).stderr
    assert stderr.startswith(f"train.py: {damaged}")
    assert message in stderr


@pytest.fixture
def site(tmp_path):
    """A folder, and the variable that makes it the place to download from."""
    folder = tmp_path / "site"
    folder.mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder, {"ROSTER_DATA_URL": f"http://127.0.0.1:{server.server_port}/"}
        server.shutdown()


@pytest.mark.parametrize("module", ["mnist", "census"])
def test_data_is_downloaded_once(load, site, module):
    folder, env = site
    write_images(folder, ".gz", gzip.compress)
    save(folder / "adult.data", made_up_census())
    downloaded = load(module, env=env)
    assert downloaded == load(module, folder)
    assert downloaded == load(module)  # where nothing answers at the URL


def test_bad_download_is_not_kept(train, site):
    folder, env = site
    save(folder / "adult.data", "<html>Please log in</html>")
    assert "Pass --data" in train(*CENSUS, "--check", env=env).stderr
    save(folder / "adult.data", made_up_census())
    assert "480 training and 120 held-out" in train(*CENSUS, "--check", env=env, status=0).stdout


def test_failed_download_says_what_to_pass(train):
    stderr = train("--check").stderr
    assert "Connection refused" in stderr
    assert "Pass --data with a folder that holds train-images-idx3-ubyte.gz" in stderr


def test_malformed_address_is_wrong_usage(train):
    assert "'oak' is not HOST:PORT" in train("--worker_hosts=oak", status=2).stderr


def start_worker(processes, home, port):
    """A server that knows of no other: train.py tells each about the rest."""
    config = {"cluster": {"worker": [f"127.0.0.1:{port}"]}, "task": {"type": "worker", "index": 0}}
    env = clean_environment(home, {"TF_CONFIG": json.dumps(config)})
    return processes.start(python(MODELS / "server.py"), env=env, log=home / f"{port}.log")


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Processes() as processes:
        start_worker(processes, tmp_path_factory.mktemp("worker"), 2301)
        yield "127.0.0.1:2301"


def test_model_that_learns_nothing_fails(train, worker, tmp_path):
    table = save(tmp_path / "table", made_up_census(3000))
    result = train(*CENSUS, "--data", table, f"--worker_hosts={worker}")
    assert "on worker 0, as there is no parameter server" in result.stdout
    assert f"worker 0 at {worker}: 150 steps" in result.stdout
    assert result.stdout.endswith("training failed\n")
    assert "not clearly above guessing" in result.stderr


def test_server_that_never_starts_is_named(train, worker):
    hosts = (f"--worker_hosts={worker}", "--ps_hosts=127.0.0.1:9")
    stderr = train("--data", FASHION_MNIST, *hosts, "--wait=1").stderr
    assert "ps 0 at 127.0.0.1:9 does not answer" in stderr


@pytest.mark.parametrize(
    ("number", "flags", "message"),
    [
        (signal.SIGKILL, [], "worker 1 at 127.0.0.1:2302 does not answer"),
        (signal.SIGSTOP, ["--timeout=2"], "did not end within 2 s"),
    ],
    ids=["dies", "hangs"],
)
def test_lost_server_fails_the_run(worker, processes, tmp_path, number, flags, message):
    victim = start_worker(processes, tmp_path, 2302)
    hosts = f"--worker_hosts={worker},127.0.0.1:2302"
    client = processes.start(
        python(MODELS / "train.py", "--data", FASHION_MNIST, hosts, "--steps=1000000", *flags),
        env=clean_environment(tmp_path),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert any(line.startswith("training: ") for line in client.stdout)
    victim.send_signal(number)
    assert message in client.communicate(timeout=60)[1]
    assert client.returncode == 1
