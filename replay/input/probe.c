#include "replay/input/probe.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int read_head(struct probe *probe, struct error *error)
{
    if (stat(probe->path, &probe->status) < 0)
        return fail_errno(error, "cannot open it");
    if (!S_ISREG(probe->status.st_mode))
        return fail(error, "it is not a regular file");
    if (probe->status.st_size == 0)
        return fail(error, "the file is empty");

    int file = open(probe->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(error, "cannot open it");
    int status = read(file, probe->head, sizeof probe->head - 1) < 0
                     ? fail_errno(error, "cannot read it")
                     : 0;
    close(file);
    return status;
}

static int list_tables(struct probe *probe, struct error *error)
{
    probe->tables = g_ptr_array_new_with_free_func(g_free);
    /* A virtual table has no root page. */
    g_autoptr(sqlite3_stmt) list = database_prepare(
        probe->db, error,
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage ORDER BY name");
    if (!list)
        return -1;
    int status;
    while ((status = sqlite3_step(list)) == SQLITE_ROW)
        g_ptr_array_add(probe->tables, g_strdup((const char *)sqlite3_column_text(list, 0)));
    return status == SQLITE_DONE ? 0 : database_fail(probe->db, error);
}

int probe_file(struct probe *probe, const char *path, bool is_named, struct error *error)
{
    probe->path = path;
    probe->is_named = is_named;
    if (read_head(probe, error) < 0)
        return -1;
    if (strcmp(probe->head, "SQLite format 3") != 0)
        return 0;
    probe->db = database_connect(path, error);
    return probe->db ? list_tables(probe, error) : -1;
}

void probe_clear(struct probe *probe)
{
    g_clear_pointer(&probe->tables, g_ptr_array_unref);
    g_clear_pointer(&probe->db, sqlite3_close);
}

bool probe_has_table(const struct probe *probe, const char *name)
{
    for (unsigned i = 0; probe->tables && i < probe->tables->len; i++) {
        if (g_ascii_strcasecmp(probe->tables->pdata[i], name) == 0)
            return true;
    }
    return false;
}
