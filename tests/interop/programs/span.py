"""Usage: span.py CLUSTER_DEF_FILE TEXT_FILE. Runs one graph across a ps and two workers."""

import json
import sys
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

cluster = tf.train.ClusterDef.FromString(Path(sys.argv[1]).read_bytes())
assert text_format.Parse(Path(sys.argv[2]).read_text(), tf.train.ClusterDef()) == cluster
spec = tf.train.ClusterSpec(cluster)

v1 = tf.compat.v1
v1.disable_eager_execution()
with tf.device("/job:ps/task:0"):
    weight = v1.Variable(3.0)
products = []
for task, factor in enumerate((2.0, 10.0)):
    with tf.device(f"/job:worker/task:{task}"):
        products.append(weight * factor)
total = tf.add_n(products)

with v1.Session("grpc://" + spec.task_address("worker", 0)) as session:
    session.run(weight.initializer)
    trace = v1.RunMetadata()
    options = v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE)
    value = session.run(total, options=options, run_metadata=trace)

devices = [tf.DeviceSpec.from_string(each.device) for each in trace.step_stats.dev_stats]
ran_on = sorted({f"/job:{each.job}/task:{each.task}" for each in devices})
print(json.dumps({"cluster": spec.as_dict(), "sum": float(value), "ran_on": ran_on}))
