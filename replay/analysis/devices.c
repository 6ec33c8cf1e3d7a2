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

struct devices {
    GHashTable *aliases; /* Owned. */
    GPtrArray *all;      /* Owned. */
    GStringChunk *names; /* Owned. */
};

struct devices *devices_create(void)
{
    struct devices *devices = g_new(struct devices, 1);
    *devices = (struct devices){entity_table_new(g_free), g_ptr_array_new_with_free_func(g_free),
                                g_string_chunk_new(256)};
    return devices;
}

void devices_destroy(struct devices *devices)
{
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

void devices_describe(struct devices *devices, const struct event *agent)
{
    if (!g_str_equal(agent->agent_type, "GPU"))
        return;
    struct device_alias *alias = alias_of(devices, agent->run, agent->agent);
    if (agent->absolute_index > 0)
        alias->absolute_index = agent->absolute_index;
    const char *name = info_index_is_given(agent->product_name) ? agent->product_name : agent->name;
    if (info_index_is_given(name))
        alias->name = g_string_chunk_insert_const(devices->names, name);
}

/* Finds the same GPU as another run knows it, or else adds it. */
static struct device *resolve(struct devices *devices, struct device wanted)
{
    for (unsigned i = 0; i < devices->all->len; i++) {
        struct device *device = devices->all->pdata[i];
        bool have_indexes = device->absolute_index > 0 && wanted.absolute_index > 0;
        if (have_indexes ? device->absolute_index == wanted.absolute_index
                         : device->agent == wanted.agent)
            return device;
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
    struct device_alias *alias = alias_of(devices, run, agent);
    if (!alias->device) {
        int32_t absolute = alias->absolute_index > 0 ? alias->absolute_index : EVENT_UNKNOWN;
        alias->device = resolve(
            devices, (struct device){devices->all->len, agent, absolute, alias->name, false});
    }
    return alias->device;
}

char *device_title(const struct device *device)
{
    if (device->agent == EVENT_UNKNOWN)
        return g_strdup("Unknown GPU");
    if (device->has_namesake)
        return g_strdup_printf("GPU %d (agent %d)", device->agent, device->absolute_index);
    return g_strdup_printf("GPU %d", device->agent);
}
