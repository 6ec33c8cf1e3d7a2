/*
 * rtg_tracer writes a kernel twice: its thread and sizes when it is enqueued, and its times when it
 * is done. Any number may be in flight, so the two meet in a sorter. All else is stored at once.
 */
#include "replay/input/text_log/log_events.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/text.h"
#include "replay/input/event_writer.h"
#include "replay/input/name_inference.h"
#include "replay/input/text_log/log_record.h"
#include "replay/model/entity_key.h"
#include "replay/sort/sort_queue.h"

#define TABLE "log"

enum {
    HANDLES_MAX = 1 << 16
};

/* A GPU of one process, keyed by its handle. The key -1 holds the process's count of GPUs. */
struct agent_handle {
    struct entity_key key;
    int32_t ordinal; /* From 1; 0 until it is set. */
};

/* The part of a kernel's record that goes into the sorter. A completion's name follows it. */
#define RECORD_NUMBERS_SIZE offsetof(struct log_record, type)

struct log_loader {
    struct event_writer *writer;
    struct sort_queue *kernels;
    GHashTable *handles;
    uint64_t records; /* The sound records so far, which number the events. */

    GString *raw_args;
    char message[EVENT_NAME_MAX + 1], args[EVENT_TEXT_MAX + 1];
};

static struct agent_handle *find_handle(struct log_loader *log, int64_t pid, int64_t handle)
{
    struct entity_key key = {.pid = (int32_t)pid, .number = handle};
    return g_hash_table_size(log->handles) < HANDLES_MAX
               ? entity_table_get(log->handles, &key, sizeof(struct agent_handle))
               : g_hash_table_lookup(log->handles, &key);
}

/* rtg_tracer gives only handles, so a process's GPUs are numbered as they first appear. */
static int32_t agent_of(struct log_loader *log, const struct log_record *entry)
{
    if (entry->is_hcc)
        return (int32_t)entry->agent;
    struct agent_handle *agent = find_handle(log, entry->pid, entry->agent);
    if (agent && !agent->ordinal) {
        struct agent_handle *count = find_handle(log, entry->pid, -1);
        agent->ordinal = count ? ++count->ordinal : 0;
    }
    return agent ? agent->ordinal - 1 : EVENT_UNKNOWN;
}

static const char *clean(struct log_loader *log, char *out, size_t limit, struct text_span raw)
{
    read_stats_note_text(log->writer->stats,
                         text_clean(out, limit, raw.at ? raw.at : "", span_size(raw)));
    return out;
}

static const char *name_of(struct log_loader *log, struct text_span name)
{
    return event_writer_name(log->writer, name.at ? name.at : "", span_size(name));
}

static void add_argument(struct log_loader *log, const char *label, struct text_span value)
{
    if (span_size(value) == 0)
        return;
    if (log->raw_args->len)
        g_string_append_len(log->raw_args, ", ", 2);
    g_string_append_len(g_string_append(log->raw_args, label), value.at, (gssize)span_size(value));
}

static void add_number(struct log_loader *log, const char *label, uint64_t number)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, number);
    add_argument(log, label, (struct text_span){digits, digits + size});
}

/* rtg_tracer's are "dep1:N dep2:N ..." or "dep:N", where 0 is none. */
static void add_dependencies(struct log_loader *log, struct text_span list)
{
    for (const char *colon; (colon = memchr(list.at, ':', span_size(list)));) {
        const char *end = memchr(colon, ' ', (size_t)(list.end - colon));
        char numbered[] = {'d', 'e', 'p', colon[-1], '=', '\0'};
        const char *label = g_ascii_isdigit(colon[-1]) ? numbered : "dep=";
        list.at = end ? end : list.end;
        if (list.at != colon + 2 || colon[1] != '0')
            add_argument(log, label, (struct text_span){colon + 1, list.at});
    }
}

static void add_packet(struct log_loader *log, const struct log_record *entry)
{
    if (entry->is_hcc) {
        add_argument(log, "", entry->args);
        return;
    }
    add_number(log, "agent_handle=", (uint64_t)entry->agent);
    add_number(log, "signal=", entry->signal);
    if (entry->args.at)
        add_dependencies(log, entry->args);
}

/* Adds the GPU and the queue as arguments, for an event that has no fields for them. */
static void add_agent_and_queue(struct log_loader *log, const struct log_record *entry)
{
    int32_t agent = agent_of(log, entry);
    if (agent != EVENT_UNKNOWN)
        add_number(log, "agent=", (uint64_t)agent);
    if (entry->queue != EVENT_UNKNOWN)
        add_number(log, "queue_id=", (uint64_t)entry->queue);
}

static struct event *begin(struct log_loader *log, enum event_type type,
                           const struct log_record *entry)
{
    struct event *event =
        event_writer_begin(log->writer, type, (int64_t)entry->start, (int64_t)entry->end);
    event->id = entry->id;
    event->pid = (int32_t)entry->pid;
    g_string_truncate(log->raw_args, 0);
    return event;
}

static int store(struct log_loader *log)
{
    struct text_span args = {log->raw_args->str, log->raw_args->str + log->raw_args->len};
    log->writer->event.args = clean(log, log->args, EVENT_TEXT_MAX, args);
    return event_writer_store(log->writer);
}

/* A thread's times count CLOCK_MONOTONIC, and a device's do not. */
static struct event *begin_on_thread(struct log_loader *log, enum event_type type,
                                     const struct log_record *entry)
{
    struct event *event = begin(log, type, entry);
    event->time += (uint64_t)log->writer->load->boottime_lead_ns;
    event->tid = entry->tid;
    return event;
}

static int store_call(struct log_loader *log, const struct log_record *entry)
{
    const char *name = name_of(log, entry->name);
    const struct library *library = infer_library(name);
    bool is_hip = entry->kind == LOG_HIP_CALL;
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

static int store_marker(struct log_loader *log, const struct log_record *entry)
{
    enum event_type type = event_start_in(CHANNEL_marker);
    struct event *event =
        begin_on_thread(log, entry->kind == LOG_MARK ? event_instant_of(type) : type, entry);
    /* The messages may all differ, so they are kept out of the string pool. */
    event->name = clean(log, log->message, EVENT_NAME_MAX, entry->name);
    event->category = "roctx";
    return store(log);
}

/* Packets count from 0, which would mean no correlation. */
static uint64_t correlation_of(int64_t number)
{
    return (uint64_t)number + 1;
}

static int store_enqueue(struct log_loader *log, const struct log_record *entry)
{
    struct event *event = begin_on_thread(log, EVENT_rocm_api_hsa_core_instant, entry);
    event->name = name_of(log, entry->type);
    event->category = "hsa";
    event->correlation_id = correlation_of(entry->number);
    add_agent_and_queue(log, entry);
    add_packet(log, entry);
    add_argument(log, "kernel=", entry->kernel);
    return store(log);
}

/* The record's thread is the tracer's own. Only a kernel's `enqueue`, if any, has the real one. */
static int store_work(struct log_loader *log, const struct log_record *entry,
                      const struct log_record *enqueue)
{
    enum event_type type = entry->kind == LOG_KERNEL ? EVENT_rocm_gpu_kernel_dispatch_start
                           : entry->kind == LOG_COPY ? EVENT_rocm_gpu_memory_copy_start
                                                     : EVENT_rocm_api_region_start;
    struct event *event = begin(log, type, entry);
    event->category = name_of(log, entry->type);
    event->agent = agent_of(log, entry);
    event->queue_id = entry->queue;
    if (!entry->is_hcc)
        event->correlation_id = event->parent_id = correlation_of(entry->number);
    event->name = name_of(log, entry->kind == LOG_BARRIER ? entry->type : entry->name);
    if (entry->kind == LOG_KERNEL) {
        event->dispatch_id = entry->number;
        if (enqueue) {
            event->tid = enqueue->tid;
            event_set_launch_size(event, enqueue->grid, enqueue->workgroup);
        }
    } else if (entry->kind == LOG_COPY) {
        event->size = entry->size;
        infer_set_ends(event, infer_direction(event->name));
    } else {
        add_agent_and_queue(log, entry);
        if (entry->is_hcc)
            add_argument(log, "", entry->name);
    }
    if (entry->is_hcc && entry->kind != LOG_KERNEL && entry->number != EVENT_UNKNOWN)
        add_number(log, "sequence=", (uint64_t)entry->number);
    add_packet(log, entry);
    return store(log);
}

/* Keeps a kernel's enqueue or completion, to be paired with the other by store_kernels(). */
static int defer_kernel(struct log_loader *log, const struct log_record *entry)
{
    bool is_done = entry->kind == LOG_KERNEL;
    agent_of(log, entry); /* The GPU gets its number now, in the order of the log. */
    char *end = mempcpy(sort_queue_room(log->kernels), entry, RECORD_NUMBERS_SIZE);
    if (is_done)
        end += strlen(clean(log, end, EVENT_NAME_MAX, entry->name)) + 1;
    /* The tracer counts packets without a lock, so two may share a number, but not a signal. */
    struct sort_key key = {(uint64_t)entry->pid, (uint64_t)entry->number,
                           entry->signal << 1 | is_done};
    return sort_queue_commit(log->kernels, &key, end, log->writer->error);
}

static int store_kernels(struct log_loader *log)
{
    if (sort_queue_seal(log->kernels, "joining", log->writer->error) < 0)
        return -1;
    struct log_record enqueue = {0};
    struct log_record done = {.type = span_of("dispatch")};
    struct sort_key awaited = {0};
    const struct record *record;
    int status;
    while ((status = sort_queue_next(log->kernels, &record, log->writer->error)) > 0) {
        bool is_done = record->key.minor & 1;
        memcpy(is_done ? &done : &enqueue, record->bytes, RECORD_NUMBERS_SIZE);
        if (!is_done) {
            awaited = record->key;
            awaited.minor++;
            continue;
        }
        done.name = span_of((const char *)record->bytes + RECORD_NUMBERS_SIZE);
        if (store_work(log, &done, sort_key_compare(&record->key, &awaited) ? NULL : &enqueue) < 0)
            return -1;
    }
    return status;
}

static int take_line(struct log_loader *log, const struct log_line *line)
{
    struct log_record entry;
    if (!log_record_parse(&entry, line))
        return event_writer_reject(log->writer, TABLE, REJECTED_malformed, line->number);
    int64_t start = (int64_t)entry.start;
    int64_t end = (int64_t)entry.end;
    if (!times_are_sound(start, end))
        return event_writer_reject(log->writer, TABLE, times_flaw(start, end), line->number);
    entry.id = ++log->records;
    switch (entry.kind) {
    case LOG_HIP_CALL:
    case LOG_HSA_CALL:
        return store_call(log, &entry);
    case LOG_RANGE:
    case LOG_MARK:
        return store_marker(log, &entry);
    case LOG_KERNEL_ENQUEUE:
        return defer_kernel(log, &entry) < 0 ? -1 : store_enqueue(log, &entry);
    case LOG_BARRIER_ENQUEUE:
        return store_enqueue(log, &entry);
    default:
        return entry.kind == LOG_KERNEL && !entry.is_hcc ? defer_kernel(log, &entry)
                                                         : store_work(log, &entry, NULL);
    }
}

static int take_lines(struct log_loader *log, struct log_lines *lines)
{
    struct log_line line;
    int status;
    while ((status = log_lines_next(lines, &line, log->writer->error)) > 0) {
        if (take_line(log, &line) < 0)
            return -1;
    }
    return status < 0 ? -1 : store_kernels(log);
}

int log_load(FILE *file, uint64_t size_bytes, const char *program, const struct load *load,
             struct error *error)
{
    struct log_lines lines = {file, size_bytes, LINES_BLOCK, .progress = load->progress};
    progress_begin(load->progress, "reading", size_bytes);
    g_autoptr(GHashTable) handles = entity_table_new(g_free);
    g_autoptr(GString) raw_args = g_string_new(NULL);
    struct log_loader log = {event_writer_create(load, error),
                             sort_queue_create(load->temp_dir, load->progress), handles,
                             .raw_args = raw_args};
    int status = take_lines(&log, &lines);
    sort_queue_destroy(log.kernels);
    if (status == 0)
        status = event_writer_finish(log.writer, program, "");
    event_writer_destroy(log.writer);
    log_lines_clear(&lines);
    fclose(lines.file);
    return status;
}
