#include "replay/analysis/launches.h"

#include "replay/model/category.h"
#include "replay/sort/sorter.h"
#include "replay/sort/sorter_pass.h"

/* In a key, above the position: the likeliest launch of a correlation comes first. */
enum role {
    ROLE_CALL,
    ROLE_REGION,
    ROLE_KERNEL_OR_COPY,
    ROLE_NONE,
    ROLE_SHIFT = 62,
};

struct links {
    const struct read_settings *settings;
    bool wants_names;
    struct sort_writer *writer; /* Owned. */
    struct sorter *by_cause;    /* Owned. */
    struct sorter *by_time;     /* Owned. */
    struct merge *merge;        /* Owned. */
    uint64_t events, arrows, too_early;
};

/* The events of one correlation so far. */
struct family {
    struct sort_key key; /* Of the first. */
    uint64_t launch_ns;  /* 0 if the first is no call. */
    uint64_t first_arrow, kernels;
    char kernel[EVENT_NAME_MAX + 1];
};

static enum role role_of(const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    if (event_starts_on_gpu(event->type))
        return ROLE_KERNEL_OR_COPY;
    if ((class->layout != LAYOUT_call_start && class->layout != LAYOUT_instant) ||
        class->channel == CHANNEL_sample)
        return ROLE_NONE;
    if (class->channel != CHANNEL_region)
        return ROLE_CALL;
    return category_repeats_work(event->category) ? ROLE_NONE : ROLE_REGION;
}

static uint8_t *put_name(uint8_t *at, const char *name)
{
    return mempcpy(at, name, strlen(name) + 1);
}

int links_add(struct links *links, const struct event *event, struct error *error)
{
    uint64_t position = links->events++;
    enum role role = role_of(event);
    if (role == ROLE_NONE || !event->correlation_id)
        return 0;
    bool is_named = links->wants_names && event->type == EVENT_rocm_gpu_kernel_dispatch_start;
    uint8_t *at = varint_put(sort_writer_room(links->writer), event->time);
    struct sort_key key = {event->correlation_id, (uint64_t)event->run << 32 | (uint32_t)event->pid,
                           (uint64_t)role << ROLE_SHIFT | position};
    return sort_writer_commit(links->writer, &key, put_name(at, is_named ? event->name : ""),
                              error);
}

static int store(struct links *links, const struct sort_key *key, uint64_t first_arrow,
                 uint64_t arrows, const char *kernel, struct error *error)
{
    uint8_t *at = varint_put(varint_put(sort_writer_room(links->writer), first_arrow), arrows);
    struct sort_key position = {key->minor & ~(UINT64_MAX << ROLE_SHIFT), 0, 0};
    return sort_writer_commit(links->writer, &position, put_name(at, kernel), error);
}

static int close_family(struct links *links, const struct family *family, struct error *error)
{
    uint64_t arrows = links->arrows - family->first_arrow;
    if (!arrows && !family->kernels)
        return 0;
    return store(links, &family->key, family->first_arrow, arrows,
                 family->kernels == 1 ? family->kernel : "", error);
}

static int take(struct links *links, struct family *family, const struct record *record,
                struct error *error)
{
    const uint8_t *at = record->bytes;
    uint64_t time = varint_get(&at);
    bool is_work = record->key.minor >> ROLE_SHIFT == ROLE_KERNEL_OR_COPY;
    if (record->key.major != family->key.major || record->key.middle != family->key.middle) {
        if (close_family(links, family, error) < 0)
            return -1;
        family->key = record->key;
        family->launch_ns = is_work ? 0 : time;
        family->first_arrow = links->arrows;
        family->kernels = 0;
    }
    if (!is_work || !family->launch_ns)
        return 0;
    if (*at && family->kernels++ == 0)
        g_strlcpy(family->kernel, (const char *)at, sizeof family->kernel);
    /* Viewers refuse an arrow that points back in time. */
    if (time <= family->launch_ns) {
        links->too_early++;
        return 0;
    }
    return store(links, &record->key, links->arrows++, 1, "", error);
}

int links_match(struct links *links, struct error *error)
{
    const struct read_settings *settings = links->settings;
    struct sorter *by_cause = links->by_cause;
    if (sort_writer_flush(links->writer, error) < 0 ||
        sorter_seal(by_cause, read_workers(settings), settings->progress, error) < 0)
        return -1;
    sort_writer_begin(links->writer, links->by_time, 0);
    g_auto(sorter_pass) pass = pass_begin(by_cause, "linking", settings->progress);
    struct family family = {0};
    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        if (take(links, &family, record, error) < 0)
            return -1;
    }
    pass_end(&pass);
    g_clear_pointer(&links->by_cause, sorter_destroy);
    if (status < 0 || close_family(links, &family, error) < 0 ||
        sort_writer_flush(links->writer, error) < 0 ||
        sorter_seal(links->by_time, read_workers(settings), settings->progress, error) < 0)
        return -1;
    links->merge = sorter_merge(links->by_time, NULL, NULL);
    return 0;
}

struct links *links_create(const struct read_settings *settings, bool wants_names)
{
    struct links *links = g_new(struct links, 1);
    *links = (struct links){.settings = settings,
                            .wants_names = wants_names,
                            .writer = sort_writer_create(),
                            .by_cause = sorter_create(settings->temp_dir),
                            .by_time = sorter_create(settings->temp_dir)};
    sort_writer_begin(links->writer, links->by_cause, 0);
    return links;
}

void links_destroy(struct links *links)
{
    g_clear_pointer(&links->merge, merge_close);
    sort_writer_destroy(links->writer);
    g_clear_pointer(&links->by_cause, sorter_destroy);
    sorter_destroy(links->by_time);
    g_free(links);
}

int links_next(struct links *links, struct link *link, struct error *error)
{
    const struct record *record;
    int status = merge_next(links->merge, &record, error);
    *link = (struct link){.position = UINT64_MAX};
    if (status <= 0)
        return status;
    const uint8_t *at = record->bytes;
    link->position = record->key.major;
    link->first_arrow = varint_get(&at);
    link->arrows = varint_get(&at);
    link->kernel = *at ? (const char *)at : NULL;
    return 0;
}

uint64_t links_arrows(const struct links *links)
{
    return links->arrows;
}

uint64_t links_too_early(const struct links *links)
{
    return links->too_early;
}
