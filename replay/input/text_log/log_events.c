/*
 * rtg_tracer writes a kernel twice: its thread and sizes when it is enqueued, and its times when it
 * is done. Any number may be in flight, so the two meet in a sorter. All else is stored at once.
 */
#include "replay/input/text_log/log_events.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/text.h"
#include "replay/input/name_inference.h"
#include "replay/input/row_times.h"
#include "replay/input/text_log/log_record.h"
#include "replay/model/event_class.h"

#define TABLE "log"

enum {
    HANDLES_MAX = 1 << 16
};

/* An agent's handle, or with a handle of -1, the count of a process's agents. */
struct handle {
    int64_t pid, handle;
    int32_t number;
};

/* What is sorted. A kernel's name follows it. */
struct half {
    uint64_t id, start, end, signal;
    int64_t tid, queue, handle;
    uint64_t grid[3];
    uint32_t workgroup[3];
    int32_t agent;
};

struct log {
    const struct load *load;
    struct string_pool *pool;
    struct synthetic_info *info;
    struct event_sink *sink;
    struct error *error;
    struct sorter *halves;
    struct sort_writer *writer;
    GHashTable *handles;
    uint64_t records; /* The sound ones so far: noise does not change an id. */

    struct event event;
    GString *raw;
    char name[EVENT_NAME_MAX + 1], type[EVENT_NAME_MAX + 1], args[EVENT_TEXT_MAX + 1];
};

static guint handle_hash(const void *key)
{
    const struct handle *handle = key;
    return g_int64_hash(&handle->handle) + 8191 * (guint)handle->pid;
}

static gboolean handle_equal(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct handle, number)) == 0;
}

static struct handle *find_handle(struct log *log, int64_t pid, int64_t handle)
{
    struct handle wanted = {pid, handle, EVENT_UNKNOWN};
    struct handle *found = g_hash_table_lookup(log->handles, &wanted);
    if (!found && g_hash_table_size(log->handles) < HANDLES_MAX) {
        found = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(log->handles, found);
    }
    return found;
}

/* rtg_tracer gives only handles, so a process's GPUs are numbered as they first appear. */
static int32_t agent_of(struct log *log, const struct entry *entry)
{
    if (entry->is_hcc)
        return (int32_t)entry->agent;
    struct handle *agent = find_handle(log, entry->pid, entry->agent);
    if (agent && agent->number == EVENT_UNKNOWN) {
        struct handle *last = find_handle(log, entry->pid, -1);
        agent->number = last ? ++last->number : EVENT_UNKNOWN;
    }
    return agent ? agent->number : EVENT_UNKNOWN;
}

static const char *clean(struct log *log, char *out, size_t limit, struct span raw)
{
    read_stats_note_text(&log->sink->stats,
                         text_clean(out, limit, raw.at ? raw.at : "", span_size(raw)));
    return out;
}

static const char *pooled(struct log *log, const char *name)
{
    const char *kept = string_pool_add(log->pool, name);
    return kept ? kept : name;
}

static const char *name_of(struct log *log, struct span name)
{
    return pooled(log, clean(log, log->name, EVENT_NAME_MAX, name));
}

static void add_argument(struct log *log, const char *label, struct span value)
{
    if (span_size(value) == 0)
        return;
    if (log->raw->len)
        g_string_append_len(log->raw, ", ", 2);
    g_string_append_len(g_string_append(log->raw, label), value.at, (gssize)span_size(value));
}

static void add_number(struct log *log, const char *label, uint64_t number)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, number);
    add_argument(log, label, (struct span){digits, digits + size});
}

static void add_handles(struct log *log, int64_t agent, uint64_t signal)
{
    add_number(log, "agent_handle=", (uint64_t)agent);
    add_number(log, "signal=", signal);
}

/* rtg_tracer's are "dep1:N dep2:N ..." or "dep:N", where 0 is none. */
static void add_dependencies(struct log *log, struct span list)
{
    for (const char *colon; (colon = memchr(list.at, ':', span_size(list)));) {
        const char *end = memchr(colon, ' ', (size_t)(list.end - colon));
        char numbered[] = {'d', 'e', 'p', colon[-1], '=', '\0'};
        const char *label = g_ascii_isdigit(colon[-1]) ? numbered : "dep=";
        list.at = end ? end : list.end;
        if (list.at != colon + 2 || colon[1] != '0')
            add_argument(log, label, (struct span){colon + 1, list.at});
    }
}

static void add_packet(struct log *log, const struct entry *entry)
{
    if (entry->is_hcc) {
        add_argument(log, "", entry->args);
        return;
    }
    add_handles(log, entry->agent, entry->signal);
    if (entry->args.at)
        add_dependencies(log, entry->args);
}

/* For events with no fields for these. */
static void add_place(struct log *log, const struct entry *entry)
{
    int32_t agent = agent_of(log, entry);
    if (agent != EVENT_UNKNOWN)
        add_number(log, "agent=", (uint64_t)agent);
    if (entry->queue != EVENT_UNKNOWN)
        add_number(log, "queue_id=", (uint64_t)entry->queue);
}

static struct event *begin(struct log *log, enum event_type type, uint64_t start, uint64_t end)
{
    log->event = (struct event){.type = type,
                                .time = start,
                                .duration = end - start,
                                .run = log->load->run,
                                .id = log->records,
                                .tid = EVENT_UNKNOWN,
                                .stream_id = EVENT_UNKNOWN,
                                .extdata = "",
                                .call_stack = ""};
    if (!event_starts_on_gpu(type))
        log->event.line_info = "";
    g_string_truncate(log->raw, 0);
    return &log->event;
}

static int store(struct log *log)
{
    log->event.args = clean(log, log->args, EVENT_TEXT_MAX,
                            (struct span){log->raw->str, log->raw->str + log->raw->len});
    synthetic_info_note(log->info, &log->event);
    return event_sink_take(log->sink, &log->event, log->error);
}

/* A thread's times count CLOCK_MONOTONIC, and a device's do not. */
static struct event *begin_on_thread(struct log *log, enum event_type type,
                                     const struct entry *entry)
{
    struct event *event = begin(log, type, entry->start, entry->end);
    event->time += (uint64_t)log->load->boottime_lead_ns;
    event->pid = (int32_t)entry->pid;
    event->tid = entry->tid;
    return event;
}

static int store_call(struct log *log, const struct entry *entry)
{
    const char *name = name_of(log, entry->name);
    const struct library *library = infer_library(name);
    bool is_hip = entry->kind == ENTRY_HIP_CALL;
    const char *category = is_hip ? "hip" : "hsa";
    enum channel channel = strcmp(library->category, category) == 0 ? library->channel
                           : is_hip                                 ? CHANNEL_hip_runtime
                                                                    : CHANNEL_hsa_core;
    struct event *event = begin_on_thread(log, event_start_in(channel), entry);
    event->name = name;
    event->category = category;
    add_argument(log, "", entry->args);
    add_argument(log, "kernel=", entry->kernel);
    add_argument(log, "ret=", entry->result);
    return store(log);
}

static int store_marker(struct log *log, const struct entry *entry)
{
    enum event_type type = event_start_in(CHANNEL_marker);
    struct event *event =
        begin_on_thread(log, entry->kind == ENTRY_MARK ? event_instant_of(type) : type, entry);
    /* Not pooled: messages may all differ. */
    event->name = clean(log, log->name, EVENT_NAME_MAX, entry->name);
    event->category = "roctx";
    return store(log);
}

/* Packets count from 0, which would mean no correlation. */
static uint64_t correlation_of(int64_t number)
{
    return (uint64_t)number + 1;
}

static int store_enqueue(struct log *log, const struct entry *entry)
{
    struct event *event = begin_on_thread(log, EVENT_rocm_api_hsa_core_instant, entry);
    event->name = name_of(log, entry->type);
    event->category = "hsa";
    event->correlation_id = correlation_of(entry->number);
    add_place(log, entry);
    add_packet(log, entry);
    add_argument(log, "kernel=", entry->kernel);
    return store(log);
}

/* The thread of such a record is the tracer's own, so it is left out. */
static int store_work(struct log *log, const struct entry *entry)
{
    enum event_type type = entry->kind == ENTRY_KERNEL ? EVENT_rocm_gpu_kernel_dispatch_start
                           : entry->kind == ENTRY_COPY ? EVENT_rocm_gpu_memory_copy_start
                                                       : EVENT_rocm_api_region_start;
    struct event *event = begin(log, type, entry->start, entry->end);
    event->pid = (int32_t)entry->pid;
    event->category = clean(log, log->type, EVENT_NAME_MAX, entry->type);
    event->agent = agent_of(log, entry);
    event->queue_id = entry->queue;
    if (!entry->is_hcc)
        event->correlation_id = event->parent_id = correlation_of(entry->number);
    event->name = name_of(log, entry->kind == ENTRY_BARRIER ? entry->type : entry->name);
    if (entry->kind == ENTRY_KERNEL) {
        event->dispatch_id = entry->number;
        event->kernel_id = EVENT_UNKNOWN;
    } else if (entry->kind == ENTRY_COPY) {
        event->size = entry->size;
        infer_set_ends(event, infer_direction(event->name));
    } else {
        add_place(log, entry);
        if (entry->is_hcc)
            add_argument(log, "", entry->name);
    }
    if (entry->is_hcc && entry->kind != ENTRY_KERNEL && entry->number != EVENT_UNKNOWN)
        add_number(log, "sequence=", (uint64_t)entry->number);
    add_packet(log, entry);
    return store(log);
}

static int park(struct log *log, const struct entry *entry)
{
    bool is_done = entry->kind == ENTRY_KERNEL;
    struct half half = {.id = log->records,
                        .start = entry->start,
                        .end = entry->end,
                        .signal = entry->signal,
                        .tid = entry->tid,
                        .queue = entry->queue,
                        .handle = entry->agent,
                        .agent = agent_of(log, entry)};
    for (unsigned i = 0; i < 3; i++) {
        half.grid[i] = entry->grid[i];
        half.workgroup[i] = (uint32_t)entry->workgroup[i];
    }
    if (!log->writer) {
        log->writer = sort_writer_create();
        sort_writer_begin(log->writer, log->halves, 0);
    }
    char *end = mempcpy(sort_writer_room(log->writer), &half, sizeof half);
    if (is_done)
        end += strlen(clean(log, end, EVENT_NAME_MAX, entry->name)) + 1;
    /* The tracer counts packets without a lock, so two may share a number, but not a signal. */
    struct sort_key key = {(uint64_t)entry->pid, (uint64_t)entry->number,
                           entry->signal << 1 | is_done};
    return sort_writer_commit(log->writer, &key, (uint8_t *)end, log->error);
}

static int store_kernel(struct log *log, const struct record *record, const struct half *enqueue)
{
    struct half done;
    memcpy(&done, record->bytes, sizeof done);
    struct event *event = begin(log, EVENT_rocm_gpu_kernel_dispatch_start, done.start, done.end);
    event->id = done.id;
    event->pid = (int32_t)record->key.major;
    event->tid = enqueue->tid;
    event->name = pooled(log, (const char *)record->bytes + sizeof done);
    event->category = "dispatch";
    event->agent = done.agent;
    event->queue_id = done.queue;
    event->dispatch_id = (int64_t)record->key.middle;
    event->correlation_id = event->parent_id = correlation_of(event->dispatch_id);
    event->kernel_id = EVENT_UNKNOWN;
    event->grid_size_x = enqueue->grid[0];
    event->grid_size_y = enqueue->grid[1];
    event->grid_size_z = enqueue->grid[2];
    event->workgroup_size_x = enqueue->workgroup[0];
    event->workgroup_size_y = enqueue->workgroup[1];
    event->workgroup_size_z = enqueue->workgroup[2];
    add_handles(log, done.handle, done.signal);
    return store(log);
}

static int store_kernels(struct log *log)
{
    static const struct half no_enqueue = {.tid = EVENT_UNKNOWN};
    struct progress *progress = log->load->progress;
    if (sort_writer_flush(log->writer, log->error) < 0 ||
        sorter_seal(log->halves, log->load->workers, progress, log->error) < 0)
        return -1;
    progress_begin(progress, "joining", sorter_records(log->halves));
    struct merge *merge = sorter_merge(log->halves, NULL, NULL);
    struct half enqueue = no_enqueue;
    struct sort_key awaited = {0};
    const struct record *record;
    unsigned long steps = 0;
    int status;
    while ((status = merge_next(merge, &record, log->error)) > 0) {
        if (record->key.minor & 1) {
            bool is_match = sort_key_compare(&record->key, &awaited) == 0;
            status = store_kernel(log, record, is_match ? &enqueue : &no_enqueue);
        } else {
            memcpy(&enqueue, record->bytes, sizeof enqueue);
            awaited = record->key;
            awaited.minor++;
        }
        if (status < 0 || (status = progress_step(progress, &steps, log->error)) < 0)
            break;
    }
    merge_close(merge);
    return status;
}

static int take_line(struct log *log, const struct line *line)
{
    struct entry entry;
    bool is_parsed = entry_parse(&entry, line);
    if (!is_parsed || !times_are_sound((int64_t)entry.start, (int64_t)entry.end)) {
        read_stats_reject(&log->sink->stats, TABLE,
                          is_parsed ? times_flaw((int64_t)entry.start, (int64_t)entry.end)
                                    : REJECTED_malformed,
                          line->number);
        return event_sink_check(log->sink, log->error);
    }
    log->records++;
    switch (entry.kind) {
    case ENTRY_HIP_CALL:
    case ENTRY_HSA_CALL:
        return store_call(log, &entry);
    case ENTRY_RANGE:
    case ENTRY_MARK:
        return store_marker(log, &entry);
    case ENTRY_KERNEL_ENQUEUE:
        return park(log, &entry) < 0 ? -1 : store_enqueue(log, &entry);
    case ENTRY_BARRIER_ENQUEUE:
        return store_enqueue(log, &entry);
    default:
        return entry.kind == ENTRY_KERNEL && !entry.is_hcc ? park(log, &entry)
                                                           : store_work(log, &entry);
    }
}

static int take_lines(struct log *log, struct lines *lines)
{
    struct line line;
    int status;
    event_sink_begin(log->sink, 0);
    while ((status = lines_next(lines, &line, log->error)) > 0) {
        if (take_line(log, &line) < 0)
            return -1;
    }
    if (status < 0 || (log->writer && store_kernels(log) < 0))
        return -1;
    return event_sink_end(log->sink, log->error);
}

int log_store(struct lines *lines, const struct load *load, struct string_pool *pool,
              struct synthetic_info *info, struct error *error)
{
    g_autofree struct log *log = g_new0(struct log, 1);
    log->load = load;
    log->pool = pool;
    log->info = info;
    log->sink = load->sinks[0];
    log->error = error;
    log->halves = sorter_create(load->temp_dir);
    log->handles = g_hash_table_new_full(handle_hash, handle_equal, g_free, NULL);
    log->raw = g_string_new(NULL);
    int status = take_lines(log, lines);
    g_string_free(log->raw, TRUE);
    g_hash_table_destroy(log->handles);
    sort_writer_destroy(log->writer);
    sorter_destroy(log->halves);
    return status;
}
