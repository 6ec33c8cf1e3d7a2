#include "replay/sqlite/row_merge.h"

#include "replay/base/heap.h"
#include "replay/sqlite/row_codec.h"
#include "replay/sqlite/table_cursor.h"

/* An ordered block that is being read, or the external sort. */
struct row_source {
    struct joined_row row;
    uint64_t block;              /* The number of the row's block, which breaks ties. */
    struct table_cursor *cursor; /* Owned; NULL for the external sort. */
};

static inline bool source_before(struct row_source *const *a, struct row_source *const *b)
{
    return sorted_run_key_before(&(*a)->row.key, (*a)->block, &(*b)->row.key, (*b)->block);
}

HEAP_DEFINE(source_heap, struct row_source *, source_before)

struct row_merge {
    const struct sort_join *join;
    struct db_worker *worker;
    const struct sort_key *from, *until;
    const struct sorted_run *next, *end; /* The join's ordered blocks that have not been opened. */
    struct merge *sorted;                /* Owned. */
    struct db_value sorted_values[DB_ROW_VALUES_MAX];
    struct source_heap heap; /* Owned, with the sources. */
    bool top_was_yielded;
};

static void source_free(struct row_source *source)
{
    table_cursor_close(source->cursor);
    g_free(source);
}

static bool advance_sorted(struct row_merge *merge, struct row_source *source)
{
    const struct record *record;
    int status = merge_next(merge->sorted, &record, merge->worker->error);
    merge->worker->has_failed |= status < 0;
    if (status <= 0)
        return false;
    const uint8_t *at = record->bytes;
    source->block = varint_get(&at);
    source->row = (struct joined_row){
        record->key, row_decode(at, merge->join->file, merge->sorted_values), merge->sorted_values};
    return !db_worker_step(merge->worker);
}

/* Returns false if the source has no further row. */
static inline bool advance(struct row_merge *merge, struct row_source *source)
{
    if (!source->cursor)
        return advance_sorted(merge, source);
    const struct join_filter *filter = merge->join->filter;
    struct joined_row *row = &source->row;
    do
        row->values = table_cursor_next(source->cursor);
    while (row->values && filter &&
           !filter->needs_row(filter->context, row->table, row->values, merge->worker->stats));
    if (row->values)
        merge->join->key_of(row->table, row->values, &row->key);
    return row->values;
}

static void add_source(struct row_merge *merge, struct row_source source)
{
    struct row_source *added = g_memdup2(&source, sizeof source);
    if (advance(merge, added))
        source_heap_push(&merge->heap, &added);
    else
        source_free(added);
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
        if (sort_key_compare(&found, key) < 0)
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
    if (merge->from && sort_key_compare(&run->first, merge->from) < 0)
        begin = count_rowids_before(merge, block, partition->key_values, merge->from);
    if (merge->until && sort_key_compare(&run->last, merge->until) >= 0)
        end = count_rowids_before(merge, block, partition->key_values, merge->until);
    if (begin >= end)
        return;
    struct table_cursor *cursor = table_cursor_open(merge->worker, block->table, partition->wanted);
    table_cursor_limit_texts(cursor, ROW_CODEC_TEXT_MAX);
    table_cursor_seek(cursor, (int64_t)((uint64_t)block->first + begin),
                      (int64_t)((uint64_t)block->first + end - 1));
    add_source(merge, (struct row_source){{.table = block->table}, run->rank, cursor});
}

/* Opens the blocks whose first key is due. */
static void open_blocks(struct row_merge *merge)
{
    for (; merge->next < merge->end; merge->next++) {
        const struct sorted_run *run = merge->next;
        if (merge->until && sort_key_compare(&run->first, merge->until) >= 0)
            merge->end = run;
        if (merge->end == run ||
            (merge->heap.count &&
             sort_key_compare(&run->first, &merge->heap.items[0]->row.key) > 0))
            return;
        if (!merge->from || sort_key_compare(&run->last, merge->from) >= 0)
            open_block(merge, run);
    }
}

struct row_merge *row_merge_open(const struct sort_join *join, struct db_worker *worker,
                                 const struct sort_key *from, const struct sort_key *until)
{
    const struct sorted_run *ordered = (const void *)join->ordered->data;
    struct row_merge *merge = g_new(struct row_merge, 1);
    *merge = (struct row_merge){join,
                                worker,
                                from,
                                until,
                                ordered,
                                ordered + join->ordered->len,
                                .sorted = sorter_merge(join->sorter, from, until)};
    merge_consume(merge->sorted);
    add_source(merge, (struct row_source){0});
    return merge;
}

void row_merge_close(struct row_merge *merge)
{
    for (size_t i = 0; i < merge->heap.count; i++)
        source_free(merge->heap.items[i]);
    g_free(merge->heap.items);
    merge_close(merge->sorted);
    g_free(merge);
}

const struct joined_row *row_merge_next(struct row_merge *merge)
{
    struct source_heap *heap = &merge->heap;
    if (G_LIKELY(merge->top_was_yielded) && advance(merge, heap->items[0])) {
        source_heap_sift_down(heap);
    } else if (merge->top_was_yielded) {
        source_free(heap->items[0]);
        source_heap_pop(heap);
    }
    if (merge->next < merge->end &&
        (!heap->count || sort_key_compare(&merge->next->first, &heap->items[0]->row.key) <= 0))
        open_blocks(merge);
    merge->top_was_yielded = heap->count > 0 && !merge->worker->has_failed;
    return merge->top_was_yielded ? &heap->items[0]->row : NULL;
}
