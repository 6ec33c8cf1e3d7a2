#include "replay/sort/alloc_tracker.h"

#include <stdbool.h>
#include <string.h>

#include "replay/model/entity_key.h"

struct agent_total {
    struct entity_key key;
    const char *agent_type; /* Borrowed from the tracker's `types`. */
    uint64_t bytes;
};

struct memory_block {
    struct agent_total *total; /* Borrowed. */
    uint64_t size;
};

/*
 * The live blocks at one address, oldest first. There are two when one thread's allocation starts
 * before another thread's free gives it that address.
 */
struct live_address {
    struct entity_key key;
    GQueue blocks; /* Owned. */
};

struct alloc_tracker {
    GHashTable *totals;    /* Owned. */
    GHashTable *addresses; /* Owned. */
    GStringChunk *types;   /* Owned. */
};

static void address_free(void *object)
{
    struct live_address *address = object;
    g_queue_clear_full(&address->blocks, g_free);
    g_free(address);
}

struct alloc_tracker *alloc_tracker_create(void)
{
    struct alloc_tracker *tracker = g_new(struct alloc_tracker, 1);
    tracker->totals = entity_table_new(g_free);
    tracker->addresses = entity_table_new(address_free);
    tracker->types = g_string_chunk_new(64);
    return tracker;
}

void alloc_tracker_destroy(struct alloc_tracker *tracker)
{
    if (!tracker)
        return;
    g_hash_table_destroy(tracker->addresses);
    g_hash_table_destroy(tracker->totals);
    g_string_chunk_free(tracker->types);
    g_free(tracker);
}

static struct agent_total *total_of(struct alloc_tracker *tracker, const struct event *event)
{
    /* CPU 0 and GPU 0 are two agents: the pointer to the stored type tells them apart. */
    const char *type = g_string_chunk_insert_const(tracker->types, event->agent_type);
    struct entity_key key = {event->run, event->pid, event->type, event->agent, (intptr_t)type};
    struct agent_total *total = entity_table_get(tracker->totals, &key, sizeof *total);
    total->agent_type = type;
    return total;
}

void alloc_tracker_add(struct alloc_tracker *tracker, struct event *start)
{
    /* Scratch memory has no address. A queue has one block, which each allocation replaces. */
    bool is_scratch = start->type == EVENT_rocm_memory_scratch_memory_start;
    bool is_fresh = strcmp(start->operation, "ALLOC") == 0;
    bool gains = is_fresh || strcmp(start->operation, "REALLOC") == 0;
    bool releases = is_scratch || !is_fresh;
    struct entity_key key = {start->run, start->pid, start->type, 0,
                             is_scratch ? start->queue_id : (int64_t)start->address};
    struct live_address *address = entity_table_get(tracker->addresses, &key, sizeof *address);

    g_autofree struct memory_block *released = releases ? g_queue_pop_head(&address->blocks) : NULL;
    struct agent_total *total = released && (!gains || start->agent == EVENT_UNKNOWN)
                                    ? released->total
                                    : total_of(tracker, start);
    uint64_t before = total->bytes;
    if (released)
        released->total->bytes -= released->size;
    /* An allocation that gave a null address failed. */
    if (gains && (is_scratch || start->address)) {
        g_queue_push_tail(&address->blocks, g_memdup2(&(struct memory_block){total, start->size},
                                                      sizeof(struct memory_block)));
        total->bytes += start->size;
    }
    if (g_queue_is_empty(&address->blocks))
        g_hash_table_remove(tracker->addresses, &key);

    start->agent = total->key.agent;
    start->agent_type = total->agent_type;
    start->change_bytes = (int64_t)(total->bytes - before);
    start->total_bytes = total->bytes;
}
