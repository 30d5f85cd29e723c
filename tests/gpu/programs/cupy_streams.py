"""CuPy on two streams, with a kernel compiled at run time."""
import cupy
import cupyx

STEPS, WORDS = 10, 1 << 16

increment = cupy.RawKernel('extern "C" __global__ void increment(float *x)'
                           '{ x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }', "increment")
lanes = [(cupy.cuda.Stream(non_blocking=True), cupyx.zeros_pinned(WORDS, "float32"),
          cupy.empty(WORDS, "float32")) for _ in range(2)]

for stream, host, device in lanes:
    with stream:
        # [upload]
        device.set(host, stream)
        for _ in range(STEPS):
            # [raw]
            increment((WORDS // 256,), (256,), (device,))
            # [ufunc]
            device += 1
for stream, host, device in lanes:
    # [download]
    device.get(stream, out=host)
    stream.synchronize()
    assert (host == 2 * STEPS).all()
