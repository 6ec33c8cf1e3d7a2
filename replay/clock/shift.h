/* The shift: what to add to an input's timestamps to get the times of LTTng's clock. */
#ifndef ROCM_LTTNG_CLOCK_SHIFT_H
#define ROCM_LTTNG_CLOCK_SHIFT_H

#include "replay/model/origin.h"
#include "replay/model/read_stats.h"
#include "replay/model/reference_clock.h"

/* clang-format off */

/* X(key, words). The keys are public, as JSON. */
#define SHIFT_BASES(X) \
    X(none, "none") \
    X(given, "as given with --shift") \
    X(same_clock, "since the input counts CLOCK_MONOTONIC, as LTTng does") \
    X(wall_clock, "from the trace's clock offset, since the input has wall-clock times: good to " \
                  "some microseconds, unless the clock was set or the machine slept meanwhile") \
    X(recorded, "from the clock facts that were recorded with the run") \
    X(this_boot, "measured here, since the run belongs to this boot") \
    X(estimated, "estimated from wall time, since this machine has slept or been set since") \
    X(assumed, "assumed: no suspend and no time namespace before the run; if wrong, use --shift")

/* clang-format on */

#define SHIFT_ENUMERATOR(key, words) SHIFT_##key,
enum shift_basis {
    SHIFT_BASES(SHIFT_ENUMERATOR)
};

struct shift {
    enum shift_basis basis;
    int64_t ns;
};

/* Finds the shift that lines up the input at `path`, which ends at `last_ns`, with a trace. */
int shift_infer(struct shift *shift, const struct reference *reference, const char *path,
                const struct origin *origin, uint64_t last_ns, struct error *error);

extern const struct wording shift_wordings[];

#endif
