#include "replay/analysis/ranks/rank_words.h"

#include "replay/base/label.h"
#include "replay/model/kernel_names.h"

enum {
    KERNEL_TITLE_MAX = 60
};

char *rank_title(const struct rank *rank)
{
    if (rank->number == EVENT_UNKNOWN)
        return g_strdup_printf("process %d (%s, GPU %d)", rank->pid, rank->node->name, rank->agent);
    return g_strdup_printf("rank %d (%s, GPU %d)", rank->number, rank->node->name, rank->agent);
}

char *kernel_title(const char *name)
{
    g_autofree char *brief = kernel_name_brief(name);
    return g_utf8_strlen(brief, -1) <= KERNEL_TITLE_MAX
               ? g_steal_pointer(&brief)
               : g_strdup_printf("%.*s...",
                                 (int)(g_utf8_offset_to_pointer(brief, KERNEL_TITLE_MAX) - brief),
                                 brief);
}

static char *idle_words(const struct idle_cause *cause)
{
    if (cause->kind == IDLE_not_recorded)
        return g_strdup_printf("nothing was recorded of its GPU: %s",
                               idle_reason_words[cause->reason]);
    if (cause->kind != IDLE_own_code && cause->kind != IDLE_call && cause->kind != IDLE_unknown) {
        g_autofree char *words = idle_cause_words(cause);
        return g_strdup_printf("its GPU was idle (%s)", words);
    }
    if (cause->kind == IDLE_unknown && cause->name)
        return g_strdup("its GPU's first kernel started later");
    GString *words = g_string_new("its GPU was idle");
    if (cause->kind == IDLE_call)
        g_string_append_printf(words, " in %s", cause->name);
    if (cause->marker)
        g_string_append_printf(words, " within \"%s\"", cause->marker);
    else if (cause->kind != IDLE_call)
        g_string_append(words, cause->kind == IDLE_own_code
                                   ? " while its thread was in its own code"
                                   : " for a reason that was not recorded");
    g_autofree char *state = thread_state_words(cause->state);
    if (*state)
        g_string_append_printf(words, ", %s", state);
    return g_string_free(words, FALSE);
}

char *late_cause_words(const struct late_cause *cause)
{
    if (cause->kind == LATE_idle)
        return idle_words(&cause->what);
    if (!cause->what.name)
        return g_strdup("it spent longer in other communication");
    g_autofree char *kernel = kernel_title(cause->what.name);
    return g_strdup_printf(cause->kind == LATE_slower_kernel ? "its kernel %s ran slower"
                                                             : "it had more work in %s",
                           kernel);
}

char *absent_rank_words(const struct job *job, const struct job_rank *rank)
{
    const struct host_activity *call = &rank->thread->call;
    const struct host_activity *marker = &rank->thread->marker;
    uint64_t last_ns = MAX(call->end_ns, marker->end_ns);
    if (last_ns == 0)
        return g_strdup("has no recorded calls or markers");
    /* One that is over long before the other's end is not what the thread did last. */
    bool has_marker =
        marker->name && marker->end_ns >= call->start_ns + (call->end_ns - call->start_ns) / 2;
    bool has_call =
        call->name &&
        (!has_marker || call->end_ns >= marker->end_ns - (marker->end_ns - marker->start_ns) / 2);
    GString *words = g_string_new("was last seen");
    if (has_call)
        g_string_append_printf(words, " in %s", call->name->str);
    if (has_marker)
        g_string_append_printf(words, " within \"%s\"", marker->name->str);
    int64_t later_ns = time_since(common_time(rank, last_ns), job->hang.called_ns);
    if (rank->node->component == job->hang.component)
        g_string_append_printf(
            words, ", until %s %s the others' call",
            label_duration(later_ns < 0 ? -(uint64_t)later_ns : (uint64_t)later_ns).text,
            later_ns < 0 ? "before" : "after");
    if (rank->last_state)
        g_string_append_printf(words, "; from that call on it was %s for %s", rank->last_state,
                               label_duration(rank->last_state_ns).text);
    return g_string_free(words, FALSE);
}
