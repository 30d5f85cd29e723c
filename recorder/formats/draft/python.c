#include "formats/draft/python.h"

#include <string.h>

#include "base/text.h"

/* PyTorch drops the folders of sys.path from file names, so packages are known by name. */
bool python_is_users(const Trace *trace, const Frame *frame)
{
    const char *file = trace_text(trace, frame->file);
    static const char *const starts[] = {
        "<",           "torch/",     "torchvision/", "triton/",         "numpy/",     "cupy/",
        "contextlib.", "functools.", "threading.",   "runpy.",          "importlib/", "copy.py",
        "concurrent/", "asyncio/",   "typing.py",    "multiprocessing/"};
    static const char *const parts[] = {"-packages/", "/lib/python", "/torch/", "torchinductor_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(file, starts[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(file, parts[i]))
            return false;
    return frame->file != 0;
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
