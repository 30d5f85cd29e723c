/* Streams the spans and the metadata of a Chrome trace, plain or gzipped, in constant memory. It
 * keeps the fields that PyTorch's profiler writes, in whatever order they come. */
#ifndef FORMATS_KINETO_EVENTS_H
#define FORMATS_KINETO_EVENTS_H

#include <stdint.h>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"

typedef enum {
    FIELD_NONE,
    /* Texts. */
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_ARGUMENT_NAME,
    FIELD_CALL_STACK,
    /* Numbers. The two times are in nanoseconds. */
    FIELD_START,
    FIELD_DURATION,
    FIELD_PID,
    FIELD_TID,
    FIELD_DEVICE,
    FIELD_CONTEXT,
    FIELD_STREAM,
    FIELD_CORRELATION,
    FIELD_BYTES,
    FIELD_REGISTERS,
    FIELD_SHARED_BYTES,
    FIELD_GRAPH_NODE,
    FIELD_GRID,
    FIELD_BLOCK = FIELD_GRID + 3,
    FIELD_EVENT = FIELD_BLOCK + 3,
    FIELD_RECORD_STREAM,
    FIELD_RECORD_CORRELATION,
    FIELD_SM_COUNT,
    FIELD_THREADS_PER_SM,
    /* Only the reader sees these. */
    FIELD_ARGUMENTS,
    FIELD_EVENTS,
    FIELD_DEVICES,
    FIELD_BASE_TIME,
    FIELD_OWN_EXPORT,
    FIELD_COUNT,
} Field;

/* An event, or an entry of the list of devices. */
typedef struct {
    uint64_t present; /* a bit for each field */
    int64_t numbers[FIELD_COUNT];
    Text texts[FIELD_START];
} Record;

typedef struct {
    void (*take_event)(void *user, const Record *event);
    void (*take_device)(void *user, const Record *device);
    void *user;
    int64_t base_time_ns; /* set by events_read(); 0 if the file has none */
} EventReader;

bool events_read(EventReader *reader, const char *path, Progress *progress, Error *err);

static inline bool record_has(const Record *record, Field field)
{
    return record->present >> field & 1;
}

static inline int64_t record_number(const Record *record, Field field, int64_t otherwise)
{
    return record_has(record, field) ? record->numbers[field] : otherwise;
}

static inline const char *record_text(const Record *record, Field field)
{
    return record_has(record, field) ? record->texts[field].bytes : "";
}

#endif
