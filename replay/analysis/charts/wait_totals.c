#include "replay/analysis/charts/wait_totals.h"

/* The list of ranks is complete by the time that the first collective comes. */
static void index_ranks(struct wait_totals *waits)
{
    const GPtrArray *ranks = ranks_result(waits->ranks)->ranks;
    waits->ranks_per_row = (ranks->len + WAIT_MAP_ROWS - 1) / WAIT_MAP_ROWS;
    for (unsigned i = 0; i < ranks->len; i++) {
        struct rank *rank = ranks->pdata[i];
        struct rank_waits *own = g_new0(struct rank_waits, 1);
        struct device device = {.agent = rank->agent, .absolute_index = rank->absolute_index};
        own->split = gpu_time_find(waits->gpu_time, rank->node, &device);
        own->row = i / waits->ranks_per_row;
        g_hash_table_insert(waits->by_rank, rank, own);
    }
}

static int take_collective(void *context, const struct collective *collective,
                           struct error *error G_GNUC_UNUSED)
{
    struct wait_totals *waits = context;
    if (!waits->ranks_per_row)
        index_ranks(waits);
    struct rank_waits *latest = g_hash_table_lookup(waits->by_rank, collective->latest->rank);
    for (unsigned i = 0; latest && i < collective->count; i++) {
        const struct collective_member *member = &collective->members[i];
        struct rank_waits *own = g_hash_table_lookup(waits->by_rank, member->rank);
        if (!own)
            continue;
        latest->caused_ns[own->row] += member->wait_ns;
        /* Compute that overlaps a wait was launched before it, so the exposed part comes last. */
        uint64_t end_ns = member->start_ns + member->wait_ns;
        if (own->split)
            gpu_time_spread(own->slices, 1, &own->split->node_span,
                            end_ns - member->exposed_wait_ns, end_ns);
    }
    return 0;
}

void wait_totals_listen(struct wait_totals *waits, struct ranks *ranks,
                        const struct gpu_time *gpu_time)
{
    *waits =
        (struct wait_totals){ranks, gpu_time, g_hash_table_new_full(NULL, NULL, NULL, g_free), 0};
    ranks_listen(ranks, take_collective, waits);
}

void wait_totals_clear(struct wait_totals *waits)
{
    g_clear_pointer(&waits->by_rank, g_hash_table_destroy);
}

void wait_totals_add_slices(const struct wait_totals *waits, const struct gpu_split *split,
                            uint64_t *slices)
{
    GHashTableIter all;
    void *value;
    g_hash_table_iter_init(&all, waits->by_rank);
    while (g_hash_table_iter_next(&all, NULL, &value)) {
        const struct rank_waits *own = value;
        for (unsigned i = 0; own->split == split && i < GPU_TIME_SLICES; i++)
            slices[i] += own->slices[i];
    }
}
