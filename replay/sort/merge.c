#include "replay/sort/merge.h"

#include <glib.h>
#include <stdlib.h>

enum {
    WINDOW_SIZE = 32 << 10
};

/* An open pile. `at` to `end` is the part of its window that has not been read. */
struct cursor {
    struct record record;
    uint64_t rank;
    const struct sorted_run *run;
    uint64_t records_left;
    uint64_t offset, bytes_left;
    const uint8_t *at, *end;
    uint8_t *window; /* Owned. */
    size_t window_size;
};

struct merge {
    struct spill *spill;        /* Borrowed. */
    struct sorted_run *waiting; /* Owned; sorted by first key. */
    size_t count, opened;
    struct cursor **heap; /* Owned, with the cursors. */
    size_t heap_size;
    bool top_was_yielded;
    struct sort_key from, until;
    bool is_bounded, consumes;
};

static int compare_first(const void *left, const void *right)
{
    const struct sorted_run *a = left;
    const struct sorted_run *b = right;
    return sorted_run_key_before(&a->first, a->rank, &b->first, b->rank) ? -1 : a->rank != b->rank;
}

static int compare_last(const void *left, const void *right)
{
    const struct sorted_run *a = left;
    const struct sorted_run *b = right;
    return sorted_run_key_before(&a->last, a->rank, &b->last, b->rank) ? -1 : a->rank != b->rank;
}

size_t merge_width(const struct sorted_run *runs, size_t count)
{
    if (count == 0)
        return 0;
    g_autofree struct sorted_run *opening = g_memdup2(runs, count * sizeof *runs);
    g_autofree struct sorted_run *closing = g_memdup2(runs, count * sizeof *runs);
    qsort(opening, count, sizeof *runs, compare_first);
    qsort(closing, count, sizeof *runs, compare_last);
    size_t width = 0;
    for (size_t i = 0, closed = 0; i < count; i++) {
        while (sorted_run_key_before(&closing[closed].last, closing[closed].rank, &opening[i].first,
                                     opening[i].rank))
            closed++;
        width = MAX(width, i + 1 - closed);
    }
    return width;
}

struct merge *merge_open(struct spill *spill, const struct sorted_run *runs, size_t count,
                         const struct sort_key *from, const struct sort_key *until)
{
    struct merge *merge = g_new0(struct merge, 1);
    merge->spill = spill;
    merge->waiting = g_new(struct sorted_run, count + 1);
    merge->heap = g_new(struct cursor *, count + 1);
    if (from)
        merge->from = *from;
    if (until)
        merge->until = *until;
    merge->is_bounded = until != NULL;
    for (size_t i = 0; i < count; i++) {
        if (sort_key_compare(&runs[i].last, &merge->from) >= 0 &&
            (!until || sort_key_compare(&runs[i].first, until) < 0))
            merge->waiting[merge->count++] = runs[i];
    }
    qsort(merge->waiting, merge->count, sizeof *runs, compare_first);
    return merge;
}

void merge_consume(struct merge *merge)
{
    merge->consumes = true;
}

static void cursor_free(struct cursor *cursor)
{
    g_free(cursor->window);
    g_free(cursor);
}

void merge_close(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->heap_size; i++)
        cursor_free(merge->heap[i]);
    g_free(merge->heap);
    g_free(merge->waiting);
    g_free(merge);
}

/* Moves the window on, so that it holds `wanted` unread bytes or all that the pile has left. */
static int cursor_refill(struct cursor *cursor, struct spill *spill, size_t wanted,
                         struct error *error)
{
    size_t kept = (size_t)(cursor->end - cursor->at);
    memmove(cursor->window, cursor->at, kept);
    if (wanted > cursor->window_size) {
        cursor->window_size = wanted;
        cursor->window = g_realloc(cursor->window, wanted + VARINT_SLACK);
    }
    size_t size = MIN(cursor->window_size - kept, cursor->bytes_left);
    if (spill_read(spill, cursor->offset, cursor->window + kept, size, error) < 0)
        return -1;
    cursor->offset += size;
    cursor->bytes_left -= size;
    cursor->at = cursor->window;
    cursor->end = cursor->window + kept + size;
    return 0;
}

static inline int cursor_need(struct cursor *cursor, struct spill *spill, size_t wanted,
                              struct error *error)
{
    if (G_LIKELY((size_t)(cursor->end - cursor->at) >= wanted) || !cursor->bytes_left)
        return 0;
    return cursor_refill(cursor, spill, wanted, error);
}

/* The pile must have a record left. */
static inline int cursor_step(struct cursor *cursor, struct spill *spill, struct error *error)
{
    if (cursor_need(cursor, spill, RECORD_HEADER_MAX, error) < 0)
        return -1;
    cursor->at = sorted_run_get_header(cursor->at, &cursor->record);
    if (cursor_need(cursor, spill, cursor->record.size, error) < 0)
        return -1;
    cursor->record.bytes = cursor->at;
    cursor->at += cursor->record.size;
    cursor->records_left--;
    return 0;
}

static inline bool cursor_before(const struct cursor *a, const struct cursor *b)
{
    return sorted_run_key_before(&a->record.key, a->rank, &b->record.key, b->rank);
}

static inline void sink_top(struct merge *merge)
{
    struct cursor **heap = merge->heap;
    struct cursor *moving = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap_size; child = 2 * at + 1) {
        if (child + 1 < merge->heap_size && cursor_before(heap[child + 1], heap[child]))
            child++;
        if (!cursor_before(heap[child], moving))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

static int open_run(struct merge *merge, const struct sorted_run *run, struct error *error)
{
    struct cursor *cursor = g_new0(struct cursor, 1);
    cursor->rank = run->rank;
    cursor->run = run;
    cursor->records_left = run->records;
    cursor->offset = run->offset;
    cursor->bytes_left = run->size;
    cursor->window_size = WINDOW_SIZE;
    cursor->window = g_malloc0(WINDOW_SIZE + VARINT_SLACK);
    cursor->at = cursor->end = cursor->window;
    do {
        if (cursor_step(cursor, merge->spill, error) < 0) {
            cursor_free(cursor);
            return -1;
        }
    } while (sort_key_compare(&cursor->record.key, &merge->from) < 0);

    size_t at = merge->heap_size++;
    for (; at > 0 && cursor_before(cursor, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = cursor;
    return 0;
}

static inline bool next_run_is_due(const struct merge *merge)
{
    if (merge->opened == merge->count)
        return false;
    const struct sorted_run *next = &merge->waiting[merge->opened];
    return merge->heap_size == 0 ||
           sorted_run_key_before(&next->first, next->rank, &merge->heap[0]->record.key,
                                 merge->heap[0]->rank);
}

int merge_next(struct merge *merge, const struct record **record, struct error *error)
{
    if (merge->top_was_yielded) {
        struct cursor *top = merge->heap[0];
        if (!top->records_left) {
            merge->heap[0] = merge->heap[--merge->heap_size];
            if (merge->consumes && sort_key_compare(&top->run->first, &merge->from) >= 0)
                spill_release(merge->spill, top->run->offset, top->run->size);
            cursor_free(top);
        } else if (cursor_step(top, merge->spill, error) < 0) {
            return -1;
        }
        if (merge->heap_size > 1)
            sink_top(merge);
        merge->top_was_yielded = false;
    }
    while (next_run_is_due(merge)) {
        if (open_run(merge, &merge->waiting[merge->opened++], error) < 0)
            return -1;
    }
    if (merge->heap_size == 0)
        return 0;
    *record = &merge->heap[0]->record;
    if (merge->is_bounded && sort_key_compare(&(*record)->key, &merge->until) >= 0)
        return 0;
    merge->top_was_yielded = true;
    return 1;
}
