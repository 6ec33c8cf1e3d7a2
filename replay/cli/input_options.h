/*
 * The command line's side of the analysis driver: the options that every command with inputs has,
 * and the driver's steps with a progress display, signals, and hints for a mistyped input.
 */
#ifndef ROCM_LTTNG_CLI_INPUT_OPTIONS_H
#define ROCM_LTTNG_CLI_INPUT_OPTIONS_H

#include "replay/analysis/driver.h"
#include "replay/base/output_file.h"
#include "replay/cli/command.h"
#include "replay/render/document.h"

/* For a command's `shared`. */
extern const struct option_group input_options;

/* Initialises a zeroed driver from those options and the operands. A failure is wrong usage. */
int input_options_parse(struct driver *driver, const struct arguments *arguments,
                        struct error *error);

/* Calls driver_open(). From now on a signal cancels `settings.progress`. */
int open_inputs(struct driver *driver, struct error *error);

/* The same, with a file to write, which must not replace any input. NULL on failure. */
struct output_file *open_inputs_and_output(struct driver *driver, const char *path, bool force,
                                           struct error *error);

/* Calls driver_run() on another thread, while this one shows the progress. */
int run_analyses(struct driver *driver, const struct analysis *analyses, unsigned count,
                 struct error *error);

/* EXIT_COMPLETE, or EXIT_PARTIAL if a row was rejected or a file is damaged. */
enum exit_status input_exit_status(const struct driver *driver);

/* The former names, until their last callers use the new ones. */
#define reading driver
#define SCOPED_READING SCOPED_DRIVER
#define reading_options input_options
#define reading_parse input_options_parse
#define reading_open open_inputs
#define reading_open_with_output open_inputs_and_output
#define reading_status input_exit_status
#define reading_clear driver_clear
#define reading_title driver_title
#define reading_prefer_temp_dir driver_prefer_temp_dir
#define reading_load driver_load
#define reading_count driver_count
#define reading_conclude driver_check_filter
typedef int node_function(struct reader *reader, void *context, struct error *error);
int reading_visit(struct reading *reading, node_function *function, void *context,
                  struct error *error);

#endif
