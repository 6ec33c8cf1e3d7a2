/*
 * `replay -o`: through private sessions. A process can run only one, so where there are several
 * traces each is written by a process of its own, while this one reads the next node.
 */
#include <string.h>

#include "replay/cli/cmd_replay.h"
#include "replay/cli/progress_display.h"
#include "replay/cli/share.h"
#include "replay/lttng/output_folder.h"
#include "replay/lttng/private_session.h"
#include "replay/lttng/process_pool.h"

struct destination {
    struct replay *replay;
    struct clock_plan *clocks; /* Owned: one for each node. */
    struct output output;
    struct crew *crew; /* Owned; NULL if there is only one trace. */

    /* The node and the trace in hand. */
    struct reader *reader; /* Owned. */
    bool is_loaded;
    const struct replayed *trace;
    unsigned number;
    struct session *session; /* Owned. */
    struct emitter emitter;
};

static int fire_events(void *context, struct error *error)
{
    struct destination *to = context;
    const struct event *event;
    int status;
    while ((status = reader_next(to->reader, &event, error)) > 0) {
        if (!emitter_fire(&to->emitter, event))
            return fail(error, "lttng-sessiond has died or is not recording %s",
                        event_classes[event->type].name);
    }
    return status;
}

static int check_session(void *context, struct error *error)
{
    return session_check(context, error);
}

static int open_session(struct destination *to, struct error *error)
{
    const struct node *node = reader_node(to->reader);
    g_autofree char *workshop = output_workshop(&to->output, to->number);
    to->session =
        session_open(workshop, *node->origin.hostname ? node->origin.hostname : node->name, error);
    return to->session ? 0 : -1;
}

static int play(struct destination *to, struct error *error)
{
    const struct replayed *trace = to->trace;
    struct progress *progress = to->replay->reading.settings.progress;
    if (session_start(to->session, &trace->clock.anchor, trace->span.first_ns, trace->events,
                      &to->emitter, error) < 0)
        return -1;
    to->emitter.shift_ns = trace->clock.shift.ns;
    progress_begin(progress, "replaying", read_stats_total_events(reader_stats(to->reader)));
    struct worker_thread *firing = worker_thread_start(fire_events, to, error);
    if (!firing || watch_job(firing, check_session, to->session, error) < 0 ||
        session_finish(to->session, error) < 0 || progress_advance(progress, 0, error) < 0)
        return -1;
    return output_keep(&to->output, to->number, error);
}

static int play_apart(void *context, struct error *error)
{
    struct destination *to = context;
    bool has_failed = open_session(to, error) < 0 || session_prepare(to->session, error) < 0 ||
                      play(to, error) < 0;
    session_close(to->session);
    return has_failed ? fail(error, "cannot write %s", to->trace->folder) : 0;
}

static int write_trace(struct destination *to, const struct clock_plan *clock,
                       const struct slice *slice, struct error *error)
{
    struct replay *replay = to->replay;
    const char *node = replay->reading.inputs->nodes->len > 1 ? reader_node(to->reader)->name : "";
    int number = output_reserve(&to->output, node, slice, error);
    if (number < 0)
        return -1;
    struct replayed *trace = replay_add_trace(replay, to->reader, clock);
    trace->folder = g_strdup(output_folder(&to->output, (unsigned)number));
    memcpy(trace->events, (slice ? &slice->stats : reader_stats(to->reader))->events,
           sizeof trace->events);
    if (slice) {
        trace->is_slice = true;
        trace->slice = *slice;
    }
    to->trace = trace;
    to->number = (unsigned)number;
    return to->crew ? crew_start(to->crew, play_apart, to, error) : play(to, error);
}

static int write_slices(struct destination *to, const struct clock_plan *clock, struct error *error)
{
    const GArray *slices = reader_slices(to->reader)->list;
    progress_begin(to->replay->reading.settings.progress, "replaying", slices->len);
    for (unsigned i = 0; i < slices->len; i++) {
        const struct slice *slice = &g_array_index(slices, struct slice, i);
        if (!slice->stats.kept.first_ns) {
            to->replay->empty_slices++;
            continue;
        }
        reader_select(to->reader, i);
        if (write_trace(to, clock, slice, error) < 0)
            return -1;
    }
    return 0;
}

static int load(void *context, struct error *error)
{
    struct destination *to = context;
    int status = reading_load(&to->replay->reading, to->reader, error);
    to->is_loaded = status > 0;
    return MIN(status, 0);
}

/* The daemons of an only trace start while the input is read. */
static int load_and_prepare(struct destination *to, struct error *error)
{
    struct worker_thread *loading =
        open_session(to, error) == 0 ? worker_thread_start(load, to, error) : NULL;
    if (!loading)
        return -1;
    if (session_prepare(to->session, error) == 0)
        return watch_job(loading, NULL, NULL, error);
    progress_cancel(to->replay->reading.settings.progress);
    worker_thread_join(loading, NULL);
    return -1;
}

static int replay_node(struct destination *to, struct clock_plan *clock, struct error *error)
{
    struct replay *replay = to->replay;
    /* The reading takes a core as well. */
    unsigned busy = replay->reading.settings.jobs - 1;
    if (to->crew ? crew_wait(to->crew, busy, error) < 0 || watch_run(load, to, error) < 0
                 : load_and_prepare(to, error) < 0)
        return -1;
    if (!to->is_loaded)
        return 0;
    struct clock_wish wish = replay_wish(replay, reader_node(to->reader));
    if (clock_plan_settle(clock, &wish, to->reader, error) < 0 ||
        clock_plan_check_dates(clock, to->reader, error) < 0)
        return -1;
    reading_count(&replay->reading, to->reader);
    return reader_slices(to->reader)->list ? write_slices(to, clock, error)
                                           : write_trace(to, clock, NULL, error);
}

static int write_traces(struct destination *to, const GPtrArray *nodes, struct error *error)
{
    struct replay *replay = to->replay;
    struct reading *reading = &replay->reading;
    if (clock_plans_refer(to->clocks, nodes, replay->align_with, replay->allows_mismatch, error) <
            0 ||
        output_open(&to->output, error) < 0)
        return -1;
    reading_prefer_temp_dir(reading, to->output.staging);
    if (nodes->len > 1 || replay->cut.count || replay->cut.every_ns) {
        to->crew = crew_create(read_workers(&reading->settings), reading->settings.progress, error);
        if (!to->crew)
            return -1;
    }
    unsigned taken = 0;
    for (unsigned i = 0; i < nodes->len; i++) {
        struct cut cut = replay->cut;
        if (!share_takes(replay->share, replay->shares, i, nodes->len, &cut))
            continue;
        taken++;
        to->reader = reader_open(nodes->pdata[i], &reading->settings);
        reader_set_cut(to->reader, &cut);
        reader_read_once(to->reader);
        if (replay_node(to, &to->clocks[i], error) < 0)
            return -1;
        g_clear_pointer(&to->reader, reader_close);
    }
    if (taken && reading->stats.failed_nodes == taken) {
        const struct fault *fault = &g_array_index(reading->stats.faults, struct fault, 0);
        return fail(error, "%s: %s", fault->input, fault->message);
    }
    if ((to->crew && crew_wait(to->crew, 0, error) < 0) ||
        (!replay->allows_empty && reading_conclude(reading, error) < 0))
        return -1;
    return output_publish(&to->output, error);
}

int replay_into_folder(struct replay *replay, struct error *error)
{
    const GPtrArray *nodes = replay->reading.inputs->nodes;
    g_autofree struct clock_plan *clocks = g_new0(struct clock_plan, nodes->len);
    struct destination to = {
        replay, clocks, .output = {replay->output, replay->force, .is_shared = replay->shares > 0}};
    int status = write_traces(&to, nodes, error);
    crew_destroy(to.crew);
    session_close(to.session);
    reader_close(to.reader);
    output_close(&to.output);
    return status;
}
