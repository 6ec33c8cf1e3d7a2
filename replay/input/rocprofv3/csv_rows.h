/*
 * Reads the rows of one of rocprofv3's CSV files, as it wrote them or as a spreadsheet has saved
 * them again. libcsv parses each line.
 */
#ifndef ROCM_LTTNG_INPUT_CSV_ROWS_H
#define ROCM_LTTNG_INPUT_CSV_ROWS_H

#include <stdint.h>

#include "replay/base/progress.h"

/* clang-format off */

/* The columns that are read. A header may spell them in any case. */
#define CSV_COLUMNS(X) \
    X(guid) X(kind) X(domain) X(function) X(operation) X(direction) X(process_id) X(thread_id) \
    X(correlation_id) X(start_timestamp) X(end_timestamp) X(timestamp) X(sample_timestamp) \
    X(duration) X(agent_id) X(source_agent_id) X(destination_agent_id) X(queue_id) X(stream_id) \
    X(dispatch_id) X(kernel_id) X(kernel_name) X(private_segment_size) X(scratch_size) \
    X(group_segment_size) X(lds_block_size) X(vgpr_count) X(accum_vgpr_count) X(sgpr_count) \
    X(workgroup_size_x) X(workgroup_size_y) X(workgroup_size_z) X(workgroup_size) \
    X(grid_size_x) X(grid_size_y) X(grid_size_z) X(grid_size) X(allocation_size) X(address) \
    X(counter_name) X(counter_value) X(instruction) X(node_id) X(logical_node_id) X(agent_type) \
    X(name) X(vendor_name) X(product_name)

/* clang-format on */

#define CSV_COLUMN_ENUMERATOR(name) CSV_##name,
enum csv_column {
    CSV_COLUMNS(CSV_COLUMN_ENUMERATOR) CSV_COLUMN_COUNT
};

enum {
    CSV_FIELDS_MAX = 256
};

/* Borrowed until the function that got it returns. */
struct csv_row {
    int64_t line;      /* From 1. */
    bool is_malformed; /* Then it has no cells. */
    char delimiter;
    const char *cells[CSV_COLUMN_COUNT]; /* NULL for a column that the file lacks. */
    unsigned other_count;                /* Of the columns that are not in the list above. */
    const char *other_names[CSV_FIELDS_MAX], *other_cells[CSV_FIELDS_MAX];
};

/* Returns 0 to go on, 1 to stop, or -1 on failure. */
typedef int csv_row_function(void *context, const struct csv_row *row);

/* What reading has shown of the file as a whole. */
struct csv_file_info {
    bool has_header; /* It has one of rocprofv3's, of timed rows or of agents. */
    bool has_times;  /* Or counters, which take those of their kernels. */
    bool is_damaged; /* The failure came from compressed data, after the rows that were sound. */
};

/* `function` may be NULL, to read only the header. `progress` may be NULL. */
int csv_rows_read(const char *path, csv_row_function *function, void *context,
                  struct csv_file_info *info, struct progress *progress, struct error *error);

#endif
