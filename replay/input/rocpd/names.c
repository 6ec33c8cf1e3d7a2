#include "replay/input/rocpd/names.h"

#include <string.h>

#include "replay/base/text.h"
#include "replay/input/name_inference.h"
#include "replay/model/category.h"

enum {
    KNOWN_MAX = STRING_POOL_SIZE / STRING_POOL_LEAST_CHARGE,
    LONG_NAMES_MAX = 1024,
    STEPS_WASTED_MAX = 10000000,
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
    return table->rowids.exist && !table->rowids.are_ids && table_has_column(table, "id");
}

static void note_loss(const struct names *names)
{
    read_stats_fault(names->stats, "some names in its %s table cannot be read", names->table->base);
}

static int index_rowids(struct names *names, struct error *error)
{
    const struct table *table = names->table;
    g_autoptr(sqlite3_stmt) pairs = database_prepare(
        names->db, error,
        "SELECT _rowid_, id FROM \"%w\" NOT INDEXED WHERE _rowid_ BETWEEN ?1 AND ?2", table->name);
    if (!pairs)
        return -1;
    struct salvage salvage = {pairs, &table->rowids, .next = table->rowids.first,
                              .last = table->rowids.last};
    int status;
    while ((status = salvage_step(&salvage, error)) > 0) {
        int64_t *rowid = id_map_add(&names->rowids, sqlite3_column_int64(pairs, 1), sizeof *rowid);
        *rowid = sqlite3_column_int64(pairs, 0);
    }
    if (salvage.has_lost)
        note_loss(names);
    salvage_clear(&salvage);
    return status;
}

static int prepare(struct names *names, struct error *error)
{
    const struct table *table = names->table;
    bool is_kernel = table->kind == TABLE_info_kernel_symbol;
    const char *column = is_kernel                     ? "display_name"
                         : table->kind == TABLE_string ? "string"
                                                       : "name";
    if (needs_rowids(table) && index_rowids(names, error) < 0)
        return -1;
    /* The pages of that pass are not the first name's cost. */
    read_budget_cost(names->db, 0, 0);
    names->query = database_prepare(
        names->db, error, "SELECT ifnull(nullif(%s, ''), %s) FROM \"%w\" WHERE %s = ?",
        column_or_null(table, column), is_kernel ? column_or_null(table, "kernel_name") : "''",
        table->name, table->rowids.exist ? "_rowid_" : column_or_null(table, "id"));
    return names->query ? 0 : -1;
}

/* Schema 4 has one category for all of HIP and one for all of HSA, and spells OMPT's anew. */
static void find_channels(struct name *name, enum table_kind kind)
{
    bool is_hip = kind == TABLE_info_category && g_str_equal(name->text, "hip_api");
    bool is_hsa = kind == TABLE_info_category && g_str_equal(name->text, "hsa_api");
    bool is_ompt = kind == TABLE_info_category && g_str_equal(name->text, "openmp");
    name->is_family = is_hip || is_hsa;
    name->channel = is_hip    ? CHANNEL_hip_runtime
                    : is_hsa  ? CHANNEL_hsa_core
                    : is_ompt ? CHANNEL_ompt
                              : category_channel(name->text);
    name->library = infer_library(name->text)->channel;
}

/* Leaves `room` as it is if there is no such row, or it cannot be read. 1 if it was costly. */
static int look_up(struct names *names, int64_t id, struct name_room *room, struct error *error)
{
    const struct table *table = names->table;
    if (!table->rowids.exist && table->rowids.last == 0)
        return 0;
    if (!names->query && prepare(names, error) < 0)
        return -1;
    if (needs_rowids(table)) {
        const int64_t *rowid = id_map_find(&names->rowids, id);
        if (!rowid)
            return 0;
        id = *rowid;
    }
    sqlite3_bind_int64(names->query, 1, id);
    int status = sqlite3_step(names->query);
    size_t size = 0;
    if (status == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(names->query, 0);
        size = (size_t)sqlite3_column_bytes(names->query, 0);
        room->name.changes = text_clean(room->text, EVENT_NAME_MAX, text ? text : "", size);
        find_channels(&room->name, table->kind);
        room->name.is_missing = false;
    } else if (database_is_damage(status)) {
        note_loss(names);
    } else if (status != SQLITE_DONE) {
        return database_fail(names->db, error);
    }
    sqlite3_reset(names->query);
    names->steps_wasted += sqlite3_stmt_status(names->query, SQLITE_STMTSTATUS_FULLSCAN_STEP, 1);
    if (names->steps_wasted > STEPS_WASTED_MAX)
        return fail(error, "its %s table has no key by which to find a name", table->base);
    uint64_t cost = read_budget_cost(names->db, 1, size);
    return read_budget_spend(table->budget, cost, error) < 0 ? -1 : cost > 0;
}

const struct name *names_fetch(struct names *names, int64_t id, struct name_room *room,
                               struct error *error)
{
    room->text[0] = '\0';
    room->name =
        (struct name){room->text, CHANNEL_region, CHANNEL_region, .is_missing = id != CELL_NULL};
    int status = names->table && id != CELL_NULL ? look_up(names, id, room, error) : 0;
    if (status < 0)
        return NULL;

    bool has_room = !names->known.all || g_hash_table_size(names->known.all) < KNOWN_MAX;
    const char *pooled = has_room ? string_pool_add(names->pool, room->text) : NULL;
    if (!pooled && (status == 0 || names->long_names == LONG_NAMES_MAX))
        return &room->name;
    names->long_names += !pooled;
    size_t own_size = pooled ? 0 : strlen(room->text) + 1;
    struct name *name = id_map_add(&names->known, id, sizeof *name + own_size);
    *name = room->name;
    name->text = pooled ? pooled : memcpy(name + 1, room->text, own_size);
    return name;
}
