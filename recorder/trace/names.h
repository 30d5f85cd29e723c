/* Short names for people, from what a trace holds. The text is not escaped. */
#ifndef TRACE_NAMES_H
#define TRACE_NAMES_H

#include "base/text.h"
#include "base/units.h"
#include "trace/trace.h"

/* A C++ function without its return type, namespaces, template arguments and parameters. Other
 * names are added whole. */
void names_add_short(Text *text, const char *name);

/* "pipeline.cu:41", or else "step()", a label, or "an unknown place". */
void names_add_site(Text *text, const Trace *trace, Id site);

/* "the default stream", "stream 13", "stream 13 (uploads)". */
void names_add_stream(Text *text, const Trace *trace, Id stream);

/* `part` of `whole`: "73%", "4.2%", "<0.1%". Only the whole is "100%". */
Quantity names_share(int64_t part, int64_t whole);

/* Whether a kernel of this name exchanges data with other ranks, and so also waits for them. */
bool names_is_collective(const char *kernel);

static inline const char *names_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
