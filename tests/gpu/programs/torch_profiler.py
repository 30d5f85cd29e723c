"""Runs torch.profiler itself, for the middle one of three bursts of launches."""
import torch
from torch.profiler import ProfilerActivity, profile

BURST = 100

counter = torch.zeros(1, device="cuda")


def burst():
    for _ in range(BURST):
        # [launch]
        counter.add_(1)
    torch.cuda.synchronize()


burst()
with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
    burst()
burst()
assert counter.item() == 3 * BURST
assert sum(event.name == "aten::add_" for event in profiler.events()) == BURST
