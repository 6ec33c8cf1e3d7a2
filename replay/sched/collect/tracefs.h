/* Finds the kernel's tracepoints, and reads the fields of their records with libtraceevent. */
#ifndef ROCM_LTTNG_SCHED_COLLECT_TRACEFS_H
#define ROCM_LTTNG_SCHED_COLLECT_TRACEFS_H

#include <event-parse.h>

#include "replay/sched/collect/perf_rings.h"

/* It starts zeroed. */
struct tracefs {
    int folder;
    struct tep_handle *formats;
};

/* With `may_mount`, it makes a mount that no other process sees if there is none. */
int tracefs_open(struct tracefs *tracefs, bool may_mount, struct error *error);
void tracefs_close(struct tracefs *tracefs);

/* Returns NULL if the kernel has no such tracepoint. The result lasts until tracefs_close(). */
struct tep_event *tracefs_find(struct tracefs *tracefs, const char *system, const char *name);

/* Returns the settings that record each hit of the tracepoint with its fields. */
struct perf_event_attr tracepoint_settings(const struct tep_event *tracepoint);

/* These read a field of such a sample. NULL gives 0 or "", and an array its first element. */
int64_t tracepoint_number(const struct perf_record *sample, const struct tep_format_field *field);
const char *tracepoint_text(const struct perf_record *sample, const struct tep_format_field *field);

#endif
