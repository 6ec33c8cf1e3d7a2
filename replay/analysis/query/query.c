#include "replay/analysis/query/query.h"

#include <string.h>
#include <unistd.h>

#include "replay/analysis/group_by.h"
#include "replay/analysis/query/column_values.h"
#include "replay/analysis/query/derived_tables.h"
#include "replay/analysis/query/percentile.h"
#include "replay/analysis/query/query_rows.h"
#include "replay/analysis/query/statement.h"
#include "replay/analysis/query/temp_vfs.h"
#include "replay/base/hash.h"
#include "replay/base/numbers.h"
#include "replay/base/output_file.h"

enum {
    PAGE_BYTES = 16384,
    CACHE_KIB = 16 << 10,
    STEPS_BETWEEN_CHECKS = 10000,
    COLUMNS_MAX = 63,
    /* Running an INSERT costs more than storing a narrow row, so each takes this many values. */
    BATCH_VALUES = 128,
};

/* Inserts the rows of one table. */
struct table_loader {
    sqlite3_stmt *insert; /* Owned; NULL if the statement does not use the table. */
    const struct view_column *columns[COLUMNS_MAX];
    int count;
    int rows, rows_max; /* How many rows are bound to the INSERT, and how many it takes. */
};

struct kernel_total {
    uint64_t calls, ns;
};

struct query {
    const struct query_needs *needs;
    struct read_settings *settings;
    sqlite3_vfs *vfs;               /* Owned. */
    sqlite3 *db;                    /* Owned. */
    struct group_by *kernel_totals; /* Owned; NULL unless that table is needed. */
    struct derived_tables *derived; /* Owned. */
    struct table_loader loaders[VIEW_COUNT];
    uint64_t loaders_of_type[EVENT_TYPE_COUNT]; /* A bit for each loader that takes the event. */
    bool needs_symbols, needs_kernel_names;

    struct row_context context; /* Of the node that is being read. We own its index. */
};

static int fail_sqlite(const struct query *query, struct error *error)
{
    int code = sqlite3_errcode(query->db);
    if (code == SQLITE_INTERRUPT)
        return fail(error, "interrupted");
    error_add(error, "%s", sqlite3_errmsg(query->db));
    if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
        return fail(error, "the statement failed");
    error_hint(error, "choose another folder with --temp-dir, or keep less with a filter");
    return fail(error, "cannot write a temporary file in %s", query->settings->temp_dir);
}

/* So that the statement compiles, a view adds the columns that are not stored, as NULL. */
static int add_missing_columns(sqlite3 *db, const struct view *view, const char *table,
                               uint64_t stored)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE VIEW %s AS SELECT", view->name);
    for (unsigned i = 0; view->columns[i].field.name; i++)
        g_string_append_printf(sql, "%s %s\"%s\"", i ? "," : "", stored >> i & 1 ? "" : "NULL AS ",
                               view->columns[i].field.name);
    g_string_append_printf(sql, " FROM %s", table);
    return sqlite3_exec(db, sql->str, NULL, NULL, NULL);
}

/* Its last parameter says how many rows count. The plus keeps SQLite from planning by its value. */
static int prepare_insert(sqlite3 *db, struct table_loader *loader, const char *table)
{
    loader->rows_max = BATCH_VALUES / MAX(loader->count, 4);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s SELECT * FROM (VALUES (?", table);
    for (int i = 1; i < loader->rows_max * loader->count; i++)
        g_string_append(sql, i % loader->count ? ",?" : "),(?");
    g_string_append(sql, ")) LIMIT +?");
    return sqlite3_prepare_v2(db, sql->str, -1, &loader->insert, NULL);
}

/* Only the columns that are needed are stored, since even a NULL takes time to insert. */
static int add_table(struct query *query, unsigned index, const struct view_need *need)
{
    const struct view *view = &query_views[index];
    /* A table must have a column. */
    uint64_t stored = need->has_rows ? MAX(need->columns, 1) : VIEW_ALL_COLUMNS;
    bool is_whole = stored == VIEW_ALL_COLUMNS;
    g_autofree char *table = g_strconcat(is_whole ? "" : "stored_", view->name, NULL);
    g_autofree char *create = view_declaration(view, table, stored);
    int code = sqlite3_exec(query->db, create, NULL, NULL, NULL);
    if (code == SQLITE_OK && !is_whole)
        code = add_missing_columns(query->db, view, table, stored);
    if (code != SQLITE_OK || !need->has_rows)
        return code;

    struct table_loader *loader = &query->loaders[index];
    for (unsigned i = 0; view->columns[i].field.name; i++) {
        g_assert(i < COLUMNS_MAX);
        if (!(stored >> i & 1))
            continue;
        loader->columns[loader->count++] = &view->columns[i];
        query->needs_symbols |= view->columns[i].source == FROM_SYMBOL;
        query->needs_kernel_names |= view->columns[i].source == FROM_KERNEL_NAME;
    }
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
        query->loaders_of_type[type] |= (uint64_t)view->takes(type) << index;
    return prepare_insert(query->db, loader, table);
}

/* SQLite may hold back the pages of a temporary database, so one to be saved is a real file. */
static int open_database(struct query *query, bool is_to_be_saved)
{
    g_autofree char *path = g_strdup_printf("%s/.rocm-lttng-%08x%08x", query->settings->temp_dir,
                                            g_random_int(), g_random_int());
    int code = sqlite3_open_v2(is_to_be_saved ? path : "", &query->db,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                               query->vfs->zName);
    if (is_to_be_saved && code == SQLITE_OK)
        unlink(path);
    return code ? code : percentile_add_functions(query->db, query->settings);
}

static int set_up(struct query *query, bool is_to_be_saved)
{
    int code = open_database(query, is_to_be_saved);
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA page_size = %d; PRAGMA cache_size = -%d; PRAGMA journal_mode = OFF;"
        "PRAGMA secure_delete = OFF; PRAGMA temp_store = FILE; PRAGMA synchronous = OFF;"
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA application_id = %d; BEGIN",
        PAGE_BYTES, CACHE_KIB, OUTPUT_DATABASE_ID);
    if (code == SQLITE_OK)
        code = sqlite3_exec(query->db, sql, NULL, NULL, NULL);
    for (unsigned i = 0; code == SQLITE_OK && i < VIEW_COUNT; i++)
        if (query_views[i].columns)
            code = add_table(query, i, &query->needs->views[i]);
    return code ? code : statement_add_views(query->db);
}

static void add_total(void *sum, const void *part)
{
    struct kernel_total *total = sum;
    total->calls += ((const struct kernel_total *)part)->calls;
    total->ns = capped_sum(total->ns, ((const struct kernel_total *)part)->ns);
}

struct query *query_open(const struct query_needs *needs, struct driver *driver,
                         bool is_to_be_saved, struct error *error)
{
    struct read_settings *settings = &driver->settings;
    struct query *query = g_new0(struct query, 1);
    query->settings = settings;
    query->needs = needs;
    query->vfs = temp_vfs_create(settings->temp_dir);
    query->needs_kernel_names = query_wants(query, "kernel_totals");
    if (query->needs_kernel_names)
        query->kernel_totals =
            group_by_create(settings->temp_dir, sizeof(struct kernel_total), add_total);
    query->derived = derived_tables_create(query, driver);
    if (set_up(query, is_to_be_saved) == SQLITE_OK)
        return query;
    fail_sqlite(query, error);
    query_close(query);
    return NULL;
}

void query_close(struct query *query)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        sqlite3_finalize(query->loaders[i].insert);
    g_clear_pointer(&query->kernel_totals, group_by_destroy);
    derived_tables_destroy(query->derived);
    sqlite3_close(query->db);
    temp_vfs_destroy(query->vfs);
    g_clear_pointer(&query->context.infos, info_index_destroy);
    g_free(query);
}

static int flush(struct query *query, struct table_loader *loader, struct error *error)
{
    sqlite3_bind_int(loader->insert, loader->rows_max * loader->count + 1, loader->rows);
    loader->rows = 0;
    if (sqlite3_step(loader->insert) != SQLITE_DONE)
        return fail_sqlite(query, error);
    sqlite3_reset(loader->insert);
    return 0;
}

static int insert(struct query *query, const struct event *event, struct error *error)
{
    for (uint64_t left = query->loaders_of_type[event->type]; left; left &= left - 1) {
        struct table_loader *loader = &query->loaders[__builtin_ctzll(left)];
        int first = loader->rows++ * loader->count + 1;
        for (int i = 0; i < loader->count; i++)
            if (column_bind(loader->insert, first + i, loader->columns[i], event, &query->context))
                return fail_sqlite(query, error);
        if (loader->rows == loader->rows_max && flush(query, loader, error) < 0)
            return -1;
    }
    return 0;
}

static unsigned table_index(const char *table)
{
    unsigned index = VIEW_COUNT - 1;
    while (!g_str_equal(query_views[index].name, table))
        index--;
    return index;
}

bool query_wants(const struct query *query, const char *table)
{
    if (g_str_equal(table, "busy"))
        return query->needs->names_busy_time;
    return query->needs->views[table_index(table)].has_rows;
}

int query_insert(struct query *query, const char *table, const struct cell *cells,
                 struct error *error)
{
    unsigned index = table_index(table);
    struct table_loader *loader = &query->loaders[index];
    int first = loader->rows++ * loader->count + 1;
    for (int i = 0; i < loader->count; i++) {
        struct cell cell = cells[loader->columns[i] - query_views[index].columns];
        if (cell.type == CELL_TEXT
                ? sqlite3_bind_text(loader->insert, first + i, cell.text, -1, SQLITE_TRANSIENT)
            : cell.type == CELL_EMPTY ? sqlite3_bind_null(loader->insert, first + i)
                                      : sqlite3_bind_int64(loader->insert, first + i, cell.number))
            return fail_sqlite(query, error);
    }
    return loader->rows == loader->rows_max ? flush(query, loader, error) : 0;
}

/*
 * A run may have very many kernel symbols, so the index gets only what the statement needs of each:
 * its numbers, or a name too long for a kernel's own event. Very long names come in several pieces.
 */
static int add_symbol(struct query *query, const struct event *symbol, struct error *error)
{
    struct info_index *infos = query->context.infos;
    bool is_long = strlen(symbol->display_name) > EVENT_NAME_MAX ||
                   strlen(symbol->kernel_name) > EVENT_NAME_MAX;
    bool needs_pieces = query->needs_kernel_names || query->loaders_of_type[symbol->type];
    if (symbol->pieces > 1 ? needs_pieces : is_long && query->needs_kernel_names) {
        info_index_add(infos, symbol);
        const GPtrArray *list = info_index_list(infos);
        return symbol->piece < symbol->pieces ? 0
                                              : insert(query, list->pdata[list->len - 1], error);
    }
    struct event numbers = *symbol;
    numbers.display_name = numbers.kernel_name = EVENT_NO_TEXT;
    if (query->needs_symbols)
        info_index_add(infos, &numbers);
    return insert(query, symbol, error);
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct query *query = context;
    query->context = (struct row_context){view->node, view->index, info_index_create()};
    return 0;
}

static int add_event(void *context, const struct event *event, struct error *error)
{
    struct query *query = context;
    /* Summing here is several times quicker than having SQLite store and sort every kernel. */
    if (query->kernel_totals && event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        const char *name = kernel_name_of(event, query->context.infos);
        struct sort_key key = {.major = hash_text(name)};
        add_total(group_by_get(query->kernel_totals, &key, name),
                  &(struct kernel_total){1, event->duration});
    }
    if (event_classes[event->type].channel != CHANNEL_info)
        return insert(query, event, error);
    if (event->type == EVENT_rocm_info_kernel_symbol)
        return add_symbol(query, event, error);
    info_index_add(query->context.infos, event);
    return 0;
}

static int end_node(void *context, const struct node_view *view G_GNUC_UNUSED, struct error *error)
{
    struct query *query = context;
    const GPtrArray *infos = info_index_list(query->context.infos);
    /* Info events refer to each other, and so become rows only when all have been seen. */
    for (unsigned i = 0; i < infos->len; i++) {
        const struct event *info = infos->pdata[i];
        if (info->type != EVENT_rocm_info_kernel_symbol && insert(query, info, error) < 0)
            return -1;
    }
    g_clear_pointer(&query->context.infos, info_index_destroy);
    return 0;
}

static int insert_totals(void *context, struct error *error)
{
    struct query *query = context;
    const struct group *group;
    int status = group_by_finish(query->kernel_totals, query->settings->progress, error);
    while (status >= 0 && (status = group_by_next(query->kernel_totals, &group, error)) > 0) {
        const struct kernel_total *total = group->value;
        struct cell cells[] = {
            CELLS(CELL_IF(info_index_is_given(group->name), group->name), total->calls, total->ns)};
        status = query_insert(query, "kernel_totals", cells, error);
    }
    return status;
}

GArray *query_analyses(struct query *query)
{
    struct analysis events = {
        .channels = query_needs_channels(query->needs) |
                    (query->kernel_totals ? 1U << CHANNEL_kernel_dispatch : 0),
        .needs_args = query_needs_annotations(query->needs),
        .skips_ends = true,
        .takes_empty_nodes = true,
        .context = query,
        .begin_node = begin_node,
        .event = add_event,
        .end_node = end_node,
        .finish = query->kernel_totals ? insert_totals : NULL,
    };
    GArray *analyses = g_array_new(FALSE, FALSE, sizeof events);
    if (events.channels)
        g_array_append_val(analyses, events);
    derived_tables_list_analyses(query->derived, analyses);
    query->settings->skips_causes = events.channels && analyses->len == 1 &&
                                    !query_needs_causes(query->needs) &&
                                    !query->settings->filter->drops_rows;
    return analyses;
}

static int is_cancelled(void *progress)
{
    return uatomic_read(&((struct progress *)progress)->cancelled);
}

int query_end_loading(struct query *query, struct error *error)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        if (query->loaders[i].rows && flush(query, &query->loaders[i], error) < 0)
            return -1;
    if (sqlite3_exec(query->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail_sqlite(query, error);
    return 0;
}

int query_save(struct query *query, FILE *stream, struct error *error)
{
    sqlite3_file *file;
    sqlite3_int64 size = 0;
    sqlite3_file_control(query->db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    int code = file->pMethods->xFileSize(file, &size);
    char page[PAGE_BYTES];
    for (sqlite3_int64 at = 0; code == SQLITE_OK && at < size && !ferror(stream);
         at += PAGE_BYTES) {
        code = file->pMethods->xRead(file, page, PAGE_BYTES, at);
        fwrite(page, 1, PAGE_BYTES, stream);
        if (progress_advance(query->settings->progress, 0, error) < 0)
            return -1;
    }
    return code ? fail(error, "cannot read a temporary file in %s: %s", query->settings->temp_dir,
                       sqlite3_errstr(code))
                : 0;
}

int query_run(struct query *query, const char *sql, struct result *result, struct error *error)
{
    sqlite3_progress_handler(query->db, STEPS_BETWEEN_CHECKS, is_cancelled,
                             query->settings->progress);
    sqlite3_stmt *statement = statement_compile(query->db, sql, error);
    if (!statement)
        return -1;
    int code = query_rows_write(statement, result);
    int status = code == SQLITE_DONE ? 0
                 : result_has_write_error(result)
                     ? fail_errno(error, "cannot write to standard output")
                     : fail_sqlite(query, error);
    sqlite3_finalize(statement);
    return status;
}
