/* Follows allocations and frees, to say how many bytes are live on each agent. */
#ifndef ROCM_LTTNG_ORDER_LEDGER_H
#define ROCM_LTTNG_ORDER_LEDGER_H

#include "tp/event.h"

struct ledger;

struct ledger *ledger_create(void);
void ledger_destroy(struct ledger *ledger);

/*
 * Takes allocation starts in time order, and sets `change_bytes` and `total_bytes`. A free, which
 * profilers record with no agent and no size, gets the agent of the block that it releases.
 */
void ledger_enter(struct ledger *ledger, struct event *start);

#endif
