#include "trace/summary.h"

#include "base/memory.h"

const char *const limit_labels[] = {"unknown",   "one-kernel",    "full-gpu",    "small-kernels",
                                    "link",      "device-memory", "migration",   "communication",
                                    "callbacks", "launch-rate",   "round-trips", "allocation",
                                    "start-up",  "host",          NULL};
const char *const use_labels[] = {
    "kernels",     "communication",  "copies",           "host callbacks",
    "host code",   "launch calls",   "copy calls",       "sync calls",
    "allocation",  "module loading", "other CUDA calls", "launch latency",
    "page faults", "tracing",        "unknown",          NULL};
const char *const view_labels[] = {"work", "idle", "critical_path", NULL};
const Glyph lane_glyphs[] = {{'#', "kernel"},        {'>', "upload"},
                             {'<', "download"},      {'=', "memset or other copy"},
                             {'~', "communication"}, {'c', "host callback"},
                             {'.', "mostly idle"},   {0}};

_Static_assert(COUNT_OF(limit_labels) == LIMIT_HOST + 2, "a label for each limit");
_Static_assert(COUNT_OF(use_labels) == USE_COUNT + 1, "a label for each use");
