/* Hints at what is wrong with a path that the user gave. An earlier hint is usually kept. */
#ifndef ROCM_LTTNG_CLI_PATH_HINTS_H
#define ROCM_LTTNG_CLI_PATH_HINTS_H

#include "replay/base/error.h"

void hint_unless_given(struct error *error, const char *hint);

/* True for a folder that LTTng or a replay has written. */
bool path_is_trace(const char *path);

/* If nothing is at `path`, suggests a similar name in its folder or says where it was sought. */
void hint_about_missing_path(const char *path, struct error *error);

/* Says why the inputs cannot be opened. The hint for a trace or stdin replaces an earlier one. */
void hint_about_inputs(const char *const *paths, struct error *error);

/* Returns the last of several inputs if it does not exist, as when -o is forgotten, or NULL. */
const char *path_of_likely_output(const char *const *inputs);

#endif
