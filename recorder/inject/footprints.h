/* Reads, from the parameters of a copy or a memset, which bytes it touches. Each function serves a
 * call and its Async form, whose parameters begin alike. */
#ifndef INJECT_FOOTPRINTS_H
#define INJECT_FOOTPRINTS_H

#include "inject/thread.h"

/* The driver's calls. */
void footprints_copy(Thread *thread, const void *parameters);
void footprints_upload(Thread *thread, const void *parameters);
void footprints_download(Thread *thread, const void *parameters);
void footprints_device_copy(Thread *thread, const void *parameters);
void footprints_peer_copy(Thread *thread, const void *parameters);
void footprints_host_to_array(Thread *thread, const void *parameters);
void footprints_array_to_host(Thread *thread, const void *parameters);
void footprints_copy_2d(Thread *thread, const void *parameters);
void footprints_copy_3d(Thread *thread, const void *parameters);
void footprints_set_8(Thread *thread, const void *parameters);
void footprints_set_16(Thread *thread, const void *parameters);
void footprints_set_32(Thread *thread, const void *parameters);
void footprints_set_2d_8(Thread *thread, const void *parameters);
void footprints_set_2d_16(Thread *thread, const void *parameters);
void footprints_set_2d_32(Thread *thread, const void *parameters);

/* The runtime's, for calls that it rejects without asking the driver. */
void footprints_runtime_copy(Thread *thread, const void *parameters);
void footprints_runtime_copy_2d(Thread *thread, const void *parameters);
void footprints_runtime_set(Thread *thread, const void *parameters);
void footprints_runtime_set_2d(Thread *thread, const void *parameters);

#endif
