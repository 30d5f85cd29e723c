#include "cli/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* Sends errno through `report` if the program cannot be started. */
static _Noreturn void become(const Child *child, char **command, const char *const *settings,
                             int report)
{
    for (; *settings; settings += 2)
        setenv(settings[0], settings[1], true);
    sigprocmask(SIG_SETMASK, &child->mask_before, NULL);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) == sizeof cause ? 126 : 127);
}

bool child_start(Child *child, char **command, const char *const *settings, Error *err)
{
    sigemptyset(&child->caught);
    sigaddset(&child->caught, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&child->caught, passed_signals[i]);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_set(err, "cannot start %s: %s", command[0], strerror(errno));
    sigprocmask(SIG_BLOCK, &child->caught, &child->mask_before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL); /* ignoring it would discard the status */

    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        signal(SIGXFSZ, child->on_size_limit);
        become(child, command, settings, report[1]);
    }
    int cause = errno;
    close(report[1]);
    bool started = child->pid > 0 && read(report[0], &cause, sizeof cause) != sizeof cause;
    close(report[0]);
    if (started) {
        /* A closed pipe must not keep us from waiting for the program. */
        signal(SIGPIPE, SIG_IGN);
        return true;
    }
    if (child->pid > 0)
        waitpid(child->pid, NULL, 0);
    child_release_signals(child);
    if (cause != ENOENT)
        return error_set(err, "cannot run %s: %s; check that it is a program and may be run",
                         command[0], strerror(cause));
    if (!strchr(command[0], '/') && access(command[0], F_OK) == 0)
        return error_set(err, "%s: no such command; for the file in this folder, write ./%s",
                         command[0], command[0]);
    return error_set(err, "%s: no such command; check its path and spelling", command[0]);
}

/* The keyboard's signals reach the program too. A hang-up goes only to a session's leader. */
static bool is_ours_alone(const Child *child, const siginfo_t *sent)
{
    if (sent->si_code != SI_KERNEL)
        return sent->si_pid != child->pid;
    return sent->si_signo == SIGALRM || (sent->si_signo == SIGHUP && getsid(0) == getpid());
}

bool child_runs(Child *child, int64_t wait_ns)
{
    siginfo_t sent;
    int number = sigtimedwait(&child->caught, &sent,
                              &(struct timespec){wait_ns / 1000000000, wait_ns % 1000000000});
    if (number > 0 && number != SIGCHLD && is_ours_alone(child, &sent))
        kill(child->pid, number);
    return waitpid(child->pid, &child->wait_status, WNOHANG) == 0;
}

void child_release_signals(const Child *child)
{
    /* Those that are pending were meant for the program. */
    while (sigtimedwait(&child->caught, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &child->mask_before, NULL);
}

int child_pass_status(const Child *child)
{
    if (!WIFSIGNALED(child->wait_status))
        return WEXITSTATUS(child->wait_status);
    int number = WTERMSIG(child->wait_status);
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would replace the program's core file */
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}
