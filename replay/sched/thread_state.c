#include "replay/sched/thread_state.h"

#include <glib.h>
#include <stddef.h>

#include "replay/base/hash.h"

enum {
    /* Beyond this size, each further step doubles the time that a new state must have lasted. */
    STATES_UNBOUNDED = 16384,
    STATES_STEP = 1024,
    FIRST_BOUND_NS = 100000,
};

#define KEY(key, words) #key,
#define WORDS(key, words) words,
const char *const sched_state_keys[SCHED_STATE_COUNT] = {SCHED_STATES(KEY)};
const char *const sched_reason_keys[SCHED_REASON_COUNT] = {SCHED_REASONS(KEY)};
const char *const sched_detail_keys[SCHED_DETAIL_COUNT] = {SCHED_DETAILS(KEY)};
static const char *const detail_words[SCHED_DETAIL_COUNT] = {SCHED_DETAILS(WORDS)};
static const char *const state_words[SCHED_STATE_COUNT] = {SCHED_STATES(WORDS)};
static const char *const reason_words[SCHED_REASON_COUNT] = {SCHED_REASONS(WORDS)};

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static void append_task(GString *words, const char *relation, const char *name, int32_t pid)
{
    if (name)
        g_string_append_printf(words, "%s %s", relation, name);
    if (name && pid)
        g_string_append_printf(words, " (pid %d)", pid);
}

static void append_file(GString *words, const struct thread_state *state)
{
    const char *file = state->file;
    bool is_write = strstr(state->syscall, "write") || g_str_has_prefix(state->syscall, "send");
    const char *name = g_str_has_prefix(file, "pipe:[")     ? "a pipe"
                       : g_str_has_prefix(file, "socket:[") ? "a socket"
                       : g_str_has_prefix(file, "/dev/")    ? file
                                                            : last_part(file);
    g_string_append_printf(words, " %s %s",
                           is_write                         ? "to"
                           : strstr(state->syscall, "read") ? "of"
                                                            : "on",
                           name);
    if (state->peer_pid != state->by_pid)
        append_task(words, is_write ? " read by" : " from", state->peer, state->peer_pid);
}

static void append_state(GString *words, const struct thread_state *state)
{
    bool is_named = state->detail == DETAIL_major_fault || state->detail == DETAIL_throttled;
    g_string_append(words, is_named ? detail_words[state->detail] : state_words[state->state]);
    if (state->reason)
        g_string_append_printf(words, ": %s", reason_words[state->reason]);
    if (state->syscall)
        g_string_append_printf(words, " in %s", state->syscall);
    if (state->syscall && state->file)
        append_file(words, state);
    if (state->function || state->library)
        g_string_append_printf(words, " in %s",
                               state->function ? state->function : last_part(state->library));
    if (state->function && state->library)
        g_string_append_printf(words, " (%s)", last_part(state->library));
    append_task(words,
                state->state == SCHED_blocked     ? ", woken by"
                : state->state == SCHED_preempted ? " by"
                                                  : ":",
                state->by, state->by_pid);
    if (state->detail == DETAIL_too_few_cpus)
        g_string_append_printf(words, ": %s (%s %s)", detail_words[state->detail],
                               strpbrk(state->cpus, ",-") ? "CPUs" : "only CPU", state->cpus);
}

char *thread_state_words(const struct thread_state *state)
{
    GString *words = g_string_new(NULL);
    if (state)
        append_state(words, state);
    if (state && state->waker)
        append_state(g_string_append(words, ", which was "), state->waker);
    if (state && state->sample_period_ns)
        g_string_append(words, " (sampled)");
    return g_string_free(words, FALSE);
}

struct thread_state thread_state_outline(const struct thread_state *state)
{
    return (struct thread_state){state->state,        state->reason,
                                 state->syscall,      .detail = state->detail,
                                 .cpus = state->cpus, .sample_period_ns = state->sample_period_ns};
}

#define TEXT(member) offsetof(struct thread_state, member)
static const size_t texts[] = {TEXT(syscall), TEXT(cpus),     TEXT(by),     TEXT(file),
                               TEXT(peer),    TEXT(function), TEXT(library)};

static const char **text_at(const struct thread_state *state, size_t index)
{
    return (const char **)((const char *)state + texts[index]);
}

struct state_set {
    GHashTable *states;
    GStringChunk *texts;
};

static guint state_hash(const void *key)
{
    const struct thread_state *state = key;
    uint64_t hash = hash_number(state->state, (uint64_t)state->by_pid + (uintptr_t)state->waker);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        hash += *text_at(state, i) ? g_str_hash(*text_at(state, i)) * (2 * i + 1) : 0;
    return (guint)hash;
}

static gboolean state_equal(const void *left, const void *right)
{
    const struct thread_state *a = left;
    const struct thread_state *b = right;
    bool is_equal = a->state == b->state && a->reason == b->reason && a->detail == b->detail &&
                    a->by_pid == b->by_pid && a->peer_pid == b->peer_pid && a->waker == b->waker &&
                    a->sample_period_ns == b->sample_period_ns;
    for (size_t i = 0; is_equal && i < G_N_ELEMENTS(texts); i++)
        is_equal = g_strcmp0(*text_at(a, i), *text_at(b, i)) == 0;
    return is_equal;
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

const struct thread_state *state_set_add_bounded(struct state_set *set,
                                                 const struct thread_state *state, uint64_t ns)
{
    struct thread_state copy = *state;
    copy.waker = state->waker ? state_set_add_bounded(set, state->waker, ns) : NULL;
    struct thread_state *kept = g_hash_table_lookup(set->states, &copy);
    if (kept)
        return kept;
    unsigned size = g_hash_table_size(set->states);
    if (size >= STATES_UNBOUNDED &&
        ns >> MIN((size - STATES_UNBOUNDED) / STATES_STEP, 40) < FIRST_BOUND_NS) {
        copy = thread_state_outline(state);
        copy.by = state->by ? "(others)" : NULL;
        copy.file = state->file ? "(others)" : NULL;
        copy.function = state->function ? "(others)" : NULL;
        return state_set_add(set, &copy);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char **text = text_at(&copy, i);
        *text = *text ? g_string_chunk_insert_const(set->texts, *text) : NULL;
    }
    kept = g_memdup2(&copy, sizeof copy);
    g_hash_table_add(set->states, kept);
    return kept;
}

const struct thread_state *state_set_add(struct state_set *set, const struct thread_state *state)
{
    return state_set_add_bounded(set, state, UINT64_MAX);
}
