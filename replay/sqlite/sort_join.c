#include "replay/sqlite/sort_join.h"

#include "replay/sqlite/row_codec.h"
#include "replay/sqlite/row_merge.h"
#include "replay/sqlite/table_cursor.h"

enum {
    /* If more ordered blocks than this overlap, they are sorted too, so that memory stays fixed. */
    OPEN_BLOCKS_MAX = 64,
    /* A task of the second pass has a range of keys with about this many rows. */
    RANGE_ROWS = 1 << 17,
    RANGES_MAX = 1024,
    /* Each range reads past the start of every sorted run that it meets, so many runs mean few
     * ranges. */
    NARROW_MERGE = 24,
};

struct sort_join *sort_join_create(struct db_file *file, const struct load *load,
                                   join_key_function *key_of)
{
    struct sort_join *join = g_new(struct sort_join, 1);
    *join = (struct sort_join){file,
                               load,
                               g_array_new(FALSE, FALSE, sizeof(struct join_partition)),
                               .key_of = key_of,
                               .ordered = g_array_new(FALSE, FALSE, sizeof(struct sorted_run)),
                               .sorter = sorter_create(load->temp_dir)};
    g_mutex_init(&join->lock);
    sorter_expect_writers(join->sorter, load->workers);
    return join;
}

static void free_writers(struct sort_join *join)
{
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        g_clear_pointer(&join->writers[i], sort_writer_destroy);
}

void sort_join_destroy(struct sort_join *join)
{
    free_writers(join);
    sorter_destroy(join->sorter);
    g_mutex_clear(&join->lock);
    g_array_unref(join->ordered);
    g_array_unref(join->partitions);
    g_free(join);
}

void sort_join_add(struct sort_join *join, const struct db_table *table, uint32_t wanted,
                   uint32_t key_values)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct table_range));
    if (table)
        join->rows += partition_table(table, join->file->workers[0].db, ranges);
    for (unsigned i = 0; i < ranges->len; i++) {
        struct join_partition partition = {g_array_index(ranges, struct table_range, i), wanted,
                                           .key_values = key_values};
        g_array_append_val(join->partitions, partition);
    }
}

static struct sort_writer *begin_writing(struct sort_join *join, const struct db_worker *worker,
                                         uint32_t part)
{
    if (!join->writers[worker->index])
        join->writers[worker->index] = sort_writer_create();
    sort_writer_begin(join->writers[worker->index], join->sorter, part);
    return join->writers[worker->index];
}

/* A record starts with the number of its block, which breaks ties with the ordered blocks. */
static inline int store_row(struct sort_writer *writer, uint64_t block,
                            const struct joined_row *row, struct error *error)
{
    uint8_t *at = varint_put(sort_writer_room(writer), block);
    return sort_writer_commit(writer, &row->key, row_encode(at, row->table, row->values), error);
}

static int sort_block(struct sort_join *join, struct db_worker *worker,
                      const struct table_range *block, uint64_t number)
{
    const struct join_filter *filter = join->filter;
    const struct db_table *table = block->table;
    g_autoptr(table_cursor) cursor = table_cursor_open(
        worker, table, sort_join_partition(join, number / PARTITION_BLOCKS)->wanted);
    table_cursor_seek(cursor, block->first, block->last);
    for (const struct db_value *values; (values = table_cursor_next(cursor));) {
        if (filter && !filter->needs_row(filter->context, table, values, worker->stats))
            continue;
        /* Under --strict, a row with unsound times ends the work now, and not when all is read. */
        if (G_UNLIKELY(worker->sink->is_strict) && table->start >= 0 &&
            !read_stats_is_partial(worker->stats))
            db_row_times(table, values, &(struct window){0}, worker->stats);
        struct joined_row row = {.table = table, .values = values};
        join->key_of(table, values, &row.key);
        if (event_sink_check(worker->sink, worker->error) < 0 ||
            store_row(join->writers[worker->index], number, &row, worker->error) < 0)
            return -1;
    }
    return worker->has_failed ? -1 : 0;
}

static uint64_t rows_at_most(const struct table_range *block)
{
    return MIN((uint64_t)block->last - (uint64_t)block->first, PARTITION_ROWS / PARTITION_BLOCKS) +
           1;
}

/* If the keys are made from the rowid alone, the block's bounds give its first and last. */
static bool is_ordered_by_rowid(const struct sort_join *join, const struct table_range *block,
                                uint32_t key_values, struct sorted_run *run)
{
    struct db_value first[DB_ROW_VALUES_MAX] = {0};
    struct db_value last[DB_ROW_VALUES_MAX] = {0};
    for (; key_values; key_values &= key_values - 1) {
        int i = __builtin_ctz(key_values);
        if (block->table->sources[i].column != DB_ROWID_COLUMN)
            return false;
        first[i].number = block->first;
        last[i].number = block->last;
    }
    join->key_of(block->table, first, &run->first);
    join->key_of(block->table, last, &run->last);
    run->records = rows_at_most(block);
    return block->first >= 0;
}

/* Reads only the keys of one partition's blocks. What is damaged is left for later to report. */
struct key_reader {
    const struct sort_join *join;
    uint32_t key_values;
    struct read_stats damage;
    struct db_worker worker;
    struct table_cursor *cursor; /* Owned. */
};

/* Reads a block's keys, or only its first and last. False if they fall or are damaged. */
static bool keys_rise(struct key_reader *reader, const struct table_range *block, bool reads_all,
                      struct sorted_run *run)
{
    read_stats_clear(&reader->damage);
    table_cursor_seek(reader->cursor, block->first, block->last);
    /* The two keys take turns, since copying one that was just written stalls the processor. */
    struct sort_key keys[2] = {0};
    uint64_t count = 0;
    for (const void *row; (row = table_cursor_next(reader->cursor));) {
        struct sort_key *key = &keys[++count % 2];
        reader->join->key_of(block->table, row, key);
        if (sort_key_before(key, &keys[(count + 1) % 2]))
            return false;
        if (count > 1)
            continue;
        run->first = *key;
        if (!reads_all)
            table_cursor_seek(reader->cursor, block->last, block->last);
    }
    run->last = keys[count % 2];
    run->records = reads_all ? count : rows_at_most(block);
    return count > !reads_all && !read_stats_is_partial(&reader->damage);
}

/*
 * Returns true, and describes the block in `run`, if its keys never fall. If the load presumes
 * order, a block that carries on from the ordered one `before` is judged by its first and last
 * rows.
 */
static bool is_ordered(struct key_reader *reader, const struct table_range *block,
                       const struct sorted_run *before, struct sorted_run *run)
{
    const struct sort_join *join = reader->join;
    if (is_ordered_by_rowid(join, block, reader->key_values, run))
        return true;
    return (before && join->load->presumes_order && keys_rise(reader, block, false, run) &&
            !sort_key_before(&run->first, &before->last)) ||
           keys_rise(reader, block, true, run);
}

static int read_partition(void *context, struct db_worker *worker, unsigned task)
{
    struct sort_join *join = context;
    const struct join_filter *filter = join->filter;
    struct join_partition *partition = sort_join_partition(join, task);
    const struct db_table *table = partition->range.table;
    struct sort_writer *writer = begin_writing(join, worker, task);
    /* --strict has to meet the faults in stored order. */
    bool sorts_all = worker->sink->is_strict || join->file->forces_sqlite || !table->rowids.exist;
    struct key_reader keys = {join, partition->key_values,
                              .worker = {worker->db, &keys.damage, .error = worker->error}};
    keys.cursor = table_cursor_open(&keys.worker, table, partition->key_values);
    struct table_range blocks[PARTITION_BLOCKS];
    struct sorted_run latest = {0};
    for (unsigned i = 0, count = partition_blocks(&partition->range, blocks);
         i < count && !worker->has_failed; i++) {
        struct sorted_run run = {.rank = (uint64_t)task * PARTITION_BLOCKS + i};
        if (filter && !filter->needs_block(filter->context, task, i, &blocks[i], worker->stats))
            continue;
        bool all_are_ordered =
            partition->ordered_blocks && partition->ordered_blocks == partition->needed_blocks;
        partition->needed_blocks |= 1U << i;
        if (!sorts_all && is_ordered(&keys, &blocks[i], all_are_ordered ? &latest : NULL, &run)) {
            latest = run;
            partition->ordered_blocks |= 1U << i;
            db_worker_advance(worker, (unsigned)run.records);
            g_mutex_lock(&join->lock);
            g_array_append_val(join->ordered, run);
            g_mutex_unlock(&join->lock);
        } else if (keys.worker.has_failed || sort_block(join, worker, &blocks[i], run.rank) < 0) {
            worker->has_failed = true;
        }
    }
    table_cursor_close(keys.cursor);
    read_stats_clear(&keys.damage);
    return worker->has_failed || keys.worker.has_failed ? -1
                                                        : sort_writer_flush(writer, worker->error);
}

/* Sorts all the blocks that are needed. Those that were sorted before are not counted again. */
static int sort_partition(void *context, struct db_worker *worker, unsigned task)
{
    struct sort_join *join = context;
    const struct join_partition *partition = sort_join_partition(join, task);
    struct sort_writer *writer = begin_writing(join, worker, task);
    g_auto(scratch_stats) counted = {0};
    struct table_range blocks[PARTITION_BLOCKS];
    for (unsigned i = 0, count = partition_blocks(&partition->range, blocks); i < count; i++) {
        worker->stats = partition->ordered_blocks >> i & 1 ? &worker->sink->stats : &counted;
        if (partition->needed_blocks >> i & 1 &&
            sort_block(join, worker, &blocks[i], (uint64_t)task * PARTITION_BLOCKS + i) < 0)
            return -1;
    }
    return sort_writer_flush(writer, worker->error);
}

int sort_join_read(struct sort_join *join, const struct join_filter *filter, struct error *error)
{
    join->filter = filter;
    progress_begin(join->load->progress, "reading", join->rows);
    int status =
        db_file_run(join->file, join->load, join->partitions->len, read_partition, join, error);
    if (status == 0 &&
        merge_width((const void *)join->ordered->data, join->ordered->len) > OPEN_BLOCKS_MAX) {
        /* All is sorted again, and not only those blocks, because parts fix the order of ties. */
        sorter_drop(join->sorter, 0);
        g_array_set_size(join->ordered, 0);
        status =
            db_file_run(join->file, join->load, join->partitions->len, sort_partition, join, error);
    }
    free_writers(join);
    return status;
}

int sort_join_forward(struct sort_join *next, struct db_worker *worker, const struct sort_key *key,
                      const struct joined_row *row)
{
    struct joined_row moved = {*key, row->table, row->values};
    return store_row(next->writers[worker->index],
                     (uint64_t)next->partitions->len * PARTITION_BLOCKS, &moved, worker->error);
}

static int take_groups(const struct sort_join *join, struct db_worker *worker,
                       struct row_merge *rows)
{
    void *state = join->states[worker->index];
    struct sort_key group = {0};
    for (const struct joined_row *row; (row = row_merge_first(rows)); row_merge_advance(rows)) {
        if (row->key.major != group.major || row->key.middle != group.middle) {
            group.major = row->key.major;
            group.middle = row->key.middle;
            join->handler->end_group(state);
            if (event_sink_check(worker->sink, worker->error) < 0)
                return -1;
        }
        if (join->handler->take_row(state, row) < 0 ||
            event_sink_check(worker->sink, worker->error) < 0)
            return -1;
    }
    join->handler->end_group(state);
    return worker->has_failed ? -1 : 0;
}

static int join_range(void *context, struct db_worker *worker, unsigned range)
{
    struct sort_join *join = context;
    if (!join->states[worker->index]) {
        join->states[worker->index] = join->handler->create(join->context, worker);
        join->handler->end_group(join->states[worker->index]);
    }
    struct sort_writer *writer = NULL;
    if (join->next)
        writer = begin_writing(join->next, worker, join->next->partitions->len + range);
    else
        event_sink_begin(worker->sink, range);

    const struct sort_key *bounds = (const void *)join->bounds->data;
    struct row_merge *rows = row_merge_open(join, worker, range > 0 ? &bounds[range - 1] : NULL,
                                            range < join->bounds->len ? &bounds[range] : NULL);
    int status = take_groups(join, worker, rows);
    row_merge_close(rows);
    if (status < 0)
        return -1;
    return writer ? sort_writer_flush(writer, worker->error)
                  : event_sink_end(worker->sink, worker->error);
}

static int compare_first_keys(const void *left, const void *right)
{
    return sort_key_compare(&((const struct sorted_run *)left)->first,
                            &((const struct sorted_run *)right)->first);
}

/* Divides the keys into ranges of about as many rows. Returns the number of rows. */
static uint64_t plan_ranges(struct sort_join *join)
{
    g_autoptr(GArray) samples = g_array_copy(join->ordered);
    uint64_t sorted = sorter_records(join->sorter);
    for (unsigned i = 0, count = (unsigned)MIN((sorted + RANGE_ROWS / 4 - 1) / (RANGE_ROWS / 4),
                                               RANGES_MAX);
         i < count; i++) {
        struct sorted_run sample = {.records = sorted / count,
                                    .first = sorter_quantile(join->sorter, i, count)};
        g_array_append_val(samples, sample);
    }
    g_array_sort(samples, compare_first_keys);
    uint64_t rows = 0;
    for (unsigned i = 0; i < samples->len; i++)
        rows += g_array_index(samples, struct sorted_run, i).records;
    uint64_t each = MAX(RANGE_ROWS, rows / (sorter_width(join->sorter) <= NARROW_MERGE
                                                ? RANGES_MAX
                                                : MIN(join->load->workers, SORTER_FULL_SHARES)));
    uint64_t passed = 0;
    for (unsigned i = 0; i < samples->len; i++) {
        const struct sorted_run *sample = &g_array_index(samples, struct sorted_run, i);
        if (passed >= (join->bounds->len + 1) * each)
            g_array_append_val(join->bounds,
                               ((struct sort_key){sample->first.major, sample->first.middle, 0}));
        passed += sample->records;
    }
    return rows;
}

int sort_join_run(struct sort_join *join, const struct join_handler *handler, void *context,
                  struct sort_join *next, struct error *error)
{
    const struct load *load = join->load;
    free_writers(join);
    if (sorter_seal(join->sorter, load->workers, load->progress, error) < 0)
        return -1;
    g_autoptr(GArray) bounds = join->bounds = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
    g_array_sort(join->ordered, compare_first_keys);
    join->handler = handler;
    join->context = context;
    join->next = next;
    progress_begin(load->progress, next ? "linking" : "joining", plan_ranges(join));
    int status = db_file_run(join->file, load, bounds->len + 1, join_range, join, error);
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        g_clear_pointer(&join->states[i], handler->destroy);
    return status;
}

static int measure_partition(void *context, struct db_worker *worker, unsigned task)
{
    const struct sort_join *join = context;
    const struct table_range *part = &sort_join_partition(join, task)->range;
    const struct db_table *table = part->table;
    if (table->start < 0)
        return 0;
    /* Damage is left for the load to report. */
    g_auto(scratch_stats) ignored = {0};
    worker->stats = &ignored;
    g_autoptr(table_cursor) cursor =
        table_cursor_open(worker, table, 1U << table->start | 1U << table->end);
    table_cursor_seek(cursor, part->first, part->last);
    struct window times;
    for (const struct db_value *row; (row = table_cursor_next(cursor));) {
        if (db_row_times(table, row, &times, NULL))
            window_widen(&worker->sink->stats.extent, times.first_ns, times.last_ns);
    }
    worker->stats = NULL;
    return 0;
}

int sort_join_measure(struct sort_join *join, struct error *error)
{
    progress_begin(join->load->progress, "measuring", join->rows);
    return db_file_run(join->file, join->load, join->partitions->len, measure_partition, join,
                       error);
}
