/* What Linux was doing with a thread at some time, and the words that say it. */
#ifndef ROCM_LTTNG_SCHED_THREAD_STATE_H
#define ROCM_LTTNG_SCHED_THREAD_STATE_H

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */

/* X(key, words). The keys of these lists appear in JSON, so they are public. */
#define SCHED_STATES(X) \
    X(none, "") \
    X(running, "running") \
    X(preempted, "preempted") \
    X(runnable, "runnable, while its CPU was idle") \
    X(blocked, "blocked") \
    X(interrupted, "in an interrupt") \
    X(unknown, "unknown")

/* Why a state is unknown. */
#define SCHED_REASONS(X) \
    X(none, "") \
    X(not_covered, "the system trace does not cover this time") \
    X(lost_events, "the system trace lost events") \
    X(missing_events, "the system trace lacks a switch or a wake-up") \
    X(thread_not_found, "the thread is not in the system trace") \
    X(thread_ambiguous, "several threads in the system trace fit") \
    X(thread_mismatch, "Linux's thread of that id did not run during its calls")

/* A cause of blocking or waiting that has a name of its own. */
#define SCHED_DETAILS(X) \
    X(none, "") \
    X(major_fault, "blocked in a major page fault") \
    X(throttled, "throttled by its cgroup's CPU quota") \
    X(too_few_cpus, "the job's own threads are bound to too few CPUs")

/* clang-format on */

#define SCHED_STATE_ENUMERATOR(key, words) SCHED_##key,
enum sched_state {
    SCHED_STATES(SCHED_STATE_ENUMERATOR) SCHED_STATE_COUNT
};

#define SCHED_REASON_ENUMERATOR(key, words) UNKNOWN_##key,
enum sched_reason {
    SCHED_REASONS(SCHED_REASON_ENUMERATOR) SCHED_REASON_COUNT
};

#define SCHED_DETAIL_ENUMERATOR(key, words) DETAIL_##key,
enum sched_detail {
    SCHED_DETAILS(SCHED_DETAIL_ENUMERATOR) SCHED_DETAIL_COUNT
};

extern const char *const sched_detail_keys[SCHED_DETAIL_COUNT];
extern const char *const sched_state_keys[SCHED_STATE_COUNT];
extern const char *const sched_reason_keys[SCHED_REASON_COUNT];

/* A detail that does not apply, or that the source cannot know, is NULL or 0. */
struct thread_state {
    enum sched_state state;
    enum sched_reason reason;
    const char *syscall; /* The system call that the thread was blocked in. */
    const char *by;      /* The task or interrupt that preempted, woke or interrupted it. */
    int32_t by_pid;      /* The process of that task. */
    enum sched_detail detail;
    const char *file; /* What the system call waited for: a path, "pipe:[123]" or "socket:[123]". */
    const char *peer; /* The job's process at the other end of that pipe. */
    int32_t peer_pid;
    const char *function, *library; /* Where it was running, by the latest sample. */
    const char *cpus;               /* With DETAIL_too_few_cpus: those that it is bound to. */
    uint64_t sample_period_ns;      /* The state was sampled with this period, and is not exact. */
    const struct thread_state *waker; /* What the task that it waited for mostly did meanwhile. */
};

/* Returns, for example, "blocked in read, woken by loader (pid 7)", or "" for NULL. Free it. */
char *thread_state_words(const struct thread_state *state);

/* The state without the details that divide it finely: the file, the function and other tasks. */
struct thread_state thread_state_outline(const struct thread_state *state);

/* A set that keeps one copy of each distinct state, so that states compare by address. */
struct state_set;

struct state_set *state_set_create(void);
void state_set_destroy(struct state_set *set);

/* Returns the set's copy of the state. */
const struct thread_state *state_set_add(struct state_set *set, const struct thread_state *state);

/*
 * The same, for a state that lasted `ns`. This keeps the set small: the larger it gets, the longer
 * a new state must have lasted to keep its names. Those of a shorter one become "(others)".
 */
const struct thread_state *state_set_add_bounded(struct state_set *set,
                                                 const struct thread_state *state, uint64_t ns);

#endif
