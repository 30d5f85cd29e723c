/* `streamscope view`: hands over to streamscope-view, so that this program needs no SDL2. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/location.h"
#include "cli/command.h"

static int run(int argc, char **argv, Error *err)
{
    (void)argc;
    char *viewer = location_beside_program("streamscope-view");
    argv[0] = viewer;
    execv(viewer, argv);
    if (errno == ENOENT)
        error_set(err, "this build has no viewer; install SDL2 and run './run build', or copy the "
                       "trace to a machine that has one");
    else
        error_set(err, "cannot start %s: %s", viewer, strerror(errno));
    free(viewer);
    return EXIT_BAD_INPUT;
}

const Command view_command = {
    .name = "view",
    .rank = 3,
    .summary = "Open a trace's timeline, or draw it to a PNG",
    .run = run, /* the viewer prints its own help */
};
