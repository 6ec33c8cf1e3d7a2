#include "replay/plugin/source.h"

#include "replay/plugin/parameters.h"

static int choose_references(struct source_component *source, struct error *error)
{
    const GPtrArray *nodes = source->driver.inputs->nodes;
    source->clocks = g_new0(struct clock_plan, nodes->len);
    if (clock_plans_refer(source->clocks, nodes, (const char *const *)source->align_with->pdata,
                          source->driver.clock_options.allows_mismatch, error) < 0)
        return fail(error, "cannot use `align-with`");
    return 0;
}

static int explain(struct source_component *source, struct error *error)
{
    if (driver_find_sources(&source->driver, (const char *const *)source->systems->pdata, error) <
        0)
        return -1;
    source->explanation = explanation_create(&source->driver, error);
    return source->explanation ? 0 : -1;
}

struct source_component *source_open(const bt_value *parameters, struct error *error)
{
    struct source_component *source = g_new0(struct source_component, 1);
    source->texts = g_string_chunk_new(256);
    source->paths = g_ptr_array_new();
    source->align_with = g_ptr_array_new();
    source->shifts = g_ptr_array_new();
    source->systems = g_ptr_array_new();
    driver_init(&source->driver, NULL);
    if (parameters_parse(source, parameters, error) < 0 ||
        driver_open(&source->driver, error) < 0 || choose_references(source, error) < 0 ||
        (source->explains && explain(source, error) < 0))
        g_clear_pointer(&source, source_close);
    return source;
}

void source_close(struct source_component *source)
{
    if (!source)
        return;
    g_free(source->clocks);
    explanation_destroy(source->explanation);
    g_ptr_array_unref(source->systems);
    driver_clear(&source->driver);
    g_ptr_array_unref(source->paths);
    g_ptr_array_unref(source->align_with);
    g_ptr_array_unref(source->shifts);
    g_string_chunk_free(source->texts);
    g_free(source);
}
