/* The workers that read one run's large tables, and the stretches of rows that are their tasks. */
#ifndef ROCM_LTTNG_ROCPD_CREW_H
#define ROCM_LTTNG_ROCPD_CREW_H

#include "replay/input/format.h"
#include "replay/input/rocpd/catalog.h"

enum {
    STRETCH_ROWS = 1 << 16
};

struct stretch {
    const struct table *table;
    int64_t first, last;
};

/* All borrowed, but for `stretches`. */
struct crew {
    const char *path;
    sqlite3 **dbs; /* One for each worker; NULL until it is needed. */
    const struct schema *schema;
    const struct catalog *catalog;
    const struct load *load;
    GArray *stretches;
    unsigned long rows; /* About as many as they hold. */
};

/* Stretches depend on the file and on --no-args alone, never on the number of workers. */
void crew_plan(struct crew *crew);
void crew_clear(struct crew *crew);

static inline const struct stretch *crew_stretch(const struct crew *crew, unsigned task)
{
    return &g_array_index(crew->stretches, struct stretch, task);
}

/* The connection of one worker. NULL on failure. */
sqlite3 *crew_connect(const struct crew *crew, unsigned worker, struct error *error);

/* Fills in the scan's table and tracks. */
int crew_scan(const struct crew *crew, unsigned worker, const struct stretch *stretch,
              struct scan scan, struct error *error);

/* For showing progress. */
static inline unsigned long stretch_size(const struct stretch *stretch)
{
    return MIN((uint64_t)stretch->last - (uint64_t)stretch->first, STRETCH_ROWS - 1) + 1;
}

/* Cuts a stretch into at most `count` parts of at least `rows` rowids. Returns how many. */
unsigned stretch_cut(const struct stretch *whole, uint64_t rows, unsigned count,
                     struct stretch *parts);

#endif
