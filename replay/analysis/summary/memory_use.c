#include "replay/analysis/summary/memory_use.h"

#include "replay/base/numbers.h"

/*
 * The latest allocation of an address. The reader keeps every allocation of it that it has seen no
 * free for, and a free takes away the oldest of those.
 */
struct live_block {
    struct entity_key key;
    struct memory_use *use; /* Borrowed; NULL once the block is released. */
    uint64_t size, end_ns;
    uint64_t unmatched; /* How many allocations the reader keeps. */
};

static void release(struct live_block *block)
{
    if (block->use)
        block->use->stale_bytes += block->size;
    block->use = NULL;
}

static void follow_address(struct memory_use *use, GHashTable *blocks, const struct event *start,
                           bool gains, uint64_t size)
{
    struct entity_key key = {start->run, start->pid, .number = (int64_t)start->address};
    struct live_block *block = entity_table_get(blocks, &key, sizeof *block);
    if (block->unmatched > 0 && !g_str_equal(start->operation, "ALLOC")) {
        /* A free that starts while another thread is given its address is of the older block. */
        if (block->unmatched == 1 || gains || start->time >= block->end_ns)
            release(block);
        uint64_t taken = (gains ? size : 0) - (uint64_t)start->change_bytes;
        use->stale_bytes -= MIN(use->stale_bytes, taken);
        block->unmatched--;
    }
    if (gains) {
        release(block);
        *block = (struct live_block){key, use, size, event_last_ns(start), block->unmatched + 1};
    }
    if (block->unmatched == 0)
        g_hash_table_remove(blocks, &key);
}

static uint64_t held_of(const struct memory_use *use, uint64_t total_bytes)
{
    return MIN(total_bytes - MIN(total_bytes, use->stale_bytes), INT64_MAX);
}

uint64_t memory_use_add(struct memory_use *use, GHashTable *blocks, const struct event *start)
{
    bool gains = g_str_equal(start->operation, "ALLOC") || g_str_equal(start->operation, "REALLOC");
    bool has_addresses = use->key.kind == CHANNEL_memory_allocation;
    uint64_t size = gains && (start->address || !has_addresses) ? MIN(start->size, INT64_MAX) : 0;
    uint64_t before = start->total_bytes - (uint64_t)start->change_bytes;
    use->peak_bytes = MAX(use->peak_bytes, held_of(use, before));
    if (has_addresses && start->address)
        follow_address(use, blocks, start, gains, size);
    use->allocations += gains;
    use->frees += !gains;
    use->allocated_bytes = capped_sum(use->allocated_bytes, size);
    use->unfreed_bytes = held_of(use, start->total_bytes);
    use->peak_bytes = MAX(use->peak_bytes, use->unfreed_bytes);
    return gains ? size : MIN(before - MIN(before, start->total_bytes), INT64_MAX);
}
