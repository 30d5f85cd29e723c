/* The names that users and SQL see for the model's enums: by value, each list ending in NULL. */
#ifndef TRACE_LABELS_H
#define TRACE_LABELS_H

#include "trace/rows.h"

extern const char *const source_labels[];
extern const char *const stream_kind_labels[];
extern const char *const site_kind_labels[];
extern const char *const memory_kind_labels[];
extern const char *const access_kind_labels[];
extern const char *const call_kind_labels[];
extern const char *const op_kind_labels[];
extern const char *const direction_labels[];
extern const char *const range_kind_labels[];
extern const char *const observation_kind_labels[];

/* The value that `label` stands for, or -1. */
int labels_find(const char *const *labels, const char *label);

/* An operation's name for a copy: "memcpy HtoD". */
const char *labels_copy_name(Direction direction);

#endif
