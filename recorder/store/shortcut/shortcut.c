#include "store/shortcut/shortcut.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "store/functions.h"
#include "store/rollup/rollup.h"
#include "store/shortcut/walk.h"

static const struct {
    const char *name;
    size_t table;
    size_t form_offset;
    size_t forms;           /* the table of them; 0 where the form is a cause */
    const char *row_column; /* that depends on more than the form */
    bool is_partial;
} long_views[] = {
#define OF_OPS offsetof(Trace, ops), offsetof(Op, form), offsetof(Trace, op_forms)
    {"ops", OF_OPS, "", false},
    {"kernels", OF_OPS, "", true},
    {"copies", OF_OPS, "gb_per_s", true},
    {"calls", offsetof(Trace, calls), offsetof(Call, form), offsetof(Trace, call_forms), "", false},
    {"waits", offsetof(Trace, results.waits), offsetof(Wait, cause), 0, "blocker", false},
};

/* A plan, and the comparisons that give its bounds their values. */
typedef struct {
    WalkPlan walk;
    unsigned char comparisons[WALK_BOUND_LIMIT];
} Plan;

struct Shortcut {
    sqlite3 *db;
    sqlite3 *own;
    Id *counts;
    Scan *scan;

    /* Of the statement that is being prepared. */
    ARRAY(Plan) plans;
    int selects;
    bool unfit;
};

typedef struct {
    sqlite3_vtab base;
    Shortcut *shortcut;
    LongView view;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    Walk *walk;
    Id id;
} Cursor;

static size_t find_view(const char *name)
{
    size_t i = 0;
    while (i < COUNT_OF(long_views) && sqlite3_stricmp(long_views[i].name, name) != 0)
        i++;
    return i;
}

static ViewColumn describe_column(const Layout *layout, const char *name)
{
    ViewColumn column = {strcmp(name, "id") == 0 ? FROM_ID : FROM_FORM, NULL,
                         memory_copy_text(name)};
    for (const Column *field = layout->columns; field->name; field++) {
        bool is_end = field->type == COLUMN_DURATION && strcmp(name, "end_ns") == 0;
        if (is_end || strcmp(name, field->name) == 0) {
            column.field = field;
            column.from = field->type == COLUMN_ID               ? FROM_LINK
                          : field->type == COLUMN_TIME || is_end ? FROM_TIME
                                                                 : FROM_DURATION;
        }
    }
    return column;
}

static int disconnect_table(sqlite3_vtab *base)
{
    Table *table = (Table *)base;
    for (int i = 0; i < table->view.column_count; i++)
        free(table->view.columns[i].name);
    free(table);
    return SQLITE_OK;
}

/* Takes the columns from the ordinary view. */
static int connect_table(sqlite3 *own, void *argument, int count, const char *const *names,
                         sqlite3_vtab **out, char **message)
{
    (void)count, (void)message;
    Shortcut *shortcut = argument;
    size_t which = find_view(names[0]), index = layout_index(long_views[which].table);
    size_t forms = long_views[which].forms;
    Table *table = memory_zeroed(1, sizeof *table);
    table->shortcut = shortcut;
    LongView *view = &table->view;
    *view = (LongView){long_views[which].name,
                       index,
                       long_views[which].form_offset,
                       shortcut->counts[index],
                       forms ? shortcut->counts[layout_index(forms)] : CAUSE_COUNT,
                       shortcut->db,
                       .scan = shortcut->scan,
                       .is_partial = long_views[which].is_partial};
    Text sql = {0};
    text_printf(&sql, "SELECT * FROM %s", view->name);
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(shortcut->db, sql.bytes, -1, &select, NULL);
    text_clear(&sql);
    view->column_count = MIN(sqlite3_column_count(select), VIEW_COLUMN_LIMIT);
    for (int i = 0; i < view->column_count; i++) {
        const char *type = sqlite3_column_decltype(select, i);
        view->columns[i] = describe_column(layout_at(index), sqlite3_column_name(select, i));
        if (sqlite3_stricmp(view->columns[i].name, long_views[which].row_column) == 0)
            view->columns[i].from = FROM_ROW;
        text_printf(&sql, "%s%s %s", i ? ", " : "CREATE TABLE x (", view->columns[i].name,
                    type ? type : "");
    }
    text_add(&sql, ")");
    int status = sqlite3_declare_vtab(own, sql.bytes);
    sqlite3_finalize(select);
    text_free(&sql);
    if (status == SQLITE_OK)
        *out = &table->base;
    else
        disconnect_table(&table->base);
    return status;
}

enum { LIMITS_BELOW = 1, LIMITS_ABOVE = 2 };

static int sides_limited(int comparison)
{
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return LIMITS_BELOW | LIMITS_ABOVE;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return LIMITS_BELOW;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return LIMITS_ABOVE;
    default:
        return 0;
    }
}

/* Returns the sides from which the bounds close in. */
static int plan_bounds(Table *table, sqlite3_index_info *info, Plan *plan)
{
    int sides = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (!sides_limited(constraint->op))
            continue;
        unsigned from =
            constraint->iColumn < 0 ? FROM_ID : table->view.columns[constraint->iColumn].from;
        /* Joins, and lookups by id, are what SQLite is good at. */
        table->shortcut->unfit |= !constraint->usable || from == FROM_ID;
        if (constraint->usable && (from == FROM_TIME || from == FROM_LINK) &&
            plan->walk.bound_count < WALK_BOUND_LIMIT) {
            plan->comparisons[plan->walk.bound_count] = constraint->op;
            plan->walk.bounds[plan->walk.bound_count].column = constraint->iColumn;
            info->aConstraintUsage[i].argvIndex = ++plan->walk.bound_count;
            sides |= sides_limited(constraint->op);
        }
    }
    return sides;
}

static void plan_order(const LongView *view, sqlite3_index_info *info, WalkPlan *plan)
{
    if (info->nOrderBy > VIEW_COLUMN_LIMIT)
        return;
    for (int i = 0; i < info->nOrderBy; i++) {
        plan->order[i] = (OrderTerm){info->aOrderBy[i].iColumn, info->aOrderBy[i].desc};
        if (plan->order[i].column < 0 || view->columns[plan->order[i].column].from != FROM_FORM)
            return;
    }
    plan->order_count = info->nOrderBy;
    info->orderByConsumed = info->nOrderBy > 0;
}

/* Whether the ordinary view gives the rows in the wanted order by itself. */
static bool has_index_for_order(const LongView *view, const sqlite3_index_info *info)
{
    int column = info->nOrderBy ? info->aOrderBy[0].iColumn : -1;
    return column >= 0 && (view->columns[column].from == FROM_ID ||
                           (view->table == layout_index(offsetof(Trace, ops)) &&
                            strcmp(view->columns[column].name, "start_ns") == 0));
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    Table *table = (Table *)base;
    const LongView *view = &table->view;
    Plan plan = {.walk.used_columns = info->colUsed};
    int sides = plan_bounds(table, info, &plan);
    plan_order(view, info, &plan.walk);
    bool uses_form = view->is_partial, uses_row = false;
    for (int i = 0; i < view->column_count; i++) {
        uses_form |= view->columns[i].from == FROM_FORM && info->colUsed >> i & 1;
        uses_row |= view->columns[i].from == FROM_ROW && info->colUsed >> i & 1;
    }
    bool gains = sides == (LIMITS_BELOW | LIMITS_ABOVE) ||
                 (!uses_row && !has_index_for_order(view, info) &&
                  (uses_form ? view->form_count < view->row_count / 4 : sides != 0));
    table->shortcut->unfit |= !gains || view->row_count < ROLLUP_ZONED_ROWS;
    info->idxNum = (int)table->shortcut->plans.count;
    info->estimatedCost = 1;
    ARRAY_PUSH(table->shortcut->plans, plan);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    *out = memory_zeroed(1, sizeof(Cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    walk_close(((Cursor *)base)->walk);
    free(base);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    Error cause;
    if (walk_next(cursor->walk, &cursor->id, &cause))
        return SQLITE_OK;
    base->pVtab->zErrMsg = sqlite3_mprintf("%s", cause.message);
    return SQLITE_CORRUPT;
}

/* SQLite checks each row again, so a bound may be loose. */
static void set_bound(Bound *bound, int comparison, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    int sides = type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sides_limited(comparison) : 0;
    double limit = sides ? fmin(fmax(sqlite3_value_double(value), -1), 0x1p52) : 0;
    bound->least = sides & LIMITS_BELOW ? (int64_t)floor(limit) : INT64_MIN;
    bound->most = sides & LIMITS_ABOVE ? (int64_t)ceil(limit) : INT64_MAX;
}

static int start_rows(sqlite3_vtab_cursor *base, int number, const char *unused, int count,
                      sqlite3_value **values)
{
    (void)unused;
    Cursor *cursor = (Cursor *)base;
    const Table *table = (const Table *)base->pVtab;
    Plan plan = table->shortcut->plans.items[number];
    for (int i = 0; i < count; i++)
        set_bound(&plan.walk.bounds[i], plan.comparisons[i], values[i]);
    walk_close(cursor->walk);
    cursor->walk = walk_open(&table->view, &plan.walk);
    return next_row(base);
}

static int is_past_end(sqlite3_vtab_cursor *base)
{
    return ((Cursor *)base)->id == 0;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    return walk_column(((Cursor *)base)->walk, column, context) ? SQLITE_OK : SQLITE_CORRUPT;
}

static int give_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = ((Cursor *)base)->id;
    return SQLITE_OK;
}

/* Sees each part of a statement as it is prepared. A subquery might run once for every row. */
static int inspect(void *argument, int action, const char *table, const char *column,
                   const char *database, const char *trigger)
{
    (void)column, (void)database, (void)trigger;
    Shortcut *shortcut = argument;
    shortcut->unfit |= action == SQLITE_SELECT && ++shortcut->selects > 1;
    shortcut->unfit |= action == SQLITE_READ && find_view(table) == COUNT_OF(long_views);
    return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

Shortcut *shortcut_open(sqlite3 *db)
{
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = choose_plan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_rows,
                                          .xNext = next_row,
                                          .xEof = is_past_end,
                                          .xColumn = give_column,
                                          .xRowid = give_id};
    Error ignored; /* the ordinary views meet the same damage */
    sqlite3_int64 zoned;
    Id *counts = database_integer(db, "SELECT 1 FROM zone_rows", &zoned)
                     ? scan_count_rows(db, &ignored)
                     : NULL;
    if (!counts)
        return NULL;
    Shortcut *shortcut = memory_zeroed(1, sizeof *shortcut);
    *shortcut = (Shortcut){.db = db, .counts = counts, .scan = scan_open(db, counts, NULL)};
    if (sqlite3_open_v2(":memory:", &shortcut->own, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        memory_exhausted();
    for (size_t i = 0; i < COUNT_OF(long_views); i++)
        sqlite3_create_module(shortcut->own, long_views[i].name, &module, shortcut);
    functions_add(shortcut->own);
    /* Connects the tables, which reads the schema, before statements are inspected. */
    sqlite3_exec(shortcut->own,
                 "PRAGMA threads = 2; SELECT 1 FROM ops, kernels, copies, calls, waits LIMIT 0",
                 NULL, NULL, NULL);
    sqlite3_set_authorizer(shortcut->own, inspect, shortcut);
    return shortcut;
}

void shortcut_close(Shortcut *shortcut)
{
    if (!shortcut)
        return;
    sqlite3_close(shortcut->own);
    scan_close(shortcut->scan);
    free(shortcut->plans.items);
    free(shortcut->counts);
    free(shortcut);
}

sqlite3_stmt *shortcut_prepare(Shortcut *shortcut, const char *sql)
{
    if (!shortcut)
        return NULL;
    shortcut->plans.count = 0;
    shortcut->selects = 0;
    shortcut->unfit = false;
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(shortcut->own, sql, -1, &statement, NULL);
    if (shortcut->plans.count == 1 && !shortcut->unfit)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}
