/* The heap, the lanes, the open ranges and the launch matching, each against brute force. */
#include "replay/analysis/launches.h"
#include "replay/analysis/open_ranges.h"
#include "replay/base/heap.h"
#include "replay/sort/lanes.h"

enum {
    COUNT = 2000
};

static unsigned below(GRand *generator, unsigned limit)
{
    return (unsigned)g_rand_int_range(generator, 0, (gint32)limit);
}

static bool is_smaller(const unsigned *a, const unsigned *b)
{
    return *a < *b;
}

HEAP_DEFINE(number_heap, unsigned, is_smaller)

static void test_heap(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    struct number_heap heap = {0};
    unsigned held[100] = {0}; /* How often each number is in the heap. */
    for (unsigned i = 0; i < 10 * COUNT || heap.count > 0; i++) {
        unsigned number = below(generator, G_N_ELEMENTS(held));
        unsigned action = i < 10 * COUNT ? below(generator, 4) : 0;
        if (action > 1 || heap.count == 0) {
            number_heap_push(&heap, &number);
            held[number]++;
            continue;
        }
        unsigned least = 0;
        while (!held[least])
            least++;
        g_assert_cmpuint(heap.items[0], ==, least);
        held[least]--;
        if (action == 0) {
            number_heap_pop(&heap);
        } else {
            held[heap.items[0] = number]++;
            number_heap_sift_down(&heap);
        }
    }
    g_assert_cmpmem(held, sizeof held, (unsigned[100]){0}, sizeof held);
    g_free(heap.items);
}

/* Ranges in the order of their starts, with ties, crossings and lengths of 0. */
static struct open_range *make_ranges(unsigned longest)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(longest);
    struct open_range *ranges = g_new(struct open_range, COUNT);
    uint64_t time_ns = 1;
    for (unsigned i = 0; i < COUNT; i++) {
        time_ns += below(generator, 3);
        ranges[i] = (struct open_range){time_ns, time_ns + below(generator, longest), &ranges[i]};
    }
    return ranges;
}

static void check_lanes(const struct open_range *ranges, bool nests)
{
    static uint64_t ends[COUNT + 1];
    memset(ends, 0, sizeof ends);
    struct lanes lanes = {0};
    for (const struct open_range *range = ranges; range < ranges + COUNT; range++) {
        uint32_t first_lasting = UINT32_MAX;
        uint32_t lane = 0;
        for (uint32_t i = 0; i < COUNT; i++) {
            first_lasting = ends[i] >= range->end_ns ? MIN(first_lasting, i) : first_lasting;
            lane = nests && ends[i] >= range->end_ns ? i + 1 : lane;
        }
        while (ends[lane] > range->start_ns)
            lane++;
        g_assert_cmpuint(lanes_first_lasting(&lanes, range->end_ns), ==, first_lasting);
        g_assert_cmpuint(lanes_assign(&lanes, range->start_ns, range->end_ns, nests), ==, lane);
        if (range->end_ns > range->start_ns)
            ends[lane] = range->end_ns;
    }
    lanes_clear(&lanes);
}

static void mark_dropped(void *range)
{
    ((struct open_range *)range)->data = NULL;
}

static void test_ranges(const void *longest)
{
    g_autofree struct open_range *ranges = make_ranges(GPOINTER_TO_UINT(longest));
    check_lanes(ranges, true);
    check_lanes(ranges, false);

    struct open_ranges open = {.free_data = mark_dropped};
    for (unsigned i = 0; i < COUNT; i++) {
        uint64_t now_ns = ranges[i].start_ns;
        open_ranges_push(&open, now_ns, ranges[i].end_ns, &ranges[i]);
        const struct open_range *expected = NULL;
        size_t count = 0;
        for (unsigned j = 0; j <= i; j++) {
            expected = ranges[j].end_ns > now_ns ? &ranges[j] : expected;
            count += ranges[j].end_ns > now_ns;
        }
        const struct open_range *found = open_ranges_innermost(&open, now_ns);
        g_assert_true((found ? found->data : NULL) == expected);
        g_assert_cmpuint(open.capacity, <=, 8 * (size_t)GPOINTER_TO_UINT(longest));
        if (i % 500 == 499) {
            open_ranges_prune(&open, now_ns);
            g_assert_cmpuint(open.count, ==, count);
        }
    }
    open_ranges_clear(&open);
    for (unsigned i = 0; i < COUNT; i++)
        g_assert_null(ranges[i].data);
}

/* The index of the launch of some work, or COUNT: its first API call, or else its first region. */
static unsigned launch_of(const struct event *events, const struct event *work)
{
    unsigned region = COUNT;
    for (unsigned i = 0; work->correlation_id && i < COUNT; i++) {
        if (events[i].correlation_id != work->correlation_id || events[i].pid != work->pid ||
            events[i].run != work->run)
            continue;
        if (events[i].type == EVENT_rocm_api_hip_runtime_start)
            return i;
        if (events[i].type == EVENT_rocm_api_region_start)
            region = MIN(region, i);
    }
    return region;
}

static unsigned index_in(const struct launch_event *event, const struct event *events)
{
    unsigned index = COUNT;
    if (!event)
        return index;
    g_assert_cmpuint(event->size, ==, sizeof index);
    memcpy(&index, event->data, sizeof index);
    g_assert_cmpuint(event->start_ns, ==, events[index].time);
    g_assert_cmpuint(event->end_ns, ==, event_last_ns(&events[index]));
    g_assert_cmpint(event->tid, ==, events[index].tid);
    return index;
}

static void test_launches(void)
{
    static const enum event_type types[] = {
        EVENT_rocm_api_hip_runtime_start, EVENT_rocm_api_region_start, EVENT_rocm_metric_sample,
        EVENT_rocm_gpu_kernel_dispatch_start, EVENT_rocm_gpu_memory_copy_start};
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_autofree struct event *events = g_new(struct event, COUNT);
    struct error error = {0};
    struct progress progress = {0};
    struct launches *launches = launches_create(g_get_tmp_dir(), &progress);
    for (unsigned i = 0; i < COUNT; i++) {
        events[i] = (struct event){.time = 1 + i, .duration = i % 7, .tid = i, .category = "host"};
        events[i].type = types[below(generator, G_N_ELEMENTS(types))];
        events[i].run = below(generator, 2);
        events[i].pid = (int32_t)below(generator, 2) - 1;
        events[i].correlation_id = below(generator, 150);
        g_assert_cmpint(launches_add(launches, &events[i], &i, sizeof i, &error), ==, 0);
    }
    g_assert_cmpint(launches_finish(launches, &error), ==, 0);

    unsigned seen[COUNT + 1] = {0};
    const struct launch_match *match;
    int status;
    while ((status = launches_next(launches, &match, &error)) > 0) {
        unsigned call = index_in(match->call, events);
        unsigned work = index_in(match->work, events);
        const struct event *event = &events[match->work ? work : call];
        g_assert_cmpuint(call, ==, launch_of(events, event));
        g_assert_true(match->run == event->run && match->pid == event->pid);
        g_assert_true(!match->call || match->is_first == (seen[call]++ == 0));
        g_assert_true(match->work || match->is_first);
        seen[work]++;
    }
    g_assert_cmpint(status, ==, 0);
    for (unsigned i = 0; i < COUNT; i++) {
        if (event_starts_on_gpu(events[i].type))
            g_assert_cmpuint(seen[i], ==, 1);
        else
            g_assert_cmpint(seen[i] > 0, ==, launch_of(events, &events[i]) == i);
    }
    launches_destroy(launches);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/heap/random", test_heap);
    g_test_add_data_func("/ranges/few-open", GUINT_TO_POINTER(4), test_ranges);
    g_test_add_data_func("/ranges/some-open", GUINT_TO_POINTER(40), test_ranges);
    g_test_add_data_func("/ranges/many-open", GUINT_TO_POINTER(1500), test_ranges);
    g_test_add_func("/launches/random", test_launches);
    return g_test_run();
}
