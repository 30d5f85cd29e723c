/* Finds the stream mistakes that give wrong results. */
#ifndef ANALYSIS_HAZARDS_HAZARDS_H
#define ANALYSIS_HAZARDS_HAZARDS_H

#include "trace/trace.h"

/* Sentences on the hazards that a trace from this source could not show, and why. They are static
 * text. Returns how many there are. */
enum { HAZARDS_UNCHECKED_LIMIT = 4 };
size_t hazards_unchecked(const Info *info, const char *sentences[HAZARDS_UNCHECKED_LIMIT]);

#endif
