#include "replay/sqlite/table_cursor.h"

#include <math.h>

#include "replay/base/hash.h"
#include "replay/sqlite/page_decoder.h"

enum {
    READS_MAX = 126,
    /* SQLite needs no more pages than this to find a short row, with nothing in its cache. */
    PAGES_PER_ROW = 16,
};

struct table_cursor {
    struct db_worker *worker;
    const struct db_table *table;
    struct db_value row[DB_ROW_VALUES_MAX];
    int64_t rowid;
    uint64_t cost; /* The bytes that the row took to read, for the read budget. */

    /* The reads from `first_other` on make up the text of the value `others`. */
    struct column_read reads[READS_MAX];
    unsigned count, first_other;
    struct db_value *others, other_values[READS_MAX];
    GString *other_text;

    uint32_t keys; /* The values whose column holds a key, and not the value itself. */
    struct table_cursor *targets[DB_ROW_VALUES_MAX]; /* Owned. */

    struct page_decoder decoder;
    struct btree *tree; /* Owned; NULL if only SQLite can read the table. */
    struct btree_leaf leaf;
    unsigned index;  /* Of the next row in the leaf. */
    bool uses_pages; /* Once the decoder declines a row, SQLite reads the rest of the range. */
    struct salvage salvage; /* It has the rest of the range, and its query is owned. */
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

static void add_read(struct table_cursor *cursor, struct db_value *value, int column,
                     enum db_type type)
{
    bool is_real =
        column >= 0 && g_array_index(cursor->table->columns, struct db_column, column).is_real;
    cursor->reads[cursor->count++] = (struct column_read){value, column, type, .is_real = is_real};
    cursor->decoder.columns = MAX(cursor->decoder.columns, (unsigned)MAX(column + 1, 0));
}

static void plan_reads(struct table_cursor *cursor, uint32_t wanted)
{
    const struct db_table *table = cursor->table;
    for (unsigned i = 0; i < table->spec->count; i++) {
        const struct db_source *source = &table->sources[i];
        enum db_type type = table->spec->columns[i].type;
        bool is_key = source->target || source->map;
        cursor->row[i] = null_of(type);
        if (wanted >> i & 1 && type == DB_OTHERS) {
            cursor->others = &cursor->row[i];
        } else if (wanted >> i & 1 && source->column != DB_NO_COLUMN) {
            add_read(cursor, &cursor->row[i], source->column, is_key ? DB_INTEGER : type);
            cursor->keys |= (uint32_t)is_key << i;
            if (source->target)
                cursor->targets[i] =
                    table_cursor_open(cursor->worker, source->target, 1U << source->index);
        }
    }
    cursor->first_other = cursor->count;
    for (int i = 0; cursor->others && i < (int)table->columns->len && cursor->count < READS_MAX;
         i++) {
        const char *name = column_name(table, i);
        if (db_table_value(table, name) < 0 &&
            !(table->ignored && g_strv_contains(table->ignored, name)))
            add_read(cursor, &cursor->other_values[cursor->count], db_table_find(table, name),
                     DB_TEXT);
    }
}

struct table_cursor *table_cursor_open(struct db_worker *worker, const struct db_table *table,
                                       uint32_t wanted)
{
    struct vfs_file *vfs = vfs_file_of(worker->db);
    struct table_cursor *cursor = g_new0(struct table_cursor, 1);
    cursor->worker = worker;
    cursor->table = table;
    cursor->other_text = g_string_new(NULL);
    plan_reads(cursor, wanted);
    cursor->decoder =
        (struct page_decoder){vfs, cursor->reads, cursor->count, cursor->decoder.columns,
                              .defaults_end = table->defaults_end};
    if (table->rowids.exist && !table->has_generated && vfs->is_utf8 &&
        cursor->decoder.columns <= PAGE_COLUMNS_MAX)
        cursor->tree = btree_open(vfs, table->rowids.root);
    table_cursor_seek(cursor, table->rowids.first, table->rowids.last);
    return cursor;
}

void table_cursor_close(struct table_cursor *cursor)
{
    if (!cursor)
        return;
    for (unsigned i = 0; i < DB_ROW_VALUES_MAX; i++)
        table_cursor_close(cursor->targets[i]);
    salvage_clear(&cursor->salvage);
    sqlite3_finalize(cursor->salvage.query);
    btree_close(cursor->tree);
    g_free(cursor->decoder.overflow);
    g_string_free(cursor->other_text, TRUE);
    g_free(cursor);
}

/* Moves to the rowid's leaf page and to its index there. Returns false if SQLite has to read it. */
static bool find_in_pages(struct table_cursor *cursor, int64_t rowid)
{
    struct btree_leaf *leaf = &cursor->leaf;
    if (cursor->tree && (!leaf->page || rowid < leaf->first || rowid > leaf->last))
        *leaf = btree_find(cursor->tree, rowid);
    cursor->index = leaf_search(leaf, rowid);
    return leaf->page;
}

void table_cursor_seek(struct table_cursor *cursor, int64_t first, int64_t last)
{
    salvage_clear(&cursor->salvage);
    sqlite3_reset(cursor->salvage.query);
    cursor->salvage = (struct salvage){cursor->salvage.query,
                                       &cursor->table->rowids,
                                       cursor->table->label,
                                       cursor->worker->stats,
                                       first,
                                       .last = last,
                                       .is_done = first > last};
    cursor->uses_pages = first <= last && find_in_pages(cursor, first);
}

static bool decode_row(struct table_cursor *cursor)
{
    bool is_decoded = page_decode(&cursor->decoder, &cursor->leaf, cursor->index++);
    cursor->cost = cursor->decoder.overflow_size;
    return is_decoded;
}

/* Returns false at the end of the range, or at the first row that SQLite has to read. */
static inline bool next_from_pages(struct table_cursor *cursor)
{
    struct salvage *range = &cursor->salvage;
    const struct btree_leaf *leaf = &cursor->leaf;
    while (G_UNLIKELY(cursor->index == leaf->count) && leaf->last < range->last) {
        if (!find_in_pages(cursor, range->next = leaf->last + 1))
            return false;
    }
    range->is_done = cursor->index == leaf->count || leaf->rowids[cursor->index] > range->last;
    if (range->is_done)
        return false;
    range->next = cursor->rowid = leaf->rowids[cursor->index];
    return decode_row(cursor);
}

static bool prepare_query(struct table_cursor *cursor)
{
    const struct db_table *table = cursor->table;
    if (cursor->salvage.query)
        return true;
    const char *rowid = table->rowids.exist ? "_rowid_" : "0";
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_str_appendall(list, rowid);
    for (unsigned i = 0; i < cursor->count; i++) {
        int column = cursor->reads[i].column;
        sqlite3_str_appendf(list, column < 0 ? ",%s" : ",\"%w\"",
                            column < 0 ? rowid : column_name(table, column));
    }
    cursor->salvage.query = database_prepare(
        cursor->worker->db, cursor->worker->error, "SELECT %z FROM \"%w\" NOT INDEXED%s",
        sqlite3_str_finish(list), table->name,
        table->rowids.exist ? " WHERE _rowid_ BETWEEN ?1 AND ?2" : "");
    return cursor->salvage.query;
}

/* Converts the query's current row. Its cost includes long values that SQLite had to pass over. */
static void read_query_row(struct table_cursor *cursor)
{
    cursor->cost = 0;
    for (unsigned i = 0; i < cursor->count; i++) {
        const struct column_read *read = &cursor->reads[i];
        sqlite3_value *from = sqlite3_column_value(cursor->salvage.query, (int)i + 1);
        int type = read->type <= DB_REAL ? sqlite3_value_numeric_type(from) : SQLITE_TEXT;
        size_t size = type == SQLITE_INTEGER ? 0 : (size_t)sqlite3_value_bytes(from);
        struct db_value *value = read->value;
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
        cursor->cost = MAX(cursor->cost, (uint64_t)pages * cursor->decoder.vfs->page_size);
}

static bool next_from_sqlite(struct table_cursor *cursor)
{
    struct db_worker *worker = cursor->worker;
    cursor->uses_pages = false;
    if (cursor->salvage.is_done && !cursor->salvage.is_started)
        return false;
    int status = prepare_query(cursor) ? salvage_step(&cursor->salvage, worker->error) : -1;
    cursor->rowid = cursor->salvage.rowid;
    if (status > 0)
        read_query_row(cursor);
    else if (status < 0)
        worker->has_failed = fail(worker->error, "cannot read its %s table", cursor->table->label);
    return status > 0;
}

static inline void charge_budget(struct table_cursor *cursor, uint64_t free_size)
{
    struct db_worker *worker = cursor->worker;
    if (G_UNLIKELY(cursor->cost > free_size) && !worker->has_failed)
        worker->has_failed =
            read_budget_spend(&cursor->table->file->budget, cursor->cost, worker->error);
}

const struct db_value *table_cursor_find(struct table_cursor *cursor, int64_t rowid,
                                         bool *is_damaged)
{
    struct db_worker *worker = cursor->worker;
    bool is_sound = find_in_pages(cursor, rowid);
    cursor->rowid = rowid;
    if (worker->has_failed || (is_sound && (cursor->index == cursor->leaf.count ||
                                            cursor->leaf.rowids[cursor->index] != rowid)))
        return NULL;
    if (!is_sound || !decode_row(cursor)) {
        worker->has_failed = !prepare_query(cursor);
        sqlite3_stmt *query = cursor->salvage.query;
        sqlite3_reset(query);
        sqlite3_bind_int64(query, 1, rowid);
        sqlite3_bind_int64(query, 2, rowid);
        int status = query ? sqlite3_step(query) : SQLITE_DONE;
        if (status == SQLITE_ROW && sqlite3_column_int64(query, 0) != rowid)
            status = SQLITE_CORRUPT;
        if (database_is_damage(status))
            *is_damaged = true;
        else if (status != SQLITE_ROW && status != SQLITE_DONE)
            worker->has_failed = database_fail(worker->db, worker->error);
        if (status != SQLITE_ROW)
            return NULL;
        read_query_row(cursor);
    }
    charge_budget(cursor, READ_BUDGET_FREE_LOOKUP);
    return cursor->row;
}

/* Replaces each key with the value that it leads to. Returns false if one cannot be read. */
static bool follow_keys(struct table_cursor *cursor)
{
    bool is_damaged = false;
    for (uint32_t keys = cursor->keys; keys; keys &= keys - 1) {
        int i = __builtin_ctz(keys);
        const struct db_source *source = &cursor->table->sources[i];
        int64_t key = cursor->row[i].number;
        const struct db_value *found =
            key == DB_NULL ? NULL
            : source->map  ? id_map_find(source->map, key)
                           : table_cursor_find(cursor->targets[i], key, &is_damaged);
        cursor->row[i] =
            found ? found[source->index] : null_of(cursor->table->spec->columns[i].type);
        if (!found && key != DB_NULL && source->keeps_dangling)
            cursor->row[i].number = INT64_MAX;
    }
    return !is_damaged;
}

static void join_others(struct table_cursor *cursor)
{
    GString *text = g_string_truncate(cursor->other_text, 0);
    for (unsigned i = cursor->first_other; i < cursor->count; i++) {
        const struct db_value *value = &cursor->other_values[i];
        if (value->size == 0)
            continue;
        g_string_append(text, text->len ? ", " : "");
        g_string_append(text, column_name(cursor->table, cursor->reads[i].column));
        g_string_append_len(g_string_append_c(text, '='), value->text, (gssize)value->size);
    }
    *cursor->others = (struct db_value){.size = text->len, .text = text->str};
}

const void *table_cursor_next(struct table_cursor *cursor)
{
    struct db_worker *worker = cursor->worker;
    while (!worker->has_failed &&
           ((cursor->uses_pages && next_from_pages(cursor)) || next_from_sqlite(cursor))) {
        if (worker->progress)
            worker->has_failed = progress_step(worker->progress, &worker->steps, worker->error);
        charge_budget(cursor, READ_BUDGET_FREE_SCAN);
        if (cursor->first_other < cursor->count)
            join_others(cursor);
        if (G_LIKELY(!cursor->keys) || follow_keys(cursor))
            return worker->has_failed ? NULL : cursor->row;
        read_stats_reject(worker->stats, cursor->table->label, REJECTED_unreadable, cursor->rowid);
    }
    return NULL;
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
