#include "replay/order/ledger.h"

#include <stdbool.h>
#include <string.h>

#include "replay/order/place.h"

struct total {
    struct place place;
    const char *agent_type; /* Borrowed from the ledger's `types`. */
    uint64_t bytes;
};

struct block {
    struct total *total; /* Borrowed. */
    uint64_t size;
};

/*
 * The live blocks at one address, oldest first. There are two when one thread's allocation starts
 * before another thread's free gives it that address.
 */
struct address {
    struct place place;
    GQueue blocks; /* Owned. */
};

struct ledger {
    GHashTable *totals;    /* Owned. */
    GHashTable *addresses; /* Owned. */
    GStringChunk *types;   /* Owned. */
};

static void address_free(void *object)
{
    struct address *address = object;
    g_queue_clear_full(&address->blocks, g_free);
    g_free(address);
}

struct ledger *ledger_create(void)
{
    struct ledger *ledger = g_new(struct ledger, 1);
    ledger->totals = place_table_new(g_free);
    ledger->addresses = place_table_new(address_free);
    ledger->types = g_string_chunk_new(64);
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    g_hash_table_destroy(ledger->addresses);
    g_hash_table_destroy(ledger->totals);
    g_string_chunk_free(ledger->types);
    g_free(ledger);
}

static struct total *total_of(struct ledger *ledger, const struct event *event)
{
    /* CPU 0 and GPU 0 are two agents: the pointer to the stored type tells them apart. */
    const char *type = g_string_chunk_insert_const(ledger->types, event->agent_type);
    struct place place = {event->run, event->pid, event->type, event->agent, (intptr_t)type};
    struct total *total = place_table_get(ledger->totals, &place, sizeof *total);
    total->agent_type = type;
    return total;
}

void ledger_enter(struct ledger *ledger, struct event *start)
{
    /* Scratch memory has no address. A queue has one block, which each allocation replaces. */
    bool is_scratch = start->type == EVENT_rocm_memory_scratch_memory_start;
    bool is_fresh = strcmp(start->operation, "ALLOC") == 0;
    bool gains = is_fresh || strcmp(start->operation, "REALLOC") == 0;
    bool releases = is_scratch || !is_fresh;
    struct place place = {start->run, start->pid, start->type, 0,
                          is_scratch ? start->queue_id : (int64_t)start->address};
    struct address *address = place_table_get(ledger->addresses, &place, sizeof *address);

    g_autofree struct block *released = releases ? g_queue_pop_head(&address->blocks) : NULL;
    struct total *total = released && (!gains || start->agent == EVENT_UNKNOWN)
                              ? released->total
                              : total_of(ledger, start);
    uint64_t before = total->bytes;
    if (released)
        released->total->bytes -= released->size;
    /* An allocation that gave a null address failed. */
    if (gains && (is_scratch || start->address)) {
        g_queue_push_tail(&address->blocks,
                          g_memdup2(&(struct block){total, start->size}, sizeof(struct block)));
        total->bytes += start->size;
    }
    if (g_queue_is_empty(&address->blocks))
        g_hash_table_remove(ledger->addresses, &place);

    start->agent = total->place.agent;
    start->agent_type = total->agent_type;
    start->change_bytes = (int64_t)(total->bytes - before);
    start->total_bytes = total->bytes;
}
