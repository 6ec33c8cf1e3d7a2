#include "replay/analysis/query/statement.h"

#include <string.h>

#include "replay/analysis/query/views.h"
#include "replay/base/suggest.h"

static char *list_of_views(void)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "CREATE VIEW views(name, description) AS VALUES");
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        sqlite3_str_appendf(sql, "%s(%Q, %Q)", i ? "," : "", query_views[i].name,
                            query_views[i].about);
    return sqlite3_str_finish(sql);
}

int statement_add_views(sqlite3 *db)
{
    int code = SQLITE_OK;
    for (const struct view *view = query_views; !code && view < query_views + VIEW_COUNT; view++) {
        if (view->columns)
            continue;
        char *sql = view->sql ? sqlite3_mprintf("CREATE VIEW %s AS %s", view->name, view->sql)
                              : list_of_views();
        code = sqlite3_exec(db, sql, NULL, NULL, NULL);
        sqlite3_free(sql);
    }
    return code;
}

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_strcasecmp(word, *words) == 0)
            return true;
    return false;
}

static int authorize(void *context G_GNUC_UNUSED, int action, const char *first, const char *second,
                     const char *database G_GNUC_UNUSED, const char *view G_GNUC_UNUSED)
{
    static const char *const pragmas[] = {"table_info", "table_xinfo", "table_list",
                                          "function_list", NULL};
    static const char *const functions[] = {"load_extension", "fts3_tokenizer", NULL};
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION:
        return is_one_of(second, functions) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA:
        return is_one_of(first, pragmas) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_UPDATE:
        /* SQLite asks this when it sets up json_each() and the like, and writes nothing. */
        return g_str_equal(first, "sqlite_master") ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

static void hint_at_view(const char *typed, struct error *error)
{
    const char *names[VIEW_COUNT + 1] = {0};
    for (unsigned i = 0; i < VIEW_COUNT; i++)
        names[i] = query_views[i].name;
    const char *near = suggest_word(typed, names, VIEW_COUNT);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    if (near)
        error_hint(error, "did you mean %s? rocm-lttng query --help lists the views", near);
    else
        error_hint(error, "%sthe views are %s",
                   g_str_has_prefix(typed, "rocpd_") ? "a file's own tables are not offered; " : "",
                   all);
}

/* Adds the columns of each view that the statement names. */
static void gather_columns(sqlite3 *db, const char *sql, GPtrArray *names)
{
    for (unsigned i = 0; i < VIEW_COUNT; i++) {
        g_autofree char *word = g_strdup_printf("\\b%s\\b", query_views[i].name);
        g_autofree char *all = g_strconcat("SELECT * FROM ", query_views[i].name, NULL);
        sqlite3_stmt *statement = NULL;
        if (g_regex_match_simple(word, sql, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            sqlite3_prepare_v2(db, all, -1, &statement, NULL);
        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            const char *name = sqlite3_column_name(statement, column);
            if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(name));
        }
        sqlite3_finalize(statement);
    }
}

static void hint_at_column(sqlite3 *db, const char *sql, const char *typed, struct error *error)
{
    static const char *const links[] = {"corr_id", "correlation_id", "event_id", NULL};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    gather_columns(db, sql, names);
    const char *near = suggest_word(typed, (const char *const *)names->pdata, names->len);
    g_ptr_array_add(names, NULL);
    g_autofree char *all = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *in_quotes = g_strdup_printf("\"%s\"", typed);
    if (is_one_of(typed, links))
        error_hint(error, "a call and the work that it launched have the same run and stack_id");
    else if (near && g_ascii_strcasecmp(near, typed) != 0)
        error_hint(error, "did you mean %s?", near);
    else if (near)
        error_hint(error, "PRAGMA table_info(VIEW) lists the columns of each view");
    else if (strstr(sql, in_quotes))
        error_hint(error, "double quotes are for columns: put a text in single quotes");
    else if (*all)
        error_hint(error, "the columns are %s", all);
}

static int refuse_change(struct error *error)
{
    error_hint(error, "use SELECT; WITH gives a name to a subquery");
    return fail(error, "the statement may only read the views");
}

/* Takes the name from `no such column: k.name`. Newer SQLite may add quotes and a remark. */
static char *missing_name(const char *message)
{
    const char *name = strstr(message, ": ");
    name = name ? name + strspn(name, ": \"") : "";
    g_autofree char *whole = g_strndup(name, strcspn(name, "\""));
    const char *dot = strrchr(whole, '.');
    return g_strdup(dot ? dot + 1 : whole);
}

static void explain(sqlite3 *db, const char *sql, struct error *error)
{
    g_autofree char *message = g_strdup(sqlite3_errmsg(db));
    if (sqlite3_errcode(db) == SQLITE_AUTH || g_str_has_prefix(message, "not authorized") ||
        strstr(message, "because it is a view")) {
        refuse_change(error);
        return;
    }
    error_add(error, "%s", message);
    g_autofree char *typed = missing_name(message);
    if (g_str_has_prefix(message, "no such table"))
        hint_at_view(typed, error);
    else if (g_str_has_prefix(message, "no such column"))
        hint_at_column(db, sql, typed, error);
    error_add(error, "cannot use the statement");
}

static int check(sqlite3 *db, sqlite3_stmt *statement, const char *rest, struct error *error)
{
    if (!statement)
        return fail(error, "the statement is empty");
    if (!sqlite3_stmt_readonly(statement) || sqlite3_column_count(statement) == 0)
        return refuse_change(error);
    if (sqlite3_bind_parameter_count(statement) > 0)
        return fail(error, "the statement has a parameter, to which nothing gives a value");
    sqlite3_stmt *next = NULL;
    bool has_more = sqlite3_prepare_v2(db, rest, -1, &next, NULL) != SQLITE_OK || next;
    sqlite3_finalize(next);
    return has_more ? fail(error, "there is more than one statement") : 0;
}

sqlite3_stmt *statement_compile(sqlite3 *db, const char *sql, struct error *error)
{
    sqlite3_exec(db, "PRAGMA query_only = ON", NULL, NULL, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* Else a mistyped column in double quotes would be a text, and give a wrong answer. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db, authorize, NULL);

    sqlite3_stmt *statement = NULL;
    const char *rest;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, &rest) != SQLITE_OK)
        explain(db, sql, error);
    else if (check(db, statement, rest, error) == 0)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}
