/* Stands in for a CUDA program and the injected library together, so that `record` can be tested
 * with no toolkit: `spooler COUNT [COMMAND...]` spools that many launches, then becomes COMMAND.
 * `spooler wait` ends when the recording does. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spool/control.h"
#include "support/spools.h"

int main(int argc, char **argv)
{
    const char *folder = getenv(SPOOL_FOLDER_VARIABLE);
    if (strcmp(argv[1], "wait") == 0) {
        for (const SpoolControl *control = control_map(folder, false); !control->closed_ns;)
            usleep(1000);
        return 0;
    }
    SpoolFile *file = spool_open(folder, spool_care);
    if (!file)
        return 100;
    file->traces_cuda = true;
    SpoolLane lane = {.tid = file->pid};
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        spools_write_launch(&lane, (uint32_t)i);
    file->ended = true;
    return argc > 2 ? execvp(argv[2], argv + 2) : 0;
}
