/*
 * Opens a rocpd file, and loads one of its runs: a sort-join brings together the rows of each event
 * from the large tables, and then the info tables are read.
 */
#include "replay/input/rocpd/rocpd.h"

#include "replay/input/rocpd/info_events.h"
#include "replay/input/rocpd/rocpd_events.h"

struct rocpd_file {
    struct db_file db;
    GPtrArray *runs;          /* Owned. */
    struct catalog *catalogs; /* Owned: one for each run. */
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
    struct rocpd_file *rocpd = file;
    for (unsigned run = 0; rocpd->catalogs && run < rocpd->runs->len; run++)
        catalog_clear(&rocpd->catalogs[run]);
    g_free(rocpd->catalogs);
    g_clear_pointer(&rocpd->runs, g_ptr_array_unref);
    db_file_clear(&rocpd->db);
    g_free(rocpd);
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    /* These values are integers in every timed table, and one of them is its time. */
    const uint32_t hashed = DB_BIT(span_row, id) | DB_BIT(span_row, pid) | DB_BIT(span_row, tid) |
                            DB_BIT(span_row, start);
    struct rocpd_file *rocpd = g_new0(struct rocpd_file, 1);
    db_file_init(&rocpd->db, probe);
    rocpd->runs = rocpd_read_schema(&rocpd->db, probe, error);
    rocpd->catalogs = rocpd->runs ? g_new0(struct catalog, rocpd->runs->len) : NULL;
    int status = rocpd->runs ? 0 : -1;
    for (unsigned i = 0; status == 0 && i < rocpd->runs->len; i++) {
        struct catalog *catalog = &rocpd->catalogs[i];
        status = catalog_read(catalog, probe->db, rocpd->runs->pdata[i], pool, error);
        for (enum rocpd_kind kind = TABLE_region; rocpd_is_timed(kind); kind++)
            catalog->origin.sketch = table_hash_first_row(probe->db, catalog->run->tables[kind],
                                                          hashed, catalog->origin.sketch);
    }
    if (status < 0)
        g_clear_pointer(&rocpd, close_file);
    return rocpd;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    const struct rocpd_file *rocpd = file;
    return index < rocpd->runs->len ? &rocpd->catalogs[index].origin : NULL;
}

/* The values that only give what --no-args drops. An event's `extdata` has a marker's name. */
static uint32_t argument_values(const struct db_table *table)
{
    unsigned last = table->spec->count - 1;
    uint32_t values = table->spec->columns[last].type == DB_OTHERS ? 1U << last : 0;
    if (table->kind == TABLE_event)
        values |= DB_BIT(event_row, call_stack) | DB_BIT(event_row, line_info);
    if (table->kind == TABLE_memory_allocate)
        values |= DB_BIT(memory_allocate_row, extdata);
    return values;
}

/* True if no wanted event needs anything from the table of events, which is the second largest. */
static bool skips_event_rows(const struct load *load)
{
    const struct filter *filter = load->filter;
    uint32_t gpu_work =
        1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_memory_copy | 1U << CHANNEL_info;
    return load->sinks[0]->config->skips_causes && filter->drops_args && filter->included &&
           !(filter->included & ~gpu_work);
}

static bool needs_table(const struct load *load, enum rocpd_kind kind)
{
    if (kind == TABLE_pmc_event && load->sinks[0]->config->is_by_channel)
        return filter_keeps_channel(load->filter, CHANNEL_counter);
    if (kind == TABLE_event)
        return !skips_event_rows(load);
    return rocpd_is_joined(kind) && !(load->filter->drops_args && rocpd_is_annotation(kind));
}

static struct sort_join *plan_join(struct rocpd_file *rocpd, const struct load *load)
{
    const GPtrArray *tables = rocpd->catalogs[load->index].run->all;
    struct sort_join *join = sort_join_create(&rocpd->db, load, rocpd_join_key);
    /* Timed tables come first, so that --strict meets an unsound row early. */
    for (int is_timed = 1; is_timed >= 0; is_timed--) {
        for (unsigned i = 0; i < tables->len; i++) {
            const struct db_table *table = tables->pdata[i];
            uint32_t wanted = load->filter->drops_args ? ~argument_values(table) : DB_ALL_VALUES;
            if (rocpd_is_timed(table->kind) == is_timed && needs_table(load, table->kind))
                sort_join_add(join, table, wanted, rocpd_key_values(table->kind));
        }
    }
    return join;
}

static int store_info(void *context, struct db_worker *worker, unsigned task G_GNUC_UNUSED)
{
    const struct rocpd_load *with = context;
    event_sink_begin(worker->sink, EVENT_SINK_TASKS_MAX - 1);
    info_events_store(worker, with->catalog, with->load->run);
    return worker->has_failed ? -1 : event_sink_end(worker->sink, worker->error);
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    struct rocpd_file *rocpd = file;
    const struct catalog *catalog = &rocpd->catalogs[load->index];
    if (db_file_note_faults(&rocpd->db, catalog->run->all, load, error) < 0)
        return -1;
    g_autoptr(sort_join) join = plan_join(rocpd, load);
    struct pushdown *pushdown;
    if (pushdown_create(&pushdown, join, catalog, error) < 0)
        return -1;
    struct join_filter filter = pushdown_filter(pushdown);
    struct rocpd_load with = {load, catalog, pushdown, skips_event_rows(load)};
    bool is_joined = sort_join_read(join, pushdown ? &filter : NULL, error) == 0 &&
                     sort_join_run(join, &rocpd_join_handler, &with, NULL, error) == 0;
    pushdown_destroy(pushdown);
    return is_joined ? db_file_run(&rocpd->db, load, 1, store_info, &with, error) : -1;
}

static int measure_run(void *file, const struct load *load, struct error *error)
{
    struct rocpd_file *rocpd = file;
    if (db_file_connect(&rocpd->db, error) < 0)
        return -1;
    g_autoptr(sort_join) join = plan_join(rocpd, load);
    return sort_join_measure(join, error);
}

const struct format rocpd_format = {recognises, open_file, close_file,
                                    origin_of,  load_run,  measure_run};
