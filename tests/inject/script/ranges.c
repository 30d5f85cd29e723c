/* Steps that use the toolkit's own NVTX. */
#include <errno.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "inject/script/script.h"

STEP(push)
{
    char name[32];
    snprintf(name, sizeof name, "range %ld", number);
    nvtxRangePushA(name);
}

STEP(pop)
{
    nvtxRangePop();
}

static void *end_range(void *range)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

STEP(range_forms)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t registered = {
        NVTX_VERSION, sizeof registered, .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "registered")};
    REQUIRE(nvtxRangePushA("outer") == 0);
    REQUIRE(nvtxDomainRangePushEx(domain, &registered) == 0);
    REQUIRE(nvtxRangePushW(L"wide \u00e9\u6f22") == 1);
    nvtxMarkA("mark");
    REQUIRE(nvtxRangePop() == 1);
    REQUIRE(nvtxRangePop() == 0);
    REQUIRE(nvtxRangePop() < 0);
    nvtxRangeId_t range = nvtxRangeStartA("across threads");
    nvtxDomainRangePop(domain);
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &range);
    pthread_join(thread, NULL);
}

/* The first time registers a name, and each later time marks with it. */
STEP(use_registered)
{
    static nvtxEventAttributes_t mark = {NVTX_VERSION, sizeof mark,
                                         .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    if (mark.message.registered)
        nvtxMarkEx(&mark);
    else
        mark.message.registered = nvtxDomainRegisterStringA(NULL, "registered");
}

STEP(long_mark)
{
    static char name[100000];
    nvtxMarkA(memset(name, 'x', sizeof name - 1));
    nvtxMarkA(NULL);
}

/* Often enough to fill several chunks of the spool. */
STEP(names)
{
    cudaStream_t stream = script_stream(cudaStreamDefault);
    nvtxMarkA("NVTX itself changes errno as it starts");
    errno = EDOM;
    for (int i = 0; i < 30000; i++) {
        nvtxNameCudaStreamA(stream, "uploads");
        nvtxNameOsThreadA((uint32_t)getpid(), "feeder");
    }
    REQUIRE(errno == EDOM);
    LAUNCH(1, stream);
    cudaDeviceSynchronize();
}

const Step range_steps[] = {
    ROW(push), ROW(pop), ROW(range_forms), ROW(use_registered), ROW(long_mark), ROW(names), {0},
};
