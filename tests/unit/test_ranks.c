/* The span log against an array, and the clock line and its fit against planted lines. */
#include <math.h>

#include "replay/analysis/ranks/evidence.h"
#include "replay/analysis/ranks/robust_stats.h"

static void test_span_log(const void *size)
{
    size_t count = GPOINTER_TO_SIZE(size);
    g_autoptr(GRand) generator = g_rand_new_with_seed((guint32)count);
    g_autofree struct logged_span *spans = g_new(struct logged_span, count + 1);
    struct span_file file = {.spill = spill_create(g_get_tmp_dir())};
    struct span_log log = {.file = &file};
    uint64_t now_ns = 5;
    for (size_t i = 0; i < count; i++) {
        now_ns += (uint64_t)g_rand_int_range(generator, 0, 3);
        spans[i] = (struct logged_span){now_ns, now_ns + i, -(int64_t)i, (uint32_t)i, 7};
        span_log_append(&log, &spans[i]);
    }
    span_log_seal(&log);

    uint64_t time_ns = 0;
    for (unsigned round = 0; round < 2000; round++) {
        /* Mostly small steps, as the analysis takes, and now and then a jump. */
        time_ns += (uint64_t)g_rand_int_range(generator, 0, round % 8 ? 9 : (gint32)now_ns);
        time_ns %= now_ns + 5;
        size_t expected = 0;
        while (expected < count && spans[expected].start_ns <= time_ns)
            expected++;
        g_assert_cmpuint(span_log_count_until(&log, time_ns), ==, expected);
        if (expected == count)
            continue;
        struct logged_span span = span_log_at(&log, expected);
        g_assert_cmpmem(&span, sizeof span, &spans[expected], sizeof span);
    }
    g_assert_cmpuint(file.error.depth, ==, 0);
    span_log_clear(&log);
    spill_destroy(file.spill);
}

static void test_clock_lines(void)
{
    struct clock_line boot = {3000000000000, 1767189312000000000, 50e-6};
    struct clock_line other = {1767189313000000000, -1767189000000000000, -20e-6};
    struct clock_line back = clock_line_invert(&boot);
    struct clock_line both = clock_line_chain(boot, other);
    g_assert_cmpuint(clock_line_map(&boot, boot.at_ns + 1000000), ==, 1767192312001000050);
    for (uint64_t time_ns = 1; time_ns < 10 * boot.at_ns; time_ns = 3 * time_ns + 1) {
        uint64_t mapped_ns = clock_line_map(&boot, time_ns);
        g_assert_cmpint(llabs(time_since(clock_line_map(&back, mapped_ns), time_ns)), <=, 2);
        g_assert_cmpint(
            llabs(time_since(clock_line_map(&both, time_ns), clock_line_map(&other, mapped_ns))),
            <=, 3);
    }
}

static void test_a_fit_ignores_stray_samples(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    struct clock_sample samples[200];
    for (unsigned i = 0; i < G_N_ELEMENTS(samples); i++) {
        double time_ns = i * 1e7;
        double noise_ns = g_rand_double_range(generator, -1000, i % 2 ? 1000 : 12e6);
        samples[i] = (struct clock_sample){time_ns, 777000 + 30e-6 * time_ns + noise_ns, 1};
    }
    struct fitted_line line = {0};
    fit_robust_line(&line, samples, G_N_ELEMENTS(samples));
    g_assert_cmpfloat(fabs(line.offset_ns - 777000), <, 500);
    g_assert_cmpfloat(fabs(line.drift - 30e-6), <, 0.5e-6);
}

int main(int argc, char **argv)
{
    static const size_t sizes[] = {0, 1, SPAN_BLOCK, SPAN_BLOCK + 1, 256, 257, 5000};
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *name = g_strdup_printf("/span-log/%zu", sizes[i]);
        g_test_add_data_func(name, GSIZE_TO_POINTER(sizes[i]), test_span_log);
    }
    g_test_add_func("/clock-line/invert-and-chain", test_clock_lines);
    g_test_add_func("/clock-line/fit", test_a_fit_ignores_stray_samples);
    return g_test_run();
}
