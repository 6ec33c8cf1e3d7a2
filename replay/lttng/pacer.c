#include "replay/lttng/pacer.h"

#include <glib.h>
#include <sys/prctl.h>

#include "replay/clock/machine.h"

enum {
    /* A sleep can overshoot by this much, so the last part of a wait is a busy loop. */
    SPIN_NS = 200000,
    STEPS = 1 << PACER_STEP_BITS,
};

static unsigned bin_of(uint64_t ns)
{
    if (ns < STEPS)
        return (unsigned)ns;
    unsigned dropped = 63U - (unsigned)__builtin_clzll(ns) - PACER_STEP_BITS;
    return dropped * STEPS + (unsigned)(ns >> dropped);
}

static uint64_t bin_maximum(unsigned bin)
{
    unsigned dropped = bin < STEPS ? 0 : bin / STEPS - 1;
    return (((uint64_t)bin - dropped * STEPS + 1) << dropped) - 1;
}

void pacer_await(struct pacer *pacer, uint64_t time_ns)
{
    if (pacer->count++ == 0) {
        prctl(PR_SET_TIMERSLACK, 1);
        pacer->first_ns = time_ns;
        pacer->began_ns = machine_now_ns(CLOCK_MONOTONIC);
    }
    double delay_ns = (double)(time_ns - pacer->first_ns) / pacer->speed;
    int64_t due_ns = pacer->began_ns + (int64_t)MIN(delay_ns, 0x1p62);
    int64_t now_ns;
    while ((now_ns = machine_now_ns(CLOCK_MONOTONIC)) < due_ns) {
        int64_t wake_ns = due_ns - SPIN_NS;
        if (now_ns < wake_ns)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){wake_ns / SECOND_NS, wake_ns % SECOND_NS}, NULL);
    }
    uint64_t late_ns = (uint64_t)(now_ns - due_ns);
    pacer->bins[bin_of(late_ns)]++;
    pacer->worst_ns = MAX(pacer->worst_ns, late_ns);
}

uint64_t pacer_quantile_ns(const struct pacer *pacer, double share)
{
    unsigned bin = 0;
    for (uint64_t seen = pacer->bins[0]; (double)seen < share * (double)pacer->count;)
        seen += pacer->bins[++bin];
    return MIN(bin_maximum(bin), pacer->worst_ns);
}
