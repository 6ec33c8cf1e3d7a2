#include "replay/input/rocpd/columns.h"

#include <math.h>

#define COLUMN_ENTRY(type, column) {#column, CELL_##type},
#define SPEC_ENTRY(table) \
    {#table, sizeof(struct table##_row) / sizeof(struct cell), {COLUMNS_##table(COLUMN_ENTRY)}},

const struct table_spec table_specs[TABLE_KIND_COUNT] = {TABLES(SPEC_ENTRY)};

void row_make_null(enum table_kind kind, union row *row)
{
    const struct table_spec *spec = &table_specs[kind];
    for (unsigned i = 0; i < spec->count; i++) {
        row->cells[i] = (struct cell){.text = ""};
        if (spec->columns[i].type == CELL_N)
            row->cells[i].number = CELL_NULL;
        else if (spec->columns[i].type == CELL_R)
            row->cells[i].real = NAN;
    }
}
