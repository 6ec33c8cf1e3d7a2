/*
 * Matches GPU work (kernels and copies) to the call that launched it, by correlation id. Both sides
 * go through an external sort, so memory stays fixed.
 *
 * Add the calls and the work of one node in time order, each with whatever bytes you want back.
 * Then call launches_finish(), and read the matches with launches_next().
 *
 * The profiler gives work the id of the innermost call that it traced. If that is a call of HSA
 * inside a call of another API, such as hipLaunchKernel, the launch is that other call. If no API
 * was traced, it can be a region or a marker range, which tells the thread but not the moment.
 * Where several events of a process share an id, the first API call outranks the first region, and
 * that outranks a marker.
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
    bool is_api_call;
    uint64_t correlation_id; /* Its own, so the work's may differ from its launch's. */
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
    bool is_first;                   /* No earlier match had this call. */
};

struct launches;

/* Borrows `progress`. */
struct launches *launches_create(const char *temp_dir, struct progress *progress);
void launches_destroy(struct launches *launches);

/*
 * True for the start or the instant of a call into a library. False for what encloses the user's
 * own code, such as a marker, an operator or an OpenMP parallel region.
 */
bool launches_is_api_call(const struct event *event);

/* True for a start or an instant that can be the launch of some work. */
bool launches_is_candidate(const struct event *event);

/*
 * Takes the start of a kernel or copy, or a candidate for its launch, and ignores other events.
 * The same work may be added more than once. `size` is at most LAUNCH_DATA_MAX.
 */
int launches_add(struct launches *launches, const struct event *event, const void *data,
                 size_t size, struct error *error);

int launches_finish(struct launches *launches, struct error *error);

/*
 * Returns 1 with a match that is valid until the next call, 0 at the end, or -1. Matches come in
 * the order of their calls' correlation ids, which is not time order.
 */
int launches_next(struct launches *launches, const struct launch_match **match,
                  struct error *error);

#endif
