"""Usage: hang_jax.py sleeps RANK

Trains with JAX. After five steps that rank sleeps, and the others wait for it.
"""

import itertools
import os
import sys
import time

import jax
import numpy as np
from jax.experimental import multihost_utils

culprit = int(sys.argv[2])


def load_batch(step):
    time.sleep(0.02)
    if step == 6 and jax.process_index() == culprit:
        time.sleep(3600)
    return np.random.randn(16, 8)


@jax.jit
@jax.value_and_grad
def loss_and_gradient(weights, batch):
    return ((batch @ weights) ** 2).mean()


jax.distributed.initialize(
    num_processes=int(os.environ["JAX_NUM_PROCESSES"]),
    process_id=int(os.environ["JAX_PROCESS_ID"]),
)
weights = np.ones(8)
for step in itertools.count(1):
    loss, gradient = loss_and_gradient(weights, load_batch(step))
    weights -= 0.1 * multihost_utils.process_allgather(gradient).mean(axis=0)
    if jax.process_index() == 0:
        print(f"time={time.time():.3f} step={step} loss={loss:.3f}")
