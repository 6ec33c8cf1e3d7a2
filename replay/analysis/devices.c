#include "replay/analysis/devices.h"

#include "replay/analysis/info_index.h"
#include "replay/model/entity_key.h"

/* What one run calls a GPU. */
struct device_alias {
    struct entity_key key;
    int32_t absolute_index; /* The first agent is always a CPU, so 0 means unknown. */
    const char *name;       /* Or NULL. */
    struct device *device;  /* Borrowed; NULL until it has work. */
};

/* The GPUs that one process has used. */
struct process_devices {
    struct entity_key key;
    const struct device *first; /* Or NULL. */
    bool has_several, has_copy_without_gpu;
};

struct devices {
    GHashTable *processes;          /* Owned: of `struct process_devices`. */
    struct process_devices *latest; /* Borrowed; or NULL. */
    int32_t latest_agent;           /* With `latest_device`, the answer for the latest work. */
    const struct device *latest_device;
    bool has_misplaced_work;
    struct device_alias *latest_alias; /* Borrowed; or NULL. */
    GHashTable *ranks;                 /* Owned: from a run's number to one more than its rank. */
    GHashTable *aliases;               /* Owned. */
    GPtrArray *all;                    /* Owned. */
    GStringChunk *names;               /* Owned. */
};

struct devices *devices_create(void)
{
    struct devices *devices = g_new(struct devices, 1);
    *devices = (struct devices){
        .processes = entity_table_new(g_free),
        .ranks = g_hash_table_new(NULL, NULL),
        .aliases = entity_table_new(g_free),
        .all = g_ptr_array_new_with_free_func(g_free),
        .names = g_string_chunk_new(256),
    };
    return devices;
}

void devices_destroy(struct devices *devices)
{
    g_hash_table_destroy(devices->processes);
    g_hash_table_destroy(devices->ranks);
    g_hash_table_destroy(devices->aliases);
    g_ptr_array_unref(devices->all);
    g_string_chunk_free(devices->names);
    g_free(devices);
}

static struct device_alias *alias_of(struct devices *devices, uint32_t run, int32_t agent)
{
    return entity_table_get(devices->aliases, &(struct entity_key){run, .agent = agent},
                            sizeof(struct device_alias));
}

void devices_describe(struct devices *devices, const struct event *info)
{
    if (info->type == EVENT_rocm_info_run)
        g_hash_table_insert(devices->ranks, GUINT_TO_POINTER(info->run),
                            GINT_TO_POINTER(info->rank + 1));
    if (info->type != EVENT_rocm_info_agent || !g_str_equal(info->agent_type, "GPU"))
        return;
    struct device_alias *alias = alias_of(devices, info->run, info->agent);
    if (info->absolute_index > 0)
        alias->absolute_index = info->absolute_index;
    const char *name = info_index_is_given(info->product_name) ? info->product_name : info->name;
    if (info_index_is_given(name))
        alias->name = g_string_chunk_insert_const(devices->names, name);
}

int32_t devices_rank_of(const struct devices *devices, uint32_t run)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(devices->ranks, GUINT_TO_POINTER(run))) - 1;
}

bool device_is_same(const struct device *a, const struct device *b)
{
    bool have_indexes = a->absolute_index > 0 && b->absolute_index > 0;
    return have_indexes ? a->absolute_index == b->absolute_index : a->agent == b->agent;
}

/* Finds the same GPU as another run knows it, or else adds it. */
static struct device *resolve(struct devices *devices, struct device wanted)
{
    for (unsigned i = 0; i < devices->all->len; i++) {
        struct device *device = devices->all->pdata[i];
        if (device_is_same(device, &wanted)) {
            device->rank = device->rank == wanted.rank ? wanted.rank : EVENT_UNKNOWN;
            return device;
        }
    }
    for (unsigned i = 0; i < devices->all->len; i++) {
        struct device *device = devices->all->pdata[i];
        if (device->agent == wanted.agent)
            device->has_namesake = wanted.has_namesake = true;
    }
    g_ptr_array_add(devices->all, g_memdup2(&wanted, sizeof wanted));
    return devices->all->pdata[wanted.index];
}

const struct device *devices_find(struct devices *devices, uint32_t run, int32_t agent)
{
    struct device_alias *alias = devices->latest_alias;
    if (!alias || alias->key.run != run || alias->key.agent != agent)
        alias = devices->latest_alias = alias_of(devices, run, agent);
    if (!alias->device) {
        int32_t absolute = alias->absolute_index > 0 ? alias->absolute_index : EVENT_UNKNOWN;
        int32_t rank = devices_rank_of(devices, run);
        alias->device = resolve(
            devices, (struct device){devices->all->len, agent, absolute, alias->name, rank, false});
    }
    return alias->device;
}

static const struct device *find_in_process(struct devices *devices,
                                            struct process_devices *process, int32_t agent)
{
    if (agent == EVENT_UNKNOWN) {
        process->has_copy_without_gpu = true;
        if (process->first && !process->has_several)
            return process->first;
        return devices_find(devices, process->key.run, agent);
    }
    const struct device *device = devices_find(devices, process->key.run, agent);
    if (device != process->first && !process->has_several) {
        devices->has_misplaced_work |= process->has_copy_without_gpu;
        process->has_several = process->first;
        process->first = device;
    }
    return device;
}

const struct device *devices_find_for_work(struct devices *devices, const struct event *start)
{
    struct entity_key key = {.run = start->run, .pid = start->pid};
    bool is_same_process = devices->latest && devices->latest->key.run == key.run &&
                           devices->latest->key.pid == key.pid;
    if (!is_same_process)
        devices->latest = entity_table_get(devices->processes, &key, sizeof *devices->latest);
    if (!is_same_process || devices->latest_agent != start->agent)
        devices->latest_device = find_in_process(devices, devices->latest, start->agent);
    devices->latest_agent = start->agent;
    return devices->latest_device;
}

bool devices_have_misplaced_work(const struct devices *devices)
{
    return devices->has_misplaced_work;
}

char *device_title(const struct device *device)
{
    if (device->agent == EVENT_UNKNOWN)
        return g_strdup("Unknown GPU");
    if (device->has_namesake)
        return g_strdup_printf("GPU %d (agent %d)", device->agent, device->absolute_index);
    return g_strdup_printf("GPU %d", device->agent);
}

char *device_title_with_rank(const struct device *device)
{
    g_autofree char *gpu = device_title(device);
    if (device->rank == EVENT_UNKNOWN)
        return g_steal_pointer(&gpu);
    return g_strdup_printf("Rank %d, %s", device->rank, gpu);
}
