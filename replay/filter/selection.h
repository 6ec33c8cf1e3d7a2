/*
 * The ranges of times and ids that --within and --steps select in some inputs, for each thread
 * or process. analysis/resolve_filter.c finds them in a first read, and the filter then tests each
 * event against them. Once sealed, any thread may use a selection.
 */
#ifndef ROCM_LTTNG_FILTER_SELECTION_H
#define ROCM_LTTNG_FILTER_SELECTION_H

#include "replay/model/entity_key.h"
#include "replay/model/event_class.h"
#include "replay/model/window.h"

/* The `kind` of a key. Each says what its ranges hold, and which members of the key it uses. */
enum selection_kind {
    SELECTION_range_times,  /* run, pid, and the tid as `number` */
    SELECTION_correlations, /* run, pid */
    SELECTION_dispatches,   /* run, pid */
    SELECTION_host_steps,   /* run, pid */
    SELECTION_gpu_steps,    /* run, pid, agent */
    SELECTION_node_steps,   /* run: for whatever has no steps of its own. */
};

struct selection;

struct selection *selection_create(void);
void selection_destroy(struct selection *selection);

/* A range includes both of its ends. Ranges may come in any order, and may overlap. */
void selection_add(struct selection *selection, struct entity_key key, struct window range);
void selection_seal(struct selection *selection);

/* From the start of a key's first range to the end of its last; zeroed if it has none. */
struct window selection_bounds(const struct selection *selection, struct entity_key key);

/* These take starts, instants and counter values. */
bool selection_is_within(const struct selection *selection, const struct event *event);
bool selection_is_in_steps(const struct selection *selection, const struct event *event);

#endif
