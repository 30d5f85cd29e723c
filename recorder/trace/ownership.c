#include "trace/ownership.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct {
    const char *pattern;
    Ownership ownership;
} Pattern;

#define LIBRARY(name)             \
    {                             \
        OWNER_LIBRARY, name, NULL \
    }
#define FRAMEWORK(name)           \
    {                             \
        OWNER_LIBRARY, NULL, name \
    }

/* Each pattern is a part of a path. */
static const Pattern modules[] = {
    {"/libstreamscope-inject.so", {.owner = OWNER_TRACER}},
    {"/libToolsInjection", {.owner = OWNER_TRACER}},
    {"/libcupti.so", {.owner = OWNER_TRACER}},
    {"/libcuda.so", {.owner = OWNER_TRACER}},
    {"/libunwind.so", {.owner = OWNER_TRACER}},
    {"/libcudart", {.owner = OWNER_RUNTIME}},
    {"/libpython3", {.owner = OWNER_INTERPRETER}},
    {"/libcublas", LIBRARY("cuBLAS")},
    {"/libcudnn", LIBRARY("cuDNN")},
    {"/libcufft", LIBRARY("cuFFT")},
    {"/libcurand", LIBRARY("cuRAND")},
    {"/libcusolver", LIBRARY("cuSOLVER")},
    {"/libcusparse", LIBRARY("cuSPARSE")},
    {"/libcutensor", LIBRARY("cuTENSOR")},
    {"/libnccl", LIBRARY("NCCL")},
    {"/libnpp", LIBRARY("NPP")},
    {"/libnvjpeg", LIBRARY("nvJPEG")},
    {"/libnvinfer", LIBRARY("TensorRT")},
    {"/libnvshmem", LIBRARY("NVSHMEM")},
    {"/libaccdevice", LIBRARY("OpenACC")},
    {"/libacchost", LIBRARY("OpenACC")},
    {"/libcudafor", LIBRARY(NULL)},
    {"/libmpi.", LIBRARY("MPI")},
    {"/libuct", LIBRARY("UCX")},
    {"/libucp.", LIBRARY("UCX")},
    {"/libtorch", FRAMEWORK("PyTorch")},
    {"/libc10", FRAMEWORK("PyTorch")},
    {"/jaxlib/", FRAMEWORK("JAX")},
    {"/jax_plugins/", FRAMEWORK("JAX")},
    {"/cupy/", FRAMEWORK("CuPy")},
    {"/cupy_backends/", FRAMEWORK("CuPy")},
    {"/site-packages/", LIBRARY(NULL)},
    {"/dist-packages/", LIBRARY(NULL)},
    {"/lib-dynload/", LIBRARY(NULL)},
    {"/libc.so", LIBRARY(NULL)},
    {"/libc-2.", LIBRARY(NULL)},
    {"/libstdc++.so", LIBRARY(NULL)},
    {"/libgomp", LIBRARY(NULL)},
    {"/libffi", LIBRARY(NULL)},
};

static const Pattern files[] = {
    {"/thrust/", LIBRARY("Thrust")},           {"/cub/", LIBRARY("CUB")},
    {"/include/cutlass/", LIBRARY("CUTLASS")}, {"/cccl/", LIBRARY(NULL)},
    {"/include/cuda/", LIBRARY(NULL)},         {"/include/crt/", LIBRARY(NULL)},
    {"/cuda_runtime.h", LIBRARY(NULL)},        {"/cuda_runtime_api.h", LIBRARY(NULL)},
    {".cudafe1.stub.c", LIBRARY(NULL)},        {"/include/c++/", LIBRARY(NULL)},
    {"/usr/include/", LIBRARY(NULL)},
};

/* Each pattern is the start of a name: statically linked code, which has no debug information. */
static const Pattern functions[] = {
    {"cublas", LIBRARY("cuBLAS")},     {"cudnn", LIBRARY("cuDNN")},
    {"cufft", LIBRARY("cuFFT")},       {"curand", LIBRARY("cuRAND")},
    {"cusolver", LIBRARY("cuSOLVER")}, {"cusparse", LIBRARY("cuSPARSE")},
    {"nccl", LIBRARY("NCCL")},         {"thrust::", LIBRARY("Thrust")},
    {"cub::", LIBRARY("CUB")},         {"cuda::", LIBRARY(NULL)},
    {"std::", LIBRARY(NULL)},          {"cudaLaunch", LIBRARY(NULL)},
    {"cudaMalloc", LIBRARY(NULL)},     {"cudaMemcpy", LIBRARY(NULL)},
    {"__cuda", LIBRARY(NULL)},         {"libcudart_static_", LIBRARY(NULL)},
};

static bool contains(const char *text, const char *part)
{
    return strstr(text, part) != NULL;
}

static Ownership match(const Pattern *rules, size_t count, const char *text,
                       bool (*fits)(const char *, const char *))
{
    for (size_t i = 0; i < count; i++)
        if (fits(text, rules[i].pattern))
            return rules[i].ownership;
    return (Ownership){.owner = OWNER_USER};
}

Ownership ownership_of_module(const char *path)
{
    const char *python = strstr(path, "/bin/python");
    if (python && strchr("23", python[strlen("/bin/python")])) /* or the path ends there */
        return (Ownership){.owner = OWNER_INTERPRETER};
    Ownership found = match(modules, COUNT_OF(modules), path, contains);
    if (found.owner == OWNER_USER &&
        (text_starts_with(path, "/usr/lib") || text_starts_with(path, "/lib/") ||
         text_starts_with(path, "/lib64/")) &&
        contains(path, ".so"))
        found.owner = OWNER_LIBRARY;
    return found;
}

Ownership ownership_of_function(const char *function, const char *file)
{
    if (contains(function, "__device_stub_"))
        return (Ownership){.owner = OWNER_LIBRARY};
    return *file ? match(files, COUNT_OF(files), file, contains)
                 : match(functions, COUNT_OF(functions), function, text_starts_with);
}

bool ownership_is_users_python(const char *file, bool is_script)
{
    /* Names in angle brackets are generated code, apart from what the user typed in. */
    if (file[0] == '<')
        return strcmp(file, "<stdin>") == 0 || text_starts_with(file, "<python-input-") ||
               (is_script && strcmp(file, "<string>") == 0);
    return !contains(file, "/site-packages/") && !contains(file, "/dist-packages/") &&
           !contains(file, "/lib/python3") && !contains(file, "/torchinductor_");
}

bool ownership_is_profiler(const char *file)
{
    return contains(file, "/torch/profiler/profiler.py") ||
           contains(file, "/torch/autograd/profiler.py");
}
