#include "model/answer.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/keep.h"

enum { CELL_COUNT_LIMIT = ANSWER_ROW_LIMIT * 40 };

static const char *keep_value(Arena *arena, QueryValue value)
{
    switch (value.type) {
    case QUERY_INTEGER:
        return keep_printf(arena, "%" PRId64, value.integer);
    case QUERY_REAL:
        return keep_printf(arena, "%.15g", value.real);
    case QUERY_TEXT:
        return keep_printf(arena, "%.*s", ANSWER_CELL_LIMIT_BYTES, value.text);
    default:
        return "";
    }
}

static void take_row(Answer *answer, Query *query)
{
    for (size_t i = 0; i < answer->columns.count; i++) {
        AnswerColumn *column = &answer->columns.items[i];
        QueryValue value = query_value(query, (int)i);
        const char *cell = keep_value(&answer->arena, value);
        column->width = MAX(column->width, strlen(cell));
        column->numeric &= value.type != QUERY_TEXT;
        ARRAY_PUSH(answer->cells, cell);
    }
    answer->row_count++;
}

/* The word after the first FROM outside parentheses. */
static const char *find_subject(Arena *arena, const char *sql)
{
    static const char spaces[] = " \t\r\n";
    for (int depth = 0; *sql; sql++) {
        depth += (*sql == '(') - (*sql == ')');
        if (depth == 0 && strncasecmp(sql, "from", 4) == 0 && strspn(sql + 4, spaces)) {
            sql += 4 + strspn(sql + 4, spaces);
            break;
        }
    }
    return keep_printf(arena, "%.*s", (int)strcspn(sql, " \t\r\n;"), sql);
}

void answer_run(Answer *answer, Query *query, const char *sql, Progress *progress)
{
    int64_t start_ns = units_now_ns();
    if (!query_start(query, sql, NULL, progress, &answer->failure))
        return;
    answer->subject = find_subject(&answer->arena, sql);
    for (int i = 0; i < query_column_count(query); i++) {
        const char *name = keep_text(&answer->arena, query_column_name(query, i));
        ARRAY_PUSH(answer->columns, (AnswerColumn){name, strlen(name), true});
    }
    while (!answer->cut_short && query_next(query, &answer->failure) == QUERY_ROW) {
        answer->cut_short =
            answer->row_count == ANSWER_ROW_LIMIT || answer->cells.count >= CELL_COUNT_LIMIT;
        if (!answer->cut_short)
            take_row(answer, query);
    }
    answer->took_ns = units_now_ns() - start_ns;
}

void answer_free(Answer *answer)
{
    free(answer->columns.items);
    free(answer->cells.items);
    arena_free(&answer->arena);
    *answer = (Answer){0};
}

/* NULL if there is no such column, or the cell is empty. */
static const char *text_in(const Answer *answer, size_t row, const char *name)
{
    for (size_t column = 0; column < answer->columns.count; column++)
        if (strcasecmp(answer->columns.items[column].name, name) == 0)
            return *answer_cell(answer, row, column) ? answer_cell(answer, row, column) : NULL;
    return NULL;
}

/* -1 unless the cell is a number from 0 to `limit`. */
static int64_t number_in(const Answer *answer, size_t row, const char *name, int64_t limit)
{
    const char *text = text_in(answer, row, name);
    char *rest = NULL;
    int64_t number = text ? strtoll(text, &rest, 10) : -1;
    return rest != text && number >= 0 && number <= limit ? number : -1;
}

static Item item_in(const Answer *answer, size_t row, const char *name, ItemKind kind, Id count)
{
    int64_t id = number_in(answer, row, name, count);
    return id > 0 ? (Item){kind, (Id)id} : (Item){0};
}

/* Many views have an `id`. Believe it of a row that has the same start and name or, if the answer
 * has neither, of the view that the query reads. */
static Item find_owner(const Answer *answer, size_t row, const Timeline *timeline, int64_t start_ns)
{
    const Trace *trace = &timeline->trace;
    const struct {
        const char *view;
        ItemKind kind;
        Id count;
    } views[] = {{"ops", ITEM_OP, trace->ops.count},
                 {"kernels", ITEM_OP, trace->ops.count},
                 {"copies", ITEM_OP, trace->ops.count},
                 {"calls", ITEM_CALL, trace->calls.count},
                 {"ranges", ITEM_RANGE, trace->ranges.count}};
    const char *name = text_in(answer, row, "name");
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        Item item = item_in(answer, row, "id", views[i].kind, views[i].count);
        if (item.kind &&
            (start_ns >= 0 || name || strcasecmp(answer->subject, views[i].view) == 0) &&
            (start_ns < 0 || start_ns == timeline_span(timeline, item).start_ns) &&
            (!name || strncmp(name, timeline_name(timeline, item), ANSWER_CELL_LIMIT_BYTES) == 0))
            return item;
    }
    return (Item){0};
}

Target answer_target(const Answer *answer, size_t row, const Timeline *timeline)
{
    const Trace *trace = &timeline->trace;
    int64_t start_ns = number_in(answer, row, "start_ns", TRACE_TIME_LIMIT_NS);
    int64_t end_ns = number_in(answer, row, "end_ns", TRACE_TIME_LIMIT_NS);
    const char *name = text_in(answer, row, "name");

    Item owner = find_owner(answer, row, timeline, start_ns);
    if (owner.kind)
        return (Target){.item = owner};

    Target target = {.item = item_in(answer, row, "op_id", ITEM_OP, trace->ops.count),
                     .has_span = start_ns >= 0,
                     .span = {start_ns, MAX(end_ns, start_ns)},
                     .name = name};
    Item starter = start_ns >= 0 ? timeline_op_at(timeline, start_ns) : (Item){0};
    if (!target.item.kind && starter.kind &&
        (end_ns < 0 || end_ns == timeline_span(timeline, starter).end_ns))
        target.item = starter;
    if (!target.item.kind)
        target.item = item_in(answer, row, "call_id", ITEM_CALL, trace->calls.count);
    if (text_in(answer, row, "rule") || strcasecmp(answer->subject, "findings") == 0)
        target.finding = (Id)MAX(number_in(answer, row, "id", trace->results.findings.count), 0);
    return target;
}
