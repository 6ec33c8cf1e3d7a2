#include "replay/render/export/arrows.h"

#include "replay/analysis/launches.h"
#include "replay/sort/sorter.h"

struct arrows {
    const struct read_settings *settings;
    bool wants_names;
    uint64_t events;
    struct launches *launches;  /* Owned; NULL once sealed. */
    struct sorter *by_position; /* Owned. */
    struct sort_writer *writer; /* Owned. */
    struct merge *merge;        /* Owned. */

    /* The call whose work is being numbered. */
    struct arrow_ends call;
    uint64_t kernels;
    char kernel[EVENT_NAME_MAX + 1];
};

struct arrows *arrows_create(const struct read_settings *settings, bool wants_names)
{
    struct arrows *arrows = g_new0(struct arrows, 1);
    arrows->settings = settings;
    arrows->wants_names = wants_names;
    arrows->launches = launches_create(settings->temp_dir, settings->progress);
    arrows->by_position = sorter_create(settings->temp_dir);
    return arrows;
}

void arrows_destroy(struct arrows *arrows)
{
    g_clear_pointer(&arrows->merge, merge_close);
    g_clear_pointer(&arrows->writer, sort_writer_destroy);
    launches_destroy(arrows->launches);
    sorter_destroy(arrows->by_position);
    g_free(arrows);
}

int arrows_add(struct arrows *arrows, const struct event *event, struct error *error)
{
    uint8_t data[VARINT_NUMBER_MAX + EVENT_NAME_MAX + 1];
    bool is_named = arrows->wants_names && event->type == EVENT_rocm_gpu_kernel_dispatch_start;
    char *end = stpcpy((char *)varint_put(data, arrows->events++), is_named ? event->name : "");
    return launches_add(arrows->launches, event, data, (size_t)(end + 1 - (char *)data), error);
}

static int store(struct arrows *arrows, const struct arrow_ends *ends, struct error *error)
{
    uint8_t *at =
        varint_put(varint_put(sort_writer_room(arrows->writer), ends->first), ends->count);
    return sort_writer_commit(arrows->writer, &(struct sort_key){ends->position, 0, 0},
                              (uint8_t *)stpcpy((char *)at, ends->kernel) + 1, error);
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
    if (*at && arrows->kernels++ == 0)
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
    unsigned workers = read_workers(arrows->settings);
    if (launches_seal(arrows->launches, workers, error) < 0)
        return -1;
    arrows->writer = sort_writer_create();
    sort_writer_begin(arrows->writer, arrows->by_position, 0);
    const struct launch_match *match;
    int status;
    while ((status = launches_next(arrows->launches, &match, error)) > 0) {
        if (match->call && match->work && add_match(arrows, match, counts, error) < 0)
            return -1;
    }
    g_clear_pointer(&arrows->launches, launches_destroy);
    if (status < 0 || store_call(arrows, error) < 0 ||
        sort_writer_flush(arrows->writer, error) < 0 ||
        sorter_seal(arrows->by_position, workers, arrows->settings->progress, error) < 0)
        return -1;
    arrows->merge = sorter_merge(arrows->by_position, NULL, NULL);
    return 0;
}

int arrows_next(struct arrows *arrows, struct arrow_ends *ends, struct error *error)
{
    const struct record *record;
    int status = merge_next(arrows->merge, &record, error);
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
