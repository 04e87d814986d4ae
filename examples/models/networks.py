"""The two models. Each makes its variables once, and returns a function from features to logits."""

from collections.abc import Callable, Iterator
from typing import Any

import mnist
import numpy as np
import tensorflow as tf
from dataset import Dataset

Tensor = Any
Network = Callable[..., Tensor]


class Variables:
    """Makes variables, each on the next of the given devices."""

    def __init__(self, devices: Iterator[str]) -> None:
        self._devices = devices
        self._random = np.random.default_rng(0)

    def normal(self, shape: tuple[int, ...], deviation: float) -> Tensor:
        with tf.device(next(self._devices)):
            return tf.Variable(self._random.normal(0, deviation, shape).astype(np.float32))

    def dense(self, inputs: int, outputs: int) -> Network:
        weights, bias = self.normal((inputs, outputs), inputs**-0.5), self.normal((outputs,), 0)
        return lambda x: tf.matmul(x, weights) + bias


def look_up(table: Tensor, ids: Tensor) -> Tensor:
    # The tables are small. Copying one keeps the look-up and its gradient on the worker.
    return tf.gather(tf.identity(table), ids)


def image_classifier(data: Dataset, variables: Variables) -> Network:
    """One hidden layer over the pixels."""
    hidden = variables.dense(data.training.features[0].shape[1], 100)
    output = variables.dense(100, mnist.CLASSES)
    return lambda pixels: output(tf.nn.relu(hidden(tf.cast(pixels, tf.float32) / 255)))


def wide_and_deep(data: Dataset, variables: Variables) -> Network:
    """A linear model over categories and their crosses, plus a network over their embeddings."""
    numbers, categories = data.training.features
    vocabulary = int(max(categories.max(), data.held_out.features[1].max())) + 1
    embedding_size = 8
    embedded_width = categories.shape[1] * embedding_size
    wide = variables.normal((vocabulary, 2), 0)
    embeddings = variables.normal((vocabulary, embedding_size), 0.3)
    hidden = variables.dense(numbers.shape[1] + embedded_width, 50)
    output = variables.dense(50, 2)

    def logits(values: Tensor, ids: Tensor) -> Tensor:
        embedded = tf.reshape(look_up(embeddings, ids), [-1, embedded_width])
        deep = output(tf.nn.relu(hidden(tf.concat([values, embedded], axis=1))))
        return tf.reduce_sum(look_up(wide, ids), axis=1) + deep

    return logits


BUILDERS = {"MNIST": image_classifier, "CENSUS_WIDENDEEP": wide_and_deep}
