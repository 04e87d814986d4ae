"""Usage: fail.py plainly|in-finally|slowly RANK [--record]

All-reduces on Gloo. After five steps that rank raises, and the others fail for want of it.

  plainly      Nothing is cleaned up.
  in-finally   Every rank closes its group in `finally`.
  slowly       The rank that has raised then takes 2.5 s more. So the others exit first, and before
               it has printed its traceback.
"""

import itertools
import sys
import time

import torch
import torch.distributed as dist
from torch.distributed.elastic.multiprocessing.errors import record

fault, culprit = sys.argv[1], int(sys.argv[2])


def load_batch(step):
    time.sleep(0.02)
    if step == 6 and dist.get_rank() == culprit:
        raise ValueError("shard 17 is corrupt")
    return torch.randn(16, 8)


def train():
    for step in itertools.count(1):
        loss = load_batch(step).square().mean()
        dist.all_reduce(loss)
        if dist.get_rank() == 0:
            print(f"time={time.time():.3f} step={step} loss={loss.item():.3f}")


def main():
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    try:
        train()
    finally:
        if fault != "plainly":
            dist.destroy_process_group()
        if fault == "slowly" and rank == culprit:
            time.sleep(2.5)


if "--record" in sys.argv:
    main = record(main)
main()
