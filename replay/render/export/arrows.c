#include "replay/render/export/arrows.h"

#include "replay/analysis/launches.h"
#include "replay/sort/sort_queue.h"

struct arrows {
    bool wants_names;
    uint64_t events;
    struct launches *launches;      /* Owned; NULL once sealed. */
    struct sort_queue *by_position; /* Owned. */

    /* The call whose work is being numbered. */
    struct arrow_ends call;
    uint64_t kernels;
    char kernel[EVENT_NAME_MAX + 1];
};

struct arrows *arrows_create(const struct read_settings *settings, bool wants_names)
{
    struct arrows *arrows = g_new0(struct arrows, 1);
    arrows->wants_names = wants_names;
    arrows->launches = launches_create(settings->temp_dir, settings->progress);
    arrows->by_position = sort_queue_create(settings->temp_dir, settings->progress);
    return arrows;
}

void arrows_destroy(struct arrows *arrows)
{
    launches_destroy(arrows->launches);
    sort_queue_destroy(arrows->by_position);
    g_free(arrows);
}

int arrows_add(struct arrows *arrows, const struct event *event, struct error *error)
{
    uint8_t data[VARINT_NUMBER_MAX + EVENT_NAME_MAX + 1];
    bool is_named = arrows->wants_names && event->type == EVENT_rocm_gpu_kernel_dispatch_start;
    char *end = stpcpy((char *)varint_put(data, arrows->events++), is_named ? event->name : "");
    return launches_add(arrows->launches, event, data, (size_t)(end + 1 - (char *)data), error);
}

int arrows_add_hidden(struct arrows *arrows, const struct event *call, struct error *error)
{
    return launches_add(arrows->launches, call, NULL, 0, error);
}

static int store(struct arrows *arrows, const struct arrow_ends *ends, struct error *error)
{
    uint8_t *at =
        varint_put(varint_put(sort_queue_room(arrows->by_position), ends->first), ends->count);
    return sort_queue_commit(arrows->by_position, &(struct sort_key){ends->position, 0, 0},
                             stpcpy((char *)at, ends->kernel) + 1, error);
}

static int store_call(struct arrows *arrows, struct error *error)
{
    arrows->call.kernel = arrows->kernels == 1 ? arrows->kernel : "";
    return arrows->call.count || arrows->kernels ? store(arrows, &arrows->call, error) : 0;
}

static int add_match(struct arrows *arrows, const struct launch_match *match,
                     struct arrow_counts *counts, struct error *error)
{
    const uint8_t *at = match->call->data;
    if (match->is_first) {
        if (store_call(arrows, error) < 0)
            return -1;
        arrows->call = (struct arrow_ends){.position = varint_get(&at), .first = counts->drawn};
        arrows->kernels = 0;
    }
    at = match->work->data;
    uint64_t position = varint_get(&at);
    /* A marker is the user's own range, so it keeps its name. */
    if (*at && match->call->channel != CHANNEL_marker && arrows->kernels++ == 0)
        g_strlcpy(arrows->kernel, (const char *)at, sizeof arrows->kernel);
    /* Viewers refuse an arrow that points back in time. */
    if (match->work->start_ns <= match->call->start_ns) {
        counts->too_early++;
        return 0;
    }
    arrows->call.count++;
    return store(arrows, &(struct arrow_ends){position, counts->drawn++, 1, ""}, error);
}

int arrows_seal(struct arrows *arrows, struct arrow_counts *counts, struct error *error)
{
    if (launches_finish(arrows->launches, error) < 0)
        return -1;
    const struct launch_match *match;
    int status;
    while ((status = launches_next(arrows->launches, &match, error)) > 0) {
        if (match->call && match->call->size && match->work &&
            add_match(arrows, match, counts, error) < 0)
            return -1;
    }
    g_clear_pointer(&arrows->launches, launches_destroy);
    if (status < 0 || store_call(arrows, error) < 0)
        return -1;
    return sort_queue_seal(arrows->by_position, NULL, error);
}

int arrows_next(struct arrows *arrows, struct arrow_ends *ends, struct error *error)
{
    const struct record *record;
    int status = sort_queue_next(arrows->by_position, &record, error);
    *ends = (struct arrow_ends){.position = UINT64_MAX};
    if (status <= 0)
        return status;
    const uint8_t *at = record->bytes;
    ends->position = record->key.major;
    ends->first = varint_get(&at);
    ends->count = varint_get(&at);
    ends->kernel = *at ? (const char *)at : NULL;
    return 0;
}
