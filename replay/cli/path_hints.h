/* Hints at what is wrong with a path that the user gave. None replaces a hint unless it says so. */
#ifndef ROCM_LTTNG_CLI_PATH_HINTS_H
#define ROCM_LTTNG_CLI_PATH_HINTS_H

#include "replay/base/error.h"

void hint_unless_given(struct error *error, const char *hint);

/* True for a folder that LTTng or a replay has written. */
bool advice_is_trace(const char *path);

/* If nothing is at `path`: a near name in its folder, or where it was looked for. */
void advice_on_missing(const char *path, struct error *error);

/* For inputs, ending at a NULL, that cannot be opened. Replaces the hint if one is a trace. */
void hint_about_inputs(const char *const *paths, struct error *error);

/* The last of several inputs if nothing is there, as when -o is forgotten. Else NULL. */
const char *advice_stray_output(const char *const *inputs);

#endif
