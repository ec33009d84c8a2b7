"""Sums a tensor over all ranks through NCCL, as a stand-in for a real training script."""

import os

import torch
import torch.distributed as dist

torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("nccl")
total = torch.ones(1 << 20, device="cuda")
dist.all_reduce(total)
print(f"rank {dist.get_rank()} of {dist.get_world_size()}: {total[0].item()}")
