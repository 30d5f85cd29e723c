/* Every form of copy and memset, one at a time. Each tag is what the statement below should leave
 * in the trace: the kind of operation, its bytes, and the memory it reads and writes. */
#include "kernels.h"
#include "require.h"

#include <string.h>

enum { WIDTH = 256, HEIGHT = 8, DEPTH = 2, BYTES = WIDTH * HEIGHT * DEPTH };

#define ALONE(call) (CHECK(call), CHECK(cudaDeviceSynchronize()))

static const enum cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost,
                                 across = cudaMemcpyDeviceToDevice;
static char pageable[BYTES], *pinned, *device, *other;
static cudaStream_t stream;

static void plain_forms(void)
{
    /* [copy 4096 pageable device] */
    ALONE(cudaMemcpy(device, pageable, BYTES, up));
    /* [copy 4096 device device] */
    ALONE(cudaMemcpy(other, device, BYTES, across));
    /* [copy 4096 device pinned] */
    ALONE(cudaMemcpy(pinned, other, BYTES, cudaMemcpyDefault));
    REQUIRE(memcmp(pinned, pageable, BYTES) == 0);
    /* [copy 4096 pinned device] */
    ALONE(cudaMemcpyAsync(device, pinned, BYTES, up, stream));
    /* [copy 4096 device pageable] */
    ALONE(cudaMemcpyAsync(pageable, device, BYTES, down, 0));
    /* [copy 2048 pinned pinned] */
    ALONE(cudaMemcpyAsync(pinned, pinned + BYTES / 2, BYTES / 2, cudaMemcpyHostToHost, stream));
    /* [copy 4096 device device] */
    ALONE(cudaMemcpyPeer(other, 0, device, 0, BYTES));
    /* [copy 4096 device device] */
    ALONE(cudaMemcpyPeerAsync(other, 0, device, 0, BYTES, stream));
    /* [memset 4096 device] */
    ALONE(cudaMemset(device, 1, BYTES));
    /* [memset 4096 device] */
    ALONE(cudaMemsetAsync(device, 2, BYTES, stream));
}

static void symbol_forms(void)
{
    /* [copy 64 pageable device] */
    ALONE(cudaMemcpyToSymbol(table_symbol(), pageable, 64, 0, up));
    /* [copy 64 device pageable] */
    ALONE(cudaMemcpyFromSymbol(pageable, table_symbol(), 64, 0, down));
    /* [copy 64 pinned device] */
    ALONE(cudaMemcpyToSymbolAsync(table_symbol(), pinned, 64, 64, up, stream));
    /* [copy 64 device pinned] */
    ALONE(cudaMemcpyFromSymbolAsync(pinned, table_symbol(), 64, 64, down, stream));
}

static void pitched_forms(void)
{
    void *plane;
    size_t pitch;
    CHECK(cudaMallocPitch(&plane, &pitch, WIDTH, HEIGHT));
    /* [copy 2048 pageable device] */
    ALONE(cudaMemcpy2D(plane, pitch, pageable, WIDTH, WIDTH, HEIGHT, up));
    /* [copy 2048 device pinned] */
    ALONE(cudaMemcpy2DAsync(pinned, WIDTH, plane, pitch, WIDTH, HEIGHT, down, stream));
    /* [memset 2048 device] */
    ALONE(cudaMemset2D(plane, pitch, 3, WIDTH, HEIGHT));
    /* [memset 2048 device] */
    ALONE(cudaMemset2DAsync(plane, pitch, 4, WIDTH, HEIGHT, stream));

    const struct cudaExtent extent = {WIDTH, HEIGHT, DEPTH};
    const struct cudaPitchedPtr host = {pinned, WIDTH, WIDTH, HEIGHT};
    struct cudaPitchedPtr box, twin;
    CHECK(cudaMalloc3D(&box, extent));
    CHECK(cudaMalloc3D(&twin, extent));
    struct cudaMemcpy3DParms in = {.srcPtr = host, .dstPtr = box, .extent = extent, .kind = up};
    struct cudaMemcpy3DParms out = {.srcPtr = box, .dstPtr = host, .extent = extent, .kind = down};
    struct cudaMemcpy3DPeerParms peer = {.srcPtr = box, .dstPtr = twin, .extent = extent};
    /* [copy 4096 pinned device] */
    ALONE(cudaMemcpy3D(&in));
    /* [copy 4096 device pinned] */
    ALONE(cudaMemcpy3DAsync(&out, stream));
    /* [copy 4096 device device] */
    ALONE(cudaMemcpy3DPeer(&peer));
    /* [copy 4096 device device] */
    ALONE(cudaMemcpy3DPeerAsync(&peer, stream));
    /* [memset 4096 device] */
    ALONE(cudaMemset3D(box, 5, extent));
    /* [memset 4096 device] */
    ALONE(cudaMemset3DAsync(box, 6, extent, stream));
}

static void array_forms(void)
{
    const struct cudaChannelFormatDesc format = {.x = 8, .f = cudaChannelFormatKindUnsigned};
    cudaArray_t array, twin;
    CHECK(cudaMallocArray(&array, &format, WIDTH, HEIGHT, 0));
    CHECK(cudaMallocArray(&twin, &format, WIDTH, HEIGHT, 0));
    /* [copy 2048 pageable array] */
    ALONE(cudaMemcpy2DToArray(array, 0, 0, pageable, WIDTH, WIDTH, HEIGHT, up));
    /* [copy 2048 array array] */
    ALONE(cudaMemcpy2DArrayToArray(twin, 0, 0, array, 0, 0, WIDTH, HEIGHT, across));
    /* [copy 2048 array pinned] */
    ALONE(cudaMemcpy2DFromArrayAsync(pinned, WIDTH, twin, 0, 0, WIDTH, HEIGHT, down, stream));
    REQUIRE(memcmp(pinned, pageable, WIDTH * HEIGHT) == 0);
}

static void batch_form(void)
{
#if CUDART_VERSION >= 13000
    void *const targets[] = {device, other};
    const void *const sources[] = {pinned, pinned + 1024};
    const size_t sizes[] = {1024, 2048};
    struct cudaMemcpyAttributes attributes = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    size_t first = 0;
    /* [copy 3072 pinned device] */
    ALONE(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
#endif
}

static void pool_form(void)
{
    void *block;
    CHECK(cudaMallocAsync(&block, BYTES, stream));
    /* [memset 4096 device] */
    CHECK(cudaMemsetAsync(block, 7, BYTES, stream));
    ALONE(cudaFreeAsync(block, stream));
}

static void CUDART_CB host_function(void *count)
{
    ++*(int *)count;
}

static void CUDART_CB stream_callback(cudaStream_t own, cudaError_t status, void *count)
{
    *(int *)count += own == stream && status == cudaSuccess;
}

static void callback_forms(void)
{
    static int count;
    /* [callback] */
    ALONE(cudaLaunchHostFunc(stream, host_function, &count));
    /* [callback] */
    ALONE(cudaStreamAddCallback(stream, stream_callback, &count, 0));
    REQUIRE(count == 2);
}

static void failures(void)
{
    /* [failed] A grid of no blocks. */
    launch_scramble_wide((uint32_t *)device, 0, 1, stream);
    REQUIRE(cudaGetLastError() != cudaSuccess);
    /* [failed] Rows wider than their pitch, which the runtime rejects by itself. */
    REQUIRE(cudaMemcpy2D(device, WIDTH / 2, pinned, WIDTH, WIDTH, HEIGHT, up) != cudaSuccess);
}

int main(void)
{
    for (int i = 0; i < BYTES; i++)
        pageable[i] = (char)(i % 101);
    CHECK(kernels_load());
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocHost((void **)&pinned, BYTES));
    CHECK(cudaMalloc((void **)&device, BYTES));
    CHECK(cudaMalloc((void **)&other, BYTES));
    printf("runtime %d\n", CUDART_VERSION);
    plain_forms();
    symbol_forms();
    pitched_forms();
    array_forms();
    batch_form();
    pool_form();
    callback_forms();
    failures();
    return 0;
}
