/* Finds the stream mistakes that give wrong results. */
#ifndef ANALYSIS_HAZARDS_HAZARDS_H
#define ANALYSIS_HAZARDS_HAZARDS_H

#include "analysis/graph.h"

/* Appends the hazards to the trace's findings, the certain ones first, with their instances.
 * `graph` holds the trace's guaranteed edges. Adds a note if a limit cut the search short. */
void hazards_find(Trace *trace, const Graph *graph);

/* Sentences on the hazards that a trace from this source could not show, and why. They are static
 * text. Returns how many there are. */
enum { HAZARDS_UNCHECKED_LIMIT = 2 };
size_t hazards_unchecked(const Info *info, const char *sentences[HAZARDS_UNCHECKED_LIMIT]);

#endif
