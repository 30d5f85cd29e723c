"""torch.compile, which makes one Triton kernel of the forward pass and one of the backward."""
import torch
import torch._inductor.config

STEPS = 10

torch._inductor.config.compile_threads = 1
torch._inductor.config.triton.autotune_pointwise = False  # it would launch as often as time allows


# [forward]
@torch.compile
def activation(x):
    return torch.sin(x) * 2 + x


x = torch.zeros(1024, device="cuda", requires_grad=True)
for _ in range(STEPS):
    loss = activation(x).sum()
    # [backward]
    loss.backward()
assert torch.allclose(x.grad.cpu(), torch.full((1024,), 3.0 * STEPS))
