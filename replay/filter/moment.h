/* Durations and points in a run, as users type them. */
#ifndef ROCM_LTTNG_FILTER_MOMENT_H
#define ROCM_LTTNG_FILTER_MOMENT_H

#include <stdint.h>

#include "replay/base/error.h"

enum moment_kind {
    MOMENT_NONE,
    MOMENT_ABSOLUTE,    /* 86400000053633 */
    MOMENT_AFTER_START, /* 1.5s */
    MOMENT_BEFORE_END,  /* -1.5s */
    MOMENT_SHARE,       /* 12.5% */
    MOMENT_MARKER,      /* Any other text, or marker:TEXT. */
};

/* Starts zeroed. */
struct moment {
    enum moment_kind kind;
    uint64_t amount; /* Nanoseconds; for a share, billionths. */
    char *marker;    /* Owned. */
};

/* A number with ns, us, ms, s, min or h, or whole nanoseconds alone. At most INT64_MAX. */
int duration_parse(const char *text, uint64_t *ns, struct error *error);

/* The same, after an optional sign. */
int duration_parse_signed(const char *text, int64_t *ns, struct error *error);

int moment_parse(struct moment *moment, const char *text, struct error *error);
void moment_clear(struct moment *moment);

/* For any kind but none and a marker: its time in a run from `first_ns` to `last_ns`. */
uint64_t moment_in(const struct moment *moment, uint64_t first_ns, uint64_t last_ns);

#endif
