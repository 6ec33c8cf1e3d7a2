#include "replay/analysis/ranks/collect.h"

#include <math.h>

#include "replay/analysis/gpu_work.h"
#include "replay/analysis/launches.h"
#include "replay/analysis/range_names.h"
#include "replay/base/hash.h"
#include "replay/base/id_map.h"
#include "replay/model/collective.h"
#include "replay/sort/sort_queue.h"

enum {
    /* Beyond this many labels, a new one must last ever longer to keep its name. */
    LABELS_FREE = 16384,
    LABELS_PER_DOUBLING = 1024,
    /* The kernels of a rank's further series stay unmatched. */
    SERIES_PER_RANK_MAX = 512,
};

/* A collective kernel on its way to its series. */
struct pending_kernel {
    struct job_rank *rank;
    struct logged_span span;
    uint64_t signature; /* The operation is added to it unless the group is named. */
    int64_t stream;
    unsigned group_size;
    bool is_named, is_of_rccl;
};

/* What a launch within a call of RCCL passes on to its kernel. */
struct collective_call {
    struct job_thread *thread;
    uint64_t number; /* Among the thread's collectives, from 1. */
    enum operation operation;
};

struct rank_entry {
    struct entity_key key;
    struct job_rank *rank;
};

struct job_builder {
    struct job *job;
    struct id_map labels; /* From a hash to a label's index. */
    GStringChunk *texts;  /* Of the labels. */

    /* A single run is seldom a job, so nothing of it is kept until it shows a collective. */
    bool is_dormant;

    /* For the node that is being read: */
    struct node_view view;
    struct devices *devices;
    unsigned first_gpu, first_series; /* The node's, in the job's lists. */
    GHashTable *ranks;                /* Of owned `struct rank_entry`. */
    GHashTable *threads;              /* Of borrowed `struct job_thread`. */
    struct job_thread *latest_thread;
    struct id_map series;      /* From a hash to a pointer to the series. */
    struct launches *launches; /* NULL until the node has shown a call of RCCL. */
};

static const char *keep_text(struct job_builder *builder, const char *text)
{
    return text ? g_string_chunk_insert_const(builder->texts, text) : NULL;
}

static uint32_t label_of(struct job_builder *builder, enum work_kind kind, struct idle_cause what,
                         uint64_t ns)
{
    GPtrArray *labels = builder->job->labels;
    uint64_t hash =
        hash_number(hash_number(hash_number(kind, what.kind), what.reason), (uintptr_t)what.state);
    int64_t id = (int64_t)hash_add_text(hash_add_text(hash, what.name), what.marker);
    uint32_t *index = id_map_find(&builder->labels, id);
    if (index)
        return *index;
    if (labels->len > LABELS_FREE && ns != UINT64_MAX &&
        ns >> MIN((labels->len - LABELS_FREE) / LABELS_PER_DOUBLING, 40) < 1000)
        return label_of(builder, kind,
                        (struct idle_cause){what.kind, .name = what.name ? "(others)" : NULL,
                                            .reason = what.reason},
                        UINT64_MAX);

    struct job_label label = {kind, what, OPERATION_unknown};
    label.what.name = keep_text(builder, what.name);
    label.what.marker = keep_text(builder, what.marker);
    if (kind == WORK_communication)
        label.operation = operation_of_kernel(what.name);
    index = id_map_add(&builder->labels, id, sizeof *index);
    *index = labels->len;
    g_ptr_array_add(labels, g_memdup2(&label, sizeof label));
    return *index;
}

struct job_builder *job_builder_create(struct job *job)
{
    struct job_builder *builder = g_new0(struct job_builder, 1);
    builder->job = job;
    builder->is_dormant = job->driver->inputs->runs->len == 1;
    builder->texts = g_string_chunk_new(4096);
    builder->ranks = entity_table_new(g_free);
    builder->threads = entity_table_new(NULL);
    label_of(builder, WORK_nothing, (struct idle_cause){.kind = IDLE_unknown}, 0);
    label_of(builder, WORK_nothing,
             (struct idle_cause){IDLE_unknown, .name = "before the first kernel"}, 0);
    label_of(builder, WORK_compute, (struct idle_cause){0}, 0);
    return builder;
}

static void forget_node(struct job_builder *builder)
{
    g_clear_pointer(&builder->devices, devices_destroy);
    g_clear_pointer(&builder->launches, launches_destroy);
    g_hash_table_remove_all(builder->ranks);
    g_hash_table_remove_all(builder->threads);
    builder->latest_thread = NULL;
    id_map_clear(&builder->series);
    builder->series = (struct id_map){0};
}

void job_builder_destroy(struct job_builder *builder)
{
    forget_node(builder);
    g_hash_table_destroy(builder->ranks);
    g_hash_table_destroy(builder->threads);
    id_map_clear(&builder->labels);
    g_string_chunk_free(builder->texts);
    g_free(builder);
}

void collect_begin_node(struct job_builder *builder, const struct node_view *view)
{
    builder->view = *view;
    builder->devices = devices_create();
    builder->first_gpu = builder->job->gpus->len;
    builder->first_series = builder->job->series->len;
    builder->job->nodes[view->index].window = view->window;
}

static struct job_thread *thread_of(struct job_builder *builder, const struct event *event)
{
    struct entity_key key = {event->run, event->pid, .number = event->tid};
    struct job_thread *thread = builder->latest_thread;
    if (thread && memcmp(&thread->key, &key, sizeof key) == 0)
        return thread;
    unsigned known = g_hash_table_size(builder->threads);
    thread = entity_table_get(builder->threads, &key, sizeof *thread);
    if (g_hash_table_size(builder->threads) > known)
        g_ptr_array_add(builder->job->threads, thread);
    return builder->latest_thread = thread;
}

static struct job_rank *rank_of(struct job_builder *builder, const struct event *kernel)
{
    struct job *job = builder->job;
    struct entity_key key = {kernel->run, kernel->pid, .agent = kernel->agent};
    struct rank_entry *entry = entity_table_get(builder->ranks, &key, sizeof *entry);
    if (entry->rank)
        return entry->rank;

    const struct device *device = devices_find(builder->devices, kernel->run, kernel->agent);
    if (builder->first_gpu + device->index == job->gpus->len) {
        struct job_gpu gpu = {device->agent, device->absolute_index, .kernels.file = &job->file,
                              .idle.file = &job->file};
        g_ptr_array_add(job->gpus, g_memdup2(&gpu, sizeof gpu));
    }
    const struct run *run = job->driver->inputs->runs->pdata[kernel->run];
    struct filter *filter = builder->view.filter;
    struct job_rank rank = {
        .result = {builder->view.node, builder->view.index, kernel->run, kernel->pid, kernel->agent,
                   device->absolute_index,
                   .number = run->origin.has_rank ? run->origin.rank : EVENT_UNKNOWN},
        .node = &job->nodes[builder->view.index],
        .gpu = job->gpus->pdata[builder->first_gpu + device->index],
        .index = job->ranks->len,
        .is_chosen = filter_keeps_run(filter, kernel->run) &&
                     filter_keeps_id(filter, FILTER_pid, kernel->pid) &&
                     filter_keeps_id(filter, FILTER_agent, kernel->agent),
    };
    rank.result.causes = g_array_new(FALSE, FALSE, sizeof(struct late_cause));
    entry->rank = g_memdup2(&rank, sizeof rank);
    g_ptr_array_add(job->ranks, entry->rank);
    return entry->rank;
}

static void append_to_series(struct job_builder *builder, const struct pending_kernel *kernel)
{
    struct job *job = builder->job;
    enum operation operation = span_operation(&kernel->span);
    bool is_barrier = operation_is_barrier(operation);
    if (!is_barrier && (!kernel->is_named || operation == OPERATION_rooted)) {
        job->result.unmatched[UNMATCHED_not_barrier]++;
        return;
    }
    uint64_t signature = hash_number(kernel->signature, kernel->is_named ? 0 : operation);
    int64_t id =
        (int64_t)hash_number(hash_number(signature, kernel->rank->index), (uint64_t)kernel->stream);
    struct series **series = id_map_find(&builder->series, id);
    if (!series && kernel->rank->series_count == SERIES_PER_RANK_MAX) {
        job->result.unmatched[UNMATCHED_no_peer]++;
        return;
    }
    if (!series) {
        series = id_map_add(&builder->series, id, sizeof(struct series *));
        *series = g_new(struct series, 1);
        **series = (struct series){kernel->rank,
                                   signature,
                                   kernel->is_named,
                                   is_barrier,
                                   operation == OPERATION_send,
                                   kernel->group_size,
                                   .log.file = &job->file,
                                   .shortest_ns = UINT64_MAX};
        kernel->rank->series_count++;
        g_ptr_array_add(job->series, *series);
    }
    span_log_append(&(*series)->log, &kernel->span);
    window_widen(&(*series)->span, kernel->span.start_ns, kernel->span.end_ns);
    (*series)->shortest_ns =
        MIN((*series)->shortest_ns, kernel->span.end_ns - kernel->span.start_ns);
}

/*
 * Uses what the input says about a collective: its operation, its group, its size and its number.
 */
static void apply_args(struct pending_kernel *kernel, const struct collective_args *args)
{
    enum operation operation = operation_named(args->operation);
    kernel->span.label = (kernel->span.label & ~KERNEL_OPERATION) | operation;
    kernel->span.value = args->bytes;
    uint64_t group = hash_add_text(hash_add_text(0, args->group), args->members);
    if (operation_is_barrier(operation) && (*args->group || *args->members)) {
        kernel->signature = group;
        kernel->span.sequence =
            args->sequence < 0 ? EVENT_UNKNOWN : (int32_t)(args->sequence & INT32_MAX);
        kernel->group_size = (unsigned)CLAMP(args->group_size, 0, INT32_MAX);
    } else if (!operation_is_barrier(operation) && args->peer >= 0 &&
               kernel->rank->result.number >= 0) {
        uint64_t ends[2] = {(uint64_t)kernel->rank->result.number, (uint64_t)args->peer};
        bool is_sender = operation == OPERATION_send;
        kernel->signature = hash_number(hash_number(group, ends[!is_sender]), ends[is_sender]);
    } else {
        return;
    }
    kernel->is_named = true;
    kernel->stream = 0;
}

static int take_collective(struct job_builder *builder, const struct event *event,
                           struct job_rank *rank, uint32_t label, struct error *error)
{
    uint64_t grid = hash_number(event->grid_size_x, event->grid_size_y);
    struct pending_kernel kernel = {
        .rank = rank,
        .span = {event->time, event_last_ns(event), EVENT_UNKNOWN,
                 label << KERNEL_LABEL_SHIFT | job_label(builder->job, label)->operation,
                 EVENT_UNKNOWN},
        .signature = hash_number(grid, label),
        .stream = event->stream_id > 0 ? event->stream_id : -2 - (event->queue_id & INT32_MAX),
    };
    kernel.span.label |= node_view_keeps(&builder->view, event) ? KERNEL_IS_KEPT : 0;
    rank->has_collectives = true;
    struct collective_args args;
    if (collective_args_parse(event->collective, &args))
        apply_args(&kernel, &args);
    kernel.is_of_rccl = builder->launches && strstr(event->name, "ccl");
    if (builder->launches)
        return launches_add(builder->launches, event, &kernel, sizeof kernel, error);
    append_to_series(builder, &kernel);
    return 0;
}

static int take_kernel(struct job_builder *builder, const struct event *event, struct error *error)
{
    struct job_rank *rank = rank_of(builder, event);
    enum work_kind kind = work_kind_of(event);
    uint32_t label =
        label_of(builder, kind, (struct idle_cause){.name = event->name}, event->duration);
    uint64_t end_ns = event_last_ns(event);
    window_widen(&rank->work, event->time, end_ns);
    if (!rank->thread || (kind == WORK_communication && !rank->thread->calls))
        rank->thread = thread_of(builder, event);
    if (kind == WORK_communication)
        return take_collective(builder, event, rank, label, error);

    struct job_gpu *gpu = rank->gpu;
    double grid =
        (double)event->grid_size_x * (double)event->grid_size_y * (double)event->grid_size_z;
    struct logged_span span = {MAX(event->time, gpu->compute_until_ns),
                               MAX(end_ns, gpu->compute_until_ns), (int64_t)gpu->compute_ns, label,
                               (int32_t)fmin(1 + grid / 64, INT32_MAX)};
    span_log_append(&gpu->kernels, &span);
    if (kind == WORK_compute) {
        gpu->compute_ns += span.end_ns - span.start_ns;
        gpu->compute_until_ns = span.end_ns;
    }
    return 0;
}

static void set_activity(struct host_activity *activity, const struct event *event)
{
    activity->name = activity->name ? activity->name : g_string_new(NULL);
    g_string_assign(activity->name, event->name);
    activity->start_ns = event->time;
    activity->end_ns = event_last_ns(event);
}

static int take_host_event(struct job_builder *builder, const struct event *event,
                           struct error *error)
{
    struct job_thread *thread = thread_of(builder, event);
    enum channel channel = event_classes[event->type].channel;
    uint64_t end_ns = event_last_ns(event);
    /* An inner range tells more than the one around it, unless it is only a small part of that. */
    struct host_activity *last = channel == CHANNEL_marker ? &thread->marker : &thread->call;
    if (end_ns > last->end_ns || end_ns - event->time > (last->end_ns - last->start_ns) / 2)
        set_activity(last, event);

    /* PyTorch's traces have no calls of RCCL, but a range such as "nccl:all_reduce" around each. */
    if (channel == CHANNEL_rccl ||
        (channel == CHANNEL_marker && g_str_has_prefix(event->name, "nccl:"))) {
        enum operation operation = operation_named(event->name);
        /* In a group of calls, ncclGroupEnd() launches the kernel of the calls before it. */
        if (operation != OPERATION_unknown && event->time >= thread->in_library_until_ns) {
            thread->operation = operation;
            thread->calls++;
            set_activity(&thread->collective, event);
        }
        thread->in_library_until_ns = MAX(thread->in_library_until_ns, end_ns);
        if (!builder->launches)
            builder->launches = launches_create(builder->job->driver->settings.temp_dir,
                                                builder->job->driver->settings.progress);
    }
    if (event->time >= thread->in_library_until_ns)
        return 0;
    struct collective_call call = {thread, thread->calls, thread->operation};
    return launches_add(builder->launches, event, &call, sizeof call, error);
}

int collect_event(struct job_builder *builder, const struct event *event, struct error *error)
{
    bool is_kernel = event->type == EVENT_rocm_gpu_kernel_dispatch_start;
    if (event->type == EVENT_rocm_info_agent)
        devices_describe(builder->devices, event);
    if (builder->is_dormant && event->type != EVENT_rocm_api_rccl_start &&
        !(is_kernel && work_kind_of(event) == WORK_communication))
        return 0;
    builder->is_dormant = false;
    if (is_kernel)
        return take_kernel(builder, event, error);
    bool is_call = event_classes[event->type].layout == LAYOUT_call_start;
    return is_call ? take_host_event(builder, event, error) : 0;
}

int collect_idle(void *context, const struct idle_interval *interval,
                 struct error *error G_GNUC_UNUSED)
{
    struct job_builder *builder = context;
    const GPtrArray *gpus = builder->job->gpus;
    const struct device *device = interval->gpu->device;
    for (unsigned i = builder->first_gpu; i < gpus->len; i++) {
        struct job_gpu *gpu = gpus->pdata[i];
        if (gpu->absolute_index != device->absolute_index ||
            (device->absolute_index == EVENT_UNKNOWN && gpu->agent != device->agent))
            continue;
        char folded[EVENT_NAME_MAX + 1];
        struct idle_cause cause = interval->cause;
        cause.marker = cause.marker ? range_name_fold(cause.marker, folded) : NULL;
        span_log_append(&gpu->idle, &(struct logged_span){
                                        interval->begin_ns, interval->end_ns,
                                        .label = label_of(builder, WORK_nothing, cause, cause.ns)});
        break;
    }
    return 0;
}

/* Gives a kernel the operation of its call, and puts it in the queue that restores time order. */
static int join_call(const struct launch_match *match, struct sort_queue *by_time,
                     struct error *error)
{
    struct pending_kernel kernel;
    memcpy(&kernel, match->work->data, sizeof kernel);
    if (match->call) {
        struct collective_call call;
        memcpy(&call, match->call->data, sizeof call);
        call.thread->completed_calls = MAX(call.thread->completed_calls, call.number);
        kernel.rank->thread = call.thread;
        /* Old kernels that are named for sends also do all-to-alls, so the call knows better. */
        if (!kernel.is_named && call.operation != OPERATION_unknown)
            kernel.span.label = (kernel.span.label & ~KERNEL_OPERATION) | call.operation;
    } else if (kernel.is_of_rccl) {
        kernel.rank->graph_kernel_ns = MAX(kernel.rank->graph_kernel_ns, kernel.span.start_ns);
    }
    return sort_queue_commit(by_time, &(struct sort_key){kernel.span.start_ns, 0, 0},
                             mempcpy(sort_queue_room(by_time), &kernel, sizeof kernel), error);
}

static int join_calls(struct job_builder *builder, struct sort_queue *by_time, struct error *error)
{
    if (launches_finish(builder->launches, error) < 0)
        return -1;
    const struct launch_match *match;
    int status;
    while ((status = launches_next(builder->launches, &match, error)) > 0) {
        if (match->work && join_call(match, by_time, error) < 0)
            return -1;
    }
    if (status < 0 || sort_queue_seal(by_time, "linking", error) < 0)
        return -1;
    const struct record *record;
    while ((status = sort_queue_next(by_time, &record, error)) > 0) {
        struct pending_kernel kernel;
        memcpy(&kernel, record->bytes, sizeof kernel);
        append_to_series(builder, &kernel);
    }
    return status;
}

int collect_end_node(struct job_builder *builder, struct error *error)
{
    struct job *job = builder->job;
    int status = 0;
    if (builder->launches) {
        const struct read_settings *settings = &job->driver->settings;
        struct sort_queue *by_time = sort_queue_create(settings->temp_dir, settings->progress);
        status = join_calls(builder, by_time, error);
        sort_queue_destroy(by_time);
    }
    for (unsigned i = builder->first_series; i < job->series->len; i++)
        span_log_seal(&((struct series *)job->series->pdata[i])->log);
    for (unsigned i = builder->first_gpu; i < job->gpus->len; i++) {
        span_log_seal(&((struct job_gpu *)job->gpus->pdata[i])->kernels);
        span_log_seal(&((struct job_gpu *)job->gpus->pdata[i])->idle);
    }
    forget_node(builder);
    return status;
}
