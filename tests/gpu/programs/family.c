/* Launches before and after each of two children: one that is only forked and never uses CUDA,
 * and one that executes this program again and launches too. */
#include "kernels.h"
#include "require.h"

#include <sys/wait.h>
#include <unistd.h>

enum { BURST = 100 };

static void burst(uint32_t *counter)
{
    for (int i = 0; i < BURST; i++) {
        /* [launch] */
        launch_increment(counter, 0);
    }
    CHECK(cudaDeviceSynchronize());
}

static void run_child(const char *program)
{
    pid_t child = fork();
    if (child == 0) {
        if (program)
            CHECK(execl(program, program, "child", (char *)NULL));
        exit(0); /* runs the exit handlers that it inherited */
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status);
}

int main(int argc, char **argv)
{
    uint32_t *counter;
    CHECK(cudaMalloc((void **)&counter, sizeof *counter));
    burst(counter);
    if (argc > 1)
        return 0;
    run_child(NULL);
    burst(counter);
    run_child(argv[0]);
    burst(counter);
    return 0;
}
