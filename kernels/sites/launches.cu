/* The shapes that launches take in real programs, for the tests of which line a launch is charged
 * to. A comment that opens with a [tag] marks the line below it as the site of the kernel with that
 * many blocks, and names the function that holds it. */
#include <cuda_runtime.h>

#define APART __attribute__((noinline))

__global__ void plain(int)
{
}

template <typename Number> __global__ void generic(Number)
{
}

namespace physics
{
__global__ void nested(int)
{
}
} // namespace physics

APART void launch_thin(int blocks, cudaStream_t stream)
{
    plain<<<blocks, 1, 0, stream>>>(0);
}

static inline void launch_inlined(int blocks, cudaStream_t stream)
{
    generic<<<blocks, 1, 0, stream>>>(0.0);
}

APART void launch_without_stream(cudaStream_t stream)
{
    (void)stream;
    /* [8 launch_without_stream] */
    plain<<<8, 1>>>(0);
}

APART void launch_shaped_without_stream(cudaStream_t stream)
{
    (void)stream;
    /* [9 launch_shaped_without_stream] */
    plain<<<dim3(9, 1), dim3(1, 1)>>>(0);
}

APART void launch_in_stream_zero(cudaStream_t stream)
{
    (void)stream;
    /* [10 launch_in_stream_zero] */
    plain<<<10, 1, 0, 0>>>(0);
}

APART void two_steps(cudaStream_t stream)
{
    /* [11 two_steps] */
    plain<<<11, 1, 0, stream>>>(0);
    /* [12 two_steps] */
    plain<<<12, 1, 0, stream>>>(0);
    cudaStreamQuery(stream);
}

int main()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, 0);
    /* [1 main] */
    plain<<<1, 1, 0, stream>>>(0);
    /* [2 main] */
    generic<<<2, 1, 0, stream>>>(1.0F);
    /* [3 main] */
    physics::nested<<<3, 1, 0, stream>>>(0);
    /* [4 main] */
    launch_thin(4, stream);
    /* [5 main] */
    launch_thin(5, stream);
    /* [6 main] */
    launch_thin(6, nullptr);
    /* [7 main] */
    launch_inlined(7, stream);
    launch_without_stream(stream);
    launch_shaped_without_stream(stream);
    launch_in_stream_zero(stream);
    two_steps(stream);
    return cudaDeviceSynchronize();
}
