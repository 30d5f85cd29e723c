/* The recorded program: starting it, passing signals on to it, and ending as it did. */
#ifndef CLI_RECORD_CHILD_H
#define CLI_RECORD_CHILD_H

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    pid_t pid;
    int wait_status;
    sigset_t caught;
    sigset_t mask_before;
    /* SIGXFSZ's action before we first wrote a file; set by the caller. */
    void (*on_size_limit)(int);
} Child;

/* Starts `command` with our input, output and environment, and `settings` (pairs of name and value,
 * ending in NULL) on top. From here on, signals that would end us go to it instead. */
bool child_start(Child *child, char **command, const char *const *settings, Error *err);

/* Waits up to `wait_ns`. Returns false once the program has ended. */
bool child_runs(Child *child, int64_t wait_ns);

/* Lets signals end us again. */
void child_release_signals(const Child *child);

/* Returns the program's exit status, or dies of the signal that it died of. */
int child_pass_status(const Child *child);

#endif
