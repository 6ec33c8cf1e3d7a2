/*
 * The tables have no index and no dependable order, so a load is two passes over all the workers.
 * The first reads the large tables once, in slices, into a sorter keyed by event. The second joins
 * ranges of events and feeds the results to the reader's sorter, keyed by time.
 */
#include "replay/input/rocpd/rocpd.h"

#include <string.h>

#include "replay/base/job.h"
#include "replay/input/rocpd/info_events.h"
#include "replay/input/rocpd/join.h"
#include "replay/input/rocpd/parked.h"

enum {
    SLICE_ROWS = 1 << 16,
    TABLE_SLICES_MAX = 1024,
    RANGES_PER_WORKER = 16,
    NARROW_MERGE = 24,
};

struct rocpd {
    char *path; /* Owned. */
    struct stat status;
    struct schema schema;
    struct catalog *catalogs; /* Owned: one for each run. */
    struct origin origin;
};

struct slice {
    unsigned table;
    int64_t first, last;
};

struct worker {
    sqlite3 *db;       /* Owned. */
    struct feed *feed; /* Owned. */
    struct join *join; /* Owned. */
    struct census census;
    const struct table *table;
    unsigned table_index;
    struct progress *progress;
    unsigned long rows;
};

struct loading {
    const struct rocpd *rocpd;
    const struct load *load;
    struct worker **workers;
    GArray *slices;
    struct sorter *parked;
    unsigned ranges;
};

void rocpd_close(struct rocpd *rocpd)
{
    if (!rocpd)
        return;
    for (unsigned run = 0; rocpd->catalogs && run < rocpd->schema.runs->len; run++)
        catalog_clear(&rocpd->catalogs[run]);
    g_free(rocpd->catalogs);
    schema_clear(&rocpd->schema);
    g_free(rocpd->path);
    g_free(rocpd);
}

static int add_origin(struct origin *all, const struct origin *run, struct error *error)
{
    bool has_ids = *all->machine_id && *run->machine_id;
    bool has_names = *all->hostname && *run->hostname;
    if ((has_ids && strcmp(all->machine_id, run->machine_id) != 0) ||
        (has_names && strcmp(all->hostname, run->hostname) != 0)) {
        error_hint(error, "use the databases as they were before the merge");
        return fail(error, "it merges runs from two hosts, %s and %s, whose clocks are unrelated",
                    all->hostname, run->hostname);
    }
    all->has_two_clocks |= run->has_two_clocks;
    if (run->exit_ns > all->exit_ns) {
        all->exit_ns = run->exit_ns;
        all->created_unix_ns = run->created_unix_ns;
    }
    return 0;
}

static int read_catalogs(struct rocpd *rocpd, sqlite3 *db, struct pool *pool, struct error *error)
{
    GPtrArray *runs = rocpd->schema.runs;
    rocpd->catalogs = g_new0(struct catalog, runs->len);
    for (unsigned run = 0; run < runs->len; run++) {
        struct catalog *catalog = &rocpd->catalogs[run];
        if (catalog_read(catalog, db, runs->pdata[run], pool, error) < 0)
            return -1;
        if (run == 0)
            rocpd->origin = catalog->origin;
        else if (add_origin(&rocpd->origin, &catalog->origin, error) < 0)
            return -1;
    }
    const struct timespec *modified = &rocpd->status.st_mtim;
    if (modified->tv_sec > 0 && modified->tv_sec < INT64_MAX / 1000000000)
        rocpd->origin.modified_unix_ns = modified->tv_sec * 1000000000 + modified->tv_nsec;
    rocpd->origin.size_bytes = (uint64_t)rocpd->status.st_size;
    return 0;
}

struct rocpd *rocpd_open(const char *path, struct pool *pool, struct error *error)
{
    struct rocpd *rocpd = g_new0(struct rocpd, 1);
    rocpd->path = g_strdup(path);
    sqlite3 *db = NULL;
    if (database_probe(path, &rocpd->status, error) == 0)
        db = database_connect(path, error);
    if (!db || schema_read(&rocpd->schema, db, error) < 0 ||
        read_catalogs(rocpd, db, pool, error) < 0)
        g_clear_pointer(&rocpd, rocpd_close);
    sqlite3_close(db);
    return rocpd;
}

const struct origin *rocpd_origin(const struct rocpd *rocpd)
{
    return &rocpd->origin;
}

/* Slices depend on the file alone, never on the number of workers. Returns the rows expected. */
static unsigned long plan_slices(const struct rocpd *rocpd, GArray *slices)
{
    /* Rowids may have gaps, and no row takes under 16 bytes. */
    uint64_t rows_max = rocpd->origin.size_bytes / 16;
    uint64_t rows = 0;
    for (unsigned i = 0; i < rocpd->schema.tables->len; i++) {
        const struct table *table = rocpd->schema.tables->pdata[i];
        if (!table_kind_is_joined(table->kind) || table->last_row < table->first_row)
            continue;
        uint64_t span = (uint64_t)table->last_row - (uint64_t)table->first_row;
        uint64_t step = table->has_rowid ? MAX(SLICE_ROWS - 1, span / TABLE_SLICES_MAX) : span;
        rows += MIN(span, rows_max) + 1;
        for (struct slice slice = {i, table->first_row, 0};; slice.first = slice.last + 1) {
            bool is_last = (uint64_t)table->last_row - (uint64_t)slice.first <= step;
            slice.last = is_last ? table->last_row : slice.first + (int64_t)step;
            g_array_append_val(slices, slice);
            if (is_last)
                break;
        }
    }
    return rows;
}

static struct worker *worker_for(struct loading *loading, unsigned index, struct error *error)
{
    struct worker *worker = loading->workers[index];
    if (!worker) {
        worker = loading->workers[index] = g_new0(struct worker, 1);
        worker->feed = feed_create();
        worker->progress = loading->load->progress;
        worker->db = database_connect(loading->rocpd->path, error);
    }
    return worker->db ? worker : NULL;
}

static int park_row(void *context, const union row *row, struct error *error)
{
    struct worker *worker = context;
    if (parked_store(worker->feed, worker->table, worker->table_index, row, error) < 0)
        return -1;
    return progress_step(worker->progress, &worker->rows, error);
}

static int park_slice(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    const struct slice *slice = &g_array_index(loading->slices, struct slice, task);
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    worker->table = loading->rocpd->schema.tables->pdata[slice->table];
    worker->table_index = slice->table;
    feed_begin(worker->feed, loading->parked, task);
    struct scan scan = {worker->table, park_row, worker, &worker->census};
    if (scan_rows(worker->db, &scan, slice->first, slice->last, error) < 0)
        return -1;
    return feed_flush(worker->feed, error);
}

static int join_range(struct loading *loading, struct worker *worker, unsigned range,
                      struct error *error)
{
    struct sorter *parked = loading->parked;
    struct sort_key from = parked_event_start(sorter_quantile(parked, range, loading->ranges));
    struct sort_key until = parked_event_start(sorter_quantile(parked, range + 1, loading->ranges));
    struct merge *rows =
        sorter_merge(parked, range > 0 ? &from : NULL, range + 1 < loading->ranges ? &until : NULL);
    if (!worker->join)
        worker->join = join_create(&(struct join_setting){
            .schema = &loading->rocpd->schema,
            .catalogs = loading->rocpd->catalogs,
            .progress = worker->progress,
            .boottime_lead_ns = loading->load->boottime_lead_ns,
            .db = worker->db,
            .feed = worker->feed,
            .census = &worker->census,
        });
    int status = join_rows(worker->join, rows, error);
    merge_close(rows);
    return status;
}

/* The first tasks are the ranges of events; then comes one for each run's info tables. */
static int store_events(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    feed_begin(worker->feed, loading->load->events, task);
    uint32_t run = task - loading->ranges;
    int status = task < loading->ranges
                     ? join_range(loading, worker, task, error)
                     : info_events_store(worker->db, &loading->rocpd->catalogs[run], run,
                                         worker->feed, &worker->census, error);
    return status < 0 ? -1 : feed_flush(worker->feed, error);
}

static int run_passes(struct loading *loading, struct error *error)
{
    const struct load *load = loading->load;
    progress_begin(load->progress, "reading", plan_slices(loading->rocpd, loading->slices));
    if (job_spread(load->workers, loading->slices->len, park_slice, loading, error) < 0 ||
        sorter_seal(loading->parked, load->workers, load->progress, error) < 0)
        return -1;

    uint64_t rows = sorter_records(loading->parked);
    /* Small ranges keep all workers busy, but each reads past the start of every pile it meets. */
    unsigned each = sorter_width(loading->parked) <= NARROW_MERGE ? RANGES_PER_WORKER : 1;
    loading->ranges = (unsigned)MIN(each * load->workers, (rows + SLICE_ROWS - 1) / SLICE_ROWS);
    progress_begin(load->progress, "joining", rows);
    return job_spread(load->workers, loading->ranges + loading->rocpd->schema.runs->len,
                      store_events, loading, error);
}

static bool has_changed(const struct rocpd *rocpd)
{
    struct stat now;
    return stat(rocpd->path, &now) == 0 &&
           (now.st_size != rocpd->status.st_size ||
            memcmp(&now.st_mtim, &rocpd->status.st_mtim, sizeof now.st_mtim) != 0);
}

int rocpd_load(struct rocpd *rocpd, const struct load *load, struct error *error)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
    g_autofree struct worker **workers = g_new0(struct worker *, load->workers);
    struct loading loading = {rocpd, load, workers, slices, sorter_create(load->temp_dir), 0};
    int status = run_passes(&loading, error);

    for (unsigned i = 0; i < load->workers; i++) {
        if (!workers[i])
            continue;
        census_add(load->census, &workers[i]->census);
        census_clear(&workers[i]->census);
        join_destroy(workers[i]->join);
        feed_destroy(workers[i]->feed);
        sqlite3_close(workers[i]->db);
        g_free(workers[i]);
    }
    sorter_destroy(loading.parked);
    if (has_changed(rocpd)) {
        error_hint(error, "wait until the profiler has finished");
        return fail(error, "it changed while it was being read");
    }
    return status;
}
