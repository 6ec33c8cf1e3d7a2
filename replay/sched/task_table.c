#include "replay/sched/task_table.h"

enum {
    /* One task's record of leaving a CPU comes less than this before the next one's of arriving. */
    SWITCH_MAX_NS = 50000
};

static void forget_sleep(struct job_task *job)
{
    g_clear_pointer(&job->file, g_free);
    g_clear_pointer(&job->peer, g_free);
    job->peer_pid = job->peer_tid = 0;
    job->is_major_fault = false;
    job->waker_state = NULL;
    waker_totals_clear(&job->totals);
}

static void task_free(void *item)
{
    struct sched_task *task = item;
    if (task->job) {
        forget_sleep(task->job);
        g_free(task->job->function);
        g_free(task->job->library);
    }
    g_free(task->job);
    g_free(task);
}

void task_table_init(struct task_table *table, struct tid_match *match, interval_writer *write,
                     void *context)
{
    *table = (struct task_table){
        match,
        write,
        context,
        tid_match_begin(match),
        .by_tid = g_hash_table_new_full(NULL, NULL, NULL, task_free),
        .cpus = g_ptr_array_new_with_free_func(g_free),
        .waiting = g_ptr_array_new(),
        .sleepers = g_ptr_array_new(),
        .waker_states = state_set_create(),
        .infers_job = true,
    };
}

static void flush_last(void *tid G_GNUC_UNUSED, void *task, void *table)
{
    task_flush(table, task);
}

void task_table_finish(struct task_table *table)
{
    g_hash_table_foreach(table->by_tid, flush_last, table);
    g_hash_table_destroy(table->by_tid);
    g_ptr_array_unref(table->cpus);
    g_ptr_array_unref(table->waiting);
    g_ptr_array_unref(table->sleepers);
    state_set_destroy(table->waker_states);
}

struct sched_cpu *task_table_cpu(struct task_table *table, uint32_t number)
{
    while (G_UNLIKELY(table->cpus->len <= number)) {
        g_ptr_array_add(table->cpus, g_new0(struct sched_cpu, 1));
        cpu_reset(table, table->cpus->len - 1, table->begin_ns);
    }
    return table->cpus->pdata[number];
}

struct sched_task *task_table_find(struct task_table *table, int32_t tid)
{
    if (tid <= 0)
        return &table->idle;
    struct sched_task *task = g_hash_table_lookup(table->by_tid, GINT_TO_POINTER(tid));
    if (!task) {
        task = g_new(struct sched_task, 1);
        *task = (struct sched_task){tid, .level = -1, .state = SCHED_unknown};
        g_hash_table_insert(table->by_tid, GINT_TO_POINTER(tid), task);
        task_set_ids(table, task, tid, 0, -1);
    }
    return task;
}

void task_table_remove(struct task_table *table, int32_t tid)
{
    struct sched_task *task = g_hash_table_lookup(table->by_tid, GINT_TO_POINTER(tid));
    if (!task)
        return;
    if (task->state == SCHED_running) {
        cpu_reset(table, task->cpu, table->now_ns);
        task_invalidate(table, task, UNKNOWN_missing_events);
    }
    task_enter(table, task, SCHED_unknown);
    for (unsigned i = 0; task->job && i < table->sleepers->len; i++)
        waker_totals_remove(&((struct sched_task *)table->sleepers->pdata[i])->job->totals, tid);
    g_hash_table_remove(table->by_tid, GINT_TO_POINTER(tid));
}

void task_set_ids(struct task_table *table, struct sched_task *task, int32_t vtid, int32_t vpid,
                  int32_t level)
{
    if (task->tid <= 0 || vtid <= 0 || level < task->level)
        return;
    bool is_listed = task->candidate || task->job;
    task->vtid = vtid;
    task->vpid = vpid;
    task->level = level;
    task->candidate = tid_match_identify(table->match, task->candidate, vtid, vpid, level >= 0);
    if (task->candidate && !is_listed && task->state == SCHED_runnable)
        g_ptr_array_add(table->waiting, task);
    if (table->infers_job &&
        (task->candidate || g_hash_table_contains(table->match->pids, GINT_TO_POINTER(vpid))))
        task_join_job(task, 0);
}

void task_set_name(struct sched_task *task, const char *name)
{
    if (name && strncmp(task->name, name, sizeof task->name - 1) != 0)
        g_strlcpy(task->name, name, sizeof task->name);
}

void task_join_job(struct sched_task *task, unsigned part)
{
    if (!task->job) {
        task->job = g_new0(struct job_task, 1);
        task->job->part = part;
    }
}

static void count_demand(const struct sched_task *task, int32_t change)
{
    if (task->job && task->job->cpu_set &&
        (task->state == SCHED_running || task->state == SCHED_runnable))
        task->job->cpu_set->demand += change;
}

void task_set_cpu_set(struct sched_task *task, struct cpu_set *set)
{
    count_demand(task, -1);
    task->job->cpu_set = set;
    count_demand(task, 1);
    if (task->candidate)
        task->candidate->cpu_set = *set;
}

static struct thread_state preempted_by(const struct sched_task *holder)
{
    return (struct thread_state){SCHED_preempted, .by = *holder->name ? holder->name : NULL,
                                 .by_pid = holder->pid};
}

static struct thread_state describe_waiting(struct task_table *table, const struct sched_task *task)
{
    const struct job_task *job = task->job;
    if (job && job->is_throttled)
        return (struct thread_state){SCHED_runnable, .detail = DETAIL_throttled};
    const struct sched_cpu *cpu = task_table_cpu(table, task->cpu);
    const struct sched_task *holder = job && job->is_self_reported ? cpu->job_task : cpu->task;
    bool is_sampled = job && job->sample_period_ns;
    if (!holder && !is_sampled) {
        bool is_outside = table->now_ns - cpu->job_task_left_ns > SWITCH_MAX_NS &&
                          task->since_ns >= table->job_loss_until_ns;
        return (struct thread_state){SCHED_preempted,
                                     .by = is_outside ? "a task outside the job" : NULL};
    }
    if (!is_sampled && holder->tid == TID_UNIDENTIFIED)
        return (struct thread_state){SCHED_unknown, .reason = UNKNOWN_not_covered};
    if (!is_sampled && !holder->tid)
        return (struct thread_state){.state = SCHED_runnable};

    struct thread_state state =
        is_sampled ? (struct thread_state){.state = SCHED_preempted} : preempted_by(holder);
    const struct cpu_set *set = job ? job->cpu_set : NULL;
    bool is_by_job = !is_sampled && holder->job;
    if (set && set->cpu_count < table->node_cpu_count &&
        (((is_by_job || is_sampled) && set->demand > set->cpu_count) ||
         (is_by_job && set->cpu_count == 1))) {
        state.detail = DETAIL_too_few_cpus;
        state.cpus = set->cpus;
    }
    return state;
}

static struct thread_state describe(struct task_table *table, const struct sched_task *task)
{
    static const struct job_task no_job;
    const struct job_task *job = task->job ? task->job : &no_job;
    struct thread_state state = {task->state, .reason = task->reason};
    if (task->state == SCHED_runnable) {
        state = describe_waiting(table, task);
    } else if (task->state == SCHED_running) {
        state.by = job->is_self_reported ? NULL : cpu_interrupt(task_table_cpu(table, task->cpu));
        state.state = state.by ? SCHED_interrupted : SCHED_running;
        state.function = job->function_ns && !state.by ? job->function : NULL;
        state.library = job->function_ns && !state.by ? job->library : NULL;
    } else if (task->state == SCHED_blocked) {
        state.syscall = task->syscall;
        state.by = task->is_woken && *task->waker ? task->waker : NULL;
        state.by_pid = task->is_woken ? task->waker_pid : 0;
        state.detail = job->is_major_fault ? DETAIL_major_fault : DETAIL_none;
        state.file = job->file;
        state.peer = job->peer;
        state.peer_pid = job->peer_pid;
        state.waker = job->waker_state;
    }
    state.sample_period_ns = state.state == SCHED_unknown ? 0 : job->sample_period_ns;
    return state;
}

/* Adds the task's state, from when it was last written out, to the totals of a sleeping task. */
static void add_to_totals(struct task_table *table, struct sched_task *sleeper,
                          const struct sched_task *task, uint64_t until_ns)
{
    uint64_t from_ns = MAX(task->since_ns, sleeper->since_ns);
    if (sleeper == task || sleeper->job->part != task->job->part || until_ns <= from_ns ||
        task->state == SCHED_unknown)
        return;
    struct thread_state state = describe(table, task);
    waker_totals_add(&sleeper->job->totals, table->waker_states, task->tid, &state,
                     until_ns - from_ns);
}

void task_set_waker(struct task_table *table, struct sched_task *task,
                    const struct sched_task *waker)
{
    if (!task->job || !waker->job || task->state != SCHED_blocked)
        return;
    add_to_totals(table, task, waker, table->now_ns);
    task->job->waker_state =
        waker_totals_majority(&task->job->totals, waker->tid, table->now_ns - task->since_ns);
}

static void write_state(struct task_table *table, struct sched_task *task, uint64_t until_ns)
{
    struct tid_candidate *candidate = task->candidate;
    /* A sampled state is too coarse to compare with a call's time, so it counts as running. */
    if (candidate && task->state != SCHED_unknown)
        tid_candidate_observe(candidate, task->since_ns, until_ns,
                              task->state == SCHED_running ||
                                  (task->job && task->job->sample_period_ns));
    if ((task->state == SCHED_unknown && !task->reason) ||
        !window_meets(candidate ? &candidate->needed : &table->needed, task->since_ns, until_ns))
        return;
    if (!task->track) {
        task->track = table->match->tracks->len;
        g_ptr_array_add(table->match->tracks, NULL);
        if (candidate)
            g_array_append_val(candidate->tracks, task->track);
    }
    struct thread_state state = describe(table, task);
    table->write(table->context, task->track, task->since_ns, until_ns, &state);
}

static void flush_until(struct task_table *table, struct sched_task *task, uint64_t time_ns)
{
    while (task->since_ns < time_ns) {
        struct job_task *job = task->job;
        bool has_function = job && job->function_ns && task->state == SCHED_running;
        uint64_t ns = time_ns - task->since_ns;
        ns = has_function ? MIN(ns, job->function_ns) : ns;
        if (task->candidate || task->tid == TID_UNIDENTIFIED)
            write_state(table, task, task->since_ns + ns);
        for (unsigned i = 0; job && i < table->sleepers->len; i++)
            add_to_totals(table, table->sleepers->pdata[i], task, task->since_ns + ns);
        task->since_ns += ns;
        if (has_function)
            job->function_ns -= ns;
    }
}

void cpu_flush_waiting(struct task_table *table, uint32_t number)
{
    for (unsigned i = 0; i < table->waiting->len; i++) {
        struct sched_task *waiting = table->waiting->pdata[i];
        if (waiting->cpu == number)
            task_flush(table, waiting);
    }
}

void task_flush(struct task_table *table, struct sched_task *task)
{
    flush_until(table, task, table->now_ns);
}

static void set_state(struct task_table *table, struct sched_task *task, enum sched_state state)
{
    if (task->state == SCHED_runnable && (task->candidate || task->job))
        g_ptr_array_remove_fast(table->waiting, task);
    if (state == SCHED_runnable && (task->candidate || task->job))
        g_ptr_array_add(table->waiting, task);
    if (task->job && task->state == SCHED_blocked) {
        g_ptr_array_remove_fast(table->sleepers, task);
        forget_sleep(task->job);
        /* The collector names the call of each sleep, and does not report its end. */
        task->syscall = task->job->part ? NULL : task->syscall;
    }
    if (task->job && task->candidate && state == SCHED_blocked)
        g_ptr_array_add(table->sleepers, task);
    if (task->job && state != SCHED_running && state != SCHED_runnable)
        task->job->function_ns = 0;
    count_demand(task, -1);
    task->state = state;
    task->reason = UNKNOWN_none;
    count_demand(task, 1);
}

void task_enter(struct task_table *table, struct sched_task *task, enum sched_state state)
{
    task_flush(table, task);
    set_state(table, task, state);
}

void task_invalidate(struct task_table *table, struct sched_task *task, enum sched_reason reason)
{
    set_state(table, task, SCHED_unknown);
    task->reason = reason;
    task->syscall = NULL;
    task->is_in_user_mode = task->is_woken = false;
}

void cpu_reset(struct task_table *table, uint32_t number, uint64_t time_ns)
{
    struct sched_cpu *cpu = table->cpus->pdata[number];
    cpu->covered_from_ns = MAX(cpu->covered_from_ns, time_ns);
    cpu->unidentified = (struct sched_task){TID_UNIDENTIFIED, .state = SCHED_running,
                                            .since_ns = cpu->covered_from_ns, .cpu = number};
    cpu->task = &cpu->unidentified;
    cpu->depth = 0;
}

/* Gives the task all that was written out for the CPU's unidentified task. */
static void adopt(struct task_table *table, const struct sched_cpu *cpu, struct sched_task *task)
{
    const struct sched_task *unidentified = &cpu->unidentified;
    flush_until(table, task, cpu->covered_from_ns);
    set_state(table, task, SCHED_running);
    task->since_ns = unidentified->since_ns;
    task->syscall = unidentified->syscall;
    task->is_in_user_mode = unidentified->is_in_user_mode;
    if (task->candidate)
        tid_candidate_observe(task->candidate, cpu->covered_from_ns, task->since_ns, true);
    if (task->candidate && unidentified->track)
        g_array_append_val(task->candidate->tracks, unidentified->track);
}

void cpu_identify(struct task_table *table, uint32_t number, struct sched_task *task)
{
    struct sched_cpu *cpu = table->cpus->pdata[number];
    bool was_unidentified = cpu->task == &cpu->unidentified;
    /* Otherwise a switch is missing, so the tasks that waited for the CPU may have run. */
    if (!was_unidentified)
        task_invalidate(table, cpu->task, UNKNOWN_missing_events);
    for (unsigned i = table->waiting->len; !was_unidentified && i-- > 0;) {
        struct sched_task *waiting = table->waiting->pdata[i];
        if (waiting->cpu == number)
            task_invalidate(table, waiting, UNKNOWN_missing_events);
    }
    if (task->tid && task->state == SCHED_running)
        cpu_reset(table, task->cpu, table->now_ns);
    if (was_unidentified && task->state == SCHED_unknown &&
        task->since_ns <= cpu->covered_from_ns) {
        adopt(table, cpu, task);
    } else {
        task_invalidate(table, task, task->reason ? task->reason : UNKNOWN_missing_events);
        task_enter(table, task, SCHED_running);
    }
    task->cpu = number;
    cpu->task = task;
}
