#include "replay/input/rpd/join.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <stdio.h>

#include "replay/base/text.h"
#include "replay/input/row_times.h"
#include "replay/input/rpd/launch.h"
#include "replay/model/category.h"

/* Keeps operations apart from calls in the channel that they share. */
#define REGION_OPERATION_ID ((uint64_t)1 << 62)

/* Rows that give no event of their own, until their owner comes. */
struct waiting {
    uint64_t rows;
    int64_t first_id;
};

struct rpd_join {
    struct rpd_join_setting with;
    struct read_stats *stats;
    struct error *error;
    struct rpd_texts names, args;
    struct waiting waiting[RPD_KIND_COUNT];

    /* The call in hand. */
    struct sort_key key;
    int32_t pid;
    int64_t tid;
    bool has_call, counts_items, is_graph, is_peer;
    struct rpd_launch launch;
    GString *launch_args, *frames;

    /* The operation in hand. */
    int64_t operation_id;
    uint64_t operation_ns; /* 0 unless it is sound. */
    int32_t agent;
    struct rpd_launch own_launch;

    struct rpd_row row;
    struct event event;
    GString *raw;
    char name[EVENT_NAME_MAX + 1], category[EVENT_NAME_MAX + 1], spare[EVENT_NAME_MAX + 1];
    char text[EVENT_TEXT_MAX + 1], call_stack[EVENT_TEXT_MAX + 1];
};

static int reject(struct rpd_join *join, enum rejection_reason reason)
{
    read_stats_reject(join->stats, rpd_specs[join->row.kind].base, reason, rpd_row_id(&join->row));
    return 0;
}

static void wait_for_owner(struct rpd_join *join)
{
    struct waiting *waiting = &join->waiting[join->row.kind];
    if (waiting->rows++ == 0)
        waiting->first_id = rpd_row_id(&join->row);
}

/* For the tables from `first` to `last`. */
static void settle(struct rpd_join *join, enum rpd_kind first, enum rpd_kind last, bool has_owner)
{
    for (enum rpd_kind kind = first; kind <= last; kind++) {
        struct waiting *waiting = &join->waiting[kind];
        if (waiting->rows && !has_owner)
            read_stats_reject_many(join->stats, rpd_specs[kind].base, REJECTED_no_owner,
                                   waiting->first_id, waiting->rows);
        waiting->rows = 0;
    }
}

static const char *clean(struct rpd_join *join, char *out, size_t limit, const char *raw,
                         size_t size)
{
    if (size == 0)
        return "";
    read_stats_note_text(join->stats, text_clean(out, limit, raw, size));
    return out;
}

static const char *name_of(struct rpd_join *join, const struct cell *id, char *room)
{
    return rpd_texts_name(&join->names, id->number, room).text;
}

static int32_t narrow(const struct cell *cell)
{
    return cell->number < 0 || cell->number > INT32_MAX ? EVENT_UNKNOWN : (int32_t)cell->number;
}

static void append_json(GString *json, const struct cell *raw)
{
    g_autofree char *text = text_clean_whole(raw->text, MIN(raw->size, EVENT_TEXT_MAX));
    json_object *string = json_object_new_string(text);
    g_string_append(json, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
}

static int store(struct rpd_join *join)
{
    synthetic_info_note(join->with.info, &join->event);
    return event_sink_take(join->with.sink, &join->event, join->error);
}

/* False, with the row rejected, unless its times are sound. */
static bool begin_interval(struct rpd_join *join)
{
    int64_t start = join->row.start.number;
    int64_t end = cell_or(&join->row.end, 0);
    if (G_UNLIKELY(!times_are_sound(start, end))) {
        reject(join, times_flaw(start, end));
        return false;
    }
    struct event *event = &join->event;
    event->time = (uint64_t)start;
    event->duration = (uint64_t)(end - start);
    event->id = (uint64_t)rpd_row_id(&join->row);
    event->pid = join->pid;
    event->tid = join->tid;
    event->correlation_id = join->key.major == RPD_BY_CALL ? join->key.middle : 0;
    event->parent_id = 0;
    event->args = event->extdata = event->call_stack = event->line_info = "";
    join->stats->remarks[REMARK_unknown_process] += join->pid == EVENT_UNKNOWN;
    return true;
}

static int take_launch(struct rpd_join *join)
{
    if (!rpd_launch_add(&join->launch, &join->row))
        return reject(join, REJECTED_no_owner);
    rpd_launch_describe(&join->row, join->launch_args);
    wait_for_owner(join);
    return 0;
}

static int take_frame(struct rpd_join *join)
{
    wait_for_owner(join);
    if (join->frames->len > EVENT_TEXT_MAX)
        return 0;
    struct cell frame;
    join->stats->remarks[REMARK_unknown_name] +=
        !rpd_texts_raw(&join->names, join->row.stackframe.name_id.number, &frame);
    g_string_append_c(join->frames, join->frames->len ? ',' : '[');
    append_json(join->frames, &frame);
    return 0;
}

static void name_marker(struct rpd_join *join, const struct cell *message)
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

static void describe_call(struct rpd_join *join, const struct cell *args)
{
    const char *category = name_of(join, &join->row.api.category_id, join->spare);
    GString *raw = g_string_truncate(join->raw, 0);
    if (args->size)
        g_string_append_len(raw, args->text, (gssize)args->size);
    if (join->launch_args->len) {
        g_string_append(raw, raw->len ? ", " : "");
        g_string_append_len(raw, join->launch_args->str, (gssize)join->launch_args->len);
    }
    if (*category)
        g_string_append_printf(raw, "%scategory=%s", raw->len ? ", " : "", category);
    join->event.args = clean(join, join->text, EVENT_TEXT_MAX, raw->str, raw->len);
}

static enum channel channel_of(const char *domain, const struct rpd_name *name)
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
    join->pid = narrow(&join->row.api.pid);
    join->tid = cell_or(&join->row.api.tid, EVENT_UNKNOWN);
    join->is_graph = strstr(name, "GraphLaunch");
    join->is_peer = strstr(name, "MemcpyPeer");
    join->counts_items = join->with.grids_count_items ||
                         g_str_has_prefix(name, "hipExtModuleLaunchKernel") ||
                         g_str_has_prefix(name, "hipHccModuleLaunchKernel");
}

static int take_call(struct rpd_join *join)
{
    const struct rpd_api *row = &join->row.api;
    struct event *event = &join->event;
    struct rpd_name name = rpd_texts_name(&join->names, row->apiName_id.number, join->name);
    enter_call(join, name.text);
    if (!begin_interval(join))
        return 0;
    join->has_call = true;
    join->stats->remarks[REMARK_unknown_thread] += join->tid == EVENT_UNKNOWN;

    const char *domain = name_of(join, &row->domain_id, join->category);
    enum channel channel = channel_of(domain, &name);
    event->type = event_start_in(channel);
    event->name = name.text;
    event->category = *domain                     ? domain
                      : channel == CHANNEL_marker ? "UserMarker"
                                                  : name.library->category;
    if (channel == CHANNEL_marker && event->duration == 0)
        event->type = event_instant_of(event->type);
    if (join->frames->len) {
        g_string_append_c(join->frames, ']');
        event->call_stack =
            clean(join, join->call_stack, EVENT_TEXT_MAX, join->frames->str, join->frames->len);
        g_string_truncate(join->frames, 0);
    }

    struct cell args;
    join->stats->remarks[REMARK_unknown_name] +=
        !rpd_texts_raw(&join->args, row->args_id.number, &args);
    if (channel == CHANNEL_marker && args.size)
        name_marker(join, &args);
    else
        describe_call(join, &args);
    return store(join);
}

static void enter_operation(struct rpd_join *join)
{
    if (join->row.key.number == join->operation_id)
        return;
    settle(join, RPD_TABLE_kernelop, RPD_TABLE_copyop, join->operation_ns);
    rpd_launch_reset(&join->own_launch);
    join->operation_id = join->row.key.number;
    join->operation_ns = 0;
}

static int take_own_launch(struct rpd_join *join)
{
    enter_operation(join);
    if (!rpd_launch_add(&join->own_launch, &join->row))
        return reject(join, REJECTED_no_owner);
    wait_for_owner(join);
    return 0;
}

static void make_kernel(struct rpd_join *join, const char *description)
{
    struct event *event = &join->event;
    /* What a graph's launch says is true of one of its kernels at most. */
    bool is_own = join->own_launch.has_kernel || join->is_graph;
    const struct rpd_launch *launch = is_own ? &join->own_launch : &join->launch;
    if (!*description && launch->has_kernel)
        description = name_of(join, &launch->kernel.kernelName_id, join->name);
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
    const struct rpd_op *row = &join->row.op;
    struct event *event = &join->event;
    enter_operation(join);
    if (!begin_interval(join))
        return 0;
    join->operation_ns = event->time;
    event->agent = join->agent = narrow(&row->gpuId);
    join->stats->remarks[REMARK_unknown_agent] += join->agent == EVENT_UNKNOWN;
    event->queue_id = cell_or(&row->queueId, EVENT_UNKNOWN);
    event->stream_id = join->launch.stream_id;
    event->parent_id = event->correlation_id;

    const char *type = event->category = name_of(join, &row->opType_id, join->category);
    const char *description = name_of(join, &row->description_id, join->name);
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
static int store_value(struct rpd_join *join, const struct cell *value)
{
    if (isnan(value->real))
        return reject(join, REJECTED_no_value);
    join->event.type = EVENT_rocm_metric_counter;
    join->event.id = (uint64_t)rpd_row_id(&join->row);
    join->event.value = value->real;
    join->event.counter_id = EVENT_UNKNOWN;
    return event_sink_take(join->with.sink, &join->event, join->error);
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
    event->name = name_of(join, &join->row.counter.name_id, join->name);
    event->agent = join->agent;
    event->agent_type = "GPU";
    event->dispatch_id = join->operation_id;
    event->args = "";
    return store_value(join, &join->row.counter.value);
}

/* The monitor numbers devices as rocm-smi does, which need not be as the operations do. */
static int take_monitor(struct rpd_join *join)
{
    const struct rpd_monitor *row = &join->row.monitor;
    struct event *event = &join->event;
    if (!times_are_sound(row->start.number, row->start.number))
        return reject(join, REJECTED_no_start);
    GString *raw = g_string_truncate(join->raw, 0);
    g_string_append_len(raw, row->deviceType.text, (gssize)row->deviceType.size);
    if (row->deviceId.number != CELL_NULL)
        g_string_append_printf(raw, "%" PRId64, row->deviceId.number);
    g_string_append(raw, raw->len ? "." : "");
    g_string_append_len(raw, row->monitorType.text, (gssize)row->monitorType.size);
    event->name = clean(join, join->name, EVENT_NAME_MAX, raw->str, raw->len);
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

/* Accounts for what the group in hand has left over, and forgets it. */
static void finish_group(struct rpd_join *join)
{
    settle(join, RPD_TABLE_kernelop, RPD_TABLE_copyop, join->operation_ns);
    settle(join, RPD_TABLE_kernelapi, RPD_TABLE_stackframe, join->has_call);
    rpd_launch_reset(&join->launch);
    rpd_launch_reset(&join->own_launch);
    if (join->launch_args->len || join->frames->len) {
        g_string_truncate(join->launch_args, 0);
        g_string_truncate(join->frames, 0);
    }
    join->pid = EVENT_UNKNOWN;
    join->tid = EVENT_UNKNOWN;
    join->has_call = join->is_graph = join->is_peer = false;
    join->counts_items = join->with.grids_count_items;
    join->operation_id = CELL_NULL;
    join->operation_ns = 0;
}

struct rpd_join *rpd_join_create(const struct rpd_join_setting *setting)
{
    struct rpd_join *join = g_new0(struct rpd_join, 1);
    join->with = *setting;
    join->stats = join->names.stats = join->args.stats = &setting->sink->stats;
    join->names.db = join->args.db = setting->db;
    join->names.pool = setting->pool;
    join->names.table = setting->names_table;
    join->args.table = setting->args_table;
    join->launch_args = g_string_new(NULL);
    join->frames = g_string_new(NULL);
    join->raw = g_string_new(NULL);
    join->event.run = setting->run;
    finish_group(join);
    return join;
}

void rpd_join_destroy(struct rpd_join *join)
{
    if (!join)
        return;
    rpd_texts_clear(&join->names);
    rpd_texts_clear(&join->args);
    g_string_free(join->launch_args, TRUE);
    g_string_free(join->frames, TRUE);
    g_string_free(join->raw, TRUE);
    g_free(join);
}

int rpd_join_rows(struct rpd_join *join, struct merge *rows, struct error *error)
{
    static int (*const takers[RPD_KIND_COUNT])(struct rpd_join *) = {
        [RPD_TABLE_kernelop] = take_own_launch, [RPD_TABLE_copyop] = take_own_launch,
        [RPD_TABLE_op] = take_operation,        [RPD_TABLE_counter] = take_counter,
        [RPD_TABLE_kernelapi] = take_launch,    [RPD_TABLE_copyapi] = take_launch,
        [RPD_TABLE_stackframe] = take_frame,    [RPD_TABLE_api] = take_call,
        [RPD_TABLE_monitor] = take_monitor,
    };
    join->error = error;
    const struct record *record;
    unsigned long steps = 0;
    int status;
    while ((status = merge_next(rows, &record, error)) > 0) {
        if (!rpd_same_group(&record->key, &join->key)) {
            finish_group(join);
            join->key = record->key;
            if (event_sink_check(join->with.sink, error) < 0)
                return -1;
        }
        rpd_row_load(record, &join->row);
        if (takers[join->row.kind](join) < 0 || event_sink_check(join->with.sink, error) < 0 ||
            rpd_texts_pay(&join->names, error) < 0 || rpd_texts_pay(&join->args, error) < 0 ||
            progress_step(join->with.progress, &steps, error) < 0)
            return -1;
    }
    finish_group(join);
    return status;
}
