/* What the page shows of idle time, gathered over all the nodes. */
#ifndef ROCM_LTTNG_RENDER_REPORT_IDLENESS_H
#define ROCM_LTTNG_RENDER_REPORT_IDLENESS_H

#include <stdio.h>

#include "replay/analysis/idle/idle.h"
#include "replay/input/run.h"

enum {
    IDLENESS_GAPS = 5
};

struct idleness;

/* Borrows the settings. */
struct idleness *idleness_create(const struct read_settings *settings);
void idleness_destroy(struct idleness *idleness);

/* Borrows the node's name, and copies the rest. */
int idleness_add(struct idleness *idleness, const char *node, const struct idle_result *result,
                 struct error *error);
int idleness_finish(struct idleness *idleness, struct error *error);

uint64_t idleness_total_ns(const struct idleness *idleness);

/* A sentence on the greatest cause, and the whole section. */
void idleness_write_verdict(const struct idleness *idleness, FILE *out);
void idleness_write(const struct idleness *idleness, bool names_nodes, FILE *out);

#endif
