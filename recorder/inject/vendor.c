#include "inject/vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inject/thread.h"

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13, OLDEST_VERSION = 20 /* CUPTI 12.2 */ };

Vendor vendor;

bool vendor_bind(void *library, const char *name, void *slot)
{
    void *address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

static void *open_in(const char *folder, const char *below, int major, int flags)
{
    char path[PATH_MAX];
    if (!folder ||
        snprintf(path, sizeof path, "%s%slibcupti.so.%d", folder, below, major) >= PATH_MAX)
        return NULL;
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
}

static int find_runtime(struct dl_phdr_info *info, size_t size, void *folder)
{
    (void)size;
    const char *name = strstr(info->dlpi_name, "/libcudart.so");
    if (name)
        snprintf(folder, PATH_MAX, "%.*s", (int)(name - info->dlpi_name), info->dlpi_name);
    return name != NULL;
}

/* Beside the program's own runtime first, as toolkits and Python packages lay it out: a framework
 * that loads CUPTI later gets whichever copy came first. */
static void *open_installed(int major)
{
    static const char *const below[] = {"/",
                                        "/lib64/",
                                        "/lib/",
                                        "/extras/CUPTI/lib64/",
                                        "/../../cuda_cupti/lib/",
                                        "/../extras/CUPTI/lib64/"};
    char runtime[PATH_MAX];
    const char *folders[] = {dl_iterate_phdr(find_runtime, runtime) ? runtime : NULL,
                             "",
                             getenv("CUDA_HOME"),
                             getenv("CUDA_PATH"),
                             BUILD_TOOLKIT,
                             "/usr/local/cuda"};
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++) {
        if (folders[i] && !*folders[i])
            library = open_in("", "", major, 0); /* the loader's own search */
        else
            for (size_t j = 0; !library && j < sizeof below / sizeof *below; j++)
                library = open_in(folders[i], below[j], major, 0);
    }
    return library;
}

static void *open_cupti(int driver_major)
{
    const char *chosen = getenv("STREAMSCOPE_CUPTI");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        library = open_in("", "", major, RTLD_NOLOAD);
    /* A CUPTI that is newer than the driver cannot start. */
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        if (major <= driver_major)
            library = open_installed(major);
    return library;
}

/* Returns the major version of CUDA that the driver supports. */
static int bind_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return NEWEST_MAJOR;
    vendor_bind(driver, "cuDeviceGetAttribute", &vendor.device_attribute);
    vendor_bind(driver, "cuDeviceGetName", &vendor.device_name);
    vendor_bind(driver, "cuDeviceGetUuid_v2", &vendor.device_uuid);
    vendor_bind(driver, "cuStreamGetCtx", &vendor.stream_context);
    vendor_bind(driver, "cuStreamIsCapturing", &vendor.stream_is_capturing);
    vendor_bind(driver, "cuStreamGetCaptureInfo_v2", &vendor.stream_capture);
    vendor_bind(driver, "cuGraphGetNodes", &vendor.graph_nodes);
    vendor_bind(driver, "cuGraphNodeGetType", &vendor.node_type);
    vendor_bind(driver, "cuFuncGetParamInfo", &vendor.function_parameter);
    vendor_bind(driver, "cuKernelGetParamInfo", &vendor.kernel_parameter);
    CUresult (*get_version)(int *);
    int version;
    return vendor_bind(driver, "cuDriverGetVersion", &get_version) &&
                   get_version(&version) == CUDA_SUCCESS
               ? version / 1000
               : NEWEST_MAJOR;
}

bool vendor_load(void)
{
    int driver_major = bind_driver();
    void *library = open_cupti(driver_major);
    bool complete = library != NULL;
#define F(name) complete = complete && vendor_bind(library, #name, &vendor.name);
    VENDOR_CUPTI_FUNCTIONS(F)
#undef F
    complete = complete && vendor.cuptiGetVersion(&vendor.cupti_version) == CUPTI_SUCCESS &&
               vendor.cupti_version >= OLDEST_VERSION;
    dlerror(); /* so that the program does not find ours */
    if (!complete)
        thread_problem(
            "No CUPTI library from 12.2 to 13 was found for this driver (CUDA %d), so no GPU work "
            "was recorded. Install the CUDA toolkit's CUPTI, or set STREAMSCOPE_CUPTI to the "
            "path of libcupti.so.",
            driver_major);
    return complete;
}

bool vendor_check(CUptiResult result, const char *what)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = "an unknown error";
    vendor.cuptiGetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        thread_problem(
            "Another profiler or debugger already holds CUPTI, which serves one tool at a time, "
            "so no GPU work was recorded. Run the program without that tool.");
    else
        thread_problem(
            "CUPTI could not %s (%s). Check that the driver is at least as new as CUPTI, "
            "and that this GPU supports tracing.",
            what, name);
    return false;
}
