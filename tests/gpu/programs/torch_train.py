"""Eager training from a DataLoader with forked workers, inside NVTX ranges."""
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

STEPS, BATCH = 20, 32

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 128), nn.LayerNorm(128), nn.ReLU(), nn.Linear(128, 10)).cuda()
optimizer = torch.optim.Adam(model.parameters())
samples = TensorDataset(torch.randn(STEPS * BATCH, 64), torch.randint(10, (STEPS * BATCH,)))
loader = DataLoader(samples, BATCH, num_workers=2, pin_memory=True, multiprocessing_context="fork")

total = 0.0
for inputs, labels in loader:
    with torch.cuda.nvtx.range("step"):
        # [upload]
        inputs = inputs.cuda(non_blocking=True)
        labels = labels.cuda(non_blocking=True)
        with torch.cuda.nvtx.range("forward"):
            # [forward]
            loss = nn.functional.cross_entropy(model(inputs), labels)
        optimizer.zero_grad()
        # [backward]
        loss.backward()
        # [update]
        optimizer.step()
        # [read-back]
        total += loss.item()
assert 1 < total / STEPS < 4, total
