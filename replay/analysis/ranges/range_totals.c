/* Turns the sums of each path into the list of names and the tree. */
#include <string.h>

#include "replay/analysis/ranges/range_paths.h"
#include "replay/base/hash.h"
#include "replay/base/numbers.h"

/*
 * In the group-by of totals, the key {hash, 0} has the sums of a name or of a node of the tree, and
 * the key {hash, 1, hash} those of one kernel in a name.
 */

enum {
    /* Deeper lines would leave no room for their names. */
    TREE_DEPTH_MAX = 20
};

struct path_entry {
    const char *name;
    uint64_t name_hash, node;
    bool is_repeat; /* The name is further out on the path too. */
};

/* The path whose groups are being read. */
struct range_path {
    char **names; /* Owned. */
    struct path_entry entries[PATH_DEPTH_MAX];
    unsigned depth;
    struct range_sums sums;
};

void range_sums_add(void *sum, const void *part)
{
    struct range_sums *a = sum;
    const struct range_sums *b = part;
    a->calls += b->calls;
    a->gpu_ns = capped_sum(a->gpu_ns, b->gpu_ns);
    a->self_gpu_ns = capped_sum(a->self_gpu_ns, b->self_gpu_ns);
    a->copy_ns = capped_sum(a->copy_ns, b->copy_ns);
    a->idle_ns = capped_sum(a->idle_ns, b->idle_ns);
    a->all_idle_ns = capped_sum(a->all_idle_ns, b->all_idle_ns);
    a->has_many_spellings |=
        b->has_many_spellings || (a->spelling && b->spelling && a->spelling != b->spelling);
    a->spelling = a->spelling ? a->spelling : b->spelling;
}

static void begin_path(struct range_path *path, const struct group *group)
{
    g_strfreev(path->names);
    path->names = g_strsplit(group->name, NAME_SEPARATOR, PATH_DEPTH_MAX);
    path->sums = *(struct range_sums *)group->value;
    for (path->depth = 0; path->names[path->depth]; path->depth++) {
        struct path_entry *entry = &path->entries[path->depth];
        *entry = (struct path_entry){path->names[path->depth],
                                     .name_hash = range_name_hash(path->names[path->depth])};
        entry->node = hash_number(path->depth ? entry[-1].node : 0, entry->name_hash);
        for (const struct path_entry *outer = path->entries; outer < entry; outer++)
            entry->is_repeat |= outer->name_hash == entry->name_hash;
    }
}

static void add_kernel(const struct ranges *ranges, struct group_by *totals,
                       struct range_path *path, const struct group *kernel)
{
    path->sums.gpu_ns = capped_sum(path->sums.gpu_ns, ((struct range_sums *)kernel->value)->gpu_ns);
    for (unsigned i = 0; i < path->depth && !ranges->settings.is_tree; i++) {
        struct sort_key key = {path->entries[i].name_hash, 1, kernel->key.minor};
        if (!path->entries[i].is_repeat)
            range_sums_add(group_by_get(totals, &key, kernel->name), kernel->value);
    }
}

/* Everything on the path gets the work. Only the innermost gets the calls and the idle time. */
static void end_path(struct ranges *ranges, struct group_by *totals, const struct range_path *path)
{
    const struct range_sums *sums = &path->sums;
    const struct range_sums inside = {
        .gpu_ns = sums->gpu_ns, .copy_ns = sums->copy_ns, .all_idle_ns = sums->idle_ns};
    struct range_sums own = *sums;
    own.self_gpu_ns = own.gpu_ns;
    own.gpu_ns = own.copy_ns = 0;
    ranges->launched_ns = capped_sum(ranges->launched_ns, sums->gpu_ns);
    bool has_time = sums->gpu_ns || sums->copy_ns || sums->idle_ns;
    ranges->has_gpu_time |= has_time;

    /* Without time, there is nothing for the outer ranges. */
    for (unsigned i = has_time ? 0 : MAX(path->depth, 1) - 1; i < path->depth; i++) {
        const struct path_entry *entry = &path->entries[i];
        bool is_tree = ranges->settings.is_tree;
        if (is_tree && i >= TREE_DEPTH_MAX)
            break;
        struct sort_key key = {.major = is_tree ? entry->node : entry->name_hash};
        struct range_sums *total = group_by_get(totals, &key, entry->name);
        total->node = entry->node;
        total->parent = i ? entry[-1].node : 0;
        total->depth = i;
        if (is_tree || !entry->is_repeat)
            range_sums_add(total, &inside);
        if (i + 1 == path->depth)
            range_sums_add(total, &own);
    }
}

static int sum_paths(struct ranges *ranges, struct group_by *totals, struct error *error)
{
    struct range_path path = {0};
    const struct group *group;
    int status = group_by_finish(ranges->paths, ranges->settings.input->progress, error);
    while (status >= 0 && (status = group_by_next(ranges->paths, &group, error)) > 0) {
        if (group->key.middle) {
            add_kernel(ranges, totals, &path, group);
            continue;
        }
        end_path(ranges, totals, &path);
        begin_path(&path, group);
    }
    end_path(ranges, totals, &path);
    g_strfreev(path.names);
    g_clear_pointer(&ranges->paths, group_by_destroy);
    return status;
}

/* The name whose groups are being read, and its longest kernels so far. */
struct range_total {
    struct range_row row;
    char *names[1 + RANGE_TOP_KERNELS + 1]; /* Owned: its own, then the kernels', then NULL. */
};

static void keep_kernel(struct range_total *name, const struct group *kernel)
{
    const struct range_sums *sums = kernel->value;
    char **names = name->names + 1;
    unsigned at = 0;
    while (names[at] && FIRST_ORDER(ORDER(sums->gpu_ns, name->row.kernels[at].gpu_ns),
                                    strcmp(names[at], kernel->name)) < 0)
        at++;
    if (at == RANGE_TOP_KERNELS)
        return;
    g_free(names[RANGE_TOP_KERNELS - 1]);
    for (unsigned i = RANGE_TOP_KERNELS - 1; i > at; i--) {
        names[i] = names[i - 1];
        name->row.kernels[i] = name->row.kernels[i - 1];
    }
    names[at] = g_strdup(kernel->name);
    name->row.kernels[at].calls = sums->calls;
    name->row.kernels[at].gpu_ns = sums->gpu_ns;
}

static void end_name(struct ranges *ranges, struct range_total *name)
{
    const struct range_sums *sums = &name->row.sums;
    uint64_t other_ns = capped_sum(sums->copy_ns, sums->idle_ns);
    if (sums->calls || sums->gpu_ns || other_ns) {
        g_autofree char *names = g_strjoinv(NAME_SEPARATOR, name->names);
        struct sort_key key = {0, capped_sum(sums->gpu_ns, other_ns), 0};
        top_list_add(ranges->top, &key, names, &name->row);
    }
    for (char **text = name->names; *text; text++)
        g_free(*text);
    *name = (struct range_total){0};
}

static int rank_totals(struct ranges *ranges, struct group_by *totals, struct error *error)
{
    struct range_total name = {0};
    const struct group *group;
    int status = group_by_finish(totals, ranges->settings.input->progress, error);
    while (status >= 0 && (status = group_by_next(totals, &group, error)) > 0) {
        const struct range_sums *sums = group->value;
        if (group->key.middle) {
            keep_kernel(&name, group);
            continue;
        }
        end_name(ranges, &name);
        /* A node weighs at least as much as those below it, so a limit leaves a whole tree. */
        uint64_t weight = capped_sum(capped_sum(sums->gpu_ns, sums->copy_ns), sums->all_idle_ns);
        if (!ranges->settings.is_tree)
            name = (struct range_total){{.sums = *sums}, {g_strdup(group->name)}};
        else if (weight)
            top_list_add(ranges->top, &(struct sort_key){0, weight, sums->depth}, group->name,
                         &(struct range_row){.sums = *sums});
    }
    end_name(ranges, &name);
    return status < 0 ? -1 : top_list_finish(ranges->top, error);
}

int range_totals_compute(void *context, struct error *error)
{
    struct ranges *ranges = context;
    const char *temp_dir = ranges->settings.input->temp_dir;
    ranges->top = top_list_create(&(struct top_list_settings){temp_dir, sizeof(struct range_row),
                                                              .limit = ranges->settings.top});
    struct group_by *totals = group_by_create(temp_dir, sizeof(struct range_sums), range_sums_add);
    bool has_failed =
        sum_paths(ranges, totals, error) < 0 || rank_totals(ranges, totals, error) < 0;
    group_by_destroy(totals);
    return has_failed ? -1 : 0;
}
