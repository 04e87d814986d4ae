"""Usage: healthy.py long-save|slow-start|one-printer SECONDS

A job on Gloo that succeeds, although some or all of its ranks are silent for that long.
"""

import sys
import time

import torch
import torch.distributed as dist

habit, seconds = sys.argv[1], int(sys.argv[2])


def train(steps):
    for step in steps:
        time.sleep(1)
        loss = torch.rand(1)
        dist.all_reduce(loss)
        if habit != "one-printer" or dist.get_rank() == 0:
            print(f"time={time.time():.3f} step={step} loss={loss.item():.3f}")


def prepare_data():
    time.sleep(seconds)


def save():
    if dist.get_rank() == 0:
        time.sleep(seconds)
    dist.barrier()


if habit == "slow-start":
    prepare_data()
dist.init_process_group("gloo")
train(range(1, seconds if habit == "one-printer" else 6))
if habit == "long-save":
    save()
    train(range(6, 9))
dist.destroy_process_group()
