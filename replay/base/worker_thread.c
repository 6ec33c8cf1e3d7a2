#include "replay/base/worker_thread.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <urcu/uatomic.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define ABORTED_STACK_MAX (64 << 10)
#else
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

struct worker_thread {
    pthread_t thread;
    bool joined;
    thread_function *function;
    void *context;
    int result;
    struct error error;
};

/* AddressSanitizer does not see a cancelled thread leave its frames, and keeps guarding them. */
static void forget_frames(void *unused G_GNUC_UNUSED)
{
    ASAN_UNPOISON_MEMORY_REGION((char *)__builtin_frame_address(0) - ABORTED_STACK_MAX,
                                ABORTED_STACK_MAX);
}

static void *thread_main(void *argument)
{
    struct worker_thread *job = argument;
    pthread_cleanup_push(forget_frames, NULL);
    job->result = job->function(job->context, &job->error);
    pthread_cleanup_pop(0);
    return NULL;
}

struct worker_thread *worker_thread_start(thread_function *function, void *context,
                                          struct error *error)
{
    struct worker_thread *job = g_new0(struct worker_thread, 1);
    job->function = function;
    job->context = context;
    job->result = -1;

    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int refused = pthread_create(&job->thread, NULL, thread_main, job);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (refused) {
        error_add(error, "cannot start a thread: %s", g_strerror(refused));
        error_hint(error, "a limit on memory (ulimit -v) or on processes (ulimit -u) is too low");
        g_free(job);
        return NULL;
    }
    return job;
}

bool worker_thread_wait(struct worker_thread *job, unsigned timeout_ms)
{
    if (!job->joined) {
        gint64 end_us = g_get_real_time() + (gint64)timeout_ms * 1000;
        struct timespec end = {end_us / G_USEC_PER_SEC, end_us % G_USEC_PER_SEC * 1000};
        job->joined = pthread_timedjoin_np(job->thread, NULL, &end) == 0;
    }
    return job->joined;
}

void worker_thread_abort(struct worker_thread *job)
{
    if (!job->joined)
        pthread_cancel(job->thread);
}

void worker_thread_defer_abort(bool defers)
{
    pthread_setcancelstate(defers ? PTHREAD_CANCEL_DISABLE : PTHREAD_CANCEL_ENABLE, NULL);
    pthread_testcancel();
}

int worker_thread_join(struct worker_thread *job, struct error *error)
{
    if (!job->joined)
        pthread_join(job->thread, NULL);
    int result = job->result;
    if (result < 0 && error)
        *error = job->error;
    g_free(job);
    return result;
}

struct task_queue {
    task_function *function;
    void *context;
    unsigned tasks;
    unsigned next_task;   /* Atomic. */
    unsigned next_worker; /* Atomic. */
};

static int take_tasks(void *context, struct error *error)
{
    struct task_queue *task_queue = context;
    unsigned worker = uatomic_add_return(&task_queue->next_worker, 1) - 1;
    for (;;) {
        unsigned task = uatomic_add_return(&task_queue->next_task, 1) - 1;
        if (task >= task_queue->tasks)
            return 0;
        if (task_queue->function(task_queue->context, worker, task, error) < 0) {
            uatomic_set(&task_queue->next_task, task_queue->tasks);
            return -1;
        }
    }
}

int parallel_for(unsigned workers, unsigned tasks, task_function *function, void *context,
                 struct error *error)
{
    struct task_queue task_queue = {.function = function, .context = context, .tasks = tasks};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (unsigned i = 1; i < MIN(workers, tasks); i++) {
        /* If a thread cannot be started, the others do its share. */
        struct error ignored = {0};
        struct worker_thread *helper = worker_thread_start(take_tasks, &task_queue, &ignored);
        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    int result = take_tasks(&task_queue, error);
    for (unsigned i = 0; i < helpers->len; i++) {
        if (worker_thread_join(helpers->pdata[i], result == 0 ? error : NULL) < 0)
            result = -1;
    }
    return result;
}

unsigned usable_cpu_count(void)
{
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
        return (unsigned)CPU_COUNT(&usable);
    return g_get_num_processors();
}
