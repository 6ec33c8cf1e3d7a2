#include "replay/input/rocpd/crew.h"

enum {
    TABLE_STRETCHES_MAX = 1024
};

unsigned stretch_cut(const struct stretch *whole, uint64_t rows, unsigned count,
                     struct stretch *parts)
{
    uint64_t span = (uint64_t)whole->last - (uint64_t)whole->first;
    uint64_t step = whole->table->rowids.exist ? MAX(rows - 1, span / count) : span;
    struct stretch rest = *whole;
    for (unsigned i = 0;; i++) {
        parts[i] = rest;
        if ((uint64_t)rest.last - (uint64_t)rest.first <= step)
            return i + 1;
        parts[i].last = (int64_t)((uint64_t)rest.first + step);
        rest.first = parts[i].last + 1;
    }
}

static void plan_tables(struct crew *crew, bool are_timed)
{
    /* Rowids may have gaps, and no row takes under 16 bytes. */
    uint64_t rows_max = crew->schema->size_bytes / 16;
    unsigned count = (unsigned)MIN(rows_max / STRETCH_ROWS + 1, TABLE_STRETCHES_MAX);
    for (unsigned i = 0; i < crew->schema->tables->len; i++) {
        const struct table *table = crew->schema->tables->pdata[i];
        struct stretch whole = {table, table->rowids.first, table->rowids.last};
        if (table->run != crew->load->index || !table_kind_is_joined(table->kind) ||
            table_kind_is_timed(table->kind) != are_timed || whole.last < whole.first ||
            (crew->load->filter->drops_args && table_kind_is_annotation(table->kind)))
            continue;
        struct stretch parts[TABLE_STRETCHES_MAX];
        g_array_append_vals(crew->stretches, parts,
                            stretch_cut(&whole, STRETCH_ROWS, count, parts));
        crew->rows += MIN((uint64_t)whole.last - (uint64_t)whole.first, rows_max) + 1;
    }
}

void crew_plan(struct crew *crew)
{
    crew->stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    /* Timed rows come first, so that --strict meets an unsound one early. */
    plan_tables(crew, true);
    plan_tables(crew, false);
}

void crew_clear(struct crew *crew)
{
    g_clear_pointer(&crew->stretches, g_array_unref);
}

sqlite3 *crew_connect(const struct crew *crew, unsigned worker, struct error *error)
{
    if (!crew->dbs[worker])
        crew->dbs[worker] = database_connect(crew->path, error);
    return crew->dbs[worker];
}

int crew_scan(const struct crew *crew, unsigned worker, const struct stretch *stretch,
              struct scan scan, struct error *error)
{
    sqlite3 *db = crew_connect(crew, worker, error);
    scan.table = stretch->table;
    scan.tracks = &crew->catalog->tracks;
    return db ? scan_rows(db, &scan, stretch->first, stretch->last, error) : -1;
}
