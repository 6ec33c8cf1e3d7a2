/* Logs what the step analysis needs of each event. */
#include <string.h>

#include "replay/analysis/gpu_work.h"
#include "replay/analysis/range_names.h"
#include "replay/analysis/steps/step_state.h"
#include "replay/base/hash.h"

enum {
    /* Once a node has this many names of ranges, further ones cannot be those of its steps. */
    RANGE_NAMES_MAX = 16384
};

static void series_free(void *item)
{
    struct step_series *series = item;
    g_array_unref(series->steps);
    g_free(series->range);
    g_free(series);
}

static void process_free(void *item)
{
    struct step_process *process = item;
    g_ptr_array_unref(process->ranges);
    g_ptr_array_unref(process->series);
    g_free(process);
}

static void add_ns(void *sum, const void *part)
{
    *(uint64_t *)sum += *(const uint64_t *)part;
}

static void keep_first(void *sum G_GNUC_UNUSED, const void *part G_GNUC_UNUSED)
{
}

struct steps *steps_create(const struct step_settings *settings)
{
    const char *temp_dir = settings->reading->temp_dir;
    struct steps *steps = g_new(struct steps, 1);
    *steps = (struct steps){
        .settings = *settings,
        .series = g_ptr_array_new_with_free_func(series_free),
        .series_numbers = entity_table_new(g_free),
        .parts = group_by_create(temp_dir, sizeof(uint64_t), add_ns),
        .part_names = group_by_create(temp_dir, sizeof(struct part_label), keep_first),
        .recent_parts = g_new0(uint64_t, RECENT_PARTS),
        .texts = g_string_chunk_new(4096),
    };
    return steps;
}

static void log_clear(struct step_log *log)
{
    if (!log->node)
        return;
    sort_queue_destroy(log->by_start);
    sort_queue_destroy(log->by_launch);
    sort_queue_destroy(log->idle);
    launches_destroy(log->launches);
    g_ptr_array_unref(log->ranges);
    g_ptr_array_unref(log->series);
    g_hash_table_destroy(log->range_index);
    g_hash_table_destroy(log->series_index);
    g_hash_table_destroy(log->processes);
    devices_destroy(log->devices);
    log->node = NULL;
}

void steps_destroy(struct steps *steps)
{
    if (!steps)
        return;
    log_clear(&steps->log);
    step_profile_clear(&steps->profile);
    group_by_destroy(steps->parts);
    group_by_destroy(steps->part_names);
    g_hash_table_destroy(steps->series_numbers);
    g_ptr_array_unref(steps->series);
    g_free(steps->recent_parts);
    g_string_chunk_free(steps->texts);
    g_free(steps);
}

const GPtrArray *steps_series(const struct steps *steps)
{
    return steps->series;
}

const struct step_profile *steps_profile(const struct steps *steps)
{
    return &steps->profile;
}

static uint64_t hashed_part_id(struct steps *steps, enum work_kind kind, const char *name,
                               uint64_t name_hash, const char *cause)
{
    /* Ids break ties in the output, so no address may go into one. */
    uint64_t id = hash_number(hash_add_text(kind, cause), name_hash);
    uint64_t *recent = &steps->recent_parts[(id >> 32) % RECENT_PARTS];
    if (steps->settings.needs_parts && *recent != id)
        *(struct part_label *)group_by_get(steps->part_names, &(struct sort_key){.major = id},
                                           name) = (struct part_label){kind, cause};
    *recent = id;
    return id;
}

uint64_t step_part_id(struct steps *steps, enum work_kind kind, const char *name, const char *cause)
{
    return hashed_part_id(steps, kind, name, hash_text(name ? name : ""), cause);
}

/* The key has the record's type and its start. Only work needs all of the rest. */
static int log_add(struct sort_queue *queue, uint64_t time_ns, const struct step_record *record,
                   struct error *error)
{
    struct sort_key key = {time_ns, record->type, record->start_ns};
    uint8_t *at = varint_put(sort_queue_room(queue), record->owner);
    at = varint_put(varint_put(at, record->end_ns - record->start_ns), record->part);
    if (record->type == RECORD_WORK)
        at = mempcpy(at, &record->work, sizeof record->work);
    return sort_queue_commit(queue, &key, at, error);
}

int step_log_next(struct sort_queue *queue, struct step_record *record, uint64_t *time_ns,
                  struct error *error)
{
    const struct record *stored;
    int status = sort_queue_next(queue, &stored, error);
    if (status <= 0)
        return status;
    const uint8_t *at = stored->bytes;
    *time_ns = stored->key.major;
    record->type = stored->key.middle;
    record->start_ns = stored->key.minor;
    record->owner = (uint32_t)varint_get(&at);
    record->end_ns = record->start_ns + varint_get(&at);
    record->part = varint_get(&at);
    if (record->type == RECORD_WORK)
        memcpy(&record->work, at, sizeof record->work);
    return 1;
}

static struct step_process *process_of(struct step_log *log, const struct event *event)
{
    struct entity_key key = {.run = event->run, .pid = event->pid};
    struct step_process *process = entity_table_get(log->processes, &key, sizeof *process);
    if (!process->ranges) {
        process->ranges = g_ptr_array_new();
        process->series = g_ptr_array_new();
    }
    return process;
}

static const struct run *run_of(const struct node *node, uint32_t number)
{
    const struct run *run = node->runs->pdata[0];
    for (unsigned i = 1; run->number != number && i < node->runs->len; i++)
        run = node->runs->pdata[i];
    return run;
}

static struct series_state *series_of(struct steps *steps, const struct event *work,
                                      const struct device *device)
{
    struct step_log *log = &steps->log;
    struct entity_key key = {.run = work->run, .pid = work->pid, .number = device->index};
    struct series_state *state = log->latest_series;
    if (!state || state->device != device || state->key.run != key.run || state->key.pid != key.pid)
        state = log->latest_series = entity_table_get(log->series_index, &key, sizeof *state);
    if (state->series)
        return state;
    const struct origin *origin = &run_of(log->node, work->run)->origin;
    struct step_series series = {
        .node = log->node,
        .run = work->run,
        .pid = work->pid,
        .rank = origin->has_rank ? origin->rank : EVENT_UNKNOWN,
        .agent = device->agent,
        .absolute_index = device->absolute_index,
        .tid = EVENT_UNKNOWN,
        .repeats = 1,
        .steps = g_array_new(FALSE, TRUE, sizeof(struct step)),
        .work = {work->time, work->time},
    };
    *state = (struct series_state){key,
                                   g_memdup2(&series, sizeof series),
                                   log->series->len,
                                   steps->series->len,
                                   process_of(log, work),
                                   device,
                                   .first_matched_ns = UINT64_MAX};
    key = (struct entity_key){work->run, work->pid, .agent = device->agent};
    *(struct series_number *)entity_table_get(steps->series_numbers, &key,
                                              sizeof(struct series_number)) =
        (struct series_number){key, state->number};
    g_ptr_array_add(steps->series, state->series);
    g_ptr_array_add(log->series, state);
    g_ptr_array_add(state->process->series, state);
    return state;
}

static int add_work(struct steps *steps, const struct event *work, struct error *error)
{
    struct step_log *log = &steps->log;
    const struct device *device = devices_find_for_work(log->devices, work);
    if (!device)
        return 0;
    struct series_state *state = series_of(steps, work, device);
    enum work_kind kind = work_kind_of(work);
    uint64_t id = hashed_part_id(steps, kind, work->name, work->name_hash, NULL);
    struct step_record record = {
        RECORD_WORK,
        state->index,
        work->time,
        event_last_ns(work),
        id,
        .work = {.kind = (uint8_t)kind,
                 .is_kernel = work->type == EVENT_rocm_gpu_kernel_dispatch_start,
                 .seeks_launch = state->process->ranges->len > 0}};
    if (record.work.is_kernel)
        record.work.grid = (uint32_t)hash_number(
            hash_number(hash_number(0, work->grid_size_x), work->grid_size_y), work->grid_size_z);
    if (!node_view_keeps(log->view, work))
        record.part = step_part_id(steps, kind, "(left out by the filters)", NULL);
    record.work.tid = (uint32_t)work->tid;
    record.work.correlation_id = (uint32_t)work->correlation_id;
    record.work.name = (uint32_t)(id >> 32);
    state->work++;
    state->series->work.last_ns = MAX(state->series->work.last_ns, record.end_ns);
    /* Boyer and Moore's majority vote. */
    state->tid = state->tid_votes ? state->tid : work->tid;
    state->tid_votes += state->tid == work->tid ? 1 : (uint64_t)-1;
    if (log_add(log->by_start, work->time, &record, error) < 0)
        return -1;
    /* The time of a launch matters only for comparison with a range. */
    return record.work.seeks_launch
               ? launches_add(log->launches, work, &record, sizeof record, error)
               : 0;
}

/* PyTorch's operators repeat, but are never steps. */
static bool may_be_step(const struct steps *steps, const struct event *range, const char *name)
{
    char folded[EVENT_NAME_MAX + 1];
    if (steps->settings.range)
        return strlen(steps->settings.range) <= EVENT_NAME_MAX &&
               g_str_equal(name, range_name_fold(steps->settings.range, folded));
    return !g_str_equal(range->category, "cpu_op") && !g_str_has_prefix(name, "aten::") &&
           !g_str_has_prefix(name, "autograd::") && steps->log.ranges->len < RANGE_NAMES_MAX;
}

static int add_range(struct steps *steps, const struct event *event, struct error *error)
{
    struct step_log *log = &steps->log;
    char folded[EVENT_NAME_MAX + 1];
    const char *name = range_name_fold(event->name, folded);
    uint64_t thread =
        hash_number((uint64_t)event->run << 32 | (uint32_t)event->pid, (uint64_t)event->tid);
    uint64_t hash = hash_bytes(thread, name, strlen(name));
    struct range_name *range = g_hash_table_lookup(log->range_index, &hash);
    if (!range && !may_be_step(steps, event, name))
        return 0;
    if (!range) {
        range = g_malloc(sizeof *range + strlen(name) + 1);
        *range = (struct range_name){hash, log->ranges->len, process_of(log, event), event->tid,
                                     .first_ns = event->time};
        strcpy(range->name, name);
        g_hash_table_add(log->range_index, range);
        g_ptr_array_add(log->ranges, range);
        g_ptr_array_add(range->process->ranges, range);
    }
    struct step_record record = {RECORD_RANGE_START, range->index, event->time,
                                 .end_ns = event_last_ns(event)};
    if (record.end_ns <= MAX(range->last_end_ns, record.start_ns))
        return 0;
    range->second_ns = ++range->count == 2 ? event->time : range->second_ns;
    range->total_ns += event->duration;
    range->last_ns = event->time;
    range->last_end_ns = record.end_ns;
    if (log_add(log->by_launch, record.start_ns, &record, error) < 0)
        return -1;
    record.type = RECORD_RANGE_END;
    return log_add(log->by_launch, record.end_ns, &record, error);
}

static int add_event(void *context, const struct event *event, struct error *error)
{
    struct steps *steps = context;
    struct step_log *log = &steps->log;
    enum channel channel = event_classes[event->type].channel;
    if (event->type == EVENT_rocm_info_agent)
        devices_describe(log->devices, event);
    if (event_starts_on_gpu(event->type))
        return add_work(steps, event, error);
    if ((channel == CHANNEL_marker || channel == CHANNEL_region) && event_is_start(event->type) &&
        event->tid != EVENT_UNKNOWN && !steps->settings.is_whole &&
        add_range(steps, event, error) < 0)
        return -1;
    return log->ranges->len > 0 ? launches_add(log->launches, event, "", 0, error) : 0;
}

static uint64_t idle_part_id(struct steps *steps, const struct idle_cause *cause)
{
    char folded[EVENT_NAME_MAX + 1];
    /* Waiting in a queue or for the driver is not the work of the range that the thread is in. */
    bool has_marker = cause->marker && (cause->kind == IDLE_own_code || cause->kind == IDLE_call);
    if (has_marker)
        return step_part_id(steps, WORK_nothing, range_name_fold(cause->marker, folded), NULL);
    return step_part_id(steps, WORK_nothing, cause->name, idle_kind_keys[cause->kind]);
}

int steps_on_idle(void *context, const struct idle_interval *interval, struct error *error)
{
    struct steps *steps = context;
    const struct idle_cause *cause = &interval->cause;
    if (!steps->log.node)
        return 0;
    const struct device *device = interval->gpu->device;
    struct step_record record = {RECORD_IDLE, 0, interval->begin_ns, interval->end_ns,
                                 .part = idle_part_id(steps, cause)};
    for (; record.owner < steps->log.series->len; record.owner++) {
        const struct device *own =
            ((struct series_state *)steps->log.series->pdata[record.owner])->device;
        if (own->agent == device->agent && own->absolute_index == device->absolute_index &&
            log_add(steps->log.idle, record.start_ns, &record, error) < 0)
            return -1;
    }
    return 0;
}

static int compare_with_step(const void *time, const void *item)
{
    const struct window *span = &((const struct step *)item)->span;
    return (*(const uint64_t *)time >= span->last_ns) - (*(const uint64_t *)time < span->first_ns);
}

int steps_on_collective(void *context, const struct collective *collective,
                        struct error *error G_GNUC_UNUSED)
{
    struct steps *steps = context;
    const struct late_cause *cause = collective->cause;
    if (!cause || (cause->kind != LATE_idle && !cause->what.name))
        return 0;
    uint64_t from = step_part_id(steps, WORK_communication, collective->name, NULL);
    uint64_t to =
        cause->kind != LATE_idle
            ? step_part_id(steps, kernel_kind_of(cause->what.name), cause->what.name, NULL)
        : cause->what.kind == IDLE_copy ? step_part_id(steps, WORK_copy, cause->what.name, NULL)
                                        : idle_part_id(steps, &cause->what);
    for (const struct collective_member *member = collective->members;
         member < collective->members + collective->count; member++) {
        struct entity_key key = {member->rank->run, member->rank->pid,
                                 .agent = member->rank->agent};
        const struct series_number *found =
            member->exposed_wait_ns ? g_hash_table_lookup(steps->series_numbers, &key) : NULL;
        const GArray *list =
            found ? ((struct step_series *)steps->series->pdata[found->number])->steps : NULL;
        const struct step *step =
            list && list->len
                ? bsearch(&member->start_ns, list->data, list->len, sizeof *step, compare_with_step)
                : NULL;
        if (!step || !step->is_selected)
            continue;
        uint64_t number = (uint64_t)(step - (const struct step *)(void *)list->data) + 1;
        uint64_t ns = MIN(member->exposed_wait_ns, step->ns[WORK_communication]);
        *(uint64_t *)group_by_get(steps->parts, &(struct sort_key){number, found->number, from},
                                  NULL) -= ns;
        *(uint64_t *)group_by_get(steps->parts, &(struct sort_key){number, found->number, to},
                                  NULL) += ns;
    }
    return 0;
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct steps *steps = context;
    const struct read_settings *reading = steps->settings.reading;
    steps->log = (struct step_log){
        .node = view->node,
        .view = view,
        .devices = devices_create(),
        .processes = entity_table_new(process_free),
        .series_index = entity_table_new(g_free),
        .range_index = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .series = g_ptr_array_new(),
        .ranges = g_ptr_array_new(),
        .launches = launches_create(reading->temp_dir, reading->progress),
        .by_launch = sort_queue_create(reading->temp_dir, reading->progress),
        .by_start = sort_queue_create(reading->temp_dir, reading->progress),
        .idle = sort_queue_create(reading->temp_dir, reading->progress),
    };
    return 0;
}

/* Work whose launch was not recorded counts as launched when it started. */
static int log_launches(struct step_log *log, struct error *error)
{
    struct step_record record = {0};
    uint64_t time_ns;
    int status = sort_queue_seal(log->by_start, "steps", error);
    while (status >= 0 && (status = step_log_next(log->by_start, &record, &time_ns, error)) > 0) {
        if (!record.work.seeks_launch)
            status = log_add(log->by_launch, time_ns, &record, error);
    }
    if (status < 0 || launches_finish(log->launches, error) < 0)
        return -1;
    const struct launch_match *match;
    while ((status = launches_next(log->launches, &match, error)) > 0) {
        if (!match->work)
            continue;
        memcpy(&record, match->work->data, sizeof record);
        struct series_state *state = log->series->pdata[record.owner];
        record.work.has_launch = match->call;
        state->matched += record.work.has_launch;
        if (match->call)
            state->first_matched_ns = MIN(state->first_matched_ns, record.start_ns);
        if (log_add(log->by_launch, match->call ? match->call->start_ns : record.start_ns, &record,
                    error) < 0)
            return -1;
    }
    return status;
}

static int end_events(void *context, struct error *error)
{
    struct steps *steps = context;
    if (steps->log.ranges->len > 0 && log_launches(&steps->log, error) < 0)
        return -1;
    return steps_find(steps, error);
}

static int end_node(void *context, const struct node_view *view, struct error *error)
{
    struct steps *steps = context;
    struct step_log *log = &steps->log;
    for (unsigned i = 0; i < log->series->len; i++) {
        const struct step_series *series = ((struct series_state *)log->series->pdata[i])->series;
        bool is_kept = filter_keeps_run(view->filter, series->run) &&
                       filter_keeps_id(view->filter, FILTER_pid, series->pid) &&
                       filter_keeps_id(view->filter, FILTER_agent, series->agent);
        for (unsigned index = 0; index < series->steps->len; index++) {
            struct step *step = step_at(series, index);
            uint64_t middle_ns = step->span.first_ns + step_length(step) / 2;
            step->is_selected = is_kept && window_meets(&view->window, middle_ns, middle_ns);
        }
    }
    int status = steps_divide_time(steps, error);
    log_clear(log);
    return status;
}

static int finish(void *steps, struct error *error)
{
    return step_profile_make(steps, error);
}

struct analysis steps_analysis(struct steps *steps)
{
    uint32_t work = 1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_memory_copy;
    uint32_t unused =
        1U << CHANNEL_memory_allocation | 1U << CHANNEL_scratch_memory | CHANNELS_OF_METRICS;
    return (struct analysis){
        .channels = ~unused,
        .counted_channels = 1U << CHANNEL_sample,
        .required_channels = work,
        .is_unfiltered = true,
        .skips_ends = true,
        .thread = ANALYSIS_THREAD_own,
        .context = steps,
        .begin_node = begin_node,
        .event = add_event,
        .end_events = end_events,
        .end_node = end_node,
        .finish = finish,
    };
}
