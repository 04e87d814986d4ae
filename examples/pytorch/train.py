"""A PyTorch job that saves when it is told to, and so loses no step.

    roster run --nproc-per-node 2 -- python train.py checkpoint.pt

On SIGTERM it saves and exits. On SIGUSR1 it saves and goes on. It resumes with any number of ranks.
A real job would also save now and then, since a host can vanish without a word.
"""

import argparse
import os
import signal
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset

BATCH = 64  # Of all ranks together, so that a step is the same whatever their number.
SAMPLES = 4096


def batches(steps: range) -> DataLoader[tuple[torch.Tensor, ...]]:
    """This rank's share of each of those steps."""
    x = torch.randn(SAMPLES, 8, generator=torch.Generator().manual_seed(0))
    rank, size = dist.get_rank(), dist.get_world_size()
    shares = ([(step * BATCH + i) % SAMPLES for i in range(rank, BATCH, size)] for step in steps)
    return DataLoader(TensorDataset(x, x.sum(1, keepdim=True)), batch_sampler=shares, num_workers=2)


def save(state: dict[str, object], checkpoint: Path) -> None:
    """Replaces the checkpoint at one stroke, so that a kill leaves the last one whole."""
    draft = checkpoint.with_name(checkpoint.name + ".new")
    with draft.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(checkpoint)


def train(checkpoint: Path, last_step: int, pause: float) -> None:
    rank, size = dist.get_rank(), dist.get_world_size()
    model = DistributedDataParallel(torch.nn.Linear(8, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        step = state["step"]

    # A handler only takes note, since it may run in the middle of a step.
    received: list[int] = []
    for each in (signal.SIGTERM, signal.SIGUSR1):
        signal.signal(each, lambda number, _: received.append(number))

    for x, y in batches(range(step, last_step)):
        optimizer.zero_grad()
        loss = (model(x) - y).square().sum() * size / BATCH
        loss.backward()
        optimizer.step()
        time.sleep(pause)
        step += 1
        if rank == 0:
            print(f"step {step} with {size} ranks: loss {loss.item():.4f}")

        # Ranks see a signal at different steps, so they agree on the one to save at.
        got = received.pop(0) if received else None
        asked = torch.tensor([got == signal.SIGTERM, got == signal.SIGUSR1], dtype=torch.int32)
        dist.all_reduce(asked)
        must_stop, must_save = asked.tolist()

        if got:
            print(f"rank {rank} got {signal.Signals(got).name}")
        if must_stop or must_save or step == last_step:
            if rank == 0:
                state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
                save(state | {"step": step}, checkpoint)
                print(f"saved step {step}")
            dist.barrier()
        if must_stop:
            break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Trains until it is done, or is told to stop.")
    parser.add_argument("checkpoint", type=Path, help="a file that every host can reach")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--pause", type=float, default=0.05, help="stands for a real step's time")
    flags = parser.parse_args()
    dist.init_process_group("gloo")
    train(flags.checkpoint, flags.steps, flags.pause)
    dist.destroy_process_group()
