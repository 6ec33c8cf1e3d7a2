/*
 * Which of the kernel's tasks is which of the database's threads. A profiler records the ids of its
 * own PID namespace, which any other namespace may use too. So every task with a thread's ids has
 * a claim to it, and the claim that holds is that of the task that ran when the thread made calls.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_CLAIMS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_CLAIMS_H

#include "replay/analysis/idle/notes.h"

/* Tells of a call that the thread began. A fixed number of them are kept, evenly spread. */
void claims_witness(const struct notes *notes, struct idle_thread *thread, uint64_t time_ns);

/* A task that has a claim. It outlasts the task. */
struct claimant {
    int32_t vtid, vpid; /* In its innermost namespace, as far as is known; `vpid` may be 0. */
    bool is_certain;    /* The trace has told of its namespace. */
    struct window needed;
    GArray *claims;
    GArray *tracks; /* Of uint32_t: where its states are noted. */
};

struct claims;

/* For the threads that a GPU waited for. */
struct claims *claims_create(struct notes *notes);
void claims_destroy(struct claims *claims);

/* Tells of a task's ids. Gives its claimant: `claimant`, or if that is NULL perhaps a new one. */
struct claimant *claims_enter(struct claims *claims, struct claimant *claimant, int32_t vtid,
                              int32_t vpid, bool is_certain);

/* Tells whether the task was on a CPU for a while. Times are the database's, and never go back. */
void claimant_observe(struct claimant *claimant, uint64_t begin_ns, uint64_t end_ns, bool has_run);

/* Gives each thread the tracks of its task, or the reason why it has none. */
void claims_settle(struct claims *claims);

#endif
