/* Tracks against plain loops, on seeded random spans. */
#include <math.h>

#include "model/timeline.h"
#include "support/unit.h"

enum { WIDTH_PX = 200 };

static TABLE(Span) spans;
static Track track;

/* Bursts of short spans between long gaps, shuffled a little or wholly. */
static void make_track(uint64_t seed, Id count, bool overlapping)
{
    track_free(&track);
    spans.count = 0;
    table_reserve(&spans.any, count, sizeof(Span));
    int64_t now_ns = 0;
    for (Id i = 0; i < count; i++) {
        now_ns += (int64_t)random_below(&seed, random_below(&seed, 50) ? 20 : 20000);
        int64_t length_ns = (int64_t)random_below(&seed, random_below(&seed, 80) ? 30 : 9000);
        ARRAY_PUSH(track.ids, TABLE_ADD(spans, (Span){now_ns, now_ns + length_ns}));
        now_ns += overlapping ? 0 : length_ns;
    }
    for (size_t i = 1, reach = seed % 2 ? 8 : count; i < count; i++) {
        size_t other = i - random_below(&seed, MIN(i, reach) + 1);
        Id id = track.ids.items[i];
        track.ids.items[i] = track.ids.items[other];
        track.ids.items[other] = id;
    }
    track_sort_and_index(&track, SPAN_TABLE(spans, .style = STYLE_KERNEL));
}

TEST(sorting_keeps_every_span_and_puts_the_outer_first)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        make_track(seed, (Id)(seed * seed), true);
        for (size_t i = 1; i < track.ids.count; i++) {
            Span a = track_span(&track, i - 1), b = track_span(&track, i);
            assert_true(a.start_ns < b.start_ns ||
                        (a.start_ns == b.start_ns && a.end_ns >= b.end_ns));
        }
        TABLE_EACH (id, spans)
            assert_int_equal(track.ids.items[track_find(&track, id)], id);
    }
}

TEST(searches_agree_with_a_loop)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        make_track(seed, (Id)(seed * seed), seed % 2);
        for (uint64_t trial = 0, random = seed; trial < 50; trial++) {
            int64_t time_ns =
                (int64_t)random_below(&random, (uint64_t)track_extent(&track).end_ns + 9);
            size_t starting = 0, ending = 0;
            int64_t nearest_ns = INT64_MAX;
            while (starting < track.ids.count && track_span(&track, starting).start_ns < time_ns)
                starting++;
            while (ending < track.ids.count && track_span(&track, ending).end_ns <= time_ns)
                ending++;
            TABLE_EACH (id, spans)
                nearest_ns = MIN(nearest_ns, MAX(spans.rows[id].start_ns - time_ns,
                                                 time_ns - spans.rows[id].end_ns));
            assert_int_equal(track_first_starting(&track, time_ns), starting);
            assert_int_equal(track_first_ending(&track, time_ns), ending);
            if (seed % 2 == 0)
                assert_int_equal(track_nearest(&track, time_ns, 10) != 0, nearest_ns <= 10);
        }
    }
}

static void check_scan(Scan *scan, Scale scale)
{
    double busy[WIDTH_PX] = {0}, wanted = 0, drawn = 0;
    bool touched[WIDTH_PX] = {0};
    TABLE_EACH (id, spans) {
        double left = ((double)spans.rows[id].start_ns - scale.start_ns) * scale.px_per_ns;
        double right = ((double)spans.rows[id].end_ns - scale.start_ns) * scale.px_per_ns;
        for (int x = (int)MAX(left, 0); x < WIDTH_PX && x <= right; x++) {
            busy[x] += MIN(right, x + 1) - MAX(left, x);
            touched[x] = true;
        }
    }
    scan_begin(scan, WIDTH_PX);
    scan_add(scan, &track, scale);
    scan_flatten(scan);
    for (int x = 0; x < WIDTH_PX; x++) {
        const Column *column = &scan->columns.items[x];
        if (busy[x] > 1e-3) /* nothing vanishes */
            assert_int_equal(column->style, STYLE_KERNEL);
        if (x > 0 && x + 1 < WIDTH_PX && !touched[x - 1] && !touched[x] && !touched[x + 1])
            assert_int_equal(column->style, STYLE_NONE); /* and gaps stay */
        wanted += busy[x];
        drawn += column->busy;
    }
    if (scale.start_ns == 0 && scale.px_per_ns * (double)track_extent(&track).end_ns < WIDTH_PX)
        assert_true(fabs(drawn - wanted) < wanted / 100);
}

TEST(a_scan_loses_no_span_and_fills_no_gap)
{
    Scan scan = {0};
    for (uint64_t seed = 0; seed < 12; seed++) {
        make_track(seed, 3000, seed % 3 == 0);
        double end_ns = (double)track_extent(&track).end_ns + 1;
        for (int zoom = 0; zoom < 14; zoom++)
            check_scan(&scan, (Scale){zoom ? end_ns / 3 + 0.25 : 0, WIDTH_PX / end_ns * (1 << zoom),
                                      WIDTH_PX});
    }
    scan_free(&scan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_keeps_every_span_and_puts_the_outer_first),
        cmocka_unit_test(searches_agree_with_a_loop),
        cmocka_unit_test(a_scan_loses_no_span_and_fills_no_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
