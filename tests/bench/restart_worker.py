"""An ordinary DDP job with a checkpoint. It says when it has made its first optimiser step."""

import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn

job = Path(os.environ["JOB"])
dist.init_process_group("gloo")
layers = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 1))
model = nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.AdamW(model.parameters())
if (job / "checkpoint").exists():
    saved = torch.load(job / "checkpoint")
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])

for step in range(1_000_000):
    x = torch.randn(32, 64)
    optimizer.zero_grad()
    nn.functional.mse_loss(model(x), x.sum(1, keepdim=True)).backward()
    optimizer.step()
    if step == 0:
        with open(job / "started", "a") as file:
            file.write(f"{os.environ['HOST']} {os.getpid()} {dist.get_rank()} {time.time()}\n")
    if step % 10 == 1 and dist.get_rank() == 0:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state, job / "draft.pt")
        (job / "draft.pt").replace(job / "checkpoint")
    time.sleep(0.1)  # A real job would be waiting for its GPU.
