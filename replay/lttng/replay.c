#include "replay/lttng/replay.h"

#include "replay/analysis/explain.h"
#include "replay/analysis/ranks/ranks.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/ctf/recorded_traces.h"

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

/* Thread states come from the traces that the replay is aligned with, or from `record`'s folder. */
static int explain(void *context, struct error *error)
{
    struct replay *replay = context;
    struct driver *driver = &replay->driver;
    driver->clock_options.given[CLOCK_OPTION_shift] =
        replay->clock_options.given[CLOCK_OPTION_shift];
    driver->clock_options.allows_mismatch = replay->clock_options.allows_mismatch;
    bool is_aligned = *replay->align_with;
    /* `record` leaves unaligned the profiles from other hosts, which its traces say nothing of. */
    bool may_use_recording = is_aligned || replay->explains == EXPLAIN_ALWAYS;
    if (!(may_use_recording && recorded_traces_use(driver)) && is_aligned)
        driver_find_sources(driver, replay->align_with, &(struct error){0});
    struct error fault = {0};
    replay->explanation = explanation_create(driver, &fault);
    if (replay->explanation)
        return 0;
    if (replay->explains == EXPLAIN_ALWAYS || fault.is_fatal) {
        *error = fault;
        return -1;
    }
    print_warning("the trace of %s has no diagnoses: %s", driver->paths[0], fault.causes[0]);
    return 0;
}

int replay_explain(struct replay *replay, struct error *error)
{
    return replay->explains == EXPLAIN_NEVER ? 0 : watch_run(explain, replay, error);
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
    g_clear_pointer(&replay->explanation, explanation_destroy);
    driver_clear(&replay->driver);
}
