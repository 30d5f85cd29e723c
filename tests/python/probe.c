/* Stands where a CUDA call would: Python calls it through ctypes, and it takes the stack. */
#include "inject/python.h"

#include <pthread.h>
#include <sys/prctl.h>

#define EXPORT __attribute__((visibility("default")))

enum { PROBE_FRAMES = 64 };

/* checks.py declares the same structure. */
typedef struct {
    size_t limit, count;
    PythonFrame frames[PROBE_FRAMES];
    PythonPlace places[PROBE_FRAMES];
} Stack;

typedef struct {
    Stack *stack;
    const char *thread_name;
    void (*callback)(void);
} Errand;

EXPORT void probe_capture(Stack *stack);
/* On a new thread of that name: captures, or else runs `callback` if there is one. */
EXPORT void probe_on_thread(Stack *stack, const char *thread_name, void (*callback)(void));
/* For timing. Returns the number of frames seen in all. */
EXPORT size_t probe_repeat(size_t times);

__attribute__((constructor)) static void probe_init(void)
{
    python_init();
}

void probe_capture(Stack *stack)
{
    stack->count = python_capture(stack->frames, stack->limit);
    for (size_t i = 0; i < stack->count; i++)
        python_describe(&stack->frames[i], &stack->places[i]);
}

static void *run_errand(void *argument)
{
    const Errand *errand = argument;
    prctl(PR_SET_NAME, errand->thread_name);
    if (errand->callback)
        errand->callback();
    else
        probe_capture(errand->stack);
    return NULL;
}

void probe_on_thread(Stack *stack, const char *thread_name, void (*callback)(void))
{
    Errand errand = {stack, thread_name, callback};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_errand, &errand) == 0)
        pthread_join(thread, NULL);
}

size_t probe_repeat(size_t times)
{
    PythonFrame frames[PROBE_FRAMES];
    size_t total = 0;
    for (size_t i = 0; i < times; i++)
        total += python_capture(frames, PROBE_FRAMES);
    return total;
}
