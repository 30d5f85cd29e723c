/* A failure that is the world's fault: a message naming the thing, the cause and the next step. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} Error;

/* Sets the message, cut to fit. The arguments may include the old message. Returns false, so
 * that `return error_set(...)` fails a function. */
bool error_set(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
