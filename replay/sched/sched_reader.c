#include "replay/sched/sched_reader.h"

#include "replay/base/varint.h"
#include "replay/sched/job_model.h"
#include "replay/sched/kernel_model.h"
#include "replay/sched/kernel_trace.h"
#include "replay/sort/sort_queue.h"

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
    struct job_model *job; /* For the collector's traces; otherwise NULL. */
    struct sort_queue *intervals;
    struct error *error;
    bool has_failed;
    unsigned long steps;
    uint64_t reported_ns;

    struct sched_interval interval;
    const GArray *threads; /* Those that `interval` belongs to; or NULL. */
    unsigned delivered;    /* How many of them have been given it. */
};

struct sched_reader *sched_reader_create(const struct sched_source *source, int64_t shift_ns,
                                         const char *temp_dir, struct progress *progress)
{
    struct sched_reader *reader = g_new(struct sched_reader, 1);
    *reader = (struct sched_reader){source, shift_ns, progress, .states = state_set_create(),
                                    .intervals = sort_queue_create(temp_dir, progress)};
    tid_match_init(&reader->match);
    return reader;
}

void sched_reader_destroy(struct sched_reader *reader)
{
    if (!reader)
        return;
    sort_queue_destroy(reader->intervals);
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
    const void *kept = state_set_add_bounded(reader->states, state, end_ns - begin_ns);
    uint8_t *at = mempcpy(sort_queue_room(reader->intervals), &kept, sizeof kept);
    at = varint_put(varint_put(at, end_ns - begin_ns), track);
    reader->has_failed = sort_queue_commit(reader->intervals, &(struct sort_key){.major = begin_ns},
                                           at, reader->error) < 0;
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

static int on_event(const struct kernel_event *event, void *context, struct error *error)
{
    struct sched_reader *reader = context;
    if (reader->job)
        job_model_apply(reader->job, event);
    else
        kernel_model_apply(&reader->table, event);
    if (reader->has_failed)
        return -1;
    uint64_t raw_ns = event->time_ns + (uint64_t)reader->shift_ns;
    if (++reader->steps % PROGRESS_STRIDE || raw_ns < reader->reported_ns)
        return 1;
    uint64_t units = (raw_ns - reader->reported_ns) / PROGRESS_UNIT_NS;
    reader->reported_ns += units * PROGRESS_UNIT_NS;
    return progress_advance(reader->progress, units, error) < 0 ? -1 : !has_read_enough(reader);
}

int sched_reader_load(struct sched_reader *reader, struct error *error)
{
    const struct reference *clock = &reader->source->clock;
    reader->error = error;
    reader->reported_ns = (uint64_t)clock->first_ns;
    task_table_init(&reader->table, &reader->match, write_interval, reader);
    if (source_kind_is_collected(reader->source->kind))
        reader->job = job_model_create(&reader->table);
    progress_begin(reader->progress, "following",
                   ((uint64_t)clock->last_ns - reader->reported_ns) / PROGRESS_UNIT_NS);
    if (kernel_trace_read(reader->source, reader->shift_ns, on_event, reader, error) < 0)
        reader->has_failed = true;
    task_table_finish(&reader->table);
    g_clear_pointer(&reader->job, job_model_destroy);
    tid_match_finish(&reader->match);
    return reader->has_failed ? -1 : sort_queue_seal(reader->intervals, NULL, error);
}

const struct thread_state *sched_reader_default(struct sched_reader *reader, uint32_t thread)
{
    const struct profiled_thread *profiled = tid_match_thread(&reader->match, thread);
    enum sched_reason reason = profiled->reason;
    /* All of the thread's events may have been among those that were lost. */
    if (reason == UNKNOWN_thread_not_found &&
        reader->table.loss_until_ns > profiled->needed.first_ns)
        reason = UNKNOWN_lost_events;
    struct thread_state state = {SCHED_unknown, .reason = reason ? reason : UNKNOWN_not_covered};
    return state_set_add(reader->states, &state);
}

void sched_reader_binding(struct sched_reader *reader, uint32_t thread, const char **cpus,
                          const char **numa_nodes)
{
    const struct cpu_set *set = &tid_match_thread(&reader->match, thread)->cpu_set;
    *cpus = set->cpus;
    *numa_nodes = set->numa_nodes;
}

int sched_reader_next(struct sched_reader *reader, struct sched_interval *interval,
                      struct error *error)
{
    while (!reader->threads || reader->delivered == reader->threads->len) {
        const struct record *record;
        int status = sort_queue_next(reader->intervals, &record, error);
        if (status <= 0)
            return status;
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
