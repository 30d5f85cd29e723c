/* The changes to host memory that the recorder saw, less those that queued work may have made. */
#ifndef ANALYSIS_HAZARDS_CHANGES_H
#define ANALYSIS_HAZARDS_CHANGES_H

#include "analysis/hazards/hunt.h"

typedef struct {
    const Observation *seen;
    Place place;
    Id node;            /* of the upload or callback whose memory it is */
    Id op;              /* 0 if it never ran */
    Id callback_before; /* the last callback operation before it in its stream */
} Change;

typedef ARRAY(Change) Changes;

/* Lists the changes to uploads' sources, or else to callbacks' data, by time. The caller frees
 * `changes->items`. Sources that the host knew to be uploaded are left out. */
void changes_by_host(Changes *changes, Hunt *hunt, bool to_sources);

#endif
