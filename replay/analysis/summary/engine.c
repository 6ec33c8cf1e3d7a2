#include "replay/analysis/summary/engine.h"

#include <stdlib.h>

#include "replay/input/name_inference.h"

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

static void add_idle(struct named_row *idle, const char *name, uint64_t ns)
{
    struct timing gap = timing_of(ns);
    timing_add(&idle->row.timing, &gap);
    idle->row.uncovered_ns += ns;
    idle->name = name;
    idle->rows = 1;
}

static void advance(struct engine *engine, uint64_t until_ns)
{
    struct occupancy_span span;
    while (occupancy_next(&engine->occupancy, until_ns, &span)) {
        if (span.kind != WORK_nothing)
            continue;
        uint64_t gap_ns = span.end_ns - span.begin_ns;
        unsigned bin = 0;
        while (gap_ns / 1000 >= bins[bin].below_us)
            bin++;
        add_idle(&engine->idle[bin], bins[bin].name, gap_ns);
    }
}

uint64_t engine_occupy(struct engine *engine, uint64_t start_ns, uint64_t end_ns)
{
    advance(engine, start_ns);
    return occupancy_add(&engine->occupancy, WORK_compute, start_ns, end_ns, 0);
}

void engine_finish(struct engine *engine)
{
    const struct window *own = &engine->occupancy.work;
    const struct window *all = &engine->node->work;
    advance(engine, own->last_ns);
    if (own->first_ns > all->first_ns)
        add_idle(&engine->idle[ENGINE_GAP_BINS], ENGINE_EDGES, own->first_ns - all->first_ns);
    if (own->last_ns < all->last_ns)
        add_idle(&engine->idle[ENGINE_GAP_BINS], ENGINE_EDGES, all->last_ns - own->last_ns);

    unsigned count = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(engine->idle); i++) {
        if (engine->idle[i].rows)
            engine->idle[count++] = engine->idle[i];
    }
    qsort(engine->idle, count, sizeof *engine->idle, named_row_compare);
    engine->activity->pinned = engine->idle;
    engine->activity->pinned_count = count;
}

char *engine_title(const struct engine *engine)
{
    g_autofree char *gpu = device_title_with_rank(engine->device);
    if (engine->key.kind == ENGINE_KERNELS)
        return g_steal_pointer(&gpu);
    return g_strdup_printf("%s, %s", gpu, engine_wordings[engine->key.kind].words);
}
