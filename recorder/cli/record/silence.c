#include "cli/record/silence.h"

#include <dlfcn.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

/* These start the program somewhere that our environment and our spool do not reach. */
static const char launchers[] = " docker podman nerdctl kubectl srun sbatch bsub jsrun qsub ssh "
                                "sudo singularity apptainer enroot ";
/* These take our place in it. */
static const char tools[] = " nsys ncu nvprof compute-sanitizer cuda-gdb ";

static bool is_one_of(const char *names, const char *name)
{
    Text word = {0};
    text_printf(&word, " %s ", name);
    bool found = strstr(names, word.bytes) != NULL;
    text_free(&word);
    return found;
}

static bool has_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    return driver && dlclose(driver) == 0;
}

static void explain_window(const RecordRequest *request, const SpoolControl *control, Error *err)
{
    if (control->opened_ns)
        error_set(err, "the program made no CUDA call while the window was open; widen it");
    else if (request->trigger == TRIGGER_DELAY)
        error_set(err, "the program ended before the delay of %s was over; shorten --delay",
                  units_duration(request->delay_ns).text);
    else if (request->trigger == TRIGGER_PROFILER)
        error_set(
            err,
            "the program never called cudaProfilerStart(); add that call, or leave out --start-on");
    else
        error_set(err,
                  "the program never began an NVTX range named '%s'; record without --start-on to "
                  "see which it has",
                  request->trigger_range);
}

void silence_explain(const RecordRequest *request, const SpoolControl *control, const Trace *trace,
                     bool saw_cuda, Error *err)
{
    const char *program = request->command[0], *name = text_base_name(program);
    if (is_one_of(tools, name))
        error_set(err,
                  "%s watches CUDA itself, and only one tool can; record the program without it",
                  name);
    else if (trace->notes.count && (!saw_cuda || trace_info(trace)->lost_records))
        error_set(err, "%s", trace_text(trace, trace->notes.rows[1].text));
    else if (saw_cuda && (request->trigger != TRIGGER_NONE || control->closed_ns))
        explain_window(request, control, err);
    else if (saw_cuda)
        error_set(err,
                  "%s started CUDA but gave it no work; check that it finds the GPU (nvidia-smi)",
                  program);
    else if (is_one_of(launchers, name))
        error_set(err,
                  "%s starts the program where the recorder cannot reach it; put record inside, as "
                  "in '%s ... streamscope record -- PROGRAM'",
                  name, name);
    else if (control->closed_ns)
        error_set(err, "%s had not started CUDA when the window closed; widen it", program);
    else if (!has_driver())
        error_set(err,
                  "%s used no CUDA, and this machine has no NVIDIA driver (libcuda.so.1); install "
                  "one, or record on a "
                  "machine with a GPU and read the trace here",
                  program);
    else
        error_set(err,
                  "%s used no CUDA; check that it reaches its GPU code, and that nothing on the "
                  "way clears "
                  "CUDA_INJECTION64_PATH from the environment",
                  program);
    error_set(err, "no trace was written: %s", err->message);
}
