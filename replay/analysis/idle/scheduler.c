#include "replay/analysis/idle/scheduler.h"

#include <string.h>

#include "replay/analysis/idle/tasks.h"

enum {
    /* A context gives the ids of a task's innermost namespace, however deep that is. */
    LEVEL_INNERMOST = INT32_MAX,
    /* Progress is counted in these. */
    PROGRESS_UNIT_NS = 1 << 16,
};

struct scheduler {
    struct tasks tasks;
    uint64_t now_ns;       /* Of the latest event; 0 before the first. */
    uint64_t blind_ns;     /* Some CPU is blind until then, */
    uint64_t loss_ns;      /* and until then because of a loss. */
    uint64_t last_call_ns; /* Nothing later tells about a thread. */
    uint64_t reported_ns;
    unsigned long steps;
};

static void take_name(struct task *task, const char *name)
{
    if (name && strncmp(task->name, name, sizeof task->name - 1) != 0)
        g_strlcpy(task->name, name, sizeof task->name);
}

/* A task with no CPU may be running on one that is blind. */
static void doubt_if_blind(struct scheduler *scheduler, struct task *task)
{
    if (scheduler->now_ns < scheduler->blind_ns)
        task_doubt(&scheduler->tasks, task,
                   scheduler->now_ns < scheduler->loss_ns ? REASON_lost_events : REASON_none);
}

static void take_from(struct scheduler *scheduler, uint32_t cpu, struct task *task, bool is_asleep)
{
    struct tasks *tasks = &scheduler->tasks;
    for (unsigned i = 0; i < tasks->waiting->len; i++) {
        struct task *waiting = tasks->waiting->pdata[i];
        if (waiting->cpu == cpu)
            task_note(tasks, waiting, scheduler->now_ns);
    }
    task_become(tasks, task, is_asleep ? STATE_blocked : STATE_runnable, scheduler->now_ns);
    doubt_if_blind(scheduler, task);
}

static void give_to(struct scheduler *scheduler, uint32_t cpu, struct task *task)
{
    struct tasks *tasks = &scheduler->tasks;
    if (task->tid && task->state == STATE_running) {
        cpu_forget(tasks, task->cpu, scheduler->now_ns);
        task_doubt(tasks, task, REASON_missing_events);
    } else if (task->state == STATE_blocked) {
        task_doubt(tasks, task, REASON_missing_events);
    }
    task_become(tasks, task, STATE_running, scheduler->now_ns);
    task->cpu = cpu;
    task->is_woken = false;
    tasks_cpu(tasks, cpu)->task = task;
    tasks_cpu(tasks, cpu)->depth = 0;
}

static void take_switch(struct scheduler *scheduler, const struct kernel_event *event)
{
    struct task *before = tasks_cpu(&scheduler->tasks, event->cpu)->task;
    struct task *after = tasks_find(&scheduler->tasks, event->other.tid);
    take_name(before, event->task.name);
    take_name(after, event->other.name);
    take_from(scheduler, event->cpu, before, event->is_asleep);
    give_to(scheduler, event->cpu, after);
}

static void name_waker(struct tasks *tasks, struct task *task, const struct cpu *cpu,
                       const struct kernel_scope *scope)
{
    const struct task *waker = cpu->task;
    /* A timer that the trace does not show would pass for the task that it interrupts. */
    bool may_be_timer = !scope->has_timers && (waker->is_in_user_mode ||
                                               (task->syscall && strstr(task->syscall, "sleep")));
    const char *name = NULL;
    task->waker_pid = 0;
    if (cpu->depth > 0) {
        name = cpu->interrupts[MIN(cpu->depth, INTERRUPT_DEPTH_MAX) - 1];
    } else if (waker->tid == 0) {
        name = "an interrupt";
    } else if (*waker->name && !may_be_timer) {
        name = waker->name;
        task->waker_pid = waker->pid;
    }
    task->waker = notes_name(tasks->notes, name);
}

/* A wake-up can begin before the task has left its CPU, and end after. */
static void take_wake(struct scheduler *scheduler, const struct kernel_event *event,
                      const struct kernel_scope *scope)
{
    struct tasks *tasks = &scheduler->tasks;
    struct task *task = tasks_find(tasks, event->task.tid);
    if (event->type == KERNEL_waking && task->claimant) {
        name_waker(tasks, task, tasks_cpu(tasks, event->cpu), scope);
        task->is_woken = true;
    }
    if (task->state == STATE_running) {
        task->is_woken &= event->type == KERNEL_waking;
        return;
    }
    if (scheduler->now_ns < scheduler->blind_ns || (uint32_t)event->target_cpu >= KERNEL_CPUS_MAX)
        return;
    if (task->state != STATE_runnable || task->cpu != (uint32_t)event->target_cpu)
        task_become(tasks, task, STATE_runnable, scheduler->now_ns);
    task->cpu = (uint32_t)event->target_cpu;
}

/* A wake-up begins by naming the task's old CPU, which it has not waited for if it then moves. */
static void take_migration(struct scheduler *scheduler, const struct cpu *cpu,
                           const struct kernel_event *event)
{
    struct task *task = tasks_find(&scheduler->tasks, event->task.tid);
    if (task->state != STATE_runnable || (uint32_t)event->target_cpu >= KERNEL_CPUS_MAX)
        return;
    if (cpu->waking_tid != task->tid)
        task_note(&scheduler->tasks, task, scheduler->now_ns);
    task->cpu = (uint32_t)event->target_cpu;
}

static void remove_task(struct scheduler *scheduler, int32_t tid)
{
    struct tasks *tasks = &scheduler->tasks;
    struct task *task = g_hash_table_lookup(tasks->by_tid, GINT_TO_POINTER(tid));
    if (task && task->state == STATE_running) {
        cpu_forget(tasks, task->cpu, scheduler->now_ns);
        task_doubt(tasks, task, REASON_missing_events);
    }
    if (task)
        tasks_remove(tasks, task, scheduler->now_ns);
}

static void take_identity(struct scheduler *scheduler, const struct kernel_event *event)
{
    struct tasks *tasks = &scheduler->tasks;
    struct kernel_task told = event->task;
    if (event->type == KERNEL_fork) {
        const struct task *parent = tasks_find(tasks, event->other.tid);
        bool is_process = told.pid == told.tid;
        told.vpid = is_process ? told.vtid : parent->level >= 0 ? parent->vpid : 0;
        remove_task(scheduler, told.tid);
    }
    struct task *task = tasks_find(tasks, told.tid);
    task->pid = told.pid ? told.pid : task->pid;
    take_name(task, told.name);
    task_identify(tasks, task, told.vtid, told.vpid, event->level);
    if (event->type == KERNEL_task && event->is_asleep && task->state == STATE_unknown &&
        scheduler->now_ns >= scheduler->blind_ns)
        task_become(tasks, task, STATE_blocked, scheduler->now_ns);
}

static void take_interrupt(struct scheduler *scheduler, struct cpu *cpu,
                           const struct kernel_event *event)
{
    task_note(&scheduler->tasks, cpu->task, scheduler->now_ns);
    if (event->type == KERNEL_interrupt_exit)
        cpu->depth -= cpu->depth > 0;
    else if (cpu->depth++ < INTERRUPT_DEPTH_MAX)
        g_strlcpy(cpu->interrupts[cpu->depth - 1], event->name ? event->name : "an interrupt",
                  sizeof cpu->interrupts[0]);
}

static void take_blindness(struct scheduler *scheduler, const struct kernel_event *event,
                           uint64_t until_ns)
{
    struct tasks *tasks = &scheduler->tasks;
    enum idle_reason reason = event->is_loss ? REASON_lost_events : REASON_none;
    const struct cpu *cpu = tasks_cpu(tasks, event->cpu);
    GHashTableIter all;
    void *item;
    g_hash_table_iter_init(&all, tasks->by_tid);
    while (g_hash_table_iter_next(&all, NULL, &item)) {
        struct task *task = item;
        if ((task->state == STATE_running && task != cpu->task) ||
            (task->state == STATE_unknown && task->reason == reason))
            continue;
        task_note(tasks, task, scheduler->now_ns);
        task_doubt(tasks, task, reason);
    }
    cpu_forget(tasks, event->cpu, until_ns);
    scheduler->blind_ns = MAX(scheduler->blind_ns, until_ns);
    scheduler->loss_ns = event->is_loss ? MAX(scheduler->loss_ns, until_ns) : scheduler->loss_ns;
}

/* Whom the event shows on its CPU. */
static void take_presence(struct scheduler *scheduler, const struct cpu *cpu,
                          const struct kernel_event *event)
{
    struct tasks *tasks = &scheduler->tasks;
    const struct kernel_task *context = &event->context;
    int32_t tid = event->type == KERNEL_switch ? event->task.tid : context->tid;
    if (event->type != KERNEL_switch && !tid && !context->vtid)
        return;
    bool is_known = event->type == KERNEL_switch || tid;
    bool is_other = is_known && cpu->task->tid != tid;
    struct task *task = is_other ? tasks_find(tasks, tid) : cpu->task;
    task->pid = context->pid ? context->pid : task->pid;
    if (context->vtid && task->level != LEVEL_INNERMOST)
        task_identify(tasks, task, context->vtid, context->vpid, LEVEL_INNERMOST);
    if (is_other)
        cpu_recognise(tasks, event->cpu, task, scheduler->now_ns);
}

static void take_activity(struct scheduler *scheduler, const struct kernel_event *event,
                          const struct kernel_scope *scope)
{
    struct cpu *cpu = tasks_cpu(&scheduler->tasks, event->cpu);
    if (scheduler->now_ns < cpu->stranger_ns)
        return;
    take_presence(scheduler, cpu, event);
    if (event->type == KERNEL_syscall_entry || event->type == KERNEL_syscall_exit) {
        cpu->task->syscall = event->name;
        cpu->task->is_in_user_mode = event->type == KERNEL_syscall_exit;
    } else if (event->type == KERNEL_switch) {
        take_switch(scheduler, event);
    } else if (event->type == KERNEL_waking || event->type == KERNEL_wakeup) {
        take_wake(scheduler, event, scope);
    } else if (event->type == KERNEL_migration) {
        take_migration(scheduler, cpu, event);
    } else {
        take_interrupt(scheduler, cpu, event);
    }
    cpu->waking_tid = event->type == KERNEL_waking ? event->task.tid : 0;
}

static uint64_t on_our_clock(const struct scheduler *scheduler, uint64_t raw_ns)
{
    int64_t ns;
    if (raw_ns > INT64_MAX ||
        __builtin_sub_overflow((int64_t)raw_ns, scheduler->tasks.notes->settings.shift_ns, &ns))
        return UINT64_MAX;
    return (uint64_t)MAX(ns, 1);
}

/* Packets begin before tracing does, and end after it, so only events tell what is covered. */
static void move_on(struct scheduler *scheduler, const struct kernel_event *event)
{
    if (event->type == KERNEL_blind && (!event->is_loss || !scheduler->now_ns))
        return;
    bool is_first = !scheduler->now_ns;
    scheduler->now_ns = on_our_clock(scheduler, event->time);
    for (unsigned i = 0; is_first && i < scheduler->tasks.cpus->len; i++)
        cpu_forget(&scheduler->tasks, i, scheduler->now_ns);
}

/* A stranger may be one of our threads, which only a later switch can tell. */
static bool is_done(const struct scheduler *scheduler)
{
    bool is_done = scheduler->now_ns > scheduler->last_call_ns;
    for (unsigned i = 0; is_done && i < scheduler->tasks.cpus->len; i++) {
        const struct cpu *cpu = scheduler->tasks.cpus->pdata[i];
        is_done = cpu->task != &cpu->stranger || cpu->stranger_ns > scheduler->last_call_ns;
    }
    return is_done;
}

static int take(const struct kernel_event *event, const struct kernel_scope *scope, void *context,
                struct error *error)
{
    struct scheduler *scheduler = context;
    if (G_UNLIKELY(!scope->has_switches)) {
        error_hint(error, "rocm-lttng record --kernel enables all that is needed");
        return fail(error, "it was recorded without the event sched_switch");
    }
    move_on(scheduler, event);
    if (event->type == KERNEL_blind)
        take_blindness(scheduler, event, on_our_clock(scheduler, event->until_ns));
    else if (event->type == KERNEL_free)
        remove_task(scheduler, event->task.tid);
    else if (event->type == KERNEL_fork || event->type == KERNEL_task ||
             event->type == KERNEL_namespace)
        take_identity(scheduler, event);
    else
        take_activity(scheduler, event, scope);
    if (scheduler->tasks.has_failed)
        return -1;
    if (++scheduler->steps % PROGRESS_STRIDE || event->time < scheduler->reported_ns)
        return 1;
    uint64_t units = (event->time - scheduler->reported_ns) / PROGRESS_UNIT_NS;
    scheduler->reported_ns += units * PROGRESS_UNIT_NS;
    if (progress_advance(scheduler->tasks.notes->settings.progress, units, error) < 0)
        return -1;
    return !is_done(scheduler);
}

static void note_last(void *tid G_GNUC_UNUSED, void *task, void *context)
{
    struct scheduler *scheduler = context;
    task_note(&scheduler->tasks, task, scheduler->now_ns);
}

int scheduler_follow(struct notes *notes, struct error *error)
{
    const struct kernel_trace *trace = notes->settings.system;
    struct scheduler scheduler = {.reported_ns = (uint64_t)trace->clock.first_ns};
    tasks_init(&scheduler.tasks, notes, error);
    for (unsigned i = 0; i < notes->threads->len; i++) {
        const struct idle_thread *thread = notes->threads->pdata[i];
        scheduler.last_call_ns = MAX(scheduler.last_call_ns, thread->call_end_ns);
    }
    progress_begin(notes->settings.progress, "following",
                   ((uint64_t)trace->clock.last_ns - scheduler.reported_ns) / PROGRESS_UNIT_NS);
    int status = kernel_trace_read(trace, take, &scheduler, error);
    if (status == 0) {
        g_hash_table_foreach(scheduler.tasks.by_tid, note_last, &scheduler);
        claims_settle(scheduler.tasks.claims);
        status = scheduler.tasks.has_failed ? -1 : 0;
    }
    tasks_clear(&scheduler.tasks);
    return status;
}
