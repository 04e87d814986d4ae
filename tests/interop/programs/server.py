"""Usage: server.py SERVER_DEF_FILE. Runs a TensorFlow server from those bytes alone."""

import sys
from pathlib import Path

import tensorflow as tf

tf.distribute.Server(tf.train.ServerDef.FromString(Path(sys.argv[1]).read_bytes())).join()
