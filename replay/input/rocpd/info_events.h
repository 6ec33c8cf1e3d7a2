/* Turns a run's info tables into rocm_info events. */
#ifndef ROCM_LTTNG_ROCPD_INFO_EVENTS_H
#define ROCM_LTTNG_ROCPD_INFO_EVENTS_H

#include "replay/input/event_sink.h"
#include "replay/input/rocpd/catalog.h"

int info_events_store(sqlite3 *db, const struct catalog *catalog, uint32_t run,
                      struct event_sink *sink, struct error *error);

#endif
