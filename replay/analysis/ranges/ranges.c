#include <string.h>

#include "replay/analysis/launches.h"
#include "replay/analysis/open_ranges.h"
#include "replay/analysis/range_names.h"
#include "replay/analysis/ranges/range_paths.h"
#include "replay/base/hash.h"
#include "replay/base/numbers.h"
#include "replay/model/args.h"
#include "replay/model/entity_key.h"

enum {
    /* With more open ranges than this, only those near both ends are looked at. */
    PRUNED_RANGES_MAX = 256
};

/* The data of an open range. */
struct range_frame {
    uint64_t name_hash;
    uint64_t path;     /* A hash of the names of the open ranges, up to this one. */
    uint64_t until_ns; /* The path holds until the first of those ends. */
    char name[];
};

struct range_thread {
    struct entity_key key;
    struct open_ranges open;
};

static void thread_free(void *thread)
{
    open_ranges_clear(&((struct range_thread *)thread)->open);
    g_free(thread);
}

static int take_idle(void *context, const struct idle_interval *interval,
                     struct error *error G_GNUC_UNUSED)
{
    const struct ranges *ranges = context;
    if (interval->cause.marker && interval->marker_tag) {
        struct sort_key key = {.major = interval->marker_tag};
        ((struct range_sums *)group_by_get(ranges->paths, &key, NULL))->idle_ns +=
            interval->cause.ns;
    }
    return 0;
}

struct ranges *ranges_create(const struct range_settings *settings, struct idle *idle)
{
    struct ranges *ranges = g_new0(struct ranges, 1);
    ranges->settings = *settings;
    ranges->paths =
        group_by_create(settings->input->temp_dir, sizeof(struct range_sums), range_sums_add);
    ranges->threads = entity_table_new(thread_free);
    ranges->text = g_string_new(NULL);
    idle_tag_markers(idle, &ranges->latest_path);
    idle_listen(idle, take_idle, ranges);
    return ranges;
}

void ranges_destroy(struct ranges *ranges)
{
    if (!ranges)
        return;
    g_string_free(ranges->text, TRUE);
    launches_destroy(ranges->launches);
    g_hash_table_destroy(ranges->threads);
    top_list_destroy(ranges->top);
    group_by_destroy(ranges->paths);
    g_free(ranges);
}

uint64_t range_name_hash(const char *name)
{
    char bare[EVENT_NAME_MAX + 1];
    char folded[EVENT_NAME_MAX + 1];
    const char *shapes = strchr(name, *SHAPES_SEPARATOR);
    if (shapes) {
        g_strlcpy(bare, name, (size_t)(shapes - name) + 1);
        name = bare;
    }
    name = range_name_fold(name, folded);
    return hash_bytes(shapes ? hash_text(shapes) : 0, name, strlen(name));
}

/* PyTorch's profiler has the shapes as an argument, and its emit_nvtx() puts them in the name. */
static struct range_frame *frame_create(struct ranges *ranges, const struct event *start)
{
    static const char label[] = ", sizes = ";
    const char *in_name = strstr(start->name + 1, label);
    size_t length = in_name ? (size_t)(in_name - start->name) : strlen(start->name);
    size_t size = 0;
    const char *shapes = NULL;
    if (ranges->settings.by_shapes && in_name) {
        g_string_printf(ranges->text, "sizes=%s", in_name + strlen(label));
        shapes = args_find(ranges->text->str, "sizes", &size);
    } else if (ranges->settings.by_shapes) {
        shapes = args_find(start->args, "Input Dims", &size);
    }
    size = shapes && length < EVENT_NAME_MAX ? MIN(size, EVENT_NAME_MAX - 1 - length) : 0;

    struct range_frame *frame = g_malloc(sizeof *frame + length + size + 2);
    char *end = mempcpy(frame->name, start->name, length);
    if (size > 0)
        end = mempcpy(stpcpy(end, SHAPES_SEPARATOR), shapes, size);
    *end = '\0';
    frame->name_hash = range_name_hash(frame->name);
    return frame;
}

static uint64_t path_below(uint64_t path, uint64_t last_name, uint64_t name)
{
    return path && last_name == name ? path : hash_number(path, name);
}

/* Lists the open ranges, the outermost first. Returns how many there are. */
static unsigned list_open(struct range_thread *thread, uint64_t time_ns,
                          const struct open_range *list[static PATH_DEPTH_MAX])
{
    struct open_ranges *open = &thread->open;
    if (open->count <= PRUNED_RANGES_MAX)
        open_ranges_prune(open, time_ns);
    unsigned count = 0;
    for (size_t i = 0; i < open->count; i++) {
        if (i == PATH_DEPTH_MAX / 2 && open->count > PATH_DEPTH_MAX)
            i += open->count - PATH_DEPTH_MAX;
        if (open->items[i].end_ns > time_ns)
            list[count++] = &open->items[i];
    }
    return count;
}

/* The sums of the path of the open ranges, and then `next` unless that is NULL. */
static struct range_sums *sums_of(struct ranges *ranges, uint64_t path, uint64_t time_ns,
                                  const struct range_frame *next)
{
    struct sort_key key = {.major = path};
    struct range_sums *sums = group_by_find(ranges->paths, &key);
    if (sums)
        return sums;
    const struct open_range *list[PATH_DEPTH_MAX];
    unsigned count = list_open(ranges->thread, time_ns, list);
    g_string_truncate(ranges->text, 0);
    const struct range_frame *last = NULL;
    for (unsigned i = 0; i < count + (next != NULL); i++) {
        const struct range_frame *frame = i < count ? list[i]->data : next;
        bool is_too_deep = next && count == PATH_DEPTH_MAX && i == PATH_DEPTH_MAX / 2;
        if (is_too_deep || (last && last->name_hash == frame->name_hash))
            continue;
        g_string_append(g_string_append(ranges->text, last ? NAME_SEPARATOR : ""), frame->name);
        last = frame;
    }
    return group_by_get(ranges->paths, &key, ranges->text->str);
}

/* Returns the thread's innermost range, with a path that holds at this time; or NULL. */
static const struct range_frame *innermost(struct ranges *ranges, const struct event *event)
{
    const struct entity_key *latest = ranges->thread ? &ranges->thread->key : NULL;
    if (!latest || latest->number != event->tid || latest->pid != event->pid ||
        latest->run != event->run) {
        struct entity_key key = {event->run, event->pid, .number = event->tid};
        ranges->thread = entity_table_get(ranges->threads, &key, sizeof *ranges->thread);
        ranges->thread->open.free_data = g_free;
    }
    const struct open_range *range = open_ranges_innermost(&ranges->thread->open, event->time);
    struct range_frame *frame = range ? range->data : NULL;
    if (!frame || frame->until_ns > event->time)
        return frame;

    /* Ranges may cross, and one that was around this one has ended. */
    const struct open_range *list[PATH_DEPTH_MAX];
    unsigned count = list_open(ranges->thread, event->time, list);
    uint64_t last_name = 0;
    frame->path = 0;
    frame->until_ns = UINT64_MAX;
    for (unsigned i = 0; i < count; i++) {
        uint64_t name = ((const struct range_frame *)list[i]->data)->name_hash;
        frame->path = path_below(frame->path, last_name, name);
        frame->until_ns = MIN(frame->until_ns, list[i]->end_ns);
        last_name = name;
    }
    sums_of(ranges, frame->path, event->time, NULL);
    return frame;
}

/* A filter by name, length or channel is meant for the work, so it does not drop the range. */
static bool is_counted(const struct node_view *view, const struct event *start)
{
    struct filter *filter = view->filter;
    bool chooses_work = filter->terms[FILTER_name] || filter->terms[FILTER_exclude_name] ||
                        filter->terms[FILTER_within] || filter->min_duration_ns ||
                        !filter_keeps_channel(filter, CHANNEL_marker);
    if (!chooses_work)
        return node_view_keeps(view, start);
    return window_meets(&view->window, start->time, event_last_ns(start)) &&
           filter_keeps_run(filter, start->run) && filter_keeps_id(filter, FILTER_pid, start->pid);
}

static void take_range(struct ranges *ranges, const struct event *start)
{
    const struct range_frame *outer = innermost(ranges, start);
    struct range_frame *frame = frame_create(ranges, start);
    frame->path =
        path_below(outer ? outer->path : 0, outer ? outer->name_hash : 0, frame->name_hash);
    frame->until_ns = MIN(outer ? outer->until_ns : UINT64_MAX, event_last_ns(start));
    ranges->latest_path = frame->path;

    struct range_sums call = {
        .calls = is_counted(ranges->view, start),
        .spelling = hash_text(frame->name),
    };
    range_sums_add(sums_of(ranges, frame->path, start->time, frame), &call);
    open_ranges_push(&ranges->thread->open, start->time, event_last_ns(start), frame);
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct ranges *ranges = context;
    const uint64_t *events = view->stats->events;
    ranges->view = view;
    ranges->pool = reader_pool(view->reader);
    if (events[CHANNEL_marker] && events[CHANNEL_kernel_dispatch] + events[CHANNEL_memory_copy])
        ranges->launches =
            launches_create(ranges->settings.input->temp_dir, ranges->settings.input->progress);
    return 0;
}

static int take_work(struct ranges *ranges, const struct event *start, struct error *error)
{
    if (!node_view_keeps(ranges->view, start))
        return 0;
    bool is_kernel = start->type == EVENT_rocm_gpu_kernel_dispatch_start;
    ranges->kernel_ns = capped_sum(ranges->kernel_ns, is_kernel ? start->duration : 0);
    if (!ranges->launches)
        return 0;
    uint8_t name[VARINT_NUMBER_MAX + EVENT_NAME_MAX + 1];
    uint8_t *end = is_kernel ? string_pool_put_text(ranges->pool, name, start->name) : name;
    return launches_add(ranges->launches, start, name, (size_t)(end - name), error);
}

static int take_event(void *context, const struct event *event, struct error *error)
{
    struct ranges *ranges = context;
    if (event_starts_on_gpu(event->type))
        return take_work(ranges, event, error);
    bool is_range = event->type == EVENT_rocm_api_marker_start;
    if (is_range)
        take_range(ranges, event);
    /* Where calls were not traced, work has the correlation id of the range that launched it. */
    if (!ranges->launches || !launches_is_candidate(event) ||
        (is_range && ranges->view->stats->events[CHANNEL_hip_runtime]))
        return 0;
    const struct range_frame *frame = innermost(ranges, event);
    return frame ? launches_add(ranges->launches, event, &frame->path, sizeof frame->path, error)
                 : 0;
}

static void take_match(struct ranges *ranges, const struct launch_match *match)
{
    struct sort_key key = {0};
    memcpy(&key.major, match->call->data, sizeof key.major);
    uint64_t ns = match->work->end_ns - match->work->start_ns;
    const char *kernel =
        match->work->size ? string_pool_last_text(ranges->pool, match->work->data) : NULL;
    struct range_sums work = {.copy_ns = ns};
    if (kernel) {
        key = (struct sort_key){key.major, 1, string_pool_hash(ranges->pool, kernel)};
        work = (struct range_sums){.calls = 1, .gpu_ns = ns};
    }
    range_sums_add(group_by_get(ranges->paths, &key, kernel), &work);
}

static int end_events(void *context, struct error *error)
{
    struct ranges *ranges = context;
    g_hash_table_remove_all(ranges->threads);
    ranges->thread = NULL;
    if (!ranges->launches)
        return 0;
    const struct launch_match *match;
    int status = launches_finish(ranges->launches, error);
    while (status >= 0 && (status = launches_next(ranges->launches, &match, error)) > 0) {
        if (match->call && match->work)
            take_match(ranges, match);
    }
    g_clear_pointer(&ranges->launches, launches_destroy);
    return status;
}

struct analysis ranges_analysis(struct ranges *ranges)
{
    return (struct analysis){
        .channels = ~CHANNELS_OF_METRICS,
        .is_unfiltered = true,
        .needs_args = ranges->settings.by_shapes,
        .skips_ends = true,
        .context = ranges,
        .begin_node = begin_node,
        .event = take_event,
        .end_events = end_events,
        .finish = range_totals_compute,
    };
}
