#include "replay/input/rocprof_v1/v1_events.h"

#include <math.h>

#include "replay/sqlite/string_cache.h"

/*
 * `Index` is a correlation id, which each process and each library counts for itself. The rows of
 * KERN have another number there, and share only their time of dispatch with an hsa_dispatch row.
 */
enum v1_link {
    BY_HIP_INDEX,
    BY_HSA_INDEX,
    BY_DISPATCH_TIME,
    UNLINKED,
    LINK_COUNT
};

enum {
    /* Correlation ids, and the ids of regions, have the link or the table above this many bits. */
    ID_BITS = 48,
    /* SQLite has fewer columns than this. */
    COUNTERS_MAX = 10000,
};

static bool starts_with(const struct db_value *value, const char *prefix)
{
    return value->size >= strlen(prefix) && memcmp(value->text, prefix, strlen(prefix)) == 0;
}

void v1_join_key(const struct db_table *table, const void *values, struct sort_key *key)
{
    const struct v1_call_row *row = values;
    enum v1_kind kind = table->kind;
    enum v1_link link = kind == V1_KFD || kind == V1_rocTX ? UNLINKED : BY_HIP_INDEX;
    int64_t number = row->Index.number;
    if (kind == V1_KERN || (kind == V1_HSA && db_text_is(&row->Name, "hsa_dispatch"))) {
        link = BY_DISPATCH_TIME;
        number =
            (kind == V1_KERN ? ((const struct v1_kernel_row *)values)->DispatchNs : row->BeginNs)
                .number;
    } else if (kind == V1_HSA || (kind == V1_COPY && starts_with(&row->Name, "async-copy"))) {
        link = BY_HSA_INDEX;
    }
    link = number == DB_NULL ? UNLINKED : link;
    *key = (struct sort_key){(uint64_t)row->pid.number * LINK_COUNT + link, (uint64_t)number, kind};
}

struct v1_join {
    const struct v1_load *with;
    struct db_worker *worker;
    const struct joined_row *row;
    struct event event;
    GString *pairs; /* Owned. */

    /* The current group's call. */
    uint64_t correlation_id;
    char call_args[EVENT_TEXT_MAX + 1];

    char name[EVENT_NAME_MAX + 1], range[EVENT_NAME_MAX + 1];
};

/* The names of kernels and of barriers may be in double quotes. */
static const char *clean_name(struct v1_join *join, char *room, struct db_value raw)
{
    if (raw.size >= 2 && raw.text[0] == '"' && raw.text[raw.size - 1] == '"')
        raw = (struct db_value){.size = raw.size - 2, .text = raw.text + 1};
    const char *pooled = string_pool_add(
        join->with->pool, db_clean_text(room, EVENT_NAME_MAX, &raw, join->worker->stats));
    return pooled ? pooled : room;
}

static int store(struct v1_join *join, enum event_type type)
{
    join->event.type = type;
    synthetic_info_note(join->with->infos[join->worker->index], &join->event);
    return event_sink_take(join->worker->sink, &join->event, join->worker->error);
}

/* Finds a number in arguments such as "( dst(0x7f10) sizeBytes(24))", or else returns 0. */
static uint64_t argument(const char *args, const char *name)
{
    const char *at = args ? strstr(args, name) : NULL;
    return at ? g_ascii_strtoull(at + strlen(name), NULL, 0) : 0;
}

static int take_call(struct v1_join *join, enum v1_kind kind)
{
    static const struct library defaults[] = {
        [V1_HIP] = {"hip", CHANNEL_hip_runtime},
        [V1_HSA] = {"hsa", CHANNEL_hsa_core},
        [V1_KFD] = {"hsakmt", CHANNEL_region},
        [V1_rocTX] = {"roctx", CHANNEL_marker},
    };
    const struct v1_call_row *row = (const void *)join->row->values;
    struct event *event = &join->event;
    enum v1_link link = join->row->key.major % LINK_COUNT;
    const struct library *named = infer_library(event->name);
    const struct library *library =
        g_str_equal(named->category, defaults[kind].category) ? named : &defaults[kind];
    event->category = library->category;
    event->correlation_id = join->correlation_id =
        link == UNLINKED ? 0 : (uint64_t)row->Index.number + ((uint64_t)link << ID_BITS);
    event->args = db_clean_text(join->call_args, EVENT_TEXT_MAX, &row->args, join->worker->stats);
    event->call_stack = event->line_info = "";
    /* A mark is stored as a range of one nanosecond. */
    enum event_type type = event_start_in(library->channel);
    return store(join, kind == V1_rocTX && event->duration <= 1 ? event_instant_of(type) : type);
}

/* Stores GPU work that must not count as such: a barrier, or the second record of a kernel. */
static int store_region(struct v1_join *join, const char *category)
{
    struct event *event = &join->event;
    g_string_printf(join->pairs, "agent=%d, queue_id=%" G_GINT64_FORMAT, event->agent,
                    event->queue_id);
    event->id += (uint64_t)join->row->table->kind << ID_BITS;
    event->tid = EVENT_UNKNOWN;
    event->category = category;
    event->args = join->pairs->str;
    event->call_stack = event->line_info = "";
    return store(join, EVENT_rocm_api_region_start);
}

/* Returns the work-items of one axis, in the spellings of HIP's three kinds of launch. */
static uint64_t read_axis(const char *args, char axis, uint32_t *workgroup)
{
    char inner[] = {axis, '(', '\0'};
    char outer[] = {g_ascii_toupper(axis), '(', '\0'};
    *workgroup = (uint32_t)argument(strstr(args, " dimBlocks("), inner);
    if (*workgroup)
        return *workgroup * argument(strstr(args, " numBlocks("), inner);
    *workgroup = (uint32_t)argument(strstr(args, " blockDim"), outer);
    if (*workgroup)
        return *workgroup * argument(strstr(args, " gridDim"), outer);
    *workgroup = (uint32_t)argument(strstr(args, " localWorkSize"), outer);
    return argument(strstr(args, " globalWorkSize"), outer);
}

static int take_operation(struct v1_join *join, enum v1_kind kind)
{
    const struct v1_operation_row *row = (const void *)join->row->values;
    const char *args = join->call_args;
    struct event *event = &join->event;
    event->agent = db_small_id(&row->dev_id);
    event->queue_id = db_number_or(&row->queue_id, EVENT_UNKNOWN);
    event->stream_id = db_number_or(&row->stream_id, EVENT_UNKNOWN);
    if (g_str_equal(event->name, "<barrier packet>"))
        return store_region(join, "barrier");
    /* Outside any range, this column repeats the name. */
    event->region_name = clean_name(join, join->range, row->roctx_range);
    event->region_name = g_str_equal(event->region_name, event->name) ? "" : event->region_name;
    if (kind == V1_COPY) {
        infer_set_ends(event, infer_direction(event->name));
        event->size = argument(args, " sizeBytes(") + argument(args, " size(");
        event->src_address = argument(args, " src(");
        event->dst_address = argument(args, " dst(");
        return store(join, EVENT_rocm_gpu_memory_copy_start);
    }
    event->dispatch_id = (int64_t)event->id;
    event->kernel_id = EVENT_UNKNOWN;
    event->grid_size_x = read_axis(args, 'x', &event->workgroup_size_x);
    event->grid_size_y = read_axis(args, 'y', &event->workgroup_size_y);
    event->grid_size_z = read_axis(args, 'z', &event->workgroup_size_z);
    event->group_segment_size = (uint32_t)argument(args, " sharedMemBytes(");
    return store(join, EVENT_rocm_gpu_kernel_dispatch_start);
}

/* Gives each of a kernel's counters, which come as "name=value, ...", an event at its start. */
static int store_counters(struct v1_join *join, struct event event, const struct v1_kernel_row *row)
{
    g_autofree char *text = g_strndup(row->counters.text, row->counters.size);
    g_auto(GStrv) pairs = g_strsplit(text, ", ", -1);
    event.type = EVENT_rocm_metric_counter;
    event.id *= COUNTERS_MAX;
    event.agent_type = "GPU";
    event.counter_id = EVENT_UNKNOWN;
    event.args = "";
    for (char **pair = pairs; *pair; pair++, event.id++) {
        char *equals = strrchr(*pair, '=');
        char *end = NULL;
        event.value = equals ? g_ascii_strtod(equals + 1, &end) : NAN;
        if (!equals || isnan(event.value) || *end) {
            read_stats_reject(join->worker->stats, "KERN counters", REJECTED_no_value,
                              row->Index.number);
            continue;
        }
        event.name = clean_name(join, join->range,
                                (struct db_value){.size = (size_t)(equals - *pair), .text = *pair});
        if (event_sink_take(join->worker->sink, &event, join->worker->error) < 0)
            return -1;
    }
    return 0;
}

/* KERN has only the products of the three sizes of a grid and of a workgroup. */
static int take_kernel(struct v1_join *join)
{
    const struct v1_kernel_row *row = (const void *)join->row->values;
    struct event *event = &join->event;
    event->agent = db_small_id(&row->gpu_id);
    event->queue_id = db_number_or(&row->queue_id, EVENT_UNKNOWN);
    event->stream_id = event->kernel_id = EVENT_UNKNOWN;
    event->dispatch_id = db_number_or(&row->Index, EVENT_UNKNOWN);
    if (store_counters(join, *event, row) < 0)
        return -1;
    if (join->with->has_operations)
        return store_region(join, "rocm_kernel_dispatch");
    event->grid_size_x = (uint64_t)db_number_or(&row->grd, 0);
    event->workgroup_size_x = (uint32_t)db_number_or(&row->wgr, 0);
    event->grid_size_y = event->grid_size_z = event->workgroup_size_y = event->workgroup_size_z = 1;
    event->group_segment_size = (uint32_t)db_number_or(&row->lds, 0);
    event->private_segment_size = (uint32_t)db_number_or(&row->scr, 0);
    event->region_name = "";
    g_string_truncate(join->pairs, 0);
    for (unsigned i = DB_INDEX(v1_kernel_row, DispatchNs); i < DB_INDEX(v1_kernel_row, counters);
         i++)
        db_append_pair(join->pairs, join->row->table->spec->columns[i].name, &join->row->values[i],
                       DB_INTEGER);
    event->args = join->pairs->str;
    return store(join, EVENT_rocm_gpu_kernel_dispatch_start);
}

static int take_row(void *state, const struct joined_row *joined)
{
    struct v1_join *join = state;
    const struct v1_call_row *row = (const void *)joined->values;
    enum v1_kind kind = joined->table->kind;
    struct window times;
    if (!db_row_times(joined->table, joined->values, &times, join->worker->stats))
        return 0;
    join->row = joined;
    join->event = (struct event){
        .time = times.first_ns,
        .duration = times.last_ns - times.first_ns,
        .run = join->with->load->run,
        .id = (uint64_t)row->_rowid_.number,
        .name = clean_name(join, join->name, row->Name),
        .pid = db_small_id(&row->pid),
        .tid = row->tid.number > 0 ? row->tid.number : EVENT_UNKNOWN,
        .category = joined->table->label,
        .args = "",
        .extdata = "",
    };
    if (kind < V1_OPS)
        return take_call(join, kind);
    join->event.correlation_id = join->event.parent_id = join->correlation_id;
    return kind == V1_KERN ? take_kernel(join) : take_operation(join, kind);
}

static void end_call(void *state)
{
    struct v1_join *join = state;
    join->correlation_id = 0;
    join->call_args[0] = '\0';
}

static void *create_state(void *context, struct db_worker *worker)
{
    struct v1_load *with = context;
    struct v1_join *join = g_new0(struct v1_join, 1);
    with->infos[worker->index] = synthetic_info_create();
    join->with = with;
    join->worker = worker;
    join->pairs = g_string_new(NULL);
    return join;
}

static void destroy_state(void *state)
{
    g_string_free(((struct v1_join *)state)->pairs, TRUE);
    g_free(state);
}

const struct join_handler v1_join_handler = {create_state, destroy_state, take_row, end_call};
