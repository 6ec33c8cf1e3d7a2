/* Turns a summary's groups of calls into its tables, and puts those in order. */
#include <string.h>

#include "replay/analysis/summary/state.h"
#include "replay/base/hash.h"

#define POINTED(type, pointer) (*(const struct type *const *)(pointer))

struct rollup {
    struct summary *summary;
    /* Of `struct summary_row`. A key is a ranking's list, a name's hash and a shape's hash. */
    struct group_by *rows;

    /* The name whose groups are being read, and the processes that have used it so far. */
    const struct summary_category *category;
    char name[EVENT_NAME_MAX + 1];
    uint64_t name_hash;
    GPtrArray *users;
};

/* A region is a call only if its category names an API. Others are the program's own code. */
static bool is_library(const struct summary_category *category)
{
    enum channel channel = category->channel;
    if (channel == CHANNEL_region)
        return category->is_api;
    return category->nests && !category->family && channel != CHANNEL_marker &&
           channel != CHANNEL_kernel_dispatch && channel != CHANNEL_memory_copy &&
           channel != CHANNEL_memory_allocation && channel != CHANNEL_scratch_memory;
}

static struct profile *profile_of(struct summary *summary, const struct summary_row *row)
{
    const struct summary_process *process = summary->settings.is_per_process ? row->process : NULL;
    const struct summary_category *category = row->category;
    if (summary->settings.merges_calls && is_library(category) &&
        !is_off_thread(category, row->call.tid))
        category = &summary->channels[CHANNEL_hip_runtime];
    struct entity_key key = {process ? process->index : 0, .number = (intptr_t)category};
    struct profile *profile = entity_table_get(summary->profiles, &key, sizeof *profile);
    if (!profile->category) {
        profile->process = process;
        profile->category = category;
        profile->names = row_rankings_new(&summary->rankings);
        profile->workgroups = row_rankings_new(&summary->rankings);
        g_ptr_array_add(summary->result.profiles, profile);
    }
    return profile;
}

/* Adds to the present name's row in a ranking. Each different shape has a row of its own. */
static void add_to_row(struct rollup *rollup, const struct row_ranking *ranking,
                       struct call_shape shape, const struct summary_row *part)
{
    struct sort_key key = {ranking->list, rollup->name_hash,
                           hash_bytes(0, (const char *)&shape, sizeof shape)};
    struct summary_row *row = group_by_get(rollup->rows, &key, rollup->name);
    row->category = rollup->category;
    row->shape = shape;
    summary_row_add(row, part);
}

static void finish_name(struct rollup *rollup)
{
    if (rollup->users->len > 0)
        stragglers_compare(rollup->category, rollup->name, rollup->name_hash, rollup->users);
    for (unsigned i = 0; i < rollup->users->len; i++)
        ((struct summary_process *)rollup->users->pdata[i])->usage = (struct timing){0};
    g_ptr_array_set_size(rollup->users, 0);
}

static int take_group(struct rollup *rollup, const struct group *group, struct error *error)
{
    struct summary *summary = rollup->summary;
    const struct call_group *calls = group->value;
    const struct summary_row *row = &calls->row;
    if (rollup->users->len == 0 || rollup->name_hash != group->key.major) {
        finish_name(rollup);
        rollup->category = row->category;
        rollup->name_hash = group->key.major;
        *(char *)mempcpy(rollup->name, group->name, strnlen(group->name, EVENT_NAME_MAX)) = 0;
    }
    if (!row->process->usage.calls)
        g_ptr_array_add(rollup->users, row->process);
    timing_add(&row->process->usage, &row->timing);

    struct profile *profile = profile_of(summary, row);
    timing_add(&profile->timing, &row->timing);
    add_to_row(rollup, profile->names, (struct call_shape){0}, row);
    if (calls->engine)
        add_to_row(rollup, calls->engine->activity, (struct call_shape){.size = row->shape.size},
                   row);
    if (summary->settings.wants_workgroups && row->category->channel == CHANNEL_kernel_dispatch) {
        struct call_shape shape = {0};
        memcpy(shape.workgroup, row->shape.workgroup, sizeof shape.workgroup);
        add_to_row(rollup, profile->workgroups, shape, row);
    }
    if (!summary->settings.wants_outliers || !category_has_outliers(row->category))
        return 0;
    return outliers_search(&summary->result.outliers, group, error);
}

static int read_groups(struct rollup *rollup, struct error *error)
{
    struct summary *summary = rollup->summary;
    struct outliers *outliers = &summary->result.outliers;
    if (sort_queue_seal(outliers->calls, NULL, error) < 0 ||
        group_by_finish(summary->groups, summary->settings.input->progress, error) < 0)
        return -1;
    const struct group *group;
    int status;
    while ((status = group_by_next(summary->groups, &group, error)) > 0) {
        if (take_group(rollup, group, error) < 0)
            return -1;
    }
    finish_name(rollup);
    g_clear_pointer(&outliers->calls, sort_queue_destroy);
    g_clear_pointer(&summary->groups, group_by_destroy);
    return status < 0 ? -1 : outliers_finish(outliers, error);
}

static int rank_rows(struct rollup *rollup, struct error *error)
{
    const struct row_rankings *rankings = &rollup->summary->rankings;
    if (group_by_finish(rollup->rows, rollup->summary->settings.input->progress, error) < 0)
        return -1;
    const struct group *group;
    int status;
    while ((status = group_by_next(rollup->rows, &group, error)) > 0) {
        const struct summary_row *row = group->value;
        const struct row_ranking *ranking = rankings->all->pdata[group->key.major];
        row_ranking_add(ranking, ranking->is_engine ? row->uncovered_ns : row->timing.total_ns,
                        group->name, row);
    }
    return status < 0 ? -1 : top_list_finish(rankings->top, error);
}

static int order_processes(const struct summary_process *a, const struct summary_process *b)
{
    if (a == b)
        return 0;
    return FIRST_ORDER(ORDER(a->node->index, b->node->index), ORDER(a->key.pid, b->key.pid),
                       ORDER(a->key.run, b->key.run));
}

static int compare_processes(const void *a, const void *b)
{
    return order_processes(POINTED(summary_process, a), POINTED(summary_process, b));
}

/* Kernels and copies come before the other channels. */
static int position_of(enum channel channel)
{
    if (channel == CHANNEL_kernel_dispatch || channel == CHANNEL_memory_copy)
        return (int)channel - CHANNEL_COUNT;
    return (int)channel;
}

static int compare_profiles(const void *left, const void *right)
{
    const struct profile *a = POINTED(profile, left);
    const struct profile *b = POINTED(profile, right);
    return FIRST_ORDER(order_processes(a->process, b->process),
                       position_of(a->category->channel) - position_of(b->category->channel),
                       strcmp(a->category->name, b->category->name));
}

static int compare_engines(const void *left, const void *right)
{
    const struct engine *a = POINTED(engine, left);
    const struct engine *b = POINTED(engine, right);
    /* An unknown GPU comes last. */
    return FIRST_ORDER(ORDER(a->node->index, b->node->index),
                       ORDER((uint32_t)a->device->agent, (uint32_t)b->device->agent),
                       ORDER(a->device->absolute_index, b->device->absolute_index),
                       ORDER(a->key.kind, b->key.kind));
}

static int compare_memory(const void *left, const void *right)
{
    const struct memory_use *a = POINTED(memory_use, left);
    const struct memory_use *b = POINTED(memory_use, right);
    return FIRST_ORDER(order_processes(a->process, b->process), ORDER(a->key.kind, b->key.kind),
                       strcmp(b->agent_type, a->agent_type), ORDER(a->key.agent, b->key.agent));
}

int summary_roll_up(struct summary *summary, struct error *error)
{
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    struct rollup rollup = {
        summary,
        group_by_create(summary->settings.input->temp_dir, sizeof(struct summary_row),
                        summary_row_add),
        .users = users,
    };
    bool has_failed = read_groups(&rollup, error) < 0 || rank_rows(&rollup, error) < 0;
    group_by_destroy(rollup.rows);
    return has_failed ? -1 : 0;
}

int summary_finish(void *context, struct error *error)
{
    struct summary *summary = context;
    if (summary->groups && summary_roll_up(summary, error) < 0)
        return -1;

    struct summary_result *result = &summary->result;
    for (unsigned i = 0; i < result->engines->len; i++)
        engine_finish(result->engines->pdata[i]);
    g_ptr_array_sort(result->processes, compare_processes);
    g_ptr_array_sort(result->profiles, compare_profiles);
    g_ptr_array_sort(result->engines, compare_engines);
    g_ptr_array_sort(result->memory, compare_memory);
    result->lags = stragglers_find(result->processes, summary->settings.ranks);
    return 0;
}
