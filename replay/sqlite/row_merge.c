#include "replay/sqlite/row_merge.h"

#include "replay/sqlite/row_codec.h"
#include "replay/sqlite/table_cursor.h"

/* An ordered block that is being read, or the external sort. */
struct row_source {
    const struct joined_row *next, *end; /* What is left of `rows`. */
    uint64_t block;                      /* The number of the rows' block, which breaks ties. */
    struct table_cursor *cursor;         /* Owned; NULL for the external sort. */
    const struct db_table *table;
    struct sort_key latest; /* No further row of the block may have a lower key. */
    struct joined_row rows[DB_BATCH_ROWS];
};

struct row_merge {
    const struct sort_join *join;
    struct db_worker *worker;
    const struct sort_key *from, *until;
    const struct sorted_run *next, *end; /* The join's ordered blocks that have not been opened. */
    struct merge *sorted;                /* Owned. */
    struct db_value sorted_values[DB_ROW_VALUES_MAX];
    /* Owned, and sorted by their next rows. A few take turns, which is quicker here than a heap. */
    GPtrArray *sources;
    /* Owned: for each table, NULL or a cursor that has ended, and knows the pages and headers. */
    struct table_cursor **spare_cursors;
};

static void source_free(void *source)
{
    table_cursor_close(((struct row_source *)source)->cursor);
    g_free(source);
}

static bool fill_from_sort(struct row_merge *merge, struct row_source *source)
{
    const struct record *record;
    int status = merge_next(merge->sorted, &record, merge->worker->error);
    merge->worker->has_failed |= status < 0;
    if (status <= 0)
        return false;
    const uint8_t *at = record->bytes;
    source->block = varint_get(&at);
    source->rows[0] = (struct joined_row){
        record->key, row_decode(at, merge->join->file, merge->sorted_values), merge->sorted_values};
    source->end = source->rows + 1;
    return !db_worker_advance(merge->worker, 1);
}

/* Fails the join unless the keys rise from those before, and stay within the merge's range. */
static bool check_order(struct row_merge *merge, struct row_source *source)
{
    bool falls = sort_key_before(&source->rows[0].key, &source->latest);
    for (const struct joined_row *row = source->rows + 1; row < source->end; row++)
        falls |= sort_key_before(&row->key, &row[-1].key);
    source->latest = source->end[-1].key;
    if (!falls && (!merge->until || sort_key_before(&source->latest, merge->until)))
        return true;
    uatomic_set(merge->join->load->has_met_disorder, 1);
    merge->worker->has_failed =
        fail(merge->worker->error, "its %s table has changed while it was being read",
             source->table->label);
    return false;
}

static bool fill_from_block(struct row_merge *merge, struct row_source *source)
{
    const struct join_filter *filter = merge->join->filter;
    join_key_function *key_of = merge->join->key_of;
    const struct db_table *table = source->table;
    struct joined_row *row = source->rows;
    while (row == source->rows) {
        const struct db_value *end;
        size_t width;
        const struct db_value *values = table_cursor_next_batch(source->cursor, &end, &width);
        if (!values) {
            table_cursor_close(merge->spare_cursors[table->index]);
            merge->spare_cursors[table->index] = g_steal_pointer(&source->cursor);
            return false;
        }
        for (; values < end; values += width) {
            if (filter && !filter->needs_row(filter->context, table, values, merge->worker->stats))
                continue;
            key_of(table, values, &row->key);
            row->table = table;
            row++->values = values;
        }
    }
    source->end = row;
    return check_order(merge, source);
}

/* Returns false if the source has no further row. */
G_GNUC_NO_INLINE static bool fill(struct row_merge *merge, struct row_source *source)
{
    source->next = source->rows;
    return source->cursor ? fill_from_block(merge, source) : fill_from_sort(merge, source);
}

/* Moves the first source back to its place among the others. */
static inline void place_first(GPtrArray *sources)
{
    struct row_source **at = (struct row_source **)sources->pdata;
    struct row_source **last = at + sources->len - 1;
    struct row_source *moving = *at;
    for (; at < last && sorted_run_key_before(&at[1]->next->key, at[1]->block, &moving->next->key,
                                              moving->block);
         at++)
        at[0] = at[1];
    *at = moving;
}

/* Takes over the cursor, which is NULL for the external sort. */
static void add_source(struct row_merge *merge, struct table_cursor *cursor,
                       const struct db_table *table, const struct sorted_run *block)
{
    struct row_source *source = g_new(struct row_source, 1);
    source->cursor = cursor;
    source->table = table;
    source->block = block->rank;
    source->latest =
        merge->from && sort_key_before(&block->first, merge->from) ? *merge->from : block->first;
    if (!fill(merge, source)) {
        source_free(source);
        return;
    }
    g_ptr_array_insert(merge->sources, 0, source);
    place_first(merge->sources);
}

/*
 * Returns how many of an ordered block's rowids come before the first row whose key is not below
 * `key`. Neighbouring ranges of keys find the same answer, so each rowid is read exactly once.
 */
static uint64_t count_rowids_before(const struct row_merge *merge, const struct table_range *block,
                                    uint32_t key_values, const struct sort_key *key)
{
    g_auto(scratch_stats) ignored = {0};
    struct db_worker prober = {merge->worker->db, &ignored, .error = merge->worker->error};
    g_autoptr(table_cursor) cursor = table_cursor_open(&prober, block->table, key_values);
    uint64_t low = 0;
    for (uint64_t high = (uint64_t)block->last - (uint64_t)block->first + 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        table_cursor_seek(cursor, (int64_t)((uint64_t)block->first + middle), block->last);
        const void *row = table_cursor_next(cursor);
        struct sort_key found = *key;
        if (row)
            merge->join->key_of(block->table, row, &found);
        if (sort_key_before(&found, key))
            low = middle + 1;
        else
            high = middle;
    }
    merge->worker->has_failed |= prober.has_failed;
    return low;
}

static void open_block(struct row_merge *merge, const struct sorted_run *run)
{
    const struct join_partition *partition =
        sort_join_partition(merge->join, run->rank / PARTITION_BLOCKS);
    struct table_range blocks[PARTITION_BLOCKS];
    partition_blocks(&partition->range, blocks);
    const struct table_range *block = &blocks[run->rank % PARTITION_BLOCKS];
    uint64_t begin = 0;
    uint64_t end = (uint64_t)block->last - (uint64_t)block->first + 1;
    if (merge->from && sort_key_before(&run->first, merge->from))
        begin = count_rowids_before(merge, block, partition->key_values, merge->from);
    if (merge->until && !sort_key_before(&run->last, merge->until))
        end = count_rowids_before(merge, block, partition->key_values, merge->until);
    if (begin >= end)
        return;
    struct table_cursor *cursor = g_steal_pointer(&merge->spare_cursors[block->table->index]);
    if (!cursor)
        cursor = table_cursor_open(merge->worker, block->table, partition->wanted);
    table_cursor_limit_texts(cursor, ROW_CODEC_TEXT_MAX);
    table_cursor_seek(cursor, (int64_t)((uint64_t)block->first + begin),
                      (int64_t)((uint64_t)block->first + end - 1));
    add_source(merge, cursor, block->table, run);
}

static inline struct row_source *first_source(const struct row_merge *merge)
{
    return merge->sources->len ? merge->sources->pdata[0] : NULL;
}

static inline bool next_block_is_due(const struct row_merge *merge)
{
    const struct row_source *first = first_source(merge);
    return merge->next < merge->end &&
           (!first || !sort_key_before(&first->next->key, &merge->next->first));
}

G_GNUC_NO_INLINE static void open_due_blocks(struct row_merge *merge)
{
    for (; next_block_is_due(merge); merge->next++) {
        if (!merge->from || !sort_key_before(&merge->next->last, merge->from))
            open_block(merge, merge->next);
    }
}

struct row_merge *row_merge_open(const struct sort_join *join, struct db_worker *worker,
                                 const struct sort_key *from, const struct sort_key *until)
{
    const struct sorted_run *ordered = (const void *)join->ordered->data;
    struct row_merge *merge = g_new(struct row_merge, 1);
    *merge =
        (struct row_merge){join,
                           worker,
                           from,
                           until,
                           ordered,
                           ordered + join->ordered->len,
                           .sorted = sorter_merge(join->sorter, from, until),
                           .sources = g_ptr_array_new_with_free_func(source_free),
                           .spare_cursors = g_new0(struct table_cursor *, join->file->tables->len)};
    while (until && merge->end > ordered && !sort_key_before(&merge->end[-1].first, until))
        merge->end--;
    merge_consume(merge->sorted);
    add_source(merge, NULL, NULL, &(struct sorted_run){0});
    return merge;
}

void row_merge_close(struct row_merge *merge)
{
    for (unsigned i = 0; i < merge->join->file->tables->len; i++)
        table_cursor_close(merge->spare_cursors[i]);
    g_free(merge->spare_cursors);
    g_ptr_array_unref(merge->sources);
    merge_close(merge->sorted);
    g_free(merge);
}

const struct joined_row *row_merge_first(struct row_merge *merge)
{
    if (G_UNLIKELY(next_block_is_due(merge)))
        open_due_blocks(merge);
    const struct row_source *first = first_source(merge);
    return first && !merge->worker->has_failed ? first->next : NULL;
}

void row_merge_advance(struct row_merge *merge)
{
    struct row_source *first = merge->sources->pdata[0];
    if (G_LIKELY(++first->next < first->end) || fill(merge, first))
        place_first(merge->sources);
    else
        g_ptr_array_remove_index(merge->sources, 0);
}
