/*
 * The command line's side of the analysis driver: the options that every command with inputs has,
 * and the driver's steps with a progress display, signals, and hints for a mistyped input.
 */
#ifndef ROCM_LTTNG_CLI_INPUT_OPTIONS_H
#define ROCM_LTTNG_CLI_INPUT_OPTIONS_H

#include "replay/analysis/driver.h"
#include "replay/base/output_file.h"
#include "replay/cli/command.h"

/* For a command's `shared`. */
extern const struct option_group input_options;

/* Initialises a zeroed driver from those options and the operands. A failure is wrong usage. */
int input_options_parse(struct driver *driver, const struct arguments *arguments,
                        struct error *error);

/* clang-format off */

/* The options about system traces. They take three places in a command's table, from `first` on. */
#define SYSTEM_OPTIONS(first) \
    [first] = {"system", 0, "TRACE", "An LTTng or perf trace of the run. May be repeated.\n" \
                                     "Default: the one in a folder that record made."}, \
    {"shift", 0, "NS", "Add this to the inputs' times to get the trace's,\n" \
                       "in place of the inferred difference."}, \
    {"allow-mismatch", 0, NULL, "Use the trace even if the hosts differ or the\n" \
                                "times do not overlap."}

/* clang-format on */

/* Gives those options to a driver that is not yet open. A failure is wrong usage. */
int system_options_parse(struct driver *driver, const struct arguments *arguments, unsigned first,
                         struct error *error);

/* After open_inputs(): finds the traces that those options name, or that came with the inputs. */
int open_system_traces(struct driver *driver, const struct arguments *arguments, unsigned first,
                       struct error *error);

/* After run_analyses(): warns of nodes that got no trace, and of traces that were not used. */
void warn_of_system_traces(const struct driver *driver);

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
