#include "replay/sqlite/table_cursor.h"

#include <math.h>

#include "replay/base/hash.h"
#include "replay/sqlite/page_decoder.h"

enum {
    /* SQLite needs no more pages than this to find a short row, with nothing in its cache. */
    PAGES_PER_ROW = 16,
};

struct table_cursor {
    struct db_worker *worker;
    const struct db_table *table;
    /* Owned: room for a batch. A row has the specification's values, and then the others. */
    struct db_value *rows;
    size_t width;
    const struct db_value *ahead, *ahead_end; /* What is left of the batch. */
    unsigned batch_size, batch_size_max; /* It grows after a seek, which may want only one row. */
    int64_t rowid, next, last; /* The row that was read last, and the rest of the range. */
    bool is_done;
    size_t text_limit;
    uint64_t cost; /* The bytes that the row took to read, for the read budget. */

    /* The reads from `first_other` on make up the text of the value `others`. */
    struct column_read *reads; /* Owned. */
    unsigned count, first_other;
    int others; /* Its index in the row, or -1. */
    GString *other_text;

    uint32_t keys; /* The values whose column holds a key, and not the value itself. */
    struct table_cursor *targets[DB_ROW_VALUES_MAX]; /* Owned. */

    struct page_decoder *decoder; /* Owned; NULL if SQLite has to read every row. */
    struct btree *tree;           /* Owned. */
    struct btree_leaf leaf; /* For a table without rowids, one flawed leaf that lists no row. */
    unsigned index;         /* Where the next row probably is in the leaf. */
    sqlite3_stmt *query;    /* Owned; NULL until it is needed. */
    bool is_stepping;       /* The query gave the row before, so a step may give the next. */
    int64_t decoded;        /* The rowid of the row before, if the decoder gave it; or DB_NULL. */
};

static struct db_value null_of(enum db_type type)
{
    return type == DB_REAL ? (struct db_value){.real = NAN}
                           : (struct db_value){.number = type < DB_REAL ? DB_NULL : 0, .text = ""};
}

static const char *column_name(const struct db_table *table, int column)
{
    return g_array_index(table->columns, struct db_column,
                         column < 0 ? table->rowid_column : column)
        .name;
}

static void add_read(struct table_cursor *cursor, unsigned value, int column, enum db_type type)
{
    bool is_real =
        column >= 0 && g_array_index(cursor->table->columns, struct db_column, column).is_real;
    cursor->reads[cursor->count++] = (struct column_read){value, column, type, is_real};
}

static void plan_reads(struct table_cursor *cursor, uint32_t wanted)
{
    const struct db_table *table = cursor->table;
    for (unsigned i = 0; i < table->spec->count; i++) {
        const struct db_source *source = &table->sources[i];
        enum db_type type = table->spec->columns[i].type;
        bool is_key = source->target || source->map;
        if (wanted >> i & 1 && type == DB_OTHERS) {
            cursor->others = (int)i;
        } else if (wanted >> i & 1 && source->column != DB_NO_COLUMN) {
            add_read(cursor, i, source->column, is_key ? DB_INTEGER : type);
            cursor->keys |= is_key ? 1U << i : 0;
            if (source->target)
                cursor->targets[i] =
                    table_cursor_open(cursor->worker, source->target, 1U << source->index);
        }
    }
    cursor->first_other = cursor->count;
    cursor->width = table->spec->count;
    for (int i = 0; cursor->others >= 0 && i < (int)table->columns->len; i++) {
        const char *name = column_name(table, i);
        if (db_table_value(table, name) < 0 &&
            !(table->ignored && g_strv_contains(table->ignored, name)))
            add_read(cursor, (unsigned)cursor->width++, db_table_find(table, name), DB_TEXT);
    }
}

/* Rows that complete_row() has to change come one at a time. */
static void make_batch(struct table_cursor *cursor)
{
    const struct db_table_spec *spec = cursor->table->spec;
    cursor->batch_size_max = cursor->keys || cursor->width > spec->count ? 1 : DB_BATCH_ROWS;
    cursor->rows = g_new(struct db_value, cursor->batch_size_max * cursor->width);
    for (unsigned i = 0; i < spec->count; i++)
        cursor->rows[i] = null_of(spec->columns[i].type);
    for (unsigned i = 1; i < cursor->batch_size_max; i++)
        memcpy(cursor->rows + i * cursor->width, cursor->rows, spec->count * sizeof *cursor->rows);
}

struct table_cursor *table_cursor_open(struct db_worker *worker, const struct db_table *table,
                                       uint32_t wanted)
{
    struct vfs_file *vfs = vfs_file_of(worker->db);
    struct table_cursor *cursor = g_new0(struct table_cursor, 1);
    cursor->worker = worker;
    cursor->table = table;
    cursor->other_text = g_string_new(NULL);
    cursor->reads = g_new(struct column_read, DB_ROW_VALUES_MAX + table->columns->len);
    cursor->others = -1;
    plan_reads(cursor, wanted);
    make_batch(cursor);
    cursor->text_limit = SIZE_MAX;
    if (vfs->is_utf8 && !table->has_generated && !table->file->forces_sqlite)
        cursor->decoder = page_decoder_create(vfs, cursor->reads, cursor->count,
                                              table->defaults_end, cursor->width);
    cursor->tree = btree_open(vfs, table->rowids.root);
    cursor->leaf = table->rowids.exist
                       ? (struct btree_leaf){.first = 1}
                       : (struct btree_leaf){INT64_MIN, INT64_MAX, .is_flawed = true};
    table_cursor_seek(cursor, table->rowids.first, table->rowids.last);
    return cursor;
}

void table_cursor_close(struct table_cursor *cursor)
{
    if (!cursor)
        return;
    for (unsigned i = 0; i < DB_ROW_VALUES_MAX; i++)
        table_cursor_close(cursor->targets[i]);
    sqlite3_finalize(cursor->query);
    btree_close(cursor->tree);
    page_decoder_destroy(cursor->decoder);
    g_string_free(cursor->other_text, TRUE);
    g_free(cursor->rows);
    g_free(cursor->reads);
    g_free(cursor);
}

void table_cursor_limit_texts(struct table_cursor *cursor, size_t limit)
{
    cursor->text_limit = limit;
}

void table_cursor_seek(struct table_cursor *cursor, int64_t first, int64_t last)
{
    cursor->next = first;
    cursor->last = last;
    cursor->is_done = first > last;
    cursor->decoded = DB_NULL;
    cursor->is_stepping = false;
    cursor->ahead = cursor->ahead_end = NULL;
    cursor->batch_size = 1;
}

/* Moves to the current rowid's place in its leaf page. Returns true if the page lists the rowid. */
static inline bool find_in_pages(struct table_cursor *cursor)
{
    struct btree_leaf *leaf = &cursor->leaf;
    int64_t rowid = cursor->rowid;
    if (G_LIKELY(cursor->index < leaf->count && leaf->rowids[cursor->index] == rowid))
        return true;
    if (rowid < leaf->first || rowid > leaf->last)
        *leaf = btree_find(cursor->tree, rowid);
    cursor->index = leaf_search(leaf, rowid);
    return cursor->index < leaf->count && leaf->rowids[cursor->index] == rowid;
}

/* Decodes up to `count` rows from the current one on, moves to the last, and returns how many. */
static inline unsigned decode_rows(struct table_cursor *cursor, unsigned count)
{
    if (!cursor->decoder || !cursor->leaf.page)
        return 0;
    count = page_decode(cursor->decoder, &cursor->leaf, cursor->index, count, cursor->rows,
                        &cursor->cost);
    if (count == 0)
        return 0;
    cursor->index += count - 1;
    cursor->decoded = cursor->rowid = cursor->leaf.rowids[cursor->index];
    cursor->is_stepping = false;
    return count;
}

static void prepare_query(struct table_cursor *cursor)
{
    const struct db_table *table = cursor->table;
    const char *rowid = table->rowids.exist ? "_rowid_" : "0";
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_str_appendall(list, rowid);
    for (unsigned i = 0; i < cursor->count; i++) {
        int column = cursor->reads[i].column;
        sqlite3_str_appendf(list, column < 0 ? ",%s" : ",\"%w\"",
                            column < 0 ? rowid : column_name(table, column));
    }
    cursor->query = database_prepare(
        cursor->worker->db, cursor->worker->error, "SELECT %z FROM \"%w\" NOT INDEXED%s",
        sqlite3_str_finish(list), table->name, table->rowids.exist ? " WHERE _rowid_ >= ?" : "");
    cursor->worker->has_failed |= !cursor->query;
}

/* Converts the query's current row. Its cost includes long values that SQLite had to pass over. */
static void read_query_row(struct table_cursor *cursor)
{
    cursor->cost = 0;
    for (unsigned i = 0; i < cursor->count; i++) {
        const struct column_read *read = &cursor->reads[i];
        sqlite3_value *from = sqlite3_column_value(cursor->query, (int)i + 1);
        int type = read->type <= DB_REAL ? sqlite3_value_numeric_type(from) : SQLITE_TEXT;
        size_t size = type == SQLITE_INTEGER ? 0 : (size_t)sqlite3_value_bytes(from);
        struct db_value *value = &cursor->rows[read->value];
        cursor->cost += size;
        *value = null_of(read->type);
        if (read->type >= DB_TEXT) {
            const char *text = (const char *)sqlite3_value_text(from);
            if (text && !(read->type == DB_JSON && size == 2 && g_str_equal(text, "{}")))
                *value = (struct db_value){.size = (size_t)sqlite3_value_bytes(from), .text = text};
        } else if (read->type == DB_REAL) {
            value->real =
                type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(from) : NAN;
        } else if (type == SQLITE_INTEGER) {
            value->number = read->column < 0 ? cursor->rowid : sqlite3_value_int64(from);
        } else {
            cursor->worker->stats->remarks[REMARK_not_a_number] += size > 0;
        }
    }
    int pages = 0;
    sqlite3_db_status(cursor->worker->db, SQLITE_DBSTATUS_CACHE_MISS, &pages, &(int){0}, 1);
    if (pages > PAGES_PER_ROW)
        cursor->cost =
            MAX(cursor->cost, (uint64_t)pages * vfs_file_of(cursor->worker->db)->page_size);
}

/* Steps the query, and returns true if that gives the current rowid's row. */
static bool step_query(struct table_cursor *cursor)
{
    struct db_worker *worker = cursor->worker;
    int status = worker->has_failed ? SQLITE_DONE : sqlite3_step(cursor->query);
    cursor->is_stepping =
        status == SQLITE_ROW &&
        (!cursor->table->rowids.exist || sqlite3_column_int64(cursor->query, 0) == cursor->rowid);
    if (cursor->is_stepping) {
        read_query_row(cursor);
    } else if (status != SQLITE_ROW && status != SQLITE_DONE && !database_is_damage(status)) {
        database_fail(worker->db, worker->error);
        worker->has_failed = fail(worker->error, "cannot read its %s table", cursor->table->label);
    }
    return cursor->is_stepping;
}

static bool restart_query(struct table_cursor *cursor)
{
    if (!cursor->query)
        prepare_query(cursor);
    sqlite3_reset(cursor->query);
    sqlite3_bind_int64(cursor->query, 1, cursor->rowid);
    return step_query(cursor);
}

static inline void skip_through(struct table_cursor *cursor, int64_t rowid)
{
    cursor->is_done = rowid >= cursor->last;
    cursor->next = cursor->is_done ? rowid : rowid + 1;
}

static void note_uncounted(const struct table_cursor *cursor)
{
    read_stats_fault(cursor->worker->stats, "its %s table is damaged: some rows cannot be counted",
                     cursor->table->label);
}

/* Reports the rows from the current one to `until` as lost. */
static void lose_through(const struct table_cursor *cursor, int64_t until)
{
    const struct db_table *table = cursor->table;
    uint64_t rows = (uint64_t)MIN(until, cursor->last) - (uint64_t)cursor->rowid + 1;
    /* A gap gives the number of rows only if the file had room for a row for every rowid. */
    if (rows == 1 ||
        (uint64_t)table->rowids.last - (uint64_t)table->rowids.first <= table->file->rows_max)
        read_stats_reject_many(cursor->worker->stats, table->label, REJECTED_unreadable,
                               cursor->rowid, rows);
    else
        note_uncounted(cursor);
}

/*
 * Asks SQLite for the current row. If it cannot give it, this skips to the next rowid that the
 * pages list. While rowids follow one another SQLite is trusted, even where damaged keys hide the
 * rows.
 */
G_GNUC_NO_INLINE static bool query_row(struct table_cursor *cursor, bool is_listed)
{
    const struct btree_leaf *leaf = &cursor->leaf;
    const struct rowid_range *rowids = &cursor->table->rowids;
    /* A search in a damaged page can go astray, so SQLite steps into it from the row before. */
    if (leaf->is_flawed && cursor->decoded != DB_NULL) {
        int64_t rowid = cursor->rowid;
        cursor->rowid = cursor->decoded;
        restart_query(cursor);
        cursor->rowid = rowid;
    }
    cursor->decoded = DB_NULL;
    bool may_start = rowids->exist ? is_listed : cursor->rowid == rowids->first;
    if ((cursor->is_stepping && step_query(cursor)) || (may_start && restart_query(cursor))) {
        /* The scan of the next range will not find the hidden rows that follow this one. */
        if (rowids->exist && !is_listed && cursor->rowid == cursor->last)
            note_uncounted(cursor);
        return true;
    }
    int64_t until = is_listed                     ? cursor->rowid
                    : cursor->index < leaf->count ? leaf->rowids[cursor->index] - 1
                                                  : leaf->last;
    if (is_listed || leaf->is_flawed)
        lose_through(cursor, until);
    skip_through(cursor, until);
    return false;
}

const struct db_value *table_cursor_find(struct table_cursor *cursor, int64_t rowid,
                                         bool *is_damaged)
{
    cursor->rowid = rowid;
    btree_expect_random_access(cursor->tree);
    bool is_listed = find_in_pages(cursor);
    if (!is_listed && !cursor->leaf.is_flawed)
        return NULL;
    if (!(is_listed && decode_rows(cursor, 1)) && !restart_query(cursor)) {
        *is_damaged = true;
        return NULL;
    }
    if (G_UNLIKELY(cursor->cost > READ_BUDGET_FREE_LOOKUP))
        db_spend_budget(cursor->worker, cursor->table->file, cursor->cost);
    return cursor->rows;
}

/* Replaces each key with the value that it leads to. Returns false if one cannot be read. */
static bool follow_keys(struct table_cursor *cursor)
{
    bool is_damaged = false;
    for (uint32_t keys = cursor->keys; keys; keys &= keys - 1) {
        int i = __builtin_ctz(keys);
        const struct db_source *source = &cursor->table->sources[i];
        int64_t key = cursor->rows[i].number;
        const struct db_value *found =
            key == DB_NULL ? NULL
            : source->map  ? id_map_find(source->map, key)
                           : table_cursor_find(cursor->targets[i], key, &is_damaged);
        cursor->rows[i] =
            found ? found[source->index] : null_of(cursor->table->spec->columns[i].type);
        if (!found && key != DB_NULL && source->keeps_dangling)
            cursor->rows[i].number = INT64_MAX;
    }
    return !is_damaged;
}

static void join_others(struct table_cursor *cursor)
{
    GString *text = g_string_truncate(cursor->other_text, 0);
    for (unsigned i = cursor->first_other; i < cursor->count; i++)
        db_append_pair(text, column_name(cursor->table, cursor->reads[i].column),
                       &cursor->rows[cursor->reads[i].value], DB_TEXT);
    cursor->rows[cursor->others] = (struct db_value){.size = text->len, .text = text->str};
}

/* Does what only few rows need. Returns false if a value that a key leads to cannot be read. */
G_GNUC_NO_INLINE static bool complete_row(struct table_cursor *cursor)
{
    const struct db_table_spec *spec = cursor->table->spec;
    if (cursor->cost > READ_BUDGET_FREE_SCAN)
        db_spend_budget(cursor->worker, cursor->table->file, cursor->cost);
    if (cursor->first_other < cursor->count)
        join_others(cursor);
    if (!follow_keys(cursor)) {
        lose_through(cursor, cursor->rowid);
        return false;
    }
    for (unsigned i = 0; i < spec->count; i++) {
        if (spec->columns[i].type >= DB_TEXT)
            cursor->rows[i].size = MIN(cursor->rows[i].size, cursor->text_limit);
    }
    return true;
}

/* Returns how many rows, from the current one on, the next batch may have. */
static unsigned plan_batch(struct table_cursor *cursor)
{
    const struct btree_leaf *leaf = &cursor->leaf;
    unsigned count = MIN(cursor->batch_size, leaf->count - cursor->index);
    cursor->batch_size = MIN(4 * cursor->batch_size, cursor->batch_size_max);
    while (leaf->rowids[cursor->index + count - 1] > cursor->last)
        count--;
    return count;
}

G_GNUC_NO_INLINE static const void *read_batch(struct table_cursor *cursor)
{
    while (!cursor->is_done) {
        cursor->rowid = cursor->next;
        bool is_listed = find_in_pages(cursor);
        unsigned count = is_listed ? decode_rows(cursor, plan_batch(cursor)) : 0;
        if (db_worker_advance(cursor->worker, MAX(count, 1)))
            return NULL;
        if (count == 0 && !query_row(cursor, is_listed))
            continue;
        cursor->index += is_listed;
        skip_through(cursor, cursor->rowid);
        cursor->ahead = cursor->rows + cursor->width;
        cursor->ahead_end = cursor->rows + MAX(count, 1) * cursor->width;
        if (G_LIKELY(!cursor->cost && cursor->batch_size_max > 1) || complete_row(cursor))
            return cursor->worker->has_failed ? NULL : cursor->rows;
    }
    return NULL;
}

const void *table_cursor_next(struct table_cursor *cursor)
{
    const struct db_value *row = cursor->ahead;
    if (G_UNLIKELY(row == cursor->ahead_end))
        return read_batch(cursor);
    cursor->ahead += cursor->width;
    return row;
}

const struct db_value *table_cursor_next_batch(struct table_cursor *cursor,
                                               const struct db_value **end, size_t *width)
{
    const struct db_value *first = table_cursor_next(cursor);
    *end = cursor->ahead = cursor->ahead_end;
    *width = cursor->width;
    return first;
}

uint64_t table_hash_first_row(sqlite3 *db, const struct db_table *table, uint32_t wanted,
                              uint64_t hash)
{
    if (!table)
        return hash;
    g_auto(scratch_stats) scratch = {0};
    struct db_worker worker = {db, &scratch, .error = &(struct error){0}};
    g_autoptr(table_cursor) cursor = table_cursor_open(&worker, table, wanted);
    const struct db_value *row = table_cursor_next(cursor);
    for (unsigned i = 0; row && i < table->spec->count; i++)
        hash = wanted >> i & 1 ? hash_number(hash, (uint64_t)row[i].number) : hash;
    return hash;
}
