/* Names its stream, and marks its phases with NVTX and with cudaProfilerStart. The phases launch
 * 1, 2, 4, 8, 16 and 32 kernels, so a total tells which of them a trace holds. */
#include "kernels.h"
#include "require.h"

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>

static uint32_t *counter;
static cudaStream_t stream;

static void phase(int launches)
{
    for (int i = 0; i < launches; i++)
        launch_increment(counter, stream);
    CHECK(cudaStreamSynchronize(stream));
}

int main(void)
{
    nvtxMarkA("before CUDA");
    CHECK(cudaMalloc((void **)&counter, sizeof *counter));
    CHECK(cudaStreamCreate(&stream));
    nvtxNameCudaStreamA(stream, "données");
    phase(1);

    CHECK(cudaProfilerStart());
    phase(2);
    CHECK(cudaProfilerStop());

    nvtxRangePushA("outer");
    phase(4);
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    const nvtxEventAttributes_t inner = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "inner"),
    };
    nvtxDomainRangePushEx(domain, &inner);
    phase(8);
    nvtxDomainRangePop(domain);
    nvtxRangePop();

    nvtxRangeId_t range = nvtxRangeStartA("started");
    phase(16);
    nvtxRangeEnd(range);

    nvtxMarkA("last phase");
    phase(32);
    return 0;
}
