#include "replay/analysis/idle/cause.h"

#include <glib.h>

#define KEY(key, words) #key,
#define WORDS(key, words) words,
const char *const idle_kind_keys[IDLE_KIND_COUNT] = {IDLE_KINDS(KEY)};
const char *const idle_kind_words[IDLE_KIND_COUNT] = {IDLE_KINDS(WORDS)};
const char *const idle_reason_keys[IDLE_REASON_COUNT] = {IDLE_REASONS(KEY)};
const char *const idle_reason_words[IDLE_REASON_COUNT] = {IDLE_REASONS(WORDS)};

char *idle_cause_words(const struct idle_cause *cause)
{
    GString *words = g_string_new(NULL);
    if (cause->kind == IDLE_own_code)
        g_string_append(words, "own code");
    else if (cause->kind == IDLE_call)
        g_string_append_printf(words, "in %s", cause->name);
    else if (cause->name || cause->reason)
        g_string_append_printf(words, "%s: %s", idle_kind_words[cause->kind],
                               cause->name ? cause->name : idle_reason_words[cause->reason]);
    else
        g_string_append(words, idle_kind_words[cause->kind]);

    g_autofree char *state = thread_state_words(cause->state);
    if (*state)
        g_string_append_printf(words, ", %s", state);
    if (cause->marker)
        g_string_append_printf(words, ", within \"%s\"", cause->marker);
    return g_string_free(words, FALSE);
}
