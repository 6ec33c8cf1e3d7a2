/*
 * Our readers of SQLite's b-trees, records, write-ahead logs and journals. Where SQLite itself
 * finds the input sound, they must give what it gives.
 */
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "replay/sqlite/table_cursor.h"
#include "tests/fuzz/fuzz.h"

enum {
    TABLES_MAX = 3,
    COLUMNS = 6,
    SEED_PAGE_SIZE = 512,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

static int spend_step(void *steps)
{
    return --*(int *)steps < 0;
}

/* Opens a file with SQLite's own VFS, which recovers it. Returns NULL unless it is sound then. */
static sqlite3 *open_if_sound(const char *path)
{
    static int steps;
    steps = 1000;
    g_autoptr(sqlite3) db = NULL;
    g_autoptr(sqlite3_stmt) check = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return NULL;
    sqlite3_progress_handler(db, 1000, spend_step, &steps);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, DB_VALUE_SIZE_MAX);
    sqlite3_exec(db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (sqlite3_prepare_v2(db, "PRAGMA integrity_check(1)", -1, &check, NULL) != SQLITE_OK ||
        sqlite3_step(check) != SQLITE_ROW ||
        g_strcmp0((const char *)sqlite3_column_text(check, 0), "ok") != 0)
        return NULL;
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return g_steal_pointer(&db);
}

static void append_value(GString *out, enum db_type type, struct db_value value)
{
    if (type == DB_INTEGER)
        g_string_append_printf(out, "%" G_GINT64_FORMAT ",", value.number);
    else if (type == DB_REAL)
        g_string_append_printf(out, "%a,", isnan(value.real) ? NAN : value.real);
    else
        g_string_append_c(g_string_append_len(out, value.text, (gssize)value.size), ',');
}

/* Writes out the rows that a cursor gives. Returns false if it reports damage. */
static bool list_by_cursor(sqlite3 *db, const struct db_table *table, GString *out)
{
    g_auto(scratch_stats) stats = {0};
    struct db_worker worker = {db, &stats, .error = &(struct error){0}};
    g_autoptr(table_cursor) cursor = table_cursor_open(&worker, table, DB_ALL_VALUES);
    g_autoptr(table_cursor) finder = table_cursor_open(&worker, table, 1);
    bool is_damaged = false;
    int64_t before = 0;
    for (const struct db_value *row; (row = table_cursor_next(cursor)); before = row[0].number) {
        g_assert(out->len == 0 || row[0].number > before || !table->rowids.exist);
        const struct db_value *found =
            table->rowids.exist ? table_cursor_find(finder, row[0].number, &is_damaged) : row;
        is_damaged |= !found || found[0].number != row[0].number;
        for (unsigned i = !table->rowids.exist; i < table->spec->count; i++)
            append_value(out, table->spec->columns[i].type, row[i]);
    }
    db_table_note_damage(table, &stats);
    return !read_stats_is_partial(&stats) && !worker.has_failed && !is_damaged;
}

/* The same by a plain SELECT. Returns false if SQLite cannot run it to its end. */
static bool list_by_select(sqlite3 *db, const struct db_table *table, GString *out)
{
    const struct db_table_spec *spec = table->spec;
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_str_appendall(list, table->rowids.exist ? "_rowid_" : "0");
    for (unsigned i = 1; i < spec->count; i++)
        sqlite3_str_appendf(list, ",\"%w\"", spec->columns[i].name);
    g_autoptr(sqlite3_stmt) query =
        database_prepare(db, &(struct error){0}, "SELECT %z FROM \"%w\" NOT INDEXED",
                         sqlite3_str_finish(list), table->name);
    int status;
    while ((status = sqlite3_step(query)) == SQLITE_ROW) {
        for (int i = !table->rowids.exist; i < (int)spec->count; i++) {
            sqlite3_value *from = sqlite3_column_value(query, i);
            enum db_type type = spec->columns[i].type;
            int stored = type == DB_TEXT ? SQLITE_TEXT : sqlite3_value_numeric_type(from);
            struct db_value value = {.number = stored == SQLITE_INTEGER ? sqlite3_value_int64(from)
                                                                        : DB_NULL};
            if (type == DB_REAL)
                value.real = stored == SQLITE_INTEGER || stored == SQLITE_FLOAT
                                 ? sqlite3_value_double(from)
                                 : NAN;
            if (type == DB_TEXT && (value.text = (const char *)sqlite3_value_text(from)))
                value.size = (size_t)sqlite3_value_bytes(from);
            else if (type == DB_TEXT)
                value = DB_TEXT_OF("");
            append_value(out, type, value);
        }
    }
    return status == SQLITE_DONE;
}

/*
 * Reads the rowid and the first columns. A column's first letter says as what: i, r or any other.
 */
static void check_table(struct db_file *file, const struct probe *probe, const char *name,
                        sqlite3 *oracle)
{
    struct db_table *table = db_table_open(file, probe, name, "table", &(struct error){0});
    struct db_table_spec spec = {"table", 1, {{"_rowid_", DB_INTEGER}}};
    for (unsigned i = 0; table && i < MIN(table->columns->len, COLUMNS); i++) {
        const char *column = g_array_index(table->columns, struct db_column, i).name;
        /* A specification cannot tell a hyphen from an underscore. */
        if (!strpbrk(column, "-_"))
            spec.columns[spec.count++] =
                (struct db_column_spec){column, *column == 'i'   ? DB_INTEGER
                                                : *column == 'r' ? DB_REAL
                                                                 : DB_TEXT};
    }
    if (!table || db_table_bind(table, &spec, 0, probe, &(struct error){0}) < 0)
        return;
    g_autoptr(GString) decoded = g_string_new(NULL);
    g_autoptr(GString) stepped = g_string_new(NULL);
    g_autoptr(GString) selected = g_string_new(NULL);
    file->forces_sqlite = false;
    bool is_whole = list_by_cursor(probe->db, table, decoded);
    file->forces_sqlite = true;
    /* SQLite may refuse a whole damaged page whose rows the decoder reads one by one. */
    if (list_by_cursor(probe->db, table, stepped))
        g_assert(is_whole && g_string_equal(decoded, stepped));
    if (oracle && list_by_select(oracle, table, selected))
        g_assert(is_whole && g_string_equal(decoded, selected));
}

void fuzz_table(const char *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("table.db", bytes, size);
    g_autofree char *copy = fuzz_write("oracle.db", bytes, size);
    struct probe probe = {0};
    if (probe_file(&probe, path, true, &(struct error){0}) == 0 && probe.db) {
        g_autoptr(sqlite3) oracle = open_if_sound(copy);
        struct db_file file;
        db_file_init(&file, &probe);
        /* Past the size in the header, we read on and SQLite does not. */
        const struct vfs_file *vfs = vfs_file_of(probe.db);
        for (unsigned i = 0; i < MIN(probe.tables->len, TABLES_MAX); i++)
            check_table(&file, &probe, probe.tables->pdata[i],
                        vfs->pages == vfs->stated_pages ? oracle : NULL);
        db_file_clear(&file);
    }
    probe_clear(&probe);
}

static void put_be32(uint8_t *at, uint32_t value)
{
    value = GUINT32_TO_BE(value);
    memcpy(at, &value, sizeof value);
}

/* Gives a log the checksums of its content, so that changes to it are not all refused at once. */
static void seal_log(uint8_t *log, size_t size)
{
    uint32_t sum[2] = {0};
    size_t page_size = size >= 32 ? read_be32(log + 8) & ~7U : 0;
    for (size_t at = 0, body = 0; at + 24 + (at ? page_size : 8) <= size;
         at += 24 + (at ? body : 8)) {
        body = at ? page_size : 0;
        for (size_t i = 0; i < 24 + body; i += at && i == 0 ? 24 : 8) {
            uint32_t first = read_be32(log + at + i);
            uint32_t second = read_be32(log + at + i + 4);
            sum[0] += (log[3] & 1 ? first : GUINT32_SWAP_LE_BE(first)) + sum[1];
            sum[1] += (log[3] & 1 ? second : GUINT32_SWAP_LE_BE(second)) + sum[0];
        }
        put_be32(log + at + (at ? 16 : 24), sum[0]);
        put_be32(log + at + (at ? 20 : 28), sum[1]);
    }
}

/* The input is a byte that counts the database's pages, those pages, and then its companion. */
static void check_companion(const char *bytes, size_t size, const char *suffix)
{
    size_t main_size = (size_t)(uint8_t)bytes[0] * SEED_PAGE_SIZE;
    if (1 + main_size >= size)
        return;
    size_t rest = size - 1 - main_size;
    g_autofree char *companion = g_memdup2(bytes + 1 + main_size, rest);
    if (g_str_equal(suffix, "-wal"))
        seal_log((uint8_t *)companion, rest);
    char *paths[4];
    for (unsigned i = 0; i < 4; i++) {
        g_autofree char *name =
            g_strconcat(i < 2 ? "ours.db" : "oracle.db", i % 2 ? suffix : "", NULL);
        paths[i] =
            i % 2 ? fuzz_write(name, companion, rest) : fuzz_write(name, bytes + 1, main_size);
    }
    /* While the last companion is open, the next cannot get its inode and pass for the same file.
     */
    static int held = -1;
    int holding = open(paths[1], O_RDONLY | O_CLOEXEC);

    g_autoptr(sqlite3) ours = database_connect(paths[0], &(struct error){0});
    g_autoptr(sqlite3) oracle = open_if_sound(paths[2]);
    sqlite3_int64 image_size = 0;
    uint8_t *image = oracle ? sqlite3_serialize(oracle, "main", &image_size, 0) : NULL;
    struct vfs_file *vfs = ours ? vfs_file_of(ours) : NULL;
    g_auto(scratch_stats) stats = {0};
    if (ours)
        database_note_faults(ours, &stats);
    g_assert(vfs || !image);
    /* We may call a file cut short or set its log aside, but never show other pages without a word.
     */
    if (image && (!vfs->wal || vfs->uses_wal || vfs->wal->pages < 0) &&
        (image_size <= (sqlite3_int64)vfs->pages * vfs->page_size || !stats.faults)) {
        g_autofree uint8_t *page = g_malloc(vfs->page_size);
        for (sqlite3_int64 at = 0; at < image_size; at += vfs->page_size) {
            /* SQLite reads zeros for a page that neither file has. */
            if (!vfs_read_page(vfs, (uint32_t)(at / vfs->page_size + 1), page))
                memset(page, 0, vfs->page_size);
            g_assert(memcmp(page, image + at, (size_t)MIN(vfs->page_size, image_size - at)) == 0);
        }
    }
    sqlite3_free(image);
    if (held >= 0)
        close(held);
    held = holding;
    for (unsigned i = 0; i < 4; i++)
        g_free(paths[i]);
}

void fuzz_wal(const char *bytes, size_t size)
{
    check_companion(bytes, size, "-wal");
}

void fuzz_journal(const char *bytes, size_t size)
{
    check_companion(bytes, size, "-journal");
}
