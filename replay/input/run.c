#include "replay/input/run.h"

#include <string.h>

G_STATIC_ASSERT((uint64_t)(RUNS_MAX + 1) * EVENT_SINK_TASKS_MAX <= UINT32_MAX);

struct run_loader {
    const struct load_plan *plan;
    struct event_sink *sinks[WORKERS_MAX];
    unsigned workers;
    const struct run *opened; /* A run of the one file that is open, or NULL. */
    void *file;               /* Owned. */
    int has_met_disorder;     /* The latest run has to be loaded again. */
};

static void close_file(struct run_loader *loader)
{
    if (loader->file)
        loader->opened->format->close(loader->file);
    loader->opened = loader->file = NULL;
}

/* A file that has grown or been rewritten since it was opened cannot be trusted. */
static int refuse_change(const struct run *run, struct error *error)
{
    struct stat now;
    if (stat(run->source, &now) < 0 ||
        (now.st_size == run->status.st_size &&
         memcmp(&now.st_mtim, &run->status.st_mtim, sizeof now.st_mtim) == 0))
        return 0;
    *error = (struct error){0};
    error_hint(error, "wait until the profiler has finished");
    return fail(error, "it changed while it was being read");
}

static int open_file(struct run_loader *loader, const struct run *run, struct error *error)
{
    if (loader->file && loader->opened->file == run->file)
        return 0;
    close_file(loader);
    struct probe probe = {run->file, .known_origin = &run->origin};
    loader->opened = run;
    if (probe_file(&probe, run->source, true, error) == 0 && run->format->recognises(&probe))
        loader->file = run->format->open(&probe, loader->plan->config.pool, error);
    probe_clear(&probe);
    if (loader->file && run->format->origin(loader->file, run->index))
        return 0;
    return error->depth ? -1 : fail(error, "it has been replaced");
}

static int load_run(struct run_loader *loader, const struct run *run, uint32_t first_part,
                    struct read_stats *stats, struct error *error)
{
    const struct load_plan *plan = loader->plan;
    for (unsigned i = 0; i < loader->workers; i++) {
        loader->sinks[i]->first_part = first_part;
        loader->sinks[i]->rank = run->origin.has_rank ? run->origin.rank : EVENT_UNKNOWN;
        loader->sinks[i]->is_strict = plan->settings->is_strict;
        loader->sinks[i]->lead_ns = run->origin.is_monotonic ? plan->boottime_lead_ns : 0;
    }
    struct load load = {
        .index = run->index,
        .run = run->number,
        .workers = loader->workers,
        .sinks = loader->sinks,
        .progress = plan->settings->progress,
        .temp_dir = plan->settings->temp_dir,
        .boottime_lead_ns = run->origin.is_monotonic ? 0 : plan->boottime_lead_ns,
        .filter = plan->config.filter,
        .window = plan->config.window,
        .presumes_order =
            !loader->has_met_disorder && (!plan->config.prescan || plan->config.forget_run),
        .has_met_disorder = &loader->has_met_disorder,
    };
    bool measures = plan->wants_only_extent && run->format->measure && !plan->boottime_lead_ns;
    /* A format that skips rows by their stored times would skip the wrong ones. */
    if (plan->boottime_lead_ns)
        load.window = WINDOW_ALL;
    int status = open_file(loader, run, error);
    if (status == 0)
        status = (measures ? run->format->measure : run->format->load)(loader->file, &load, error);
    for (unsigned i = 0; i < loader->workers; i++) {
        read_stats_add(stats, &loader->sinks[i]->stats);
        read_stats_clear(&loader->sinks[i]->stats);
    }
    read_stats_attribute(stats, run->path);
    if (error->is_fatal || refuse_change(run, error) < 0 || status < 0)
        return -1;
    return plan->settings->is_strict ? read_stats_refuse_faults(stats, error) : 0;
}

/* Takes back all that a run has given. */
static void drop_run(const struct sink_config *config, const struct run *run, uint32_t first_part)
{
    if (config->events) {
        sorter_drop(config->events, first_part);
        sorter_drop(config->allocations, first_part);
    }
    if (config->forget_run)
        config->forget_run(config->context, run->number);
}

/* Adds the run's counts to `stats`, or fails and leaves nothing of the run. */
static int load_whole_run(struct run_loader *loader, const struct run *run, uint32_t first_part,
                          struct read_stats *stats, struct error *error)
{
    loader->has_met_disorder = 0;
    for (bool is_retry = false;; is_retry = true) {
        struct read_stats own = {0};
        int status = load_run(loader, run, first_part, &own, error);
        if (status == 0)
            read_stats_add(stats, &own);
        else
            drop_run(&loader->plan->config, run, first_part);
        read_stats_clear(&own);
        if (status == 0 || is_retry || !loader->has_met_disorder || error->is_fatal)
            return status;
        *error = (struct error){0};
        close_file(loader);
    }
}

static int load_all(struct run_loader *loader, const GPtrArray *runs, struct read_stats *stats,
                    struct error *error)
{
    const struct sink_config *config = &loader->plan->config;
    const struct read_settings *settings = loader->plan->settings;
    for (unsigned i = 0, failures = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        struct error fault = {0};
        progress_locate(settings->progress, i + 1, runs->len);
        if (load_whole_run(loader, run, i * EVENT_SINK_TASKS_MAX, stats, &fault) == 0)
            continue;
        read_stats_fault_from(stats, run->path, &fault);
        if (fault.is_fatal || settings->is_strict || ++failures == runs->len) {
            *error = fault;
            return fail(error, "cannot read %s", run->path);
        }
    }
    progress_locate(settings->progress, 0, 0);
    if (!config->events)
        return 0;
    if (loader->plan->node && settings->add_events) {
        struct event_sink *sink = loader->sinks[0];
        sink->first_part = runs->len * EVENT_SINK_TASKS_MAX;
        sink->lead_ns = 0;
        event_sink_begin(sink, 0);
        if (settings->add_events(settings->add_context, loader->plan->node, sink, error) < 0 ||
            event_sink_end(sink, error) < 0)
            return -1;
    }
    if (sorter_seal(config->allocations, loader->workers, settings->progress, error) < 0 ||
        event_sink_store_allocations(loader->sinks[0], settings->progress, error) < 0)
        return -1;
    read_stats_add(stats, &loader->sinks[0]->stats);
    return 0;
}

int runs_load(const GPtrArray *runs, const struct load_plan *plan, struct read_stats *stats,
              struct error *error)
{
    struct run_loader loader = {.plan = plan, .workers = read_workers(plan->settings)};
    for (unsigned i = 0; i < loader.workers; i++)
        loader.sinks[i] = event_sink_create(&plan->config, i);
    int status = load_all(&loader, runs, stats, error);
    close_file(&loader);
    for (unsigned i = 0; i < loader.workers; i++)
        event_sink_destroy(loader.sinks[i]);
    return status;
}
