/* The RPD tables that we read, and their rows in memory and in a sorter. */
#ifndef ROCM_LTTNG_RPD_ROWS_H
#define ROCM_LTTNG_RPD_ROWS_H

#include "replay/input/rocpd/columns.h"
#include "replay/sort/sorter.h"

/* clang-format off */

/* Rows that share a key are joined in this order. The last two tables are only looked up. */
#define RPD_TABLES(X) \
    X(api_ops) X(kernelop) X(copyop) X(op) X(counter) \
    X(kernelapi) X(copyapi) X(stackframe) X(api) X(monitor) X(string) X(ustring)

/* The first column is the key, and the second names the row in a report. */
#define RPD_api_ops(C) C(N, op_id) C(N, id) C(N, api_id)
#define RPD_op(C) \
    C(N, id) C(N, _rowid_) C(N, start) C(N, end) C(N, gpuId) C(N, queueId) \
    C(N, description_id) C(N, opType_id)
#define RPD_counter(C) C(N, op_id) C(N, id) C(R, value) C(N, name_id)
#define RPD_api(C) \
    C(N, id) C(N, _rowid_) C(N, start) C(N, end) C(N, pid) C(N, tid) \
    C(N, apiName_id) C(N, args_id) C(N, domain_id) C(N, category_id)
#define RPD_stackframe(C) C(N, api_ptr_id) C(N, id) C(N, depth) C(N, name_id)
#define RPD_monitor(C) \
    C(N, id) C(N, _rowid_) C(N, start) C(N, end) C(T, deviceType) C(N, deviceId) \
    C(T, monitorType) C(R, value)
#define RPD_string(C) C(N, id) C(N, _rowid_) C(T, string)
#define RPD_ustring RPD_string
#define RPD_SIZES(C) \
    C(N, gridX) C(N, gridY) C(N, gridZ) C(N, workgroupX) C(N, workgroupY) C(N, workgroupZ)
#define RPD_kernelapi(C) \
    C(N, api_ptr_id) C(N, _rowid_) RPD_SIZES(C) C(N, groupSegmentSize) C(N, privateSegmentSize) \
    C(N, kernelName_id) C(T, stream)
#define RPD_copyapi(C) \
    C(N, api_ptr_id) C(N, _rowid_) C(N, size) C(N, width) C(N, height) C(N, kind) \
    C(N, srcDevice) C(N, dstDevice) C(N, sync) C(N, pinned) C(T, src) C(T, dst) C(T, stream)

/* The first schema hangs sizes on the operation. These begin like the two above, misspelt. */
#define RPD_kernelop(C) \
    C(N, op_ptr_id) C(N, _rowid_) RPD_SIZES(C) C(N, groupSegementSize) C(N, privateSegementSize) \
    C(N, kernelName_id)
#define RPD_copyop(C) C(N, op_ptr_id) C(N, _rowid_) C(N, size)

/* clang-format on */

#define RPD_ENUMERATOR(table) RPD_TABLE_##table,
enum rpd_kind {
    RPD_TABLES(RPD_ENUMERATOR) RPD_KIND_COUNT
};

enum {
    RPD_CELLS_MAX = 13
};

#define RPD_CELL(type, column) struct cell column;
#define RPD_ROW_TYPE(table)   \
    struct rpd_##table {      \
        RPD_##table(RPD_CELL) \
    };
RPD_TABLES(RPD_ROW_TYPE)

#define RPD_ROW_MEMBER(table) struct rpd_##table table;
struct rpd_row {
    enum rpd_kind kind;
    union {
        struct cell cells[RPD_CELLS_MAX];
        struct {
            struct cell key, label, start, end;
        };
        RPD_TABLES(RPD_ROW_MEMBER)
    };
};

struct rpd_spec {
    const char *base; /* As in rocpd_<base>. */
    unsigned count;
    struct rpd_column {
        const char *name;
        enum cell_type type;
    } columns[RPD_CELLS_MAX];
};

extern const struct rpd_spec rpd_specs[RPD_KIND_COUNT];

/* The major part of a sort key: what its middle part is. The minor part orders a group's rows. */
enum {
    RPD_BY_OPERATION,
    RPD_BY_CALL,
    RPD_ALONE, /* Plus the row's kind. Then the middle part is its label. */
};

static inline bool rpd_same_group(const struct sort_key *a, const struct sort_key *b)
{
    return a->major == b->major && a->middle == b->middle;
}

/* The id that a user would look for in the table. */
static inline int64_t rpd_row_id(const struct rpd_row *row)
{
    bool is_key = rpd_specs[row->kind].columns[1].name[0] == '_' && row->key.number != CELL_NULL;
    return is_key ? row->key.number : row->label.number;
}

struct sort_key rpd_row_key(const struct rpd_row *row);
int rpd_row_store(struct sort_writer *writer, const struct sort_key *key, const struct rpd_row *row,
                  struct error *error);

/* The row's texts are borrowed from the record. */
void rpd_row_load(const struct record *record, struct rpd_row *row);

#endif
