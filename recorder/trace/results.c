#include "trace/results.h"

#include "base/memory.h"

const char *const rule_labels[] = {"default-stream-barrier",
                                   "pageable-copy",
                                   "host-to-host-copy",
                                   "blocking-copy",
                                   "implicit-sync",
                                   "excess-sync",
                                   "callback-queue",
                                   "shared-queue",
                                   "launch-blocking",
                                   "launch-bound",
                                   "managed-thrash",
                                   "race",
                                   "failed-call",
                                   "pitch-mismatch",
                                   "callback-data",
                                   "host-buffer-reused",
                                   "unrecorded-event",
                                   NULL};
const char *const confidence_labels[] = {"certain", "possible", NULL};
const char *const cause_labels[] = {"unknown",
                                    "stream-order",
                                    "default-stream",
                                    "event",
                                    "graph",
                                    "sync",
                                    "pageable-copy",
                                    "host-to-host-copy",
                                    "blocking-copy",
                                    "implicit-sync",
                                    "copy-engine",
                                    "full-gpu",
                                    "shared-queue",
                                    "callback-queue",
                                    "launch-queue",
                                    "launch-blocking",
                                    NULL};

_Static_assert(COUNT_OF(rule_labels) == RULE_COUNT + 1, "a label for each rule");
_Static_assert(COUNT_OF(cause_labels) == CAUSE_COUNT + 1, "a label for each cause");
