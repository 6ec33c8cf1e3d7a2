/* Reads what PyTorch attaches to the kernel of a collective. */
#ifndef ROCM_LTTNG_INPUT_KINETO_COLLECTIVE_H
#define ROCM_LTTNG_INPUT_KINETO_COLLECTIVE_H

#include "replay/input/json_node.h"
#include "replay/model/collective.h"

/* Takes the kernel's "args". False if it is no collective. */
bool kineto_collective_read(const struct json_node *args, struct collective_args *collective);

#endif
