/* Which events the user wants. The command line and the Babeltrace plugin take the same keys. */
#ifndef ROCM_LTTNG_FILTER_FILTER_H
#define ROCM_LTTNG_FILTER_FILTER_H

#include "replay/filter/selection.h"
#include "replay/filter/time_expr.h"

/* clang-format off */

/* X(key, spelling, what its value is called or NULL for a switch, help). The spellings are public. */
#define FILTER_KEYS(X) \
    X(category, "category", "LIST", \
      "Keep these channels, or the groups hip, hsa, core,\next, gpu, memory and all.") \
    X(exclude_category, "exclude-category", "LIST", "Drop these channels or groups.") \
    X(name, "name", "LIST", "Keep events whose name holds one of these texts.") \
    X(exclude_name, "exclude-name", "LIST", "Drop events whose name holds one of these texts.") \
    X(within, "within", "LIST", \
      "Keep the marker ranges with these whole names, what\nran in them, and the GPU work that they launched.") \
    X(rank, "rank", "LIST", "Keep these ranks of a job.") \
    X(pid, "pid", "LIST", "Keep these processes.") \
    X(tid, "tid", "LIST", "Keep these threads, with the work that they launch.") \
    X(agent, "agent", "LIST", "Of the events that have an agent, keep these GPUs'.") \
    X(queue, "queue", "LIST", "Of GPU work and allocations, keep these queues'.") \
    X(stream, "stream", "LIST", "Of GPU work and allocations, keep these streams'.") \
    X(min_duration, "min-duration", "TIME", "Drop intervals shorter than this, such as 10us.") \
    X(begin, "begin", "WHEN", \
      "Drop what ends before this: raw nanoseconds, an\noffset (1.5s, -2s), a share (25%) or a marker.") \
    X(end, "end", "WHEN", "Drop what starts after this.") \
    X(steps, "steps", "RANGE", "Keep these steps, counted from 1: 7, 3-20 or 3-.") \
    X(step, "step", "NAME", "The marker range that makes a step. Default: the\noutermost that repeats.") \
    X(no_args, "no-args", NULL, "Drop arguments, call stacks and other annotations.")

/* clang-format on */

#define FILTER_ENUMERATOR(key, spelling, value, help) FILTER_##key,
enum filter_key {
    FILTER_KEYS(FILTER_ENUMERATOR) FILTER_KEY_COUNT
};

extern const char *const filter_spellings[FILTER_KEY_COUNT];

/* One item of a list, such as one name or one pid. */
struct term {
    char *text;      /* Owned. */
    int64_t id;      /* The item as a number. For a category, a bit for each channel. */
    int has_matched; /* Atomic. */
};

/*
 * A zeroed filter keeps everything. Once it is set, any thread may test events with it. A copy of
 * the structure borrows from the original, and records in it which terms have matched.
 */
struct filter {
    bool drops_rows;                 /* Something other than --no-args and --step was given. */
    uint32_t included, excluded;     /* A bit for each channel. */
    GArray *terms[FILTER_KEY_COUNT]; /* Owned; NULL, or of `struct term`. */
    uint64_t min_duration_ns;
    struct time_expr begin, end; /* The reader turns these into each node's window. */
    bool drops_args;
    struct seen_names *seen;        /* Owned; NULL unless names are filtered. */
    unsigned first_step, last_step; /* Of --steps; or 0. */
    char *step_name;                /* Owned: the value of --step; or NULL. */

    /* resolve_filter() sets these, once the inputs are open. Both are owned, and may be NULL. */
    bool *kept_runs; /* For each run, whether --rank keeps it. */
    struct selection *selection;
};

/* A list adds to earlier lists, and any other value replaces the last. A switch ignores `value`. */
int filter_set(struct filter *filter, enum filter_key key, const char *value, struct error *error);
void filter_clear(struct filter *filter);

static inline bool filter_keeps_channel(const struct filter *filter, enum channel channel)
{
    uint32_t kept = (filter->included ? filter->included : UINT32_MAX) & ~filter->excluded;
    return channel == CHANNEL_info || (kept >> channel & 1);
}

/* For the keys from rank to stream: true if the key was not given, or if its list has this id. */
bool filter_keeps_id(struct filter *filter, enum filter_key key, int64_t id);

static inline bool filter_keeps_run(const struct filter *filter, uint32_t run)
{
    return !filter->kept_runs || filter->kept_runs[run];
}

/* True if --within has exactly this name. */
bool filter_names_range(struct filter *filter, const char *name);

bool filter_keeps_name(struct filter *filter, const char *name);

/* Tests a start, an instant or a counter value against everything but names and times. */
bool filter_keeps_fields(struct filter *filter, const struct event *event);

/* Empties what --no-args drops. */
void filter_strip(struct event *event);

/*
 * Returns a sentence for each name or id that has matched nothing so far. If `events` has the
 * counts of the kept events, it adds one for each category that has none. The caller unrefs the
 * array.
 */
GPtrArray *filter_misses(const struct filter *filter, const uint64_t events[CHANNEL_COUNT]);

/* Adds the sentences about names and ids to the causes of an error. False if there are none. */
bool filter_explain_misses(const struct filter *filter, struct error *error);

#endif
