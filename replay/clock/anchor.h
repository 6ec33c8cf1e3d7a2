/* Gives the profiler's timestamps a date. They count from a boot whose time no database stores. */
#ifndef ROCM_LTTNG_CLOCK_ANCHOR_H
#define ROCM_LTTNG_CLOCK_ANCHOR_H

#include "replay/model/origin.h"
#include "replay/model/read_stats.h"
#include "replay/model/reference_clock.h"

/* clang-format off */

/* X(key, words), the best evidence first. The keys are public, as JSON. */
#define ANCHOR_BASES(X) \
    X(reference, "and clock identity are those of the trace given with --align-with") \
    X(sync, "and times are those of the lowest rank's node, as the collectives relate them") \
    X(start_time, "as given with --start-time") \
    X(unix_time, "the database's timestamps are Unix times") \
    X(this_boot, "assumed: the run belongs to this host and boot, so this machine's clock is used") \
    X(creation_time, "assumed: the run ended at the creation time that the database records") \
    X(file_time, "assumed: the run ended when the file was last modified") \
    X(none, "unknown: the file offers no usable date, so its boot is put at 1970")

/* clang-format on */

#define ANCHOR_ENUMERATOR(key, words) ANCHOR_##key,
enum anchor_basis {
    ANCHOR_BASES(ANCHOR_ENUMERATOR)
};

struct anchor {
    enum anchor_basis basis;
    int64_t offset_ns; /* The date of timestamp 0. Never negative: Trace Compass misreads that. */
    char uuid[37];
};

/* True if all the evidence says that the run was on this host, since it last booted. */
bool anchor_is_this_boot(const struct origin *origin, uint64_t last_ns);

struct anchor anchor_of_reference(const struct reference *reference, const struct origin *origin);

/* The same date for another node, whose times have been moved onto that clock. */
struct anchor anchor_synced(const struct anchor *common, const struct origin *origin);

/* Chooses the best evidence that the file and this machine offer. */
struct anchor anchor_infer(const struct origin *origin, uint64_t first_ns, uint64_t last_ns);

/* Puts the first event at `start_unix_ns`. */
int anchor_at(struct anchor *anchor, int64_t start_unix_ns, const struct origin *origin,
              uint64_t first_ns, uint64_t last_ns, struct error *error);

/* Adds to the date. The clock then has an identity of its own. */
int anchor_move(struct anchor *anchor, int64_t by_ns, const struct origin *origin,
                struct error *error);

extern const struct wording anchor_wordings[];

#endif
