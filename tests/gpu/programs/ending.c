/* Launches a burst of kernels, pauses for over a second, launches another, and ends as told.
 * Usage: ending segfault|abort|_exit|sticky|reset|wait|stuck */
#include "kernels.h"
#include "require.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BURST = 1000, PAUSE_US = 1100000, STICKY_STATUS = 3 };

static uint32_t *counter;

static void burst(void)
{
    for (int i = 0; i < BURST; i++)
        launch_increment(counter, 0);
}

/* For the test to send its signal. Closing the input lets the program go on. */
static void wait_for_input(void)
{
    printf("pid %d\n", (int)getpid());
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    const char *how = argv[1];
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    signal(SIGINT, SIG_DFL); /* a shell's background jobs inherit it ignored */
    CHECK(kernels_load());
    CHECK(cudaMalloc((void **)&counter, sizeof *counter));

    burst();
    if (strcmp(how, "stuck") == 0) {
        /* About 8 s long, with its record in the same buffer as the burst's. */
        launch_scramble(counter, counter, 1, UINT32_MAX, 0);
        usleep(2 * PAUSE_US);
        raise(SIGKILL);
    }
    CHECK(cudaDeviceSynchronize());
    usleep(PAUSE_US);
    burst();
    CHECK(cudaDeviceSynchronize());

    if (strcmp(how, "segfault") == 0) {
        raise(SIGSEGV);
    } else if (strcmp(how, "abort") == 0) {
        abort();
    } else if (strcmp(how, "_exit") == 0) {
        _exit(0);
    } else if (strcmp(how, "sticky") == 0) {
        launch_fill(NULL, 1, 0, 0);
        REQUIRE(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
        return STICKY_STATUS;
    } else if (strcmp(how, "reset") == 0) {
        CHECK(cudaDeviceReset());
        CHECK(cudaMalloc((void **)&counter, sizeof *counter));
    } else {
        REQUIRE(strcmp(how, "wait") == 0);
        wait_for_input();
    }
    burst();
    CHECK(cudaDeviceSynchronize());
    printf("finished 1\n");
    return 0;
}
