/* Reads the text of a CTF 1.8 trace's metadata, without Babeltrace. */
#ifndef ROCM_LTTNG_CTF_METADATA_H
#define ROCM_LTTNG_CTF_METADATA_H

#include <stdbool.h>

/* The metadata that LTTng wrote, to free with g_free(); or NULL if it is missing or cut short. */
char *metadata_read(const char *trace);

/* True if the metadata is in packets, and the last is not whole. Babeltrace 2.0 hangs on that. */
bool metadata_is_cut(const char *trace);

#endif
