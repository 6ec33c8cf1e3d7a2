/* Follows api_ops, so that an operation's rows come to lie behind those of its call. */
#ifndef ROCM_LTTNG_RPD_LINKS_H
#define ROCM_LTTNG_RPD_LINKS_H

#include "replay/input/event_sink.h"
#include "replay/input/rpd/rows.h"

/* Takes whole groups that are keyed by operation, and stores their rows again, keyed by call. */
int rpd_links_follow(struct merge *rows, struct sort_writer *writer, struct event_sink *sink,
                     struct progress *progress, struct error *error);

#endif
