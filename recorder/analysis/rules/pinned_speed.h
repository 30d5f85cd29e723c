/* How fast a copy would be from pinned memory. */
#ifndef ANALYSIS_RULES_PINNED_SPEED_H
#define ANALYSIS_RULES_PINNED_SPEED_H

#include "analysis/replay/plan.h"

/* Fills `plan->pinned`: from the trace's pinned copies, else from the link's speed, else from the
 * link that such a GPU usually has. */
void pinned_speed_find(Plan *plan);

#endif
