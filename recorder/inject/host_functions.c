#include "inject/host_functions.h"

#include <errno.h>
#include <stdlib.h>

#include "inject/graphs.h"
#include "inject/session.h"
#include "inject/stacks.h"
#include "inject/vendor.h"
#include "inject/watch/callback_data.h"

typedef struct HostFunction {
    CUhostFn function; /* or */
    CUstreamCallback callback;
    void *data;
    uint64_t
        shown_address; /* the user's function, where the runtime put one of its own before it */
    uint64_t graph_node;
    uint32_t correlation;
    bool captured; /* runs at each launch, so it is never freed */
    CallbackData *watch;
} HostFunction;

static void report_data(Thread *thread, const HostFunction *host, SpoolDataChange *change)
{
    change->time_ns = spool_now_ns();
    change->correlation = host->correlation;
    if (thread)
        spool_write(&thread->lane, SPOOL_DATA_CHANGED, change, sizeof *change, NULL, 0);
}

static void run(HostFunction *host, CUstream stream, CUresult status)
{
    Thread *thread = thread_current();
    SpoolDataChange change = {0};
    if (callback_data_before(host->watch, &change.data))
        report_data(thread, host, &change);

    SpoolCallback record = {.start_ns = spool_now_ns(),
                            .function = host->shown_address,
                            .graph_node = host->graph_node,
                            .correlation = host->correlation};
    if (host->function)
        host->function(host->data);
    else
        host->callback(stream, status, host->data);
    record.end_ns = spool_now_ns();

    if (callback_data_after(host->watch, &change.data))
        report_data(thread, host, &change);
    if (thread && (!host->captured || control_is_open(session.control)))
        spool_write(&thread->lane, SPOOL_CALLBACK, &record, sizeof record, NULL, 0);
    if (!host->captured)
        free(host);
}

static void run_function(void *host)
{
    run(host, NULL, CUDA_SUCCESS);
}

static void run_callback(CUstream stream, CUresult status, void *host)
{
    run(host, stream, status);
}

/* Returns NULL to leave the call as it is. */
static HostFunction *wrap(Thread *thread, uint64_t address, void *data)
{
    Pending *pending = &thread->pending;
    bool captured = pending->call.flags & CALL_CAPTURED;
    /* A graph that is captured before the window may be launched inside it. */
    if (!address || (!pending->recorded && !captured))
        return NULL;
    HostFunction *host = calloc(1, sizeof *host);
    if (!host)
        return NULL;
    if (!pending->host_function) {
        pending->host_function = address;
        pending->host_data = data;
    }
    *host = (HostFunction){.data = data,
                           .shown_address = pending->host_function,
                           .correlation = pending->call.correlation,
                           .captured = captured};
    if (thread_lacks(thread, host->shown_address))
        stacks_declare_modules(thread, &host->shown_address, 1);
    if (!captured && callback_data_on_stack(pending->host_data)) {
        StackFrame frames[SPOOL_NATIVE_FRAME_LIMIT];
        size_t count = stacks_walk(NULL, frames, SPOOL_NATIVE_FRAME_LIMIT);
        host->watch = callback_data_watch(host->shown_address, pending->host_data, frames, count);
    }
    return pending->wrapper = host;
}

void host_functions_wrap(Thread *thread, const void *parameters)
{
    cuLaunchHostFunc_params *call = (cuLaunchHostFunc_params *)parameters;
    HostFunction *host = wrap(thread, (uintptr_t)call->fn, call->userData);
    if (host) {
        host->function = call->fn;
        call->fn = run_function;
        call->userData = host;
    }
}

void host_functions_wrap_callback(Thread *thread, const void *parameters)
{
    cuStreamAddCallback_params *call = (cuStreamAddCallback_params *)parameters;
    HostFunction *host = wrap(thread, (uintptr_t)call->callback, call->userData);
    if (host) {
        host->callback = call->callback;
        call->callback = run_callback;
        call->userData = host;
    }
}

void host_functions_queued(Thread *thread, bool succeeded)
{
    HostFunction *host = thread->pending.wrapper;
    thread->pending.wrapper = NULL;
    /* A live one that was queued may have run, and be gone. */
    if (host && !succeeded) {
        callback_data_cancel(host->watch);
        free(host);
    } else if (host && thread->pending.call.flags & CALL_CAPTURED) {
        host->graph_node = graphs_captured_host_node(thread);
    }
}
