/* Which step of a call stack is the user's call. tests/inject does the same with nvcc's own code.
 */
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "collect/trails.h"
#include "support/unit.h"

static Trace trace;
static Trails trails;

static int set_up(void **state)
{
    (void)state;
    trace_init(&trace);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    trails_free(&trails);
    trace_free(&trace);
    return 0;
}

typedef struct {
    const char *function;
    const char *file; /* Python's if it ends in .py */
    uint32_t line;    /* from the function's first */
    const char *module;
    bool takes_stream;
} Sketch;

static TrailStep step_of(const Sketch *sketch)
{
    const char *module = sketch->module ? sketch->module : "/work/app";
    const char *file = sketch->file ? sketch->file : "";
    bool python = text_ends_with(file, ".py");
    Ownership ownership = ownership_of_module(module);
    if (python)
        ownership.owner = ownership_is_users_python(file, false) ? OWNER_USER : OWNER_LIBRARY;
    else if (ownership.owner == OWNER_USER)
        ownership = ownership_of_function(sketch->function, file);
    return (TrailStep){
        .place = {trace_intern_text(&trace, sketch->function), trace_intern_text(&trace, file),
                  sketch->line,
                  .stream_parameter =
                      trace_intern_text(&trace, sketch->takes_stream ? "stream" : "")},
        .module = trace_intern_text(&trace, text_base_name(module)),
        .library = trace_intern_text(&trace, ownership.library),
        .address = 0x40,
        .owner = ownership.owner,
        .python = python,
    };
}

/* Innermost first. The stack launches `kernel`, unless that is NULL. */
#define STACK(kernel, ...) add_stack(kernel, (Sketch[]){__VA_ARGS__, {0}})

static Id add_stack(const char *kernel, const Sketch *sketches)
{
    TrailStep steps[8];
    size_t count = 0;
    for (; sketches[count].function; count++)
        steps[count] = step_of(&sketches[count]);
    Id stack = trails_add(&trails, &trace, steps, count);
    trails_of(&trails, stack)->launches = kernel != NULL;
    trails_of(&trails, stack)->kernel = trace_intern_text(&trace, kernel);
    return stack;
}

/* As "FUNCTION:LINE LIBRARY". */
static const char *site_of(Id stack)
{
    static char words[128];
    trails_settle(&trails, &trace, stack);
    const Site *site = &trace.sites.rows[trace.stacks.rows[stack].site];
    snprintf(words, sizeof words, "%s:%u%s%s", trace_text(&trace, site->function), site->line,
             site->library ? " " : "", trace_text(&trace, site->library));
    return words;
}

#define AT(name, source, number)                               \
    {                                                          \
        .function = (name), .file = (source), .line = (number) \
    }
#define IN(name, path)                       \
    {                                        \
        .function = (name), .module = (path) \
    }
#define BARE(name)         \
    {                      \
        .function = (name) \
    }
#define WRAPPER(name, number)                                                      \
    {                                                                              \
        .function = (name), .file = "k.cu", .line = (number), .takes_stream = true \
    }
#define MAIN AT("main", "app.c", 40)

TEST(stubs_and_the_kernels_own_host_function_are_skipped)
{
    assert_string_equal(
        site_of(STACK("void ns::scale<float>(float*)",
                      AT("cudaLaunchKernel<char>", "/cuda/include/cuda_runtime.h", 9),
                      AT("__device_stub__ZN2ns5scaleIfEEvPT_", "/tmp/k.cudafe1.stub.c", 9),
                      AT("ns::scale<float>", "k.cu", 3), MAIN)),
        "main:40");
    assert_string_equal(site_of(STACK("scale(float*)", BARE("__device_stub__Z5scalePf"),
                                      BARE("step"), BARE("main"))),
                        "step:0");
}

TEST(a_thin_wrapper_is_skipped_until_it_proves_to_do_more)
{
    Id launch = STACK("k()", WRAPPER("go", 2), MAIN);
    assert_string_equal(site_of(launch), "main:40");
    assert_string_equal(site_of(STACK(NULL, WRAPPER("go", 3), MAIN)), "go:3");
    assert_string_equal(site_of(launch), "go:2");
}

TEST(a_long_function_or_one_without_a_stream_is_no_wrapper)
{
    assert_string_equal(site_of(STACK("k()", WRAPPER("long", 30), MAIN)), "long:30");
    assert_string_equal(site_of(STACK("k()", AT("go", "k.cu", 2), MAIN)), "go:2");
}

TEST(a_wrapper_that_a_library_calls_is_the_site)
{
    assert_string_equal(
        site_of(STACK("k()", WRAPPER("go", 2), IN("GOMP_parallel", "/usr/lib/libgomp.so.1"), MAIN)),
        "go:2");
}

TEST(a_library_is_skipped_and_named_however_it_was_linked)
{
    assert_string_equal(site_of(STACK("k()", IN("", "/cuda/libcublasLt.so.13"),
                                      IN("cublasSgemm", "/cuda/libcublas.so.13"), MAIN)),
                        "main:40 cuBLAS");
    assert_string_equal(site_of(STACK("k()", BARE("gemm_inner"), BARE("cublasSgemm"), MAIN)),
                        "main:40 cuBLAS");
    assert_string_equal(site_of(STACK("k()", AT("run", "/cuda/include/cub/scan.cuh", 5),
                                      AT("sort", "/cuda/include/thrust/sort.h", 5), MAIN)),
                        "main:40 Thrust");
}

TEST(python_gives_the_users_line_unless_native_code_has_one)
{
#define TORCH                                                        \
    IN("at::copy", "/env/site-packages/torch/lib/libtorch_cuda.so"), \
        AT("forward", "/env/site-packages/torch/nn.py", 7)
    assert_string_equal(site_of(STACK(NULL, TORCH, AT("train", "train.py", 88))), "train:88");
    assert_string_equal(site_of(STACK(NULL, TORCH)), "forward:7");
    assert_string_equal(site_of(STACK(NULL, BARE("extension"), AT("train", "train.py", 88))),
                        "train:88");
    assert_string_equal(
        site_of(STACK(NULL, AT("extension", "e.cu", 5), AT("train", "train.py", 88))),
        "extension:5");
}

TEST(a_stack_without_the_users_code_still_has_a_site)
{
    assert_string_equal(
        site_of(STACK(NULL, IN("", "/cuda/libnccl.so.2"), IN("proxy", "/cuda/libnccl.so.2"),
                      IN("clone", "/lib/libc.so.6"))),
        "proxy:0 NCCL");
    assert_string_equal(site_of(STACK(NULL, BARE(""))), "app+0x40:0");
}

TEST(the_users_own_names_are_not_taken_for_a_librarys)
{
    const char *const programs[] = {"/home/ann/app", "/opt/sim/libsolver.so", "/usr/local/bin/sim",
                                    "/home/ann/bin/python_bench", "/libs/libsolver.so"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_int_equal(ownership_of_module(programs[i]).owner, OWNER_USER);
    assert_int_equal(ownership_of_function("cublas_test", "blas.c").owner, OWNER_USER);
    assert_int_equal(ownership_of_module("/usr/bin/python3.12").owner, OWNER_INTERPRETER);
    assert_int_equal(ownership_of_module("/env/bin/python").owner, OWNER_INTERPRETER);
    assert_int_equal(ownership_of_module("/lib64/libfoo.so").owner, OWNER_LIBRARY);
}

static uint64_t return_address;

__attribute__((noinline)) static void note_return_address(void)
{
    return_address = (uintptr_t)__builtin_return_address(0);
}

enum { INLINED_LINE = __LINE__ + 3 };
__attribute__((always_inline)) static inline void inlined(const void *stream)
{
    note_return_address();
    assert_null(stream);
}

static int take_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = info->dlpi_addr;
    return 1;
}

/* What the file at `path` has at the place of the last note_return_address(). */
static Places locate(const char *path, uint8_t build_id, bool with_lines)
{
    uint64_t bias = 0;
    dl_iterate_phdr(take_bias, &bias);
    SpoolModule *module = memory_zeroed(1, sizeof *module + strlen(path) + 1);
    module->build_id[0] = build_id;
    memcpy(module->path, path, strlen(path) + 1);
    Binary *binary = binary_open(module, &trace);
    Places places = {0};
    binary_locate(binary, return_address - 1 - bias, with_lines, &places);
    binary_close(binary);
    free(module);
    return places;
}

TEST(an_address_gives_each_inlined_function_and_its_line)
{
    const uint32_t line = __LINE__ + 1;
    inlined(NULL);
    Places symbol = locate("/proc/self/exe", 0, false), places = locate("/proc/self/exe", 0, true);
    assert_string_equal(trace_text(&trace, symbol.items[0].function), __func__);
    assert_int_equal(symbol.items[0].file, 0);
    if (places.items[0].file) { /* else this is a build without -g */
        assert_int_equal(places.count, 2);
        assert_string_equal(trace_text(&trace, places.items[0].function), "inlined");
        assert_string_equal(trace_text(&trace, places.items[0].stream_parameter), "stream");
        assert_string_equal(text_base_name(trace_text(&trace, places.items[0].file)),
                            "test_sites.c");
        assert_int_equal(places.items[0].line, INLINED_LINE);
        assert_string_equal(trace_text(&trace, places.items[1].function), __func__);
        assert_int_equal(places.items[1].line, line);
    }
    free(symbol.items);
    free(places.items);
}

TEST(a_file_that_is_gone_rebuilt_or_no_program_gives_no_names)
{
    inlined(NULL);
    const char *const paths[] = {"absent", ".", "/dev/null", "LICENSE", "/proc/self/exe"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Places places = locate(paths[i], 1, true);
        assert_int_equal(places.count, 1);
        assert_int_equal(places.items[0].function | places.items[0].file, 0);
        free(places.items);
    }
    assert_int_equal(trace.notes.count, 1);
}

int main(void)
{
#define WITH_TRACE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_TRACE(stubs_and_the_kernels_own_host_function_are_skipped),
        WITH_TRACE(a_thin_wrapper_is_skipped_until_it_proves_to_do_more),
        WITH_TRACE(a_long_function_or_one_without_a_stream_is_no_wrapper),
        WITH_TRACE(a_wrapper_that_a_library_calls_is_the_site),
        WITH_TRACE(a_library_is_skipped_and_named_however_it_was_linked),
        WITH_TRACE(python_gives_the_users_line_unless_native_code_has_one),
        WITH_TRACE(a_stack_without_the_users_code_still_has_a_site),
        WITH_TRACE(the_users_own_names_are_not_taken_for_a_librarys),
        WITH_TRACE(an_address_gives_each_inlined_function_and_its_line),
        WITH_TRACE(a_file_that_is_gone_rebuilt_or_no_program_gives_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
