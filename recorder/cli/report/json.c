/* The report, and the comparison of two runs, as JSON. */
#include "base/json.h"
#include "cli/report/comparison.h"
#include "trace/labels.h"

/* The longest totals; the `ops` view has the rest. */
enum { TOTALS_SHOWN = 100 };

static void write_text(Json *json, const char *key, const Trace *trace, TextId text)
{
    json_string(json, key, text ? trace_text(trace, text) : NULL);
}

static void write_site(Json *json, const Trace *trace, Id id, TextId api)
{
    const Site *site = &trace->sites.rows[id];
    json_begin_object(json, NULL);
    write_text(json, "api", trace, api);
    write_text(json, "file", trace, site->file);
    if (site->line)
        json_integer(json, "line", site->line);
    else
        json_null(json, "line");
    write_text(json, "function", trace, site->function);
    write_text(json, "library", trace, site->library);
    json_end_object(json);
}

static void write_findings(Json *json, const char *key, const Report *report, const FindingIds *ids)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < ids->count; i++) {
        const Finding *finding = report_finding(report, ids->items[i]);
        json_begin_object(json, NULL);
        json_integer(json, "id", ids->items[i]);
        json_string(json, "rule", rule_labels[finding->rule]);
        json_string(json, "class", rule_is_hazard(finding->rule) ? "hazard" : "slowdown");
        json_string(json, "confidence", confidence_labels[finding->confidence]);
        json_integer(json, "count", finding->count);
        json_integer(json, "saving_ns", finding->saving_ns);
        json_integer(json, "contribution_ns", finding->contribution_ns);
        json_string(json, "message", trace_text(report->trace, finding->message));
        json_string(json, "fix", trace_text(report->trace, finding->fix));
        json_begin_array(json, "sites");
        write_site(json, report->trace, finding->site, finding->api);
        if (finding->other_site || finding->other_api)
            write_site(json, report->trace, finding->other_site, finding->other_api);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_times(Json *json, const Report *report)
{
    json_integer(json, "span_ns", report->span_ns);
    json_integer(json, "saving_ns", report->outlook->saving_ns);
    json_integer(json, "possible_saving_ns", report->outlook->possible_saving_ns);
    json_integer(json, "replayed_span_ns", report->outlook->replayed_span_ns);
    json_integer(json, "start_ns", report->overview->start_ns);
    json_integer(json, "busy_ns", report->overview->busy_ns);
    json_integer(json, "overlap_ns", report->overview->overlap_ns);
    json_integer(json, "op_count", report->overview->op_count);
    json_integer(json, "stream_count", report->overview->stream_count);
}

static void write_shares(Json *json, const Report *report, ShareView view)
{
    const Summary *summary = &report->trace->summary;
    json_begin_array(json, view_labels[view]);
    TABLE_EACH (id, summary->shares) {
        const Share *share = &summary->shares.rows[id];
        if (share->view != view)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "cause",
                    share->finding ? rule_labels[report_finding(report, share->finding)->rule]
                                   : use_labels[share->use]);
        json_integer(json, "time_ns", share->time_ns);
        if (share->finding)
            json_integer(json, "finding_id", share->finding);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_sums(Json *json, const Total *total)
{
    json_integer(json, "count", total->count);
    json_integer(json, "time_ns", total->time_ns);
    json_unsigned(json, "bytes", total->bytes);
}

static void write_totals(Json *json, const Report *report)
{
    const Trace *trace = report->trace;
    json_begin_array(json, "operations");
    TABLE_EACH (id, trace->summary.totals) {
        if (id > TOTALS_SHOWN && !report->options->all)
            break;
        const Total *total = &trace->summary.totals.rows[id];
        json_begin_object(json, NULL);
        json_string(json, "kind", op_kind_labels[total->kind]);
        write_text(json, "name", trace, total->name);
        write_sums(json, total);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_steps(Json *json, const Report *report)
{
    static const char *const keys[USE_WORK_COUNT] = {"kernel_ns", "communication_ns", "copy_ns",
                                                     "callback_ns"};
    const Trace *trace = report->trace;
    json_integer(json, "step_count", report->overview->step_count);
    write_text(json, "step_name", trace, report->overview->step_name);
    json_begin_array(json, "steps");
    TABLE_EACH (id, trace->summary.steps) {
        const Step *step = &trace->summary.steps.rows[id];
        json_begin_object(json, NULL);
        json_integer(json, "number", step->number);
        json_integer(json, "start_ns", step->start_ns);
        json_integer(json, "end_ns", step->end_ns);
        json_integer(json, "busy_ns", step->busy_ns);
        for (size_t use = 0; use < USE_WORK_COUNT; use++)
            json_integer(json, keys[use], step->work_ns[use]);
        json_string(json, "idle_cause", use_labels[step->idle_use]);
        write_text(json, "top_kernel", trace, step->top_kernel);
        json_end_object(json);
    }
    json_end_array(json);
}

void report_write_json(const Report *report, FILE *out)
{
    const Trace *trace = report->trace;
    Json json = {.out = out, .indented_depth = 2};
    json_begin_object(&json, NULL);
    write_times(&json, report);
    write_findings(&json, "findings", report, &report->listed);
    write_findings(&json, "accepted", report, &report->accepted);
    json_unsigned(&json, "minor_count", report->minor.count);
    json_string(&json, "limit", limit_labels[report->overview->limit]);
    write_text(&json, "verdict", trace, report->overview->verdict);
    write_text(&json, "advice", trace, report->overview->advice);
    json_bool(&json, "cut_short", trace_info(trace)->cut_short);
    json_unsigned(&json, "lost_records", trace_info(trace)->lost_records);
    json_begin_array(&json, "notes");
    for (size_t i = 0; i < report->notes.count; i++)
        json_string(&json, NULL, report->notes.items[i]);
    json_end_array(&json);
    if (!report->options->brief) {
        for (ShareView view = 0; view_labels[view]; view++)
            write_shares(&json, report, view);
        write_totals(&json, report);
        write_steps(&json, report);
    }
    json_end_object(&json);
}

static void write_change(Json *json, const Comparison *comparison, const TotalChange *change)
{
    bool is_old = change->before->count > 0;
    const Total *total = is_old ? change->before : change->after;
    json_begin_object(json, NULL);
    json_string(json, "kind", op_kind_labels[total->kind]);
    write_text(json, "name", (is_old ? comparison->before : comparison->after)->trace, total->name);
    json_begin_object(json, "before");
    write_sums(json, change->before);
    json_end_object(json);
    json_begin_object(json, "after");
    write_sums(json, change->after);
    json_end_object(json);
    json_end_object(json);
}

void comparison_write_json(const Comparison *comparison, FILE *out)
{
    const Report *before = comparison->before, *after = comparison->after;
    Json json = {.out = out, .indented_depth = 2};
    json_begin_object(&json, NULL);
    json_begin_object(&json, "before");
    write_times(&json, before);
    json_end_object(&json);
    json_begin_object(&json, "after");
    write_times(&json, after);
    json_end_object(&json);
    json_integer(&json, "obtained_saving_ns", before->span_ns - after->span_ns);
    json_integer(&json, "predicted_saving_ns", comparison->predicted_ns);
    json_integer(&json, "possible_saving_ns", comparison->possible_ns);
    write_findings(&json, "gone", before, &comparison->went);
    write_findings(&json, "new", after, &comparison->came);
    write_findings(&json, "still", after, &comparison->stayed);
    json_begin_array(&json, "operations");
    for (size_t i = 0; i < comparison->totals.count && (i < TOTALS_SHOWN || after->options->all);
         i++)
        write_change(&json, comparison, &comparison->totals.items[i]);
    json_end_array(&json);
    json_end_object(&json);
}
