#include "replay/sort/lanes.h"

#include <glib.h>

/*
 * The earliest and the latest end below a node of a complete binary tree. Node 1 is the root, the
 * children of node i are 2i and 2i + 1, and lane i is the leaf `capacity` + i.
 */
struct lane_bounds {
    uint64_t min_ns, max_ns;
};

void lanes_clear(struct lanes *lanes)
{
    g_free(lanes->nodes);
    *lanes = (struct lanes){0};
}

static void grow(struct lanes *lanes)
{
    struct lanes old = *lanes;
    lanes->capacity = MAX(2, 2 * old.capacity);
    lanes->nodes = g_new0(struct lane_bounds, 2 * (size_t)lanes->capacity);
    for (uint32_t lane = 0; lane < old.capacity; lane++)
        lanes_set(lanes, lane, old.nodes[old.capacity + lane].max_ns);
    lanes_clear(&old);
}

void lanes_set(struct lanes *lanes, uint32_t lane, uint64_t end_ns)
{
    while (G_UNLIKELY(lane >= lanes->capacity))
        grow(lanes);
    struct lane_bounds bounds = {end_ns, end_ns};
    for (size_t node = (size_t)lanes->capacity + lane; node > 0; node /= 2) {
        const struct lane_bounds *sibling = &lanes->nodes[node ^ 1];
        lanes->nodes[node] = bounds;
        bounds.min_ns = MIN(bounds.min_ns, sibling->min_ns);
        bounds.max_ns = MAX(bounds.max_ns, sibling->max_ns);
    }
}

uint32_t lanes_first_ended(const struct lanes *lanes, uint32_t lane, uint64_t time_ns)
{
    if (lane >= lanes->capacity)
        return lane;
    /* Go right through ever larger subtrees until one has such a lane, and then down into it. */
    size_t node = (size_t)lanes->capacity + lane;
    while (lanes->nodes[node].min_ns > time_ns) {
        node++;
        node >>= __builtin_ctzl(node);
        if (node == 1)
            return lanes->capacity;
    }
    while (node < lanes->capacity)
        node = 2 * node + (lanes->nodes[2 * node].min_ns > time_ns);
    return (uint32_t)(node - lanes->capacity);
}

/* The first or the last lane whose end is at or after `time_ns`; or UINT32_MAX. */
static inline uint32_t find_lasting(const struct lanes *lanes, uint64_t time_ns, bool wants_last)
{
    if (!lanes->nodes || lanes->nodes[1].max_ns < time_ns)
        return UINT32_MAX;
    size_t node = 1;
    while (node < lanes->capacity) {
        size_t preferred = 2 * node + wants_last;
        node = preferred ^ (lanes->nodes[preferred].max_ns < time_ns);
    }
    return (uint32_t)(node - lanes->capacity);
}

uint32_t lanes_first_lasting(const struct lanes *lanes, uint64_t time_ns)
{
    return find_lasting(lanes, time_ns, false);
}

uint32_t lanes_assign(struct lanes *lanes, uint64_t start_ns, uint64_t end_ns, bool nests)
{
    /* If no interval contains this one, the sum wraps round to lane 0. */
    uint32_t lowest = nests ? find_lasting(lanes, MAX(end_ns, 1), true) + 1 : 0;
    uint32_t lane = lanes_first_ended(lanes, lowest, start_ns);
    /* An interval of no length is over before the next one starts. */
    if (end_ns > start_ns)
        lanes_set(lanes, lane, end_ns);
    return lane;
}
