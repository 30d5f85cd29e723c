/* What the GPU did in a stretch of time. */
#ifndef MODEL_MEASURE_H
#define MODEL_MEASURE_H

#include "base/progress.h"
#include "model/sheet.h"

/* Adds the range's length, busy time, overlap and top operations. An operation counts for the part
 * of it that is inside. Takes time in proportion to the operations there. */
void measure_range(Sheet *sheet, const Timeline *timeline, Span range, Progress *progress);

#endif
