#include "replay/input/rocpd/links.h"

#include <string.h>

static const struct link links[] = {
    {"start", "start_id", TABLE_timestamp, "value"},
    {"end", "end_id", TABLE_timestamp, "value"},
    {"timestamp", "timestamp_id", TABLE_timestamp, "value"},
    {"function", "pc_id", TABLE_info_pc, "function"},
    {"file", "pc_id", TABLE_info_pc, "file"},
    {"line", "pc_id", TABLE_info_pc, "line"},
    {"source_file", "source_code_id", TABLE_info_source_code, "file"},
    {"source_line", "source_code_id", TABLE_info_source_code, "line_number"},
};

const struct link *link_find(const struct table *table, const char *column)
{
    for (const struct link *link = links; link < links + G_N_ELEMENTS(links); link++) {
        const struct table *target = table->siblings[link->kind];
        if (strcmp(link->column, column) == 0 && target && target->rowids.are_ids &&
            table_has_column(target, link->value) && table_has_column(table, link->key) &&
            !table_has_column(table, column))
            return link;
    }
    return NULL;
}

bool link_has_track(const struct table *table)
{
    return table_kind_is_timed(table->kind) && table->kind != TABLE_sample &&
           table_has_column(table, "track_id") && !table_has_column(table, "tid");
}

int link_track_cell(const char *column)
{
    const struct table_spec *spec = &table_specs[TABLE_track];
    for (int i = CELL_INDEX(track, pid); i <= CELL_INDEX(track, stream_id); i++) {
        if (strcmp(spec->columns[i].name, column) == 0)
            return i;
    }
    return -1;
}

bool link_is_spent(const struct table *table, const char *column)
{
    static const char *const keys[] = {"track_id", "start_id", "end_id", "timestamp_id", NULL};
    static const char *const of_allocations[] = {"name_id", "region_name_id", "running_total_bytes",
                                                 NULL};
    return table->siblings[TABLE_timestamp] &&
           (g_strv_contains(keys, column) ||
            (table->kind == TABLE_memory_allocate && g_strv_contains(of_allocations, column)));
}
