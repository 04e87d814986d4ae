"""Makes one DDP step a round. The first round meets by env://, and the second by the given URL."""

import json
import os
import signal
import sys

was_warm = "torch._dynamo" in sys.modules

import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402

rank, is_first = int(os.environ["RANK"]), os.environ["ROSTER_ROUND"] == "1"
dist.init_process_group("gloo", "env://" if is_first else sys.argv[1], rank=rank, world_size=2)
seen = {"warm": was_warm, "random": torch.rand(1).item(), "threads": torch.get_num_threads()}
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
model(torch.tensor([rank + 1.0])).sum().backward()
torch.optim.SGD(model.parameters()).step()
seen |= {"gradient": model.module.weight.grad.item(), "launched": dist.is_torchelastic_launched()}
with open(f"{os.environ['JOB']}/seen", "a") as file:
    file.write(f"{os.getpid()} {json.dumps(seen, separators=',:')}\n")
if is_first:
    signal.pause()
dist.destroy_process_group()
