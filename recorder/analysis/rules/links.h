/* The order that events alone keep between streams, without the legacy stream's help. A pass feeds
 * it the calls forward or backward; backward, "follows" means "precedes". */
#ifndef ANALYSIS_RULES_LINKS_H
#define ANALYSIS_RULES_LINKS_H

#include "trace/trace.h"

/* The first this many streams that use events are followed. */
enum { LINKS_STREAM_LIMIT = 64 };

/* A bit for each followed stream. */
typedef uint64_t StreamSet;

typedef struct {
    const Trace *trace;
    bool forward;
    Id count;
    Id streams[LINKS_STREAM_LIMIT];
    uint8_t *slots; /* by stream: 1 + its place in `streams`, or 0 */
    /* A clock has, for each stream, the last step of it that is followed. There is one for each
     * stream, and then one for each of `events`. */
    Id *clocks;
    Id *events; /* the recent ones, by hash */
} Links;

void links_init(Links *links, const Trace *trace, bool forward);
void links_free(Links *links);

/* For each event record and wait. Steps rise along the pass. */
void links_note(Links *links, const CallForm *form, Id step);

/* The streams whose next work follows what `stream` did at `step`, itself included. */
StreamSet links_followers(const Links *links, Id stream, Id step);

/* Whether `follower` is another of those. */
bool links_order(const Links *links, Id stream, Id step, Id follower);

/* The first of `preferred` that is in `set`, else any stream of it, else 0. */
Id links_choose(const Links *links, StreamSet set, const Id *preferred, size_t count);

#endif
