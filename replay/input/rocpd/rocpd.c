/*
 * The tables have no index and no dependable order, so a load is two passes over all the workers.
 * The first reads the large tables once, in slices, into a sorter keyed by event. The second joins
 * ranges of events and feeds the results to the reader's sorter, keyed by time.
 */
#include "replay/input/rocpd/rocpd.h"

#include <string.h>

#include "replay/base/hash.h"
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
    const char *path; /* Borrowed. */
    uint64_t size_bytes;
    struct schema schema;
    struct catalog *catalogs;  /* Owned: one for each run. */
    sqlite3 *dbs[WORKERS_MAX]; /* Owned: each worker's, kept from run to run. */
};

struct stretch {
    unsigned table;
    int64_t first, last;
};

struct worker {
    sqlite3 *db;           /* Borrowed. */
    struct intake *intake; /* Borrowed. */
    struct feed *feed;     /* Owned. */
    struct join *join;     /* Owned. */
    const struct table *table;
    unsigned table_index;
    struct progress *progress;
    unsigned long rows;
};

struct loading {
    struct rocpd *rocpd;
    const struct load *load;
    struct worker *workers[WORKERS_MAX];
    GArray *slices;
    struct sorter *parked;
    unsigned ranges;
};

static bool recognises(const struct probe *probe)
{
    for (unsigned i = 0; probe->tables && i < probe->tables->len; i++) {
        if (g_str_has_prefix(probe->tables->pdata[i], "rocpd_"))
            return true;
    }
    return false;
}

static void close_file(void *file)
{
    struct rocpd *rocpd = file;
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        sqlite3_close(rocpd->dbs[i]);
    for (unsigned run = 0; rocpd->catalogs && run < rocpd->schema.runs->len; run++)
        catalog_clear(&rocpd->catalogs[run]);
    g_free(rocpd->catalogs);
    schema_clear(&rocpd->schema);
    g_free(rocpd);
}

static int add_to_sketch(void *sketch, const union row *row, struct error *error G_GNUC_UNUSED)
{
    /* The first four cells of a timed row are numbers, and an interval's fifth is its start. */
    for (unsigned i = 1; i < 5; i++)
        *(uint64_t *)sketch = hash_number(*(uint64_t *)sketch, (uint64_t)row->cells[i].number);
    return 0;
}

/* From the first row of each timed table. */
static void sketch(struct catalog *catalog, sqlite3 *db)
{
    for (enum table_kind kind = TABLE_region; table_kind_is_timed(kind); kind++) {
        const struct table *table = catalog->schema->tables[kind];
        struct scan scan = {table, add_to_sketch, &catalog->origin.sketch, NULL};
        if (table && table->has_rowid)
            scan_rows(db, &scan, table->first_row, table->first_row, &(struct error){0});
    }
}

static void *open_file(const struct probe *probe, struct pool *pool, struct error *error)
{
    struct rocpd *rocpd = g_new0(struct rocpd, 1);
    rocpd->path = probe->path;
    rocpd->size_bytes = (uint64_t)probe->status.st_size;
    int status = schema_read(&rocpd->schema, probe->db, probe->tables, error);
    GPtrArray *runs = rocpd->schema.runs;
    rocpd->catalogs = g_new0(struct catalog, runs->len);
    for (unsigned run = 0; status == 0 && run < runs->len; run++) {
        status = catalog_read(&rocpd->catalogs[run], probe->db, runs->pdata[run], pool, error);
        sketch(&rocpd->catalogs[run], probe->db);
    }
    if (status < 0)
        g_clear_pointer(&rocpd, close_file);
    return rocpd;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    const struct rocpd *rocpd = file;
    return index < rocpd->schema.runs->len ? &rocpd->catalogs[index].origin : NULL;
}

/* Slices depend on the file alone, never on the number of workers. Returns the rows expected. */
static unsigned long plan_slices(const struct rocpd *rocpd, unsigned run, GArray *slices)
{
    /* Rowids may have gaps, and no row takes under 16 bytes. */
    uint64_t rows_max = rocpd->size_bytes / 16;
    uint64_t rows = 0;
    for (unsigned i = 0; i < rocpd->schema.tables->len; i++) {
        const struct table *table = rocpd->schema.tables->pdata[i];
        if (table->run != run || !table_kind_is_joined(table->kind) ||
            table->last_row < table->first_row)
            continue;
        uint64_t span = (uint64_t)table->last_row - (uint64_t)table->first_row;
        uint64_t step = table->has_rowid ? MAX(SLICE_ROWS - 1, span / TABLE_SLICES_MAX) : span;
        rows += MIN(span, rows_max) + 1;
        for (struct stretch slice = {i, table->first_row, 0};; slice.first = slice.last + 1) {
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
        worker->intake = loading->load->intakes[index];
        worker->progress = loading->load->progress;
        sqlite3 **db = &loading->rocpd->dbs[index];
        worker->db = *db = *db ? *db : database_connect(loading->rocpd->path, error);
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
    const struct stretch *slice = &g_array_index(loading->slices, struct stretch, task);
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    worker->table = loading->rocpd->schema.tables->pdata[slice->table];
    worker->table_index = slice->table;
    if (!worker->feed)
        worker->feed = feed_create();
    feed_begin(worker->feed, loading->parked, task);
    struct scan scan = {worker->table, park_row, worker, &worker->intake->census};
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
            .catalog = &loading->rocpd->catalogs[loading->load->index],
            .progress = worker->progress,
            .boottime_lead_ns = loading->load->boottime_lead_ns,
            .run = loading->load->run,
            .db = worker->db,
            .intake = worker->intake,
            .census = &worker->intake->census,
        });
    int status = join_rows(worker->join, rows, error);
    merge_close(rows);
    return status;
}

/* The first tasks are the ranges of events; the last has the info tables. */
static int store_events(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    g_clear_pointer(&worker->feed, feed_destroy);
    intake_begin(worker->intake, task);
    const struct load *load = loading->load;
    int status = task < loading->ranges
                     ? join_range(loading, worker, task, error)
                     : info_events_store(worker->db, &loading->rocpd->catalogs[load->index],
                                         load->run, worker->intake, error);
    return status < 0 ? -1 : intake_end(worker->intake, error);
}

static int run_passes(struct loading *loading, struct error *error)
{
    const struct load *load = loading->load;
    progress_begin(load->progress, "reading",
                   plan_slices(loading->rocpd, load->index, loading->slices));
    if (job_spread(load->workers, loading->slices->len, park_slice, loading, error) < 0 ||
        sorter_seal(loading->parked, load->workers, load->progress, error) < 0)
        return -1;

    uint64_t rows = sorter_records(loading->parked);
    /* Small ranges keep all workers busy, but each reads past the start of every pile it meets. */
    unsigned each = sorter_width(loading->parked) <= NARROW_MERGE ? RANGES_PER_WORKER : 1;
    loading->ranges = (unsigned)MIN(each * load->workers, (rows + SLICE_ROWS - 1) / SLICE_ROWS);
    progress_begin(load->progress, "joining", rows);
    return job_spread(load->workers, loading->ranges + 1, store_events, loading, error);
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    struct loading loading = {file, load, {0}, slices, sorter_create(load->temp_dir), 0};
    int status = run_passes(&loading, error);
    for (unsigned i = 0; i < load->workers; i++) {
        if (!loading.workers[i])
            continue;
        join_destroy(loading.workers[i]->join);
        feed_destroy(loading.workers[i]->feed);
        g_free(loading.workers[i]);
    }
    sorter_destroy(loading.parked);
    return status;
}

const struct format rocpd_format = {recognises, open_file, close_file, origin_of, load_run, NULL};
