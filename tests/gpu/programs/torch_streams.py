"""A correct loop on three streams: uploads and downloads overlap the work between them.

The caching allocator hands the same addresses to new tensors, with no CUDA call to show it.
"""
import torch

STEPS, WORDS = 20, 1 << 20

inputs = [torch.full((WORDS,), float(step)).pin_memory() for step in range(STEPS)]
outputs = [torch.empty(WORDS).pin_memory() for _ in range(STEPS)]
work, uploads, downloads = torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()

for source, target in zip(inputs, outputs):
    with torch.cuda.stream(uploads):
        # [upload]
        batch = source.cuda(non_blocking=True)
    work.wait_stream(uploads)
    batch.record_stream(work)
    result = batch * 2
    for _ in range(10):
        # [work]
        result = result + 1
    downloads.wait_stream(work)
    result.record_stream(downloads)
    with torch.cuda.stream(downloads):
        # [download]
        target.copy_(result, non_blocking=True)

torch.cuda.synchronize()
for step, target in enumerate(outputs):
    assert (target == 2 * step + 10).all(), step
