/* What the files of the command `idle` share. */
#ifndef ROCM_LTTNG_CLI_CMD_IDLE_H
#define ROCM_LTTNG_CLI_CMD_IDLE_H

#include "replay/analysis/idle/idle.h"
#include "replay/cli/input_options.h"
#include "replay/clock/per_node.h"
#include "replay/clock/plan.h"
#include "replay/sched/kernel_trace.h"

/* The options about kernel traces, which `report` has too. */
#define SYSTEM_OPTION                                                                           \
    {                                                                                           \
        "system", 0, "TRACE",                                                                   \
            "An LTTng kernel trace of the run. May be repeated.\nDefault: the one in a folder " \
            "that record made."                                                                 \
    }
#define SYSTEM_SHIFT_OPTION                                                                \
    {                                                                                      \
        "shift", 0, "NS",                                                                  \
            "Add this to the inputs' times to get the trace's,\nin place of the inferred " \
            "difference."                                                                  \
    }
#define SYSTEM_MISMATCH_OPTION                                                     \
    {                                                                              \
        "allow-mismatch", 0, NULL,                                                 \
            "Use the trace even if the hosts differ or the\ntimes do not overlap." \
    }

/* The answer for one node. */
struct idle_node {
    const struct node *node;
    const struct kernel_trace *system; /* Or NULL. */
    unsigned other_systems;            /* That overlap the run too, and were not used. */
    struct clock_plan clock;
    struct window run; /* From its first event to its last, within the window. */
    struct idle *idle; /* Owned. */
    const struct idle_result *result;
};

/* The date that a replay gives to one of the node's times. */
static inline int64_t idle_unix_ns(const struct idle_node *node, uint64_t time_ns)
{
    return (int64_t)(time_ns + (uint64_t)node->clock.shift.ns +
                     (uint64_t)node->clock.anchor.offset_ns);
}

/* These take an array of `struct idle_node`. */
void idle_print_text(const struct reading *reading, const GArray *nodes);
void idle_print_json(const struct reading *reading, const GArray *nodes);
void idle_print_csv(const struct reading *reading, const GArray *nodes);

/* The kernel traces that are on offer. Starts zeroed. */
struct idle_systems {
    GPtrArray *traces;  /* Owned, of `struct kernel_trace`. */
    GPtrArray *folders; /* Owned. If the traces came with inputs: for each, `record`'s folder. */
    bool allows_mismatch;
};

/* Those that were given, up to a NULL; or if there are none, those in folders made by `record`. */
int idle_systems_open(struct idle_systems *systems, const char *const *given,
                      const struct reading *reading, struct error *error);
void idle_systems_clear(struct idle_systems *systems);

/* Sets the node's trace, if it has any, and its clock. It may load the reader again. */
int idle_systems_settle(const struct idle_systems *systems, const struct per_node *shifts,
                        struct idle_node *node, struct reader *reader, struct error *error);

#endif
