/* An ordinary session, on an ordinary daemon, that records the kernel and applications live. */
#ifndef ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H
#define ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "replay/base/error.h"

/* Patterns of kernel tracepoints, ending with NULL. All system calls are recorded too. */
extern const char *const system_kernel_events[];

/* Set the first three members and zero the rest. */
struct system_session {
    const char *folder; /* Absolute. */
    bool has_kernel;
    const char *const *patterns; /* Of userspace events; ends with NULL. */
    char name[48];               /* Empty until the session exists. */
    pid_t daemon;                /* If we started one. */
    uint64_t kernel_discarded, userspace_discarded;
};

/* Uses the daemon that `lttng` would, or starts one. Call system_end() even if this fails. */
int system_begin(struct system_session *session, struct error *error);
int system_end(struct system_session *session, struct error *error);

#endif
