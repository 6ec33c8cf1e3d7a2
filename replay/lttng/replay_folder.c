/*
 * Replays into a folder, through private sessions. A process can run only one such session, so
 * where there are several traces each is written by a worker process, while we read the next node.
 */
#include "replay/analysis/ranks/sync.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/lttng/firing.h"
#include "replay/lttng/launcher.h"
#include "replay/lttng/output_folder.h"
#include "replay/lttng/private_session.h"
#include "replay/lttng/replay.h"
#include "replay/lttng/watchdog.h"

enum {
    WORKER_POLL_US = 2000
};

struct folder_replay {
    struct replay *replay;
    struct clock_plan *clocks; /* Owned: one for each node. */
    struct output output;
    GPtrArray *workers;   /* Owned: of `struct process`; NULL if we write the only trace. */
    unsigned workers_max; /* How many await_workers() leaves running. */

    /* The current node and trace. */
    struct reader *reader; /* Owned. */
    bool is_loaded;
    const struct replayed_trace *trace;
    unsigned number;
    struct session *session; /* Owned. */
};

static int open_session(struct folder_replay *to, struct error *error)
{
    const struct node *node = reader_node(to->reader);
    g_autofree char *folder = output_staging_folder(&to->output, to->number);
    to->session = session_open(folder, node_host_name(node), error);
    return to->session ? 0 : -1;
}

static int fire_trace(struct folder_replay *to, struct error *error)
{
    const struct replayed_trace *trace = to->trace;
    struct progress *progress = to->replay->driver.settings.progress;
    unsigned jobs = to->replay->driver.settings.jobs;
    /* Workers write several traces at once, and share the cores. */
    unsigned traces = to->replay->cut.count || to->replay->cut.every_ns
                          ? WORKERS_MAX
                          : to->replay->driver.inputs->nodes->len;
    struct firing firing = {to->reader, &trace->clock, .threads = jobs,
                            .cores = jobs / MIN(traces, WORKERS_MAX)};
    if (session_start(to->session, &trace->clock.anchor, trace->span.first_ns, trace->events,
                      &firing.emitter, error) < 0)
        return -1;
    progress_begin(progress, "replaying", read_stats_total_events(reader_stats(to->reader)));
    if (firing_run(&firing, to->session, error) < 0 || session_finish(to->session, error) < 0 ||
        progress_advance(progress, 0, error) < 0)
        return -1;
    return output_keep(&to->output, to->number, error);
}

static int run_worker(void *context, struct error *error)
{
    struct folder_replay *to = context;
    print_be_quiet();
    bool has_failed = open_session(to, error) < 0 || session_prepare(to->session, error) < 0 ||
                      fire_trace(to, error) < 0;
    session_close(to->session);
    return has_failed ? fail(error, "cannot write %s", to->trace->folder) : 0;
}

static int await_workers(void *context, struct error *error)
{
    struct folder_replay *to = context;
    for (;; g_usleep(WORKER_POLL_US)) {
        unsigned running = to->workers->len;
        for (unsigned i = running; i-- > 0;) {
            if (!process_is_running(to->workers->pdata[i]) &&
                process_finish(g_ptr_array_steal_index(to->workers, i), error) < 0)
                return -1;
        }
        int status = progress_advance(to->replay->driver.settings.progress,
                                      running - to->workers->len, error);
        if (status < 0 || to->workers->len <= to->workers_max)
            return status;
    }
}

static int limit_workers(struct folder_replay *to, unsigned count, struct error *error)
{
    to->workers_max = count;
    return watch_run(await_workers, to, error);
}

static int start_worker(struct folder_replay *to, struct error *error)
{
    if (limit_workers(to, read_workers(&to->replay->driver.settings) - 1, error) < 0)
        return -1;
    struct process *worker = process_start(run_worker, to, error);
    if (worker)
        g_ptr_array_add(to->workers, worker);
    return worker ? 0 : -1;
}

static int write_trace(struct folder_replay *to, const struct clock_plan *clock,
                       const struct slice *slice, struct error *error)
{
    struct replay *replay = to->replay;
    const char *node = replay->driver.inputs->nodes->len > 1 ? reader_node(to->reader)->name : "";
    int number = output_reserve(&to->output, node, slice, error);
    if (number < 0)
        return -1;
    struct replayed_trace *trace = replay_add_trace(replay, to->reader, clock);
    trace->folder = g_strdup(output_folder(&to->output, (unsigned)number));
    memcpy(trace->events, (slice ? &slice->stats : reader_stats(to->reader))->events,
           sizeof trace->events);
    if (slice) {
        trace->is_slice = true;
        trace->slice = *slice;
    }
    to->trace = trace;
    to->number = (unsigned)number;
    return to->workers ? start_worker(to, error) : fire_trace(to, error);
}

static int write_slices(struct folder_replay *to, const struct clock_plan *clock,
                        struct error *error)
{
    const GArray *slices = reader_slices(to->reader)->list;
    progress_begin(to->replay->driver.settings.progress, "replaying", slices->len);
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
    struct folder_replay *to = context;
    int status = driver_load(&to->replay->driver, to->reader, error);
    to->is_loaded = status > 0;
    return MIN(status, 0);
}

/* Where there is only one trace, its daemons start while the input is read. */
static int load_and_prepare(struct folder_replay *to, struct error *error)
{
    struct worker_thread *loading =
        open_session(to, error) == 0 ? worker_thread_start(load, to, error) : NULL;
    if (!loading)
        return -1;
    if (session_prepare(to->session, error) == 0)
        return watch_job(loading, NULL, NULL, error);
    progress_cancel(to->replay->driver.settings.progress);
    worker_thread_join(loading, NULL);
    return -1;
}

static int replay_node(struct folder_replay *to, struct clock_plan *clock, struct error *error)
{
    struct replay *replay = to->replay;
    if (clock_plan_prepare(clock, &replay->clock_options, to->reader, &replay->driver.settings,
                           error) < 0)
        return -1;
    /* The reading takes a core as well. */
    unsigned busy = replay->driver.settings.jobs - 1;
    if (to->workers ? limit_workers(to, busy, error) < 0 || watch_run(load, to, error) < 0
                    : load_and_prepare(to, error) < 0)
        return -1;
    if (!to->is_loaded)
        return 0;
    if (clock_plan_finish(clock, &replay->clock_options, to->reader, error) < 0 ||
        clock_plan_check_dates(clock, to->reader, error) < 0)
        return -1;
    driver_count(&replay->driver, to->reader);
    return reader_slices(to->reader)->list ? write_slices(to, clock, error)
                                           : write_trace(to, clock, NULL, error);
}

static int plan_clocks(void *context, struct error *error)
{
    struct folder_replay *to = context;
    struct replay *replay = to->replay;
    if (!replay->syncs)
        return clock_plans_refer(to->clocks, replay->driver.inputs->nodes, replay->align_with,
                                 replay->clock_options.allows_mismatch, error);
    replay->ranks = ranks_create(&replay->driver, NULL, 1);
    return sync_plans(to->clocks, replay->ranks, &replay->clock_options, replay->align_with, error);
}

static int write_traces(struct folder_replay *to, const GPtrArray *nodes, struct error *error)
{
    struct replay *replay = to->replay;
    struct driver *driver = &replay->driver;
    if (output_open(&to->output, error) < 0)
        return -1;
    driver_prefer_temp_dir(driver, to->output.staging);
    if (watch_run(plan_clocks, to, error) < 0 || replay_explain(replay, error) < 0)
        return -1;
    if (nodes->len > 1 || replay->cut.count || replay->cut.every_ns || replay->always_forks)
        to->workers = g_ptr_array_new_with_free_func(process_kill);
    unsigned taken = 0;
    for (unsigned i = 0; i < nodes->len; i++) {
        struct cut cut = replay->cut;
        if (!share_takes(replay->share, replay->shares, i, nodes->len, &cut))
            continue;
        taken++;
        to->reader = reader_open(nodes->pdata[i], &driver->settings);
        reader_set_cut(to->reader, &cut);
        reader_read_once(to->reader);
        reader_group_channels(to->reader);
        if (replay_node(to, &to->clocks[i], error) < 0)
            return -1;
        g_clear_pointer(&to->reader, reader_close);
    }
    if (taken && driver->stats.failed_nodes == taken) {
        const struct fault *fault = &g_array_index(driver->stats.faults, struct fault, 0);
        return fail(error, "%s: %s", fault->input, fault->message);
    }
    if ((to->workers && limit_workers(to, 0, error) < 0) ||
        (!replay->allows_empty && driver_check_filter(driver, error) < 0))
        return -1;
    return output_publish(&to->output, error);
}

int replay_into_folder(struct replay *replay, struct error *error)
{
    const GPtrArray *nodes = replay->driver.inputs->nodes;
    g_autofree struct clock_plan *clocks = g_new0(struct clock_plan, nodes->len);
    struct folder_replay to = {
        replay, clocks, .output = {replay->output, replay->force, .is_shared = replay->shares > 0}};
    int status = write_traces(&to, nodes, error);
    if (status < 0)
        watchdog_hint_at_limit(error, to.output.staging ? to.output.staging : ".");
    g_clear_pointer(&to.workers, g_ptr_array_unref);
    session_close(to.session);
    reader_close(to.reader);
    output_close(&to.output);
    return status;
}
