/* Reads our events back from a CTF trace through libbabeltrace2, one channel at a time. */
#ifndef ROCM_LTTNG_CTF_CTF_READER_H
#define ROCM_LTTNG_CTF_CTF_READER_H

#include "replay/base/error.h"
#include "replay/model/event_class.h"

struct ctf;

/* Borrowed until the same channel advances. */
struct ctf_event {
    uint64_t time; /* The raw clock value. */
    enum event_type type;
    const void *payload;
    const int *members; /* For each field of the type, its index in the payload or -1. */
};

typedef int ctf_function(struct ctf *ctf, void *context, struct error *error);

/* Opens every trace below `path`, and calls `function` once. It may use the functions below. */
int ctf_visit(const char *path, ctf_function *function, void *context, struct error *error);

/* Returns 1 with the channel's next event, 0 at its end, or -1. Only ctf_advance() moves on. */
int ctf_peek(struct ctf *ctf, enum channel channel, const struct ctf_event **event,
             struct error *error);
void ctf_advance(struct ctf *ctf, enum channel channel);

typedef bool ctf_test(const struct ctf_event *event, const void *context);

/*
 * Events with equal times in different streams have no order. Call this after a peek that gave an
 * event: if one of those events passes the test, it becomes the channel's next and this is true.
 */
bool ctf_prefer(struct ctf *ctf, enum channel channel, ctf_test *test, const void *context,
                const struct ctf_event **event);

/* How often the streams read so far say that the tracer lost events or packets. */
uint64_t ctf_losses(const struct ctf *ctf);

/* False if the event has no such field, or has it with another type. */
bool ctf_field(const struct ctf_event *event, unsigned index, union field_value *value);

#endif
