#include "replay/input/rocpd/names.h"

#include "replay/base/text.h"
#include "replay/model/category.h"

enum {
    KNOWN_MAX = POOL_SIZE / POOL_LEAST_CHARGE
};

void names_clear(struct names *names)
{
    sqlite3_finalize(names->query);
    id_map_clear(&names->known);
    id_map_clear(&names->rowids);
    *names = (struct names){0};
}

static const char *column_or_null(const struct table *table, const char *column)
{
    return table_has_column(table, column) ? column : "NULL";
}

/* CREATE TABLE AS drops keys. Each look-up would then read the whole table. */
static bool needs_rowids(const struct table *table)
{
    return table->has_rowid && !table->is_keyed_by_id && table_has_column(table, "id");
}

static int index_rowids(struct names *names, struct error *error)
{
    g_autoptr(sqlite3_stmt) pairs =
        database_prepare(names->db, error, "SELECT id, _rowid_ FROM \"%w\"", names->table->name);
    if (!pairs)
        return -1;
    int status;
    while ((status = sqlite3_step(pairs)) == SQLITE_ROW) {
        int64_t *rowid = id_map_add(&names->rowids, sqlite3_column_int64(pairs, 0), sizeof *rowid);
        *rowid = sqlite3_column_int64(pairs, 1);
    }
    return status == SQLITE_DONE ? 0 : database_fail(names->db, error);
}

static int prepare(struct names *names, struct error *error)
{
    const struct table *table = names->table;
    bool is_string = table->kind == TABLE_string;
    if (needs_rowids(table) && index_rowids(names, error) < 0)
        return -1;
    names->query = database_prepare(
        names->db, error, "SELECT ifnull(nullif(%s, ''), %s) FROM \"%w\" WHERE %s = ?",
        column_or_null(table, is_string ? "string" : "display_name"),
        is_string ? "''" : column_or_null(table, "kernel_name"), table->name,
        table->is_keyed_by_id || !table->has_rowid ? "id" : "_rowid_");
    return names->query ? 0 : -1;
}

/* Leaves `room` as it is if there is no such row. */
static int look_up(struct names *names, int64_t id, struct name_room *room, struct error *error)
{
    if (!names->query && prepare(names, error) < 0)
        return -1;
    if (names->rowids.all) {
        const int64_t *rowid = id_map_find(&names->rowids, id);
        if (!rowid)
            return 0;
        id = *rowid;
    }
    sqlite3_bind_int64(names->query, 1, id);
    int status = sqlite3_step(names->query);
    if (status == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(names->query, 0);
        room->name.changes = text_clean(room->text, EVENT_NAME_MAX, text ? text : "",
                                        (size_t)sqlite3_column_bytes(names->query, 0));
        room->name.channel = category_channel(room->text);
        room->name.is_missing = false;
    } else if (status != SQLITE_DONE) {
        return database_fail(names->db, error);
    }
    sqlite3_reset(names->query);
    return 0;
}

const struct name *names_fetch(struct names *names, int64_t id, struct name_room *room,
                               struct error *error)
{
    room->text[0] = '\0';
    room->name = (struct name){room->text, CHANNEL_region, 0, id != CELL_NULL};
    if (names->table && id != CELL_NULL && look_up(names, id, room, error) < 0)
        return NULL;

    bool has_room = !names->known.all || g_hash_table_size(names->known.all) < KNOWN_MAX;
    const char *pooled = has_room ? pool_add(names->pool, room->text) : NULL;
    if (!pooled)
        return &room->name;
    struct name *name = id_map_add(&names->known, id, sizeof *name);
    *name = room->name;
    name->text = pooled;
    return name;
}
