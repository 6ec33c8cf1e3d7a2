/* The input format of the JSON traces that PyTorch's profiler, Kineto, writes. */
#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/base/units.h"
#include "replay/input/byte_stream.h"
#include "replay/input/json_stream.h"
#include "replay/input/kineto/kineto_events.h"
#include "replay/input/row_times.h"

enum {
    /* How much of the end of a file is searched for the keys that follow its events. */
    TAIL_SIZE = 1 << 20,
    /* How far into a file that the user has named its first own event may be. */
    SEARCH_SIZE = 64 << 20,
};

/* The year 2001. No machine has been up for so long, so a later time is a date. */
#define EARLIEST_DATE_NS (1000000000 * SECOND_NS)

struct kineto_file {
    const char *path; /* Borrowed. */
    struct origin origin;
    char hostname[256];
    int64_t first_ns; /* Of the first element that has a time, without the base. */
};

struct kineto_signs {
    bool has_events, has_own_key;
};

static int see_events(void *context, const struct json_node *value G_GNUC_UNUSED,
                      const char *path G_GNUC_UNUSED)
{
    struct kineto_signs *signs = context;
    signs->has_events = true;
    return signs->has_own_key;
}

static int see_own_key(void *context, const struct json_node *value G_GNUC_UNUSED,
                       const char *path G_GNUC_UNUSED)
{
    struct kineto_signs *signs = context;
    signs->has_own_key = true;
    return signs->has_events;
}

static int see_element(void *signs G_GNUC_UNUSED, const struct json_node *element,
                       const char *path G_GNUC_UNUSED)
{
    return kineto_is_own_event(element);
}

/* Many tools write "traceEvents", and `export` is one of them, so that key is not enough. */
static bool recognises(const struct probe *probe)
{
    static const struct json_route routes[] = {
        {"/traceEvents", see_events, true},
        {"/deviceProperties", see_own_key, true},
        {"/baseTimeNanoseconds", see_own_key, true},
        {"/distributedInfo", see_own_key, true},
        {"/traceEvents/#", see_element, false},
        {"/#", see_element, false},
        {0},
    };
    struct json_request request = {routes, &(struct kineto_signs){0}, .resume_key = "ph",
                                   .resume_prefix = "[",
                                   .bytes_max = probe->is_named ? SEARCH_SIZE : PROBE_SEARCH_SIZE};
    return probe_is_json(probe) &&
           json_stream_file(&request, probe->path, NULL, &(struct error){0}) > 0;
}

static int take_base(void *context, const struct json_node *value, const char *path G_GNUC_UNUSED)
{
    struct kineto_file *file = context;
    int64_t base_ns = json_node_scaled(value, 0, 0);
    file->origin.time_base_ns = base_ns > 0 && base_ns < TIME_LIMIT_NS ? base_ns : 0;
    return 0;
}

static int take_host(void *context, const struct json_node *value, const char *path G_GNUC_UNUSED)
{
    struct kineto_file *file = context;
    if (value->kind == JSON_NODE_STRING)
        text_clean(file->hostname, sizeof file->hostname - 1, value->text, value->size);
    return 0;
}

static int take_rank(void *context, const struct json_node *value, const char *path)
{
    struct origin *origin = &((struct kineto_file *)context)->origin;
    int64_t number = json_node_scaled(value, 0, EVENT_UNKNOWN);
    bool is_rank = g_str_has_suffix(path, "/rank");
    if (number >= 0 && number <= INT32_MAX) {
        *(is_rank ? &origin->rank : &origin->world_size) = (int32_t)number;
        origin->has_rank |= is_rank;
    }
    return 0;
}

static int take_first(void *context, const struct json_node *element,
                      const char *path G_GNUC_UNUSED)
{
    struct kineto_file *file = context;
    file->first_ns = json_node_scaled(json_node_get(element, "ts"), 3, 0);
    file->origin.sketch =
        hash_number((uint64_t)file->first_ns, (uint64_t)json_node_number(element, "pid", 0));
    return file->first_ns > 0;
}

/* The keys that describe the run may come before the events or after them. */
static int read_origin(struct kineto_file *file, struct progress *progress, struct error *error)
{
    static const char *const late_keys[] = {"\"baseTimeNanoseconds\"", "\"host_name\"",
                                            "\"distributedInfo\""};
    static const struct json_route routes[] = {
        {"/traceEvents/#", take_first, false},
        {"/#", take_first, false},
        {"/baseTimeNanoseconds", take_base, false},
        {"/host_name", take_host, false},
        {"/distributedInfo/rank", take_rank, false},
        {"/distributedInfo/world_size", take_rank, false},
        {0},
    };
    struct json_request head = {routes, file, .resume_key = "ph", .resume_prefix = "["};
    g_autoptr(GString) tail = g_string_new(NULL);
    if (json_stream_file(&head, file->path, NULL, error) < 0 ||
        byte_stream_tail(file->path, TAIL_SIZE, tail, progress, error) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(late_keys); i++) {
        const char *key = g_strrstr_len(tail->str, (gssize)tail->len, late_keys[i]);
        g_autofree char *object = key ? g_strconcat("{", key, NULL) : NULL;
        if (object)
            json_stream_bytes(&(struct json_request){routes + 2, .context = file}, object,
                              strlen(object));
    }
    file->origin.sketch = hash_number(file->origin.sketch, (uint64_t)file->origin.rank);
    /* A file that has lost its base with its end still has exact times, but no date. */
    file->origin.is_wall_clock =
        file->origin.time_base_ns > 0 || file->first_ns >= EARLIEST_DATE_NS;
    return 0;
}

static void *open_file(const struct probe *probe, struct string_pool *pool G_GNUC_UNUSED,
                       struct error *error)
{
    struct kineto_file *file = g_new0(struct kineto_file, 1);
    file->path = probe->path;
    file->origin =
        (struct origin){.hostname = file->hostname, .machine_id = "", .kernel_release = ""};
    if (probe->known_origin)
        file->origin = *probe->known_origin;
    else if (read_origin(file, probe->progress, error) < 0)
        g_clear_pointer(&file, g_free);
    return file;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct kineto_file *)file)->origin : NULL;
}

static int load_run(void *opened, const struct load *load, struct error *error)
{
    const struct kineto_file *file = opened;
    return kineto_load(file->path, &file->origin, load, error);
}

const struct format kineto_format = {recognises, open_file, g_free, origin_of, load_run, NULL};
