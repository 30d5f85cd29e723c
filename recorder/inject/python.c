/* PyTorch runs the backward pass on threads of its own, while the thread that called `backward()`
 * waits. Reading that thread's frames from another could fault, so it lends a described copy
 * instead. It has the chance to because `backward()` begins with a launch, which fills the first
 * gradient with ones. The loan ends at the lender's next CUDA call from anywhere else. */
#include "inject/python.h"

#include "inject/python_interpreter.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { LOAN_FRAMES = 32 };

typedef struct {
    uint64_t edition;
    size_t count;
    PythonFrame frames[LOAN_FRAMES];
    PythonPlace places[LOAN_FRAMES];
} Loan;

typedef struct {
    bool known;
    Loan *borrowed; /* only on autograd threads, which last as long as the process */
} Thread;

static bool found;
static _Thread_local Thread this_thread;

static struct {
    _Atomic(const Thread *) lender; /* NULL outside a backward pass */
    _Atomic uint64_t edition;       /* the loan's, to be read without the lock */
    pthread_mutex_t lock;           /* only ever tried: whoever fails goes without */
    Loan loan;
} backward = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void thread_learn(Thread *thread)
{
    static const char autograd[] = "pt_autograd_";
    int saved_errno = errno;
    char name[16];
    if (prctl(PR_GET_NAME, name) == 0 && strncmp(name, autograd, sizeof autograd - 1) == 0)
        thread->borrowed = calloc(1, sizeof *thread->borrowed);
    thread->known = true;
    errno = saved_errno;
}

/* The functions of torch.autograd from which `backward` and `grad` reach CUDA. */
static bool starts_backward(const PythonFrame *innermost)
{
    return interpreter_function_is(innermost, "_make_grads") ||
           interpreter_function_is(innermost, "_engine_run_backward");
}

static void loan_open(const Thread *thread, const PythonFrame *frames, size_t count)
{
    if (pthread_mutex_trylock(&backward.lock) != 0) {
        backward.lender = NULL;
        return;
    }
    const Thread *lender = backward.lender;
    if (lender && lender != thread)
        count = 0; /* two passes at once share the autograd threads: no line beats a wrong one */
    if (count > LOAN_FRAMES)
        count = LOAN_FRAMES;

    Loan *loan = &backward.loan;
    if (count != loan->count || memcmp(frames, loan->frames, count * sizeof *frames) != 0) {
        for (size_t i = 0; i < count; i++) {
            loan->frames[i] = frames[i];
            interpreter_describe(&frames[i], &loan->places[i]);
        }
        loan->count = count;
        backward.edition = ++loan->edition;
    }
    backward.lender = thread;
    pthread_mutex_unlock(&backward.lock);
}

static size_t loan_borrow(Loan *copy, PythonFrame *frames, size_t limit)
{
    if (!backward.lender)
        return 0;
    if (copy->edition != backward.edition) {
        if (pthread_mutex_trylock(&backward.lock) != 0)
            return 0;
        *copy = backward.loan;
        pthread_mutex_unlock(&backward.lock);
    }
    size_t count = copy->count < limit ? copy->count : limit;
    memcpy(frames, copy->frames, count * sizeof *frames);
    return count;
}

void python_init(void)
{
    int saved_errno = errno;
    found = interpreter_find();
    errno = saved_errno;
}

size_t python_capture(PythonFrame *frames, size_t limit)
{
    if (!found)
        return 0;
    Thread *thread = &this_thread;
    if (!thread->known)
        thread_learn(thread);

    size_t count = interpreter_walk(frames, limit);
    if (thread->borrowed)
        return count + loan_borrow(thread->borrowed, frames + count, limit - count);
    if (count > 0 && starts_backward(&frames[0]))
        loan_open(thread, frames + 1, count - 1);
    else if (backward.lender == thread)
        backward.lender = NULL;
    return count;
}

void python_describe(const PythonFrame *frame, PythonPlace *place)
{
    const Loan *loan = this_thread.borrowed;
    for (size_t i = 0; loan && i < loan->count; i++) {
        if (memcmp(frame, &loan->frames[i], sizeof *frame) == 0) {
            *place = loan->places[i];
            return;
        }
    }
    interpreter_describe(frame, place);
}
