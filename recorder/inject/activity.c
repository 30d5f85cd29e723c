#include "inject/activity.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "inject/records.h"
#include "inject/vendor.h"

enum { IDLE_BUFFER_LIMIT = 32 };

/* All are mapped at the largest size, since pages that nobody touches cost nothing. */
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static void *idle_buffers[IDLE_BUFFER_LIMIT];
static size_t idle_count;

static atomic_bool follows_managed;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size_bytes, size_t *record_limit)
{
    int saved_errno = errno;
    pthread_mutex_lock(&idle_lock);
    void *memory = idle_count ? idle_buffers[--idle_count] : NULL;
    pthread_mutex_unlock(&idle_lock);
    if (!memory)
        memory =
            mmap(NULL, PACE_MOST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Thread *thread = thread_current();
    *buffer = memory == MAP_FAILED ? NULL : memory;
    *size_bytes = !*buffer ? 0
                  : thread ? pace_next_bytes(&thread->pace, spool_now_ns())
                           : PACE_USUAL_BYTES;
    *record_limit = 0;
    errno = saved_errno;
}

static void count_dropped(void)
{
    size_t dropped = 0;
    if (vendor.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        spool_count_lost(dropped);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                                 size_t size_bytes, size_t used_bytes)
{
    (void)context, (void)stream, (void)size_bytes;
    int saved_errno = errno;
    Thread *thread = thread_current();
    CUpti_Activity *record = NULL;
    while (thread && used_bytes &&
           vendor.cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS)
        records_take(thread, record);
    count_dropped();

    pthread_mutex_lock(&idle_lock);
    bool kept = buffer && idle_count < IDLE_BUFFER_LIMIT;
    if (kept)
        idle_buffers[idle_count++] = buffer;
    pthread_mutex_unlock(&idle_lock);
    if (buffer && !kept)
        munmap(buffer, PACE_MOST_BYTES);
    errno = saved_errno;
}

/* If the GPU's times are in device memory, each flush copies them out behind the program's own
 * copies, and the program's next default-stream call can wait until then. Confidential computing
 * refuses this. */
static void keep_times_on_host(void)
{
    uint8_t pinned = 1;
    size_t size_bytes = sizeof pinned;
    vendor.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED,
                                     &size_bytes, &pinned);
}

bool activity_start(void)
{
    /* Never CUPTI_ACTIVITY_KIND_KERNEL, which runs kernels one at a time. */
    static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMCPY2,
                                               CUPTI_ACTIVITY_KIND_MEMSET,
                                               CUPTI_ACTIVITY_KIND_STREAM,
                                               CUPTI_ACTIVITY_KIND_OVERHEAD};
    keep_times_on_host();
    vendor.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    bool ok = vendor_check(vendor.cuptiActivityRegisterCallbacks(give_buffer, take_buffer),
                           "take our buffers");
    for (size_t i = 0; ok && i < sizeof kinds / sizeof *kinds; i++)
        ok = vendor_check(vendor.cuptiActivityEnable(kinds[i]), "trace GPU work");
    return ok;
}

void activity_follow_managed_memory(void)
{
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT};
    enum { COUNT = sizeof kinds / sizeof *kinds };
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&tried))
        return;
    CUpti_ActivityUnifiedMemoryCounterConfig counters[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kinds[i], 0, 1};
    follows_managed =
        vendor.cuptiActivityConfigureUnifiedMemoryCounter(counters, COUNT) == CUPTI_SUCCESS &&
        vendor.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS;
}

void activity_note_managed_memory(void)
{
    if (!follows_managed)
        thread_problem("CUPTI cannot follow managed memory on this system, so the trace lacks its "
                       "faults and migrations.");
}

void activity_flush(bool unfinished_too)
{
    vendor.cuptiActivityFlushAll(unfinished_too ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped();
}
