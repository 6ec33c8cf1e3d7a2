/* The analysis behind `info`: what each node holds, and how many rows each category has. */
#ifndef ROCM_LTTNG_ANALYSIS_INFO_INFO_H
#define ROCM_LTTNG_ANALYSIS_INFO_INFO_H

#include "replay/analysis/driver.h"
#include "replay/render/result.h"

enum count_scope {
    COUNT_TOTAL,
    COUNT_THREAD,
    COUNT_QUEUE,
    COUNT_STREAM,
};

/* The rows of one category: all of them, or those of one thread, queue or stream. */
struct row_count {
    enum channel channel;
    const char *category; /* Borrowed from the node's `texts`. */
    enum count_scope scope;
    uint32_t run;
    int32_t pid;
    int32_t agent;  /* Only a queue has one. */
    int64_t number; /* The tid, queue id or stream id. */
    uint64_t rows, first_ns, last_ns;
};

/* Each node has its own, because the times of two nodes cannot be compared. All is owned. */
struct node_contents {
    const struct node *node; /* Borrowed. */
    uint64_t events;
    struct window span;
    GArray *facts;     /* Of `struct event`: the run, node, process and agent events. */
    GPtrArray *counts; /* Of `struct row_count`, by category, with each total before its parts. */
    GStringChunk *texts;
};

struct info;

struct info *info_create(void);
void info_destroy(struct info *info);

/* With no filter, it changes the settings so that events are counted as they are read. */
struct analysis info_analysis(struct info *info, struct read_settings *settings);

/* Of `struct node_contents`. */
const GPtrArray *info_nodes(const struct info *info);

void info_write(struct result *result, const GPtrArray *nodes, const struct driver *driver);

#endif
