/* Which part of a trace is worth opening on. For timeline.c. */
#ifndef MODEL_WORK_H
#define MODEL_WORK_H

#include "model/timeline.h"

/* Narrows `timeline->work` and fills `opening`, given the lanes and the findings. */
void work_find(Timeline *timeline);

#endif
