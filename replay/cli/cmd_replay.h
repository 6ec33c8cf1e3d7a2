/* The `replay` command: its state, and its two destinations. */
#ifndef ROCM_LTTNG_CLI_CMD_REPLAY_H
#define ROCM_LTTNG_CLI_CMD_REPLAY_H

#include "replay/cli/commands.h"
#include "replay/clock/per_node.h"
#include "replay/clock/plan.h"

/* One trace that was written, or the replay into a session. */
struct replayed {
    const struct node *node;
    char *folder; /* Owned; NULL for a session. */
    struct clock_plan clock;
    struct window span;             /* Of its events, after the shift. */
    struct window extent;           /* The same of its node's whole run. */
    uint64_t events[CHANNEL_COUNT]; /* Those that were fired. */
    bool is_slice;
    struct slice slice;
};

struct replay {
    /* From the command line. A text is NULL if it was not given. */
    struct reading reading;
    const char *output, *session;
    const char *const *align_with;
    struct per_node start_times, shifts, offsets;
    bool force, allows_empty, allows_mismatch, keeps_times;
    double speed; /* 0 for as fast as possible. */
    struct cut cut;
    enum output_format format;
    unsigned share, shares; /* Both 0 without --share. */

    /* For the report. */
    GArray *traces; /* Owned: of `struct replayed`. */
    unsigned empty_slices;
    uint64_t not_enabled, discarded;
    bool is_paced;
    uint64_t median_late_ns, p99_late_ns, worst_late_ns;
    uint64_t elapsed_ns;
};

/* Both start with the inputs open, and fill in the report. */
int replay_into_folder(struct replay *replay, struct error *error);
int replay_into_session(struct replay *replay, struct error *error);

struct clock_wish replay_wish(const struct replay *replay, const struct node *node);

/* Adds to the report a trace of what the reader would now yield, with no event counted yet. */
struct replayed *replay_add_trace(struct replay *replay, const struct reader *reader,
                                  const struct clock_plan *clock);

void replay_report_print(const struct replay *replay);
void replay_report_print_json(const struct replay *replay);
void replay_report_print_csv(const struct replay *replay);

#endif
