#include "replay/input/rocpd/parked.h"

#include "tp/event.h"

enum {
    /* Longer than any text of an event, so that what is cut here is still marked as cut there. */
    TEXT_SIZE_MAX = 4 * EVENT_TEXT_MAX,
    TEXTS_MAX = 4,
};

G_STATIC_ASSERT(TEXTS_MAX *TEXT_SIZE_MAX + (ROW_CELLS_MAX + 1) * WIRE_NUMBER_MAX <=
                RECORD_SIZE_MAX);

/* Small steps between neighbours keep stored keys short, so arguments get no band of their own. */
#define STEP_AFTER_ARGUMENTS ((uint64_t)1 << 14)
#define STEP_SAMPLES (STEP_AFTER_ARGUMENTS + TABLE_sample)
#define STEP_LAST UINT64_MAX

static uint64_t sample_step(int64_t sample_id)
{
    return STEP_SAMPLES + 2 * ((uint64_t)sample_id % ((uint64_t)1 << 62));
}

static uint64_t step_of(enum table_kind kind, const union row *row)
{
    switch (kind) {
    case TABLE_event:
        return 0;
    case TABLE_arg:
        return 1 + (uint64_t)CLAMP(row->arg.position.number, 0, (int64_t)STEP_AFTER_ARGUMENTS - 1);
    case TABLE_sample:
        return sample_step(row->sample.id.number);
    case TABLE_pmc_event:
        /* A value that names its sample directly follows it. */
        return row->pmc_event.sample_id.number == CELL_NULL
                   ? STEP_LAST
                   : sample_step(row->pmc_event.sample_id.number) + 1;
    default:
        return STEP_AFTER_ARGUMENTS + kind;
    }
}

int parked_store(struct feed *feed, const struct table *table, unsigned index, const union row *row,
                 struct error *error)
{
    const struct table_spec *spec = &table_specs[table->kind];
    uint8_t *at = wire_put(feed_room(feed), index);
    for (unsigned i = 1; i < spec->count; i++) {
        const struct cell *cell = &row->cells[i];
        if (spec->columns[i].type == CELL_N) {
            at = wire_put_signed(at, cell->number);
        } else if (spec->columns[i].type == CELL_R) {
            at = wire_put_real(at, cell->real);
        } else if (cell->size == 0 ||
                   (cell->size == 2 && table->kind != TABLE_arg && !memcmp(cell->text, "{}", 2))) {
            at = wire_put(at, 0);
        } else {
            size_t size = MIN(cell->size, TEXT_SIZE_MAX);
            at = mempcpy(wire_put(at, size), cell->text, size);
        }
    }
    struct sort_key key = {table->run, (uint64_t)row->cells[0].number, step_of(table->kind, row)};
    return feed_commit(feed, &key, at, error);
}

const struct table *parked_load(const struct record *record, const struct schema *schema,
                                union row *row)
{
    const uint8_t *at = record->bytes;
    const struct table *table = schema->tables->pdata[wire_get(&at)];
    const struct table_spec *spec = &table_specs[table->kind];
    row->cells[0].number = (int64_t)record->key.middle;
    for (unsigned i = 1; i < spec->count; i++) {
        struct cell *cell = &row->cells[i];
        if (spec->columns[i].type == CELL_N) {
            cell->number = wire_get_signed(&at);
        } else if (spec->columns[i].type == CELL_R) {
            cell->real = wire_get_real(&at);
        } else {
            cell->size = wire_get(&at);
            cell->text = (const char *)at;
            at += cell->size;
        }
    }
    return table;
}
