/*
 * Rows collect in a buffer, which is sorted and cut to the limit from time to time. If the limit
 * leaves too much, the buffer is stored as a sorted batch, and the batches are merged at the end.
 * A sort queue only stores them, because its keys cannot order rows by name.
 */
#include "replay/analysis/top_list.h"

#include <glib.h>
#include <string.h>

#include "replay/base/heap.h"
#include "replay/sort/sort_queue.h"

enum {
    BUFFER_BYTES = 8 << 20,
    /* With a limit, the buffer is cut when it has doubled and has grown by this many rows. */
    CUT_SLACK_ROWS = 64,
};

struct list_state {
    uint64_t added;
    uint64_t least_weight; /* A lighter row can no longer get into the list. */
};

/* The next row of a stored batch. */
struct batch_cursor {
    struct merge *merge; /* Owned. */
    struct group *row;   /* Owned. */
};

struct top_list {
    struct top_list_settings settings;
    GArray *lists;     /* Owned: of `struct list_state`. */
    GPtrArray *buffer; /* Owned: of `struct group`, each followed by its value and its name. */
    size_t buffer_bytes, rows_after_cut;

    /* A record's key is the number of its batch, or after finishing that of its list. */
    struct sort_queue *stored; /* Owned. Its keys never decrease, so it needs no progress. */
    uint64_t batches;
    struct error write_error;
    struct batch_cursor reading;
};

struct top_list *top_list_create(const struct top_list_settings *settings)
{
    struct top_list *top = g_new0(struct top_list, 1);
    top->settings = *settings;
    top->lists = g_array_new(FALSE, TRUE, sizeof(struct list_state));
    top->buffer = g_ptr_array_new_with_free_func(g_free);
    top->stored = sort_queue_create(settings->temp_dir, NULL);
    return top;
}

static void cursor_close(struct batch_cursor *cursor)
{
    g_clear_pointer(&cursor->merge, merge_close);
    g_clear_pointer(&cursor->row, g_free);
}

void top_list_destroy(struct top_list *top)
{
    if (!top)
        return;
    cursor_close(&top->reading);
    sort_queue_destroy(top->stored);
    g_ptr_array_unref(top->buffer);
    g_array_unref(top->lists);
    g_free(top);
}

static size_t row_size(const struct top_list *top, const char *name)
{
    return sizeof(struct group) + top->settings.value_size + MIN(strlen(name), GROUP_NAME_MAX) + 1;
}

static struct group *link_row(const struct top_list *top, struct group *row)
{
    row->value = row + 1;
    row->name = (char *)row->value + top->settings.value_size;
    return row;
}

/* Both arguments point to pointers to rows. */
static int compare_rows(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    int order = sort_key_compare(&(struct sort_key){a->key.major, b->key.middle, a->key.minor},
                                 &(struct sort_key){b->key.major, a->key.middle, b->key.minor});
    return order ? order : strcmp(a->name, b->name);
}

static void leave_out(const struct top_list *top, const struct group *row)
{
    if (top->settings.leave_out)
        top->settings.leave_out(top->settings.context, row);
}

/* Where a pass over sorted rows has got to. It starts zeroed. */
struct list_position {
    uint64_t list, rows;
};

/* Takes the next of some sorted rows, and says whether it is within the limit of its list. */
static bool is_within_limit(struct top_list *top, struct list_position *at, const struct group *row)
{
    *at = (struct list_position){row->key.major, at->list == row->key.major ? at->rows + 1 : 1};
    if (at->rows == top->settings.limit)
        g_array_index(top->lists, struct list_state, at->list).least_weight = row->key.middle;
    if (!top->settings.limit || at->rows <= top->settings.limit)
        return true;
    leave_out(top, row);
    return false;
}

static void sort_and_cut(struct top_list *top)
{
    g_ptr_array_sort(top->buffer, compare_rows);
    struct list_position at = {0};
    unsigned kept = 0;
    for (unsigned i = 0; i < top->buffer->len; i++) {
        struct group *row = g_steal_pointer(&top->buffer->pdata[i]);
        if (is_within_limit(top, &at, row)) {
            top->buffer->pdata[kept++] = row;
        } else {
            top->buffer_bytes -= row_size(top, row->name);
            g_free(row);
        }
    }
    g_ptr_array_set_size(top->buffer, (int)kept);
    top->rows_after_cut = kept;
}

static void store_row(struct top_list *top, uint64_t number, const struct group *row)
{
    if (top->write_error.depth)
        return;
    uint8_t *end = mempcpy(sort_queue_room(top->stored), row, row_size(top, row->name));
    sort_queue_commit(top->stored, &(struct sort_key){.major = number}, end, &top->write_error);
}

static void store_batch(struct top_list *top)
{
    for (unsigned i = 0; i < top->buffer->len; i++)
        store_row(top, top->batches, top->buffer->pdata[i]);
    top->batches++;
    g_ptr_array_set_size(top->buffer, 0);
    top->buffer_bytes = top->rows_after_cut = 0;
}

void top_list_add(struct top_list *top, const struct sort_key *key, const char *name,
                  const void *value)
{
    name = name ? name : "";
    if (key->major >= top->lists->len)
        g_array_set_size(top->lists, (unsigned)key->major + 1);
    struct list_state *list = &g_array_index(top->lists, struct list_state, key->major);
    list->added++;
    if (key->middle < list->least_weight) {
        leave_out(top, &(struct group){*key, name, (void *)value});
        return;
    }
    size_t size = row_size(top, name);
    struct group *row = link_row(top, g_malloc0(size));
    row->key = *key;
    memcpy(mempcpy(row->value, value, top->settings.value_size), name, size - row_size(top, ""));
    g_ptr_array_add(top->buffer, row);
    top->buffer_bytes += size;

    bool is_full = top->buffer_bytes >= BUFFER_BYTES;
    if (is_full ||
        (top->settings.limit && top->buffer->len >= 2 * top->rows_after_cut + CUT_SLACK_ROWS))
        sort_and_cut(top);
    if (is_full && top->buffer_bytes >= BUFFER_BYTES / 2)
        store_batch(top);
}

static struct batch_cursor cursor_open(struct sort_queue *stored, uint64_t number)
{
    struct sort_key from = {.major = number};
    struct sort_key until = {.major = number + 1};
    return (struct batch_cursor){sort_queue_merge(stored, &from, &until), NULL};
}

/* Returns as merge_next() does. At the end, the cursor's row is NULL. */
static int cursor_next(const struct top_list *top, struct batch_cursor *cursor, struct error *error)
{
    const struct record *record;
    int status = merge_next(cursor->merge, &record, error);
    g_free(cursor->row);
    cursor->row = status > 0 ? link_row(top, g_memdup2(record->bytes, record->size)) : NULL;
    return status;
}

static int seal(struct top_list *top, struct error *error)
{
    if (top->write_error.depth) {
        *error = top->write_error;
        return -1;
    }
    return sort_queue_seal(top->stored, NULL, error);
}

static bool is_before(const struct batch_cursor *a, const struct batch_cursor *b)
{
    return compare_rows(&a->row, &b->row) < 0;
}

HEAP_DEFINE(batch_heap, struct batch_cursor, is_before)

static int merge_batches(struct top_list *top, struct sort_queue *batches, struct error *error)
{
    struct batch_heap heap = {0};
    int status = 0;
    for (uint64_t batch = 0; batch < top->batches && status >= 0; batch++) {
        struct batch_cursor cursor = cursor_open(batches, batch);
        status = cursor_next(top, &cursor, error);
        if (status > 0)
            batch_heap_push(&heap, &cursor);
        else
            cursor_close(&cursor);
    }
    for (struct list_position at = {0}; heap.count > 0;) {
        struct batch_cursor *first = heap.items;
        if (is_within_limit(top, &at, first->row))
            store_row(top, at.list, first->row);
        if (status >= 0 && (status = cursor_next(top, first, error)) > 0) {
            batch_heap_sift_down(&heap);
        } else {
            cursor_close(first);
            batch_heap_pop(&heap);
        }
    }
    g_free(heap.items);
    return status < 0 ? -1 : seal(top, error);
}

int top_list_finish(struct top_list *top, struct error *error)
{
    sort_and_cut(top);
    store_batch(top);
    if (seal(top, error) < 0)
        return -1;
    struct sort_queue *batches = top->stored;
    top->stored = sort_queue_create(top->settings.temp_dir, NULL);
    int status = merge_batches(top, batches, error);
    sort_queue_destroy(batches);
    return status;
}

uint64_t top_list_count(const struct top_list *top, uint64_t list)
{
    return list < top->lists->len ? g_array_index(top->lists, struct list_state, list).added : 0;
}

void top_list_seek(struct top_list *top, uint64_t list)
{
    cursor_close(&top->reading);
    top->reading = cursor_open(top->stored, list);
}

int top_list_next(struct top_list *top, const struct group **row, struct error *error)
{
    int status = cursor_next(top, &top->reading, error);
    *row = top->reading.row;
    return status;
}
