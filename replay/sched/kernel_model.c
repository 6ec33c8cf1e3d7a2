#include "replay/sched/kernel_model.h"

#include <string.h>

static void on_switch(struct task_table *table, struct sched_cpu *cpu,
                      const struct kernel_event *event)
{
    struct sched_task *previous = cpu->task;
    struct sched_task *next = task_table_find(table, event->other.tid);
    task_set_name(previous, event->task.name);
    task_set_name(next, event->other.name);
    cpu_flush_waiting(table, event->cpu);
    task_enter(table, previous, event->is_asleep ? SCHED_blocked : SCHED_runnable);
    /* From now on it may be running on a CPU whose events are incomplete. */
    if (table->now_ns < table->gap_until_ns)
        task_invalidate(table, previous,
                        table->now_ns < table->loss_until_ns ? UNKNOWN_lost_events : UNKNOWN_none);

    bool runs_elsewhere = next->tid && next->state == SCHED_running;
    if (runs_elsewhere)
        cpu_reset(table, next->cpu, table->now_ns);
    /* If a wake-up is missing, a task's own records still show that it has not run meanwhile. */
    bool has_own_records = next->job && next->job->part;
    if (runs_elsewhere || (next->state == SCHED_blocked && !has_own_records))
        task_invalidate(table, next, UNKNOWN_missing_events);
    task_enter(table, next, SCHED_running);
    next->cpu = event->cpu;
    next->is_woken = false;
    cpu->task = next;
    cpu->depth = 0;
}

static void set_waker(struct task_table *table, struct sched_task *task,
                      const struct sched_cpu *cpu, bool has_timers)
{
    const struct sched_task *waker = cpu->task;
    /* A timer that the trace does not show would be mistaken for the task that it interrupts. */
    bool may_be_timer = !has_timers && (waker->is_in_user_mode ||
                                        (task->syscall && strstr(task->syscall, "sleep")));
    const char *interrupt = cpu->depth || waker->tid ? cpu_interrupt(cpu) : "an interrupt";
    bool is_by_task = !interrupt && *waker->name && !may_be_timer;
    g_strlcpy(task->waker,
              interrupt    ? interrupt
              : is_by_task ? waker->name
                           : "",
              sizeof task->waker);
    task->waker_pid = is_by_task ? waker->pid : 0;
    task->is_woken = true;
    if (is_by_task)
        task_set_waker(table, task, waker);
}

/* A wake-up can begin before the task has left its CPU, and end after it has. */
static void on_wake(struct task_table *table, const struct sched_cpu *cpu,
                    const struct kernel_event *event)
{
    struct sched_task *task = task_table_find(table, event->task.tid);
    uint32_t target = (uint32_t)event->target_cpu;
    if (event->type == KERNEL_waking && task->candidate)
        set_waker(table, task, cpu, event->has_timers);
    if (task->state == SCHED_running) {
        task->is_woken &= event->type == KERNEL_waking;
    } else if (table->now_ns >= table->gap_until_ns && target < KERNEL_CPUS_MAX) {
        if (task->state != SCHED_runnable || task->cpu != target)
            task_enter(table, task, SCHED_runnable);
        task->cpu = target;
    }
}

/* A wake-up first names the task's old CPU. If the task then moves, it never waited for that. */
static void on_migration(struct task_table *table, const struct sched_cpu *cpu,
                         const struct kernel_event *event)
{
    struct sched_task *task = task_table_find(table, event->task.tid);
    if (task->state != SCHED_runnable || (uint32_t)event->target_cpu >= KERNEL_CPUS_MAX)
        return;
    if (cpu->waking_tid != task->tid)
        task_flush(table, task);
    task->cpu = (uint32_t)event->target_cpu;
}

static void on_identity(struct task_table *table, const struct kernel_event *event)
{
    struct kernel_task ids = event->task;
    bool has_parent_in_job = false;
    if (event->type == KERNEL_fork) {
        const struct sched_task *parent = task_table_find(table, event->other.tid);
        bool is_process = ids.pid == ids.tid;
        ids.vpid = is_process ? ids.vtid : parent->level >= 0 ? parent->vpid : 0;
        has_parent_in_job = parent->job;
        task_table_remove(table, ids.tid);
    }
    struct sched_task *task = task_table_find(table, ids.tid);
    if (has_parent_in_job && task->tid)
        task_join_job(task, 0);
    task->pid = ids.pid ? ids.pid : task->pid;
    task_set_name(task, ids.name);
    task_set_ids(table, task, ids.vtid, ids.vpid, event->level);
    if (event->type == KERNEL_task && event->is_asleep && task->state == SCHED_unknown &&
        table->now_ns >= table->gap_until_ns)
        task_enter(table, task, SCHED_blocked);
}

static void on_interrupt(struct task_table *table, struct sched_cpu *cpu,
                         const struct kernel_event *event)
{
    task_flush(table, cpu->task);
    if (event->type == KERNEL_interrupt_exit)
        cpu->depth -= cpu->depth > 0;
    else if (cpu->depth++ < INTERRUPT_DEPTH_MAX)
        g_strlcpy(cpu->interrupts[cpu->depth - 1], event->name ? event->name : "an interrupt",
                  sizeof cpu->interrupts[0]);
}

/* Any task that is not running on another CPU may run on this one without a sign in the trace. */
static void on_gap(struct task_table *table, const struct kernel_event *event)
{
    enum sched_reason reason = event->is_loss ? UNKNOWN_lost_events : UNKNOWN_none;
    const struct sched_cpu *cpu = task_table_cpu(table, event->cpu);
    GHashTableIter all;
    void *item;
    g_hash_table_iter_init(&all, table->by_tid);
    while (g_hash_table_iter_next(&all, NULL, &item)) {
        struct sched_task *task = item;
        if ((task->state == SCHED_running && task != cpu->task) ||
            (task->state == SCHED_unknown && task->reason == reason) ||
            (task->job && task->job->is_self_reported))
            continue;
        task_flush(table, task);
        task_invalidate(table, task, reason);
    }
    cpu_reset(table, event->cpu, event->until_ns);
    table->gap_until_ns = MAX(table->gap_until_ns, event->until_ns);
    if (event->is_loss)
        table->loss_until_ns = MAX(table->loss_until_ns, event->until_ns);
}

/* A switch, or an event with a context, shows which task is on its CPU. */
static void check_current_task(struct task_table *table, const struct sched_cpu *cpu,
                               const struct kernel_event *event)
{
    const struct kernel_task *context = &event->context;
    int32_t tid = event->type == KERNEL_switch ? event->task.tid : context->tid;
    bool has_tid = event->type == KERNEL_switch || tid;
    if (!has_tid && !context->vtid)
        return;
    bool is_other = has_tid && cpu->task->tid != tid;
    struct sched_task *task = is_other ? task_table_find(table, tid) : cpu->task;
    task->pid = context->pid > 0 ? context->pid : task->pid;
    if (context->vtid && task->level != LEVEL_INNERMOST)
        task_set_ids(table, task, context->vtid, context->vpid, LEVEL_INNERMOST);
    if (is_other)
        cpu_identify(table, event->cpu, task);
}

static void on_cpu_event(struct task_table *table, const struct kernel_event *event)
{
    struct sched_cpu *cpu = task_table_cpu(table, event->cpu);
    if (table->now_ns < cpu->covered_from_ns)
        return;
    check_current_task(table, cpu, event);
    if (event->type == KERNEL_syscall_entry || event->type == KERNEL_syscall_exit) {
        cpu->task->syscall = event->name;
        cpu->task->is_in_user_mode = event->type == KERNEL_syscall_exit;
    } else if (event->type == KERNEL_switch) {
        on_switch(table, cpu, event);
    } else if (event->type == KERNEL_waking || event->type == KERNEL_wakeup) {
        on_wake(table, cpu, event);
    } else if (event->type == KERNEL_migration) {
        on_migration(table, cpu, event);
    } else {
        on_interrupt(table, cpu, event);
    }
    cpu->waking_tid = event->type == KERNEL_waking ? event->task.tid : 0;
}

void kernel_model_apply(struct task_table *table, const struct kernel_event *event)
{
    /* Packets begin before tracing does and end after it, so only events show what is covered. */
    bool is_first = !table->now_ns;
    if (event->type != KERNEL_gap || (event->is_loss && !is_first))
        table->now_ns = event->time_ns;
    for (unsigned i = 0; is_first && table->now_ns && i < table->cpus->len; i++)
        cpu_reset(table, i, table->now_ns);

    if (event->type == KERNEL_gap)
        on_gap(table, event);
    else if (event->type == KERNEL_free)
        task_table_remove(table, event->task.tid);
    else if (event->type == KERNEL_fork || event->type == KERNEL_task ||
             event->type == KERNEL_namespace)
        on_identity(table, event);
    else
        on_cpu_event(table, event);
}
