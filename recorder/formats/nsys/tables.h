/* What the readers of an export's tables share. */
#ifndef FORMATS_NSYS_TABLES_H
#define FORMATS_NSYS_TABLES_H

#include <sqlite3.h>

#include "formats/draft/draft.h"

typedef struct {
    Id chain;
    uint32_t depth; /* 0 is the innermost */
    TextId function;
    TextId module;
    const char *module_path; /* which stays out of the trace */
} ChainLink;

typedef struct {
    Draft draft;
    Trace *trace;
    /* StringIds also holds arguments and the like, so only what rows use reaches the trace. */
    Arena string_bytes;
    Map strings; /* from a string id to its bytes */
    Map texts;   /* from a string id to its text in the trace */
    ARRAY(ChainLink) links;
    Map stacks; /* from a call chain's id to its stack */
    Map gpus;   /* from a GPU's id to 1 + its place in `gpu_rows` */
    Map gpus_by_ordinal;
    ARRAY(Device) gpu_rows;
    unsigned settings; /* a bit for each that has been seen */
    int64_t last_ns;   /* the latest end of a call */
} Nsys;

/* How one table is read. Tables with no rows do not exist, and columns come and go between
 * versions, so a column whose name ends in '?' reads as NULL where it is absent. */
typedef struct {
    const char *name;
    const char *columns; /* parted by spaces */
    void (*take)(Nsys *nsys, sqlite3_value **row);
} NsysTable;

/* Each list ends in a table with no name. They are read in this order. */
extern const NsysTable nsys_chain_tables[], nsys_activity_tables[], nsys_target_tables[];

/* Makes stacks of the links that `nsys_chain_tables` gathered. */
void nsys_build_stacks(Nsys *nsys);

/* Where the file leaves it unsaid, gives each device its GPU and each process its framework. */
void nsys_complete_target(Nsys *nsys);

/* What a string id stands for, now in the trace; 0 for NULL and for an unknown id. */
TextId nsys_text(Nsys *nsys, sqlite3_value *id);

/* The same, not added to the trace, for the name of an API or a module. Every row may ask, so one
 * past the limit reads as "". */
enum { NSYS_NAME_LIMIT_BYTES = 1024 };
const char *nsys_name(const Nsys *nsys, sqlite3_value *id);

static inline bool value_is_null(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL;
}

static inline uint32_t value_u32(sqlite3_value *value)
{
    return (uint32_t)sqlite3_value_int64(value);
}

static inline const char *value_text(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? text : "";
}

/* From a globalPid or a globalTid. */
static inline uint32_t value_pid(sqlite3_value *value)
{
    return (uint32_t)((uint64_t)sqlite3_value_int64(value) >> 24) & 0xffffff;
}

static inline uint32_t value_tid(sqlite3_value *value)
{
    return value_u32(value) & 0xffffff;
}

#endif
