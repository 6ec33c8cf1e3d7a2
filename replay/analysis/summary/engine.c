#include "replay/analysis/summary/engine.h"

#include "replay/input/name_inference.h"

#include <string.h>

const struct wording engine_wordings[ENGINE_KIND_COUNT] = {
    {"kernels", "kernels"},
    {"host_to_device", "host to device"},
    {"device_to_host", "device to host"},
    {"device_to_device", "device to device"},
    {"other_copies", "other copies"},
};

static const struct {
    uint64_t below_us;
    const char *name;
} bins[ENGINE_GAP_BINS] = {
    {10, "gap <10 us"},
    {20, "gap 10-20 us"},
    {50, "gap 20-50 us"},
    {100, "gap 50-100 us"},
    {1000, "gap 100-1,000 us"},
    {10000, "gap 1,000-10,000 us"},
    {100000, "gap 10,000-100,000 us"},
    {UINT64_MAX, "gap >=100,000 us"},
};

enum engine_kind engine_kind_of(const struct event *start)
{
    if (start->type == EVENT_rocm_gpu_kernel_dispatch_start)
        return ENGINE_KERNELS;
    /* The name comes first: rocprofiler-systems can give a copy the wrong agents. */
    switch (infer_direction(start->name)) {
    case HOST_TO_DEVICE:
        return ENGINE_HOST_TO_DEVICE;
    case DEVICE_TO_HOST:
        return ENGINE_DEVICE_TO_HOST;
    case DEVICE_TO_DEVICE:
        return ENGINE_DEVICE_TO_DEVICE;
    default:
        break;
    }
    bool from_gpu = g_str_equal(start->src_agent_type, "GPU");
    if (g_str_equal(start->dst_agent_type, "GPU")) {
        if (g_str_equal(start->src_agent_type, "CPU"))
            return ENGINE_HOST_TO_DEVICE;
        return from_gpu ? ENGINE_DEVICE_TO_DEVICE : ENGINE_OTHER_COPIES;
    }
    return from_gpu && g_str_equal(start->dst_agent_type, "CPU") ? ENGINE_DEVICE_TO_HOST
                                                                 : ENGINE_OTHER_COPIES;
}

static void count_gap(struct engine *engine, uint64_t gap_ns)
{
    unsigned bin = 0;
    while (gap_ns / 1000 >= bins[bin].below_us)
        bin++;
    struct timing gap = timing_of(gap_ns);
    timing_add(&engine->gaps[bin], &gap);
}

static void fill_steps(struct engine *engine, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t step_ns = engine_step_ns(engine->node);
    uint64_t from = start_ns - engine->node->span.first_ns;
    uint64_t to = end_ns - engine->node->span.first_ns;
    for (uint64_t step = from / step_ns; from < to; step++) {
        uint64_t until = MIN(to, (step + 1) * step_ns);
        engine->steps[step] += until - from;
        from = until;
    }
}

uint64_t engine_occupy(struct engine *engine, uint64_t start_ns, uint64_t end_ns)
{
    if (engine->operations++ > 0 && start_ns > engine->work.last_ns)
        count_gap(engine, start_ns - engine->work.last_ns);
    uint64_t from_ns = MAX(start_ns, engine->work.last_ns);
    window_widen(&engine->work, start_ns, end_ns);
    if (from_ns >= end_ns)
        return 0;
    fill_steps(engine, from_ns, end_ns);
    engine->busy_ns += end_ns - from_ns;
    return end_ns - from_ns;
}

static void add_idle(struct engine *engine, const char *name, const struct timing *timing)
{
    struct subject subject = {.name = name, .owner = engine, .shape.agent = EVENT_UNKNOWN};
    if (timing->calls)
        ranking_add_total(&engine->ranking, &subject, timing);
}

void engine_finish(struct engine *engine)
{
    ranking_settle(&engine->ranking);
    engine->ranking.limit = 0;
    engine->ranking.least_weight = 0;
    for (unsigned bin = 0; bin < ENGINE_GAP_BINS; bin++)
        add_idle(engine, bins[bin].name, &engine->gaps[bin]);

    struct timing edges = {0};
    struct timing before = timing_of(engine->work.first_ns - engine->node->work.first_ns);
    struct timing after = timing_of(engine->node->work.last_ns - engine->work.last_ns);
    if (before.total_ns)
        timing_add(&edges, &before);
    if (after.total_ns)
        timing_add(&edges, &after);
    add_idle(engine, ENGINE_EDGES, &edges);
    ranking_settle(&engine->ranking);
}

char *engine_title(const struct engine *engine)
{
    g_autofree char *gpu = device_title(engine->device);
    if (engine->place.kind == ENGINE_KERNELS)
        return g_steal_pointer(&gpu);
    return g_strdup_printf("%s, %s", gpu, engine_wordings[engine->place.kind].words);
}
