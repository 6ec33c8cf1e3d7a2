/* What `info` gathers from a stream of events. */
#ifndef ROCM_LTTNG_CLI_INVENTORY_H
#define ROCM_LTTNG_CLI_INVENTORY_H

#include <glib.h>

#include "replay/model/event_class.h"

enum row_kind {
    ROW_TOTAL,
    ROW_THREAD,
    ROW_QUEUE,
    ROW_STREAM,
};

/* The rows of one category: all of them, or those of one thread, queue or stream. */
struct tally {
    enum channel channel;
    const char *category; /* Borrowed from the inventory. */
    enum row_kind kind;
    uint32_t run;
    int32_t pid;
    int32_t agent;  /* A queue's. */
    int64_t number; /* The tid, queue id or stream id. */
    uint64_t count, first_ns, last_ns;
};

struct inventory {
    GArray *facts;       /* Owned: the run, node, process and agent events. */
    GHashTable *tallies; /* Owned. */
    GStringChunk *texts; /* Owned: the texts of both. */
};

void inventory_init(struct inventory *inventory);
void inventory_clear(struct inventory *inventory);
void inventory_add(struct inventory *inventory, const struct event *event);

/* Borrowed tallies by channel and category, each total before its parts. The caller unrefs it. */
GPtrArray *inventory_sorted(const struct inventory *inventory);

#endif
