#include "store/functions.h"

#include <math.h>
#include <regex.h>
#include <string.h>

#include "base/memory.h"
#include "base/sort.h"

typedef struct {
    ARRAY(SortItem) values;
    double percent;
} Sample;

typedef struct {
    double count, mean, squares;
} Spread;

static void *state_of(sqlite3_context *context, size_t size_bytes)
{
    void *state = sqlite3_aggregate_context(context, (int)size_bytes);
    if (!state)
        memory_exhausted();
    return state;
}

/* Between a double's bits and an integer that sorts as the double does, either way. */
static int64_t flip_if_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static double value_at(const Sample *sample, size_t index)
{
    int64_t bits = flip_if_negative(sample->values.items[index].key);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void add_to_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Sample *sample = state_of(context, sizeof *sample);
    double percent = count > 1 ? sqlite3_value_double(arguments[1]) : 50;
    if (!(percent >= 0 && percent <= 100)) {
        sqlite3_result_error(context, "percentile() takes a column and a number from 0 to 100", -1);
    } else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
        int64_t bits;
        memcpy(&bits, &(double){sqlite3_value_double(arguments[0])}, sizeof bits);
        ARRAY_PUSH(sample->values, (SortItem){.key = flip_if_negative(bits)});
        sample->percent = percent;
    }
}

static void give_percentile(sqlite3_context *context)
{
    Sample *sample = state_of(context, sizeof *sample);
    if (!sample->values.count)
        return;
    sort_items(sample->values.items, sample->values.count);
    double place = sample->percent * (double)(sample->values.count - 1) / 100;
    double below = value_at(sample, (size_t)place), above = value_at(sample, (size_t)ceil(place));
    sqlite3_result_double(context, below + (above - below) * (place - floor(place)));
    free(sample->values.items);
}

/* Welford's method: a sum of squared nanoseconds would lose the small differences. */
static void add_to_spread(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    Spread *spread = state_of(context, sizeof *spread);
    double value = sqlite3_value_double(arguments[0]), distance = value - spread->mean;
    spread->mean += distance / ++spread->count;
    spread->squares += distance * (value - spread->mean);
}

static void give_deviation(sqlite3_context *context)
{
    const Spread *spread = state_of(context, sizeof *spread);
    if (spread->count > 1)
        sqlite3_result_double(context, sqrt(spread->squares / (spread->count - 1)));
}

static void free_pattern(void *pattern)
{
    regfree(pattern);
    free(pattern);
}

static void match_pattern(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *source = (const char *)sqlite3_value_text(arguments[0]);
    const char *text = (const char *)sqlite3_value_text(arguments[1]);
    if (!source || !text)
        return;
    regex_t *known = sqlite3_get_auxdata(context, 0);
    regex_t *pattern = known ? known : memory_zeroed(1, sizeof *pattern);
    if (!known && regcomp(pattern, source, REG_EXTENDED | REG_NOSUB) != 0) {
        sqlite3_result_error(context, "REGEXP takes an extended regular expression, as grep -E",
                             -1);
        free(pattern);
        return;
    }
    sqlite3_result_int(context, regexec(pattern, text, 0, NULL, 0) == 0);
    if (!known)
        sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}

void functions_add(sqlite3 *db)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(db, "median", 1, flags, NULL, NULL, add_to_sample, give_percentile);
    sqlite3_create_function(db, "percentile", 2, flags, NULL, NULL, add_to_sample, give_percentile);
    sqlite3_create_function(db, "stdev", 1, flags, NULL, NULL, add_to_spread, give_deviation);
    sqlite3_create_function(db, "regexp", 2, flags, NULL, match_pattern, NULL, NULL);
}
