/* Our one thread in the program. It fetches finished GPU records on a timer, so that a kill loses
 * little, and keeps spool chunks ready, so that no CUDA call waits for the disk. */
#ifndef INJECT_CARETAKER_H
#define INJECT_CARETAKER_H

#include <stdbool.h>

bool caretaker_start(void);
void caretaker_wake(void);

/* Has it fetch all that is left and end, and waits a bounded time for that. Safe in a signal
 * handler, and does nothing in a child process. */
void caretaker_finish(void);

/* Around an exec, which ends the process without an exit, unless it fails. */
void caretaker_before_exec(void);
void caretaker_after_exec(void);

/* In the child of a fork. */
void caretaker_forget(void);

#endif
