/* What `replay` says when it has fired its events. */
#ifndef ROCM_LTTNG_COMMANDS_REPLAY_REPORT_H
#define ROCM_LTTNG_COMMANDS_REPLAY_REPORT_H

#include "replay/model/census.h"
#include "replay/session/anchor.h"
#include "replay/session/shift.h"

/* All borrowed. */
struct replay_report {
    const char *input, *output, *hostname;
    const char *reference, *session; /* Or NULL. With a session there is no output and no anchor. */
    const struct census *census;
    uint64_t events[CHANNEL_COUNT]; /* Those that were fired. */
    uint64_t not_enabled, discarded;
    struct anchor anchor;
    struct shift shift;
    uint64_t first_ns, last_ns; /* After the shift. */
    bool is_paced;
    uint64_t median_late_ns, p99_late_ns, worst_late_ns;
    uint64_t elapsed_ns;
};

void replay_report_print(const struct replay_report *report);
void replay_report_print_json(const struct replay_report *report);

#endif
