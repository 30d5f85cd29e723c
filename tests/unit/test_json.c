#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "support/unit.h"

typedef struct {
    Json json;
    char *text;
    size_t length;
} Document;

static Json *begin_list(Document *document, int indented_depth)
{
    document->json = (Json){open_memstream(&document->text, &document->length),
                            .indented_depth = indented_depth};
    json_begin_array(&document->json, NULL);
    return &document->json;
}

static void expect_list(Document *document, const char *expected)
{
    json_end_array(&document->json);
    fclose(document->json.out);
    assert_string_equal(document->text, expected);
    free(document->text);
}

TEST(numbers_are_exact)
{
    Document document;
    Json *json = begin_list(&document, 0);
    json_integer(json, NULL, INT64_MIN);
    json_unsigned(json, NULL, UINT64_MAX);
    json_integer(json, NULL, 0);
    json_thousandths(json, NULL, -5);
    json_thousandths(json, NULL, INT64_MAX);
    json_real(json, NULL, 0.1);
    json_real(json, NULL, 0.1 + 0.2);
    json_real(json, NULL, INFINITY);
    expect_list(&document, "[-9223372036854775808,18446744073709551615,0,-0.005,"
                           "9223372036854775.807,0.1,0.30000000000000004,null]\n");
}

TEST(any_bytes_become_a_valid_string_that_cannot_steer_a_terminal)
{
    Document document;
    Json *json = begin_list(&document, 0);
    json_string(json, NULL, "\"\\\n\x1b\x7f\xc2\x9b");
    json_string(json, NULL, "\xc3\xa9\xff\xe2\x82");
    json_bytes(json, NULL, "a\0b", 3);
    json_string(json, NULL, NULL);
    expect_list(&document, "[\"\\\"\\\\\\n\\u001b\\u007f\\u009b\","
                           "\"\xc3\xa9\\ufffd\\ufffd\\ufffd\",\"a\\u0000b\",null]\n");
}

TEST(only_the_outer_levels_are_indented)
{
    Document document;
    Json *json = begin_list(&document, 2);
    json_begin_object(json, NULL);
    json_begin_array(json, "inner");
    json_bool(json, NULL, true);
    json_bool(json, NULL, false);
    json_end_array(json);
    json_end_object(json);
    json_begin_object(json, NULL);
    json_end_object(json);
    expect_list(&document, "[\n  {\n    \"inner\": [true,false]\n  },\n  {}\n]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_exact),
        cmocka_unit_test(any_bytes_become_a_valid_string_that_cannot_steer_a_terminal),
        cmocka_unit_test(only_the_outer_levels_are_indented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
