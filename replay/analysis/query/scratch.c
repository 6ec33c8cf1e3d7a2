#include "replay/analysis/query/scratch.h"

#include "replay/analysis/query/statement.h"
#include "replay/analysis/query/values.h"

enum {
    CACHE_KIB = 16 << 10,
    STEPS_BETWEEN_CHECKS = 10000,
    COLUMNS_MAX = 63,
    /* To run an INSERT costs more than a narrow row does, so one takes about this many values. */
    BATCH_VALUES = 128,
};

struct loader {
    sqlite3_stmt *insert; /* Owned; NULL if the statement does not use the table. */
    const struct view_column *columns[COLUMNS_MAX];
    int count;
    int rows, rows_max; /* That are bound to it. */
};

struct scratch {
    const struct read_settings *settings;
    sqlite3 *db;             /* Owned. */
    sqlite3_stmt *statement; /* Owned. */
    struct loader loaders[VIEW_COUNT];
    uint32_t takers[EVENT_TYPE_COUNT]; /* A bit for each loader. */
    bool needs_only_info;
};

static int report(const struct scratch *scratch, struct error *error)
{
    int code = sqlite3_errcode(scratch->db);
    if (code == SQLITE_INTERRUPT)
        return fail(error, "interrupted");
    error_add(error, "%s", sqlite3_errmsg(scratch->db));
    if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
        return fail(error, "the statement failed");
    error_hint(error, "choose another folder with --temp-dir, or keep less with a filter");
    return fail(error, "cannot write a temporary file in %s", scratch->settings->temp_dir);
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
static int prepare_insert(sqlite3 *db, struct loader *loader, const char *table)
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
static int add_table(struct scratch *scratch, unsigned index, const struct view_need *need)
{
    const struct view *view = &query_views[index];
    /* A table must have a column. */
    uint64_t stored = need->has_rows ? MAX(need->columns, 1) : VIEW_ALL_COLUMNS;
    bool is_whole = stored == VIEW_ALL_COLUMNS;
    g_autofree char *table = g_strconcat(is_whole ? "" : "stored_", view->name, NULL);
    g_autofree char *create = view_declaration(view, table, stored);
    int code = sqlite3_exec(scratch->db, create, NULL, NULL, NULL);
    if (code == SQLITE_OK && !is_whole)
        code = add_missing_columns(scratch->db, view, table, stored);
    if (code != SQLITE_OK || !need->has_rows)
        return code;

    struct loader *loader = &scratch->loaders[index];
    for (unsigned i = 0; view->columns[i].field.name; i++) {
        g_assert(i < COLUMNS_MAX);
        if (stored >> i & 1)
            loader->columns[loader->count++] = &view->columns[i];
    }
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
        scratch->takers[type] |= (uint32_t)view->takes(type) << index;
    return prepare_insert(scratch->db, loader, table);
}

static int set_up(struct scratch *scratch, const struct query_needs *needs)
{
    int code = sqlite3_open_v2("", &scratch->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA page_size = 16384; PRAGMA cache_size = -%d; PRAGMA journal_mode = OFF;"
        "PRAGMA secure_delete = OFF; PRAGMA temp_store = FILE; BEGIN",
        CACHE_KIB);
    if (code == SQLITE_OK)
        code = sqlite3_exec(scratch->db, sql, NULL, NULL, NULL);
    for (unsigned i = 0; code == SQLITE_OK && i < VIEW_COUNT; i++)
        if (query_views[i].columns)
            code = add_table(scratch, i, &needs->views[i]);
    return code ? code : statement_add_views(scratch->db);
}

struct scratch *scratch_open(const struct query_needs *needs, const struct read_settings *settings,
                             struct error *error)
{
    struct scratch *scratch = g_new0(struct scratch, 1);
    scratch->settings = settings;
    scratch->needs_only_info = query_needs_channels(needs) == 1U << CHANNEL_info;
    sqlite3_temp_directory = sqlite3_mprintf("%s", settings->temp_dir);
    if (set_up(scratch, needs) == SQLITE_OK)
        return scratch;
    report(scratch, error);
    scratch_close(scratch);
    return NULL;
}

void scratch_close(struct scratch *scratch)
{
    if (!scratch)
        return;
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        sqlite3_finalize(scratch->loaders[i].insert);
    sqlite3_finalize(scratch->statement);
    sqlite3_close(scratch->db);
    g_clear_pointer(&sqlite3_temp_directory, sqlite3_free);
    g_free(scratch);
}

static int flush(struct scratch *scratch, struct loader *loader, struct error *error)
{
    sqlite3_bind_int(loader->insert, loader->rows_max * loader->count + 1, loader->rows);
    loader->rows = 0;
    if (sqlite3_step(loader->insert) != SQLITE_DONE)
        return report(scratch, error);
    sqlite3_reset(loader->insert);
    return 0;
}

static int insert(struct scratch *scratch, const struct event *event,
                  const struct value_setting *setting, struct error *error)
{
    for (uint32_t takers = scratch->takers[event->type]; takers; takers &= takers - 1) {
        struct loader *loader = &scratch->loaders[__builtin_ctz(takers)];
        int first = loader->rows++ * loader->count + 1;
        for (int i = 0; i < loader->count; i++)
            if (value_bind(loader->insert, first + i, loader->columns[i], event, setting))
                return report(scratch, error);
        if (loader->rows == loader->rows_max && flush(scratch, loader, error) < 0)
            return -1;
    }
    return 0;
}

static int fill(struct scratch *scratch, struct reader *reader, struct info_index *infos,
                const struct value_setting *setting, struct error *error)
{
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0 &&
           event_classes[event->type].channel == CHANNEL_info)
        info_index_add(infos, event);
    const GPtrArray *list = info_index_list(infos);
    for (unsigned i = 0; status >= 0 && i < list->len; i++)
        if (insert(scratch, list->pdata[i], setting, error) < 0)
            return -1;
    for (; status > 0 && !scratch->needs_only_info; status = reader_next(reader, &event, error))
        if (insert(scratch, event, setting, error) < 0)
            return -1;
    return MIN(status, 0);
}

int scratch_fill(struct scratch *scratch, struct reader *reader, unsigned node_number,
                 struct error *error)
{
    progress_begin(scratch->settings->progress, "loading",
                   read_stats_total_events(reader_stats(reader)));
    struct info_index *infos = info_index_create();
    struct value_setting setting = {reader_node(reader), node_number, infos};
    int status = fill(scratch, reader, infos, &setting, error);
    info_index_destroy(infos);
    return status;
}

static int is_cancelled(void *progress)
{
    return uatomic_read(&((struct progress *)progress)->cancelled);
}

sqlite3_stmt *scratch_ask(struct scratch *scratch, const char *sql, struct error *error)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        if (scratch->loaders[i].rows && flush(scratch, &scratch->loaders[i], error) < 0)
            return NULL;
    if (sqlite3_exec(scratch->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK) {
        report(scratch, error);
        return NULL;
    }
    sqlite3_progress_handler(scratch->db, STEPS_BETWEEN_CHECKS, is_cancelled,
                             scratch->settings->progress);
    return scratch->statement = statement_compile(scratch->db, sql, error);
}

int scratch_step(struct scratch *scratch, struct error *error)
{
    int code = sqlite3_step(scratch->statement);
    return code == SQLITE_ROW ? 1 : code == SQLITE_DONE ? 0 : report(scratch, error);
}
