/* The rows that say what a program did.
 *
 * Times are nanoseconds from the trace's origin, from 0 to TRACE_TIME_LIMIT_NS; spans are
 * half-open and never negative. A `TextId` is a row of `texts`. Other `Id` fields are rows of the
 * table they are named after. Ids promise no order in time.
 *
 * There are millions of calls and operations, but a loop repeats all of each except its times. So
 * they hold their times and a *form*, which is stored once. Rows that are stored once have no
 * padding, because they are compared as bytes. */
#ifndef TRACE_ROWS_H
#define TRACE_ROWS_H

#include "trace/table.h"

/* About 13 days, so that sums over many rows stay far from overflow in practice. */
#define TRACE_TIME_LIMIT_NS ((int64_t)1 << 50)

typedef Id TextId;

typedef enum { SOURCE_RECORDED, SOURCE_NSYS, SOURCE_KINETO, SOURCE_SYNTHETIC } Source;

/* What the source of a trace can show. */
enum {
    TRACE_HAS_ADDRESSES = 1 << 0,    /* calls have accesses */
    TRACE_HAS_EVENTS = 1 << 1,       /* every event record and wait names its event and stream */
    TRACE_HAS_OBSERVATIONS = 1 << 2, /* host memory was watched */
    TRACE_HAS_WHOLE_RUN = 1 << 3,    /* not a window or a slice of a longer run */
};

typedef struct {
    Source source;
    uint32_t has;       /* TRACE_HAS_... */
    TextId program;     /* without its folder or arguments */
    TextId spool;       /* the spool's folder until the trace is finished, for `recover` */
    uint32_t cut_short; /* the program or the recording ended abruptly */
    uint32_t analysed;  /* the results are filled in */
    uint64_t lost_records;
    int64_t origin_ns;    /* time 0, in nanoseconds of the Unix epoch; 0 if unknown */
    int64_t call_cost_ns; /* what tracing adds to a call that queues GPU work; 0 if unknown */
} Info;

/* A sentence that every reader of the trace must be shown: what was lost, or cannot be seen. */
typedef struct {
    TextId text;
} Note;

typedef struct {
    uint32_t pid;
    TextId name;
    TextId framework; /* "PyTorch", "JAX", "CuPy" or none */
} Process;

/* A CUDA_* variable that changes scheduling, as the process saw it. */
typedef struct {
    Id process;
    TextId name;
    TextId value;
} Setting;

/* A GPU as one process sees it. Figures are 0 where unknown. */
typedef struct {
    Id process;
    uint32_t ordinal;
    uint32_t gpu; /* equal for the same physical GPU in different processes */
    TextId name;
    uint32_t sm_count;
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    uint32_t registers_per_sm;
    uint32_t shared_bytes_per_sm;
    uint32_t copy_engines;
    uint64_t link_bytes_per_s; /* the host link's raw rate, one way */
} Device;

typedef struct {
    Id process;
    TextId name;
    int64_t tid;
} Thread;

typedef enum {
    STREAM_UNKNOWN,
    STREAM_LEGACY,
    STREAM_PER_THREAD,
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING,
} StreamKind;

typedef struct {
    Id device;
    uint32_t context; /* unique in its process; the scope of the legacy stream and of a sync */
    uint32_t number;  /* CUPTI's stream id, which users see */
    StreamKind kind;
    int32_t priority;
    TextId name;
} Stream;

/* One level of a call stack. `caller` is always a lower id. */
typedef struct {
    TextId function;
    TextId file;
    uint32_t line;
    TextId module;
    Id caller;
} Frame;

typedef enum {
    SITE_NATIVE, /* `file` is 0 without debug information */
    SITE_PYTHON,
    SITE_LABEL, /* no stack: `function` is an operator's or a range's name */
} SiteKind;

/* The place in the user's code that a call came from. */
typedef struct {
    SiteKind kind;
    TextId file;
    uint32_t line;
    TextId function;
    TextId library;     /* the library that made the call for the user, such as "cuBLAS" */
    uint32_t line_hash; /* of the line's text when it was recorded; 0 if unknown */
} Site;

typedef struct {
    Id frame; /* the innermost; 0 if only the site is known */
    Id site;
} Stack;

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
    CALL_STREAM_VALUE, /* a stream waits for, or writes, a value in memory */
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

enum { RESULT_NOT_READY = 600 }; /* in the runtime and the driver alike */

typedef struct {
    TextId name; /* the API that the user called, without version suffixes */
    CallKind kind;
    uint32_t flags; /* CALL_ASYNC... */
    Id thread;
    Id stream; /* 0 if it has none or the trace does not say */
    Id stack;
    uint32_t event; /* numbers events over the whole trace, never reused; 0 if unknown */
    uint32_t result;
    TextId result_name; /* of a result other than 0 */
    /* How many more queries this row stands for. A polling loop is one row for each stream or
     * event, which ends at the first success. */
    uint32_t repeats;
    Id first_access;
    uint32_t access_count;
} CallForm;

/* A host call. The calls of one thread do not overlap. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    Id form;
} Call;

typedef enum { OP_KERNEL, OP_COPY, OP_MEMSET, OP_CALLBACK } OpKind;

typedef enum {
    DIRECTION_NONE,
    DIRECTION_UPLOAD,
    DIRECTION_DOWNLOAD,
    DIRECTION_DEVICE,
    DIRECTION_HOST,
    DIRECTION_PEER,
} Direction;

typedef struct {
    uint64_t bytes;
    uint64_t graph_node; /* 0 outside graphs */
    uint64_t address;    /* of the pages that a migration moved */
    OpKind kind;
    TextId name; /* a demangled kernel or host function, "memcpy HtoD", "memset" */
    Id stream;   /* a graph's nodes may be on streams other than their launch's */
    Id thread;   /* that ran a callback */
    Direction direction;
    MemoryKind src_memory;
    MemoryKind dst_memory;
    uint32_t
        migration;    /* a copy that unified memory made by itself: no call, a stream of its own */
    uint32_t channel; /* 1 + the hardware queue; 0 if unknown. Kernels and copies number apart */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers;    /* for each thread */
    uint32_t shared_bytes; /* for each block */
    uint32_t unused;
} OpForm;

/* GPU work, or a host callback. A call may have several, or none. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    Id form;
    Id call; /* 0 if the trace lacks it */
} Op;

/* In every launch of a graph, node `to` follows node `from`. A node may have no operation. */
typedef struct {
    uint64_t from;
    uint64_t to;
    Id process;
} GraphEdge;

typedef enum {
    RANGE_NVTX,
    RANGE_MARK,
    RANGE_OPERATOR,    /* a framework's, such as aten::mm */
    RANGE_MODULE_LOAD, /* the driver loaded or compiled code, inside some call */
    RANGE_QUEUE_FULL,  /* a call waited for room in the launch queue */
    RANGE_TRACING,     /* the tracer itself held the thread up */
} RangeKind;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    RangeKind kind;
    TextId name;
    Id thread;
} Range;

/* Page faults on managed memory. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t address;
    Id process;
    uint32_t on_gpu;
} Fault;

typedef enum {
    /* A sampled word at `address`, in the pinned source of upload `call`, had changed by
     * `time_ns`. Who changed it, and whether the upload had finished, is for the analysis. */
    OBSERVED_SOURCE_CHANGED,
    /* The data of host callback `call` was on a stack, and differed at `address` when it ran. */
    OBSERVED_DATA_CHANGED,
    /* The same, but the function that owned the data had returned. */
    OBSERVED_DATA_GONE,
} ObservationKind;

/* Something that the recorder saw in host memory. */
typedef struct {
    int64_t time_ns;
    uint64_t address;
    ObservationKind kind;
    Id call;
    Id seen_by;              /* the call on whose entry it was noticed, if any */
    TextId variable;         /* the stack variable that holds `address`; 0 if unknown */
    uint32_t variable_bytes; /* its size; 0 if unknown, and then the change may be a neighbour's */
} Observation;

#endif
