#include "replay/sched/sched_reader.h"

#include "replay/base/varint.h"
#include "replay/sched/kernel_model.h"
#include "replay/sort/sorter.h"

enum {
    /* While the trace is read, progress is counted in units of its time. */
    PROGRESS_UNIT_NS = 1 << 16
};

struct sched_reader {
    const struct sched_source *source;
    int64_t shift_ns;
    struct progress *progress;
    struct tid_match match;
    struct state_set *states;
    uint64_t last_call_ns; /* Nothing after this time is of interest. */

    /* These serve the load. An interval is written when it ends, so intervals need sorting. */
    struct task_table table;
    struct sorter *sorter;
    struct sort_writer *writer;
    struct error *error;
    bool has_failed;
    unsigned long steps;
    uint64_t reported_ns;

    struct merge *merge;
    struct sched_interval interval;
    const GArray *threads; /* Those that `interval` belongs to; or NULL. */
    unsigned delivered;    /* How many of them have been given it. */
};

struct sched_reader *sched_reader_create(const struct sched_source *source, int64_t shift_ns,
                                         const char *temp_dir, struct progress *progress)
{
    struct sched_reader *reader = g_new(struct sched_reader, 1);
    *reader = (struct sched_reader){source, shift_ns, progress, .states = state_set_create(),
                                    .sorter = sorter_create(temp_dir)};
    tid_match_init(&reader->match);
    return reader;
}

void sched_reader_destroy(struct sched_reader *reader)
{
    if (!reader)
        return;
    g_clear_pointer(&reader->merge, merge_close);
    g_clear_pointer(&reader->sorter, sorter_destroy);
    tid_match_clear(&reader->match);
    state_set_destroy(reader->states);
    g_free(reader);
}

void sched_reader_add_call(struct sched_reader *reader, uint32_t thread, int32_t pid, int64_t tid,
                           uint64_t begin_ns, uint64_t end_ns)
{
    struct profiled_thread *profiled = tid_match_thread(&reader->match, thread);
    int64_t raw_ns = (int64_t)begin_ns + reader->shift_ns;
    profiled->pid = pid;
    profiled->tid = tid;
    if (raw_ns >= reader->source->clock.first_ns && raw_ns <= reader->source->clock.last_ns)
        profiled_thread_add_call(profiled, begin_ns);
    reader->last_call_ns = MAX(reader->last_call_ns, end_ns);
}

void sched_reader_need(struct sched_reader *reader, uint32_t thread, uint64_t begin_ns,
                       uint64_t end_ns)
{
    window_widen(&tid_match_thread(&reader->match, thread)->needed, begin_ns, end_ns);
}

/* The temporary file is private to this process, so a record can hold the state's address. */
static void write_interval(void *context, uint32_t track, uint64_t begin_ns, uint64_t end_ns,
                           const struct thread_state *state)
{
    struct sched_reader *reader = context;
    if (reader->has_failed)
        return;
    const void *kept = state_set_add(reader->states, state);
    uint8_t *at = mempcpy(sort_writer_room(reader->writer), &kept, sizeof kept);
    at = varint_put(varint_put(at, end_ns - begin_ns), track);
    reader->has_failed = sort_writer_commit(reader->writer, &(struct sort_key){.major = begin_ns},
                                            at, reader->error) < 0;
}

static uint64_t to_profiler_clock(const struct sched_reader *reader, uint64_t raw_ns)
{
    int64_t ns;
    if (raw_ns > INT64_MAX || __builtin_sub_overflow((int64_t)raw_ns, reader->shift_ns, &ns))
        return UINT64_MAX;
    return (uint64_t)MAX(ns, 1);
}

/* An unidentified task may be one of the profiler's threads, which only a later switch shows. */
static bool has_read_enough(const struct sched_reader *reader)
{
    bool is_enough = reader->table.now_ns > reader->last_call_ns;
    for (unsigned i = 0; is_enough && i < reader->table.cpus->len; i++) {
        const struct sched_cpu *cpu = reader->table.cpus->pdata[i];
        is_enough = cpu->task != &cpu->unidentified || cpu->covered_from_ns > reader->last_call_ns;
    }
    return is_enough;
}

static int on_event(const struct kernel_event *raw, const struct kernel_scope *scope, void *context,
                    struct error *error)
{
    struct sched_reader *reader = context;
    if (G_UNLIKELY(!scope->has_switches)) {
        error_hint(error, "rocm-lttng record --kernel enables all that is needed");
        return fail(error, "it was recorded without the event sched_switch");
    }
    struct kernel_event event = *raw;
    event.time = to_profiler_clock(reader, raw->time);
    event.until_ns = to_profiler_clock(reader, raw->until_ns);
    kernel_model_apply(&reader->table, &event, scope);
    if (reader->has_failed)
        return -1;
    if (++reader->steps % PROGRESS_STRIDE || raw->time < reader->reported_ns)
        return 1;
    uint64_t units = (raw->time - reader->reported_ns) / PROGRESS_UNIT_NS;
    reader->reported_ns += units * PROGRESS_UNIT_NS;
    return progress_advance(reader->progress, units, error) < 0 ? -1 : !has_read_enough(reader);
}

int sched_reader_load(struct sched_reader *reader, struct error *error)
{
    const struct sched_source *source = reader->source;
    struct kernel_trace trace = {source->folders, .clock = source->clock, source->graph};
    reader->error = error;
    reader->reported_ns = (uint64_t)source->clock.first_ns;
    reader->writer = sort_writer_create();
    sort_writer_begin(reader->writer, reader->sorter, 0);
    task_table_init(&reader->table, &reader->match, write_interval, reader);
    progress_begin(reader->progress, "following",
                   ((uint64_t)source->clock.last_ns - reader->reported_ns) / PROGRESS_UNIT_NS);
    if (kernel_trace_read(&trace, on_event, reader, error) < 0)
        reader->has_failed = true;
    task_table_finish(&reader->table);
    tid_match_finish(&reader->match);
    int status = reader->has_failed ? -1 : sort_writer_flush(reader->writer, error);
    g_clear_pointer(&reader->writer, sort_writer_destroy);
    if (status < 0 || sorter_seal(reader->sorter, 1, reader->progress, error) < 0)
        return -1;
    reader->merge = sorter_merge(reader->sorter, NULL, NULL);
    return 0;
}

const struct thread_state *sched_reader_default(struct sched_reader *reader, uint32_t thread)
{
    enum sched_reason reason = tid_match_thread(&reader->match, thread)->reason;
    struct thread_state state = {SCHED_unknown, .reason = reason ? reason : UNKNOWN_not_covered};
    return state_set_add(reader->states, &state);
}

int sched_reader_next(struct sched_reader *reader, struct sched_interval *interval,
                      struct error *error)
{
    while (!reader->threads || reader->delivered == reader->threads->len) {
        const struct record *record;
        int status = reader->merge ? merge_next(reader->merge, &record, error) : 0;
        if (status <= 0) {
            /* The states may be kept for long, and one reader for each of many nodes. */
            g_clear_pointer(&reader->merge, merge_close);
            g_clear_pointer(&reader->sorter, sorter_destroy);
            return status;
        }
        const void *state;
        const uint8_t *at = record->bytes + sizeof state;
        memcpy(&state, record->bytes, sizeof state);
        uint64_t begin_ns = record->key.major;
        reader->interval =
            (struct sched_interval){begin_ns, begin_ns + varint_get(&at), .state = state};
        reader->threads = reader->match.tracks->pdata[varint_get(&at)];
        reader->delivered = 0;
    }
    *interval = reader->interval;
    interval->thread = g_array_index(reader->threads, uint32_t, reader->delivered++);
    return 1;
}
