#include "inject/session.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "inject/caretaker.h"
#include "inject/thread.h"
#include "spool/writer.h"

/* Long past any queue, and long before correlation ids can wrap. */
#define LATE_WORK_LIMIT_NS (600 * (int64_t)1000000000)

Session session;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool tried;
static _Atomic uint32_t first_late_correlation;

static void forget_parent(void)
{
    session.traces_cuda = false;
    session.file = NULL;
    tried = false;
    pthread_mutex_init(&lock, NULL);
    spool_forget();
    thread_forget_all();
    caretaker_forget();
}

bool session_begin(void)
{
    if (atomic_load_explicit(&tried, memory_order_acquire))
        return session.file != NULL;
    pthread_mutex_lock(&lock);
    const char *folder = getenv(SPOOL_FOLDER_VARIABLE);
    if (!tried && folder && !session.control && (session.control = control_map(folder, false)))
        pthread_atfork(NULL, NULL, forget_parent);
    if (!tried && folder && session.control && !session.control->closed_ns) {
        session.file = spool_open(folder, caretaker_wake);
        if (!session.file)
            session.control->failure = (uint32_t)errno;
    }
    tried = true;
    pthread_mutex_unlock(&lock);
    return session.file != NULL;
}

bool session_takes_call(uint32_t correlation)
{
    if (control_is_open(session.control))
        return true;
    uint32_t unset = 0;
    if (session.control->closed_ns && !first_late_correlation)
        atomic_compare_exchange_strong(&first_late_correlation, &unset, correlation);
    return false;
}

bool session_takes_work(uint32_t correlation, int64_t start_ns)
{
    int64_t opened_ns = session.control->opened_ns, closed_ns = session.control->closed_ns;
    uint32_t first_late = first_late_correlation;
    if (!opened_ns)
        return false;
    return !closed_ns || (start_ns - closed_ns < LATE_WORK_LIMIT_NS &&
                          (!first_late || (int32_t)(correlation - first_late) < 0));
}

bool session_trigger(Trigger trigger, bool open)
{
    if (session.control->trigger != trigger)
        return false;
    return open ? control_open_window(session.control)
                : session.control->opened_ns && control_close_window(session.control);
}
