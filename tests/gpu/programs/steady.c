/* Launches at a steady rate, and prints how much its peak memory grew after the first launch.
 * Usage: steady LAUNCHES PAUSE_US */
#include "kernels.h"
#include "require.h"

#include <sys/resource.h>
#include <unistd.h>

static long peak_kib(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage));
    return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    const unsigned long launches = strtoul(argv[1], NULL, 10);
    const useconds_t pause_us = (useconds_t)strtoul(argv[2], NULL, 10);
    uint32_t *counter, count;
    CHECK(cudaMalloc((void **)&counter, sizeof *counter));
    CHECK(cudaMemset(counter, 0, sizeof *counter));

    long first_kib = 0;
    for (unsigned long i = 0; i < launches; i++) {
        launch_increment(counter, 0);
        if (i == 0)
            first_kib = peak_kib();
        if (pause_us)
            usleep(pause_us);
    }
    CHECK(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
    REQUIRE(count == launches);
    printf("growth_kib %ld\n", peak_kib() - first_kib);
    return 0;
}
