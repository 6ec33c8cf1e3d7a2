/* What `replay` says when it has made a trace. */
#ifndef ROCM_LTTNG_COMMANDS_REPLAY_REPORT_H
#define ROCM_LTTNG_COMMANDS_REPLAY_REPORT_H

#include "replay/model/census.h"
#include "replay/session/anchor.h"

/* All borrowed. */
struct replay_report {
    const char *input, *output, *hostname;
    const struct census *census;
    struct anchor anchor;
    uint64_t first_ns, last_ns;
    uint64_t discarded;
    uint64_t elapsed_ns;
};

void replay_report_print(const struct replay_report *report);
void replay_report_print_json(const struct replay_report *report);

#endif
