/* Spans in order of start, under a tree of summaries, so that drawing any stretch of them costs in
 * proportion to its pixels. A track holds only ids, at about 7 bytes a span; times stay in the
 * trace. Spans may overlap. */
#ifndef MODEL_TRACK_H
#define MODEL_TRACK_H

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "model/style.h"
#include "trace/table.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} Span;

/* A table of the trace whose rows begin with their start and end. */
typedef struct {
    const char *rows;
    size_t row_bytes;
    size_t key_offset;     /* of a 32-bit field that indexes `styles` */
    const uint8_t *styles; /* NULL gives every row `style` */
    Style style;
} SpanTable;

typedef ARRAY(Id) IdList;

enum { TRACK_LEVEL_LIMIT = 16 };

/* Push ids in the order of spans_sort(), then call track_index(). Zero is the empty track. */
typedef struct {
    SpanTable table;
    IdList ids;
    struct TrackNode *nodes;
    int levels;
    uint32_t level_starts[TRACK_LEVEL_LIMIT + 1];
} Track;

/* How times map to a strip of pixels. */
typedef struct {
    double start_ns;
    double px_per_ns;
    int width_px;
} Scale;

/* A span that is wide enough to draw by itself, cut to just beyond the strip. */
typedef struct {
    float left_px;
    float right_px;
    Id id;
    Style style;
} Bar;

typedef ARRAY(Bar) BarList;

/* What is too narrow for a bar, summed over one pixel. */
typedef struct {
    float busy;  /* 1 for one span that covers the pixel */
    float lead;  /* by how much `style` outweighs the others */
    Style style; /* STYLE_NONE if there is nothing */
} Column;

/* A track as it looks at one scale. Zero is empty; it may be reused. */
typedef struct {
    BarList bars; /* from left to right */
    ARRAY(Column) columns;
    int first_px; /* columns outside these are empty */
    int end_px;
} Scan;

static inline Span spans_at(const SpanTable *table, Id id)
{
    Span span;
    memcpy(&span, table->rows + id * table->row_bytes, sizeof span);
    return span;
}

static inline Style spans_style(const SpanTable *table, Id id)
{
    if (!table->styles)
        return table->style;
    uint32_t key;
    memcpy(&key, table->rows + id * table->row_bytes + table->key_offset, sizeof key);
    return table->styles[key];
}

static inline Span track_span(const Track *track, size_t index)
{
    return spans_at(&track->table, track->ids.items[index]);
}

static inline int64_t span_length(Span span)
{
    return span.end_ns - span.start_ns;
}

static inline Span span_join(Span a, Span b)
{
    return (Span){MIN(a.start_ns, b.start_ns), MAX(a.end_ns, b.end_ns)};
}

/* Orders by start, the longer first. Quick on ids that are nearly in order, as a trace's are. */
void spans_sort(const SpanTable *table, IdList *ids);

void track_index(Track *track, SpanTable table);
void track_sort_and_index(Track *track, SpanTable table);
void track_free(Track *track);

/* From the first start to the last end; both 0 if the track is empty. */
Span track_extent(const Track *track);

/* The index of the first span that starts at or after `time_ns`, or the count. */
size_t track_first_starting(const Track *track, int64_t time_ns);

/* The index of the first span that ends after `time_ns`, or the count. */
size_t track_first_ending(const Track *track, int64_t time_ns);

bool track_has_any_in(const Track *track, Span span);

/* The index of `id`, or the count. */
size_t track_find(const Track *track, Id id);

/* The span nearest to `time_ns`, if it is within `slack_ns`; else 0. */
Id track_nearest(const Track *track, int64_t time_ns, int64_t slack_ns);

void scan_begin(Scan *scan, int width_px);

/* Adds a track to a scan begun at the scale's width. */
void scan_add(Scan *scan, const Track *track, Scale scale);

/* Moves the bars into the columns, whose `busy` is then how many spans run at once, on average. */
void scan_flatten(Scan *scan);
void scan_free(Scan *scan);

#endif
