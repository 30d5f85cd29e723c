#include "trace/names.h"

#include <string.h>

void names_add_short(Text *text, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = name, *end = NULL, *at = name;
    int depth = 0;
    for (; *at; at++) {
        if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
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
