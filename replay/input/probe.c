#include "replay/input/probe.h"

#include <string.h>
#include <unistd.h>

#include "replay/base/text.h"
#include "replay/input/byte_stream.h"
#include "replay/input/csv_groups.h"

static int read_head(struct probe *probe, struct error *error)
{
    if (stat(probe->path, &probe->status) < 0)
        return fail_errno(error, "cannot open it");
    if (!S_ISREG(probe->status.st_mode)) {
        error_hint(error, "save it to a file, and name that");
        return fail(error, "it is not a regular file");
    }
    /* A run's other files may be sound. */
    if (probe->status.st_size == 0 && !(probe->file && probe->file->parts)) {
        error_hint(error, "a profiler writes when the program exits normally; profile it again");
        return fail(error, "the file is empty");
    }

    if (access(probe->path, R_OK) < 0)
        return fail_errno(error, "cannot open it");

    struct byte_stream stream;
    const char *bytes = "";
    size_t size = 0;
    if (byte_stream_open(&stream, probe->path, NULL, &(struct error){0}) == 0 &&
        byte_stream_next(&stream, &bytes, &size, &(struct error){0}) > 0) {
        probe->head_size = MIN(size, PROBE_HEAD_SIZE);
        memcpy(probe->head, bytes, probe->head_size);
    }
    probe->is_damaged = stream.is_damaged;
    probe->is_compressed = stream.is_damaged || decompressor_is_active(stream.archive);
    byte_stream_close(&stream);
    return 0;
}

static void add_table(struct probe *probe, const char *name, uint32_t root)
{
    /* This fails for a view that poses as a table, and for an entry that SQLite cannot parse. */
    if (!name || sqlite3_table_column_metadata(probe->db, "main", name, NULL, NULL, NULL, NULL,
                                               NULL, NULL) != SQLITE_OK) {
        probe->lacks_tables = true;
    } else if (g_hash_table_insert(probe->roots, g_ascii_strdown(name, -1),
                                   GUINT_TO_POINTER(root))) {
        g_ptr_array_add(probe->tables, g_strdup(name));
    }
}

static int list_tables(struct probe *probe, struct error *error)
{
    probe->tables = g_ptr_array_new_with_free_func(g_free);
    probe->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* A virtual table has no root page. */
    g_autoptr(sqlite3_stmt) list = database_prepare(
        probe->db, error,
        "SELECT name, rootpage FROM sqlite_master WHERE rootpage AND type IS NOT 'index'");
    if (!list)
        return -1;
    int status;
    while ((status = sqlite3_step(list)) == SQLITE_ROW)
        add_table(probe, (const char *)sqlite3_column_text(list, 0),
                  (uint32_t)sqlite3_column_int64(list, 1));
    g_ptr_array_sort(probe->tables, text_compare_pointed);
    if (status != SQLITE_DONE && !database_is_damage(status))
        return database_fail(probe->db, error);
    probe->lacks_tables |= status != SQLITE_DONE;
    if (probe->lacks_tables && probe->tables->len == 0)
        return fail(error, "the database is corrupt or cut short (its list of tables is damaged)");
    return 0;
}

int probe_file(struct probe *probe, const char *path, bool is_named, struct error *error)
{
    probe->path = path;
    probe->is_named = is_named;
    if (read_head(probe, error) < 0)
        return -1;
    if (probe->is_compressed || strcmp(probe->head, SQLITE_MAGIC) != 0)
        return 0;
    probe->db = database_connect(path, error);
    return probe->db ? list_tables(probe, error) : -1;
}

int probe_found(struct probe *probe, const struct found *file, struct error *error)
{
    probe->file = file;
    return probe_file(probe, found_source(file->parts ? csv_groups_main_part(file) : file),
                      file->is_named, error);
}

bool probe_is_text(const struct probe *probe)
{
    return probe->head_size > 0 && strlen(probe->head) == probe->head_size;
}

bool probe_is_json(const struct probe *probe)
{
    char first = probe->head[strspn(probe->head, " \t\r\n")];
    return first == '{' || first == '[';
}

void probe_clear(struct probe *probe)
{
    g_clear_pointer(&probe->tables, g_ptr_array_unref);
    g_clear_pointer(&probe->roots, g_hash_table_destroy);
    g_clear_pointer(&probe->db, sqlite3_close);
}

uint32_t probe_root_page(const struct probe *probe, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return probe->roots ? GPOINTER_TO_UINT(g_hash_table_lookup(probe->roots, key)) : 0;
}

bool probe_has_table(const struct probe *probe, const char *name)
{
    return probe_root_page(probe, name) != 0;
}
