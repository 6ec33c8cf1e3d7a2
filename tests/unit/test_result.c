/* The four renderers, each given the same result. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "replay/render/result.h"

static char *render(enum output_format format, void (*write)(struct result *))
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    struct result *result = result_open(stream, format);
    write(result);
    result_close(result);
    fclose(stream);
    return text;
}

static void check(enum output_format format, void (*write)(struct result *), const char *expected)
{
    g_autofree char *text = render(format, write);
    g_assert_cmpstr(text, ==, expected);
}

static const struct result_column columns[] = {
    {"name", "Name", COLUMN_NAME},
    {"total_ns", "Total", COLUMN_DURATION | COLUMN_MINOR},
    {"bytes", "Bytes", COLUMN_BYTES | COLUMN_OPTIONAL},
    {"share", NULL, COLUMN_PERCENT | NOT_IN_CSV},
};

static void write_example(struct result *result)
{
    RESULT_FIELD(result, "is_whole", (bool)true);
    RESULT_SECTION(result, "kernels", columns);
    result_heading(result, "GPU <%d>", 0);
    RESULT_ROW(result, "=a\n\"b\"", 1500, NO_CELL, 12.5);
    RESULT_SECTION(result, "parts", columns);
    result_end(result);
    RESULT_ROW(result, result_printf(result, "%s", "\xff<"), -2, CELL_IF(false, 1), NAN);
    result_end(result);
}

static void test_text(void)
{
    check(OUTPUT_TEXT, write_example,
          "\nGPU <0>\n"
          "Name         Total\n"
          "=a\\x0a\"b\"  1.50 us\n"
          "\\xff<        -2 ns\n");
}

static void test_json(void)
{
    check(OUTPUT_JSON, write_example,
          "{\n  \"is_whole\": true,\n  \"kernels\": [\n    {\n      \"name\": \"=a\\n\\\"b\\\"\",\n"
          "      \"total_ns\": 1500,\n      \"share\": 12.5,\n      \"parts\": [\n      ]\n    },\n"
          "    {\n      \"name\": \"\\\\xff<\",\n      \"total_ns\": -2,\n      \"share\": null\n"
          "    }\n  ]\n}\n");
}

static void test_csv(void)
{
    check(OUTPUT_CSV, write_example,
          "name,total_ns,bytes\r\n\"'=a\\x0a\"\"b\"\"\",1500,\r\n\\xff<,-2,\r\n");
}

static void test_html(void)
{
    check(OUTPUT_HTML, write_example,
          "<h2>GPU &lt;0&gt;</h2>\n<table id=\"kernels\"><thead><tr><th class=\"\">Name</th>"
          "<th class=\"n minor\">Total</th><th class=\"n\">Bytes</th></tr></thead><tbody>\n"
          "<tr><td>=a\\x0a&quot;b&quot;</td><td class=\"n minor\">1.50 us</td>"
          "<td class=\"n\">–</td></tr>\n"
          "<tr><td>\\xff&lt;</td><td class=\"n minor\">-2 ns</td><td class=\"n\">–</td></tr>\n"
          "</tbody></table>\n");
}

static void write_chosen(struct result *result)
{
    RESULT_SECTION(result, "kernels", columns);
    result_show_columns(result, "bytes name");
    RESULT_ROW(result, "copy", 5, 2048, 1.0);
}

static void test_chosen_columns(void)
{
    check(OUTPUT_TEXT, write_chosen, "   Bytes  Name\n2.00 KiB  copy\n");
    check(OUTPUT_CSV, write_chosen, "name,total_ns,bytes\r\ncopy,5,2048\r\n");
}

static void fail_halfway(struct result *result)
{
    struct error error = {0};
    error_add(&error, "disk");
    error_add(&error, "cannot");
    result_list(result, "values");
    RESULT_FIELD(result, NULL, UINT64_MAX);
    result_failure(result, &error);
}

static void test_failure_leaves_valid_json(void)
{
    check(
        OUTPUT_JSON, fail_halfway,
        "{\n  \"values\": [\n    18446744073709551615\n  ],\n  \"status\": \"failed\",\n"
        "  \"error\": {\n    \"message\": \"cannot\",\n    \"causes\": [\n      \"disk\"\n    ],\n"
        "    \"hint\": \"\"\n  }\n}\n");
}

/* More rows than text holds back, and only the last has a value in the column of bytes. */
static void write_long_table(struct result *result)
{
    g_autofree char *name = g_strnfill(1 << 20, 'n');
    RESULT_SECTION(result, "kernels", columns);
    for (unsigned i = 0; i < 20; i++)
        RESULT_ROW(result, name, 1, CELL_IF(i == 19, 77), 0.0);
}

static void test_long_table_loses_no_column(void)
{
    g_autofree char *text = render(OUTPUT_TEXT, write_long_table);
    g_assert_true(g_str_has_suffix(text, "nnn   1 ns   77 B\n"));
    g_assert_cmpuint(strlen(text), <, 1 << 16);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/result/text", test_text);
    g_test_add_func("/result/json", test_json);
    g_test_add_func("/result/csv", test_csv);
    g_test_add_func("/result/html", test_html);
    g_test_add_func("/result/failure-leaves-valid-json", test_failure_leaves_valid_json);
    g_test_add_func("/result/long-table-loses-no-column", test_long_table_loses_no_column);
    g_test_add_func("/result/chosen-columns", test_chosen_columns);
    return g_test_run();
}
