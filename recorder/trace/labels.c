#include "trace/labels.h"

#include <string.h>

const char *const source_labels[] = {"recorded", "nsys", "kineto", "synthetic", NULL};
const char *const stream_kind_labels[] = {"unknown",  "legacy",       "per-thread",
                                          "blocking", "non-blocking", NULL};
const char *const site_kind_labels[] = {"native", "python", "label", NULL};
const char *const memory_kind_labels[] = {"unknown", "pageable", "pinned", "device",
                                          "array",   "managed",  NULL};
const char *const access_kind_labels[] = {"read", "write", "pointer", "member", "block", NULL};
const char *const call_kind_labels[] = {"other",
                                        "launch",
                                        "copy",
                                        "memset",
                                        "host-function",
                                        "graph-launch",
                                        "prefetch",
                                        "stream-value",
                                        "event-record",
                                        "stream-wait",
                                        "stream-sync",
                                        "event-sync",
                                        "device-sync",
                                        "stream-query",
                                        "event-query",
                                        "alloc",
                                        "free",
                                        "host-register",
                                        "host-unregister",
                                        "stream-create",
                                        "stream-destroy",
                                        "module-load",
                                        NULL};
const char *const op_kind_labels[] = {"kernel", "copy", "memset", "callback", "graph", NULL};
const char *const direction_labels[] = {"none", "upload", "download", "device",
                                        "host", "peer",   NULL};
const char *const range_kind_labels[] = {"nvtx",       "mark",    "operator", "module-load",
                                         "queue-full", "tracing", NULL};
const char *const observation_kind_labels[] = {"source-changed", "data-changed", "data-gone", NULL};

int labels_find(const char *const *labels, const char *label)
{
    for (int value = 0; labels[value]; value++)
        if (strcmp(labels[value], label) == 0)
            return value;
    return -1;
}

const char *labels_copy_name(Direction direction)
{
    static const char *const names[] = {"memcpy",      "memcpy HtoD", "memcpy DtoH",
                                        "memcpy DtoD", "memcpy HtoH", "memcpy PtoP"};
    return names[direction];
}
