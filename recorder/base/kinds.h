/* The kinds of things that a CUDA program does: the words that the spool and the trace share.
 * Spools hold these values as numbers, so add to an enum at its end. */
#ifndef BASE_KINDS_H
#define BASE_KINDS_H

#include <stdint.h>

typedef enum {
    STREAM_UNKNOWN,
    STREAM_LEGACY,
    STREAM_PER_THREAD,
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING,
} StreamKind;

typedef enum {
    MEMORY_UNKNOWN,
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_ARRAY,
    MEMORY_MANAGED,
} MemoryKind;

typedef enum {
    ACCESS_READ,    /* a copy's source; listed before its destination */
    ACCESS_WRITE,   /* a copy's or memset's destination */
    ACCESS_POINTER, /* a kernel parameter that points into an allocation; no extent */
    ACCESS_MEMBER,  /* the same, but one word inside a larger parameter */
    ACCESS_BLOCK,   /* what a call allocates, registers or frees; a free gives only the address */
} AccessKind;

/* Memory named by a call's arguments: `depth` slices of `height` rows of `width_bytes`. Height and
 * depth are 1 for plain memory. A failed call's extent may be nonsense: that is its fault. */
typedef struct {
    uint64_t address; /* of the first byte; 0 for a CUDA array */
    uint64_t width_bytes;
    uint64_t height;
    uint64_t depth;
    uint64_t pitch_bytes;       /* from row to row; 0 for calls that take no pitch */
    uint64_t slice_pitch_bytes; /* from slice to slice; 0 unless 3D */
    AccessKind kind;
    MemoryKind memory;
    uint32_t parameter; /* a kernel parameter's position, from 0 */
    uint32_t unused;
} Access;

typedef enum {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_COPY,
    CALL_MEMSET,
    CALL_HOST_FUNCTION, /* or a stream callback */
    CALL_GRAPH_LAUNCH,
    CALL_PREFETCH,
    CALL_STREAM_VALUE, /* a wait or a signal that the graph does not follow */
    CALL_EVENT_RECORD,
    CALL_STREAM_WAIT, /* for an event */
    CALL_STREAM_SYNC,
    CALL_EVENT_SYNC,
    CALL_DEVICE_SYNC, /* its stream, if any, is the legacy stream of the context that it drains */
    CALL_STREAM_QUERY,
    CALL_EVENT_QUERY,
    CALL_ALLOC,
    CALL_FREE, /* unless CALL_ASYNC, its stream is as for CALL_DEVICE_SYNC; so is an unregister's */
    CALL_HOST_REGISTER,
    CALL_HOST_UNREGISTER,
    CALL_STREAM_CREATE,
    CALL_STREAM_DESTROY,
    CALL_MODULE_LOAD,
} CallKind;

enum {
    CALL_ASYNC = 1 << 0,          /* the Async form of a copy, memset, allocation or free */
    CALL_CAPTURED = 1 << 1,       /* went into a graph: it ran nothing and ordered nothing */
    CALL_EARLY_START = 1 << 2,    /* a launch that may overlap the kernel before it in its stream */
    CALL_EXTERNAL_EVENT = 1 << 3, /* its event may be recorded where the trace cannot see */
    CALL_UNFINISHED = 1 << 4,     /* the process ended inside it */
};

/* All of the environment that a trace may hold: what changes how CUDA schedules work. */
#define SCHEDULING_SETTINGS                                                                    \
    "CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_MAX_COPY_CONNECTIONS", \
        "CUDA_MODULE_LOADING", "CUDA_MODULE_DATA_LOADING", "CUDA_SCALE_LAUNCH_QUEUES",         \
        "CUDA_MANAGED_FORCE_DEVICE_ALLOC", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"

enum { RESULT_NOT_READY = 600 }; /* in the runtime and the driver alike */

typedef enum {
    OP_KERNEL,
    OP_COPY,
    OP_MEMSET,
    OP_CALLBACK,
    OP_GRAPH, /* a whole launch as one span, from a tool that did not trace its nodes */
} OpKind;

typedef enum {
    DIRECTION_NONE,
    DIRECTION_UPLOAD,
    DIRECTION_DOWNLOAD,
    DIRECTION_DEVICE,
    DIRECTION_HOST,
    DIRECTION_PEER,
} Direction;

typedef enum {
    RANGE_NVTX,
    RANGE_MARK,
    RANGE_OPERATOR,    /* a framework's, such as aten::mm */
    RANGE_MODULE_LOAD, /* the driver loaded or compiled code, inside some call */
    RANGE_QUEUE_FULL,  /* a call waited for room in the launch queue */
    RANGE_TRACING,     /* the tracer itself held the thread up */
} RangeKind;

#endif
