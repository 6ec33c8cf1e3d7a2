#include "replay/sqlite/string_cache.h"

#include "replay/base/text.h"
#include "replay/model/category.h"

enum {
    KNOWN_MAX = STRING_POOL_SIZE / STRING_POOL_LEAST_CHARGE,
    /* These two are for all the workers together. */
    ALL_KNOWN_MAX = 4 * KNOWN_MAX,
    OWN_SIZE_MAX = 8 << 20,
    LONG_NAMES_MAX = 1024,
};

void string_cache_clear(struct string_cache *cache)
{
    table_cursor_close(cache->cursor);
    sqlite3_finalize(cache->keyed_copy);
    id_map_clear(&cache->known);
}

static struct db_value text_in(const struct string_cache *cache, const struct db_value *row)
{
    struct db_value text = {.text = ""};
    for (uint32_t texts = cache->texts; row && texts; texts &= texts - 1)
        text = row[__builtin_ctz(texts)].size ? row[__builtin_ctz(texts)] : text;
    return text;
}

static void note_loss(const struct string_cache *cache)
{
    read_stats_fault(cache->worker->stats, "some names in its %s table cannot be read",
                     cache->table->label);
}

static void fill_copy(struct string_cache *cache, sqlite3_stmt *insert)
{
    g_auto(scratch_stats) scratch = {0};
    struct db_worker copier = {cache->worker->db, &scratch, .error = cache->worker->error};
    g_autoptr(table_cursor) cursor = table_cursor_open(&copier, cache->table, cache->texts | 1);
    for (const struct db_value *row; (row = table_cursor_next(cursor)); sqlite3_reset(insert)) {
        struct db_value text = text_in(cache, row);
        sqlite3_bind_int64(insert, 1, row[0].number);
        sqlite3_bind_blob(insert, 2, text.text, (int)text.size, SQLITE_STATIC);
        if (sqlite3_step(insert) != SQLITE_DONE)
            copier.has_failed = database_fail(copier.db, copier.error);
    }
    if (read_stats_is_partial(copier.stats))
        note_loss(cache);
    cache->worker->has_failed = copier.has_failed;
}

/*
 * CREATE TABLE AS drops keys, and each look-up would then read the whole table. So such a table is
 * copied once for each connection, into a temporary file of SQLite's that has no name.
 */
static void open_keyed_copy(struct string_cache *cache)
{
    sqlite3 *db = cache->worker->db;
    struct error *error = cache->worker->error;
    unsigned number = cache->table->index;
    g_autoptr(sqlite3_stmt) create =
        database_prepare(db, &(struct error){0},
                         "CREATE TEMP TABLE keyed_%u(id INTEGER PRIMARY KEY, string)", number);
    if (create) {
        sqlite3_step(create);
        g_autoptr(sqlite3_stmt) insert = database_prepare(
            db, error, "INSERT OR IGNORE INTO temp.keyed_%u VALUES (?, ?)", number);
        if (insert)
            fill_copy(cache, insert);
    }
    cache->keyed_copy =
        database_prepare(db, error, "SELECT string FROM temp.keyed_%u WHERE id = ?", number);
    cache->worker->has_failed |= !cache->keyed_copy;
}

static bool read_keyed_copy(struct string_cache *cache, int64_t id, struct db_value *text)
{
    if (!cache->keyed_copy)
        open_keyed_copy(cache);
    sqlite3_reset(cache->keyed_copy);
    sqlite3_bind_int64(cache->keyed_copy, 1, id);
    if (cache->worker->has_failed || sqlite3_step(cache->keyed_copy) != SQLITE_ROW)
        return false;
    text->size = (size_t)sqlite3_column_bytes(cache->keyed_copy, 0);
    text->text = text->size ? sqlite3_column_blob(cache->keyed_copy, 0) : "";
    if (text->size > READ_BUDGET_FREE_LOOKUP)
        db_spend_budget(cache->worker, cache->table->file, text->size);
    return true;
}

bool string_cache_read(struct string_cache *cache, int64_t id, struct db_value *text)
{
    const struct db_table *table = cache->table;
    *text = (struct db_value){.text = ""};
    if (id == DB_NULL || (id && id == cache->empty_id))
        return true;
    if (!table || cache->worker->has_failed)
        return false;
    if (!table->rowids.exist || table->sources[0].column != DB_ROWID_COLUMN)
        return read_keyed_copy(cache, id, text);
    if (!cache->cursor)
        cache->cursor = table_cursor_open(cache->worker, table, cache->texts);
    bool is_damaged = false;
    const struct db_value *row = table_cursor_find(cache->cursor, id, &is_damaged);
    if (is_damaged)
        note_loss(cache);
    *text = text_in(cache, row);
    if (row && text->size == 0)
        cache->empty_id = id;
    return row;
}

const struct db_string *string_cache_fetch(struct string_cache *cache, int64_t id)
{
    struct spare_string *spare = &cache->spares[cache->next_spare++ % G_N_ELEMENTS(cache->spares)];
    struct db_value raw;
    bool is_missing = !string_cache_read(cache, id, &raw);
    unsigned changes = text_clean(spare->text, EVENT_NAME_MAX, raw.text, raw.size);
    spare->string = (struct db_string){spare->text, changes, is_missing,
                                       category_channel(spare->text), infer_library(spare->text)};

    unsigned known_max = MIN(KNOWN_MAX, ALL_KNOWN_MAX / MAX(cache->worker->count, 1));
    bool has_room = !cache->known.all || g_hash_table_size(cache->known.all) < known_max;
    const char *pooled = has_room ? string_pool_add(cache->pool, spare->text) : NULL;
    size_t own_size = pooled ? 0 : strlen(spare->text) + 1;
    bool fits =
        has_room && cache->own_size + own_size <= OWN_SIZE_MAX / MAX(cache->worker->count, 1);
    if (!fits && (raw.size <= READ_BUDGET_FREE_LOOKUP || cache->long_names == LONG_NAMES_MAX))
        return &spare->string;
    cache->long_names += !fits;
    cache->own_size += fits ? own_size : 0;
    struct db_string *string = id_map_add(&cache->known, id, sizeof *string + own_size);
    *string = spare->string;
    string->text = pooled ? pooled : memcpy(string + 1, spare->text, own_size);
    return string;
}

const char *db_clean_text(char *out, size_t limit, const struct db_value *raw,
                          struct read_stats *stats)
{
    *out = '\0';
    if (raw->size)
        read_stats_note_text(stats, text_clean(out, limit, raw->text, raw->size));
    return out;
}
