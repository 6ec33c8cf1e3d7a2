#include "replay/plugin/loading.h"

#include <inttypes.h>

#include "replay/base/job.h"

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
        job_finish(loading->job, NULL);
    g_array_unref(loading->nodes);
    census_clear(&loading->census);
    g_free(loading);
}

static int settle(const struct source *source, struct loaded *node, struct error *error)
{
    struct clock_wish wish = source_wish(source, reader_node(node->reader));
    if (clock_plan_settle(&node->clock, &wish, node->reader, error) < 0)
        return -1;
    int64_t last_ns =
        (int64_t)clock_plan_shifted(&node->clock, reader_extent(node->reader)).last_ns;
    if (__builtin_add_overflow(last_ns, node->clock.anchor.offset_ns, &last_ns))
        return fail(error, "the run would end after the year 2262");
    return 0;
}

/* 1, or 0 to pass over a node that the filter leaves empty, or one of several that fails. */
static int load_node(struct loading *loading, struct loaded *node, unsigned *failures,
                     struct error *error)
{
    const struct census *census = reader_census(node->reader);
    const struct run *first = reader_node(node->reader)->runs->pdata[0];
    struct error fault = {0};
    if (reader_load(node->reader, &fault) == 0) {
        if (!census->kept.first_ns && census->filtered)
            return 0;
        return settle(loading->source, node, error) < 0
                   ? fail(error, "cannot put %s on a clock", first->path)
                   : 1;
    }
    if (fault.is_fatal || loading->settings.is_strict ||
        ++*failures == loading->source->inputs->nodes->len) {
        *error = fault;
        return -1;
    }
    if (!census->faults)
        census_fault_from(&loading->census, first->path, &fault);
    return 0;
}

static int refuse_filters(const struct loading *loading, struct error *error)
{
    g_autoptr(GPtrArray) misses = filter_misses(loading->settings.filter);
    for (unsigned i = MIN(misses->len, ERROR_DEPTH_MAX - 1); i > 0; i--)
        error_add(error, "%s", (char *)misses->pdata[i - 1]);
    error_hint(error, "rocm-lttng info shows the categories, ids and times");
    return fail(error, "the filters match none of the %" PRIu64 " rows", loading->census.filtered);
}

static int load_nodes(void *context, struct error *error)
{
    struct loading *loading = context;
    const struct inputs *inputs = loading->source->inputs;
    unsigned failures = 0;
    census_add(&loading->census, &inputs->census);
    for (unsigned i = 0; i < inputs->nodes->len; i++) {
        struct loaded node = {reader_open(inputs->nodes->pdata[i], &loading->settings),
                              loading->source->clocks[i]};
        int status = load_node(loading, &node, &failures, error);
        if (status >= 0)
            census_add(&loading->census, reader_census(node.reader));
        if (status > 0)
            g_array_append_val(loading->nodes, node);
        else
            reader_close(node.reader);
        if (status < 0)
            return -1;
    }
    bool is_emptied = !loading->census.kept.first_ns && loading->census.filtered;
    return is_emptied || loading->nodes->len == 0 ? refuse_filters(loading, error) : 0;
}

int loading_continue(struct loading *loading, struct error *error)
{
    if (!loading->job)
        loading->job = job_start(load_nodes, loading, error);
    if (!loading->job)
        return -1;
    if (!job_wait(loading->job, WAIT_MS))
        return 0;
    return job_finish(g_steal_pointer(&loading->job), error) < 0 ? -1 : 1;
}
