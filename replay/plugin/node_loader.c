#include "replay/plugin/node_loader.h"

#include "replay/base/worker_thread.h"
#include "replay/input/diagnostics.h"

enum {
    WAIT_MS = 20
};

static void loaded_clear(void *node)
{
    reader_close(((struct loaded_node *)node)->reader);
}

struct node_loader *node_loader_create(const struct source_component *source)
{
    struct node_loader *loader = g_new0(struct node_loader, 1);
    loader->source = source;
    loader->settings = source->driver.settings;
    loader->settings.progress = &loader->progress;
    loader->nodes = g_array_new(FALSE, FALSE, sizeof(struct loaded_node));
    g_array_set_clear_func(loader->nodes, loaded_clear);
    return loader;
}

void node_loader_destroy(struct node_loader *loader)
{
    if (!loader)
        return;
    progress_cancel(&loader->progress);
    if (loader->job)
        worker_thread_join(loader->job, NULL);
    g_array_unref(loader->nodes);
    read_stats_clear(&loader->stats);
    g_free(loader);
}

/* Returns as diagnostics_load() does. */
static int load_node(struct node_loader *loader, struct loaded_node *node, struct error *error)
{
    const struct driver *driver = &loader->source->driver;
    const struct run *first = reader_node(node->reader)->runs->pdata[0];
    if (clock_plan_prepare(&node->clock, &driver->clock_options, node->reader, &loader->settings,
                           error) < 0)
        return fail(error, "cannot put %s on a clock", first->path);
    int status =
        diagnostics_load(node->reader, driver->inputs, &loader->settings, &loader->stats, error);
    if (status > 0 &&
        (clock_plan_finish(&node->clock, &driver->clock_options, node->reader, error) < 0 ||
         clock_plan_check_dates(&node->clock, node->reader, error) < 0))
        return fail(error, "cannot put %s on a clock", first->path);
    return status;
}

static int load_nodes(void *context, struct error *error)
{
    struct node_loader *loader = context;
    const struct inputs *inputs = loader->source->driver.inputs;
    read_stats_add(&loader->stats, &inputs->stats);
    for (unsigned i = 0; i < inputs->nodes->len; i++) {
        struct loaded_node node = {reader_open(inputs->nodes->pdata[i], &loader->settings),
                                   loader->source->clocks[i]};
        int status = load_node(loader, &node, error);
        if (status > 0) {
            read_stats_add(&loader->stats, reader_stats(node.reader));
            g_array_append_val(loader->nodes, node);
        } else {
            reader_close(node.reader);
        }
        if (status < 0)
            return -1;
    }
    return diagnostics_check(&loader->stats, loader->settings.filter, error);
}

int node_loader_poll(struct node_loader *loader, struct error *error)
{
    if (!loader->job)
        loader->job = worker_thread_start(load_nodes, loader, error);
    if (!loader->job)
        return -1;
    if (!worker_thread_wait(loader->job, WAIT_MS))
        return 0;
    return worker_thread_join(g_steal_pointer(&loader->job), error) < 0 ? -1 : 1;
}
