/*
 * Looks for data that contradicts itself, such as a kernel that outlasts the later kernels of its
 * own stream. The driver runs these checks on the events that it reads for any analysis. Nothing is
 * repaired: each finding becomes a warning, which the command shows beside its figures.
 */
#ifndef ROCM_LTTNG_ANALYSIS_DATA_CHECKS_H
#define ROCM_LTTNG_ANALYSIS_DATA_CHECKS_H

#include "replay/analysis/analysis.h"

/* The texts are interned. */
struct data_warning {
    const char *key; /* It appears in JSON, so it is public. */
    const char *node;
    const char *message; /* A whole sentence, which names the node if there are several. */
};

/* Adds to the driver's warnings. An analysis may call it for what only it can see. */
void node_view_warn(const struct node_view *view, const char *key, const char *format, ...)
    PRINTF_LIKE(3);

struct data_checks;

/*
 * For one node. `whole_channels` has a bit for each channel of which no filter has dropped any
 * event, since some checks would mistake a dropped event for a missing one.
 */
struct data_checks *data_checks_create(const struct node *node, uint32_t whole_channels);
void data_checks_destroy(struct data_checks *checks);

/* Takes the events in time order. */
void data_checks_add(struct data_checks *checks, const struct event *event);

void data_checks_finish(struct data_checks *checks, const struct node_view *view);

#endif
