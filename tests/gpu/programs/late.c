/* Links nothing of CUDA. Loads a program that was built as a library, and runs it on a thread. */
#include "require.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static void *run(void *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *address = library ? dlsym(library, "main") : NULL;
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    int (*program)(void);
    memcpy(&program, &address, sizeof address);
    CHECK(program());
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    REQUIRE(argc == 2);
    CHECK(pthread_create(&thread, NULL, run, argv[1]));
    CHECK(pthread_join(thread, NULL));
    return 0;
}
