/*
 * The tables have no index and no dependable order, so a load is two passes over all the workers.
 * The first reads the large tables once, in stretches, into a sorter keyed by event. The second
 * joins ranges of events and feeds the results to the reader's sorter, keyed by time. With filters,
 * a sieve goes before them.
 */
#include "replay/input/rocpd/rocpd.h"

#include <string.h>

#include "replay/base/hash.h"
#include "replay/input/load_tasks.h"
#include "replay/input/rocpd/extent.h"
#include "replay/input/rocpd/info_events.h"
#include "replay/input/rocpd/join.h"
#include "replay/input/rocpd/parked.h"

enum {
    RANGES_PER_WORKER = 16,
    NARROW_MERGE = 24,
};

struct rocpd {
    const char *path; /* Borrowed. */
    struct schema schema;
    struct catalog *catalogs;  /* Owned: one for each run. */
    sqlite3 *dbs[WORKERS_MAX]; /* Owned: each worker's, kept from run to run. */
};

struct worker {
    sqlite3 *db;                /* Borrowed. */
    struct event_sink *sink;    /* Borrowed. */
    struct sort_writer *writer; /* Owned. */
    struct join *join;          /* Owned. */
    const struct table *table;
    struct progress *progress;
    unsigned long rows;
};

struct loading {
    struct crew crew;
    struct sieve *sieve; /* Owned; may be NULL. */
    struct worker *workers[WORKERS_MAX];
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
        struct scan scan = {table, add_to_sketch, &catalog->origin.sketch,
                            .tracks = &catalog->tracks};
        if (table && table->rowids.exist)
            scan_rows(db, &scan, table->rowids.first, table->rowids.first, &(struct error){0});
    }
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    struct rocpd *rocpd = g_new0(struct rocpd, 1);
    rocpd->path = probe->path;
    int status = schema_read(&rocpd->schema, probe, error);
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

static struct crew plan(struct rocpd *rocpd, const struct load *load)
{
    struct crew crew = {rocpd->path, rocpd->dbs, &rocpd->schema, &rocpd->catalogs[load->index],
                        .load = load};
    crew_plan(&crew);
    return crew;
}

static struct worker *worker_for(struct loading *loading, unsigned index, struct error *error)
{
    struct worker *worker = loading->workers[index];
    if (!worker) {
        worker = loading->workers[index] = g_new0(struct worker, 1);
        worker->sink = loading->crew.load->sinks[index];
        worker->progress = loading->crew.load->progress;
        worker->db = crew_connect(&loading->crew, index, error);
    }
    return worker->db ? worker : NULL;
}

/* The join judges times, but only when every table has been read. */
static int check_row(const struct worker *worker, const union row *row, struct error *error)
{
    const struct table *table = worker->table;
    struct read_stats *stats = &worker->sink->stats;
    if (table_kind_is_timed(table->kind) && !read_stats_is_partial(stats))
        row_judge(table->kind, row, &(struct window){0}, table->base, stats);
    return event_sink_check(worker->sink, error);
}

static int park_row(void *context, const union row *row, struct error *error)
{
    struct worker *worker = context;
    if ((G_UNLIKELY(worker->sink->is_strict) && check_row(worker, row, error) < 0) ||
        parked_store(worker->writer, worker->table, row, error) < 0)
        return -1;
    return progress_step(worker->progress, &worker->rows, error);
}

/* The cells that only give what --no-args drops. An event's `extdata` has a marker's name. */
static uint32_t cells_of_args(enum table_kind kind)
{
    const struct table_spec *spec = &table_specs[kind];
    uint32_t cells = spec->columns[spec->count - 1].type == CELL_O ? 1U << (spec->count - 1) : 0;
    if (kind == TABLE_event)
        cells |= CELL_BIT(event, call_stack) | CELL_BIT(event, line_info);
    if (kind == TABLE_memory_allocate)
        cells |= CELL_BIT(memory_allocate, extdata);
    return cells;
}

static int park_stretch(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    const struct stretch *stretch = crew_stretch(&loading->crew, task);
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    worker->table = stretch->table;
    if (!worker->writer)
        worker->writer = sort_writer_create();
    sort_writer_begin(worker->writer, loading->parked, task);
    struct scan scan = {.visit = park_row, .context = worker, .stats = &worker->sink->stats};
    if (loading->crew.load->filter->drops_args)
        scan.unread = cells_of_args(stretch->table->kind);
    int status = loading->sieve ? sieve_scan(loading->sieve, index, task, scan, error)
                                : crew_scan(&loading->crew, index, stretch, scan, error);
    return status < 0 ? -1 : sort_writer_flush(worker->writer, error);
}

static int join_range(struct loading *loading, struct worker *worker, unsigned range,
                      struct error *error)
{
    struct sorter *parked = loading->parked;
    struct sort_key from = parked_event_start(sorter_quantile(parked, range, loading->ranges));
    struct sort_key until = parked_event_start(sorter_quantile(parked, range + 1, loading->ranges));
    struct merge *rows =
        sorter_merge(parked, range > 0 ? &from : NULL, range + 1 < loading->ranges ? &until : NULL);
    merge_consume(rows);
    if (!worker->join)
        worker->join = join_create(&(struct join_setting){
            .schema = loading->crew.schema,
            .catalog = loading->crew.catalog,
            .sieve = loading->sieve,
            .progress = worker->progress,
            .boottime_lead_ns = loading->crew.load->boottime_lead_ns,
            .drops_args = loading->crew.load->filter->drops_args,
            .run = loading->crew.load->run,
            .db = worker->db,
            .sink = worker->sink,
            .stats = &worker->sink->stats,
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
    g_clear_pointer(&worker->writer, sort_writer_destroy);
    event_sink_begin(worker->sink, task);
    int status = task < loading->ranges
                     ? join_range(loading, worker, task, error)
                     : info_events_store(worker->db, loading->crew.catalog, loading->crew.load->run,
                                         worker->sink, error);
    return status < 0 ? -1 : event_sink_end(worker->sink, error);
}

static int run_passes(struct loading *loading, struct error *error)
{
    const struct crew *crew = &loading->crew;
    const struct load *load = crew->load;
    sqlite3 *db = crew_connect(crew, 0, error);
    if (!db)
        return -1;
    database_note_faults(db, &load->sinks[0]->stats);
    schema_note_faults(crew->schema, load->index, &load->sinks[0]->stats);
    if (event_sink_check(load->sinks[0], error) < 0 ||
        sieve_create(&loading->sieve, crew, error) < 0)
        return -1;

    progress_begin(load->progress, "reading", crew->rows);
    if (tasks_run(load, crew->stretches->len, park_stretch, loading, error) < 0 ||
        sorter_seal(loading->parked, load->workers, load->progress, error) < 0)
        return -1;

    uint64_t rows = sorter_records(loading->parked);
    /* Small ranges keep all workers busy, but each reads past the start of every pile it meets. */
    unsigned each = sorter_width(loading->parked) <= NARROW_MERGE ? RANGES_PER_WORKER : 1;
    loading->ranges = (unsigned)MIN(each * load->workers, (rows + STRETCH_ROWS - 1) / STRETCH_ROWS);
    progress_begin(load->progress, "joining", rows);
    return tasks_run(load, loading->ranges + 1, store_events, loading, error);
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    struct loading loading = {plan(file, load), .parked = sorter_create(load->temp_dir)};
    int status = run_passes(&loading, error);
    for (unsigned i = 0; i < load->workers; i++) {
        if (!loading.workers[i])
            continue;
        join_destroy(loading.workers[i]->join);
        sort_writer_destroy(loading.workers[i]->writer);
        g_free(loading.workers[i]);
    }
    sorter_destroy(loading.parked);
    sieve_destroy(loading.sieve);
    crew_clear(&loading.crew);
    return status;
}

static int measure_run(void *file, const struct load *load, struct error *error)
{
    struct crew crew = plan(file, load);
    int status = extent_measure(&crew, error);
    crew_clear(&crew);
    return status;
}

const struct format rocpd_format = {recognises, open_file, close_file,
                                    origin_of,  load_run,  measure_run};
