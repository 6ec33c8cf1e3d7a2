#include "replay/analysis/idle/claims.h"

#include "replay/sched/kernel_trace.h"

enum {
    WITNESSES_MAX = 1024
};

struct claim {
    struct idle_thread *thread;
    unsigned next; /* The first witness that has not been heard. */
    unsigned hits, misses;
};

struct claims {
    struct notes *notes;
    GHashTable *by_tid; /* To a GPtrArray of threads. */
    GPtrArray *claimants;
};

void claims_witness(const struct notes *notes, struct idle_thread *thread, uint64_t time_ns)
{
    const struct reference *clock = &notes->settings.system->clock;
    int64_t raw_ns = (int64_t)time_ns + notes->settings.shift_ns;
    if (raw_ns < clock->first_ns || raw_ns > clock->last_ns)
        return;
    if (!thread->witnesses) {
        thread->witnesses = g_array_new(FALSE, FALSE, sizeof time_ns);
        thread->stride = 1;
    }
    if (thread->calls++ & (thread->stride - 1))
        return;
    if (thread->witnesses->len == WITNESSES_MAX) {
        for (size_t i = 0; i < WITNESSES_MAX / 2; i++)
            g_array_index(thread->witnesses, uint64_t, i) =
                g_array_index(thread->witnesses, uint64_t, 2 * i);
        g_array_set_size(thread->witnesses, WITNESSES_MAX / 2);
        thread->stride *= 2;
    }
    g_array_append_val(thread->witnesses, time_ns);
}

static void claimant_free(void *item)
{
    struct claimant *claimant = item;
    g_array_unref(claimant->claims);
    g_array_unref(claimant->tracks);
    g_free(claimant);
}

static void list_free(void *list)
{
    g_ptr_array_unref(list);
}

struct claims *claims_create(struct notes *notes)
{
    struct claims *claims = g_new(struct claims, 1);
    *claims = (struct claims){notes, g_hash_table_new_full(NULL, NULL, NULL, list_free),
                              g_ptr_array_new_with_free_func(claimant_free)};
    for (unsigned i = 0; i < notes->threads->len; i++) {
        struct idle_thread *thread = notes->threads->pdata[i];
        thread->reason = REASON_thread_not_found;
        if (!thread->needed.first_ns || thread->tid <= 0 || thread->tid > INT32_MAX)
            continue;
        void *key = GINT_TO_POINTER(thread->tid);
        if (!g_hash_table_contains(claims->by_tid, key))
            g_hash_table_insert(claims->by_tid, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(claims->by_tid, key), thread);
    }
    return claims;
}

void claims_destroy(struct claims *claims)
{
    g_hash_table_destroy(claims->by_tid);
    g_ptr_array_unref(claims->claimants);
    g_free(claims);
}

struct claimant *claims_enter(struct claims *claims, struct claimant *claimant, int32_t vtid,
                              int32_t vpid, bool is_certain)
{
    const GPtrArray *threads = g_hash_table_lookup(claims->by_tid, GINT_TO_POINTER(vtid));
    if (!claimant && !threads)
        return NULL;
    if (!claimant) {
        claimant = g_new0(struct claimant, 1);
        claimant->claims = g_array_new(FALSE, FALSE, sizeof(struct claim));
        claimant->tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_ptr_array_add(claims->claimants, claimant);
    }
    if (claimant->vtid != vtid) {
        g_array_set_size(claimant->claims, 0);
        claimant->needed = (struct window){0};
        for (unsigned i = 0; threads && i < threads->len; i++) {
            struct claim claim = {.thread = threads->pdata[i]};
            g_array_append_val(claimant->claims, claim);
            window_widen(&claimant->needed, claim.thread->needed.first_ns,
                         claim.thread->needed.last_ns);
        }
    }
    claimant->vtid = vtid;
    claimant->vpid = vpid;
    claimant->is_certain = is_certain;
    return claimant;
}

void claimant_observe(struct claimant *claimant, uint64_t begin_ns, uint64_t end_ns, bool has_run)
{
    for (unsigned i = 0; i < claimant->claims->len; i++) {
        struct claim *claim = &g_array_index(claimant->claims, struct claim, i);
        const GArray *witnesses = claim->thread->witnesses;
        for (; witnesses && claim->next < witnesses->len; claim->next++) {
            uint64_t time_ns = g_array_index(witnesses, uint64_t, claim->next);
            if (time_ns >= end_ns)
                break;
            claim->hits += has_run && time_ns >= begin_ns;
            claim->misses += !has_run && time_ns >= begin_ns;
        }
    }
}

/* The best two claims to a thread. */
struct contest {
    const struct claimant *winner;
    const struct claim *best, *rival;
};

/* Some misses are allowed for, since two clocks never quite agree. */
static bool is_plausible(const struct claimant *claimant, const struct claim *claim)
{
    if (claim->hits + claim->misses == 0)
        return claimant->is_certain;
    return claim->hits > 4 * claim->misses;
}

static int64_t merit(const struct claim *claim)
{
    return claim ? (int64_t)claim->hits - claim->misses : -1;
}

static void enter(struct contest *contest, const struct claimant *claimant,
                  const struct claim *claim)
{
    struct idle_thread *thread = claim->thread;
    if (claimant->vpid && thread->pid != EVENT_UNKNOWN && claimant->vpid != thread->pid)
        return;
    if (!is_plausible(claimant, claim)) {
        thread->reason = claim->misses ? REASON_thread_mismatch : thread->reason;
    } else if (merit(claim) > merit(contest->best)) {
        *contest = (struct contest){claimant, claim, contest->best};
    } else if (merit(claim) > merit(contest->rival)) {
        contest->rival = claim;
    }
}

/* A rival is out if it missed more calls, or was there for few of them. */
static bool is_decided(const struct contest *contest)
{
    return !contest->rival || contest->rival->misses > contest->best->misses ||
           2 * contest->rival->hits < contest->best->hits;
}

static void award(struct notes *notes, const struct claimant *winner, struct idle_thread *thread)
{
    thread->reason = REASON_not_covered;
    for (unsigned i = 0; i < winner->tracks->len; i++) {
        void **threads = &notes->tracks->pdata[g_array_index(winner->tracks, uint32_t, i)];
        if (!*threads)
            *threads = g_array_new(FALSE, FALSE, sizeof thread->number);
        g_array_append_val(*threads, thread->number);
    }
}

void claims_settle(struct claims *claims)
{
    const GPtrArray *threads = claims->notes->threads;
    g_autofree struct contest *contests = g_new0(struct contest, threads->len);
    for (unsigned i = 0; i < claims->claimants->len; i++) {
        const struct claimant *claimant = claims->claimants->pdata[i];
        for (unsigned each = 0; each < claimant->claims->len; each++) {
            const struct claim *claim = &g_array_index(claimant->claims, struct claim, each);
            enter(&contests[claim->thread->number], claimant, claim);
        }
    }
    for (unsigned i = 0; i < threads->len; i++) {
        struct idle_thread *thread = threads->pdata[i];
        if (contests[i].best && is_decided(&contests[i]))
            award(claims->notes, contests[i].winner, thread);
        else if (contests[i].best)
            thread->reason = REASON_thread_ambiguous;
        else if (!thread->witnesses)
            thread->reason = REASON_not_covered;
    }
}
