/*
 * Reads from a scheduling source what Linux did with the profiler's threads, in time order and in
 * fixed memory. Describe the threads, load, and then take the intervals. The caller numbers its
 * threads densely from 0. All times are on the profiler's clock.
 */
#ifndef ROCM_LTTNG_SCHED_SCHED_READER_H
#define ROCM_LTTNG_SCHED_SCHED_READER_H

#include "replay/base/progress.h"
#include "replay/sched/sched_source.h"
#include "replay/sched/thread_state.h"

struct sched_interval {
    uint64_t begin_ns, end_ns;
    uint32_t thread;
    const struct thread_state *state; /* Equal states have one address. The reader owns them. */
};

struct sched_reader;

/* `shift_ns` is the source's clock minus the profiler's. The reader borrows its arguments. */
struct sched_reader *sched_reader_create(const struct sched_source *source, int64_t shift_ns,
                                         const char *temp_dir, struct progress *progress);
void sched_reader_destroy(struct sched_reader *reader);

/*
 * Reports a call that the thread made, in time order. The thread was running when the call began,
 * which tells it from tasks with the same ids in other PID namespaces. `pid` may be EVENT_UNKNOWN.
 */
void sched_reader_add_call(struct sched_reader *reader, uint32_t thread, int32_t pid, int64_t tid,
                           uint64_t begin_ns, uint64_t end_ns);

/* Asks for the states of a thread that has made a call. Only those asked for are sure to come. */
void sched_reader_need(struct sched_reader *reader, uint32_t thread, uint64_t begin_ns,
                       uint64_t end_ns);

int sched_reader_load(struct sched_reader *reader, struct error *error);

/* After loading: the unknown state, with its reason, that the thread has outside its intervals. */
const struct thread_state *sched_reader_default(struct sched_reader *reader, uint32_t thread);

/* After loading: the CPUs that the thread was last bound to, and their NUMA nodes; or NULL. */
void sched_reader_binding(struct sched_reader *reader, uint32_t thread, const char **cpus,
                          const char **numa_nodes);

/* After loading: returns 1 with the interval that begins next, or 0 at the end, or -1. */
int sched_reader_next(struct sched_reader *reader, struct sched_interval *interval,
                      struct error *error);

#endif
