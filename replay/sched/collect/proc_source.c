#include "replay/sched/collect/proc_source.h"

#include <stdlib.h>

#include "replay/sched/collect/procfs.h"
#include "replay/sched/collect/sleep_probe.h"

enum {
    /*
     * To bound the cost, only this many threads are polled at every tick. The others share as many
     * polls again, so their period grows with their number.
     */
    POLLS_PER_TICK = 8,
    RANKING_PERIOD_NS = 200000000,
};

struct proc_source {
    struct watched_job *job;
    struct sleep_probe probe;
    uint64_t jiffy_ns; /* The total of a running thread is late by up to this much. */
    uint64_t ranking_ns;
    unsigned turn;
    GPtrArray *tids; /* Of the job's threads, by importance as it was at `ranking_ns`. */
};

struct proc_source *proc_source_open(struct watched_job *job, struct error *error)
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
                                 .tids = g_ptr_array_new()};
    return g_memdup2(&source, sizeof source);
}

void proc_source_close(struct proc_source *source)
{
    if (!source)
        return;
    sleep_probe_clear(&source->probe);
    g_ptr_array_unref(source->tids);
    g_free(source);
}

/* Writes that the thread spent the next `ns` after its settled time in the state. */
static void settle(struct watched_job *job, struct watched_thread *thread, enum sched_state state,
                   uint64_t ns)
{
    struct polled_thread *polled = &thread->polled;
    if (ns > 0 && state != thread->state)
        job_set_state(job, thread, state, -1, polled->settled_ns);
    if (ns > 0 && state == SCHED_preempted)
        job_write_throttling(job, thread,
                             (struct window){polled->settled_ns, polled->settled_ns + ns});
    polled->settled_ns += ns;
}

/*
 * Returns the thread's state as ps shows it, or 0 if it is gone. Fills `facts` for a sleep. A sleep
 * outside any system call may be a page fault, so the count of those is read before and after it.
 */
static char read_state(struct watched_job *job, struct watched_thread *thread,
                       struct sleep_facts *facts, uint64_t *major_faults)
{
    char text[256];
    bool is_readable = procfs_reread(job_syscall_file(thread), text, sizeof text);
    bool is_asleep = sleep_facts_parse(facts, job, text);
    bool was_outside_call = thread->polled.is_outside_call;
    thread->polled.is_outside_call = is_asleep && !facts->syscall;
    if (is_readable && !thread->polled.is_outside_call && !was_outside_call)
        return is_asleep ? 'S' : 'R';
    char state = procfs_stat(thread->proc_id, major_faults);
    if (state == 'Z' || state == 'X')
        return 0;
    if (state && is_readable)
        return is_asleep ? 'S' : 'R';
    return state;
}

/* Returns true if the thread has arrived on a CPU more often than it has left one. */
static bool is_on_cpu(const struct watched_thread *thread, uint64_t new_slices)
{
    struct task_status status;
    return procfs_status(thread->proc_id, 0, &status) &&
           thread->polled.slices + new_slices > status.switches;
}

/*
 * Divides the time since the settled time. The kernel adds a wait to its total only when the wait
 * ends, so while the thread is runnable, time that neither total explains is left for a later poll.
 */
static void divide_time(struct proc_source *source, struct watched_thread *thread, uint64_t run_ns,
                        uint64_t wait_ns, uint64_t slices, bool is_runnable, uint64_t now_ns)
{
    struct polled_thread *polled = &thread->polled;
    uint64_t rest_ns = now_ns - polled->settled_ns;
    run_ns = MIN(run_ns, rest_ns);
    wait_ns = MIN(wait_ns, rest_ns - run_ns);
    rest_ns -= run_ns + wait_ns;
    uint64_t since_poll_ns = now_ns - polled->polled_ns;
    uint64_t unnamed_ns = 0;
    if (!polled->is_runnable || !is_runnable) {
        /* Its sleeps since the last poll get equal shares. Only the first and last were seen. */
        uint64_t sleeps = MAX(slices + !is_runnable, 1);
        uint64_t share_ns = MIN(rest_ns, since_poll_ns) / sleeps;
        uint64_t seen = (uint64_t)!polled->is_runnable + !is_runnable;
        unnamed_ns = share_ns * (sleeps - MIN(seen, sleeps));
        /* If it woke and now waits for a CPU, half of the last share is taken to be that wait. */
        uint64_t later_ns = !is_runnable ? share_ns : is_on_cpu(thread, slices) ? 0 : share_ns / 2;
        if (!polled->is_runnable)
            settle(source->job, thread, SCHED_blocked, rest_ns - unnamed_ns - later_ns);
    } else if (rest_ns > since_poll_ns + source->jiffy_ns) {
        /* Too much is unexplained for a wait in progress: it slept briefly, or was interrupted. */
        settle(source->job, thread, slices ? SCHED_blocked : SCHED_running,
               rest_ns - since_poll_ns - source->jiffy_ns);
    }
    settle(source->job, thread, SCHED_preempted, wait_ns);
    settle(source->job, thread, SCHED_running, run_ns);
    settle(source->job, thread, SCHED_blocked, unnamed_ns);
}

/* Returns false if the thread is gone. */
static bool poll_thread(struct proc_source *source, struct watched_thread *thread)
{
    struct watched_job *job = source->job;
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
    bool was_outside_call = polled->is_outside_call;
    char state = read_state(job, thread, &facts, &major_faults);
    if (was_outside_call && major_faults > polled->major_faults)
        job_write(job, thread,
                  (struct linux_event){LINUX_sleep, thread->since_ns, .is_major_fault = 1});
    if (is_first) {
        polled->settled_ns = now_ns;
    } else {
        divide_time(source, thread, run_ns - polled->run_ns, wait_ns - polled->wait_ns,
                    slices - polled->slices, state == 'R', now_ns);
    }
    polled->run_ns = run_ns;
    polled->wait_ns = wait_ns;
    polled->slices = slices;
    polled->polled_ns = now_ns;
    polled->major_faults = major_faults;
    polled->is_runnable = state == 'R';
    if (state && state != 'R') {
        job_set_state(job, thread, SCHED_blocked, -1, polled->settled_ns);
        sleep_probe_name_file(&source->probe, job, thread, &facts);
        sleep_facts_write(&facts, job, thread->trace_tid, polled->settled_ns);
    }
    return state;
}

static void list_thread(void *tid, void *thread G_GNUC_UNUSED, void *list)
{
    g_ptr_array_add(list, tid);
}

static int by_importance(const void *left, const void *right, void *threads)
{
    void *a = g_hash_table_lookup(threads, *(void *const *)left);
    void *b = g_hash_table_lookup(threads, *(void *const *)right);
    return job_thread_compare(&a, &b);
}

static void poll_at(struct proc_source *source, unsigned index, uint64_t period_ns)
{
    struct watched_thread *thread =
        g_hash_table_lookup(source->job->threads, source->tids->pdata[index]);
    if (!thread)
        return;
    struct polled_thread *polled = &thread->polled;
    polled->period_ns = period_ns;
    if (!poll_thread(source, thread))
        job_end_thread(source->job, thread,
                       polled->is_runnable ? polled->settled_ns : polled->polled_ns);
}

void proc_source_poll(struct proc_source *source, uint64_t now_ns)
{
    struct watched_job *job = source->job;
    GPtrArray *tids = source->tids;
    if (now_ns >= source->ranking_ns + RANKING_PERIOD_NS || job->scanned_ns > source->ranking_ns) {
        g_ptr_array_set_size(tids, 0);
        g_hash_table_foreach(job->threads, list_thread, tids);
        g_ptr_array_sort_with_data(tids, by_importance, job->threads);
        source->ranking_ns = now_ns;
    }
    /* The other threads take turns by their tids, which a new ranking does not change. */
    unsigned turns = 1;
    while ((turns + 1) * POLLS_PER_TICK < tids->len)
        turns *= 2;
    source->turn++;
    for (unsigned i = 0; i < tids->len; i++) {
        if (i < POLLS_PER_TICK)
            poll_at(source, i, job->tick_ns);
        else if ((GPOINTER_TO_UINT(tids->pdata[i]) + source->turn) % turns == 0)
            poll_at(source, i, turns * job->tick_ns);
    }
}
