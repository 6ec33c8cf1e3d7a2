#include "replay/input/rpd/texts.h"

#include "replay/base/hash.h"
#include "replay/base/text.h"

void rpd_texts_clear(struct rpd_texts *texts)
{
    g_clear_pointer(&texts->query, sqlite3_finalize);
}

static void note_damage(struct rpd_texts *texts)
{
    struct error fault = {0};
    database_fail(texts->db, &fault);
    census_fault(texts->census, "cannot read all of its strings: %s", fault.causes[0]);
}

static void prepare(struct rpd_texts *texts, const char *prefix)
{
    sqlite3_finalize(texts->query);
    texts->query = database_prepare(texts->db, &(struct error){0},
                                    "SELECT string FROM %s%s WHERE id = ?", prefix, texts->table);
    if (texts->query)
        return;
    note_damage(texts);
    texts->table = NULL;
}

/*
 * CREATE TABLE AS drops keys, and each look-up would then read the whole table. SQLite keeps the
 * keyed copy in a temporary file of its own, which has no name.
 */
static void copy_with_key(struct rpd_texts *texts)
{
    g_autofree char *sql =
        g_strdup_printf("CREATE TEMP TABLE IF NOT EXISTS keyed_%s(id INT PRIMARY KEY, string);"
                        "INSERT OR IGNORE INTO temp.keyed_%s SELECT id, string FROM main.%s",
                        texts->table, texts->table, texts->table);
    texts->has_copy = true;
    sqlite3_reset(texts->query);
    if (sqlite3_exec(texts->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_damage(texts);
    prepare(texts, "temp.keyed_");
}

static bool step(struct rpd_texts *texts, int64_t id)
{
    if (!texts->query)
        return false;
    sqlite3_reset(texts->query);
    sqlite3_bind_int64(texts->query, 1, id);
    int status = sqlite3_step(texts->query);
    if (!texts->has_copy && sqlite3_stmt_status(texts->query, SQLITE_STMTSTATUS_FULLSCAN_STEP, 0)) {
        copy_with_key(texts);
        return step(texts, id);
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_damage(texts);
    return status == SQLITE_ROW;
}

bool rpd_texts_raw(struct rpd_texts *texts, int64_t id, struct cell *text)
{
    *text = (struct cell){.text = ""};
    if (id == CELL_NULL || (id && id == texts->empty_id))
        return true;
    if (!texts->query && texts->table)
        prepare(texts, "main.");
    if (!step(texts, id))
        return false;
    const char *bytes = (const char *)sqlite3_column_text(texts->query, 0);
    if (bytes)
        *text = (struct cell){.size = (size_t)sqlite3_column_bytes(texts->query, 0), .text = bytes};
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
        name.library = naming_library(room);
        name.text = pool_add(texts->pool, room);
        if (name.text)
            *kept = name;
        else
            name.text = room;
    }
    if (G_UNLIKELY(name.changes || name.is_missing)) {
        census_note_text(texts->census, name.changes);
        texts->census->remarks[REMARK_unknown_name] += name.is_missing;
    }
    return name;
}
