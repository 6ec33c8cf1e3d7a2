/* What the files of the ranges analysis share. */
#ifndef ROCM_LTTNG_ANALYSIS_RANGES_RANGE_PATHS_H
#define ROCM_LTTNG_ANALYSIS_RANGES_RANGE_PATHS_H

#include "replay/analysis/ranges/ranges.h"
#include "replay/analysis/top_list.h"

/* Names are valid UTF-8, so they hold neither of these bytes. */
#define NAME_SEPARATOR "\xff"
#define SHAPES_SEPARATOR "\xfe"

enum {
    /* A deeper path keeps its outermost and its innermost ranges. */
    PATH_DEPTH_MAX = GROUP_NAME_MAX / (EVENT_NAME_MAX + 1),
    RANGE_TOP_KERNELS = 5,
};

/* The sums of a path, of a name, or of one kernel in either. */
struct range_sums {
    uint64_t calls;
    uint64_t gpu_ns, self_gpu_ns, copy_ns, idle_ns;
    uint64_t all_idle_ns; /* This includes the idle time of the ranges inside. */
    uint64_t spelling;    /* A hash of the name with its numbers; 0 before the first call. */
    bool has_many_spellings;
    uint64_t node, parent; /* In the tree: hashes of the path, and of that without its last name. */
    unsigned depth;
};

/* A row of the list of names. Its name is followed by those of its kernels. */
struct range_row {
    struct range_sums sums;
    struct {
        uint64_t calls, gpu_ns;
    } kernels[RANGE_TOP_KERNELS];
};

struct ranges {
    struct range_settings settings;
    /*
     * Owned: of `struct range_sums`. The key {path, 0} has the path's calls, copies and idle time,
     * and as its name the names on the path. The key {path, 1, hash} has one kernel's.
     */
    struct group_by *paths;
    struct top_list *top; /* Owned: of `struct range_row`. */
    uint64_t kernel_ns;   /* Of all the kernels that the filter keeps. */
    uint64_t launched_ns; /* Of those that were launched inside a range. */
    bool has_gpu_time;

    /* The rest is for the present node. */
    const struct node_view *view;
    const struct string_pool *pool; /* Borrowed from the reader. */
    GHashTable *threads;            /* Owned. */
    struct range_thread *thread;    /* Borrowed: that of the latest event, or NULL. */
    struct launches *launches;      /* Owned; NULL if the node has no range or no work. */
    uint64_t latest_path;           /* That of the latest range, which `idle` stores with it. */
    GString *text;                  /* Owned: scratch space. */
};

/* Adds one `struct range_sums` to another. */
void range_sums_add(void *sum, const void *part);

/* A hash of a name, and its shapes if it has any, that is the same whatever its numbers. */
uint64_t range_name_hash(const char *name);

/* The analysis's finish(). */
int range_totals_compute(void *context, struct error *error);

#endif
