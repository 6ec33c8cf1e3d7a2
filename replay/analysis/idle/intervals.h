/*
 * Collects what is known of one node: the parts of its gaps, and its threads' calls and ranges.
 * Each part in which a GPU waited is first joined, by correlation id, to the call that launched the
 * next work. Then everything is read back in time order. Both steps are external sorts.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_INTERVALS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_INTERVALS_H

#include "replay/analysis/idle/totals.h"
#include "replay/analysis/launches.h"
#include "replay/model/entity_key.h"
#include "replay/sched/sched_reader.h"
#include "replay/sort/sorter_pass.h"

/* Intervals that begin at the same time are read in this order. */
enum interval_type {
    INTERVAL_gap,      /* A whole gap. One that has only a single part needs none. */
    INTERVAL_filtered, /* A whole gap that the filter leaves out. */
    INTERVAL_call,     /* A thread's outermost call. */
    INTERVAL_marker,
    INTERVAL_copy, /* A part of a gap in which a copy runs. */
    INTERVAL_wait, /* A part of a gap in which nothing runs, before work whose launch is known. */
    INTERVAL_unknown, /* The same, before work whose launch is not. */
};

struct node_interval {
    enum interval_type type;
    uint64_t begin_ns, end_ns;
    uint32_t thread;      /* Its number. For a part of a gap, the thread that the work came from. */
    uint32_t gpu;         /* For a gap or a part of one: the index of its device. */
    uint64_t launched_ns; /* For a wait: when the launching call returned. */
    const char *name;     /* Of a call, marker or copy. */
};

struct idle_thread {
    struct entity_key key;
    uint32_t number;
    uint64_t call_end_ns; /* Of its latest outermost call. */
};

struct node_intervals {
    const struct read_settings *settings;
    struct window window;
    struct idle_totals *totals;
    struct sched_reader *scheduler; /* Owned; NULL if the node has no scheduling source. */

    GPtrArray *threads;       /* Of `struct idle_thread`, by number. */
    GHashTable *thread_table; /* Owns them. */
    struct idle_thread *latest_thread;

    struct launches *launches;  /* Owned. */
    struct sorter *sorter;      /* Owned. */
    struct sort_writer *writer; /* Owned. */
    sorter_pass pass;
};

/* Borrows its arguments. */
struct node_intervals *intervals_create(const struct read_settings *settings,
                                        const struct node_view *view, struct idle_totals *totals);
void intervals_destroy(struct node_intervals *intervals);

struct idle_thread *intervals_thread(struct node_intervals *intervals, const struct event *event);

/* These take starts and instants, in time order. */
int intervals_add_call(struct node_intervals *intervals, const struct event *call,
                       struct error *error);
int intervals_add_marker(struct node_intervals *intervals, const struct event *marker,
                         struct error *error);

/* Takes intervals in any order, and ignores those that are empty or outside the window. */
int intervals_add(struct node_intervals *intervals, const struct node_interval *interval,
                  struct error *error);

/* A part of a gap in which nothing ran, before its launch is known. */
struct unjoined_wait {
    const struct idle_gpu *gpu;
    uint64_t begin_ns, end_ns;
    uint64_t gap_begin_ns; /* If the wait ends its gap; otherwise 0. Then it may be empty. */
    uint64_t thread;       /* That the work names as its own. */
};

int intervals_add_wait(struct node_intervals *intervals, const struct unjoined_wait *wait,
                       const struct event *next_work, struct error *error);

/* Ends the adding: joins the waits to their launches, and loads the threads' Linux states. */
int intervals_seal(struct node_intervals *intervals, struct error *error);

/* Returns 1 with the interval that begins next, 0 at the end, or -1. Its name is borrowed. */
int intervals_next(struct node_intervals *intervals, struct node_interval *interval,
                   struct error *error);

#endif
