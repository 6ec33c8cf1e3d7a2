/* Gives each interval a lane, such that two in one lane of a thread or queue never overlap. */
#ifndef ROCM_LTTNG_SORT_LANES_H
#define ROCM_LTTNG_SORT_LANES_H

#include "tp/event.h"

struct lanes;

struct lanes *lanes_create(void);
void lanes_destroy(struct lanes *lanes);

/* Takes start events in time order, the longer first where times are equal. */
uint32_t lanes_assign(struct lanes *lanes, const struct event *start);

#endif
