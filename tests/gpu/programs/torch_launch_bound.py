"""A training step of many tiny kernels, for measuring what tracing costs.

Usage: torch_launch_bound.py [STEPS]    Prints the median and mean time of a step.
"""
import statistics
import sys
import time

import torch
from torch import nn

WARM_STEPS = 20
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200

torch.manual_seed(0)
blocks = [nn.Sequential(nn.Linear(64, 64), nn.LayerNorm(64), nn.GELU()) for _ in range(24)]
model = nn.Sequential(*blocks).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
inputs = torch.randn(32, 64).cuda()

times_ns = []
for _ in range(WARM_STEPS + steps):
    start_ns = time.perf_counter_ns()
    optimizer.zero_grad()
    model(inputs).square().mean().backward()
    optimizer.step()
    torch.cuda.synchronize()
    times_ns.append(time.perf_counter_ns() - start_ns)
print(f"step_ns {statistics.median(times_ns[WARM_STEPS:]):.0f}")
print(f"mean_step_ns {statistics.mean(times_ns[WARM_STEPS:]):.0f}")
