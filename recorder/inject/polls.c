#include "inject/polls.h"

#include <string.h>

/* Queries further apart than this are a program looking now and then, not waiting. */
enum { LOOP_GAP_NS = 20 * 1000 * 1000 };

/* Odd while some thread polls. Other calls only write it then, so it costs launches nothing. */
static atomic_uint epoch;

void polls_note_work(void)
{
    unsigned seen = atomic_load_explicit(&epoch, memory_order_relaxed);
    if (seen & 1)
        atomic_compare_exchange_strong(&epoch, &seen, seen + 1);
}

void polls_commit(Thread *thread)
{
    if (!thread->polling)
        return;
    thread->polling = false;
    SpoolDesk *desk = spool_desk(&thread->lane);
    for (size_t i = 0; desk && i < desk->poll_count; i++) {
        SpoolCall query = desk->polls[i];
        spool_write(&thread->lane, SPOOL_CALL, &query, sizeof query, NULL, 0);
        desk = spool_desk(&thread->lane);
    }
    if (desk)
        desk->poll_count = 0;
}

static bool folds_into(const Thread *thread, const SpoolCall *query, SpoolCall *row)
{
    if (row->repeats >= UINT32_MAX - 1)
        return false;
    if (row->result == RESULT_NOT_READY) {
        row->end_ns = query->end_ns;
        row->result = query->result;
    } else if (query->result != 0 || thread->poll_epoch != epoch) {
        return false;
    }
    row->repeats++;
    return true;
}

void polls_add(Thread *thread, const SpoolCall *query)
{
    if (query->start_ns - thread->last_poll_ns > LOOP_GAP_NS)
        polls_commit(thread);
    thread->last_poll_ns = query->end_ns;
    SpoolDesk *desk = spool_desk(&thread->lane);
    bool start_anew = desk && desk->poll_count == SPOOL_POLL_LIMIT;
    for (size_t i = 0; desk && i < desk->poll_count; i++) {
        SpoolCall *row = &desk->polls[i];
        if (row->target == query->target &&
            memcmp(&row->stream, &query->stream, sizeof row->stream) == 0) {
            if (folds_into(thread, query, row))
                return;
            start_anew = true;
        }
    }
    if (start_anew) {
        polls_commit(thread);
        desk = spool_desk(&thread->lane);
    }
    if (!desk) {
        spool_count_lost(1);
        return;
    }
    if (!thread->polling)
        thread->poll_epoch = atomic_fetch_or(&epoch, 1) | 1;
    thread->polling = true;
    desk->polls[desk->poll_count] = *query;
    atomic_signal_fence(memory_order_release);
    desk->poll_count++;
}
