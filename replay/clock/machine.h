/* This machine's clocks, and the file that carries the facts about them to another machine. */
#ifndef ROCM_LTTNG_CLOCK_MACHINE_H
#define ROCM_LTTNG_CLOCK_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "replay/base/error.h"
#include "replay/base/units.h"

#define CLOCK_FACTS_FILE "rocm-lttng-clock.json"

/* What relates a process's CLOCK_BOOTTIME to CLOCK_MONOTONIC. */
struct clock_facts {
    char boot_id[37];
    int64_t suspended_ns;
    int64_t boottime_offset_ns, monotonic_offset_ns; /* Of the time namespace. */
};

int64_t machine_now_ns(clockid_t clock);

/* What `clock` read when CLOCK_BOOTTIME read 0. */
int64_t machine_at_boot_ns(clockid_t clock);

/* A short file's text without the space around it; empty if unreadable. Free it with g_free(). */
char *machine_read(const char *path);

/* Reads "boottime" or "monotonic" from a process's timens_offsets. Returns false if it cannot. */
bool machine_read_namespace_offset(const char *path, const char *clock, int64_t *offset_ns);

struct clock_facts clock_facts_measure(void);
int clock_facts_save(const struct clock_facts *facts, const char *folder, struct error *error);

/* Looks in the file's folder and those above it. 1 if found, 0 if not, -1 if unreadable. */
int clock_facts_find(struct clock_facts *facts, const char *file, struct error *error);

/* How far CLOCK_BOOTTIME is ahead of the clock of the kernel's tracer, or of an application's. */
static inline int64_t clock_facts_lead_ns(const struct clock_facts *facts, bool of_kernel)
{
    return facts->suspended_ns + facts->boottime_offset_ns -
           (of_kernel ? 0 : facts->monotonic_offset_ns);
}

#endif
