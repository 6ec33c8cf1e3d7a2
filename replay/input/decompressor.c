#include "replay/input/decompressor.h"

enum {
    READ_SIZE = 64 << 10,
    /* A file may unpack to this many bytes, and beyond that to this multiple of its own size. */
    UNPACKED_BASE_BYTES = 256 << 20,
    UNPACKED_RATIO_MAX = 500,
};

struct archive *decompressor_create(void)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    return archive;
}

int decompressor_open(struct archive *archive, const char *path)
{
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive_read_open_filename(archive, path, READ_SIZE);
}

int decompressor_fail(struct archive *archive, struct error *error)
{
    const char *reason = archive_error_string(archive);
    return fail(error, "it cannot be unpacked to its end (%s)", reason ? reason : "damaged data");
}

int decompressor_check_ratio(int64_t packed, int64_t unpacked, struct error *error)
{
    if ((unpacked - UNPACKED_BASE_BYTES) / UNPACKED_RATIO_MAX <= packed)
        return 0;
    error_hint(error, "no profiler's output compresses so well; if you trust it, unpack it first");
    return fail(error, "it unpacks to more than %d times its size", UNPACKED_RATIO_MAX);
}
