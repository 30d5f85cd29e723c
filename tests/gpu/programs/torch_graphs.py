"""Captures a training step, backward pass included, in a CUDA graph and replays it."""
import torch
from torch import nn

REPLAYS = 10

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
inputs = torch.randn(32, 64).cuda()


def step():
    optimizer.zero_grad()
    loss = (model(inputs) - 1).square().mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    warm_losses = [step().item() for _ in range(3)]
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph, stream=side):
    last_loss = step()
for _ in range(REPLAYS):
    # [replay]
    graph.replay()
assert 0 < last_loss.item() < 0.9 * warm_losses[-1], (last_loss, warm_losses)
