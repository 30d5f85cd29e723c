#include "inject/watch/callback_data.h"

#include <pthread.h>
#include <string.h>

#include "inject/watch/peek.h"

enum { WATCH_LIMIT = 1024, WORD_BYTES = 8 };

/* Who may have written a byte since it was copied. */
typedef enum {
    WRITER_HOST,
    WRITER_UNSURE, /* it was changing while another call of the same callback ran */
    WRITER_CALLBACK,
} Writer;

struct CallbackData {
    StackData place; /* but for `changed` and `gone` */
    uint64_t function;
    uint64_t return_address; /* just below the owner's CFA while it runs; 0 if it is elsewhere */
    size_t size_bytes;
    size_t position; /* in `pool.order` */
    bool started;
    uint8_t queued[STACK_DATA_BYTES];
    uint8_t at_start[STACK_DATA_BYTES];
    uint8_t writers[STACK_DATA_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    size_t used_count;
    CallbackData *order[WATCH_LIMIT]; /* those in use, then those released, then NULL */
    CallbackData watches[WATCH_LIMIT];
} pool;

static _Thread_local struct {
    bool asked;
    uint64_t start;
    uint64_t end;
} own_stack;

bool callback_data_on_stack(const void *data)
{
    if (!own_stack.asked) {
        own_stack.asked = true;
        int saved_errno = errno;
        pthread_attr_t attributes;
        if (!pthread_getattr_np(pthread_self(), &attributes)) {
            void *start = NULL;
            size_t size_bytes = 0;
            pthread_attr_getstack(&attributes, &start, &size_bytes);
            pthread_attr_destroy(&attributes);
            own_stack.start = (uint64_t)start;
            own_stack.end = own_stack.start + size_bytes;
        }
        errno = saved_errno;
    }
    /* With an unlimited stack the bounds reach down to the heap, so stop at this frame. */
    uint64_t here = (uint64_t)__builtin_frame_address(0);
    return here >= own_stack.start && (uint64_t)data >= here && (uint64_t)data < own_stack.end;
}

/* Reads the data, and the word where its owner keeps its return address. */
static PeekResult read_data(const CallbackData *watch, void *bytes, uint64_t *return_address)
{
    *return_address = 0;
    struct iovec into[] = {{bytes, watch->size_bytes}, {return_address, WORD_BYTES}};
    struct iovec from[] = {{(void *)watch->place.address, watch->size_bytes},
                           {(void *)(watch->place.owner_cfa - WORD_BYTES), WORD_BYTES}};
    return peek(into, from, watch->place.owner_cfa ? 2 : 1);
}

static CallbackData *take_watch(void)
{
    if (pool.used_count == WATCH_LIMIT)
        return NULL;
    size_t position = pool.used_count++;
    if (!pool.order[position])
        pool.order[position] = &pool.watches[position];
    *pool.order[position] = (CallbackData){.position = position};
    return pool.order[position];
}

static void release_watch(CallbackData *watch)
{
    CallbackData *last = pool.order[--pool.used_count];
    last->position = watch->position;
    pool.order[last->position] = last;
    pool.order[pool.used_count] = watch;
}

CallbackData *callback_data_watch(uint64_t function, const void *data, const StackFrame *frames,
                                  size_t frame_count)
{
    if (!callback_data_on_stack(data))
        return NULL;
    StackData place = {.address = (uint64_t)data};
    uint64_t return_address = 0;
    for (size_t i = 0; i + 1 < frame_count && !place.owner_cfa; i++) {
        if (frames[i].sp <= place.address && place.address < frames[i + 1].sp) {
            place.owner = frames[i];
            place.owner_cfa = frames[i + 1].sp;
            return_address = frames[i + 1].pc;
        }
    }
    uint64_t room_bytes = (place.owner_cfa ? place.owner_cfa : own_stack.end) - place.address;

    /* The copy is made under the lock, so that a callback that is ending either finds this watch
     * or has already written all that it will. */
    pthread_mutex_lock(&lock);
    CallbackData *watch = take_watch();
    if (watch) {
        watch->place = place;
        watch->function = function;
        watch->size_bytes = room_bytes < STACK_DATA_BYTES ? room_bytes : STACK_DATA_BYTES;
        uint64_t stored;
        if (read_data(watch, watch->queued, &stored) == PEEK_READ) {
            watch->return_address = stored == return_address ? stored : 0;
        } else {
            release_watch(watch);
            watch = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return watch;
}

/* Marks the bytes that differed at the start and that `writer` may have written. */
static bool mark_changes(const CallbackData *watch, Writer writer, StackData *report)
{
    bool any = false;
    for (size_t i = 0; i < watch->size_bytes; i++) {
        if (watch->at_start[i] != watch->queued[i] && watch->writers[i] == writer) {
            report->changed[i / 64] |= (uint64_t)1 << i % 64;
            any = true;
        }
    }
    return any;
}

bool callback_data_before(CallbackData *watch, StackData *report)
{
    if (!watch)
        return false;
    *report = watch->place;
    uint64_t stored;
    PeekResult result = read_data(watch, watch->at_start, &stored);
    report->gone = result == PEEK_UNMAPPED || (result == PEEK_READ && watch->return_address &&
                                               stored != watch->return_address);

    pthread_mutex_lock(&lock);
    watch->started = result == PEEK_READ;
    bool found = report->gone || (watch->started && mark_changes(watch, WRITER_HOST, report));
    pthread_mutex_unlock(&lock);
    return found;
}

/* Whether the aligned word around byte `index` differs from what it was at the start. */
static bool word_changed(const CallbackData *watch, const uint8_t *at_end, size_t index)
{
    size_t into_word = (watch->place.address + index) % WORD_BYTES;
    size_t first = index < into_word ? 0 : index - into_word;
    size_t end = index + WORD_BYTES - into_word;
    end = end < watch->size_bytes ? end : watch->size_bytes;
    return memcmp(&watch->at_start[first], &at_end[first], end - first) != 0;
}

/* Tells a waiting callback of the bytes that changed while `ran` ran. Either `ran` wrote them, or
 * the host did as it queued more callbacks. */
static void pass_on_changes(const CallbackData *ran, const uint8_t *at_end, CallbackData *waiting)
{
    uint64_t shift = ran->place.address - waiting->place.address;
    if (shift + STACK_DATA_BYTES >= 2 * STACK_DATA_BYTES)
        return;
    for (size_t i = 0; i < ran->size_bytes; i++) {
        uint64_t other = i + shift;
        if (other >= waiting->size_bytes || !word_changed(ran, at_end, i))
            continue;
        if (waiting->queued[other] == ran->at_start[i] || waiting->function != ran->function)
            waiting->queued[other] = at_end[i];
        else if (waiting->queued[other] != at_end[i])
            waiting->writers[other] = WRITER_UNSURE;
    }
}

bool callback_data_after(CallbackData *watch, StackData *report)
{
    if (!watch)
        return false;
    uint8_t at_end[STACK_DATA_BYTES];
    uint64_t stored;
    bool comparable = watch->started && read_data(watch, at_end, &stored) == PEEK_READ;

    pthread_mutex_lock(&lock);
    if (comparable && memcmp(at_end, watch->at_start, watch->size_bytes) != 0) {
        for (size_t i = 0; i < pool.used_count; i++) {
            if (!pool.order[i]->started)
                pass_on_changes(watch, at_end, pool.order[i]);
        }
        /* A callback that writes a word this time is taken to have written it last time. */
        for (size_t i = 0; i < watch->size_bytes; i++) {
            if (word_changed(watch, at_end, i))
                watch->writers[i] = WRITER_CALLBACK;
        }
    }
    *report = watch->place;
    bool found = comparable && mark_changes(watch, WRITER_UNSURE, report);
    release_watch(watch);
    pthread_mutex_unlock(&lock);
    return found;
}

void callback_data_cancel(CallbackData *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&lock);
    release_watch(watch);
    pthread_mutex_unlock(&lock);
}
