/* Usage: test_callback_data LIBRARY..., each a build of programs.c. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "base/text.h"
#include "collect/variables.h"
#include "inject/watch/callback_data.h"
#include "programs.h"
#include "support/unit.h"

#ifdef __aarch64__
enum { FRAME_POINTER = 29 };
#else
enum { FRAME_POINTER = 6 };
#endif

typedef struct {
    void (*callback)(void *);
    void *data;
    CallbackData *watch;
} Queued;

typedef struct {
    StackFrame frames[8];
    size_t count;
} Unwound;

static char **libraries;
static ARRAY(Queued) queued;
static ARRAY(StackData) reports;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    Unwound *stack = data;
    stack->frames[stack->count++] = (StackFrame){_Unwind_GetIP(context), _Unwind_GetCFA(context),
                                                 _Unwind_GetGR(context, FRAME_POINTER)};
    return stack->count < COUNT_OF(stack->frames) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void queue(void (*callback)(void *), void *data)
{
    Unwound stack = {0};
    __builtin_unwind_init(); /* saves the frame pointer, so that every frame has one to give */
    _Unwind_Backtrace(add_frame, &stack);
    CallbackData *watch = callback_data_watch((uint64_t)callback, data, stack.frames, stack.count);
    ARRAY_PUSH(queued, (Queued){callback, data, watch});
}

static void run_queued(void)
{
    for (size_t i = 0; i < queued.count; i++) {
        StackData report;
        if (callback_data_before(queued.items[i].watch, &report))
            ARRAY_PUSH(reports, report);
        queued.items[i].callback(queued.items[i].data);
        if (callback_data_after(queued.items[i].watch, &report))
            ARRAY_PUSH(reports, report);
    }
    queued.count = 0;
}

static void expect_reports(Dwfl *dwfl, const char *label, const char *expected)
{
    Trace trace;
    trace_init(&trace);
    Variables variables = {0};
    Text text = {0};
    for (size_t i = 0; i < reports.count; i++) {
        Observation seen;
        if (variables_observe(&variables, dwfl, &reports.items[i], &trace, &seen))
            text_printf(&text, "%s %s %u;", seen.kind == OBSERVED_DATA_GONE ? "gone" : "changed",
                        trace_text(&trace, seen.variable), seen.variable_bytes);
    }
    reports.count = 0;
    if (strcmp(text_string(&text), expected) != 0)
        fail_msg("%s: \"%s\", not \"%s\"", label, text_string(&text), expected);
    text_free(&text);
    variables_free(&variables);
    trace_free(&trace);
}

static int no_separate_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                            const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

TEST(only_changes_inside_the_variable_count)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = no_separate_file};
    assert_non_null(*libraries);
    for (char **path = libraries; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        assert_non_null(library);
        Dwfl *dwfl = dwfl_begin(&callbacks);
        assert_int_equal(dwfl_linux_proc_report(dwfl, getpid()), 0);
        dwfl_report_end(dwfl, NULL, NULL);
        print_message("%s\n", text_base_name(*path));
        for (const Program *program = dlsym(library, "programs"); program->name; program++) {
            program->run(&(FakeStream){queue, run_queued});
            expect_reports(dwfl, program->name, program->expected);
        }
        dwfl_end(dwfl);
        dlclose(library);
    }
}

static void do_nothing(void *data)
{
    (void)data;
}

#define ON_THE_REAL_STACK __attribute__((no_sanitize_address))

ON_THE_REAL_STACK TEST(without_debug_information_only_the_first_word_counts)
{
    int data[2] = {0};
    queue(do_nothing, data);
    data[1] = 1;
    run_queued();
    expect_reports(NULL, "neighbour", "");

    queue(do_nothing, data);
    data[0] = 1;
    run_queued();
    expect_reports(NULL, "first word", "changed  0;");
}

/* The first callback is still running while the value goes 0, 1, 2 and a second one is queued. */
static ON_THE_REAL_STACK bool overlap_is_reported(bool callback_writes)
{
    int value = 0;
    StackData report;
    CallbackData *first = callback_data_watch(1, &value, NULL, 0);
    callback_data_before(first, &report);
    value = 1;
    CallbackData *second = callback_data_watch(1, &value, NULL, 0);
    value = 2;
    callback_data_after(first, &report);
    bool reported = callback_data_before(second, &report) && report.changed[0] & 1;
    value += callback_writes;
    return (callback_data_after(second, &report) && report.changed[0] & 1) || reported;
}

TEST(a_change_during_a_callback_is_the_hosts_unless_that_callback_writes)
{
    assert_true(overlap_is_reported(false));
    assert_false(overlap_is_reported(true));
}

static ON_THE_REAL_STACK void *queue_and_exit(void *unused)
{
    int data = 0;
    queue(do_nothing, &data);
    return unused;
}

TEST(an_unmapped_stack_is_gone_and_does_not_fault)
{
    size_t size_bytes = 1 << 20;
    void *stack =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, size_bytes);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, queue_and_exit, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    mprotect(stack, size_bytes, PROT_NONE);
    run_queued();
    expect_reports(NULL, "exited", "gone  0;");
    munmap(stack, size_bytes);
}

ON_THE_REAL_STACK TEST(other_pointers_and_too_many_callbacks_go_unwatched)
{
    assert_null(callback_data_watch(1, NULL, NULL, 0));
    assert_null(callback_data_watch(1, &libraries, NULL, 0));
    assert_null(callback_data_watch(1, (void *)UINT64_MAX, NULL, 0));

    int data = 0;
    for (int i = 0; i < 2000; i++)
        queue(do_nothing, &data);
    assert_null(queued.items[1999].watch);
    callback_data_cancel(queued.items[5].watch);
    queued.items[5].watch = callback_data_watch(1, &data, NULL, 0);
    assert_non_null(queued.items[5].watch);
    run_queued();
    expect_reports(NULL, "unchanged", "");
}

int main(int argc, char **argv)
{
    (void)argc;
    libraries = argv + 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_changes_inside_the_variable_count),
        cmocka_unit_test(without_debug_information_only_the_first_word_counts),
        cmocka_unit_test(a_change_during_a_callback_is_the_hosts_unless_that_callback_writes),
        cmocka_unit_test(an_unmapped_stack_is_gone_and_does_not_fault),
        cmocka_unit_test(other_pointers_and_too_many_callbacks_go_unwatched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
