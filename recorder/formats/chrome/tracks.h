/* Chrome's format has only processes and threads, and a viewer drops a slice that partly overlaps
 * another on its thread. So each of our tracks is as many of its threads, or lanes, as it needs. */
#ifndef FORMATS_CHROME_TRACKS_H
#define FORMATS_CHROME_TRACKS_H

#include "base/json.h"
#include "trace/trace.h"

/* `owner` is a thread, a stream, a process or a finding, as the kind says. */
typedef enum {
    TRACK_CALLS,
    TRACK_RANGES,
    TRACK_OVERHEAD,
    TRACK_STREAM,
    TRACK_WAITS,
    TRACK_FAULTS,
    TRACK_FINDING,
} TrackKind;

typedef struct {
    TrackKind kind;
    Id owner;
    uint32_t pid;
    bool is_spare;          /* not the first of its track */
    Id next;                /* the track's lanes form a ring */
    ARRAY(int64_t) ends_ns; /* of the slices still open, outermost first */
} Lane;

/* Start with `(Tracks){.trace = trace}`. Here, a lane's tid is its place in `lanes` plus 1. */
typedef struct {
    const Trace *trace;
    ARRAY(Lane) lanes;
    Map first_lanes; /* by kind and owner */
    Map last_lanes;
} Tracks;

/* Finds room for a slice, and returns its tid. A track's slices must come by start, the longer
 * first. Only ranges nest. */
Id tracks_place(Tracks *tracks, TrackKind kind, Id owner, int64_t start_ns, int64_t end_ns);

/* Opens an event with the members that every event has. */
void tracks_begin_event(const Tracks *tracks, Json *json, const char *phase, const char *name,
                        Id tid);

/* Writes the events that name and order the lanes in use. */
void tracks_write_names(const Tracks *tracks, Json *json);

void tracks_free(Tracks *tracks);

#endif
