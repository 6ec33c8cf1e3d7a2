/* Finds the gaps between each GPU's kernels, and notes their parts. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_GAPS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_GAPS_H

#include "replay/analysis/devices.h"
#include "replay/analysis/idle/notes.h"

struct gpu {
    struct idle_gpu result;
    struct cause_sums *sums; /* Owned. */
    uint64_t filtered_gap;   /* While the notes are read: the latest such. */

    uint32_t number;
    bool is_chosen;
    uint64_t at_ns;  /* Time is accounted for up to here. */
    uint64_t gap;    /* The serial number of the gap that is open, or 0. */
    uint64_t gap_ns; /* Where that began. */
    GArray *copies;  /* Owned: those that run beyond `at_ns`, each ending after the one before. */
    struct event last_copy; /* The one that ends last. Its only valid text is its name. */
};

struct gap {
    struct idle_gap result;
    struct cause_sums *sums; /* Owned. */
    uint64_t serial;
};

struct gaps {
    struct notes *notes; /* Borrowed. */
    GPtrArray *gpus;     /* Of owned `struct gpu`, by number. */
    GSequence *longest;  /* Of owned `struct gap`, the longest first. */

    struct devices *devices; /* Owned. A device's index is its GPU's number. */
    uint64_t serial;
    uint64_t least_ns; /* No shorter gap is among the longest. */
};

void gaps_init(struct gaps *gaps, struct notes *notes);
void gaps_clear(struct gaps *gaps);

/* The start of a kernel or a copy. */
int gaps_add_work(struct gaps *gaps, const struct event *work, struct error *error);

int gaps_finish(struct gaps *gaps, struct error *error);

#endif
