/*
 * Checks a finished trace against what was asked for, from its metadata and packet indexes. LTTng
 * itself reports neither a wrong clock nor packets that never reached the disk.
 */
#ifndef ROCM_LTTNG_LTTNG_AUDIT_H
#define ROCM_LTTNG_LTTNG_AUDIT_H

#include <stdbool.h>

#include "replay/base/error.h"
#include "replay/lttng/preload.h"
#include "tp/event.h"

/*
 * `output` is the session's output folder, and `events` has the count for each channel. A trace of
 * another provider than the replay's has only `single_channel`, which is otherwise NULL.
 */
int audit_trace(const char *output, const struct shared_clock *shared_clock, uint64_t first_ns,
                const uint64_t events[CHANNEL_COUNT], const char *single_channel,
                struct error *error);

/* True if `output`/ust holds a trace that a private session wrote, and nothing else. */
bool audit_is_ours(const char *output);

#endif
