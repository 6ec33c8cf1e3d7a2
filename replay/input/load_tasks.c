#include "replay/input/load_tasks.h"

struct task_batch {
    const struct load *load;
    task_function *function;
    void *context;
    GMutex lock;           /* Guards changes to the members below. */
    unsigned first_failed; /* Atomic. */
    struct error *error;
};

static int run_task(void *context, unsigned worker, unsigned task, struct error *error)
{
    struct task_batch *tasks = context;
    struct event_sink *sink = tasks->load->sinks[worker];
    sink->task = task;
    sink->first_failed = &tasks->first_failed;
    bool is_done = tasks->function(tasks->context, worker, task, error) >= 0 &&
                   event_sink_check(sink, error) == 0;
    sink->first_failed = NULL;
    if (is_done)
        return 0;

    g_mutex_lock(&tasks->lock);
    if (!tasks->error->is_fatal && (error->is_fatal || task < tasks->first_failed))
        *tasks->error = *error;
    uatomic_set(&tasks->first_failed, MIN(tasks->first_failed, task));
    g_mutex_unlock(&tasks->lock);
    return -1;
}

int tasks_run(const struct load *load, unsigned count, task_function *function, void *context,
              struct error *error)
{
    if (event_sink_check(load->sinks[0], error) < 0)
        return -1;
    struct task_batch tasks = {load, function, context, .first_failed = count, .error = error};
    g_mutex_init(&tasks.lock);
    int status = parallel_for(load->workers, count, run_task, &tasks, &(struct error){0});
    g_mutex_clear(&tasks.lock);
    return status;
}
