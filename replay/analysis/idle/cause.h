/* Why a GPU was idle for a while, and the sums of such times. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_CAUSE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_CAUSE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* clang-format off */

/* X(key, words). The keys of these lists are public, as JSON. */
#define IDLE_KINDS(X) \
    X(own_code, "the thread was in its own code") \
    X(call, "the thread was in a call") \
    X(queued, "launched, but not yet started") \
    X(copy, "waiting on a copy") \
    X(unknown, "unknown: the launching call was not recorded") \
    X(filtered, "in gaps that the filters leave out")

/* What Linux was doing with the thread. Without a kernel trace it is `none`. */
#define IDLE_STATES(X) \
    X(none, "") \
    X(running, "running") \
    X(preempted, "preempted") \
    X(runnable, "runnable, while its CPU was idle") \
    X(blocked, "blocked") \
    X(interrupted, "in an interrupt") \
    X(unknown, "unknown")

/* Why that is unknown. */
#define IDLE_REASONS(X) \
    X(none, "") \
    X(not_covered, "the kernel trace does not cover this time") \
    X(lost_events, "the kernel trace lost events") \
    X(missing_events, "the kernel trace lacks a switch or a wake-up") \
    X(thread_not_found, "the thread is not in the kernel trace") \
    X(thread_ambiguous, "several threads in the kernel trace fit") \
    X(thread_mismatch, "the kernel's thread of that id did not run during its calls")

/* clang-format on */

#define IDLE_KIND_ENUMERATOR(key, words) IDLE_##key,
enum idle_kind {
    IDLE_KINDS(IDLE_KIND_ENUMERATOR) IDLE_KIND_COUNT
};

#define IDLE_STATE_ENUMERATOR(key, words) STATE_##key,
enum idle_state {
    IDLE_STATES(IDLE_STATE_ENUMERATOR) IDLE_STATE_COUNT
};

#define IDLE_REASON_ENUMERATOR(key, words) REASON_##key,
enum idle_reason {
    IDLE_REASONS(IDLE_REASON_ENUMERATOR) IDLE_REASON_COUNT
};

extern const char *const idle_kind_keys[IDLE_KIND_COUNT];
extern const char *const idle_kind_words[IDLE_KIND_COUNT];
extern const char *const idle_state_keys[IDLE_STATE_COUNT];
extern const char *const idle_reason_keys[IDLE_REASON_COUNT];

/* Stands for the names that a table has no more room for. */
#define IDLE_OTHERS "(others)"

/* A text that does not apply, or is not known, is NULL. */
struct idle_cause {
    enum idle_kind kind;
    enum idle_state state;
    const char *name;    /* Of the call or the copy. */
    const char *marker;  /* The innermost range. */
    const char *syscall; /* That the thread was blocked in. */
    const char *by;      /* The task or interrupt that preempted, woke or interrupted it. */
    enum idle_reason reason;
    int32_t by_pid; /* The kernel's number for that task's process; or 0. */
    uint64_t ns;
};

/* Such as "blocked in read, woken by loader (pid 7)"; may be empty. Free with g_free(). */
char *idle_cause_state(const struct idle_cause *cause);

/* The whole of it, in one line. Free with g_free(). */
char *idle_cause_words(const struct idle_cause *cause);

/* Sums by cause, in bounded memory. */
struct cause_sums;

struct cause_sums *cause_sums_create(void);
void cause_sums_destroy(struct cause_sums *sums);

/* Copies the marker. The other texts must outlast the sums, and are compared by address. */
void cause_sums_add(struct cause_sums *sums, const struct idle_cause *cause, uint64_t ns);

/* Of `struct idle_cause`, the longest first. It lasts until the next call. */
const GArray *cause_sums_list(struct cause_sums *sums);

#endif
