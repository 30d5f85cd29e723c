/* Sorts a trace's rows into lanes. For timeline.c. */
#ifndef MODEL_LANES_H
#define MODEL_LANES_H

#include "model/timeline.h"

/* Fills `lanes` and `lane_of`, given `trace` and `tables`. */
void lanes_build(Timeline *timeline);
void lanes_free(Timeline *timeline);

#endif
