#include "replay/sched/task_table.h"

void task_table_init(struct task_table *table, struct tid_match *match, interval_writer *write,
                     void *context)
{
    *table = (struct task_table){
        match,
        write,
        context,
        tid_match_begin(match),
        .by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .cpus = g_ptr_array_new_with_free_func(g_free),
        .waiting = g_ptr_array_new(),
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
}

struct sched_cpu *task_table_cpu(struct task_table *table, uint32_t number)
{
    while (G_UNLIKELY(table->cpus->len <= number)) {
        g_ptr_array_add(table->cpus, g_new0(struct sched_cpu, 1));
        cpu_reset(table, table->cpus->len - 1, 0);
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
    g_hash_table_remove(table->by_tid, GINT_TO_POINTER(tid));
}

void task_set_ids(struct task_table *table, struct sched_task *task, int32_t vtid, int32_t vpid,
                  int32_t level)
{
    if (task->tid <= 0 || vtid <= 0 || level < task->level)
        return;
    bool was_candidate = task->candidate;
    task->vtid = vtid;
    task->vpid = vpid;
    task->level = level;
    task->candidate = tid_match_identify(table->match, task->candidate, vtid, vpid, level >= 0);
    if (task->candidate && !was_candidate && task->state == SCHED_runnable)
        g_ptr_array_add(table->waiting, task);
}

static struct thread_state describe(struct task_table *table, const struct sched_task *task)
{
    const struct sched_cpu *cpu = task_table_cpu(table, task->cpu);
    const struct sched_task *holder = cpu->task;
    if (task->state == SCHED_running && cpu->depth > 0)
        return (struct thread_state){SCHED_interrupted, .by = cpu_interrupt(cpu)};
    if (task->state == SCHED_runnable && holder->tid == TID_UNIDENTIFIED)
        return (struct thread_state){SCHED_unknown, .reason = UNKNOWN_not_covered};
    if (task->state == SCHED_runnable && holder->tid)
        return (struct thread_state){SCHED_preempted, .by = *holder->name ? holder->name : NULL,
                                     .by_pid = holder->pid};
    if (task->state == SCHED_blocked)
        return (struct thread_state){SCHED_blocked, .syscall = task->syscall,
                                     .by = task->is_woken && *task->waker ? task->waker : NULL,
                                     .by_pid = task->is_woken ? task->waker_pid : 0};
    return (struct thread_state){task->state, .reason = task->reason};
}

static void flush_until(struct task_table *table, struct sched_task *task, uint64_t time_ns)
{
    uint64_t since_ns = task->since_ns;
    struct tid_candidate *candidate = task->candidate;
    task->since_ns = MAX(since_ns, time_ns);
    if (time_ns <= since_ns || (!candidate && task->tid != TID_UNIDENTIFIED))
        return;
    if (candidate && task->state != SCHED_unknown)
        tid_candidate_observe(candidate, since_ns, time_ns, task->state == SCHED_running);
    if ((task->state == SCHED_unknown && !task->reason) ||
        !window_meets(candidate ? &candidate->needed : &table->needed, since_ns, time_ns))
        return;
    if (!task->track) {
        task->track = table->match->tracks->len;
        g_ptr_array_add(table->match->tracks, NULL);
        if (candidate)
            g_array_append_val(candidate->tracks, task->track);
    }
    struct thread_state state = describe(table, task);
    table->write(table->context, task->track, since_ns, time_ns, &state);
}

void task_flush(struct task_table *table, struct sched_task *task)
{
    flush_until(table, task, table->now_ns);
}

static void set_state(struct task_table *table, struct sched_task *task, enum sched_state state)
{
    if (task->candidate && task->state == SCHED_runnable)
        g_ptr_array_remove_fast(table->waiting, task);
    if (task->candidate && state == SCHED_runnable)
        g_ptr_array_add(table->waiting, task);
    task->state = state;
    task->reason = UNKNOWN_none;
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
