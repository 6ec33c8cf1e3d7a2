/* The rocpd tables that we know, and the columns that we read from each. */
#ifndef ROCM_LTTNG_ROCPD_COLUMNS_H
#define ROCM_LTTNG_ROCPD_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replay/input/row_times.h"

/* clang-format off */

/* Tables that are joined by event. Their first column is the event's id, and the timed ones are together. */
#define JOINED_TABLES(X) \
    X(event) X(arg) X(call_stack) X(line_info) \
    X(region) X(kernel_dispatch) X(memory_copy) X(memory_allocate) \
    X(other_interval) X(other_instant) X(sample) X(pmc_event)

/* "other" stands for any timed table that a newer schema adds. */
#define TABLES(X) \
    JOINED_TABLES(X) X(metadata) X(string) X(track) X(info_node) X(info_process) X(info_thread) \
    X(info_agent) X(info_queue) X(info_stream) X(info_code_object) X(info_kernel_symbol) X(info_pmc) \
    X(timestamp) X(info_category) X(info_pc) X(info_source_code)

/* N is an integer, R a real, T a text. O is every column that is not listed, as name=value text. */
#define COLUMNS_SPAN(C) C(N, event_id) C(N, id) C(N, pid) C(N, tid) C(N, start) C(N, end)
#define COLUMNS_FRAME(C) C(N, event_id) C(N, id) C(T, function) C(T, file) C(N, line)

#define COLUMNS_event(C) \
    C(N, id) C(N, category_id) C(N, stack_id) C(N, parent_stack_id) \
    C(T, call_stack) C(T, line_info) C(T, extdata)
#define COLUMNS_arg(C) C(N, event_id) C(N, id) C(N, position) C(T, name) C(T, value)
#define COLUMNS_call_stack(C) COLUMNS_FRAME(C) C(N, depth)
#define COLUMNS_line_info(C) COLUMNS_FRAME(C) C(T, source_file) C(N, source_line)
#define COLUMNS_region(C) COLUMNS_SPAN(C) C(N, name_id)
#define COLUMNS_kernel_dispatch(C) \
    COLUMNS_SPAN(C) C(N, agent_id) C(N, kernel_id) C(N, dispatch_id) C(N, queue_id) \
    C(N, stream_id) C(N, private_segment_size) C(N, group_segment_size) \
    C(N, workgroup_size_x) C(N, workgroup_size_y) C(N, workgroup_size_z) \
    C(N, grid_size_x) C(N, grid_size_y) C(N, grid_size_z) C(N, region_name_id) C(O, others)
#define COLUMNS_memory_copy(C) \
    COLUMNS_SPAN(C) C(N, name_id) C(N, dst_agent_id) C(N, dst_address) C(N, src_agent_id) \
    C(N, src_address) C(N, size) C(N, queue_id) C(N, stream_id) C(N, region_name_id) C(O, others)
#define COLUMNS_memory_allocate(C) \
    COLUMNS_SPAN(C) C(N, agent_id) C(T, type) C(T, level) C(N, address) C(N, size) \
    C(N, queue_id) C(N, stream_id) C(T, extdata) C(O, others)
#define COLUMNS_other_interval(C) COLUMNS_SPAN(C) C(N, name_id) C(O, others)
#define COLUMNS_other_instant(C) \
    C(N, event_id) C(N, id) C(N, pid) C(N, tid) C(N, timestamp) C(N, name_id) C(O, others)
#define COLUMNS_sample(C) C(N, event_id) C(N, id) C(N, track_id) C(N, timestamp) C(N, name_id)
#define COLUMNS_pmc_event(C) \
    C(N, event_id) C(N, id) C(N, pmc_id) C(R, value) C(N, sample_id) C(O, others)

#define COLUMNS_metadata(C) C(T, tag) C(T, value)
#define COLUMNS_string(C) C(N, id) C(T, string)
#define COLUMNS_track(C) \
    C(N, id) C(N, pid) C(N, tid) C(N, agent_id) C(N, queue_id) C(N, stream_id) C(N, name_id)
#define COLUMNS_info_node(C) \
    C(T, hostname) C(T, machine_id) C(T, system_name) C(T, release) C(T, version) \
    C(T, hardware_name)
/* Never `environment`, which may hold secrets. */
#define COLUMNS_info_process(C) C(N, id) C(N, pid) C(N, ppid) C(N, fini) C(T, command)
#define COLUMNS_info_thread(C) C(N, id) C(N, pid) C(N, tid) C(T, name)
#define COLUMNS_info_agent(C) \
    C(N, id) C(N, pid) C(T, type) C(N, type_index) C(N, absolute_index) C(N, logical_index) \
    C(T, name) C(T, product_name) C(T, vendor_name)
#define COLUMNS_info_queue(C) C(N, id) C(N, pid) C(T, name)
#define COLUMNS_info_stream(C) C(N, id) C(N, pid) C(T, name)
#define COLUMNS_info_code_object(C) \
    C(N, id) C(N, pid) C(N, agent_id) C(T, uri) C(N, load_base) C(N, load_size)
#define COLUMNS_info_kernel_symbol(C) \
    C(N, id) C(N, pid) C(N, code_object_id) C(T, kernel_name) C(T, display_name) \
    C(N, sgpr_count) C(N, arch_vgpr_count) C(N, accum_vgpr_count) \
    C(N, private_segment_size) C(N, group_segment_size)
#define COLUMNS_info_pmc(C) \
    C(N, id) C(N, pid) C(N, agent_id) C(T, name) C(T, symbol) C(T, units) C(T, description)

/* Schema 4's, which are looked up by id and never scanned. */
#define COLUMNS_timestamp(C) C(N, id)
#define COLUMNS_info_category(C) C(N, id)
#define COLUMNS_info_pc(C) C(N, id)
#define COLUMNS_info_source_code(C) C(N, id)

/* clang-format on */

#define TABLE_ENUMERATOR(table) TABLE_##table,
enum table_kind {
    TABLES(TABLE_ENUMERATOR) TABLE_KIND_COUNT
};

enum cell_type {
    CELL_N,
    CELL_R,
    CELL_T,
    CELL_O,
};

/* What a NULL, a missing column or a value of the wrong type reads as. A real reads as NaN. */
#define CELL_NULL INT64_MIN

struct cell {
    union {
        int64_t number;
        double real;
        size_t size;
    };
    const char *text; /* Borrowed raw bytes, never NULL; not always followed by a NUL. */
};

enum {
    ROW_CELLS_MAX = 24
};

#define CELL_MEMBER(type, column) struct cell column;
#define ROW_TYPE(table)              \
    struct table##_row {             \
        COLUMNS_##table(CELL_MEMBER) \
    };
TABLES(ROW_TYPE)

struct span_row {
    COLUMNS_SPAN(CELL_MEMBER)
};

struct frame_row {
    COLUMNS_FRAME(CELL_MEMBER)
};

#define CELL_INDEX(table, column) \
    ((int)(offsetof(struct table##_row, column) / sizeof(struct cell)))
#define CELL_BIT(table, column) (1U << CELL_INDEX(table, column))

#define ROW_MEMBER(table) struct table##_row table;
union row {
    struct cell cells[ROW_CELLS_MAX];
    struct span_row span;
    struct frame_row frame;
    TABLES(ROW_MEMBER)
};

_Static_assert(sizeof(union row) == sizeof(struct cell[ROW_CELLS_MAX]), "a table is too wide");

struct column {
    const char *name;
    enum cell_type type;
};

struct table_spec {
    const char *base; /* As in rocpd_<base><suffix>. */
    unsigned count;
    struct column columns[ROW_CELLS_MAX];
};

extern const struct table_spec table_specs[TABLE_KIND_COUNT];

void row_make_null(enum table_kind kind, union row *row);

static inline bool table_kind_is_timed(enum table_kind kind)
{
    return kind >= TABLE_region && kind <= TABLE_sample;
}

static inline bool table_kind_is_instant(enum table_kind kind)
{
    return kind == TABLE_other_instant || kind == TABLE_sample;
}

static inline bool table_kind_is_annotation(enum table_kind kind)
{
    return kind >= TABLE_arg && kind <= TABLE_line_info;
}

static inline bool table_kind_is_joined(enum table_kind kind)
{
    return kind <= TABLE_pmc_event;
}

static inline bool table_kind_is_other(enum table_kind kind)
{
    return kind == TABLE_other_interval || kind == TABLE_other_instant;
}

static inline int64_t cell_or(const struct cell *cell, int64_t fallback)
{
    return cell->number == CELL_NULL ? fallback : cell->number;
}

/* The cells that row_times() reads. */
static inline uint32_t cells_of_times(enum table_kind kind)
{
    return kind == TABLE_sample          ? CELL_BIT(sample, timestamp)
           : kind == TABLE_other_instant ? CELL_BIT(other_instant, timestamp)
                                         : CELL_BIT(span, start) | CELL_BIT(span, end);
}

/* For a timed row. False unless its times are sound. */
static inline bool row_times(enum table_kind kind, const union row *row, struct window *times)
{
    int64_t start = kind == TABLE_sample          ? row->sample.timestamp.number
                    : kind == TABLE_other_instant ? row->other_instant.timestamp.number
                                                  : row->span.start.number;
    int64_t end = table_kind_is_instant(kind) ? start : cell_or(&row->span.end, 0);
    *times = (struct window){(uint64_t)start, (uint64_t)end};
    return times_are_sound(start, end);
}

/* The same, and a row that is not sound is rejected. */
static inline bool row_judge(enum table_kind kind, const union row *row, struct window *times,
                             const char *table, struct read_stats *stats)
{
    if (row_times(kind, row, times))
        return true;
    read_stats_reject(stats, table, times_flaw((int64_t)times->first_ns, (int64_t)times->last_ns),
                      row->span.id.number);
    return false;
}

#endif
