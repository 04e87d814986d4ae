"""Usage: until_restarted.py tensorflow|jax

Sums rank + 1 over all workers, and notes the sum in $JOB/sums. In the first round it then goes on
using the framework until it is stopped.
"""

import json
import os
import sys
import time


def tensorflow():
    """The sum is a variable on the parameter server, which serves until it is stopped."""
    import tensorflow.compat.v1 as tf

    tf.disable_eager_execution()
    config = json.loads(os.environ["TF_CONFIG"])
    job, index = config["task"]["type"], config["task"]["index"]
    # A worker must not need another, which may have finished.
    session_config = tf.ConfigProto(device_filters=["/job:ps", f"/job:{job}/task:{index}"])
    server = tf.distribute.Server(config["cluster"], job, index, config=session_config)
    if job == "ps":
        server.join()
    with tf.device("/job:ps/task:0"):
        parts = [tf.Variable(n + 1, name=f"part{n}") for n in range(len(config["cluster"][job]))]
    total = tf.add_n(parts)
    unset = tf.report_uninitialized_variables()
    session = tf.Session(server.target, config=session_config)
    session.run(parts[index].initializer)
    while len(session.run(unset)):
        time.sleep(0.05)
    return lambda: session.run(total)


def jax():
    import jax
    from jax.experimental import multihost_utils

    jax.distributed.initialize(
        num_processes=int(os.environ["JAX_NUM_PROCESSES"]),
        process_id=int(os.environ["JAX_PROCESS_ID"]),
    )
    own = jax.numpy.float32(jax.process_index() + 1)
    return lambda: multihost_utils.process_allgather(own).sum()


reduce = {"tensorflow": tensorflow, "jax": jax}[sys.argv[1]]()
with open(os.path.join(os.environ["JOB"], "sums"), "a") as sums:
    sums.write(f"{os.environ['ROSTER_ROUND']} {os.environ['RANK']} {int(reduce())}\n")
while os.environ["ROSTER_ROUND"] == "1":
    reduce()
    time.sleep(0.05)
