#include "replay/input/rocpd/columns.h"

#define COLUMN_ENTRY(type, column) {#column, CELL_##type},
#define SPEC_ENTRY(table) \
    {#table, sizeof(struct table##_row) / sizeof(struct cell), {COLUMNS_##table(COLUMN_ENTRY)}},

const struct table_spec table_specs[TABLE_KIND_COUNT] = {TABLES(SPEC_ENTRY)};
