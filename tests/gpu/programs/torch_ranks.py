"""For torchrun: the ranks share one GPU and take turns on it, twice round."""
import torch
import torch.distributed as dist

ROUNDS, BURST = 2, 50

dist.init_process_group("gloo")  # NCCL refuses two ranks on one GPU
counter = torch.zeros(1, device="cuda")
for turn in range(ROUNDS * dist.get_world_size()):
    if turn % dist.get_world_size() == dist.get_rank():
        for _ in range(BURST):
            # [launch]
            counter.add_(1)
    total = counter.cpu()
    dist.all_reduce(total)
    assert total.item() == (turn + 1) * BURST
dist.destroy_process_group()
