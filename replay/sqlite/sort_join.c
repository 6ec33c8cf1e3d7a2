#include "replay/sqlite/sort_join.h"

#include "replay/sqlite/row_codec.h"
#include "replay/sqlite/table_cursor.h"

enum {
    /* Small ranges keep all workers busy, but each reads past the start of every run that it meets.
     */
    RANGES_PER_WORKER = 16,
    NARROW_MERGE = 24,
};

struct sort_join *sort_join_create(struct db_file *file, const struct load *load,
                                   join_key_function *key_of)
{
    struct sort_join *join = g_new(struct sort_join, 1);
    *join = (struct sort_join){file,
                               load,
                               g_array_new(FALSE, FALSE, sizeof(struct table_range)),
                               .key_of = key_of,
                               g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                               sorter_create(load->temp_dir)};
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
    g_array_unref(join->wanted);
    g_array_unref(join->partitions);
    g_free(join);
}

void sort_join_add(struct sort_join *join, const struct db_table *table, uint32_t wanted)
{
    if (table)
        join->rows += partition_table(table, join->file->workers[0].db, join->partitions);
    while (join->wanted->len < join->partitions->len)
        g_array_append_val(join->wanted, wanted);
}

static struct sort_writer *begin_writing(struct sort_join *join, const struct db_worker *worker,
                                         uint32_t part)
{
    if (!join->writers[worker->index])
        join->writers[worker->index] = sort_writer_create();
    sort_writer_begin(join->writers[worker->index], join->sorter, part);
    return join->writers[worker->index];
}

static int store_row(struct sort_join *join, struct db_worker *worker, struct sort_writer *writer,
                     const struct db_table *table, const struct db_value *row)
{
    /* Under --strict, a row with unsound times ends the work now, and not when all is read. */
    if (G_UNLIKELY(worker->sink->is_strict) && table->start >= 0 &&
        !read_stats_is_partial(worker->stats))
        db_row_times(table, row, &(struct window){0}, worker->stats);
    if (event_sink_check(worker->sink, worker->error) < 0)
        return -1;
    struct sort_key key = join->key_of(table, row);
    return sort_writer_commit(writer, &key, row_encode(sort_writer_room(writer), table, row),
                              worker->error);
}

static int read_partition(void *context, struct db_worker *worker, unsigned task)
{
    struct sort_join *join = context;
    const struct join_filter *filter = join->filter;
    struct table_range blocks[PARTITION_BLOCKS];
    unsigned count =
        partition_blocks(&g_array_index(join->partitions, struct table_range, task), blocks);
    const struct db_table *table = blocks[0].table;
    struct sort_writer *writer = begin_writing(join, worker, task);
    g_autoptr(table_cursor) cursor =
        table_cursor_open(worker, table, g_array_index(join->wanted, uint32_t, task));
    for (unsigned i = 0; i < count; i++) {
        if (filter && !filter->needs_block(filter->context, task, i, &blocks[i], worker->stats))
            continue;
        table_cursor_seek(cursor, blocks[i].first, blocks[i].last);
        for (const struct db_value *row; (row = table_cursor_next(cursor));) {
            if ((!filter || filter->needs_row(filter->context, table, row, worker->stats)) &&
                store_row(join, worker, writer, table, row) < 0)
                return -1;
        }
    }
    return worker->has_failed ? -1 : sort_writer_flush(writer, worker->error);
}

int sort_join_read(struct sort_join *join, const struct join_filter *filter, struct error *error)
{
    join->filter = filter;
    progress_begin(join->load->progress, "reading", join->rows);
    int status =
        db_file_run(join->file, join->load, join->partitions->len, read_partition, join, error);
    free_writers(join);
    return status;
}

int sort_join_forward(struct sort_join *next, struct db_worker *worker, const struct sort_key *key,
                      const struct joined_row *row)
{
    struct sort_writer *writer = next->writers[worker->index];
    return sort_writer_commit(
        writer, key, row_encode(sort_writer_room(writer), row->table, row->values), worker->error);
}

static int take_groups(const struct sort_join *join, struct db_worker *worker, struct merge *rows)
{
    void *state = join->states[worker->index];
    struct joined_row row = {0};
    const struct record *record;
    int status;
    while ((status = merge_next(rows, &record, worker->error)) > 0) {
        if (record->key.major != row.key.major || record->key.middle != row.key.middle) {
            join->handler->end_group(state);
            if (event_sink_check(worker->sink, worker->error) < 0)
                return -1;
        }
        row.key = record->key;
        row.table = row_decode(record->bytes, join->file, row.values);
        if (join->handler->take_row(state, &row) < 0 || worker->has_failed ||
            event_sink_check(worker->sink, worker->error) < 0 ||
            progress_step(worker->progress, &worker->steps, worker->error) < 0)
            return -1;
    }
    join->handler->end_group(state);
    return status;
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

    struct sort_key from = sorter_quantile(join->sorter, range, join->ranges);
    struct sort_key until = sorter_quantile(join->sorter, range + 1, join->ranges);
    from.minor = until.minor = 0;
    struct merge *rows = sorter_merge(join->sorter, range > 0 ? &from : NULL,
                                      range + 1 < join->ranges ? &until : NULL);
    merge_consume(rows);
    int status = take_groups(join, worker, rows);
    merge_close(rows);
    if (status < 0)
        return -1;
    return writer ? sort_writer_flush(writer, worker->error)
                  : event_sink_end(worker->sink, worker->error);
}

int sort_join_run(struct sort_join *join, const struct join_handler *handler, void *context,
                  struct sort_join *next, struct error *error)
{
    const struct load *load = join->load;
    free_writers(join);
    if (sorter_seal(join->sorter, load->workers, load->progress, error) < 0)
        return -1;
    uint64_t rows = sorter_records(join->sorter);
    unsigned each = sorter_width(join->sorter) <= NARROW_MERGE ? RANGES_PER_WORKER : 1;
    join->ranges =
        (unsigned)MIN(each * load->workers, (rows + PARTITION_ROWS - 1) / PARTITION_ROWS);
    join->handler = handler;
    join->context = context;
    join->next = next;
    progress_begin(load->progress, next ? "linking" : "joining", rows);
    int status = db_file_run(join->file, load, join->ranges, join_range, join, error);
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        g_clear_pointer(&join->states[i], handler->destroy);
    return status;
}

static int measure_partition(void *context, struct db_worker *worker, unsigned task)
{
    const struct sort_join *join = context;
    const struct table_range *part = &g_array_index(join->partitions, struct table_range, task);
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
