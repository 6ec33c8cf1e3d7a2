#include "replay/sched/source_kind.h"

#include <glib.h>

const char *const source_kind_keys[SOURCE_KIND_COUNT] = {
    [SOURCE_tracepoints] = "tracepoints",
    [SOURCE_switches] = "switches",
    [SOURCE_proc] = "proc",
    [SOURCE_lttng] = "lttng",
    [SOURCE_perf] = "perf",
};

enum source_kind source_kind_parse(const char *key)
{
    enum source_kind kind = SOURCE_KIND_COUNT - 1;
    while (kind != SOURCE_none && g_strcmp0(key, source_kind_keys[kind]) != 0)
        kind--;
    return kind;
}

const char *source_kind_advice(enum source_kind kind)
{
    static const char *const advice[SOURCE_KIND_COUNT] = {
        [SOURCE_switches] = "With root or CAP_PERFMON, the source tracepoints would add who woke "
                            "each thread, other tasks by name, and interrupts.",
        [SOURCE_proc] =
            "Its states are sampled every 5 to 20 ms, and less often for the quiet threads "
            "of a large job. With perf_event_open allowed and "
            "kernel.perf_event_paranoid at 2 or less, the source switches would add "
            "exact times and functions.",
        [SOURCE_perf] = "Its times are right only if perf record had -k CLOCK_MONOTONIC.",
    };
    return advice[kind];
}
