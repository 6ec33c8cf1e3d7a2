/* How streams and archives use libarchive to read gzip, zstd, xz and bzip2. */
#ifndef ROCM_LTTNG_INPUT_DECOMPRESSOR_H
#define ROCM_LTTNG_INPUT_DECOMPRESSOR_H

#include <archive.h>

#include "replay/base/error.h"

/* A reader that knows the four compressions, and no format yet. */
struct archive *decompressor_create(void);

/* Adds the formats of a plain and of an empty file, and opens one. Returns libarchive's code. */
int decompressor_open(struct archive *archive, const char *path);

/* Adds the reader's last failure to the error, and returns -1. */
int decompressor_fail(struct archive *archive, struct error *error);

static inline bool decompressor_is_active(struct archive *archive)
{
    return archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE;
}

/* Fails if `packed` bytes have given more `unpacked` bytes than any profiler's output would. */
int decompressor_check_ratio(int64_t packed, int64_t unpacked, struct error *error);

#endif
