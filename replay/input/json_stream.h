/*
 * Reads a JSON file of any size in fixed memory. yajl parses it. The caller lists the paths of the
 * values that it wants, and gets each of them whole, one at a time. A value of more than
 * 4 MiB is rejected.
 */
#ifndef ROCM_LTTNG_INPUT_JSON_STREAM_H
#define ROCM_LTTNG_INPUT_JSON_STREAM_H

#include "replay/base/progress.h"
#include "replay/input/json_node.h"
#include "replay/model/read_stats.h"

/* Returns 0 to go on, 1 to stop, or -1 on failure. Both arguments last until it returns. */
typedef int json_handler(void *context, const struct json_node *value, const char *path);

struct json_route {
    /* As in "/traceEvents/#": "#" is any element of an array, and a lone "*" is any key. */
    const char *path;
    json_handler *handler;
    bool is_notice; /* The handler only hears that the value starts, and gets NULL for it. */
};

/* All members are borrowed. */
struct json_request {
    const struct json_route *routes; /* Up to one whose path is NULL. */
    void *context;
    struct read_stats *stats; /* If not NULL, it gets damage as faults and rejected rows. */
    const char *table;        /* What to call the records there. */
    /*
     * Both are NULL, or a syntax error costs only its own record: parsing then resumes at the next
     * object whose first key is `resume_key`, as if `resume_prefix` came before that object.
     */
    const char *resume_key, *resume_prefix;
    uint64_t bytes_max; /* Stop after about this many; 0 for no limit. */
};

/* Each returns 1 if a handler has stopped it, 0 at the end of what can be read, or -1. */
int json_stream_file(const struct json_request *request, const char *path,
                     struct progress *progress, struct error *error);
int json_stream_bytes(const struct json_request *request, const char *bytes, size_t size);

#endif
