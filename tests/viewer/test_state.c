/* The viewer with no window: input in, state and pixels out. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/source.h"
#include "panels/panels.h"
#include "state/commands.h"
#include "state/input.h"
#include "state/layout.h"
#include "state/panes.h"
#include "state/select.h"
#include "store/writer.h"
#include "support/sketch.h"
#include "support/synthetic.h"
#include "support/unit.h"

enum { WIDTH_PX = 1100, HEIGHT_PX = 700, US = 1000, MS = 1000000, ROUNDS = 16 };

static App app;
static Painter painter;
static uint32_t pixels[WIDTH_PX * HEIGHT_PX];

static void frame(void)
{
    app_settle(&app);
    painter.canvas = (Canvas){pixels, app.width_px, app.height_px, .pitch = WIDTH_PX};
    screen_draw(&painter, &app, &app.drawn);
}

static void show_as_it_is(Trace *trace)
{
    app_free(&app);
    app_init(&app, WIDTH_PX, HEIGHT_PX, 1);
    panes_replace(&app, PANE_MAIN, timeline_build(trace, 1));
    panes_frame_work(&app);
    frame();
}

static void show(Trace *trace)
{
    analysis_run(trace);
    show_as_it_is(trace);
}

static void press(const char *key)
{
    input_key(&app, key);
    frame();
}

static void assert_details(const char *wanted)
{
    Text text = {0};
    sheet_add_as_text(&text, &app.sheet);
    if (!strstr(text_string(&text), wanted))
        fail_msg("no '%s' in:\n%s", wanted, text_string(&text));
    text_free(&text);
}

static int x_of(int64_t time_ns)
{
    Scale scale = layout_scale(&app, app.panes);
    return app.layout.plot.x + (int)(((double)time_ns - scale.start_ns) * scale.px_per_ns);
}

static Rect stream_rect(Id stream)
{
    return layout_lane(app.panes, app_timeline(&app)->lane_of[LANE_STREAM][stream]);
}

static void click(int x, int y)
{
    input_move(&app, x, y);
    input_press(&app, BUTTON_LEFT, 1, false);
    input_release(&app);
    frame();
}

/* Reddish pixels along a row of the plot. */
static int count_red(int y, int from_x, int to_x)
{
    int count = 0;
    for (int x = from_x; x < to_x; x++) {
        int red = (int)(pixels[y * WIDTH_PX + x] >> 16 & 0xff);
        count += red > 90 && red > 1.5 * (pixels[y * WIDTH_PX + x] >> 8 & 0xff);
    }
    return count;
}

static Id launch(Trace *trace, Id stream, const char *name, int64_t call_ns, int64_t start_ns,
                 int64_t end_ns)
{
    Id call =
        sketch_call(trace, "cudaLaunchKernel", 10 + stream,
                    (CallForm){.kind = CALL_LAUNCH, .stream = stream}, call_ns, call_ns + 4 * US);
    return sketch_op(trace, name, call, (OpForm){.grid = {8, 1, 1}, .block = {64, 1, 1}}, start_ns,
                     end_ns);
}

enum { FIRST = 2, SECOND, LOOSE };
enum { OP_FIRST = 1, OP_BARRIER, OP_SECOND, OP_LOOSE };

/* A memset on the default stream stands between two kernels of 2 ms. A third stream is not
 * blocking. */
static void show_barrier(void)
{
    Trace trace;
    sketch_init(&trace);
    sketch_stream(&trace, STREAM_BLOCKING);
    sketch_stream(&trace, STREAM_BLOCKING);
    sketch_stream(&trace, STREAM_NON_BLOCKING);
    launch(&trace, FIRST, "void ns::first<float, 4>(float*)", 0, 10 * US, 2010 * US);
    Id call =
        sketch_call(&trace, "cudaMemset", 41,
                    (CallForm){.kind = CALL_MEMSET, .stream = SKETCH_LEGACY}, 10 * US, 14 * US);
    sketch_op(&trace, "memset", call,
              (OpForm){.kind = OP_MEMSET, .bytes = 4096, .dst_memory = MEMORY_DEVICE}, 2011 * US,
              2023 * US);
    launch(&trace, SECOND, "second", 20 * US, 2024 * US, 4024 * US);
    launch(&trace, LOOSE, "loose", 30 * US, 40 * US, 3000 * US);
    show(&trace);
}

TEST(a_barrier_marks_the_stream_that_it_held_up_and_no_other)
{
    show_barrier();
    int x = x_of(2017 * US);
    Rect held = stream_rect(SECOND), loose = stream_rect(LOOSE);
    assert_true(count_red(held.y + 1, x - 3, x + 3) >= 2);
    assert_true(count_red(held.y + held.h / 4, x_of(100 * US), x_of(1900 * US)) > 50);
    for (int y = loose.y; y < rect_bottom(loose); y++)
        assert_int_equal(count_red(y, app.layout.plot.x, WIDTH_PX), 0);
}

/* Memsets on the default stream, each between two kernels of 100 us. The second kernel goes to
 * stream SECOND, but once, in the middle, to RARE. */
enum { RARE = SECOND + 1, TURN_NS = 250 * US };
static void sketch_turns(Trace *trace, int64_t turns)
{
    sketch_init(trace);
    for (Id stream = FIRST; stream <= RARE; stream++)
        sketch_stream(trace, STREAM_BLOCKING);
    for (int64_t i = 0, at = 0; i < turns; i++, at += TURN_NS) {
        launch(trace, FIRST, "first", at, at + 10 * US, at + 110 * US);
        Id call = sketch_call(trace, "cudaMemset", 41,
                              (CallForm){.kind = CALL_MEMSET, .stream = SKETCH_LEGACY},
                              at + 10 * US, at + 14 * US);
        sketch_op(trace, "memset", call,
                  (OpForm){.kind = OP_MEMSET, .bytes = 4096, .dst_memory = MEMORY_DEVICE},
                  at + 111 * US, at + 113 * US);
        launch(trace, i == turns / 2 ? RARE : SECOND, "second", at + 20 * US, at + 114 * US,
               at + 214 * US);
        sketch_call(trace, "cudaDeviceSynchronize", 50, (CallForm){.kind = CALL_DEVICE_SYNC},
                    at + 30 * US, at + 218 * US);
    }
}

/* Pixels in the margin above a stream's bars that differ from the empty lane's. */
static int count_banded(Id stream)
{
    const uint32_t *row = pixels + (ptrdiff_t)(stream_rect(stream).y + 1) * WIDTH_PX;
    int count = 0;
    for (int x = app.layout.plot.x; x < rect_right(app.layout.plot); x++)
        count += (row[x] >> 16 & 0xff) > (row[x] & 0xff);
    return count;
}

TEST(barriers_that_blur_together_mark_a_stream_only_where_it_waited)
{
    Trace trace;
    sketch_turns(&trace, 2000);
    show(&trace);
    assert_true(count_banded(SECOND) > app.layout.plot.w * 9 / 10);
    assert_in_range(count_banded(RARE), 1, 5);
    assert_int_equal(count_banded(FIRST), 0);
}

TEST(a_barrier_that_is_no_instance_has_its_band)
{
    Trace trace;
    sketch_turns(&trace, 5);
    analysis_run(&trace);
    trace.results.instances.count = 1;
    trace.results.findings.rows[1].worst = 1;
    show_as_it_is(&trace);
    assert_int_equal(count_banded(RARE), 3);
}

TEST(a_host_call_that_stalled_behind_a_barrier_adds_no_band)
{
    Trace trace;
    sketch_turns(&trace, 5);
    analysis_run(&trace);
    TABLE_ADD(trace.results.waits, (Wait){.call = 3,
                                          .blocker_call = 2,
                                          .finding = 1,
                                          .cause = CAUSE_BLOCKING_COPY,
                                          .start_ns = 20 * US,
                                          .end_ns = 24 * US});
    show_as_it_is(&trace);
    assert_int_equal(app_timeline(&app)->barriers[SKETCH_LEGACY].times.count, 5);
}

TEST(a_barrier_that_made_nothing_wait_marks_only_the_default_stream)
{
    Trace trace;
    sketch_turns(&trace, 5);
    analysis_run(&trace);
    trace.results.waits.count = 0; /* as when a blocked host hides it */
    trace.results.findings.rows[1].saving_ns = 0;
    show_as_it_is(&trace);
    assert_int_equal(count_banded(SKETCH_LEGACY), 5 * 3);
    assert_int_equal(count_banded(FIRST) + count_banded(SECOND) + count_banded(RARE), 0);
}

TEST(a_selection_says_why_and_brackets_walk_the_chain)
{
    show_barrier();
    click(x_of(3 * MS), stream_rect(SECOND).y + 20);
    assert_details("Waited 2.00 ms for cudaMemset on the default stream (sketch.cu:41).");
    assert_details("Grid: 8 × 1 × 1");
    press("[");
    assert_int_equal(app.selected.id, OP_BARRIER);
    assert_details("Size: 4.00 KiB");
    press("[");
    assert_int_equal(app.selected.id, OP_FIRST);
    assert_string_equal(app.sheet.lines.items[0].text, "first");
    press("[");
    assert_true(item_equal(app.selected, (Item){ITEM_CALL, 1}));
    for (int i = 0; i < 3; i++)
        press("]");
    assert_true(item_equal(app.selected, (Item){ITEM_OP, OP_SECOND}));
}

TEST(a_tick_predicts_the_overlap)
{
    show_barrier();
    press("Space");
    const Timeline *predicted = app.panes[PANE_PREDICTION].timeline;
    assert_true(timeline_span(predicted, item_of(OP_SECOND, 0)).start_ns < 100 * US);
    press("Space");
    assert_null(app.panes[PANE_PREDICTION].timeline);
}

TEST(a_range_counts_only_what_is_inside)
{
    show_barrier();
    select_range(&app, PANE_MAIN, (Span){2500 * US, 4500 * US});
    frame();
    assert_details("Range of 2.00 ms");
    assert_details("GPU busy: 1.52 ms");
    assert_details("Overlap: 500 us");
    assert_details("second: 1 × 1.52 ms = 1.52 ms\nloose: 1 × 500 us");
}

TEST(start_up_is_left_out_and_overlapping_kernels_get_rows)
{
    Trace trace;
    sketch_init(&trace);
    Id stream = sketch_stream(&trace, STREAM_NON_BLOCKING);
    launch(&trace, stream, "warm_up", 0, 10 * US, 20 * US);
    Id outer = launch(&trace, stream, "outer", 500 * MS, 501 * MS, 504 * MS);
    Id inner = launch(&trace, stream, "inner", 500 * MS + 10 * US, 502 * MS, 503 * MS);
    show(&trace);
    assert_true(fabs(app.view.shown.start_ns - 501 * MS) < 100 * US);
    assert_true(fabs(app.view.shown.length_ns - 3 * MS) < 200 * US);
    Rect lane = stream_rect(stream);
    click(x_of(502500 * US), lane.y + lane.h / 4);
    assert_int_equal(app.selected.id, outer);
    click(x_of(502500 * US), lane.y + lane.h * 3 / 4);
    assert_int_equal(app.selected.id, inner);
}

/* A first step of three kernels, a second apart, then 100 kernels in 10 ms. */
static void sketch_warm_up(Trace *trace)
{
    sketch_init(trace);
    for (int64_t i = 0; i < 103; i++) {
        int64_t at = i < 3 ? (i + 1) * 1000 * MS : 3500LL * MS + (i - 3) * 100 * US;
        launch(trace, SKETCH_LEGACY, "step", at - 10 * US, at, at + 90 * US);
    }
}

TEST(a_slow_first_step_is_left_out_unless_it_has_a_finding)
{
    Trace trace;
    sketch_warm_up(&trace);
    show(&trace);
    assert_true(fabs(app.view.shown.start_ns - 3500.0 * MS) < MS);
    assert_details("Press 0 for all.");

    sketch_warm_up(&trace);
    CallForm failed = {.kind = CALL_COPY,
                       .stream = SKETCH_LEGACY,
                       .result = 1,
                       .result_name = trace_intern_text(&trace, "cudaErrorInvalidValue")};
    sketch_call(&trace, "cudaMemcpy", 9, failed, 2500LL * MS, 2500LL * MS + US);
    show(&trace);
    assert_true(fabs(app.view.shown.start_ns - 2500.0 * MS) < 50 * MS);
    press("N");
    assert_details("Returned cudaErrorInvalidValue (1).");
}

TEST(the_drivers_ranges_of_all_threads_share_the_last_lane)
{
    Trace trace;
    sketch_warm_up(&trace);
    Id other = sketch_thread(&trace);
    Id own = TABLE_ADD(trace.ranges, (Range){0, MS, RANGE_NVTX, .thread = 1});
    Id load = TABLE_ADD(trace.ranges, (Range){0, US, RANGE_MODULE_LOAD, .thread = 1});
    Id flush = TABLE_ADD(trace.ranges, (Range){0, US, RANGE_TRACING, .thread = other});
    show(&trace);
    const Timeline *timeline = app_timeline(&app);
    assert_int_equal(timeline_lane(timeline, (Item){ITEM_RANGE, own}), timeline->lanes.count - 1);
    assert_int_equal(timeline_lane(timeline, (Item){ITEM_RANGE, load}), timeline->lanes.count);
    assert_int_equal(timeline_lane(timeline, (Item){ITEM_RANGE, flush}), timeline->lanes.count);
}

TEST(a_trace_that_is_cut_short_says_so_first)
{
    Trace trace;
    sketch_warm_up(&trace);
    trace_info(&trace)->cut_short = true;
    trace_note(&trace, "It was killed.");
    show(&trace);
    assert_details("Summary\nIt was killed.");
}

TEST(a_small_window_shows_its_panels_when_they_are_wanted)
{
    show_barrier();
    app.width_px = 600;
    app.height_px = 400;
    frame();
    assert_true(rect_is_empty(app.layout.sidebar) && rect_is_empty(app.layout.bottom));
    press("B");
    press("N");
    assert_false(rect_is_empty(app.layout.sidebar) || rect_is_empty(app.layout.bottom));
}

TEST(a_hazard_marks_both_sides_however_far_out)
{
    Trace trace;
    sketch_init(&trace);
    Access written = {0x1000, 4096, 1, 1, .kind = ACCESS_WRITE, .memory = MEMORY_DEVICE};
    for (int64_t i = 0; i < 2; i++) {
        CallForm form = {.kind = CALL_MEMSET,
                         .flags = CALL_ASYNC,
                         .stream = sketch_stream(&trace, STREAM_NON_BLOCKING),
                         .first_access = trace_intern_accesses(&trace, &written, 1),
                         .access_count = 1};
        Id call = sketch_call(&trace, "cudaMemsetAsync", 20 + (uint32_t)i, form, i * 10 * US,
                              (i * 10 + 4) * US);
        sketch_op(&trace, "memset", call, (OpForm){.kind = OP_MEMSET, .bytes = 4096},
                  (i * 10 + 5) * US, (i * 10 + 7) * US);
    }
    launch(&trace, SKETCH_LEGACY, "much_later", 9000LL * MS, 9001LL * MS, 9002LL * MS);
    show(&trace);
    press("0");
    const Trace *shown = &app_timeline(&app)->trace;
    for (Id op = 1; op <= 2; op++) {
        Rect lane = stream_rect(trace_op_form(shown, op)->stream);
        int x = x_of(shown->ops.rows[op].start_ns);
        assert_true(count_red(lane.y + lane.h / 2 + 4, x - 9, x + 9) >= 4);
    }
    press("N");
    assert_int_equal(app.selected.id + app.links.partner.id, 3);
}

TEST(search_visits_every_match_once_in_order)
{
    Trace trace;
    synthetic_generate(&trace, SHAPE_MIXED, 150, 1);
    show(&trace);
    input_text(&app, "/");
    input_text(&app, "MEMC");
    frame();
    size_t wanted = 0;
    const Timeline *timeline = app_timeline(&app);
    TABLE_EACH (op, timeline->trace.ops)
        wanted += strcasestr(timeline_name(timeline, item_of(op, 0)), "memc") != NULL;
    TABLE_EACH (call, timeline->trace.calls)
        wanted += strcasestr(timeline_name(timeline, item_of(0, call)), "memc") != NULL;
    assert_true(wanted > 2);
    assert_int_equal(app.panes->matches.count, wanted);
    int64_t last_ns = 0;
    for (size_t i = 1; i <= wanted; i++) {
        input_key(&app, "Enter");
        assert_int_equal(app.match, i);
        assert_true(timeline_span(timeline, app.selected).start_ns >= last_ns);
        last_ns = timeline_span(timeline, app.selected).start_ns;
    }
    input_key(&app, "Enter");
    assert_int_equal(app.match, 1);
    input_key(&app, "Shift+Enter");
    assert_int_equal(app.match, wanted);
}

TEST(an_sql_row_leads_to_its_own_kind_of_item)
{
    static const struct {
        const char *sql;
        Item item;
    } cases[] = {
        {"SELECT id, start_ns FROM ops WHERE id = 3", {ITEM_OP, 3}},
        {"SELECT id, start_ns FROM calls WHERE id = 3", {ITEM_CALL, 3}},
        {"SELECT id, name FROM calls WHERE id = 2", {ITEM_CALL, 2}},
        {"SELECT id FROM ops WHERE id = 4", {ITEM_OP, 4}},
        {"SELECT id FROM calls WHERE id = 4", {ITEM_CALL, 4}},
        {"SELECT * FROM waits WHERE op_id = 3", {ITEM_OP, 3}},
        {"SELECT start_ns, end_ns FROM ops WHERE name = 'loose'", {ITEM_OP, OP_LOOSE}},
        {"SELECT * FROM findings", {ITEM_OP, OP_BARRIER}},
    };
    show_barrier();
    input_text(&app, ":");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        select_nothing(&app);
        field_set(&app.sql, cases[i].sql);
        press("Enter");
        press("Down");
        if (!item_equal(app.selected, cases[i].item))
            fail_msg("%s: %d %u", cases[i].sql, app.selected.kind, app.selected.id);
    }
}

TEST(long_names_keep_what_tells_them_apart)
{
    static const char *const names[][2] = {
        {"void "
         "cutlass::Kernel<cutlass_80_tensorop_s1688gemm>(cutlass_80_tensorop_s1688gemm::Params)",
         "Kernel<cutlass_80_tensorop_s1688gemm>"},
        {"void at::native::elementwise<4, at::native::CUDAFunctor_add<float>, Array<char*, 3> "
         ">(int)",
         "elementwise<CUDAFunctor_add>"},
        {"void scale<unsigned int, (anonymous namespace)::Mode>(SomeLongParameter*)", "scale"},
        {"größe_行列", "größe_行列"},
    };
    Trace trace;
    sketch_init(&trace);
    for (int64_t i = 0; i < (int64_t)COUNT_OF(names); i++)
        launch(&trace, SKETCH_LEGACY, names[i][0], i * MS, i * MS + 10 * US, (i + 1) * MS);
    show(&trace);
    for (Id op = 1; op <= COUNT_OF(names); op++)
        assert_string_equal(timeline_short_name(app_timeline(&app), item_of(op, 0)),
                            names[op - 1][1]);
}

TEST(a_field_edits_whole_characters)
{
    Field field = {0};
    field_insert(&field, "añb 行列");
    field_press(&field, "Backspace");
    assert_string_equal(field.text.bytes, "añb 行");
    field_press(&field, "Ctrl+Left");
    field_press(&field, "Left");
    field_press(&field, "Shift+Left");
    field_press(&field, "Shift+Left");
    field_insert(&field, "x");
    assert_string_equal(field.text.bytes, "ax 行");
    text_free(&field.text);
}

TEST(a_dropped_file_replaces_or_joins_and_a_bad_one_loses_nothing)
{
    char path[] = "/tmp/streamscope-test-XXXXXX";
    close(mkstemp(path));
    show_barrier();
    input_drop(&app, path, NULL);
    frame();
    assert_non_null(strstr(app.failure.message, path));
    assert_int_equal(app_timeline(&app)->trace.ops.count, 4);

    Trace trace;
    Error err;
    synthetic_generate(&trace, SHAPE_CLEAN, 50, 1);
    assert_true(writer_save(&trace, path, true, &err));
    trace_free(&trace);
    input_move(&app, 700, rect_bottom(app.layout.panes) - 5);
    input_drop(&app, path, NULL);
    frame();
    unlink(path);
    assert_string_equal(app.failure.message, "");
    assert_int_equal(app.panes[PANE_SECOND].timeline->trace.ops.count, 50);
    press("X");
    assert_int_equal(app_timeline(&app)->trace.ops.count, 50);
}

TEST(each_key_has_one_command_and_the_manual_lists_it)
{
    Text manual = {0};
    assert_true(source_read_lines(&manual, "docs/viewer.md", 1, UINT32_MAX));
    for (const ViewCommand *command = commands; command->name; command++) {
        char *keys = memory_copy_text(command->keys), quoted[64];
        for (char *rest = keys, *key; (key = strsep(&rest, " "));)
            assert_ptr_equal(commands_for_key(key), command);
        free(keys);
        snprintf(quoted, sizeof quoted, "`%s`", command->name);
        if (!strstr(manual.bytes, quoted))
            fail_msg("docs/viewer.md lacks %s", quoted);
    }
    text_free(&manual);
}

static void act_at_random(uint64_t *seed)
{
    size_t count = 1;
    while (commands[count].name)
        count++;
    input_move(&app, (int)random_below(seed, WIDTH_PX), (int)random_below(seed, HEIGHT_PX));
    uint64_t choice = random_below(seed, 12);
    if (choice < 6)
        commands_run(&app, &commands[random_below(seed, count)]);
    else if (choice < 8)
        input_press(&app, (Button)(choice % 2 * random_below(seed, 3)), 1, false);
    else if (choice < 10)
        input_wheel(&app, 0, (float)random_below(seed, 60) - 25, choice % 2);
    else if (choice == 10)
        input_text(&app, "e");
    if (choice != 7)
        input_release(&app);
}

/* Jobs are left running, so that input also arrives in the middle of them. */
static void play_at_random(uint64_t seed)
{
    for (int i = 0; i < 300; i++) {
        act_at_random(&seed);
        app_update(&app, 30 * MS);
        painter.canvas = (Canvas){pixels, app.width_px, app.height_px, .pitch = WIDTH_PX};
        if (i % 5 == 0)
            screen_draw(&painter, &app, &app.drawn);
        assert_true(app.view.shown.length_ns >= 49 && isfinite(app.view.shown.start_ns));
    }
}

TEST(any_input_on_any_shape_keeps_the_view_sound)
{
    for (Shape shape = 0; shape_labels[shape]; shape++) {
        Trace trace;
        uint64_t seed = shape;
        synthetic_generate(&trace, shape, 400, 1);
        show(&trace);
        synthetic_generate(&trace, SHAPE_CLEAN, shape * 10, 1);
        panes_replace(&app, PANE_SECOND, timeline_build(&trace, 1));
        app.width_px = shape % 2 ? WIDTH_PX : 200 + 60 * (int)shape;
        app.height_px = shape % 2 ? HEIGHT_PX : 200 + 30 * (int)shape;
        play_at_random(seed);
    }
}

TEST(drawing_the_timeline_alone_gives_the_whole_frame)
{
    static uint32_t partial[COUNT_OF(pixels)];
    Trace trace;
    uint64_t seed = 1;
    synthetic_generate(&trace, SHAPE_MIXED, 2000, 1);
    show(&trace);
    press("N");
    Rect plot = app.layout.plot;
    for (int i = 0; i < 30; i++) {
        input_move(&app, plot.x + (int)random_below(&seed, (uint64_t)plot.w),
                   i % 3 ? plot.y + (int)random_below(&seed, (uint64_t)plot.h)
                         : rect_bottom(plot) - 1);
        input_wheel(&app, 0, (float)random_below(&seed, 7) - 3, i % 5 == 0);
        app_settle(&app);
        assert_true(app_is_roaming(&app));
        screen_redraw_timeline(&painter);
        size_t hotspots = app.drawn.hotspots.count;
        memcpy(partial, pixels, sizeof pixels);
        frame();
        assert_int_equal(memcmp(partial, pixels, sizeof pixels), 0);
        assert_int_equal(hotspots, app.drawn.hotspots.count);
    }
}

static void scramble_id(uint64_t *seed, Id *id, Id count)
{
    if (random_below(seed, 6) == 0)
        *id = (Id)(random_below(seed, 2) * random_below(seed, count + 1));
}

static void scramble_span(uint64_t *seed, LooseInt64 *start_ns, LooseInt64 *end_ns)
{
    if (random_below(seed, 20) != 0)
        return;
    *start_ns = (int64_t)random_below(seed, 1ULL << random_below(seed, 50));
    *end_ns = *start_ns + (int64_t)random_below(seed, 1ULL << random_below(seed, 50));
}

static void scramble_results(uint64_t *seed, Trace *trace)
{
    Results *results = &trace->results;
    TABLE_EACH (id, results->waits) {
        Wait *wait = &results->waits.rows[id];
        scramble_span(seed, &wait->start_ns, &wait->end_ns);
        scramble_id(seed, &wait->op, trace->ops.count);
        scramble_id(seed, &wait->call, trace->calls.count);
        scramble_id(seed, &wait->blocker_op, trace->ops.count);
        scramble_id(seed, &wait->finding, results->findings.count);
    }
    TABLE_EACH (id, results->instances) {
        Instance *instance = &results->instances.rows[id];
        scramble_span(seed, &instance->start_ns, &instance->end_ns);
        scramble_id(seed, &instance->op, trace->ops.count);
        scramble_id(seed, &instance->call, trace->calls.count);
        scramble_id(seed, &instance->finding, results->findings.count);
    }
    TABLE_EACH (id, results->path) {
        scramble_span(seed, &results->path.rows[id].start_ns, &results->path.rows[id].end_ns);
        scramble_id(seed, &results->path.rows[id].op, trace->ops.count);
    }
    TABLE_EACH (id, results->findings)
        scramble_id(seed, &results->findings.rows[id].worst, results->instances.count);
}

/* All that the reader promises is that ids and times are in range. */
TEST(a_trace_of_nonsense_can_be_explored)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        Trace trace;
        uint64_t seed = round;
        synthetic_generate(&trace, round % 2 ? SHAPE_FINDINGS : SHAPE_RACES, 60, round);
        analysis_run(&trace);
        scramble_results(&seed, &trace);
        TABLE_EACH (id, trace.ops) {
            scramble_span(&seed, &trace.ops.rows[id].start_ns, &trace.ops.rows[id].end_ns);
            scramble_id(&seed, &trace.ops.rows[id].form, trace.op_forms.count);
            scramble_id(&seed, &trace.ops.rows[id].call, trace.calls.count);
        }
        TABLE_EACH (id, trace.calls) {
            scramble_span(&seed, &trace.calls.rows[id].start_ns, &trace.calls.rows[id].end_ns);
            scramble_id(&seed, &trace.calls.rows[id].form, trace.call_forms.count);
        }
        TABLE_EACH (id, trace.streams)
            scramble_id(&seed, &trace.streams.rows[id].device, trace.devices.count);
        scramble_id(&seed, &trace.devices.rows[1].process, trace.processes.count);
        scramble_id(&seed, &trace.threads.rows[1].process, trace.processes.count);
        show_as_it_is(&trace);
        play_at_random(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_barrier_marks_the_stream_that_it_held_up_and_no_other),
        cmocka_unit_test(barriers_that_blur_together_mark_a_stream_only_where_it_waited),
        cmocka_unit_test(a_barrier_that_is_no_instance_has_its_band),
        cmocka_unit_test(a_host_call_that_stalled_behind_a_barrier_adds_no_band),
        cmocka_unit_test(a_barrier_that_made_nothing_wait_marks_only_the_default_stream),
        cmocka_unit_test(a_slow_first_step_is_left_out_unless_it_has_a_finding),
        cmocka_unit_test(the_drivers_ranges_of_all_threads_share_the_last_lane),
        cmocka_unit_test(a_trace_that_is_cut_short_says_so_first),
        cmocka_unit_test(a_small_window_shows_its_panels_when_they_are_wanted),
        cmocka_unit_test(a_selection_says_why_and_brackets_walk_the_chain),
        cmocka_unit_test(a_tick_predicts_the_overlap),
        cmocka_unit_test(a_range_counts_only_what_is_inside),
        cmocka_unit_test(start_up_is_left_out_and_overlapping_kernels_get_rows),
        cmocka_unit_test(a_hazard_marks_both_sides_however_far_out),
        cmocka_unit_test(search_visits_every_match_once_in_order),
        cmocka_unit_test(an_sql_row_leads_to_its_own_kind_of_item),
        cmocka_unit_test(long_names_keep_what_tells_them_apart),
        cmocka_unit_test(a_field_edits_whole_characters),
        cmocka_unit_test(a_dropped_file_replaces_or_joins_and_a_bad_one_loses_nothing),
        cmocka_unit_test(each_key_has_one_command_and_the_manual_lists_it),
        cmocka_unit_test(drawing_the_timeline_alone_gives_the_whole_frame),
        cmocka_unit_test(a_trace_of_nonsense_can_be_explored),
        cmocka_unit_test(any_input_on_any_shape_keeps_the_view_sound),
    };
    Error err;
    painter.fonts = fonts_open(&err);
    if (!painter.fonts) {
        printf("skipped: %s\n", err.message);
        return 77;
    }
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    app_free(&app);
    painter_free(&painter);
    return failed;
}
