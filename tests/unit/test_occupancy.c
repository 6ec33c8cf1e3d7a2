#include <glib.h>

#include "replay/analysis/occupancy.h"

enum {
    WORK_COUNT = 60
};

/* The owner of one nanosecond, by brute force. A piece of work is labelled with its index. */
static struct occupancy_span owner_at(const struct occupancy_span *work, uint64_t time_ns)
{
    struct occupancy_span owner = {.kind = WORK_nothing};
    for (unsigned i = 0; i < WORK_COUNT; i++) {
        if (work[i].begin_ns <= time_ns && time_ns < work[i].end_ns && work[i].kind < owner.kind)
            owner = work[i];
    }
    return owner;
}

static void check_spans(struct occupancy *gpu, const struct occupancy_span *work, uint64_t until_ns,
                        uint64_t *at_ns, uint64_t *total_ns)
{
    struct occupancy_span span;
    while (occupancy_next(gpu, until_ns, &span)) {
        g_assert_cmpuint(span.begin_ns, ==, *at_ns);
        g_assert_cmpuint(span.end_ns, >, *at_ns);
        for (; *at_ns < span.end_ns; ++*at_ns) {
            g_assert_cmpint(span.kind, ==, owner_at(work, *at_ns).kind);
            g_assert_cmpuint(span.label, ==, owner_at(work, *at_ns).label);
            total_ns[span.kind]++;
        }
    }
    g_assert_cmpuint(*at_ns, ==, until_ns);
}

static void test_against_brute_force(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        struct occupancy_span work[WORK_COUNT];
        uint64_t start_ns = 0;
        for (unsigned i = 0; i < WORK_COUNT; i++) {
            start_ns += (uint64_t)g_rand_int_range(dice, 0, 8);
            work[i] = (struct occupancy_span){
                (enum work_kind)g_rand_int_range(dice, 0, WORK_nothing), start_ns,
                start_ns + (uint64_t)g_rand_int_range(dice, 0, 2 + round), i};
        }
        struct occupancy gpu = {0};
        uint64_t at_ns = work[0].begin_ns;
        uint64_t total_ns[WORK_KIND_COUNT] = {0};
        uint64_t compute_ns = 0;
        for (unsigned i = 0; i < WORK_COUNT; i++) {
            check_spans(&gpu, work, work[i].begin_ns, &at_ns, total_ns);
            uint64_t ns = occupancy_add(&gpu, work[i].kind, work[i].begin_ns, work[i].end_ns, i);
            compute_ns += work[i].kind == WORK_compute ? ns : 0;
        }
        check_spans(&gpu, work, gpu.work.last_ns, &at_ns, total_ns);
        g_assert_cmpmem(gpu.total_ns, sizeof total_ns, total_ns, sizeof total_ns);
        g_assert_cmpuint(compute_ns, ==, total_ns[WORK_compute]);
        occupancy_clear(&gpu);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/occupancy/brute-force", test_against_brute_force);
    return g_test_run();
}
