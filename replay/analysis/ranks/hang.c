#include "replay/analysis/ranks/hang.h"

#include "replay/sched/sched_reader.h"

enum {
    /* A kernel is stuck if it ran this long, and this many times longer than those before it. */
    STUCK_MIN_NS = 10000000,
    STUCK_FACTOR = 5,
    STUCK_HISTORY = 32,
    /* The Linux state of each absent rank takes a read of its system trace. */
    STATES_READ_MAX = 8,
};

/* How one rank's recording ends. */
struct rank_ending {
    uint64_t unfinished; /* Its collectives that were called, and did not finish. */
    const char *name;    /* Of the last of them. */
    uint64_t start_ns;
    /* Its peers completed collectives after its last one, so its recording stopped early. */
    bool is_cut_short;
};

static bool ends_stuck(struct series *series)
{
    struct logged_span last = span_log_at(&series->log, series->log.count - 1);
    uint64_t longest_ns = STUCK_MIN_NS / STUCK_FACTOR;
    for (size_t i = 1; i < series->log.count && i <= STUCK_HISTORY; i++) {
        struct logged_span earlier = span_log_at(&series->log, series->log.count - 1 - i);
        longest_ns = MAX(longest_ns, earlier.end_ns - earlier.start_ns);
    }
    return last.end_ns > series->rank->matched_until_ns &&
           last.end_ns == series->rank->work.last_ns &&
           (last.end_ns - last.start_ns) / STUCK_FACTOR >= longest_ns;
}

static void mark_cut_short(const struct peer_group *group, struct rank_ending *endings)
{
    /* The start of the last kernel that any member completed. */
    uint64_t latest_ns = 0;
    bool has_latest = false;
    for (unsigned i = 0; i < group->series->len; i++) {
        struct series *series = group->series->pdata[i];
        size_t completed = series->log.count - ends_stuck(series);
        if (completed == 0)
            continue;
        uint64_t start_ns =
            common_time(series->rank, span_log_at(&series->log, completed - 1).start_ns);
        if (!has_latest || time_since(start_ns, latest_ns) > 0)
            latest_ns = start_ns;
        has_latest = true;
    }
    for (unsigned i = 0; has_latest && !group->is_mixed && i < group->series->len; i++) {
        const struct series *series = group->series->pdata[i];
        endings[series->rank->index].is_cut_short |=
            series->is_barrier &&
            time_since(latest_ns, common_time(series->rank, series->span.last_ns)) >
                TIMESTAMP_SLACK_NS;
    }
}

static void find_endings(struct job *job, struct rank_ending *endings)
{
    for (unsigned i = 0; i < job->groups->len; i++) {
        const struct peer_group *group = job->groups->pdata[i];
        mark_cut_short(group, endings);
        for (unsigned j = 0; j < group->series->len; j++) {
            struct series *series = group->series->pdata[j];
            struct logged_span last = span_log_at(&series->log, series->log.count - 1);
            struct rank_ending *ending = &endings[series->rank->index];
            if (!ends_stuck(series))
                continue;
            ending->unfinished = 1;
            ending->name = collective_name(job, &last);
            ending->start_ns = last.start_ns;
        }
    }
    for (unsigned i = 0; i < job->ranks->len; i++) {
        const struct job_rank *rank = job->ranks->pdata[i];
        const struct job_thread *thread = rank->thread;
        /* Calls that a graph captures have no kernels until the graph is launched. */
        bool is_captured = rank->graph_kernel_ns > thread->collective.start_ns;
        uint64_t unfinished = is_captured ? 0 : thread->calls - thread->completed_calls;
        endings[i].unfinished += unfinished;
        if (unfinished || (endings[i].unfinished && thread->calls && !is_captured)) {
            endings[i].name = thread->collective.name->str;
            endings[i].start_ns = thread->collective.start_ns;
        }
    }
}

/* Finds what Linux mostly did with a rank's thread once the others had called the collective. */
static int read_last_state(const struct job *job, struct job_rank *rank, struct error *error)
{
    const struct node_clock *clock = &job->driver->clocks[rank->result.node_index];
    const struct job_thread *thread = rank->thread;
    if (!clock->source || !thread->call.name)
        return 0;
    uint64_t from_ns = rank->node->component == job->hang.component
                           ? own_time(rank, job->hang.called_ns)
                           : thread->call.end_ns;
    const struct read_settings *settings = &job->driver->settings;
    struct sched_reader *reader = sched_reader_create(clock->source, clock->plan.shift.ns,
                                                      settings->temp_dir, settings->progress);
    sched_reader_add_call(reader, 0, thread->key.pid, thread->key.number, thread->call.start_ns,
                          thread->call.end_ns);
    sched_reader_need(reader, 0, from_ns, UINT64_MAX);
    g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
    const struct thread_state *longest = NULL;
    struct sched_interval interval;
    int status = sched_reader_load(reader, error);
    while (status >= 0 && (status = sched_reader_next(reader, &interval, error)) > 0) {
        if (interval.end_ns <= from_ns || interval.state->state == SCHED_unknown)
            continue;
        uint64_t ns = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, interval.state)) +
                      interval.end_ns - MAX(interval.begin_ns, from_ns);
        g_hash_table_insert(totals, (void *)interval.state, GSIZE_TO_POINTER(ns));
        if (ns > rank->last_state_ns) {
            rank->last_state_ns = ns;
            longest = interval.state;
        }
    }
    rank->last_state = longest ? thread_state_words(longest) : NULL;
    sched_reader_destroy(reader);
    return status;
}

int find_hang(struct job *job, struct error *error)
{
    g_autofree struct rank_ending *endings = g_new0(struct rank_ending, job->ranks->len);
    find_endings(job, endings);
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    unsigned count = 0;
    unsigned at_most = 0;
    for (unsigned i = 0; i < job->result.ranks->len; i++) {
        const struct rank_ending *ending =
            &endings[((struct job_rank *)job->result.ranks->pdata[i])->index];
        if (ending->is_cut_short)
            continue;
        at_most = ending->unfinished > most ? 1 : at_most + (ending->unfinished == most);
        least = MIN(least, ending->unfinished);
        most = MAX(most, ending->unfinished);
        count++;
    }
    /*
     * A host runs ahead of its GPU, so every rank may have unfinished calls. It then counts as a
     * hang only if most ranks have the same number of them.
     */
    bool awaits_missing = least == most && most > 0 && count > 1 && job->missing_ranks > 0;
    if (!awaits_missing && (least >= most || (least > 0 && 4 * at_most < 3 * count)))
        return 0;
    for (unsigned i = 0; i < job->result.ranks->len; i++) {
        struct job_rank *rank = job->result.ranks->pdata[i];
        const struct rank_ending *ending = &endings[rank->index];
        if (ending->is_cut_short)
            continue;
        if (ending->unfinished == least && !awaits_missing) {
            g_ptr_array_add(job->hang.absent, rank);
        } else if (job->hang.waiting++ == 0 || ending->unfinished == most) {
            job->hang.collective = ending->name;
            job->hang.called_ns = common_time(rank, ending->start_ns);
            job->hang.component = rank->node->component;
        }
    }
    for (unsigned i = 0; i < MIN(job->hang.absent->len, STATES_READ_MAX); i++) {
        if (read_last_state(job, job->hang.absent->pdata[i], error) < 0)
            return -1;
    }
    return 0;
}
