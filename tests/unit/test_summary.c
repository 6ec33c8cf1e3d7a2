#include <glib.h>

#include "replay/analysis/summary/summary.h"

enum {
    CALLS = 300,
    NAMES = 7,
    LENGTH_NS = 1000,
};

static const char *const names[NAMES] = {"a", "b", "c", "d", "e", "f", "g"};

/* Runs the analysis on events of one node, which must be in time order. */
static struct summary *summarise(const struct event *events, unsigned count, unsigned top)
{
    static struct progress progress;
    static struct filter filter;
    static struct read_settings input = {&filter, .progress = &progress, .temp_dir = "."};
    static const struct node node = {.name = "node"};
    struct summary *summary =
        summary_create(&(struct summary_settings){&input, .top = top, .wants_outliers = true});
    struct analysis analysis = summary_analysis(summary);
    struct node_view view = {&node, .window = WINDOW_ALL};
    for (unsigned i = 0; i < count; i++)
        window_widen(&view.span, events[i].time, event_last_ns(&events[i]));
    struct error error = {0};
    g_assert_cmpint(analysis.begin_node(summary, &view, &error), ==, 0);
    for (unsigned i = 0; i < count; i++)
        g_assert_cmpint(analysis.event(summary, &events[i], &error), ==, 0);
    g_assert_cmpint(analysis.end_events(summary, &error), ==, 0);
    g_assert_cmpint(analysis.finish(summary, &error), ==, 0);
    return summary;
}

static struct event interval(enum event_type type, const char *name, uint64_t time,
                             uint64_t duration)
{
    return (struct event){
        time,           type, .name = name, .duration = duration, .name_hash = hash_text(name),
        .category = "-"};
}

static void test_self_time_of_crossing_ranges(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autofree struct event *events = g_new(struct event, CALLS);
    char owners[2 * LENGTH_NS] = {0};
    for (unsigned i = 0; i < CALLS; i++) {
        events[i] = interval(EVENT_rocm_api_marker_start, names[i % NAMES], 1 + 3 * i,
                             (uint64_t)g_rand_int_range(dice, 0, i % 10 ? 5 : 90));
        memset(owners + events[i].time, *events[i].name, events[i].duration);
    }
    struct summary *summary = summarise(events, CALLS, 0);
    const struct profile *profile = summary_result(summary)->profiles->pdata[0];
    struct row_cursor cursor = {.ranking = profile->names};
    unsigned rows = 0;
    for (; row_cursor_next(&cursor, &(struct error){0}) > 0; rows++) {
        uint64_t self_ns = 0;
        for (size_t at = 0; at < sizeof owners; at++)
            self_ns += owners[at] == *cursor.at.name;
        g_assert_cmpuint(cursor.at.row.timing.self_ns, ==, self_ns);
    }
    g_assert_cmpuint(rows, ==, NAMES);
    summary_destroy(summary);
}

static void test_a_limit_hides_no_gap_and_sums_the_rest(void)
{
    const enum event_type kernel = EVENT_rocm_gpu_kernel_dispatch_start;
    const struct event events[] = {
        interval(kernel, "long", 100, 50),
        interval(kernel, "short", 220, 4),
        interval(kernel, "shorter", 224, 3),
    };
    const struct {
        const char *name;
        uint64_t rows, total_ns;
    } expected[] = {{"gap <10 us", 1, 70}, {"long", 1, 50}, {NULL, 2, 7}};
    struct summary *summary = summarise(events, G_N_ELEMENTS(events), 1);
    const struct engine *engine = summary_result(summary)->engines->pdata[0];
    g_assert_cmpuint(engine_busy_ns(engine), ==, 57);
    struct row_cursor cursor = {.ranking = engine->activity};
    for (unsigned i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_assert_cmpint(row_cursor_next(&cursor, &(struct error){0}), ==, 1);
        g_assert_cmpstr(cursor.at.name, ==, expected[i].name);
        g_assert_cmpuint(cursor.at.rows, ==, expected[i].rows);
        g_assert_cmpuint(cursor.at.row.timing.total_ns, ==, expected[i].total_ns);
    }
    g_assert_cmpint(row_cursor_next(&cursor, &(struct error){0}), ==, 0);
    summary_destroy(summary);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/summary/self-time", test_self_time_of_crossing_ranges);
    g_test_add_func("/summary/limit", test_a_limit_hides_no_gap_and_sums_the_rest);
    return g_test_run();
}
