#include "store/reader.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "base/hash.h"
#include "base/sort.h"
#include "store/format.h"
#include "store/scan.h"

enum { SLICE_ROWS = 1 << 16, MOST_THREADS = 8, NOTES_LIMIT_BYTES = 4 << 20 };

/* Rows that any thread may read. */
typedef struct {
    size_t table;
    Id first;
    Id count;
} Slice;

typedef struct {
    Trace *trace;
    const char *path;
    Progress *progress;
    sqlite3 *db;
    ReadDepth depth;
    Id *counts; /* of the file's rows, for each layout */
    Scan *scan;
    ARRAY(Slice) slices;
    atomic_size_t next_slice;
    atomic_bool failed;
    Error cause; /* set by whoever sets `failed` first */
} Reader;

static bool fail(Reader *reader, const Error *cause)
{
    if (!atomic_exchange(&reader->failed, true))
        reader->cause = *cause;
    return false;
}

static bool begin(Reader *reader, Error *err)
{
    reader->db = format_open(reader->path, err);
    if (!reader->db)
        return false;
    reader->counts = scan_count_rows(reader->db, err);
    if (!reader->counts) {
        sqlite3_close(reader->db);
        return format_damaged(reader->path, err->message, err);
    }
    reader->scan = scan_open(reader->db, reader->counts, &reader->trace->arena);
    return true;
}

static bool end(Reader *reader, Error *err)
{
    scan_close(reader->scan);
    sqlite3_close(reader->db);
    free(reader->counts);
    free(reader->slices.items);
    if (!progress_advance(reader->progress, 0))
        return error_set(err, "reading %s was cancelled", reader->path);
    return !reader->failed || format_damaged(reader->path, reader->cause.message, err);
}

/* Reads rows of the file into the trace's table, from its row `place`. */
static bool read_rows(Reader *reader, Scan *scan, Slice slice, Id place)
{
    const Layout *layout = layout_at(slice.table);
    char *rows = layout_table(reader->trace, layout->offset)->rows;
    Error cause = {"cancelled"};
    if (reader->failed ||
        !scan_rows(scan, slice.table, slice.first, slice.count, rows + place * layout->row_bytes,
                   &cause) ||
        !progress_advance(reader->progress, slice.count))
        return fail(reader, &cause);
    return true;
}

static void size_table(Reader *reader, size_t index, Id count)
{
    AnyTable *table = layout_table(reader->trace, layout_at(index)->offset);
    table_reserve(table, count, layout_at(index)->row_bytes);
    table->count = count;
}

static void read_slices(Reader *reader, Scan *scan)
{
    for (size_t i; (i = reader->next_slice++) < reader->slices.count;)
        read_rows(reader, scan, reader->slices.items[i], reader->slices.items[i].first);
}

/* A helper that cannot open the file leaves its share to the others. */
static void *help_read(void *argument)
{
    Reader *reader = argument;
    Error ignored;
    sqlite3 *db = format_open(reader->path, &ignored);
    if (db) {
        Scan *scan = scan_open(db, reader->counts, NULL);
        read_slices(reader, scan);
        scan_close(scan);
        sqlite3_close(db);
    }
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

/* Helpers may see a later commit of a live trace, so they only get rows that never change. */
static bool is_shared(const Layout *layout)
{
    return (layout->flags & (LAYOUT_BULK | LAYOUT_REVISED)) == LAYOUT_BULK;
}

static bool is_sifted(const Reader *reader, const Layout *layout)
{
    return reader->depth == READ_WITHOUT_PATH && layout->offset == offsetof(Trace, results.waits);
}

/* A slice at a time, so that the waits left out never take memory. */
static void read_sifted_waits(Reader *reader, size_t index)
{
    Results *results = &reader->trace->results;
    Id kept = 0;
    for (Id done = 0; done < reader->counts[index]; done += SLICE_ROWS) {
        Slice slice = {index, done + 1, MIN(reader->counts[index] - done, SLICE_ROWS)};
        size_table(reader, index, kept + slice.count);
        if (!read_rows(reader, reader->scan, slice, kept + 1))
            return;
        for (Id id = kept + 1; id <= results->waits.count; id++)
            if (results->waits.rows[id].cause != CAUSE_STREAM_ORDER)
                results->waits.rows[++kept] = results->waits.rows[id];
    }
    results->waits.count = kept;
}

static void read_tables(Reader *reader, bool (*wanted)(const Layout *))
{
    uint64_t total = 0;
    for (size_t i = 0; layout_at(i); i++) {
        if (!wanted(layout_at(i)))
            continue;
        Id count = reader->counts[i];
        total += count;
        if (is_sifted(reader, layout_at(i)))
            continue;
        size_table(reader, i, count);
        for (Id done = 0; is_shared(layout_at(i)) && done < count; done += SLICE_ROWS)
            ARRAY_PUSH(reader->slices, (Slice){i, done + 1, MIN(count - done, SLICE_ROWS)});
    }
    progress_begin(reader->progress, "Reading", total);

    pthread_t helpers[MOST_THREADS];
    size_t threads = MIN(usable_cores(), MOST_THREADS), started = 0;
    threads = MIN(threads, total / SLICE_ROWS);
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, help_read, reader) == 0)
        started++;
    for (size_t i = 0; layout_at(i); i++)
        if (is_sifted(reader, layout_at(i)))
            read_sifted_waits(reader, i);
        else if (wanted(layout_at(i)) && !is_shared(layout_at(i)))
            read_rows(reader, reader->scan, (Slice){i, 1, reader->counts[i]}, 1);
    read_slices(reader, reader->scan);
    while (started)
        pthread_join(helpers[--started], NULL);
}

static bool is_any(const Layout *layout)
{
    return layout != NULL;
}

static bool is_path(const Layout *layout)
{
    return layout->offset == offsetof(Trace, results.path);
}

static bool is_not_path(const Layout *layout)
{
    return !is_path(layout);
}

static bool is_recording(const Layout *layout)
{
    return layout->offset < offsetof(Trace, results);
}

/* Texts and sites grow with the run where each range has a name of its own, so only those in use
 * are read. */
static bool is_brief(const Layout *layout)
{
    return !(layout->flags & LAYOUT_BULK) && layout->offset != offsetof(Trace, texts) &&
           layout->offset != offsetof(Trace, sites);
}

typedef ARRAY(Id *) Links;

/* The ids in the trace, other than 0, that point into the table at `target`. */
static Links find_links(const Reader *reader, size_t target)
{
    Links links = {0};
    for (size_t i = 0; !reader->failed && layout_at(i); i++) {
        const Layout *layout = layout_at(i);
        const AnyTable *table = layout_table(reader->trace, layout->offset);
        for (const Column *column = layout->columns; column->name; column++) {
            if (column->type != COLUMN_ID || column->target != target)
                continue;
            TABLE_EACH (id, *table) {
                Id *link = (Id *)((char *)table->rows + id * layout->row_bytes + column->offset);
                if (*link)
                    ARRAY_PUSH(links, link);
            }
        }
    }
    return links;
}

/* Reads only the rows of a table that the trace points to, and numbers them anew. */
static void read_linked(Reader *reader, size_t target)
{
    Links links = find_links(reader, target);
    SortItem *items = memory_resize(NULL, links.count, sizeof *items);
    for (size_t i = 0; i < links.count; i++)
        items[i] = (SortItem){*links.items[i], (uint32_t)i};
    sort_items(items, links.count);
    size_t index = layout_index(target);
    Id place = 0;
    for (size_t i = 0; i < links.count;) {
        Slice run = {index, (Id)items[i].key, 0};
        for (; i < links.count && items[i].key <= run.first + run.count; i++) {
            run.count = (Id)items[i].key - run.first + 1;
            *links.items[items[i].id] = place + run.count;
        }
        size_table(reader, index, place + run.count);
        read_rows(reader, reader->scan, run, place + 1);
        place += run.count;
    }
    free(items);
    free(links.items);
}

static void cut_links(const Reader *reader, size_t target)
{
    Links links = find_links(reader, target);
    for (size_t i = 0; i < links.count; i++)
        *links.items[i] = 0;
    free(links.items);
}

/* One row from each of `most` equal parts, at a random place in it, lest a loop's period hide all
 * but one of its kernels. */
static void read_sample(Reader *reader, size_t target, Id most)
{
    size_t index = layout_index(target);
    uint64_t count = reader->counts[index];
    size_table(reader, index, (Id)MIN(count, most));
    if (count <= most)
        read_rows(reader, reader->scan, (Slice){index, 1, (Id)count}, 1);
    for (Id i = 0; count > most && i < most; i++) {
        uint64_t first = i * count / most, width = (i + 1) * count / most - first;
        Id id = (Id)(1 + first + hash_bytes(&i, sizeof i) % width);
        read_rows(reader, reader->scan, (Slice){index, id, 1}, i + 1);
    }
}

static void read_brief(Reader *reader, TraceSize *sampled)
{
    Trace *trace = reader->trace;
    read_tables(reader, is_brief);
    if (sampled) {
        *sampled = (TraceSize){reader->counts[layout_index(offsetof(Trace, ops))],
                               reader->counts[layout_index(offsetof(Trace, calls))]};
        read_sample(reader, offsetof(Trace, ops), PREVIEW_OPS);
        read_sample(reader, offsetof(Trace, calls), PREVIEW_CALLS);
        read_linked(reader, offsetof(Trace, op_forms));
        read_linked(reader, offsetof(Trace, call_forms));
        TABLE_EACH (form, trace->call_forms)
            trace->call_forms.rows[form].access_count = 0;
    }
    for (size_t i = 0; layout_at(i); i++) {
        size_t target = layout_at(i)->offset;
        bool is_form = target == offsetof(Trace, op_forms) || target == offsetof(Trace, call_forms);
        if (layout_at(i)->flags & LAYOUT_BULK && !(sampled && is_form))
            cut_links(reader, target);
    }
    read_linked(reader, offsetof(Trace, sites));
    read_linked(reader, offsetof(Trace, texts));
}

/* What rows.h promises beyond the range of each column. */
static const char *find_contradiction(const Trace *trace, ReadDepth depth)
{
    if (trace->infos.count != 1)
        return "table info must have one row";
    if (trace_info(trace)->analysed && depth != READ_RECORDING &&
        (trace->results.outlook.count != 1 || trace->summary.overview.count != 1))
        return "its results are missing";
    size_t note_bytes = 0;
    TABLE_EACH (note, trace->notes)
        if ((note_bytes += 1 + strlen(trace_text(trace, trace->notes.rows[note].text))) >
            NOTES_LIMIT_BYTES)
            return "it has over 4 MiB of notes";
    TABLE_EACH (frame, trace->frames)
        if (trace->frames.rows[frame].caller >= frame)
            return "a call stack loops";
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if ((uint64_t)form->first_access + form->access_count > (uint64_t)trace->accesses.count + 1)
            return "a call names accesses that are not there";
    }
    return NULL;
}

static bool load(Reader *reader, TraceSize *sampled, Error *err)
{
    *reader->trace = (Trace){0};
    if (!begin(reader, err))
        return false;
    trace_init(reader->trace);
    if (reader->depth == READ_BRIEF)
        read_brief(reader, sampled);
    else if (reader->depth == READ_RECORDING)
        read_tables(reader, is_recording);
    else
        read_tables(reader, reader->depth == READ_ALL ? is_any : is_not_path);
    const char *contradiction =
        reader->failed ? NULL : find_contradiction(reader->trace, reader->depth);
    bool ok =
        end(reader, err) && (!contradiction || format_damaged(reader->path, contradiction, err));
    if (!ok)
        trace_free(reader->trace);
    return ok;
}

bool reader_load(Trace *trace, const char *path, ReadDepth depth, Progress *progress, Error *err)
{
    return load(&(Reader){.trace = trace, .path = path, .progress = progress, .depth = depth}, NULL,
                err);
}

bool reader_preview(Trace *trace, const char *path, TraceSize *size, Error *err)
{
    return load(&(Reader){.trace = trace, .path = path, .depth = READ_BRIEF}, size, err);
}

bool reader_add_path(Trace *trace, const char *path, Progress *progress, Error *err)
{
    Reader reader = {.trace = trace, .path = path, .progress = progress};
    if (!begin(&reader, err))
        return false;
    /* The file may have been replaced, and ids must fit the trace in hand. */
    for (size_t i = 0; layout_at(i); i++)
        if (!is_path(layout_at(i)))
            reader.counts[i] = layout_table(trace, layout_at(i)->offset)->count;
    read_tables(&reader, is_path);
    bool ok = end(&reader, err);
    if (!ok)
        trace->results.path.count = 0;
    return ok;
}
