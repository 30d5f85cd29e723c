/* A trace and its parts in words. */
#ifndef MODEL_DESCRIBE_H
#define MODEL_DESCRIBE_H

#include "base/units.h"
#include "model/links.h"
#include "model/sheet.h"

/* A time on the trace's clock, exact to `resolution_ns`: "412.355 ms". `largest_ns` picks the unit.
 */
Quantity describe_time(int64_t time_ns, int64_t largest_ns, int64_t resolution_ns);

/* "Default-stream barrier". */
const char *describe_rule(Rule rule);

/* "Waited 2.00 ms for cudaMemset on the default stream (pipeline.cu:41)." */
void describe_wait(Text *text, const Timeline *timeline, const Wait *wait);

/* "GPU work ran for 32.1 ms on 5 streams, never two at once." */
void describe_overlap(Text *text, const Timeline *timeline);

/* "The trace is cut short.", or NULL if it is whole. */
const char *describe_damage(const Timeline *timeline);

/* The facts, story and source of one item. */
void describe_item(Sheet *sheet, const Timeline *timeline, Item item, const Links *links);

/* The whole trace's verdict, notes and figures. */
void describe_trace(Sheet *sheet, const Timeline *timeline);

/* A line for all operations of one name. */
void describe_total(Sheet *sheet, const char *name, int64_t time_ns, uint32_t count);

#endif
