#include "replay/cli/input_options.h"

#include "replay/analysis/gpu_work.h"
#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/cli/path_hints.h"

enum {
    COLLECTIVE = FILTER_KEY_COUNT,
    HOST,
    JOBS,
    STRICT,
    TEMP_DIR,
};

#define FILTER_OPTION(key, spelling, value, help) [FILTER_##key] = {spelling, 0, value, help},

static const struct option_spec options[] = {
    [COLLECTIVE] = {"collective", 0, "PATTERN",
                    "Also count kernels whose name holds this text as\ncollectives. * and ? are "
                    "wildcards."},
    [HOST] = {"host", 0, "NAME",
              "The host of inputs that name none, so that they\nshare a clock. Default: a node for "
              "each."},
    [JOBS] = {"jobs", 'j', "COUNT", "How many cores to use. Default: all it may."},
    [STRICT] = {"strict", 0, NULL, "Stop at the first damaged file or unsound row."},
    [TEMP_DIR] = {"temp-dir", 0, "DIR",
                  "Where to sort what does not fit in memory. Default:\nbeside the trace, else "
                  "$TMPDIR, else /var/tmp."},
    FILTER_KEYS(FILTER_OPTION)};

const struct option_group input_options = {
    "Filters and inputs (a LIST has commas between its items)", options, G_N_ELEMENTS(options)};

int input_options_parse(struct driver *driver, const struct arguments *arguments,
                        struct error *error)
{
    driver_init(driver, arguments->inputs);
    for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
        for (const char *const *value = arguments_shared(arguments, key); *value; value++) {
            if (filter_set(&driver->filter, key, *value, error) < 0)
                return fail(error, "cannot use --%s", options[key].name);
        }
    }
    for (const char *const *pattern = arguments_shared(arguments, COLLECTIVE); *pattern;
         pattern++) {
        if (!**pattern)
            return fail(error, "--collective needs a pattern that is not empty");
        collective_add_pattern(*pattern);
    }
    const char *const *given = arguments->options + arguments->first_shared;
    struct read_settings *settings = &driver->settings;
    driver->has_own_temp_dir = given[TEMP_DIR];
    if (given[TEMP_DIR])
        settings->temp_dir = given[TEMP_DIR];
    settings->is_strict = given[STRICT];
    settings->host = given[HOST];
    return option_parse_count("jobs", given[JOBS], 1, G_MAXINT, &settings->jobs, error);
}

int system_options_parse(struct driver *driver, const struct arguments *arguments, unsigned first,
                         struct error *error)
{
    driver->clock_options.given[CLOCK_OPTION_shift] = arguments_all(arguments, first + 1);
    driver->clock_options.allows_mismatch = arguments->options[first + 2];
    return clock_options_check(&driver->clock_options, NULL, error);
}

int open_system_traces(struct driver *driver, const struct arguments *arguments, unsigned first,
                       struct error *error)
{
    const char *const *given = arguments_all(arguments, first);
    for (const char *const *input = driver->paths; !*given && *input; input++) {
        if (path_is_trace(*input))
            print_warning("%s is an LTTng trace, which counts only after --system", *input);
    }
    if (driver_find_sources(driver, given, error) == 0)
        return 0;
    for (const char *const *path = given; *path; path++)
        hint_about_missing_path(*path, error);
    if (*given)
        hint_unless_given(error, "it takes the folder that an LTTng session wrote");
    return -1;
}

void warn_of_system_traces(const struct driver *driver)
{
    bool has_sources = driver->sched_sources->len > 0;
    if (!has_sources && *driver->clock_options.given[CLOCK_OPTION_shift])
        print_warning("--shift does nothing without a kernel trace");
    for (unsigned i = 0; has_sources && i < driver->inputs->nodes->len; i++) {
        const struct node *node = driver->inputs->nodes->pdata[i];
        const struct node_clock *clock = &driver->clocks[i];
        if (clock->is_settled && !clock->source)
            print_warning("no kernel trace is from %s", node->name);
        else if (clock->is_settled && clock->unused_sources)
            print_warning("%u kernel traces overlap the run of %s, and only %s is used",
                          clock->unused_sources + 1, node->name, clock->source->clock.path);
    }
}

static int open_driver(void *driver, struct error *error)
{
    return driver_open(driver, error);
}

int open_inputs(struct driver *driver, struct error *error)
{
    struct read_settings *settings = &driver->settings;
    if (driver->has_own_temp_dir && !files_is_writable(settings->temp_dir)) {
        error_hint(error, "name a folder that exists, and that you may write in");
        return fail_errno(error, "cannot write in --temp-dir %s", settings->temp_dir);
    }
    settings->progress = watch_begin();
    if (watch_run(open_driver, driver, error) == 0)
        return 0;
    if (!watch_signal() && !driver->inputs)
        hint_about_inputs(driver->paths, error);
    return -1;
}

int output_spare_inputs(const struct output_file *file, const struct driver *driver,
                        struct error *error)
{
    const struct inputs *inputs = driver->inputs;
    int status = 0;
    for (unsigned i = 0; status == 0 && i < inputs->paths->len; i++)
        status = output_file_spare(file, inputs->paths->pdata[i], error);
    return status;
}

struct output_file *open_inputs_and_output(struct driver *driver, const char *path, bool force,
                                           struct error *error)
{
    struct output_file *file = output_file_open(path, force, driver->paths, error);
    if (!file) {
        hint_unless_given(error, "choose another file with -o");
        return NULL;
    }
    if (open_inputs(driver, error) < 0 || output_spare_inputs(file, driver, error) < 0)
        g_clear_pointer(&file, output_file_close);
    return file;
}

struct driver_call {
    struct driver *driver;
    const struct analysis *analyses;
    unsigned count;
};

static int run_driver(void *context, struct error *error)
{
    const struct driver_call *call = context;
    return driver_run(call->driver, call->analyses, call->count, error);
}

int run_analyses(struct driver *driver, const struct analysis *analyses, unsigned count,
                 struct error *error)
{
    return watch_run(run_driver, &(struct driver_call){driver, analyses, count}, error);
}

enum exit_status input_exit_status(const struct driver *driver)
{
    return read_stats_is_partial(&driver->stats) ? EXIT_PARTIAL : EXIT_COMPLETE;
}
