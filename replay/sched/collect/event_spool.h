/*
 * Holds the collector's events in a temporary file, and gives them back in time order. An event
 * may be added late, with an earlier time. Events with one time keep the order that they came in.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_EVENT_SPOOL_H
#define ROCM_LTTNG_SCHED_COLLECT_EVENT_SPOOL_H

#include "replay/sort/sort_queue.h"
#include "tp/rocm_linux_event.h"

/* An address whose function is named after the program has ended. */
struct code_address {
    uint32_t object; /* Its number in the `struct symbolizer`; 0 if there is no address. */
    uint64_t offset;
};

/* Where a sample was taken, and the innermost of its callers that is generated code. */
struct sampled_code {
    struct code_address leaf, jit;
};

struct event_spool {
    struct sort_queue *queue;
    struct progress progress; /* Nobody shows it. */
    uint64_t first_ns;        /* An earlier event is moved to this time. */
    uint64_t count;
    struct error error; /* Of the first failed write, after which events are ignored. */
};

void event_spool_init(struct event_spool *spool, const char *temp_dir);
void event_spool_clear(struct event_spool *spool);

/* A NULL text becomes an empty one. `code` is for samples, and is otherwise NULL. */
void event_spool_add(struct event_spool *spool, const struct linux_event *event,
                     const struct sampled_code *code);

/* Ends the adding. Fails if any write has failed. */
int event_spool_seal(struct event_spool *spool, struct error *error);

/* Returns 1, 0 at the end, or -1. The event's texts are borrowed until the next call. */
int event_spool_next(struct event_spool *spool, struct linux_event *event,
                     struct sampled_code *code, struct error *error);

#endif
