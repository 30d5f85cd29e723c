/* A call's line is its place in the test: 1 and 2 allocate, so each program starts at 3. */
#include "analysis/parameters.h"
#include "support/script.h"
#include "support/unit.h"

#define WRITER "fill(float*, int)"
#define READER "sum(float const*, int)"

enum { HALF = SCRIPT_BYTES / 2 };

TEST(a_memset_is_not_ordered_with_another_threads_non_blocking_stream)
{
    script_begin();
    script_memset(LEGACY, DEVICE, SCRIPT_BYTES);
    script.thread = sketch_thread(&script.trace);
    script_copy(LOOSE_A, PINNED, DEVICE + 1024, 1024);
    script_expect("race certain 4 3;", "In the default stream, cudaMemset at sketch.cu:3 writes "
                                       "bytes 1,024 to 2,047 of the 4.00 KiB "
                                       "from cudaMalloc at sketch.cu:1. In stream 13, "
                                       "cudaMemcpyAsync at sketch.cu:4 (another thread) "
                                       "reads that memory without waiting for it.");
    script_expect("race certain 4 3;", "cudaStreamSynchronize(0) after sketch.cu:3");

    trace_info(&script.trace)->lost_records = 1;
    script_expect("race possible 4 3;", "lost records");
    trace_info(&script.trace)->has = TRACE_HAS_EVENTS;
    script_expect("", "");
}

TEST(a_blocking_copy_does_not_wait_for_a_non_blocking_stream)
{
    script_begin();
    script_kernel(LOOSE_A, WRITER, DEVICE);
    script_copy(LEGACY, PAGEABLE, DEVICE, SCRIPT_BYTES);
    script_expect("race possible 4 3;",
                  "Call cudaStreamSynchronize on stream 13 before sketch.cu:4");

    script_begin();
    script_kernel(BLOCKING_A, WRITER, DEVICE);
    script_copy(LEGACY, PAGEABLE, DEVICE, SCRIPT_BYTES);
    script_expect("", "");
}

TEST(only_a_pageable_upload_can_return_before_it_lands)
{
    for (int pinned = 0; pinned < 2; pinned++) {
        script_begin();
        script_copy(LEGACY, DEVICE, pinned ? PINNED : PAGEABLE, 64);
        script_copy(LOOSE_A, SPARE, DEVICE, 64);
        script_expect(pinned ? "" : "race certain 4 3;",
                      pinned ? "" : "before the data has landed");
    }
}

TEST(a_wait_that_misses_is_named)
{
    const struct {
        Id before, after, again; /* where the event is recorded, around the write */
        const char *hazards, *words;
    } cases[] = {
        {0, LOOSE_A, 0, "", ""},
        {0, BLOCKING_A, 0, "race certain 6 3;",
         "recorded in stream 15 (at sketch.cu:4), not in stream 13"},
        {LOOSE_A, 0, 0, "race certain 6 4;", "recorded too early, at sketch.cu:3"},
        {0, LOOSE_A, BLOCKING_A, "race certain 7 3;",
         "replaced the one at sketch.cu:4 in stream 13"},
        {0, 0, 0, "unrecorded-event certain 4 0;race certain 5 3;", "never recorded"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script_begin();
        if (cases[i].before)
            script_record(cases[i].before, 1);
        script_memset(LOOSE_A, DEVICE, 64);
        if (cases[i].after)
            script_record(cases[i].after, 1);
        if (cases[i].again)
            script_record(cases[i].again, 1);
        script_wait(LOOSE_B, 1);
        script_copy(LOOSE_B, PINNED, DEVICE, 64);
        script_expect(cases[i].hazards, cases[i].words);
    }
}

TEST(a_download_may_not_overwrite_a_pending_uploads_source)
{
    script_begin();
    script_copy(LOOSE_A, DEVICE, PINNED, HALF);
    script_copy(LOOSE_A, PINNED, DEVICE, HALF);
    script_copy(LOOSE_A, DEVICE, PINNED, HALF);
    script_expect("", "");
    script_copy(LOOSE_B, PINNED, DEVICE + HALF, HALF);
    script_expect("race certain 6 4;race certain 6 5;", "from cudaMallocHost at sketch.cu:2");
}

TEST(two_copies_to_one_place_race_unless_they_carry_the_same_bytes)
{
    const uint64_t sources[][2] = {{PINNED, PINNED}, {PINNED, PINNED + 64}, {PAGEABLE, PAGEABLE}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        script_begin();
        script.line = 9;
        script_copy(LOOSE_A, SPARE, sources[i][0], 64);
        script_copy(LOOSE_B, SPARE, sources[i][1], 64);
        script_expect(i ? "race certain 9 9;" : "", i ? "64 B at 0x180000" : "");
    }
}

TEST(stream_ordered_memory_lasts_from_its_allocation_to_its_free)
{
    script_begin();
    script_alloc(LOOSE_A, SPARE, 256);
    script_sync(LOOSE_A);
    script_copy(LOOSE_B, PINNED, SPARE + 64, 64);
    script_free(LOOSE_A, SPARE);
    script_expect("race certain 6 5;", "cudaFreeAsync at sketch.cu:6 frees that memory");

    script_begin();
    script_alloc(LOOSE_A, SPARE, 256);
    script_memset(LOOSE_B, SPARE, 64);
    script_expect("race certain 4 3;", "allocates 256 B.");
}

TEST(an_address_handed_out_again_is_other_memory)
{
    script_begin();
    for (Id stream = LOOSE_A; stream <= BLOCKING_B; stream++) {
        script_alloc(stream, SPARE + stream % 2 * 64, 256 * stream);
        script_memset(stream, SPARE + 64, 128);
        script_kernel(stream, WRITER, SPARE + 64);
        script_free(stream, SPARE + stream % 2 * 64);
    }
    script_copy(LOOSE_A, DEVICE, PINNED, 64);
    script_free(0, PINNED);
    script_free(0, DEVICE);
    script_alloc(0, PINNED, 64);
    script_copy(LOOSE_B, PINNED, DEVICE, 64);
    script_expect("", "");
}

TEST(an_unrelated_free_hides_no_race)
{
    script_begin();
    script_memset(LOOSE_A, DEVICE, 64);
    script_free(0, PINNED);
    script_copy(LOOSE_B, SPARE, DEVICE, 64);
    script_expect("race certain 5 3;", "by luck");
    script.trace.ops.rows[1].end_ns = script.trace.calls.rows[4].end_ns;
    script_expect("race certain 5 3;",
                  "cudaFree at sketch.cu:4 made the host wait, which CUDA does not promise");
}

TEST(a_free_waits_for_the_work_that_uses_its_memory)
{
    script_begin();
    for (int round = 0; round < 2; round++) {
        script.line = 9;
        script_copy(LOOSE_A, DEVICE, PINNED, 64);
        script.line = 10;
        script_free(0, PINNED);
        script_copy(LEGACY, PAGEABLE, DEVICE, 64);
        script_alloc(0, PINNED, SCRIPT_BYTES);
    }
    script_expect("", "");
    script.line = 9;
    script_copy(LOOSE_A, DEVICE, PINNED, 64);
    script_copy(LEGACY, PAGEABLE, DEVICE, 64);
    script_expect("race certain 9 9;", "");
}

TEST(chunks_may_overlap_where_they_carry_the_same_halo)
{
    script_begin();
    for (Id i = 0; i < 2; i++) {
        script_copy(LOOSE_A + i, DEVICE + i * 1000, PAGEABLE + i * 1000, 1024);
        script_kernel(LOOSE_A + i, READER, DEVICE + i * 1000);
    }
    script_expect("", "");
}

TEST(a_librarys_own_memory_is_its_own_affair)
{
    for (Id first_call = 1; first_call <= 3; first_call += 2) {
        script_begin();
        script_copy(LEGACY, DEVICE, PAGEABLE, SCRIPT_BYTES);
        script_kernel(LOOSE_A, READER, DEVICE);
        for (Id call = first_call; call <= 4; call++)
            script.trace.sites.rows[trace_call_site(&script.trace, call)].library = 1;
        script_expect(first_call == 1 ? "" : "race possible 4 3;", "");
    }
}

TEST(column_tiles_race_only_where_they_overlap)
{
    for (uint64_t width = 64; width <= 65; width++) {
        script_begin();
        script_copy_rows(LOOSE_A, script_rows(DEVICE, width, 16, 256),
                         script_rows(PAGEABLE, width, 16, 256));
        script_copy_rows(LOOSE_B, script_rows(DEVICE + 64, 64, 16, 256),
                         script_rows(PAGEABLE, 64, 16, 256));
        script_expect(width == 64 ? "" : "race certain 4 3;",
                      width == 64 ? "" : "rows within bytes 64 to");
    }
}

TEST(kernels_that_slice_by_an_offset_are_silent)
{
    script_begin();
    for (Id i = 0; i < 2; i++) {
        script_copy(LOOSE_A + i, DEVICE + i * HALF, PINNED + i * HALF, HALF);
        script_kernel(LOOSE_A + i, WRITER, DEVICE);
    }
    script_expect("", "");

    /* One stream computes, so no two kernels are unordered. */
    script_begin();
    for (Id i = 0; i < 2; i++) {
        script_kernel(LOOSE_A, WRITER, DEVICE);
        script_record(LOOSE_A, 1);
        script_wait(LOOSE_B, 1);
        script_copy(LOOSE_B, PINNED + i * HALF, DEVICE + i * HALF, HALF);
    }
    script_expect("", "");

    /* Only the edge is copied, while the interior is computed. */
    script_begin();
    script_kernel(LOOSE_A, WRITER, DEVICE);
    script_copy(LOOSE_B, PINNED, DEVICE, 64);
    script_kernel(LOOSE_B, WRITER, DEVICE);
    script_expect("", "");
}

TEST(slicing_does_not_excuse_a_write_of_the_whole_allocation)
{
    script_begin();
    script_memset(LEGACY, DEVICE, SCRIPT_BYTES);
    script.line = 9;
    script_kernel(LOOSE_A, WRITER, DEVICE);
    script_kernel(LOOSE_B, WRITER, DEVICE);
    script_expect("race possible 9 3;", "parameter 1 points there");
    assert_int_equal(script.trace.results.findings.rows[1].count, 2);
}

TEST(the_end_of_a_range_is_not_a_use_of_the_next_slice)
{
    script_begin();
    script_memset(LOOSE_B, DEVICE + HALF, HALF);
    script_launch(LOOSE_A, "fill(float*, float*)",
                  (Access[]){{DEVICE, .kind = ACCESS_POINTER},
                             {DEVICE + HALF, .kind = ACCESS_POINTER, .parameter = 1}},
                  2);
    script_expect("", "");
}

TEST(readers_and_pairs_of_kernels_never_race)
{
    script_begin();
    script_kernel(LOOSE_A, READER, DEVICE);
    script_copy(LOOSE_B, PINNED, DEVICE, SCRIPT_BYTES);
    script_copy(BLOCKING_A, PAGEABLE, DEVICE, SCRIPT_BYTES);
    script_memset(LOOSE_A, SPARE, 64);
    script_sync(LOOSE_A);
    script_kernel(LOOSE_A, WRITER, SPARE);
    script_kernel(LOOSE_B, WRITER, SPARE);
    script_expect("", "");
}

TEST(a_struct_member_counts_as_written_unless_it_is_an_input)
{
    for (int turn = 0; turn < 4; turn++) {
        bool uploaded = turn & 1, downloaded = turn & 2;
        script_begin();
        if (uploaded)
            script_copy(LEGACY, DEVICE, PINNED, SCRIPT_BYTES);
        script_launch(LOOSE_A, "run(Arguments)", &(Access){DEVICE, .kind = ACCESS_MEMBER}, 1);
        script_copy(LOOSE_B, downloaded ? PINNED : SPARE, DEVICE, SCRIPT_BYTES);
        script_expect(!uploaded    ? "race possible 4 3;"
                      : downloaded ? "race possible 5 4;"
                                   : "",
                      "");
    }
}

TEST(an_input_that_is_not_const_may_be_copied_within_the_device)
{
    for (int downloads = 0; downloads < 2; downloads++) {
        script_begin();
        script_copy(LEGACY, DEVICE, PINNED, SCRIPT_BYTES);
        const Access pointers[] = {{SPARE, .kind = ACCESS_POINTER, .parameter = 0},
                                   {DEVICE, .kind = ACCESS_POINTER, .parameter = 1}};
        script_launch(LOOSE_A, "run(float*, float*)", pointers, 2);
        script_copy(LOOSE_B, downloads ? PINNED : DEVICE / 2, DEVICE, SCRIPT_BYTES);
        script_expect(downloads ? "race possible 5 4;" : "", "");
    }
}

TEST(two_kernels_race_only_behind_a_wait_that_misses_its_mark)
{
    const Id recorders[] = {LOOSE_A, 0, LOOSE_B, LEGACY};
    for (size_t i = 0; i < COUNT_OF(recorders); i++) {
        script_begin();
        script_kernel(LOOSE_A, "produce(float*)", DEVICE);
        if (recorders[i]) {
            script_record(recorders[i], 1);
            script_wait(LOOSE_B, 1);
        }
        script_kernel(LOOSE_B, "consume(float const*)", DEVICE);
        script_expect(i < 2 ? "" : "race possible 6 3;", i < 2 ? "" : "not in stream 13");
    }
}

TEST(a_librarys_kernel_counts_only_through_its_operands)
{
    for (int operands = 0; operands < 2; operands++) {
        script_begin();
        script_copy(LOOSE_A, DEVICE, PINNED, SCRIPT_BYTES);
        Id call = script_launch(LOOSE_B,
                                operands ? "add<4>(std::array<char*, 3ul>)" : "reduce(Op<float*>)",
                                &(Access){DEVICE, .kind = ACCESS_MEMBER}, 1);
        script.trace.sites.rows[trace_call_site(&script.trace, call)].library = 1;
        script_expect(operands ? "race possible 4 3;" : "", "");
    }
}

TEST(signals_that_the_trace_cannot_follow_get_the_benefit_of_the_doubt)
{
    for (int signal = 0; signal < 10; signal++) {
        script_begin();
        script_memset(LOOSE_A, DEVICE, 64);
        if (signal / 2 == 0)
            script_callback(LOOSE_A);
        else if (signal / 2 == 1)
            script_kernel(LOOSE_A, WRITER, PINNED + HALF);
        else if (signal / 2 == 2)
            script_copy(LOOSE_A, PINNED + HALF, SPARE, 4);
        else if (signal / 2 == 3)
            script_call("cuStreamWriteValue32",
                        (CallForm){.kind = CALL_STREAM_VALUE, .stream = LOOSE_A}, NULL, 0);
        else
            script_call(
                "cuStreamWaitValue32",
                (CallForm){.kind = CALL_STREAM_VALUE, .stream = signal % 2 ? LOOSE_B : BLOCKING_A},
                NULL, 0);
        if (signal % 2) /* the host waits for the signal */
            script.now_ns = script.gpu_ns;
        else
            script.trace.ops.rows[1].start_ns = script.trace.ops.rows[1].end_ns - 1;
        script_copy(LOOSE_B, PINNED, DEVICE, 64);
        script_expect(signal % 2 ? "" : "race certain 5 3;", "");
    }
}

TEST(a_peer_copy_an_unseen_record_or_a_contexts_wait_covers_all_earlier_work)
{
    const CallForm forms[] = {{.kind = CALL_COPY, .stream = LEGACY},
                              {.kind = CALL_EVENT_SYNC, .flags = CALL_EXTERNAL_EVENT, .event = 1},
                              {.kind = CALL_STREAM_VALUE}};
    const char *const names[] = {"cudaMemcpyPeer", "cudaEventSynchronize", "cuCtxWaitEvent"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        script_begin();
        script_memset(LOOSE_A, DEVICE, 64);
        script_call(names[i], forms[i], NULL, 0);
        script_memset(LOOSE_B, DEVICE, 64);
        script_expect("", "");
    }
}

TEST(processes_do_not_share_addresses)
{
    script_begin();
    script_memset(LOOSE_A, DEVICE, 64);
    script.thread = sketch_thread(&script.trace);
    script.trace.threads.rows[script.thread].process =
        TABLE_ADD(script.trace.processes, (Process){.pid = 2});
    script_memset(LOOSE_B, DEVICE, 64);
    script_expect("", "");
}

TEST(a_kernels_name_shows_what_its_parameters_are)
{
    const struct {
        const char *name;
        uint32_t position;
        ParameterKind kind;
    } cases[] = {
        {"k(float const*, float*, int)", 0, PARAMETER_CONST_POINTER},
        {"k(float const*, float*, int)", 1, PARAMETER_POINTER},
        {"k(float const*, float*, int)", 2, PARAMETER_VALUE},
        {"k(float const*, float*, int)", 3, PARAMETER_UNKNOWN},
        {"k(const float *, constant*)", 0, PARAMETER_CONST_POINTER},
        {"k(const float *, constant*)", 1, PARAMETER_POINTER},
        {"k(float const**, float* const*)", 0, PARAMETER_POINTER},
        {"k(float const**, float* const*)", 1, PARAMETER_CONST_POINTER},
        {"k(float const (*) [16], Pair<int const, int*>*)", 0, PARAMETER_CONST_POINTER},
        {"k(float const (*) [16], Pair<int const, int*>*)", 1, PARAMETER_POINTER},
        {"void (anonymous namespace)::k<f(int)::{lambda(int, int*)#1}>(f(int)::{lambda(int, "
         "int*)#1}, int*)",
         0, PARAMETER_VALUE},
        {"void (anonymous namespace)::k<f(int)::{lambda(int, int*)#1}>(f(int)::{lambda(int, "
         "int*)#1}, int*)",
         1, PARAMETER_POINTER},
        {"k(int, at::detail::Array<char*, 2>)", 1, PARAMETER_OPERANDS},
        {"triton_add_0", 0, PARAMETER_UNKNOWN},
        {"k()", 0, PARAMETER_UNKNOWN},
        {"k(<<,)", 1, PARAMETER_UNKNOWN},
        {")(", 0, PARAMETER_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (parameter_kind(cases[i].name, cases[i].position) != cases[i].kind)
            fail_msg("parameter %u of %s", cases[i].position, cases[i].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_memset_is_not_ordered_with_another_threads_non_blocking_stream),
        cmocka_unit_test(a_blocking_copy_does_not_wait_for_a_non_blocking_stream),
        cmocka_unit_test(only_a_pageable_upload_can_return_before_it_lands),
        cmocka_unit_test(a_wait_that_misses_is_named),
        cmocka_unit_test(a_download_may_not_overwrite_a_pending_uploads_source),
        cmocka_unit_test(two_copies_to_one_place_race_unless_they_carry_the_same_bytes),
        cmocka_unit_test(stream_ordered_memory_lasts_from_its_allocation_to_its_free),
        cmocka_unit_test(an_address_handed_out_again_is_other_memory),
        cmocka_unit_test(an_unrelated_free_hides_no_race),
        cmocka_unit_test(a_free_waits_for_the_work_that_uses_its_memory),
        cmocka_unit_test(chunks_may_overlap_where_they_carry_the_same_halo),
        cmocka_unit_test(a_librarys_own_memory_is_its_own_affair),
        cmocka_unit_test(column_tiles_race_only_where_they_overlap),
        cmocka_unit_test(kernels_that_slice_by_an_offset_are_silent),
        cmocka_unit_test(slicing_does_not_excuse_a_write_of_the_whole_allocation),
        cmocka_unit_test(the_end_of_a_range_is_not_a_use_of_the_next_slice),
        cmocka_unit_test(readers_and_pairs_of_kernels_never_race),
        cmocka_unit_test(a_struct_member_counts_as_written_unless_it_is_an_input),
        cmocka_unit_test(an_input_that_is_not_const_may_be_copied_within_the_device),
        cmocka_unit_test(two_kernels_race_only_behind_a_wait_that_misses_its_mark),
        cmocka_unit_test(a_librarys_kernel_counts_only_through_its_operands),
        cmocka_unit_test(signals_that_the_trace_cannot_follow_get_the_benefit_of_the_doubt),
        cmocka_unit_test(a_peer_copy_an_unseen_record_or_a_contexts_wait_covers_all_earlier_work),
        cmocka_unit_test(processes_do_not_share_addresses),
        cmocka_unit_test(a_kernels_name_shows_what_its_parameters_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
