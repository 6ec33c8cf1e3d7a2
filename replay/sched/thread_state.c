#include "replay/sched/thread_state.h"

#include <glib.h>

#include "replay/base/hash.h"

enum {
    STATES_MAX = 1 << 16
};

#define KEY(key, words) #key,
#define WORDS(key, words) words,
const char *const sched_state_keys[SCHED_STATE_COUNT] = {SCHED_STATES(KEY)};
const char *const sched_reason_keys[SCHED_REASON_COUNT] = {SCHED_REASONS(KEY)};
static const char *const state_words[SCHED_STATE_COUNT] = {SCHED_STATES(WORDS)};
static const char *const reason_words[SCHED_REASON_COUNT] = {SCHED_REASONS(WORDS)};

char *thread_state_words(const struct thread_state *state)
{
    if (!state)
        return g_strdup("");
    GString *words = g_string_new(state_words[state->state]);
    const char *relation = state->state == SCHED_blocked     ? ", woken by"
                           : state->state == SCHED_preempted ? " by"
                                                             : ":";
    if (state->reason)
        g_string_append_printf(words, ": %s", reason_words[state->reason]);
    if (state->syscall)
        g_string_append_printf(words, " in %s", state->syscall);
    if (state->by)
        g_string_append_printf(words, "%s %s", relation, state->by);
    if (state->by_pid)
        g_string_append_printf(words, " (pid %d)", state->by_pid);
    return g_string_free(words, FALSE);
}

struct state_set {
    GHashTable *states;
    GStringChunk *texts;
};

static guint state_hash(const void *key)
{
    const struct thread_state *state = key;
    return (guint)hash_number(state->state, (uint64_t)state->by_pid) +
           (state->syscall ? g_str_hash(state->syscall) : 0) +
           (state->by ? g_str_hash(state->by) : 0);
}

static gboolean state_equal(const void *left, const void *right)
{
    const struct thread_state *a = left;
    const struct thread_state *b = right;
    return a->state == b->state && a->reason == b->reason && a->by_pid == b->by_pid &&
           g_strcmp0(a->syscall, b->syscall) == 0 && g_strcmp0(a->by, b->by) == 0;
}

struct state_set *state_set_create(void)
{
    struct state_set set = {g_hash_table_new_full(state_hash, state_equal, g_free, NULL),
                            g_string_chunk_new(4096)};
    return g_memdup2(&set, sizeof set);
}

void state_set_destroy(struct state_set *set)
{
    g_hash_table_destroy(set->states);
    g_string_chunk_free(set->texts);
    g_free(set);
}

const struct thread_state *state_set_add(struct state_set *set, const struct thread_state *state)
{
    struct thread_state *kept = g_hash_table_lookup(set->states, state);
    if (kept)
        return kept;
    struct thread_state copy = *state;
    if (g_hash_table_size(set->states) >= STATES_MAX) {
        copy.by = copy.by ? "(others)" : NULL;
        copy.by_pid = 0;
        if ((kept = g_hash_table_lookup(set->states, &copy)))
            return kept;
    }
    copy.syscall = copy.syscall ? g_string_chunk_insert_const(set->texts, copy.syscall) : NULL;
    copy.by = copy.by ? g_string_chunk_insert_const(set->texts, copy.by) : NULL;
    kept = g_memdup2(&copy, sizeof copy);
    g_hash_table_add(set->states, kept);
    return kept;
}
