/* Folds a polling loop into one record for each stream or event. The records stay on the thread's
 * desk until it makes some other call. */
#ifndef INJECT_POLLS_H
#define INJECT_POLLS_H

#include "inject/thread.h"

/* Takes a query that gave success or "not ready". */
void polls_add(Thread *thread, const SpoolCall *query);

void polls_commit(Thread *thread);

/* After any other call, on any thread: a repeated success may now prove something new. */
void polls_note_work(void);

#endif
