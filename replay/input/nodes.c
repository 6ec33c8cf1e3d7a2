#include "replay/input/nodes.h"

#include <string.h>

enum {
    NAME_LENGTH_MAX = 63
};

static void node_free(void *object)
{
    struct node *node = object;
    g_ptr_array_unref(node->runs);
    g_free(node->name);
    g_free(node);
}

/* Name and id must both agree: containers may share a machine id, and two clusters a host name. */
static bool is_same_host(const struct origin *a, const struct origin *b)
{
    bool has_ids = *a->machine_id && *b->machine_id;
    if (strcmp(a->hostname, b->hostname) != 0 || a->is_wall_clock != b->is_wall_clock)
        return false;
    return has_ids ? strcmp(a->machine_id, b->machine_id) == 0 : *a->hostname != '\0';
}

/* The run that ended last dates the node. Where none says when it ended, the newest file does. */
static void add_origin(struct origin *all, const struct origin *run)
{
    all->has_two_clocks |= run->has_two_clocks || run->is_monotonic != all->is_monotonic;
    all->is_monotonic &= run->is_monotonic;
    if (!*all->machine_id)
        all->machine_id = run->machine_id;
    if (run->exit_ns > all->exit_ns ||
        (run->exit_ns == all->exit_ns && run->modified_unix_ns > all->modified_unix_ns)) {
        all->exit_ns = run->exit_ns;
        all->created_unix_ns = run->created_unix_ns;
        all->modified_unix_ns = run->modified_unix_ns;
        all->size_bytes = run->size_bytes;
    }
}

static char *folder_name_of(const char *hostname)
{
    char *stem = g_strndup(*hostname ? hostname : "unknown", NAME_LENGTH_MAX);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
    if (*stem == '.' || *stem == '-')
        *stem = '_';
    return stem;
}

/*
 * Nodes whose names collide are numbered last, so that none takes the name of a host that is really
 * called NAME-2.
 */
static void name_nodes(GPtrArray *nodes)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) colliding = g_ptr_array_new();
    for (unsigned i = 0; i < nodes->len; i++) {
        struct node *node = nodes->pdata[i];
        node->name = folder_name_of(node->origin.hostname);
        if (g_hash_table_contains(taken, node->name))
            g_ptr_array_add(colliding, node);
        else
            g_hash_table_add(taken, node->name);
    }
    for (unsigned i = 0; i < colliding->len; i++) {
        struct node *node = colliding->pdata[i];
        g_autofree char *stem = g_strdup(node->name);
        for (unsigned number = 2; g_hash_table_contains(taken, node->name); number++) {
            g_free(node->name);
            node->name = g_strdup_printf("%s-%u", stem, number);
        }
        g_hash_table_add(taken, node->name);
    }
}

static int compare_nodes(const void *left, const void *right)
{
    return strverscmp((*(struct node *const *)left)->name, (*(struct node *const *)right)->name);
}

GPtrArray *nodes_group(const GPtrArray *runs)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(node_free);
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];
        struct node *node = NULL;
        for (unsigned known = nodes->len; !node && known > 0; known--) {
            if (is_same_host(&((struct node *)nodes->pdata[known - 1])->origin, &run->origin))
                node = nodes->pdata[known - 1];
        }
        if (!node) {
            node = g_new(struct node, 1);
            *node = (struct node){.origin = run->origin, .runs = g_ptr_array_new()};
            g_ptr_array_add(nodes, node);
        }
        add_origin(&node->origin, &run->origin);
        g_ptr_array_add(node->runs, run);
    }
    name_nodes(nodes);
    g_ptr_array_sort(nodes, compare_nodes);
    return nodes;
}
