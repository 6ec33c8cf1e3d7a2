#include "replay/sched/collect/proc_source.h"

#include <stdlib.h>

#include "replay/base/units.h"
#include "replay/sched/collect/procfs.h"
#include "replay/sched/collect/sleep_probe.h"

enum {
    /*
     * To bound the cost, only this many threads are polled at every tick. The others share as many
     * polls again, so their period grows with their number.
     */
    POLLS_PER_TICK = 16,
    RANKING_PERIOD_NS = 200000000,
};

struct proc_source {
    struct job *job;
    struct sleep_probe probe;
    uint64_t jiffy_ns; /* The total of a running thread is late by up to this much. */
    uint64_t ranking_ns;
    GPtrArray *threads; /* A copy of the job's, since a poll may remove one. */
};

struct proc_source *proc_source_open(struct job *job, struct error *error)
{
    char text[128];
    if (!job->self_id || !procfs_read(job->self_id, "schedstat", text, sizeof text) ||
        g_str_has_prefix(text, "0 0 0")) {
        error_add(error, "this system has no scheduler statistics in /proc/self/schedstat");
        return NULL;
    }
    struct timespec jiffy;
    clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
    struct proc_source source = {job, .jiffy_ns = (uint64_t)jiffy.tv_nsec,
                                 .threads = g_ptr_array_new()};
    return g_memdup2(&source, sizeof source);
}

void proc_source_close(struct proc_source *source)
{
    if (!source)
        return;
    sleep_probe_clear(&source->probe);
    g_ptr_array_unref(source->threads);
    g_free(source);
}

/* Writes that the thread spent the next `ns` after its settled time in the state. */
static void settle(struct job *job, struct job_thread *thread, enum sched_state state, uint64_t ns)
{
    struct polled_thread *polled = &thread->polled;
    if (ns > 0 && state != thread->state)
        job_set_state(job, thread, state, -1, polled->settled_ns);
    if (ns > 0 && state == SCHED_preempted)
        job_explain_wait(job, thread, (struct window){polled->settled_ns, polled->settled_ns + ns});
    polled->settled_ns += ns;
}

/* Returns the thread's state as ps shows it, or 0 if it is gone. Fills `facts` for a sleep. */
static char read_state(struct job *job, struct job_thread *thread, struct sleep_facts *facts,
                       uint64_t *major_faults)
{
    char text[256];
    bool is_readable = procfs_reread(job_syscall_file(thread), text, sizeof text);
    bool is_asleep = sleep_facts_parse(facts, job, text);
    if (is_readable && (!is_asleep || facts->syscall) && !thread->polled.is_outside_call)
        return is_asleep ? 'S' : 'R';
    char state = procfs_stat(thread->proc_id, major_faults);
    if (state == 'Z' || state == 'X')
        return 0;
    return state && is_readable ? (is_asleep ? 'S' : 'R') : state;
}

/*
 * Divides the time since the settled time. The kernel adds a wait to its total only when the wait
 * ends, so while the thread is runnable, time that neither total explains is left for a later poll.
 */
static void divide_time(struct proc_source *source, struct job_thread *thread, uint64_t run_ns,
                        uint64_t wait_ns, bool has_switched, bool is_runnable, uint64_t now_ns)
{
    struct polled_thread *polled = &thread->polled;
    uint64_t rest_ns = now_ns - polled->settled_ns;
    run_ns = MIN(run_ns, rest_ns);
    wait_ns = MIN(wait_ns, rest_ns - run_ns);
    rest_ns -= run_ns + wait_ns;
    uint64_t since_poll_ns = now_ns - polled->polled_ns;
    if (!polled->is_runnable) {
        /* It was still asleep at the last poll, or awake and waiting for its CPU. */
        uint64_t after_ns = is_runnable ? 0 : MIN(rest_ns, since_poll_ns) / 2;
        settle(source->job, thread, SCHED_blocked, rest_ns - after_ns);
    } else if (is_runnable && rest_ns > since_poll_ns + source->jiffy_ns) {
        /* Too much is unexplained for a wait in progress: it slept briefly, or was interrupted. */
        settle(source->job, thread, has_switched ? SCHED_blocked : SCHED_running,
               rest_ns - since_poll_ns - source->jiffy_ns);
    }
    settle(source->job, thread, SCHED_preempted, wait_ns);
    settle(source->job, thread, SCHED_running, run_ns);
}

/* Returns false if the thread is gone. */
static bool poll_thread(struct proc_source *source, struct job_thread *thread)
{
    struct job *job = source->job;
    struct polled_thread *polled = &thread->polled;
    bool is_first = !polled->polled_ns;
    if (is_first)
        polled->schedstat = procfs_open(thread->proc_id, "schedstat");
    char text[128];
    char *at = text;
    if (!procfs_reread(polled->schedstat, text, sizeof text))
        return false;
    uint64_t now_ns = job_now_ns();
    uint64_t run_ns = strtoull(at, &at, 10);
    uint64_t wait_ns = strtoull(at, &at, 10);
    uint64_t slices = strtoull(at, &at, 10);
    if (!is_first && run_ns == polled->run_ns && slices == polled->slices) {
        polled->polled_ns = now_ns;
        return true;
    }

    struct sleep_facts facts;
    uint64_t major_faults = 0;
    char state = read_state(job, thread, &facts, &major_faults);
    if (polled->is_outside_call && major_faults > polled->major_faults)
        job_write(job, thread,
                  (struct linux_event){LINUX_sleep, thread->since_ns, .is_major_fault = 1});
    if (is_first) {
        polled->settled_ns = now_ns;
    } else {
        polled->recent_run_ns += run_ns - polled->run_ns;
        divide_time(source, thread, run_ns - polled->run_ns, wait_ns - polled->wait_ns,
                    slices != polled->slices, state == 'R', now_ns);
    }
    polled->run_ns = run_ns;
    polled->wait_ns = wait_ns;
    polled->slices = slices;
    polled->polled_ns = now_ns;
    polled->major_faults = major_faults;
    polled->is_runnable = state == 'R';
    polled->is_outside_call = state && state != 'R' && !facts.syscall;
    if (state && state != 'R') {
        job_set_state(job, thread, SCHED_blocked, -1, polled->settled_ns);
        sleep_probe_name_file(&source->probe, job, thread, &facts);
        sleep_facts_write(&facts, job, thread->trace_tid, polled->settled_ns);
    }
    thread->has_run = true;
    return state;
}

/* A main thread, or one that has been busy, is the most likely to be launching GPU work. */
static uint64_t importance(const struct job_thread *thread)
{
    bool is_main = thread->tid == thread->process->pid;
    return thread->polled.recent_run_ns + (is_main ? RANKING_PERIOD_NS / 2 : 0);
}

static int by_importance(const void *left, const void *right)
{
    uint64_t a = importance(*(struct job_thread *const *)left);
    uint64_t b = importance(*(struct job_thread *const *)right);
    return (a < b) - (a > b);
}

static uint64_t slow_period_ns(const struct job *job)
{
    uint64_t ticks = 1;
    while ((ticks + 1) * POLLS_PER_TICK < g_hash_table_size(job->threads))
        ticks *= 2;
    return ticks * COLLECTOR_TICK_NS;
}

static void assign_periods(const struct job *job, GPtrArray *threads)
{
    g_ptr_array_sort(threads, by_importance);
    for (unsigned i = 0; i < threads->len; i++) {
        struct polled_thread *polled = &((struct job_thread *)threads->pdata[i])->polled;
        polled->period_ns = i < POLLS_PER_TICK ? COLLECTOR_TICK_NS : slow_period_ns(job);
        polled->recent_run_ns -= polled->recent_run_ns / 8;
    }
}

void proc_source_poll(struct proc_source *source, uint64_t now_ns)
{
    struct job *job = source->job;
    bool is_ranking = now_ns >= source->ranking_ns;
    GHashTableIter all;
    void *item;
    g_ptr_array_set_size(source->threads, 0);
    g_hash_table_iter_init(&all, job->threads);
    while (g_hash_table_iter_next(&all, NULL, &item))
        g_ptr_array_add(source->threads, item);
    if (is_ranking) {
        assign_periods(job, source->threads);
        source->ranking_ns = now_ns + RANKING_PERIOD_NS;
    }
    for (unsigned i = 0; i < source->threads->len; i++) {
        struct job_thread *thread = source->threads->pdata[i];
        struct polled_thread *polled = &thread->polled;
        polled->period_ns = polled->period_ns ? polled->period_ns : slow_period_ns(job);
        bool is_due = now_ns + COLLECTOR_TICK_NS / 2 >= polled->polled_ns + polled->period_ns;
        if (is_due && !poll_thread(source, thread))
            job_end_thread(job, thread,
                           polled->is_runnable ? polled->settled_ns : polled->polled_ns);
    }
}
