"""Proves a cluster of running TensorFlow servers by training a model across it.

    python train.py --model-name MNIST --ps_hosts=elm:2222 --worker_hosts=oak:2222,fir:2222
    python train.py --model-name CENSUS_WIDENDEEP --data adult.data --check

This one process drives every worker. The variables live on the parameter servers, or on worker 0
if there are none. The servers (see server.py) are left as they were, ready for another run.

Without --data, the public data set is downloaded once into ~/.cache/roster/data (XDG_CACHE_HOME
moves it). ROSTER_DATA_URL names another folder on the web to take its files from.

The report goes to standard output, and its last line is "training passed" or "training failed".
The reason for a failure goes to standard error. The exit status is 0 only if every worker did all
its steps and the held-out accuracy is clearly above guessing, 2 for wrong usage, and otherwise 1.
"""

import argparse
import math
import os
import re
import sys
import threading
from pathlib import Path
from typing import NoReturn

if sys.hexversion < 0x030A0000:
    sys.exit(f"train.py: {sys.executable} is older than Python 3.10")

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

try:
    import census
    import liveness
    import mnist
    from dataset import DataError, Dataset
except ImportError as missing:
    sys.exit(f"train.py: {sys.executable} needs TensorFlow and NumPy: {missing}")

# Each model's data, and the share of the way from guessing to a perfect score that it must cover.
MODELS = {"MNIST": (mnist.SOURCE, 0.5), "CENSUS_WIDENDEEP": (census.SOURCE, 0.15)}

_ending = threading.Lock()


def addresses(text: str) -> list[str]:
    found = [word.removeprefix("grpc://") for word in text.replace(",", " ").split()]
    for address in found:
        parts = re.fullmatch(r"(\[[^\]]+\]|[^:/]+):([0-9]{1,5})", address)
        if not parts or not 0 < int(parts[2]) < 65536:
            raise argparse.ArgumentTypeError(f"{address!r} is not HOST:PORT")
    return found


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--model-name", "--model_name", choices=MODELS, type=str.upper, default="MNIST")
    add("--ps_hosts", "--ps-hosts", type=addresses, default=[], metavar="HOST:PORT,...")
    add("--worker_hosts", "--worker-hosts", type=addresses, default=[], metavar="HOST:PORT,...")
    add("--sync-replicas", "--sync_replicas", action="store_true", help="average every step")
    add("--data", type=Path, metavar="PATH", help="MNIST's folder, or the census table")
    add("--steps", type=positive, default=150, help="steps of each worker (%(default)s)")
    add("--wait", type=positive, default=60, help="seconds for the servers to start (%(default)s)")
    add("--timeout", type=positive, default=600, help="seconds for training (%(default)s)")
    add("--check", action="store_true", help="only check TensorFlow and the data")
    arguments = parser.parse_args()
    everyone = arguments.ps_hosts + arguments.worker_hosts
    if not arguments.worker_hosts and not arguments.check:
        parser.error("--worker_hosts needs at least one address")
    if repeated := sorted({address for address in everyone if everyone.count(address) > 1}):
        parser.error(f"given more than once: {', '.join(repeated)}")
    return arguments


def finish(failure: str = "") -> NoReturn:
    """Ends the process at once, from any thread: others may be stuck inside TensorFlow."""
    with _ending:
        if failure:
            print(f"train.py: {failure}", file=sys.stderr, flush=True)
        print("training failed" if failure else "training passed", flush=True)
        os._exit(1 if failure else 0)


def pass_mark(data: Dataset, share: float) -> float:
    guessing = data.guessing_accuracy()
    luck = 3 * math.sqrt(guessing * (1 - guessing) / len(data.held_out))
    return guessing + max(share * (1 - guessing), luck)


def train(arguments: argparse.Namespace, data: Dataset, mark: float) -> str:
    """Trains and reports. Returns the reason for a failure, or nothing."""
    import replicas
    import tensorflow as tf

    jobs = {"ps": arguments.ps_hosts, "worker": arguments.worker_hosts}
    cluster = {job: hosts for job, hosts in jobs.items() if hosts}
    if problems := liveness.wait_for(cluster, arguments.wait):
        return "; ".join(problems)
    liveness.watch(cluster, arguments.timeout, finish)
    home = ", ".join(arguments.ps_hosts) or "worker 0, as there is no parameter server"
    mode = "synchronised" if arguments.sync_replicas else "asynchronous"
    print(f"variables: on {home}")
    print(f"training: {arguments.model_name} with {mode} replicas", flush=True)
    try:
        outcome = replicas.train(
            arguments.model_name, data, cluster, arguments.steps, arguments.sync_replicas
        )
    except tf.errors.OpError as error:
        return "; ".join(liveness.unreachable(cluster)) or f"TensorFlow: {error.message}"
    for index, address in enumerate(arguments.worker_hosts):
        print(f"worker {index} at {address}: {outcome.steps[index]} steps")
    guessing = data.guessing_accuracy()
    print(f"accuracy: {outcome.accuracy:.3f} (guessing: {guessing:.3f}, pass mark: {mark:.3f})")
    if any(steps != arguments.steps for steps in outcome.steps):
        return f"not every worker did {arguments.steps} steps"
    return "" if outcome.accuracy > mark else "the accuracy is not clearly above guessing"


def main() -> None:
    arguments = parse_arguments()
    source, share = MODELS[arguments.model_name]
    try:
        data = source.load(arguments.data)
    except DataError as error:
        sys.exit(f"train.py: {error}")
    print(f"data: {len(data.training)} training and {len(data.held_out)} held-out examples")
    try:
        import tensorflow as tf
    except ImportError as error:
        sys.exit(f"train.py: {sys.executable} cannot import TensorFlow: {error}")
    print(f"TensorFlow: {tf.__version__}", flush=True)
    if not arguments.check:
        finish(train(arguments, data, pass_mark(data, share)))


if __name__ == "__main__":
    main()
