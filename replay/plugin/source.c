#include "replay/plugin/source.h"

struct clock_wish source_wish(const struct source *source, const struct node *node)
{
    struct clock_wish wish = {.allows_mismatch = source->request.allows_mismatch};
    struct per_node shifts = request_shifts(&source->request);
    wish.has_shift = per_node_get(&shifts, node, &wish.shift_ns);
    return wish;
}

static int choose_references(struct source *source, struct error *error)
{
    const GPtrArray *nodes = source->inputs->nodes;
    const char *const *traces = (const char *const *)source->request.align_with->pdata;
    struct per_node shifts = request_shifts(&source->request);
    source->clocks = g_new0(struct clock_plan, nodes->len);
    if (per_node_check(&shifts, nodes, error) < 0)
        return -1;
    if (clock_plans_refer(source->clocks, nodes, traces, source->request.allows_mismatch, error) <
        0)
        return fail(error, "cannot use `align-with`");
    return 0;
}

struct source *source_open(const bt_value *parameters, struct error *error)
{
    struct source *source = g_new0(struct source, 1);
    struct request *request = &source->request;
    if (request_parse(request, parameters, error) == 0) {
        struct read_settings settings = request->settings;
        struct progress progress = {0};
        settings.progress = &progress;
        source->inputs = inputs_open((const char *const *)request->paths->pdata, &settings, error);
    }
    if (!source->inputs || choose_references(source, error) < 0)
        g_clear_pointer(&source, source_close);
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    g_free(source->clocks);
    inputs_close(source->inputs);
    request_clear(&source->request);
    g_free(source);
}
