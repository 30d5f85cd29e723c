#include "support/unit.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/sort.h"
#include "base/source.h"
#include "base/units.h"

static char folder[] = "/tmp/streamscope-base-XXXXXX";
static Error err;

static void write_file(const char *path, const char *contents)
{
    FILE *file = fopen(path, "w");
    fputs(contents, file);
    fclose(file);
}

static void assert_file(const char *path, const char *line)
{
    Text text = {0};
    assert_true(source_read_lines(&text, path, 1, 1));
    assert_string_equal(text.bytes, line);
    text_free(&text);
}

static int count_files(void)
{
    DIR *listing = opendir(".");
    int count = -2;
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

TEST(a_map_agrees_with_an_array_through_puts_and_removals)
{
    uint64_t plain[500] = {0}, seed = 1;
    size_t count = 0;
    Map map = {0};
    assert_int_equal(map_get(&map, 0), 0);
    for (int i = 0; i < 50000; i++) {
        uint64_t key = random_below(&seed, COUNT_OF(plain)), value = random_below(&seed, 3);
        assert_int_equal(map_get(&map, key << 40), plain[key]);
        count = count + (value != 0) - (plain[key] != 0);
        map_put(&map, key << 40, plain[key] = value);
        assert_int_equal(map.count, count);
    }
    map_free(&map);
}

TEST(sorting_is_stable_for_any_spread_of_keys)
{
    const uint64_t spreads[] = {1, 5, 3000, (uint64_t)1 << 40};
    uint64_t seed = 1;
    for (size_t round = 0; round < 40; round++) {
        static int64_t keys[120000];
        static SortItem items[COUNT_OF(keys)];
        const uint64_t most[] = {70, 600, COUNT_OF(keys)};
        uint32_t count = (uint32_t)random_below(&seed, most[round % 3]);
        for (uint32_t i = 0; i < count; i++) {
            keys[i] =
                (int64_t)random_below(&seed, spreads[round % 4]) - 2 + (round < 20 ? 0 : i / 3);
            if (round % 5 == 0 && i % 50 == 1)
                keys[i] = i % 100 == 1 ? INT64_MAX : INT64_MIN;
            items[i] = (SortItem){keys[i], i};
        }
        sort_items(items, count);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(items[i].key, keys[items[i].id]);
            assert_true(i == 0 || items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].id < items[i].id));
        }
    }
}

TEST(printable_text_cannot_steer_a_terminal)
{
    static const char *const cases[][2] = {
        {"é€😀", "é€😀"},
        {"a\033[0m\n\x7f", "a\\x1b[0m\\x0a\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a one-character escape */
        {"\xc0\x80", "\\xc0\\x80"},          /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
        {"\xe2\x82", "\\xe2\\x82"},          /* cut short */
    };
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_clear(&text);
        text_add_printable(&text, cases[i][0]);
        assert_string_equal(text_string(&text), cases[i][1]);
    }
    text_free(&text);
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(units_duration(999).text, "999 ns");
    assert_string_equal(units_duration(999500).text, "1.00 ms");
    assert_string_equal(units_duration(-24060000).text, "-24.1 ms");
    assert_string_equal(units_duration(86400000000000).text, "86400 s");
    assert_string_equal(units_size(4 << 20).text, "4.00 MiB");
    assert_string_equal(units_count(202008).text, "202,008");
    assert_string_equal(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

TEST(typed_quantities_are_exact_or_refused)
{
    int64_t value;
    assert_true(units_parse_duration("86399.999999999 s", 0, &value));
    assert_int_equal(value, 86399999999999);
    assert_true(units_parse_duration("3", 1000, &value));
    assert_int_equal(value, 3000);
    assert_true(units_parse_size("64K", &value));
    assert_int_equal(value, 65536);
    static const char *const refused[] = {"",      "3",     "ms",    "-1ms",
                                          "1,5ms", "nan s", "1e30s", "2 days"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(units_parse_duration(refused[i], 0, &value));
}

TEST(an_output_appears_whole_and_replaces_only_when_asked)
{
    Output output;
    assert_true(output_begin(&output, "out", false, &err));
    write_file(output.draft_path, "mine");
    write_file("out", "somebody else's, meanwhile");
    assert_false(output_end(&output, true, &err));
    assert_non_null(strstr(err.message, "already exists"));

    for (int written = 0; written < 2; written++) {
        assert_true(output_begin(&output, "out", true, &err));
        write_file(output.draft_path, "mine");
        assert_int_equal(output_end(&output, written, &err), written);
        assert_file("out", written ? "mine\n" : "somebody else's, meanwhile\n");
        assert_int_equal(count_files(), 1);
    }
    unlink("out");
    assert_false(output_begin(&output, "no/folder", true, &err));
    assert_false(output_begin(&output, ".", true, &err));
}

TEST(an_interrupt_or_a_lack_of_memory_leaves_no_draft)
{
    for (int interrupted = 0; interrupted <= 1; interrupted++) {
        if (fork() == 0) {
            Output output;
            signal(SIGINT, SIG_DFL);
            if (!output_begin(&output, "out", false, &err))
                _exit(0);
            if (interrupted)
                raise(SIGINT);
            memory_exhausted();
        }
        int status = 0;
        wait(&status);
        assert_int_equal(status, interrupted ? W_EXITCODE(0, SIGINT) : W_EXITCODE(2, 0));
        assert_int_equal(count_files(), 0);
    }
}

TEST(a_source_line_is_shown_only_while_it_is_unchanged)
{
    write_file("a.cu", "one\n  launch(x);  \nthree");
    uint32_t hash = source_line_hash("a.cu", 2);
    Text text = {0};
    write_file("a.cu", "one\r\n\tlaunch(x);\r\n");
    assert_true(source_add_line(&text, "a.cu", 2, hash));
    write_file("a.cu", "one\nlaunch(y);\n");
    assert_false(source_add_line(&text, "a.cu", 2, hash));
    assert_string_equal(text.bytes, "launch(x);");
    assert_int_equal(source_line_hash("a.cu", 3), 0);
    assert_int_equal(source_line_hash(".", 1), 0);
    text_free(&text);
    unlink("a.cu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_puts_and_removals),
        cmocka_unit_test(sorting_is_stable_for_any_spread_of_keys),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(typed_quantities_are_exact_or_refused),
        cmocka_unit_test(an_output_appears_whole_and_replaces_only_when_asked),
        cmocka_unit_test(an_interrupt_or_a_lack_of_memory_leaves_no_draft),
        cmocka_unit_test(a_source_line_is_shown_only_while_it_is_unchanged),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
