"""Counts a program's GPU operations with torch.profiler, as a reference for the recorder.

Usage: count_operations.py SCRIPT.py|PROGRAM.so [ARGUMENT...]
"""
import ctypes
import json
import runpy
import sys
import tempfile

import torch

CATEGORIES = {"kernel": "kernel", "copy": "gpu_memcpy", "memset": "gpu_memset"}

del sys.argv[0]
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
    if sys.argv[0].endswith(".py"):
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        assert ctypes.CDLL(sys.argv[0]).main() == 0
    torch.cuda.synchronize()

with tempfile.TemporaryDirectory() as folder:
    profiler.export_chrome_trace(f"{folder}/trace.json")
    with open(f"{folder}/trace.json") as file:
        events = json.load(file)["traceEvents"]
for kind, category in CATEGORIES.items():
    print(kind, sum(event.get("cat") == category for event in events))
