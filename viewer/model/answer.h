/* The rows of an SQL query, as text, and where on the timeline each one leads. */
#ifndef MODEL_ANSWER_H
#define MODEL_ANSWER_H

#include "model/timeline.h"
#include "store/query.h"

enum { ANSWER_ROW_LIMIT = 10000, ANSWER_CELL_LIMIT_BYTES = 1000 };

typedef struct {
    const char *name;
    size_t width; /* of its longest cell, in bytes */
    bool numeric;
} AnswerColumn;

/* Zero is no answer. */
typedef struct {
    ARRAY(AnswerColumn) columns;
    ARRAY(const char *) cells; /* row after row; "" for NULL */
    size_t row_count;
    bool cut_short; /* there were more rows than the limit */
    int64_t took_ns;
    const char *subject; /* the view that it reads */
    Error failure;       /* empty if it succeeded */
    Arena arena;
} Answer;

/* The first of these that is set. */
typedef struct {
    Item item;
    Id finding;
    bool has_span;
    Span span;
    const char *name; /* to search for */
} Target;

void answer_run(Answer *answer, Query *query, const char *sql, Progress *progress);
void answer_free(Answer *answer);

/* Goes by the columns id, op_id, call_id, start_ns, end_ns, rule and name. */
Target answer_target(const Answer *answer, size_t row, const Timeline *timeline);

static inline const char *answer_cell(const Answer *answer, size_t row, size_t column)
{
    return answer->cells.items[row * answer->columns.count + column];
}

#endif
