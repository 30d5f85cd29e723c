/* When each default-stream barrier stood, and which streams it orders. For timeline.c. */
#ifndef MODEL_BARRIERS_H
#define MODEL_BARRIERS_H

#include "model/timeline.h"

/* Fills `timeline->barriers` and each lane's `barriers`, given the lanes and the findings, and
 * moves the `moments` of event records from their calls to where they stood. */
void barriers_build(Timeline *timeline);
void barriers_free(Timeline *timeline);

#endif
