#include "replay/input/reader.h"

#include <inttypes.h>

#include "replay/base/job.h"
#include "replay/input/rocpd/rocpd.h"
#include "replay/order/handoff.h"

enum {
    /* Each takes up to 8 MiB. */
    WORKERS_MAX = 8
};

struct reader {
    struct pool *pool;         /* Owned. */
    struct rocpd *input;       /* Owned. */
    struct sorter *sorter;     /* Owned. */
    struct timeline *timeline; /* Owned. */
    struct handoff *handoff;   /* Owned. */
    struct census census;
    const struct event *next, *end; /* Borrowed from the hand-off. */
    int64_t boottime_lead_ns;
    uint64_t latest_ns;
    uint64_t yielded;
};

struct reader *reader_open(const char *path, struct error *error)
{
    struct reader *reader = g_new0(struct reader, 1);
    reader->pool = g_new0(struct pool, 1);
    reader->input = rocpd_open(path, reader->pool, error);
    if (!reader->input)
        g_clear_pointer(&reader, reader_close);
    return reader;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    handoff_stop(reader->handoff);
    timeline_close(reader->timeline);
    sorter_destroy(reader->sorter);
    census_clear(&reader->census);
    rocpd_close(reader->input);
    g_free(reader->pool);
    g_free(reader);
}

const struct origin *reader_origin(const struct reader *reader)
{
    return rocpd_origin(reader->input);
}

void reader_set_boottime_lead(struct reader *reader, int64_t lead_ns)
{
    reader->boottime_lead_ns = lead_ns;
}

int reader_load(struct reader *reader, const char *temp_dir, struct progress *progress,
                struct error *error)
{
    reader->sorter = sorter_create(temp_dir);
    struct load load = {reader->sorter,
                        &reader->census,
                        progress,
                        temp_dir,
                        MIN(job_usable_cpus(), WORKERS_MAX),
                        reader->boottime_lead_ns};
    if (rocpd_load(reader->input, &load, error) < 0 ||
        sorter_seal(reader->sorter, load.workers, progress, error) < 0)
        return -1;
    reader->timeline = timeline_open(reader->sorter, reader->pool, reader_first_ns(reader));
    reader->handoff = handoff_start(reader->timeline, error);
    return reader->handoff ? 0 : -1;
}

const struct census *reader_census(const struct reader *reader)
{
    return &reader->census;
}

uint64_t reader_first_ns(const struct reader *reader)
{
    /* With no timed row, the info events still need a time. */
    return reader->census.first_ns ? reader->census.first_ns
                                   : MAX(reader_origin(reader)->exit_ns, 1);
}

uint64_t reader_last_ns(const struct reader *reader)
{
    return MAX(reader->census.last_ns, reader_first_ns(reader));
}

static int next_batch(struct reader *reader, struct error *error)
{
    const struct batch *batch;
    int status = handoff_take(reader->handoff, &batch, error);
    if (status > 0) {
        reader->next = batch->events;
        reader->end = batch->events + batch->count;
        reader->yielded += batch->count;
    } else if (status == 0 && reader->yielded != census_total_events(&reader->census)) {
        return fail(error, "%" PRIu64 " events were read but %" PRIu64 " came out in order",
                    census_total_events(&reader->census), reader->yielded);
    }
    return status;
}

int reader_next(struct reader *reader, const struct event **event, struct error *error)
{
    if (G_UNLIKELY(reader->next == reader->end)) {
        int status = next_batch(reader, error);
        if (status <= 0)
            return status;
    }
    *event = reader->next++;
    if (G_UNLIKELY((*event)->time < reader->latest_ns))
        return fail(error, "time went back, from %" PRIu64 " to %" PRIu64, reader->latest_ns,
                    (*event)->time);
    reader->latest_ns = (*event)->time;
    return 1;
}
