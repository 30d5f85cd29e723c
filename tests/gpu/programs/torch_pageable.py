"""A GPU-bound loop with pageable inputs and a read-back each step, beside its fix.

Usage: torch_pageable.py slow|fixed...    Prints the time of each loop named.
"""
import sys
import time

import torch

STEPS, ROWS, WIDTH, LAYERS = 100, 1024, 4096, 8

weights = torch.eye(WIDTH, device="cuda")


def forward(x):
    for _ in range(LAYERS):
        x = torch.relu(x @ weights)
    return x.mean()


def slow(batch):
    total = 0.0
    for _ in range(STEPS):
        # [upload]
        x = batch.cuda()
        loss = forward(x)
        # [read-back]
        total += loss.item()
    return total


def fixed(batch):
    total = 0.0
    for _ in range(STEPS):
        x = batch.cuda(non_blocking=True)
        total = total + forward(x)
    return total.item()


for _ in range(20):  # loads every kernel, and brings the GPU's clock up
    warm = forward(torch.ones(ROWS, WIDTH, device="cuda"))
    (0.0 + warm + warm).item()

for name in sys.argv[1:]:
    data = torch.ones(ROWS, WIDTH, pin_memory=name == "fixed")
    start_ns = time.perf_counter_ns()
    result = {"slow": slow, "fixed": fixed}[name](data)
    print(f"{name}_ns {time.perf_counter_ns() - start_ns}")
    assert abs(result - STEPS) < 0.01, result
