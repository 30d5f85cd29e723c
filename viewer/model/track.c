#include "model/track.h"

enum { LEAF_SPANS = 16, FAN_OUT = 4, SORT_RUN = 8 };

/* Narrower spans are summed into columns. */
#define BAR_PX 2.0
/* A node with no span or gap as wide as a bar is spread evenly over up to this many pixels. */
#define BLUR_PX 6.0

typedef struct TrackNode {
    int64_t start_ns;
    int64_t end_ns;
    float busy_ns;
    float coarsest_ns; /* the longest span or gap inside */
    Style style;       /* that takes the most time */
} TrackNode;

static bool precedes(const SpanTable *table, Id first, Id second)
{
    Span a = spans_at(table, first), b = spans_at(table, second);
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
}

/* Merges from the back and stops early, so it costs only as much as the two halves interleave. */
static void merge(const SpanTable *table, Id *ids, size_t middle, size_t count, IdList *spare)
{
    size_t left = middle, right = 0;
    while (middle + right < count && precedes(table, ids[middle + right], ids[middle - 1]))
        right++;
    if (right == 0)
        return;
    ARRAY_RESERVE(*spare, right);
    memcpy(spare->items, ids + middle, right * sizeof *ids);
    while (right > 0) {
        bool from_left = left > 0 && precedes(table, spare->items[right - 1], ids[left - 1]);
        size_t to = left + right - 1;
        ids[to] = from_left ? ids[--left] : spare->items[--right];
    }
}

static void sort(const SpanTable *table, Id *ids, size_t count, IdList *spare)
{
    if (count > SORT_RUN) {
        sort(table, ids, count / 2, spare);
        sort(table, ids + count / 2, count - count / 2, spare);
        merge(table, ids, count / 2, count, spare);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        Id id = ids[i];
        size_t at = i;
        for (; at > 0 && precedes(table, id, ids[at - 1]); at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
}

void spans_sort(const SpanTable *table, IdList *ids)
{
    IdList spare = {0};
    sort(table, ids->items, ids->count, &spare);
    free(spare.items);
}

static TrackNode node_of_span(const Track *track, size_t index)
{
    Span span = track_span(track, index);
    float length_ns = (float)span_length(span);
    return (TrackNode){span.start_ns, span.end_ns, length_ns, length_ns,
                       spans_style(&track->table, track->ids.items[index])};
}

static size_t level_count(const Track *track, int level)
{
    return level < 0 ? track->ids.count
                     : track->level_starts[level + 1] - track->level_starts[level];
}

/* Level -1 is the spans themselves. */
static TrackNode node_at(const Track *track, int level, size_t index)
{
    return level < 0 ? node_of_span(track, index)
                     : track->nodes[track->level_starts[level] + index];
}

static size_t first_child(int level, size_t index)
{
    return index * (level == 0 ? LEAF_SPANS : FAN_OUT);
}

static size_t end_child(const Track *track, int level, size_t index)
{
    size_t end = first_child(level, index + 1), count = level_count(track, level - 1);
    return MIN(end, count);
}

static TrackNode summarise(const Track *track, int level, size_t index)
{
    float weights[STYLE_COUNT] = {0};
    size_t first = first_child(level, index), end = end_child(track, level, index);
    TrackNode node = node_at(track, level - 1, first);
    weights[node.style] = node.busy_ns;
    for (size_t i = first + 1; i < end; i++) {
        TrackNode child = node_at(track, level - 1, i);
        float gap_ns = (float)(child.start_ns - node.end_ns);
        node.coarsest_ns = MAX(node.coarsest_ns, MAX(child.coarsest_ns, gap_ns));
        node.end_ns = MAX(node.end_ns, child.end_ns);
        node.busy_ns += child.busy_ns;
        weights[child.style] += child.busy_ns;
        node.style = weights[child.style] > weights[node.style] ? child.style : node.style;
    }
    return node;
}

void track_index(Track *track, SpanTable table)
{
    track->table = table;
    if (track->ids.count == 0)
        return;
    for (size_t count = (track->ids.count + LEAF_SPANS - 1) / LEAF_SPANS;;
         count = (count + FAN_OUT - 1) / FAN_OUT) {
        track->level_starts[track->levels + 1] =
            track->level_starts[track->levels] + (uint32_t)count;
        track->levels++;
        if (count == 1)
            break;
    }
    track->nodes = memory_resize(NULL, track->level_starts[track->levels], sizeof *track->nodes);
    for (int level = 0; level < track->levels; level++)
        for (size_t i = 0; i < level_count(track, level); i++)
            track->nodes[track->level_starts[level] + i] = summarise(track, level, i);
}

void track_sort_and_index(Track *track, SpanTable table)
{
    spans_sort(&table, &track->ids);
    track_index(track, table);
}

void track_free(Track *track)
{
    free(track->ids.items);
    free(track->nodes);
    *track = (Track){0};
}

Span track_extent(const Track *track)
{
    if (track->levels == 0)
        return (Span){0};
    TrackNode root = node_at(track, track->levels - 1, 0);
    return (Span){root.start_ns, root.end_ns};
}

size_t track_first_starting(const Track *track, int64_t time_ns)
{
    size_t low = 0, high = track->ids.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (track_span(track, middle).start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t track_first_ending(const Track *track, int64_t time_ns)
{
    if (track->levels == 0 || track_extent(track).end_ns <= time_ns)
        return track->ids.count;
    size_t index = 0;
    for (int level = track->levels - 1; level >= 0; level--)
        for (index = first_child(level, index); node_at(track, level - 1, index).end_ns <= time_ns;)
            index++;
    return index;
}

bool track_has_any_in(const Track *track, Span span)
{
    size_t first = track_first_ending(track, span.start_ns);
    return first < track->ids.count && track_span(track, first).start_ns <= span.end_ns;
}

size_t track_find(const Track *track, Id id)
{
    if (track->ids.count == 0)
        return 0;
    int64_t start_ns = spans_at(&track->table, id).start_ns;
    for (size_t i = track_first_starting(track, start_ns);
         i < track->ids.count && track_span(track, i).start_ns == start_ns; i++)
        if (track->ids.items[i] == id)
            return i;
    return track->ids.count;
}

Id track_nearest(const Track *track, int64_t time_ns, int64_t slack_ns)
{
    size_t next = track_first_starting(track, time_ns + 1);
    size_t candidates[] = {next - 1, track_first_ending(track, time_ns), next};
    Id nearest = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] >= track->ids.count)
            continue;
        Span span = track_span(track, candidates[i]);
        int64_t distance_ns = MAX(MAX(span.start_ns - time_ns, time_ns - span.end_ns), 0);
        if (distance_ns <= slack_ns) {
            nearest = track->ids.items[candidates[i]];
            slack_ns = distance_ns - 1;
        }
    }
    return nearest;
}

void scan_begin(Scan *scan, int width_px)
{
    size_t width = (size_t)MAX(width_px, 0);
    ARRAY_RESERVE(scan->columns, width + 1);
    if (scan->columns.count != width)
        memset(scan->columns.items, 0, width * sizeof(Column));
    else if (scan->first_px < scan->end_px)
        memset(scan->columns.items + scan->first_px, 0,
               (size_t)(scan->end_px - scan->first_px) * sizeof(Column));
    scan->columns.count = width;
    scan->bars.count = 0;
    scan->first_px = (int)width;
    scan->end_px = 0;
}

/* A weighted majority vote picks the column's style. */
static inline void add_to_column(Column *column, float busy, Style style)
{
    column->busy += busy;
    float lead = column->lead + (column->style == style ? busy : -busy);
    column->style = lead <= 0 ? style : column->style;
    column->lead = lead < 0 ? -lead : lead;
}

static inline void spread(Scan *scan, float left, float right, float density, Style style)
{
    int first = MAX((int)left, 0), last = MIN((int)right, (int)scan->columns.count - 1);
    last -= last > first && (float)last == right;
    for (int x = first; x <= last; x++)
        add_to_column(&scan->columns.items[x],
                      (MIN(right, (float)(x + 1)) - MAX(left, (float)x)) * density, style);
    scan->first_px = MIN(scan->first_px, first);
    scan->end_px = MAX(scan->end_px, last + 1);
}

static inline double to_px(const Scale *scale, int64_t time_ns)
{
    return ((double)time_ns - scale->start_ns) * scale->px_per_ns;
}

static void scan_leaf(Scan *scan, const Track *track, const Scale *scale, size_t index)
{
    size_t first = first_child(0, index), end = end_child(track, 0, index);
    for (size_t i = first; i < end; i++) /* a lane's rows lie far apart in the trace */
        __builtin_prefetch(track->table.rows + track->ids.items[i] * track->table.row_bytes);
    for (size_t i = first; i < end; i++) {
        Span span = track_span(track, i);
        double left = to_px(scale, span.start_ns), right = to_px(scale, span.end_ns);
        if (right < 0 || left >= scale->width_px)
            continue;
        Id id = track->ids.items[i];
        Style style = spans_style(&track->table, id);
        if (right - left < BAR_PX)
            spread(scan, (float)left, (float)right, 1, style);
        else
            ARRAY_PUSH(scan->bars, (Bar){(float)MAX(left, -BLUR_PX),
                                         (float)MIN(right, scale->width_px + BLUR_PX), id, style});
    }
}

static void scan_node(Scan *scan, const Track *track, const Scale *scale, int level, size_t index)
{
    const TrackNode *node = &track->nodes[track->level_starts[level] + index];
    double left = to_px(scale, node->start_ns), right = to_px(scale, node->end_ns);
    if (right < 0 || left >= scale->width_px)
        return;
    if (right - left <= BLUR_PX && node->coarsest_ns * scale->px_per_ns < BAR_PX) {
        float length_ns = (float)MAX(node->end_ns - node->start_ns, 1);
        spread(scan, (float)left, (float)right, node->busy_ns / length_ns, node->style);
    } else if (level == 0) {
        scan_leaf(scan, track, scale, index);
    } else {
        for (size_t i = first_child(level, index); i < end_child(track, level, index); i++)
            scan_node(scan, track, scale, level - 1, i);
    }
}

void scan_add(Scan *scan, const Track *track, Scale scale)
{
    if (track->levels > 0 && scale.width_px > 0)
        scan_node(scan, track, &scale, track->levels - 1, 0);
}

void scan_flatten(Scan *scan)
{
    for (size_t i = 0; i < scan->bars.count; i++) {
        const Bar *bar = &scan->bars.items[i];
        spread(scan, bar->left_px, bar->right_px, 1, bar->style);
    }
    scan->bars.count = 0;
}

void scan_free(Scan *scan)
{
    free(scan->bars.items);
    free(scan->columns.items);
    *scan = (Scan){0};
}
