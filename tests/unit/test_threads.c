/* Host threads that wait for each other, or only seem to, on synthetic programs. */
#include "analysis/model/model.h"
#include "support/slowdowns.h"

/* A worker clears and computes; the main thread joins it and then does the same. */
static void joining(bool broken)
{
    clearing(broken);
    rehearse_sync(INNOCENT, 0);
    rehearsal.thread = sketch_thread(trace);
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), lane_memory(lane));
        work(lane);
    }
    rehearse_sync(INNOCENT, 0);
    rehearsal.thread = 1;
    rehearsal.now_ns += 30 * MICROSECOND;
    work(0);
}

TEST(a_thread_that_waits_for_another_gains_with_it)
{
    assert_near(expect_only(joining, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN)->saving_ns,
                48 * MILLISECOND, 1);
}

static int64_t clocks_ns[3];

static void begin_two_threads(void)
{
    rehearsal_begin(2, STREAM_BLOCKING);
    sketch_thread(trace);
    clocks_ns[1] = clocks_ns[2] = rehearsal.now_ns;
}

static void switch_to(Id thread)
{
    clocks_ns[rehearsal.thread] = rehearsal.now_ns;
    rehearsal.thread = thread;
    rehearsal.now_ns = clocks_ns[thread];
}

static void locking(bool broken)
{
    begin_two_threads();
    for (uint32_t step = 0; step < STEPS; step++) {
        switch_to(1);
        work(0);
        rehearse_copy(GUILTY, broken ? SKETCH_LEGACY : lane_stream(0), !broken, DIRECTION_UPLOAD,
                      MEMORY_PINNED, lane_memory(0), 4096);
        switch_to(2);
        rehearsal.now_ns += 20 * MICROSECOND;
        rehearse_kernel(SECOND, lane_stream(1), 2 * KERNEL_NS, lane_memory(1), 0);
    }
}

TEST(a_blocking_copy_stalls_the_calls_of_other_threads)
{
    int64_t saving_ns = rehearse_both(locking);
    assert_int_equal(trace->sites.rows[slowdown(0)->site].line, GUILTY);
    assert_near(slowdown(0)->saving_ns, saving_ns, 2);
    uint32_t stalls = 0;
    TABLE_EACH (id, trace->results.waits) {
        const Wait *wait = &trace->results.waits.rows[id];
        if (trace->sites.rows[trace_call_site(trace, wait->call)].line != SECOND)
            continue;
        stalls++;
        assert_int_equal(wait->cause, CAUSE_BLOCKING_COPY);
        assert_int_equal(trace->sites.rows[trace_call_site(trace, wait->blocker_call)].line,
                         GUILTY);
        assert_ptr_equal(&trace->results.findings.rows[wait->finding], slowdown(0));
    }
    assert_int_equal(stalls, STEPS);
}

TEST(a_pause_of_the_usual_length_is_no_wait_for_another_thread)
{
    for (int64_t last_ms = 1; last_ms <= 2; last_ms++) {
        begin_two_threads();
        for (uint32_t step = 0; step < STEPS; step++) {
            rehearsal.now_ns += MILLISECOND;
            work(0);
        }
        switch_to(2);
        rehearsal.now_ns = clocks_ns[1] + MILLISECOND / 2;
        rehearse_kernel(SECOND, lane_stream(1), KERNEL_NS, lane_memory(1), 0);
        switch_to(1);
        rehearsal.now_ns += last_ms * MILLISECOND;
        work(0);
        IssueOrder order;
        issue_order(&order, trace);
        Model model;
        model_build(&model, order);
        assert_int_equal(model.calls[trace->calls.count].handoff, last_ms == 2);
        model_free(&model);
        issue_free(&order);
    }
}

TEST(a_call_with_no_work_is_ordered_among_overlapping_ones_by_its_return)
{
    const CallKind kinds[] = {CALL_EVENT_RECORD, CALL_FREE};
    for (size_t i = 0; i < 2 * COUNT_OF(kinds); i++) {
        trace_free(trace);
        sketch_init(trace);
        CallForm form = {.kind = CALL_LAUNCH, .stream = sketch_stream(trace, STREAM_BLOCKING)};
        Id launch = sketch_call(trace, "launch", 1, form, 0, 100);
        sketch_op(trace, "a", launch, (OpForm){0}, 110, 120);
        form = (CallForm){
            .kind = kinds[i / 2], .stream = SKETCH_LEGACY, .thread = sketch_thread(trace)};
        Id other = sketch_call(trace, "other", 2, form, 10, i % 2 ? 130 : 90);
        IssueOrder order;
        issue_order(&order, trace);
        assert_int_equal(issue_call(&order, 0), i % 2 ? launch : other);
        issue_free(&order);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_waits_for_another_gains_with_it),
        cmocka_unit_test(a_blocking_copy_stalls_the_calls_of_other_threads),
        cmocka_unit_test(a_pause_of_the_usual_length_is_no_wait_for_another_thread),
        cmocka_unit_test(a_call_with_no_work_is_ordered_among_overlapping_ones_by_its_return),
    };
    return cmocka_run_group_tests(tests, NULL, free_trace);
}
