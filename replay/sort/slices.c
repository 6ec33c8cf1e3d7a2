#include "replay/sort/slices.h"

#include "replay/base/label.h"
#include "replay/sort/event_codec.h"
#include "replay/sort/sorter_pass.h"

static struct slice *slice_at(const struct slices *slices, unsigned index)
{
    return &g_array_index(slices->list, struct slice, index);
}

void slices_clear(struct slices *slices)
{
    g_clear_pointer(&slices->list, g_array_unref);
    g_clear_pointer(&slices->carried, sort_queue_destroy);
}

int slices_plan(struct slices *slices, const struct cut *cut, const struct window *whole,
                struct error *error)
{
    uint64_t length = whole->last_ns - whole->first_ns + 1;
    uint64_t total = cut->count ? MIN(cut->count, length) : (length - 1) / cut->every_ns + 1;
    if (total > SLICES_MAX) {
        error_hint(error, "choose a longer --split-every, or less time with --begin and --end");
        return fail(error, "that would be %s slices, and the limit is %s", label_count(total).text,
                    label_count(SLICES_MAX).text);
    }
    slices->total = (unsigned)total;
    slices->list = g_array_new(FALSE, TRUE, sizeof(struct slice));
    unsigned shares = MAX(cut->shares, 1);
    for (uint64_t i = total * cut->share / shares; i < total * (cut->share + 1) / shares; i++) {
        uint64_t edges[2];
        for (unsigned side = 0; side < 2; side++) {
            unsigned __int128 passed = i + side;
            passed = cut->count ? passed * length / total : passed * cut->every_ns;
            edges[side] = whole->first_ns + (uint64_t)MIN(passed, length);
        }
        struct slice slice = {.number = (unsigned)i, .bounds = {edges[0], edges[1] - 1}};
        g_array_append_val(slices->list, slice);
    }
    return 0;
}

/* Counts an event in each slice that it touches. `*home` is the slice in which it starts. */
static int distribute(struct slices *slices, const struct record *record, const struct event *event,
                      unsigned *home, struct error *error)
{
    unsigned count = slices->list->len;
    while (*home + 1 < count && slice_at(slices, *home)->bounds.last_ns < event->time)
        ++*home;
    read_stats_count(&slice_at(slices, *home)->stats, event);
    for (unsigned i = *home + 1;
         i < count &&
         (!event->time || slice_at(slices, i)->bounds.first_ns <= event_last_ns(event));
         i++) {
        read_stats_count(&slice_at(slices, i)->stats, event);
        /* Info events are not carried: every slice reads them where they are. */
        if (event->time &&
            sort_queue_commit(
                slices->carried, &(struct sort_key){i, event->time, 0},
                mempcpy(sort_queue_room(slices->carried), record->bytes, record->size), error) < 0)
            return -1;
    }
    return 0;
}

int slices_fill(struct slices *slices, struct sorter *events, const struct string_pool *pool,
                const char *temp_dir, struct progress *progress, struct error *error)
{
    if (slices->list->len == 0)
        return 0;
    slices->carried = sort_queue_create(temp_dir, progress);
    g_auto(sorter_pass) pass = pass_begin(events, "slicing", progress);
    g_autofree char *room = g_malloc(EVENT_SIZE_MAX);

    const struct record *record;
    struct event event = {0};
    unsigned home = 0;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        event_codec_decode(record->bytes, &event, pool, room);
        event.time = record->key.major;
        if (distribute(slices, record, &event, &home, error) < 0)
            return -1;
    }
    return status < 0 ? -1 : sort_queue_seal(slices->carried, NULL, error);
}

struct timeline *slices_play(const struct slices *slices, unsigned index, struct sorter *events,
                             const struct string_pool *pool)
{
    const struct slice *slice = slice_at(slices, index);
    struct sort_key timed = {1, 0, 0};
    struct sort_key from = {slice->bounds.first_ns, 0, 0};
    struct sort_key until = {slice->bounds.last_ns + 1, 0, 0};
    struct timeline *timeline = timeline_open(pool, slice->stats.kept.first_ns);
    timeline_append(timeline, sorter_merge(events, NULL, &timed), false);
    timeline_append(timeline,
                    sort_queue_merge(slices->carried, &(struct sort_key){index, 0, 0},
                                     &(struct sort_key){index + 1, 0, 0}),
                    true);
    timeline_append(timeline,
                    sorter_merge(events, index > 0 ? &from : &timed,
                                 index + 1 < slices->list->len ? &until : NULL),
                    false);
    return timeline;
}
