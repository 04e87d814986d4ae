"""Uses what torchrun promises its workers, and saves what it saw as RANK.json in a folder."""

import argparse
import json
import os
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.elastic.multiprocessing.errors import record


@record
def main(folder, local_rank):
    variables = dict(os.environ)
    dist.init_process_group("gloo")
    total = torch.tensor(dist.get_rank() + 1)
    dist.all_reduce(total)
    seen = {
        "total": total.item(),
        "host": os.uname().nodename,
        "local_rank": [local_rank, dist.get_node_local_rank()],
        "launched": dist.is_torchelastic_launched(),
        "threads": torch.get_num_threads(),
        "variables": variables,
    }
    (folder / f"{dist.get_rank()}.json").write_text(json.dumps(seen))
    dist.destroy_process_group()


parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("--local-rank", type=int)
main(**vars(parser.parse_args()))
