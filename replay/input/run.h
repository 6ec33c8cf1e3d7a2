/* One profiled run in a file, and the loading of a list of them. */
#ifndef ROCM_LTTNG_INPUT_RUN_H
#define ROCM_LTTNG_INPUT_RUN_H

#include "replay/input/format.h"

enum {
    /* Each run takes EVENT_SINK_TASKS_MAX of a sorter's 32-bit part numbers. */
    RUNS_MAX = 50000
};

struct node;

/* Gives a sink, whose task has been begun, events that no input has. */
typedef int event_adder(void *context, const struct node *node, struct event_sink *sink,
                        struct error *error);

/* How inputs are read. All borrowed. */
struct read_settings {
    struct filter *filter;
    struct progress *progress;
    const char *temp_dir; /* For what does not fit in memory. */
    unsigned jobs;
    bool is_strict;          /* The first fault ends the work. */
    bool skips_short_names;  /* For an analysis, which does not use the field `short_name`. */
    const char *host;        /* For runs that name none; or NULL, and each is a node of its own. */
    event_adder *add_events; /* May be NULL. It is called once in each load of a node. */
    void *add_context;

    /*
     * May be NULL. It gets all timed events during the load, on its worker threads, in no order.
     * The reader then yields no calls, instants, samples or counter values, and no ends or lanes.
     */
    prescan_function *take_unsorted;
    forget_function *forget_unsorted;
    void *unsorted_context;
    /* GPU work need not have a category or correlation ids, which saves time if only that is read.
     */
    bool skips_causes;
};

struct run {
    const char *path;         /* Borrowed. The runs of one file share the pointer. */
    const char *source;       /* Borrowed. Where it is read, which may be an unpacked copy. */
    const struct found *file; /* Borrowed. */
    const struct format *format;
    struct stat status; /* Of the file, when the inputs were opened. */
    unsigned index;     /* In the file. */
    uint32_t number;    /* Among all the runs of the inputs. */
    struct origin origin;
};

/* Where the events of a list of runs go. */
struct load_plan {
    const struct read_settings *settings;
    struct sink_config config; /* Its filter is applied, not that of the settings. */
    int64_t boottime_lead_ns;
    bool wants_only_extent;
    const struct node *node; /* For the settings' `add_events`; NULL in a prescan. */
};

/*
 * Loads each run into the sink, and adds its counts to `stats`. A run that fails is left out
 * whole and becomes a fault, unless the settings are strict or all the runs fail.
 */
int runs_load(const GPtrArray *runs, const struct load_plan *plan, struct read_stats *stats,
              struct error *error);

static inline unsigned read_workers(const struct read_settings *settings)
{
    return CLAMP(settings->jobs, 1, WORKERS_MAX);
}

#endif
