/* Which calls on the default stream are barriers, and where each belongs, on synthetic programs. */
#include "support/slowdowns.h"

TEST(a_default_stream_memset_makes_streams_take_turns)
{
    const Finding *finding = expect_only(clearing, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
    assert_int_equal(finding->count, 16);
    assert_near(finding->saving_ns, 24 * MILLISECOND, 1);
    assert_says(finding->message, "held up streams 13-16");
    assert_says(finding->fix, "cudaMemsetAsync");
    assert_int_equal(trace->results.holdups.count, LANES);
}

TEST(without_addresses_the_barrier_is_only_possible)
{
    clearing(true);
    TABLE_EACH (form, trace->call_forms)
        trace->call_forms.rows[form].access_count = 0;
    rehearsal_end();
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_POSSIBLE);
    assert_near(slowdown(0)->saving_ns, 24 * MILLISECOND, 1);
}

static void slicing(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        uint64_t slice = lane_memory(0) + lane * MIB, shared_input = lane_memory(1);
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 9000, slice,
                        shared_input);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, slice, shared_input);
    }
}

TEST(a_dropped_stream_is_found_among_slices_and_a_shared_input)
{
    expect_only(slicing, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
    TABLE_EACH (site, trace->sites)
        trace->sites.rows[site].library = trace_intern_text(trace, "cuBLAS");
    analysis_run(trace);
    assert_says(slowdown(0)->fix, "cublasSetStream");
}

static void transforming(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        work(lane);
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 9000, lane_memory(lane),
                        0);
        if (broken)
            rehearse_sync(GUILTY, SKETCH_LEGACY);
    }
    TABLE_EACH (site, trace->sites)
        if (trace->sites.rows[site].line == GUILTY)
            trace->sites.rows[site].library = trace_intern_text(trace, "Thrust");
}

TEST(thrusts_own_sync_goes_with_its_fix_unless_the_host_can_read_the_results)
{
    assert_says(expect_only(transforming, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN)->fix,
                "par_nosync");
    TABLE_EACH (access, trace->accesses)
        trace->accesses.rows[access].memory = MEMORY_MANAGED;
    analysis_run(trace);
    assert_silent();
}

static void timing(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        work(lane);
        rehearse_record(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 1 + turn);
    }
}

TEST(an_event_on_the_default_stream_is_a_barrier)
{
    expect_only(timing, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
    const Wait *wait = &trace->results.waits.rows[1];
    assert_int_equal(wait->cause, CAUSE_DEFAULT_STREAM);
    assert_int_equal(wait->blocker_op, 1);
    assert_int_equal(trace_call_form(trace, wait->blocker_call)->kind, CALL_EVENT_RECORD);
}

static void timing_a_memset(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        Id stream = broken ? SKETCH_LEGACY : lane_stream(lane);
        work(lane);
        rehearse_record(GUILTY, stream, 1 + turn);
        rehearse_memset(SECOND, stream, lane_memory(lane));
    }
}

TEST(an_event_before_default_stream_work_pays_off_with_that_work)
{
    int64_t saving_ns = rehearse_both(timing_a_memset);
    assert_int_equal(slowdown(1)->rule, RULE_DEFAULT_STREAM_BARRIER);
    assert_near(trace->results.outlook.rows[1].saving_ns, saving_ns, 2);
}

TEST(legacy_calls_beside_non_blocking_streams_are_no_barrier)
{
    rehearsal_begin(LANES, STREAM_NON_BLOCKING);
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, SKETCH_LEGACY, lane_memory(LANES));
        work(lane);
    }
    rehearsal_end();
    assert_silent();
}

TEST(a_kernel_that_needs_every_stream_stays)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, lane_memory(0) + lane * MIB, 0);
        if (lane == LANES - 1)
            rehearse_kernel(GUILTY, SKETCH_LEGACY, KERNEL_NS, lane_memory(1), lane_memory(0));
    }
    rehearsal_end();
    assert_silent();
}

TEST(default_stream_kernels_that_pass_data_between_streams_stay)
{
    rehearsal_begin(2, STREAM_BLOCKING);
    for (int step = 0; step < STEPS; step++) {
        work(0);
        rehearse_kernel(GUILTY, SKETCH_LEGACY, KERNEL_NS, lane_memory(2), lane_memory(0));
        rehearse_kernel(SECOND, SKETCH_LEGACY, KERNEL_NS, lane_memory(1), lane_memory(2));
        work(1);
    }
    rehearsal_end();
    assert_silent();
}

TEST(a_default_stream_that_serves_one_other_stream_is_one_chain)
{
    rehearsal_begin(1, STREAM_BLOCKING);
    for (int step = 0; step < 50; step++) {
        rehearse_copy(GUILTY, SKETCH_LEGACY, false, DIRECTION_UPLOAD, MEMORY_PINNED, lane_memory(0),
                      4);
        rehearse_kernel(INNOCENT, lane_stream(0), 20 * MICROSECOND, lane_memory(0), 0);
        rehearse_copy(SECOND, SKETCH_LEGACY, false, DIRECTION_DOWNLOAD, MEMORY_PINNED,
                      lane_memory(0), 4);
    }
    rehearsal_end();
    assert_silent();
}

static void offsetting(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_memset(INNOCENT, lane_stream(lane), lane_memory(0) + lane * MIB);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, lane_memory(0), 0);
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 9000, lane_memory(0),
                        0);
    }
}

TEST(a_default_stream_kernel_that_goes_round_the_streams_belongs_to_each_in_turn)
{
    expect_only(offsetting, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_POSSIBLE);
}

TEST(a_kernel_that_follows_all_streams_and_hides_its_memory_is_a_join)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    for (uint32_t step = 0; step < STEPS; step++) {
        for (uint32_t lane = 0; lane < LANES; lane++)
            rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS / (lane == step ? 1 : 4), 0, 0);
        rehearse_kernel(GUILTY, SKETCH_LEGACY, 9000, 0, 0);
    }
    trace_info(trace)->has |= TRACE_HAS_ADDRESSES;
    rehearsal_end();
    assert_silent();
}

static void pooling(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        CallForm form = {.kind = CALL_ALLOC,
                         .flags = CALL_ASYNC,
                         .stream = broken ? SKETCH_LEGACY : lane_stream(lane)};
        uint64_t block = lane_memory(100); /* the pool gives every stream the same address */
        rehearse_entry(GUILTY, "cudaMallocAsync", form, block);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, block + MIB, 0);
        form.kind = CALL_FREE;
        rehearse_entry(GUILTY, "cudaFreeAsync", form, block);
    }
}

TEST(a_pool_used_through_the_default_stream_is_a_barrier)
{
    expect_only(pooling, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
}

static void clearing_scratch(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        CallForm form = {.kind = CALL_ALLOC, .flags = CALL_ASYNC, .stream = lane_stream(lane)};
        uint64_t block = lane_memory(100);
        rehearse_entry(INNOCENT + 1, "cudaMallocAsync", form, block);
        rehearse_memset(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), block);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, block, 0);
        form.kind = CALL_FREE;
        rehearse_entry(INNOCENT + 2, "cudaFreeAsync", form, block);
    }
}

TEST(streams_that_get_one_address_in_turn_share_no_memory)
{
    expect_only(clearing_scratch, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
}

TEST(a_block_for_all_streams_or_for_none_that_shows_stays_on_the_default_stream)
{
    for (int shows = 0; shows < 2; shows++) {
        rehearsal_begin(LANES, STREAM_BLOCKING);
        for (uint32_t step = 0; step < STEPS; step++) {
            CallForm form = {.kind = CALL_ALLOC, .flags = CALL_ASYNC, .stream = SKETCH_LEGACY};
            rehearse_entry(GUILTY, "cudaMallocAsync", form, lane_memory(100));
            for (uint32_t lane = 0; lane < LANES; lane++)
                rehearse_kernel(INNOCENT, lane_stream(lane), lane == step ? KERNEL_NS : 9000,
                                shows ? lane_memory(100) + lane * MIB : lane_memory(lane), 0);
            form.kind = CALL_FREE;
            rehearse_entry(SECOND, "cudaFreeAsync", form, lane_memory(100));
        }
        rehearsal_end();
        assert_silent();
    }
}

static void prefetch(Id stream)
{
    rehearse_entry(GUILTY, "cudaMemPrefetchAsync",
                   (CallForm){.kind = CALL_PREFETCH, .stream = stream}, 0);
}

static void prefetching(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        prefetch(broken ? SKETCH_LEGACY : lane_stream(lane));
        work(lane);
    }
}

TEST(a_prefetch_for_each_stream_in_turn_is_a_barrier_and_one_for_all_is_a_fork)
{
    expect_only(prefetching, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_POSSIBLE);
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        if (lane == 0)
            prefetch(SKETCH_LEGACY);
        rehearse_kernel(INNOCENT, lane_stream(lane), lane == turn / LANES ? KERNEL_NS : 9000,
                        lane_memory(lane), 0);
    }
    rehearsal_end();
    assert_silent();
}

static void waiting(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        Id stream = broken ? SKETCH_LEGACY : lane_stream(lane);
        work(lane);
        rehearse_record(INNOCENT + 1, lane_stream(lane), 1 + turn);
        rehearse_wait(GUILTY, stream, 1 + turn);
        rehearse_kernel(GUILTY, stream, 9000, lane_memory(lane), 0);
    }
}

TEST(a_wait_on_the_default_stream_moves_with_the_work_that_it_guards)
{
    expect_only(waiting, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
}

static void join_streams(bool early, bool chained)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, lane_memory(chained ? 0 : lane), 0);
        rehearse_record(INNOCENT + 1, lane_stream(lane), 1 + turn);
        if (early)
            rehearse_wait(GUILTY, SKETCH_LEGACY, 1 + turn);
    }
    rehearse_kernel(INNOCENT + 2, SKETCH_LEGACY, 9000, lane_memory(0), lane_memory(1));
}

static void joining(bool broken)
{
    join_streams(broken, false);
}

TEST(a_join_inside_the_loop_is_a_barrier_unless_the_streams_pass_data_on)
{
    assert_says(expect_only(joining, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_POSSIBLE)->fix,
                "wait after the other streams");
    join_streams(true, true);
    rehearsal_end();
    assert_silent();
}

static void link_streams(Id from, Id to, uint32_t event)
{
    rehearse_record(INNOCENT + 1, from, event);
    rehearse_wait(INNOCENT + 2, to, event);
}

/* The last lane downloads for the others. The small kernel shares memory with two streams. */
static void download_apart(bool broken, bool linked)
{
    rehearsal_begin(LANES + 1, STREAM_BLOCKING);
    EACH_TURN (lane) {
        uint64_t memory = lane_memory(0) + turn * MIB;
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, memory, 0);
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 9000, memory, 0);
        if (linked)
            link_streams(lane_stream(lane), lane_stream(LANES), 1 + lane);
        rehearse_copy(INNOCENT + 3, lane_stream(LANES), true, DIRECTION_DOWNLOAD, MEMORY_PINNED,
                      memory, 4096);
    }
}

static void downloading_apart(bool broken)
{
    download_apart(broken, true);
}

TEST(a_call_between_two_streams_can_move_if_an_event_orders_them)
{
    expect_only(downloading_apart, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
    download_apart(true, false);
    rehearsal_end();
    assert_int_equal(trace->results.outlook.rows[1].saving_ns, 0);
}

/* The reverse: the last lane's download has to end before a lane clears that memory again. */
static void clearing_after_a_download(bool broken)
{
    rehearsal_begin(LANES + 1, STREAM_BLOCKING);
    EACH_TURN (lane) {
        if (turn >= LANES)
            rehearse_wait(INNOCENT + 2, lane_stream(lane), 10 + lane);
        rehearse_memset(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), lane_memory(lane));
        work(lane);
        link_streams(lane_stream(lane), lane_stream(LANES), 1 + lane);
        rehearse_copy(INNOCENT + 3, lane_stream(LANES), true, DIRECTION_DOWNLOAD, MEMORY_PINNED,
                      lane_memory(lane), 4096);
        rehearse_record(INNOCENT + 4, lane_stream(LANES), 10 + lane);
    }
}

TEST(a_call_can_move_to_a_stream_that_already_waits_for_the_earlier_users)
{
    expect_only(clearing_after_a_download, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
}

static void clearing_slices(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane),
                        lane_memory(0) + lane * MIB);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, lane_memory(0), 0);
    }
}

TEST(the_first_slice_is_no_join_for_kernels_that_slice_by_an_offset)
{
    expect_only(clearing_slices, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_POSSIBLE);
}

static void sharing_weights(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        if (lane == 0) {
            rehearse_sync(INNOCENT + 1, 0);
            rehearse_copy(INNOCENT + 2, SKETCH_LEGACY, false, DIRECTION_UPLOAD, MEMORY_PINNED,
                          lane_memory(LANES), 4096);
        }
        rehearse_memset(INNOCENT, lane_stream(lane), lane_memory(lane));
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), KERNEL_NS,
                        lane_memory(lane), lane_memory(LANES));
    }
}

TEST(the_last_user_before_a_sync_binds_no_call_after_it)
{
    int64_t saving_ns = rehearse_both(sharing_weights);
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_CERTAIN);
    assert_near(slowdown(0)->saving_ns, saving_ns, 2);
}

static void updating_weights(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        if (lane == 0)
            rehearse_kernel(INNOCENT + 1, SKETCH_LEGACY, 9000, lane_memory(LANES), 0);
        rehearse_memset(INNOCENT, lane_stream(lane), lane_memory(lane));
        rehearse_kernel(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), KERNEL_NS,
                        lane_memory(lane), lane_memory(LANES));
    }
}

TEST(a_fork_stays_and_the_dropped_launches_that_read_it_move)
{
    expect_only(updating_weights, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_CERTAIN);
}

/* Each legacy kernel reads its stream's output, and gets one pointer that is not const. */
static Confidence confidence_with_common_pointer(bool uploaded, bool downloaded)
{
    uint64_t common = lane_memory(LANES);
    rehearsal_begin(LANES, STREAM_BLOCKING);
    if (uploaded)
        rehearse_copy(INNOCENT + 1, SKETCH_LEGACY, false, DIRECTION_UPLOAD, MEMORY_PINNED, common,
                      4);
    rehearse_sync(INNOCENT + 2, 0);
    EACH_TURN (lane) {
        work(lane);
        rehearse_kernel(GUILTY, SKETCH_LEGACY, 9000, common, lane_memory(lane));
    }
    if (downloaded)
        rehearse_copy(INNOCENT + 3, SKETCH_LEGACY, false, DIRECTION_DOWNLOAD, MEMORY_PINNED, common,
                      4);
    rehearsal_end();
    assert_int_equal(trace->sites.rows[slowdown(0)->site].line, GUILTY);
    return slowdown(0)->confidence;
}

TEST(kernels_that_add_to_one_total_may_need_their_order_and_those_with_one_input_do_not)
{
    assert_int_equal(confidence_with_common_pointer(false, false), CONFIDENCE_POSSIBLE);
    assert_int_equal(confidence_with_common_pointer(true, true), CONFIDENCE_POSSIBLE);
    assert_int_equal(confidence_with_common_pointer(true, false), CONFIDENCE_CERTAIN);
}

static void timing_one_buffer(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        uint64_t input = lane_memory(LANES + (broken ? 0 : lane));
        rehearse_copy(INNOCENT + 1, lane_stream(lane), true, DIRECTION_UPLOAD, MEMORY_PINNED, input,
                      4096);
        rehearse_kernel(INNOCENT, lane_stream(lane), KERNEL_NS, lane_memory(lane), input);
        rehearse_record(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), 1 + turn);
    }
}

TEST(a_barrier_that_hides_a_race_says_so)
{
    assert_says(
        expect_only(timing_one_buffer, RULE_DEFAULT_STREAM_BARRIER, CONFIDENCE_POSSIBLE)->message,
        "first give each stream its own");
}

/* The host waits for each download to the one buffer: in the copy if that is pageable. */
static Confidence confidence_with_awaited_downloads(MemoryKind host)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_copy(INNOCENT + 1, lane_stream(lane), true, DIRECTION_DOWNLOAD, host,
                      lane_memory(LANES), 4);
        rehearse_record(INNOCENT + 2, lane_stream(lane), 1);
        if (host == MEMORY_PINNED) {
            Id sync = rehearse_entry(INNOCENT + 3, "cudaEventSynchronize",
                                     (CallForm){.kind = CALL_EVENT_SYNC, .event = 1}, 0);
            rehearsal.now_ns = MAX(rehearsal.now_ns, rehearsal.event_ns[1] + 2 * MICROSECOND);
            trace->calls.rows[sync].end_ns = rehearsal.now_ns;
        }
        work(lane);
        rehearse_memset(GUILTY, SKETCH_LEGACY, lane_memory(lane));
    }
    rehearsal_end();
    TABLE_EACH (id, trace->results.findings)
        if (trace->sites.rows[trace->results.findings.rows[id].site].line == GUILTY)
            return trace->results.findings.rows[id].confidence;
    fail();
    return CONFIDENCE_POSSIBLE;
}

TEST(writes_that_the_host_waits_for_need_no_barrier)
{
    assert_int_equal(confidence_with_awaited_downloads(MEMORY_PINNED), CONFIDENCE_CERTAIN);
    assert_int_equal(confidence_with_awaited_downloads(MEMORY_PAGEABLE), CONFIDENCE_CERTAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_default_stream_memset_makes_streams_take_turns),
        cmocka_unit_test(without_addresses_the_barrier_is_only_possible),
        cmocka_unit_test(a_dropped_stream_is_found_among_slices_and_a_shared_input),
        cmocka_unit_test(thrusts_own_sync_goes_with_its_fix_unless_the_host_can_read_the_results),
        cmocka_unit_test(an_event_on_the_default_stream_is_a_barrier),
        cmocka_unit_test(the_last_user_before_a_sync_binds_no_call_after_it),
        cmocka_unit_test(a_call_between_two_streams_can_move_if_an_event_orders_them),
        cmocka_unit_test(a_call_can_move_to_a_stream_that_already_waits_for_the_earlier_users),
        cmocka_unit_test(the_first_slice_is_no_join_for_kernels_that_slice_by_an_offset),
        cmocka_unit_test(an_event_before_default_stream_work_pays_off_with_that_work),
        cmocka_unit_test(legacy_calls_beside_non_blocking_streams_are_no_barrier),
        cmocka_unit_test(a_kernel_that_needs_every_stream_stays),
        cmocka_unit_test(default_stream_kernels_that_pass_data_between_streams_stay),
        cmocka_unit_test(a_default_stream_that_serves_one_other_stream_is_one_chain),
        cmocka_unit_test(
            a_default_stream_kernel_that_goes_round_the_streams_belongs_to_each_in_turn),
        cmocka_unit_test(a_kernel_that_follows_all_streams_and_hides_its_memory_is_a_join),
        cmocka_unit_test(a_fork_stays_and_the_dropped_launches_that_read_it_move),
        cmocka_unit_test(
            kernels_that_add_to_one_total_may_need_their_order_and_those_with_one_input_do_not),
        cmocka_unit_test(a_barrier_that_hides_a_race_says_so),
        cmocka_unit_test(writes_that_the_host_waits_for_need_no_barrier),
        cmocka_unit_test(a_pool_used_through_the_default_stream_is_a_barrier),
        cmocka_unit_test(streams_that_get_one_address_in_turn_share_no_memory),
        cmocka_unit_test(
            a_block_for_all_streams_or_for_none_that_shows_stays_on_the_default_stream),
        cmocka_unit_test(a_prefetch_for_each_stream_in_turn_is_a_barrier_and_one_for_all_is_a_fork),
        cmocka_unit_test(a_wait_on_the_default_stream_moves_with_the_work_that_it_guards),
        cmocka_unit_test(a_join_inside_the_loop_is_a_barrier_unless_the_streams_pass_data_on),
    };
    return cmocka_run_group_tests(tests, NULL, free_trace);
}
