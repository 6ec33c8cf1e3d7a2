/*
 * The statement is compiled against empty virtual tables, because SQLite's planner tells a virtual
 * table which of its columns it will read. An authorizer would miss the columns of USING, and would
 * count every column of a view.
 */
#include "replay/analysis/query/query_needs.h"

#include "replay/analysis/query/percentile.h"
#include "replay/analysis/query/statement.h"
#include "replay/sqlite/vfs.h"

struct planning_table {
    sqlite3_vtab base;
    struct view_need *need;
};

static int connect_table(sqlite3 *db, void *context, int count G_GNUC_UNUSED,
                         const char *const *words, sqlite3_vtab **table,
                         char **message G_GNUC_UNUSED)
{
    struct query_needs *needs = context;
    unsigned index = 0;
    while (!g_str_equal(query_views[index].name, words[0]))
        index++;
    g_autofree char *sql = view_declaration(&query_views[index], words[0], VIEW_ALL_COLUMNS);
    int code = sqlite3_declare_vtab(db, sql);
    if (code == SQLITE_OK)
        *table = g_memdup2(&(struct planning_table){.need = &needs->views[index]},
                           sizeof(struct planning_table));
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static int note_use(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    struct view_need *need = ((struct planning_table *)table)->need;
    need->has_rows = true;
    need->columns |= plan->colUsed;
    return SQLITE_OK;
}

/* This exists so that a write gets as far as the authorizer, whose refusal is clearer. */
static int refuse_update(sqlite3_vtab *table G_GNUC_UNUSED, int count G_GNUC_UNUSED,
                         sqlite3_value **values G_GNUC_UNUSED, sqlite3_int64 *row G_GNUC_UNUSED)
{
    return SQLITE_READONLY;
}

static int set_up(sqlite3 *db, struct query_needs *needs)
{
    static const sqlite3_module module = {.xCreate = connect_table,
                                          .xConnect = connect_table,
                                          .xBestIndex = note_use,
                                          .xDisconnect = disconnect_table,
                                          .xDestroy = disconnect_table,
                                          .xUpdate = refuse_update};
    int code = SQLITE_OK;
    for (const struct view *view = query_views; !code && view < query_views + VIEW_COUNT; view++) {
        if (!view->columns)
            continue;
        g_autofree char *sql =
            g_strdup_printf("CREATE VIRTUAL TABLE %s USING %s", view->name, view->name);
        sqlite3_create_module(db, view->name, &module, needs);
        code = sqlite3_exec(db, sql, NULL, NULL, NULL);
    }
    code = code ? code : percentile_add_functions(db, NULL);
    return code ? code : statement_add_views(db);
}

/* The planner does not tell of a statement that looks at a table itself, or at its row ids. */
static void allow_for_inspection(struct query_needs *needs, const char *sql)
{
    if (!g_regex_match_simple("pragma|sqlite_|rowid|\\boid\\b", sql, G_REGEX_CASELESS | G_REGEX_RAW,
                              0))
        return;
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        needs->views[i].columns = needs->views[i].has_rows ? VIEW_ALL_COLUMNS : 0;
}

int query_needs_find(struct query_needs *needs, const char *sql, struct error *error)
{
    *needs = (struct query_needs){0};
    /* The reader's VFS configures SQLite, which is possible only before its first use. */
    vfs_name();
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK || set_up(db, needs) != SQLITE_OK)
        error_add(error, "cannot set up the views: %s", sqlite3_errmsg(db));
    else
        statement = statement_compile(db, sql, error);
    int status = statement ? 0 : -1;
    allow_for_inspection(needs, sql);
    needs->names_busy_time =
        g_regex_match_simple("\\bbusy\\b", sql, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return status;
}

void query_needs_all(struct query_needs *needs)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        needs->views[i] = (struct view_need){query_views[i].columns != NULL, VIEW_ALL_COLUMNS};
}

uint32_t query_needs_channels(const struct query_needs *needs)
{
    uint32_t channels = 0;
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        for (enum event_type type = 0; needs->views[i].has_rows && type < EVENT_TYPE_COUNT; type++)
            channels |= (uint32_t)query_views[i].takes(type) << event_classes[type].channel;
    return channels;
}

static bool needs_any(const struct query_needs *needs, const char *const *names)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++) {
        const struct view_column *columns = query_views[i].columns;
        for (unsigned at = 0; columns && columns[at].field.name; at++)
            if ((needs->views[i].columns >> at & 1) &&
                g_strv_contains(names, columns[at].field.name))
                return true;
    }
    return false;
}

bool query_needs_annotations(const struct query_needs *needs)
{
    return needs_any(needs, (const char *[]){"args", "extdata", "call_stack", "line_info", NULL});
}

bool query_needs_causes(const struct query_needs *needs)
{
    return needs_any(needs, (const char *[]){"category", "stack_id", "parent_stack_id", NULL});
}
