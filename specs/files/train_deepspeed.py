"""Fits a small model to random data, as a stand-in for a real training script."""

import argparse

import deepspeed
import torch

parser = deepspeed.add_config_arguments(argparse.ArgumentParser())
parser.add_argument("--local_rank", type=int, default=-1)
model = torch.nn.Linear(64, 1)
engine, *_ = deepspeed.initialize(
    args=parser.parse_args(), model=model, model_parameters=model.parameters()
)
for step in range(20):
    inputs = torch.randn(engine.train_micro_batch_size_per_gpu(), 64, device=engine.device)
    loss = (engine(inputs) - inputs.sum(dim=1, keepdim=True)).square().mean()
    engine.backward(loss)
    engine.step()
    if engine.global_rank == 0:
        print(f"step {step}: loss {loss.item():.3f}")
