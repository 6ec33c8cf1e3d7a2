/* Replays a driver's inputs as LTTng events, into a folder or into a session that the user runs. */
#ifndef ROCM_LTTNG_LTTNG_REPLAY_H
#define ROCM_LTTNG_LTTNG_REPLAY_H

#include "replay/analysis/driver.h"
#include "replay/lttng/pacer.h"
#include "replay/render/result.h"

/* One trace that was written, or the replay into a session. */
struct replayed_trace {
    const struct node *node;
    char *folder; /* Owned; NULL for a session. */
    struct clock_plan clock;
    struct window span;             /* From its first event to its last, after the shift. */
    struct window extent;           /* The same for its node's whole run. */
    uint64_t events[CHANNEL_COUNT]; /* How many were fired. */
    bool is_slice;
    struct slice slice;
};

/* Starts zeroed. The caller sets the first group of members, which mirror the command's options. */
struct replay {
    struct driver driver;
    const char *output, *session; /* `output` is ignored if there is a session. */
    const char *const *align_with;
    struct clock_options clock_options;
    bool force, allows_empty, keeps_times;
    bool syncs;
    enum {
        EXPLAIN_NEVER,
        EXPLAIN_ALWAYS,
        EXPLAIN_IF_POSSIBLE, /* A failure of the analyses is only a warning. */
    } explains;
    bool always_forks;  /* Set it if this process is to run further replays. */
    struct pacer pacer; /* A speed of 0 fires as fast as possible. */
    struct cut cut;
    unsigned share, shares; /* Both are 0 without --share. */
    int64_t began_us;       /* From g_get_monotonic_time(), before the inputs were opened. */

    GArray *traces;                  /* Owned: of `struct replayed_trace`. */
    struct ranks *ranks;             /* Owned: it has the nodes' clocks. NULL without `syncs`. */
    struct explanation *explanation; /* Owned; or NULL. */
    unsigned empty_slices;
    bool is_snapshot; /* The user's session keeps events in memory until a snapshot is recorded. */
    uint64_t not_enabled, discarded, elapsed_ns;
};

/* Needs an open driver, and no other thread. A session that discards events is no failure here. */
int replay_run(struct replay *replay, struct error *error);

void replay_write_result(const struct replay *replay, struct result *result);
void replay_clear(struct replay *replay);

/* The command that prints the traces in a folder, and those in a second unless it is NULL. */
char *replay_babeltrace_command(const char *folder, const char *second);

/* The rest is for the two destinations of replay_run(). */

int replay_into_folder(struct replay *replay, struct error *error);
int replay_into_session(struct replay *replay, struct error *error);

/* Runs the analyses, if their diagnoses are to be events. Call it before loading any node. */
int replay_explain(struct replay *replay, struct error *error);

/* Adds a trace of the events that the reader would now yield, with none of them counted yet. */
struct replayed_trace *replay_add_trace(struct replay *replay, const struct reader *reader,
                                        const struct clock_plan *clock);

#endif
