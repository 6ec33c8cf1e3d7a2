#include <string.h>

#include "replay/analysis/summary/state.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define POINTED(type, pointer) (*(const struct type *const *)(pointer))

static struct profile *profile_of(struct summary *summary, const struct subject *subject)
{
    const struct summary_process *process =
        summary->settings.is_per_process ? subject->owner : NULL;
    struct entity_key place = {process ? process->index : 0, .number = (intptr_t)subject->category};
    struct profile *profile = entity_table_get(summary->profiles, &place, sizeof *profile);
    if (!profile->category) {
        profile->process = process;
        profile->category = subject->category;
        ranking_init(&profile->names, summary->settings.top);
        ranking_init(&profile->workgroups, summary->settings.top);
        g_ptr_array_add(summary->findings.profiles, profile);
    }
    return profile;
}

static void rank_name(struct summary *summary, const struct subject *subject,
                      const struct timing *timing)
{
    struct profile *profile = profile_of(summary, subject);
    timing_add(&profile->timing, timing);
    ranking_add_total(&profile->names, subject, timing);
}

/* One name, whose totals come process after process. */
struct topic {
    struct summary *summary;
    struct subject subject;
    struct timing timing;
    GArray *usages;
    char name[EVENT_NAME_MAX + 1];
};

static void finish_topic(struct topic *topic)
{
    if (topic->usages->len == 0)
        return;
    if (!topic->summary->settings.is_per_process)
        rank_name(topic->summary, &topic->subject, &topic->timing);
    laggards_compare(&topic->subject, topic->usages);
    g_array_set_size(topic->usages, 0);
}

static void take_name(void *context, const struct total *total)
{
    struct topic *topic = context;
    if (topic->usages->len == 0 || topic->subject.topic != total->subject.topic) {
        finish_topic(topic);
        topic->subject = total->subject;
        topic->subject.name = strcpy(topic->name, total->subject.name);
        topic->timing = (struct timing){0};
    }
    struct usage usage = {total->subject.owner, total->timing.calls, total->timing.total_ns};
    g_array_append_val(topic->usages, usage);
    timing_add(&topic->timing, &total->timing);
    if (topic->summary->settings.is_per_process)
        rank_name(topic->summary, &total->subject, &total->timing);
}

static void take_workgroup(void *summary, const struct total *total)
{
    ranking_add_total(&profile_of(summary, &total->subject)->workgroups, &total->subject,
                      &total->timing);
}

static void take_work(void *context G_GNUC_UNUSED, const struct total *total)
{
    struct engine *engine = total->subject.owner;
    ranking_add_total(&engine->ranking, &total->subject, &total->timing);
}

/* Frees the tallies as soon as they are read. */
static int drain(struct summary *summary, struct tallies **tallies,
                 void (*take)(void *, const struct total *), void *context, struct error *error)
{
    const struct read_settings *reading = summary->settings.reading;
    if (!*tallies)
        return 0;
    int status = tallies_read(*tallies, &(struct tallies_reader){take, NULL, context},
                              read_workers(reading), reading->progress, error);
    g_clear_pointer(tallies, tallies_destroy);
    return status;
}

static int first_order(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

#define FIRST_ORDER(...) \
    first_order((const int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__} / sizeof(int))

static int order_processes(const struct summary_process *a, const struct summary_process *b)
{
    if (a == b)
        return 0;
    return FIRST_ORDER(ORDER(a->node->index, b->node->index), ORDER(a->place.pid, b->place.pid),
                       ORDER(a->place.run, b->place.run));
}

static int compare_processes(const void *a, const void *b)
{
    return order_processes(POINTED(summary_process, a), POINTED(summary_process, b));
}

static int standing_of(enum channel channel)
{
    if (channel == CHANNEL_kernel_dispatch || channel == CHANNEL_memory_copy)
        return (int)channel - CHANNEL_COUNT;
    return (int)channel;
}

static int compare_profiles(const void *left, const void *right)
{
    const struct profile *a = POINTED(profile, left);
    const struct profile *b = POINTED(profile, right);
    return FIRST_ORDER(order_processes(a->process, b->process),
                       standing_of(a->category->channel) - standing_of(b->category->channel),
                       strcmp(a->category->name, b->category->name));
}

static int compare_engines(const void *left, const void *right)
{
    const struct engine *a = POINTED(engine, left);
    const struct engine *b = POINTED(engine, right);
    /* An unknown GPU comes last. */
    return FIRST_ORDER(ORDER(a->node->index, b->node->index),
                       ORDER((uint32_t)a->device->agent, (uint32_t)b->device->agent),
                       ORDER(a->device->absolute_index, b->device->absolute_index),
                       ORDER(a->place.kind, b->place.kind));
}

static int compare_allocations(const void *left, const void *right)
{
    const struct allocations *a = POINTED(allocations, left);
    const struct allocations *b = POINTED(allocations, right);
    return FIRST_ORDER(order_processes(a->process, b->process), ORDER(a->place.kind, b->place.kind),
                       strcmp(b->agent_type, a->agent_type), ORDER(a->place.agent, b->place.agent));
}

static void arrange(struct findings *findings)
{
    for (unsigned i = 0; i < findings->profiles->len; i++) {
        struct profile *profile = findings->profiles->pdata[i];
        ranking_settle(&profile->names);
        ranking_settle(&profile->workgroups);
    }
    for (unsigned i = 0; i < findings->engines->len; i++)
        engine_finish(findings->engines->pdata[i]);
    g_ptr_array_sort(findings->processes, compare_processes);
    g_ptr_array_sort(findings->profiles, compare_profiles);
    g_ptr_array_sort(findings->engines, compare_engines);
    g_ptr_array_sort(findings->allocations, compare_allocations);
    findings->lags = laggards_find(findings->processes);
}

int summary_finish(struct summary *summary, struct error *error)
{
    const struct read_settings *reading = summary->settings.reading;
    g_autoptr(GArray) usages = g_array_new(FALSE, FALSE, sizeof(struct usage));
    struct topic topic = {.summary = summary, .usages = usages};
    if (drain(summary, &summary->by_process, take_name, &topic, error) < 0 ||
        drain(summary, &summary->by_workgroup, take_workgroup, summary, error) < 0 ||
        drain(summary, &summary->by_engine, take_work, NULL, error) < 0)
        return -1;
    finish_topic(&topic);
    arrange(&summary->findings);
    if (!summary->by_shape)
        return 0;
    return outliers_find(&summary->findings.outliers, summary->by_shape, summary->settings.alike,
                         read_workers(reading), reading->progress, error);
}

const struct findings *summary_findings(const struct summary *summary)
{
    return &summary->findings;
}
