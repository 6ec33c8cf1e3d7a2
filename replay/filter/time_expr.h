/* Durations and points in a run, as users type them. */
#ifndef ROCM_LTTNG_FILTER_TIME_EXPR_H
#define ROCM_LTTNG_FILTER_TIME_EXPR_H

#include <stdint.h>

#include "replay/base/error.h"

enum time_expr_kind {
    TIME_EXPR_NONE,
    TIME_EXPR_ABSOLUTE,    /* 86400000053633 */
    TIME_EXPR_AFTER_START, /* 1.5s */
    TIME_EXPR_BEFORE_END,  /* -1.5s */
    TIME_EXPR_SHARE,       /* 12.5% */
    TIME_EXPR_MARKER,      /* Any other text, or marker:TEXT. */
};

/* Starts zeroed. */
struct time_expr {
    enum time_expr_kind kind;
    uint64_t amount; /* Nanoseconds; for a share, billionths. */
    char *marker;    /* Owned. */
};

/* A number with ns, us, ms, s, min or h, or whole nanoseconds alone. At most INT64_MAX. */
int duration_parse(const char *text, uint64_t *ns, struct error *error);

/* The same, after an optional sign. */
int duration_parse_signed(const char *text, int64_t *ns, struct error *error);

int time_expr_parse(struct time_expr *expr, const char *text, struct error *error);
void time_expr_clear(struct time_expr *expr);

/* For any kind but none and a marker: its time in a run from `first_ns` to `last_ns`. */
uint64_t time_expr_in(const struct time_expr *expr, uint64_t first_ns, uint64_t last_ns);

#endif
