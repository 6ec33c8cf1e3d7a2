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

    struct clock_plan *synced; /* Owned: one for each node, after verify_sync(); or NULL. */
    struct reader *reader;     /* Borrowed: the current node's. */
    struct clock_plan clock;   /* The current node's. */
    struct verify_counts {
        uint64_t matched, missing, extra, changed, losses;
    } counts;
    GArray *shown; /* Owned: the first differences. */
};

/* For a trace that was replayed with --sync: finds the same clocks. Its argument is a verify. */
int verify_sync(void *context, struct error *error);

/* For the driver. It fails only if the inputs or the trace cannot be read. */
struct analysis verify_analysis(struct verify *verify);

uint64_t verify_differences(const struct verify *verify);
void verify_write_result(const struct verify *verify, struct result *result);
void verify_clear(struct verify *verify);

#endif
