/* Uses the driver API alone, with a kernel that the driver compiles, and both ways to pass its
 * arguments. Releasing the context at the end destroys it. */
#include "require.h"

#include <cuda.h>

enum { LAUNCHES = 10 };

static const char source[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                             ".visible .entry bump(.param .u64 counter) {\n"
                             "  .reg .u64 %address;\n"
                             "  ld.param.u64 %address, [counter];\n"
                             "  red.add.u32 [%address], 1;\n"
                             "  ret;\n"
                             "}\n";

int main(void)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction bump;
    CUstream stream;
    CUdeviceptr counter;
    unsigned *host;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, source));
    CHECK(cuModuleGetFunction(&bump, module, "bump"));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&counter, sizeof *host));
    CHECK(cuMemAllocHost((void **)&host, sizeof *host));

    /* [memset] */
    CHECK(cuMemsetD32Async(counter, 0, 1, stream));
    void *parameters[] = {&counter};
    size_t packed_bytes = sizeof counter;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &counter, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &packed_bytes, CU_LAUNCH_PARAM_END};
    const CUlaunchConfig config = {.gridDimX = 1,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = 1,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = stream};
    for (int i = 0; i < LAUNCHES; i++) {
        /* [launch] */
        CHECK(cuLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
        /* [packed] */
        CHECK(cuLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, stream, NULL, packed));
        /* [extended] */
        CHECK(cuLaunchKernelEx(&config, bump, parameters, NULL));
        /* [cooperative] */
        CHECK(cuLaunchCooperativeKernel(bump, 1, 1, 1, 1, 1, 1, 0, stream, parameters));
    }
#if CUDA_VERSION >= 12050
    /* Only the context's wait orders the download. */
    CUevent done;
    CHECK(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
    CHECK(cuEventRecord(done, stream));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuCtxWaitEvent(context, done));
#endif
    /* [download] */
    CHECK(cuMemcpyDtoHAsync(host, counter, sizeof *host, stream));
    CHECK(cuStreamSynchronize(stream));
    REQUIRE(*host == 4 * LAUNCHES);
    CHECK(cuDevicePrimaryCtxRelease(device));
    return 0;
}
