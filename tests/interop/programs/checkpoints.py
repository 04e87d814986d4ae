"""Fits a line by data-parallel descent, from the last checkpoint in the folder $JOB.

Every step takes the same batch whatever the world size, so the weights depend only on the number of
steps. It trains until the file `enough` exists, and then each rank writes `result.RANK`.
torch.optim and DistributedDataParallel are left out, as they nearly double the time to start.
"""

import json
import math
import os
import time
from pathlib import Path

import torch
import torch.distributed as dist

JOB = Path(os.environ["JOB"])
BATCH = 12

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
torch.set_default_dtype(torch.float64)

step, line, speed = 0, torch.zeros(2), torch.zeros(2)
if (JOB / "checkpoint").exists():
    step, line, speed = torch.load(JOB / "checkpoint")

enough = torch.tensor(0)
while not enough:
    samples = range(step * BATCH, (step + 1) * BATCH)[rank::size]
    x = torch.tensor([[math.sin(n), 1] for n in samples])
    y = torch.tensor([3 * math.sin(n) + 1 + math.cos(7 * n) for n in samples])
    ((x @ line.requires_grad_() - y).square().sum() / BATCH).backward()
    dist.all_reduce(line.grad)
    speed = speed / 2 + line.grad
    line = line.detach() - 1e-4 * speed
    step += 1
    if rank == 0:
        torch.save((step, line, speed), JOB / "checkpoint.new")
        (JOB / "checkpoint.new").rename(JOB / "checkpoint")
        with (JOB / "steps").open("a") as steps:
            steps.write(f"{os.environ['ROSTER_ROUND']} {step}\n")
        enough.fill_((JOB / "enough").exists())
    dist.broadcast(enough, 0)
    time.sleep(0.05)

(JOB / f"result.{rank}").write_text(json.dumps([step, *line.tolist()]))
dist.destroy_process_group()
