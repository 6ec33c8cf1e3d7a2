#include "replay/cli/driver_steps.h"

#include "replay/base/files.h"
#include "replay/base/progress_display.h"
#include "replay/cli/path_hints.h"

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
