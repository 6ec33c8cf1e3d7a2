/* The analysis driver's steps, with a progress display, signals, and hints for a mistyped input. */
#ifndef ROCM_LTTNG_CLI_DRIVER_STEPS_H
#define ROCM_LTTNG_CLI_DRIVER_STEPS_H

#include "replay/analysis/driver.h"
#include "replay/base/output_file.h"
#include "replay/cli/command.h"

/* Calls driver_open(). From now on a signal cancels `settings.progress`. */
int open_inputs(struct driver *driver, struct error *error);

/* The same, with a file to write, which must not replace any input. NULL on failure. */
struct output_file *open_inputs_and_output(struct driver *driver, const char *path, bool force,
                                           struct error *error);

/* Fails if writing the file would replace one of an open driver's inputs. */
int output_spare_inputs(const struct output_file *file, const struct driver *driver,
                        struct error *error);

/* Calls driver_run() on another thread, while this one shows the progress. */
int run_analyses(struct driver *driver, const struct analysis *analyses, unsigned count,
                 struct error *error);

/* EXIT_COMPLETE, or EXIT_PARTIAL if a row was rejected or a file is damaged. */
enum exit_status input_exit_status(const struct driver *driver);

#endif
