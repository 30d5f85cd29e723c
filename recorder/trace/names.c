#include "trace/names.h"

#include <stdio.h>
#include <string.h>

void names_add_short(Text *text, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = name, *end = NULL, *at = name;
    int depth = 0, brackets = 0;
    for (; *at; at++) {
        if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (text_starts_with(at, "operator()")) {
            at += strlen("operator()") - 1;
        } else if (brackets || (depth > 0 && *at == '(')) { /* a > in here may be a comparison */
            brackets += (*at == '(') - (*at == ')');
        } else if (*at == '<' || *at == '(') {
            if (depth++ == 0 && !end)
                end = at;
            if (depth == 1 && *at == '(')
                break;
        } else if (*at == '>' || *at == ')') {
            depth--;
        } else if (depth == 0 && (*at == ' ' || *at == ':')) {
            start = at + 1;
            end = NULL;
        }
    }
    if (!end && strstr(name, "::") && !strchr(name, ' '))
        end = at;
    bool is_function = end && end > start && (end == at || *end == '<');
    if (is_function)
        text_add_bytes(text, start, (size_t)(end - start));
    else
        text_add(text, name);
}

void names_add_site(Text *text, const Trace *trace, Id site)
{
    const Site *row = &trace->sites.rows[site];
    const char *function = trace_text(trace, row->function);
    if (row->file) {
        text_printf(text, "%s:%u", text_base_name(trace_text(trace, row->file)), row->line);
    } else if (!row->function) {
        text_add(text, "an unknown place");
    } else if (row->kind == SITE_LABEL) {
        text_add(text, function);
    } else {
        names_add_short(text, function);
        text_add(text, "()");
    }
}

void names_add_stream(Text *text, const Trace *trace, Id stream)
{
    const Stream *row = &trace->streams.rows[stream];
    if (!stream)
        text_add(text, "an unknown stream");
    else if (row->kind == STREAM_LEGACY)
        text_add(text, "the default stream");
    else
        text_printf(text, "stream %u", row->number);
    if (row->name)
        text_printf(text, " (%s)", trace_text(trace, row->name));
}

Quantity names_share(int64_t part, int64_t whole)
{
    double percent = whole > 0 ? 100 * (double)part / (double)whole : 0;
    if (percent > 0 && percent < 0.05)
        return (Quantity){"<0.1%"};
    if (part < whole)
        percent = MIN(percent, 99);
    Quantity share;
    snprintf(share.text, sizeof share.text, "%.*f%%", percent > 0 && percent < 9.95, percent);
    return share;
}

bool names_is_collective(const char *kernel)
{
    /* "all_reduce" alone would also catch reductions within one GPU. */
    static const char *const marks[] = {" nccl", "nvshmem", "multimem_all_", "shot_all_reduce",
                                        "cross_device_reduce"};
    bool found = text_starts_with(kernel, "nccl");
    for (size_t i = 0; i < COUNT_OF(marks) && !found; i++)
        found = strstr(kernel, marks[i]) != NULL;
    return found;
}
