#include "cli/query/cells.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

static bool ends_with(const char *name, size_t length, const char *suffix)
{
    size_t tail = strlen(suffix);
    return length >= tail && strncasecmp(name + length - tail, suffix, tail) == 0;
}

static Unit unit_of_name(const char *name, size_t length)
{
    static const struct {
        const char *suffix;
        Unit unit;
    } endings[] = {{"origin_ns", UNIT_NONE},  {"per_ns", UNIT_NONE},    {"start_ns", UNIT_TIME},
                   {"end_ns", UNIT_TIME},     {"_ns", UNIT_DURATION},   {"bytes", UNIT_BYTES},
                   {"address", UNIT_ADDRESS}, {"percent", UNIT_PERCENT}};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(name, length, endings[i].suffix))
            return endings[i].unit;
    return UNIT_NONE;
}

/* Only sums, differences and aggregates that keep a unit are understood: `duration_ns / 1000` is
 * not in nanoseconds, and neither is `count(end_ns)`. */
Unit cells_unit_of(const char *column_name)
{
    static const char *const keeping[] = {"sum", "total", "avg",    "min",
                                          "max", "abs",   "median", "stdev"};
    Unit unit = UNIT_NONE;
    for (const char *at = column_name; *(at += strspn(at, " \t\n()+-"));) {
        size_t length = strspn(at, name_characters);
        bool is_function = at[length + strspn(at + length, " ")] == '(', keeps = false;
        for (size_t i = 0; is_function && i < COUNT_OF(keeping); i++)
            keeps |= length == strlen(keeping[i]) && ends_with(at, length, keeping[i]);
        if (!keeps) {
            Unit term = is_function ? UNIT_NONE : unit_of_name(at, length);
            if (unit != UNIT_NONE) {
                unit = unit == UNIT_TIME ? UNIT_DURATION : unit;
                term = term == UNIT_TIME ? UNIT_DURATION : term;
            }
            if (term == UNIT_NONE || (unit != UNIT_NONE && unit != term))
                return UNIT_NONE;
            unit = term;
        }
        at += length;
    }
    return unit;
}

static void add_integer(Text *text, int64_t value)
{
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do /* printf would be half the time of a long CSV file */
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void cells_add_exact(Text *text, QueryValue number)
{
    if (number.type == QUERY_INTEGER)
        add_integer(text, number.integer);
    else
        text_add(text, units_exact(number.real).text);
}

void cells_add_readable(Text *text, QueryValue number, Unit unit)
{
    bool is_integer = number.type == QUERY_INTEGER;
    double real = is_integer ? (double)number.integer : number.real;
    if (!(fabs(real) < 0x1p62))
        unit = UNIT_NONE;
    int64_t whole = is_integer ? number.integer : unit == UNIT_NONE ? 0 : llround(real);
    if (unit == UNIT_DURATION)
        text_add(text, units_duration(whole).text);
    else if (unit == UNIT_TIME && whole >= 0) /* every digit, to tell neighbours apart */
        text_printf(text, "%" PRId64 ".%06" PRId64 " ms", whole / 1000000, whole % 1000000);
    else if (unit == UNIT_BYTES && whole >= 0)
        text_add(text, units_size((uint64_t)whole).text);
    else if (unit == UNIT_ADDRESS)
        text_printf(text, "0x%" PRIx64, (uint64_t)whole);
    else if (unit == UNIT_PERCENT)
        text_printf(text, "%.1f%%", real);
    else if (is_integer)
        add_integer(text, whole);
    else
        text_printf(text, fabs(real) >= 1 && fabs(real) < 1e15 ? "%.2f" : "%.3g", real);
}
