/* Everything that a key or a button can do. The table feeds the keys, the help and the tests. */
#ifndef STATE_COMMANDS_H
#define STATE_COMMANDS_H

#include "state/app.h"

typedef enum { NEEDS_NOTHING, NEEDS_PREVIEW, NEEDS_TRACE } Needs;

typedef struct {
    const char *group;
    const char *name;
    /* Separated by spaces. A key is a capital, a symbol or a name such as PageUp, after "Ctrl+",
     * "Shift+" or both in that order. A symbol takes no "Shift+". */
    const char *keys;
    const char *help;
    void (*run)(App *app, int step);
    int step;
    Needs needs;
} ViewCommand;

/* Ends in a row with no name. */
extern const ViewCommand commands[];

/* Both return NULL if there is none. */
const ViewCommand *commands_named(const char *name);
const ViewCommand *commands_for_key(const char *key);

void commands_run(App *app, const ViewCommand *command);

/* Ticks a finding for the prediction, or clears its tick. */
void commands_tick(App *app, Id finding);

#endif
