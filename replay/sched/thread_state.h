/* What Linux was doing with a thread at some time, and the words that say it. */
#ifndef ROCM_LTTNG_SCHED_THREAD_STATE_H
#define ROCM_LTTNG_SCHED_THREAD_STATE_H

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */

/* X(key, words). The keys of both lists appear in JSON, so they are public. */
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
    X(not_covered, "the kernel trace does not cover this time") \
    X(lost_events, "the kernel trace lost events") \
    X(missing_events, "the kernel trace lacks a switch or a wake-up") \
    X(thread_not_found, "the thread is not in the kernel trace") \
    X(thread_ambiguous, "several threads in the kernel trace fit") \
    X(thread_mismatch, "the kernel's thread of that id did not run during its calls")

/* clang-format on */

#define SCHED_STATE_ENUMERATOR(key, words) SCHED_##key,
enum sched_state {
    SCHED_STATES(SCHED_STATE_ENUMERATOR) SCHED_STATE_COUNT
};

#define SCHED_REASON_ENUMERATOR(key, words) UNKNOWN_##key,
enum sched_reason {
    SCHED_REASONS(SCHED_REASON_ENUMERATOR) SCHED_REASON_COUNT
};

extern const char *const sched_state_keys[SCHED_STATE_COUNT];
extern const char *const sched_reason_keys[SCHED_REASON_COUNT];

/* A detail that does not apply, or that the source cannot know, is NULL or 0. */
struct thread_state {
    enum sched_state state;
    enum sched_reason reason;
    const char *syscall; /* The system call that the thread was blocked in. */
    const char *by;      /* The task or interrupt that preempted, woke or interrupted it. */
    int32_t by_pid;      /* The process of that task, by the kernel's numbering. */
};

/* Returns, for example, "blocked in read, woken by loader (pid 7)", or "" for NULL. Free it. */
char *thread_state_words(const struct thread_state *state);

/* A set that keeps one copy of each distinct state, so that states compare by address. */
struct state_set;

struct state_set *state_set_create(void);
void state_set_destroy(struct state_set *set);

/* Returns the set's copy of the state. When the set is full, new names become "(others)". */
const struct thread_state *state_set_add(struct state_set *set, const struct thread_state *state);

#endif
