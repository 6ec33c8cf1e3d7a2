#include "replay/analysis/idle/cause.h"

#include "replay/base/hash.h"

enum {
    /* Beyond these, a new cause loses its marker, and then its other names too. */
    MARKED_CAUSES_MAX = 8192,
    NAMED_CAUSES_MAX = 2 * MARKED_CAUSES_MAX,
};

#define KEY(key, words) #key,
#define WORDS(key, words) words,
const char *const idle_kind_keys[IDLE_KIND_COUNT] = {IDLE_KINDS(KEY)};
const char *const idle_kind_words[IDLE_KIND_COUNT] = {IDLE_KINDS(WORDS)};
const char *const idle_state_keys[IDLE_STATE_COUNT] = {IDLE_STATES(KEY)};
const char *const idle_reason_keys[IDLE_REASON_COUNT] = {IDLE_REASONS(KEY)};
static const char *const reason_words[IDLE_REASON_COUNT] = {IDLE_REASONS(WORDS)};
static const char *const state_words[IDLE_STATE_COUNT] = {IDLE_STATES(WORDS)};

char *idle_cause_state(const struct idle_cause *cause)
{
    GString *words = g_string_new(state_words[cause->state]);
    if (cause->reason)
        g_string_append_printf(words, ": %s", reason_words[cause->reason]);
    if (cause->syscall)
        g_string_append_printf(words, " in %s", cause->syscall);
    if (cause->by) {
        g_string_append(words, cause->state == STATE_blocked     ? ", woken by "
                               : cause->state == STATE_preempted ? " by "
                                                                 : ": ");
        g_string_append(words, cause->by);
    }
    if (cause->by_pid)
        g_string_append_printf(words, " (pid %d)", cause->by_pid);
    return g_string_free(words, FALSE);
}

static void append_part(GString *words, const char *part)
{
    if (part && *part)
        g_string_append_printf(words, "%s%s", words->len ? ", " : "", part);
}

char *idle_cause_words(const struct idle_cause *cause)
{
    GString *words = g_string_new(NULL);
    if (cause->kind == IDLE_own_code)
        g_string_append(words, "own code");
    else if (cause->kind == IDLE_call)
        g_string_append_printf(words, "in %s", cause->name);
    else if (cause->kind == IDLE_copy)
        g_string_append_printf(words, "%s: %s", idle_kind_words[IDLE_copy], cause->name);
    else
        g_string_append(words, idle_kind_words[cause->kind]);

    g_autofree char *state = idle_cause_state(cause);
    g_autofree char *marker =
        cause->marker ? g_strdup_printf("within \"%s\"", cause->marker) : NULL;
    append_part(words, state);
    append_part(words, marker);
    return g_string_free(words, FALSE);
}

struct cause_sums {
    GHashTable *causes; /* A set of owned `struct idle_cause`. */
    GArray *list;
};

static guint cause_hash(const void *key)
{
    const struct idle_cause *cause = key;
    uint64_t hash = hash_number((uintptr_t)cause->name + cause->kind,
                                3 * (uintptr_t)cause->syscall + (uintptr_t)cause->by +
                                    (uint64_t)cause->by_pid + ((uint64_t)cause->state << 24));
    return (guint)(hash >> 32) + (cause->marker ? g_str_hash(cause->marker) : 0);
}

static gboolean cause_equal(const void *left, const void *right)
{
    const struct idle_cause *a = left;
    const struct idle_cause *b = right;
    return a->kind == b->kind && a->state == b->state && a->name == b->name &&
           a->syscall == b->syscall && a->by == b->by && a->by_pid == b->by_pid &&
           a->reason == b->reason && g_strcmp0(a->marker, b->marker) == 0;
}

static void cause_free(void *cause)
{
    g_free((char *)((struct idle_cause *)cause)->marker);
    g_free(cause);
}

struct cause_sums *cause_sums_create(void)
{
    struct cause_sums *sums = g_new(struct cause_sums, 1);
    sums->causes = g_hash_table_new_full(cause_hash, cause_equal, cause_free, NULL);
    sums->list = g_array_new(FALSE, FALSE, sizeof(struct idle_cause));
    return sums;
}

void cause_sums_destroy(struct cause_sums *sums)
{
    if (!sums)
        return;
    g_hash_table_destroy(sums->causes);
    g_array_unref(sums->list);
    g_free(sums);
}

static void blur(struct idle_cause *cause, unsigned count)
{
    static const char others[] = IDLE_OTHERS;
    if (count >= MARKED_CAUSES_MAX && cause->marker)
        cause->marker = others;
    if (count >= NAMED_CAUSES_MAX) {
        cause->name = cause->name ? others : NULL;
        cause->by = cause->by ? others : NULL;
        cause->by_pid = 0;
    }
}

void cause_sums_add(struct cause_sums *sums, const struct idle_cause *cause, uint64_t ns)
{
    struct idle_cause *sum = g_hash_table_lookup(sums->causes, cause);
    if (G_UNLIKELY(!sum)) {
        struct idle_cause fresh = *cause;
        blur(&fresh, g_hash_table_size(sums->causes));
        sum = g_hash_table_lookup(sums->causes, &fresh);
        if (!sum) {
            fresh.marker = g_strdup(fresh.marker);
            fresh.ns = 0;
            sum = g_memdup2(&fresh, sizeof fresh);
            g_hash_table_add(sums->causes, sum);
        }
    }
    sum->ns += ns;
}

static int longest_first(const void *left, const void *right)
{
    const struct idle_cause *a = left;
    const struct idle_cause *b = right;
    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    g_autofree char *first = idle_cause_words(a);
    g_autofree char *second = idle_cause_words(b);
    return strcmp(first, second);
}

const GArray *cause_sums_list(struct cause_sums *sums)
{
    GHashTableIter causes;
    void *cause;
    g_array_set_size(sums->list, 0);
    g_hash_table_iter_init(&causes, sums->causes);
    while (g_hash_table_iter_next(&causes, &cause, NULL))
        g_array_append_vals(sums->list, cause, 1);
    g_array_sort(sums->list, longest_first);
    return sums->list;
}
