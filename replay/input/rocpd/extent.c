#include "replay/input/rocpd/extent.h"

#include "replay/base/worker_thread.h"

struct gauge {
    enum table_kind kind;
    struct window *extent;
    struct progress *progress;
    unsigned long rows;
};

static int widen(void *context, const union row *row, struct error *error)
{
    struct gauge *gauge = context;
    struct window times;
    if (row_times(gauge->kind, row, &times))
        window_widen(gauge->extent, times.first_ns, times.last_ns);
    return progress_step(gauge->progress, &gauge->rows, error);
}

static int measure_stretch(void *context, unsigned worker, unsigned task, struct error *error)
{
    const struct crew *crew = context;
    const struct stretch *stretch = crew_stretch(crew, task);
    struct gauge gauge = {stretch->table->kind, &crew->load->sinks[worker]->stats.extent,
                          crew->load->progress, 0};
    if (!table_kind_is_timed(gauge.kind))
        return progress_advance(gauge.progress, stretch_size(stretch), error);
    struct scan scan = {.visit = widen, .context = &gauge, .unread = ~cells_of_times(gauge.kind)};
    return crew_scan(crew, worker, stretch, scan, error);
}

int extent_measure(struct crew *crew, struct error *error)
{
    progress_begin(crew->load->progress, "measuring", crew->rows);
    return parallel_for(crew->load->workers, crew->stretches->len, measure_stretch, crew, error);
}
