/* The slowdown rules, each on a synthetic program and its fix, and correct programs that look
 * alike. */
#include "analysis/predict.h"
#include "support/slowdowns.h"

TEST(a_full_gpu_leaves_nothing_to_gain)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    rehearsal.wide_kernels = true;
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, SKETCH_LEGACY, lane_memory(lane));
        work(lane);
    }
    rehearsal_end();
    assert_silent();
}

static void upload(uint32_t line, uint32_t lane, MemoryKind host)
{
    rehearse_copy(line, lane_stream(lane), true, DIRECTION_UPLOAD, host, lane_memory(lane),
                  16 * MIB);
}

static void uploading(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        upload(GUILTY, lane, broken ? MEMORY_PAGEABLE : MEMORY_PINNED);
        work(lane);
    }
}

TEST(pageable_uploads_are_slow_and_block_the_host)
{
    assert_says(expect_only(uploading, RULE_PAGEABLE_COPY, CONFIDENCE_CERTAIN)->message,
                "by the link's speed");
    trace->processes.rows[1].framework = trace_intern_text(trace, "PyTorch");
    trace->devices.rows[1].link_bytes_per_s = 0;
    analysis_run(trace);
    assert_says(slowdown(0)->message, "an assumption");
    assert_says(slowdown(0)->fix, "pin_memory=True");
}

TEST(start_up_and_tear_down_are_no_findings)
{
    rehearsal_begin(0, STREAM_BLOCKING);
    rehearse_kernel(10, SKETCH_LEGACY, 2000, lane_memory(0), 0);
    for (uint32_t i = 0; i < 2; i++)
        rehearse_copy(11, SKETCH_LEGACY, false, DIRECTION_UPLOAD, MEMORY_PAGEABLE, lane_memory(i),
                      64 * MIB);
    EACH_TURN (lane)
        rehearse_kernel(12 + lane, SKETCH_LEGACY, KERNEL_NS, lane_memory(0), lane_memory(1));
    rehearse_free(20, lane_memory(1));
    rehearse_copy(21, SKETCH_LEGACY, false, DIRECTION_DOWNLOAD, MEMORY_PAGEABLE, lane_memory(0),
                  64 * MIB);
    rehearse_free(22, lane_memory(0));
    rehearsal_end();
    assert_int_equal(trace->results.findings.count, 0);
}

TEST(a_long_set_up_does_not_make_the_loop_minor)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    work(0);
    rehearsal.now_ns += (int64_t)10000 * MILLISECOND;
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, SKETCH_LEGACY, lane_memory(lane));
        work(lane);
    }
    rehearsal_end();
    assert_near(slowdown(0)->saving_ns, 24 * MILLISECOND, 1);
}

static void clearing_and_reading(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_memset(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), lane_memory(lane));
        work(lane);
        rehearse_copy(SECOND, lane_stream(lane), true, DIRECTION_DOWNLOAD,
                      broken ? MEMORY_PAGEABLE : MEMORY_PINNED, lane_memory(lane), 128);
    }
}

TEST(mistakes_that_hide_each_other_pay_off_together)
{
    int64_t saving_ns = rehearse_both(clearing_and_reading);
    assert_near(trace->results.outlook.rows[1].saving_ns, saving_ns, 2);
    assert_int_equal(slowdown(0)->rule + slowdown(1)->rule,
                     RULE_DEFAULT_STREAM_BARRIER + RULE_PAGEABLE_COPY);
    for (uint32_t rank = 0; rank < 2; rank++) {
        assert_in_range(slowdown(rank)->saving_ns, 0, saving_ns / 20);
        assert_near(slowdown(rank)->contribution_ns, saving_ns / 2, 5);
        assert_says(slowdown(rank)->message, "pays off together");
    }
}

TEST(the_predicted_timeline_is_that_of_the_fixed_program)
{
    clearing_and_reading(false);
    rehearsal_end();
    Trace fixed = *trace;
    *trace = (Trace){0};
    clearing_and_reading(true);
    rehearsal_end();
    const bool all[] = {false, true, true}, none[3] = {false};
    assert_int_equal(trace->results.findings.count, 2);
    Prediction prediction;
    predict_timeline(&prediction, trace, all);
    assert_int_equal(prediction.saving_ns, trace->results.outlook.rows[1].saving_ns);
    TABLE_EACH (op, fixed.ops) {
        assert_int_equal(prediction.op_streams[op], trace_op_form(&fixed, op)->stream);
        assert_int_equal(prediction.pinned[op], trace_op_form(&fixed, op)->kind == OP_COPY);
        assert_near(prediction.ops[op].end_ns, fixed.ops.rows[op].end_ns, 2);
    }
    predict_free(&prediction);
    predict_timeline(&prediction, trace, none);
    TABLE_EACH (call, trace->calls)
        assert_int_equal(prediction.calls[call].end_ns, trace->calls.rows[call].end_ns);
    predict_free(&prediction);
    trace_free(&fixed);
}

static void unstaging(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        work(lane);
        if (broken)
            rehearse_copy(GUILTY, lane_stream(lane), true, DIRECTION_HOST, MEMORY_PINNED,
                          lane_memory(LANES + lane), 1024);
    }
}

TEST(an_async_host_to_host_copy_blocks)
{
    expect_only(unstaging, RULE_HOST_TO_HOST_COPY, CONFIDENCE_CERTAIN);
}

static void copying(bool broken, Direction direction)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        if (direction == DIRECTION_DOWNLOAD)
            work(lane);
        rehearse_copy(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), !broken, direction,
                      MEMORY_PINNED, lane_memory(lane), MIB);
        if (direction == DIRECTION_UPLOAD)
            work(lane);
    }
}

static void copying_up(bool broken)
{
    copying(broken, DIRECTION_UPLOAD);
}

static void copying_down(bool broken)
{
    copying(broken, DIRECTION_DOWNLOAD);
}

TEST(a_blocking_upload_is_certain_and_a_download_only_possible)
{
    expect_only(copying_up, RULE_BLOCKING_COPY, CONFIDENCE_CERTAIN);
    assert_says(expect_only(copying_down, RULE_BLOCKING_COPY, CONFIDENCE_POSSIBLE)->message,
                "if the host does not need this value yet");
}

static void downloading_for_a_callback(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        work(lane);
        rehearse_copy(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), !broken,
                      DIRECTION_DOWNLOAD, broken ? MEMORY_PAGEABLE : MEMORY_PINNED,
                      lane_memory(lane), MIB);
        rehearse_callback(INNOCENT + 1, lane_stream(lane), MICROSECOND);
    }
}

TEST(a_pageable_download_that_mostly_waits_is_a_blocking_copy)
{
    assert_says(
        expect_only(downloading_for_a_callback, RULE_BLOCKING_COPY, CONFIDENCE_POSSIBLE)->fix,
        "to pinned memory");
}

static void downloading_and_unstaging(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        work(lane);
        rehearse_copy(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), !broken,
                      DIRECTION_DOWNLOAD, MEMORY_PINNED, lane_memory(lane), MIB);
        if (broken)
            rehearse_copy(SECOND, lane_stream(lane), true, DIRECTION_HOST, MEMORY_PINNED,
                          lane_memory(100 + lane), 4096);
    }
}

TEST(a_blocking_download_hides_the_host_copy_behind_it)
{
    int64_t saving_ns = rehearse_both(downloading_and_unstaging);
    assert_near(trace->results.outlook.rows[1].possible_saving_ns, saving_ns, 2);
}

static void downloading_in_a_ring(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        rehearse_sync(INNOCENT + 1, lane_stream(lane));
        work(lane);
        rehearse_copy(GUILTY, broken ? SKETCH_LEGACY : lane_stream(lane), !broken,
                      DIRECTION_DOWNLOAD, MEMORY_PINNED, lane_memory(lane), 4096);
    }
}

TEST(a_sync_for_another_stream_is_not_the_wait_for_a_download)
{
    expect_only(downloading_in_a_ring, RULE_BLOCKING_COPY, CONFIDENCE_POSSIBLE);
}

static void scratching(bool broken)
{
    rehearsal_begin(LANES, STREAM_NON_BLOCKING);
    EACH_TURN (lane) {
        if (broken)
            rehearse_alloc(SECOND, lane_memory(20));
        work(lane);
        if (broken)
            rehearse_free(GUILTY, lane_memory(20));
    }
}

TEST(a_free_in_the_loop_drains_the_device)
{
    assert_says(expect_only(scratching, RULE_IMPLICIT_SYNC, CONFIDENCE_CERTAIN)->fix,
                "cudaFreeAsync");
}

static void loading(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    for (int step = 0; step < STEPS; step++)
        work(0);
    int64_t start_ns = rehearsal.now_ns;
    if (broken) {
        rehearsal.now_ns = rehearsal.drained_ns[lane_stream(0)] + 100 * MICROSECOND;
        TABLE_ADD(trace->ranges, (Range){start_ns + 10, rehearsal.now_ns, RANGE_MODULE_LOAD, 0, 1});
    }
    Id first = rehearse_kernel(GUILTY, lane_stream(1), KERNEL_NS, lane_memory(1), 0);
    trace->calls.rows[first].start_ns = start_ns;
    for (int step = 1; step < STEPS; step++)
        work(1);
}

TEST(a_first_launch_loads_its_module_behind_other_streams)
{
    assert_says(expect_only(loading, RULE_IMPLICIT_SYNC, CONFIDENCE_CERTAIN)->fix,
                "CUDA_MODULE_LOADING");
}

static void counting(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    for (int step = 0; step < 8; step++) {
        work(0);
        rehearse_kernel(INNOCENT, lane_stream(1), 5000, lane_memory(1), 0);
        rehearse_sync(GUILTY, broken ? 0 : lane_stream(1));
        rehearsal.now_ns += MILLISECOND;
    }
    work(0);
}

TEST(a_device_sync_may_wait_for_too_much)
{
    expect_only(counting, RULE_EXCESS_SYNC, CONFIDENCE_POSSIBLE);
}

static void converge(int steps, int64_t kernel_ns, bool blocking)
{
    rehearsal_begin(0, STREAM_BLOCKING);
    for (int step = 0; step < steps; step++) {
        rehearse_kernel(INNOCENT, SKETCH_LEGACY, kernel_ns, lane_memory(0), 0);
        rehearse_copy(GUILTY, SKETCH_LEGACY, !blocking, DIRECTION_DOWNLOAD,
                      blocking ? MEMORY_PAGEABLE : MEMORY_PINNED, lane_memory(0), 4);
    }
}

TEST(a_convergence_loop_has_no_certain_saving)
{
    converge(500, 20 * MICROSECOND, true);
    rehearsal_end();
    assert_int_equal(slowdown(0)->rule, RULE_EXCESS_SYNC);
    assert_says(slowdown(0)->fix, "move the loop to the device");
    assert_int_equal(trace->results.outlook.rows[1].saving_ns, 0);
    converge(99, 20 * MICROSECOND, true);
    rehearsal_end();
    assert_silent();
    converge(500, 200 * MICROSECOND, true);
    rehearsal_end();
    assert_silent();
}

static void logging(bool broken)
{
    rehearsal_begin(0, STREAM_BLOCKING);
    for (int step = 0; step < 500; step++) {
        rehearse_kernel(INNOCENT, SKETCH_LEGACY, 20 * MICROSECOND, lane_memory(0), 0);
        if (broken)
            rehearse_copy(GUILTY, SKETCH_LEGACY, false, DIRECTION_DOWNLOAD, MEMORY_PAGEABLE,
                          lane_memory(0), 4);
    }
}

TEST(values_read_into_one_place_can_stay_on_the_device)
{
    int64_t saving_ns = rehearse_both(logging);
    assert_near(slowdown(0)->saving_ns, saving_ns, 10);
    assert_says(slowdown(0)->fix, "Collect the values in device memory");
}

static void polling_beside_long_work(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    rehearse_kernel(INNOCENT, lane_stream(0), 10 * MILLISECOND, lane_memory(0), 0);
    for (int step = 0; step < 10; step++) {
        rehearse_kernel(INNOCENT, lane_stream(1), MILLISECOND / 2, lane_memory(1), 0);
        rehearse_sync(GUILTY, broken ? 0 : lane_stream(1));
        rehearsal.now_ns += MILLISECOND / 2;
    }
    rehearse_kernel(INNOCENT, lane_stream(1), 5000, lane_memory(1), 0);
}

static void downloading_first(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    for (int step = 0; step < 8; step++) {
        rehearse_copy(INNOCENT, lane_stream(1), true, DIRECTION_DOWNLOAD, MEMORY_PINNED,
                      lane_memory(1), 64);
        work(0);
        rehearse_sync(GUILTY, broken ? 0 : lane_stream(1));
        rehearsal.now_ns += MILLISECOND;
    }
    work(0);
}

TEST(a_device_sync_narrows_every_time_and_to_the_stream_that_downloads)
{
    expect_only(polling_beside_long_work, RULE_EXCESS_SYNC, CONFIDENCE_POSSIBLE);
    expect_only(downloading_first, RULE_EXCESS_SYNC, CONFIDENCE_POSSIBLE);
}

TEST(a_launch_that_waits_for_room_is_no_host_code_although_tracing_took_a_part)
{
    rehearsal_begin(1, STREAM_BLOCKING);
    work(0);
    int64_t start_ns = rehearsal.now_ns, freed_ns = rehearsal.drained_ns[lane_stream(0)];
    work(0);
    rehearsal.now_ns = freed_ns;
    work(0);
    Id slow = trace->calls.count;
    trace->calls.rows[slow].start_ns = start_ns + 10 * MICROSECOND;
    TABLE_ADD(trace->ranges, (Range){start_ns + 20 * MICROSECOND, start_ns + 50 * MICROSECOND,
                                     RANGE_TRACING, .thread = 1});
    rehearsal_end();
    Cause cause = CAUSE_UNKNOWN;
    TABLE_EACH (id, trace->results.waits)
        if (trace->results.waits.rows[id].call == slow)
            cause = trace->results.waits.rows[id].cause;
    assert_int_equal(cause, CAUSE_LAUNCH_QUEUE);
}

static void loading_a_function(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    work(0);
    if (broken)
        rehearsal.drained_ns[lane_stream(1)] = rehearsal.drained_ns[lane_stream(0)];
    int64_t start_ns = rehearsal.now_ns;
    rehearse_kernel(GUILTY, lane_stream(1), KERNEL_NS, lane_memory(1), 0);
    if (broken)
        TABLE_ADD(trace->ranges,
                  (Range){start_ns, start_ns + 1000, RANGE_MODULE_LOAD, .thread = 1});
}

TEST(a_first_launch_may_return_at_once_and_still_wait_for_the_device)
{
    const Finding *finding =
        expect_only(loading_a_function, RULE_IMPLICIT_SYNC, CONFIDENCE_CERTAIN);
    assert_says(finding->message, "whole device. That held up stream 14");
}

static void copying_both_ways(bool broken)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    EACH_TURN (lane) {
        Id stream = broken ? SKETCH_LEGACY : lane_stream(lane);
        rehearse_copy(GUILTY, stream, !broken, DIRECTION_UPLOAD, MEMORY_PINNED, lane_memory(lane),
                      MIB);
        work(lane);
        rehearse_copy(SECOND, stream, !broken, DIRECTION_DOWNLOAD, MEMORY_PINNED, lane_memory(lane),
                      MIB);
    }
}

TEST(a_blocking_upload_and_download_pay_off_together)
{
    int64_t saving_ns = rehearse_both(copying_both_ways);
    assert_int_equal(slowdown(0)->rule, RULE_BLOCKING_COPY);
    assert_int_equal(slowdown(1)->rule, RULE_BLOCKING_COPY);
    assert_near(trace->results.outlook.rows[1].possible_saving_ns, saving_ns, 2);
}

TEST(a_full_block_on_every_sm_leaves_nothing_to_gain)
{
    clearing(true);
    TABLE_EACH (form, trace->op_forms) {
        trace->op_forms.rows[form].grid[0] = trace->devices.rows[1].sm_count;
        trace->op_forms.rows[form].block[0] = 1024;
    }
    rehearsal_end();
    assert_silent();
}

TEST(a_saving_that_needs_kernels_to_share_sms_gives_the_bound_without)
{
    for (uint32_t part = 2; part <= LANES; part += 2) {
        clearing(true);
        TABLE_EACH (form, trace->op_forms)
            trace->op_forms.rows[form].grid[0] = trace->devices.rows[1].sm_count / part;
        rehearsal_end();
        assert_near(slowdown(0)->saving_ns, 24 * MILLISECOND, 1);
        assert_says(slowdown(0)->message, part == 2 ? "it is at most 16." : "held up");
        assert_int_equal(strstr(trace_text(trace, slowdown(0)->message), "share SMs") != NULL,
                         part == 2);
    }
}

static void reporting(bool broken)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    for (int step = 0; step < STEPS; step++) {
        rehearse_callback(GUILTY, lane_stream(0), broken ? 3 * MILLISECOND : MICROSECOND);
        rehearse_callback(SECOND, lane_stream(1), MICROSECOND);
        work(1);
        work(1);
        rehearse_sync(INNOCENT, 0);
    }
}

TEST(a_slow_callback_delays_another_streams)
{
    assert_says(expect_only(reporting, RULE_CALLBACK_QUEUE, CONFIDENCE_CERTAIN)->message,
                "held up stream 14");
}

static void queueing(bool broken)
{
    rehearsal_begin(16, STREAM_NON_BLOCKING);
    rehearsal.queues = broken ? 8 : 0;
    for (uint32_t i = 0; i < 16 * STEPS; i++)
        rehearse_kernel(GUILTY, lane_stream(i / STEPS), KERNEL_NS, lane_memory(i / STEPS), 0);
}

TEST(sixteen_streams_share_eight_queues)
{
    int64_t saving_ns = expect_only(queueing, RULE_SHARED_QUEUE, CONFIDENCE_CERTAIN)->saving_ns;
    TABLE_EACH (form, trace->op_forms)
        trace->op_forms.rows[form].channel = 0;
    analysis_run(trace);
    assert_int_equal(slowdown(0)->rule, RULE_SHARED_QUEUE);
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_POSSIBLE);
    assert_near(slowdown(0)->saving_ns, saving_ns, 1);
}

static void blocking_launches(bool broken)
{
    rehearsal_begin(LANES, STREAM_NON_BLOCKING);
    rehearsal.launches_block = broken;
    EACH_TURN (lane)
        rehearse_kernel(GUILTY, lane_stream(lane), KERNEL_NS, lane_memory(lane), 0);
}

TEST(launch_blocking_is_certain_only_from_the_setting)
{
    expect_only(blocking_launches, RULE_LAUNCH_BLOCKING, CONFIDENCE_POSSIBLE);
    TABLE_ADD(trace->settings, (Setting){1, trace_intern_text(trace, "CUDA_LAUNCH_BLOCKING"),
                                         trace_intern_text(trace, "1")});
    analysis_run(trace);
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_CERTAIN);
}

static void launch_tiny_kernels(int64_t host_ns, int64_t call_cost_ns)
{
    rehearsal_begin(1, STREAM_NON_BLOCKING);
    trace_info(trace)->call_cost_ns = call_cost_ns;
    for (int i = 0; i < 1000; i++) {
        rehearse_kernel(GUILTY, lane_stream(0), MICROSECOND, lane_memory(0), 0);
        rehearsal.now_ns += host_ns;
    }
    rehearsal_end();
}

TEST(tiny_kernels_are_launch_bound_less_the_cost_of_tracing)
{
    launch_tiny_kernels(6 * MICROSECOND, 0);
    assert_int_equal(slowdown(0)->rule, RULE_LAUNCH_BOUND);
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_POSSIBLE);
    int64_t ceiling_ns = slowdown(0)->saving_ns;
    assert_in_range(ceiling_ns, 7 * MILLISECOND, 9 * MILLISECOND);
    assert_int_equal(trace->results.instances.count, 1);
    launch_tiny_kernels(6 * MICROSECOND, 2 * MICROSECOND);
    /* Untraced, each call takes 2 us less and each kernel 0.3 us. */
    assert_near(slowdown(0)->saving_ns, ceiling_ns - 1700 * MICROSECOND, 1);
    launch_tiny_kernels(MILLISECOND, 0);
    assert_silent();
}

static void migrate(Direction direction, uint64_t address, int64_t start_ns)
{
    OpForm form = {.kind = OP_COPY,
                   .bytes = 4096,
                   .address = address,
                   .stream = lane_stream(1),
                   .direction = direction,
                   .migration = true};
    sketch_op(trace, "migration", 0, form, start_ns, start_ns + 2 * MICROSECOND);
}

static void touch_in_turn(bool broken, uint64_t stride)
{
    rehearsal_begin(2, STREAM_NON_BLOCKING);
    rehearse_kernel(GUILTY, lane_stream(0), 5 * MICROSECOND, lane_memory(0), 0);
    rehearse_sync(INNOCENT, lane_stream(0));
    for (uint64_t step = 0; step < 20; step++) {
        rehearse_kernel(GUILTY, lane_stream(0), (broken ? 155 : 5) * MICROSECOND, lane_memory(0),
                        0);
        rehearse_sync(INNOCENT, lane_stream(0));
        if (!broken)
            continue;
        migrate(DIRECTION_UPLOAD, lane_memory(0) + step * stride,
                rehearsal.now_ns - 20 * MICROSECOND);
        migrate(DIRECTION_DOWNLOAD, lane_memory(0) + step * stride,
                rehearsal.now_ns + 70 * MICROSECOND);
        rehearsal.now_ns += 80 * MICROSECOND;
    }
    rehearse_kernel(GUILTY, lane_stream(0), 5 * MICROSECOND, lane_memory(0), 0);
}

static void flagging(bool broken)
{
    touch_in_turn(broken, 0);
}

TEST(a_managed_page_costs_its_faults_and_only_if_it_keeps_moving)
{
    expect_only(flagging, RULE_MANAGED_THRASH, CONFIDENCE_POSSIBLE);
    touch_in_turn(true, MIB);
    rehearsal_end();
    assert_silent();
}

TEST(collectives_make_a_saving_only_possible)
{
    uploading(true);
    trace->op_forms.rows[trace->ops.rows[2].form].name =
        trace_intern_text(trace, "ncclDevKernel_AllReduce_Sum_f32_RING_LL");
    rehearsal_end();
    assert_int_equal(slowdown(0)->confidence, CONFIDENCE_POSSIBLE);
    assert_says(slowdown(0)->message, "other ranks");
}

TEST(the_critical_path_gives_a_mistake_what_it_costs)
{
    clearing(true);
    rehearsal_end();
    int64_t blamed_ns = 0;
    TABLE_EACH (id, trace->results.path) {
        const PathPiece *piece = &trace->results.path.rows[id];
        blamed_ns += piece->finding ? piece->end_ns - piece->start_ns : 0;
    }
    assert_near(blamed_ns, 24 * MILLISECOND, 5);
}

TEST(a_delay_that_nothing_explains_is_unknown_and_stays)
{
    rehearsal_begin(LANES, STREAM_BLOCKING);
    rehearsal.drained_ns[lane_stream(0)] = rehearsal.now_ns + 5 * MILLISECOND;
    work(1);
    work(0);
    rehearsal_end();
    const Wait *wait = &trace->results.waits.rows[1];
    assert_int_equal(wait->cause, CAUSE_UNKNOWN);
    assert_int_equal(wait->op, 2);
    assert_near(wait->end_ns - wait->start_ns, 5 * MILLISECOND, 1);
    assert_near(trace->results.outlook.rows[1].replayed_span_ns, 7 * MILLISECOND, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_gpu_leaves_nothing_to_gain),
        cmocka_unit_test(pageable_uploads_are_slow_and_block_the_host),
        cmocka_unit_test(start_up_and_tear_down_are_no_findings),
        cmocka_unit_test(a_long_set_up_does_not_make_the_loop_minor),
        cmocka_unit_test(mistakes_that_hide_each_other_pay_off_together),
        cmocka_unit_test(the_predicted_timeline_is_that_of_the_fixed_program),
        cmocka_unit_test(an_async_host_to_host_copy_blocks),
        cmocka_unit_test(a_blocking_upload_is_certain_and_a_download_only_possible),
        cmocka_unit_test(a_launch_that_waits_for_room_is_no_host_code_although_tracing_took_a_part),
        cmocka_unit_test(a_sync_for_another_stream_is_not_the_wait_for_a_download),
        cmocka_unit_test(a_pageable_download_that_mostly_waits_is_a_blocking_copy),
        cmocka_unit_test(a_blocking_download_hides_the_host_copy_behind_it),
        cmocka_unit_test(a_free_in_the_loop_drains_the_device),
        cmocka_unit_test(a_first_launch_loads_its_module_behind_other_streams),
        cmocka_unit_test(a_device_sync_may_wait_for_too_much),
        cmocka_unit_test(a_convergence_loop_has_no_certain_saving),
        cmocka_unit_test(values_read_into_one_place_can_stay_on_the_device),
        cmocka_unit_test(a_device_sync_narrows_every_time_and_to_the_stream_that_downloads),
        cmocka_unit_test(a_first_launch_may_return_at_once_and_still_wait_for_the_device),
        cmocka_unit_test(a_blocking_upload_and_download_pay_off_together),
        cmocka_unit_test(a_full_block_on_every_sm_leaves_nothing_to_gain),
        cmocka_unit_test(a_saving_that_needs_kernels_to_share_sms_gives_the_bound_without),
        cmocka_unit_test(a_slow_callback_delays_another_streams),
        cmocka_unit_test(sixteen_streams_share_eight_queues),
        cmocka_unit_test(launch_blocking_is_certain_only_from_the_setting),
        cmocka_unit_test(tiny_kernels_are_launch_bound_less_the_cost_of_tracing),
        cmocka_unit_test(a_managed_page_costs_its_faults_and_only_if_it_keeps_moving),
        cmocka_unit_test(collectives_make_a_saving_only_possible),
        cmocka_unit_test(the_critical_path_gives_a_mistake_what_it_costs),
        cmocka_unit_test(a_delay_that_nothing_explains_is_unknown_and_stays),
    };
    return cmocka_run_group_tests(tests, NULL, free_trace);
}
