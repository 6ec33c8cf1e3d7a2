/*
 * Finds what is missing from the live traces that `record` has made. When a disk is full or a
 * daemon dies, LTTng stops writing a stream without counting any event as lost.
 */
#ifndef ROCM_LTTNG_LTTNG_SYSTEM_AUDIT_H
#define ROCM_LTTNG_LTTNG_SYSTEM_AUDIT_H

#include <stdbool.h>
#include <stdint.h>

/* What the kernel's trace, or the applications', lacks. */
struct domain_losses {
    uint64_t discarded_events; /* Those that found their buffer full. */
    char missing[160];         /* Which part of the recording is not there; or empty. */
    char reason[320];          /* Why; or empty. */
    bool is_reason_known;      /* The daemon gave the reason, and it is not inferred. */
};

/*
 * Checks the traces below `folder` against the times at which the session was started and stopped,
 * which are on the traces' clock. It cuts off partly written packets, so that the rest can be read,
 * and lists the missing times in the file .missing-ranges of each trace. Returns how many traces
 * can be read. A reason that `losses` already has is kept.
 */
unsigned system_audit(const char *folder, int64_t started_ns, int64_t stopped_ns,
                      struct domain_losses *losses);

#endif
