/* The command line, and the state that it asks for. */
#ifndef VIEWER_OPTIONS_H
#define VIEWER_OPTIONS_H

#include "state/app.h"

enum { DEFAULT_WIDTH_PT = 1600, DEFAULT_HEIGHT_PT = 900 };

/* Strings point into the arguments, and are NULL where not given. */
typedef struct {
    bool help;
    const char *paths[2];
    const char *png;
    int width_pt; /* 0 if not given; so are the height and the scale */
    int height_pt;
    float scale;
    bool light;
    bool has_range;
    Span range;
    const char *only;
    const char *finding;
    const char *what_if;
    const char *search;
    const char *sql;
    const char *commands;
    const char *state_path;
} Options;

extern const char options_help[];

bool options_parse(Options *options, int argc, char **argv, Error *err);

/* Starts to load the traces. */
void options_open(const Options *options, App *app);

/* Once they have loaded: selects, predicts and frames as asked, and waits for that. */
bool options_apply(const Options *options, App *app, Error *err);

#endif
