/*
 * The GPUs of one node. Processes that see different GPUs number them differently, so this tells
 * which numbers in which runs stand for the same one.
 */
#ifndef ROCM_LTTNG_ANALYSIS_DEVICES_H
#define ROCM_LTTNG_ANALYSIS_DEVICES_H

#include "replay/model/event_class.h"

struct device {
    unsigned index;         /* Counts from 0, in the order of first use. */
    int32_t agent;          /* Its number in the first process that used it. */
    int32_t absolute_index; /* Or EVENT_UNKNOWN. */
    const char *name;       /* The product's name if known; or NULL. */
    int32_t rank;           /* EVENT_UNKNOWN unless all the runs that used it have this one. */
    bool has_namesake;      /* Another GPU has the same `agent`. */
};

struct devices;

struct devices *devices_create(void);
void devices_destroy(struct devices *devices);

/* Learns from the info event of an agent or of a run, and ignores any other event. */
void devices_describe(struct devices *devices, const struct event *info);

/* The rank of a run that has been described, or EVENT_UNKNOWN. */
int32_t devices_rank_of(const struct devices *devices, uint32_t run);

/* True if both are the same GPU of a node. They may come from different `struct devices`. */
bool device_is_same(const struct device *a, const struct device *b);

/* The GPU that has this number in a run. It lasts as long as `devices`. */
const struct device *devices_find(struct devices *devices, uint32_t run, int32_t agent);

/*
 * The GPU of a kernel or a copy. A copy that names none belongs to the only GPU that its process
 * uses, if there is just one. That is judged from the work that this function has been given so
 * far, so it is certain only in a second pass over the events.
 */
const struct device *devices_find_for_work(struct devices *devices, const struct event *start);

/* True if later work has changed one of those answers, so that a second pass would differ. */
bool devices_have_misplaced_work(const struct devices *devices);

/* Such as "GPU 3", or among namesakes "GPU 0 (agent 5)". Free the result with g_free(). */
char *device_title(const struct device *device);

/* The same after the rank, if that is known: "Rank 6, GPU 2". */
char *device_title_with_rank(const struct device *device);

#endif
