/*
 * Which of the paths that Babeltrace offers are ours. It offers each of its user's paths as a
 * "string", then as a "file" or a "directory", and then all that is in a folder that nobody claims.
 */
#ifndef ROCM_LTTNG_PLUGIN_DISCOVERY_H
#define ROCM_LTTNG_PLUGIN_DISCOVERY_H

#include <stdbool.h>

/*
 * True for a file of a format that we read, and for a folder with such files and no CTF trace. In a
 * folder with a trace they may be what the trace was made from, and would show a second time.
 */
bool discovery_claims(const char *input, const char *type);

#endif
