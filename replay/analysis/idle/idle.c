#include "replay/analysis/idle/idle.h"

#include <inttypes.h>

#include "replay/analysis/idle/claims.h"
#include "replay/analysis/idle/divide.h"
#include "replay/analysis/idle/scheduler.h"

struct idle {
    struct notes notes;
    struct gaps gaps;
    GPtrArray *gpus, *longest; /* The result's. */
    struct idle_result result;
};

struct idle *idle_create(const struct idle_settings *settings)
{
    struct idle *idle = g_new(struct idle, 1);
    notes_init(&idle->notes, settings);
    gaps_init(&idle->gaps, &idle->notes);
    idle->result.gpus = idle->gpus = g_ptr_array_new();
    idle->result.gaps = idle->longest = g_ptr_array_new();
    return idle;
}

void idle_destroy(struct idle *idle)
{
    if (!idle)
        return;
    g_ptr_array_unref(idle->gpus);
    g_ptr_array_unref(idle->longest);
    gaps_clear(&idle->gaps);
    notes_clear(&idle->notes);
    g_free(idle);
}

static int add_if_seen(struct notes *notes, const struct note *note, struct error *error)
{
    bool is_seen = note->end_ns > note->begin_ns &&
                   window_meets(&notes->settings.window, note->begin_ns, note->end_ns);
    return is_seen ? notes_add(notes, note, error) : 0;
}

static int add_call(struct notes *notes, const struct event *call, struct error *error)
{
    struct idle_thread *thread = notes_thread(notes, call);
    struct note note = {NOTE_call, call->time, event_last_ns(call), thread->number,
                        .name = notes_name(notes, call->name)};
    if (notes->settings.system)
        claims_witness(notes, thread, call->time);
    if (notes_add_launch(notes, call, &note, error) < 0)
        return -1;
    note.begin_ns = MAX(note.begin_ns, thread->call_end_ns);
    thread->call_end_ns = MAX(note.end_ns, thread->call_end_ns);
    return add_if_seen(notes, &note, error);
}

static int add_marker(struct notes *notes, const struct event *marker, struct error *error)
{
    struct note note = {NOTE_marker, marker->time, event_last_ns(marker),
                        notes_thread(notes, marker)->number, .text = marker->name};
    return add_if_seen(notes, &note, error);
}

int idle_add(struct idle *idle, const struct event *event, struct error *error)
{
    const struct event_class *class = &event_classes[event->type];
    if (class->layout == LAYOUT_call_start || class->layout == LAYOUT_instant) {
        if (class->channel == CHANNEL_marker)
            return add_marker(&idle->notes, event, error);
        return IDLE_CALL_CHANNELS >> class->channel & 1 ? add_call(&idle->notes, event, error) : 0;
    }
    if (event->type == EVENT_rocm_info_agent)
        devices_describe(idle->gaps.devices, event);
    return event_starts_on_gpu(event->type) ? gaps_add_work(&idle->gaps, event, error) : 0;
}

static int by_number(const void *left, const void *right)
{
    const struct idle_gpu *a = *(void *const *)left;
    const struct idle_gpu *b = *(void *const *)right;
    if (a->agent != b->agent)
        return a->agent < b->agent ? -1 : 1;
    return (a->absolute_index > b->absolute_index) - (a->absolute_index < b->absolute_index);
}

static void list_gap(void *item, void *list)
{
    struct gap *gap = item;
    gap->result.causes = cause_sums_list(gap->sums);
    g_ptr_array_add(list, &gap->result);
}

static int check_sums(const struct idle_gpu *gpu, struct error *error)
{
    uint64_t ns = 0;
    for (unsigned i = 0; i < gpu->causes->len; i++)
        ns += g_array_index(gpu->causes, struct idle_cause, i).ns;
    if (ns == gpu->idle_ns && ns + gpu->busy_ns == gpu->span.last_ns - gpu->span.first_ns)
        return 0;
    return fail(error, "GPU %d was idle for %" PRIu64 " ns, but the causes add up to %" PRIu64,
                gpu->agent, gpu->idle_ns, ns);
}

const struct idle_result *idle_finish(struct idle *idle, struct error *error)
{
    if (gaps_finish(&idle->gaps, error) < 0 || notes_link(&idle->notes, error) < 0 ||
        (idle->notes.settings.system && scheduler_follow(&idle->notes, error) < 0) ||
        divide_gaps(&idle->gaps, error) < 0)
        return NULL;
    for (unsigned i = 0; i < idle->gaps.gpus->len; i++) {
        struct gpu *gpu = idle->gaps.gpus->pdata[i];
        if (!gpu->is_chosen)
            continue;
        gpu->result.causes = cause_sums_list(gpu->sums);
        if (check_sums(&gpu->result, error) < 0)
            return NULL;
        g_ptr_array_add(idle->gpus, &gpu->result);
    }
    g_ptr_array_sort(idle->gpus, by_number);
    g_sequence_foreach(idle->gaps.longest, list_gap, idle->longest);
    return &idle->result;
}
