#include "replay/sched/job_model.h"

#include "replay/sched/kernel_model.h"

enum {
    /* No tid needs more bits. A task's key has the number of its PID namespace above them. */
    TID_BITS = 22,
    NAMESPACES_MAX = INT32_MAX >> TID_BITS,
    /* If no further sample comes, the last one also stands for this much time after it. */
    SAMPLE_TAIL_NS = 3300000,
};

/* One rank's trace. */
struct job_part {
    int32_t key_base; /* It is 0 if the rank's tids are the kernel's own. */
    uint64_t loss_until_ns;
};

struct job_model {
    struct task_table *table;
    GArray *parts;
    GArray *namespaces;   /* Of inodes. The first is 0. */
    GHashTable *cpu_sets; /* By their lists of CPUs. */
    unsigned node_part;   /* The part that is tracing the node; or 0. */
};

struct job_model *job_model_create(struct task_table *table)
{
    struct job_model model = {table, g_array_new(FALSE, TRUE, sizeof(struct job_part)),
                              g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                              .cpu_sets =
                                  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    g_array_set_size(model.namespaces, 1);
    table->infers_job = false;
    return g_memdup2(&model, sizeof model);
}

void job_model_destroy(struct job_model *model)
{
    g_array_unref(model->parts);
    g_array_unref(model->namespaces);
    g_hash_table_destroy(model->cpu_sets);
    g_free(model);
}

static struct job_part *part_at(const struct job_model *model, unsigned part)
{
    return &g_array_index(model->parts, struct job_part, part);
}

static int32_t key_of(const struct job_model *model, unsigned part, int32_t tid)
{
    return tid > 0 && tid < 1 << TID_BITS ? part_at(model, part)->key_base + tid : 0;
}

static struct sched_task *find_job_task(const struct job_model *model, unsigned part, int32_t tid)
{
    struct sched_task *task =
        g_hash_table_lookup(model->table->by_tid, GINT_TO_POINTER(key_of(model, part, tid)));
    return task && task->job ? task : NULL;
}

static void on_begin(struct job_model *model, unsigned part, const struct linux_event *event)
{
    GArray *namespaces = model->namespaces;
    unsigned number = 0;
    while (number < namespaces->len &&
           g_array_index(namespaces, uint64_t, number) != event->pid_namespace)
        number++;
    if (number == namespaces->len)
        g_array_append_val(namespaces, event->pid_namespace);
    part_at(model, part)->key_base = (int32_t)MIN(number, NAMESPACES_MAX) << TID_BITS;
    model->table->node_cpu_count = event->cpu_count;
}

/* Changes the state of a self-reported task, and who has its CPU. */
static void report_state(struct task_table *table, struct sched_task *task, enum sched_state state,
                         uint32_t cpu_number)
{
    struct sched_cpu *cpu = task_table_cpu(table, task->cpu);
    if (cpu->job_task == task) {
        cpu_flush_waiting(table, task->cpu);
        cpu->job_task = NULL;
        cpu->job_task_left_ns = table->now_ns;
    }
    /* With sampled states, whether the CPUs are too few depends on who else wants them. */
    for (unsigned i = 0; task->job && task->job->sample_period_ns && i < table->waiting->len; i++) {
        struct sched_task *waiting = table->waiting->pdata[i];
        if (waiting->job && waiting->job->cpu_set == task->job->cpu_set)
            task_flush(table, waiting);
    }
    bool has_cpu = cpu_number < KERNEL_CPUS_MAX;
    if (has_cpu && state == SCHED_running)
        cpu_flush_waiting(table, cpu_number);
    task_enter(table, task, state);
    task->cpu = has_cpu ? cpu_number : task->cpu;
    if (has_cpu && state == SCHED_running)
        task_table_cpu(table, cpu_number)->job_task = task;
}

/* Makes the states of the part's self-reported tasks unknown. */
static void forget_part(struct job_model *model, unsigned part, enum sched_reason reason)
{
    GHashTableIter all;
    void *item;
    g_hash_table_iter_init(&all, model->table->by_tid);
    while (g_hash_table_iter_next(&all, NULL, &item)) {
        struct sched_task *task = item;
        if (!task->job || !task->job->is_self_reported || task->job->part != part)
            continue;
        report_state(model->table, task, SCHED_unknown, UINT32_MAX);
        task_invalidate(model->table, task, reason);
    }
}

/* Hands the tasks that have the kernel's own tids over to a part's node-wide events, or back. */
static void set_node_part(struct job_model *model, unsigned part)
{
    struct task_table *table = model->table;
    GHashTableIter all;
    void *item;
    g_hash_table_iter_init(&all, table->by_tid);
    while (g_hash_table_iter_next(&all, NULL, &item)) {
        struct sched_task *task = item;
        task_flush(table, task);
        if (task->tid >> TID_BITS)
            continue;
        if (part || !task->job)
            report_state(table, task, SCHED_unknown, UINT32_MAX);
        else if (task->state == SCHED_running)
            task_table_cpu(table, task->cpu)->job_task = task;
        task->is_woken = false;
        if (task->job)
            task->job->is_self_reported = !part;
    }
    model->node_part = part;
    table->begin_ns = table->now_ns;
    for (unsigned i = 0; i < table->cpus->len; i++)
        cpu_reset(table, i, table->now_ns);
}

static void on_node_event(struct job_model *model, unsigned part, const struct linux_event *event)
{
    static const enum kernel_event_type types[LINUX_EVENT_COUNT] = {
        [LINUX_lost] = KERNEL_gap,
        [LINUX_sched_switch] = KERNEL_switch,
        [LINUX_sched_waking] = KERNEL_waking,
        [LINUX_sched_wakeup] = KERNEL_wakeup,
        [LINUX_sched_migrate_task] = KERNEL_migration,
        [LINUX_irq_entry] = KERNEL_interrupt_entry,
        [LINUX_irq_exit] = KERNEL_interrupt_exit,
    };
    struct task_table *table = model->table;
    if (!model->node_part)
        set_node_part(model, part);
    if (part != model->node_part || (uint32_t)event->cpu >= KERNEL_CPUS_MAX ||
        (event->tid | event->next_tid) >> TID_BITS)
        return;
    struct kernel_event translated = {
        types[event->type],
        (uint32_t)event->cpu,
        table->now_ns,
        .context.pid = event->pid,
        .task = {event->tid, .name = event->name},
        .other = {event->next_tid, .name = event->next_name},
        .target_cpu = event->target_cpu,
        .is_asleep = g_strcmp0(event->state, "preempted") != 0,
        .is_loss = true,
        .has_timers = true,
        .name = event->name,
        .until_ns = table->now_ns + event->duration_ns,
    };
    if (event->waker_pid)
        task_table_cpu(table, translated.cpu)->task->pid = event->waker_pid;
    kernel_model_apply(table, &translated);
    if (g_strcmp0(event->state, "exited") == 0)
        task_table_remove(table, event->tid);
}

static void on_state(struct job_model *model, struct sched_task *task,
                     const struct linux_event *event)
{
    struct task_table *table = model->table;
    enum sched_state state = g_strcmp0(event->state, "running") == 0     ? SCHED_running
                             : g_strcmp0(event->state, "preempted") == 0 ? SCHED_runnable
                             : g_strcmp0(event->state, "blocked") == 0   ? SCHED_blocked
                                                                         : SCHED_unknown;
    if (state != SCHED_unknown && table->now_ns < part_at(model, task->job->part)->loss_until_ns)
        return;
    /* Nothing says who ended the sleep, but the only other user of its pipe must have. */
    const struct sched_task *peer = find_job_task(model, task->job->part, task->job->peer_tid);
    if (peer)
        task_set_waker(table, task, peer);
    report_state(table, task, state, (uint32_t)event->cpu);
    task->job->sample_period_ns = event->period_ns;
    if (state == SCHED_unknown)
        task_table_remove(table, task->tid);
}

/*
 * The kernel may withhold the tracepoints of some tasks, and with them the switch from such a task
 * to one of the job's. The thread's own record of getting the CPU then stands in for that switch.
 */
static void confirm_running(struct task_table *table, const struct sched_task *task, uint32_t cpu)
{
    struct sched_task *holder = cpu < KERNEL_CPUS_MAX ? task_table_cpu(table, cpu)->task : NULL;
    if (!holder || holder == task || holder->tid == TID_UNIDENTIFIED)
        return;
    kernel_model_apply(table,
                       &(struct kernel_event){KERNEL_switch, cpu, table->now_ns,
                                              .task.tid = holder->tid, .other.tid = task->tid});
    task_invalidate(table, holder, UNKNOWN_missing_events);
}

static void replace_text(char **text, const char *value)
{
    if (g_strcmp0(*text, value) != 0) {
        g_free(*text);
        *text = g_strdup(value);
    }
}

static void on_sleep(struct sched_task *task, const struct linux_event *event)
{
    task->syscall = g_intern_string(event->syscall);
    replace_text(&task->job->file, event->file);
    replace_text(&task->job->peer, event->peer);
    task->job->peer_pid = event->peer_pid;
    task->job->peer_tid = event->peer_tid;
    task->job->is_major_fault = event->is_major_fault;
}

static void on_sample(struct job_model *model, struct sched_task *task,
                      const struct linux_event *event)
{
    struct job_task *job = task->job;
    if (job->is_self_reported && task->state != SCHED_running)
        on_state(model, task, &(struct linux_event){.cpu = event->cpu, .state = "running"});
    task_flush(model->table, task);
    /* For generated code the library is that of the interpreter, which would mislead. */
    replace_text(&job->function, event->jit_function ? event->jit_function : event->function);
    replace_text(&job->library, event->jit_function ? NULL : event->library);
    job->function_ns = task->state == SCHED_running ? event->period_ns + SAMPLE_TAIL_NS : 0;
}

static void on_affinity(struct job_model *model, struct sched_task *task,
                        const struct linux_event *event)
{
    struct cpu_set *set = g_hash_table_lookup(model->cpu_sets, event->cpus);
    if (!set) {
        set = g_new(struct cpu_set, 1);
        *set = (struct cpu_set){g_intern_string(event->cpus), g_intern_string(event->numa_nodes),
                                .cpu_count = event->cpu_count};
        g_hash_table_insert(model->cpu_sets, (char *)set->cpus, set);
    }
    task_set_cpu_set(task, set);
}

static void on_thread_event(struct job_model *model, unsigned part, const struct linux_event *event)
{
    struct task_table *table = model->table;
    int32_t key = key_of(model, part, event->tid);
    if (key && event->type == LINUX_thread) {
        struct sched_task *task = task_table_find(table, key);
        /* Until the collector has read the thread's own ids, it is taken to be in its namespace. */
        if (event->vtid)
            task_set_ids(table, task, event->vtid, event->vpid, LEVEL_INNERMOST);
        else
            task_set_ids(table, task, event->tid, event->pid, 0);
        task_join_job(task, part);
        task_set_name(task, event->name);
        task->pid = event->pid;
        task->job->part = part;
        task->job->is_self_reported = !model->node_part || key >> TID_BITS;
    }
    struct sched_task *task = find_job_task(model, part, event->tid);
    if (!task)
        return;
    if (event->type == LINUX_state && task->job->is_self_reported) {
        on_state(model, task, event);
    } else if (event->type == LINUX_state && g_strcmp0(event->state, "running") == 0) {
        confirm_running(table, task, (uint32_t)event->cpu);
    } else if (event->type == LINUX_sleep && task->state == SCHED_blocked) {
        on_sleep(task, event);
    } else if (event->type == LINUX_sample) {
        on_sample(model, task, event);
    } else if (event->type == LINUX_affinity && event->cpus) {
        on_affinity(model, task, event);
    } else if (event->type == LINUX_throttle) {
        if (task->state == SCHED_runnable)
            task_flush(table, task);
        task->job->is_throttled = event->is_throttled;
    }
}

void job_model_apply(struct job_model *model, const struct kernel_event *event)
{
    struct task_table *table = model->table;
    unsigned part = event->part;
    const struct linux_event *collected = event->type == KERNEL_collected ? event->collected : NULL;
    table->now_ns = event->time_ns;
    if (part >= model->parts->len)
        g_array_set_size(model->parts, part + 1);

    if (!collected) {
        /* The gap after a stream's end is the only one that our own traces can have. */
        if (event->type != KERNEL_gap || event->until_ns != UINT64_MAX)
            return;
        if (part == model->node_part)
            set_node_part(model, 0);
        forget_part(model, part, UNKNOWN_none);
    } else if (collected->type == LINUX_begin) {
        on_begin(model, part, collected);
    } else if (collected->type >= LINUX_sched_switch || collected->is_node_wide) {
        on_node_event(model, part, collected);
    } else if (collected->type == LINUX_lost) {
        uint64_t until_ns = table->now_ns + collected->duration_ns;
        forget_part(model, part, UNKNOWN_lost_events);
        part_at(model, part)->loss_until_ns = MAX(part_at(model, part)->loss_until_ns, until_ns);
        table->job_loss_until_ns = MAX(table->job_loss_until_ns, until_ns);
    } else {
        on_thread_event(model, part, collected);
    }
}
