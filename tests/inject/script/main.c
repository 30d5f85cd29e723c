/* Runs the steps, and has those that concern the process or set up the fakes. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/script/script.h"
#include "spool/control.h"

static char *program, **next;

STEP(first_correlation)
{
    fake.correlation = (uint32_t)number;
}

STEP(driver_version)
{
    fake.driver_version = (int)number;
}

STEP(drop)
{
    fake.records_to_drop = (unsigned)number;
}

STEP(other_tool)
{
    fake.other_tool = true;
}

STEP(load_cupti_12)
{
    REQUIRE(dlopen("libcupti.so.12", RTLD_NOW));
}

STEP(print_cupti)
{
    printf("CUPTI %d\n", fake.cupti_major);
}

STEP(cupti_fails)
{
    fake.call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                   &(CUpti_StateData){.notification.result = CUPTI_ERROR_UNKNOWN});
    fake.call_back = NULL;
    fake.record = NULL;
}

STEP(limit_files)
{
    struct rlimit limit = {(rlim_t)number, (rlim_t)number};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

STEP(close_files)
{
    for (int file = STDERR_FILENO + 1; file < 1024; file++)
        close(file);
}

STEP(print_pid)
{
    printf("%d\n", getpid());
}

STEP(await_input)
{
    while (getchar() != EOF)
        continue;
}

static const SpoolControl *control(void)
{
    return control_map(getenv(SPOOL_FOLDER_VARIABLE), false);
}

STEP(await_open)
{
    for (const SpoolControl *window = control(); !window->opened_ns;)
        usleep(1000);
}

STEP(await_close)
{
    for (const SpoolControl *window = control(); !window->closed_ns;)
        usleep(1000);
}

/* Until the recorder has asked for, and got, all finished work. */
STEP(await_flush)
{
    while (fake.unflushed)
        usleep(1000);
}

/* The child takes the next `number` steps, and the parent those after them. */
STEP(in_child)
{
    pid_t child = fork();
    int status;
    if (child == 0) {
        next[number] = NULL;
    } else {
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        next += number;
    }
}

STEP(exec_rest)
{
    *--next = program;
    execv(program, next);
    abort();
}

STEP(exit_at_once)
{
    _exit((int)number);
}

STEP(exit_at_once_in_c99)
{
    _Exit((int)number);
}

STEP(exit_quickly)
{
    quick_exit((int)number);
}

STEP(die)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal((int)number, SIG_DFL);
    raise((int)number);
}

static const Step own_steps[] = {
    ROW(first_correlation),
    ROW(driver_version),
    ROW(drop),
    ROW(other_tool),
    ROW(load_cupti_12),
    ROW(print_cupti),
    ROW(cupti_fails),
    ROW(limit_files),
    ROW(close_files),
    ROW(print_pid),
    ROW(await_input),
    ROW(await_open),
    ROW(await_close),
    ROW(await_flush),
    ROW(in_child),
    ROW(exec_rest),
    ROW(exit_at_once),
    ROW(exit_at_once_in_c99),
    ROW(exit_quickly),
    ROW(die),
    {0},
};

static const Step *find(const char *name, size_t length)
{
    const Step *const tables[] = {own_steps, work_steps, form_steps, range_steps};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const Step *step = tables[i]; step->name; step++)
            if (strlen(step->name) == length && strncmp(step->name, name, length) == 0)
                return step;
    fprintf(stderr, "no step %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    program = argv[0];
    for (next = argv + 1; *next;) {
        const char *word = *next++;
        size_t length = strcspn(word, "=");
        find(word, length)->run(word[length] ? strtol(word + length + 1, NULL, 10) : 0);
    }
    return 0;
}
