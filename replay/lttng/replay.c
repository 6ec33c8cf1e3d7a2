#include "replay/lttng/replay.h"

#include "replay/analysis/ranks/ranks.h"

struct replayed_trace *replay_add_trace(struct replay *replay, const struct reader *reader,
                                        const struct clock_plan *clock)
{
    struct replayed_trace trace = {
        .node = reader_node(reader),
        .clock = *clock,
        .span = clock_plan_shifted(clock, reader_span(reader)),
        .extent = clock_plan_shifted(clock, reader_extent(reader)),
    };
    g_array_append_val(replay->traces, trace);
    return &g_array_index(replay->traces, struct replayed_trace, replay->traces->len - 1);
}

int replay_run(struct replay *replay, struct error *error)
{
    replay->traces = g_array_new(FALSE, FALSE, sizeof(struct replayed_trace));
    if (clock_options_check(&replay->clock_options, replay->driver.inputs->nodes, error) < 0 ||
        (replay->session ? replay_into_session : replay_into_folder)(replay, error) < 0)
        return -1;
    replay->elapsed_ns = (uint64_t)(g_get_monotonic_time() - replay->began_us) * 1000;
    return 0;
}

void replay_clear(struct replay *replay)
{
    for (unsigned i = 0; replay->traces && i < replay->traces->len; i++)
        g_free(g_array_index(replay->traces, struct replayed_trace, i).folder);
    g_clear_pointer(&replay->traces, g_array_unref);
    g_clear_pointer(&replay->ranks, ranks_destroy);
    driver_clear(&replay->driver);
}
