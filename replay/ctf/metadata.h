/* Reads a CTF trace's metadata file without Babeltrace. */
#ifndef ROCM_LTTNG_CTF_METADATA_H
#define ROCM_LTTNG_CTF_METADATA_H

#include <stdbool.h>

/* Returns the text of CTF 1.8 metadata, to free with g_free(), or NULL if it is missing or cut. */
char *metadata_read(const char *trace);

/* True if the metadata is in packets, and the last is not whole. Babeltrace 2.0 hangs on that. */
bool metadata_is_cut(const char *trace);

bool metadata_is_ctf_2(const char *trace);

#endif
