/* An ordinary session, on an ordinary daemon, that records the kernel and applications live. */
#ifndef ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H
#define ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H

#include <stdint.h>

#include "replay/lttng/supervisor.h"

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

/* Its context is a system_session. It uses the daemon that `lttng` would use, or starts one. */
extern const struct service system_session_service;

#endif
