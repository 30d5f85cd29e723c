#include "cli/report/comparison.h"

#include <string.h>

#include "base/hash.h"
#include "base/sort.h"
#include "trace/names.h"

/* What two sites must have in common, besides the rule and the API, to be the same finding. */
enum { SAME_FUNCTION = 1, SAME_TEXT = 2, SAME_LINE = 4 };

/* Strictest first: untouched; moved within its function; moved elsewhere; edited. */
static const unsigned match_rounds[] = {SAME_FUNCTION | SAME_TEXT | SAME_LINE,
                                        SAME_FUNCTION | SAME_TEXT, SAME_TEXT, SAME_FUNCTION};

static uint64_t mix_number(uint64_t key, uint64_t number)
{
    return hash_bytes((uint64_t[]){key, number}, 2 * sizeof key);
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    return mix_number(key, hash_bytes(text, strlen(text)));
}

static uint64_t mix_site(uint64_t key, const Trace *trace, Id id, TextId api, unsigned same)
{
    const Site *site = &trace->sites.rows[id];
    key = mix_text(key, trace_text(trace, api));
    if (same & SAME_TEXT)
        key = mix_number(key, site->line_hash);
    if (same & SAME_LINE)
        key = mix_number(key, site->line);
    if ((same & SAME_FUNCTION) || !site->line_hash) {
        /* Neither the checkout's folder nor the function's parameters matter. */
        Text function = {0};
        names_add_short(&function, trace_text(trace, site->function));
        key = mix_text(mix_text(key, text_base_name(trace_text(trace, site->file))),
                       text_string(&function));
        text_free(&function);
    }
    return key;
}

static uint64_t finding_key(const Trace *trace, Id id, unsigned same)
{
    const Finding *finding = &trace->results.findings.rows[id];
    uint64_t key = mix_site(finding->rule, trace, finding->site, finding->api, same);
    return finding->other_site ? mix_site(key, trace, finding->other_site, finding->other_api, same)
                               : key;
}

static SortItem *findings_by_line(const Trace *trace)
{
    SortItem *order = memory_resize(NULL, trace->results.findings.count, sizeof *order);
    TABLE_EACH (id, trace->results.findings)
        order[id - 1] =
            (SortItem){trace->sites.rows[trace->results.findings.rows[id].site].line, id};
    sort_items(order, trace->results.findings.count);
    return order;
}

/* Findings that are alike pair off in the order of their lines. */
static void match_findings(Comparison *comparison)
{
    const Trace *before = comparison->before->trace, *after = comparison->after->trace;
    SortItem *firsts = findings_by_line(before), *seconds = findings_by_line(after);
    Id *next_alike = memory_zeroed((size_t)before->results.findings.count + 1, sizeof(Id));
    for (size_t round = 0; round < COUNT_OF(match_rounds); round++) {
        Map waiting = {0};
        for (Id i = before->results.findings.count; i-- > 0;) {
            Id id = firsts[i].id;
            if (comparison->successors[id])
                continue;
            uint64_t key = finding_key(before, id, match_rounds[round]);
            next_alike[id] = (Id)map_get(&waiting, key);
            map_put(&waiting, key, id);
        }
        for (Id i = 0; waiting.count && i < after->results.findings.count; i++) {
            Id id = seconds[i].id;
            if (comparison->predecessors[id])
                continue;
            uint64_t key = finding_key(after, id, match_rounds[round]);
            Id partner = (Id)map_get(&waiting, key);
            if (partner) {
                comparison->predecessors[id] = partner;
                comparison->successors[partner] = id;
                map_put(&waiting, key, next_alike[partner]);
            }
        }
        map_free(&waiting);
    }
    free(next_alike);
    free(firsts);
    free(seconds);
}

/* Splits the findings that `report` lists by whether `other` lists their partners. */
static void split(const Report *report, const Id *partners, const Report *other, FindingIds *alone,
                  FindingIds *shared)
{
    bool *listed = memory_zeroed((size_t)other->trace->results.findings.count + 1, sizeof *listed);
    for (size_t i = 0; i < other->listed.count; i++)
        listed[other->listed.items[i]] = true;
    for (size_t i = 0; i < report->listed.count; i++) {
        Id id = report->listed.items[i];
        FindingIds *ids = listed[partners[id]] ? shared : alone;
        if (ids)
            ARRAY_PUSH(*ids, id);
    }
    free(listed);
}

static bool is_counted(const Finding *finding, Confidence least)
{
    return !rule_is_hazard(finding->rule) && finding->confidence <= least;
}

/* A trace holds the replays of each fix alone and of all together. Between those, the shares of
 * the whole are the best estimate. */
static int64_t predict(const Comparison *comparison, Confidence least, int64_t all_fixed_ns)
{
    const Report *before = comparison->before;
    size_t listed = 0, went = 0;
    int64_t alone_ns = 0, shares_ns = 0;
    for (size_t i = 0; i < before->listed.count; i++)
        listed += is_counted(report_finding(before, before->listed.items[i]), least);
    for (size_t i = 0; i < comparison->went.count; i++) {
        const Finding *finding = report_finding(before, comparison->went.items[i]);
        if (is_counted(finding, least)) {
            went++;
            alone_ns = finding->saving_ns;
            shares_ns = MIN(shares_ns + MAX(finding->contribution_ns, 0), all_fixed_ns);
        }
    }
    return went <= 1                                   ? alone_ns
           : went == listed && !before->accepted.count ? all_fixed_ns
                                                       : shares_ns;
}

static uint64_t total_key(const Trace *trace, const Total *total)
{
    return mix_text(total->kind, trace_text(trace, total->name));
}

static void match_totals(Comparison *comparison)
{
    const Trace *before = comparison->before->trace, *after = comparison->after->trace;
    ARRAY(TotalChange) changes = {0};
    ARRAY_RESERVE(changes, (size_t)before->summary.totals.count + 1);
    Map positions = {0};
    TABLE_EACH (id, before->summary.totals) {
        const Total *total = &before->summary.totals.rows[id];
        ARRAY_PUSH(changes, (TotalChange){total, after->summary.totals.rows});
        map_put(&positions, total_key(before, total), id);
    }
    TABLE_EACH (id, after->summary.totals) {
        const Total *total = &after->summary.totals.rows[id];
        size_t position = map_get(&positions, total_key(after, total));
        if (position)
            changes.items[position - 1].after = total;
        else
            ARRAY_PUSH(changes, (TotalChange){before->summary.totals.rows, total});
    }
    SortItem *order = memory_resize(NULL, changes.count, sizeof *order);
    for (uint32_t i = 0; i < changes.count; i++) {
        int64_t change_ns = changes.items[i].after->time_ns - changes.items[i].before->time_ns;
        order[i] = (SortItem){INT64_MAX - llabs(change_ns), i};
    }
    sort_items(order, changes.count);
    for (size_t i = 0; i < changes.count; i++)
        ARRAY_PUSH(comparison->totals, changes.items[order[i].id]);
    free(order);
    map_free(&positions);
    free(changes.items);
}

void comparison_init(Comparison *comparison, const Report *before, const Report *after)
{
    *comparison = (Comparison){
        .before = before,
        .after = after,
        .successors = memory_zeroed((size_t)before->trace->results.findings.count + 1, sizeof(Id)),
        .predecessors = memory_zeroed((size_t)after->trace->results.findings.count + 1, sizeof(Id)),
    };
    match_findings(comparison);
    split(before, comparison->successors, after, &comparison->went, NULL);
    split(after, comparison->predecessors, before, &comparison->came, &comparison->stayed);
    comparison->predicted_ns = predict(comparison, CONFIDENCE_CERTAIN, before->outlook->saving_ns);
    comparison->possible_ns =
        predict(comparison, CONFIDENCE_POSSIBLE, before->outlook->possible_saving_ns);
    match_totals(comparison);
}

void comparison_free(Comparison *comparison)
{
    free(comparison->went.items);
    free(comparison->came.items);
    free(comparison->stayed.items);
    free(comparison->successors);
    free(comparison->predecessors);
    free(comparison->totals.items);
}
