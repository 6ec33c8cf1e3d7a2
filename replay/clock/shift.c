#include "replay/clock/shift.h"

#include <glib.h>

#include "replay/clock/anchor.h"
#include "replay/clock/machine.h"

enum {
    /* LTTng's measurement of its offset is good to some microseconds. */
    SAME_OFFSET_NS = 1000000
};

const struct wording shift_wordings[] = {SHIFT_BASES(WORDING)};

/*
 * The machine may have slept since the trace. That moves LTTng's offset, wall time minus
 * CLOCK_MONOTONIC, by as much, and leaves the wall time of the boot where it was.
 */
static struct shift measure(const struct clock_facts *facts, const struct reference *reference)
{
    int64_t lead_ns = clock_facts_lead_ns(facts, reference->is_kernel);
    int64_t lead_then_ns = reference->offset_ns - machine_at_boot_ns(CLOCK_REALTIME);
    if (facts->suspended_ns == 0 || llabs(lead_then_ns - lead_ns) < SAME_OFFSET_NS)
        return (struct shift){SHIFT_this_boot, -lead_ns};
    return (struct shift){SHIFT_estimated, -lead_then_ns};
}

int shift_infer(struct shift *shift, const struct reference *reference, const char *path,
                const struct origin *origin, uint64_t last_ns, struct error *error)
{
    if (origin->is_monotonic) {
        *shift = (struct shift){SHIFT_same_clock, 0};
        return 0;
    }
    /* NTP slews wall time and CLOCK_MONOTONIC alike, so only a step changes their difference. */
    if (origin->is_wall_clock) {
        *shift = (struct shift){SHIFT_wall_clock, (int64_t) - (uint64_t)reference->offset_ns};
        return 0;
    }
    struct clock_facts facts;
    int found = clock_facts_find(&facts, path, error);
    if (found < 0)
        return -1;
    if (found && g_str_equal(facts.boot_id, reference->uuid)) {
        *shift = (struct shift){SHIFT_recorded, -clock_facts_lead_ns(&facts, reference->is_kernel)};
        return 0;
    }
    facts = clock_facts_measure();
    if (g_str_equal(facts.boot_id, reference->uuid) && anchor_is_this_boot(origin, last_ns))
        *shift = measure(&facts, reference);
    else
        *shift = (struct shift){SHIFT_assumed, 0};
    return 0;
}
