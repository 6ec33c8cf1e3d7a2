/* Turns a run's info tables into rocm_info events. */
#ifndef ROCM_LTTNG_ROCPD_INFO_EVENTS_H
#define ROCM_LTTNG_ROCPD_INFO_EVENTS_H

#include "replay/input/rocpd/catalog.h"

/* A failure marks the worker. */
void info_events_store(struct db_worker *worker, const struct catalog *catalog, uint32_t run);

#endif
