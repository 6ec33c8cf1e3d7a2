/* The RPD tables that we know, and the columns that we read from each. */
#ifndef ROCM_LTTNG_RPD_RPD_COLUMNS_H
#define ROCM_LTTNG_RPD_RPD_COLUMNS_H

#include "replay/sqlite/db_value.h"

/* clang-format off */

/* Rows that share a key are joined in this order. The last three tables are not joined. */
#define RPD_TABLES(X) \
    X(api_ops) X(kernelop) X(copyop) X(op) X(counter) X(kernelapi) X(copyapi) X(stackframe) X(api) \
    X(monitor) X(string) X(ustring) X(metadata)

/* The first column is the key of the join, and the second tells apart the rows that lack one. */
#define RPD_api_ops(C) C(INTEGER, op_id) C(INTEGER, id) C(INTEGER, api_id)
#define RPD_op(C) \
    C(INTEGER, id) C(INTEGER, _rowid_) C(START, start) C(END, end) C(INTEGER, gpuId) \
    C(INTEGER, queueId) C(INTEGER, description_id) C(INTEGER, opType_id)
#define RPD_counter(C) C(INTEGER, op_id) C(INTEGER, id) C(REAL, value) C(INTEGER, name_id)
#define RPD_api(C) \
    C(INTEGER, id) C(INTEGER, _rowid_) C(START, start) C(END, end) C(INTEGER, pid) C(INTEGER, tid) \
    C(INTEGER, apiName_id) C(INTEGER, args_id) C(INTEGER, domain_id) C(INTEGER, category_id)
#define RPD_stackframe(C) \
    C(INTEGER, api_ptr_id) C(INTEGER, id) C(INTEGER, depth) C(INTEGER, name_id)
#define RPD_monitor(C) \
    C(INTEGER, id) C(INTEGER, _rowid_) C(START, start) C(INTEGER, end) C(TEXT, deviceType) \
    C(INTEGER, deviceId) C(TEXT, monitorType) C(REAL, value)
#define RPD_string(C) C(INTEGER, id) C(INTEGER, _rowid_) C(TEXT, string)
#define RPD_ustring RPD_string
#define RPD_metadata(C) C(TEXT, tag) C(TEXT, value)
#define RPD_SIZES(C) \
    C(INTEGER, gridX) C(INTEGER, gridY) C(INTEGER, gridZ) C(INTEGER, workgroupX) \
    C(INTEGER, workgroupY) C(INTEGER, workgroupZ)
#define RPD_kernelapi(C) \
    C(INTEGER, api_ptr_id) C(INTEGER, _rowid_) RPD_SIZES(C) C(INTEGER, groupSegmentSize) \
    C(INTEGER, privateSegmentSize) C(INTEGER, kernelName_id) C(TEXT, stream)
#define RPD_copyapi(C) \
    C(INTEGER, api_ptr_id) C(INTEGER, _rowid_) C(INTEGER, size) C(INTEGER, width) \
    C(INTEGER, height) C(INTEGER, kind) C(INTEGER, srcDevice) C(INTEGER, dstDevice) \
    C(INTEGER, sync) C(INTEGER, pinned) C(TEXT, src) C(TEXT, dst) C(TEXT, stream)

/* Schema 1 keeps sizes with the operation. These rows begin like the two above, with its typos. */
#define RPD_kernelop(C) \
    C(INTEGER, op_ptr_id) C(INTEGER, _rowid_) RPD_SIZES(C) C(INTEGER, groupSegementSize) \
    C(INTEGER, privateSegementSize) C(INTEGER, kernelName_id)
#define RPD_copyop(C) C(INTEGER, op_ptr_id) C(INTEGER, _rowid_) C(INTEGER, size)

/* clang-format on */

#define RPD_ENUMERATOR(table) RPD_TABLE_##table,
enum rpd_kind {
    RPD_TABLES(RPD_ENUMERATOR) RPD_KIND_COUNT
};

#define RPD_ROW_TYPE(table) DB_ROW_TYPE(rpd_##table, RPD_##table)
RPD_TABLES(RPD_ROW_TYPE)

#define RPD_ROW_MEMBER(table) struct rpd_##table table;
union __attribute__((may_alias)) rpd_row {
    struct db_value values[DB_ROW_VALUES_MAX];
    RPD_TABLES(RPD_ROW_MEMBER)
};

extern const struct db_table_spec rpd_specs[RPD_KIND_COUNT];

#endif
