/* Builds small synthetic traces by hand, with times that a reader can check by eye. */
#ifndef SUPPORT_SKETCH_H
#define SUPPORT_SKETCH_H

#include "trace/trace.h"

/* Starts a synthetic trace with process 1, device 1 (shaped like an H100), thread 1, and the
 * legacy stream as stream 1 (number 7). */
void sketch_init(Trace *trace);

enum { SKETCH_LEGACY = 1 };

/* Numbered from 13, in device 1 and context 1. */
Id sketch_stream(Trace *trace, StreamKind kind);
Id sketch_thread(Trace *trace);

/* A call of `name` from sketch.cu:`line`. The form's thread is 1 if left out. */
Id sketch_call(Trace *trace, const char *name, uint32_t line, CallForm form, int64_t start_ns,
               int64_t end_ns);

/* An operation of `call`. The form's stream is the call's if left out. */
Id sketch_op(Trace *trace, const char *name, Id call, OpForm form, int64_t start_ns,
             int64_t end_ns);

#endif
