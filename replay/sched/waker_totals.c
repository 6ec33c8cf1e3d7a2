#include "replay/sched/waker_totals.h"

enum {
    SUMS_MAX = 4
};

/* A new state replaces the smallest sum, so a sum can be too small but never too large. */
struct state_sum {
    const struct thread_state *state;
    uint64_t ns;
};

struct task_sums {
    struct state_sum detailed[SUMS_MAX], outlined[SUMS_MAX];
};

void waker_totals_clear(struct waker_totals *totals)
{
    g_clear_pointer(&totals->by_tid, g_hash_table_destroy);
}

static void add_to(struct state_sum *sums, const struct thread_state *state, uint64_t ns)
{
    struct state_sum *least = sums;
    for (struct state_sum *sum = sums; sum < sums + SUMS_MAX; sum++) {
        if (sum->state == state) {
            sum->ns += ns;
            return;
        }
        least = sum->ns < least->ns ? sum : least;
    }
    *least = (struct state_sum){state, ns};
}

void waker_totals_add(struct waker_totals *totals, struct state_set *states, int32_t tid,
                      const struct thread_state *state, uint64_t ns)
{
    if (!totals->by_tid)
        totals->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct task_sums *sums = g_hash_table_lookup(totals->by_tid, GINT_TO_POINTER(tid));
    if (!sums) {
        sums = g_new0(struct task_sums, 1);
        g_hash_table_insert(totals->by_tid, GINT_TO_POINTER(tid), sums);
    }
    /* The wait is followed one step only. */
    struct thread_state detailed = *state;
    detailed.waker = NULL;
    if (state->state == SCHED_blocked) {
        detailed.by = NULL;
        detailed.by_pid = 0;
    }
    struct thread_state outline = thread_state_outline(state);
    add_to(sums->detailed, state_set_add_bounded(states, &detailed, ns), ns);
    add_to(sums->outlined, state_set_add(states, &outline), ns);
}

void waker_totals_remove(struct waker_totals *totals, int32_t tid)
{
    if (totals->by_tid)
        g_hash_table_remove(totals->by_tid, GINT_TO_POINTER(tid));
}

static const struct thread_state *find_majority(const struct state_sum *sums, uint64_t sleep_ns)
{
    for (const struct state_sum *sum = sums; sum < sums + SUMS_MAX; sum++) {
        if (sum->ns > sleep_ns / 2)
            return sum->state;
    }
    return NULL;
}

const struct thread_state *waker_totals_majority(const struct waker_totals *totals, int32_t tid,
                                                 uint64_t sleep_ns)
{
    const struct task_sums *sums =
        totals->by_tid ? g_hash_table_lookup(totals->by_tid, GINT_TO_POINTER(tid)) : NULL;
    const struct thread_state *detailed = sums ? find_majority(sums->detailed, sleep_ns) : NULL;
    return detailed || !sums ? detailed : find_majority(sums->outlined, sleep_ns);
}
