#include "replay/plugin/loading.h"

#include "replay/base/worker_thread.h"
#include "replay/input/diagnostics.h"

enum {
    WAIT_MS = 20
};

static void loaded_clear(void *node)
{
    reader_close(((struct loaded *)node)->reader);
}

struct loading *loading_create(const struct source *source)
{
    struct loading *loading = g_new0(struct loading, 1);
    loading->source = source;
    loading->settings = source->request.settings;
    loading->settings.progress = &loading->progress;
    loading->nodes = g_array_new(FALSE, FALSE, sizeof(struct loaded));
    g_array_set_clear_func(loading->nodes, loaded_clear);
    return loading;
}

void loading_destroy(struct loading *loading)
{
    if (!loading)
        return;
    progress_cancel(&loading->progress);
    if (loading->job)
        worker_thread_join(loading->job, NULL);
    g_array_unref(loading->nodes);
    read_stats_clear(&loading->stats);
    g_free(loading);
}

static int settle(const struct source *source, struct loaded *node, struct error *error)
{
    struct clock_wish wish = source_wish(source, reader_node(node->reader));
    if (clock_plan_settle(&node->clock, &wish, node->reader, error) < 0)
        return -1;
    return clock_plan_check_dates(&node->clock, node->reader, error);
}

static int load_nodes(void *context, struct error *error)
{
    struct loading *loading = context;
    const struct inputs *inputs = loading->source->inputs;
    read_stats_add(&loading->stats, &inputs->stats);
    for (unsigned i = 0; i < inputs->nodes->len; i++) {
        struct loaded node = {reader_open(inputs->nodes->pdata[i], &loading->settings),
                              loading->source->clocks[i]};
        const struct run *first = reader_node(node.reader)->runs->pdata[0];
        int status =
            diagnostics_load(node.reader, inputs, &loading->settings, &loading->stats, error);
        if (status > 0 && settle(loading->source, &node, error) < 0)
            status = fail(error, "cannot put %s on a clock", first->path);
        if (status > 0) {
            read_stats_add(&loading->stats, reader_stats(node.reader));
            g_array_append_val(loading->nodes, node);
        } else {
            reader_close(node.reader);
        }
        if (status < 0)
            return -1;
    }
    return diagnostics_check(&loading->stats, loading->settings.filter, error);
}

int loading_continue(struct loading *loading, struct error *error)
{
    if (!loading->job)
        loading->job = worker_thread_start(load_nodes, loading, error);
    if (!loading->job)
        return -1;
    if (!worker_thread_wait(loading->job, WAIT_MS))
        return 0;
    return worker_thread_join(g_steal_pointer(&loading->job), error) < 0 ? -1 : 1;
}
