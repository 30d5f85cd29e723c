#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/memory.h"

typedef struct {
    const char *name;
    double size;
} Unit;

/* The first four durations and five sizes are the ones printed. */
static const Unit durations[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6}, {"s", 1e9},
                                 {"µs", 1e3}, {"min", 60e9}, {"m", 60e9}, {"h", 3600e9}};
static const Unit sizes[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                             {"TiB", 0x1p40}, {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},
                             {"T", 0x1p40},   {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                             {"TB", 1e12}};

/* Three significant digits, in the first unit that needs no fourth. */
static Quantity scaled(double value, const Unit *units, size_t count)
{
    size_t unit = 0;
    while (unit + 1 < count && fabs(value) / units[unit].size >= 999.5)
        unit++;
    value /= units[unit].size;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, units[unit].name);
    return quantity;
}

Quantity units_duration(int64_t duration_ns)
{
    return scaled((double)duration_ns, durations, 4);
}

Quantity units_size(uint64_t size_bytes)
{
    return scaled((double)size_bytes, sizes, 5);
}

Quantity units_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Quantity quantity = {0};
    char *next = quantity.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return quantity;
}

Quantity units_exact(double value)
{
    Quantity quantity;
    int precision = 15;
    do
        snprintf(quantity.text, sizeof quantity.text, "%.*g", precision, value);
    while (strtod(quantity.text, NULL) != value && ++precision <= 17);
    return quantity;
}

static bool parse(const char *text, const Unit *units, size_t count, double bare, int64_t *out)
{
    char *rest;
    long double value = strtold(text, &rest);
    if (rest == text)
        return false;
    rest += strspn(rest, " ");
    double size = *rest ? 0 : value == 0 ? 1 : bare;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(rest, units[i].name) == 0)
            size = units[i].size;
    value *= size;
    if (size == 0 || !(value >= 0 && value < 0x1p62))
        return false;
    *out = llroundl(value);
    return true;
}

bool units_parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns)
{
    return parse(text, durations, COUNT_OF(durations), (double)bare_unit_ns, duration_ns);
}

bool units_parse_size(const char *text, int64_t *size_bytes)
{
    return parse(text, sizes, COUNT_OF(sizes), 1, size_bytes);
}

int64_t units_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
