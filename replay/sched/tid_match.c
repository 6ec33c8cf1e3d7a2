#include "replay/sched/tid_match.h"

#include "tp/event.h"

enum {
    CALL_TIMES_MAX = 1024
};

/* How well one candidate fits one thread. */
struct score {
    const struct tid_candidate *candidate;
    const struct profiled_thread *thread;
    uint32_t number;       /* The thread's. */
    unsigned next;         /* The first of the thread's call times that has not been judged. */
    unsigned hits, misses; /* Calls at which the task was running, and was not. */
};

static void array_free(void *array)
{
    if (array)
        g_array_unref(array);
}

static void thread_clear(void *thread)
{
    array_free(((struct profiled_thread *)thread)->call_times);
}

static void candidate_free(void *item)
{
    struct tid_candidate *candidate = item;
    g_array_unref(candidate->scores);
    g_array_unref(candidate->tracks);
    g_free(candidate);
}

void tid_match_init(struct tid_match *match)
{
    *match = (struct tid_match){
        g_array_new(FALSE, TRUE, sizeof(struct profiled_thread)),
        g_ptr_array_new_with_free_func(candidate_free),
        g_ptr_array_new_with_free_func(array_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, array_free),
    };
    g_array_set_clear_func(match->threads, thread_clear);
    /* Track 0 means "none yet". */
    g_ptr_array_add(match->tracks, NULL);
}

void tid_match_clear(struct tid_match *match)
{
    g_array_unref(match->threads);
    g_ptr_array_unref(match->candidates);
    g_ptr_array_unref(match->tracks);
    g_hash_table_destroy(match->pids);
    g_hash_table_destroy(match->by_tid);
}

struct profiled_thread *tid_match_thread(struct tid_match *match, uint32_t number)
{
    if (number >= match->threads->len)
        g_array_set_size(match->threads, number + 1);
    return &g_array_index(match->threads, struct profiled_thread, number);
}

void profiled_thread_add_call(struct profiled_thread *thread, uint64_t time_ns)
{
    if (!thread->call_times) {
        thread->call_times = g_array_new(FALSE, FALSE, sizeof time_ns);
        thread->stride = 1;
    }
    GArray *times = thread->call_times;
    if (thread->calls++ & (thread->stride - 1))
        return;
    if (times->len == CALL_TIMES_MAX) {
        for (size_t i = 0; i < CALL_TIMES_MAX / 2; i++)
            g_array_index(times, uint64_t, i) = g_array_index(times, uint64_t, 2 * i);
        g_array_set_size(times, CALL_TIMES_MAX / 2);
        thread->stride *= 2;
    }
    g_array_append_val(times, time_ns);
}

static GArray *append_number(GArray *numbers, uint32_t number)
{
    return g_array_append_val(numbers ? numbers : g_array_new(FALSE, FALSE, sizeof number), number);
}

struct window tid_match_begin(struct tid_match *match)
{
    struct window needed = {0};
    for (uint32_t i = 0; i < match->threads->len; i++) {
        struct profiled_thread *thread = tid_match_thread(match, i);
        thread->reason = UNKNOWN_thread_not_found;
        window_widen(&needed, thread->needed.first_ns, thread->needed.last_ns);
        if (!thread->needed.first_ns || thread->tid <= 0 || thread->tid > INT32_MAX)
            continue;
        g_hash_table_add(match->pids, GINT_TO_POINTER(thread->pid));
        GArray *known = g_hash_table_lookup(match->by_tid, GINT_TO_POINTER(thread->tid));
        GArray *numbers = append_number(known, i);
        if (!known)
            g_hash_table_insert(match->by_tid, GINT_TO_POINTER(thread->tid), numbers);
    }
    return needed;
}

struct tid_candidate *tid_match_identify(struct tid_match *match, struct tid_candidate *candidate,
                                         int32_t vtid, int32_t vpid, bool knows_namespace)
{
    const GArray *numbers = g_hash_table_lookup(match->by_tid, GINT_TO_POINTER(vtid));
    if (!candidate && !numbers)
        return NULL;
    if (!candidate) {
        candidate = g_new0(struct tid_candidate, 1);
        candidate->scores = g_array_new(FALSE, FALSE, sizeof(struct score));
        candidate->tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_ptr_array_add(match->candidates, candidate);
    }
    if (candidate->vtid != vtid) {
        g_array_set_size(candidate->scores, 0);
        candidate->needed = (struct window){0};
        for (unsigned i = 0; numbers && i < numbers->len; i++) {
            uint32_t number = g_array_index(numbers, uint32_t, i);
            const struct profiled_thread *thread = tid_match_thread(match, number);
            struct score score = {candidate, thread, .number = number};
            g_array_append_val(candidate->scores, score);
            window_widen(&candidate->needed, thread->needed.first_ns, thread->needed.last_ns);
        }
    }
    candidate->vtid = vtid;
    candidate->vpid = vpid;
    candidate->knows_namespace = knows_namespace;
    return candidate;
}

void tid_candidate_observe(struct tid_candidate *candidate, uint64_t begin_ns, uint64_t end_ns,
                           bool was_running)
{
    for (unsigned i = 0; i < candidate->scores->len; i++) {
        struct score *score = &g_array_index(candidate->scores, struct score, i);
        const GArray *times = score->thread->call_times;
        for (; times && score->next < times->len; score->next++) {
            uint64_t time_ns = g_array_index(times, uint64_t, score->next);
            if (time_ns >= end_ns)
                break;
            score->hits += was_running && time_ns >= begin_ns;
            score->misses += !was_running && time_ns >= begin_ns;
        }
    }
}

/* The two best scores for one thread. Either may be NULL. */
struct best_two {
    const struct score *best, *second;
};

static int64_t net_hits(const struct score *score)
{
    return score ? (int64_t)score->hits - score->misses : -1;
}

static void rank_score(struct best_two *two, const struct score *score,
                       struct profiled_thread *thread)
{
    const struct tid_candidate *candidate = score->candidate;
    if (candidate->vpid && thread->pid != EVENT_UNKNOWN && candidate->vpid != thread->pid)
        return;
    /* Some misses are allowed, since two clocks never quite agree. */
    bool is_plausible =
        score->hits + score->misses ? score->hits > 4 * score->misses : candidate->knows_namespace;
    if (!is_plausible)
        thread->reason = score->misses ? UNKNOWN_thread_mismatch : thread->reason;
    else if (net_hits(score) > net_hits(two->best))
        *two = (struct best_two){score, two->best};
    else if (net_hits(score) > net_hits(two->second))
        two->second = score;
}

/* The second best is ruled out if it missed more calls, or was there for few of them. */
static bool is_decided(const struct best_two *two)
{
    return !two->second || two->second->misses > two->best->misses ||
           2 * two->second->hits < two->best->hits;
}

void tid_match_finish(struct tid_match *match)
{
    g_autofree struct best_two *twos = g_new0(struct best_two, match->threads->len);
    for (unsigned i = 0; i < match->candidates->len; i++) {
        const GArray *scores = ((struct tid_candidate *)match->candidates->pdata[i])->scores;
        for (unsigned each = 0; each < scores->len; each++) {
            const struct score *score = &g_array_index(scores, struct score, each);
            rank_score(&twos[score->number], score, tid_match_thread(match, score->number));
        }
    }
    for (uint32_t i = 0; i < match->threads->len; i++) {
        struct profiled_thread *thread = tid_match_thread(match, i);
        const GArray *tracks =
            twos[i].best && is_decided(&twos[i]) ? twos[i].best->candidate->tracks : NULL;
        if (twos[i].best && !tracks)
            thread->reason = UNKNOWN_thread_ambiguous;
        else if (tracks || !thread->call_times)
            thread->reason = UNKNOWN_not_covered;
        if (tracks)
            thread->cpu_set = twos[i].best->candidate->cpu_set;
        for (unsigned each = 0; tracks && each < tracks->len; each++) {
            void **numbers = &match->tracks->pdata[g_array_index(tracks, uint32_t, each)];
            *numbers = append_number(*numbers, i);
        }
    }
}
