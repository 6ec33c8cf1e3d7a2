#include "tp/user_hooks.h"

#include <lttng/ust-clock.h>
#include <lttng/ust-getcpu.h>
#include <time.h>

#include "tp/providers.h"

/* liblttng-ust's own threads write live events too, so only one thread's clock is set. */
static _Thread_local uint64_t thread_time_ns;

/* Only the firing thread writes it. */
static uint64_t discards;

static void set_time(uint64_t time_ns)
{
    thread_time_ns = time_ns;
}

static uint64_t read_clock(void)
{
    if (thread_time_ns)
        return thread_time_ns;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t frequency(void)
{
    return 1000000000;
}

/* The daemon writes the metadata, from its own clock, so nobody sees this. */
static const char *name(void)
{
    return "monotonic";
}

/* Events with equal times keep their order only within one stream. */
static int first_cpu(void)
{
    return 0;
}

#define TRACEPOINT_ENTRY(provider, event, channel, layout, level) \
    &lttng_ust_tracepoint_##provider##___##event,

static unsigned listeners(enum event_type type)
{
    static struct lttng_ust_tracepoint *const tracepoints[] = {EVENTS(TRACEPOINT_ENTRY)};
    unsigned count = 0;
    if (!LTTNG_UST_TP_RCU_LINK_TEST())
        return 0;
    lttng_ust_tp_rcu_read_lock();
    const struct lttng_ust_tracepoint_probe *probes =
        lttng_ust_tp_rcu_dereference(tracepoints[type]->probes);
    while (probes && probes[count].func)
        count++;
    lttng_ust_tp_rcu_read_unlock();
    return count;
}

int user_session_count_discard(void)
{
    discards++;
    return -1;
}

static uint64_t discarded(void)
{
    return discards;
}

const struct user_hooks *rocm_lttng_user_hooks(void)
{
    static const struct user_hooks providers = {rocm_lttng_fire, set_time, listeners, discarded};
    lttng_ust_trace_clock_set_read64_cb(read_clock);
    lttng_ust_trace_clock_set_freq_cb(frequency);
    lttng_ust_trace_clock_set_name_cb(name);
    lttng_ust_trace_clock_set_description_cb(name);
    lttng_ust_getcpu_override(first_cpu);
    return lttng_ust_enable_trace_clock_override() == 0 ? &providers : NULL;
}
