/* Gets the last GPU records out of a process that ends by itself. */
#ifndef INJECT_EXITS_H
#define INJECT_EXITS_H

/* Runs caretaker_finish() at exit(), and at the _exit() with which Python ends its workers. */
void exits_watch(void);

#endif
