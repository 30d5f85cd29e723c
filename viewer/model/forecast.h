/* The predicted timeline, laid out like a real one. */
#ifndef MODEL_FORECAST_H
#define MODEL_FORECAST_H

#include "model/timeline.h"

/* Replays `real` with each finding fixed for which `fixed[id]` is true. The result has the same
 * operations and calls, by id, and no findings. It borrows texts from `real`: free it first. */
Timeline *forecast_build(const Timeline *real, const bool *fixed, int64_t *saving_ns);

#endif
