/* Infers a call's library or a copy's direction from its name, for formats that omit them. */
#ifndef ROCM_LTTNG_INPUT_NAME_INFERENCE_H
#define ROCM_LTTNG_INPUT_NAME_INFERENCE_H

#include "tp/event.h"

struct library {
    const char *category;
    enum channel channel;
};

/* An unknown function has no category, and CHANNEL_region. */
const struct library *infer_library(const char *function);

/* The first four are the values of hipMemcpyKind. */
enum direction {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE,
    PEER_TO_PEER,
    DIRECTION_UNKNOWN,
};

/* From a name that holds "HostToDevice", "HOST_TO_DEVICE" or the like. */
enum direction infer_direction(const char *copy);

/* Sets the agents at both ends of a copy whose own `agent` is set. */
void infer_set_ends(struct event *copy, enum direction direction);

#endif
