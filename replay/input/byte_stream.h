/* The contents of a file in blocks, decompressed if it is gzip, zstd, xz or bzip2. */
#ifndef ROCM_LTTNG_INPUT_BYTE_STREAM_H
#define ROCM_LTTNG_INPUT_BYTE_STREAM_H

#include <glib.h>

#include "replay/base/progress.h"
#include "replay/input/decompressor.h"

struct byte_stream {
    struct archive *archive;   /* Owned. */
    struct progress *progress; /* Borrowed; may be NULL. It counts bytes of the file. */
    int64_t counted_bytes;
    bool is_started;
    bool is_damaged; /* The failure came from the compressed data, so what preceded it is sound. */
};

/* Close the stream whether or not this fails. */
int byte_stream_open(struct byte_stream *stream, const char *path, struct progress *progress,
                     struct error *error);
void byte_stream_close(struct byte_stream *stream);

/*
 * Returns 1 with a block that is borrowed until the next call, 0 at the end, or -1. A byte order
 * mark at the start is left out.
 */
int byte_stream_next(struct byte_stream *stream, const char **bytes, size_t *size,
                     struct error *error);

/*
 * Fills an empty `tail` with at least the last `size` bytes that can be read. A compressed file is
 * read whole.
 */
int byte_stream_tail(const char *path, size_t size, GString *tail, struct progress *progress,
                     struct error *error);

#endif
