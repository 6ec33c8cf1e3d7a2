#include "replay/analysis/idle/tasks.h"

void tasks_init(struct tasks *tasks, struct notes *notes, struct error *error)
{
    *tasks = (struct tasks){
        .notes = notes,
        .claims = claims_create(notes),
        .error = error,
        .by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .cpus = g_ptr_array_new_with_free_func(g_free),
        .waiting = g_ptr_array_new(),
    };
    g_ptr_array_add(notes->tracks, NULL);
    for (unsigned i = 0; i < notes->threads->len; i++) {
        const struct idle_thread *thread = notes->threads->pdata[i];
        window_widen(&tasks->needed, thread->needed.first_ns, thread->needed.last_ns);
    }
}

void tasks_clear(struct tasks *tasks)
{
    claims_destroy(tasks->claims);
    g_hash_table_destroy(tasks->by_tid);
    g_ptr_array_unref(tasks->cpus);
    g_ptr_array_unref(tasks->waiting);
}

struct cpu *tasks_cpu(struct tasks *tasks, uint32_t number)
{
    while (G_UNLIKELY(tasks->cpus->len <= number)) {
        g_ptr_array_add(tasks->cpus, g_new0(struct cpu, 1));
        cpu_forget(tasks, tasks->cpus->len - 1, 0);
    }
    return tasks->cpus->pdata[number];
}

struct task *tasks_find(struct tasks *tasks, int32_t tid)
{
    if (tid <= 0)
        return &tasks->idle;
    struct task *task = g_hash_table_lookup(tasks->by_tid, GINT_TO_POINTER(tid));
    if (!task) {
        task = g_new(struct task, 1);
        *task = (struct task){tid, .level = -1, .state = STATE_unknown};
        g_hash_table_insert(tasks->by_tid, GINT_TO_POINTER(tid), task);
        task_identify(tasks, task, tid, 0, -1);
    }
    return task;
}

void tasks_remove(struct tasks *tasks, struct task *task, uint64_t time_ns)
{
    task_become(tasks, task, STATE_unknown, time_ns);
    g_hash_table_remove(tasks->by_tid, GINT_TO_POINTER(task->tid));
}

void task_identify(struct tasks *tasks, struct task *task, int32_t vtid, int32_t vpid,
                   int32_t level)
{
    if (task->tid <= 0 || vtid <= 0 || level < task->level)
        return;
    bool had_claimant = task->claimant;
    task->vtid = vtid;
    task->vpid = vpid;
    task->level = level;
    task->claimant = claims_enter(tasks->claims, task->claimant, vtid, vpid, level >= 0);
    if (task->claimant && !had_claimant && task->state == STATE_runnable)
        g_ptr_array_add(tasks->waiting, task);
}

static void describe_running(struct tasks *tasks, const struct cpu *cpu, struct note *note)
{
    if (cpu->depth == 0)
        return;
    note->state = STATE_interrupted;
    note->by = notes_name(tasks->notes, cpu->interrupts[MIN(cpu->depth, INTERRUPT_DEPTH_MAX) - 1]);
}

static void describe_runnable(struct tasks *tasks, const struct task *holder, struct note *note)
{
    if (holder->tid == TID_STRANGER) {
        note->state = STATE_unknown;
        note->reason = REASON_not_covered;
    } else if (holder->tid) {
        note->state = STATE_preempted;
        note->by = notes_name(tasks->notes, *holder->name ? holder->name : NULL);
        note->by_pid = holder->pid;
    }
}

static void add_note(struct tasks *tasks, struct task *task, struct note *note)
{
    if (!task->track) {
        task->track = tasks->notes->tracks->len;
        g_ptr_array_add(tasks->notes->tracks, NULL);
        if (task->claimant)
            g_array_append_val(task->claimant->tracks, task->track);
    }
    note->thread = task->track;
    if (task->state == STATE_running) {
        describe_running(tasks, tasks_cpu(tasks, task->cpu), note);
    } else if (task->state == STATE_runnable) {
        describe_runnable(tasks, tasks_cpu(tasks, task->cpu)->task, note);
    } else if (task->state == STATE_blocked) {
        note->name = notes_name(tasks->notes, task->syscall);
        note->by = task->is_woken ? task->waker : 0;
        note->by_pid = task->is_woken ? task->waker_pid : 0;
    } else {
        note->reason = task->reason;
    }
    tasks->has_failed = tasks->has_failed || notes_add(tasks->notes, note, tasks->error) < 0;
}

void task_note(struct tasks *tasks, struct task *task, uint64_t time_ns)
{
    uint64_t since_ns = task->since_ns;
    if (time_ns <= since_ns)
        return;
    task->since_ns = time_ns;
    if (!task->claimant && task->tid != TID_STRANGER)
        return;
    if (task->claimant && task->state != STATE_unknown)
        claimant_observe(task->claimant, since_ns, time_ns, task->state == STATE_running);
    if ((task->state != STATE_unknown || task->reason) &&
        window_meets(task->claimant ? &task->claimant->needed : &tasks->needed, since_ns, time_ns))
        add_note(tasks, task, &(struct note){NOTE_state, since_ns, time_ns, .state = task->state});
}

static void set_state(struct tasks *tasks, struct task *task, enum idle_state state)
{
    if (task->claimant && task->state == STATE_runnable)
        g_ptr_array_remove_fast(tasks->waiting, task);
    if (task->claimant && state == STATE_runnable)
        g_ptr_array_add(tasks->waiting, task);
    task->state = state;
    task->reason = REASON_none;
}

void task_become(struct tasks *tasks, struct task *task, enum idle_state state, uint64_t time_ns)
{
    task_note(tasks, task, time_ns);
    set_state(tasks, task, state);
}

void task_doubt(struct tasks *tasks, struct task *task, enum idle_reason reason)
{
    set_state(tasks, task, STATE_unknown);
    task->reason = reason;
    task->syscall = NULL;
    task->is_in_user_mode = task->is_woken = false;
}

void cpu_forget(struct tasks *tasks, uint32_t number, uint64_t time_ns)
{
    struct cpu *cpu = tasks->cpus->pdata[number];
    cpu->stranger_ns = MAX(cpu->stranger_ns, time_ns);
    cpu->stranger = (struct task){TID_STRANGER, .state = STATE_running,
                                  .since_ns = cpu->stranger_ns, .cpu = number};
    cpu->task = &cpu->stranger;
    cpu->depth = 0;
}

/* What was noted of the stranger is the task's. */
static void adopt(struct tasks *tasks, const struct cpu *cpu, struct task *task)
{
    const struct task *stranger = &cpu->stranger;
    task_become(tasks, task, STATE_running, cpu->stranger_ns);
    task->since_ns = stranger->since_ns;
    task->syscall = stranger->syscall;
    task->is_in_user_mode = stranger->is_in_user_mode;
    if (!task->claimant)
        return;
    claimant_observe(task->claimant, cpu->stranger_ns, stranger->since_ns, true);
    if (stranger->track)
        g_array_append_val(task->claimant->tracks, stranger->track);
}

/* A switch went unseen: nothing tells whom the CPU ran, nor whether those who waited for it did. */
static void doubt_cpu(struct tasks *tasks, uint32_t number)
{
    task_doubt(tasks, tasks_cpu(tasks, number)->task, REASON_missing_events);
    for (unsigned i = tasks->waiting->len; i-- > 0;) {
        struct task *task = tasks->waiting->pdata[i];
        if (task->cpu == number)
            task_doubt(tasks, task, REASON_missing_events);
    }
}

void cpu_recognise(struct tasks *tasks, uint32_t number, struct task *task, uint64_t time_ns)
{
    struct cpu *cpu = tasks->cpus->pdata[number];
    bool was_stranger = cpu->task == &cpu->stranger;
    if (!was_stranger)
        doubt_cpu(tasks, number);
    if (task->tid && task->state == STATE_running)
        cpu_forget(tasks, task->cpu, time_ns);
    if (was_stranger && task->state == STATE_unknown && task->since_ns <= cpu->stranger_ns) {
        adopt(tasks, cpu, task);
    } else {
        task_doubt(tasks, task, task->reason ? task->reason : REASON_missing_events);
        task_become(tasks, task, STATE_running, time_ns);
    }
    task->cpu = number;
    cpu->task = task;
}
