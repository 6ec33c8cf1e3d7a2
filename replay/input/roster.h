/* Makes the info events of a format that has no info tables, from the events that it does have. */
#ifndef ROCM_LTTNG_INPUT_ROSTER_H
#define ROCM_LTTNG_INPUT_ROSTER_H

#include "replay/input/format.h"

enum {
    /* Past this many processes, threads, agents, queues and streams, the last get no info event. */
    ROSTER_MAX = 1 << 15
};

/* One for each worker. */
struct roster;

struct roster *roster_create(void);
void roster_destroy(struct roster *roster);

/* Takes a start or an instant. */
void roster_note(struct roster *roster, const struct event *event);

/*
 * Hands in, as one task, the run's own info event and then the rosters of all its workers, in a
 * fixed order. A worker that did nothing may have none.
 */
int roster_store(struct roster *const *rosters, const struct load *load, unsigned task,
                 const char *writer, const char *schema_version, struct error *error);

#endif
