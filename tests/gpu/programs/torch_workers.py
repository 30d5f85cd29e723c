"""Forked workers that use the GPU. multiprocessing ends them with _exit, past any exit handler."""
import multiprocessing
import time

import torch

WORKERS, BURST = 2, 100


def work():
    counter = torch.zeros(1, device="cuda")
    for _ in range(BURST):
        # [early]
        counter.add_(1)
    torch.cuda.synchronize()
    time.sleep(1.1)
    for _ in range(BURST):
        # [last-second]
        counter.add_(1)
    assert counter.item() == 2 * BURST


workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(WORKERS)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
    assert worker.exitcode == 0
