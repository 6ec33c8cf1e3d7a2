/*
 * Collects what is known of one node: the parts of its gaps, and its threads' calls and ranges.
 * Each part in which a GPU waited is first joined, by correlation id, to the call that launched the
 * next work. Then everything is read back in time order. Both steps are external sorts.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_INTERVALS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_INTERVALS_H

#include "replay/analysis/idle/launch_checks.h"
#include "replay/analysis/idle/totals.h"
#include "replay/model/entity_key.h"
#include "replay/sched/sched_reader.h"
#include "replay/sort/sort_queue.h"

/* Intervals that begin at the same time are read in this order. */
enum interval_type {
    INTERVAL_gap,      /* A whole gap. One that has only a single part needs none. */
    INTERVAL_filtered, /* A whole gap that the filter leaves out. */
    INTERVAL_call,     /* A thread's outermost call. */
    INTERVAL_marker,
    INTERVAL_pause,  /* The profiler was paused. Its thread stands for the whole process. */
    INTERVAL_driver, /* An eviction, a fault or a migration. Its thread is a THREAD_driver. */

    /* The parts of a gap. In the first a copy runs, and in the others nothing was seen to run. */
    INTERVAL_copy,
    INTERVAL_wait,        /* Before work whose launching call is known. */
    INTERVAL_unknown,     /* Before work of which at most the launching marker range is known. */
    INTERVAL_not_started, /* Before the process of the next work started. */
    INTERVAL_lost,        /* After a launch whose work is missing. */
};

struct node_interval {
    enum interval_type type;
    int32_t agent; /* For a part of a gap: the GPU's number in the run of that thread. */
    uint64_t begin_ns, end_ns;
    uint32_t thread; /* Its number. For a part of a gap, the thread that the work came from. */
    uint32_t gpu;    /* For a gap or a part of one: the index of its device. */
    union {
        uint64_t launched_ns; /* For a part of a gap: when the launch returned; or 0. */
        uint64_t tag;         /* For a marker. */
    };
    const char *name; /* Of a call, marker or copy. */
};

/* A process as a whole, and the driver's work for it on one GPU, are kept as threads too. */
enum idle_thread_kind {
    THREAD_real,
    THREAD_process,
    THREAD_driver, /* The key's `agent` is the index of the device. */
};

struct idle_thread {
    struct entity_key key; /* Its `number` is the tid. */
    uint32_t number;
    struct idle_thread *process;
    struct window active; /* From its first call or range to the end of its last. */
    uint64_t call_end_ns; /* Of its latest outermost call. */
    struct lost_launches lost;

    /* For a process: */
    uint64_t start_ns;
    int open_captures;  /* Launches into a stream that is being captured run nothing. */
    uint64_t paused_ns; /* When the profiler was paused; or 0 if it is not. */
    int64_t paused_by;  /* The thread that paused it. */
};

struct node_intervals {
    const struct read_settings *settings;
    const struct string_pool *pool; /* Borrowed from the reader. */
    struct node_view view;
    struct idle_totals *totals;
    struct sched_reader *scheduler; /* Owned; NULL if the node has no scheduling source. */
    thread_listener *on_thread;     /* If not NULL, it gets all the states of the threads. */
    void *thread_context;

    GPtrArray *threads;                     /* Of `struct idle_thread`, by number. */
    GHashTable *thread_table;               /* Owns them. */
    struct idle_thread *recent_threads[64]; /* A cache in front of the table, by tid. */

    struct launches *launches; /* Owned. */
    struct sort_queue *queue;  /* Owned. */
    struct launch_counts counts;
};

/* Borrows its arguments. */
struct node_intervals *intervals_create(const struct read_settings *settings,
                                        const struct node_view *view, struct idle_totals *totals);
void intervals_destroy(struct node_intervals *intervals);

struct idle_thread *intervals_thread(struct node_intervals *intervals, const struct event *event);

/* These take starts and instants, in time order. */
int intervals_add_call(struct node_intervals *intervals, const struct event *call,
                       struct error *error);
int intervals_add_marker(struct node_intervals *intervals, const struct event *marker, uint64_t tag,
                         struct error *error);
int intervals_add_driver_event(struct node_intervals *intervals, const struct event *event,
                               const struct idle_gpu *gpu, struct error *error);

/* Takes intervals in any order, and ignores those that are empty or outside the window. */
int intervals_add(struct node_intervals *intervals, const struct node_interval *interval,
                  struct error *error);

/* A part of a gap in which nothing ran, before its launch is known. */
struct unjoined_wait {
    const struct idle_gpu *gpu;
    uint64_t begin_ns, end_ns;
    uint64_t gap_begin_ns; /* If the wait ends its gap; otherwise 0. Then it may be empty. */
    uint32_t thread;       /* That the work names as its own. */
    int32_t agent;         /* The GPU's number in the run of the work. */
};

int intervals_add_wait(struct node_intervals *intervals, const struct unjoined_wait *wait,
                       const struct event *next_work, struct error *error);

/* For a kernel that ended no wait. It shows that its launch did not lose its record. */
int intervals_add_kernel(struct node_intervals *intervals, const struct event *kernel,
                         struct error *error);

/* Ends the adding: joins the waits to their launches, and loads the threads' Linux states. */
int intervals_seal(struct node_intervals *intervals, struct error *error);

/* Returns 1 with the interval that begins next, 0 at the end, or -1. Its name is borrowed. */
int intervals_next(struct node_intervals *intervals, struct node_interval *interval,
                   struct error *error);

#endif
