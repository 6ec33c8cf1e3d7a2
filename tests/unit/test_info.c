/* The info analysis, fed by hand. */
#include "replay/analysis/info/info.h"

static void check_count(const struct node_contents *contents, unsigned index,
                        enum count_scope scope, int64_t number, uint64_t rows, struct window span)
{
    const struct row_count *count = contents->counts->pdata[index];
    g_assert_cmpint(count->scope, ==, scope);
    g_assert_cmpint(count->number, ==, number);
    g_assert_cmpuint(count->rows, ==, rows);
    g_assert_cmpuint(count->first_ns, ==, span.first_ns);
    g_assert_cmpuint(count->last_ns, ==, span.last_ns);
}

static void test_counts(void)
{
    /* The first kernel ends last, and only the second has a stream. */
    static const struct event kernels[] = {
        {100, .duration = 900, .tid = 8, .queue_id = 2, .stream_id = EVENT_UNKNOWN},
        {200, .duration = 100, .tid = 7, .queue_id = 2, .stream_id = 5},
    };
    static struct filter filter;
    static const struct read_stats stats;
    struct read_settings settings = {.filter = &filter};
    struct info *info = info_create();
    struct analysis analysis = info_analysis(info, &settings);
    struct node_view view = {.stats = &stats};
    struct event run = {
        .type = EVENT_rocm_info_run, .guid = "-", .writer = "-", .schema_version = "-"};
    struct error error = {0};
    /* The second node has only the first kernel. Run 1 fails, and so is forgotten. */
    for (unsigned count = 2; count > 0; count--) {
        for (unsigned i = 0; i < 2 * count; i++) {
            g_autofree char *category = g_strdup("KERNEL");
            struct event kernel = kernels[i / 2];
            kernel.type = EVENT_rocm_gpu_kernel_dispatch_start;
            kernel.category = category;
            kernel.run = i % 2;
            settings.take_unsorted(settings.unsorted_context, 3 - i, &kernel);
        }
        settings.forget_unsorted(settings.unsorted_context, 1);
        g_assert_cmpint(analysis.begin_node(info, &view, &error), ==, 0);
        g_assert_cmpint(analysis.event(info, &run, &error), ==, 0);
        g_assert_cmpint(analysis.end_node(info, &view, &error), ==, 0);
    }

    const GPtrArray *nodes = info_nodes(info);
    const struct node_contents *first = nodes->pdata[0];
    g_assert_cmpuint(first->counts->len, ==, 5);
    check_count(first, 0, COUNT_TOTAL, 0, 2, (struct window){100, 1000});
    check_count(first, 1, COUNT_THREAD, 7, 1, (struct window){200, 300});
    check_count(first, 2, COUNT_THREAD, 8, 1, (struct window){100, 1000});
    check_count(first, 3, COUNT_QUEUE, 2, 2, (struct window){100, 1000});
    check_count(first, 4, COUNT_STREAM, 5, 1, (struct window){200, 300});
    check_count(nodes->pdata[1], 0, COUNT_TOTAL, 0, 1, (struct window){100, 1000});
    info_destroy(info);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/info/counts", test_counts);
    return g_test_run();
}
