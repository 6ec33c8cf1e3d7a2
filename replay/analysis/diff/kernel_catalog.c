#include "replay/analysis/diff/kernel_catalog.h"

#include "replay/analysis/devices.h"
#include "replay/analysis/group_by.h"
#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/model/entity_key.h"
#include "replay/model/kernel_names.h"

struct symbol_registers {
    struct entity_key key;
    uint32_t vgprs, accum_vgprs, sgprs;
};

struct config_total {
    struct launch_config config;
    uint64_t calls, ns;
};

/* All is owned, except the settings. */
struct kernel_catalog {
    const struct read_settings *settings;
    struct devices *devices; /* Of the node that is being read. */
    GHashTable *registers;   /* Of that node's kernel symbols. */
    struct group_by *totals; /* By {name, configuration}. */
    GHashTable *kernels;
    GPtrArray *models;
    GStringChunk *texts;
};

static void add_total(void *sum, const void *part)
{
    ((struct config_total *)sum)->calls += ((const struct config_total *)part)->calls;
    ((struct config_total *)sum)->ns += ((const struct config_total *)part)->ns;
}

struct kernel_catalog *kernel_catalog_create(const struct read_settings *settings)
{
    struct kernel_catalog catalog = {
        .settings = settings,
        .registers = entity_table_new(g_free),
        .totals = group_by_create(settings->temp_dir, sizeof(struct config_total), add_total),
        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .models = g_ptr_array_new(),
        .texts = g_string_chunk_new(1 << 16),
    };
    return g_memdup2(&catalog, sizeof catalog);
}

void kernel_catalog_destroy(struct kernel_catalog *catalog)
{
    if (!catalog)
        return;
    g_clear_pointer(&catalog->devices, devices_destroy);
    g_hash_table_destroy(catalog->registers);
    group_by_destroy(catalog->totals);
    g_hash_table_destroy(catalog->kernels);
    g_ptr_array_unref(catalog->models);
    g_string_chunk_free(catalog->texts);
    g_free(catalog);
}

static uint64_t config_hash(const struct launch_config *config)
{
    return hash_bytes(0, (const char *)config, sizeof *config);
}

/* The two bits that stand for a configuration in one word of the Bloom filter. */
static uint64_t filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63);
}

bool catalog_kernel_may_have(const struct catalog_kernel *kernel,
                             const struct launch_config *config)
{
    uint64_t hash = config_hash(config);
    return (kernel->configs[(hash >> 32) % LAUNCH_FILTER_WORDS] & filter_bits(hash)) ==
           filter_bits(hash);
}

static int begin_node(void *context, const struct node_view *view G_GNUC_UNUSED,
                      struct error *error G_GNUC_UNUSED)
{
    struct kernel_catalog *catalog = context;
    g_clear_pointer(&catalog->devices, devices_destroy);
    catalog->devices = devices_create();
    g_hash_table_remove_all(catalog->registers);
    return 0;
}

static void add_kernel(struct kernel_catalog *catalog, const struct event *kernel)
{
    const char *model = devices_find(catalog->devices, kernel->run, kernel->agent)->name;
    if (model && !g_ptr_array_find_with_equal_func(catalog->models, model, g_str_equal, NULL))
        g_ptr_array_add(catalog->models, g_string_chunk_insert(catalog->texts, model));
    struct entity_key symbol = {.run = kernel->run, .number = kernel->kernel_id};
    const struct symbol_registers *registers = g_hash_table_lookup(catalog->registers, &symbol);
    registers = registers ? registers : &(const struct symbol_registers){.vgprs = 0};
    struct launch_config config = {
        {kernel->grid_size_x, kernel->grid_size_y, kernel->grid_size_z},
        {kernel->workgroup_size_x, kernel->workgroup_size_y, kernel->workgroup_size_z},
        registers->vgprs,
        registers->accum_vgprs,
        registers->sgprs,
        kernel->group_segment_size};
    struct sort_key key = {hash_text(kernel->name), .middle = config_hash(&config)};
    struct config_total *total = group_by_get(catalog->totals, &key, kernel->name);
    *total = (struct config_total){config, total->calls + 1, total->ns + kernel->duration};
}

static int add_event(void *context, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct kernel_catalog *catalog = context;
    if (event->type == EVENT_rocm_info_agent) {
        devices_describe(catalog->devices, event);
    } else if (event->type == EVENT_rocm_info_kernel_symbol) {
        struct symbol_registers symbol = {{.run = event->run, .number = event->kernel_id},
                                          event->arch_vgpr_count,
                                          event->accum_vgpr_count,
                                          event->sgpr_count};
        *(struct symbol_registers *)entity_table_get(catalog->registers, &symbol.key,
                                                     sizeof symbol) = symbol;
    } else if (event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        add_kernel(catalog, event);
    }
    return 0;
}

static struct catalog_kernel *kernel_named(struct kernel_catalog *catalog, const char *recorded)
{
    g_autofree char *name = kernel_name_whole(recorded);
    struct catalog_kernel *kernel = g_hash_table_lookup(catalog->kernels, name);
    if (!kernel) {
        kernel = g_new0(struct catalog_kernel, 1);
        kernel->name = g_string_chunk_insert(catalog->texts, name);
        g_hash_table_insert(catalog->kernels, (char *)kernel->name, kernel);
    }
    return kernel;
}

static int finish(void *context, struct error *error)
{
    struct kernel_catalog *catalog = context;
    struct catalog_kernel *kernel = NULL;
    const struct group *group;
    int status = group_by_finish(catalog->totals, catalog->settings->progress, error);
    for (uint64_t name_hash = 0;
         status >= 0 && (status = group_by_next(catalog->totals, &group, error)) > 0;
         name_hash = group->key.major) {
        const struct config_total *total = group->value;
        if (!kernel || group->key.major != name_hash)
            kernel = kernel_named(catalog, group->name);
        kernel->total_ns += total->ns;
        kernel->configs[(group->key.middle >> 32) % LAUNCH_FILTER_WORDS] |=
            filter_bits(group->key.middle);
        if (total->calls > kernel->usual_calls) {
            kernel->usual = total->config;
            kernel->usual_calls = total->calls;
        }
    }
    return status;
}

struct analysis kernel_catalog_analysis(struct kernel_catalog *catalog)
{
    return (struct analysis){
        .channels = 1U << CHANNEL_kernel_dispatch,
        .skips_ends = true,
        .context = catalog,
        .begin_node = begin_node,
        .event = add_event,
        .finish = finish,
    };
}

GHashTable *kernel_catalog_kernels(const struct kernel_catalog *catalog)
{
    return catalog->kernels;
}

char *kernel_catalog_models(const struct kernel_catalog *catalog)
{
    g_autoptr(GPtrArray) models = g_ptr_array_copy(catalog->models, NULL, NULL);
    g_ptr_array_sort(models, text_compare_pointed);
    g_ptr_array_add(models, NULL);
    return g_strjoinv(", ", (char **)models->pdata);
}
