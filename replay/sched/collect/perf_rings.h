/* A ring buffer of perf_event_open for each CPU, all read as one sequence in time order. */
#ifndef ROCM_LTTNG_SCHED_COLLECT_PERF_RINGS_H
#define ROCM_LTTNG_SCHED_COLLECT_PERF_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replay/base/error.h"

/* It is borrowed for one call. A PERF_RECORD_LOST has only its time, its CPU and `lost_*`. */
struct perf_record {
    struct perf_event_header header;
    uint64_t time_ns;
    int32_t cpu;
    int32_t pid, tid; /* The running task's, or at most 0 if it is outside our namespace. */
    unsigned event;   /* A sample's event, counted in the order in which they were added. */
    uint64_t address; /* A sample's instruction. */
    const void *body; /* What follows the header; in a sample, the call chain or the raw data. */
    uint64_t lost_count, lost_until_ns;
};

typedef void perf_record_function(const struct perf_record *record, void *context);

struct perf_rings;

/*
 * With `is_node_wide` the rings get the events of all tasks. Otherwise they get those of the
 * programs that the calling thread starts from now on, and of their descendants. `epoll` becomes
 * readable when a ring needs draining.
 */
struct perf_rings *perf_rings_create(bool is_node_wide, int epoll);
void perf_rings_destroy(struct perf_rings *rings);

/* Opens the event on every CPU. The caller sets its type, period and further sample fields. */
int perf_rings_add(struct perf_rings *rings, struct perf_event_attr event, struct error *error);

/* Delivers the records up to `now_ns`, which must have been read from the clock before the call. */
void perf_rings_drain(struct perf_rings *rings, uint64_t now_ns, perf_record_function *function,
                      void *context);

/*
 * The size of one ring's data, such that eight ranks of one user fit on the node. `shared_bytes` is
 * what the user may lock for each CPU, and `own_bytes` what each process may lock beyond that.
 */
size_t perf_ring_size(unsigned cpus, size_t page_bytes, size_t shared_bytes, size_t own_bytes);

#endif
