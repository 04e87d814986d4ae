"""Usage: hang_pytorch.py sleeps|spins|holds-gil|is-stopped RANK

Trains with DDP on Gloo. After five steps that rank hangs in this way, and the others wait for it.
"""

import ctypes
import itertools
import os
import signal
import sys
import time

import torch
import torch.distributed as dist

fault, culprit = sys.argv[1], int(sys.argv[2])


def load_batch(step):
    time.sleep(0.02)
    if step == 6 and dist.get_rank() == culprit:
        if fault == "sleeps":
            time.sleep(3600)
        elif fault == "spins":
            while True:
                pass
        elif fault == "holds-gil":
            ctypes.PyDLL(None).sleep(3600)
        elif fault == "is-stopped":
            os.kill(os.getpid(), signal.SIGSTOP)
    return torch.randn(16, 8)


dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in itertools.count(1):
    loss = model(load_batch(step)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if dist.get_rank() == 0:
        print(f"time={time.time():.3f} step={step} loss={loss.item():.3f}")
