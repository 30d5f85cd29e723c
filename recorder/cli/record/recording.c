#include "cli/record/recording.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/location.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/meter.h"
#include "cli/record/child.h"
#include "cli/record/destination.h"
#include "cli/record/folder.h"
#include "cli/record/room.h"
#include "cli/record/silence.h"
#include "cli/report/report.h"
#include "cli/terminal.h"
#include "collect/collector.h"

enum { DRAIN_PERIOD_NS = 100 * 1000 * 1000, CLOCK_STEP_NS = 50 * 1000 * 1000 };

typedef struct {
    const RecordRequest *request;
    Destination destination;
    Folder folder;
    Room room;
    Child child;
    Trace trace;
    Collector *collector;
    uint64_t committed_rows; /* UINT64_MAX before the first commit */
    bool write_failed;
    bool stopped_early;
} Run;

/* A Python program is named after its script. Arguments stay out of the trace, this name too. */
static void add_default_name(Text *name, char **command)
{
    const char *program = text_base_name(command[0]);
    size_t length = strlen(program);
    for (char **argument = command + 1;
         text_starts_with(text_base_name(command[0]), "python") && *argument; argument++) {
        if (text_ends_with(*argument, ".py")) {
            program = text_base_name(*argument);
            length = strlen(program) - strlen(".py");
            break;
        }
    }
    text_add_bytes(name, program, length);
}

static char *find_library(Error *err)
{
    char *path = location_beside_program("../lib/streamscope/libstreamscope-inject.so");
    char *library = realpath(path, NULL);
    free(path);
    if (!library)
        error_set(
            err,
            "this build cannot record, since it was made without CUPTI; install the CUDA toolkit "
            "(12.2 or later) and run './run build' again");
    return library;
}

bool recording_has_rows(const Trace *trace)
{
    return trace->calls.count || trace->ops.count;
}

static bool commit(Run *run, Error *err)
{
    uint64_t rows = (uint64_t)run->trace.calls.count + run->trace.ops.count +
                    run->trace.ranges.count + run->trace.notes.count;
    if (rows == run->committed_rows ||
        (!run->destination.writer && !recording_has_rows(&run->trace)))
        return true;
    run->committed_rows = rows;
    return destination_claim(&run->destination, err) &&
           writer_commit(run->destination.writer, &run->trace, err);
}

/* Opens and closes the window when that is due. Returns how long we may sleep. */
static int64_t steer_window(const RecordRequest *request, SpoolControl *control)
{
    int64_t now_ns = spool_now_ns();
    if (request->trigger == TRIGGER_DELAY && now_ns - control->origin_ns >= request->delay_ns)
        control_open_window(control);
    int64_t opened_ns = control->opened_ns, left_ns = DRAIN_PERIOD_NS;
    if (opened_ns && request->duration_ns)
        left_ns = request->duration_ns - (now_ns - opened_ns);
    else if (!opened_ns && request->trigger == TRIGGER_DELAY)
        left_ns = request->delay_ns - (now_ns - control->origin_ns);
    if (left_ns <= 0)
        control_close_window(control);
    return left_ns > 0 ? MIN(left_ns, DRAIN_PERIOD_NS) : DRAIN_PERIOD_NS;
}

static void follow(Run *run)
{
    const RecordRequest *request = run->request;
    SpoolControl *control = run->folder.control;
    int64_t clock_gap_ns = spool_now_ns() - units_now_ns();

    while (child_runs(&run->child, steer_window(request, control))) {
        collector_drain(run->collector);
        Error cause;
        run->write_failed = run->write_failed || !commit(run, &cause);
        const char *shortage = run->write_failed ? "the trace could not be written"
                                                 : room_shortage(&run->room, &run->trace);
        if (shortage && control_close_window(control)) {
            run->stopped_early = true;
            trace_note(&run->trace, "Recording stopped early, since %s; the program ran on.",
                       shortage);
        }
        if (request->max_size_bytes &&
            destination_size_bytes(&run->destination) >= request->max_size_bytes &&
            control_close_window(control))
            trace_note(
                &run->trace,
                "Recording stopped when the trace reached --max-size (%s); the program ran on.",
                units_size((uint64_t)request->max_size_bytes).text);
    }
    int64_t step_ns = spool_now_ns() - units_now_ns() - clock_gap_ns;
    if (llabs(step_ns) > CLOCK_STEP_NS)
        trace_note(&run->trace,
                   "The system clock jumped by %s during the run, and so do the trace's times.",
                   units_duration(step_ns).text);
}

void recording_announce(const Trace *trace, const char *path)
{
    Terminal terminal = terminal_of(stderr);
    terminal_end_line(&terminal);
    report_print(stderr, trace, &(ReportOptions){.brief = true});
    terminal_end_line(&terminal);

    /* Quoted for the shell where it needs that. */
    Text word = {0};
    bool plain =
        !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+")];
    text_add(&word, plain ? "" : "'");
    text_add(&word, path[0] == '-' ? "./" : "");
    for (const char *at = path; *at; at++)
        text_add_bytes(&word, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_add(&word, plain ? "" : "'");
    terminal_put(&terminal, STYLE_PLAIN, "Wrote %s. See it: streamscope view %s", path, word.bytes);
    terminal_end_line(&terminal);
    text_free(&word);
}

/* Returns whether the trace is complete, so that the spool may go. */
static bool conclude(Run *run, Error *err)
{
    Trace *trace = &run->trace;
    collector_finish(run->collector);
    if (!recording_has_rows(trace)) {
        silence_explain(run->request, run->folder.control, trace,
                        collector_saw_cuda(run->collector), err);
        return true;
    }
    trace_info(trace)->cut_short |= run->stopped_early;
    if (WIFSIGNALED(run->child.wait_status)) {
        trace_info(trace)->cut_short = true;
        trace_note(trace, "The program was ended by signal %d (%s).",
                   WTERMSIG(run->child.wait_status), strsignal(WTERMSIG(run->child.wait_status)));
    }
    Meter meter;
    progress_begin(meter_start(&meter), "Analysing", 0);
    analysis_run(trace);
    trace_forget_spool(trace);
    bool written = destination_claim(&run->destination, err) &&
                   writer_finish(run->destination.writer, trace, err);
    meter_stop(&meter);
    if (!written)
        return error_set(err,
                         "%s. The recording is safe in its spool: make room, then run 'streamscope "
                         "recover %s -o FILE'",
                         err->message, run->folder.path);
    if (!run->request->quiet)
        recording_announce(trace, run->destination.path.bytes);
    return true;
}

static bool start(Run *run, const char *library, Error *err)
{
    const RecordRequest *request = run->request;
    SpoolControl *control = run->folder.control;
    snprintf(control->program, sizeof control->program, "%s", text_base_name(request->command[0]));
    control->trigger = request->trigger;
    control->trigger_range = request->trigger_range ? control_text_key(request->trigger_range) : 0;
    if (request->trigger == TRIGGER_NONE)
        control_open_window(control);

    run->room = room_measure(run->folder.path, run->destination.path.bytes);
    run->collector = collector_open(run->folder.path, control, &run->trace);
    TextId spool = trace_intern_text(&run->trace, run->folder.path);
    trace_info(&run->trace)->spool = spool;
    const char *settings[] = {SPOOL_FOLDER_VARIABLE,
                              run->folder.path,
                              "CUDA_INJECTION64_PATH",
                              library,
                              "NVTX_INJECTION64_PATH",
                              library,
                              NULL};
    return commit(run, err) && child_start(&run->child, request->command, settings, err);
}

int recording_run(const RecordRequest *request, Error *err)
{
    const char *other_tool = getenv("CUDA_INJECTION64_PATH");
    if (other_tool && *other_tool) {
        error_set(err,
                  "another tool already watches CUDA here (CUDA_INJECTION64_PATH is %s), and only "
                  "one can; "
                  "run outside it, or unset that variable",
                  other_tool);
        return EXIT_BAD_INPUT;
    }
    Run run = {.request = request, .folder.lock = -1, .committed_rows = UINT64_MAX};
    run.child.on_size_limit = signal(SIGXFSZ, SIG_IGN);
    trace_init(&run.trace);
    Text name = {0};
    add_default_name(&name, request->command);
    char *library = find_library(err);
    bool started =
        library &&
        destination_open(&run.destination, request->output, name.bytes, request->overwrite, err) &&
        folder_create(&run.folder, request->kept_spool, err) && start(&run, library, err);
    bool complete = true;
    if (started) {
        follow(&run);
        child_release_signals(&run.child);
        complete = conclude(&run, err);
    }
    if (run.collector) {
        /* For any process that outlives the program. */
        run.folder.control->outlived = control_close_window(run.folder.control);
        collector_close(run.collector);
    }
    destination_close(&run.destination, recording_has_rows(&run.trace));
    folder_close(&run.folder, started && (request->kept_spool || !complete));
    trace_free(&run.trace);
    text_free(&name);
    free(library);
    if (!started)
        return EXIT_BAD_INPUT;
    if (WIFSIGNALED(run.child.wait_status))
        command_print_error(err);
    int status = child_pass_status(&run.child);
    return status == 0 && !complete ? EXIT_BAD_INPUT : status;
}
