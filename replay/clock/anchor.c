#include "replay/clock/anchor.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "replay/clock/machine.h"

/* September 2001. No machine has been up for that long. */
#define UNIX_TIME_MIN_NS (1000000000 * SECOND_NS)

/* File times are coarse, and on a network file system they are the server's. */
#define EARLY_WRITE_NS (5 * SECOND_NS)

/* rocprofv3 writes its file after the program has ended, which takes longer for a larger file. */
#define LATE_WRITE_NS (120 * SECOND_NS)
#define LATE_WRITE_NS_PER_BYTE 2000

const struct wording anchor_wordings[] = {ANCHOR_BASES(WORDING)};

static bool contradicts(const char *recorded, const char *here)
{
    return *recorded && *here && strcmp(recorded, here) != 0;
}

/* The name must match as well as the machine id, which all containers of one image share. */
static bool is_this_host(const struct origin *origin)
{
    struct utsname system;
    g_autofree char *machine_id = machine_read("/etc/machine-id");
    return uname(&system) == 0 && strcmp(origin->hostname, system.nodename) == 0 &&
           !contradicts(origin->machine_id, machine_id) &&
           !contradicts(origin->kernel_release, system.release);
}

/* A run of this boot has ended by now, and its file was written soon after that end. */
static bool fits_this_boot(const struct origin *origin, int64_t end_ns, int64_t boot_unix_ns)
{
    if (end_ns > machine_now_ns(CLOCK_BOOTTIME))
        return false;
    int64_t written = origin->created_unix_ns ? origin->created_unix_ns : origin->modified_unix_ns;
    int64_t delay = written - (boot_unix_ns + end_ns);
    return delay >= -EARLY_WRITE_NS &&
           delay <= LATE_WRITE_NS + (int64_t)origin->size_bytes * LATE_WRITE_NS_PER_BYTE;
}

/*
 * Trace Compass averages the offsets of traces that share a clock UUID. Ours is a hash of the host
 * and the offset, so two traces share it only where averaging changes nothing.
 */
static struct anchor with_own_uuid(enum anchor_basis basis, int64_t offset_ns,
                                   const struct origin *origin)
{
    struct anchor anchor = {basis, offset_ns, ""};
    g_autofree char *facts =
        g_strdup_printf("%s\n%s\n%" PRId64, origin->machine_id, origin->hostname, offset_ns);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    g_snprintf(anchor.uuid, sizeof anchor.uuid, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hash, hash + 8,
               hash + 12, hash + 15, hash + 18);
    return anchor;
}

static struct anchor of_this_boot(const struct origin *origin, int64_t boot_unix_ns)
{
    struct anchor anchor = with_own_uuid(ANCHOR_this_boot, boot_unix_ns, origin);
    /* LTTng names CLOCK_MONOTONIC by the boot id. That is our clock too, unless the two differ. */
    struct clock_facts facts = clock_facts_measure();
    if (g_uuid_string_is_valid(facts.boot_id) && clock_facts_lead_ns(&facts, true) == 0)
        g_strlcpy(anchor.uuid, facts.boot_id, sizeof anchor.uuid);
    return anchor;
}

bool anchor_is_this_boot(const struct origin *origin, uint64_t last_ns)
{
    int64_t boot_unix_ns = machine_at_boot_ns(CLOCK_REALTIME);
    return boot_unix_ns >= 0 && is_this_host(origin) &&
           fits_this_boot(origin, (int64_t)MAX(last_ns, origin->exit_ns), boot_unix_ns);
}

struct anchor anchor_of_reference(const struct reference *reference, const struct origin *origin)
{
    struct anchor anchor = with_own_uuid(ANCHOR_reference, reference->offset_ns, origin);
    if (*reference->uuid)
        g_strlcpy(anchor.uuid, reference->uuid, sizeof anchor.uuid);
    return anchor;
}

struct anchor anchor_synced(const struct anchor *common, const struct origin *origin)
{
    return with_own_uuid(ANCHOR_sync, common->offset_ns, origin);
}

struct anchor anchor_infer(const struct origin *origin, uint64_t first_ns, uint64_t last_ns)
{
    if ((int64_t)first_ns >= UNIX_TIME_MIN_NS)
        return with_own_uuid(ANCHOR_unix_time, 0, origin);

    int64_t end_ns = (int64_t)MAX(last_ns, origin->exit_ns);
    if (anchor_is_this_boot(origin, last_ns))
        return of_this_boot(origin, machine_at_boot_ns(CLOCK_REALTIME));
    if (origin->created_unix_ns >= end_ns)
        return with_own_uuid(ANCHOR_creation_time, origin->created_unix_ns - end_ns, origin);
    if (origin->modified_unix_ns >= end_ns)
        return with_own_uuid(ANCHOR_file_time, origin->modified_unix_ns - end_ns, origin);
    return with_own_uuid(ANCHOR_none, 0, origin);
}

int anchor_at(struct anchor *anchor, int64_t start_unix_ns, const struct origin *origin,
              uint64_t first_ns, uint64_t last_ns, struct error *error)
{
    if (start_unix_ns < (int64_t)first_ns)
        return fail(error,
                    "--start-time is too early: the run starts %" PRIu64
                    " s after a boot, which would then be before 1970",
                    first_ns / SECOND_NS);
    if (last_ns - first_ns > (uint64_t)(INT64_MAX - start_unix_ns))
        return fail(error, "--start-time is too late: the run would end after the year 2262");
    *anchor = with_own_uuid(ANCHOR_start_time, start_unix_ns - (int64_t)first_ns, origin);
    return 0;
}

int anchor_move(struct anchor *anchor, int64_t by_ns, const struct origin *origin,
                struct error *error)
{
    int64_t offset_ns;
    if (__builtin_add_overflow(anchor->offset_ns, by_ns, &offset_ns) || offset_ns < 0)
        return fail(error, "--offset puts the boot of %s before 1970 or after 2262",
                    origin->hostname);
    if (by_ns)
        *anchor = with_own_uuid(anchor->basis, offset_ns, origin);
    return 0;
}
