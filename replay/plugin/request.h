/* What a component's parameters ask for. */
#ifndef ROCM_LTTNG_PLUGIN_REQUEST_H
#define ROCM_LTTNG_PLUGIN_REQUEST_H

#include <babeltrace2/babeltrace.h>

#include "replay/clock/per_node.h"

/* Up to a NULL. The names are public. */
extern const char *const parameter_names[];

/* Starts zeroed, and must not move. */
struct request {
    GStringChunk *texts;                    /* Owned: all that the other members point to. */
    GPtrArray *paths, *align_with, *shifts; /* Owned: each up to a NULL. */
    struct filter filter;
    struct read_settings settings; /* Has no progress. */
    bool allows_mismatch;
};

/* Clear the request whether or not this fails. */
int request_parse(struct request *request, const bt_value *parameters, struct error *error);
void request_clear(struct request *request);

static inline struct per_node request_shifts(const struct request *request)
{
    return (struct per_node){"shift", parse_shift, (const char *const *)request->shifts->pdata};
}

#endif
