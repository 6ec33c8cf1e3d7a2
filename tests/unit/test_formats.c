#include <glib.h>

#include "replay/input/json_node.h"
#include "replay/input/rank.h"
#include "replay/input/rocprofv3/csv_number.h"
#include "replay/model/args.h"
#include "replay/model/collective.h"

static int32_t rank_of(void (*find)(struct origin *, const char *), const char *text)
{
    struct origin origin = {0};
    find(&origin, text);
    return origin.has_rank ? origin.rank : -1;
}

static void test_ranks(void)
{
    static const struct {
        const char *text;
        int32_t rank;
    } paths[] =
        {
            {"job/trace_3.rpd", 3},
            {"trace_3.json.gz", 3},
            {"rank12_iter16.json", 12},
            {"capture_rank_0.1773.pt.trace.json", 0},
            {"profile/rank-5/n_77_results.db", 5},
            {"rank1/rank2.json", 2},
            {"node0_5000_results.db", -1},
            {"trace_123456.rpd", -1},
            {"pass_1_results.db", -1},
            {"frank2/a.db", -1},
            {"local_rank1.json", -1},
            {"rank1/job/a.db", -1},
        },
      environments[] = {
          {"{\"SLURM_PROCID\": \"1\", \"RANK\": \"9\"}", 9},
          {"{\"RANK\": \"high\", \"OMPI_COMM_WORLD_RANK\": \"2\"}", 2},
          {"{\"RANK\": \"-1\"}", -1},
          {"{\"LOCAL_RANK\": \"1\"}", -1},
          {"[1]", -1},
          {"{", -1},
          {NULL, -1},
      };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        g_assert_cmpint(rank_of(rank_from_path, paths[i].text), ==, paths[i].rank);
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++)
        g_assert_cmpint(rank_of(rank_from_environment, environments[i].text), ==,
                        environments[i].rank);
}

static void test_numbers(void)
{
    static const struct {
        const char *text;
        int64_t number;
    } decimals[] =
        {
            {"7800000000000.001", 7800000000000001},
            {"6.88", 6880},
            {"-2", -2000},
            {"1e-3", 1},
            {"1.5E+2", 150000},
            {"0.0005", 1},
            {"10.72999999", 10730},
            {"1e-9", 0},
            {"1e99", -1},
            {"9223372036854775.808", -1},
            {"null", -1},
            {"", -1},
            {"1x", -1},
        },
      cells[] = {
          {"42", 42},
          {"1,234,567", 1234567},
          {"1.024", 1024},
          {"12,00", 12},
          {" 7 ", 7},
          {"1234.000", 1234},
          {"1.5", -1},
          {"3.27105E+12", -1},
          {"99999999999999999999", -1},
          {"", -1},
      };
    for (size_t i = 0; i < G_N_ELEMENTS(decimals); i++)
        g_assert_cmpint(json_node_scaled(&(struct json_node){.text = decimals[i].text}, 3, -1), ==,
                        decimals[i].number);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        int64_t number = -1;
        csv_parse_integer(cells[i].text, &number);
        g_assert_cmpint(number, ==, cells[i].number);
    }
}

static void test_args(void)
{
    size_t size = 0;
    const char *value = args_find("Dims=1, Input Dims=[[8,4],[\"],\"]], x=2", "Input Dims", &size);
    g_assert_cmpmem(value, size, "[[8,4],[\"],\"]]", strlen("[[8,4],[\"],\"]]"));
    g_assert_null(args_find("Input Dims=1", "Dims", &size));

    struct collective_args given = {"send", "3", "0-2,8", 4, EVENT_UNKNOWN, 200, 8};
    struct collective_args read = {0};
    char text[EVENT_NAME_MAX + 1];
    collective_args_format(text, &given);
    g_assert_true(collective_args_parse(text, &read));
    g_assert_cmpmem(&read, sizeof read, &given, sizeof given);
    g_assert_false(collective_args_parse(EVENT_NO_TEXT, &read));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formats/ranks", test_ranks);
    g_test_add_func("/formats/numbers", test_numbers);
    g_test_add_func("/formats/args", test_args);
    return g_test_run();
}
