/*
 * Decides which of the kernel's tasks is which of the profiler's threads. A profiler records the
 * ids of its own PID namespace, and any other namespace may use the same ids. So every task with a
 * thread's ids is a candidate, and the one that was running when the thread made its calls wins.
 *
 * The winner is known only at the end of the trace. Until then, states are stored under a "track",
 * which is a number for one task.
 */
#ifndef ROCM_LTTNG_SCHED_TID_MATCH_H
#define ROCM_LTTNG_SCHED_TID_MATCH_H

#include <glib.h>

#include "replay/model/window.h"
#include "replay/sched/thread_state.h"

/* The CPUs that a thread may run on. Both texts are lists such as "0-3,8", and are interned. */
struct cpu_set {
    const char *cpus, *numa_nodes;
    int32_t cpu_count;
    int32_t demand; /* How many of the job's threads with this set are running or runnable. */
};

struct profiled_thread {
    int32_t pid;
    int64_t tid;
    struct window needed;     /* When its states are wanted; or zeroed. */
    GArray *call_times;       /* Owned, or NULL. An even sample of when its calls began. */
    uint64_t calls, stride;   /* The sample has one call in every `stride`. */
    struct cpu_set cpu_set;   /* The last that it had; or zeroed. */
    enum sched_reason reason; /* Why its state is unknown wherever it has no interval. */
};

/* A task that has the ids of a needed thread. It outlasts the task. */
struct tid_candidate {
    int32_t vtid, vpid;   /* In its innermost known namespace. `vpid` may be 0. */
    bool knows_namespace; /* The trace has said which namespace the task is in. */
    struct window needed;
    struct cpu_set cpu_set;
    GArray *scores; /* One for each thread that it may be. */
    GArray *tracks; /* Of uint32_t. */
};

struct tid_match {
    GArray *threads; /* Of `struct profiled_thread`, by the caller's number. */
    GPtrArray *candidates;
    GPtrArray *tracks;  /* For each track, NULL or a GArray of its threads' numbers. */
    GHashTable *pids;   /* The set of the needed threads' pids. */
    GHashTable *by_tid; /* From a tid to a GArray of the numbers of needed threads. */
};

void tid_match_init(struct tid_match *match);
void tid_match_clear(struct tid_match *match);

/* Adds the thread if it is new. The pointer lasts until another is added. */
struct profiled_thread *tid_match_thread(struct tid_match *match, uint32_t number);

void profiled_thread_add_call(struct profiled_thread *thread, uint64_t time_ns);

/* Call it when all threads are described. Returns the time in which any of them is needed. */
struct window tid_match_begin(struct tid_match *match);

/* Updates a task's candidate, or makes one if it has none and the ids fit. May return NULL. */
struct tid_candidate *tid_match_identify(struct tid_match *match, struct tid_candidate *candidate,
                                         int32_t vtid, int32_t vpid, bool knows_namespace);

/* Says whether the task was on a CPU during an interval. Intervals come in time order. */
void tid_candidate_observe(struct tid_candidate *candidate, uint64_t begin_ns, uint64_t end_ns,
                           bool was_running);

/* Gives each thread the tracks of its task, or the reason why it has none. */
void tid_match_finish(struct tid_match *match);

#endif
