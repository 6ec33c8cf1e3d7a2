#include "replay/input/csv_groups.h"

#include <string.h>

#include "replay/base/files.h"
#include "replay/input/file_names.h"

struct csv_grouping {
    GArray *files;
    GHashTable *positions; /* From a prefix to its group's position in `files`, plus one. */
    GHashTable *domains;   /* From "PREFIX/DOMAIN" to the path of the file that has it. */
    GHashTable *listings;  /* From a folder to its entries. */
};

static struct found *group_of(const struct csv_grouping *grouping, const char *prefix)
{
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(grouping->positions, prefix));
    return position ? &g_array_index(grouping->files, struct found, position - 1) : NULL;
}

/* Moves the file into its group, unless it has been there already. */
static void add_part(struct csv_grouping *grouping, struct found *file, const char *prefix,
                     const char *domain)
{
    g_autofree char *key = g_strconcat(prefix, "/", domain, NULL);
    const char *known = g_hash_table_lookup(grouping->domains, key);
    struct found *group = group_of(grouping, prefix);
    if (known && !g_str_equal(known, file->path)) {
        /* It is another copy, as when the file lies beside its own compressed form. */
        file->is_skipped = true;
        file->is_named = false;
        found_move(grouping->files, file);
    } else if (known) {
        group->is_named |= file->is_named;
    } else {
        if (!group) {
            found_move(grouping->files, &(struct found){.parts = found_list_create()});
            g_hash_table_insert(grouping->positions, g_strdup(prefix),
                                GUINT_TO_POINTER(grouping->files->len));
            group = group_of(grouping, prefix);
        }
        g_hash_table_insert(grouping->domains, g_steal_pointer(&key), g_strdup(file->path));
        group->is_named |= file->is_named;
        found_move(group->parts, file);
    }
}

static void add_siblings(struct csv_grouping *grouping, const char *path, const char *prefix)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *folder = g_strndup(path, slash ? (size_t)(slash - path) + 1 : 0);
    GPtrArray *entries = g_hash_table_lookup(grouping->listings, folder);
    if (!entries) {
        entries = files_list(*folder ? folder : ".");
        g_hash_table_insert(grouping->listings, g_strdup(folder), entries);
    }
    for (unsigned i = 0; i < entries->len; i++) {
        const char *name = strrchr(entries->pdata[i], '/') + 1;
        if (!g_str_has_prefix(name, prefix + strlen(folder)))
            continue;
        struct found sibling = {.path = g_strconcat(folder, name, NULL)};
        g_autofree char *its_prefix = NULL;
        g_autofree char *domain = NULL;
        if (csv_name_split(sibling.path, &its_prefix, &domain) && g_str_equal(its_prefix, prefix) &&
            !g_str_has_suffix(domain, "_stats"))
            add_part(grouping, &sibling, prefix, domain);
        g_free(sibling.path);
    }
}

/* The agents are needed first. The kernels come next, and give the run its name. */
static int compare_parts(const void *left, const void *right)
{
    const char *paths[] = {((const struct found *)left)->path, ((const struct found *)right)->path};
    int orders[2];
    for (unsigned i = 0; i < 2; i++) {
        g_autofree char *prefix = NULL;
        g_autofree char *domain = NULL;
        csv_name_split(paths[i], &prefix, &domain);
        orders[i] = g_strcmp0(domain, "agent_info") == 0     ? 0
                    : g_strcmp0(domain, "kernel_trace") == 0 ? 1
                                                             : 2;
    }
    return orders[0] != orders[1] ? orders[0] - orders[1] : strcmp(paths[0], paths[1]);
}

const struct found *csv_groups_main_part(const struct found *group)
{
    const struct found *parts = &g_array_index(group->parts, struct found, 0);
    return group->parts->len > 1 && strcasestr(parts->path, "agent_info.csv") ? parts + 1 : parts;
}

GArray *csv_groups_form(GArray *files)
{
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) domains = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) listings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    struct csv_grouping grouping = {found_list_create(), positions, domains, listings};
    for (unsigned i = 0; i < files->len; i++) {
        struct found *file = &g_array_index(files, struct found, i);
        g_autofree char *prefix = NULL;
        g_autofree char *domain = NULL;
        if (file->is_skipped || !csv_name_split(file->path, &prefix, &domain) ||
            !g_file_test(found_source(file), G_FILE_TEST_IS_REGULAR)) {
            found_move(grouping.files, file);
            continue;
        }
        g_autofree char *named =
            file->is_named && !group_of(&grouping, prefix) ? g_strdup(file->path) : NULL;
        bool is_statistics = g_str_has_suffix(domain, "_stats");
        if (!is_statistics)
            add_part(&grouping, file, prefix, domain);
        if (named)
            add_siblings(&grouping, named, prefix);
        if (is_statistics && !(file->is_named && group_of(&grouping, prefix)))
            found_move(grouping.files, file);
    }
    for (unsigned i = 0; i < grouping.files->len; i++) {
        struct found *group = &g_array_index(grouping.files, struct found, i);
        if (group->parts) {
            g_array_sort(group->parts, compare_parts);
            group->path = g_strdup(csv_groups_main_part(group)->path);
        }
    }
    return grouping.files;
}
