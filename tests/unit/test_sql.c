/* The SQL runner, and the views on traces whose answers can be checked by eye. */
#include "support/unit.h"

#include <inttypes.h>

#include "analysis/analysis.h"
#include "base/text.h"
#include "store/query.h"
#include "support/sketch.h"
#include "support/synthetic.h"

static Trace trace;
static Error err;

static int set_up(void **state)
{
    (void)state;
    sketch_init(&trace);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    trace_free(&trace);
    return 0;
}

/* Each value is followed by a space, and each row by a semicolon. */
static void assert_answer(const char *sql, const char *expected)
{
    Query *query = query_open_trace(&trace, NULL, &err);
    if (!query || !query_start(query, sql, NULL, NULL, &err))
        fail_msg("%s", err.message);
    Text text = {0};
    while (query_next(query, &err) == QUERY_ROW) {
        for (int i = 0; i < query_column_count(query); i++) {
            QueryValue value = query_value(query, i);
            if (value.type == QUERY_INTEGER)
                text_printf(&text, "%" PRId64 " ", value.integer);
            else
                text_printf(&text, "%s ", value.type == QUERY_TEXT ? value.text : "-");
        }
        text_add(&text, ";");
    }
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
    query_close(query);
}

static Id launch(uint32_t line, Id thread, int64_t call_ns, int64_t start_ns, int64_t end_ns)
{
    CallForm form = {.kind = CALL_LAUNCH, .thread = thread, .stream = SKETCH_LEGACY};
    Id call = sketch_call(&trace, "cudaLaunchKernel", line, form, call_ns, call_ns + 1);
    return sketch_op(&trace, "k", call, (OpForm){0}, start_ns, end_ns);
}

static void add_range(Id thread, int64_t start_ns, int64_t end_ns)
{
    TABLE_ADD(trace.ranges, (Range){start_ns, end_ns, RANGE_NVTX, 0, thread});
}

TEST(each_idle_gap_has_its_cause_and_line)
{
    launch(1, 1, 0, 100, 200);
    launch(2, 1, 10, 210, 300);
    Id late = launch(3, 1, 20, 50000, 50100);
    TABLE_ADD(trace.results.waits, (Wait){300, 49000, .op = late, .cause = CAUSE_EVENT});
    launch(4, 1, 30, 90000, 90100);
    launch(5, 1, 95000, 95100, 95200);
    Id call = sketch_call(&trace, "cudaFree", 6, (CallForm){.kind = CALL_FREE}, 95010, 99000);
    TABLE_ADD(trace.results.waits,
              (Wait){95010, 99000, .call = call, .cause = CAUSE_IMPLICIT_SYNC});
    launch(7, 1, 99100, 99200, 99300);
    assert_answer("SELECT duration_ns, cause, line FROM idle_gaps",
                  "10 handover 2 ;49700 event 3 ;39900 unknown 4 ;5000 host 5 ;"
                  "4000 implicit-sync 6 ;");
}

TEST(the_longest_gaps_are_listed_and_all_are_counted)
{
    for (int64_t i = 0, now_ns = 0; i <= 50000; i++) {
        launch(1, 1, 0, now_ns, now_ns + 5);
        now_ns += 5 + (i % 10 ? 1 : 2);
    }
    assert_answer("SELECT duration_ns, count(*) FROM idle_gaps GROUP BY 1", "1 5000 ;2 5000 ;");
    assert_answer("SELECT sum(count), sum(total_ns) FROM idle_summary", "50000 55000 ;");
}

TEST(ranges_that_cross_or_touch_keep_their_own_work)
{
    Id other = sketch_thread(&trace);
    launch(1, 1, 30, 400, 440);
    launch(1, other, 15, 200, 220);
    launch(1, 1, 10, 100, 110);
    launch(1, 1, 20, 300, 330);
    add_range(1, 10, 20);
    add_range(1, 10, 30);
    add_range(1, 20, 40);
    add_range(1, 30, 30);
    add_range(other, 0, 99);
    assert_answer("SELECT parent_id, ops, gpu_ns, gpu_start_ns, gpu_end_ns FROM ranges",
                  "2 1 10 100 110 ;- 2 40 100 330 ;- 2 70 300 440 ;3 0 0 - - ;- 1 20 200 220 ;");
    assert_answer("SELECT range_id, op_id FROM range_ops", "1 3 ;2 3 ;2 4 ;3 4 ;3 1 ;5 2 ;");
}

TEST(rows_that_lack_everything_are_still_counted)
{
    TABLE_ADD(trace.ops, (Op){5, 9, 0, 0});
    TABLE_ADD(trace.calls, (Call){1, 2, 0});
    add_range(0, 0, 9);
    assert_answer("SELECT id, name, duration_ns FROM ops", "1 - 4 ;");
    assert_answer("SELECT running, total_ns FROM overlap", "1 4 ;");
}

TEST(a_cancelled_statement_fails_and_the_next_one_runs)
{
    Query *query = query_open_trace(&trace, NULL, &err);
    Progress progress = {0};
    assert_true(query_start(query,
                            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)"
                            " SELECT count(*) FROM n",
                            NULL, &progress, &err));
    progress.cancelled = true;
    assert_int_equal(query_next(query, &err), QUERY_FAILED);
    assert_string_equal(err.message, "the query was cancelled");
    assert_true(query_start(query, "SELECT 1", NULL, NULL, &err));
    assert_int_equal(query_next(query, &err), QUERY_ROW);
    query_close(query);
    assert_null(query_open_trace(&trace, &progress, &err));
}

TEST(synthetic_traces_keep_the_order_that_cuda_promises)
{
    for (Shape shape = 0; shape_labels[shape]; shape++) {
        trace_free(&trace);
        synthetic_generate(&trace, shape, 1500, shape);
        assert_answer("SELECT count(*), sum(latency_ns <= 0) FROM launches", "1500 0 ;");
        assert_answer("SELECT count(*) FROM (SELECT start_ns < lag(end_ns) OVER"
                      " (PARTITION BY pid, stream ORDER BY id) AS early FROM ops) WHERE early",
                      "0 ;");
        analysis_run(&trace);
        assert_answer("SELECT count(*) > 0 FROM findings WHERE class = 'hazard'",
                      shape == SHAPE_RACES ? "1 ;" : "0 ;");
    }
    assert_answer("SELECT count(*) FROM processes", "8 ;");
}

int main(void)
{
#define WITH_TRACE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_TRACE(each_idle_gap_has_its_cause_and_line),
        WITH_TRACE(the_longest_gaps_are_listed_and_all_are_counted),
        WITH_TRACE(ranges_that_cross_or_touch_keep_their_own_work),
        WITH_TRACE(rows_that_lack_everything_are_still_counted),
        WITH_TRACE(a_cancelled_statement_fails_and_the_next_one_runs),
        WITH_TRACE(synthetic_traces_keep_the_order_that_cuda_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
