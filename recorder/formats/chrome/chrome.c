#include "formats/chrome/chrome.h"

#include <string.h>

#include "formats/chrome/tracks.h"
#include "formats/spans.h"
#include "trace/labels.h"
#include "trace/names.h"

enum { PROGRESS_ROWS = 1 << 12, NAME_LIMIT_BYTES = 4096 };

typedef struct {
    const Trace *trace;
    Json json;
    Tracks tracks;
    Progress *progress;
    Id *call_tids;
    Id *op_tids;
    Id *op_findings; /* the first that each is part of */
    Id *call_findings;
    uint64_t flow_count;
    Text cut;
    Text *sites; /* by id; each is worded when it is first needed */
} Chrome;

/* Every slice repeats its names, so one huge name would make a small trace fill the disk. */
static const char *brief(Chrome *chrome, const char *name)
{
    if (strnlen(name, NAME_LIMIT_BYTES + 1) <= NAME_LIMIT_BYTES)
        return name;
    text_clear(&chrome->cut);
    text_printf(&chrome->cut, "%.*s...", NAME_LIMIT_BYTES, name);
    return chrome->cut.bytes;
}

/* Opens a slice and its arguments, and returns its tid. */
static Id begin_slice(Chrome *chrome, TrackKind track, Id owner, const char *category,
                      const char *name, Span span)
{
    Id tid = tracks_place(&chrome->tracks, track, owner, span.start_ns, span.end_ns);
    tracks_begin_event(&chrome->tracks, &chrome->json, "X", brief(chrome, name), tid);
    json_string(&chrome->json, "cat", category);
    json_thousandths(&chrome->json, "ts", span.start_ns);
    json_thousandths(&chrome->json, "dur", span.end_ns - span.start_ns);
    json_begin_object(&chrome->json, "args");
    return tid;
}

static void end_slice(Chrome *chrome)
{
    json_end_object(&chrome->json);
    json_end_object(&chrome->json);
}

/* An arrow from the slice that begins at one time to the slice that begins at a later one. Viewers
 * drop arrows that point back in time. */
static void write_flow(Chrome *chrome, const char *name, Id from_tid, int64_t from_ns, Id to_tid,
                       int64_t to_ns)
{
    if (!from_tid || !to_tid || to_ns < from_ns)
        return;
    chrome->flow_count++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        tracks_begin_event(&chrome->tracks, &chrome->json, is_end ? "f" : "s", name,
                           is_end ? to_tid : from_tid);
        json_string(&chrome->json, "cat", "flow");
        json_thousandths(&chrome->json, "ts", is_end ? to_ns : from_ns);
        json_unsigned(&chrome->json, "id", chrome->flow_count);
        if (is_end)
            json_string(&chrome->json, "bp", "e");
        json_end_object(&chrome->json);
    }
}

static void write_site(Chrome *chrome, const char *key, Id site)
{
    if (!site)
        return;
    if (!chrome->sites[site].bytes)
        names_add_site(&chrome->sites[site], chrome->trace, site);
    json_string(&chrome->json, key, brief(chrome, text_string(&chrome->sites[site])));
}

static void write_finding_link(Chrome *chrome, Id finding)
{
    if (!finding)
        return;
    json_integer(&chrome->json, "finding", finding);
    json_string(&chrome->json, "rule",
                rule_labels[chrome->trace->results.findings.rows[finding].rule]);
}

static void write_call(Chrome *chrome, Id id, Span span)
{
    const Trace *trace = chrome->trace;
    const CallForm *form = trace_call_form(trace, id);
    chrome->call_tids[id] =
        begin_slice(chrome, TRACK_CALLS, form->thread, "call", trace_text(trace, form->name), span);
    json_integer(&chrome->json, "id", id);
    write_site(chrome, "site", trace_call_site(trace, id));
    if (form->stream)
        json_integer(&chrome->json, "stream", trace->streams.rows[form->stream].number);
    if (form->result)
        json_string(&chrome->json, "result", trace_text(trace, form->result_name));
    write_finding_link(chrome, chrome->call_findings[id]);
    end_slice(chrome);
}

static void write_shape(Json *json, const char *key, const uint32_t shape[3])
{
    json_begin_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        json_integer(json, NULL, shape[axis]);
    json_end_array(json);
}

static void write_op(Chrome *chrome, Id id, Span span)
{
    const Trace *trace = chrome->trace;
    const OpForm *form = trace_op_form(trace, id);
    Json *json = &chrome->json;
    Id call = trace->ops.rows[id].call;
    chrome->op_tids[id] =
        begin_slice(chrome, TRACK_STREAM, form->stream, op_kind_labels[form->kind],
                    trace_text(trace, form->name), span);
    json_integer(json, "id", id);
    json_integer(json, "stream", trace->streams.rows[form->stream].number);
    if (form->grid[0]) {
        write_shape(json, "grid", form->grid);
        write_shape(json, "block", form->block);
    }
    if (form->kind == OP_COPY)
        json_string(json, "from", memory_kind_labels[form->src_memory]);
    if (form->kind == OP_COPY || form->kind == OP_MEMSET) {
        json_string(json, "to", memory_kind_labels[form->dst_memory]);
        json_unsigned(json, "bytes", form->bytes);
    }
    write_site(chrome, "site", trace_call_site(trace, call));
    write_finding_link(chrome, chrome->op_findings[id]);
    end_slice(chrome);
    write_flow(chrome, "launch", chrome->call_tids[call], trace->calls.rows[call].start_ns,
               chrome->op_tids[id], span.start_ns);
}

static void write_range(Chrome *chrome, Id id, Span span)
{
    const Range *range = &chrome->trace->ranges.rows[id];
    begin_slice(chrome, range->kind <= RANGE_OPERATOR ? TRACK_RANGES : TRACK_OVERHEAD,
                range->thread, range_kind_labels[range->kind],
                trace_text(chrome->trace, range->name), span);
    end_slice(chrome);
}

static void write_fault(Chrome *chrome, Id id, Span span)
{
    const Fault *fault = &chrome->trace->faults.rows[id];
    begin_slice(chrome, TRACK_FAULTS, fault->process, "fault",
                fault->on_gpu ? "GPU page fault" : "host page fault", span);
    json_unsigned(&chrome->json, "address", fault->address);
    end_slice(chrome);
}

/* Draws the waits that a finding caused, and an arrow for each wait across streams. */
static void write_wait(Chrome *chrome, Id id, Span span)
{
    const Trace *trace = chrome->trace;
    const Wait *wait = &trace->results.waits.rows[id];
    Id stream = trace_op_form(trace, wait->op)->stream;
    if (wait->op && wait->finding) {
        begin_slice(chrome, TRACK_WAITS, stream, "wait", cause_labels[wait->cause], span);
        json_integer(&chrome->json, "op", wait->op);
        write_finding_link(chrome, wait->finding);
        end_slice(chrome);
    }
    if (trace_op_form(trace, wait->blocker_op)->stream != stream)
        write_flow(chrome, cause_labels[wait->cause], chrome->op_tids[wait->blocker_op],
                   trace->ops.rows[wait->blocker_op].start_ns, chrome->op_tids[wait->op],
                   trace->ops.rows[wait->op].start_ns);
}

static void write_finding_members(Chrome *chrome, Id id)
{
    const Finding *finding = &chrome->trace->results.findings.rows[id];
    Json *json = &chrome->json;
    write_finding_link(chrome, id);
    json_string(json, "class", rule_is_hazard(finding->rule) ? "hazard" : "slowdown");
    json_string(json, "confidence", confidence_labels[finding->confidence]);
    json_integer(json, "count", finding->count);
    json_integer(json, "saving_ns", finding->saving_ns);
    write_site(chrome, "site", finding->site);
    write_site(chrome, "other_site", finding->other_site);
    json_string(json, "message", trace_text(chrome->trace, finding->message));
    json_string(json, "fix", trace_text(chrome->trace, finding->fix));
}

static void write_instance(Chrome *chrome, Id id, Span span)
{
    enum { MOST_DESCRIBED = 1000 }; /* the text is several times as long as the rest */
    const Results *results = &chrome->trace->results;
    Id finding = results->instances.rows[id].finding;
    const Finding *row = &results->findings.rows[finding];
    begin_slice(chrome, TRACK_FINDING, finding, "finding", rule_labels[row->rule], span);
    if (row->count <= MOST_DESCRIBED || row->worst == id)
        write_finding_members(chrome, finding);
    else
        write_finding_link(chrome, finding);
    end_slice(chrome);
}

static void write_table(Chrome *chrome, const AnyTable *table, size_t row_bytes,
                        void (*write)(Chrome *chrome, Id id, Span span))
{
    SortItem *order = spans_in_order(table, row_bytes, NULL, NULL);
    for (Id i = 0; i < table->count && !ferror_unlocked(chrome->json.out); i++) {
        write(chrome, order[i].id, *spans_at(table, row_bytes, order[i].id));
        if ((i + 1) % PROGRESS_ROWS == 0)
            progress_advance(chrome->progress, PROGRESS_ROWS);
    }
    free(order);
}

static void write_summary(Chrome *chrome)
{
    const Trace *trace = chrome->trace;
    Json *json = &chrome->json;
    json_begin_object(json, "streamscope");
    json_string(json, "version", STREAMSCOPE_VERSION);
    json_string(json, "program", trace_text(trace, trace_info(trace)->program));
    json_integer(json, "origin_ns", trace_info(trace)->origin_ns);
    json_begin_array(json, "notes");
    TABLE_EACH (note, trace->notes)
        json_string(json, NULL, trace_text(trace, trace->notes.rows[note].text));
    json_end_array(json);
    json_begin_array(json, "findings");
    TABLE_EACH (finding, trace->results.findings) {
        json_begin_object(json, NULL);
        write_finding_members(chrome, finding);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void link_findings(Chrome *chrome)
{
    const Results *results = &chrome->trace->results;
    TABLE_EACH (id, results->instances) {
        const Instance *row = &results->instances.rows[id];
        Id *links[] = {&chrome->op_findings[row->op], &chrome->op_findings[row->other_op],
                       &chrome->call_findings[row->call], &chrome->call_findings[row->other_call]};
        for (size_t i = 0; i < COUNT_OF(links); i++)
            *links[i] = *links[i] ? MIN(*links[i], row->finding) : row->finding;
    }
}

void chrome_write(FILE *out, const Trace *trace, Progress *progress)
{
    const Results *results = &trace->results;
    size_t calls = (size_t)trace->calls.count + 1, ops = (size_t)trace->ops.count + 1;
    Chrome chrome = {trace,
                     {.out = out, .indented_depth = 2},
                     {.trace = trace},
                     progress,
                     .call_tids = memory_zeroed(calls, sizeof(Id)),
                     .op_tids = memory_zeroed(ops, sizeof(Id)),
                     .call_findings = memory_zeroed(calls, sizeof(Id)),
                     .op_findings = memory_zeroed(ops, sizeof(Id)),
                     .sites = memory_zeroed((size_t)trace->sites.count + 1, sizeof(Text))};
    progress_begin(progress, "Writing",
                   calls + ops + trace->ranges.count + trace->faults.count + results->waits.count +
                       results->instances.count);
    link_findings(&chrome);
    json_begin_object(&chrome.json, NULL);
    json_string(&chrome.json, "displayTimeUnit", "ns");
    json_begin_array(&chrome.json, "traceEvents");
    write_table(&chrome, &results->instances.any, sizeof(Instance), write_instance);
    write_table(&chrome, &trace->ranges.any, sizeof(Range), write_range);
    write_table(&chrome, &trace->calls.any, sizeof(Call), write_call);
    write_table(&chrome, &trace->ops.any, sizeof(Op), write_op);
    write_table(&chrome, &results->waits.any, sizeof(Wait), write_wait);
    write_table(&chrome, &trace->faults.any, sizeof(Fault), write_fault);
    tracks_write_names(&chrome.tracks, &chrome.json);
    json_end_array(&chrome.json);
    write_summary(&chrome);
    json_end_object(&chrome.json);
    tracks_free(&chrome.tracks);
    text_free(&chrome.cut);
    TABLE_EACH (site, trace->sites)
        text_free(&chrome.sites[site]);
    free(chrome.sites);
    free(chrome.call_tids);
    free(chrome.op_tids);
    free(chrome.call_findings);
    free(chrome.op_findings);
}
