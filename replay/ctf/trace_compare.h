/* Compares a trace with a reader's events: every time, every field, and the order in a stream. */
#ifndef ROCM_LTTNG_CTF_TRACE_COMPARE_H
#define ROCM_LTTNG_CTF_TRACE_COMPARE_H

#include "replay/ctf/ctf_reader.h"
#include "replay/input/reader.h"

struct difference {
    const char *kind; /* Static: "missing", "extra" or "changed". */
    uint64_t time;
    const char *event; /* Static. */
    char *detail;      /* Owned. */
};

/* Set the first two members and zero the rest. */
struct comparison {
    unsigned shown_max;
    int64_t shift_ns; /* The trace's times minus the database's. */
    uint64_t matched, missing, extra, changed;
    uint64_t losses;
    GArray *shown; /* Owned: the first differences. */
};

/* The reader must be loaded. The counts add up over calls. Fails only if either side cannot be
 * read. */
int compare_trace(struct comparison *comparison, struct reader *reader, struct ctf *ctf,
                  struct error *error);
void comparison_clear(struct comparison *comparison);

#endif
