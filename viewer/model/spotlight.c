#include "model/spotlight.h"

#include "store/reader.h"

/* A match's place in the order of time; ties go from the top row down. */
typedef struct {
    int64_t start_ns;
    size_t row;
    size_t index;
} Place;

static Spotlight spotlight_begin(const Timeline *timeline)
{
    return (Spotlight){memory_zeroed(timeline->row_count, sizeof(Track)),
                       .row_count = timeline->row_count};
}

static TextId name_of(const Trace *trace, ItemKind kind, Id id)
{
    return kind == ITEM_OP     ? trace_op_form(trace, id)->name
           : kind == ITEM_CALL ? trace_call_form(trace, id)->name
                               : trace->ranges.rows[id].name;
}

Spotlight spotlight_search(const Timeline *timeline, const char *wanted, Progress *progress)
{
    const Trace *trace = &timeline->trace;
    Spotlight spotlight = spotlight_begin(timeline);
    bool *matches = memory_zeroed(trace->texts.count + 1, sizeof *matches);
    TABLE_EACH (text, trace->texts)
        matches[text] = strcasestr(trace_text(trace, text), wanted);
    TABLE_EACH (id, timeline->lanes) {
        const Lane *lane = &timeline->lanes.rows[id];
        if (lane->kind != LANE_STREAM && lane->items != ITEM_CALL && lane->items != ITEM_RANGE)
            continue;
        for (size_t row = 0; row < lane->rows.count && progress_advance(progress, 0); row++) {
            const Track *all = &lane->rows.items[row];
            Track *lit = &spotlight.rows[lane->first_row + row];
            for (size_t i = 0; i < all->ids.count; i++)
                if (matches[name_of(trace, lane->items, all->ids.items[i])])
                    ARRAY_PUSH(lit->ids, all->ids.items[i]);
            track_index(lit, all->table);
            spotlight.count += lit->ids.count;
        }
    }
    free(matches);
    return spotlight;
}

Spotlight spotlight_path(const Timeline *timeline, const char *file, Progress *progress)
{
    Spotlight spotlight = spotlight_begin(timeline);
    Trace borrowed = timeline->trace; /* the timeline's own must not change */
    Results *results = &borrowed.results;
    if (file) {
        tables_init(&results->path, sizeof results->path);
        reader_add_path(&borrowed, file, progress, &(Error){0});
    }
    spotlight.pieces = results->path.rows;
    spotlight.owns_pieces = file;
    TABLE_EACH (id, results->path) {
        Item item = item_of(results->path.rows[id].op, results->path.rows[id].call);
        const Lane *lane = &timeline->lanes.rows[timeline_lane(timeline, item)];
        if (lane->rows.count == 0)
            continue;
        Track *lit = &spotlight.rows[lane->first_row + timeline_row(timeline, item)];
        ARRAY_PUSH(lit->ids, id);
        spotlight.count++;
    }
    SpanTable table = SPAN_TABLE(results->path, .style = STYLE_PATH);
    for (size_t row = 0; row < spotlight.row_count; row++)
        track_sort_and_index(&spotlight.rows[row], table);
    return spotlight;
}

void spotlight_free(Spotlight *spotlight)
{
    for (size_t row = 0; row < spotlight->row_count; row++)
        track_free(&spotlight->rows[row]);
    free(spotlight->rows);
    if (spotlight->owns_pieces)
        free(spotlight->pieces);
    *spotlight = (Spotlight){0};
}

/* How many of a row's matches come before `place`. */
static size_t count_before(const Spotlight *spotlight, size_t row, Place place)
{
    return row == place.row
               ? place.index
               : track_first_starting(&spotlight->rows[row], place.start_ns + (row < place.row));
}

static bool find_beside(const Spotlight *spotlight, Place from, int step, Place *found)
{
    bool any = false;
    for (size_t row = 0; row < spotlight->row_count; row++) {
        size_t index = count_before(spotlight, row, from);
        index = step < 0 ? index - 1 : index + (row == from.row);
        if (index >= spotlight->rows[row].ids.count)
            continue;
        Place place = {track_span(&spotlight->rows[row], index).start_ns, row, index};
        if (!any || (step < 0) == (place.start_ns >= found->start_ns))
            *found = place;
        any = true;
    }
    return any;
}

Item spotlight_step(const Spotlight *spotlight, const Timeline *timeline, Item from,
                    int64_t from_ns, int step, size_t *rank)
{
    Place place = {from_ns - 1, SIZE_MAX, 0}, found;
    if (from.kind && spotlight->count) {
        size_t row = timeline->lanes.rows[timeline_lane(timeline, from)].first_row +
                     timeline_row(timeline, from);
        size_t index = track_find(&spotlight->rows[row], from.id);
        if (index < spotlight->rows[row].ids.count)
            place = (Place){timeline_span(timeline, from).start_ns, row, index};
    }
    Place far_end = {step < 0 ? TRACE_TIME_LIMIT_NS * 4 : -1, SIZE_MAX, 0};
    if (!find_beside(spotlight, place, step, &found) &&
        !find_beside(spotlight, far_end, step, &found))
        return (Item){0};
    *rank = 1;
    for (size_t row = 0; row < spotlight->row_count; row++)
        *rank += count_before(spotlight, row, found);
    const Lane *lane = &timeline->lanes.rows[1];
    while (lane->first_row + lane->rows.count <= found.row)
        lane++;
    return (Item){lane->items, spotlight->rows[found.row].ids.items[found.index]};
}
