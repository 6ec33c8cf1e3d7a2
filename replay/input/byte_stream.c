#include "replay/input/byte_stream.h"

#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int byte_stream_open(struct byte_stream *stream, const char *path, struct progress *progress,
                     struct error *error)
{
    *stream = (struct byte_stream){decompressor_create(), .progress = progress};
    struct archive_entry *entry;
    if (decompressor_open(stream->archive, path) == ARCHIVE_OK &&
        archive_read_next_header(stream->archive, &entry) == ARCHIVE_OK)
        return 0;
    stream->is_damaged = true;
    return decompressor_fail(stream->archive, error);
}

void byte_stream_close(struct byte_stream *stream)
{
    g_clear_pointer(&stream->archive, archive_read_free);
}

int byte_stream_next(struct byte_stream *stream, const char **bytes, size_t *size,
                     struct error *error)
{
    la_int64_t offset;
    int status = archive_read_data_block(stream->archive, (const void **)bytes, size, &offset);
    if (status == ARCHIVE_EOF)
        return 0;
    stream->is_damaged = status != ARCHIVE_OK;
    if (stream->is_damaged)
        return decompressor_fail(stream->archive, error);

    int64_t packed = archive_filter_bytes(stream->archive, -1);
    unsigned long new_bytes = (unsigned long)(packed - stream->counted_bytes);
    stream->counted_bytes = packed;
    if (decompressor_check_ratio(packed, offset, error) < 0 ||
        (stream->progress && progress_advance(stream->progress, new_bytes, error) < 0))
        return -1;

    size_t mark = strlen(BYTE_ORDER_MARK);
    if (!stream->is_started && *size >= mark && memcmp(*bytes, BYTE_ORDER_MARK, mark) == 0) {
        *bytes += mark;
        *size -= mark;
    }
    stream->is_started = true;
    return 1;
}

static int read_plain_tail(const char *path, size_t size, GString *tail, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(error, "cannot open it");
    if (fseeko(file, -(off_t)size, SEEK_END) < 0)
        rewind(file);
    g_string_set_size(tail, size);
    g_string_truncate(tail, fread(tail->str, 1, size, file));
    fclose(file);
    return 0;
}

int byte_stream_tail(const char *path, size_t size, GString *tail, struct progress *progress,
                     struct error *error)
{
    struct byte_stream stream;
    int status = byte_stream_open(&stream, path, NULL, error);
    if (status == 0 && !decompressor_is_active(stream.archive)) {
        byte_stream_close(&stream);
        return read_plain_tail(path, size, tail, error);
    }
    const char *bytes;
    size_t count;
    while (status >= 0 && (status = byte_stream_next(&stream, &bytes, &count, error)) > 0) {
        if (tail->len > 4 * size)
            g_string_erase(tail, 0, (gssize)(tail->len - size));
        g_string_append_len(tail, bytes, (gssize)count);
        status = progress ? progress_advance(progress, 0, error) : 0;
    }
    byte_stream_close(&stream);
    if (!stream.is_damaged)
        return status;
    *error = (struct error){0};
    return 0;
}
