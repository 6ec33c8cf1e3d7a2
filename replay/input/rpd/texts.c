#include "replay/input/rpd/texts.h"

#include "replay/base/hash.h"
#include "replay/base/text.h"

void rpd_texts_clear(struct rpd_texts *texts)
{
    g_clear_pointer(&texts->query, sqlite3_finalize);
}

static void note_damage(struct rpd_texts *texts)
{
    read_stats_fault(texts->stats, "its %s table is damaged: some texts are lost",
                     rpd_specs[texts->table->kind].base);
}

static int copy_row(void *insert, const struct rpd_row *row, struct error *error)
{
    sqlite3_bind_int64(insert, 1, row->string.id.number);
    sqlite3_bind_blob(insert, 2, row->string.string.text, (int)row->string.string.size,
                      SQLITE_STATIC);
    int status =
        sqlite3_step(insert) == SQLITE_DONE ? 0 : database_fail(sqlite3_db_handle(insert), error);
    sqlite3_reset(insert);
    return status;
}

/*
 * CREATE TABLE AS drops keys, and each look-up would then read the whole table. SQLite keeps the
 * keyed copy in a temporary file of its own, which has no name.
 */
static void copy_with_key(struct rpd_texts *texts)
{
    const char *name = texts->table->name;
    struct error fault = {0};
    g_autoptr(sqlite3_stmt) create = database_prepare(
        texts->db, &fault, "CREATE TEMP TABLE keyed_%s(id INTEGER PRIMARY KEY, string)", name);
    /* Names and arguments may share a table, and then the other has made the copy. */
    if (!create)
        return;
    sqlite3_step(create);
    g_autoptr(sqlite3_stmt) insert = database_prepare(
        texts->db, &fault, "INSERT OR IGNORE INTO temp.keyed_%s VALUES (?, ?)", name);
    struct read_stats own = {0};
    if (!insert || rpd_table_scan(texts->table, texts->db, &own, copy_row, insert, &fault) < 0)
        read_stats_fault(texts->stats, "cannot index its strings: %s", fault.causes[0]);
    else if (read_stats_is_partial(&own))
        note_damage(texts);
    read_stats_clear(&own);
}

static void prepare(struct rpd_texts *texts)
{
    texts->budget = read_budget_of(texts->db);
    bool has_key = texts->table->rowids.are_ids;
    if (!has_key)
        copy_with_key(texts);
    texts->query =
        database_prepare(texts->db, &(struct error){0}, "SELECT string FROM %s%s WHERE _rowid_ = ?",
                         has_key ? "main." : "temp.keyed_", texts->table->name);
    if (texts->query)
        return;
    note_damage(texts);
    texts->table = NULL;
}

static bool step(struct rpd_texts *texts, int64_t id)
{
    if (!texts->query && texts->table)
        prepare(texts);
    if (!texts->query)
        return false;
    sqlite3_reset(texts->query);
    sqlite3_bind_int64(texts->query, 1, id);
    int status = sqlite3_step(texts->query);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_damage(texts);
    return status == SQLITE_ROW;
}

bool rpd_texts_raw(struct rpd_texts *texts, int64_t id, struct cell *text)
{
    *text = (struct cell){.text = ""};
    if (id == CELL_NULL || (id && id == texts->empty_id))
        return true;
    if (!step(texts, id))
        return false;
    const char *bytes = (const char *)sqlite3_column_text(texts->query, 0);
    if (bytes)
        *text = (struct cell){.size = (size_t)sqlite3_column_bytes(texts->query, 0), .text = bytes};
    texts->unpaid += read_budget_cost(texts->db, 1, text->size);
    if (text->size == 0)
        texts->empty_id = id;
    return true;
}

struct rpd_name rpd_texts_name(struct rpd_texts *texts, int64_t id,
                               char room[static EVENT_NAME_MAX + 1])
{
    /* The ids of one process count up, so they never share a slot by chance. */
    uint64_t slot = (uint64_t)id + hash_number(0, (uint64_t)id / RPD_NAMES_KEPT);
    struct rpd_name *kept = &texts->kept[slot % RPD_NAMES_KEPT];
    struct rpd_name name = *kept;
    if (G_UNLIKELY(!name.text || name.id != id)) {
        struct cell raw;
        name.id = id;
        name.is_missing = !rpd_texts_raw(texts, id, &raw);
        name.changes = text_clean(room, EVENT_NAME_MAX, raw.text, raw.size);
        name.library = infer_library(room);
        name.text = string_pool_add(texts->pool, room);
        if (name.text)
            *kept = name;
        else
            name.text = room;
    }
    if (G_UNLIKELY(name.changes || name.is_missing)) {
        read_stats_note_text(texts->stats, name.changes);
        texts->stats->remarks[REMARK_unknown_name] += name.is_missing;
    }
    return name;
}
