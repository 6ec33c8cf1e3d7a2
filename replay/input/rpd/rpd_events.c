#include "replay/input/rpd/rpd_events.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <stdio.h>

#include "replay/base/text.h"
#include "replay/input/rpd/rpd_launch.h"
#include "replay/model/category.h"
#include "replay/sqlite/string_cache.h"

/* Keeps operations apart from calls in the channel that they share. */
#define REGION_OPERATION_ID ((uint64_t)1 << 62)

enum {
    FRAMES_MAX = 1 << 14
};

/* The major part of a key says what its middle part is. The minor part orders a group's rows. */
enum {
    BY_OPERATION,
    BY_CALL,
    ALONE, /* Plus the row's kind. The row belongs with no other. */
};

void rpd_join_key(const struct db_table *table, const void *values, struct sort_key *key)
{
    const union rpd_row *row = values;
    enum rpd_kind kind = table->kind;
    if (row->values[0].number == DB_NULL || kind == RPD_TABLE_monitor) {
        *key = (struct sort_key){ALONE + kind, (uint64_t)row->values[1].number, kind};
        return;
    }
    uint64_t minor = kind;
    if (kind == RPD_TABLE_stackframe)
        minor += (uint64_t)CLAMP(row->stackframe.depth.number, 0, FRAMES_MAX);
    else if (kind == RPD_TABLE_api)
        minor += FRAMES_MAX;
    *key = (struct sort_key){kind <= RPD_TABLE_counter ? BY_OPERATION : BY_CALL,
                             (uint64_t)row->values[0].number, minor};
}

/*
 * The state of the first join, for the rows of one operation: its links, sizes, self and counters.
 */
struct operation_group {
    struct sort_join *by_call;
    struct db_worker *worker;
    int64_t call_id, first_link_id;
    uint64_t links;
    bool has_operation;
};

static int move_to_call(void *state, const struct joined_row *row)
{
    struct operation_group *group = state;
    if (row->table->kind == RPD_TABLE_api_ops) {
        const struct rpd_api_ops *link = (const void *)row->values;
        if (group->links++ == 0) {
            group->first_link_id = link->id.number;
            group->call_id = link->api_id.number;
        }
        return 0;
    }
    group->has_operation |= row->table->kind == RPD_TABLE_op;
    /* The sort is stable, so one key keeps the group's rows together and in order. */
    struct sort_key key = {row->key.major, row->key.middle, 0};
    if (group->call_id != DB_NULL)
        key = (struct sort_key){BY_CALL, (uint64_t)group->call_id, INT32_MAX};
    return sort_join_forward(group->by_call, group->worker, &key, row);
}

/* An operation has one call, so any further link is rejected. */
static void end_operation(void *state)
{
    struct operation_group *group = state;
    read_stats_reject_many(group->worker->stats, rpd_specs[RPD_TABLE_api_ops].name,
                           REJECTED_no_owner, group->first_link_id,
                           group->links - (group->links && group->has_operation));
    *group = (struct operation_group){group->by_call, group->worker, .call_id = DB_NULL};
}

static void *create_group(void *context, struct db_worker *worker)
{
    struct operation_group group = {((struct rpd_load *)context)->by_call, .worker = worker};
    return g_memdup2(&group, sizeof group);
}

const struct join_handler rpd_operation_handler = {create_group, g_free, move_to_call,
                                                   end_operation};

/* Rows that give no event of their own, and wait for the call or operation that owns them. */
struct waiting_rows {
    uint64_t rows;
    int64_t first_id;
};

/* The state of the second join. */
struct rpd_join {
    const struct rpd_load *with;
    struct read_stats *stats;
    struct db_worker *worker;
    struct string_cache names, args;
    struct waiting_rows waiting[RPD_KIND_COUNT];

    /* The current call. */
    int32_t pid;
    int64_t tid;
    bool has_call, counts_items, is_graph, is_peer;
    struct rpd_launch launch;
    GString *launch_args, *frames;

    /* The current operation. */
    int64_t operation_id;
    uint64_t operation_ns; /* 0 unless it is sound. */
    int32_t agent;
    struct rpd_launch own_launch;

    /* The current row. */
    enum rpd_kind kind;
    int64_t id;
    const struct joined_row *joined;
    const union rpd_row *row;
    struct event event;
    GString *raw;
    char name[EVENT_NAME_MAX + 1];
    char text[EVENT_TEXT_MAX + 1], call_stack[EVENT_TEXT_MAX + 1];
};

static int reject(struct rpd_join *join, enum rejection_reason reason)
{
    read_stats_reject(join->stats, rpd_specs[join->kind].name, reason, join->id);
    return 0;
}

static void wait_for_owner(struct rpd_join *join)
{
    struct waiting_rows *waiting = &join->waiting[join->kind];
    if (waiting->rows++ == 0)
        waiting->first_id = join->id;
}

/* Forgets the waiting rows of some tables, and rejects them if their owner has not come. */
static void end_waiting(struct rpd_join *join, enum rpd_kind first, enum rpd_kind last,
                        bool has_owner)
{
    for (enum rpd_kind kind = first; kind <= last; kind++) {
        struct waiting_rows *waiting = &join->waiting[kind];
        if (waiting->rows && !has_owner)
            read_stats_reject_many(join->stats, rpd_specs[kind].name, REJECTED_no_owner,
                                   waiting->first_id, waiting->rows);
        waiting->rows = 0;
    }
}

static const char *clean(struct rpd_join *join, char *out, size_t limit, const GString *raw)
{
    return db_clean_text(out, limit, &(struct db_value){.size = raw->len, .text = raw->str},
                         join->stats);
}

static const char *name_of(struct rpd_join *join, const struct db_value *id)
{
    return string_cache_use(&join->names, id)->text;
}

static void append_json(GString *json, const struct db_value *raw)
{
    g_autofree char *text = text_clean_whole(raw->text, MIN(raw->size, EVENT_TEXT_MAX));
    json_object *string = json_object_new_string(text);
    g_string_append(json, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
}

static int store(struct rpd_join *join)
{
    synthetic_info_note(join->with->infos[join->worker->index], &join->event);
    return event_sink_take(join->worker->sink, &join->event, join->worker->error);
}

/* Fills in what calls and operations share. If the times are not sound, it rejects the row. */
static bool begin_interval(struct rpd_join *join)
{
    struct window times;
    if (!db_row_times(join->joined->table, join->row->values, &times, join->stats))
        return false;
    struct event *event = &join->event;
    event->time = times.first_ns;
    event->duration = times.last_ns - times.first_ns;
    event->id = (uint64_t)join->id;
    event->pid = join->pid;
    event->tid = join->tid;
    event->correlation_id = join->joined->key.major == BY_CALL ? join->joined->key.middle : 0;
    event->parent_id = 0;
    event->args = event->extdata = event->call_stack = event->line_info = "";
    join->stats->remarks[REMARK_unknown_process] += join->pid == EVENT_UNKNOWN;
    return true;
}

static int take_launch(struct rpd_join *join)
{
    if (!rpd_launch_add(&join->launch, join->kind, join->row))
        return reject(join, REJECTED_no_owner);
    rpd_launch_describe(join->kind, join->row, join->launch_args);
    wait_for_owner(join);
    return 0;
}

static int take_frame(struct rpd_join *join)
{
    wait_for_owner(join);
    if (join->frames->len > EVENT_TEXT_MAX)
        return 0;
    struct db_value frame;
    join->stats->remarks[REMARK_unknown_name] +=
        !string_cache_read(&join->names, join->row->stackframe.name_id.number, &frame);
    g_string_append_c(join->frames, join->frames->len ? ',' : '[');
    append_json(join->frames, &frame);
    return 0;
}

static void name_marker(struct rpd_join *join, const struct db_value *message)
{
    struct event *event = &join->event;
    unsigned changes = text_clean(join->name, EVENT_NAME_MAX, message->text, message->size);
    read_stats_note_text(join->stats, changes);
    event->name = join->name;
    if (!(changes & TEXT_CUT))
        return;
    append_json(g_string_assign(join->raw, "{\"message\":"), message);
    g_string_append_c(join->raw, '}');
    text_clean(join->text, EVENT_TEXT_MAX, join->raw->str, join->raw->len);
    event->extdata = join->text;
}

static void describe_call(struct rpd_join *join, const struct db_value *args)
{
    const char *category = name_of(join, &join->row->api.category_id);
    GString *raw = g_string_truncate(join->raw, 0);
    if (args->size)
        g_string_append_len(raw, args->text, (gssize)args->size);
    if (join->launch_args->len) {
        g_string_append(raw, raw->len ? ", " : "");
        g_string_append_len(raw, join->launch_args->str, (gssize)join->launch_args->len);
    }
    if (*category)
        g_string_append_printf(raw, "%scategory=%s", raw->len ? ", " : "", category);
    join->event.args = clean(join, join->text, EVENT_TEXT_MAX, raw);
}

static enum channel channel_of(const char *domain, const struct db_string *name)
{
    if (strcmp(name->text, "UserMarker") == 0)
        return CHANNEL_marker;
    if (!*domain || strcmp(domain, name->library->category) == 0)
        return name->library->channel;
    if (strcmp(domain, "UserMarker") == 0 || strcmp(domain, "roctx") == 0)
        return CHANNEL_marker;
    if (strcmp(domain, "hip") == 0)
        return CHANNEL_hip_runtime;
    return strcmp(domain, "hsa") == 0 ? CHANNEL_hsa_core : category_channel(domain);
}

static void enter_call(struct rpd_join *join, const char *name)
{
    join->pid = db_small_id(&join->row->api.pid);
    join->tid = db_number_or(&join->row->api.tid, EVENT_UNKNOWN);
    join->is_graph = strstr(name, "GraphLaunch");
    join->is_peer = strstr(name, "MemcpyPeer");
    join->counts_items = join->with->grids_count_items ||
                         g_str_has_prefix(name, "hipExtModuleLaunchKernel") ||
                         g_str_has_prefix(name, "hipHccModuleLaunchKernel");
}

static int take_call(struct rpd_join *join)
{
    const struct rpd_api *row = &join->row->api;
    struct event *event = &join->event;
    const struct db_string *name = string_cache_use(&join->names, &row->apiName_id);
    enter_call(join, name->text);
    if (!begin_interval(join))
        return 0;
    join->has_call = true;
    join->stats->remarks[REMARK_unknown_thread] += join->tid == EVENT_UNKNOWN;

    const char *domain = name_of(join, &row->domain_id);
    enum channel channel = channel_of(domain, name);
    event->type = event_start_in(channel);
    event->name = name->text;
    event->category = *domain                     ? domain
                      : channel == CHANNEL_marker ? "UserMarker"
                                                  : name->library->category;
    if (channel == CHANNEL_marker && event->duration == 0)
        event->type = event_instant_of(event->type);
    if (join->frames->len) {
        g_string_append_c(join->frames, ']');
        event->call_stack = clean(join, join->call_stack, EVENT_TEXT_MAX, join->frames);
        g_string_truncate(join->frames, 0);
    }

    struct db_value args;
    join->stats->remarks[REMARK_unknown_name] +=
        !string_cache_read(&join->args, row->args_id.number, &args);
    if (channel == CHANNEL_marker && args.size)
        name_marker(join, &args);
    else
        describe_call(join, &args);
    return store(join);
}

static void enter_operation(struct rpd_join *join)
{
    if (join->row->values[0].number == join->operation_id)
        return;
    end_waiting(join, RPD_TABLE_kernelop, RPD_TABLE_copyop, join->operation_ns);
    rpd_launch_reset(&join->own_launch);
    join->operation_id = join->row->values[0].number;
    join->operation_ns = 0;
}

static int take_own_launch(struct rpd_join *join)
{
    enter_operation(join);
    if (!rpd_launch_add(&join->own_launch, join->kind, join->row))
        return reject(join, REJECTED_no_owner);
    wait_for_owner(join);
    return 0;
}

static void make_kernel(struct rpd_join *join, const char *description)
{
    struct event *event = &join->event;
    /* The sizes stored with a graph launch describe at most one of its kernels, so they are unused.
     */
    bool is_own = join->own_launch.has_kernel || join->is_graph;
    const struct rpd_launch *launch = is_own ? &join->own_launch : &join->launch;
    if (!*description && launch->has_kernel)
        description = name_of(join, &launch->kernel.kernelName_id);
    event->type = EVENT_rocm_gpu_kernel_dispatch_start;
    event->name = *description ? description : event->category;
    event->dispatch_id = (int64_t)event->id;
    event->kernel_id = EVENT_UNKNOWN;
    rpd_launch_fill_kernel(launch, is_own || join->counts_items, event);
}

/* A barrier keeps neither a GPU nor its launching thread busy. */
static void make_region(struct rpd_join *join)
{
    struct event *event = &join->event;
    snprintf(join->text, sizeof join->text, "agent=%d, queue_id=%" PRId64, event->agent,
             event->queue_id);
    event->type = EVENT_rocm_api_region_start;
    event->id += REGION_OPERATION_ID;
    event->tid = EVENT_UNKNOWN;
    event->args = join->text;
}

static int take_operation(struct rpd_join *join)
{
    const struct rpd_op *row = &join->row->op;
    struct event *event = &join->event;
    enter_operation(join);
    if (!begin_interval(join))
        return 0;
    join->operation_ns = event->time;
    event->agent = join->agent = db_small_id(&row->gpuId);
    join->stats->remarks[REMARK_unknown_agent] += join->agent == EVENT_UNKNOWN;
    event->queue_id = db_number_or(&row->queueId, EVENT_UNKNOWN);
    event->stream_id = join->launch.stream_id;
    event->parent_id = event->correlation_id;

    const char *type = event->category = name_of(join, &row->opType_id);
    const char *description = name_of(join, &row->description_id);
    event->name = *description ? description : type;
    bool has_kernel = join->launch.has_kernel || join->own_launch.has_kernel;
    if (strcasestr(type, "kernel") || strcmp(type, "Task") == 0 ||
        (!*type && (*description || has_kernel))) {
        make_kernel(join, description);
    } else if (strcasestr(type, "copy") || strcasestr(type, "memcpy") ||
               strcasestr(type, "memset") || g_str_has_prefix(type, "Fill")) {
        bool is_own = join->own_launch.has_copy || join->is_graph;
        event->type = EVENT_rocm_gpu_memory_copy_start;
        rpd_launch_fill_copy(is_own ? &join->own_launch : &join->launch, join->is_peer, event);
    } else {
        make_region(join);
    }
    return store(join);
}

/* The caller has set the time, the owner, the name and the device. */
static int store_value(struct rpd_join *join, const struct db_value *value)
{
    if (isnan(value->real))
        return reject(join, REJECTED_no_value);
    join->event.type = EVENT_rocm_metric_counter;
    join->event.id = (uint64_t)join->id;
    join->event.value = value->real;
    join->event.counter_id = EVENT_UNKNOWN;
    return event_sink_take(join->worker->sink, &join->event, join->worker->error);
}

static int take_counter(struct rpd_join *join)
{
    struct event *event = &join->event;
    enter_operation(join);
    if (!join->operation_ns)
        return reject(join, REJECTED_no_owner);
    event->time = join->operation_ns;
    event->pid = join->pid;
    event->tid = join->tid;
    event->name = name_of(join, &join->row->counter.name_id);
    event->agent = join->agent;
    event->agent_type = "GPU";
    event->dispatch_id = join->operation_id;
    event->args = "";
    return store_value(join, &join->row->counter.value);
}

/* The monitor numbers devices as rocm-smi does, which need not be as the operations do. */
static int take_monitor(struct rpd_join *join)
{
    const struct rpd_monitor *row = &join->row->monitor;
    struct event *event = &join->event;
    if (!times_are_sound(row->start.number, row->start.number))
        return reject(join, REJECTED_no_start);
    GString *raw = g_string_truncate(join->raw, 0);
    g_string_append_len(raw, row->deviceType.text, (gssize)row->deviceType.size);
    if (row->deviceId.number != DB_NULL)
        g_string_append_printf(raw, "%" PRId64, row->deviceId.number);
    g_string_append(raw, raw->len ? "." : "");
    g_string_append_len(raw, row->monitorType.text, (gssize)row->monitorType.size);
    event->name = clean(join, join->name, EVENT_NAME_MAX, raw);
    event->time = (uint64_t)row->start.number;
    event->pid = event->agent = EVENT_UNKNOWN;
    event->tid = event->dispatch_id = EVENT_UNKNOWN;
    event->agent_type = event->args = "";
    if (row->end.number >= row->start.number) {
        snprintf(join->text, sizeof join->text, "duration=%" PRId64,
                 row->end.number - row->start.number);
        event->args = join->text;
    }
    return store_value(join, &row->value);
}

/* Rejects the rows whose owner never came, and makes ready for the next call. */
static void end_call(void *state)
{
    struct rpd_join *join = state;
    end_waiting(join, RPD_TABLE_kernelop, RPD_TABLE_copyop, join->operation_ns);
    end_waiting(join, RPD_TABLE_kernelapi, RPD_TABLE_stackframe, join->has_call);
    rpd_launch_reset(&join->launch);
    rpd_launch_reset(&join->own_launch);
    if (join->launch_args->len || join->frames->len) {
        g_string_truncate(join->launch_args, 0);
        g_string_truncate(join->frames, 0);
    }
    join->pid = EVENT_UNKNOWN;
    join->tid = EVENT_UNKNOWN;
    join->has_call = join->is_graph = join->is_peer = false;
    join->counts_items = join->with->grids_count_items;
    join->operation_id = DB_NULL;
    join->operation_ns = 0;
}

static void *create_state(void *context, struct db_worker *worker)
{
    struct rpd_load *with = context;
    struct rpd_join *join = g_new0(struct rpd_join, 1);
    with->infos[worker->index] = synthetic_info_create();
    join->with = with;
    join->worker = worker;
    join->stats = worker->stats;
    join->names = join->args =
        (struct string_cache){worker, with->pool, with->names, .texts = DB_BIT(rpd_string, string)};
    join->args.table = with->args;
    join->launch_args = g_string_new(NULL);
    join->frames = g_string_new(NULL);
    join->raw = g_string_new(NULL);
    join->event.run = with->load->run;
    return join;
}

static void destroy_state(void *state)
{
    struct rpd_join *join = state;
    string_cache_clear(&join->names);
    string_cache_clear(&join->args);
    g_string_free(join->launch_args, TRUE);
    g_string_free(join->frames, TRUE);
    g_string_free(join->raw, TRUE);
    g_free(join);
}

static int take_row(void *state, const struct joined_row *row)
{
    static int (*const takers[RPD_KIND_COUNT])(struct rpd_join *) = {
        [RPD_TABLE_kernelop] = take_own_launch, [RPD_TABLE_copyop] = take_own_launch,
        [RPD_TABLE_op] = take_operation,        [RPD_TABLE_counter] = take_counter,
        [RPD_TABLE_kernelapi] = take_launch,    [RPD_TABLE_copyapi] = take_launch,
        [RPD_TABLE_stackframe] = take_frame,    [RPD_TABLE_api] = take_call,
        [RPD_TABLE_monitor] = take_monitor,
    };
    struct rpd_join *join = state;
    join->kind = row->table->kind;
    join->id = db_row_id(row->table, row->values);
    join->joined = row;
    join->row = (const void *)row->values;
    return takers[join->kind](join);
}

const struct join_handler rpd_call_handler = {create_state, destroy_state, take_row, end_call};
