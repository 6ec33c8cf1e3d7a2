#include "replay/sort/merge.h"

#include <glib.h>
#include <stdlib.h>

#include "replay/base/heap.h"

enum {
    BUFFER_SIZE = 32 << 10,
    PREFETCHED_RUNS = 32,
};

/* Reads one run through a buffer. The bytes from `at` to `end` have not been used yet. */
struct run_cursor {
    struct record record;
    uint64_t rank;
    const struct sorted_run *run;
    uint64_t records_left;
    uint64_t offset, bytes_left;
    const uint8_t *at, *end;
    uint8_t *buffer; /* Owned. */
    size_t buffer_size;
};

static inline bool cursor_before(struct run_cursor *const *a, struct run_cursor *const *b)
{
    return sorted_run_key_before(&(*a)->record.key, (*a)->rank, &(*b)->record.key, (*b)->rank);
}

HEAP_DEFINE(cursor_heap, struct run_cursor *, cursor_before)

struct merge {
    struct spill *spill;        /* Borrowed. */
    struct sorted_run *waiting; /* Owned; sorted by first key. */
    size_t count, opened, prefetched;
    struct cursor_heap heap;      /* Owned, with the cursors. */
    struct run_cursor *yielded;   /* The top of the heap, if its record has been yielded. */
    const struct sort_key *limit; /* That cursor stays on top while its keys are below this. */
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

static void cursor_free(struct run_cursor *cursor)
{
    g_free(cursor->buffer);
    g_free(cursor);
}

void merge_close(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->heap.count; i++)
        cursor_free(merge->heap.items[i]);
    g_free(merge->heap.items);
    g_free(merge->waiting);
    g_free(merge);
}

/* Refills the buffer, so that it holds `wanted` unused bytes or all that the run has left. */
G_GNUC_NO_INLINE static int cursor_refill(struct run_cursor *cursor, struct spill *spill,
                                          size_t wanted, struct error *error)
{
    size_t kept = (size_t)(cursor->end - cursor->at);
    memmove(cursor->buffer, cursor->at, kept);
    if (wanted > cursor->buffer_size) {
        cursor->buffer_size = wanted;
        cursor->buffer = g_realloc(cursor->buffer, wanted + VARINT_SLACK);
    }
    size_t size = MIN(cursor->buffer_size - kept, cursor->bytes_left);
    if (spill_read(spill, cursor->offset, cursor->buffer + kept, size, error) < 0)
        return -1;
    cursor->offset += size;
    cursor->bytes_left -= size;
    cursor->at = cursor->buffer;
    cursor->end = cursor->buffer + kept + size;
    return 0;
}

static inline int cursor_need(struct run_cursor *cursor, struct spill *spill, size_t wanted,
                              struct error *error)
{
    if (G_LIKELY((size_t)(cursor->end - cursor->at) >= wanted) || !cursor->bytes_left)
        return 0;
    return cursor_refill(cursor, spill, wanted, error);
}

/* The run must have a record left. */
static inline int cursor_step(struct run_cursor *cursor, struct spill *spill, struct error *error)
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

static int open_run(struct merge *merge, const struct sorted_run *run, struct error *error)
{
    for (; merge->prefetched < MIN(merge->count, merge->opened + PREFETCHED_RUNS);
         merge->prefetched++) {
        const struct sorted_run *due = &merge->waiting[merge->prefetched];
        spill_prefetch(merge->spill, due->offset, due->size);
    }
    struct run_cursor *cursor = g_new0(struct run_cursor, 1);
    cursor->rank = run->rank;
    cursor->run = run;
    cursor->records_left = run->records;
    cursor->offset = run->offset;
    cursor->bytes_left = run->size;
    cursor->buffer_size = BUFFER_SIZE;
    cursor->buffer = g_malloc0(BUFFER_SIZE + VARINT_SLACK);
    cursor->at = cursor->end = cursor->buffer;
    do {
        if (cursor_step(cursor, merge->spill, error) < 0) {
            cursor_free(cursor);
            return -1;
        }
    } while (sort_key_compare(&cursor->record.key, &merge->from) < 0);
    cursor_heap_push(&merge->heap, &cursor);
    return 0;
}

static inline bool next_run_is_due(const struct merge *merge)
{
    if (merge->opened == merge->count)
        return false;
    const struct sorted_run *next = &merge->waiting[merge->opened];
    return merge->heap.count == 0 ||
           sorted_run_key_before(&next->first, next->rank, &merge->heap.items[0]->record.key,
                                 merge->heap.items[0]->rank);
}

static inline const struct sort_key *lower_key(const struct sort_key *a, const struct sort_key *b)
{
    return sort_key_before(b, a) ? b : a;
}

/* Puts the heap in order after its top has stepped, opens the runs that are due, and yields. */
G_GNUC_NO_INLINE static int yield_lowest(struct merge *merge, const struct record **record,
                                         struct error *error)
{
    static const struct sort_key highest = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    merge->yielded = NULL;
    cursor_heap_sift_down(&merge->heap);
    while (next_run_is_due(merge)) {
        if (open_run(merge, &merge->waiting[merge->opened++], error) < 0)
            return -1;
    }
    struct run_cursor **cursors = merge->heap.items;
    if (merge->heap.count == 0 ||
        (merge->is_bounded && !sort_key_before(&cursors[0]->record.key, &merge->until)))
        return 0;
    /* Every run that is left starts before `until`. */
    const struct sort_key *limit = merge->opened < merge->count
                                       ? &merge->waiting[merge->opened].first
                                   : merge->is_bounded ? &merge->until
                                                       : &highest;
    for (size_t child = 1; child < MIN(merge->heap.count, 3); child++)
        limit = lower_key(limit, &cursors[child]->record.key);
    merge->limit = limit;
    merge->yielded = cursors[0];
    *record = &cursors[0]->record;
    return 1;
}

G_GNUC_NO_INLINE static void close_top(struct merge *merge)
{
    struct run_cursor *top = merge->heap.items[0];
    cursor_heap_pop(&merge->heap);
    if (merge->consumes && !sort_key_before(&top->run->first, &merge->from))
        spill_release(merge->spill, top->run->offset, top->run->size);
    cursor_free(top);
}

int merge_next(struct merge *merge, const struct record **record, struct error *error)
{
    struct run_cursor *top = merge->yielded;
    if (G_LIKELY(top && top->records_left)) {
        if (cursor_step(top, merge->spill, error) < 0)
            return -1;
        *record = &top->record;
        if (sort_key_before(&top->record.key, merge->limit))
            return 1;
    } else if (top) {
        close_top(merge);
    }
    return yield_lowest(merge, record, error);
}
