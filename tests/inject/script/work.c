/* Steps that give the GPU work through the runtime, rightly and wrongly. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "inject/script/script.h"

enum { BYTES = 4096, LONG_US = 20000, THREAD_LAUNCHES = 1000 };

const FakeKernel plain_kernel = {.name = "_Z5plainv"},
                 fill_kernel = {"_Z4fillPfm4View", {8, 8, 16}, LONG_US * 1000};

cudaStream_t script_stream(unsigned flags)
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

static cudaEvent_t new_event(void)
{
    CUevent event;
    DRIVER(cuEventCreate, fake_create_event(&event), &event, 0);
    return event;
}

static char *new_memory(bool pinned)
{
    void *memory;
    if (pinned)
        cudaMallocHost(&memory, BYTES);
    else
        cudaMalloc(&memory, BYTES);
    return memory;
}

STEP(launches)
{
    for (long i = 0; i < number; i++)
        LAUNCH(1, NULL);
    cudaDeviceSynchronize();
}

STEP(endless_kernel)
{
    LAUNCH(1000 * 1000 * 1000, script_stream(cudaStreamNonBlocking));
}

STEP(sync_device)
{
    cudaDeviceSynchronize();
}

static void *work_alone(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    for (int i = 0; i < THREAD_LAUNCHES; i++)
        DRIVER(cuLaunchKernel_ptsz, fake_launch(CU_STREAM_PER_THREAD, &plain_kernel, 1),
               .f = (CUfunction)&plain_kernel);
    cudaStreamSynchronize(cudaStreamPerThread);
    cudaStreamQuery(cudaStreamPerThread);
    return unused;
}

STEP(threads)
{
    pthread_t workers[16];
    for (long i = 0; i < number; i++)
        pthread_create(&workers[i], NULL, work_alone, NULL);
    for (long i = 0; i < number; i++)
        pthread_join(workers[i], NULL);
}

static void *work_for_ever(void *unused)
{
    for (;;)
        work_alone(unused);
    return unused;
}

STEP(leave_threads_running)
{
    pthread_t worker;
    for (long i = 0; i < number; i++) {
        pthread_create(&worker, NULL, work_for_ever, NULL);
        pthread_detach(worker);
    }
}

static pthread_barrier_t all_have_launched;

static void *launch_and_idle(void *unused)
{
    LAUNCH(1, NULL);
    pthread_barrier_wait(&all_have_launched);
    for (;;)
        pause();
    return unused;
}

STEP(leave_threads_idle)
{
    pthread_t worker;
    pthread_barrier_init(&all_have_launched, NULL, (unsigned)number + 1);
    for (long i = 0; i < number; i++) {
        pthread_create(&worker, NULL, launch_and_idle, NULL);
        pthread_detach(worker);
    }
    pthread_barrier_wait(&all_have_launched);
}

STEP(stream_kinds)
{
    cudaStream_t urgent, first = script_stream(cudaStreamDefault);
    LAUNCH(1, NULL);
    LAUNCH(2, cudaStreamLegacy);
    LAUNCH(3, cudaStreamPerThread);
    LAUNCH(4, first);
    DRIVER(cuStreamDestroy_v2, fake_destroy_stream(first), first);
    cudaStream_t second = script_stream(cudaStreamNonBlocking);
    REQUIRE(second == first);
    LAUNCH(5, second);
    DRIVER(cuStreamCreateWithPriority, fake_create_stream(&urgent, 0, -2), &urgent, 0, -2);
    LAUNCH(6, urgent);
    cudaDeviceSynchronize();
}

static void launch_fill(char *memory, long scalar, cudaStream_t stream)
{
    char *view[] = {NULL, memory + 64};
    void *values[] = {&memory, &scalar, view};
    cudaLaunchKernel(&fill_kernel, (dim3){2, 1, 1}, (dim3){32, 1, 1}, values, 0, stream);
}

/* `number` is a scalar that the trace must not keep. */
STEP(pointers)
{
    static char *memory;
    memory = memory ? memory : new_memory(false);
    launch_fill(memory, number, NULL);
    cudaDeviceSynchronize();
}

STEP(runtime_copies)
{
    char pageable[BYTES], *pinned = new_memory(true), *device = new_memory(false);
    cudaStream_t stream = script_stream(cudaStreamDefault);
    cudaMemcpyAsync(device, pinned, 100, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(pageable, device, 200, cudaMemcpyDeviceToHost, stream);
    cudaMemcpyAsync(pinned, pageable, 300, cudaMemcpyHostToHost, stream);
    cudaMemcpy2DAsync(device, 128, pinned, 64, 40, 10, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(device, pinned, 0, cudaMemcpyHostToDevice, stream);
    cudaFree(NULL);
    cudaFree(device);
}

STEP(failures)
{
    char *pinned = new_memory(true), *device = new_memory(false);
    REQUIRE(LAUNCH(0, NULL) == cudaErrorInvalidValue);
    cudaMemcpy2DAsync(device, 32, pinned, 64, 64, 4, cudaMemcpyHostToDevice, NULL);
}

/* Polls `number` streams in turns, and prints how often. */
STEP(poll)
{
    cudaStream_t streams[4];
    long count = 0;
    for (long i = 0; i < number; i++)
        streams[i] = script_stream(cudaStreamNonBlocking);
    for (long i = 0; i < number; i++)
        LAUNCH(LONG_US * (i + 1), streams[i]);
    for (bool busy = true; busy; count += number) {
        busy = false;
        for (long i = 0; i < number; i++)
            busy |= cudaStreamQuery(streams[i]) == cudaErrorNotReady;
    }
    printf("%ld\n", count);
}

/* Its streams have the flags `number`. */
STEP(barrier)
{
    cudaStream_t streams[] = {script_stream((unsigned)number), script_stream((unsigned)number)};
    char *memory[] = {new_memory(false), new_memory(false)};
    for (int i = 0; i < 4; i++) {
        cudaMemset(memory[i % 2], 0, BYTES);
        launch_fill(memory[i % 2], 0, streams[i % 2]);
    }
    cudaDeviceSynchronize();
}

STEP(kernel_faults)
{
    DRIVER(cuStreamSynchronize, CUDA_ERROR_ILLEGAL_ADDRESS, NULL);
}

/* One stream writes what another reads. The reader waits for an event if `number` is 1, for one
 * that is never recorded if it is 2, and for a semaphore if it is 3. */
STEP(hand_over)
{
    cudaStream_t writer = script_stream(cudaStreamNonBlocking),
                 reader = script_stream(cudaStreamNonBlocking);
    char *in = new_memory(true), *out = new_memory(true), *device = new_memory(false);
    cudaEvent_t written = new_event();
    cudaMemcpyAsync(device, in, BYTES, cudaMemcpyHostToDevice, writer);
    if (number == 1)
        cudaEventRecord(written, writer);
    if (number == 3) {
        DRIVER(cuSignalExternalSemaphoresAsync, fake_record_event(written, writer),
               .stream = writer);
        DRIVER(cuWaitExternalSemaphoresAsync, fake_wait_event(reader, written), .stream = reader);
    } else if (number) {
        cudaStreamWaitEvent(reader, written, 0);
    }
    cudaMemcpyAsync(out, device, BYTES, cudaMemcpyDeviceToHost, reader);
    cudaDeviceSynchronize();
}

/* The first time records an event, and the second waits for it. */
STEP(use_event)
{
    static cudaEvent_t event;
    if (event)
        cudaStreamWaitEvent(script_stream(cudaStreamNonBlocking), event, 0);
    else
        cudaEventRecord(event = new_event(), NULL);
}

/* Syncs first if `number`. */
STEP(refill)
{
    cudaStream_t stream = script_stream(cudaStreamNonBlocking);
    char *pinned = new_memory(true), *device = new_memory(false);
    LAUNCH(10 * LONG_US, stream);
    cudaMemcpyAsync(device, pinned, BYTES, cudaMemcpyHostToDevice, stream);
    if (number)
        cudaStreamSynchronize(stream);
    memset(pinned, 1, BYTES);
    cudaStreamSynchronize(stream);
}

static void CUDART_CB count_slowly(void *count)
{
    usleep(2000);
    ++*(int *)count;
}

static void CUDA_CB count_if_well(CUstream stream, CUresult status, void *count)
{
    *(int *)count += stream == CU_STREAM_PER_THREAD && status == CUDA_SUCCESS;
}

STEP(host_functions)
{
    static int count;
    LAUNCH(LONG_US, cudaStreamPerThread);
    cudaLaunchHostFunc(cudaStreamPerThread, count_slowly, &count);
    DRIVER(cuStreamAddCallback, fake_stream_callback(), CU_STREAM_PER_THREAD, count_if_well, &count,
           0);
    DRIVER(cuLaunchHostFunc, CUDA_ERROR_INVALID_VALUE, NULL, count_slowly, &count);
    cudaDeviceSynchronize();
    REQUIRE(count == 2);
}

/* Syncs first if `number`. ASan would move the variable off the stack. */
__attribute__((no_sanitize_address)) STEP(change_callback_data)
{
    int count = 0;
    cudaLaunchHostFunc(NULL, count_slowly, &count);
    if (number)
        cudaDeviceSynchronize();
    count = 5;
    cudaDeviceSynchronize();
}

static CUgraphExec executable;
static int graph_runs;

/* A kernel, two side by side, one that joins them, and a host function. */
STEP(capture)
{
    cudaStream_t trunk = script_stream(cudaStreamDefault),
                 branch = script_stream(cudaStreamDefault);
    cudaEvent_t forked = new_event(), joined = new_event();
    CUgraph graph;
    DRIVER(cuStreamBeginCapture_v2, fake_begin_capture(trunk), .hStream = trunk);
    LAUNCH(100, trunk);
    cudaEventRecord(forked, trunk);
    cudaStreamWaitEvent(branch, forked, 0);
    LAUNCH(200, trunk);
    LAUNCH(300, branch);
    cudaEventRecord(joined, branch);
    cudaStreamWaitEvent(trunk, joined, 0);
    LAUNCH(400, trunk);
    cudaLaunchHostFunc(trunk, count_slowly, &graph_runs);
    DRIVER(cuStreamEndCapture, fake_end_capture(trunk, &graph), trunk, &graph);
    DRIVER(cuGraphInstantiateWithFlags, fake_instantiate(&executable, graph), &executable, graph,
           0);
}

STEP(launch_graph)
{
    graph_runs = 0;
    cudaStream_t stream = script_stream(cudaStreamDefault);
    for (long i = 0; i < number; i++)
        DRIVER(cuGraphLaunch, fake_launch_graph(executable, stream), executable, stream);
    cudaDeviceSynchronize();
    REQUIRE(graph_runs == number);
}

/* Starts the profiler if `number`, else stops it. */
STEP(profiler)
{
    fake_enter(CUPTI_CB_DOMAIN_DRIVER_API,
               number ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart
                      : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop,
               NULL);
    fake_leave(CUDA_SUCCESS);
}

const Step work_steps[] = {
    ROW(launches),
    ROW(endless_kernel),
    ROW(sync_device),
    ROW(threads),
    ROW(leave_threads_running),
    ROW(leave_threads_idle),
    ROW(stream_kinds),
    ROW(pointers),
    ROW(runtime_copies),
    ROW(failures),
    ROW(poll),
    ROW(barrier),
    ROW(kernel_faults),
    ROW(hand_over),
    ROW(use_event),
    ROW(refill),
    ROW(host_functions),
    ROW(change_callback_data),
    ROW(capture),
    ROW(launch_graph),
    ROW(profiler),
    {0},
};
