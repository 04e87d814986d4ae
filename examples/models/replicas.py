"""Trains a replica of a model on every worker, from one graph and one session."""

import itertools
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

import networks
import numpy as np
import tensorflow as tf
from dataset import Array, Dataset, Examples
from networks import Network, Tensor

BATCH_SIZE = 100
LEARNING_RATE = 0.1

v1 = tf.compat.v1
tf.get_logger().setLevel("ERROR")  # its own optimizer uses deprecated calls, and warns of them


class Replica:
    """The model's computation on one worker, with a count of steps that lives on that worker."""

    def __init__(self, index: int, network: Network, examples: Examples) -> None:
        self._device = f"/job:replica/task:{index}"
        self._examples = examples
        self._random = np.random.default_rng(index)
        with tf.device(self._device):
            arrays = (*examples.features, examples.labels)
            self._inputs = [v1.placeholder(a.dtype, (None, *a.shape[1:])) for a in arrays]
            *features, labels = self._inputs
            logits = network(*features)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
            self.loss = tf.reduce_mean(losses)
            self.predictions = tf.argmax(logits, axis=1)
            self.steps = tf.Variable(0, dtype=tf.int64, trainable=False)

    def count_step(self, update: Tensor) -> Tensor:
        """An operation that counts a step once this worker's loss has gone into `update`."""
        with tf.device(self._device), tf.control_dependencies([self.loss, update]):
            return self.steps.assign_add(1, read_value=False)

    def feed(self, examples: Examples) -> dict[Tensor, Array]:
        return dict(zip(self._inputs, (*examples.features, examples.labels), strict=True))

    def next_batch(self) -> dict[Tensor, Array]:
        rows = self._random.integers(len(self._examples), size=BATCH_SIZE)
        return self.feed(self._examples.take(rows))


class Team:
    """Replicas that take their steps together, with one update from the mean of their losses."""

    def __init__(self, replicas: list[Replica], optimizer: Tensor) -> None:
        self._replicas = replicas
        loss = tf.add_n([replica.loss for replica in replicas]) / len(replicas)
        update = optimizer.minimize(loss, colocate_gradients_with_ops=True)
        self._step = [replica.count_step(update) for replica in replicas]

    def train(self, session: Tensor, steps: int) -> None:
        for _ in range(steps):
            batches = (replica.next_batch().items() for replica in self._replicas)
            session.run(self._step, dict(itertools.chain(*batches)))


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    steps: list[int]  # as each worker counted them


def train(
    model: str, data: Dataset, cluster: dict[str, list[str]], steps: int, synchronised: bool
) -> Outcome:
    workers, stores = cluster["worker"], cluster.get("ps", [])
    homes = [f"/job:store/task:{index}" for index in range(len(stores))]
    # With a ClusterDef of its own, a session uses exactly the given servers, whichever cluster they
    # were started in. TensorFlow requires its job names to differ from the servers' own.
    spec = tf.train.ClusterSpec({"replica": workers} | ({"store": stores} if stores else {}))
    config = v1.ConfigProto(cluster_def=spec.as_cluster_def(), isolate_session_state=True)
    with tf.Graph().as_default():
        variables = networks.Variables(itertools.cycle(homes or ["/job:replica/task:0"]))
        network = networks.BUILDERS[model](data, variables)
        replicas = [Replica(index, network, data.training) for index in range(len(workers))]
        optimizer = v1.train.AdagradOptimizer(LEARNING_RATE)
        groups = [replicas] if synchronised else [[replica] for replica in replicas]
        teams = [Team(group, optimizer) for group in groups]
        with v1.Session(f"grpc://{workers[0]}", config=config) as session:
            session.run(v1.global_variables_initializer())
            with ThreadPoolExecutor(len(teams)) as threads:
                running = [threads.submit(team.train, session, steps) for team in teams]
                for finished in as_completed(running):
                    finished.result()
            predictions = session.run(replicas[0].predictions, replicas[0].feed(data.held_out))
            counted = session.run([replica.steps for replica in replicas])
    return Outcome(float(np.mean(predictions == data.held_out.labels)), [int(n) for n in counted])
