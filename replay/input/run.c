#include "replay/input/run.h"

#include <string.h>

G_STATIC_ASSERT((uint64_t)(RUNS_MAX + 1) * INTAKE_TASKS_MAX <= UINT32_MAX);

struct loader {
    const struct run_order *order;
    struct intake *intakes[WORKERS_MAX];
    unsigned workers;
    const struct run *opened; /* A run of the one file that is open, or NULL. */
    void *file;               /* Owned. */
};

static void close_file(struct loader *loader)
{
    if (loader->file)
        loader->opened->format->close(loader->file);
    loader->opened = loader->file = NULL;
}

static int refuse_change(const struct run *run, struct error *error)
{
    struct stat now;
    if (stat(run->path, &now) < 0 ||
        (now.st_size == run->status.st_size &&
         memcmp(&now.st_mtim, &run->status.st_mtim, sizeof now.st_mtim) == 0))
        return 0;
    *error = (struct error){0};
    error_hint(error, "wait until the profiler has finished");
    return fail(error, "it changed while it was being read");
}

static int open_file(struct loader *loader, const struct run *run, struct error *error)
{
    if (loader->file && loader->opened->path == run->path)
        return 0;
    close_file(loader);
    struct probe probe = {0};
    loader->opened = run;
    if (probe_file(&probe, run->path, true, error) == 0 && run->format->recognises(&probe))
        loader->file = run->format->open(&probe, loader->order->sink.pool, error);
    probe_clear(&probe);
    if (loader->file && run->format->origin(loader->file, run->index))
        return 0;
    return error->depth ? -1 : fail(error, "it has been replaced");
}

static int load_run(struct loader *loader, const struct run *run, uint32_t first_part,
                    struct census *census, struct error *error)
{
    const struct run_order *order = loader->order;
    for (unsigned i = 0; i < loader->workers; i++) {
        loader->intakes[i]->first_part = first_part;
        loader->intakes[i]->is_strict = order->settings->is_strict;
        loader->intakes[i]->lead_ns = run->origin.is_monotonic ? order->boottime_lead_ns : 0;
    }
    struct load load = {
        .index = run->index,
        .run = run->number,
        .workers = loader->workers,
        .intakes = loader->intakes,
        .progress = order->settings->progress,
        .temp_dir = order->settings->temp_dir,
        .boottime_lead_ns = run->origin.is_monotonic ? 0 : order->boottime_lead_ns,
        .filter = order->sink.filter,
        .window = order->sink.window,
    };
    bool measures = order->wants_only_extent && run->format->measure && !order->boottime_lead_ns;
    /* A format that skips rows by their stored times would skip the wrong ones. */
    if (order->boottime_lead_ns)
        load.window = WINDOW_ALL;
    int status = open_file(loader, run, error);
    if (status == 0)
        status = (measures ? run->format->measure : run->format->load)(loader->file, &load, error);
    for (unsigned i = 0; i < loader->workers; i++) {
        census_add(census, &loader->intakes[i]->census);
        census_clear(&loader->intakes[i]->census);
    }
    census_attribute(census, run->path);
    if (error->is_fatal || refuse_change(run, error) < 0 || status < 0)
        return -1;
    return order->settings->is_strict ? census_refuse_faults(census, error) : 0;
}

static int load_all(struct loader *loader, const GPtrArray *runs, struct census *census,
                    struct error *error)
{
    const struct sink *sink = &loader->order->sink;
    const struct read_settings *settings = loader->order->settings;
    for (unsigned i = 0, failures = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        struct census own = {0};
        struct error fault = {0};
        progress_locate(settings->progress, i + 1, runs->len);
        int status = load_run(loader, run, i * INTAKE_TASKS_MAX, &own, &fault);
        if (status == 0)
            census_add(census, &own);
        census_clear(&own);
        if (status == 0)
            continue;
        census_fault_from(census, run->path, &fault);
        if (fault.is_fatal || settings->is_strict || ++failures == runs->len) {
            *error = fault;
            return fail(error, "cannot read %s", run->path);
        }
        if (!sink->survey) {
            sorter_drop(sink->events, i * INTAKE_TASKS_MAX);
            sorter_drop(sink->allocations, i * INTAKE_TASKS_MAX);
        }
    }
    progress_locate(settings->progress, 0, 0);
    if (sink->survey)
        return 0;
    if (sorter_seal(sink->allocations, loader->workers, settings->progress, error) < 0 ||
        intake_settle(loader->intakes[0], settings->progress, error) < 0)
        return -1;
    census_add(census, &loader->intakes[0]->census);
    return 0;
}

int runs_load(const GPtrArray *runs, const struct run_order *order, struct census *census,
              struct error *error)
{
    struct loader loader = {.order = order, .workers = read_workers(order->settings)};
    for (unsigned i = 0; i < loader.workers; i++)
        loader.intakes[i] = intake_create(&order->sink, i);
    int status = load_all(&loader, runs, census, error);
    close_file(&loader);
    for (unsigned i = 0; i < loader.workers; i++)
        intake_destroy(loader.intakes[i]);
    return status;
}
