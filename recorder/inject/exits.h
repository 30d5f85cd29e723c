/* Gets the last GPU records out of a process that ends by itself. */
#ifndef INJECT_EXITS_H
#define INJECT_EXITS_H

/* Tells the caretaker of exit(), of the _exit() with which Python ends its workers, and of exec. */
void exits_watch(void);

#endif
