#include "model/measure.h"

#include "base/sort.h"
#include "model/describe.h"
#include "trace/names.h"

enum { TOP_NAMES = 20, PROGRESS_STEP = 1 << 16 };

typedef struct {
    const Track *track;
    size_t next;
    size_t end;
} Cursor;

typedef struct {
    int64_t total_ns;
    uint32_t count;
} Tally;

typedef struct {
    int64_t busy_ns;
    int64_t overlap_ns;
    int64_t latest_end_ns;
    int64_t second_end_ns;
    uint64_t count;
    Tally *names; /* by text */
} Totals;

/* Spans must come in order of start. */
static void count_span(Totals *totals, Span span, TextId name)
{
    int64_t shared_end_ns = MIN(span.end_ns, totals->latest_end_ns);
    totals->overlap_ns += MAX(shared_end_ns - MAX(span.start_ns, totals->second_end_ns), 0);
    totals->busy_ns += MAX(span.end_ns - MAX(span.start_ns, totals->latest_end_ns), 0);
    totals->second_end_ns = MAX(totals->second_end_ns, shared_end_ns);
    totals->latest_end_ns = MAX(totals->latest_end_ns, span.end_ns);
    totals->count++;
    Tally *tally = &totals->names[name];
    tally->total_ns = MIN(tally->total_ns + span_length(span), INT64_MAX / 2);
    tally->count++;
}

static Cursor *earliest(Cursor *cursors, size_t count)
{
    Cursor *first = NULL;
    for (Cursor *at = cursors; at < cursors + count; at++)
        if (at->next < at->end && (!first || track_span(at->track, at->next).start_ns <
                                                 track_span(first->track, first->next).start_ns))
            first = at;
    return first;
}

static void sweep(Totals *totals, const Timeline *timeline, Span range, Progress *progress)
{
    Cursor *cursors = memory_zeroed(timeline->trace.devices.count + 1, sizeof *cursors);
    size_t count = 0;
    TABLE_EACH (id, timeline->lanes) {
        const Track *track = timeline->lanes.rows[id].rows.items;
        if (timeline->lanes.rows[id].kind == LANE_DEVICE)
            cursors[count++] = (Cursor){track, track_first_ending(track, range.start_ns - 1),
                                        track_first_starting(track, range.end_ns)};
    }
    for (Cursor *at; (at = earliest(cursors, count)); at->next++) {
        if (at->next % PROGRESS_STEP == 0 && !progress_advance(progress, PROGRESS_STEP))
            break;
        Span span = track_span(at->track, at->next);
        if (span.end_ns > range.start_ns || span.start_ns >= range.start_ns)
            count_span(totals,
                       (Span){MAX(span.start_ns, range.start_ns), MIN(span.end_ns, range.end_ns)},
                       trace_op_form(&timeline->trace, at->track->ids.items[at->next])->name);
    }
    free(cursors);
}

static void add_top_names(Sheet *sheet, const Timeline *timeline, const Tally *names)
{
    ARRAY(SortItem) ranked = {0};
    for (TextId name = 0; name <= timeline->trace.texts.count; name++)
        if (names[name].count)
            ARRAY_PUSH(ranked, (SortItem){-names[name].total_ns, name});
    sort_items(ranked.items, ranked.count);
    sheet->section = SECTION_SOURCE;
    if (ranked.count)
        sheet_add(sheet, LINE_HEADING, NULL, "Top operations");
    for (size_t i = 0; i < MIN(ranked.count, TOP_NAMES); i++) {
        const Tally *tally = &names[ranked.items[i].id];
        describe_total(sheet, timeline->short_names[ranked.items[i].id], tally->total_ns,
                       tally->count);
    }
    free(ranked.items);
}

void measure_range(Sheet *sheet, const Timeline *timeline, Span range, Progress *progress)
{
    Totals totals = {.names = memory_zeroed(timeline->trace.texts.count + 1, sizeof(Tally))};
    sweep(&totals, timeline, range, progress);
    int64_t length_ns = span_length(range);
    sheet_add(sheet, LINE_TITLE, NULL, "Range of %s", units_duration(length_ns).text);
    sheet_add(sheet, LINE_SENTENCE, NULL,
              "The GPU was busy for %s of it, and ran two or more operations at once for %s.",
              names_share(totals.busy_ns, length_ns).text,
              names_share(totals.overlap_ns, length_ns).text);
    sheet->section = SECTION_FACTS;
    sheet_add(sheet, LINE_FACT, "Start", "%s", describe_time(range.start_ns, range.end_ns, 1).text);
    sheet_add(sheet, LINE_FACT, "End", "%s", describe_time(range.end_ns, range.end_ns, 1).text);
    sheet_add(sheet, LINE_FACT, "GPU busy", "%s", units_duration(totals.busy_ns).text);
    sheet_add(sheet, LINE_FACT, "GPU idle", "%s", units_duration(length_ns - totals.busy_ns).text);
    sheet_add(sheet, LINE_FACT, "Overlap", "%s", units_duration(totals.overlap_ns).text);
    sheet_add(sheet, LINE_FACT, "Operations", "%s", units_count(totals.count).text);
    add_top_names(sheet, timeline, totals.names);
    free(totals.names);
}
