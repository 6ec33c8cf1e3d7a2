#include "replay/cli/cmd_idle.h"

#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/clock/per_node.h"
#include "replay/input/prescan.h"
#include "replay/render/table.h"

enum {
    SYSTEM,
    SHIFT,
    ALLOW_MISMATCH,
    TOP,
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {
    [SYSTEM] = SYSTEM_OPTION,
    [SHIFT] = SYSTEM_SHIFT_OPTION,
    [ALLOW_MISMATCH] = SYSTEM_MISMATCH_OPTION,
    [TOP] = {"top", 'n', "COUNT",
             "How many of the longest gaps to show, or 0 for\nall. Default: 5."},
    [FORMAT] = FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

enum {
    TOP_DEFAULT = 5
};

struct inquiry {
    struct reading reading;
    struct filter reader_filter;
    struct idle_systems systems;
    struct per_node shifts;
    unsigned top;
    GArray *nodes; /* Of `struct idle_node`. */
};

static void node_clear(void *node)
{
    idle_destroy(((struct idle_node *)node)->idle);
}

static void inquiry_clear(struct inquiry *inquiry)
{
    g_array_unref(inquiry->nodes);
    idle_systems_clear(&inquiry->systems);
    reading_clear(&inquiry->reading);
}

static int find_window(struct inquiry *inquiry, const struct idle_node *node, struct window *window,
                       struct error *error)
{
    const struct shift *shift = &node->clock.shift;
    bool has_lead = shift->basis != SHIFT_given && node->node->origin.has_two_clocks;
    struct read_settings settings = inquiry->reading.settings;
    settings.filter = &inquiry->reading.filter;
    return prescan_window(node->node->runs, &settings, has_lead ? -shift->ns : 0, window, error);
}

static int examine(struct reader *reader, void *context, struct error *error)
{
    struct inquiry *inquiry = context;
    struct reading *reading = &inquiry->reading;
    const uint64_t *events = reader_stats(reader)->events;
    if (!events[CHANNEL_kernel_dispatch] && !events[CHANNEL_memory_copy])
        return 0;
    struct idle_node node = {.node = reader_node(reader)};
    struct idle_settings settings = {reading->settings.temp_dir, reading->settings.progress,
                                     inquiry->top ? inquiry->top : UINT_MAX,
                                     .filter = &reading->filter};
    if (idle_systems_settle(&inquiry->systems, &inquiry->shifts, &node, reader, error) < 0 ||
        find_window(inquiry, &node, &settings.window, error) < 0)
        return -1;
    settings.system = node.system;
    settings.shift_ns = node.clock.shift.ns;
    node.run = (struct window){MAX(reader_span(reader).first_ns, settings.window.first_ns),
                               MIN(reader_span(reader).last_ns, settings.window.last_ns)};
    node.idle = idle_create(&settings);

    progress_begin(settings.progress, "working", read_stats_total_events(reader_stats(reader)));
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0 &&
           (status = idle_add(node.idle, event, error)) == 0)
        continue;
    node.result = status == 0 ? idle_finish(node.idle, error) : NULL;
    if (node.result && node.result->gpus->len > 0)
        g_array_append_val(inquiry->nodes, node);
    else
        idle_destroy(node.idle);
    return node.result ? 0 : -1;
}

static bool leaves_no_gap(const struct inquiry *inquiry)
{
    uint64_t idle_ns = 0;
    uint64_t filtered_ns = 0;
    for (unsigned each = 0; each < inquiry->nodes->len; each++) {
        const GPtrArray *gpus = g_array_index(inquiry->nodes, struct idle_node, each).result->gpus;
        for (unsigned i = 0; i < gpus->len; i++) {
            const struct idle_gpu *gpu = gpus->pdata[i];
            idle_ns += gpu->idle_ns;
            filtered_ns += gpu->kind_ns[IDLE_filtered];
        }
    }
    return filtered_ns > 0 && filtered_ns == idle_ns;
}

/* Adds the names and ids that match nothing, and says whether there is one. */
static bool blame_filters(const struct inquiry *inquiry, struct error *error)
{
    g_autoptr(GPtrArray) misses = filter_misses(&inquiry->reading.filter, NULL);
    for (unsigned i = MIN(misses->len, ERROR_DEPTH_MAX - 2); i > 0; i--)
        error_add(error, "%s", (char *)misses->pdata[i - 1]);
    return misses->len > 0;
}

static int check_found(const struct inquiry *inquiry, struct error *error)
{
    if (leaves_no_gap(inquiry) && blame_filters(inquiry, error)) {
        error_hint(error,
                   "they test the kernel or copy that ends a gap; rocm-lttng summary lists those");
        return fail(error, "the filters leave out every gap");
    }
    if (inquiry->nodes->len > 0)
        return 0;
    if (inquiry->reading.filter.drops_rows) {
        error_hint(error, "rocm-lttng info, with no filter, shows the GPUs and their times");
        return fail(error, "no GPU has a kernel or a copy within the filters");
    }
    g_autofree char *title = reading_title(&inquiry->reading);
    error_hint(error, "profile with rocprofv3 --runtime-trace, which records both and their calls");
    return fail(error, "there is no kernel or copy in %s", title);
}

static int inquire(struct inquiry *inquiry, const char *const *systems, struct error *error)
{
    struct reading *reading = &inquiry->reading;
    /* A row that the user's filters drop can still be the cause of a gap that they keep. */
    inquiry->reader_filter = (struct filter){true, IDLE_CHANNELS, .drops_args = true};
    reading->settings.filter = &inquiry->reader_filter;
    if (reading_open(reading, error) < 0 ||
        per_node_check(&inquiry->shifts, reading->inputs->nodes, error) < 0 ||
        idle_systems_open(&inquiry->systems, systems, reading, error) < 0 ||
        reading_visit(reading, examine, inquiry, error) < 0)
        return -1;
    reading->stats.filtered = 0;
    return check_found(inquiry, error);
}

static void warn_of_systems(const struct inquiry *inquiry)
{
    if (!inquiry->systems.traces->len && *inquiry->shifts.given)
        print_warning("--shift does nothing without a kernel trace");
    for (unsigned i = 0; inquiry->systems.traces->len && i < inquiry->nodes->len; i++) {
        const struct idle_node *node = &g_array_index(inquiry->nodes, struct idle_node, i);
        if (!node->system)
            print_warning("no kernel trace is from %s", node->node->name);
        else if (node->other_systems)
            print_warning("%u kernel traces overlap the run of %s, and only %s is used",
                          node->other_systems + 1, node->node->name, node->system->clock.path);
    }
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    static void (*const printers[])(const struct reading *, const GArray *) = {
        [OUTPUT_TEXT] = idle_print_text,
        [OUTPUT_JSON] = idle_print_json,
        [OUTPUT_CSV] = idle_print_csv,
    };
    const char *const *given = arguments->options;
    struct inquiry inquiry __attribute__((cleanup(inquiry_clear))) = {
        .systems.allows_mismatch = given[ALLOW_MISMATCH],
        .shifts = {"shift", parse_shift, arguments_all(arguments, SHIFT)},
        .top = TOP_DEFAULT,
        .nodes = g_array_new(FALSE, FALSE, sizeof(struct idle_node)),
    };
    g_array_set_clear_func(inquiry.nodes, node_clear);
    enum output_format format;
    if (output_format_parse(given[FORMAT], given[JSON], &format, error) < 0 ||
        option_parse_count("top", given[TOP], 0, G_MAXINT, &inquiry.top, error) < 0 ||
        per_node_check(&inquiry.shifts, NULL, error) < 0 ||
        reading_parse(&inquiry.reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (inquire(&inquiry, arguments_all(arguments, SYSTEM), error) < 0)
        return report_failure(format == OUTPUT_JSON, error);
    if (leaves_no_gap(&inquiry))
        print_warning("the filters leave out every gap: they test the kernel or copy that ends it");
    warn_of_systems(&inquiry);
    printers[format](&inquiry.reading, inquiry.nodes);
    return reading_status(&inquiry.reading);
}

const struct command idle_command = {
    .name = "idle",
    .summary = "Say why the GPUs were idle.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Follow each gap between a GPU's kernels back to the thread that launched the next work,\n"
        "and divide the gap among its causes. A kernel trace adds what Linux did with that\n"
        "thread. Filters choose GPUs, times, and gaps by the work that ends them.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue = EXIT_STATUS_HELP(
        "failed, or there is no GPU work") "\nExamples:\n"
                                           "  rocm-lttng idle run.db --system lttng-traces/run\n"
                                           "  rocm-lttng record -o run --kernel -- ./train && "
                                           "rocm-lttng idle run",
    .run = run,
};
