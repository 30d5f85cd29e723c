/* The spool: how recorded processes hand their records to `record`.
 *
 * A spool is a folder with a control file (control.h) and a file for each process. Such a file is
 * a SpoolFile, then chunks; both are SPOOL_CHUNK_BYTES long. A chunk belongs to one thread at a
 * time, which appends records to it. The files are mapped shared, so what was committed survives
 * any death of the process.
 *
 * Records that repeat name a text, a stack or an operation's form by a 64-bit key. A thread defines
 * a key before it first uses it, and may define it again. Times are CLOCK_REALTIME, as CUPTI's. */
#ifndef SPOOL_FORMAT_H
#define SPOOL_FORMAT_H

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#include "base/kinds.h"
#include "spool/stack_data.h"

#define SPOOL_MAGIC 0x316c6f6f70537353U /* "SsSpool1" */
#define SPOOL_SUFFIX ".spool"

enum {
    SPOOL_CHUNK_BYTES = 256 * 1024,
    SPOOL_TEXT_LIMIT_BYTES = 32 * 1024,
    SPOOL_ACCESS_LIMIT = 16,  /* for one call */
    SPOOL_POINTER_LIMIT = 32, /* for one launch */
    SPOOL_POLL_LIMIT = 64,    /* streams and events in one polling loop */
    SPOOL_NATIVE_FRAME_LIMIT = 64,
    SPOOL_PYTHON_FRAME_LIMIT = 128,
};

static inline int64_t spool_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef struct {
    uint64_t magic;
    uint32_t pid;
    _Atomic uint32_t chunk_count;
    _Atomic uint32_t traces_cuda; /* CUPTI is attached; else the file has only NVTX and problems */
    _Atomic uint32_t ended;       /* the process flushed everything on its way out */
    _Atomic uint32_t failure;     /* the errno that stopped the file from growing */
    _Atomic uint32_t cupti_stopped;
    _Atomic uint64_t lost_records;
    char name[64];
} SpoolFile;

typedef enum {
    SPOOL_TEXT = 1,
    SPOOL_PROBLEM,
    SPOOL_SETTING,
    SPOOL_THREAD,
    SPOOL_MODULE,
    SPOOL_STACK,
    SPOOL_DEVICE,
    SPOOL_STREAM,
    SPOOL_STREAM_NAME,
    SPOOL_EVENT,
    SPOOL_CALL,
    SPOOL_OP_FORM,
    SPOOL_OP,
    SPOOL_CALLBACK,
    SPOOL_RANGE,
    SPOOL_PAGES,
    SPOOL_GRAPH,
    SPOOL_SOURCE_CHANGED,
    SPOOL_DATA_CHANGED,
    SPOOL_TYPE_COUNT,
} SpoolType;

typedef struct {
    uint16_t type;
    uint16_t size_bytes; /* of the whole record; a multiple of 8 */
    uint32_t tid;
} SpoolHead;

/* SPOOL_TEXT defines `key`. With no key: SPOOL_PROBLEM is a sentence for the user, SPOOL_SETTING
 * is NAME=VALUE, and SPOOL_THREAD names the thread whose tid is `key`. */
typedef struct {
    SpoolHead head;
    uint64_t key;
    char text[];
} SpoolText;

typedef struct {
    SpoolHead head;
    uint64_t bias; /* added to the file's addresses */
    uint64_t start;
    uint64_t end;
    uint8_t build_id[16]; /* its first bytes, or zero */
    char path[];
} SpoolModule;

typedef struct {
    uint64_t file; /* text keys */
    uint64_t function;
    uint64_t line;
} SpoolPlace;

/* Return addresses, then a SpoolPlace for each Python frame; both innermost first. */
typedef struct {
    SpoolHead head;
    uint64_t key;
    uint16_t native_count;
    uint16_t python_count;
    uint32_t through_runtime; /* taken inside a function of the CUDA runtime */
    uint64_t words[];
} SpoolStack;

/* The device of a context. */
typedef struct {
    SpoolHead head;
    uint32_t context;
    uint32_t ordinal;
    uint32_t sm_count;
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    uint32_t registers_per_sm;
    uint32_t shared_bytes_per_sm;
    uint32_t copy_engines;
    uint64_t link_bytes_per_s;
    uint64_t identity; /* a hash of its UUID */
    char name[64];
} SpoolDevice;

typedef struct {
    uint32_t context; /* 0 for no stream */
    uint32_t number;
} SpoolStreamId;

/* SPOOL_STREAM gives a kind and a priority; SPOOL_STREAM_NAME a name. */
typedef struct {
    SpoolHead head;
    SpoolStreamId id;
    uint32_t kind;
    int32_t priority;
    uint64_t name;
} SpoolStream;

/* From `time_ns` on, the handle is a new event if `created`, and is recorded where the trace cannot
 * see if `external`. */
typedef struct {
    SpoolHead head;
    int64_t time_ns;
    uint64_t handle;
    uint32_t created;
    uint32_t external;
} SpoolEvent;

enum {
    /* Beside the CALL_... flags. */
    SPOOL_CALL_DRIVER = 1 << 8, /* `result` is a CUresult, and not a cudaError_t */
    SPOOL_CALL_OUTSIDE =
        1 << 9, /* made before the window opened; it only tells what is allocated */
    SPOOL_CALL_OWN_FLAGS = SPOOL_CALL_DRIVER | SPOOL_CALL_OUTSIDE,
};

/* A kernel parameter's word that may be a pointer: the address, the parameter's position, and
 * whether the word is only a member of it. */
enum { SPOOL_POINTER_ADDRESS_BITS = 56, SPOOL_POINTER_POSITIONS = 128 };
#define SPOOL_POINTER_MEMBER ((uint64_t)1 << 63)

/* Followed by `access_count` of Access, then `pointer_count` words. */
typedef struct {
    SpoolHead head;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t stack;
    uint64_t target; /* an event's handle, or an executable graph's */
    SpoolStreamId stream;
    uint32_t name; /* a text key */
    uint32_t correlation;
    uint32_t result;
    uint32_t repeats;
    uint16_t kind;
    uint16_t flags;
    uint16_t access_count;
    uint16_t pointer_count;
} SpoolCall;

typedef struct {
    SpoolHead head;
    uint64_t key;
    uint64_t name; /* a text key; a kernel's is mangled */
    uint64_t bytes;
    uint64_t graph_node;
    SpoolStreamId stream;
    uint32_t channel;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers;
    uint32_t shared_bytes;
    uint8_t kind;
    uint8_t direction;
    uint8_t src_memory;
    uint8_t dst_memory;
} SpoolOpForm;

/* GPU work. Times are 0 if CUPTI did not get them. */
typedef struct {
    SpoolHead head;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t form;
    uint32_t correlation;
    uint32_t unused;
} SpoolOp;

/* One run of a host function, on the thread in its head. */
typedef struct {
    SpoolHead head;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t function;   /* its address */
    uint64_t graph_node; /* as captured; 0 if it was queued by the call with `correlation` */
    uint32_t correlation;
    uint32_t unused;
} SpoolCallback;

typedef enum { SPOOL_RANGE_WHOLE, SPOOL_RANGE_BEGIN, SPOOL_RANGE_END } SpoolRangePart;

/* An end closes the latest open range with the same `scope`. */
typedef struct {
    SpoolHead head;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t name;
    uint64_t scope;
    uint32_t kind;
    uint32_t part;
} SpoolRange;

/* Managed memory: a migration if it has a direction, else faults. */
typedef struct {
    SpoolHead head;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t address;
    uint64_t bytes;
    uint32_t ordinal;
    uint16_t direction;
    uint16_t on_gpu;
} SpoolPages;

typedef enum {
    SPOOL_GRAPH_EDGE,  /* `node` follows `other` */
    SPOOL_GRAPH_CLONE, /* `node` is a copy of `other` */
    SPOOL_GRAPH_HOST,  /* host node `node` is part of the executable graph with handle `other` */
} SpoolGraphFact;

typedef struct {
    SpoolHead head;
    int64_t time_ns;
    uint64_t node;
    uint64_t other;
    uint64_t fact;
} SpoolGraph;

/* The source of the upload with `correlation` had changed at `address`. */
typedef struct {
    SpoolHead head;
    int64_t time_ns;
    uint64_t address;
    uint32_t correlation;
    uint32_t seen_by; /* the correlation of the call being entered */
} SpoolSourceChange;

/* What became of the data of the host function queued by the call with `correlation`. */
typedef struct {
    SpoolHead head;
    int64_t time_ns;
    StackData data;
    uint32_t correlation;
    uint32_t unused;
} SpoolDataChange;

/* What a thread has not committed yet, read only once its process is gone. */
typedef struct {
    SpoolCall current; /* the call that it is in, if the head has a type */
    uint64_t poll_count;
    SpoolCall polls[SPOOL_POLL_LIMIT];
} SpoolDesk;

typedef struct {
    _Atomic uint32_t committed_bytes; /* of `records` */
    _Atomic uint32_t closed;          /* the thread went on to a later chunk, with its desk */
    SpoolDesk desk;
    uint64_t records[];
} SpoolChunk;

enum { SPOOL_CHUNK_ROOM_BYTES = SPOOL_CHUNK_BYTES - sizeof(SpoolChunk) };

_Static_assert(sizeof(SpoolFile) == 104 && sizeof(SpoolChunk) == 4696 && sizeof(SpoolCall) == 72 &&
                   sizeof(SpoolOpForm) == 88 && sizeof(SpoolOp) == 40 && sizeof(Access) == 64,
               "a change of layout needs a new SPOOL_MAGIC");

#endif
