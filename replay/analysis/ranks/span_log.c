#include "replay/analysis/ranks/span_log.h"

#define BLOCK_BYTES (SPAN_BLOCK * sizeof(struct logged_span))

struct span_block {
    uint64_t offset, first_ns;
};

void span_log_clear(struct span_log *log)
{
    g_clear_pointer(&log->blocks, g_array_unref);
    g_clear_pointer(&log->spans, g_free);
}

static struct logged_span *room_of(const struct span_log *log, size_t block)
{
    return log->spans + block % 2 * SPAN_BLOCK;
}

static void store_next_block(struct span_log *log)
{
    const struct logged_span *spans = room_of(log, log->blocks->len);
    struct span_block block = {0, spans->start_ns};
    if (!log->file->error.depth)
        spill_append(log->file->spill, spans, BLOCK_BYTES, &block.offset, &log->file->error);
    g_array_append_val(log->blocks, block);
}

void span_log_append(struct span_log *log, const struct logged_span *span)
{
    size_t count = log->count++;
    if (count <= SPAN_BLOCK && (count & (count - 1)) == 0) {
        size_t capacity = MAX(1, 2 * count);
        log->spans = g_renew(struct logged_span, log->spans, capacity);
        memset(log->spans + count, 0, (capacity - count) * sizeof *span);
    }
    if (count == SPAN_BLOCK)
        log->blocks = g_array_new(FALSE, FALSE, sizeof(struct span_block));
    if (count > 0 && count % SPAN_BLOCK == 0)
        store_next_block(log);
    log->loaded[count / SPAN_BLOCK % 2] = count / SPAN_BLOCK;
    log->spans[count % (2 * (size_t)SPAN_BLOCK)] = *span;
}

void span_log_seal(struct span_log *log)
{
    if (log->blocks)
        store_next_block(log);
}

void span_log_load(struct span_log *log, size_t block)
{
    log->loaded[block % 2] = block;
    if (!log->file->error.depth)
        spill_read(log->file->spill, g_array_index(log->blocks, struct span_block, block).offset,
                   room_of(log, block), BLOCK_BYTES, &log->file->error);
}

/* The last block that starts at or before this time, or else the first block. */
static size_t block_at(const struct span_log *log, uint64_t time_ns)
{
    if (!log->blocks)
        return 0;
    const struct span_block *blocks = (void *)log->blocks->data;
    size_t low = (MAX(log->found, 1) - 1) / SPAN_BLOCK;
    size_t high = log->blocks->len;
    if (blocks[low].first_ns > time_ns)
        low = 0;
    else if (low + 1 == high || blocks[low + 1].first_ns > time_ns)
        return low;
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        *(blocks[middle].first_ns <= time_ns ? &low : &high) = middle;
    }
    return low;
}

size_t span_log_count_until(struct span_log *log, uint64_t time_ns)
{
    size_t low = block_at(log, time_ns) * SPAN_BLOCK;
    size_t high = MIN(log->count, low + SPAN_BLOCK);
    /* Searches mostly move on by a few spans, so first try steps that double. */
    if (log->found > low && log->found <= high &&
        span_log_at(log, log->found - 1).start_ns <= time_ns) {
        size_t step = 1;
        for (low = log->found; low + step <= high; low += step, step *= 2) {
            if (span_log_at(log, low + step - 1).start_ns > time_ns)
                break;
        }
        high = MIN(high, low + step - 1);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (span_log_at(log, middle).start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return log->found = low;
}
