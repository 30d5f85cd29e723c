#include "formats/draft/python.h"

#include <string.h>

#include "base/text.h"
#include "trace/ownership.h"

/* PyTorch drops the folders of sys.path from file names, so packages are known by name. */
bool python_is_users(const Trace *trace, const Frame *frame)
{
    const char *file = trace_text(trace, frame->file);
    static const char *const starts[] = {
        "torchinductor_", "torch/",     "torchvision/", "triton/",         "numpy/",     "cupy/",
        "contextlib.",    "functools.", "threading.",   "runpy.",          "importlib/", "copy.py",
        "concurrent/",    "asyncio/",   "typing.py",    "multiprocessing/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(file, starts[i]))
            return false;
    return *file && !strstr(file, "/torch/") && ownership_is_users_python(file, false);
}

Frame python_frame(Trace *trace, const char *name)
{
    const char *close = strstr(name, "): ");
    const char *open = close ? memrchr(name, '(', (size_t)(close - name)) : NULL;
    if (!open)
        return (Frame){.function = trace_intern_text(trace, name)};
    Text file = {0};
    text_add_bytes(&file, name, (size_t)(open - name));
    for (char *slash = file.bytes; (slash = strchr(slash, '\\'));)
        *slash = '/';
    Frame frame = {.function = trace_intern_text(trace, close + strlen("): ")),
                   .file = trace_intern_text(trace, file.bytes),
                   .line = (uint32_t)strtoul(open + 1, NULL, 10)};
    text_free(&file);
    return frame;
}
