/* The CUDA calls that we follow, and how to read each. Callback numbers come from CUPTI by name, so
 * one build serves every CUPTI that has the call. */
#ifndef INJECT_APIS_H
#define INJECT_APIS_H

#include "inject/thread.h"

typedef void ApiHook(Thread *thread, const void *parameters);

typedef enum {
    STREAM_NONE,
    STREAM_DEFAULT,   /* the call has no stream parameter, and works in the default stream */
    STREAM_CONTEXT,   /* it concerns the whole context, which its legacy stream stands for */
    STREAM_PARAMETER, /* plus the parameter's offset */
} StreamRule;

typedef struct {
    const char *name; /* without _ptsz or _ptds; a runtime call's also without its version */
    CallKind kind;    /* CALL_OTHER: it is no record, and is only followed for its hooks */
    uint16_t flags;
    uint16_t stream; /* a StreamRule */
    ApiHook *enter;
    /* A driver call's runs after success. A runtime call's runs if it failed before the driver. */
    ApiHook *leave;
} Api;

/* Each ends in a row with no name. */
extern const Api driver_apis[], runtime_apis[];

typedef struct {
    const Api *api;
    bool per_thread;
} ApiEntry;

/* Enables our callbacks for `subscriber`. */
bool apis_enable(void *subscriber);

/* NULL for a call that we do not follow. */
const ApiEntry *apis_find(bool driver, uint32_t id);

#endif
