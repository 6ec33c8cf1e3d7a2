/*
 * What every command with inputs shares: its options, the walk over the nodes, and the account.
 * Parse, open, visit, report, clear.
 */
#ifndef ROCM_LTTNG_CLI_INPUT_OPTIONS_H
#define ROCM_LTTNG_CLI_INPUT_OPTIONS_H

#include "replay/base/output_file.h"
#include "replay/cli/command.h"
#include "replay/input/diagnostics.h"
#include "replay/render/document.h"

/* For a command's `shared`. */
extern const struct option_group reading_options;

/* Starts zeroed. */
struct reading {
    const char *const *paths; /* Borrowed. */
    struct filter filter;
    struct read_settings settings;
    struct inputs *inputs;   /* Owned. */
    struct read_stats stats; /* Of the inputs, and of the nodes that have been read. */
    bool has_own_temp_dir;
};

void reading_clear(struct reading *reading);

/* Declares one that is cleared at the end of its block. */
#define SCOPED_READING(name) struct reading name __attribute__((cleanup(reading_clear))) = {0}

/* A failure is wrong usage. */
int reading_parse(struct reading *reading, const struct arguments *arguments, struct error *error);

/* Finds and describes the inputs. From now on a signal cancels `settings.progress`. */
int reading_open(struct reading *reading, struct error *error);

/* The same, with a file to write, which must not replace any input. NULL on failure. */
struct output_file *reading_open_with_output(struct reading *reading, const char *path, bool force,
                                             struct error *error);

/* Makes this the folder for sorting, unless the user chose one or it cannot be written to. */
void reading_prefer_temp_dir(struct reading *reading, const char *folder);

/* The reader is loaded. A function that takes long advances `settings.progress`, which can fail. */
typedef int node_function(struct reader *reader, void *context, struct error *error);

/*
 * Loads each node in turn and calls `function`, on another thread, while this one shows progress.
 * Passes over a node that cannot be read or that the filter leaves empty, and fails if all are so.
 */
int reading_visit(struct reading *reading, node_function *function, void *context,
                  struct error *error);

/* Its steps, for a command that needs them apart. See outcome.h. */
int reading_load(struct reading *reading, struct reader *reader, struct error *error);
void reading_count(struct reading *reading, const struct reader *reader);
int reading_conclude(const struct reading *reading, struct error *error);

/* The one input's path, or such as "16 inputs". Free the result with g_free(). */
char *reading_title(const struct reading *reading);

/* EXIT_COMPLETE or EXIT_PARTIAL. */
enum exit_status reading_status(const struct reading *reading);

#endif
