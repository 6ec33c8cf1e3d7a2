#include "replay/cli/input_options.h"

#include "replay/analysis/gpu_work.h"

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
