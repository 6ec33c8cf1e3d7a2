/*
 * Matches GPU work (kernels and copies) to the call that launched it, by correlation id. Both sides
 * go through an external sort, so memory stays fixed.
 *
 * Add the calls and the work of one node in time order, each with whatever bytes you want back.
 * Then call launches_seal(), and read the matches with launches_next().
 *
 * Where several calls of a process share a correlation id, the launch is the first API call, or
 * failing that the first region.
 */
#ifndef ROCM_LTTNG_ANALYSIS_LAUNCHES_H
#define ROCM_LTTNG_ANALYSIS_LAUNCHES_H

#include "replay/base/progress.h"
#include "replay/model/event_class.h"

enum {
    LAUNCH_DATA_MAX = 4 * EVENT_NAME_MAX
};

/* What is kept of a call, or of a kernel or copy. */
struct launch_event {
    enum channel channel;
    int64_t tid;
    uint64_t start_ns, end_ns;
    const uint8_t *data; /* The caller's bytes. They are not aligned; varint_get() may read them. */
    size_t size;
};

/* A call that launched several kernels, as a graph launch does, has one match for each, in turn. */
struct launch_match {
    uint32_t run;
    int32_t pid;
    const struct launch_event *call; /* NULL if the work's launch was not recorded. */
    const struct launch_event *work; /* NULL if the call launched nothing. */
    bool is_first;                   /* No earlier match had this correlation id. */
};

struct launches;

/* Borrows `progress`. */
struct launches *launches_create(const char *temp_dir, struct progress *progress);
void launches_destroy(struct launches *launches);

/* True for a start or an instant that can be the launch of some work. */
bool launches_is_candidate(const struct event *event);

/*
 * Takes the start of a kernel or copy, or a candidate for its launch, and ignores other events.
 * The same work may be added more than once. `size` is at most LAUNCH_DATA_MAX.
 */
int launches_add(struct launches *launches, const struct event *event, const void *data,
                 size_t size, struct error *error);

int launches_seal(struct launches *launches, unsigned workers, struct error *error);

/*
 * Returns 1 with a match that is valid until the next call, 0 at the end, or -1. Matches come in
 * the order of their correlation ids, which is not time order.
 */
int launches_next(struct launches *launches, const struct launch_match **match,
                  struct error *error);

#endif
