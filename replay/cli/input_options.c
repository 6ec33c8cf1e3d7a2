#include "replay/cli/input_options.h"

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/cli/path_hints.h"
#include "replay/cli/progress_display.h"

enum {
    HOST = FILTER_KEY_COUNT,
    JOBS,
    STRICT,
    TEMP_DIR,
};

#define FILTER_OPTION(key, spelling, value, help) [FILTER_##key] = {spelling, 0, value, help},

static const struct option_spec options[] = {
    [HOST] = {"host", 0, "NAME",
              "The host of inputs that name none, so that they\nshare a clock. Default: a node for "
              "each."},
    [JOBS] = {"jobs", 'j', "COUNT", "How many cores to use. Default: all it may."},
    [STRICT] = {"strict", 0, NULL, "Stop at the first damaged file or unsound row."},
    [TEMP_DIR] = {"temp-dir", 0, "DIR",
                  "Where to sort what does not fit in memory. Default:\nbeside the trace, else "
                  "$TMPDIR, else /var/tmp."},
    FILTER_KEYS(FILTER_OPTION)};

const struct option_group reading_options = {
    "Filters and inputs (a LIST has commas between its items)", options, G_N_ELEMENTS(options)};

void reading_clear(struct reading *reading)
{
    read_stats_clear(&reading->stats);
    inputs_close(reading->inputs);
    filter_clear(&reading->filter);
}

int reading_parse(struct reading *reading, const struct arguments *arguments, struct error *error)
{
    for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
        for (const char *const *value = arguments_shared(arguments, key); *value; value++) {
            if (filter_set(&reading->filter, key, *value, error) < 0)
                return fail(error, "cannot use --%s", options[key].name);
        }
    }
    const char *const *given = arguments->options + arguments->first_shared;
    unsigned jobs = usable_cpu_count();
    if (option_parse_count("jobs", given[JOBS], 1, G_MAXINT, &jobs, error) < 0)
        return -1;
    reading->paths = arguments->inputs;
    reading->has_own_temp_dir = given[TEMP_DIR];
    reading->settings = (struct read_settings){
        .filter = &reading->filter,
        .temp_dir = given[TEMP_DIR] ? given[TEMP_DIR] : files_temp_dir(),
        .jobs = jobs,
        .is_strict = given[STRICT],
        .host = given[HOST],
    };
    return 0;
}

void reading_prefer_temp_dir(struct reading *reading, const char *folder)
{
    if (!reading->has_own_temp_dir && files_is_writable(folder))
        reading->settings.temp_dir = folder;
}

static int open_inputs(void *context, struct error *error)
{
    struct reading *reading = context;
    reading->inputs = inputs_open(reading->paths, &reading->settings, error);
    if (reading->inputs)
        read_stats_add(&reading->stats, &reading->inputs->stats);
    return reading->inputs ? 0 : -1;
}

int reading_open(struct reading *reading, struct error *error)
{
    struct read_settings *settings = &reading->settings;
    if (reading->has_own_temp_dir && !files_is_writable(settings->temp_dir)) {
        error_hint(error, "name a folder that exists, and that you may write in");
        return fail_errno(error, "cannot write in --temp-dir %s", settings->temp_dir);
    }
    settings->progress = watch_begin();
    if (watch_run(open_inputs, reading, error) == 0)
        return 0;
    if (!watch_signal())
        hint_about_inputs(reading->paths, error);
    return -1;
}

struct output_file *reading_open_with_output(struct reading *reading, const char *path, bool force,
                                             struct error *error)
{
    struct output_file *file = output_file_open(path, force, reading->paths, error);
    if (!file) {
        hint_unless_given(error, "choose another file with -o");
        return NULL;
    }
    int status = reading_open(reading, error);
    const struct inputs *inputs = reading->inputs;
    for (unsigned i = 0; status == 0 && i < inputs->runs->len; i++)
        status = output_file_spare(file, ((struct run *)inputs->runs->pdata[i])->path, error);
    for (unsigned i = 0; status == 0 && i < inputs->duplicates->len; i++)
        status = output_file_spare(
            file, g_array_index(inputs->duplicates, struct duplicate, i).path, error);
    if (status < 0)
        g_clear_pointer(&file, output_file_close);
    return file;
}

void reading_count(struct reading *reading, const struct reader *reader)
{
    read_stats_add(&reading->stats, reader_stats(reader));
}

int reading_load(struct reading *reading, struct reader *reader, struct error *error)
{
    return diagnostics_load(reader, reading->inputs, &reading->settings, &reading->stats, error);
}

int reading_conclude(const struct reading *reading, struct error *error)
{
    return diagnostics_check(&reading->stats, &reading->filter, error);
}

struct visit {
    struct reading *reading;
    node_function *function;
    void *context;
};

static int visit_nodes(void *context, struct error *error)
{
    struct visit *visit = context;
    struct reading *reading = visit->reading;
    int status = 0;
    for (unsigned i = 0; status >= 0 && i < reading->inputs->nodes->len; i++) {
        struct reader *reader = reader_open(reading->inputs->nodes->pdata[i], &reading->settings);
        status = reading_load(reading, reader, error);
        if (status > 0) {
            progress_begin(reading->settings.progress, "working",
                           read_stats_total_events(reader_stats(reader)));
            status = visit->function(reader, visit->context, error);
            reading_count(reading, reader);
        }
        reader_close(reader);
    }
    return status < 0 ? -1 : reading_conclude(reading, error);
}

int reading_visit(struct reading *reading, node_function *function, void *context,
                  struct error *error)
{
    return watch_run(visit_nodes, &(struct visit){reading, function, context}, error);
}

char *reading_title(const struct reading *reading)
{
    if (!reading->paths[1])
        return g_strdup(reading->paths[0]);
    unsigned count = g_strv_length((char **)reading->paths);
    return g_strdup_printf("%s inputs", label_count(count).text);
}

enum exit_status reading_status(const struct reading *reading)
{
    return read_stats_is_partial(&reading->stats) ? EXIT_PARTIAL : EXIT_COMPLETE;
}
