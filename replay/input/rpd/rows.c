#include "replay/input/rpd/rows.h"

#include <glib.h>

#include "tp/event.h"

#define COLUMN(type, column) {#column, CELL_##type},
#define SPEC(table) \
    {#table, sizeof(struct rpd_##table) / sizeof(struct cell), {RPD_##table(COLUMN)}},
const struct rpd_spec rpd_specs[RPD_KIND_COUNT] = {RPD_TABLES(SPEC)};

enum {
    FRAMES_MAX = 1 << 14,
    /* Longer than a name, so that what is cut here is still marked as cut there. */
    TEXT_SIZE_MAX = 2 * EVENT_NAME_MAX,
};

struct sort_key rpd_row_key(const struct rpd_row *row)
{
    if (row->key.number == CELL_NULL || row->kind == RPD_TABLE_monitor)
        return (struct sort_key){RPD_ALONE + row->kind, (uint64_t)row->label.number, row->kind};
    uint64_t step = row->kind;
    if (row->kind == RPD_TABLE_stackframe)
        step += (uint64_t)CLAMP(row->stackframe.depth.number, 0, FRAMES_MAX);
    else if (row->kind == RPD_TABLE_api)
        step += FRAMES_MAX;
    return (struct sort_key){row->kind <= RPD_TABLE_counter ? RPD_BY_OPERATION : RPD_BY_CALL,
                             (uint64_t)row->key.number, step};
}

int rpd_row_store(struct sort_writer *writer, const struct sort_key *key, const struct rpd_row *row,
                  struct error *error)
{
    const struct rpd_spec *spec = &rpd_specs[row->kind];
    uint8_t *at = varint_put(sort_writer_room(writer), row->kind);
    for (unsigned i = 0; i < spec->count; i++) {
        const struct cell *cell = &row->cells[i];
        if (spec->columns[i].type == CELL_T) {
            size_t size = MIN(cell->size, TEXT_SIZE_MAX);
            at = mempcpy(varint_put(at, size), cell->text, size);
        } else {
            /* A real travels as its bits. */
            at = varint_put_signed(at, cell->number);
        }
    }
    return sort_writer_commit(writer, key, at, error);
}

void rpd_row_load(const struct record *record, struct rpd_row *row)
{
    const uint8_t *at = record->bytes;
    row->kind = varint_get(&at);
    const struct rpd_spec *spec = &rpd_specs[row->kind];
    for (unsigned i = 0; i < spec->count; i++) {
        struct cell *cell = &row->cells[i];
        if (spec->columns[i].type == CELL_T) {
            cell->size = varint_get(&at);
            cell->text = (const char *)at;
            at += cell->size;
        } else {
            cell->number = varint_get_signed(&at);
        }
    }
}
