/* Compares a trace with its inputs: every time, every field, and the order within a stream. */
#ifndef ROCM_LTTNG_CTF_VERIFY_H
#define ROCM_LTTNG_CTF_VERIFY_H

#include "replay/analysis/driver.h"
#include "replay/render/result.h"

/* Set the first group of members and zero the rest. */
struct verify {
    struct driver driver;
    const char *trace;
    struct clock_options clock_options; /* Its shift is the trace's times minus the inputs'. */
    unsigned shown_max;
    bool syncs;                 /* The replay had --sync. */
    const char *const *systems; /* The traces that gave an explained replay its thread states. */

    struct clock_plan *synced;       /* Owned: one for each node, if it syncs; or NULL. */
    struct explanation *explanation; /* Owned; NULL unless diagnoses are compared. */
    bool skips_diagnoses;            /* They cannot be worked out again. */
    bool is_from_first_release;      /* The current trace has no field `rank`. */
    struct reader *reader;           /* Borrowed: the current node's. */
    struct clock_plan clock;         /* The current node's. */
    struct verify_counts {
        uint64_t matched, missing, extra, changed, losses;
    } counts;
    GArray *shown; /* Owned: the first differences. */
};

/*
 * With the driver open: finds the clocks again if the replay had --sync, and the diagnoses if the
 * trace has any. Its context is a `struct verify`.
 */
int verify_prepare(void *context, struct error *error);

/* For the driver. It fails only if the inputs or the trace cannot be read. */
struct analysis verify_analysis(struct verify *verify);

uint64_t verify_differences(const struct verify *verify);
void verify_write_result(const struct verify *verify, struct result *result);
void verify_clear(struct verify *verify);

#endif
