/*
 * The analysis driver. It owns one set of inputs, the user's filter, each node's clock and the
 * progress, and feeds any number of analyses from one read. A command with two sets of inputs has
 * two drivers. Initialise it, set the filter, open it, run the analyses, and clear it.
 */
#ifndef ROCM_LTTNG_ANALYSIS_DRIVER_H
#define ROCM_LTTNG_ANALYSIS_DRIVER_H

#include "replay/analysis/data_checks.h"
#include "replay/input/diagnostics.h"

/* A node's clock, and the recording of its scheduler that the clock is lined up with. */
struct node_clock {
    bool is_settled; /* Otherwise no analysis has needed it, and the rest is zeroed. */
    struct clock_plan plan;
    const struct sched_source *source; /* Or NULL. */
    unsigned unused_sources;           /* That overlap the run too. */
};

/* It must not be moved, since the settings point into it. */
struct driver {
    /* The caller may change these between driver_init() and driver_open(). */
    const char *const *paths; /* Borrowed: files and folders, up to a NULL. */
    struct filter filter;     /* The user's. The driver never changes what it keeps. */
    struct read_settings settings;
    bool has_own_temp_dir; /* The user chose `settings.temp_dir`. */
    struct clock_options clock_options;

    GPtrArray *sched_sources;  /* Owned; NULL unless driver_find_sources() was called. */
    struct node_clock *clocks; /* Owned: one for each node. */
    struct inputs *inputs;     /* Owned. */
    struct read_stats stats;   /* Of the inputs, and of the nodes that have been read. */
    GArray *warnings;          /* Owned: of `struct data_warning`. NULL until the driver is open. */
    struct progress progress;  /* What `settings.progress` points at, unless the caller has one. */
};

/* Gives a zeroed driver its inputs and the default settings. */
void driver_init(struct driver *driver, const char *const *paths);
void driver_clear(struct driver *driver);

/* Declares a zeroed driver that is cleared at the end of its block. */
#define SCOPED_DRIVER(name) struct driver name __attribute__((cleanup(driver_clear))) = {0}

/* Finds and describes the inputs. With --within or --steps it also reads them once. */
int driver_open(struct driver *driver, struct error *error);

/*
 * After opening: finds the scheduling sources at the given paths, up to a NULL. If there are none,
 * it takes those that `record` left beside the inputs.
 */
int driver_find_sources(struct driver *driver, const char *const *paths, struct error *error);

/*
 * Loads each node once and feeds it to the analyses. A node that cannot be read, or that the filter
 * leaves empty, is skipped and counted in `stats`. It fails if that is so of all nodes. Call it
 * once for a driver.
 */
int driver_run(struct driver *driver, const struct analysis *analyses, unsigned count,
               struct error *error);

/* The same, for a read that only prepares another. It adds nothing to `stats` or `warnings`. */
int driver_run_uncounted(struct driver *driver, const struct analysis *analyses, unsigned count,
                         struct error *error);

/* The one input's path, or such as "16 inputs". Free the result with g_free(). */
char *driver_title(const struct driver *driver);

/* Makes this the folder for sorting, unless the user chose one or it cannot be written to. */
void driver_prefer_temp_dir(struct driver *driver, const char *folder);

/*
 * The steps of driver_run(), for `replay`, which prepares and reads each node's reader itself. They
 * load a node, add its statistics once it has been read, and at the end check that the filter has
 * left something. driver_load() returns 1, or 0 for a node to skip, or -1.
 */
int driver_load(struct driver *driver, struct reader *reader, struct error *error);
void driver_count(struct driver *driver, const struct reader *reader);
int driver_check_filter(const struct driver *driver, struct error *error);

#endif
