#include "replay/input/rocpd/parked.h"

#include "tp/event.h"

enum {
    /* Longer than any text of an event, so that what is cut here is still marked as cut there. */
    TEXT_SIZE_MAX = 4 * EVENT_TEXT_MAX,
    TEXTS_MAX = 4,
};

G_STATIC_ASSERT(TEXTS_MAX *TEXT_SIZE_MAX + (ROW_CELLS_MAX + 1) * VARINT_NUMBER_MAX <=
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
    case TABLE_call_stack:
        return 1 +
               (uint64_t)CLAMP(row->call_stack.depth.number, 0, (int64_t)STEP_AFTER_ARGUMENTS - 1);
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

/* "{}" is what profilers write for no JSON. */
static inline uint8_t *put_text(uint8_t *at, const struct cell *cell, bool may_be_json)
{
    if (cell->size == 0 || (may_be_json && cell->size == 2 && memcmp(cell->text, "{}", 2) == 0))
        return varint_put(at, 0);
    size_t size = MIN(cell->size, TEXT_SIZE_MAX);
    return mempcpy(varint_put(at, size), cell->text, size);
}

static inline void get_text(const uint8_t **at, struct cell *cell)
{
    cell->size = varint_get(at);
    cell->text = (const char *)*at;
    *at += cell->size;
}

/* Straight code for each table. The first cell is in the key, so it is left out. */
#define EACH_CELL(table, C)                          \
    case TABLE_##table: {                            \
        __typeof__(&row->table) cells = &row->table; \
        COLUMNS_##table(C) break;                    \
    }
#define IS_STORED(column) (offsetof(__typeof__(*cells), column) > 0)

#define PUT_CASE(table) EACH_CELL(table, PUT)
#define PUT(type, column) at = IS_STORED(column) ? PUT_##type(cells->column) : at;
#define PUT_N(cell) varint_put_signed(at, (cell).number)
#define PUT_R(cell) varint_put_real(at, (cell).real)
#define PUT_T(cell) put_text(at, &(cell), kind != TABLE_arg)
#define PUT_O PUT_T

int parked_store(struct sort_writer *writer, const struct table *table, const union row *row,
                 struct error *error)
{
    enum table_kind kind = table->kind;
    uint8_t *at = varint_put(sort_writer_room(writer), table->index);
    switch (kind) {
        JOINED_TABLES(PUT_CASE)
    default:
        break;
    }
    struct sort_key key = {table->run, (uint64_t)row->cells[0].number, step_of(kind, row)};
    return sort_writer_commit(writer, &key, at, error);
}

#define GET_CASE(table) EACH_CELL(table, GET)
#define GET(type, column)  \
    if (IS_STORED(column)) \
        GET_##type(cells->column);
#define GET_N(cell) (cell).number = varint_get_signed(&at)
#define GET_R(cell) (cell).real = varint_get_real(&at)
#define GET_T(cell) get_text(&at, &(cell))
#define GET_O GET_T

const struct table *parked_load(const struct record *record, const struct schema *schema,
                                union row *row)
{
    const uint8_t *at = record->bytes;
    const struct table *table = schema->tables->pdata[varint_get(&at)];
    row->cells[0].number = (int64_t)record->key.middle;
    switch (table->kind) {
        JOINED_TABLES(GET_CASE)
    default:
        break;
    }
    return table;
}
