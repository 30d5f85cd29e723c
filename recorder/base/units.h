/* Quantities as people read and type them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so `units_duration(ns).text` can be an argument of printf. */
typedef struct {
    char text[32];
} Quantity;

Quantity units_duration(int64_t duration_ns); /* "850 ns", "24.1 ms", "1.50 s" */
Quantity units_size(uint64_t size_bytes);     /* "16 B", "4.00 MiB" */
Quantity units_count(uint64_t count);         /* "202,008" */
Quantity units_exact(double value);           /* "0.1": reads back as the same double */

/* Parses a number and a unit: "250us", "1.5 s", "2min". A bare number counts in `bare_unit_ns`,
 * or is refused if that is 0. Negative and overlarge values are refused. */
bool units_parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns);

/* Parses "4096", "64K", "500MB", "2GiB". K and KiB are 1024; KB is 1000. */
bool units_parse_size(const char *text, int64_t *size_bytes);

/* Nanoseconds on a clock that never steps. */
int64_t units_now_ns(void);

#endif
