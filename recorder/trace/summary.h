/* The rows that say where the time went. They let a report skip the calls and operations. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "trace/rows.h"

/* What sets the length of the span, mistakes aside. */
typedef enum {
    LIMIT_UNKNOWN,
    LIMIT_ONE_KERNEL,
    LIMIT_FULL_GPU,
    LIMIT_SMALL_KERNELS,
    LIMIT_LINK,
    LIMIT_DEVICE_MEMORY,
    LIMIT_MIGRATION,
    LIMIT_COMMUNICATION,
    LIMIT_CALLBACKS,
    LIMIT_LAUNCH_RATE,
    LIMIT_ROUND_TRIPS,
    LIMIT_ALLOCATION,
    LIMIT_START_UP,
    LIMIT_HOST,
} Limit;

/* What time is spent on: first kinds of work, then reasons for the GPU to be idle. */
typedef enum {
    USE_KERNELS,
    USE_COMMUNICATION, /* collectives, and copies between GPUs */
    USE_COPIES,        /* and memsets */
    USE_CALLBACKS,
    USE_HOST_CODE,
    USE_LAUNCH_CALLS,
    USE_COPY_CALLS,
    USE_SYNC_CALLS,
    USE_ALLOCATION,
    USE_MODULE_LOADS,
    USE_OTHER_CALLS,
    USE_LATENCY, /* the next operation was issued, and had not begun */
    USE_PAGE_FAULTS,
    USE_TRACING,
    USE_UNKNOWN,
    USE_COUNT,
} Use;

enum { USE_WORK_COUNT = USE_HOST_CODE };

/* Names as users see them, by value, ending in NULL. */
extern const char *const limit_labels[];
extern const char *const use_labels[];
extern const char *const view_labels[];

typedef struct {
    int64_t start_ns;   /* the first GPU operation's start */
    int64_t end_ns;     /* the last one's end */
    int64_t busy_ns;    /* with at least one operation running */
    int64_t overlap_ns; /* with at least two */
    uint32_t op_count;
    uint32_t stream_count; /* of the program's own that ran something */
    Limit limit;
    TextId verdict; /* a sentence on the limit */
    TextId advice;  /* what to try against it */
    uint32_t step_count;
    TextId step_name;       /* of the NVTX ranges that are the steps; 0 for a repeating pattern */
    uint32_t step_length;   /* of the pattern, in calls that issue work */
    uint32_t steps_overlap; /* most begin on the GPU long before the one before them ends */
} Overview;

typedef enum {
    VIEW_WORK, /* at least one operation of this use ran; uses may overlap each other */
    VIEW_IDLE, /* nothing ran; these add up to the span less the busy time */
    VIEW_PATH, /* on the critical path */
} ShareView;

/* The rows of one view are together, longest first. */
typedef struct {
    int64_t time_ns;
    ShareView view;
    Use use;
    Id finding; /* on the path, the mistake that put the time there; `use` is then unknown */
} Share;

/* All operations of one kind and name. Longest first. */
typedef struct {
    int64_t time_ns;
    int64_t pageable_ns; /* the part of it in copies to or from pageable memory */
    uint64_t bytes;
    OpKind kind;
    Use use;
    TextId name;
    uint32_t count;
} Total;

/* One physical GPU, through the first process that used it. */
typedef struct {
    int64_t busy_ns;
    Id device;
} GpuLoad;

enum { STEP_LIMIT = 1000 };

/* One turn of the program's main loop, until its GPU work ended. The first STEP_LIMIT are kept in
 * order, and also the median and the slowest. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t busy_ns;
    int64_t work_ns[USE_WORK_COUNT];
    uint32_t number; /* from 1 */
    uint32_t is_median;
    Use idle_use;      /* the main reason for its idle time */
    TextId top_kernel; /* that ran longest in it */
} Step;

static inline int64_t summary_step_ns(const Step *step)
{
    return step->end_ns - step->start_ns;
}

enum { LANE_CELLS = 60, LANE_LIMIT = 8 };

typedef struct {
    char character;
    const char *meaning;
} Glyph;

typedef enum {
    GLYPH_KERNEL,
    GLYPH_UPLOAD,
    GLYPH_DOWNLOAD,
    GLYPH_OTHER_COPY,
    GLYPH_COMMUNICATION,
    GLYPH_CALLBACK,
    GLYPH_SPARSE,
} GlyphKind;

/* By GlyphKind, ending in one with no meaning. */
extern const Glyph lane_glyphs[];

/* A line of the text timeline: a character for each equal part of the span. */
typedef struct {
    int64_t busy_ns;
    Id stream; /* 0 for all the streams that have no lane of their own */
    TextId cells;
    uint32_t is_migration; /* the stream holds what unified memory moved by itself */
} TextLane;

typedef struct {
    TABLE(Overview) overview; /* one row once analysed */
    TABLE(Share) shares;
    TABLE(Total) totals;
    TABLE(GpuLoad) gpus;
    TABLE(Step) steps;
    TABLE(TextLane) lanes;
} Summary;

#endif
