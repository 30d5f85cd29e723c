#include "cli/report/suppressions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/decoder.h"
#include "trace/names.h"

enum { FILE_LIMIT_BYTES = 1 << 20 };

static const char *const scope_labels[] = {"", "function", "file", "library", NULL};
static const char blanks[] = " \t";

static RuleSet rules_named(const char *name)
{
    bool any = strcasecmp(name, "any") == 0 || strcmp(name, "*") == 0;
    RuleSet rules = 0;
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (any || strcasecmp(name, rule_labels[rule]) == 0 ||
            strcasecmp(name, rule_is_hazard(rule) ? "hazard" : "slowdown") == 0)
            rules |= 1U << rule;
    return rules;
}

bool rule_set_parse(RuleSet *rules, const char *list, Error *err)
{
    char *copy = memory_copy_text(list), *rest;
    char *name = strtok_r(copy, ", ", &rest);
    bool ok = name != NULL;
    while (ok && name) {
        *rules |= rules_named(name);
        ok = rules_named(name) != 0;
        name = ok ? strtok_r(NULL, ", ", &rest) : name;
    }
    if (!ok) {
        error_set(err, "'%.60s' is not a rule; choose from any, hazard, slowdown",
                  name ? name : "");
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            error_set(err, "%s, %s", err->message, rule_labels[rule]);
    }
    free(copy);
    return ok;
}

/* Without the blanks around it, and then without quotes. */
static char *trim(char *text)
{
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text[length - 1] = '\0';
        text++;
    }
    return text;
}

/* A # inside a word, as in ProfilerStep#3, starts no comment. */
static void drop_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')) != NULL; at++)
        if (at == line || strchr(blanks, at[-1]))
            *at-- = '\0';
}

static bool parse_place(Suppression *entry, char *place, Error *err)
{
    size_t length = strcspn(place, " \t:=");
    for (Scope scope = SCOPE_FUNCTION; scope_labels[scope]; scope++)
        if (strlen(scope_labels[scope]) == length &&
            strncasecmp(place, scope_labels[scope], length) == 0)
            entry->scope = scope;
    if (entry->scope == SCOPE_EVERYWHERE)
        return error_set(err, "expected function:, file: or library: before '%.60s'", place);
    char *pattern = place + length + strspn(place + length, blanks);
    pattern = trim(pattern + (*pattern == ':' || *pattern == '='));
    if (!*pattern)
        return error_set(err, "a name must follow '%s:'", scope_labels[entry->scope]);
    if (entry->scope == SCOPE_FUNCTION && text_ends_with(pattern, "()"))
        pattern[strlen(pattern) - 2] = '\0';
    if (entry->scope == SCOPE_FILE && text_starts_with(pattern, "./"))
        pattern += 2;
    entry->pattern = memory_copy_text(pattern);
    return true;
}

static bool parse_entry(Suppression *entry, char *line, Error *err)
{
    char *place = line + strcspn(line, " \t");
    while (*place && place[-1] == ',') {
        place += strspn(place, blanks);
        place += strcspn(place, blanks);
    }
    if (*place)
        *place++ = '\0';
    place = trim(place);
    return rule_set_parse(&entry->rules, line, err) && (!*place || parse_place(entry, place, err));
}

static bool parse_file(Suppressions *suppressions, const char *path, char *rest, Error *err)
{
    for (unsigned number = 1; *rest; number++) {
        char *line = rest, *end = rest + strcspn(rest, "\n");
        rest = end + (*end != '\0');
        *end = '\0';
        drop_comment(line);
        line = trim(line);
        if (!*line)
            continue;
        Suppression entry = {.path = path, .line = number};
        if (!parse_entry(&entry, line, err))
            return error_set(err, "%s:%u: %s", path, number, err->message);
        ARRAY_PUSH(*suppressions, entry);
    }
    return true;
}

bool suppressions_read(Suppressions *suppressions, const char *path, Error *err)
{
    Text text = {0};
    bool ok = decoder_read_file(&text, path, FILE_LIMIT_BYTES, err) &&
              parse_file(suppressions, path, text.bytes, err);
    text_free(&text);
    return ok;
}

/* Names such as operator[] match themselves, although they look like patterns. */
static bool name_matches(const char *pattern, const char *name)
{
    return *name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0);
}

/* The pattern may leave out leading folders, and may name a folder or add a line number. */
static bool file_matches(const char *pattern, const char *path, uint32_t line)
{
    Text numbered = {0};
    text_printf(&numbered, "%s:%u", path, line);
    bool found = false;
    for (const char *tail = path; *tail && !found;) {
        found = fnmatch(pattern, tail, FNM_LEADING_DIR) == 0 ||
                name_matches(pattern, numbered.bytes + (tail - path)) ||
                (text_ends_with(pattern, "/") && text_starts_with(tail, pattern));
        tail += strcspn(tail, "/");
        tail += *tail == '/';
    }
    text_free(&numbered);
    return found;
}

/* As the trace has it, or without its parameters, or as the report shows it. */
static bool function_matches(const char *pattern, const char *function)
{
    Text bare = {0}, brief = {0};
    text_add_bytes(&bare, function, strcspn(function, "("));
    names_add_short(&brief, function);
    bool found = name_matches(pattern, function) || name_matches(pattern, text_string(&bare)) ||
                 name_matches(pattern, text_string(&brief));
    text_free(&bare);
    text_free(&brief);
    return found;
}

static bool site_matches(const Suppression *entry, const Trace *trace, Id id)
{
    const Site *site = &trace->sites.rows[id];
    switch (entry->scope) {
    case SCOPE_FUNCTION:
        return function_matches(entry->pattern, trace_text(trace, site->function));
    case SCOPE_FILE:
        return file_matches(entry->pattern, trace_text(trace, site->file), site->line);
    case SCOPE_LIBRARY:
        return site->library &&
               fnmatch(entry->pattern, trace_text(trace, site->library), FNM_CASEFOLD) == 0;
    default:
        return true;
    }
}

bool suppressions_accept(Suppressions *suppressions, const Trace *trace, const Finding *finding)
{
    bool accepted = false;
    for (size_t i = 0; i < suppressions->count; i++) {
        Suppression *entry = &suppressions->items[i];
        if ((entry->rules >> finding->rule & 1) &&
            (site_matches(entry, trace, finding->site) ||
             site_matches(entry, trace, finding->other_site)))
            accepted = entry->used = true;
    }
    return accepted;
}

void suppressions_free(Suppressions *suppressions)
{
    for (size_t i = 0; i < suppressions->count; i++)
        free(suppressions->items[i].pattern);
    free(suppressions->items);
    *suppressions = (Suppressions){0};
}
