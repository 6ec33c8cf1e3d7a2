/* Why a GPU was idle for some time, and the words that say it. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_CAUSE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_CAUSE_H

#include "replay/sched/thread_state.h"

/* clang-format off */

/* X(key, words). The keys appear in JSON, so they are public. */
#define IDLE_KINDS(X) \
    X(own_code, "the thread was in its own code") \
    X(call, "the thread was in a call") \
    X(queued, "launched, but not yet started") \
    X(copy, "waiting on a copy") \
    X(unknown, "unknown: the launching call was not recorded") \
    X(filtered, "in gaps that the filters leave out") \
    X(driver, "held up by the driver") \
    X(not_recorded, "not recorded")

/* Why some time was not recorded. */
#define IDLE_REASONS(X) \
    X(none, "") \
    X(paused, "the profiler was paused") \
    X(not_started, "the process that ran the next work had not started") \
    X(lost_records, "work was launched, but the profile has no record of it")

/* clang-format on */

#define IDLE_KIND_ENUMERATOR(key, words) IDLE_##key,
enum idle_kind {
    IDLE_KINDS(IDLE_KIND_ENUMERATOR) IDLE_KIND_COUNT
};

#define IDLE_REASON_ENUMERATOR(key, words) NOT_RECORDED_##key,
enum idle_reason {
    IDLE_REASONS(IDLE_REASON_ENUMERATOR) IDLE_REASON_COUNT
};

extern const char *const idle_reason_keys[IDLE_REASON_COUNT];
extern const char *const idle_reason_words[IDLE_REASON_COUNT];
extern const char *const idle_kind_keys[IDLE_KIND_COUNT];
extern const char *const idle_kind_words[IDLE_KIND_COUNT];

/* A member that does not apply, or is not known, is NULL. */
struct idle_cause {
    enum idle_kind kind;
    enum idle_reason reason;          /* For IDLE_not_recorded. */
    const char *name;                 /* Of the call, the copy or the driver's event. */
    const char *marker;               /* The innermost range on the launching thread. */
    const struct thread_state *state; /* What Linux was doing with that thread. */
    uint64_t ns;
};

/* Such as `in hipMalloc, blocked in ioctl, within "load"`. Free the result with g_free(). */
char *idle_cause_words(const struct idle_cause *cause);

#endif
