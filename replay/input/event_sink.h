/* Filters, counts and stores the events that one worker thread of a format reads. */
#ifndef ROCM_LTTNG_INPUT_EVENT_SINK_H
#define ROCM_LTTNG_INPUT_EVENT_SINK_H

#include "replay/filter/filter.h"
#include "replay/model/read_stats.h"
#include "replay/model/string_pool.h"
#include "replay/sort/sorter.h"

enum {
    /* Each worker thread takes about 1 MiB, apart from the buffers that all of them share out. */
    WORKERS_MAX = 64,
    EVENT_SINK_TASKS_MAX = 1 << 16,
    EVENT_SINK_NAME_CACHE = 1024,
};

typedef void prescan_function(void *context, unsigned worker, const struct event *event);

/* Undoes all the calls of a prescan_function for one run. No worker runs at the time. */
typedef void forget_function(void *context, uint32_t run);

/* What the sinks of one load share. All members are borrowed. */
struct sink_config {
    struct filter *filter;
    struct window window;
    struct string_pool *pool;
    struct sorter *events;
    struct sorter *allocations; /* They wait here, unfiltered, for their running totals. */
    /* May be NULL. As `take_unsorted` of the read settings; or all events if `events` is NULL. */
    prescan_function *prescan;
    forget_function *forget_run; /* May be NULL. It is called for a run that fails. */
    void *context;
    bool wants_short_names;
    bool is_by_channel;         /* The filter is only an analysis's choice of channels. */
    bool skips_causes;          /* As in `struct read_settings`. */
    bool groups_channels;       /* Each group of channels goes to its own bucket of `events`. */
    uint32_t unstored_channels; /* A bit for each channel whose events are only counted. */
};

/* A format uses only `stats` and the functions below. */
struct event_sink {
    struct read_stats stats;

    const struct sink_config *config; /* Borrowed. */
    unsigned worker;
    uint32_t first_part;
    bool drops_rows;
    bool is_strict;
    unsigned task;                /* Set by tasks_run(). */
    const unsigned *first_failed; /* Borrowed from tasks_run(), and atomic; or NULL. */
    int32_t rank;                 /* Of the run that is being read, or EVENT_UNKNOWN. */
    GHashTable *short_names;      /* Owned; from a name in the pool to a short name there. */
    /* A viewer's table is as wide as its longest name, and must leave room for the numbers. */
    char short_name[80 + 1];
    int64_t lead_ns;                          /* Added to every time. */
    struct sort_writer *events, *allocations; /* Owned. */
    struct {
        const char *name; /* In the pool. */
        bool is_kept;
    } name_cache[EVENT_SINK_NAME_CACHE]; /* What the name filter said of recent names. */
};

struct event_sink *event_sink_create(const struct sink_config *config, unsigned worker);
void event_sink_destroy(struct event_sink *sink);

/*
 * Starts one of a run's tasks; use each number once. Events that tie in time come out by task, and
 * then in the order taken.
 */
void event_sink_begin(struct event_sink *sink, unsigned task);

/*
 * Takes a start, an instant, a counter value, or an info event, whose time must be 0. Any other's
 * times are sound, as row_times.h defines it. Texts are clean, within the limits of event.h,
 * and may be empty; those from the pool are cheapest. `collective` may be NULL. The reader sets
 * `lane`, `change_bytes`, `total_bytes`, `short_name` and `rank`. The event's annotations may be
 * emptied.
 */
int event_sink_take(struct event_sink *sink, struct event *event, struct error *error);

int event_sink_refuse_faults(const struct event_sink *sink, struct error *error);

/*
 * Under --strict, fails once `stats` has a fault or a rejected row. Call it after each step that
 * can add one, so that the same first fault is reported however the work was divided.
 */
static inline int event_sink_check(const struct event_sink *sink, struct error *error)
{
    return G_UNLIKELY(sink->is_strict) ? event_sink_refuse_faults(sink, error) : 0;
}

/* Ends the task. */
int event_sink_end(struct event_sink *sink, struct error *error);

/* After the last run: gives the waiting allocations their running totals, and stores them. */
int event_sink_store_allocations(struct event_sink *sink, struct progress *progress,
                                 struct error *error);

#endif
